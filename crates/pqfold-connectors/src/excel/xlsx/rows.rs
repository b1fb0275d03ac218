//! The rows and cells of a sheet. Those that are spelt in the usual way bypass the parser.

use std::borrow::Cow;

use calamine::{CellErrorType, DataRef, ExcelDateTime};
use pqfold_eval::Result;
use quick_xml::events::BytesStart;

use super::Shared;
use super::markup::{Fault, Markup, Tag, attribute, malformed, plain_bytes, plain_run};
use crate::excel::package::unescaped;

#[derive(Default)]
struct Cell<'c> {
    /// Without one, it follows the cell before.
    place: Option<(u32, u32)>,
    style: usize,
    kind: &'c [u8],
    value: &'c [u8],
    inline: Option<Cow<'c, str>>,
}

struct Rows<'s, Push> {
    shared: &'s Shared,
    push: Push,
    next: (u32, u32),
}

/// Reads up to the first row, and gives the range that the sheet declares.
pub fn start(markup: &mut Markup) -> Result<Option<String>, Fault> {
    let mut range = None;
    while !markup.tag(|tag| {
        let Tag::Start(tag) = tag else { return Ok(false) };
        if tag.local_name().as_ref() == b"dimension" {
            range = attribute(&tag, "ref")?;
        }
        Ok(tag.local_name().as_ref() == b"sheetData")
    })? {}
    Ok(range)
}

pub fn read(
    mut markup: Markup,
    shared: &Shared,
    push: impl FnMut((u32, u32), &DataRef, bool) -> Result<bool>,
) -> Result<(), Fault> {
    start(&mut markup)?;
    let (mut rows, mut goes_on) = (Rows { shared, push, next: (0, 0) }, !markup.is_empty());
    while goes_on {
        goes_on = markup.bypass(|bytes| rows.take_plain(bytes))? && rows.take_parsed(&mut markup)?;
    }
    Ok(())
}

/// Each method says whether to go on.
impl<Push: FnMut((u32, u32), &DataRef, bool) -> Result<bool>> Rows<'_, Push> {
    fn take_plain(&mut self, bytes: &mut &[u8]) -> Result<bool, Fault> {
        loop {
            if let Some((cell, rest)) = plain_cell(bytes) {
                *bytes = rest;
                if !self.add(cell)? {
                    return Ok(false);
                }
            } else if let Some(rest) = bytes.strip_prefix(b"</row>") {
                (*bytes, self.next) = (rest, (self.next.0.saturating_add(1), 0));
            } else if let Some((row, rest)) = plain_row(bytes) {
                (*bytes, self.next) = (rest, (row, 0));
            } else {
                return Ok(true);
            }
        }
    }

    fn take_parsed(&mut self, markup: &mut Markup) -> Result<bool, Fault> {
        enum Met {
            Cell(BytesStart<'static>),
            Row(Option<String>),
            EndOfRow,
            End,
            Other,
        }
        let met = markup.tag(|tag| {
            Ok(match tag {
                Tag::Start(tag) if tag.local_name().as_ref() == b"c" => Met::Cell(tag.into_owned()),
                Tag::Start(tag) if tag.local_name().as_ref() == b"row" => Met::Row(attribute(&tag, "r")?),
                Tag::End(b"row") => Met::EndOfRow,
                Tag::End(b"sheetData") => Met::End,
                _ => Met::Other,
            })
        })?;
        match met {
            Met::Cell(tag) => return self.parse_cell(&tag, markup),
            Met::Row(number) => {
                let row = number.map_or(Ok(self.next.0), |number| whole(&number, row_number))?;
                self.next = (row.saturating_add(markup.is_empty().into()), 0);
            }
            Met::EndOfRow => self.next = (self.next.0.saturating_add(1), 0),
            Met::End => return Ok(false),
            Met::Other => {}
        }
        Ok(true)
    }

    fn parse_cell(&mut self, tag: &BytesStart, markup: &mut Markup) -> Result<bool, Fault> {
        let place = attribute(tag, "r")?.map(|place| whole(&place.to_uppercase(), address)).transpose()?;
        let style = attribute(tag, "s")?.and_then(|style| style.parse().ok()).unwrap_or(0);
        let (kind, mut value, mut inline) = (attribute(tag, "t")?.unwrap_or_default(), String::new(), None);
        let mut has_ended = markup.is_empty();
        while !has_ended {
            let [is_value, is_inline, is_end] = markup.tag(|tag| {
                Ok(match tag {
                    Tag::Start(tag) => [tag.local_name().as_ref() == b"v", tag.local_name().as_ref() == b"is", false],
                    Tag::End(name) => [false, false, name == b"c"],
                })
            })?;
            if is_value {
                value = markup.text()?;
            } else if is_inline {
                inline = Some(markup.rich_text()?.into());
            }
            has_ended = is_end;
        }
        self.add(Cell { place, style, kind: kind.as_bytes(), value: value.as_bytes(), inline })
    }

    #[inline(always)]
    fn add(&mut self, Cell { place, style, kind, value, inline }: Cell) -> Result<bool, Fault> {
        let (place, Shared { strings, formats, is_1904 }) = (place.unwrap_or(self.next), self.shared);
        let format = formats.get(style).copied().unwrap_or_default();
        self.next.1 = place.1.saturating_add(1);
        let value = match (kind, &inline) {
            (_, Some(text)) => DataRef::SharedString(text),
            (b"" | b"n", _) if let Ok(number) = fast_float2::parse(value.trim_ascii()) => match format.counts_days {
                Some(counted) => DataRef::DateTime(ExcelDateTime::new(number, counted, *is_1904)),
                None => DataRef::Float(number),
            },
            (b"s", _) if let Some((number, [])) = digits(value.trim_ascii()) => DataRef::SharedString(
                strings.get(number as usize).ok_or_else(|| malformed("a cell refers to a text that is missing"))?,
            ),
            _ => other_value(kind, str::from_utf8(value).map_err(malformed)?)?,
        };
        Ok((self.push)(place, &value, format.shows_time)?)
    }
}

