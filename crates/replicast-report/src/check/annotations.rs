//! GitHub Actions' workflow commands, which put a failure on its line of a pull request.

use replicast_input::{Location, file_name};
use replicast_model::Stream;

use super::SuiteReport;
use crate::printable;

impl SuiteReport<'_> {
    /// The lines to put before and after the text, if a name in it could be taken for a workflow command.
    pub fn command_guard(self) -> Option<(String, String)> {
        let text = self.text().to_terminal(usize::MAX, false);
        let token = format!("{:016x}", Stream::new(0).named(&text).bits(0));
        let risky = text.contains("::") || text.contains("##[");
        risky.then(|| (format!("::stop-commands::{token}\n"), format!("::{token}::\n")))
    }

    /// An `::error` line for each failure, and for each file that could not be checked.
    pub fn annotations(self) -> String {
        let mut lines = String::new();
        for tested in &self.suite.cases {
            for (check, failure) in tested.case.failures() {
                let title = format!("{}: {}", tested.name, check.expectation.text);
                lines += &command(&check.expectation.location, &title, self.plain_failure(tested, check, failure));
            }
        }
        for (file, error) in &self.suite.errors {
            let (name, whole_file) = (file_name(file), Location::file(file_name(file)));
            let title = format!("{name} could not be checked");
            lines += &command(error.location().unwrap_or(&whole_file), &title, error.to_string());
        }
        lines
    }
}

fn command(location: &Location, title: &str, message: String) -> String {
    let file = property(location.file_name().trim_start_matches("./"));
    let line = location.line().map(|line| format!(",line={line}")).unwrap_or_default();
    format!("::error file={file}{line},title={}::{}\n", property(title), data(message))
}

/// `escapeData` of actions/toolkit. A carriage return has been spelled out by then.
fn data(text: String) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

/// `escapeProperty` of actions/toolkit.
fn property(text: &str) -> String {
    data(text.to_owned()).replace(':', "%3A").replace(',', "%2C")
}
