//! Warnings about CSV that Power Query's rules read in a way that its user would not expect.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memchr::memchr_iter;
use pqfold_eval::{Context, Error, text_literal};

use crate::lines::{Input, Line, Lines};
use crate::splitter::{Delimiter, Dialect};

const SAMPLE_LINES: usize = 16;
const USUAL_DELIMITERS: [(u8, &str); 4] = [(b';', "semicolons"), (b'\t', "tabs"), (b',', "commas"), (b'|', "bars")];

#[derive(Clone)]
pub struct Watch {
    cx: Context,
    label: String,
    dialect: Dialect,
    width: usize,
    /// Otherwise the first line set it.
    width_is_given: bool,
    quotes_span_lines: bool,
    rows: usize,
    sample: Vec<String>,
    /// Only the first surprise is told, since the later ones mostly follow from it.
    surprise: Option<Error>,
    /// Shared by the parts of one scan.
    has_told: Arc<AtomicBool>,
}

impl Watch {
    pub fn new(cx: &Context, lines: &Lines, dialect: &Dialect, width: usize, width_is_given: bool) -> Self {
        Self {
            cx: cx.clone(),
            label: if let Input::Binary(binary, ..) = &lines.input { binary.label() } else { "the input".into() },
            dialect: dialect.clone(),
            width,
            width_is_given,
            quotes_span_lines: lines.quoting.is_some(),
            rows: 0,
            sample: Vec::new(),
            surprise: None,
            has_told: Arc::default(),
        }
    }

    /// For another scan.
    pub fn anew(&self) -> Self {
        Self { has_told: Arc::default(), ..self.clone() }
    }

    /// For the part of this scan that follows `rows`.
    pub fn after(&self, rows: usize) -> Self {
        Self { rows, ..self.clone() }
    }

    /// Whether it needs to see lines that have this many fields, and sound quotes.
    pub fn minds(&self, fields: usize) -> bool {
        fields > self.width && !self.has_told.load(Relaxed)
    }

    /// `may_be_long` is false if the line is known to fit the columns.
    #[inline]
    pub fn see(&mut self, line: &Line, may_be_long: bool) {
        self.rows += 1;
        if self.rows <= SAMPLE_LINES && !line.text.trim().is_empty() {
            self.sample.push(line.text.into());
        }
        if (line.has_quotes || may_be_long) && self.surprise.is_none() {
            self.surprise = self.open_quote(line).or_else(|| may_be_long.then(|| self.surplus(line.text))?);
        }
    }

    /// Called after each batch.
    pub fn report(&mut self) {
        let sample = std::mem::take(&mut self.sample);
        self.surprise = self.wrong_delimiter(&sample).or(self.surprise.take());
        if let Some(surprise) = self.surprise.as_ref().filter(|_| !self.has_told.swap(true, Relaxed)) {
            self.cx.warn(surprise.clone());
        }
    }

    fn open_quote(&self, line: &Line) -> Option<Error> {
        let is_odd = line.has_quotes && memchr_iter(b'"', line.text.as_bytes()).count() % 2 == 1;
        if !is_odd || !self.dialect.ends_in_quotes(line.text) {
            return None;
        }
        let (effect, hint) = match self.quotes_span_lines {
            true => ("all that follows it is one field", "close the quote, or give QuoteStyle = QuoteStyle.None"),
            false => ("QuoteStyle.None ends the row there", "QuoteStyle.Csv keeps a quoted line break in its field"),
        };
        let message = format!("Row {} of {} ends inside quotes, and {effect}.", self.rows, self.label);
        Some(Error::new("Csv.Quotes", message).with_hint(hint))
    }

    fn surplus(&self, line: &str) -> Option<Error> {
        if let Delimiter::Ascii(delimiter) = self.dialect.delimiter
            && memchr_iter(delimiter, line.as_bytes()).count() < self.width
        {
            return None;
        }
        self.dialect.fields(line).skip(self.width).find(|field| !field.trim().is_empty())?;
        let (width, fields) = (self.width, self.dialect.fields(line).count());
        let (cause, hint) = match self.width_is_given {
            true => (format!("Columns = {width}"), format!("give Columns = {fields}")),
            false => (
                format!("the first line, which sets the number of columns, has {width}"),
                format!("if that line is a title, give Columns = {fields} and drop it with Table.Skip"),
            ),
        };
        let message = format!("Fields were dropped: row {} of {} has {fields}, but {cause}.", self.rows, self.label);
        let hint = format!("{hint}; a value with the delimiter in it must be in quotes");
        Some(Error::new("Csv.DroppedFields", message).with_hint(hint))
    }

    /// Looks for a line that stays whole, and that another delimiter would split as it does the line after it.
    fn wrong_delimiter(&self, sample: &[String]) -> Option<Error> {
        let fits = |&(delimiter, _): &(u8, &str)| {
            let other = Dialect { delimiter: Delimiter::Ascii(delimiter), ..self.dialect.clone() };
            let count = |line: &String| other.fields(line).count();
            sample.iter().enumerate().any(|(at, line)| {
                let agrees = sample.get(at + 1).map_or(at == 0, |next| count(next) == count(line));
                self.dialect.fields(line).count() == 1 && count(line) > 1 && agrees
            })
        };
        let wants_one_column = self.width_is_given && self.width == 1;
        let (delimiter, name) = USUAL_DELIMITERS.into_iter().find(fits).filter(|_| !wants_one_column)?;
        let message =
            format!("The delimiter leaves lines of {} in one column. They seem to be separated by {name}.", self.label);
        let literal = text_literal(char::from(delimiter).encode_utf8(&mut [0]));
        Some(Error::new("Csv.Delimiter", message).with_hint(format!("give Csv.Document [Delimiter = {literal}]")))
    }
}
