//! Checks that too few pods cannot fail.

use replicast_input::{Assumed, Error, Warning};

use crate::{Case, Measure, Subject, WorkloadTotal};

/// A warning for each workload whose pods serve any load, and of which nothing but overload is checked.
pub(super) fn warnings(case: &Case) -> Vec<Warning> {
    let assumptions = case.scenario.assumptions().into_iter();
    let unbounded: Vec<_> =
        assumptions.filter(|each| each.what == Assumed::NoCapacity).flat_map(|each| each.subjects).collect();
    let workloads = case.scenario.plan().each_workload().filter(|(_, workload)| unbounded.contains(&workload.name));
    let warnings = workloads.filter_map(|(id, workload)| {
        let expected = case.checks.iter().map(|check| &check.expectation);
        let mut own = expected.filter(|expectation| expectation.subject.workload() == Some(id));
        let (first, name) = (own.clone().next()?, &workload.name);
        own.all(|expectation| is_overload(expectation.subject)).then(|| {
            Error::new(format!("with no CPU limit or `capacity`, one Ready pod of `{name}` passes `{}`", first.text))
                .at(first.location.clone())
                .help(format!("state its `capacity`, or also expect `{name}.overRequest < 1%`"))
                .into_warning()
        })
    });
    warnings.collect()
}

fn is_overload(subject: Subject) -> bool {
    use WorkloadTotal::{LongestOverload, OverloadedTime, Unserved};
    matches!(subject, Subject::Total(Measure::Workload(_, Unserved | OverloadedTime | LongestOverload)))
}
