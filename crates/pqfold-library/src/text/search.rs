//! Finding text in text, and cutting it where it is found.

use pqfold_eval::limits::check_items;
use pqfold_eval::native::Pieces;
use pqfold_eval::{Error, Function, Lazy, List, Result, Value, enumeration, m_fn, utf16_len, utf16_units};

use super::units::{CharacterSet, unsigned};
use crate::comparer::Collation;
use crate::options::Occurrence;

enumeration! {
    /// The end of a text from which delimiters are counted.
    RelativePosition {
        /// From the start.
        FromStart = 0,
        /// From the end.
        FromEnd = 1,
    }
}

fn collation(comparer: Option<&Function>) -> Result<Collation> {
    comparer.map_or(Ok(Collation::Ordinal), Collation::required)
}

/// Tells whether `substring` occurs in `text`. `comparer` is one of the built-in comparers.
#[m_fn(
    "Text.Contains(text as nullable text, substring as text, optional comparer as nullable function) as nullable logical",
    never_fails(Text)
)]
fn contains(text: &str, part: &str, comparer: Option<&Function>) -> Result<bool> {
    Ok(collation(comparer)?.search(text, part, |text, part| text.contains(part)))
}

/// Tells whether `text` starts with `substring`. `comparer` is one of the built-in comparers.
#[m_fn(
    "Text.StartsWith(text as nullable text, substring as text, optional comparer as nullable function) as nullable logical",
    never_fails(Text)
)]
fn starts_with(text: &str, part: &str, comparer: Option<&Function>) -> Result<bool> {
    Ok(collation(comparer)?.search(text, part, |text, part| text.starts_with(part)))
}

/// Tells whether `text` ends with `substring`. `comparer` is one of the built-in comparers.
#[m_fn(
    "Text.EndsWith(text as nullable text, substring as text, optional comparer as nullable function) as nullable logical",
    never_fails(Text)
)]
fn ends_with(text: &str, part: &str, comparer: Option<&Function>) -> Result<bool> {
    Ok(collation(comparer)?.search(text, part, |text, part| text.ends_with(part)))
}

fn report(mut positions: impl Iterator<Item = usize>, occurrence: Option<Occurrence>) -> Result<Value> {
    let position = match occurrence {
        None | Some(Occurrence::First) => positions.next(),
        Some(Occurrence::Last) => positions.last(),
        Some(Occurrence::All) => return list_of(positions.map(Value::from)).map(Value::from),
    };
    Ok(position.map_or((-1).into(), Value::from))
}

/// Gives the position of `substring` in `text`, or -1. `occurrence` chooses the first match, the last, or a list of all
/// that do not overlap, and `comparer` is one of the built-in comparers.
#[m_fn(
    "Text.PositionOf(text as text, substring as text, optional occurrence as nullable number, optional comparer as nullable function) as any"
)]
fn position_of(text: &str, part: &str, occurrence: Option<Occurrence>, comparer: Option<&Function>) -> Result<Value> {
    let collation = collation(comparer)?;
    if part.is_empty() {
        return report(0..utf16_len(text).max((occurrence != Some(Occurrence::All)).into()), occurrence);
    }
    let positions = collation.positions(text, part, |text, part| match occurrence {
        None | Some(Occurrence::First) => text.find(part).into_iter().collect(),
        Some(Occurrence::Last) => text.rfind(part).into_iter().collect(),
        Some(Occurrence::All) => text.match_indices(part).map(|(at, _)| at).collect(),
    });
    report(positions.into_iter(), occurrence)
}

/// Gives the position in `text` of any of `characters`, or -1. `occurrence` chooses the first, the last or a list of all.
#[m_fn("Text.PositionOfAny(text as text, characters as list, optional occurrence as nullable number) as any")]
fn position_of_any(text: &str, characters: &Value, occurrence: Option<Occurrence>) -> Result<Value> {
    let set = CharacterSet::read(characters)?;
    report(utf16_units(text).enumerate().filter(|(_, unit)| set.contains(*unit)).map(|(at, _)| at), occurrence)
}

/// Collects within the limit on the length of a list.
pub fn list_of(items: impl Iterator<Item = impl Into<Lazy>>) -> Result<List> {
    items.zip(1..).map(|(item, count)| check_items(count).map(|()| item)).collect()
}

