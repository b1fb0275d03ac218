//! SQLite's declared types and loosely typed cells, as M's.

use chrono::{Datelike, NaiveDate, NaiveTime, Timelike};
use pqfold_culture::{ParsedMoment, TICKS_PER_DAY, TICKS_PER_SECOND, parse_moment};
use pqfold_eval::column::ColumnBuilder;
use pqfold_eval::{Binary, Culture, Date, DateTime, DateTimeZone, Error, Kind, Text, Time, Value};
use pqfold_sql::dialect::Sqlite;
use pqfold_sql::{SqlColumn, Storage};
use rusqlite::types::ValueRef;

/// Names that SQL Server has keep their meaning, and the rest follow SQLite's rules of affinity. All integers and
/// floats have 64 bits here, whatever they are called.
pub fn column(name: Text, declared: &str, nullable: bool) -> SqlColumn {
    SqlColumn { may_be_unreadable: true, ..SqlColumn::declared(name, declared, nullable, standard_name) }
}

/// A view's column, from its types in the first and the last part of a union. SQLite says BLOB if parts disagree.
pub fn of_view(first: &SqlColumn, last: &SqlColumn) -> SqlColumn {
    let declared = match (first.ty.kind(), last.ty.kind()) {
        (Kind::Binary, Kind::Any) => "",
        (_, Kind::Any) => return first.clone(),
        (Kind::Number, Kind::Number) if first.storage != last.storage => "numeric",
        (Kind::Date, Kind::DateTime) | (Kind::DateTime, Kind::Date) => "datetime",
        (own, other) if own == other => return first.clone(),
        _ => "",
    };
    column(first.name.clone(), declared, true)
}

fn standard_name(base: &str) -> &str {
    let has = |parts: &[&str]| parts.iter().any(|part| base.contains(part));
    match base {
        "timestamp" => "datetime2",
        small @ ("tinyint" | "smallint") => small,
        _ if has(&["int"]) => "bigint",
        _ if has(&["char", "clob", "text"]) => "nvarchar",
        _ if has(&["blob"]) => "varbinary",
        _ if has(&["real", "floa", "doub"]) => "float",
        other => other,
    }
}

#[inline(always)]
pub fn cell(cell: &ValueRef, column: &SqlColumn, out: &mut ColumnBuilder) {
    match (column.storage, cell) {
        (_, ValueRef::Null) => out.push_value(Value::Null),
        (Storage::Integer, ValueRef::Integer(whole)) => out.push_value(*whole),
        (Storage::Float, ValueRef::Real(float)) => out.push_value(*float),
        (Storage::Text, ValueRef::Text(bytes)) if let Ok(text) = str::from_utf8(bytes) => out.push_text(text),
        (Storage::Decimal { scale, .. }, ValueRef::Real(float)) => out.push_value(without_noise(*float, scale)),
        (Storage::DateTime, ValueRef::Text(bytes)) if let Some(datetime) = usual_datetime(bytes) => {
            out.push_value(datetime)
        }
        _ => push_converted(cell, column, out),
    }
}

#[inline(never)]
fn push_converted(&cell: &ValueRef, column: &SqlColumn, out: &mut ColumnBuilder) {
    out.push(convert(cell, column).ok_or_else(|| mismatch(cell, column)));
}

/// As SQLite's own `datetime` spells one.
#[inline]
pub fn usual_datetime(bytes: &[u8]) -> Option<DateTime> {
    let [_, _, _, _, b'-', _, _, b'-', _, _, b' ', _, _, b':', _, _, b':', _, _] = bytes else { return None };
    let number = |at: usize| {
        let [tens, ones] = [bytes[at], bytes[at + 1]].map(|digit| u32::from(digit.wrapping_sub(b'0')));
        (tens < 10 && ones < 10).then_some(tens * 10 + ones)
    };
    let date = NaiveDate::from_ymd_opt((number(0)? * 100 + number(2)?) as i32, number(5)?, number(8)?)?;
    let seconds = NaiveTime::from_hms_opt(number(11)?, number(14)?, number(17)?)?.num_seconds_from_midnight();
    let days = i64::from(date.num_days_from_ce() - 1);
    DateTime::from_ticks(days * TICKS_PER_DAY + i64::from(seconds) * TICKS_PER_SECOND).ok()
}

