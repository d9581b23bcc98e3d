//! Expectations: the lines of `expect` and `require`, and whether a run meets them.

mod series;
mod subject;
mod syntax;

use replicast_engine::Totals;
use replicast_input::{Error, Located, Location, Scenario};
use replicast_model::{Plan, Time};

pub use subject::Subject;
pub use syntax::moment;

use crate::{Baseline, Finding, Measure, Recording, Unit};

/// Numbers that differ by less than this share are equal: sums and stored baselines are not exact.
const ROUNDING: f64 = 1e-9;

/// One condition on one run.
#[derive(Clone, Debug)]
pub struct Expectation {
    /// Where it was written.
    pub location: Location,
    /// As it was written, with a name in place of `*`.
    pub text: String,
    /// The name of its subject.
    pub name: String,
    /// What it is about.
    pub subject: Subject,
    /// How that must relate to the bound.
    pub comparison: Comparison,
    /// What it is compared with.
    pub bound: Bound,
}

/// When a series must meet a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// Once everything at this moment has happened.
    At(Time),
    /// At some moment up to and including this one.
    By(Time),
    /// From the first moment up to, but not including, the second.
    During(Time, Time),
}

/// How a value must relate to its bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `<`.
    Less,
    /// `<=`.
    AtMost,
    /// `==`.
    Equal,
    /// `!=`.
    NotEqual,
    /// `>=`.
    AtLeast,
    /// `>`.
    Greater,
}

impl Comparison {
    const ALL: [Self; 6] = [Self::Less, Self::AtMost, Self::Equal, Self::NotEqual, Self::AtLeast, Self::Greater];

    /// As it is written.
    pub fn sign(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::AtLeast => ">=",
            Self::Greater => ">",
        }
    }

    /// Whether `actual` relates so to `bound`.
    #[inline]
    pub fn holds(self, actual: f64, bound: f64) -> bool {
        let equal = (actual - bound).abs() <= ROUNDING * bound.abs();
        match self {
            Self::Less => actual < bound && !equal,
            Self::AtMost => actual < bound || equal,
            Self::Equal => equal,
            Self::NotEqual => !equal,
            Self::AtLeast => actual > bound || equal,
            Self::Greater => actual > bound && !equal,
        }
    }

    /// Whether neither `actual` nor any larger value relates so to `bound`.
    #[inline]
    pub(crate) fn is_exceeded(self, actual: f64, bound: f64) -> bool {
        match self {
            Self::Less => !self.holds(actual, bound),
            Self::AtMost | Self::Equal => Self::Greater.holds(actual, bound),
            Self::NotEqual | Self::AtLeast | Self::Greater => false,
        }
    }
}

/// The right side of an expectation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// A value in the subject's unit.
    Value(f64),
    /// `baseline * factor + offset`.
    Baseline {
        /// On the baseline's value.
        factor: f64,
        /// In the subject's unit.
        offset: f64,
    },
}

/// What is known about a run.
#[derive(Clone, Copy, Debug)]
pub struct Evidence<'a> {
    /// Its totals.
    pub totals: &'a Totals,
    /// Its series, for an expectation on one.
    pub recording: Option<&'a Recording>,
    /// Its findings, for an expectation on those.
    pub findings: Option<&'a [Finding]>,
    /// What `baseline` stands for.
    pub baseline: Option<&'a Baseline>,
}

impl<'a> Evidence<'a> {
    /// The totals alone.
    pub fn of(totals: &'a Totals) -> Self {
        Self { totals, recording: None, findings: None, baseline: None }
    }
}

/// How an expectation fared in one run.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Verdict {
    /// Whether it holds.
    pub holds: bool,
    /// The subject's value. Of a series: the worst where it must always hold, and the best where it must hold once.
    pub actual: f64,
    /// What it was compared with.
    pub bound: f64,
    /// When a series first broke it, met it or ran out of time; when a finding began.
    pub at: Option<Time>,
}

impl Expectation {
    /// Reads one line: one expectation, or one for each workload or group that `*` stands for.
    pub fn resolve(line: &Located<String>, plan: &Plan) -> Result<Vec<Self>, Error> {
        Self::read(line, plan).map_err(|error| error.at(line.location.clone()))
    }

