//! Paths to fields, as written in `--set`, `variants` and `sweep`, and the settings that use them.

use std::fmt;
use std::str::FromStr;

use serde_json::{Map, Value};

use crate::document::parse_value;
use crate::{Error, limits, problem};

/// Maps whose keys are full of dots and whose values are scalars: whatever follows one of these is a single key.
const FLAT_MAPS: [&str; 8] =
    ["labels", "annotations", "matchLabels", "nodeSelector", "requests", "limits", "allocatable", "hard"];

/// A dotted path in the scenario, or `KIND/NAME:` and a path in that object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    object: Option<String>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
    /// The item of a list whose field has a value: `containers[name=app]`.
    Where(String, String),
}

impl FromStr for FieldPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_object = |prefix: &str| {
            prefix.contains('/')
                && !prefix.contains('[')
                && !["workloads.", "cluster."].iter().any(|key| prefix.starts_with(key))
        };
        let (object, rest) = match text.trim().split_once(':') {
            Some((object, rest)) if is_object(object) => (Some(object.trim().to_owned()), rest.trim()),
            _ => (None, text.trim()),
        };
        let steps = parse_steps(rest.strip_prefix('.').unwrap_or(rest)).ok_or_else(|| {
            Error::new(format!("`{text}` is not a path")).help(
                "write it like workloads.web.capacity or hpa/web:spec.metrics[0].resource.target.averageUtilization",
            )
        })?;
        Ok(Self { object, steps })
    }
}

fn parse_steps(mut rest: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    loop {
        let step;
        (step, rest) = match (rest.strip_prefix('['), steps.last()) {
            (Some(inner), _) => parse_bracket(inner)?,
            (None, Some(Step::Key(key))) if FLAT_MAPS.contains(&key.as_str()) && is_label_like(rest) => {
                (Step::Key(rest.replace("\\.", ".")), "")
            }
            (None, _) => parse_key(rest)?,
        };
        steps.push(step);
        if rest.is_empty() || steps.len() > limits::NESTING {
            return rest.is_empty().then_some(steps);
        }
        rest = if rest.starts_with('[') { rest } else { rest.strip_prefix('.')? };
    }
}

fn is_label_like(text: &str) -> bool {
    text.contains('/') && !text.contains(['[', '"'])
}

fn parse_bracket(inner: &str) -> Option<(Step, &str)> {
    if let Some(quote) = inner.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        // Two quotes in a row stand for one.
        let (mut key, mut rest) = (String::new(), &inner[1..]);
        loop {
            let (part, after) = rest.split_once(quote)?;
            key.push_str(part);
            match after.strip_prefix(quote) {
                Some(more) => rest = more,
                None => return Some((Step::Key(key), after.strip_prefix(']')?)),
            }
            key.push(quote);
        }
    }
    let (inside, rest) = inner.split_once(']')?;
    let step = match inside.split_once('=') {
        Some((key, _)) if key.trim().starts_with(['"', '\'']) => return None,
        Some((key, value)) => Step::Where(key.trim().to_owned(), value.trim().to_owned()),
        None => Step::Index(inside.trim().parse().ok()?),
    };
    Some((step, rest))
}

/// A key in double quotes, or up to the next dot that has no backslash before it.
fn parse_key(text: &str) -> Option<(Step, &str)> {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.split_once('"').map(|(key, rest)| (Step::Key(key.to_owned()), rest));
    }
    let ends = text.match_indices(['.', '[']).map(|(index, _)| index);
    let (key, rest) = text.split_at(ends.into_iter().find(|&end| !text[..end].ends_with('\\')).unwrap_or(text.len()));
    (!key.is_empty()).then(|| (Step::Key(key.replace("\\.", ".")), rest))
}

impl Step {
    /// The position that this step names in a list. It may be past the end.
    fn position(&self, items: &[Value]) -> Option<usize> {
        match self {
            Self::Index(index) => Some(*index),
            Self::Key(key) => key.parse().ok(),
            Self::Where(key, value) => items.iter().position(|item| item[key] == value.as_str()),
        }
    }

