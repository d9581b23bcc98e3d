//! Whether a file writes one and a half as `1.5` or `1,5`.

use super::header::{Header, Kind};
use super::sheet::Sheet;
use super::wording::{quoted, refusal};
use super::{DecimalMark, number};
use crate::Error;

/// The mark of the first number that can be read only one way; failing that, what the rest of the file suggests.
pub(super) fn decimal_mark(sheet: &Sheet, header: &Header) -> Result<DecimalMark, Error> {
    if sheet.separator == b',' && !sheet.contains(header.body.start, ',') {
        return Ok(DecimalMark::Point);
    }
    let (mut doubtful, mut doubts, mut whole_numbers) = (None, 0, false);
    for row in header.body.clone() {
        for (column, cell) in sheet.row(row).enumerate() {
            if header.kinds.get(column) != Some(&Kind::Number) {
                continue;
            }
            if !cell.bytes().any(|byte| byte == b'.' || byte == b',') {
                let beside_doubt = doubtful.is_some_and(|(_, doubted)| doubted == column);
                whole_numbers |= beside_doubt && cell.len() == 3 && cell.bytes().all(|byte| byte.is_ascii_digit());
                continue;
            }
            let reads = |mark| number::split(cell, mark).is_some_and(|(_, rest)| number::Scale::of(rest).is_some());
            match (reads(DecimalMark::Point), reads(DecimalMark::Comma)) {
                (true, false) => return Ok(DecimalMark::Point),
                (false, true) => return Ok(DecimalMark::Comma),
                (true, true) => (doubtful, doubts) = (doubtful.or(Some((row, column))), doubts + 1),
                (false, false) => {}
            }
        }
    }
    let Some((row, column)) = doubtful else { return Ok(DecimalMark::Point) };
    let cell = sheet.cell(row, column);
    // `987` beside `1,234` shows that the comma groups thousands. Spreadsheets separate with commas where the mark is
    // a point, and with semicolons where it is a comma.
    match (cell.contains(','), sheet.separator) {
        (_, b',') => Ok(DecimalMark::Point),
        (true, _) if whole_numbers => Ok(DecimalMark::Point),
        (true, b';') => Ok(DecimalMark::Comma),
        (false, _) if !whole_numbers || doubts < 3 => Ok(DecimalMark::Point),
        _ => Err(refusal(
            format!("the file does not show whether {} has decimals or thousands", quoted(cell)),
            "name the decimal mark: `--decimal point` or `--decimal comma` (in a scenario, `decimal: comma`)",
        )
        .at(sheet.place(row))),
    }
}
