//! Tables as CSV.

use std::io::Write;
use std::sync::Arc;

use pqfold_eval::column::{Batch, Batches};
use pqfold_eval::table::Schema;
use pqfold_eval::threads::in_order;
use pqfold_eval::{Error, Result};
use pqfold_library::Encoding;

use super::push_scalar;

#[derive(Clone, Debug)]
pub struct Csv {
    pub delimiter: String,
    /// UTF-8 if there is none.
    pub code_page: Option<i32>,
    /// UTF-16 and UTF-32 get one anyway, since they cannot be recognised without.
    pub byte_order_mark: bool,
    pub header: bool,
    pub line_break: &'static str,
}

impl Default for Csv {
    fn default() -> Self {
        Self { delimiter: ",".into(), code_page: None, byte_order_mark: false, header: true, line_break: "\n" }
    }
}

impl Csv {
    pub(super) fn write(&self, schema: &Schema, batches: Batches, out: &mut dyn Write) -> Result<usize> {
        let mut lines = Lines::new(self, schema.len())?;
        let mark = lines.encoding.byte_order_mark();
        if self.byte_order_mark || mark.len() != "\u{FEFF}".len() {
            lines.bytes = mark;
        }
        if self.header {
            for (at, name) in schema.names().iter().enumerate() {
                lines.push(at, name)?;
            }
        }
        lines.flush(out)?;
        let (csv, schema) = (Arc::new(self.clone()), schema.clone());
        write_in_order(batches, out, move |batch, first_row| csv.encode(&schema, batch, first_row))
    }

    fn encode(&self, schema: &Schema, batch: &Batch, first_row: usize) -> Result<Vec<u8>> {
        let (mut lines, mut scratch) = (Lines::new(self, schema.len())?, String::new());
        for row in 0..batch.rows {
            for (at, column) in batch.columns.iter().enumerate() {
                let pushed = match column.text(row) {
                    Some(text) => lines.push(at, text),
                    None => {
                        scratch.clear();
                        let value = column.get(row).into_value();
                        value
                            .and_then(|value| push_scalar(&value, &mut scratch))
                            .and_then(|()| lines.push(at, &scratch))
                    }
                };
                pushed.map_err(|error| error.in_cell(first_row + row, &schema[at].name))?;
            }
        }
        lines.encoding.write(&lines.text, &mut lines.bytes);
        Ok(lines.bytes)
    }
}

struct Lines<'c> {
    csv: &'c Csv,
    encoding: Encoding,
    width: usize,
    /// By byte: whether a field that has it needs quotes.
    is_special: [bool; 256],
    text: String,
    bytes: Vec<u8>,
}

impl<'c> Lines<'c> {
    fn new(csv: &'c Csv, width: usize) -> Result<Self> {
        let Some(first) = csv.delimiter.bytes().next().filter(|_| !csv.delimiter.contains(['"', '\r', '\n'])) else {
            return Err(Error::config("The delimiter of a CSV file cannot be empty, a quote or a line break."));
        };
        let is_special = std::array::from_fn(|byte| [first, b'"', b'\r', b'\n'].contains(&(byte as u8)));
        let lines = Self {
            csv,
            encoding: Encoding::of(csv.code_page)?,
            width,
            is_special,
            text: String::new(),
            bytes: Vec::new(),
        };
        lines.check(&csv.delimiter).map(|()| lines)
    }

    #[inline]
    fn push(&mut self, column: usize, field: &str) -> Result<()> {
        if self.csv.code_page.is_some() {
            self.check(field)?;
        }
        // Many readers skip an empty line.
        if field.bytes().any(|byte| self.is_special[usize::from(byte)]) || self.width == 1 && field.is_empty() {
            self.text.extend(["\"", &field.replace('"', "\"\""), "\""]);
        } else {
            self.text.push_str(field);
        }
        self.text.push_str(if column + 1 == self.width { self.csv.line_break } else { &self.csv.delimiter });
        Ok(())
    }

    fn check(&self, field: &str) -> Result<()> {
        check_code_page(self.encoding, self.csv.code_page, field)
    }

    fn flush(mut self, out: &mut dyn Write) -> Result<()> {
        self.encoding.write(&self.text, &mut self.bytes);
        Ok(out.write_all(&self.bytes)?)
    }
}

/// Encodes the batches on several threads, each with the position of its first row. Gives the number of rows.
pub fn write_in_order(
    batches: Batches,
    out: &mut dyn Write,
    encode: impl Fn(&Batch, usize) -> Result<Vec<u8>> + Clone + Send + 'static,
) -> Result<usize> {
    let mut rows = 0;
    let texts = batches.map(|batch| {
        let (encode, first_row) = (encode.clone(), rows);
        rows += batch.as_ref().map_or(0, |batch| batch.rows);
        move || encode(&batch?, first_row)
    });
    in_order(texts).try_for_each(|bytes| Result::<()>::Ok(out.write_all(&bytes?)?))?;
    Ok(rows)
}

/// An encoding writes `?` for what it lacks.
pub fn check_code_page(encoding: Encoding, code_page: Option<i32>, field: &str) -> Result<()> {
    if encoding.is_unicode() || field.is_ascii() {
        return Ok(());
    }
    let mut bytes = Vec::new();
    encoding.write(&field.replace('?', ""), &mut bytes);
    if !bytes.contains(&b'?') {
        return Ok(());
    }
    Err(Error::data_format(format!("The code page {} lacks a character of this text.", code_page.unwrap_or_default()))
        .with_detail(field)
        .with_hint("write the file in UTF-8, which is 65001"))
}
