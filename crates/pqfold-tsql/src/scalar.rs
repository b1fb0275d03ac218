//! T-SQL's operations on single values. None of the operands is null.

use std::borrow::Cow;

use chrono::{Datelike, Months, Timelike};
use pqfold_culture::{TICKS_PER_DAY, TICKS_PER_HOUR, TICKS_PER_MINUTE, TICKS_PER_SECOND, parse_moment_exact};
use pqfold_eval::{Culture, DateTime, DateTimeZone, Number, Result, Value};
use rust_decimal::Decimal;

use crate::types::{DAY_ZERO, formatted, moment, units_at};
use crate::{Ty, fault, unsupported};

/// Two texts compare as these do. Blanks at the end do not count, and ISO dates are spelt in one way.
pub fn text_key(text: &str, ignores_case: bool) -> Cow<'_, str> {
    let text = text.trim_end_matches(' ');
    if let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, b'0'..=b'9', time @ ..] = text.as_bytes()
        && matches!(time, [] | [b' ' | b'T', _, _, b':', ..])
        && let Ok(Value::DateTimeZone(zoned)) = Ty::DateTimeOffset.convert(&text.into())
        && let Ok(utc) = DateTime::from_ticks(zoned.utc_ticks())
        && let Some(key) = formatted(&utc.into(), "yyyy-MM-dd HH:mm:ss.fffffff")
    {
        return key.into();
    }
    if ignores_case && text.chars().any(char::is_uppercase) { text.to_lowercase().into() } else { text.into() }
}

/// The .NET format of one of CONVERT's styles.
pub fn style(number: i64) -> Result<&'static str> {
    Ok(match number {
        8 | 24 | 108 => "HH:mm:ss",
        20 | 120 => "yyyy-MM-dd HH:mm:ss",
        21 | 25 | 121 => "yyyy-MM-dd HH:mm:ss.fff",
        23 => "yyyy-MM-dd",
        101 => "MM/dd/yyyy",
        102 => "yyyy.MM.dd",
        103 => "dd/MM/yyyy",
        104 => "dd.MM.yyyy",
        105 => "dd-MM-yyyy",
        110 => "MM-dd-yyyy",
        111 => "yyyy/MM/dd",
        112 => "yyyyMMdd",
        126 | 127 => "yyyy-MM-ddTHH:mm:ss.FFFFFFF",
        _ => return Err(unsupported(format_args!("the style {number} of CONVERT"))),
    })
}

/// Text that is too long for its type is cut, as in a CAST or a variable.
pub fn cast(value: &Value, from: Ty, to: Ty, format: Option<&str>) -> Result<Value> {
    match (value, to, format) {
        (Value::Null, ..) => Ok(Value::Null),
        (_, Ty::Text(length), _) => {
            let styled = format.filter(|_| from.is_temporal()).and_then(|format| formatted(value, format));
            let Some(text) = styled.or_else(|| from.text(value)) else { return to.convert(value) };
            Ok(text.chars().take(length.unwrap_or(usize::MAX)).collect::<String>().into())
        }
        // Only the order of day and month can be in doubt.
        (Value::Text(text), _, Some(format)) if to.is_temporal() && format.starts_with("dd") => {
            let (day, time) = text.trim().split_once(' ').unwrap_or((text, "00:00"));
            let day = parse_moment_exact(day, &format.replace("dd", "d").replace("MM", "M"), Culture::invariant(), 1);
            let day = day.ok().flatten().and_then(|day| day.date);
            let day = day.ok_or_else(|| fault(format_args!("'{text}' is not a date in the style {format}.")))?;
            to.convert(&DateTime::from_ticks(day + Ty::Time.convert(&time.into())?.ticks().unwrap_or(0))?.into())
        }
        _ => to.convert(value),
    }
}

/// As a SQLite column of this type is to hold it.
pub fn stored(value: &Value, from: Ty, column: &str, ty: Ty) -> Result<Value> {
    let value = if ty.is_text() { cast(value, from, Ty::TEXT, None) } else { ty.convert(value) };
    match (value.map_err(|error| error.with_note(format_args!("for the column '{column}'")))?, ty) {
        (Value::Text(text), Ty::Text(Some(length))) if text.trim_end_matches(' ').chars().count() > length => {
            Err(fault(format_args!("String or binary data would be truncated in the column '{column}'.")))
        }
        (Value::Number(exact @ Number::Decimal(_)), _)
            if Number::Float(exact.to_f64()).to_decimal() != exact.to_decimal() =>
        {
            Err(fault(format_args!("SQLite cannot hold all the digits of {exact}, for the column '{column}'.")))
        }
        (value, _) if moment(&value).is_some() && !matches!(value, Value::Text(_) | Value::Number(_)) => {
            Ty::TEXT.convert(&value)
        }
        (value, _) => Ok(value),
    }
}

