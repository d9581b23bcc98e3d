//! Turns replicast results into text, Markdown, JUnit, plots and HTML.

pub mod backtest;
pub mod chart;
mod check;
mod compare;
mod doc;
mod headroom;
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

pub use check::{SuiteReport, expectations, expectations_json};
pub use compare::{comparison_doc, comparison_json, overlays};
pub use doc::{Doc, Table, Text, Tone, printable};
pub use headroom::{headroom_doc, headroom_json};
pub use spreadsheet::{csv_cell, csv_line};
pub use totals::totals_json;
