//! Fields between delimiters, where double quotes can protect a delimiter.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr;
use pqfold_eval::{List, Result, Text, enumeration};

enumeration! {
    /// Where in a field a double quote has a meaning.
    CsvStyle {
        /// Only at its start.
        QuoteAfterDelimiter = 0,
        /// Anywhere.
        QuoteAlways = 1,
    }
}

#[derive(Clone)]
pub enum Delimiter {
    Ascii(u8),
    /// The first that fits wins. None of them is empty.
    Any(Vec<Text>),
    /// A run of white space.
    Whitespace,
}

impl Delimiter {
    pub const NONE: Self = Self::Any(Vec::new());

    pub fn any(mut texts: Vec<Text>) -> Self {
        texts.retain(|text| !text.is_empty());
        match &texts[..] {
            [only] if only.len() == 1 => Self::Ascii(only.as_bytes()[0]),
            _ => Self::Any(texts),
        }
    }

    /// The first one from the offset `from` on.
    #[inline]
    fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        let rest = &text[from..];
        let (at, length) = match self {
            Self::Ascii(byte) => (memchr(*byte, rest.as_bytes())?, 1),
            Self::Any(texts) => rest.char_indices().find_map(|(at, _)| {
                Some((at, texts.iter().find(|delimiter| rest[at..].starts_with(delimiter.as_str()))?.len()))
            })?,
            Self::Whitespace => {
                let at = rest.find(char::is_whitespace)?;
                (at, rest.len() - at - rest[at..].trim_start().len())
            }
        };
        Some(from + at..from + at + length)
    }

    fn ends(&self, text: &str) -> bool {
        match self {
            Self::Ascii(byte) => text.as_bytes().last() == Some(byte),
            Self::Any(texts) => texts.iter().any(|delimiter| text.ends_with(delimiter.as_str())),
            Self::Whitespace => text.ends_with(char::is_whitespace),
        }
    }
}

pub fn texts(list: &List) -> Result<Vec<Text>> {
    list.to_values()?.iter().map(|item| item.as_text().cloned()).collect()
}

#[derive(Clone)]
pub struct Dialect {
    pub delimiter: Delimiter,
    /// `None` if quotes are like any other character.
    pub quotes: Option<CsvStyle>,
}

impl Dialect {
    /// Whether a quote that follows `before` on its line, outside any other quotes, starts quoted text.
    #[inline]
    pub fn opens_quotes(&self, before: &str) -> bool {
        match self.quotes {
            Some(CsvStyle::QuoteAfterDelimiter) => before.is_empty() || self.delimiter.ends(before),
            quotes => quotes.is_some(),
        }
    }

    /// Whether `line` ends before its last quoted text does.
    pub fn ends_in_quotes(&self, line: &str) -> bool {
        let mut at = 0;
        while let Some(quote) = line[at..].find('"').map(|found| at + found) {
            at = quote + 1;
            if self.opens_quotes(&line[..quote]) {
                let mut quoted = Cow::Borrowed("");
                let end = unquote(line, at, &mut quoted);
                if line[at..end].matches('"').count().is_multiple_of(2) {
                    return true;
                }
                at = end;
            }
        }
        false
    }

    /// There is always at least one.
    pub fn fields<'a>(&self, text: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
        let mut rest = Some(text);
        std::iter::from_fn(move || {
            let field;
            (field, rest) = self.first_field(rest?);
            Some(field)
        })
    }

    /// The first field, and what follows its delimiter if it has one.
    #[inline]
    pub fn first_field<'a>(&self, text: &'a str) -> (Cow<'a, str>, Option<&'a str>) {
        if let Delimiter::Ascii(delimiter) = self.delimiter {
            match text.bytes().position(|byte| byte == delimiter || byte == b'"') {
                None => return (text.into(), None),
                Some(end) if text.as_bytes()[end] != b'"' => return (text[..end].into(), Some(&text[end + 1..])),
                Some(_) => {}
            }
        }
        self.first_field_in_general(text)
    }

    fn first_field_in_general<'a>(&self, text: &'a str) -> (Cow<'a, str>, Option<&'a str>) {
        let (mut field, mut at) = (Cow::Borrowed(""), 0);
        if self.quotes.is_some() && text.starts_with('"') {
            at = unquote(text, 1, &mut field);
        }
        let mut delimiter = self.delimiter.find(text, at);
        loop {
            let end = delimiter.as_ref().map_or(text.len(), |found| found.start);
            let plain = &text[at..end];
            let quote = if self.quotes == Some(CsvStyle::QuoteAlways) { plain.find('"') } else { None };
            let Some(quote) = quote else {
                field += plain;
                return (field, delimiter.map(|found| &text[found.end..]));
            };
            field += &plain[..quote];
            at = unquote(text, at + quote + 1, &mut field);
            if at > end {
                delimiter = self.delimiter.find(text, at);
            }
        }
    }
}

/// Appends the quoted text that starts at `at`, and gives the offset after its closing quote.
fn unquote<'a>(text: &'a str, mut at: usize, field: &mut Cow<'a, str>) -> usize {
    while let Some(quote) = memchr(b'"', &text.as_bytes()[at..]).map(|found| at + found) {
        if text.as_bytes().get(quote + 1) != Some(&b'"') {
            *field += &text[at..quote];
            return quote + 1;
        }
        *field += &text[at..=quote];
        at = quote + 2;
    }
    *field += &text[at..];
    text.len()
}
