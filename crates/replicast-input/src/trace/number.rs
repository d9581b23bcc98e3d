//! Numbers as people and dashboards write them: `1,234.5`, `250m`, `1.2 GiB`, `43%`, `1.5K req/s`.

use replicast_model::Duration;

use super::{DecimalMark, Unit, stamp};

const MISSING: [&str; 15] =
    ["null", "undefined", "nan", "n/a", "na", "none", "nil", "-", "--", "–", "—", "no data", "inf", "infinity", "∞"];
/// Longer spellings come first, so that `Mi` is not read as `M`.
const PREFIXES: [(&str, f64); 21] = [
    ("Mil", 1e6),
    ("Bil", 1e9),
    ("Tri", 1e12),
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
    ("Pi", 1_125_899_906_842_624.0),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("milli", 1e-3),
    ("m", 1e-3),
    ("µ", 1e-6),
    ("μ", 1e-6),
    ("u", 1e-6),
    ("nano", 1e-9),
    ("n", 1e-9),
];

/// Whether a cell says that there is no value.
pub(super) fn is_missing(text: &str) -> bool {
    let word = text.strip_prefix(['+', '-']).filter(|rest| !rest.is_empty()).unwrap_or(text);
    let spreadsheet_error = text.starts_with('#') && (text.ends_with(['!', '?']) || text == "#N/A");
    text.is_empty() || spreadsheet_error || MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(word))
}

/// A finite number, and the text after it.
#[inline]
pub(super) fn split(text: &str, mark: DecimalMark) -> Option<(f64, &str)> {
    let plain = if mark == DecimalMark::Point { text.parse().ok().map(|number| (number, "")) } else { None };
    plain.or_else(|| split_formatted(text, mark)).filter(|(number, _): &(f64, _)| number.is_finite())
}

fn split_formatted(text: &str, mark: DecimalMark) -> Option<(f64, &str)> {
    let (point, group) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let mut clean = smallvec::SmallVec::<[u8; 32]>::new();
    let mut copy = |rest: &mut &str, lead: &[u8]| {
        let (taken, after) = rest.split_at(digits(rest));
        clean.extend_from_slice(lead);
        clean.extend_from_slice(taken.as_bytes());
        *rest = after;
    };
    let negative = text.strip_prefix(['-', '−']);
    let mut rest = negative.unwrap_or(text.trim_start_matches('+'));
    let can_group = (1..=3).contains(&digits(rest)) && !rest.starts_with('0');
    copy(&mut rest, if negative.is_some() { b"-" } else { b"" });
    while let Some(after) = rest.strip_prefix([group, ' ', '\u{a0}', '\u{202f}', '\'', '’'])
        && can_group
        && digits(after) == 3
    {
        rest = after;
        copy(&mut rest, b"");
    }
    if let Some(after) = rest.strip_prefix(point) {
        rest = after;
        copy(&mut rest, b".");
    }
    if let Some(exponent) = rest.strip_prefix(['e', 'E'])
        && let after = exponent.strip_prefix(['+', '-']).unwrap_or(exponent)
        && digits(after) > 0
    {
        rest = after;
        copy(&mut rest, if exponent.starts_with('-') { b"e-" } else { b"e" });
    }
    Some((std::str::from_utf8(&clean).ok()?.parse().ok()?, rest))
}

/// What the text after a number means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scale {
    factor: f64,
    /// `None` for a word that is not known, such as `pods`.
    pub(super) unit: Option<Unit>,
}

impl Scale {
    const ONE: Self = Self { factor: 1.0, unit: Some(Unit::Plain) };

