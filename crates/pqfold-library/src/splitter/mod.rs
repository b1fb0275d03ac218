//! Functions that split text. Each splitter makes `{null}` of null.

mod delimited;
mod spans;

use std::any::Any;
use std::borrow::Cow;

use pqfold_eval::column::{Array, Column, ColumnBuilder, Flat, Nesting};
use pqfold_eval::native::{OnColumn, Output, Pieces};
use pqfold_eval::{Error, Function, Kind, List, Result, Text, Value, m_fn, signature, utf16_units};

use crate::options::QuoteStyle;
use crate::text::list_of;
use crate::text::units::{CharacterSet, unit_text, unsigned};
pub use delimited::{CsvStyle, Delimiter, Dialect, texts};
pub use spans::Span;

fn splitter(split: impl Fn(&str) -> Result<List> + Send + Sync + 'static) -> Function {
    tagged_splitter((), split)
}

fn tagged_splitter(
    tag: impl Any + Send + Sync,
    split: impl Fn(&str) -> Result<List> + Send + Sync + 'static,
) -> Function {
    Function::tagged(signature!("(line as any) as list"), tag, move |arguments| match arguments[0].plain() {
        Value::Null => Ok(List::from_iter([Value::Null]).into()),
        line => Ok(split(line.as_text()?)?.into()),
    })
}

/// A splitter that cuts with each of `turns`, and with the last for as long as anything is left.
fn by_dialects(turns: Vec<Dialect>) -> Function {
    fn fields<'a>(turns: &'a [Dialect], line: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
        let mut rest = Some(line);
        (0..).map_while(move |turn: usize| {
            let field;
            (field, rest) = turns[turn.min(turns.len() - 1)].first_field(rest?);
            Some(field)
        })
    }
    let on_column = OnColumn(Box::new({
        let turns = turns.clone();
        move |lines| {
            let Array::Text(_) = lines.array() else { return None };
            let mut lists = ColumnBuilder::new(lines.len());
            let split =
                |row| Pieces(fields(&turns, lines.text(row).unwrap_or_default())).deliver(Some(&mut lists)).map(drop);
            (0..lines.len()).try_for_each(split).ok().map(|()| lists.finish())
        }
    }));
    tagged_splitter(on_column, move |line| Pieces(fields(&turns, line)).deliver(None)?.as_list().cloned())
}

/// Makes a splitter that gives its argument, of any kind, as a list of one item.
#[m_fn("Splitter.SplitByNothing() as function")]
fn by_nothing() -> Function {
    let on_column = |cells: &Column| {
        let flat = Flat { items: cells.clone().into(), starts: (0..=cells.len() as u32).collect() };
        Some(flat.nest(Nesting::Lists, None).into())
    };
    let split = |arguments: &[Value]| Ok(List::from_iter([arguments[0].clone()]).into());
    Function::tagged(signature!("(line as any) as list"), OnColumn(Box::new(on_column)), split)
}

fn quotes(style: Option<QuoteStyle>) -> Option<CsvStyle> {
    (style != Some(QuoteStyle::None)).then_some(CsvStyle::QuoteAlways)
}

impl Dialect {
    pub fn into_splitter(self) -> Function {
        by_dialects(vec![self])
    }
}

fn reversed(text: &str) -> Text {
    text.chars().rev().collect::<String>().into()
}

/// What `make` gives for `delimiters`. To start at the end, it works on a mirror image of the text.
fn directed(delimiters: &List, from_end: Option<bool>, make: impl FnOnce(Vec<Text>) -> Function) -> Result<Function> {
    let delimiters = texts(delimiters)?;
    if from_end != Some(true) {
        return Ok(make(delimiters));
    }
    let forwards = make(delimiters.iter().map(|delimiter| reversed(delimiter)).collect());
    Ok(splitter(move |line| {
        let parts = texts(forwards.apply(reversed(line).into())?.as_list()?)?;
        Ok(parts.iter().rev().map(|part| reversed(part)).collect())
    }))
}

/// Makes a splitter that cuts at each `delimiter`. Unless `quoteStyle` is `QuoteStyle.None`, double quotes protect
/// delimiters and are removed; `csvStyle` can limit that to quotes at the start of a part.
#[m_fn(
    "Splitter.SplitTextByDelimiter(delimiter as text, optional quoteStyle as nullable number,
        optional csvStyle as nullable number) as function"
)]
fn by_delimiter(delimiter: &Text, style: Option<QuoteStyle>, csv_style: Option<CsvStyle>) -> Function {
    let quotes = quotes(style).map(|usual| csv_style.unwrap_or(usual));
    Dialect { delimiter: Delimiter::any(vec![delimiter.clone()]), quotes }.into_splitter()
}

/// Makes a splitter that cuts at any of `delimiters`, from the end if `startAtEnd` is true. Unless `quoteStyle` is
/// `QuoteStyle.None`, double quotes protect delimiters and are removed.
#[m_fn(
    "Splitter.SplitTextByAnyDelimiter(delimiters as list, optional quoteStyle as nullable number,
        optional startAtEnd as nullable logical) as function"
)]
fn by_any_delimiter(delimiters: &List, style: Option<QuoteStyle>, from_end: Option<bool>) -> Result<Function> {
    directed(delimiters, from_end, |delimiters| {
        Dialect { delimiter: Delimiter::any(delimiters), quotes: quotes(style) }.into_splitter()
    })
}

