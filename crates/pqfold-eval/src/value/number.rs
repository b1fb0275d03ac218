//! Numbers: one kind, with three representations so that long integers and decimals pass through unharmed.

use std::cmp::Ordering;
use std::sync::Arc;

use pqfold_culture::{Culture, Numeric};

/// Operators work in double precision. Whole numbers compare exactly, and fractions compare as doubles.
#[derive(Clone, Debug)]
pub enum Number {
    Int(i64),
    Float(f64),
    /// Only for what neither of the others can hold; make it with [`Number::exact`].
    Decimal(Arc<Decimal>),
}

/// `units / 10^scale`, of up to 38 digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    pub units: i128,
    pub scale: u8,
}

impl Number {
    /// Below this, a double holds and prints a whole number or a decimal's digits just as they are.
    pub const SAFE_DIGITS: i64 = 1_000_000_000_000_000;

    /// The number `units / 10^scale`, in the cheapest representation that loses no digit.
    pub fn exact(mut units: i128, mut scale: u8) -> Self {
        if let Some(short) = Self::short_fraction(units, scale) {
            return short;
        }
        while scale > 0 && units % 10 == 0 {
            (units, scale) = (units / 10, scale - 1);
        }
        match i64::try_from(units) {
            Ok(whole) if scale == 0 => Self::Int(whole),
            _ => {
                Self::short_fraction(units, scale).unwrap_or_else(|| Self::Decimal(Arc::new(Decimal { units, scale })))
            }
        }
    }

    /// Smaller fractions stay decimals, because a double would print them with an exponent.
    fn short_fraction(units: i128, scale: u8) -> Option<Self> {
        let units = i64::try_from(units).ok().filter(|units| units.unsigned_abs() < Self::SAFE_DIGITS as u64)?;
        let float = (1..=18).contains(&scale).then(|| units as f64 / 10_i64.pow(scale.into()) as f64)?;
        (units == 0 || float.abs() >= 1e-4).then_some(Self::Float(float))
    }

    /// Reads a literal of the language.
    pub(crate) fn literal(text: &str) -> Self {
        if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            let approximate =
                || digits.chars().filter_map(|c| c.to_digit(16)).fold(0.0, |n, d| n * 16.0 + f64::from(d));
            return i64::from_str_radix(digits, 16).map_or_else(|_| Self::Float(approximate()), Self::Int);
        }
        let float = if text == "#infinity" { f64::INFINITY } else { text.parse().unwrap_or(f64::NAN) };
        let prints_alike =
            |exact: Decimal| (1e-4..1e15).contains(&float) && Some(exact.reduced()) == Decimal::shortest(float);
        match text.parse() {
            Ok(whole) => Self::Int(whole),
            Err(_) => match Decimal::parse(text) {
                Some(exact) if text.len() > 16 && !prints_alike(exact) => exact.into(),
                _ => Self::Float(float),
            },
        }
    }

    #[inline]
    pub fn to_f64(&self) -> f64 {
        match self {
            Self::Int(whole) => *whole as f64,
            Self::Float(float) => *float,
            Self::Decimal(decimal) => decimal.to_f64(),
        }
    }

    /// `None` for a fraction, or a number out of range.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match *self {
            Self::Int(whole) => Some(whole),
            Self::Float(float) => (float as i64 as f64 == float && float < i64::MAX as f64).then_some(float as i64),
            Self::Decimal(_) => None,
        }
    }

    /// The digits that the number prints as. `None` if they do not fit in 38.
    pub fn to_decimal(&self) -> Option<Decimal> {
        match (self, self.to_i64()) {
            (Self::Decimal(decimal), _) => Some(**decimal),
            (_, Some(whole)) => Some(Decimal { units: whole.into(), scale: 0 }),
            (_, None) => Decimal::shortest(self.to_f64()),
        }
    }

    pub fn is_nan(&self) -> bool {
        matches!(self, Self::Float(float) if float.is_nan())
    }

    /// The nearest double, and how far a whole number lies from it. Comparing these pairs compares the numbers.
    #[inline]
    pub(crate) fn split(&self) -> (f64, i128) {
        let float = self.to_f64();
        match self {
            Self::Int(whole) if whole.unsigned_abs() > 1 << 53 => (float, i128::from(*whole) - float as i128),
            Self::Decimal(decimal) if decimal.scale == 0 => (float, decimal.units - float as i128),
            _ => (float, 0),
        }
    }

    /// `None` if either is NaN.
    #[inline]
    pub fn partial_order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(right)),
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(right),
            _ => self.split().partial_cmp(&other.split()),
        }
    }

    /// The order of sorting, in which NaN is the least number.
    pub fn order(&self, other: &Self) -> Ordering {
        self.partial_order(other).unwrap_or_else(|| other.is_nan().cmp(&self.is_nan()))
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Int(0) => Self::Float(-0.0),
            Self::Int(whole) => Self::exact(-i128::from(*whole), 0),
            Self::Float(float) => Self::Float(-float),
            Self::Decimal(decimal) => Self::exact(-decimal.units, decimal.scale),
        }
    }

    pub fn numeric(&self) -> Numeric {
        match self {
            Self::Int(whole) => Numeric::Exact { units: (*whole).into(), scale: 0 },
            Self::Float(float) => Numeric::Double(*float),
            Self::Decimal(decimal) => Numeric::Exact { units: decimal.units, scale: decimal.scale },
        }
    }
}

