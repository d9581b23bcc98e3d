//! Charts as data. They become SVG, PNG, part of a page, or a few lines in a terminal.

mod axis;
mod canvas;
mod figure;
mod heat_map;
mod legend;
mod picture;
mod scatter;
mod sparklines;
mod timeline;
mod zoom_data;

use std::ops::Range;

use replicast_model::Time;
use replicast_study::{Curve, Unit};

pub use sparklines::Sparklines;
pub(crate) use zoom_data::PAGE_NOTES;

use crate::human::Clock;

/// Any chart.
#[derive(Clone, Debug)]
pub enum Chart {
    /// Panels on one time axis.
    Timeline(Timeline),
    /// Points by two measures.
    Scatter(Scatter),
    /// One measure by two settings.
    HeatMap(HeatMap),
}

/// A colour from a palette that colour-blind readers can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "names of colours")]
pub enum Ink {
    Blue,
    Orange,
    Green,
    Purple,
    Sky,
    Red,
    Yellow,
    Grey,
    Black,
}

impl Ink {
    const ALL: [Self; 8] =
        [Self::Blue, Self::Orange, Self::Green, Self::Purple, Self::Sky, Self::Red, Self::Black, Self::Grey];

    /// The colour of the nth of several like things.
    pub fn nth(index: usize) -> Self {
        Self::ALL[index % Self::ALL.len()]
    }
}

/// Panels, one above the other, on one time axis.
#[derive(Clone, Debug)]
pub struct Timeline {
    /// What it shows.
    pub title: String,
    /// How its moments are named.
    pub clock: Clock,
    /// It runs from time 0 to this.
    pub end: Time,
    /// From the top down.
    pub panels: Vec<Panel>,
    /// What a page says about the moment under the cursor, in order of time. Each stands until the next.
    pub notes: Vec<(Time, String)>,
}

/// Curves that share an axis, which starts at 0.
#[derive(Clone, Debug)]
pub struct Panel {
    /// What it shows.
    pub title: String,
    /// Of the values.
    pub unit: Unit,
    /// Drawn in this order.
    pub lines: Vec<Line>,
    /// Stretches that are shaded behind the lines.
    pub shades: Vec<Stretches>,
    /// Stretches that make up a strip below the panel. Where they crowd, the longest shows.
    pub strip: Vec<Stretches>,
    /// What stands before the strip's legend, if anything.
    pub strip_title: &'static str,
}

/// A curve in a panel. Drawing thins it and keeps its peaks. Values that are not finite leave a gap.
#[derive(Clone, Debug)]
pub struct Line {
    /// Its name in the legend.
    pub label: String,
    /// Its colour.
    pub ink: Ink,
    /// How it is drawn.
    pub stroke: Stroke,
    /// Its values.
    pub curve: Curve,
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    /// Plainly.
    Solid,
    /// In dashes.
    Dashed,
    /// Filled down to 0.
    Area,
    /// In dashes, and only where the other lines bring the axis near it: a limit.
    Limit,
}

/// Stretches of time of one kind.
#[derive(Clone, Debug)]
pub struct Stretches {
    /// Their name in the legend.
    pub label: String,
    /// Their colour.
    pub ink: Ink,
    /// In order of time.
    pub spans: Vec<Range<Time>>,
}

/// An axis of a [`Scatter`], or the scale of a [`HeatMap`].
#[derive(Clone, Debug)]
pub struct Axis {
    /// What it measures.
    pub label: String,
    /// Of the values.
    pub unit: Unit,
}

/// Points by two measures.
#[derive(Clone, Debug)]
pub struct Scatter {
    /// What it shows.
    pub title: String,
    /// Across.
    pub x: Axis,
    /// Up.
    pub y: Axis,
    /// Drawn in this order.
    pub groups: Vec<Points>,
}

/// Points of one kind.
#[derive(Clone, Debug)]
pub struct Points {
    /// Their name in the legend.
    pub label: String,
    /// Their colour.
    pub ink: Ink,
    /// How they are drawn.
    pub mark: Mark,
    /// Each is x and y.
    pub points: Vec<(f64, f64)>,
}

/// How points are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Small and faint: the crowd.
    Dot,
    /// Small crosses: points that are ruled out.
    Cross,
    /// Joined from left to right: a front.
    Front,
    /// Large, with the label beside it: today's setting, or the best.
    Named,
}

/// One measure by two settings.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// What it shows.
    pub title: String,
    /// The setting across, and its values.
    pub columns: (String, Vec<String>),
    /// The setting upward, and its values.
    pub rows: (String, Vec<String>),
    /// What the colours measure.
    pub scale: Axis,
    /// By row, then column. `None` is a point that did not run or is ruled out.
    pub cells: Vec<Vec<Option<f64>>>,
    /// The row and column of a cell to outline.
    pub best: Option<(usize, usize)>,
}

impl Timeline {
    /// A timeline with no notes.
    pub fn new(title: impl Into<String>, clock: Clock, end: Time, panels: Vec<Panel>) -> Self {
        Self { title: title.into(), clock, end, panels, notes: Vec::new() }
    }
}

impl Panel {
    /// A panel with nothing in it yet.
    pub fn new(title: impl Into<String>, unit: Unit) -> Self {
        Self { title: title.into(), unit, lines: Vec::new(), shades: Vec::new(), strip: Vec::new(), strip_title: "" }
    }

    /// Adds a line.
    pub fn line(mut self, label: impl Into<String>, ink: Ink, stroke: Stroke, curve: &Curve) -> Self {
        self.lines.push(Line { label: label.into(), ink, stroke, curve: curve.clone() });
        self
    }

    /// Shades stretches, if there are any.
    pub fn shade(mut self, label: impl Into<String>, ink: Ink, spans: &[Range<Time>]) -> Self {
        if !spans.is_empty() {
            self.shades.push(Stretches { label: label.into(), ink, spans: spans.to_vec() });
        }
        self
    }
}

macro_rules! into_chart {
    ($($kind:ident),*) => {
        $(impl From<$kind> for Chart {
            fn from(chart: $kind) -> Self {
                Self::$kind(chart)
            }
        })*
    };
}
into_chart!(Timeline, Scatter, HeatMap);
