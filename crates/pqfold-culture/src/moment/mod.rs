//! Dates and times to text and back.

mod calendar;
mod clock;
mod format;
mod free_form;
mod iso;
mod parse_exact;
mod pattern;
mod umm_al_qura;
mod words;

pub use format::format_moment;
pub use iso::parse_usual_iso;
pub use parse_exact::parse_moment_exact;

use crate::ticks::TICKS_PER_DAY;
use crate::{Calendar, Culture};
use calendar::Date;

/// A date and time to be written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// The wall clock, since 0001-01-01.
    pub ticks: i64,
    pub offset_minutes: Option<i16>,
}

/// The parts that a text gave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ParsedMoment {
    /// The ticks of midnight.
    pub date: Option<i64>,
    /// The ticks since midnight.
    pub time: Option<i64>,
    pub offset_minutes: Option<i16>,
}

impl ParsedMoment {
    /// `day` counts from 0001-01-01. A time whose fraction rounded up to midnight moves it on.
    fn new(day: Option<i32>, time: Option<i64>, offset_minutes: Option<i16>) -> Option<Self> {
        let day = day.map(|day| day + i32::from(time == Some(TICKS_PER_DAY)));
        let is_valid = day.map_or(time.is_some(), |day| day <= calendar::LAST_DAY);
        let date = day.map(|day| i64::from(day) * TICKS_PER_DAY);
        is_valid.then_some(Self { date, time: time.map(|time| time % TICKS_PER_DAY), offset_minutes })
    }
}

/// Reads a date, a time or both in any shape that .NET's `DateTime.Parse` knows, or in ISO 8601's compact shapes.
///
/// Two, four or six digits alone are a time. A date without a year falls in `current_year`.
pub fn parse_moment(text: &str, culture: &Culture, current_year: i32) -> Option<ParsedMoment> {
    let text = text.trim();
    if let Some(parsed) = iso::parse(text) {
        return Some(parsed);
    }
    let as_written = || free_form::parse(text, culture, current_year);
    let as_dotted_time = || parse_dotted_time(text, culture);
    // Where dots separate both, "10.12" is a date before it is a time.
    match (culture.time_separator, culture.date_separator) {
        ('.', ".") => as_written().or_else(as_dotted_time),
        ('.', _) => as_dotted_time().or_else(as_written),
        _ => as_written(),
    }
}

/// Like [`parse_moment`] for a caller that needs a date: one is always present, and four digits alone are a year.
pub fn parse_date(text: &str, culture: &Culture, current_year: i32) -> Option<ParsedMoment> {
    let text = text.trim();
    if text.len() == 4 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        let day = Calendar::Gregorian.day_number(Date { year: text.parse().ok()?, month: 1, day: 1 })?;
        return ParsedMoment::new(Some(day), None, None);
    }
    parse_moment(text, culture, current_year).filter(|parsed| parsed.date.is_some())
}

/// Like [`parse_moment`] for a caller that needs a time, so that "10.12" is one wherever dots separate times.
pub fn parse_time(text: &str, culture: &Culture, current_year: i32) -> Option<ParsedMoment> {
    parse_dotted_time(text.trim(), culture).or_else(|| parse_moment(text, culture, current_year))
}

fn parse_dotted_time(text: &str, culture: &Culture) -> Option<ParsedMoment> {
    let formats: &[&str] = if culture.time_separator == '.' { &["H.mm.ss", "H.mm"] } else { &[] };
    // No year is used, since the formats have no date.
    formats.iter().find_map(|format| parse_moment_exact(text, format, culture, 1).ok()?)
}
