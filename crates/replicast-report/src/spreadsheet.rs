//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;

/// Text for a CSV cell. What a spreadsheet would run as a formula gets a leading `'`; a number stays a number.
pub fn csv_cell(text: &str) -> Cow<'_, str> {
    let formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if formula && !text.parse::<f64>().is_ok_and(f64::is_finite) { format!("'{text}").into() } else { text.into() }
}

/// A line of CSV, with every cell made safe and quoted as needed.
pub fn csv_line<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    // Writing to memory cannot fail.
    let _ = writer.write_record(cells.into_iter().map(|cell| csv_cell(cell.as_ref()).into_owned()));
    writer.into_inner().unwrap_or_default()
}
