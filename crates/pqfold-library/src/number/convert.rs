//! Numbers from other values, and as text.

use pqfold_culture::{
    Numeric, TICKS_PER_DAY, format_number, has_stray_separator, parse_exact_number, parse_number, parse_short_decimal,
};
use pqfold_eval::native::TextOr;
use pqfold_eval::{Context, Culture, Error, Kind, Number, Result, Text, Type, Value, m_fn};

use super::decimal::{from_decimal, to_decimal};
use super::round::{RoundingMode, round};
use crate::date::serial;
use crate::datetimezone::to_local;
use crate::duration::in_units;
use crate::value::{culture_label, unconvertible};

/// `None` if the text is no number, and `Some(None)` if it stands for null.
#[inline(always)]
pub fn read_number(cx: &Context, text: &str, culture: &'static Culture) -> Option<Option<Number>> {
    match parse_short_decimal(text, culture) {
        Some(number) => Some(Some(number.into())),
        None if text.is_empty() => Some(None),
        None => read_unusual_number(cx, text, culture),
    }
}

#[inline(never)]
fn read_unusual_number(cx: &Context, text: &str, culture: &'static Culture) -> Option<Option<Number>> {
    match parse_number(text, culture) {
        Some(number) => Some(Some(checked(cx, text, number, culture))),
        None => matches!(text.trim(), "" | "null").then_some(None),
    }
}

/// The `number` that `text` was read as, with a warning if that took its decimal separator for something else.
fn checked(cx: &Context, text: &str, number: Numeric, culture: &'static Culture) -> Number {
    let number = Number::from(number);
    if has_stray_separator(text, culture) {
        let (mark, other) = if culture.group_separator == ',' { ("comma", "de-DE") } else { ("point", "en-US") };
        let (text, number, culture) = (Text::from(text), number.clone(), culture_label(culture));
        let message = format!("A decimal {mark} was read as a thousands separator, as it is in {culture}.");
        cx.warn(Error::new("Number.Culture", message).with_lazy_hint(move || {
            format!(
                "\"{text}\" became {number}; name the text's culture, such as \"{other}\", in the step that converts it \
                 or with --culture"
            )
        }));
    }
    number
}

#[cold]
fn not_a_number(text: &str, culture: &'static Culture) -> Error {
    unconvertible(&text.into(), Kind::Number).with_lazy_hint(move || {
        let mut example = String::new();
        let _ = format_number(Numeric::Double(1234.5), Some("N1"), culture, &mut example);
        format!("the text was read in {}, which writes numbers like {example}", culture_label(culture))
    })
}

/// Reads a number as `culture` writes it, with any group separators, exponent, currency symbol, percent sign or
/// parentheses for a negative. Blank text gives null.
#[m_fn("Number.FromText(text as nullable text, optional culture as nullable text) as nullable number")]
#[inline(always)]
fn from_text(cx: &Context, text: &str, culture: &'static Culture) -> Result<Option<Number>> {
    read_number(cx, text, culture).ok_or_else(|| not_a_number(text, culture))
}

/// Converts text (read in `culture`), a logical (1 or 0), a date or datetime (days since 30 December 1899), or a time
/// or duration (days) to a number.
#[m_fn(
    "Number.From(value as any, optional culture as nullable text) as nullable number",
    never_fails(Number, Logical, Date, DateTime, Time, Duration)
)]
#[inline(always)]
fn from(cx: &Context, value: TextOr, culture: &'static Culture) -> Result<Option<Number>> {
    match value {
        TextOr::Text(text) => from_text(cx, text, culture),
        TextOr::Other(value) => from_other(cx, value),
    }
}

#[inline]
fn from_other(cx: &Context, value: &Value) -> Result<Option<Number>> {
    Ok(Some(match value {
        Value::Number(number) => number.clone(),
        Value::Logical(logical) => Number::Int((*logical).into()),
        Value::Date(date) => Number::Float(serial::of(date.midnight())),
        Value::DateTime(datetime) => Number::Float(serial::of(*datetime)),
        Value::DateTimeZone(zoned) => Number::Float(serial::of(to_local(cx, **zoned)?.local())),
        Value::Time(time) => Number::Float(in_units(time.ticks(), TICKS_PER_DAY)),
        Value::Duration(duration) => Number::Float(in_units(duration.ticks(), TICKS_PER_DAY)),
        other => return Err(unconvertible(other, Kind::Number)),
    }))
}

/// Converts as `Number.From` does, so that `"12.5%"` gives 0.125.
#[m_fn(
    "Percentage.From(value as any, optional culture as nullable text) as nullable number",
    never_fails(Number, Logical)
)]
fn percentage(cx: &Context, value: TextOr, culture: &'static Culture) -> Result<Option<Number>> {
    from(cx, value, culture)
}

/// Converts as `Number.From` does, to the nearest 64-bit floating-point number.
#[m_fn("Double.From(value as any, optional culture as nullable text) as nullable number", never_fails(Number, Logical))]
fn double(cx: &Context, value: TextOr, culture: &'static Culture) -> Result<Option<f64>> {
    Ok(from(cx, value, culture)?.map(|number| number.to_f64()))
}

