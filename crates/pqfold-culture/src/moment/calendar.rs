//! Between day numbers, which count from 0001-01-01, and a calendar's years, months and days.

use chrono::{Datelike, NaiveDate};

use super::umm_al_qura;
use crate::Calendar;

/// 9999-12-31.
pub(super) const LAST_DAY: i32 = 3_652_058;

const BUDDHIST_YEARS_AHEAD: u32 = 543;

#[derive(Clone, Copy)]
pub(super) struct Date {
    pub year: u32,
    pub month: u32,
    pub day: u32,
}

/// 0 is Sunday.
pub(super) fn weekday(day_number: i32) -> usize {
    (day_number + 1).rem_euclid(7) as usize
}

impl Calendar {
    pub(super) fn date(self, day_number: i32) -> Option<Date> {
        if !(0..=LAST_DAY).contains(&day_number) {
            return None;
        }
        match self {
            Self::Gregorian => {
                let date = NaiveDate::from_num_days_from_ce_opt(day_number + 1)?;
                Some(Date { year: date.year_ce().1, month: date.month(), day: date.day() })
            }
            Self::UmmAlQura => umm_al_qura::date(day_number),
            Self::ThaiBuddhist => {
                Self::Gregorian.date(day_number).map(|date| Date { year: date.year + BUDDHIST_YEARS_AHEAD, ..date })
            }
        }
    }

    #[inline]
    pub(super) fn day_number(self, date: Date) -> Option<i32> {
        match self {
            Self::Gregorian => {
                let year = i32::try_from(date.year).ok().filter(|year| (1..=9999).contains(year))?;
                Some(NaiveDate::from_ymd_opt(year, date.month, date.day)?.num_days_from_ce() - 1)
            }
            Self::UmmAlQura => umm_al_qura::day_number(date),
            Self::ThaiBuddhist => {
                Self::Gregorian.day_number(Date { year: date.year.checked_sub(BUDDHIST_YEARS_AHEAD)?, ..date })
            }
        }
    }

    /// Gives a two-digit year its century, as current versions of Windows do.
    pub(super) fn full_year(self, two_digits: u32) -> u32 {
        let latest = match self {
            Self::Gregorian => 2049,
            Self::UmmAlQura => 1451,
            Self::ThaiBuddhist => 2572,
        };
        latest - (latest - two_digits) % 100
    }

    /// This calendar's year in the middle of a Gregorian one.
    pub(super) fn year_during(self, gregorian_year: i32) -> Option<u32> {
        let midyear = Date { year: u32::try_from(gregorian_year).ok()?, month: 7, day: 1 };
        Some(self.date(Self::Gregorian.day_number(midyear)?)?.year)
    }
}
