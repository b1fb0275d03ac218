//! Functions that join lists of text. A null item counts as empty text.

use std::any::Any;

use pqfold_eval::column::{Array, Column, ColumnBuilder};
use pqfold_eval::limits::check_bytes;
use pqfold_eval::native::OnColumn;
use pqfold_eval::{Function, Kind, List, Result, Text, TextBuilder, m_fn, signature, utf16_len, utf16_units};

use crate::options::QuoteStyle;
use crate::splitter::{Span, texts};

type Parts<'a> = &'a mut dyn Iterator<Item = Result<Text>>;

fn combiner(tag: impl Any + Send + Sync, combine: impl Fn(Parts) -> Result<Text> + Send + Sync + 'static) -> Function {
    Function::tagged(signature!("(values as list) as text"), tag, move |arguments| {
        let mut parts = arguments[0].as_list()?.values().map(|item| match item? {
            null if null.is_null() => Ok(Text::default()),
            item => item.as_text().cloned(),
        });
        Ok(combine(&mut parts)?.into())
    })
}

/// Puts `delimiters` between the parts in turn, and `then` once they run out.
#[derive(Clone)]
struct Delimited {
    delimiters: Vec<Text>,
    then: Text,
    quotes: bool,
}

impl Delimited {
    fn push(&self, at: usize, part: &str, combined: &mut TextBuilder) -> Result<()> {
        let holds = |delimiter: &Text| !delimiter.is_empty() && part.contains(delimiter.as_str());
        combined.push(at.checked_sub(1).map_or("", |gap| self.delimiters.get(gap).unwrap_or(&self.then)))?;
        match self.quotes && (part.contains(['"', '\r', '\n']) || self.delimiters.iter().chain([&self.then]).any(holds))
        {
            true => combined.push(&format!("\"{}\"", part.replace('"', "\"\""))),
            false => combined.push(part),
        }
    }

    fn on_column(&self, lists: &Column) -> Option<Column> {
        let Array::Nested(lists) = lists.array() else { return None };
        let parts = lists.items().columns.first().filter(|_| lists.kind() == Kind::List)?;
        matches!(parts.plain()?, Array::Text(_) | Array::Null(_)).then_some(())?;
        let (mut output, mut combined) = (ColumnBuilder::new(lists.spans().len()), TextBuilder::default());
        for range in lists.ranges() {
            combined.clear();
            range
                .enumerate()
                .try_for_each(|(at, part)| self.push(at, parts.text(part).unwrap_or_default(), &mut combined))
                .ok()?;
            output.push_text(combined.as_str());
        }
        Some(output.finish())
    }
}

fn delimited(delimiters: Vec<Text>, then: Text, style: Option<QuoteStyle>) -> Function {
    let rules = Delimited { delimiters, then, quotes: style != Some(QuoteStyle::None) };
    let for_columns = rules.clone();
    combiner(OnColumn(Box::new(move |lists| for_columns.on_column(lists))), move |parts| {
        let mut combined = TextBuilder::default();
        parts.enumerate().try_for_each(|(at, part)| rules.push(at, &part?, &mut combined))?;
        Ok(combined.finish())
    })
}

/// Makes a combiner that puts `delimiter` between the items. Unless `quoteStyle` is `QuoteStyle.None`, it quotes an
/// item that holds the delimiter, a double quote or a line break.
#[m_fn("Combiner.CombineTextByDelimiter(delimiter as text, optional quoteStyle as nullable number) as function")]
fn by_delimiter(delimiter: &Text, style: Option<QuoteStyle>) -> Function {
    delimited(Vec::new(), delimiter.clone(), style)
}

/// Makes a combiner that puts each of `delimiters` in turn between the items. Unless `quoteStyle` is
/// `QuoteStyle.None`, it quotes an item that holds a delimiter, a double quote or a line break.
#[m_fn("Combiner.CombineTextByEachDelimiter(delimiters as list, optional quoteStyle as nullable number) as function")]
fn by_each_delimiter(delimiters: &List, style: Option<QuoteStyle>) -> Result<Function> {
    Ok(delimited(texts(delimiters)?, Text::default(), style))
}

fn by_spans(spans: Vec<Span>, template: Option<&str>) -> Result<Function> {
    let mut blank: Vec<u16> = utf16_units(template.unwrap_or_default()).collect();
    spans.iter().try_for_each(|span| widen(&mut blank, span.start + span.length.unwrap_or(0)))?;
    Ok(combiner((), move |parts| {
        let mut line = blank.clone();
        for (span, part) in spans.iter().zip(parts) {
            let part = part?;
            let end = span.start + span.length.unwrap_or_else(|| utf16_len(&part));
            widen(&mut line, end)?;
            line[span.start..end].iter_mut().zip(utf16_units(&part)).for_each(|(place, unit)| *place = unit);
        }
        Ok(Text::from_utf16(&line))
    }))
}

fn widen(line: &mut Vec<u16>, width: usize) -> Result<()> {
    check_bytes(width * size_of::<u16>())?;
    line.resize(width.max(line.len()), b' '.into());
    Ok(())
}

/// Makes a combiner that gives each item one of `lengths`, and writes it over `template` or over spaces.
#[m_fn("Combiner.CombineTextByLengths(lengths as list, optional template as nullable text) as function")]
fn by_lengths(lengths: &List, template: Option<&str>) -> Result<Function> {
    by_spans(Span::of_lengths(lengths)?, template)
}

/// Makes a combiner that starts each item at one of `positions`, and writes it over `template` or over spaces.
#[m_fn("Combiner.CombineTextByPositions(positions as list, optional template as nullable text) as function")]
fn by_positions(positions: &List, template: Option<&str>) -> Result<Function> {
    by_spans(Span::of_positions(positions)?, template)
}

/// Makes a combiner that puts each item in one `{position, length}` of `ranges`, and writes it over `template` or over
/// spaces. A null length takes the whole item.
#[m_fn("Combiner.CombineTextByRanges(ranges as list, optional template as nullable text) as function")]
fn by_ranges(ranges: &List, template: Option<&str>) -> Result<Function> {
    by_spans(Span::of_ranges(ranges)?, template)
}
