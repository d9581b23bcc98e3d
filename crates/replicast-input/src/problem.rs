//! What is wrong at some field of a document, before the field's file and line are looked up.

use serde::Deserialize;
use serde_json::Value;

/// A fault, or a warning, about one field. Positions are found only when one is shown, so reading stays cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    /// The field, as a JSON pointer from the document's root: `/spec/metrics/0/type`.
    pub(crate) pointer: String,
    /// What is wrong.
    pub(crate) message: String,
    /// What to do.
    pub(crate) help: Option<String>,
}

impl Problem {
    pub(crate) fn new(pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self { pointer: pointer.into(), message: message.into(), help: None }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The same problem, seen from the value that holds this one at `pointer`.
    pub(crate) fn under(self, pointer: &str) -> Self {
        Self { pointer: format!("{pointer}{}", self.pointer), ..self }
    }
}

/// Reads a tree as a type, and says at which field that failed.
pub(crate) fn typed<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, Problem> {
    use serde_path_to_error::Segment;
    serde_path_to_error::deserialize(value).map_err(|error| {
        let steps = error.path().iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(format!("/{index}")),
            Segment::Map { key } | Segment::Enum { variant: key } => Some(step(key)),
            Segment::Unknown => None,
        });
        Problem::new(steps.collect::<String>(), error.inner().to_string())
    })
}

/// A key as a step of a JSON pointer, with its slash.
pub(crate) fn step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// What to tell someone who wrote `word` where only `known` words will do: the nearest one, or else the first few.
pub fn suggest<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> String {
    const LISTED: usize = 16;
    let known: Vec<S> = known.into_iter().collect();
    if let Some(name) = nearest(word, &known) {
        return format!("did you mean `{name}`?");
    }
    let listed: Vec<_> = known.iter().take(LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    match listed.as_slice() {
        [] => "there are none".to_owned(),
        [only] => format!("the only one is {only}"),
        _ => format!("use one of {}{}", listed.join(", "), if known.len() > LISTED { ", ..." } else { "" }),
    }
}

/// The known word that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a, S: AsRef<str>>(word: &str, known: &'a [S]) -> Option<&'a str> {
    let lower = |text: &str| text.chars().take(100).flat_map(char::to_lowercase).collect::<String>();
    let word = lower(word);
    let likeness = |name: String| {
        let one_slip = word.len() > 2 && strsim::osa_distance(&word, &name) <= 1;
        strsim::jaro_winkler(&word, &name) + f64::from(u8::from(one_slip))
    };
    let scored = known.iter().rev().map(|name| (likeness(lower(name.as_ref())), name.as_ref()));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
