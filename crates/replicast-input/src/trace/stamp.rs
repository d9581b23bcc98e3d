//! Dates and times of day, in the spellings of monitoring tools, browsers and spreadsheets.

use jiff::civil::{Date, date};

use super::DateOrder;

pub(super) const DAY: i64 = 86_400_000;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Hours east of UTC, for the abbreviations that mean one thing only. CST, IST and BST do not.
const ZONES: [(&str, i64); 19] = [
    ("z", 0),
    ("utc", 0),
    ("gmt", 0),
    ("wet", 0),
    ("west", 1),
    ("cet", 1),
    ("cest", 2),
    ("eet", 2),
    ("eest", 3),
    ("jst", 9),
    ("kst", 9),
    ("aest", 10),
    ("aedt", 11),
    ("est", -5),
    ("edt", -4),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
];

/// What a time says about its zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Zone {
    #[default]
    Unstated,
    /// Milliseconds east of UTC.
    Offset(i64),
    /// An abbreviation that does not fix the offset.
    Unclear,
}

/// A date as written, perhaps with a time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stamp {
    year: i16,
    /// The month and the day, or as written where `unordered`.
    pair: (i8, i8),
    /// The pair may be either way round.
    unordered: bool,
    pub(super) time_of_day: Option<i64>,
    pub(super) zone: Zone,
}

impl Stamp {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let parts = Parts::scan(text)?;
        let year_of = |(number, digits): (i64, usize)| match digits {
            4 if (1900..=2200).contains(&number) => Some(number as i16),
            2 => Some(number as i16 + if number < 69 { 2000 } else { 1900 }),
            _ => None,
        };
        let small = |(number, digits): (i64, usize)| (digits <= 2).then_some(number as i8);
        let (year, pair, unordered) = match (&parts.numbers[..parts.count], parts.month) {
            (&[year @ (_, 4), day] | &[day, year], Some(month)) => (year, (month, small(day)?), false),
            (&[year @ (_, 4), month, day], None) => (year, (small(month)?, small(day)?), false),
            // No country writes the month first with dots.
            (&[day, month, year], None) if parts.dotted => (year, (small(month)?, small(day)?), false),
            (&[first, second, year], None) => (year, (small(first)?, small(second)?), true),
            _ => return None,
        };
        Some(Self { year: year_of(year)?, pair, unordered, time_of_day: parts.time_of_day, zone: parts.zone })
    }

    /// Whether the spelling leaves open which of day and month is first.
    pub(super) fn is_unordered(self) -> bool {
        self.unordered
    }

    /// Milliseconds since 1970 on the wall clock, if there is such a day.
    #[inline]
    pub(super) fn wall(self, order: DateOrder) -> Option<i64> {
        let (month, day) = match self.pair {
            (day, month) if self.unordered && order == DateOrder::DayFirst => (month, day),
            pair => pair,
        };
        let midnight = Date::new(self.year, month, day).ok()?.duration_since(date(1970, 1, 1));
        Some(midnight.as_secs() * 1000 + self.time_of_day.unwrap_or(0))
    }
}

/// A time with no date, such as `14:05:30` or `2:05 PM`, in milliseconds.
pub(super) fn time_of_day(text: &str) -> Option<i64> {
    Parts::scan(text).filter(|parts| parts.count == 0 && parts.month.is_none())?.time_of_day
}

/// An offset such as `+02:00` or `UTC-5`, in milliseconds east of UTC.
pub(super) fn offset(text: &str) -> Option<i64> {
    match Parts::scan(&format!("0:00 {text}")).filter(|parts| parts.count == 0)?.zone {
        Zone::Offset(offset) => Some(offset),
        _ => None,
    }
}

#[derive(Default)]
struct Parts {
    /// The numbers of the date, each with its count of digits.
    numbers: [(i64, usize); 3],
    count: usize,
    month: Option<i8>,
    dotted: bool,
    time_of_day: Option<i64>,
    zone: Zone,
}

impl Parts {
    #[inline]
    fn scan(text: &str) -> Option<Self> {
        let (mut parts, mut rest) = (Self::default(), Cursor(text.as_bytes()));
        while let Some(&next) = rest.0.first() {
            match next {
                b'0'..=b'9' => parts.number(&mut rest)?,
                b'+' | b'-' if parts.time_of_day.is_some() => parts.zone = Zone::Offset(rest.offset()?),
                b'T' if parts.count == 3 && parts.time_of_day.is_none() => rest.skip(),
                b'a'..=b'z' | b'A'..=b'Z' => parts.word(rest.take(u8::is_ascii_alphabetic))?,
                // A browser's name for the zone, or RFC 9557's, after the offset.
                b'(' | b'[' if matches!(parts.zone, Zone::Offset(_)) => break,
                b'.' if parts.count == 1 => {
                    parts.dotted = true;
                    rest.skip();
                }
                b' ' | b'-' | b'/' | b'.' | b',' | b':' | b'_' | b'@' => rest.skip(),
                _ => {
                    rest.0 = ["\u{a0}", "\u{202f}", "年", "月", "日"]
                        .iter()
                        .find_map(|s| rest.0.strip_prefix(s.as_bytes()))?
                }
            }
        }
        Some(parts)
    }

