//! The last step of the editor's "combine files" queries, on columns and on several files at once.

use std::any::Any;
use std::iter;
use std::sync::Arc;

use pqfold_eval::column::{Batch, Batches, Column, Parts, batches_of_rows, in_parallel, later};
use pqfold_eval::limits::deep;
use pqfold_eval::table::{Description, Field, Row, Schema, Source, Step, Wanted};
use pqfold_eval::{Error, Names, Result, Table, Text, Value, suggest};

use super::aligned;

/// Expands a row one value at a time, which defines the answer.
pub type ExpandRow = dyn Fn(Row) -> Result<super::Stream<Row>> + Send + Sync;

#[derive(Clone)]
pub struct ExpandedFiles {
    files: Table,
    /// The column of `files` that holds the tables.
    column: usize,
    inner: Names,
    by_row: Arc<ExpandRow>,
    schema: Schema,
    /// The wanted columns, by their positions among all of them.
    columns: Vec<usize>,
}

/// Whether the rows of `table` are those of a folder listing, whatever has been joined to them.
pub fn lists_files(table: &Table) -> bool {
    table.inputs().first().map_or_else(|| is_listing(table), |first| deep(|| lists_files(first)))
}

fn reads_only_listings(table: &Table) -> bool {
    is_listing(table) || deep(|| !table.inputs().is_empty() && table.inputs().iter().all(reads_only_listings))
}

fn is_listing(leaf: &Table) -> bool {
    let Step::Scan(source) = leaf.step() else { return false };
    let has = |name| leaf.names().position(name).is_some();
    (&**source as &dyn Any).is::<ExpandedFiles>() || has("Content") && has("Folder Path") && !source.takes_filters()
}

impl ExpandedFiles {
    pub fn table(files: &Table, column: usize, inner: Names, fields: &[Field], by_row: Arc<ExpandRow>) -> Table {
        let claimed = fields.iter().map(|field| Field::new(field.name.clone(), field.ty.clone()));
        let (schema, columns) = (Schema::positional(claimed.collect()), (0..fields.len()).collect());
        Table::from_source(
            files.context(),
            Arc::new(Self { files: files.clone(), column, inner, by_row, schema, columns }),
        )
    }

    fn inner_name(&self, column: usize) -> Option<&Text> {
        self.inner.get(column.checked_sub(self.column)?)
    }

    /// Such a file has a title, another delimiter or a renamed column, and would only show as nulls.
    fn warn_of_missing_column(&self, row: &Row, nested: &Table) {
        let is_missing = |name: &&Text| nested.names().position(name).is_none();
        let Some(missing) = self.inner.iter().find(is_missing).filter(|_| nested.width() > 0) else { return };
        let file = row
            .iter()
            .find_map(|cell| cell.ready()?.as_text().ok())
            .map_or("A file".into(), |name| format!("'{name}'"));
        let present = suggest::among(missing, "columns", nested.names().iter().map(Text::as_str));
        let message = format!("{file} has no column '{missing}', so that is null in its rows.");
        nested.context().warn(Error::new("Table.MissingColumn", message).with_hint(present));
    }

    fn in_parts(&self) -> Result<Parts> {
        // Row by row the cells stay unevaluated, so that each file is also opened on its own thread.
        let rows = if reads_only_listings(&self.files) { self.files.execute_by_row()? } else { self.files.rows()? };
        let source = Arc::new(self.clone());
        Ok(Box::new(rows.map(move |row| {
            let (source, row) = (source.clone(), row?);
            Ok(later(move || source.expand(row)))
        })))
    }

    fn expand(self: Arc<Self>, row: Row) -> Result<Batches> {
        let Value::Table(nested) = row[self.column].get()?.plain().clone() else {
            let (rows, width) = ((self.by_row)(row)?, self.columns.len());
            let wanted = move |row: Row| self.columns.iter().map(|&column| row[column].clone()).collect();
            return Ok(batches_of_rows(Box::new(rows.map(move |row| row.map(&wanted))), width));
        };
        self.warn_of_missing_column(&row, &nested);
        let names: Vec<Text> = self.columns.iter().filter_map(|&column| self.inner_name(column).cloned()).collect();
        let mut batches =
            aligned(&nested, &names).read_batches(true)?.filter(|batch| !matches!(batch, Ok(Batch { rows: 0, .. })));
        let first = batches.next().unwrap_or_else(|| Ok(Batch::nulls(names.len(), 1)));
        Ok(Box::new(iter::once(first).chain(batches).map(move |batch| {
            let Batch { columns, rows } = batch?;
            let mut inner = columns.into_iter();
            let column = |&column: &usize| match self.inner_name(column).and_then(|_| inner.next()) {
                Some(column) => column,
                None if column < self.column => Column::repeat(&row[column], rows),
                None => Column::repeat(&row[column + 1 - self.inner.len()], rows),
            };
            Ok(Batch { columns: self.columns.iter().map(column).collect(), rows })
        })))
    }
}

impl Source for ExpandedFiles {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        format!("the files' tables in the column '{}', read in parallel", self.files.names()[self.column]).into()
    }

    fn scan(&self) -> Result<Batches> {
        Ok(in_parallel(self.in_parts()?.map(|part| move || part)))
    }

    fn parts(&self) -> Option<Result<Parts>> {
        // Parts are read one by one at first, and files that a service sends should not wait for each other.
        self.files.context().calls_are_unobserved().then(|| self.in_parts())
    }

    fn upstream(&self) -> Option<&Table> {
        Some(&self.files)
    }

    fn select(&self, wanted: &[Wanted]) -> Option<Arc<dyn Source>> {
        let columns = wanted.iter().map(|wanted| wanted.column);
        let (schema, columns) = (self.schema.select(columns.clone()), columns.map(|at| self.columns[at]).collect());
        Some(Arc::new(Self { schema, columns, ..self.clone() }))
    }
}
