//! Quantities as people read them: `26.8M`, not `26781013333m`.

use replicast_model::{CPU, MEMORY, MetricSpec, Milli};

const DECIMAL: [&str; 7] = ["", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// Which way digits are dropped. A threshold is rounded to the side on which it still holds.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rounding {
    Nearest,
    Down,
    Up,
}

/// A value of a metric in that metric's usual unit.
pub(super) fn level(metric: &MetricSpec, value: Milli) -> String {
    rounded_level(metric, value, Rounding::Nearest)
}

pub(super) fn rounded_level(metric: &MetricSpec, value: Milli, rounding: Rounding) -> String {
    match metric.resource() {
        Some(CPU) => format!("{}m", value.0),
        Some(MEMORY) => scaled(value.to_f64(), 1024.0, &BINARY, rounding),
        _ => scaled(value.to_f64(), 1000.0, &DECIMAL, rounding),
    }
}

/// A ratio, with enough digits to show on which side of a tolerance it is.
pub(super) fn ratio(value: f64) -> String {
    digits(value, if value.abs() < 10.0 { 3 } else { 1 }, Rounding::Nearest)
}

/// A count before it is rounded up. It keeps a fraction if it has one, however small.
pub(super) fn unrounded(value: f64) -> String {
    let hides_fraction = |text: &String| !text.contains('.') && value.fract() != 0.0;
    let forms = [2, 4].into_iter().map(|places| digits(value, places, Rounding::Nearest));
    forms.into_iter().find(|text| !hides_fraction(text)).unwrap_or_else(|| value.to_string())
}

fn scaled(mut value: f64, base: f64, suffixes: &[&str], rounding: Rounding) -> String {
    let mut power = 0;
    while value.abs() >= base && power + 1 < suffixes.len() {
        (value, power) = (value / base, power + 1);
    }
    let places = [100.0, 10.0, 1.0, 0.001].iter().position(|least| value.abs() >= *least).unwrap_or(6);
    format!("{}{}", digits(value, places, rounding), suffixes[power])
}

fn digits(value: f64, places: usize, rounding: Rounding) -> String {
    // Without the slack, 22 that a division left at 21.999999999999996 would be rounded down to 21.9.
    const SLACK: f64 = 1e-11;
    let factor = 10_f64.powi(places as i32);
    let whole = match rounding {
        Rounding::Nearest => (value * factor).round(),
        Rounding::Down => (value * factor + SLACK).floor(),
        Rounding::Up => (value * factor - SLACK).ceil(),
    };
    (whole / factor + 0.0).to_string()
}