impl From<Numeric> for Number {
    #[inline]
    fn from(numeric: Numeric) -> Self {
        match numeric {
            Numeric::Double(float) => Self::Float(float),
            Numeric::Exact { units, scale: 0 } if let Ok(whole) = units.try_into() => Self::Int(whole),
            Numeric::Exact { units, scale } => Self::exact(units, scale),
        }
    }
}

impl From<Decimal> for Number {
    fn from(decimal: Decimal) -> Self {
        Self::exact(decimal.units, decimal.scale)
    }
}

/// As `Text.From` gives it in the invariant culture.
impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = String::new();
        pqfold_culture::format_number(self.numeric(), None, Culture::invariant(), &mut text)
            .map_err(|_| std::fmt::Error)?;
        f.write_str(&text)
    }
}

impl Decimal {
    pub const MAX_DIGITS: u8 = 38;

    /// Reads plain digits with an optional sign and point.
    pub fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let units: i128 = [whole, fraction].concat().parse().ok()?;
        let scale = u8::try_from(fraction.len()).ok().filter(|&scale| scale <= Self::MAX_DIGITS)?;
        Some(Self { units, scale }).filter(|decimal| decimal.fits(Self::MAX_DIGITS))
    }

    /// The fewest digits that read back as `float`.
    fn shortest(float: f64) -> Option<Self> {
        Self::parse(&float.to_string())
    }

    fn reduced(self) -> Self {
        Number::from(self).to_decimal().unwrap_or(self)
    }

    pub fn fits(self, precision: u8) -> bool {
        self.units.unsigned_abs() < 10_u128.pow(precision.into())
    }

    /// The units at another scale. `None` if a digit would be lost.
    pub fn units_at(self, scale: u8) -> Option<i128> {
        let factor = 10_i128.checked_pow(scale.abs_diff(self.scale).into())?;
        if scale >= self.scale {
            self.units.checked_mul(factor)
        } else {
            (self.units % factor == 0).then(|| self.units / factor)
        }
    }

    pub fn to_f64(self) -> f64 {
        if self.scale == 0 {
            return self.units as f64;
        }
        match Number::short_fraction(self.units, self.scale) {
            Some(short) => short.to_f64(),
            None => format!("{}e-{}", self.units, self.scale).parse().unwrap_or(f64::NAN),
        }
    }
}
