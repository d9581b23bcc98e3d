//! Charts as part of a page. A timeline's plots stretch to the page's width, and its labels are the page's own text.

use askama::Template;
use replicast_model::Time;

use super::axis::{Scale, Tick, time_ticks};
use super::canvas::{self, Frame};
use super::legend::{Key, Swatch};
use super::timeline::Plot;
use super::{Chart, Ink, Panel, Stroke, Timeline, zoom_data};

const PLOT: Frame = Frame { left: 0, top: 0, width: 1800, height: 280 };

#[derive(Template)]
#[template(path = "timeline.html")]
struct Figure<'a> {
    caption: String,
    ticks: Vec<Tick>,
    panels: Vec<PanelView<'a>>,
    data: String,
}

struct PanelView<'a> {
    title: &'a str,
    keys: Vec<Key<'a>>,
    ticks: Vec<Tick>,
    plot: String,
    strip_keys: Vec<Key<'a>>,
    strip_title: &'a str,
    strip: String,
}

impl Chart {
    /// A `figure` element. It is one of `timelines` that share the page's room for data to zoom into.
    pub(crate) fn figure(&self, timelines: usize) -> String {
        let Self::Timeline(timeline) = self else {
            // Scaling one picture down to a phone would leave its text too small to read.
            let (wide, narrow) = (self.svg_at(1600, false), self.svg_at(680, false));
            return format!("<figure><div class=\"wide\">{wide}</div><div class=\"narrow\">{narrow}</div></figure>\n");
        };
        let panels = timeline.panels.iter().map(|panel| PanelView::of(panel, timeline.end)).collect();
        let Timeline { clock, end, .. } = *timeline;
        let data = zoom_data::packed(timeline, timelines);
        Figure { caption: timeline.caption(), ticks: time_ticks(clock, end, 8), panels, data }.to_string()
    }
}

impl<'a> PanelView<'a> {
    fn of(panel: &'a Panel, end: Time) -> Self {
        let scale = Scale::of_panel(panel, end);
        let drawn = |draw: &dyn Fn(Plot<'_, '_>)| {
            canvas::svg_content((PLOT.width, PLOT.height), |canvas| draw(Plot { canvas, frame: PLOT, end }))
        };
        Self {
            title: &panel.title,
            keys: panel.keys(),
            ticks: scale.ticks(),
            plot: drawn(&|plot| plot.panel(panel, scale)),
            strip_keys: panel.strip_keys(),
            strip_title: panel.strip_title,
            strip: drawn(&|plot| plot.strip(&panel.strip)),
        }
    }
}

impl Tick {
    fn percent(&self) -> String {
        format!("{:.2}%", self.at * 100.0)
    }
}

impl Key<'_> {
    fn class(&self) -> &'static str {
        match self.swatch {
            Swatch::Line(stroke) => stroke.name(),
            Swatch::Shade => "shade",
            Swatch::Block | Swatch::Mark(_) => "block",
        }
    }
}

impl Stroke {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Solid => "solid",
            Self::Dashed => "dashed",
            Self::Area => "area",
            Self::Limit => "limit",
        }
    }
}

impl Ink {
    pub(super) fn hex(self) -> String {
        let colour = self.rgb();
        format!("#{:02X}{:02X}{:02X}", colour.0, colour.1, colour.2)
    }
}
