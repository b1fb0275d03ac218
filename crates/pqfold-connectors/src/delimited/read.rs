//! Delimited text as a source of columns.

use std::sync::Arc;

use pqfold_eval::column::{BATCH_ROWS, Batch, Batches, ColumnBuilder, read_ahead_if_long};
use pqfold_eval::table::{Description, Field, Schema, Source};
use pqfold_eval::{Binary, Context, Error, Kind, Result, Table, Type, Value};
use pqfold_library::{Encoding, TextReader};

use super::Delimited;

impl Delimited {
    /// Without a header the columns are `Prop_0`, `Prop_1` and so on. A row with another number of fields than the
    /// first has errors for cells.
    pub fn read(&self, cx: &Context, binary: &Binary) -> Result<Table> {
        self.check()?;
        let mut rows = Rows::open(self, cx, binary)?;
        rows.next()?;
        let name = |(at, own): (usize, &str)| match self.header && !own.is_empty() {
            true => own.to_owned(),
            false => format!("Prop_{at}"),
        };
        let names: Vec<String> = rows.fields().enumerate().map(name).collect();
        if let ([only], true) = (&names[..], self.header)
            && let Some(other) = only.chars().find(|own| ",;\t|".contains(*own))
        {
            let warning = Error::data_format(format!("The file has one column, whose name has {other:?} in it."));
            cx.warn(
                warning.with_hint(format!("the dataset's columnDelimiter is {:?}", self.delimiter)).in_file(binary),
            );
        }
        let fields = names.into_iter().map(|name| Field::new(name.into(), Type::of(Kind::Text).to_nullable()));
        let schema = Schema::new(fields.collect()).map_err(|error| error.in_file(binary))?;
        Ok(Table::from_source(
            cx,
            Arc::new(File { format: self.clone(), cx: cx.clone(), binary: binary.clone(), schema }),
        ))
    }
}

struct File {
    format: Delimited,
    cx: Context,
    binary: Binary,
    schema: Schema,
}

impl Source for File {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        format!("the delimited text {}", self.binary.label()).into()
    }

    fn scan(&self) -> Result<Batches> {
        let (mut rows, width) = (Rows::open(&self.format, &self.cx, &self.binary)?, self.schema.len());
        if self.format.header {
            rows.next()?;
        }
        // In a file of one column, an empty line is a null.
        rows.keeps_empty_lines = width == 1;
        Ok(read_ahead_if_long(Box::new(std::iter::from_fn(move || rows.batch(width).transpose()))))
    }
}

struct Rows {
    format: Delimited,
    binary: Binary,
    reader: Option<TextReader>,
    /// Holds the next row from `start` on, or as much of it as has been read.
    text: String,
    start: usize,
    /// The fields of the last row, one after another, and where each ends.
    row: String,
    ends: Vec<usize>,
    /// The line on which that row starts, and how many have been read.
    number: usize,
    lines: usize,
    keeps_empty_lines: bool,
    /// By byte: whether a character that starts with it can mean anything.
    is_special: [bool; 256],
}

impl Rows {
    fn open(format: &Delimited, cx: &Context, binary: &Binary) -> Result<Self> {
        let marks = [format.quote, format.escape, format.delimiter.chars().next(), Some('\r'), Some('\n')];
        let marks = marks.into_iter().flatten().chain(format.row_delimiter.iter().flat_map(|own| own.chars().next()));
        let firsts: Vec<u8> = marks.map(|mark| mark.to_string().as_bytes()[0]).collect();
        let mut rows = Self {
            format: Delimited { quote: None, escape: None, ..format.clone() },
            binary: binary.clone(),
            reader: Some(TextReader::open(binary, Encoding::of(format.code_page)?, Some(cx))?),
            text: String::new(),
            start: 0,
            row: String::new(),
            ends: Vec::new(),
            number: 0,
            lines: 0,
            keeps_empty_lines: false,
            is_special: std::array::from_fn(|byte| firsts.contains(&(byte as u8))),
        };
        let mut skipped = 0;
        while skipped < format.skipped_lines && rows.next()? {
            skipped += 1;
        }
        Ok(Self { format: format.clone(), ..rows })
    }

