//! A cursor over a manifest. As for the API server, `null` is the same as absent.

use std::borrow::Cow;
use std::fmt::Display;
use std::ptr;
use std::str::FromStr;

use replicast_model::{CountOrPercent, Duration, Labels, Quantity, ResourceList};
use serde_json::Value;

use crate::problem::{Problem, step, suggest};

/// What reading one optional field gives.
pub(crate) type Read<T> = Result<Option<T>, Problem>;

/// A field of an object, which may be absent. Its path is worked out only when a [`Problem`] needs it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a> {
    root: &'a Value,
    /// The field's value or, if it is absent, that of its nearest ancestor.
    nearest: &'a Value,
    name: &'a str,
    state: State<'a>,
}

#[derive(Clone, Copy, Debug)]
enum State<'a> {
    Present,
    Absent,
    /// The ancestor with this name is not a map. Any read says so.
    Blocked(&'a str),
}

impl<'a> Field<'a> {
    /// The whole of a tree.
    pub(crate) fn root(root: &'a Value) -> Self {
        Self { root, nearest: root, name: "", state: State::Absent }.holding("", root)
    }

    fn holding(self, name: &'a str, value: &'a Value) -> Self {
        Self { nearest: value, name, state: if value.is_null() { State::Absent } else { State::Present }, ..self }
    }

    /// The field of this map with that key.
    pub(crate) fn get(self, key: &'a str) -> Self {
        match (self.state, self.nearest) {
            (State::Present, Value::Object(map)) => match map.get(key) {
                Some(value) => self.holding(key, value),
                None => Self { name: key, state: State::Absent, ..self },
            },
            (State::Present, _) => Self { name: key, state: State::Blocked(self.name), ..self },
            _ => Self { name: key, ..self },
        }
    }

    /// The annotation with that key, of the object or template that this is.
    pub(crate) fn annotation(self, key: &'a str) -> Self {
        self.get("metadata").get("annotations").get(key)
    }

