//! Tables as delimited text.

use std::io::Write;

use pqfold_culture::{Moment, format_moment};
use pqfold_eval::column::Batches;
use pqfold_eval::table::Schema;
use pqfold_eval::{Culture, Error, Result, Value};
use pqfold_library::Encoding;
use pqfold_tsql::Ty;

use super::Delimited;
use crate::write::{check_code_page, push_scalar};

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

impl Delimited {
    pub(crate) fn write(&self, schema: &Schema, batches: Batches, out: &mut dyn Write) -> Result<usize> {
        self.check()?;
        let (encoding, types) =
            (Encoding::of(self.code_page)?, Vec::from_iter(schema.iter().map(|it| Ty::holding(&it.ty))));
        let line_break = self.row_delimiter.as_deref().unwrap_or("\r\n");
        let after = |at: usize| if at + 1 == schema.len() { line_break } else { &self.delimiter };
        let firsts =
            [self.quote, self.escape, self.delimiter.chars().next(), line_break.chars().next(), Some('\r'), Some('\n')];
        let firsts: Vec<u8> = firsts.into_iter().flatten().map(|mark| mark.to_string().as_bytes()[0]).collect();
        let is_special: [bool; 256] = std::array::from_fn(|byte| firsts.contains(&(byte as u8)));
        let push = |field: &str, is_quoted: bool, out: &mut String| {
            self.code_page.map_or(Ok(()), |_| check_code_page(encoding, self.code_page, field))?;
            match (field.bytes().any(|byte| is_special[usize::from(byte)]), self.quote.filter(|_| is_quoted)) {
                (true, _) => return self.push_escaped(field, line_break, is_quoted, out),
                (false, Some(quote)) => {
                    out.extend([quote.encode_utf8(&mut [0; 4]), field, quote.encode_utf8(&mut [0; 4])])
                }
                (false, None) => out.push_str(field),
            }
            Ok(())
        };
        let (mut text, mut scratch, mut written) = (String::new(), String::new(), 0);
        let mut bytes = Some(encoding.byte_order_mark()).filter(|mark| mark.len() != 3).unwrap_or_default();
        let mut flush = |text: &mut String| {
            encoding.write(text, &mut bytes);
            out.write_all(&bytes)?;
            text.clear();
            bytes.clear();
            Ok::<_, Error>(())
        };
        for (at, name) in schema.names().iter().enumerate().filter(|_| self.header) {
            push(name, false, &mut text)?;
            text.push_str(after(at));
        }
        for batch in batches {
            let batch = batch?;
            for row in 0..batch.rows {
                for (at, column) in batch.columns.iter().enumerate() {
                    let pushed = match column.text(row) {
                        Some(field) => push(field, self.quotes_all_text || field == self.null, &mut text),
                        None => column.get(row).into_value().and_then(|value| {
                            scratch.clear();
                            if value.is_null() {
                                text.push_str(&self.null);
                                return Ok(());
                            }
                            self.spelling.push(&value, types[at], &mut scratch)?;
                            push(&scratch, self.quotes_all_text && value.as_text().is_ok(), &mut text)
                        }),
                    };
                    pushed.map_err(|error| error.in_cell(written + row, &schema[at].name))?;
                    text.push_str(after(at));
                }
            }
            written += batch.rows;
            flush(&mut text)?;
        }
        flush(&mut text).map(|()| written)
    }

    fn push_escaped(&self, field: &str, line_break: &str, is_quoted: bool, out: &mut String) -> Result<()> {
        let divides = field.contains(&self.delimiter) || field.contains(line_break) || field.contains(['\r', '\n']);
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
