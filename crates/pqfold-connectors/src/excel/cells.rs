//! The cells of a sheet as columns of M values.

use std::io::Cursor;
use std::sync::Arc;

use bytes::Bytes;
use calamine::{Data, DataRef, Dimensions, ExcelDateTime, Reader, Sheets};
use pqfold_eval::column::{BATCH_ROWS, Column, ColumnBuilder};
use pqfold_eval::{DateTime, Error, Result, Value};
use pqfold_library::serial;

use super::book::{Book, Dates, Format, damaged};
use super::package::{LAST_COLUMN, LAST_ROW, column_letters};

/// The first row is usually a header, and alone it does not make columns of numbers look like text.
const FIRST_BLOCK_ROWS: u32 = 1;
const BLOCK_CELLS: u32 = 1 << 21;

/// Some consecutive rows.
#[derive(Clone)]
pub struct Block {
    pub rows: std::ops::Range<u32>,
    /// From column A on. `None` for a column with no value.
    pub columns: Arc<[Option<Column>]>,
    /// The smallest range that has all its values.
    pub filled: Option<Dimensions>,
}

/// Gives `send` each block, until it returns false.
pub fn read(book: &Book, sheet: &str, label: String, send: &dyn Fn(Block) -> bool) -> Result<()> {
    let mut blocks = Blocks::new(book.dates, label.into(), send);
    match &book.format {
        Format::Xlsx(xlsx) => {
            blocks.is_1904 = xlsx.contents.is_1904;
            xlsx.read(sheet, |place, cell, shows_time| blocks.push(place, cell, shows_time))?;
        }
        Format::Binary(reader) => read_binary(&mut reader.lock(), &book.label, sheet, &mut blocks)?,
    }
    blocks.flush();
    Ok(())
}

fn read_binary(reader: &mut Sheets<Cursor<Bytes>>, label: &str, sheet: &str, blocks: &mut Blocks) -> Result<()> {
    let failed = |why: &dyn std::fmt::Display| damaged(label, format!("in the sheet '{sheet}': {why}"));
    match reader {
        Sheets::Xlsb(xlsb) => {
            blocks.is_1904 = xlsb.has_1904_epoch();
            let mut cells = xlsb.worksheet_cells_reader(sheet).map_err(|why| failed(&why))?;
            while let Some(cell) = cells.next_cell().map_err(|why| failed(&why))?
                && blocks.push(cell.get_position(), cell.get_value(), false)?
            {}
        }
        other => {
            blocks.is_1904 = matches!(other, Sheets::Xls(xls) if xls.has_1904_epoch());
            let range = other.worksheet_range(sheet).map_err(|why| failed(&why))?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, cell) in range.used_cells() {
                blocks.push((top + row as u32, left + column as u32), &borrowed(cell), false)?;
            }
        }
    }
    Ok(())
}

fn borrowed(cell: &Data) -> DataRef<'_> {
    match cell {
        Data::Int(whole) => DataRef::Int(*whole),
        Data::Float(float) => DataRef::Float(*float),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
        Data::Bool(logical) => DataRef::Bool(*logical),
        Data::DateTime(serial) => DataRef::DateTime(*serial),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}

struct Blocks<'s> {
    dates: Dates,
    is_1904: bool,
    label: Arc<str>,
    send: &'s dyn Fn(Block) -> bool,
    rows: std::ops::Range<u32>,
    most_rows: u32,
    /// Each with its length.
    builders: Vec<Option<(ColumnBuilder, u32)>>,
    filled: Option<Dimensions>,
}

impl<'s> Blocks<'s> {
    fn new(dates: Dates, label: Arc<str>, send: &'s dyn Fn(Block) -> bool) -> Self {
        let builders = Vec::new();
        Self { dates, is_1904: false, label, send, rows: 0..0, most_rows: FIRST_BLOCK_ROWS, builders, filled: None }
    }

