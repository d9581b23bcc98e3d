//! A place in a scenario, carried beside the value that was read there.

use serde_json::Value;

use crate::problem::{Problem, step};
use crate::{Document, Error, Located, Location, Warning, suggest};

/// A field of a document.
#[derive(Clone)]
pub(super) struct At<'a> {
    pub(super) document: &'a Document,
    pub(super) pointer: String,
}

impl<'a> At<'a> {
    pub(super) fn root(document: &'a Document) -> Self {
        Self { document, pointer: String::new() }
    }

    pub(super) fn key(&self, key: &str) -> Self {
        Self { document: self.document, pointer: self.pointer.clone() + &step(key) }
    }

    pub(super) fn index(&self, index: usize) -> Self {
        Self { document: self.document, pointer: format!("{}/{index}", self.pointer) }
    }

    /// The items of the list that was read here, each with its place.
    pub(super) fn each<T>(self, items: &[T]) -> impl Iterator<Item = (Self, &T)> {
        items.iter().enumerate().map(move |(index, item)| (self.index(index), item))
    }

    /// The texts of the list that was read here.
    pub(super) fn texts(self, texts: &[String]) -> Vec<Located<String>> {
        self.each(texts).map(|(at, text)| Located { value: text.clone(), location: at.location() }).collect()
    }

    /// The field as it is written.
    pub(super) fn tree(&self) -> &'a Value {
        self.document.tree().pointer(&self.pointer).unwrap_or(&Value::Null)
    }

    /// The first `file` key at or under this field that names a file.
    pub(super) fn naming(&self, file: &str) -> Option<Self> {
        match self.tree() {
            Value::Object(fields) if fields.get("file").is_some_and(|named| named == file) => Some(self.key("file")),
            Value::Object(fields) => fields.keys().find_map(|key| self.key(key).naming(file)),
            Value::Array(items) => (0..items.len()).find_map(|index| self.index(index).naming(file)),
            _ => None,
        }
    }

    pub(super) fn location(&self) -> Location {
        self.document.location(&self.pointer)
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.location())
    }

    /// The error that nothing of some sort has this name.
    pub(super) fn unknown<S: AsRef<str>>(&self, what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Error {
        self.error(format!("there is no {what} `{name}`")).help(suggest(name, known)).misnamed()
    }

    /// A problem of [`Self::tree`] as an error.
    pub(super) fn locate(&self, problem: Problem) -> Error {
        self.document.locate(problem.under(&self.pointer))
    }

    /// Reads [`Self::tree`] with a function that collects warnings and may fail.
    pub(super) fn read<T>(
        &self,
        warnings: &mut Vec<Warning>,
        read: impl FnOnce(&'a Value, &mut Vec<Problem>) -> Result<T, Problem>,
    ) -> Result<T, Error> {
        let mut problems = Vec::new();
        let value = read(self.tree(), &mut problems).map_err(|problem| self.locate(problem))?;
        warnings.extend(problems.into_iter().map(|problem| self.locate(problem).into_warning()));
        Ok(value)
    }

    /// A count that must not be above a limit.
    pub(super) fn at_most(&self, count: u32, limit: u32, what: &str) -> Result<u32, Error> {
        if count > limit { Err(self.error(format!("{count} is above the limit of {limit} {what}"))) } else { Ok(count) }
    }
}
