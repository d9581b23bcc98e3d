//! What an expectation is about.

use replicast_input::{Error, suggest};
use replicast_model::{Plan, WorkloadId};

use super::{When, syntax};
use crate::measure::{groups, split, unknown, workloads};
use crate::{Code, GroupSeries, Measure, Series, Unit, WorkloadSeries};

/// What an expectation is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A total.
    Total(Measure),
    /// A series, over some time.
    Series(Series, When),
    /// The number of findings with a code.
    Findings(Code),
}

impl Subject {
    /// Those that a name and a time clause stand for.
    pub(super) fn resolve(name: &str, clause: Option<(&str, &str)>, plan: &Plan) -> Result<Vec<Self>, Error> {
        let (owner, field) = split(name).unwrap_or_default();
        let series: Vec<_> = if let Some(kind) = WorkloadSeries::ALL.into_iter().find(|kind| kind.name() == field) {
            workloads(owner, field, plan)?.into_iter().map(|id| Series::Workload(id, kind)).collect()
        } else if let Some(kind) = GroupSeries::ALL.into_iter().find(|kind| kind.name() == field) {
            groups(owner, field, plan)?.into_iter().map(|id| Series::Group(id, kind)).collect()
        } else {
            let whole_run = Self::of_whole_run(name, plan)?;
            let Some((keyword, _)) = clause else { return Ok(whole_run) };
            return Err(Error::new(format!("`{name}` is counted over the whole run, so `{keyword}` does not apply"))
                .help("a time goes with a series, such as `replicas`, `ready` or `nodes`"));
        };
        let when = syntax::when(clause, plan)?;
        Ok(series.into_iter().map(|series| Self::Series(series, when)).collect())
    }

    fn of_whole_run(name: &str, plan: &Plan) -> Result<Vec<Self>, Error> {
        match (Measure::find(name, plan)?, split(name)) {
            (Some(totals), _) => Ok(totals.into_iter().map(Self::Total).collect()),
            (None, Some(("findings", field))) => match Code::ALL.iter().find(|code| code.name() == field) {
                Some(&code) => Ok(vec![Self::Findings(code)]),
                None => Err(Error::new(format!("there is no finding `{field}`"))
                    .help(suggest(field, Code::ALL.iter().map(|code| code.name())))),
            },
            (None, _) => {
                let (of_workloads, of_groups) = (WorkloadSeries::ALL, GroupSeries::ALL);
                Err(unknown(name, plan, &of_workloads.map(WorkloadSeries::name), &of_groups.map(GroupSeries::name)))
            }
        }
    }

    pub(super) fn name(self, plan: &Plan) -> String {
        match self {
            Self::Total(measure) => measure.name(plan),
            Self::Series(series, _) => series.name(plan),
            Self::Findings(code) => format!("findings.{}", code.name()),
        }
    }

    pub(super) fn unit(self) -> Unit {
        match self {
            Self::Total(measure) => measure.unit(),
            Self::Series(Series::Workload(_, WorkloadSeries::Utilization), _) => Unit::Share,
            Self::Series(series, _) if !series.is_count() => Unit::Number,
            Self::Series(..) | Self::Findings(_) => Unit::Count,
        }
    }

    /// The largest bare number that can be meant as a fraction. Above it, a percent sign was forgotten.
    pub(super) fn largest_fraction(self) -> f64 {
        if matches!(self, Self::Series(..)) { 5.0 } else { 1.0 }
    }

    /// The series, if it is one.
    pub(crate) fn series(self) -> Option<Series> {
        if let Self::Series(series, _) = self { Some(series) } else { None }
    }

    /// The workload that it belongs to.
    pub fn workload(self) -> Option<WorkloadId> {
        match self {
            Self::Total(Measure::Workload(id, _)) | Self::Series(Series::Workload(id, _), _) => Some(id),
            _ => None,
        }
    }
}
