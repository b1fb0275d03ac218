//! Text that is put together from pieces.

use std::borrow::Cow;

use pqfold_eval::limits::check_bytes;
use pqfold_eval::{Culture, Error, List, Result, TextBuilder, Value, m_fn, utf16_len};

use super::search::between;
use super::to_text;
use super::units::{single_unit, unsigned};

/// Joins the items of `texts`, with `separator` between them. Nulls are left out.
#[m_fn("Text.Combine(texts as list, optional separator as nullable text) as text")]
fn combine(texts: &List, separator: Option<&str>) -> Result<String> {
    let (mut combined, mut before) = (TextBuilder::default(), "");
    for item in texts.values() {
        let item = item?;
        if !item.is_null() {
            combined.push(before)?;
            combined.push(item.as_text()?)?;
            before = separator.unwrap_or_default();
        }
    }
    Ok(combined.into_string())
}

fn repeated(text: &str, count: usize) -> Result<String> {
    check_bytes(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

/// Joins `count` copies of `text`.
#[m_fn("Text.Repeat(text as nullable text, count as number) as nullable text")]
fn repeat(text: &str, count: i32) -> Result<String> {
    repeated(text, unsigned(count, "count")?)
}

fn padding(text: &str, count: i32, character: Option<&str>) -> Result<String> {
    character.map(single_unit).transpose()?;
    repeated(character.unwrap_or(" "), unsigned(count, "count")?.saturating_sub(utf16_len(text)))
}

/// Puts spaces, or copies of `character`, before `text` until it is `count` characters long.
#[m_fn(
    "Text.PadStart(text as nullable text, count as number, optional character as nullable text) as nullable text",
    never_fails(Text)
)]
fn pad_start(text: &str, count: i32, character: Option<&str>) -> Result<String> {
    Ok(padding(text, count, character)? + text)
}

/// Puts spaces, or copies of `character`, after `text` until it is `count` characters long.
#[m_fn(
    "Text.PadEnd(text as nullable text, count as number, optional character as nullable text) as nullable text",
    never_fails(Text)
)]
fn pad_end(text: &str, count: i32, character: Option<&str>) -> Result<String> {
    Ok([text, &padding(text, count, character)?].concat())
}

/// Puts `new` in place of each `old` in `text`. Case counts.
#[m_fn("Text.Replace(text as nullable text, old as text, new as text) as nullable text", never_fails(Text))]
pub fn replace<'a>(text: &'a str, old: &str, new: &str) -> Result<Cow<'a, str>> {
    if old.is_empty() || !text.contains(old) {
        return Ok(text.into());
    }
    let (mut replaced, mut before) = (TextBuilder::default(), "");
    for piece in between(text, old) {
        replaced.push(std::mem::replace(&mut before, new))?;
        replaced.push(piece)?;
    }
    Ok(replaced.into_string().into())
}

/// Fills each `#{0}` in `formatString` from the list `arguments`, or each `#[name]` from the record `arguments`.
/// Values are written in the way of `culture`.
#[m_fn("Text.Format(formatString as text, arguments as any, optional culture as nullable text) as text")]
fn format(mut template: &str, arguments: &Value, culture: &'static Culture) -> Result<String> {
    let mut formatted = TextBuilder::default();
    while let Some((literal, rest)) = template.split_once('#') {
        formatted.push(literal)?;
        let enclosed = |open, close| rest.strip_prefix(open)?.split_once(close);
        let (value, after) = if let Some((index, after)) = enclosed('{', '}') {
            (item(arguments, index), after)
        } else if let Some((name, after)) = enclosed('[', ']') {
            (arguments.as_record().and_then(|record| record.field(name)), after)
        } else {
            (Ok("#".into()), rest)
        };
        let written = value.and_then(|value| match value.is_null() {
            true => formatted.push("null"),
            false => formatted.push(&to_text((&value).into(), culture)?),
        });
        written.or_else(invalid_placeholder)?;
        template = after;
    }
    formatted.push(template)?;
    Ok(formatted.into_string())
}

fn item(arguments: &Value, index: &str) -> Result<Value> {
    let index = index.trim().parse().map_err(|_| Error::data_format("We couldn't convert to Number."))?;
    arguments.as_list()?.get(index)?.ok_or_else(Error::too_few_elements)?.into_value()
}

fn invalid_placeholder(cause: Error) -> Result<()> {
    let cause = cause.catch()?.message.unwrap_or_default();
    Err(Error::expression(format!("Invalid placeholder or value in format string. Underlying error message: {cause}")))
}
