//! Errors and warnings about users' input, and the places that they point at.

use std::fmt::{self, Write};
use std::sync::Arc;

use crate::document::Position;
use crate::source::Source;

/// The most characters of a line that an error quotes.
const SNIPPET_WIDTH: usize = 120;

/// A place in a file. A field's line is looked up only when it is asked for.
#[derive(Clone, Debug)]
pub struct Location(Place);

#[derive(Clone, Debug)]
enum Place {
    Known { file: String, line: Option<usize>, column: Option<usize>, snippet: Option<String> },
    Field { source: Arc<Source>, document: usize, pointer: String, quote: bool },
}

impl Location {
    /// A whole file, or an option of the command line.
    pub fn file(name: impl Into<String>) -> Self {
        Self(Place::Known { file: name.into(), line: None, column: None, snippet: None })
    }

    /// A line of a file, counted from 1.
    pub fn line_of(name: impl Into<String>, line: usize) -> Self {
        Self(Place::Known { file: name.into(), line: Some(line), column: None, snippet: None })
    }

    pub(crate) fn exact(file: &str, line: usize, column: usize, snippet: Option<&str>) -> Self {
        let snippet = snippet.map(str::to_owned);
        Self(Place::Known { file: file.to_owned(), line: Some(line), column: Some(column), snippet })
    }

    /// A field of a document. It is quoted only if `quote` is set, and alone if its line could hold a secret.
    pub(crate) fn field(source: Arc<Source>, document: usize, pointer: String, quote: bool) -> Self {
        Self(Place::Field { source, document, pointer, quote })
    }

    /// The file's name, as it was given.
    pub fn file_name(&self) -> &str {
        match &self.0 {
            Place::Known { file, .. } => file,
            Place::Field { source, .. } => &source.name,
        }
    }

    /// The line, counted from 1.
    pub fn line(&self) -> Option<usize> {
        match &self.0 {
            Place::Known { line, .. } => *line,
            Place::Field { source, .. } => self.position().map(|position| source.lines_before + position.line),
        }
    }

    /// The column, counted from 1.
    pub fn column(&self) -> Option<usize> {
        match &self.0 {
            Place::Known { column, .. } => *column,
            Place::Field { .. } => self.position().map(|position| position.column),
        }
    }

    fn position(&self) -> Option<Position> {
        let Place::Field { source, document, pointer, .. } = &self.0 else { return None };
        source.positions().find(*document, pointer)
    }

    fn snippet(&self) -> Option<&str> {
        match &self.0 {
            Place::Known { snippet, .. } => snippet.as_deref(),
            Place::Field { source, quote: true, .. } => {
                let position = self.position()?;
                let line = source.text.lines().nth(position.line.checked_sub(1)?);
                let whole = line.filter(|line| line.len() <= SNIPPET_WIDTH && source.may_quote());
                whole.or_else(|| source.text.get(position.bytes)?.lines().next())
            }
            Place::Field { .. } => None,
        }
    }
}

/// `file:line:column`, as far as they are known.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Plain(self.file_name()))?;
        self.line().into_iter().chain(self.column()).try_for_each(|number| write!(f, ":{number}"))
    }
}

/// A value, and where it was written.
#[derive(Clone, Debug)]
pub struct Located<T> {
    /// The value.
    pub value: T,
    /// Where it was written.
    pub location: Location,
}

/// Input that cannot be used: what is wrong, where, and what to do. It is displayed without an `error:` before it.
#[derive(Clone, Debug)]
pub struct Error(Box<Note>);

/// Input that can be used, with something that the user should know. It is displayed on one line.
#[derive(Clone, Debug)]
pub struct Warning(Note);

#[derive(Clone, Debug)]
struct Note {
    message: String,
    location: Option<Location>,
    help: Option<String>,
    blame: Blame,
}

/// Which part of a setting is at fault, where that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Blame {
    Unknown,
    Path,
    Value,
}

impl Error {
    /// An error that is at no place yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Note { message: message.into(), location: None, help: None, blame: Blame::Unknown }))
    }

    /// Says where it is.
    #[must_use]
    pub fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    /// Says what to do.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Puts words before the message, such as the variant or setting that led to it.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Points at where a file or setting is named, unless the error has a line of its own.
    pub(crate) fn named_at(self, location: Location) -> Self {
        let is_placed = self.location().is_some_and(|own| own.line().is_some());
        let other_file = self.location().map(Location::file_name).filter(|file| !self.message().contains(file));
        match other_file.map(str::to_owned) {
            _ if is_placed || (location.line().is_none() && self.location().is_some()) => self,
            Some(file) => self.context(file).at(location),
            None => self.at(location),
        }
    }

    /// Marks a name or path that leads nowhere.
    pub(crate) fn misnamed(mut self) -> Self {
        self.0.blame = Blame::Path;
        self
    }

    /// Marks the error of a setting as being about its value, unless it is about its path.
    pub(crate) fn rejection(mut self) -> Self {
        if self.0.blame == Blame::Unknown {
            self.0.blame = Blame::Value;
        }
        self
    }

    /// Whether a setting's path was fine and its value was refused, as the API server refuses a `minReplicas` above
    /// `maxReplicas`. A search skips such a point; any other error ends it.
    pub fn is_rejected_value(&self) -> bool {
        self.0.blame == Blame::Value
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it is.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The same words and place, for input that can be used all the same.
    pub fn into_warning(self) -> Warning {
        Warning(*self.0)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Plain(&self.0.message))?;
        if let Some(location) = &self.0.location {
            write!(f, "\n  --> {location}")?;
            if let Some((line, snippet)) = location.line().zip(location.snippet()).filter(|(_, text)| !text.is_empty())
            {
                let cut = snippet.char_indices().nth(SNIPPET_WIDTH).map(|(end, _)| &snippet[..end]);
                write!(f, "\n{line:>5} | {}{}", Plain(cut.unwrap_or(snippet)), cut.map_or("", |_| "..."))?;
            }
        }
        self.0.help.iter().try_for_each(|help| write!(f, "\n  help: {}", Plain(help)))
    }
}

impl std::error::Error for Error {}

impl Warning {
    /// A warning about no place in particular.
    pub fn new(message: impl Into<String>) -> Self {
        Error::new(message).into_warning()
    }

    /// Says where it is.
    #[must_use]
    pub fn at(self, location: Location) -> Self {
        Self(Note { location: Some(location), ..self.0 })
    }

    /// What the user should know.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it is.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.location.iter().try_for_each(|location| write!(f, "{location}: "))?;
        write!(f, "{}", Plain(&self.0.message))?;
        self.0.help.iter().try_for_each(|help| write!(f, "; {}", Plain(help)))
    }
}

/// Text in which users' control characters are spelt out, so that they cannot drive a terminal.
struct Plain<'a>(&'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '\n' => f.write_str("\n    "),
            c if c.is_control() => write!(f, "{}", c.escape_default()),
            c => f.write_char(c),
        })
    }
}
