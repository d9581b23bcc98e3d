//! Turns replicast results into text, Markdown, JUnit, plots and HTML.

pub mod chart;
mod doc;
pub mod human;
pub mod imported;
pub mod manifests;
pub mod run;
mod settings;
mod spreadsheet;
pub mod sweep;
mod totals;
pub mod trace;
pub mod tune;
pub mod voice;

pub use doc::{Doc, Table, Text, Tone, printable};
pub use spreadsheet::{csv_cell, csv_line};
pub use totals::totals_json;
