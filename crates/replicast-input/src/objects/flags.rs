//! Command-line flags of Go programs, from a scenario's map or a container's arguments.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use replicast_model::Duration;
use serde_json::Value;

use super::Field;
use crate::problem::{Problem, suggest};

/// One flag, with a value for each time that it was given.
pub(super) struct Flag<'a> {
    /// Its name, without dashes in front.
    pub(super) name: String,
    pub(super) values: Vec<Cow<'a, str>>,
    /// Where it is written.
    pub(super) at: Field<'a>,
}

impl<'a> Flag<'a> {
    fn new(name: &str, values: Vec<Cow<'a, str>>, at: Field<'a>) -> Self {
        Self { name: name.trim_start_matches('-').replace('_', "-"), values, at }
    }

    /// The flags of a map. A list repeats a flag, and a map stands for `key=value` items.
    pub(super) fn of_map(map: Field<'a>) -> Result<Vec<Self>, Problem> {
        let flag = |field: Field<'a>| {
            let values = if let Ok(items) = field.items() {
                items.map(|item| item.required(Field::scalar)).collect::<Result<_, _>>()?
            } else if let Ok(pairs) = field.labels() {
                pairs.iter().map(|(key, value)| format!("{key}={value}").into()).collect()
            } else {
                vec![field.required(Field::scalar)?]
            };
            Ok(Self::new(field.name(), values, field))
        };
        map.entries()?.map(flag).collect()
    }

    /// The flags in a container's `command` and `args`, which may be a shell's command line.
    pub(super) fn of_container(container: Field<'a>) -> Result<Vec<Self>, Problem> {
        let mut words = Vec::new();
        for item in container.get("command").items()?.chain(container.get("args").items()?) {
            match item.required(Field::scalar)? {
                Cow::Borrowed(text) => words.extend(text.split_whitespace().map(|word| (Cow::Borrowed(word), item))),
                owned => words.push((owned, item)),
            }
        }
        let is_flag =
            |word: &str| word.starts_with('-') && word.trim_start_matches('-').starts_with(char::is_alphabetic);
        let mut words = words.into_iter().filter(|(word, _)| word != "\\").peekable();
        let mut flags: Vec<Self> = Vec::new();
        while let Some((word, at)) = words.next() {
            // A single dash starts a shorthand, of the program or of its shell; none changes decisions.
            if !is_flag(&word) || !word.starts_with("--") {
                continue;
            }
            let (name, value) = match word.split_once('=') {
                Some((name, value)) => (name, value.into()),
                None => (&*word, words.next_if(|(next, _)| !is_flag(next)).map_or("true".into(), |(next, _)| next)),
            };
            let flag = Self::new(name, vec![value.trim_matches(['"', '\'']).to_owned().into()], at);
            match flags.iter_mut().find(|earlier| earlier.name == flag.name) {
                Some(earlier) => earlier.values.extend(flag.values),
                None => flags.push(flag),
            }
        }
        Ok(flags)
    }

    /// Its last value, which is the one that counts.
    pub(super) fn text(&self) -> &str {
        self.values.last().map_or("", |value| value.trim())
    }

    /// All its values, split at commas.
    pub(super) fn list(&self) -> impl Iterator<Item = &str> {
        self.values.iter().flat_map(|value| value.split(',')).map(str::trim).filter(|item| !item.is_empty())
    }

    pub(super) fn is_from_environment(&self) -> bool {
        self.values.iter().any(|value| value.contains('$'))
    }

    /// The problem that its value is in the environment.
    pub(super) fn unread(&self) -> Problem {
        let message = format!("`{}` takes its value from the environment, which is not read", self.name);
        self.at.problem(message).help("state it in the scenario, under `cluster`")
    }

    pub(super) fn must(&self, be: impl Display) -> Problem {
        self.at.problem(format!("`{}` must {be}", self.name))
    }

    fn parse<T: FromStr>(&self, fits: impl Fn(&T) -> bool, expected: &str) -> Result<T, Problem> {
        let wrong = || self.must(format_args!("be {expected}, not `{}`", self.text()));
        self.text().parse().ok().filter(fits).ok_or_else(wrong)
    }

    pub(super) fn count(&self) -> Result<u32, Problem> {
        self.parse(|_| true, "a whole number, 0 or more")
    }

    pub(super) fn integer(&self) -> Result<i32, Problem> {
        self.parse(|_| true, "a whole number")
    }

    pub(super) fn number(&self) -> Result<f64, Problem> {
        self.parse(|number: &f64| number.is_finite() && *number >= 0.0, "a number like 0.5, 0 or more")
    }

    pub(super) fn duration(&self) -> Result<Duration, Problem> {
        self.parse(|duration| *duration >= Duration::ZERO, "a duration like 90s or 10m")
    }

    /// The time between the ticks of a loop.
    pub(super) fn period(&self) -> Result<Duration, Problem> {
        self.parse(|period| *period >= Duration::from_secs(1), "a duration like 15s, at least 1s")
    }

    pub(super) fn boolean(&self) -> Result<bool, Problem> {
        go_bool(self.text()).ok_or_else(|| self.must(format_args!("be true or false, not `{}`", self.text())))
    }

    /// The problem that `program` has no such flag.
    pub(super) fn unknown<'k>(&self, program: &str, known: impl IntoIterator<Item = &'k str>) -> Problem {
        self.at.problem(format!("`{}` is not a known flag of {program}", self.name)).help(suggest(&self.name, known))
    }
}

/// The container of a workload whose command, image or name is a program that is wanted.
pub(super) fn container_running(workload: &Value, wanted: fn(&str) -> bool) -> Option<Field<'_>> {
    let is_program = |field: Field<'_>| {
        let path = field.as_str().and_then(|text| text.split_whitespace().next()).unwrap_or_default();
        let program = path.rsplit('/').next().and_then(|file| file.split([':', '@']).next()).unwrap_or_default();
        wanted(program.trim_end_matches("-amd64").trim_end_matches("-arm64"))
    };
    let containers = Field::root(workload).get("spec").get("template").get("spec").get("containers");
    containers.items().ok()?.find(|container| {
        let command = container.get("command").items().into_iter().flatten();
        command.chain([container.get("image"), container.get("name")]).any(is_program)
    })
}

/// `strconv.ParseBool`.
pub(crate) fn go_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}