/// Makes a splitter that cuts once at each of `delimiters` in turn, from the end if `startAtEnd` is true. Unless
/// `quoteStyle` is `QuoteStyle.None`, double quotes protect delimiters and are removed.
#[m_fn(
    "Splitter.SplitTextByEachDelimiter(delimiters as list, optional quoteStyle as nullable number,
        optional startAtEnd as nullable logical) as function"
)]
fn by_each_delimiter(delimiters: &List, style: Option<QuoteStyle>, from_end: Option<bool>) -> Result<Function> {
    directed(delimiters, from_end, |delimiters| {
        let turns = delimiters.into_iter().map(|delimiter| Delimiter::any(vec![delimiter])).chain([Delimiter::NONE]);
        by_dialects(turns.map(|delimiter| Dialect { delimiter, quotes: quotes(style) }).collect())
    })
}

/// Makes a splitter that cuts at each run of white space. Unless `quoteStyle` is `QuoteStyle.None`, double quotes
/// protect white space and are removed.
#[m_fn("Splitter.SplitTextByWhitespace(optional quoteStyle as nullable number) as function")]
fn by_whitespace(style: Option<QuoteStyle>) -> Function {
    Dialect { delimiter: Delimiter::Whitespace, quotes: quotes(style) }.into_splitter()
}

fn by_spans(mut spans: Vec<Span>, from_end: Option<bool>) -> Function {
    let from_end = from_end == Some(true);
    if from_end {
        spans.reverse();
    }
    splitter(move |line| {
        let units: Vec<u16> = utf16_units(line).collect();
        Ok(spans.iter().map(|span| Text::from_utf16(span.within(&units, from_end))).collect())
    })
}

/// Makes a splitter that takes parts of the given `lengths`, from the end if `startAtEnd` is true.
#[m_fn("Splitter.SplitTextByLengths(lengths as list, optional startAtEnd as nullable logical) as function")]
fn by_lengths(lengths: &List, from_end: Option<bool>) -> Result<Function> {
    Ok(by_spans(Span::of_lengths(lengths)?, from_end))
}

/// Makes a splitter that starts a part at each of `positions`, counted from the end if `startAtEnd` is true.
#[m_fn("Splitter.SplitTextByPositions(positions as list, optional startAtEnd as nullable logical) as function")]
pub fn by_positions(positions: &List, from_end: Option<bool>) -> Result<Function> {
    Ok(by_spans(Span::of_positions(positions)?, from_end))
}

/// Makes a splitter that takes a part for each `{position, length}` of `ranges`, counted from the end if `startAtEnd`
/// is true. A null length takes all the rest.
#[m_fn("Splitter.SplitTextByRanges(ranges as list, optional startAtEnd as nullable logical) as function")]
fn by_ranges(ranges: &List, from_end: Option<bool>) -> Result<Function> {
    Ok(by_spans(Span::of_ranges(ranges)?, from_end))
}

/// Makes a splitter that cuts after every `length` characters, from the end if `startAtEnd` is true.
#[m_fn("Splitter.SplitTextByRepeatedLengths(length as number, optional startAtEnd as nullable logical) as function")]
fn by_repeated_lengths(length: i32, from_end: Option<bool>) -> Result<Function> {
    let length = unsigned(length, "length")?;
    if length == 0 {
        return Err(Error::out_of_range("length"));
    }
    Ok(splitter(move |line| {
        let units: Vec<u16> = utf16_units(line).collect();
        match from_end {
            Some(true) => list_of(units.rchunks(length).rev().map(Text::from_utf16)),
            _ => list_of(units.chunks(length).map(Text::from_utf16)),
        }
    }))
}

enum CharacterTest {
    Set(CharacterSet),
    Function(Function),
}

impl CharacterTest {
    fn read(value: &Value) -> Result<Self> {
        match value.kind() {
            Kind::Function => value.as_function().cloned().map(Self::Function),
            _ => CharacterSet::read(value).map(Self::Set),
        }
    }

    fn passes(&self, unit: u16) -> Result<bool> {
        match self {
            Self::Set(set) => Ok(set.contains(unit)),
            Self::Function(test) => test.apply(unit_text(unit).into())?.as_logical(),
        }
    }
}

/// Makes a splitter that cuts wherever a character of `before` is followed by one of `after`. Each is a list of
/// characters, or a function that tests one.
#[m_fn("Splitter.SplitTextByCharacterTransition(before as anynonnull, after as anynonnull) as function")]
fn by_character_transition(before: &Value, after: &Value) -> Result<Function> {
    let (before, after) = (CharacterTest::read(before)?, CharacterTest::read(after)?);
    Ok(splitter(move |line| {
        let units: Vec<u16> = utf16_units(line).collect();
        let mut cuts = vec![0];
        for (pair, at) in units.windows(2).zip(1..) {
            if before.passes(pair[0])? && after.passes(pair[1])? {
                cuts.push(at);
            }
        }
        cuts.push(units.len());
        list_of(cuts.windows(2).map(|ends| Text::from_utf16(&units[ends[0]..ends[1]])))
    }))
}