/// Lists the parts of `text` between each `separator`.
#[m_fn("Text.Split(text as text, separator as text) as list")]
fn split<'a>(text: &'a str, separator: &'a str) -> Pieces<Between<'a, 'a>> {
    Pieces(between(text, separator))
}

/// As `str::split`, which spends longer preparing its search than a short text takes. An empty separator cuts nothing.
pub fn between<'a, 's>(text: &'a str, separator: &'s str) -> Between<'a, 's> {
    Between { rest: Some(text), separator }
}

pub struct Between<'a, 's> {
    rest: Option<&'a str>,
    separator: &'s str,
}

impl<'a> Iterator for Between<'a, '_> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let text = self.rest?;
        let found = match *self.separator.as_bytes() {
            [] => None,
            [only] => text.bytes().position(|byte| byte == only),
            _ => text.find(self.separator),
        };
        self.rest = found.map(|at| &text[at + self.separator.len()..]);
        Some(&text[..found.unwrap_or(text.len())])
    }
}

/// Lists the parts of `text` between any of the characters of `separators`, or between white space if it has none.
#[m_fn("Text.SplitAny(text as text, separators as text) as list")]
fn split_any(text: &str, separators: &str) -> Result<List> {
    list_of(
        text.split(|next: char| if separators.is_empty() { next.is_whitespace() } else { separators.contains(next) }),
    )
}

/// What comes before and after the delimiter that `index` chooses. A missing one is taken to lie past the far end.
fn around<'a>(text: &'a str, delimiter: &str, index: &Value) -> Result<(&'a str, &'a str)> {
    let (skipped, from) = match index {
        Value::Null => (0, RelativePosition::FromStart),
        Value::List(list) => match &list.to_values()?[..] {
            [skipped, from] => (skipped.as_i32()?, RelativePosition::read(from)?),
            _ => return Err(Error::out_of_range("index").with_hint("write {1, RelativePosition.FromEnd}, say")),
        },
        number => (number.as_i32()?, RelativePosition::FromStart),
    };
    let skipped = unsigned(skipped, "index")?;
    let sides = |(at, _)| (&text[..at], &text[at + delimiter.len()..]);
    Ok(match from {
        RelativePosition::FromStart if skipped == 0 && !delimiter.is_empty() => {
            let mut parts = between(text, delimiter);
            (parts.next().unwrap_or_default(), parts.rest.unwrap_or_default())
        }
        RelativePosition::FromStart => text.match_indices(delimiter).nth(skipped).map_or((text, ""), sides),
        RelativePosition::FromEnd => text.rmatch_indices(delimiter).nth(skipped).map_or(("", text), sides),
    })
}

/// Gives the part of `text` before `delimiter`. `index` is the number of delimiters to skip, or a list of that number
/// and a `RelativePosition`.
#[m_fn(
    "Text.BeforeDelimiter(text as nullable text, delimiter as text, optional index as any) as any",
    never_fails(Text)
)]
fn before_delimiter<'a>(text: &'a str, delimiter: &str, index: &Value) -> Result<&'a str> {
    Ok(around(text, delimiter, index)?.0)
}

/// Gives the part of `text` after `delimiter`. `index` is the number of delimiters to skip, or a list of that number
/// and a `RelativePosition`.
#[m_fn(
    "Text.AfterDelimiter(text as nullable text, delimiter as text, optional index as any) as any",
    never_fails(Text)
)]
fn after_delimiter<'a>(text: &'a str, delimiter: &str, index: &Value) -> Result<&'a str> {
    Ok(around(text, delimiter, index)?.1)
}

/// Gives the part of `text` after `startDelimiter` and before the `endDelimiter` that follows it. `startIndex` and
/// `endIndex` are each the number of delimiters to skip, or a list of that number and a `RelativePosition`.
#[m_fn(
    "Text.BetweenDelimiters(text as nullable text, startDelimiter as text, endDelimiter as text, optional startIndex as any, optional endIndex as any) as any",
    never_fails(Text)
)]
fn between_delimiters<'a>(
    text: &'a str,
    start: &str,
    end: &str,
    start_index: &Value,
    end_index: &Value,
) -> Result<&'a str> {
    before_delimiter(after_delimiter(text, start, start_index)?, end, end_index)
}