    /// Says whether anyone still wants the sheet.
    #[inline(always)]
    fn push(&mut self, (row, column): (u32, u32), cell: &DataRef, shows_time: bool) -> Result<bool> {
        if row.checked_add(1) != Some(self.rows.end) || column > LAST_COLUMN {
            if row < self.rows.end || row > LAST_ROW || column > LAST_COLUMN {
                return Err(damaged(&self.label, format!("a cell of row {} is out of place", u64::from(row) + 1)));
            }
            let is_full = row - self.rows.start >= self.most_rows.min(BLOCK_CELLS / (self.builders.len() as u32 + 1));
            if is_full && !self.flush() {
                return Ok(false);
            }
            self.rows = if self.rows.is_empty() { row } else { self.rows.start }..row + 1;
        }
        if matches!(cell, DataRef::Empty) {
            return Ok(true);
        }
        self.filled = Some(spanning(self.filled, Dimensions::new((row, column), (row, column))));
        if self.builders.len() <= column as usize {
            self.builders.resize_with(column as usize + 1, || None);
        }
        let width = self.builders.len() as u32;
        let new = || (ColumnBuilder::new(self.most_rows.min(BLOCK_CELLS / width) as usize), 0);
        let (builder, length) = self.builders[column as usize].get_or_insert_with(new);
        let before = std::mem::replace(length, row - self.rows.start + 1);
        if before == *length {
            return Err(damaged(&self.label, format!("the cell {}{} is there twice", column_letters(column), row + 1)));
        }
        (before + 1..*length).for_each(|_| builder.push_value(Value::Null));
        let invalid = |shown: &dyn std::fmt::Display| {
            let label = self.label.clone();
            Error::data_format(format!("Invalid cell value '{shown}'."))
                .with_lazy_hint(move || format!("it is the cell {}{} in {label}", column_letters(column), row + 1))
        };
        match cell {
            DataRef::Float(float) => builder.push_value(*float),
            DataRef::Int(whole) => builder.push_value(*whole),
            DataRef::SharedString(text) => builder.push_text(text),
            DataRef::String(text) | DataRef::DurationIso(text) => builder.push_text(text),
            DataRef::Bool(logical) => builder.push_value(*logical),
            DataRef::DateTime(serial) => builder.push_value(dated(serial, self.is_1904, shows_time, self.dates)),
            DataRef::DateTimeIso(text) => builder.push(iso(text, shows_time, self.dates).ok_or_else(|| invalid(text))),
            DataRef::Error(error) => builder.push_error(invalid(error)),
            DataRef::Empty => {}
        }
        Ok(true)
    }

    fn flush(&mut self) -> bool {
        let (end, length) = (self.rows.end, self.rows.len() as u32);
        if length == 0 {
            return true;
        }
        let finish = |slot: &mut Option<(ColumnBuilder, u32)>| {
            let (mut builder, pushed) = slot.take()?;
            (pushed..length).for_each(|_| builder.push_value(Value::Null));
            Some(builder.finish())
        };
        let columns = self.builders.iter_mut().map(finish).collect();
        self.most_rows = (self.most_rows * 16).min(BATCH_ROWS as u32);
        (self.send)(Block { rows: std::mem::replace(&mut self.rows, end..end), columns, filled: self.filled.take() })
    }
}

pub fn spanning(some: Option<Dimensions>, more: Dimensions) -> Dimensions {
    let Dimensions { start, end } = some.unwrap_or(more);
    Dimensions::new(
        (start.0.min(more.start.0), start.1.min(more.start.1)),
        (end.0.max(more.end.0), end.1.max(more.end.1)),
    )
}

/// A number that no date stands for stays a number.
fn dated(serial: &ExcelDateTime, is_1904: bool, shows_time: bool, dates: Dates) -> Value {
    let days = serial.as_f64();
    let is_time = serial.is_duration() || days < 1.0 && (shows_time || days.fract() != 0.0);
    // Excel takes 1900 for a leap year, so its first 60 days are one later than their numbers say.
    let shift = match (is_1904 && !is_time, days < 60.0) {
        (true, _) => 1462.0,
        (false, is_early) => f64::from(is_early),
    };
    match serial::to_datetime(days + shift) {
        Some(datetime) if days >= 0.0 && !(is_time && dates == Dates::AsInExcel) => {
            shown(datetime, shows_time || is_time, dates)
        }
        _ => days.into(),
    }
}

fn iso(text: &str, shows_time: bool, dates: Dates) -> Option<Value> {
    let text = text.trim_end_matches('Z');
    let spellings = [text.to_owned(), format!("{text}T00:00:00"), format!("1899-12-31T{text}")];
    let datetime = spellings.iter().find_map(|spelling| spelling.parse().ok())?;
    Some(shown(DateTime::from_naive(datetime).ok()?, shows_time, dates))
}

fn shown(datetime: DateTime, shows_time: bool, dates: Dates) -> Value {
    let is_date = dates == Dates::ByFormat && !shows_time && datetime.time().ticks() == 0;
    if is_date { datetime.date().into() } else { datetime.into() }
}