    fn fields(&self) -> impl Iterator<Item = &str> {
        [&0].into_iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| &self.row[start..end])
    }

    fn batch(&mut self, width: usize) -> Result<Option<Batch>> {
        let (mut builders, mut rows) = (Vec::from_iter((0..width).map(|_| ColumnBuilder::new(64))), 0);
        while rows < BATCH_ROWS && self.next()? {
            rows += 1;
            if self.ends.len() != width {
                let message =
                    format!("Line {} has {} fields, and the first has {width}.", self.number, self.ends.len());
                let error = Error::data_format(message).with_hint("check the dataset's delimiter, quote and escape");
                builders.iter_mut().for_each(|builder| builder.push_error(error.clone().in_file(&self.binary)));
                continue;
            }
            for (builder, field) in builders.iter_mut().zip(self.fields()) {
                if field == self.format.null { builder.push_value(Value::Null) } else { builder.push_text(field) }
            }
        }
        Ok((rows > 0).then(|| Batch::finish(builders, rows)))
    }

    /// False at the end of the file.
    fn next(&mut self) -> Result<bool> {
        loop {
            match self.split() {
                Some((length, is_empty)) => {
                    self.number = self.lines + 1;
                    self.lines += self.row.matches('\n').count() + 1;
                    self.start += length;
                    if !is_empty || self.keeps_empty_lines {
                        return Ok(true);
                    }
                }
                None if let Some(reader) = &mut self.reader => {
                    self.text.drain(..std::mem::take(&mut self.start));
                    // The row is split again from its start, so a long one must at least double each time.
                    if !reader.read(self.text.len().max(1 << 16), &mut self.text)? {
                        self.reader = None;
                    }
                }
                None if self.start == self.text.len() => {
                    self.ends.clear();
                    return Ok(false);
                }
                None => {
                    let error = Error::data_format(format!("A quote in line {} is never closed.", self.lines + 1));
                    return Err(error.with_hint("check the dataset's quoteChar and escapeChar").in_file(&self.binary));
                }
            }
        }
    }

    /// Gives the row's length in the text, and whether it is an empty line. `None` if the text ends before it does.
    fn split(&mut self) -> Option<(usize, bool)> {
        let Self { format: Delimited { delimiter, row_delimiter, quote, escape, .. }, row, ends, .. } = self;
        let (text, is_last) = (&self.text[self.start..], self.reader.is_none());
        let (mut at, mut field_start, mut is_quoted) = (0, 0, false);
        row.clear();
        ends.clear();
        loop {
            let plain = text.as_bytes()[at..].iter().position(|&byte| self.is_special[usize::from(byte)]);
            let plain = plain.map_or(text.len(), |length| at + length);
            row.push_str(&text[at..plain]);
            at = plain;
            let (rest, mut characters) = (&text[at..], text[at..].chars());
            let (Some(first), second) = (characters.next(), characters.next()) else {
                ends.push(row.len());
                return (is_last && !is_quoted && at > 0).then_some((at, false));
            };
            // The mark may go on in what has not been read yet.
            if !is_last && rest.len() < 8 + delimiter.len() + row_delimiter.as_ref().map_or(0, String::len) {
                return None;
            }
            let is_escapable = |own: char| match is_quoted {
                true => Some(own) == *quote || Some(own) == *escape,
                false => {
                    quote.is_none() && (Some(own) == *escape || delimiter.starts_with(own) || "\r\n".contains(own))
                }
            };
            let line_break = match row_delimiter.as_deref() {
                // A file that has passed through Windows keeps its meaning.
                None | Some("\n" | "\r\n") => ["\r\n", "\n", "\r"].into_iter().find(|own| rest.starts_with(own)),
                Some(own) => rest.starts_with(own).then_some(own),
            };
            let is_doubled = is_quoted && Some(first) == *quote && second == *quote;
            if let Some(second) =
                second.filter(|&own| is_doubled || Some(first) == *escape && escape != quote && is_escapable(own))
            {
                row.push(second);
                at += first.len_utf8() + second.len_utf8();
            } else if Some(first) == *quote && (is_quoted || at == field_start) {
                (is_quoted, at) = (!is_quoted, at + first.len_utf8());
            } else if !is_quoted && rest.starts_with(delimiter.as_str()) {
                ends.push(row.len());
                (at, field_start) = (at + delimiter.len(), at + delimiter.len());
            } else if let Some(line_break) = line_break.filter(|_| !is_quoted) {
                ends.push(row.len());
                return Some((at + line_break.len(), at == 0));
            } else {
                row.push(first);
                at += first.len_utf8();
            }
        }
    }
}
