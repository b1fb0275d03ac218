//! Splitting one column into several, and combining several into one.

use pqfold_eval::column::{Array, Column};
use pqfold_eval::native::OnColumn;
use pqfold_eval::table::{Field, RowExpr, RowOp};
use pqfold_eval::{
    Context, Error, Function, Kind, List, Record, Result, Shape, Table, Text, Type, TypedField, Value, m_fn, native,
    signature,
};

use super::construct::one_column;
use super::{Output, others, project_fields, result_type, spliced};
use crate::options::ExtraValues;
use crate::table::arguments::{positions, schema, schema_named};

/// What the library function `name` makes of a comma: the default splitter or combiner.
pub(super) fn by_comma(cx: &Context, name: &str) -> Result<Function> {
    let make = native::find(cx, name).ok_or_else(|| Error::unsupported(name))?;
    make.as_function()?.apply(",".into())?.as_function().cloned()
}

struct Split<'a> {
    table: &'a Table,
    column: usize,
    splitter: &'a Function,
    default: &'a Value,
    extra: ExtraValues,
}

impl Split<'_> {
    /// The number of parts in the first row.
    fn width(&self) -> Result<usize> {
        let Some(first) = self.table.select([self.column]).row_at(0)? else { return Ok(0) };
        self.splitter.apply(first.cells()[0].get()?)?.as_list()?.count()
    }

    /// Two projections, so that the splitter runs once per row.
    fn into_columns(self, fields: Vec<Field>) -> Result<Table> {
        let (cx, cell, width) = (self.table.context(), RowExpr::Column(self.column), fields.len());
        let parts = (Field::untyped(Text::default()), RowExpr::call(cx, self.splitter, vec![cell.clone()]));
        let split = self.table.project_positional(spliced(self.table.keep_all(), self.column, [parts]));
        let cells = (0..width).map(|at| RowExpr::call(cx, &self.part(at, width), vec![cell.clone()]));
        project_fields(&split, spliced(self.table.keep_all(), self.column, fields.into_iter().zip(cells)))
    }

    /// The function from a list of parts to the cell of the new column `at`.
    fn part(&self, at: usize, width: usize) -> Function {
        let (default, extra) = (self.default.clone(), self.extra);
        let (pads_with_null, is_plain) = (default.is_null(), extra != ExtraValues::List || at + 1 < width);
        let on_column = move |lists: &Column| {
            let Array::Nested(lists) = lists.array() else { return None };
            let fits = |parts: usize| (parts > at || pads_with_null) && (parts <= width || extra != ExtraValues::Error);
            let parts = lists.ranges().map(|parts| parts.clone().nth(at).map(|part| part as u32));
            (is_plain && lists.kind() == Kind::List && lists.ranges().all(|parts| fits(parts.len())))
                .then(|| lists.items().columns[0].take(&parts.collect()))
        };
        Function::tagged(signature!("(parts as list) as any"), OnColumn(Box::new(on_column)), move |arguments| {
            let parts = arguments[0].as_list()?;
            match (parts.get(at)?, extra) {
                (None, _) => Ok(default.clone()),
                (_, ExtraValues::Error) if parts.get(width)?.is_some() => {
                    Err(Error::data_format("There were more columns in the result than expected.")
                        .with_hint("ask for more columns, or pass ExtraValues.Ignore or ExtraValues.List"))
                }
                (_, ExtraValues::List) if at + 1 == width => Ok(List::new(parts.to_vec()?.split_off(at)).into()),
                (Some(part), _) => part.into_value(),
            }
        })
    }
}

