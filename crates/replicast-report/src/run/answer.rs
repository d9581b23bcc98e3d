//! The sentences with which a run's summary opens: how many pods and nodes, at what cost, and overloaded when.

use replicast_model::{Duration, Time, WorkloadId};
use replicast_study::{Curve, Run, Severity, WorkloadSeries};

use super::charts::all_nodes;
use crate::human::{Clock, count, duration, money, number, share};
use crate::{Text, Tone};

pub(super) fn title(run: &Run<'_>) -> String {
    let plan = run.plan;
    let from = plan.start.map(|_| format!(" from {} UTC", Clock::of(plan).moment(Time::ZERO))).unwrap_or_default();
    format!("{}: {}{from}", plan.name, duration(plan.duration))
}

pub(super) fn tone(run: &Run<'_>) -> Tone {
    let worst = run.findings.iter().map(|finding| finding.severity).max();
    let overloaded = run.totals.workloads.iter().any(|totals| totals.overloaded_time > Duration::ZERO);
    match worst {
        _ if !run.case.holds() => Tone::Bad,
        Some(Severity::Critical) => Tone::Bad,
        Some(Severity::Warning) => Tone::Warning,
        _ if overloaded => Tone::Warning,
        _ => Tone::Good,
    }
}

pub(super) fn answer(run: &Run<'_>) -> Text {
    let failed = run.case.failures().count();
    let expected =
        (failed > 0).then(|| format!("{failed} of {} not met.", count(run.case.checks.len(), "expectation")));
    [Some(size(run)), service(run), waiting(run), expected].into_iter().flatten().collect::<Vec<_>>().join(" ").into()
}

/// `checkout ran 3 to 27 pods (mean 11.2) on 2 to 7 nodes, for $18.40.`
fn size(run: &Run<'_>) -> String {
    let (plan, cost) = (run.plan, money(run.totals.cost));
    let between =
        |curve: &Curve, noun| match curve.extremes(Time::ZERO..plan.end() + Duration::INSTANT).unwrap_or_default() {
            (least, most) if least == most => count(most as u64, noun),
            (least, most) => {
                format!(
                    "{} to {} (mean {})",
                    number(least),
                    count(most as u64, noun),
                    number(curve.mean(Time::ZERO..plan.end()))
                )
            }
        };
    let others = plan.workloads.len().saturating_sub(1);
    let pods = match run.sole().and_then(|id| Some((id, run.recording.workload(id)?))) {
        Some((id, record)) => {
            let beside =
                if others > 0 { format!(", beside {},", count(others, "other workload")) } else { String::new() };
            format!("{}{beside} ran {}", name(run, id), between(record.curve(WorkloadSeries::Replicas), "pod"))
        }
        None => format!("{} ran {}", count(plan.workloads.len(), "workload"), between(&run.overview.replicas, "pod")),
    };
    match plan.cluster.node_groups.is_empty() {
        true => format!("{pods}; the requests cost {cost}."),
        false => format!("{pods} on {}, for {cost}.", between(&all_nodes(plan, &run.recording), "node")),
    }
}

/// Whether the load was served, if there was any.
fn service(run: &Run<'_>) -> Option<String> {
    let each = || {
        run.plan
            .each_workload()
            .map(|(id, _)| (id, &run.totals.workloads[id.index()], &run.overview.workloads[id.index()]))
    };
    let overloaded = || each().filter(|(_, _, overview)| overview.overloads > 0);
    let Some((id, totals, overview)) = overloaded()
        .max_by(|a, b| a.1.unserved.total_cmp(&b.1.unserved).then(a.1.overloaded_time.cmp(&b.1.overloaded_time)))
    else {
        let unlimited = each().filter(|(_, _, overview)| overview.loaded && !overview.limited);
        return match unlimited.max_by(|a, b| a.1.over_request.total_cmp(&b.1.over_request)) {
            Some((id, totals, _)) => Some(format!(
                "With no CPU limit or capacity, overload of {} cannot be judged; {} of its CPU demand was above its requests.",
                name(run, id),
                share(totals.over_request),
            )),
            None => each().any(|(_, _, overview)| overview.loaded).then(|| "Never overloaded.".to_owned()),
        };
    };
    let who = match (run.sole() == Some(id), overloaded().count()) {
        (true, _) => "It was overloaded".to_owned(),
        (_, 1) => format!("Only {} was overloaded,", name(run, id)),
        (_, several) => format!("{} were overloaded, worst of all {},", number(several as f64), name(run, id)),
    };
    let (total, from) = (duration(totals.overloaded_time), Clock::of(run.plan).moment(overview.longest_overload.start));
    let when = match overview.overloads {
        1 => format!("for {total} from {from}"),
        spells => format!(
            "for {total} in {}, the longest {} from {from}",
            count(spells, "spell"),
            duration(totals.longest_overload)
        ),
    };
    let outcome = match (run.plan.workloads[id.index()].model.queue, share(totals.unserved)) {
        (true, _) if totals.unserved == 0.0 => format!("work waited up to {}", duration(totals.max_wait)),
        (true, left) => format!("work waited up to {}, and {left} of it was left", duration(totals.max_wait)),
        (false, lost) => format!("{lost} of its load was lost"),
    };
    Some(format!("{who} {when}; {outcome}."))
}

fn waiting(run: &Run<'_>) -> Option<String> {
    let longest = run.totals.workloads.iter().map(|totals| totals.max_pending_time).max()?;
    (longest > Duration::ZERO).then(|| format!("Pods waited up to {} for a node.", duration(longest)))
}

fn name<'a>(run: &Run<'a>, id: WorkloadId) -> &'a str {
    &run.plan.workloads[id.index()].name
}
