//! Delimited text as a source of columns.

use std::iter;
use std::sync::Arc;

use pqfold_eval::Result;
use pqfold_eval::column::{BATCH_ROWS, Batch, Batches, ColumnBuilder, Parts, SharedText, later, read_parts};
use pqfold_eval::limits::Guarded;
use pqfold_eval::table::{Description, Schema, Source, Wanted};

use super::regular::Regular;
use super::surprises::Watch;
use crate::lines::{Input, Line, LineReader, Lines};
use crate::splitter::Dialect;

/// Parts start small, so that a reader who wants the headers does not pay for thousands of rows.
const FIRST_PART_BYTES: usize = 2 << 10;
/// Small enough to stay in a core's cache while the steps after the scan work on it.
const PART_BYTES: usize = 384 << 10;
/// Short lines are filled up to the width, so the bytes alone do not bound a batch.
const BATCH_CELLS: usize = 1 << 21;

#[derive(Clone)]
pub struct CsvSource {
    lines: Lines,
    dialect: Dialect,
    schema: Schema,
    /// For each column, the position of its field in a line.
    fields: Vec<usize>,
    watch: Watch,
}

impl CsvSource {
    pub fn new(lines: Lines, dialect: Dialect, schema: Schema, watch: Watch) -> Self {
        Self { lines, dialect, fields: (0..schema.len()).collect(), schema, watch }
    }

    fn regular(&self) -> Option<Regular> {
        Regular::new(&self.dialect, self.lines.quoting.is_some())
    }

    fn fields_read(&self) -> usize {
        self.fields.iter().max().map_or(0, |last| last + 1)
    }

    /// `text` is whole lines, which follow `rows_before` others.
    fn part(self: Arc<Self>, text: SharedText, rows_before: usize) -> Batches {
        let mut watch = self.watch.after(rows_before);
        let grid = self.regular().filter(|_| rows_before > 0).and_then(|regular| regular.grid(&text));
        if let Some(grid) = grid.filter(|grid| grid.width >= self.fields_read()) {
            if watch.minds(grid.width) {
                for line in (0..grid.rows()).map(|row| grid.line(row).trim_end_matches('\r')) {
                    watch.see(&Line { text: line, with_break: line, has_quotes: false }, true);
                }
                watch.report();
            }
            let columns = self.fields.iter().map(|&field| grid.column(field)).collect();
            return Box::new(Batch { columns, rows: grid.rows() }.split().map(Ok));
        }
        let mut reader = self.lines.reader_of(text.to_string());
        Box::new(iter::from_fn(move || self.line_by_line(&mut reader, &mut watch).transpose()))
    }

    /// `None` at the end of the input.
    fn line_by_line(&self, reader: &mut LineReader, watch: &mut Watch) -> Result<Option<Batch>> {
        // One slot per field, up to the last that is wanted.
        let mut slots: Vec<Option<ColumnBuilder>> = iter::repeat_with(|| None).take(self.fields_read()).collect();
        self.fields.iter().for_each(|&field| slots[field] = Some(ColumnBuilder::new(0)));
        let (mut rows, most_rows) = (0, (BATCH_CELLS / self.fields.len().max(1)).clamp(1, BATCH_ROWS));
        while rows < most_rows
            && let Some(line) = reader.next_line()?
        {
            let mut fields = self.dialect.fields(line.text);
            for slot in &mut slots {
                // A line that is too short gives empty text.
                let field = fields.next().unwrap_or_default();
                slot.iter_mut().for_each(|column| column.push_text(&field));
            }
            watch.see(&line, fields.next().is_some());
            rows += 1;
        }
        watch.report();
        let columns: Vec<_> = slots.into_iter().map(|slot| slot.map(ColumnBuilder::finish)).collect();
        Ok((rows > 0)
            .then(|| Batch { columns: self.fields.iter().filter_map(|&field| columns[field].clone()).collect(), rows }))
    }

    fn in_parts(&self) -> Result<Parts> {
        let (source, mut reader) = (Arc::new(Self { watch: self.watch.anew(), ..self.clone() }), self.lines.open()?);
        let (mut size, mut rows, regular) = (FIRST_PART_BYTES, 0, self.regular());
        let mut next = move || {
            let Some((text, lines)) = reader.next_lines(size, |text| regular?.whole_lines(text))? else {
                return Ok(None);
            };
            let (source, rows_before) = (source.clone(), rows);
            (size, rows) = (PART_BYTES.min(size * 32), rows + lines);
            Ok(Some(later(move || Ok(source.part(text.into(), rows_before)))))
        };
        Ok(Box::new(Guarded::new(iter::from_fn(move || next().transpose()))))
    }
}

impl Source for CsvSource {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        match &self.lines.input {
            Input::Binary(binary, ..) if let Some(name) = binary.name() => format!("the CSV file {name}").into(),
            _ => "CSV document".to_owned().into(),
        }
    }

    fn scan(&self) -> Result<Batches> {
        self.in_parts().map(read_parts)
    }

    fn parts(&self) -> Option<Result<Parts>> {
        Some(self.in_parts())
    }

    fn select(&self, wanted: &[Wanted]) -> Option<Arc<dyn Source>> {
        let columns = wanted.iter().map(|wanted| wanted.column);
        let (schema, fields) = (self.schema.select(columns.clone()), columns.map(|at| self.fields[at]).collect());
        Some(Arc::new(Self { schema, fields, ..self.clone() }))
    }
}