    /// Reads the lines of a scenario. A workload whose autoscaler was left out cannot be judged, so `*` passes it over.
    pub fn list(lines: &[Located<String>], scenario: &Scenario) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        for line in lines {
            let is_left_out = |one: &Self| one.subject.workload().is_some_and(|id| scenario.is_left_out(id));
            let (left_out, kept): (Vec<_>, Vec<_>) =
                Self::resolve(line, scenario.plan())?.into_iter().partition(is_left_out);
            if let Some(first) = left_out.first().filter(|_| kept.is_empty()) {
                let message = format!("`{}` cannot be checked: the workload's autoscaler is left out", first.name);
                let help = "say under `workloads` what its metrics follow";
                return Err(Error::new(message).at(line.location.clone()).help(help));
            }
            all.extend(kept);
        }
        Ok(all)
    }

    fn read(line: &Located<String>, plan: &Plan) -> Result<Vec<Self>, Error> {
        let parts = syntax::parts(line.value.trim())?;
        let one = |subject: Subject| {
            let name = subject.name(plan);
            let bound = syntax::bound(parts.bound, subject.unit(), subject.largest_fraction());
            let bound = bound.map_err(|error| error.context(&name))?;
            if matches!(bound, Bound::Baseline { .. }) && !matches!(subject, Subject::Total(_)) {
                return Err(Error::new(format!("`{name}` is not a total, and only totals have a baseline"))
                    .help("compare a total, such as `peakReplicas` or `meanReplicas`"));
            }
            let (text, location) = (format!("{name} {}", parts.condition), line.location.clone());
            Ok(Self { location, text, name, subject, comparison: parts.comparison, bound })
        };
        Subject::resolve(parts.name, parts.clause, plan)?.into_iter().map(one).collect()
    }

    /// A condition on a total that nobody wrote.
    pub fn on_total(measure: Measure, comparison: Comparison, bound: Bound, plan: &Plan) -> Self {
        let name = measure.name(plan);
        let right = match bound {
            Bound::Value(value) => value.to_string(),
            Bound::Baseline { factor: 1.0, offset: 0.0 } => "baseline".to_owned(),
            Bound::Baseline { factor, offset } => format!("baseline * {factor} {offset:+}"),
        };
        let (text, location) = (format!("{name} {} {right}", comparison.sign()), Location::file(&*plan.name));
        Self { location, text, name, subject: Subject::Total(measure), comparison, bound }
    }

    /// What its subject counts.
    pub fn unit(&self) -> Unit {
        self.subject.unit()
    }

    /// Whether the totals of a run are not enough to judge it.
    pub fn needs_recording(&self) -> bool {
        !matches!(self.subject, Subject::Total(_))
    }

    /// Whether its bound refers to `baseline`.
    pub fn uses_baseline(&self) -> bool {
        matches!(self.bound, Bound::Baseline { .. })
    }

    /// The same with `baseline` worked out, for judging many runs.
    pub fn with_baseline(&self, baseline: &Baseline) -> Result<Self, Error> {
        Ok(Self { bound: Bound::Value(self.limit(Some(baseline))?), ..self.clone() })
    }

    fn limit(&self, baseline: Option<&Baseline>) -> Result<f64, Error> {
        let (factor, offset) = match self.bound {
            Bound::Value(value) => return Ok(value),
            Bound::Baseline { factor, offset } => (factor, offset),
        };
        let value = baseline.and_then(|baseline| baseline.get(&self.name)).ok_or_else(|| {
            Error::new(format!("there is no baseline for `{}`", self.name))
                .at(self.location.clone())
                .help("save one with `replicast test --save-baseline DIR`, and name it with `--baseline DIR`")
        })?;
        Ok(value * factor + offset)
    }

    /// Whether a run meets it.
    pub fn judge(&self, evidence: &Evidence<'_>) -> Result<Verdict, Error> {
        let bound = self.limit(evidence.baseline)?;
        let only_totals = || Error::new(format!("`{}` is not a total", self.name)).at(self.location.clone());
        let (actual, at) = match self.subject {
            Subject::Total(measure) => (measure.read(evidence.totals), None),
            Subject::Series(series, when) => {
                let curve = evidence.recording.ok_or_else(only_totals)?.curve(series);
                return Ok(series::judge(curve, when, self.comparison, bound));
            }
            Subject::Findings(code) => {
                let found = evidence.findings.ok_or_else(only_totals)?.iter().filter(|found| found.code() == code);
                (found.clone().count() as f64, found.filter_map(Finding::since).min())
            }
        };
        Ok(Verdict { holds: self.comparison.holds(actual, bound), actual, bound, at })
    }

    /// Whether a run with these totals so far can no longer meet it.
    #[inline]
    pub fn is_lost(&self, so_far: &Totals) -> bool {
        let (Subject::Total(measure), Bound::Value(bound)) = (self.subject, self.bound) else { return false };
        measure.only_grows() && self.comparison.is_exceeded(measure.read(so_far), bound)
    }
}