    #[inline]
    fn number(&mut self, rest: &mut Cursor<'_>) -> Option<()> {
        let (number, digits) = rest.number()?;
        let has_date = self.count + usize::from(self.month.is_some()) == 3;
        let compact = |time: i64| (time / 10_000 * 3600 + time / 100 % 100 * 60 + time % 100) * 1000;
        if self.count == 0
            && (matches!(digits, 12 | 14) || digits == 8 && matches!(rest.0.first(), None | Some(b'T' | b' ')))
        {
            let scale = 10_i64.pow(digits as u32 - 8);
            let day = number / scale;
            (self.numbers, self.count) = ([(day / 10_000, 4), (day / 100 % 100, 2), (day % 100, 2)], 3);
            self.time_of_day = (digits > 8).then(|| compact(number % scale * (1_000_000 / scale)));
        } else if has_date && digits == 6 && self.time_of_day.is_none() {
            self.time_of_day = Some(compact(number));
        } else if self.time_of_day.is_none() && digits <= 3 && (has_date || rest.0.first() == Some(&b':')) {
            self.time_of_day = Some(rest.clock(number).filter(|&time| !has_date || time <= DAY)?);
        } else {
            *self.numbers.get_mut(self.count)? = (number, digits);
            self.count += 1;
        }
        Some(())
    }

    fn word(&mut self, word: &[u8]) -> Option<()> {
        let is = |name: &str| word.eq_ignore_ascii_case(name.as_bytes());
        let starts = |name: &&str| word.len() >= 3 && name.get(..word.len()).is_some_and(is);
        if let Some(time) = self.time_of_day {
            if let Some((_, hours)) = ZONES.iter().find(|(name, _)| is(name)) {
                if self.zone == Zone::Unstated {
                    self.zone = Zone::Offset(hours * 3_600_000);
                }
                return Some(());
            }
            if is("am") || is("a") || is("pm") || is("p") {
                self.time_of_day = Some(time % (DAY / 2) + if is("am") || is("a") { 0 } else { DAY / 2 });
                return Some(());
            }
        }
        if let Some(month) = MONTHS.iter().position(starts) {
            return self.month.replace(month as i8 + 1).is_none().then_some(());
        }
        if WEEKDAYS.iter().any(starts) || ["st", "nd", "rd", "th", "at", "m", "t"].into_iter().any(is) {
            return Some(());
        }
        if self.zone == Zone::Unstated {
            self.zone = Zone::Unclear;
        }
        (self.time_of_day.is_some() && word.len() <= 5 && word.iter().all(u8::is_ascii_uppercase)).then_some(())
    }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    fn skip(&mut self) {
        self.0 = self.0.get(1..).unwrap_or_default();
    }

    #[inline]
    fn take(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().position(|byte| !wanted(byte)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    #[inline]
    fn number(&mut self) -> Option<(i64, usize)> {
        let (mut number, mut digits) = (0_i64, 0);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0 {
            (number, digits, self.0) = (number.wrapping_mul(10).wrapping_add((digit - b'0').into()), digits + 1, rest);
        }
        (1..=18).contains(&digits).then_some((number, digits))
    }

    /// The number after one of `marks`, if that comes next.
    #[inline]
    fn after(&mut self, marks: [u8; 2]) -> Option<(i64, usize)> {
        match self.0 {
            [mark, b'0'..=b'9', ..] if *mark == marks[0] || *mark == marks[1] => {
                self.skip();
                self.number()
            }
            _ => None,
        }
    }

    /// The rest of a time of day, after its hour.
    #[inline]
    fn clock(&mut self, hour: i64) -> Option<i64> {
        let minute = self.after(*b":.").map_or(0, |(minute, _)| minute);
        let second = self.after(*b":.").map_or(0, |(second, _)| second);
        let millis = self.after(*b".,").map_or(0, |(fraction, digits)| match digits {
            ..=3 => fraction * 10_i64.pow(3 - digits as u32),
            _ => (fraction / 10_i64.pow(digits as u32 - 4) + 5) / 10,
        });
        (minute < 60 && second <= 60).then(|| ((hour * 60 + minute) * 60 + second) * 1000 + millis)
    }

    fn offset(&mut self) -> Option<i64> {
        let sign = if self.0.first() == Some(&b'-') { -1 } else { 1 };
        let (hours, minutes) = match self.after(*b"+-")? {
            (number, 3 | 4) => (number / 100, number % 100),
            (hours, _) => (hours, self.after(*b"::").map_or(0, |(minutes, _)| minutes)),
        };
        (hours < 24 && minutes < 60).then(|| sign * (hours * 60 + minutes) * 60_000)
    }
}
