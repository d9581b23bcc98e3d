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
            Segment::Map { key } | Segment::Enum { variant: key } => {
                Some(format!("/{}", key.replace('~', "~0").replace('/', "~1")))
            }
            Segment::Unknown => None,
        });
        Problem::new(steps.collect::<String>(), error.inner().to_string())
    })
}
