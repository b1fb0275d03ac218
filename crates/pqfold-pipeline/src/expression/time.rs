//! Timestamps, which are strings.

use chrono::{Datelike, Months, Offset, TimeZone, Utc};
use chrono_tz::Tz;
use pqfold::{Error, Result};
use pqfold_culture::{
    Culture, Moment, ParsedMoment, TICKS_PER_DAY, TICKS_PER_HOUR, TICKS_PER_MINUTE, TICKS_PER_SECOND, format_moment,
    parse_moment,
};
use pqfold_eval::DateTime;
use windows_timezones::WindowsTimezone;

use super::functions::Call;
use crate::Json;

#[derive(Clone, Copy)]
pub struct Stamp {
    pub clock: DateTime,
    /// Otherwise it has no zone, and is spelt without `Z`.
    is_utc: bool,
}

/// As `utcNow()` spells it.
pub fn round_trip(time: chrono::DateTime<Utc>) -> String {
    format!("{}.{:07}Z", time.format("%Y-%m-%dT%H:%M:%S"), time.timestamp_subsec_nanos() / 100)
}

/// A timestamp with no zone is in UTC.
pub fn instant(text: &str) -> Option<chrono::DateTime<Utc>> {
    Some(Stamp::parse(text)?.clock.naive().and_utc())
}

impl Call<'_> {
    pub fn stamp(&self, at: usize) -> Result<Stamp> {
        self.given[at].as_str().and_then(Stamp::parse).ok_or_else(|| {
            self.wrong(at, "a timestamp").with_hint("write it as 2026-03-15T13:27:36Z, or with the month first")
        })
    }

    pub fn now(&self) -> Result<Stamp> {
        Ok(Stamp { clock: DateTime::from_naive(self.around.now().naive_utc())?, is_utc: true })
    }
}

impl Stamp {
    /// One with an offset becomes UTC.
    fn parse(text: &str) -> Option<Self> {
        let ParsedMoment { date, time, offset_minutes } = parse_moment(text, Culture::invariant(), 1)?;
        let ticks = date? + time.unwrap_or(0) - i64::from(offset_minutes.unwrap_or(0)) * TICKS_PER_MINUTE;
        Some(Self { clock: DateTime::from_ticks(ticks).ok()?, is_utc: offset_minutes.is_some() })
    }

    /// In the format that is the argument `at`, and in the locale after that.
    pub fn spelt(self, call: &Call, at: usize) -> Result<Json> {
        let format = if call.given.len() > at { call.text(at)? } else { "o" };
        let culture = match call.given.get(at + 1) {
            Some(_) => {
                Culture::named(call.text(at + 1)?).ok_or_else(|| call.wrong(at + 1, "a locale such as 'en-GB'"))?
            }
            None => Culture::en_us(),
        };
        let format = if ["o", "O"].contains(&format) { "yyyy-MM-ddTHH:mm:ss.fffffffK" } else { format };
        let format = if self.is_utc { with_utc_mark(format) } else { format.into() };
        let mut text = String::new();
        format_moment(Moment { ticks: self.clock.ticks(), offset_minutes: None }, &format, culture, &mut text)
            .map(|()| text.into())
            .map_err(|_| call.wrong(at, "a .NET format for dates"))
    }

    pub fn moved(self, count: i64, unit: &str) -> Result<Self> {
        let by_ticks =
            |length: i64| DateTime::from_ticks(self.clock.ticks().checked_add(count.checked_mul(length)?)?).ok();
        let by_months = |length: i64| {
            let (start, months) =
                (self.clock.naive(), Months::new(count.checked_mul(length)?.unsigned_abs().try_into().ok()?));
            DateTime::from_naive(if count < 0 {
                start.checked_sub_months(months)
            } else {
                start.checked_add_months(months)
            }?)
            .ok()
        };
        let moved = match unit.to_lowercase().as_str() {
            "second" => by_ticks(TICKS_PER_SECOND),
            "minute" => by_ticks(TICKS_PER_MINUTE),
            "hour" => by_ticks(TICKS_PER_HOUR),
            "day" => by_ticks(TICKS_PER_DAY),
            "week" => by_ticks(7 * TICKS_PER_DAY),
            "month" => by_months(1),
            "year" => by_months(12),
            _ => {
                return Err(Error::expression(format!("'{unit}' is not a unit of time."))
                    .with_hint("the units are Second, Minute, Hour, Day, Week, Month and Year"));
            }
        };
        Ok(Self { clock: moved.ok_or_else(|| Error::expression("The time is outside the years 1 to 9999."))?, ..self })
    }

    /// A time that occurs twice is the later one, as in .NET.
    pub fn in_zone(self, from: &str, to: &str) -> Result<Self> {
        let (clock, (source, target)) = (self.clock.naive(), (zone(from)?, zone(to)?));
        let offset = source.offset_from_local_datetime(&clock).latest().map(|offset| offset.fix().local_minus_utc());
        let offset = if self.is_utc { Some(0) } else { offset };
        let offset =
            offset.ok_or_else(|| Error::expression(format!("The clocks of '{from}' skip the time {clock}.")))?;
        let utc = self.moved((-offset).into(), "second")?;
        let offset = target.offset_from_utc_datetime(&utc.clock.naive()).fix().local_minus_utc();
        Ok(Self { is_utc: to.eq_ignore_ascii_case("UTC"), ..utc.moved(offset.into(), "second")? })
    }
}

/// `K` is `Z` for UTC.
fn with_utc_mark(format: &str) -> String {
    let (mut marked, mut quote, mut is_escaped) = (String::new(), None, false);
    for own in format.chars() {
        match (own, quote, std::mem::take(&mut is_escaped)) {
            (_, _, true) => {}
            ('\\', ..) => is_escaped = true,
            ('\'' | '"', None, _) => quote = Some(own),
            (_, Some(open), _) if own == open => quote = None,
            ('K', None, _) => {
                marked += "\\Z";
                continue;
            }
            _ => {}
        }
        marked.push(own);
    }
    marked
}

fn zone(name: &str) -> Result<Tz> {
    name.parse::<WindowsTimezone>().map_or(name, |zone| zone.tzdb_id()).parse().map_err(|_| {
        Error::expression(format!("There is no time zone '{name}'."))
            .with_hint("use a Windows name, such as 'Pacific Standard Time' or 'W. Europe Standard Time'")
    })
}

pub fn day(it: &Call) -> Result<Json> {
    let date = it.stamp(0)?.clock.naive();
    let number = match it.name {
        "dayOfMonth" => date.day(),
        "dayOfWeek" => date.weekday().num_days_from_sunday(),
        _ => date.ordinal(),
    };
    Ok(i64::from(number).into())
}

pub fn start_of(it: &Call) -> Result<Json> {
    let stamp = it.stamp(0)?;
    let (ticks, days) = (stamp.clock.ticks(), i64::from(stamp.clock.naive().day0()));
    let past = match it.name {
        "startOfHour" => ticks % TICKS_PER_HOUR,
        "startOfDay" => ticks % TICKS_PER_DAY,
        _ => ticks % TICKS_PER_DAY + days * TICKS_PER_DAY,
    };
    Stamp { clock: DateTime::from_ticks(ticks - past)?, ..stamp }.spelt(it, 1)
}