/// Replaces `sourceColumn` with the parts that `splitter` makes of it. `columnNamesOrNumber` gives the new columns,
/// or else the first row does. `default` stands for missing parts, and surplus ones are dropped unless `extraColumns`
/// is another `ExtraValues`.
#[m_fn(
    "Table.SplitColumn(table as table, sourceColumn as text, splitter as function, optional columnNamesOrNumber as any,
        optional default as any, optional extraColumns as any) as table"
)]
fn split_column(
    table: &Table,
    name: &str,
    splitter: &Function,
    columns: &Value,
    default: &Value,
    extra: Option<ExtraValues>,
) -> Result<Table> {
    let (column, extra) = (table.schema().index(name)?, extra.unwrap_or(ExtraValues::Ignore));
    let split = Split { table, column, splitter, default, extra };
    let mut fields =
        schema_named(columns, || Ok(split.width()?.max(1)), |at| format!("{name}.{}", at + 1).into())?.to_vec();
    if columns.kind() != Kind::Type && table.schema()[column].ty.kind() == Kind::Text {
        let texts = fields.len().saturating_sub((extra == ExtraValues::List).into());
        fields[..texts].iter_mut().for_each(|field| field.ty = Type::of(Kind::Text).to_nullable());
    }
    split.into_columns(fields)
}

/// Makes a row of each item of `list`, split by `splitter` or else at commas. `columns` is a list of names, a table
/// type or a number. `default` stands for missing parts, and surplus ones are an error unless `extraValues` says
/// otherwise.
#[m_fn(
    "Table.FromList(list as list, optional splitter as nullable function, optional columns as any, optional default as any,
        optional extraValues as nullable number) as table"
)]
pub fn from_list(
    cx: &Context,
    list: &List,
    splitter: Option<&Function>,
    columns: &Value,
    default: &Value,
    extra: Option<ExtraValues>,
) -> Result<Table> {
    let splitter = &splitter.cloned().map_or_else(|| by_comma(cx, "Splitter.SplitTextByDelimiter"), Ok)?;
    let table = &one_column(cx, Text::default(), list);
    let split = Split { table, column: 0, splitter, default, extra: extra.unwrap_or(ExtraValues::Error) };
    let schema = schema(columns, || split.width())?;
    let table = split.into_columns(schema.to_vec())?;
    Ok(if schema.keys().is_empty() { table } else { table.with_schema(&schema) })
}

/// The cells of `columns` as a record.
fn record_of(table: &Table, columns: &[usize]) -> RowExpr {
    let names = table.schema().select(columns.iter().copied()).names().clone();
    RowExpr::apply(RowOp::Record(names), columns.iter().copied().map(RowExpr::Column).collect())
}

/// Drops `columns`, and puts `combined` where the first of them to be listed was.
fn merged(table: &Table, columns: &[usize], combined: Output) -> Result<Table> {
    let kept = others(table, columns.iter().copied());
    let place = columns.first().map_or(kept.len(), |&first| kept.partition_point(|&column| column < first));
    let mut outputs: Vec<Output> = kept.into_iter().map(|column| table.keep(column)).collect();
    outputs.insert(place, combined);
    project_fields(table, outputs)
}

/// Replaces `sourceColumns` with one named `column`, which holds `combiner` of the list of their cells.
#[m_fn("Table.CombineColumns(table as table, sourceColumns as list, combiner as function, column as text) as table")]
fn combine_columns(cx: &Context, table: &Table, columns: &Value, combiner: &Function, name: &Text) -> Result<Table> {
    let columns = positions(table, columns)?;
    let cells = RowExpr::apply(RowOp::List, columns.iter().copied().map(RowExpr::Column).collect());
    merged(
        table,
        &columns,
        (Field::new(name.clone(), result_type(combiner, None)), RowExpr::call(cx, combiner, vec![cells])),
    )
}

/// Replaces `sourceColumns` with one column of records of their cells. The options `DisplayNameColumn` and `TypeName`
/// are for Excel's data types, and change no value.
#[m_fn(
    "Table.CombineColumnsToRecord(table as table, newColumnName as text, sourceColumns as list, optional options as nullable record) as table"
)]
fn combine_columns_to_record(table: &Table, name: &Text, columns: &Value, _: Option<&Record>) -> Result<Table> {
    let columns = positions(table, columns)?;
    let fields = table.project(columns.iter().map(|&column| table.keep(column)).collect())?;
    let fields = fields.schema().iter().map(|field| TypedField::new(field.name.clone(), field.ty.clone())).collect();
    let field = Field::new(name.clone(), Type::new(Shape::Record { fields, open: false }));
    merged(table, &columns, (field, record_of(table, &columns)))
}
