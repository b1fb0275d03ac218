//! The unit of time: a tick is 100 nanoseconds.

pub const TICKS_PER_SECOND: i64 = 10_000_000;
pub const TICKS_PER_MINUTE: i64 = 60 * TICKS_PER_SECOND;
pub const TICKS_PER_HOUR: i64 = 60 * TICKS_PER_MINUTE;
pub const TICKS_PER_DAY: i64 = 24 * TICKS_PER_HOUR;

/// How many decimal places of a second a tick resolves.
pub(crate) const FRACTION_DIGITS: usize = 7;

/// Ticks since midnight, if a 24-hour clock can show this time.
#[inline]
pub(crate) fn clock_ticks(hour: u32, minute: u32, second: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60).then(|| i64::from(hour * 3600 + minute * 60 + second) * TICKS_PER_SECOND)
}

/// The ticks in the ASCII digits after a second's decimal point, rounded to the nearest.
pub(crate) fn fraction_ticks(digits: &str) -> i64 {
    let digit = |place: usize| digits.as_bytes().get(place).map_or(0, |byte| i64::from(byte - b'0'));
    (0..FRACTION_DIGITS).fold(0, |ticks, place| ticks * 10 + digit(place)) + i64::from(digit(FRACTION_DIGITS) >= 5)
}
