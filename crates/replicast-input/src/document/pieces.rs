//! Cuts a large YAML file between its objects. The pieces are parsed side by side, and finding a field's line costs
//! only its own piece.

use std::ops::Range;
use std::sync::Arc;
use std::thread;

use crate::limits;
use crate::source::Source;

/// About how large a piece is.
const PIECE_BYTES: usize = 1 << 18;

/// The pieces of a stream of documents, or of the items of kubectl's `List`. None if the text is small or neither.
pub(super) fn cut(name: &str, text: &str) -> Vec<Arc<Source>> {
    if !(4 * PIECE_BYTES..=limits::MANIFEST_BYTES).contains(&text.len()) {
        return Vec::new();
    }
    let (Range { mut start, end }, boundary) = items(text).map_or((0..text.len(), "\n---"), |items| (items, "\n- "));
    let lines = |text: &str| text.bytes().filter(|byte| *byte == b'\n').count();
    let (mut pieces, mut lines_before) = (Vec::new(), lines(&text[..start]));
    while start < end {
        let from = text.ceil_char_boundary(end.min(start + PIECE_BYTES));
        let stop = text[from..end].find(boundary).map_or(end, |offset| from + offset + 1);
        pieces.push(Source::piece(name.to_owned(), text[start..stop].to_owned(), lines_before));
        lines_before += lines(&text[start..stop]);
        start = stop;
    }
    if pieces.len() > 1 { pieces } else { Vec::new() }
}

/// Where the items are, if the text is one `List` as kubectl prints it.
fn items(text: &str) -> Option<Range<usize>> {
    let mut lines = text.split_inclusive('\n').peekable();
    let head: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with('-'))).collect();
    let is_item = |line: &&str| line.starts_with([' ', '\r', '\n']) || line.starts_with("- ");
    let length: usize = std::iter::from_fn(|| lines.next_if(is_item)).map(str::len).sum();
    let around: Vec<_> = head.iter().copied().chain(lines).map(str::trim_end).collect();
    let is_list = around.contains(&"kind: List") && !around.iter().any(|line| line.starts_with('-'));
    let start: usize = head.iter().map(|line| line.len()).sum();
    (is_list && head.last()?.trim_end() == "items:").then_some(start..start + length)
}

/// What all the pieces hold, in order. `None` if there are none, or if one cannot be read on its own.
pub(super) fn read_all<T: Send>(
    pieces: &[Arc<Source>],
    read: impl Fn(&Arc<Source>) -> Option<Vec<T>> + Sync,
) -> Option<Vec<T>> {
    if pieces.is_empty() {
        return None;
    }
    let threads = crate::limits::threads();
    thread::scope(|scope| {
        let work = |share: &[_]| share.iter().map(&read).collect::<Option<Vec<_>>>();
        let start = |share| thread::Builder::new().spawn_scoped(scope, move || work(share)).ok();
        let workers: Vec<_> = pieces.chunks(pieces.len().div_ceil(threads)).map(start).collect();
        let shares: Vec<_> = workers.into_iter().map(|worker| worker?.join().ok()?).collect::<Option<_>>()?;
        Some(shares.into_iter().flatten().flatten().collect())
    })
}
