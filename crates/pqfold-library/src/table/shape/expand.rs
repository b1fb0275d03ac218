//! Expanding nested records, lists and tables into columns and rows.

use std::iter;
use std::sync::Arc;

use pqfold_eval::column::{Array, Batch, Batches, Nested, Nesting, fan_out};
use pqfold_eval::table::{Field, Row, RowExpr, RowOp, Schema};
use pqfold_eval::{Assertion, Error, Kind, Lazy, Names, Result, Shape, Table, Text, Type, Value, m_fn, ops};

use super::expand_files::{ExpandedFiles, lists_files};
use super::{Stream, aligned, or_failure, project_fields, row_wise, spliced};
use crate::table::arguments::names;

/// The inner names to expand, and the columns that they become, typed as `nested` declares them.
fn new_columns(nested: &Type, inner: &Value, outer: &Value) -> Result<(Vec<Text>, Vec<Field>)> {
    let inner = names(inner)?;
    let outer = if outer.is_null() { inner.clone() } else { names(outer)? };
    if inner.len() != outer.len() {
        return Err(Error::expression("The number of new column names must match the number of expanded ones.")
            .with_hint(format!("{} are expanded, and there are {} new names", inner.len(), outer.len())));
    }
    let field = |(inner, outer): (&Text, Text)| {
        Field::new(outer, nested.field(inner).map_or_else(Type::any, Type::to_nullable))
    };
    let fields = inner.iter().zip(outer).map(field).collect();
    Ok((inner, fields))
}

/// The join behind a foreign key's column, if its cells are of this kind.
fn related(table: &Table, column: usize, kind: Kind) -> Result<Option<(Table, Schema)>> {
    if table.schema()[column].ty.kind() == kind { table.unnest_navigation(column) } else { Ok(None) }
}

/// Replaces `column` with the `inner` ones of the table that `flat` joins to `table`.
fn joined_columns(
    table: &Table,
    column: usize,
    inner: &[Text],
    fields: Vec<Field>,
    (flat, nested): (Table, Schema),
) -> Result<Table> {
    let output = |(field, name): (Field, &Text)| match nested.names().position(name) {
        // A navigation column's type may not reach this far.
        Some(at) if table.schema()[column].ty.is_navigation() => {
            (Field { ty: nested[at].ty.to_nullable(), ..field }, RowExpr::Column(table.width() + at))
        }
        Some(at) => (field, RowExpr::Column(table.width() + at)),
        None => (field, RowExpr::null()),
    };
    project_fields(&flat, spliced(table.keep_all(), column, fields.into_iter().zip(inner).map(output)))
}

/// Replaces a column of records with a column for each of `fieldNames`, named by `newColumnNames` if that is given.
/// A missing field gives null.
#[m_fn(
    "Table.ExpandRecordColumn(table as table, column as text, fieldNames as list, optional newColumnNames as nullable list) as table"
)]
fn expand_record_column(table: &Table, column: &str, inner: &Value, outer: &Value) -> Result<Table> {
    let column = table.schema().index(column)?;
    let (inner, fields) = new_columns(&table.schema()[column].ty, inner, outer)?;
    if let Some(unnested) = related(table, column, Kind::Record)? {
        return joined_columns(table, column, &inner, fields, unnested);
    }
    let record =
        RowExpr::apply(RowOp::As(Assertion { kind: Kind::Record, nullable: true }), vec![RowExpr::Column(column)]);
    let cells =
        inner.into_iter().map(|name| RowExpr::apply(RowOp::Field { name, optional: true }, vec![record.clone()]));
    project_fields(table, spliced(table.keep_all(), column, fields.into_iter().zip(cells)))
}

/// Gives each item of the lists in `column` a row of its own. A nested table counts as a list of records, and an
/// empty list keeps one row with null.
#[m_fn("Table.ExpandListColumn(table as table, column as text) as table")]
fn expand_list_column(table: &Table, name: &Text) -> Result<Table> {
    let column = table.schema().index(name)?;
    let ty = match &table.schema()[column].ty.shape {
        Shape::List(item) => item.to_nullable(),
        Shape::Table { columns, .. } => Type::new(Shape::Record { fields: columns.clone(), open: false }).to_nullable(),
        _ => Type::any(),
    };
    expand(table, column, vec![Field::new(name.clone(), ty)], None, |nested| {
        let list = match nested {
            Value::Table(table) => table.record_list(),
            other => other.as_list()?.clone(),
        };
        Ok(Box::new(list.items().map(|item| Ok(vec![item?]))))
    })
}

