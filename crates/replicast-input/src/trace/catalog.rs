//! The series that a file holds, their names, and which of them a user means.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::wording::{listed, quoted, refusal};
use super::{TraceOptions, Unit, names};
use crate::Error;

/// Names that say nothing about what was measured.
const GENERIC: [&str; 4] = ["value", "values", "metricvalue", "average"];

/// Whether a series, with its name, is the one that a user means.
type Test<'a> = &'a dyn Fn(&str, &Series) -> bool;

/// What rows with the same time add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Join {
    /// They are samples of one level.
    #[default]
    Mean,
    /// They are events, whose values are summed over each second.
    Sum,
    /// They are events, counted in each second.
    Count,
}

/// How readily a series is taken when the user names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// Times or row numbers: not listed.
    Hidden,
    #[default]
    Ordinary,
    /// The load of a load test.
    Main,
}

/// Where one series is in the sheet.
#[derive(Clone, Debug, Default)]
pub(super) struct Series {
    /// What its values are: the name of its column or statistic.
    pub(super) measure: String,
    /// What tells it from others with that measure, the most telling first.
    pub(super) labels: Vec<String>,
    /// Further words by which it may be asked for.
    pub(super) aliases: Vec<String>,
    pub(super) rows: Arc<[u32]>,
    pub(super) column: usize,
    pub(super) time_column: Option<usize>,
    pub(super) unit: Option<Unit>,
    pub(super) join: Join,
    /// The file says that the values are a running total.
    pub(super) cumulative: bool,
    pub(super) rank: Rank,
}

impl Series {
    fn words(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().chain(&self.aliases).chain([&self.measure]).map(String::as_str)
    }
}

/// All series of a file.
#[derive(Debug)]
pub(super) struct Catalog {
    series: Vec<Series>,
    /// One for each series, and all different.
    names: Vec<String>,
    by_name: BTreeMap<String, usize>,
}

impl Catalog {
    /// Names each series by as little as tells it from the others.
    pub(super) fn new(series: Vec<Series>) -> Self {
        let shown = || series.iter().filter(|one| one.rank > Rank::Hidden);
        let label = |one: &'_ Series, place: usize| one.labels.get(place).cloned().unwrap_or_default();
        let varies =
            |&place: &usize| shown().zip(shown().skip(1)).any(|(a, b)| a.labels.get(place) != b.labels.get(place));
        let depth = shown().map(|one| one.labels.len().min(32)).max().unwrap_or(0);
        let mut telling: Vec<usize> = (0..depth).filter(varies).collect();
        let suffices = |&place: &usize| {
            let mut seen = HashSet::new();
            shown().all(|one| seen.insert((one.labels.get(place), &one.measure)))
        };
        if let Some(place) = telling.iter().copied().find(suffices) {
            telling = vec![place];
        }
        let one_measure = shown().zip(shown().skip(1)).all(|(a, b)| a.measure == b.measure);
        let plain_name = |one: &Series| {
            let mut parts: Vec<String> = telling.iter().map(|&place| label(one, place)).collect();
            parts.retain(|part| !part.is_empty());
            let says_little = GENERIC.contains(&names::fold(&one.measure).as_str()) || one.unit.is_some();
            if parts.is_empty() && one_measure && says_little {
                parts.extend(one.labels.iter().find(|label| !label.is_empty()).cloned());
            }
            if parts.is_empty() || !one_measure {
                parts.push(one.measure.clone());
            }
            parts.join(" ")
        };
        let (mut names, mut by_name) = (Vec::new(), BTreeMap::new());
        for (index, one) in series.iter().enumerate() {
            let mut name = if one.rank == Rank::Hidden { one.measure.clone() } else { plain_name(one) };
            if by_name.contains_key(&name) {
                name = format!("{name} ({})", index + 1);
            }
            by_name.insert(name.clone(), index);
            names.push(name);
        }
        Self { series, names, by_name }
    }

    fn entry(&self, index: usize) -> (&str, &Series) {
        (&self.names[index], &self.series[index])
    }

