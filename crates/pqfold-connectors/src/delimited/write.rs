//! Tables as delimited text.

use std::io::Write;
use std::sync::Arc;

use pqfold_culture::{Moment, format_moment};
use pqfold_eval::column::{Batch, Batches};
use pqfold_eval::table::Schema;
use pqfold_eval::{Culture, Error, Kind, Result, Value};
use pqfold_library::Encoding;
use pqfold_tsql::Ty;

use super::Delimited;
use crate::write::{check_code_page, push_scalar, write_in_order};

/// How values that are not text become text. The formats are .NET's.
#[derive(Clone, Debug)]
pub struct Spelling {
    pub date: String,
    pub datetime: String,
    pub datetimezone: String,
    pub logicals_are_numbers: bool,
    pub culture: &'static Culture,
}

impl Default for Spelling {
    fn default() -> Self {
        Self {
            date: "yyyy-MM-dd".into(),
            datetime: "yyyy-MM-dd HH:mm:ss.fffffff".into(),
            datetimezone: "yyyy-MM-dd HH:mm:ss.fffffff zzz".into(),
            logicals_are_numbers: false,
            culture: Culture::invariant(),
        }
    }
}

impl Spelling {
    /// `ty` is the type of the value's column.
    pub fn push(&self, value: &Value, ty: Ty, out: &mut String) -> Result<()> {
        let (ticks, offset_minutes, format) = match (value.plain(), ty) {
            (Value::Date(date), _) => (date.ticks(), None, &self.date),
            (Value::DateTime(at), _) => (at.ticks(), None, &self.datetime),
            (Value::DateTimeZone(at), _) => (at.local().ticks(), Some(at.offset_minutes()), &self.datetimezone),
            (Value::Logical(logical), _) => {
                out.push_str(
                    [["False", "True"], ["0", "1"]][usize::from(self.logicals_are_numbers)][usize::from(*logical)],
                );
                return Ok(());
            }
            // A scale of 18 stands for one that is not known.
            (number @ Value::Number(_), Ty::Decimal(_, 1..18)) if let Some(text) = ty.exact_text(number) => {
                out.push_str(&text);
                return Ok(());
            }
            (other, _) => return push_scalar(other, out),
        };
        format_moment(Moment { ticks, offset_minutes }, format, self.culture, out)
            .map_err(|_| Error::data_format(format!("'{format}' is not a format for a date and a time.")))
    }
}

/// What the threads that write a table's batches share.
struct Lines {
    format: Delimited,
    schema: Schema,
    types: Vec<Ty>,
    encoding: Encoding,
    /// By byte: whether a field that has it may need quotes or escapes.
    is_special: [bool; 256],
}

impl Lines {
    #[inline]
    fn push(&self, field: &str, is_quoted: bool, out: &mut String) -> Result<()> {
        let format = &self.format;
        format.code_page.map_or(Ok(()), |_| check_code_page(self.encoding, format.code_page, field))?;
        if field.bytes().any(|byte| self.is_special[usize::from(byte)]) {
            return format.push_escaped(field, is_quoted, out);
        }
        let quote = format.quote.filter(|_| is_quoted);
        out.extend(quote);
        out.push_str(field);
        out.extend(quote);
        Ok(())
    }

    fn after(&self, column: usize) -> &str {
        if column + 1 == self.types.len() { self.format.line_break() } else { &self.format.delimiter }
    }

    fn header(&self) -> Result<Vec<u8>> {
        let mut bytes = Some(self.encoding.byte_order_mark()).filter(|mark| mark.len() != 3).unwrap_or_default();
        let mut text = String::new();
        for (at, name) in self.schema.names().iter().enumerate().filter(|_| self.format.header) {
            self.push(name, false, &mut text)?;
            text.push_str(self.after(at));
        }
        self.encoding.write(&text, &mut bytes);
        Ok(bytes)
    }

    fn encode(&self, batch: &Batch, first_row: usize) -> Result<Vec<u8>> {
        let (format, mut text, mut scratch, mut bytes) = (&self.format, String::new(), String::new(), Vec::new());
        for row in 0..batch.rows {
            for (at, column) in batch.columns.iter().enumerate() {
                let pushed = match column.text(row) {
                    Some(field) => self.push(field, format.quotes_all_text || field == format.null, &mut text),
                    None => column.get(row).into_value().and_then(|value| {
                        scratch.clear();
                        if value.is_null() {
                            text.push_str(&format.null);
                            return Ok(());
                        }
                        format.spelling.push(&value, self.types[at], &mut scratch)?;
                        self.push(&scratch, format.quotes_all_text && value.kind() == Kind::Text, &mut text)
                    }),
                };
                pushed.map_err(|error| error.in_cell(first_row + row, &self.schema[at].name))?;
                text.push_str(self.after(at));
            }
        }
        self.encoding.write(&text, &mut bytes);
        Ok(bytes)
    }
}

impl Delimited {
    pub(crate) fn write(&self, schema: &Schema, batches: Batches, out: &mut dyn Write) -> Result<usize> {
        self.check()?;
        let ends = [self.delimiter.as_str(), self.line_break(), "\r", "\n"].map(|end| end.chars().next());
        let marks = [self.quote, self.escape].into_iter().chain(ends).flatten();
        let firsts: Vec<u8> = marks.map(|mark| mark.to_string().as_bytes()[0]).collect();
        let lines = Arc::new(Lines {
            format: self.clone(),
            schema: schema.clone(),
            types: schema.iter().map(|field| Ty::holding(&field.ty)).collect(),
            encoding: Encoding::of(self.code_page)?,
            is_special: std::array::from_fn(|byte| firsts.contains(&(byte as u8))),
        });
        out.write_all(&lines.header()?)?;
        write_in_order(batches, out, move |batch, first_row| lines.encode(batch, first_row))
    }

    fn line_break(&self) -> &str {
        self.row_delimiter.as_deref().unwrap_or("\r\n")
    }

    fn push_escaped(&self, field: &str, is_quoted: bool, out: &mut String) -> Result<()> {
        let divides =
            field.contains(&self.delimiter) || field.contains(self.line_break()) || field.contains(['\r', '\n']);
        let quote = self.quote.filter(|&quote| is_quoted || divides || field.contains(quote));
        let escape = self.escape.or(self.quote);
        if divides && escape.is_none() {
            return Err(Error::data_format("The text has a delimiter in it, and the file has no quote and no escape."));
        }
        out.extend(quote);
        for own in field.chars() {
            let is_escaped = match self.quote {
                Some(_) => quote.is_some() && (Some(own) == quote || Some(own) == escape),
                None => Some(own) == escape || self.delimiter.starts_with(own) || "\r\n".contains(own),
            };
            out.extend(escape.filter(|_| is_escaped).into_iter().chain([own]));
        }
        out.extend(quote);
        Ok(())
    }
}
