//! Shapes and text on a plotters drawing area, alike in SVG and PNG.
//!
//! Drawing goes to memory with a font that is built in, so it cannot fail and its results are dropped.

use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Ink;
use crate::printable;

/// In pixels, of which a picture has two for each pixel of an ordinary screen.
pub(super) type Point = (i32, i32);

/// The family under which the bundled font is registered, with what an SVG viewer may use instead.
const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
pub(super) const TEXT: RGBColor = RGBColor(0x1F, 0x23, 0x28);
pub(super) const FAINT: RGBColor = RGBColor(0x59, 0x63, 0x6E);
pub(super) const GRID: RGBColor = RGBColor(0xE4, 0xE7, 0xEB);
pub(super) const SMALL: u32 = 25;
pub(super) const MEDIUM: u32 = 28;
pub(super) const LARGE: u32 = 34;

impl Ink {
    /// Okabe and Ito's palette.
    pub(super) fn rgb(self) -> RGBColor {
        match self {
            Self::Blue => RGBColor(0x00, 0x72, 0xB2),
            Self::Orange => RGBColor(0xE6, 0x9F, 0x00),
            Self::Green => RGBColor(0x00, 0x9E, 0x73),
            Self::Purple => RGBColor(0xCC, 0x79, 0xA7),
            Self::Sky => RGBColor(0x56, 0xB4, 0xE9),
            Self::Red => RGBColor(0xD5, 0x5E, 0x00),
            Self::Yellow => RGBColor(0xE0, 0xD0, 0x30),
            Self::Grey => RGBColor(0xA0, 0xA7, 0xB0),
            Self::Black => TEXT,
        }
    }
}

/// A rectangle.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) left: i32,
    pub(super) top: i32,
    pub(super) width: i32,
    pub(super) height: i32,
}

impl Frame {
    pub(super) fn right(self) -> i32 {
        self.left + self.width
    }

    pub(super) fn bottom(self) -> i32 {
        self.top + self.height
    }

    pub(super) fn x(self, share: f64) -> i32 {
        self.left + (share.clamp(0.0, 1.0) * f64::from(self.width) + 0.5) as i32
    }

    pub(super) fn y(self, share: f64) -> i32 {
        self.bottom() - (share.clamp(0.0, 1.0) * f64::from(self.height) + 0.5) as i32
    }
}

/// Something to draw on.
pub(super) enum Canvas<'a> {
    Vector(DrawingArea<SVGBackend<'a>, Shift>),
    Raster(DrawingArea<BitMapBackend<'a>, Shift>),
    /// Nothing: for finding out how much room a drawing needs.
    Measuring,
}

macro_rules! draw {
    ($canvas:expr, $element:expr) => {
        match $canvas {
            Canvas::Vector(area) => drop(area.draw(&$element)),
            Canvas::Raster(area) => drop(area.draw(&$element)),
            Canvas::Measuring => {}
        }
    };
}

/// What is inside the `svg` element of a drawing.
pub(super) fn svg_content(size: Point, draw: impl FnOnce(&Canvas<'_>)) -> String {
    let mut svg = String::new();
    draw(&Canvas::Vector(SVGBackend::with_string(&mut svg, (size.0 as u32, size.1 as u32)).into_drawing_area()));
    let content = svg.split_once('>').and_then(|(_, rest)| rest.rsplit_once("</svg>"));
    content.map_or("", |(content, _)| content).replace(" opacity=\"1\"", "")
}

/// A drawing on white, as a PNG file.
pub(super) fn png(size: Point, draw: impl FnOnce(&Canvas<'_>)) -> Vec<u8> {
    let (width, height) = (size.0 as u32, size.1 as u32);
    let mut pixels = vec![0xFF; width as usize * height as usize * 3];
    draw(&Canvas::Raster(BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area()));
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Default);
    encoder.set_filter(png::FilterType::Up);
    let _ = encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels));
    file
}

fn font(size: u32) -> FontDesc<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| drop(plotters::style::register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular())));
    (FAMILY, size).into_font()
}

pub(super) fn text_width(text: &str, size: u32) -> i32 {
    font(size).box_size(text).map_or(0, |(width, _)| width as i32)
}

