//! Dates and times, as ticks of 100 ns since 0001-01-01.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};
use pqfold_culture::{TICKS_PER_DAY, TICKS_PER_MINUTE, TICKS_PER_SECOND};

use crate::{Error, Kind, Result, Value};

/// The ticks at which the year 10000 would begin.
const END: i64 = 3_652_059 * TICKS_PER_DAY;

macro_rules! ticks {
    ($($name:ident),*) => {
        $(
            #[doc = concat!("A value of [`Kind::", stringify!($name), "`].")]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $name(i64);

            impl $name {
                /// In units of 100 ns. Dates count from the start of the year 1.
                #[inline]
                pub fn ticks(self) -> i64 {
                    self.0
                }
            }
        )*

        impl Value {
            /// The inverse of [`Value::ticks`], for ticks that are known to be in range.
            #[inline]
            pub fn from_ticks(kind: Kind, ticks: i64) -> Value {
                match kind {
                    $(Kind::$name => Value::$name($name(ticks)),)*
                    _ => Value::Null,
                }
            }
        }
    };
}

ticks!(Date, Time, DateTime, Duration);

impl Error {
    /// A date, time or duration would lie outside the range of its kind.
    pub fn unrepresentable(kind: Kind) -> Self {
        Error::expression(format!(
            "The {} operation failed because the resulting value falls outside the range of allowed values.",
            kind.title()
        ))
    }
}

impl Date {
    /// The day that holds these ticks.
    #[inline]
    pub fn from_ticks(ticks: i64) -> Result<Self> {
        if (0..END).contains(&ticks) {
            Ok(Self(ticks - ticks % TICKS_PER_DAY))
        } else {
            Err(Error::unrepresentable(Kind::Date))
        }
    }

    /// Fails for a day that does not exist.
    pub fn from_ymd(year: i32, month: i32, day: i32) -> Result<Self> {
        NaiveDate::from_ymd_opt(year, month as u32, day as u32)
            .map_or_else(|| Err(Error::unrepresentable(Kind::Date)), Self::from_naive)
    }

    /// Fails outside the years 1 to 9999.
    #[inline]
    pub fn from_naive(date: NaiveDate) -> Result<Self> {
        Self::from_ticks(i64::from(date.num_days_from_ce() - 1).saturating_mul(TICKS_PER_DAY))
    }

    /// As chrono's type.
    #[inline]
    pub fn naive(self) -> NaiveDate {
        NaiveDate::from_num_days_from_ce_opt((self.0 / TICKS_PER_DAY) as i32 + 1).unwrap_or_default()
    }

    /// The start of the day.
    pub fn midnight(self) -> DateTime {
        DateTime(self.0)
    }

    /// That time on this day.
    pub fn at(self, time: Time) -> Result<DateTime> {
        DateTime::from_ticks(self.0 + time.0)
    }
}

impl Time {
    /// The end of the day, `#time(24, 0, 0)`, is a time too.
    pub fn from_ticks(ticks: i64) -> Result<Self> {
        if (0..=TICKS_PER_DAY).contains(&ticks) { Ok(Self(ticks)) } else { Err(Error::unrepresentable(Kind::Time)) }
    }

    /// The time of day, with any whole days left out.
    pub fn wrapping(ticks: i128) -> Self {
        Self(ticks.rem_euclid(TICKS_PER_DAY.into()) as i64)
    }

    /// Cuts it to 100 ns.
    pub fn from_naive(time: NaiveTime) -> Self {
        let seconds = i64::from(time.num_seconds_from_midnight());
        Self(seconds * TICKS_PER_SECOND + i64::from(time.nanosecond().min(999_999_999) / 100))
    }

    /// As chrono's type.
    pub fn naive(self) -> NaiveTime {
        NaiveTime::MIN + TimeDelta::nanoseconds(self.0 * 100)
    }
}

impl DateTime {
    /// The start of 1970.
    pub const UNIX_EPOCH: DateTime = DateTime(719_162 * TICKS_PER_DAY);
    /// The end of 9999.
    pub const MAX: DateTime = DateTime(END - 1);

    /// Fails outside the years 1 to 9999.
    #[inline]
    pub fn from_ticks(ticks: i64) -> Result<Self> {
        if (0..END).contains(&ticks) { Ok(Self(ticks)) } else { Err(Error::unrepresentable(Kind::DateTime)) }
    }

    /// Cuts it to 100 ns, and fails outside the years 1 to 9999.
    pub fn from_naive(datetime: NaiveDateTime) -> Result<Self> {
        Date::from_naive(datetime.date())?.at(Time::from_naive(datetime.time()))
    }

    /// As chrono's type.
    pub fn naive(self) -> NaiveDateTime {
        self.date().naive().and_time(self.time().naive())
    }

    /// Its day.
    #[inline]
    pub fn date(self) -> Date {
        Date(self.0 - self.0 % TICKS_PER_DAY)
    }

    /// Its time of day.
    #[inline]
    pub fn time(self) -> Time {
        Time(self.0 % TICKS_PER_DAY)
    }
}

impl Duration {
    /// From units of 100 ns.
    pub fn from_ticks(ticks: i64) -> Self {
        Self(ticks)
    }

    /// `None` is an overflow.
    pub fn checked(ticks: Option<i64>) -> Result<Self> {
        ticks.map(Self).ok_or_else(|| Error::unrepresentable(Kind::Duration))
    }

    /// Rounds to the nearest tick.
    pub fn from_f64_ticks(ticks: f64) -> Result<Self> {
        Self::checked((ticks.abs() < i64::MAX as f64).then(|| ticks.round() as i64))
    }
}

/// A wall-clock time and its offset from UTC. Two are equal when they are the same instant.
#[derive(Clone, Copy, Debug)]
pub struct DateTimeZone {
    local: DateTime,
    offset_minutes: i16,
}

impl DateTimeZone {
    /// Fails for an offset of more than 14 hours.
    pub fn new(local: DateTime, offset_minutes: i64) -> Result<Self> {
        match offset_minutes.unsigned_abs() <= 14 * 60 {
            true => Ok(Self { local, offset_minutes: offset_minutes as i16 }),
            false => Err(Error::unrepresentable(Kind::DateTimeZone)),
        }
    }

    /// An instant, as the clocks at that offset show it.
    pub fn from_utc_ticks(ticks: i64, offset_minutes: i64) -> Result<Self> {
        let local = ticks.saturating_add(offset_minutes.saturating_mul(TICKS_PER_MINUTE));
        Self::new(DateTime::from_ticks(local)?, offset_minutes)
    }

    /// The wall-clock time.
    pub fn local(self) -> DateTime {
        self.local
    }

    /// East of UTC is positive.
    pub fn offset_minutes(self) -> i16 {
        self.offset_minutes
    }

    /// The ticks of the same instant in UTC.
    pub fn utc_ticks(self) -> i64 {
        self.local.0 - i64::from(self.offset_minutes) * TICKS_PER_MINUTE
    }

    /// Another wall-clock time at the same offset.
    pub fn with_local(self, local: DateTime) -> Self {
        Self { local, ..self }
    }
}
