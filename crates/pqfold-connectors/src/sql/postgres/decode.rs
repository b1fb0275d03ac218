//! PostgreSQL's binary forms as M values. What M cannot hold exactly is an error in its cell.

use std::fmt::Write;

use pqfold_culture::TICKS_PER_DAY;
use pqfold_eval::column::ColumnBuilder;
use pqfold_eval::{
    Binary, Date, DateTime, DateTimeZone, Decimal, Duration, Error, Lazy, List, Number, Result, Time, Value, record,
};
use pqfold_sql::{SqlColumn, Storage};
use tokio_postgres::types::{FromSql, Kind, Type};

use crate::sql::driver::conform;

/// The ticks of 2000-01-01, where dates count from.
const EPOCH: i64 = 730_119 * TICKS_PER_DAY;
const AS_TEXT: &str = "read the column as text with a native query or a view, or replace the error";

/// A cell's bytes, of any type.
pub struct Raw<'a>(pub Option<&'a [u8]>);

type Fault = Box<dyn std::error::Error + Sync + Send>;

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(_: &Type, bytes: &'a [u8]) -> Result<Self, Fault> {
        Ok(Self(Some(bytes)))
    }

    fn from_sql_null(_: &Type) -> Result<Self, Fault> {
        Ok(Self(None))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

pub enum Wire {
    Bool,
    Int2,
    Int4,
    Int8,
    Oid,
    Float4,
    Float8,
    Numeric,
    Text,
    Jsonb,
    Uuid,
    Bytes,
    Date,
    Time,
    Timestamp,
    TimestampTz,
    Interval,
    Array(Box<Wire>),
    Unknown,
}

impl Wire {
    pub fn of(ty: &Type) -> Self {
        match *ty {
            Type::BOOL => Self::Bool,
            Type::INT2 => Self::Int2,
            Type::INT4 => Self::Int4,
            Type::INT8 => Self::Int8,
            Type::OID => Self::Oid,
            Type::FLOAT4 => Self::Float4,
            Type::FLOAT8 => Self::Float8,
            Type::NUMERIC => Self::Numeric,
            Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME | Type::JSON | Type::XML => Self::Text,
            Type::JSONB => Self::Jsonb,
            Type::UUID => Self::Uuid,
            Type::BYTEA => Self::Bytes,
            Type::DATE => Self::Date,
            Type::TIME => Self::Time,
            Type::TIMESTAMP => Self::Timestamp,
            Type::TIMESTAMPTZ => Self::TimestampTz,
            Type::INTERVAL => Self::Interval,
            _ => match ty.kind() {
                Kind::Array(item) => match Self::of(item) {
                    Self::Unknown => Self::Unknown,
                    item => Self::Array(Box::new(item)),
                },
                _ => Self::Unknown,
            },
        }
    }

    #[inline]
    pub fn value(&self, bytes: Option<&[u8]>) -> Result<Value> {
        let Some(mut bytes) = bytes else { return Ok(Value::Null) };
        let bytes = &mut bytes;
        Ok(match self {
            Self::Bool => (take(bytes)? != [0]).into(),
            Self::Int2 => i64::from(i16::from_be_bytes(take(bytes)?)).into(),
            Self::Int4 => int4(bytes)?.into(),
            Self::Int8 => int8(bytes)?.into(),
            Self::Oid => u32::from_be_bytes(take(bytes)?).into(),
            Self::Float4 => f64::from(f32::from_be_bytes(take(bytes)?)).into(),
            Self::Float8 => f64::from_be_bytes(take(bytes)?).into(),
            Self::Numeric => numeric(bytes)?.into(),
            Self::Text => str::from_utf8(bytes).map_err(|_| malformed())?.into(),
            // The first byte is the version of the format.
            Self::Jsonb => Self::Text.value(bytes.get(1..))?,
            Self::Uuid => uuid::Uuid::from_bytes(take(bytes)?).to_string().into(),
            Self::Bytes => Binary::new(bytes.to_vec()).into(),
            Self::Date => {
                Date::from_ticks(moment(i64::from(int4(bytes)?).saturating_mul(TICKS_PER_DAY))?.ticks())?.into()
            }
            Self::Time => Time::from_ticks(int8(bytes)?.saturating_mul(10))?.into(),
            Self::Timestamp => moment(int8(bytes)?.saturating_mul(10))?.into(),
            Self::TimestampTz => DateTimeZone::new(moment(int8(bytes)?.saturating_mul(10))?, 0)?.into(),
            Self::Interval => interval(int8(bytes)?, int4(bytes)?, int4(bytes)?)?.into(),
            Self::Array(item) => array(item, bytes)?,
            Self::Unknown => {
                return Err(Error::data_source("The server sent a type that we cannot read.").with_hint(AS_TEXT));
            }
        })
    }
}

/// Reads the cells of one column.
pub struct Cells<'c> {
    column: &'c SqlColumn,
    wire: Wire,
    /// Whether the server sends the column's own type, so that no value needs a check.
    is_expected: bool,
}

