//! Text to numbers, with all that .NET's `NumberStyles.Any` allows, and percentages.

use super::Numeric;
use super::digits::DOUBLE_DIGITS;
use crate::Culture;
use crate::text::Cursor;

const EXACT_DIGITS: u32 = 38;

/// Reads a number as `Number.FromText` does.
///
/// The result is exact for a whole number that fits `i64`, and for one without an exponent that is written with more
/// digits than a double keeps but no more than 38.
pub fn parse_number(text: &str, culture: &Culture) -> Option<Numeric> {
    if let Some(number) = parse_short_decimal(text, culture) {
        return Some(number);
    }
    let Some(written) = Written::read(text, culture) else {
        return parse_not_finite(text, culture);
    };
    let is_whole = written.fraction.is_empty() && !written.is_percentage;
    let is_long = written.digits(written.fraction).count() > DOUBLE_DIGITS;
    let exact = if written.exponent.is_none() && (is_whole || is_long) { written.exact() } else { None };
    exact.or_else(|| written.double())
}

/// Reads a number as `Decimal.From` does: exactly whenever it fits 38 digits.
pub fn parse_exact_number(text: &str, culture: &Culture) -> Option<Numeric> {
    match Written::read(text, culture) {
        Some(written) => written.exact().or_else(|| written.double()),
        None => parse_not_finite(text, culture),
    }
}

/// The shape of nearly every cell: an optional minus, and up to 15 digits and decimal separators.
#[inline(always)]
pub fn parse_short_decimal(text: &str, culture: &Culture) -> Option<Numeric> {
    const POWERS_OF_TEN: [f64; DOUBLE_DIGITS] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |unsigned| (-1, unsigned));
    let separator = u8::try_from(culture.decimal_separator).unwrap_or(b'0');
    let (units, decimals) = match unsigned.as_bytes() {
        bytes if bytes.len() > DOUBLE_DIGITS || !bytes.last()?.is_ascii_digit() => return None,
        bytes if bytes.len() <= 8 => eight_digits(bytes, separator)?,
        bytes => {
            let (high, low) = bytes.split_at(bytes.len() - 8);
            match (eight_digits(high, separator)?, eight_digits(low, separator)?) {
                ((high, None), (low, None)) => (high * 100_000_000 + low, None),
                ((high, None), (low, decimals)) => (high * 10_000_000 + low, decimals),
                ((high, Some(decimals)), (low, None)) => (high * 100_000_000 + low, Some(decimals + 8)),
                _ => return None,
            }
        }
    };
    Some(match decimals {
        None => Numeric::Exact { units: i128::from(sign * units), scale: 0 },
        // Both operands are exact as doubles, so the quotient is correctly rounded.
        Some(decimals) => Numeric::Double((sign * units) as f64 / POWERS_OF_TEN[decimals]),
    })
}

/// Reads one to eight digits, of which one may be `separator`, as a word: a loop would mispredict at each number's end.
/// Also gives how many digits follow the separator.
#[inline(always)]
fn eight_digits(bytes: &[u8], separator: u8) -> Option<(i64, Option<usize>)> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let len = bytes.len();
    // The reads overlap, so that a few cover every length.
    let word = match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (len - 4))
        }
        _ => [0, len / 2, len - 1].iter().fold(0, |word, &at| word | u64::from(bytes[at]) << (8 * at)),
    };
    // The last digit is now in the highest byte, and zeros lead.
    let mut digits = (word ^ (EACH * u64::from(b'0'))) << (8 * (8 - len));
    let (others, mut decimals) = ((digits | digits.wrapping_add(EACH * 6)) & (EACH * 0xF0), None);
    if others != 0 {
        let shift = others.trailing_zeros() & !7;
        if others >> shift > 0xFF || (digits >> shift) as u8 != separator ^ b'0' {
            return None;
        }
        let before = (1 << shift) - 1;
        (digits, decimals) = ((digits & before) << 8 | digits & !(before << 8 | 0xFF), Some(7 - shift as usize / 8));
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some(((fours.wrapping_mul(10_000) + (fours >> 32)) as u32 as i64, decimals))
}

/// Whether `text` has a comma or a point that `culture` takes for a group separator, where no group ends.
pub fn has_stray_separator(text: &str, culture: &Culture) -> bool {
    let separator = culture.group_separator;
    let Some((before, after)) = text.rsplit_once(separator).filter(|_| matches!(separator, ',' | '.')) else {
        return false;
    };
    let first = before.trim_start_matches(|character: char| !character.is_ascii_digit());
    let is_first_group = |group: &str| group.len() <= 3 && !group.starts_with('0');
    after.bytes().take_while(u8::is_ascii_digit).count() != 3 || !first.split(separator).take(1).all(is_first_group)
}

fn parse_not_finite(text: &str, culture: &Culture) -> Option<Numeric> {
    let value = match text.trim() {
        "NaN" => f64::NAN,
        text if text == culture.infinity => f64::INFINITY,
        text if text.strip_prefix('-') == Some(culture.infinity) => f64::NEG_INFINITY,
        _ => return None,
    };
    Some(Numeric::Double(value))
}

/// The parts of a number as they stand in the text.
#[derive(Default)]
struct Written<'a> {
    /// Includes any group separators.
    whole: &'a str,
    fraction: &'a str,
    exponent: Option<i64>,
    negative: Option<bool>,
    has_currency: bool,
    is_percentage: bool,
}