/// `operator` is one of `+-*/%`, and `ty` is the result's type.
pub fn arithmetic(operator: char, left: &Value, right: &Value, ty: Ty) -> Result<Value> {
    let overflow = || fault(format_args!("Arithmetic overflow error for data type {ty}."));
    let ty = match (ty, left, right) {
        (Ty::Any, Value::Text(_), Value::Text(_)) => Ty::TEXT,
        (Ty::Any, Value::Number(Number::Int(_)), Value::Number(Number::Int(_))) => Ty::Int,
        (Ty::Any, ..) => Ty::Float,
        _ => ty,
    };
    let operand = |value: &Value| match (ty, value) {
        (Ty::Decimal(..), Value::Number(_)) => Ok(value.clone()),
        _ => ty.convert(value),
    };
    let (left, right) = (operand(left)?, operand(right)?);
    if "/%".contains(operator) && right.as_f64().is_ok_and(|divisor| divisor == 0.0) {
        return Err(fault("Divide by zero error encountered."));
    }
    macro_rules! checked {
        ($left:expr, $right:expr) => {
            match operator {
                '+' => $left.checked_add($right),
                '-' => $left.checked_sub($right),
                '*' => $left.checked_mul($right),
                '/' => $left.checked_div($right),
                _ => $left.checked_rem($right),
            }
            .ok_or_else(overflow)?
        };
    }
    match (ty, operator) {
        (Ty::Text(_), '+') => Ok(format!("{}{}", left.as_text()?, right.as_text()?).into()),
        (Ty::Int, _) => Ok(checked!(left.as_i64()?, right.as_i64()?).into()),
        (Ty::Decimal(..), _) => {
            let exact = |value: &Value| {
                let exact = value.as_number()?.to_decimal().ok_or_else(overflow)?;
                Decimal::try_from_i128_with_scale(exact.units, exact.scale.into()).map_err(|_| overflow())
            };
            let result = checked!(exact(&left)?, exact(&right)?);
            ty.convert(&Number::exact(result.mantissa(), result.scale() as u8).into())
        }
        (Ty::Float, '+' | '-' | '*' | '/') => {
            let (left, right) = (left.as_f64()?, right.as_f64()?);
            let result = [left + right, left - right, left * right, left / right]["+-*/".find(operator).unwrap_or(0)];
            if result.is_finite() { Ok(result.into()) } else { Err(overflow()) }
        }
        (Ty::DateTime, '+' | '-') => {
            let (left, right) = (left.as_datetime()?.ticks(), right.as_datetime()?.ticks() - DAY_ZERO);
            Ok(DateTime::from_ticks(checked!(left, right))?.into())
        }
        _ => Err(fault(format_args!("The data type {ty} is invalid for the {operator} operator."))),
    }
}

/// Halves go away from zero. `decimals` may be negative.
pub fn round(value: &Value, decimals: i64) -> Result<Value> {
    let (number, step) = (value.as_number()?, 10_i128.pow((-decimals).clamp(0, 37) as u32));
    let scale = decimals.clamp(0, 18) as u8;
    let units = units_at(number, scale).map(|units| (units + units.signum() * (step / 2)) / step * step);
    Ok(units.map_or(value.clone(), |units| Number::exact(units, scale).into()))
}

/// `%` is any text, `_` any character, and `[a-c]` or `[^a-c]` one of a set.
pub fn like(text: &str, pattern: &str, escape: Option<char>) -> bool {
    enum Piece {
        Anything,
        /// Whether it is negated, and its ranges.
        Set(bool, Vec<(char, char)>),
    }
    let (mut pieces, mut rest) = (Vec::new(), pattern.chars());
    while let Some(next) = rest.next() {
        let only = |own: char| Piece::Set(false, vec![(own, own)]);
        pieces.push(match next {
            _ if Some(next) == escape => only(rest.next().unwrap_or(next)),
            '%' => Piece::Anything,
            '_' => Piece::Set(true, Vec::new()),
            '[' => {
                let inside: Vec<char> = rest.by_ref().take_while(|&own| own != ']').collect();
                let (mut ranges, mut set) = (Vec::new(), inside.strip_prefix(&['^']).unwrap_or(&inside));
                while let [first, '-', last, after @ ..] | [first @ last, after @ ..] = set {
                    ranges.push((*first, *last));
                    set = after;
                }
                Piece::Set(inside.starts_with(&['^']), ranges)
            }
            _ => only(next),
        });
    }
    let text: Vec<char> = text.chars().collect();
    let (mut at, mut piece, mut retry) = (0, 0, None);
    while at < text.len() {
        match (pieces.get(piece), retry) {
            (Some(Piece::Anything), _) => (piece, retry) = (piece + 1, Some((at, piece + 1))),
            (Some(Piece::Set(is_negated, ranges)), _)
                if ranges.iter().any(|&(first, last)| (first..=last).contains(&text[at])) != *is_negated =>
            {
                (at, piece) = (at + 1, piece + 1);
            }
            (None, _) if text[at..].iter().all(|&own| own == ' ') => return true,
            (_, Some((from, next))) => (at, piece, retry) = (from + 1, next, Some((from + 1, next))),
            (_, None) => return false,
        }
    }
    pieces[piece..].iter().all(|piece| matches!(piece, Piece::Anything))
}