    fn get<'a>(&self, tree: &'a Value) -> Option<&'a Value> {
        match (self, tree) {
            (_, Value::Array(items)) => items.get(self.position(items)?),
            (Self::Key(key), _) => tree.get(key),
            _ => None,
        }
    }

    /// The field that this step names, made if it is absent.
    fn make<'a>(&self, tree: &'a mut Value) -> Result<&'a mut Value, String> {
        if tree.is_null() {
            let is_key = matches!(self, Self::Key(key) if key != "0");
            *tree = if is_key { Map::new().into() } else { Value::Array(Vec::new()) };
        }
        match (self, tree) {
            (Self::Key(key), Value::Object(fields)) => Ok(fields.entry(key).or_insert(Value::Null)),
            (_, Value::Array(items)) => {
                let (position, length) = (self.position(items), items.len());
                if position == Some(length) {
                    items.push(Value::Null);
                }
                let item = position.and_then(|position| items.get_mut(position));
                item.ok_or_else(|| format!("there is no item `{self}` in a list of {length}"))
            }
            (_, Value::Object(_)) => Err(format!("what comes before `{self}` is not a list")),
            _ => Err(format!("what comes before `{self}` is a single value")),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) if key.is_empty() || key.trim() != key || key.contains(['.', '[', ':', '=', '\\', '"']) => {
                write!(f, "[\"{}\"]", key.replace('"', "\"\""))
            }
            Self::Key(key) => f.write_str(key),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Where(key, value) => write!(f, "[{key}={value}]"),
        }
    }
}

/// In the form that is parsed.
impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.object.iter().try_for_each(|object| write!(f, "{object}:"))?;
        self.steps.iter().enumerate().try_for_each(|(index, step)| {
            let text = step.to_string();
            write!(f, "{}{text}", if index == 0 || text.starts_with('[') { "" } else { "." })
        })
    }
}

impl FieldPath {
    /// The path in the scenario through these keys.
    pub fn of_keys(keys: &[&str]) -> Self {
        Self { object: None, steps: keys.iter().map(|key| Step::Key((*key).to_owned())).collect() }
    }

    /// The `KIND/NAME` before the colon, if there is one.
    pub fn object(&self) -> Option<&str> {
        self.object.as_deref()
    }

    /// Its keys, without the steps into lists.
    pub(crate) fn keys(&self) -> Vec<&str> {
        let keys = self.steps.iter().filter_map(|step| match step {
            Step::Key(key) if key.parse::<usize>().is_err() => Some(key.as_str()),
            _ => None,
        });
        keys.collect()
    }

    /// The part after the colon as a JSON pointer. A step like `[name=app]` is left as it is written.
    pub fn pointer(&self) -> String {
        let part = |step: &Step| match step {
            Step::Key(key) => problem::step(key),
            Step::Index(index) => format!("/{index}"),
            Step::Where(..) => problem::step(&step.to_string()),
        };
        self.steps.iter().map(part).collect()
    }

    /// The field in the tree of the object or scenario, if it is there.
    pub fn get<'a>(&self, tree: &'a Value) -> Option<&'a Value> {
        self.steps.iter().try_fold(tree, |tree, step| step.get(tree)).filter(|value| !value.is_null())
    }

    /// Writes the field, with whatever leads to it. `null` removes it.
    pub fn set(&self, tree: &mut Value, value: Value) -> Result<(), Error> {
        let Some((last, parents)) = self.steps.split_last() else { return Ok(()) };
        if value.is_null() && self.get(tree).is_none() {
            return Ok(());
        }
        let parent = parents.iter().try_fold(tree, |tree, step| step.make(tree)).map_err(Error::new)?;
        match (value, last, parent) {
            (Value::Null, Step::Key(key), Value::Object(fields)) => drop(fields.shift_remove(key)),
            (Value::Null, _, Value::Array(items)) => drop(last.position(items).map(|index| items.remove(index))),
            (value, _, parent) => *last.make(parent).map_err(Error::new)? = value,
        }
        Ok(())
    }
}

/// A value for a field: one `--set PATH=VALUE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// A [`FieldPath`], as it was written.
    pub path: String,
    /// The value; `null` removes the field.
    pub value: Value,
}

impl Setting {
    /// A value for the field at a path.
    pub fn new(path: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { path: path.into(), value: value.into() }
    }
}

/// `PATH=VALUE`, where the value is YAML or JSON.
impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut depth = 0;
        let equals = text.find(|c| {
            depth += i64::from(c == '[') - i64::from(c == ']');
            c == '=' && depth == 0
        });
        let parts = equals.map(|index| (text[..index].trim(), text[index + 1..].trim()));
        let (path, value) = parts.filter(|(_, value)| !value.is_empty()).ok_or_else(|| {
            Error::new(format!("`{text}` is not PATH=VALUE"))
                .help("write it like hpa/web:spec.maxReplicas=20; the value null removes a field")
        })?;
        path.parse::<FieldPath>()?;
        Ok(Self::new(path, parse_value(value)?))
    }
}

/// In the form that is parsed.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::String(text) if parse_value(text).is_ok_and(|read| read == self.value) => {
                write!(f, "{}={text}", self.path)
            }
            value => write!(f, "{}={value}", self.path),
        }
    }
}