    /// Its key; for an item, that of its list.
    pub(crate) fn name(self) -> &'a str {
        self.name
    }

    /// Its value, if it has one.
    pub(crate) fn value(self) -> Option<&'a Value> {
        matches!(self.state, State::Present).then_some(self.nearest)
    }

    /// Whether it has a value.
    pub(crate) fn is_set(self) -> bool {
        self.value().is_some()
    }

    /// Whether it is a list with an item.
    pub(crate) fn has_items(self) -> bool {
        self.value().and_then(Value::as_array).is_some_and(|items| !items.is_empty())
    }

    /// Its text, if it is text. For recognising objects, where nothing is an error.
    pub(crate) fn as_str(self) -> Option<&'a str> {
        self.value()?.as_str()
    }

    /// A problem at this field or, if it is absent, at the nearest that is there.
    pub(crate) fn problem(self, message: impl Into<String>) -> Problem {
        Problem::new(pointer_to(self.nearest, self.root).unwrap_or_default(), message)
    }

    /// The problem that this field must be something else.
    pub(crate) fn must(self, be: impl Display) -> Problem {
        self.problem(format!("{} must {be}", subject(self.name)))
    }

    /// The warning that this field is not modelled, with what happens instead.
    pub(crate) fn unmodelled(self, instead: &str) -> Problem {
        self.problem(format!("{} is not modelled: {instead}", subject(self.name)))
    }

    /// Reads a field that has to be there.
    pub(crate) fn required<T>(self, read: impl FnOnce(Self) -> Read<T>) -> Result<T, Problem> {
        read(self)?.ok_or_else(|| self.problem(format!("{} is missing", subject(self.name))))
    }

    fn read<T>(self, expected: &str, convert: impl FnOnce(&'a Value) -> Option<T>) -> Read<T> {
        let wrong = |name, expected| {
            self.problem(format!("{} must be {expected}, not {}", subject(name), describe(self.nearest)))
        };
        match self.state {
            State::Present => convert(self.nearest).map(Some).ok_or_else(|| wrong(self.name, expected)),
            State::Absent => Ok(None),
            State::Blocked(ancestor) => Err(wrong(ancestor, "a map")),
        }
    }

    /// Text. Empty text is absent, as it is in Go's structs.
    pub(crate) fn text(self) -> Read<&'a str> {
        Ok(self.read("text", Value::as_str)?.filter(|text| !text.is_empty()))
    }

    /// Text, or a number or boolean that stands for it: `--set` and flag maps leave out the quotes.
    pub(crate) fn scalar(self) -> Read<Cow<'a, str>> {
        self.read("text", |value| match value {
            Value::String(text) => Some(Cow::Borrowed(text.as_str())),
            Value::Number(_) | Value::Bool(_) => Some(Cow::Owned(value.to_string())),
            _ => None,
        })
    }

    /// `true` or `false`.
    pub(crate) fn boolean(self) -> Read<bool> {
        self.read("true or false", Value::as_bool)
    }

    /// A whole number that fits the type.
    pub(crate) fn int<T: TryFrom<i64>>(self) -> Read<T> {
        let Some(number) = self.read("a whole number", whole_number)? else { return Ok(None) };
        let bound = if number < 0 && T::try_from(-1).is_err() { "not be negative" } else { "be nearer to 0" };
        T::try_from(number).map(Some).map_err(|_| self.must(bound))
    }

    /// An `int32` that is not negative.
    pub(crate) fn count(self) -> Read<u32> {
        self.int::<i32>()?;
        self.int()
    }

    /// A count of seconds.
    pub(crate) fn seconds(self) -> Read<Duration> {
        Ok(self.int::<u32>()?.map(|seconds| Duration::from_secs(seconds.into())))
    }

    /// Text, or a scalar, in a form that the type parses.
    pub(crate) fn parsed<T: FromStr<Err: Display>>(self) -> Read<T> {
        let invalid = |error| self.problem(format!("{} is not valid: {error}", subject(self.name)));
        self.scalar()?.map(|text| text.trim().parse().map_err(invalid)).transpose()
    }

    /// The same, for an annotation that its reader ignores unless it is valid.
    pub(crate) fn parsed_or_ignored<T: FromStr<Err: Display>>(self, warnings: &mut Vec<Problem>) -> Option<T> {
        self.parsed().map_err(|problem| warnings.push(problem.help("a cluster ignores it too"))).ok()?
    }

    /// A quantity, as text or a number.
    pub(crate) fn quantity(self) -> Read<Quantity> {
        self.parsed()
    }

    /// An `IntOrString` that holds a count or a percentage.
    pub(crate) fn count_or_percent(self) -> Read<CountOrPercent> {
        match self.as_str().and_then(|text| text.strip_suffix('%')?.parse().ok()) {
            Some(percent) => Ok(Some(CountOrPercent::Percent(percent))),
            None if self.as_str().is_some() => Err(self.must("be a whole number with no quotes, or a share like 25%")),
            None => Ok(self.count()?.map(CountOrPercent::Count)),
        }
    }

    /// The same, with a percentage of at most 100.
    pub(crate) fn count_or_share(self) -> Read<CountOrPercent> {
        match self.count_or_percent()? {
            Some(CountOrPercent::Percent(101..)) => Err(self.must("not be above 100%")),
            amount => Ok(amount),
        }
    }

    /// The meaning of one of some fixed words.
    pub(crate) fn one_of<T: Copy>(self, words: &[(&str, T)]) -> Read<T> {
        let Some(text) = self.text()? else { return Ok(None) };
        if let Some((_, meaning)) = words.iter().find(|(word, _)| *word == text) {
            return Ok(Some(*meaning));
        }
        let help = suggest(text, words.iter().map(|(word, _)| word));
        Err(self.problem(format!("{} cannot be `{text}`", subject(self.name))).help(help))
    }

    /// The items of a list that are not null.
    pub(crate) fn items(self) -> Result<impl Iterator<Item = Self> + Clone, Problem> {
        let items = self.read("a list", Value::as_array)?.into_iter().flatten();
        Ok(items.filter(|item| !item.is_null()).map(move |item| self.holding(self.name, item)))
    }

    /// Reads each item of a list.
    pub(crate) fn each<T>(self, read: impl FnMut(Self) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
        self.items()?.map(read).collect()
    }

    /// The fields of a map that are not null.
    pub(crate) fn entries(self) -> Result<impl Iterator<Item = Self>, Problem> {
        let entries = self.read("a map", Value::as_object)?.into_iter().flatten();
        Ok(entries.map(move |(key, value)| self.holding(key, value)).filter(|field| field.is_set()))
    }

    /// The text of a scalar; empty if it is absent.
    pub(crate) fn string(self) -> Result<String, Problem> {
        Ok(self.scalar()?.unwrap_or_default().into_owned())
    }

    /// A map of text.
    pub(crate) fn labels(self) -> Result<Labels, Problem> {
        self.entries()?.map(|label| Ok((label.name.to_owned(), label.string()?))).collect()
    }

    /// A `ResourceList`, rounded up to thousandths (`SetDefaults_ResourceList`).
    pub(crate) fn resources(self) -> Result<ResourceList, Problem> {
        let mut list = ResourceList::default();
        for resource in self.entries()? {
            let amount = resource.required(Self::quantity)?;
            if amount < Quantity::ZERO {
                return Err(resource.must("not be negative"));
            }
            list.0.insert(resource.name.to_owned(), amount.max(Quantity::from_milli(amount.milli().0)));
        }
        Ok(list)
    }
}

fn whole_number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64))
}

fn subject(name: &str) -> String {
    if name.is_empty() { "this".to_owned() } else { format!("`{name}`") }
}

/// Text is never quoted: a misplaced value may be a secret.
fn describe(value: &Value) -> String {
    match value {
        Value::String(_) => "text".to_owned(),
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "a map".to_owned(),
        scalar => scalar.to_string(),
    }
}

/// The JSON pointer of the node of `tree` that `target` borrows.
fn pointer_to(target: &Value, tree: &Value) -> Option<String> {
    match tree {
        _ if ptr::eq(target, tree) => Some(String::new()),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, item)| Some(format!("/{index}{}", pointer_to(target, item)?)))
        }
        Value::Object(map) => map.iter().find_map(|(key, value)| {
            let rest = pointer_to(target, value)?;
            Some(step(key) + &rest)
        }),
        _ => None,
    }
}
