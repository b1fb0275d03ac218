//! Making tables from lists.

use pqfold_eval::table::{Field, Row, RowExpr, RowOp, Schema};
use pqfold_eval::{
    Assertion, Context, Error, Kind, Lazy, List, Record, Result, Table, Text, Type, Value, limits, m_fn,
};

use super::zip::zipped;
use super::{Stream, row_wise};
use crate::options::MissingField;
use crate::table::arguments::{option, schema};

/// A table with the row that `read` makes of each item. An item that gives no row gives errors in all its cells.
pub(super) fn from_items(
    cx: &Context,
    schema: Schema,
    items: &List,
    read: impl Fn(Lazy) -> Result<Row> + Clone + Send + Sync + 'static,
) -> Table {
    let width = schema.len();
    let row = move |item| read(item).unwrap_or_else(|error| vec![Lazy::error(error); width]);
    if let Some(items) = items.as_slice().filter(|items| items.iter().all(|item| item.ready().is_some())) {
        return crate::parsed::table(cx, schema, items.iter().cloned().map(row).collect());
    }
    if let Some(cells) = long_column(items) {
        let each = move |mut cells: Row| Ok(Box::new(std::iter::once(Ok(row(cells.swap_remove(0))))) as Stream<Row>);
        return row_wise(cells, schema, each, |_| None);
    }
    let items = items.clone();
    Table::generate(cx, Vec::new(), schema, move |_| {
        let row = row.clone();
        Ok(items.items().map(move |item| item.map(&row)))
    })
}

/// The table that `list` is the one column of, if it is worth keeping in the engine.
fn long_column(list: &List) -> Option<&Table> {
    list.as_column().filter(|table| !table.is_in_memory())
}

pub(super) fn one_column(cx: &Context, name: Text, cells: &List) -> Table {
    let schema = Schema::positional(vec![Field::untyped(name)]);
    match long_column(cells) {
        Some(table) => table.stop_folding().with_schema(&schema),
        None => from_items(cx, schema, cells, |cell| Ok(vec![cell])),
    }
}

/// Makes a table from a list of rows, each a list. `columns` is a list of names, a table type, a number, or null
/// for as many as the first row has.
#[m_fn("#table(columns as any, rows as any) as any")]
fn table(cx: &Context, columns: &Value, rows: &Value) -> Result<Table> {
    from_rows(cx, rows.as_list()?, columns)
}

/// Makes a table from a list of rows, each a list. `columns` is a list of names, a table type or a number.
#[m_fn("Table.FromRows(rows as list, optional columns as any) as table")]
fn from_rows(cx: &Context, rows: &List, columns: &Value) -> Result<Table> {
    let schema = schema(columns, || rows.values().next().map_or(Ok(0), |first| first?.as_list()?.count()))?;
    let width = schema.len();
    Ok(from_items(cx, schema, rows, move |row| match row.into_value()?.as_list()?.to_vec()? {
        cells if cells.len() == width => Ok(cells),
        cells => {
            Err(Error::expression(format!("{width} keys were specified, but {} values were provided.", cells.len()))
                .with_hint("each row needs one value per column"))
        }
    }))
}

/// Makes a table from records. The columns are the first record's fields, unless `columns` gives names or a table
/// type. A field that a record lacks is an error in that cell, or null with `MissingField.UseNull`.
#[m_fn(
    "Table.FromRecords(records as list, optional columns as any, optional missingField as nullable number) as table"
)]
fn from_records(cx: &Context, records: &List, columns: &Value, missing: Option<MissingField>) -> Result<Table> {
    if missing == Some(MissingField::Ignore) {
        return Err(Error::expression("MissingField.Ignore can't be used with Table.FromRecords.")
            .with_hint("use MissingField.UseNull"));
    }
    let first = if columns.is_null() { records.values().next().transpose()? } else { None };
    let schema = match first {
        Some(first) => {
            let ty = first.type_of();
            let types = ty.fields().unwrap_or_default().iter().map(|field| field.ty.clone());
            let fields = first.as_record()?.names().iter().cloned().zip(types.chain(std::iter::repeat(Type::any())));
            Schema::new(fields.map(|(name, ty)| Field::new(name, ty)).collect())?
        }
        None => schema(columns, || Ok(0))?,
    };
    Ok(of_records(cx, schema, records, missing == Some(MissingField::UseNull)))
}

pub(super) fn of_records(cx: &Context, schema: Schema, records: &List, use_null: bool) -> Table {
    if let Some(table) = long_column(records) {
        let record =
            RowExpr::apply(RowOp::As(Assertion { kind: Kind::Record, nullable: false }), vec![RowExpr::Column(0)]);
        let cell = |field: &Field| {
            RowExpr::apply(RowOp::Field { name: field.name.clone(), optional: use_null }, vec![record.clone()])
        };
        let cells = schema.iter().map(|field| (field.clone(), cell(field)));
        return table.stop_folding().project_positional(cells.collect()).with_schema(&schema);
    }
    let names = schema.names().clone();
    from_items(cx, schema, records, move |record| {
        let record = record.into_value()?;
        let record = record.as_record()?;
        if record.names() == &names {
            return Ok(record.cells().to_vec());
        }
        let cell = |name: &Text| match record.cell(name) {
            None if !use_null => Lazy::error(Error::missing_field(name, record.names())),
            cell => cell.cloned().unwrap_or_default(),
        };
        Ok(names.iter().map(cell).collect())
    })
}

/// Makes a table from a list of columns, each a list. Short ones are padded with null. `columns` is a list of names
/// or a table type.
#[m_fn("Table.FromColumns(lists as list, optional columns as any) as table")]
fn from_columns(cx: &Context, lists: &List, columns: &Value) -> Result<Table> {
    let lists = lists.to_vec()?;
    let schema = schema(columns, || Ok(lists.len()))?;
    if schema.len() != lists.len() {
        let (columns, lists) = (schema.len(), lists.len());
        return Err(Error::expression(format!(
            "The count of 'columns' ({columns}) doesn't match that of 'lists' ({lists})."
        )));
    }
    Ok(zipped(cx, schema, lists))
}

/// Turns rows into columns. The old column names are lost; `columns` gives the new ones, as names or a table type.
#[m_fn("Table.Transpose(table as table, optional columns as any) as table")]
fn transpose(cx: &Context, table: &Table, columns: &Value) -> Result<Table> {
    let rows = table.rows()?.zip(1..).map(|(row, count)| limits::check_columns(count).and(row).map(List::new));
    from_columns(cx, &rows.collect::<Result<List>>()?, columns)
}

/// Makes a table of any value: a row per item of a list, a row of Name and Value per field of a record, or one cell.
/// The option `DefaultColumnName` replaces the name Value for a list or a single value.
#[m_fn("Table.FromValue(value as any, optional options as nullable record) as table")]
fn from_value(cx: &Context, value: &Value, options: Option<&Record>) -> Result<Table> {
    let name = option(options, "DefaultColumnName")?.map_or(Ok("Value".into()), |name| name.as_text().cloned())?;
    Ok(match value {
        Value::Table(table) => table.clone(),
        Value::Record(record) => {
            let fields = vec![Field::new("Name".into(), Type::of(Kind::Text)), Field::untyped("Value")];
            let rows = record.iter().map(|(name, cell)| vec![name.clone().into(), cell.clone()]).collect();
            Table::from_rows(cx, Schema::positional(fields), rows)
        }
        Value::List(list) => one_column(cx, name, list),
        single => one_column(cx, name, &List::new(vec![single.clone().into()])),
    })
}