impl<'c> Cells<'c> {
    pub fn new((column, wire): (&'c SqlColumn, Wire)) -> Self {
        let is_expected = match (&wire, column.storage) {
            (Wire::Text, _) => column.ty.kind() == pqfold_eval::Kind::Text,
            (Wire::Int4 | Wire::Int8, Storage::Integer) | (Wire::Timestamp, Storage::DateTime) => true,
            (Wire::Float8 | Wire::Numeric, Storage::Float | Storage::Decimal { .. }) => true,
            _ => false,
        };
        Self { column, wire, is_expected }
    }

    #[inline(always)]
    pub fn push(&self, cell: Option<&[u8]>, out: &mut ColumnBuilder) {
        let Some(bytes) = cell.filter(|_| self.is_expected) else { return self.push_checked(cell, out) };
        match (&self.wire, <[u8; 8]>::try_from(bytes)) {
            (Wire::Int8, Ok(word)) => out.push_value(i64::from_be_bytes(word)),
            (Wire::Int4, _) if let Ok(word) = bytes.try_into() => out.push_value(i64::from(i32::from_be_bytes(word))),
            (Wire::Float8, Ok(word)) => out.push_value(f64::from_be_bytes(word)),
            (Wire::Text, _) if let Ok(text) = str::from_utf8(bytes) => out.push_text(text),
            (Wire::Timestamp, Ok(word)) if let Ok(at) = moment(i64::from_be_bytes(word).saturating_mul(10)) => {
                out.push_value(at)
            }
            (Wire::Numeric, _) if let Some(float) = short_fraction(bytes) => out.push_value(float),
            _ => self.push_checked(cell, out),
        }
    }

    #[inline(never)]
    fn push_checked(&self, cell: Option<&[u8]>, out: &mut ColumnBuilder) {
        out.push(self.wire.value(cell).and_then(|value| conform(value, self.column)));
    }
}

/// What [`numeric`] gives for a number below 10^8 with one to four decimals, as most amounts are.
#[inline]
fn short_fraction(bytes: &[u8]) -> Option<f64> {
    let &[0, count @ 1..=3, high, low, sign @ (0 | 0x40), 0, _, _, ref digits @ ..] = bytes else { return None };
    let digits = digits.as_chunks().0.iter().map(|digit| i64::from(u16::from_be_bytes(*digit)));
    (digits.len() == usize::from(count) && i16::from_be_bytes([high, low]) == i16::from(count) - 2).then(|| {
        let units = digits.fold(0, |units, digit| units * 10_000 + digit);
        (if sign == 0 { units } else { -units }) as f64 / 1e4
    })
}

#[cold]
fn malformed() -> Error {
    Error::data_source("The server sent a malformed value.")
}

#[inline]
fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().ok_or_else(malformed)?;
    *bytes = rest;
    Ok(*first)
}

#[inline]
fn int4(bytes: &mut &[u8]) -> Result<i32> {
    take(bytes).map(i32::from_be_bytes)
}

#[inline]
fn int8(bytes: &mut &[u8]) -> Result<i64> {
    take(bytes).map(i64::from_be_bytes)
}

