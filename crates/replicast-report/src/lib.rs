//! Turns replicast results into text, Markdown, JUnit, plots and HTML.

pub mod chart;
mod doc;
pub mod human;
mod spreadsheet;
mod totals;

pub use doc::{Doc, Table, Text, Tone, printable};
pub use spreadsheet::{csv_cell, csv_line};
pub use totals::totals_json;
