//! Rows of text cells: what every trace format is turned into.

use super::header::Kind;
use super::wording::refusal;
use crate::{Error, Location, limits};

/// In the order that settles a tie.
const SEPARATORS: [u8; 5] = *b"\t;|, ";

/// All cells, in one buffer. Rows may differ in length, and none is blank.
#[derive(Debug)]
pub(super) struct Sheet {
    file: String,
    text: String,
    /// Cell `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// Row `n` has the cells `starts[n]..starts[n + 1]`.
    starts: Vec<u32>,
    /// Each row's line in the file; empty for JSON.
    lines: Vec<u32>,
    pub(super) separator: u8,
}

impl Sheet {
    /// An empty sheet for the cells of `source`.
    pub(super) fn for_source(file: &str, source: &str) -> Self {
        let text = String::with_capacity(source.len());
        Self { file: file.to_owned(), text, bounds: vec![0], starts: vec![0], lines: Vec::new(), separator: b',' }
    }

    /// Cells are addressed by 32-bit offsets, so a sheet takes no more rows once it is past the limit on a file.
    fn is_full(&self) -> bool {
        self.text.len().max(self.bounds.len()) as u64 > limits::FILE_BYTES
    }

    pub(super) fn check_size(&self) -> Result<(), Error> {
        let message = format!("the trace has more than {} GiB of cells", limits::FILE_BYTES >> 30);
        if self.is_full() { Err(refusal(message, "export a shorter range, or fewer series")) } else { Ok(()) }
    }

    /// Splits delimited text, at the separator that a `sep=` line names or else the one that fits best.
    pub(super) fn split(file: &str, source: &str) -> Result<Self, Error> {
        let stated = source.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next());
        let separator = stated.filter(u8::is_ascii).unwrap_or_else(|| best_separator(source));
        let mut sheet = Self { separator, ..Self::for_source(file, source) };
        let (mut reader, mut record) = (reader(source, separator), csv::StringRecord::new());
        let mut line = 0;
        while reader.read_record(&mut record).unwrap_or(false) {
            let end = reader.position();
            let past_line_end = source.as_bytes().get((end.byte() as usize).wrapping_sub(1)) == Some(&b'\n');
            line = (end.line() as u32 - u32::from(past_line_end)).max(line + 1);
            let is_sep_line = line == 1 && stated.is_some();
            if !is_sep_line && sheet.push(cells(&record, separator)) {
                sheet.lines.push(line);
            }
        }
        sheet.check_size().map(|()| sheet)
    }

    /// Adds a row unless it is blank, and says whether it did.
    pub(super) fn push<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>) -> bool {
        if self.is_full() {
            return false;
        }
        let mut kept = self.bounds.len();
        let before = kept;
        for cell in cells {
            self.text.push_str(cell);
            self.bounds.push(self.text.len() as u32);
            if !cell.is_empty() {
                kept = self.bounds.len();
            }
        }
        self.bounds.truncate(kept);
        if kept > before {
            self.starts.push(kept as u32 - 1);
        }
        kept > before
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of cells up to the row's last that is not empty.
    #[inline]
    pub(super) fn width(&self, row: usize) -> usize {
        (self.starts[row + 1] - self.starts[row]) as usize
    }

    /// The cell's text, which is empty past the end of the row.
    #[inline]
    pub(super) fn cell(&self, row: usize, column: usize) -> &str {
        if column >= self.width(row) {
            return "";
        }
        let cell = self.starts[row] as usize + column;
        &self.text[self.bounds[cell] as usize..self.bounds[cell + 1] as usize]
    }

    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = &str> {
        (0..self.width(row)).map(move |column| self.cell(row, column))
    }

    pub(super) fn whole(&self) -> Location {
        Location::file(&self.file)
    }

    pub(super) fn place(&self, row: usize) -> Location {
        self.lines.get(row).map_or_else(|| self.whole(), |&line| Location::line_of(&self.file, line as usize))
    }

    /// Whether any cell from `row` on has this character.
    pub(super) fn contains(&self, row: usize, character: char) -> bool {
        self.text[self.bounds[self.starts[row] as usize] as usize..].contains(character)
    }
}

fn reader(source: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source.as_bytes())
}

/// A record's cells, trimmed. Several spaces in a row are one separator.
fn cells(record: &csv::StringRecord, separator: u8) -> impl Iterator<Item = &str> {
    record.iter().filter(move |cell| separator != b' ' || !cell.is_empty()).map(|cell| {
        if matches!(cell.as_bytes(), [] | [b'0'..=b'9'] | [b'0'..=b'9', .., b'0'..=b'9']) {
            return cell;
        }
        // Quotes after a space are not quotes to the CSV reader.
        let cell = cell.trim();
        cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
    })
}

/// The separator that leaves the most text in cells that are times or numbers.
fn best_separator(source: &str) -> u8 {
    let sample = &source[..source.floor_char_boundary(1 << 20)];
    let score = |separator: u8| -> usize {
        let records = reader(sample, separator).into_records().take(100).flatten();
        let readable = |record: csv::StringRecord| -> usize {
            let typed = cells(&record, separator).take(50).filter(|cell| Kind::of(cell) != Kind::Text);
            typed.map(str::len).sum()
        };
        records.filter(|record| record.len() > 1).map(readable).sum()
    };
    let (space, others) = (SEPARATORS[4], &SEPARATORS[..4]);
    let best = others.iter().rev().map(|&separator| (score(separator), separator)).max_by_key(|&(score, _)| score);
    // Spaces also stand inside dates and before units, so they separate only cells that make no sense whole.
    let whole_lines =
        || sample.lines().take(100).any(|line| !matches!(Kind::of(line.trim()), Kind::Text | Kind::Missing));
    match best {
        Some((1.., separator)) => separator,
        _ if score(space) > 0 && !whole_lines() => space,
        _ => b',',
    }
}