/// The first argument of DATEADD, DATEDIFF and DATEPART.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Months(i64),
    Ticks(i64),
    DayOfYear,
    Weekday,
}

impl Part {
    pub const DAY: Self = Self::Ticks(TICKS_PER_DAY);
    const WEEK: Self = Self::Ticks(7 * TICKS_PER_DAY);

    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.to_lowercase().as_str() {
            "year" | "yy" | "yyyy" => Self::Months(12),
            "quarter" | "qq" | "q" => Self::Months(3),
            "month" | "mm" | "m" => Self::Months(1),
            "week" | "wk" | "ww" => Self::WEEK,
            "day" | "dd" | "d" => Self::DAY,
            "dayofyear" | "dy" | "y" => Self::DayOfYear,
            "weekday" | "dw" | "w" => Self::Weekday,
            "hour" | "hh" => Self::Ticks(TICKS_PER_HOUR),
            "minute" | "mi" | "n" => Self::Ticks(TICKS_PER_MINUTE),
            "second" | "ss" | "s" => Self::Ticks(TICKS_PER_SECOND),
            "millisecond" | "ms" => Self::Ticks(TICKS_PER_SECOND / 1_000),
            "microsecond" | "mcs" => Self::Ticks(10),
            _ => return Err(unsupported(format_args!("the date part {name}"))),
        })
    }

    pub fn add(self, count: i64, value: &Value) -> Result<Value> {
        let zoned = Ty::DateTimeOffset.convert(value)?.as_datetimezone()?;
        let moved = || match self {
            Self::Months(length) => {
                let months = Months::new(count.checked_mul(length)?.unsigned_abs().try_into().ok()?);
                let start = zoned.local().naive();
                let moved = if count < 0 { start.checked_sub_months(months) } else { start.checked_add_months(months) };
                DateTime::from_naive(moved?).ok()
            }
            _ => DateTime::from_ticks(zoned.local().ticks().checked_add(count.checked_mul(self.ticks())?)?).ok(),
        };
        let moved = moved().ok_or_else(|| fault("Adding a value to a date caused an overflow."))?;
        Ok(DateTimeZone::new(moved, zoned.offset_minutes().into())?.into())
    }

    fn ticks(self) -> i64 {
        if let Self::Ticks(ticks) = self { ticks } else { TICKS_PER_DAY }
    }

    /// How many of this part's boundaries are before it. Weeks start on Sunday.
    pub fn boundaries(self, at: DateTime) -> i64 {
        match self {
            Self::Months(length) => (i64::from(at.naive().year()) * 12 + i64::from(at.naive().month0())) / length,
            Self::WEEK => (at.ticks() + TICKS_PER_DAY) / self.ticks(),
            _ => at.ticks() / self.ticks(),
        }
    }

    pub fn of(self, at: DateTime) -> i64 {
        let (naive, weekday) = (at.naive(), at.naive().weekday().num_days_from_sunday());
        match self {
            Self::Months(12) => naive.year().into(),
            Self::Months(length) => i64::from(naive.month0()) / length + 1,
            Self::WEEK => ((naive.ordinal0() + 6 - weekday) / 7 + 1).into(),
            Self::DAY => naive.day().into(),
            Self::DayOfYear => naive.ordinal().into(),
            Self::Weekday => (weekday + 1).into(),
            Self::Ticks(TICKS_PER_HOUR) => naive.hour().into(),
            Self::Ticks(TICKS_PER_MINUTE) => naive.minute().into(),
            Self::Ticks(TICKS_PER_SECOND) => naive.second().into(),
            Self::Ticks(ticks) => at.ticks() % TICKS_PER_SECOND / ticks,
        }
    }
}