/// Text that fits a width, cut in the middle if need be.
pub(super) fn fitted(text: &str, size: u32, width: i32) -> String {
    let text = printable(text.replace('\n', " "));
    let (needed, chars) = (text_width(&text, size), text.chars().collect::<Vec<_>>());
    if needed <= width.max(0) {
        return text;
    }
    let half = (chars.len() * width.max(0) as usize / needed as usize).saturating_sub(2) / 2;
    chars[..half].iter().chain(&['…']).chain(&chars[chars.len() - half..]).collect()
}

impl Canvas<'_> {
    /// Text whose middle is at the point's height.
    pub(super) fn text(&self, text: &str, (x, y): Point, size: u32, colour: RGBColor, anchor: HPos) {
        // The bitmap backend sets text higher than a browser does.
        let lower = if matches!(self, Self::Raster(_)) { size as i32 / 5 } else { 0 };
        let style = font(size).color(&colour).pos(Pos::new(anchor, VPos::Center));
        draw!(self, Text::new(text, (x, y + lower), style));
    }

    /// Fills from a corner up to, but without, the opposite one.
    pub(super) fn fill(&self, corner: Point, opposite: Point, colour: impl Color) {
        if corner.0 < opposite.0 && corner.1 < opposite.1 {
            draw!(self, Rectangle::new([corner, opposite], colour.filled()));
        }
    }

    /// Fills between steps and a base line. Each step is its left edge, right edge and top, in order and with no gap.
    pub(super) fn fill_below(&self, steps: &[(i32, i32, i32)], base: i32, colour: RGBAColor) {
        if let (Self::Vector(_), Some(first), Some(last)) = (self, steps.first(), steps.last()) {
            let outline = steps.iter().flat_map(|(left, right, top)| [(*left, *top), (*right, *top)]);
            let corners: Vec<_> = outline.chain([(last.1, base), (first.0, base)]).collect();
            draw!(self, Polygon::new(corners, colour.filled()));
        } else {
            steps.iter().for_each(|(left, right, top)| self.fill((*left, *top), (*right, base), colour));
        }
    }

    pub(super) fn dot(&self, centre: Point, radius: u32, colour: impl Color) {
        draw!(self, Circle::new(centre, radius, colour.filled()));
    }

    /// A line through points.
    pub(super) fn stroke(&self, points: &[Point], width: i32, colour: RGBColor) {
        if !matches!(self, Self::Raster(_)) {
            return draw!(self, PathElement::new(points, colour.stroke_width(width as u32)));
        }
        // The bitmap backend's wide lines grow spikes at sharp turns, so a square pen is dragged along instead.
        let pen = |a: Point, b: Point| {
            let (corner, opposite) = ((a.0.min(b.0), a.1.min(b.1)), (a.0.max(b.0), a.1.max(b.1)));
            let (before, after) = (width / 2, width - width / 2);
            self.fill((corner.0 - before, corner.1 - before), (opposite.0 + after, opposite.1 + after), colour);
        };
        for (&from, &to) in points.iter().zip(points.iter().skip(1)) {
            let parts = (to.0 - from.0).abs().min((to.1 - from.1).abs()).max(1);
            let along = |part| between(from, to, part, parts);
            (0..parts).for_each(|part| pen(along(part), if parts == 1 { to } else { along(part + 1) }));
        }
    }

    /// A dashed line through points. The gaps go by the distance across, so that they hide no peak.
    pub(super) fn dash(&self, points: &[Point], width: i32, colour: RGBColor) {
        const PERIOD: i32 = 24;
        const DASH: i32 = 14;
        let mut dash: Vec<Point> = points.first().copied().into_iter().collect();
        for (&from, &to) in points.iter().zip(points.iter().skip(1)) {
            let edges = (from.0 + 1..to.0).filter(|x| matches!(x % PERIOD, 0 | DASH));
            for point in edges.map(|x| between(from, to, x - from.0, to.0 - from.0)).chain([to]) {
                if dash.last().is_some_and(|last| last.0 % PERIOD >= DASH && last.0 < point.0) {
                    if dash.len() > 1 {
                        self.stroke(&dash, width, colour);
                    }
                    dash.clear();
                }
                dash.push(point);
            }
        }
        self.stroke(&dash, width, colour);
    }
}

fn between(from: Point, to: Point, part: i32, parts: i32) -> Point {
    (from.0 + (to.0 - from.0) * part / parts, from.1 + (to.1 - from.1) * part / parts)
}