/// Replaces a column of tables with their rows, and a column for each of `columnNames`, named by `newColumnNames` if
/// that is given. A missing column gives null, and an empty table keeps one row of nulls.
#[m_fn(
    "Table.ExpandTableColumn(table as table, column as text, columnNames as list, optional newColumnNames as nullable list) as table"
)]
fn expand_table_column(table: &Table, column: &str, inner: &Value, outer: &Value) -> Result<Table> {
    let column = table.schema().index(column)?;
    let (inner, fields) = new_columns(&table.schema()[column].ty, inner, outer)?;
    let unnested =
        table.unnest_join(column).map_or_else(|| related(table, column, Kind::Table), |flat| Ok(Some(flat)))?;
    if let Some(unnested) = unnested {
        return joined_columns(table, column, &inner, fields, unnested);
    }
    let inner = Names::new(inner);
    expand(table, column, fields, Some(inner.clone()), move |nested| match nested {
        Value::List(records) => {
            let inner = inner.clone();
            let cell = |record: &Lazy, name: Text| record.clone().map(move |record| ops::field(&record, &name, true));
            Ok(Box::new(records.items().map(move |record| {
                let record = record?;
                Ok(inner.iter().map(|name| cell(&record, name.clone())).collect())
            })))
        }
        other => Ok(or_failure(aligned(other.as_table()?, &inner).rows())),
    })
}

/// Repeats each row for each of the rows that `open` finds in `column`, whose cells become the columns `fields`.
/// Those are the nested tables' columns `inner`, or else their whole items. A value that `open` refuses gives one row of errors.
fn expand(
    table: &Table,
    column: usize,
    fields: Vec<Field>,
    inner: Option<Names>,
    open: impl Fn(&Value) -> Result<Stream<Row>> + Clone + Send + Sync + 'static,
) -> Result<Table> {
    let width = fields.len();
    let fields = spliced(table.schema().to_vec(), column, fields);
    Names::distinct(fields.iter().map(|field| field.name.clone()).collect())?;
    let expand_row = move |row: Row| {
        let filled = |cell: Lazy| -> Stream<Row> { Box::new(iter::once(Ok(vec![cell; width]))) };
        let mut inner = match row[column].get()?.plain() {
            Value::Null => filled(Lazy::default()),
            nested => open(nested).unwrap_or_else(|error| filled(Lazy::error(error))),
        };
        let first = inner.next().unwrap_or_else(|| Ok(vec![Lazy::default(); width]));
        Ok(iter::once(first).chain(inner).map(move |cells| Ok([&row[..column], &cells?, &row[column + 1..]].concat())))
    };
    let by_row = move |row| Ok(or_failure(expand_row(row)));
    if let Some(inner) = inner.clone().filter(|_| lists_files(table)) {
        return Ok(ExpandedFiles::table(table, column, inner, &fields, Arc::new(by_row)));
    }
    let copies = spliced((0..table.width()).map(Some).collect(), column, vec![None; width]);
    let names = inner.clone();
    let derived =
        row_wise(table, Schema::new(fields)?, by_row, move |batch| expand_batch(batch, column, names.as_ref()));
    Ok(inner.into_iter().fold(derived.copying(copies), |derived, inner| derived.opening(column, inner)))
}

fn expand_batch(batch: &Batch, column: usize, inner: Option<&Names>) -> Option<Batches> {
    let Array::Nested(nested) = batch.columns[column].plain()? else { return None };
    let items = nested.items();
    let columns = match (nested.nesting(), inner) {
        (Nesting::Lists, None) => items.columns.clone(),
        (Nesting::Tables(_, schema), None) if items.rows <= 1 << 20 => {
            vec![Nested::records(schema.names().clone(), items.clone(), None).into()]
        }
        (Nesting::Tables(_, schema), Some(inner)) => {
            let column = |name: &Text| schema.names().position(name).map(|at| items.columns[at].clone());
            inner.iter().map(|name| column(name).unwrap_or_else(|| Array::nulls(items.rows).into())).collect()
        }
        _ => return None,
    };
    let (items, mut outer) = (Batch { columns, rows: items.rows }, batch.clone());
    outer.columns.remove(column);
    Some(Box::new(fan_out((0..).zip(nested.ranges()).collect()).map(move |(rows, inner)| {
        let mut expanded = outer.take(&rows);
        expanded.columns.splice(column..column, items.take(&inner).columns);
        Ok(expanded)
    })))
}