pub fn convert(cell: ValueRef, column: &SqlColumn) -> Option<Value> {
    match (column.storage, cell) {
        (Storage::Logical, ValueRef::Integer(whole)) => Some((whole != 0).into()),
        (Storage::Float | Storage::Decimal { .. }, ValueRef::Integer(whole)) => Some(whole.into()),
        (Storage::Decimal { scale, .. }, ValueRef::Real(float)) => Some(without_noise(float, scale).into()),
        (Storage::Other, _) => Some(as_stored(cell)).filter(|value| column.ty.assertion().admits(value.kind())),
        // What the `sqlite3` program stores for an empty field of a CSV file.
        (_, ValueRef::Text(b"")) => column.ty.nullable.then_some(Value::Null),
        (Storage::Logical, ValueRef::Text(bytes)) => {
            str::from_utf8(bytes).ok()?.to_lowercase().parse::<bool>().ok().map(Value::from)
        }
        (Storage::Time, ValueRef::Text(bytes)) => match parse(bytes)? {
            ParsedMoment { date: None, time, offset_minutes: None } => Time::from_ticks(time?).ok().map(Value::from),
            _ => None,
        },
        (Storage::Date | Storage::DateTime | Storage::DateTimeZone, ValueRef::Text(bytes)) if is_iso(bytes) => {
            let ParsedMoment { date, time, offset_minutes } = parse(bytes)?;
            let local = DateTime::from_ticks(date? + time.unwrap_or(0)).ok()?;
            match (column.storage, offset_minutes.unwrap_or(0)) {
                (Storage::DateTimeZone, offset) => DateTimeZone::new(local, offset.into()).ok().map(Value::from),
                (Storage::DateTime, 0) => Some(local.into()),
                (Storage::Date, _) => Date::from_ticks(date?).ok().map(Value::from),
                _ => None,
            }
        }
        _ => None,
    }
}

fn parse(bytes: &[u8]) -> Option<ParsedMoment> {
    parse_moment(str::from_utf8(bytes).ok()?, Culture::invariant(), 1)
}

/// Only the spellings that folding's bounds allow for: an ISO date, and then a time on the 24-hour clock.
fn is_iso(bytes: &[u8]) -> bool {
    match bytes {
        [_, _, _, _, b'-', _, _, b'-', _, b'0'..=b'9'] => true,
        [_, _, _, _, b'-', _, _, b'-', _, b'0'..=b'9', b' ' | b'T', time @ ..] => {
            matches!(time, [b'0'..=b'9', b':', _, b'0'..=b'9', ..] | [b'0'..=b'9', _, b':', _, b'0'..=b'9', ..])
                && time.iter().all(|byte| matches!(byte, b'0'..=b'9' | b':' | b'.' | b'+' | b'-' | b' ' | b'Z'))
        }
        _ => false,
    }
}

/// Arithmetic in SQL leaves 0.30000000000000004 where a real decimal column would hold 0.3.
#[inline]
fn without_noise(float: f64, scale: u8) -> f64 {
    let factor =
        [1.0, 1e1, 1e2, 1e3, 1e4].get(usize::from(scale)).copied().unwrap_or_else(|| 10_f64.powi(scale.into()));
    // Most have none, which a cast shows sooner than rounding does.
    if (float.abs() * factor + 0.5) as i64 as f64 / factor == float.abs() {
        return float;
    }
    // With no digit to round away, scaling up and down would only change the last bit.
    let rounded = if (float * factor).abs() < 2_f64.powi(53) { (float * factor).round() / factor } else { float };
    if (rounded - float).abs() <= Sqlite::DECIMAL_NOISE * float.abs() { rounded } else { float }
}

pub fn as_stored(cell: ValueRef) -> Value {
    match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(whole) => whole.into(),
        ValueRef::Real(float) => float.into(),
        ValueRef::Text(bytes) => str::from_utf8(bytes).map_or_else(|_| Binary::new(bytes.to_vec()).into(), Value::from),
        ValueRef::Blob(bytes) => Binary::new(bytes.to_vec()).into(),
    }
}

#[cold]
fn mismatch(cell: ValueRef, column: &SqlColumn) -> Error {
    let hint = match column.ty.kind() {
        Kind::Date | Kind::DateTimeZone => {
            "store dates as ISO text, such as 2024-01-31, or declare the column TEXT and convert it in M"
        }
        Kind::DateTime => {
            "store ISO text such as 2024-01-31 09:30:00; a column with offsets is declared DATETIMEOFFSET"
        }
        _ => "correct the value, or the column's declared type",
    };
    let message = format!(
        "The column '{}' is declared as {}, and holds another kind of value.",
        column.name,
        column.ty.to_non_nullable()
    );
    Error::data_format(message).with_detail(as_stored(cell)).with_hint(hint)
}
