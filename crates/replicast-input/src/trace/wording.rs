//! The parts that messages about traces are made of.

use crate::Error;

/// What is wrong, and what to do.
pub(super) fn refusal(message: impl Into<String>, help: impl Into<String>) -> Error {
    Error::new(message).help(help)
}

/// A user's text, cut short.
pub(super) fn quoted(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(100)];
    format!("`{shown}{}`", if shown.len() < text.len() { "..." } else { "" })
}

/// The first few names, and how many more there are.
pub(super) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(12).map(quoted).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
