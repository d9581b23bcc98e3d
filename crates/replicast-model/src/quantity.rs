//! Kubernetes quantities (`resource.Quantity`) and lists of resources.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

const NANO: i128 = 1_000_000_000;
const LARGEST: i128 = i64::MAX as i128 * NANO;
const DECIMAL: [(&str, i32); 10] =
    [("E", 18), ("P", 15), ("T", 12), ("G", 9), ("M", 6), ("k", 3), ("", 0), ("m", -3), ("u", -6), ("n", -9)];
const BINARY: [(&str, u32); 6] = [("Ei", 60), ("Pi", 50), ("Ti", 40), ("Gi", 30), ("Mi", 20), ("Ki", 10)];

/// An exact amount such as `500m` or `1.5Gi`, kept in billionths as Kubernetes keeps it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(i128);

/// Whole thousandths: the unit of all the HPA's arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Milli(pub i64);

impl Milli {
    /// In whole units.
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / 1000.0
    }
}

impl Quantity {
    /// Nothing.
    pub const ZERO: Self = Self(0);

    /// This many whole units.
    pub const fn from_units(units: i64) -> Self {
        Self(units as i128 * NANO)
    }

    /// This many thousandths.
    pub const fn from_milli(milli: i64) -> Self {
        Self(milli as i128 * 1_000_000)
    }

    /// In thousandths, rounded away from zero (`MilliValue`).
    pub fn milli(self) -> Milli {
        Milli(self.scaled(1_000_000))
    }

    /// In whole units, rounded away from zero (`Value`).
    pub fn units(self) -> i64 {
        self.scaled(NANO)
    }

    /// In whole units, approximately.
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }

    fn scaled(self, divisor: i128) -> i64 {
        let magnitude = ((self.0.abs() + divisor - 1) / divisor).min(i64::MAX.into()) as i64;
        if self.0 < 0 { -magnitude } else { magnitude }
    }
}

impl std::ops::Add for Quantity {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self((self.0 + other.0).clamp(-LARGEST, LARGEST))
    }
}

impl std::iter::Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::ZERO, |sum, item| sum + item)
    }
}

/// Text that is not a quantity.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a quantity; write it like 500m, 2, 4k or 1.5Gi (suffixes: n u m k M G T P E, Ki Mi Gi Ti Pi Ei)")]
pub struct ParseQuantityError(String);

/// `resource.ParseQuantity`: rounds away from zero to a billionth, and stops at the largest 64-bit number.
impl FromStr for Quantity {
    type Err = ParseQuantityError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let error = || ParseQuantityError(text.to_owned());
        let trimmed = text.trim();
        let unsigned = trimmed.strip_prefix(['-', '+']).unwrap_or(trimmed);
        let (number, suffix) =
            unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let fraction_digits = fraction.trim_end_matches('0');
        let digits: u128 = format!("0{whole}{fraction_digits}").parse().map_err(|_| error())?;
        if whole.is_empty() && fraction.is_empty() {
            return Err(error());
        }
        let (power_of_two, power_of_ten) = if let Some((_, bits)) = BINARY.iter().find(|(name, _)| *name == suffix) {
            (*bits, 0)
        } else if let Some((_, exponent)) = DECIMAL.iter().find(|(name, _)| *name == suffix) {
            (0, *exponent)
        } else {
            (0, suffix.strip_prefix(['e', 'E']).and_then(|exponent| exponent.parse().ok()).ok_or_else(error)?)
        };
        let shift = i64::from(power_of_ten) + 9 - fraction_digits.len() as i64;
        let factor = 10_u128.saturating_pow(shift.unsigned_abs().min(40) as u32);
        let digits = digits.saturating_mul(1 << power_of_two);
        let nanos = if shift >= 0 { digits.saturating_mul(factor) } else { digits.div_ceil(factor) };
        let nanos = nanos.min(LARGEST as u128) as i128;
        Ok(Self(if trimmed.starts_with('-') { -nanos } else { nanos }))
    }
}

/// The shortest exact form with a whole number before the suffix.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimal = DECIMAL.iter().map(|(name, exponent)| (name, 10_i128.pow((exponent + 9) as u32)));
        let binary = BINARY.iter().map(|(name, bits)| (name, NANO << bits));
        let exact = decimal.chain(binary).filter(|(_, size)| self.0 % size == 0);
        let forms = exact.map(|(name, size)| format!("{}{}", self.0 / size, if self.0 == 0 { "" } else { name }));
        f.pad(&forms.min_by_key(String::len).unwrap_or_default())
    }
}

/// The name of the CPU resource.
pub const CPU: &str = "cpu";
/// The name of the memory resource.
pub const MEMORY: &str = "memory";
/// The name of a node's pod slots.
pub const PODS: &str = "pods";

/// Amounts by resource name, as in `requests`, `limits` and `allocatable`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResourceList(pub BTreeMap<String, Quantity>);

impl ResourceList {
    /// The amount, if it is stated.
    pub fn get(&self, resource: &str) -> Option<Quantity> {
        self.0.get(resource).copied()
    }

    /// The amount, or zero.
    pub fn amount(&self, resource: &str) -> Quantity {
        self.get(resource).unwrap_or_default()
    }
}