    pub(super) fn of(suffix: &str) -> Option<Self> {
        let word = suffix.trim_start();
        let known = |factor: f64, unit: Unit| Some(Self { factor, unit: Some(unit) });
        let is_word = |text: &str| {
            text.starts_with(char::is_whitespace) && !text.contains(|c: char| c.is_ascii_digit() || c == ',')
        };
        if let Some(unit) = base_unit(word) {
            return known(1.0, unit);
        }
        if let Some(seconds) = seconds_in(word).filter(|_| word != "m" && word != "M") {
            return known(seconds, Unit::Seconds);
        }
        let prefixed = PREFIXES.iter().find_map(|&(prefix, factor)| {
            let rest = word.strip_prefix(prefix)?;
            match base_unit(rest.trim_start()) {
                Some(Unit::Plain) if prefix.ends_with('i') && factor > 1.0 => known(factor, Unit::Bytes),
                Some(unit) => known(factor, unit),
                None => is_word(rest).then_some(Self { factor, unit: Some(Unit::Plain) }),
            }
        });
        match word {
            // Nobody counts thousandths of a byte.
            "mb" => known(1e6, Unit::Bytes),
            "gb" => known(1e9, Unit::Bytes),
            _ => prefixed.or_else(|| is_word(suffix).then_some(Self { factor: 1.0, unit: None })),
        }
    }

    #[inline]
    pub(super) fn apply(self, number: f64) -> f64 {
        // Dividing by a whole number makes 9m exactly 0.009.
        if self.factor < 1.0 { number / self.factor.recip().round() } else { number * self.factor }
    }
}

/// Remembers the scales of the last few suffixes, since a column has few.
#[derive(Default)]
pub(super) struct Scales<'a>(Vec<(&'a str, Scale)>);

impl<'a> Scales<'a> {
    #[inline]
    pub(super) fn of(&mut self, suffix: &'a str) -> Option<Scale> {
        if suffix.is_empty() {
            return Some(Scale::ONE);
        }
        if let Some(&(_, scale)) = self.0.iter().find(|(known, _)| *known == suffix) {
            return Some(scale);
        }
        let scale = Scale::of(suffix)?;
        self.0.truncate(7);
        self.0.push((suffix, scale));
        Some(scale)
    }
}

fn base_unit(word: &str) -> Option<Unit> {
    Some(match word.to_ascii_lowercase().as_str() {
        "" => Unit::Plain,
        "%" => Unit::Percent,
        "b" | "byte" | "bytes" => Unit::Bytes,
        "core" | "cores" | "cpu" | "cpus" | "vcpu" | "vcpus" => Unit::Cores,
        "rps" | "qps" | "tps" | "ops" | "iops" | "reqps" | "bps" | "pps" => Unit::PerSecond,
        "rpm" | "/m" | "/min" | "c/m" | "req/m" | "req/min" | "ops/m" | "ops/min" => Unit::PerMinute,
        "/s" | "b/s" | "c/s" | "p/s" | "io/s" | "rd/s" | "wr/s" | "req/s" | "ops/s" | "msg/s" => Unit::PerSecond,
        _ => return None,
    })
}

/// The seconds in a unit of time.
pub(super) fn seconds_in(word: &str) -> Option<f64> {
    Some(match word.to_lowercase().as_str() {
        "ns" | "nanoseconds" => 1e-9,
        "us" | "µs" | "μs" | "microseconds" => 1e-6,
        "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => 1e-3,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86_400.0,
        "week" | "weeks" => 604_800.0,
        _ => return None,
    })
}

/// A length of time: `90s`, `1h30m`, `2 min`, `0:01:30`, or a bare number of `unit` seconds.
#[inline]
pub(super) fn duration(text: &str, mark: DecimalMark, unit: f64) -> Option<Duration> {
    let simple = split(text, mark).and_then(|(number, suffix)| {
        Some(number * if suffix.is_empty() { unit } else { seconds_in(suffix.trim_start())? })
    });
    match simple {
        Some(seconds) => (seconds.abs() <= Duration::MAX.secs_f64()).then(|| Duration::from_secs_f64(seconds)),
        None => text.parse().ok().or_else(|| stamp::time_of_day(text).map(Duration::from_millis)),
    }
}
