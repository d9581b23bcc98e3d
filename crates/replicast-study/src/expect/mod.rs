//! Expectations: the lines of `expect` and `require`, and whether a run meets them.

mod syntax;

use replicast_engine::Totals;
use replicast_input::{Error, Located, Location};
use replicast_model::{Plan, Time};

use crate::{Baseline, Measure, Unit, measure};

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

/// What an expectation is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A total.
    Total(Measure),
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
    /// What `baseline` stands for.
    pub baseline: Option<&'a Baseline>,
}

impl<'a> Evidence<'a> {
    /// The totals alone.
    pub fn of(totals: &'a Totals) -> Self {
        Self { totals, baseline: None }
    }
}

/// How an expectation fared in one run.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Verdict {
    /// Whether it holds.
    pub holds: bool,
    /// The subject's value. Of a series, the value that decided the matter, or else the one that came closest to.
    pub actual: f64,
    /// What it was compared with.
    pub bound: f64,
    /// When a series had that value, or a finding began.
    pub at: Option<Time>,
}

impl Expectation {
    /// Reads one line: one expectation, or one for each workload or group that `*` stands for.
    pub fn resolve(line: &Located<String>, plan: &Plan) -> Result<Vec<Self>, Error> {
        Self::read(line, plan).map_err(|error| error.at(line.location.clone()))
    }

    fn read(line: &Located<String>, plan: &Plan) -> Result<Vec<Self>, Error> {
        let parts = syntax::parts(line.value.trim())?;
        let when = syntax::when(parts.clause, plan)?;
        let _ = (when, measure::is_wildcard(parts.name));
        let subjects =
            Measure::resolve(parts.name, plan)?.into_iter().map(|total| (total.name(plan), Subject::Total(total)));
        subjects
            .map(|(name, subject)| {
                if let Some((keyword, _)) = parts.clause {
                    return Err(Error::new(format!("`{name}` is of the whole run, so `{keyword}` does not apply")));
                }
                let bound = syntax::bound(parts.bound, subject.unit(), 1.0).map_err(|error| error.context(&name))?;
                let (text, location) = (format!("{name} {}", parts.condition), line.location.clone());
                Ok(Self { location, text, name, subject, comparison: parts.comparison, bound })
            })
            .collect()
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
        let Subject::Total(measure) = self.subject;
        let value = baseline.and_then(|baseline| baseline.get(measure, &self.name)).ok_or_else(|| {
            Error::new(format!("there is no baseline for `{}`", self.name))
                .at(self.location.clone())
                .help("save one with `replicast test --save-baseline DIR`, and name it with `--baseline DIR`")
        })?;
        Ok(value * factor + offset)
    }

    /// Whether a run meets it.
    pub fn judge(&self, evidence: &Evidence<'_>) -> Result<Verdict, Error> {
        let bound = self.limit(evidence.baseline)?;
        let Subject::Total(measure) = self.subject;
        let actual = measure.read(evidence.totals);
        Ok(Verdict { holds: self.comparison.holds(actual, bound), actual, bound, at: None })
    }

    /// Whether a run with these totals so far can no longer meet it.
    #[inline]
    pub fn is_lost(&self, so_far: &Totals) -> bool {
        let (Subject::Total(measure), Bound::Value(bound)) = (self.subject, self.bound) else { return false };
        let ceiling = match self.comparison {
            Comparison::Less => Comparison::Less,
            Comparison::AtMost | Comparison::Equal => Comparison::AtMost,
            _ => return false,
        };
        measure.only_grows() && !ceiling.holds(measure.read(so_far), bound)
    }
}

impl Subject {
    fn unit(self) -> Unit {
        match self {
            Self::Total(measure) => measure.unit(),
        }
    }
}
