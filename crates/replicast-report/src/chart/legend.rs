//! Titles and legends.

use plotters::style::Color;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, FAINT, LARGE, Point, SMALL, TEXT, fitted, text_width};
use super::{Ink, Mark, Panel, Stretches, Stroke};

pub(super) const MARGIN: i32 = 28;
/// The height of a row of text.
pub(super) const ROW: i32 = 38;
pub(super) const AREA_OPACITY: f64 = 0.28;
pub(super) const SHADE_OPACITY: f64 = 0.2;

/// One entry of a legend.
pub(super) struct Key<'a> {
    pub(super) label: &'a str,
    pub(super) ink: Ink,
    pub(super) swatch: Swatch,
}

#[derive(Clone, Copy)]
pub(super) enum Swatch {
    Line(Stroke),
    Shade,
    Block,
    Mark(Mark),
}

impl Panel {
    /// The keys of the lines and shades.
    pub(super) fn keys(&self) -> Vec<Key<'_>> {
        let lines =
            self.lines.iter().map(|line| Key { label: &line.label, ink: line.ink, swatch: Swatch::Line(line.stroke) });
        lines.chain(self.shades.iter().map(|shade| shade.key(Swatch::Shade))).collect()
    }

    /// The keys of the strip.
    pub(super) fn strip_keys(&self) -> Vec<Key<'_>> {
        self.strip.iter().map(|kind| kind.key(Swatch::Block)).collect()
    }
}

impl Stretches {
    fn key(&self, swatch: Swatch) -> Key<'_> {
        Key { label: &self.label, ink: self.ink, swatch }
    }
}

impl Canvas<'_> {
    /// Draws a chart's title, and returns where the room below it starts.
    pub(super) fn title(&self, title: &str, width: i32) -> i32 {
        self.text(&fitted(title, LARGE, width - 2 * MARGIN), (MARGIN, 40), LARGE, TEXT, HPos::Left);
        76
    }

    /// Draws keys from a point on, in rows between two edges, and returns where the room below them starts.
    pub(super) fn legend(&self, keys: &[Key<'_>], (mut x, mut top): Point, (left, right): (i32, i32)) -> i32 {
        for key in keys {
            let label = fitted(key.label, SMALL, right - left - 44);
            let width = 44 + text_width(&label, SMALL);
            if x + width > right && x > left {
                (x, top) = (left, top + ROW);
            }
            self.swatch(key, (x, top + ROW / 2));
            self.text(&label, (x + 44, top + ROW / 2), SMALL, FAINT, HPos::Left);
            x += width + 30;
        }
        top + ROW
    }

    fn swatch(&self, key: &Key<'_>, (x, y): Point) {
        let colour = key.ink.rgb();
        let block = |opacity| self.fill((x, y - 9), (x + 34, y + 9), colour.mix(opacity));
        match key.swatch {
            Swatch::Line(Stroke::Solid) => self.stroke(&[(x, y), (x + 34, y)], 4, colour),
            Swatch::Line(Stroke::Dashed | Stroke::Limit) => {
                [x, x + 22].into_iter().for_each(|x| self.stroke(&[(x, y), (x + 12, y)], 3, colour));
            }
            Swatch::Line(Stroke::Area) => {
                block(AREA_OPACITY);
                self.fill((x, y - 10), (x + 34, y - 8), colour);
            }
            Swatch::Shade => {
                block(SHADE_OPACITY);
                self.fill((x, y - 10), (x + 34, y - 5), colour);
            }
            Swatch::Block => block(1.0),
            Swatch::Mark(mark) => self.mark(mark, (x + 22, y), key.ink),
        }
    }

    /// One point of a scatter chart.
    pub(super) fn mark(&self, mark: Mark, (x, y): Point, ink: Ink) {
        match mark {
            Mark::Dot => self.dot((x, y), 5, ink.rgb().mix(0.7)),
            Mark::Cross => {
                [-5, 5].into_iter().for_each(|d| self.stroke(&[(x - 5, y - d), (x + 5, y + d)], 2, ink.rgb()))
            }
            Mark::Front => self.dot((x, y), 7, ink.rgb()),
            Mark::Named => {
                self.dot((x, y), 14, TEXT);
                self.dot((x, y), 11, ink.rgb());
            }
        }
    }
}