    fn shown(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.series.len()).filter(|&index| self.series[index].rank > Rank::Hidden)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.shown().map(|index| self.names[index].as_str())
    }

    /// The series that the options choose: several only for a sum.
    pub(super) fn choose(&self, options: &TraceOptions) -> Result<Vec<(&str, &Series)>, Error> {
        let mut chosen = match &options.column {
            Some(wanted) => self.called(wanted.trim())?,
            None => self.shown().collect(),
        };
        if chosen.is_empty() {
            return Err(refusal(
                "the file has no column of numbers",
                "a trace has rows like `2026-01-31T12:00:00Z,42`",
            ));
        }
        if let Some(pattern) = &options.sum {
            chosen = self.matching(pattern, &chosen)?;
        } else if chosen.len() > 1 {
            chosen = vec![self.preferred(&chosen)?];
        }
        Ok(chosen.into_iter().map(|index| self.entry(index)).collect())
    }

    /// The series with this name, else with this label or measure, else with all the labels of `name{key="value"}`.
    fn called(&self, wanted: &str) -> Result<Vec<usize>, Error> {
        if let Some(&index) = self.by_name.get(wanted) {
            return Ok(vec![index]);
        }
        let folded = names::fold(wanted);
        let tokens: Vec<&str> =
            wanted.split(['{', '}', ',', '=']).map(|token| token.trim_matches([' ', '"'])).collect();
        let tests: [Test<'_>; 4] = [
            &|_, one| one.words().any(|word| word == wanted),
            &|name, _| !folded.is_empty() && names::fold(name) == folded,
            &|_, one| !folded.is_empty() && one.words().any(|word| names::fold(word) == folded),
            &|_, one| {
                wanted.contains('=')
                    && tokens.iter().all(|&token| token.is_empty() || one.words().any(|word| word == token))
            },
        ];
        let passing = |test: Test<'_>| -> Vec<usize> {
            self.shown().filter(|&index| test(&self.names[index], &self.series[index])).collect()
        };
        tests.into_iter().map(passing).find(|found| !found.is_empty()).ok_or_else(|| {
            refusal(format!("the file has no series {}", quoted(wanted)), format!("it has {}", listed(self.names())))
        })
    }

    fn matching(&self, pattern: &str, among: &[usize]) -> Result<Vec<usize>, Error> {
        let help = "`*` stands for any text, as in 'checkout-*'";
        let glob =
            glob::Pattern::new(pattern).map_err(|_| refusal(format!("{} is not a pattern", quoted(pattern)), help))?;
        let matches = |&index: &usize| {
            let (name, one) = self.entry(index);
            glob.matches(name) || one.labels.iter().any(|label| glob.matches(label))
        };
        let found: Vec<usize> = among.iter().copied().filter(matches).collect();
        let labelled = found.iter().map(|&index| &self.series[index]).filter(|one| !one.labels.is_empty());
        let measures: std::collections::BTreeSet<&str> = labelled.map(|one| one.measure.as_str()).collect();
        if found.is_empty() {
            let help = format!("{help}; the file has {}", listed(self.names()));
            Err(refusal(format!("no series matches {}", quoted(pattern)), help))
        } else if measures.len() > 1 {
            let message = format!("{} would add up different things: {}", quoted(pattern), listed(measures));
            Err(refusal(message, "also name one of them, with `--column` (in a scenario, `column`)"))
        } else {
            Ok(found)
        }
    }

    /// The only one of several that stands out: a load test's load or total, or the one called `value`.
    fn preferred(&self, among: &[usize]) -> Result<usize, Error> {
        let tests: [fn(&Series) -> bool; 2] = [
            |one| one.rank == Rank::Main, // Of a metric that counts, the load may as well be the total as the average.
            |one| GENERIC.contains(&names::fold(&one.measure).as_str()) && one.unit != Some(Unit::Plain),
        ];
        let only = |test: fn(&Series) -> bool| {
            let mut passing = among.iter().copied().filter(|&index| test(&self.series[index]));
            passing.next().filter(|_| passing.next().is_none())
        };
        tests.into_iter().find_map(only).ok_or_else(|| {
            let names = listed(among.iter().map(|&index| self.names[index].as_str()));
            refusal(
                format!("there are {} series to choose from: {names}", among.len()),
                "choose one with `--column NAME`, or add several up with `--sum PATTERN` (in a scenario, `column` or `sum`)",
            )
        })
    }
}
