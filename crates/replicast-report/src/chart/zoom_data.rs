//! The data behind a page's timeline, for its script to zoom into. `report.js` describes the shape.

use std::io::Write;

use base64::Engine;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use replicast_model::{Duration, Time};
use replicast_study::{Curve, Unit};
use serde::Serialize;

use super::axis::TIME_STEPS;
use super::{Panel, Stretches, Timeline};

/// What all the timelines of a page may hold, which keeps it small enough to mail.
const PAGE_POINTS: usize = 400_000;
/// The notes that all the timelines of a page may hold.
pub(crate) const PAGE_NOTES: usize = 40_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    start: Option<i64>,
    end: i64,
    time_steps: &'a [i64],
    panels: Vec<PanelData<'a>>,
    note_gaps: Vec<i64>,
    notes: Vec<&'a str>,
}

#[derive(Serialize)]
struct PanelData<'a> {
    unit: &'static str,
    lines: Vec<Series<'a>>,
    shades: Vec<Series<'a>>,
    strip: Vec<Series<'a>>,
}

/// Steps, each with the milliseconds since the one before. With no values, the moments start and end stretches.
#[derive(Serialize)]
struct Series<'a> {
    label: &'a str,
    colour: String,
    stroke: &'static str,
    gaps: Vec<i64>,
    values: Vec<f64>,
}

/// JSON, deflated and in Base64, of one of so many timelines.
pub(super) fn packed(timeline: &Timeline, timelines: usize) -> String {
    let lengths = timeline.panels.iter().flat_map(|panel| {
        let stretches = panel.shades.iter().chain(&panel.strip).map(|kind| kind.spans.len() * 2);
        panel.lines.iter().map(|line| line.curve.steps().len()).chain(stretches)
    });
    let most = fair_share(lengths.collect(), PAGE_POINTS / timelines.max(1));
    let data = Data {
        start: timeline.clock.start.map(jiff::Timestamp::as_millisecond),
        end: timeline.end.millis(),
        time_steps: &TIME_STEPS,
        panels: timeline.panels.iter().map(|panel| PanelData::of(panel, timeline.end, most)).collect(),
        note_gaps: gaps(timeline.notes.iter().map(|(time, _)| *time)),
        notes: timeline.notes.iter().map(|(_, note)| note.as_str()).collect(),
    };
    let mut deflater = ZlibEncoder::new(Vec::new(), Compression::new(3));
    // Writing to memory cannot fail.
    let _ = deflater.write_all(&serde_json::to_vec(&data).unwrap_or_default());
    base64::engine::general_purpose::STANDARD.encode(deflater.finish().unwrap_or_default())
}

/// The most points that any one series may keep, so that short ones stay whole and all fit the room.
fn fair_share(mut lengths: Vec<usize>, mut room: usize) -> usize {
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return share.max(2);
        }
        room -= length;
    }
    room.max(lengths.last().copied().unwrap_or(2))
}

impl<'a> PanelData<'a> {
    fn of(panel: &'a Panel, end: Time, most: usize) -> Self {
        let lines = panel.lines.iter().map(|line| {
            let steps = thinned(&line.curve, end, most);
            let values = steps.iter().map(|(_, value)| rounded(*value)).collect();
            let gaps = gaps(steps.iter().map(|(time, _)| *time));
            Series { label: &line.label, colour: line.ink.hex(), stroke: line.stroke.name(), gaps, values }
        });
        let stretches = |kinds: &'a [Stretches]| kinds.iter().map(|kind| Series::of(kind, end, most)).collect();
        let unit = match panel.unit {
            Unit::Count => "count",
            Unit::Share => "share",
            _ => "number",
        };
        Self { unit, lines: lines.collect(), shades: stretches(&panel.shades), strip: stretches(&panel.strip) }
    }
}

impl<'a> Series<'a> {
    /// Where there are too many stretches, those that lie close together are joined.
    fn of(kind: &'a Stretches, end: Time, most: usize) -> Self {
        let close = if kind.spans.len() * 2 > most { end.elapsed() * 2 / most as i64 } else { Duration::ZERO };
        let chunks = kind.spans.chunk_by(|one, next| next.start - one.end < close);
        let edges = chunks.flat_map(|chunk| [chunk[0].start, chunk[chunk.len() - 1].end]);
        Self { label: &kind.label, colour: kind.ink.hex(), stroke: "", gaps: gaps(edges), values: Vec::new() }
    }
}

/// A curve as steps: its own if they fit, else the least and greatest of each stretch. Slopes become small steps.
fn thinned(curve: &Curve, end: Time, most: usize) -> Vec<(Time, f64)> {
    let stair = (end.elapsed() / most.min(4000) as i64).max(Duration::from_secs(1));
    let mut steps = Vec::new();
    for piece in curve.pieces(Time::ZERO..end) {
        let stairs =
            if piece.first == piece.last { 1 } else { (piece.until - piece.from).millis() / stair.millis() + 1 };
        steps.push((piece.from, piece.first));
        steps.extend((1..stairs).map(|index| piece.from + stair * index).map(|time| (time, curve.at(time))));
    }
    if steps.len() <= most + 4000 {
        return steps;
    }
    let extremes = |chunk: &[(Time, f64)]| {
        let by_value = |a: &&(Time, f64), b: &&(Time, f64)| a.1.total_cmp(&b.1);
        let mut kept =
            [chunk.iter().min_by(by_value), chunk.iter().max_by(by_value), chunk.last()].map(|step| step.copied());
        kept.sort_by_key(|step| step.map(|(time, _)| time));
        kept
    };
    let stretch = (end.elapsed() * 3 / most as i64).max(Duration::INSTANT);
    let chunks = steps.chunk_by(|one, next| one.0.floor_to(stretch) == next.0.floor_to(stretch));
    let mut kept: Vec<_> = chunks.flat_map(extremes).flatten().collect();
    kept.dedup_by_key(|(time, _)| *time);
    kept
}

/// To four significant digits, or to a whole number.
fn rounded(value: f64) -> f64 {
    let factor =
        std::iter::successors(Some(1.0), |factor| Some(factor * 10.0)).take(12).find(|f| value.abs() * f >= 1000.0);
    factor.map_or(value, |factor| (value * factor).round() / factor)
}

fn gaps(times: impl Iterator<Item = Time>) -> Vec<i64> {
    times.scan(Time::ZERO, |last, time| Some((time - std::mem::replace(last, time)).millis())).collect()
}
