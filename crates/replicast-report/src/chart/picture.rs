//! Charts as picture files.

use plotters::style::WHITE;

use super::Chart;
use super::canvas::{self, Canvas};
use crate::doc::escape_html;
use crate::printable;

const WIDTH: i32 = 1920;

impl Chart {
    /// An SVG file.
    pub fn svg(&self) -> String {
        self.svg_at(WIDTH, true) + "\n"
    }

    /// A PNG file, with two pixels to each of the SVG's.
    pub fn png(&self) -> Vec<u8> {
        canvas::png((WIDTH, self.draw(&Canvas::Measuring, WIDTH)), |canvas| {
            self.draw(canvas, WIDTH);
        })
    }

    /// An `svg` element, on white or on whatever is behind it.
    pub(super) fn svg_at(&self, width: i32, on_white: bool) -> String {
        let height = self.draw(&Canvas::Measuring, width);
        let content = canvas::svg_content((width, height), |canvas| {
            if on_white {
                canvas.fill((0, 0), (width, height), WHITE);
            }
            self.draw(canvas, width);
        });
        let title = match self {
            Self::Timeline(chart) => &chart.title,
            Self::Scatter(chart) => &chart.title,
            Self::HeatMap(chart) => &chart.title,
        };
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{}\" height=\"{}\" \
             viewBox=\"0 0 {width} {height}\" stroke-linejoin=\"round\"><title>{}</title>{content}</svg>",
            width / 2,
            height / 2,
            escape_html(printable(title.clone())),
        )
    }

    fn draw(&self, canvas: &Canvas<'_>, width: i32) -> i32 {
        match self {
            Self::Timeline(chart) => chart.draw(canvas, width),
            Self::Scatter(chart) => chart.draw(canvas, width),
            Self::HeatMap(chart) => chart.draw(canvas, width),
        }
    }
}