fn out_of_range(of: &str, number: Number) -> Error {
    Error::expression(format!("The number is out of range of {of} value.")).with_detail(number)
}

/// Converts as `Number.From` does, to the nearest 32-bit floating-point number.
#[m_fn("Single.From(value as any, optional culture as nullable text) as nullable number")]
fn single(cx: &Context, value: TextOr, culture: &'static Culture) -> Result<Option<f64>> {
    let Some(double) = double(cx, value, culture)? else { return Ok(None) };
    let single = f64::from(double as f32);
    if single.is_infinite() && double.is_finite() {
        return Err(out_of_range("a single", Number::Float(double)));
    }
    Ok(Some(single))
}

/// Converts as `Number.From` does, to a decimal of up to 28 places. A floating-point fraction keeps 15 digits.
#[m_fn("Decimal.From(value as any, optional culture as nullable text) as nullable number")]
fn decimal(cx: &Context, value: TextOr, culture: &'static Culture) -> Result<Option<Number>> {
    let number = match value {
        TextOr::Text(text) if let Some(exact) = parse_exact_number(text, culture) => {
            Some(checked(cx, text, exact, culture))
        }
        _ => from(cx, value, culture)?,
    };
    let convert = |number| to_decimal(&number).map(from_decimal).ok_or_else(|| out_of_range("a decimal", number));
    number.map(convert).transpose()
}

/// Converts as `Number.From` does, and rounds to four decimal places. A tie goes to the even neighbour unless
/// `roundingMode` says otherwise.
#[m_fn(
    "Currency.From(value as any, optional culture as nullable text, optional roundingMode as nullable number)
        as nullable number"
)]
fn currency(
    cx: &Context,
    value: TextOr,
    culture: &'static Culture,
    mode: Option<RoundingMode>,
) -> Result<Option<Number>> {
    const PLACES: u8 = 4;
    let Some(number) = from(cx, value, culture)? else { return Ok(None) };
    let rounded = round(&number, Some(PLACES.into()), mode);
    let units = || i64::try_from(rounded.to_decimal()?.units_at(PLACES)?).ok();
    if rounded.to_f64().abs() < 9e14 || units().is_some() {
        Ok(Some(rounded))
    } else {
        Err(out_of_range("a currency", number))
    }
}

macro_rules! whole_conversions {
    ($($(#[$docs:meta])* $name:ident $range:literal $signature:literal;)*) => {$(
        $(#[$docs])*
        /// `value` is converted as by `Number.From` and rounded, with ties to even unless `roundingMode` says otherwise.
        #[m_fn($signature)]
        #[inline(always)]
        fn $name(
            cx: &Context,
            value: TextOr,
            culture: &'static Culture,
            mode: Option<RoundingMode>,
        ) -> Result<Option<i64>> {
            let Some(number) = from(cx, value, culture)? else { return Ok(None) };
            match number.to_i64().or_else(|| round(&number, None, mode).to_i64()) {
                Some(whole) if $name::try_from(whole).is_ok() => Ok(Some(whole)),
                _ => Err(out_of_range($range, number)),
            }
        }
    )*};
}

whole_conversions! {
    /// Makes a whole number from 0 to 255.
    u8 "an unsigned 8 bit integer"
    "Byte.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number";
    /// Makes a whole number from -128 to 127.
    i8 "an 8 bit integer"
    "Int8.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number";
    /// Makes a whole number that fits in 16 bits.
    i16 "a 16 bit integer"
    "Int16.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number";
    /// Makes a whole number that fits in 32 bits.
    i32 "a 32 bit integer"
    "Int32.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number";
    /// Makes a whole number that fits in 64 bits.
    i64 "a 64 bit integer"
    "Int64.From(value as any, optional culture as nullable text, optional roundingMode as nullable number) as nullable number";
}

/// Writes `number` in the way of `culture`. `format` is a .NET format string, standard (`"N2"`) or custom
/// (`"#,##0.00"`).
#[m_fn(
    "Number.ToText(number as nullable number, optional format as nullable text, optional culture as nullable text)
        as nullable text"
)]
fn to_text(number: &Number, format: Option<&str>, culture: &'static Culture) -> Result<String> {
    let mut text = String::new();
    format_number(number.numeric(), format, culture, &mut text)
        .map_err(|error| Error::expression(error.to_string()).with_detail(format))?;
    Ok(text)
}

/// Tells from the way a number is written in `culture` whether it is a `Percentage.Type`, `Currency.Type`,
/// `Int64.Type` or `Double.Type`.
#[m_fn("Text.InferNumberType(text as text, optional culture as nullable text) as type")]
fn infer_type(text: &str, culture: &'static Culture) -> Result<Type> {
    let label = match parse_number(text, culture).ok_or_else(|| not_a_number(text, culture))? {
        _ if text.contains('%') => "Percentage.Type",
        _ if text.contains(culture.currency_symbol) => "Currency.Type",
        Numeric::Exact { units, scale: 0 } if i64::try_from(units).is_ok() => "Int64.Type",
        _ => "Double.Type",
    };
    Ok(Type::labelled(Kind::Number, label))
}