#[inline]
fn moment(since_epoch: i64) -> Result<DateTime> {
    DateTime::from_ticks(EPOCH.saturating_add(since_epoch)).map_err(|_| {
        Error::data_format("The date is infinite, or lies outside the years 1 to 9999.").with_hint(AS_TEXT)
    })
}

fn interval(microseconds: i64, days: i32, months: i32) -> Result<Duration> {
    let ticks = i128::from(microseconds) * 10 + i128::from(days) * i128::from(TICKS_PER_DAY);
    let duration = Duration::checked(ticks.try_into().ok())?;
    if months != 0 {
        return Err(Error::data_format("The interval has months, whose length a duration cannot leave open.")
            .with_detail(record!["Months" => months, "Duration" => duration])
            .with_hint(AS_TEXT));
    }
    Ok(duration)
}

/// Digits in base 10,000, of which the first has the power `weight`.
#[inline]
fn numeric(bytes: &mut &[u8]) -> Result<Number> {
    let [count, weight, sign, _] = [take(bytes)?, take(bytes)?, take(bytes)?, take(bytes)?].map(i16::from_be_bytes);
    let digits = bytes.as_chunks().0.iter().map(|digit| u16::from_be_bytes(*digit));
    let is_negative = match sign as u16 {
        0xC000 => return Ok(Number::Float(f64::NAN)),
        0xD000 => return Ok(Number::Float(f64::INFINITY)),
        0xF000 => return Ok(Number::Float(f64::NEG_INFINITY)),
        sign => sign != 0,
    };
    let exponent = 4 * (i32::from(weight) + 1 - i32::from(count));
    if digits.len() > 5 || !(-36..=16).contains(&exponent) {
        return long_numeric(digits, weight.into(), is_negative);
    }
    let units = digits.fold(0, |units, digit| units * 10_000 + i128::from(digit)) * 10_i128.pow(exponent.max(0) as u32);
    Ok(Number::exact(if is_negative { -units } else { units }, (-exponent).max(0) as u8))
}

#[cold]
fn long_numeric(digits: impl Iterator<Item = u16>, weight: isize, is_negative: bool) -> Result<Number> {
    let mut all = "0000".repeat((-weight - 1).max(0) as usize);
    digits.for_each(|digit| _ = write!(all, "{digit:04}"));
    let point = 4 * (weight + 1).max(0) as usize;
    all.push_str(&"0".repeat(point.saturating_sub(all.len())));
    let (whole, fraction) = (all[..point].trim_start_matches('0'), all[point..].trim_end_matches('0'));
    let text = format!("{}{whole:0>1}.{fraction}", if is_negative { "-" } else { "" });
    let text = text.trim_end_matches('.');
    let as_double = || text.parse().ok().filter(|float: &f64| float.to_string() == text).map(Number::Float);
    Decimal::parse(text)
        .map(Number::from)
        .or_else(as_double)
        .ok_or_else(|| Error::data_format("The number has more than 38 digits.").with_detail(text).with_hint(AS_TEXT))
}

fn array(item: &Wire, bytes: &mut &[u8]) -> Result<Value> {
    const MOST_DIMENSIONS: i32 = 6;
    let (dimensions, _has_nulls, _item_type) = (int4(bytes)?, int4(bytes)?, int4(bytes)?);
    let mut length = |_| Ok([int4(bytes)?, int4(bytes)?][0]);
    let lengths = (0..dimensions.min(MOST_DIMENSIONS)).map(&mut length).collect::<Result<Vec<i32>>>()?;
    items(item, if lengths.is_empty() { &[0] } else { &lengths }, bytes)?.into_value()
}

fn items(item: &Wire, lengths: &[i32], bytes: &mut &[u8]) -> Result<Lazy> {
    if let [length, inner @ ..] = lengths {
        return Ok(List::new((0..*length).map(|_| items(item, inner, bytes)).collect::<Result<_>>()?).into());
    }
    let Ok(len) = usize::try_from(int4(bytes)?) else { return Ok(Lazy::default()) };
    Ok(Lazy::from_result(item.value(Some(bytes.split_off(..len).ok_or_else(malformed)?))))
}
