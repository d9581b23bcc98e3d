//! JUnit XML, in the form that Jenkins' schema describes: a suite for each scenario, a case for each expectation.

use askama::Template;
use replicast_input::{Error, file_name};
use replicast_study::{Check, Tested};

use super::{SuiteReport, mismatch};
use crate::printable;

#[derive(Template)]
#[template(path = "junit.xml")]
struct Report {
    suites: Vec<TestSuite>,
}

struct TestSuite {
    name: String,
    cases: Vec<TestCase>,
}

struct TestCase {
    name: String,
    fault: Option<Fault>,
}

struct Fault {
    /// `failure` or `error`.
    element: &'static str,
    message: String,
    text: String,
}

impl Report {
    fn tests(&self) -> usize {
        self.suites.iter().map(|suite| suite.cases.len()).sum()
    }

    fn faults(&self, element: &str) -> usize {
        self.suites.iter().map(|suite| suite.faults(element)).sum()
    }
}

impl TestSuite {
    fn faults(&self, element: &str) -> usize {
        self.cases.iter().filter(|case| case.fault.as_ref().is_some_and(|fault| fault.element == element)).count()
    }
}

impl SuiteReport<'_> {
    /// The JUnit file. It has no clock times, so that the same input gives the same bytes.
    pub fn junit(self) -> Result<String, Error> {
        let case = |tested: &Tested, check: &Check| TestCase {
            name: xml_text(&check.expectation.text),
            fault: check.failure.as_ref().map(|failure| Fault {
                element: "failure",
                message: xml_text(&mismatch(check)),
                text: xml_text(&self.plain_failure(tested, check, failure)),
            }),
        };
        let checked = self.suite.cases.iter().filter(|tested| !tested.case.checks.is_empty()).map(|tested| TestSuite {
            name: xml_text(&tested.name),
            cases: tested.case.checks.iter().map(|check| case(tested, check)).collect(),
        });
        let unchecked = self.suite.errors.iter().map(|(file, error)| {
            let fault =
                Fault { element: "error", message: xml_text(error.message()), text: xml_text(&error.to_string()) };
            let cases = vec![TestCase { name: "can be checked".to_owned(), fault: Some(fault) }];
            TestSuite { name: xml_text(&file_name(file)), cases }
        });
        let report = Report { suites: checked.chain(unchecked).collect() };
        report
            .render()
            .map(|xml| xml + "\n")
            .map_err(|error| Error::new(format!("cannot make the JUnit file: {error}")))
    }
}

/// Text without the characters that XML cannot hold even when escaped.
fn xml_text(text: &str) -> String {
    printable(text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}