fn other_value<'v>(kind: &[u8], value: &'v str) -> Result<DataRef<'v>, Fault> {
    let is_one_of = |words: [&str; 2]| words.iter().any(|word| value.trim().eq_ignore_ascii_case(word));
    Ok(match (kind, value) {
        (b"str", _) => DataRef::String(unescaped(value).into_owned()),
        (b"inlineStr" | b"is", _) | (_, "") => DataRef::Empty,
        (b"", _) => DataRef::SharedString(value),
        (b"b", _) if is_one_of(["1", "true"]) => DataRef::Bool(true),
        (b"b", _) if is_one_of(["0", "false"]) => DataRef::Bool(false),
        (b"d", _) => DataRef::DateTimeIso(value.into()),
        (b"e", _) => DataRef::Error(CellErrorType::Other(value.into())),
        _ => return Err(malformed(format!("a cell of type '{}' holds '{value}'", kind.escape_ascii()))),
    })
}

/// What the start of some bytes means, and the rest of them.
type Cut<'b, T> = Option<(T, &'b [u8])>;

fn whole<T>(text: &str, cut: fn(&[u8]) -> Cut<T>) -> Result<T, Fault> {
    let found = cut(text.as_bytes()).filter(|(_, rest)| rest.is_empty());
    found.map(|(found, _)| found).ok_or_else(|| malformed(format!("'{text}' is no row or cell")))
}

#[inline(always)]
fn digits(mut bytes: &[u8]) -> Cut<'_, u32> {
    let (mut number, length) = (0_u32, bytes.len());
    while let [digit @ b'0'..=b'9', rest @ ..] = bytes {
        (number, bytes) = (number.wrapping_mul(10).wrapping_add((digit - b'0').into()), rest);
    }
    (1..=9).contains(&(length - bytes.len())).then_some((number, bytes))
}

#[inline(always)]
fn row_number(bytes: &[u8]) -> Cut<'_, u32> {
    digits(bytes).and_then(|(number, rest)| Some((number.checked_sub(1)?, rest)))
}

#[inline(always)]
fn address(mut bytes: &[u8]) -> Cut<'_, (u32, u32)> {
    let mut column = 0_u32;
    while let [letter @ b'A'..=b'Z', rest @ ..] = bytes {
        (column, bytes) = (column.saturating_mul(26).saturating_add((letter - b'A' + 1).into()), rest);
    }
    row_number(bytes).and_then(|(row, rest)| Some(((row, column.checked_sub(1)?), rest)))
}

/// Skips attributes and the end of their tag, and says whether that also ends the element.
#[inline]
fn rest_of_tag(bytes: &[u8]) -> Cut<'_, bool> {
    let end = memchr::memchr(b'>', bytes)?;
    let quotes = bytes[..end].iter().fold(0, |odd, &byte| odd ^ u8::from(byte == b'"') | u8::from(byte == b'\'') << 1);
    (quotes == 0).then(|| (bytes[..end].ends_with(b"/"), &bytes[end + 1..]))
}

#[inline]
fn plain_row(bytes: &[u8]) -> Cut<'_, u32> {
    let (row, rest) = row_number(bytes.strip_prefix(b"<row r=\"")?)?;
    let (is_empty, rest) = rest_of_tag(rest.strip_prefix(b"\"")?)?;
    Some((row + u32::from(is_empty), rest))
}

#[inline(always)]
fn plain_cell(bytes: &[u8]) -> Cut<'_, Cell<'_>> {
    let (place, mut rest) = address(bytes.strip_prefix(b"<c r=\"")?)?;
    let mut cell = Cell { place: Some(place), ..Cell::default() };
    if let Some(style) = rest.strip_prefix(b"\" s=\"") {
        let number;
        (number, rest) = digits(style)?;
        cell.style = number as usize;
    }
    if let Some(kind) = rest.strip_prefix(b"\" t=\"") {
        (cell.kind, rest) = kind.split_at(kind.iter().position(|byte| !byte.is_ascii_alphabetic())?);
    }
    let Some(mut rest) = rest.strip_prefix(b"\">") else { return Some((cell, rest.strip_prefix(b"\"/>")?)) };
    if let [b'<', b'f', b' ' | b'>', ..] = rest {
        let (is_empty, formula) = rest_of_tag(rest)?;
        rest = if is_empty { formula } else { formula[memchr::memchr(b'<', formula)?..].strip_prefix(b"</f>")? };
    }
    if let Some(value) = rest.strip_prefix(b"<v>") {
        (cell.value, rest) = plain_bytes(value)?;
        return Some((cell, rest.strip_prefix(b"</v></c>")?));
    }
    let (text, rest) = plain_run(rest.strip_prefix(b"<is>")?)?;
    Some((Cell { inline: Some(text), ..cell }, rest.strip_prefix(b"</is></c>")?))
}
