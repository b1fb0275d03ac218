//! Excel workbooks: their sheets, tables and names.

mod area;
mod book;
mod cells;
mod package;
mod sheet;
mod xlsx;

use std::sync::Arc;

use pqfold_eval::table::{Field, Row, Schema};
use pqfold_eval::{Binary, Context, Error, Kind, Lazy, Result, Table, Type, Value, m_fn, native, record};
use pqfold_library::Options;

use book::{Book, Dates, Item, ItemKind};

#[derive(Clone, Copy)]
struct Reading {
    use_headers: bool,
    delay_types: bool,
    infer_dimensions: bool,
}

/// Lists the sheets, tables and named ranges of an xlsx, xlsm, xlsb or xls file, as rows of `Name`, `Data`, `Item`,
/// `Kind` and `Hidden`. `useHeaders` promotes the first row of sheets and ranges, and `delayTypes` leaves the columns
/// untyped. `useHeaders` can also be a record of `UseHeaders`, `DelayTypes` and `InferSheetDimensions`.
#[m_fn(
    "Excel.Workbook(workbook as binary, optional useHeaders as any, optional delayTypes as nullable logical) as table"
)]
fn workbook(cx: &Context, binary: &Binary, use_headers: &Value, delay_types: &Value) -> Result<Table> {
    let arguments = [("UseHeaders", use_headers), ("DelayTypes", delay_types)];
    let options = Options::new("Excel.Workbook", &arguments, &["DelayTypes", "InferSheetDimensions", "UseHeaders"])?;
    let flag = |name| options.get(name, Value::as_logical).map(Option::unwrap_or_default);
    let reading = Reading {
        use_headers: flag("UseHeaders")?,
        delay_types: flag("DelayTypes")?,
        infer_dimensions: flag("InferSheetDimensions")?,
    };
    let row = |item: Item| {
        let (name, full_name, kind) = (item.name.as_str().into(), item.full_name().into(), item.kind.title().into());
        let hidden = item.hidden.into();
        vec![name, data(cx, item, reading), full_name, kind, hidden]
    };
    let columns = [
        ("Name", Kind::Text),
        ("Data", Kind::Table),
        ("Item", Kind::Text),
        ("Kind", Kind::Text),
        ("Hidden", Kind::Logical),
    ];
    Ok(navigation(cx, &columns, Book::items(binary, Dates::ByFormat)?.into_iter().map(row).collect()))
}

/// The tables and names of `workbook`, as `Excel.CurrentWorkbook` gives them: rows of `Content` and `Name`.
pub fn current_workbook(cx: &Context, workbook: &Binary) -> Result<Table> {
    let reading = Reading { use_headers: false, delay_types: true, infer_dimensions: false };
    let row = |item: Item| {
        let name = match &item.scope {
            Some(sheet) if sheet.chars().all(|letter| letter.is_alphanumeric() || letter == '_') => format!("{sheet}!"),
            Some(sheet) => format!("'{}'!", sheet.replace('\'', "''")),
            None => String::new(),
        };
        let name = name + item.name.trim_start_matches("_xlnm.");
        vec![data(cx, item, reading), name.into()]
    };
    let items =
        Book::items(workbook, Dates::AsInExcel)?.into_iter().filter(|item| !matches!(item.kind, ItemKind::Sheet));
    Ok(navigation(cx, &[("Content", Kind::Table), ("Name", Kind::Text)], items.map(row).collect()))
}

fn navigation(cx: &Context, columns: &[(&str, Kind)], rows: Vec<Row>) -> Table {
    let fields = columns.iter().map(|&(name, kind)| Field::new(name.into(), Type::of(kind)));
    Table::from_rows(cx, Schema::positional(fields.collect()), rows)
}

fn data(cx: &Context, item: Item, reading: Reading) -> Lazy {
    let cx = cx.clone();
    Lazy::new(move || {
        let mut table = Table::from_source(&cx, Arc::new(area::Area::of(&cx, &item, reading.infer_dimensions)?));
        if reading.use_headers && !matches!(item.kind, ItemKind::Table(..)) {
            let promote = native::find(&cx, "Table.PromoteHeaders").ok_or_else(|| Error::unsupported("UseHeaders"))?;
            let options = record!["PromoteAllScalars" => true];
            table = promote.as_function()?.call(&[table.into(), options.into()])?.as_table()?.clone();
        }
        Ok(if reading.delay_types { table } else { typed(&table)? }.into())
    })
}

/// Declares the type of each column whose values are all of one kind.
fn typed(table: &Table) -> Result<Table> {
    let mut kinds = vec![Kind::Null; table.width()];
    for batch in table.batches()? {
        for (kind, column) in kinds.iter_mut().zip(batch?.columns) {
            let array = column.array().as_arrow();
            let in_array = (array.logical_null_count() < array.len()).then(|| column.array().kind());
            for found in column.others().iter().filter_map(|(_, cell)| Some(cell.ready()?.kind())).chain(in_array) {
                *kind = if [Kind::Null, found].contains(kind) { found } else { Kind::Any };
            }
        }
    }
    let ty = |kind| Type::of(if kind == Kind::Null { Kind::Any } else { kind }).to_nullable();
    let fields = table.names().iter().zip(kinds).map(|(name, kind)| Field::new(name.clone(), ty(kind)));
    Ok(table.with_schema(&Schema::positional(fields.collect())))
}