impl<'a> Written<'a> {
    fn read(text: &'a str, culture: &Culture) -> Option<Self> {
        let mut written = Self::default();
        let mut cursor = Cursor::new(text.trim());
        written.read_symbols(&mut cursor, culture);
        let in_parentheses = written.negative.is_none() && cursor.eat('(');
        if in_parentheses {
            written.negative = Some(true);
            written.read_symbols(&mut cursor, culture);
        }
        written.read_digits(&mut cursor, culture)?;
        written.read_symbols(&mut cursor, culture);
        if in_parentheses {
            cursor.eat(')').then_some(())?;
            written.read_symbols(&mut cursor, culture);
        }
        cursor.is_empty().then_some(written)
    }

    /// A sign, the currency symbol and a percent sign may each appear once, on either side of the digits.
    fn read_symbols(&mut self, cursor: &mut Cursor, culture: &Culture) {
        loop {
            let before_digits = self.whole.is_empty() && self.fraction.is_empty();
            let percent_fits = !before_digits || culture.percent_layout.starts_with('%');
            if self.has_currency || !before_digits {
                cursor.skip_spaces();
            }
            if self.negative.is_none()
                && let Some(negative) = cursor.sign()
            {
                self.negative = Some(negative);
            } else if !self.has_currency && cursor.eat_str(culture.currency_symbol) {
                self.has_currency = true;
            } else if !self.is_percentage && percent_fits && cursor.eat('%') {
                self.is_percentage = true;
            } else {
                return;
            }
        }
    }

    fn read_digits(&mut self, cursor: &mut Cursor<'a>, culture: &Culture) -> Option<()> {
        // People type whichever space or apostrophe their keyboard has.
        let separates_groups = |next: char| match culture.group_separator {
            '\u{a0}' | '\u{202f}' => matches!(next, ' ' | '\u{a0}' | '\u{202f}'),
            '’' => matches!(next, '’' | '\''),
            separator => next == separator,
        };
        let start = cursor.rest;
        if !cursor.digits().is_empty() {
            // .NET does not check the sizes of groups.
            while cursor.eat_if(separates_groups) {
                cursor.digits();
            }
        }
        self.whole = &start[..start.len() - cursor.rest.len()];
        if cursor.eat(culture.decimal_separator) {
            self.fraction = cursor.digits();
        }
        let mut ahead = *cursor;
        if ahead.eat('e') || ahead.eat('E') {
            let negative = ahead.sign() == Some(true);
            if ahead.at_digit() {
                let size = i64::from(ahead.digits().parse().unwrap_or(u32::MAX));
                self.exponent = Some(if negative { -size } else { size });
                *cursor = ahead;
            }
        }
        (!self.whole.is_empty() || !self.fraction.is_empty()).then_some(())
    }

    fn digits(&self, fraction: &'a str) -> impl Iterator<Item = u8> {
        self.whole.bytes().filter(u8::is_ascii_digit).chain(fraction.bytes())
    }

    /// The power of ten that multiplies `self.digits(fraction)`.
    fn power(&self, fraction: &str) -> i64 {
        self.exponent.unwrap_or(0) - fraction.len() as i64 - if self.is_percentage { 2 } else { 0 }
    }

    fn units(&self, fraction: &'a str) -> Option<i128> {
        self.digits(fraction)
            .try_fold(0_i128, |units, digit| units.checked_mul(10)?.checked_add(i128::from(digit - b'0')))
    }

    fn exact(&self) -> Option<Numeric> {
        self.exact_with(self.fraction).or_else(|| self.exact_with(self.fraction.trim_end_matches('0')))
    }

    fn exact_with(&self, fraction: &'a str) -> Option<Numeric> {
        let power = self.power(fraction);
        let units = self.units(fraction)?.checked_mul(10_i128.checked_pow(u32::try_from(power.max(0)).ok()?)?)?;
        let scale = u8::try_from(-power.min(0)).ok()?;
        (units < 10_i128.pow(EXACT_DIGITS) && u32::from(scale) <= EXACT_DIGITS)
            .then(|| Numeric::Exact { units: if self.negative == Some(true) { -units } else { units }, scale })
    }

    /// `None` if the number is too large, which .NET Framework refuses rather than call infinite.
    fn double(&self) -> Option<Numeric> {
        // No double lies so close to a rounding boundary that digits past these matter, beyond being zero or not.
        const DECISIVE_DIGITS: usize = 768;
        let mut text = [0; DECISIVE_DIGITS + 24];
        let (mut length, mut power) = (1, self.power(self.fraction));
        text[0] = b'0';
        for digit in self.digits(self.fraction).skip_while(|&digit| digit == b'0') {
            if length <= DECISIVE_DIGITS + 1 {
                text[length] = digit;
                length += 1;
            } else {
                text[length - 1] = text[length - 1].max(digit);
                power += 1;
            }
        }
        for byte in "e".bytes().chain(itoa::Buffer::new().format(power).bytes()) {
            text[length] = byte;
            length += 1;
        }
        let size: f64 = str::from_utf8(&text[..length]).ok()?.parse().ok()?;
        size.is_finite().then_some(Numeric::Double(if self.negative == Some(true) && size > 0.0 {
            -size
        } else {
            size
        }))
    }
}
