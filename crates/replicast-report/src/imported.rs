//! What an import wrote.

use std::path::Path;

use replicast_input::prometheus::{Import, Imported};
use serde_json::{Value, json};

use crate::human::{count, list, number};
use crate::{Doc, Table};

/// The files in `folder`, with their sizes.
pub fn doc(import: &Import, folder: &Path) -> Doc {
    let mut table = Table::new(["file", "rows", "columns"]);
    for file in &import.files {
        table.row([file.name.clone(), number(file.rows().len() as f64), list(file.header.iter().skip(1), 6)]);
    }
    let mut doc = Doc::new();
    doc.title(format!("Wrote {} to {}", count(import.files.len(), "file"), folder.display())).table(table);
    doc
}

/// The same for programs.
pub fn json(import: &Import, folder: &Path) -> Value {
    let file = |file: &Imported| {
        let path = folder.join(&file.name).display().to_string();
        json!({"file": path, "rows": file.rows().len(), "columns": file.header.get(1..)})
    };
    let warnings: Vec<&str> = import.warnings.iter().map(|warning| warning.message()).collect();
    json!({"files": import.files.iter().map(file).collect::<Vec<_>>(), "warnings": warnings})
}
