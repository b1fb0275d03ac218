//! Reading text or a binary line by line. A line ends at CR, LF or CR LF.

use memchr::{memchr, memchr3};
use pqfold_eval::{Binary, Context, Lazy, List, Result, Text};

use crate::encoding::{Encoding, TextReader};
use crate::splitter::Dialect;

/// Reads start small, because many readers want only the first line.
const FIRST_READ: usize = 4 << 10;
const LARGEST_READ: usize = 128 << 10;

#[derive(Clone)]
pub enum Input {
    Text(Text),
    Binary(Binary, Encoding, Context),
}

/// Lines that can be read any number of times.
#[derive(Clone)]
pub struct Lines {
    pub input: Input,
    /// The dialect whose quotes protect line breaks.
    pub quoting: Option<Dialect>,
}

impl Lines {
    pub fn open(&self) -> Result<LineReader> {
        Ok(match &self.input {
            Input::Text(text) => self.reader_of(text.as_str().to_owned()),
            Input::Binary(binary, encoding, cx) => LineReader {
                source: Some(TextReader::open(binary, *encoding, Some(cx))?),
                ..self.reader_of(String::new())
            },
        })
    }

    /// A reader of other text, by the same rules.
    pub fn reader_of(&self, buffer: String) -> LineReader {
        LineReader { buffer, start: 0, source: None, read_size: FIRST_READ, quoting: self.quoting.clone() }
    }

    pub fn into_list(self, with_breaks: bool) -> List {
        List::stream(move || {
            let mut reader = self.open()?;
            let item = move |line: Line| Lazy::from(if with_breaks { line.with_break } else { line.text });
            Ok(std::iter::from_fn(move || reader.next_line().map(|line| line.map(item)).transpose()))
        })
    }
}

pub struct Line<'a> {
    pub text: &'a str,
    pub with_break: &'a str,
    pub has_quotes: bool,
}

pub struct LineReader {
    buffer: String,
    /// Where the next line starts in `buffer`.
    start: usize,
    /// `None` once all of it is in `buffer`.
    source: Option<TextReader>,
    read_size: usize,
    quoting: Option<Dialect>,
}

impl LineReader {
    #[inline]
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        let (mut scanned, mut in_quotes, mut has_quotes) = (0, false, false);
        let (length, break_length) = loop {
            let line = &self.buffer[self.start..];
            let unscanned = &line.as_bytes()[scanned..];
            let found = if in_quotes { memchr(b'"', unscanned) } else { memchr3(b'\n', b'\r', b'"', unscanned) };
            scanned += found.unwrap_or(unscanned.len());
            match line.as_bytes()[scanned..] {
                // What a quote or a CR means depends on the byte after it.
                [] | [b'"' | b'\r'] if self.source.is_some() => self.read_more()?,
                [] if line.is_empty() => return Ok(None),
                [] => break (scanned, 0),
                [b'"', b'"', ..] if in_quotes => scanned += 2,
                [b'"', ..] => {
                    let opens = |dialect: &Dialect| dialect.opens_quotes(&line[..scanned]);
                    in_quotes = !in_quotes && self.quoting.as_ref().is_some_and(opens);
                    has_quotes = true;
                    scanned += 1;
                }
                [b'\r', b'\n', ..] => break (scanned, 2),
                _ => break (scanned, 1),
            }
        };
        let with_break = &self.buffer[self.start..][..length + break_length];
        self.start += with_break.len();
        Ok(Some(Line { text: &with_break[..length], with_break, has_quotes }))
    }

    /// About `size` bytes of whole lines, and how many they are. `measure` can give the same of the text's start, quicker.
    pub fn next_lines(
        &mut self,
        size: usize,
        measure: impl Fn(&str) -> Option<(usize, usize)>,
    ) -> Result<Option<(String, usize)>> {
        self.buffer.reserve((size + LARGEST_READ.min(2 * size)).saturating_sub(self.buffer.len()));
        while self.buffer.len() - self.start < size && self.source.is_some() {
            self.read_more()?;
        }
        let rest = &self.buffer[self.start..];
        if let Some((length, count)) = measure(&rest[..rest.floor_char_boundary(size + LARGEST_READ.min(size))]) {
            if self.start > 0 || length < rest.len() / 2 {
                self.start += length;
                return Ok(Some((rest[..length].to_owned(), count)));
            }
            let rest = self.buffer.split_off(length);
            return Ok(Some((std::mem::replace(&mut self.buffer, rest), count)));
        }
        let (mut lines, mut count) = (String::new(), 0);
        while lines.len() < size
            && let Some(line) = self.next_line()?
        {
            lines.push_str(line.with_break);
            count += 1;
        }
        Ok((count > 0).then_some((lines, count)))
    }

    #[cold]
    fn read_more(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        if let Some(source) = &mut self.source
            && !source.read(self.read_size, &mut self.buffer)?
        {
            self.source = None;
        }
        self.read_size = LARGEST_READ.min(self.read_size * 2);
        Ok(())
    }
}
