//! ISO 8601, with or without its separators. It means the same in every culture.

use super::ParsedMoment;
use super::calendar::Date;
use super::clock::read_offset;
use crate::Calendar;
use crate::text::Cursor;
use crate::ticks::{TICKS_PER_DAY, clock_ticks, fraction_ticks};

/// `2026-01-31`, alone or with `10:00:00` after a blank or a `T`: the shape of nearly every cell, read in one go.
#[inline]
pub fn parse_usual_iso(text: &str) -> Option<ParsedMoment> {
    /// The three pairs of digits in `00-00-00`.
    #[inline]
    fn pairs(bytes: [u8; 8], separator: u8) -> Option<[u32; 3]> {
        let digits =
            u64::from_le_bytes(bytes) ^ u64::from_le_bytes([b'0', b'0', separator, b'0', b'0', separator, b'0', b'0']);
        let faults = (digits | digits.wrapping_add(0x0606_0006_0600_0606)) & 0xF0F0_FFF0_F0FF_F0F0;
        let pairs = (faults == 0).then(|| digits * 10 + (digits >> 8))?;
        Some([0, 24, 48].map(|shift| u32::from((pairs >> shift) as u8)))
    }
    let (&[tens, ones], rest) = text.as_bytes().split_first_chunk()?;
    let (&date, rest) = rest.split_first_chunk()?;
    let time = match rest.split_first() {
        None => None,
        Some((b' ' | b'T', time)) => {
            let [hour, minute, second] = pairs(time.try_into().ok()?, b':')?;
            Some(clock_ticks(hour, minute, second)?)
        }
        _ => return None,
    };
    let (century, [year, month, day]) =
        (char::from(tens).to_digit(10)? * 10 + char::from(ones).to_digit(10)?, pairs(date, b'-')?);
    let day = Calendar::Gregorian.day_number(Date { year: century * 100 + year, month, day })?;
    Some(ParsedMoment { date: Some(i64::from(day) * TICKS_PER_DAY), time, offset_minutes: None })
}

pub(super) fn parse(text: &str) -> Option<ParsedMoment> {
    let mut cursor = Cursor::new(text);
    let Some(day) = read_date(&mut cursor) else {
        return parse_time_alone(text);
    };
    if cursor.is_empty() {
        return ParsedMoment::new(Some(day), None, None);
    }
    // After a mere blank, digits are not known to be a time until a colon says so.
    let time_follows = cursor.eat('T') || (cursor.eat(' ') && cursor.rest.as_bytes().get(2) == Some(&b':'));
    time_follows.then_some(())?;
    let time = read_time(&mut cursor)?;
    let offset = match cursor.peek() {
        None => None,
        _ if cursor.eat('Z') => Some(0),
        _ => Some(read_offset(&mut cursor)?),
    };
    ParsedMoment::new(Some(day), Some(time), offset).filter(|_| cursor.is_empty())
}

fn parse_time_alone(text: &str) -> Option<ParsedMoment> {
    let mut cursor = Cursor::new(text);
    let time = read_time(&mut cursor)?;
    ParsedMoment::new(None, Some(time), None).filter(|_| cursor.is_empty())
}

fn read_date(cursor: &mut Cursor) -> Option<i32> {
    let year = cursor.number(4, 4)?;
    let has_dashes = cursor.eat('-');
    let month = cursor.number(2, 2)?;
    (cursor.eat('-') == has_dashes).then_some(())?;
    Calendar::Gregorian.day_number(Date { year, month, day: cursor.number(2, 2)? })
}

fn read_time(cursor: &mut Cursor) -> Option<i64> {
    let hour = cursor.number(2, 2)?;
    let has_colons = cursor.peek() == Some(':');
    let part_follows = |cursor: &mut Cursor| if has_colons { cursor.eat(':') } else { cursor.at_digit() };
    let (mut minute, mut second, mut fraction) = (0, 0, 0);
    if part_follows(cursor) {
        minute = cursor.number(2, 2)?;
        if part_follows(cursor) {
            second = cursor.number(2, 2)?;
            if cursor.eat_before_digit('.') || cursor.eat_before_digit(',') {
                fraction = fraction_ticks(cursor.digits());
            }
        }
    }
    Some(clock_ticks(hour, minute, second)? + fraction)
}
