//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use replicast_input::Error;
use replicast_report::{Doc, printable};
use serde_json::Value;

use crate::Result;

/// More warnings than this would push the result off the screen.
const MOST_WARNINGS: usize = 20;

/// Writes to standard output. A reader that has gone is no error, so the exit status stays the command's own.
pub(crate) fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    written(stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()))
}

/// Prints a document as text: wrapped to the terminal or to `COLUMNS`, and in colour where that is welcome.
pub(crate) fn print_doc(doc: &Doc) -> Result<()> {
    let measured = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    let width = std::env::var("COLUMNS").ok().and_then(|text| text.parse().ok()).or_else(measured).unwrap_or(120);
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
        return print(doc.to_terminal(width, false));
    }
    written(anstream::stdout().write_all(doc.to_terminal(width, true).as_bytes()))
}

/// JSON as it is printed and stored: indented, with a final line feed.
pub(crate) fn json_text(value: &Value) -> String {
    format!("{value:#}\n")
}

fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes warnings to standard error: all of them to a file or pipe, and the first few to a terminal.
pub(crate) fn warn<T: Display>(warnings: impl IntoIterator<Item = T>) {
    let mut warnings = warnings.into_iter();
    let most = if io::stderr().is_terminal() { MOST_WARNINGS } else { usize::MAX };
    warnings.by_ref().take(most).for_each(|warning| labelled(AnsiColor::Yellow, "warning", warning));
    match warnings.count() {
        0 => {}
        more => labelled(AnsiColor::Yellow, "warning", format!("{more} more; add `2> warnings.txt` to see them all")),
    }
}

/// Writes an error to standard error.
pub(crate) fn error(error: impl Display) {
    labelled(AnsiColor::Red, "error", error);
}

/// Writes a line of progress to standard error.
pub(crate) fn note(note: impl Display) {
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{}", printable(note.to_string()));
}

fn labelled(colour: AnsiColor, label: &str, message: impl Display) {
    let style = colour.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", printable(message.to_string()));
}
