//! Splits CSV as programs write it without looking at single bytes: lines that end in LF or CR LF and have equally many
//! fields, with quotes only around whole fields. For anything else it gives up, and the line reader decides.

use std::ops::Range;

use pqfold_eval::column::{Array, Column, ColumnBuilder, SharedText};

use crate::marks::{After, Toggle, blocks};
use crate::splitter::{Delimiter, Dialect};

#[derive(Clone, Copy)]
pub struct Regular {
    delimiter: u8,
    quotes_span_lines: bool,
}

#[derive(Default)]
struct Found {
    lines: usize,
    /// After the last line.
    end: usize,
    quotes: bool,
    doubled_quotes: bool,
    returns: bool,
}

pub struct Grid<'t> {
    text: &'t SharedText,
    /// Where each field starts, and then the end of the text.
    starts: Vec<u32>,
    pub width: usize,
    found: Found,
}

impl Regular {
    pub fn new(dialect: &Dialect, quotes_span_lines: bool) -> Option<Self> {
        match dialect.delimiter {
            Delimiter::Ascii(delimiter) if !b"\0\"\r\n".contains(&delimiter) => {
                Some(Self { delimiter, quotes_span_lines })
            }
            _ => None,
        }
    }

    /// Gives `each` the marks that end fields. `text` starts a line and ends in LF.
    #[inline(always)]
    fn scan(self, text: &str, mut each: impl FnMut(usize, u64)) -> Option<Found> {
        let (mut found, mut quoted) = (Found::default(), Toggle::default());
        let (mut after_end, mut after_closing, mut after_return) =
            (After::default(), After::default(), After::default());
        after_end.of(u64::MAX);
        let (mut faults, mut seen) = (0, [0; 3]);
        for (start, block) in blocks(text) {
            let [delimiters, feeds, returns, quotes] =
                [self.delimiter, b'\n', b'\r', b'"'].map(|byte| block.marks(byte));
            let inside = quoted.is_on(quotes);
            let (opening, ends, line_ends) = (quotes & inside, (delimiters | feeds) & !inside, feeds & !inside);
            let closed = after_closing.of(quotes & !inside);
            faults |= opening & !(after_end.of(ends) | closed)
                | closed & !(ends | opening | returns)
                | after_return.of(returns & !inside) & !feeds
                | if self.quotes_span_lines { 0 } else { (feeds | returns) & inside };
            seen = [seen[0] | quotes, seen[1] | closed & opening, seen[2] | returns];
            found.lines += line_ends.count_ones() as usize;
            found.end = if line_ends == 0 { found.end } else { start + 64 - line_ends.leading_zeros() as usize };
            each(start, ends);
        }
        [found.quotes, found.doubled_quotes, found.returns] = seen.map(|marks| marks != 0);
        (faults == 0 && found.lines > 0).then_some(found)
    }

    /// The length and the number of the whole lines that `text` starts with.
    pub fn whole_lines(self, text: &str) -> Option<(usize, usize)> {
        let text = &text[..=memchr::memrchr(b'\n', text.as_bytes())?];
        match self.quotes_span_lines && memchr::memchr(b'"', text.as_bytes()).is_some() {
            true => self.scan(text, |_, _| {}).map(|found| (found.end, found.lines)),
            false => Some((text.len(), memchr::memchr_iter(b'\n', text.as_bytes()).count())),
        }
    }

    pub fn grid(self, text: &SharedText) -> Option<Grid<'_>> {
        let mut starts: Vec<u32> = Vec::with_capacity(text.len() / 6 + 16);
        starts.push(0);
        let found = self.scan(Some(&**text).filter(|text| text.ends_with('\n'))?, |start, mut ends| {
            let (count, first) = (starts.len() + ends.count_ones() as usize, start as u32 + 1);
            // Eight at a time, since a loop that stops at the last mark would mispredict in every block.
            while ends != 0 {
                starts.extend_from_slice(&[(); 8].map(|()| {
                    let at = first + ends.trailing_zeros();
                    ends &= ends.wrapping_sub(1);
                    at
                }));
            }
            starts.truncate(count);
        })?;
        let width = (starts.len() - 1) / found.lines;
        let ends_line = |&next: &u32| text.as_bytes()[next as usize - 1] == b'\n';
        let is_even = width * found.lines + 1 == starts.len() && starts[width..].iter().step_by(width).all(ends_line);
        (is_even && found.end == text.len()).then_some(Grid { text, starts, width, found })
    }
}

impl Grid<'_> {
    pub fn rows(&self) -> usize {
        self.found.lines
    }

    /// With any CR that ends it.
    pub fn line(&self, row: usize) -> &str {
        &self.text[self.starts[row * self.width] as usize..self.starts[(row + 1) * self.width] as usize - 1]
    }

    pub fn column(&self, field: usize) -> Column {
        let bytes = self.text.as_bytes();
        let bounds = (0..self.rows()).map(|row| &self.starts[row * self.width + field..][..2]);
        let plain = bounds.map(|bounds| bounds[0] as usize..bounds[1] as usize - 1);
        let may_have_return = self.found.returns && field + 1 == self.width;
        if !self.found.quotes && !may_have_return {
            return Array::Text(self.text.cut(plain)).into();
        }
        let trimmed = plain.map(|Range { start, end }| {
            let end = end - usize::from(may_have_return && bytes[end.saturating_sub(1)] == b'\r');
            let quote = usize::from(bytes[start] == b'"');
            start + quote..end - quote
        });
        if !self.found.doubled_quotes {
            return Array::Text(self.text.cut(trimmed)).into();
        }
        let mut column = ColumnBuilder::new(self.rows());
        for field in trimmed.map(|range| &self.text[range]) {
            if field.contains('"') { column.push_text(field.replace("\"\"", "\"")) } else { column.push_text(field) }
        }
        column.finish()
    }
}
