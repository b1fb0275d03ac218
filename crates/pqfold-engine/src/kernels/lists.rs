//! The library's functions on columns of lists, and access to nested cells. Each function's own code defines the
//! answer, and gives it for the rows that a kernel leaves out.

use std::ops::Range;

use datafusion::arrow::array::{BooleanArray, Int64Array, UInt32Array};
use pqfold_eval::column::{Array, Batch, Column, ColumnBuilder, Flat, Nested, Nesting, Operand, span};
use pqfold_eval::table::{RowExpr, RowOp, SortKey};
use pqfold_eval::{BinaryOp, Comparison, Function, TextBuilder, Value};

use super::formula::{Node, Prepared};
use super::{Formula, Partial, Scope, operators, tables};
use crate::group::Reducer;

/// A list of each row's cells.
pub fn of_columns(cells: &Batch) -> Column {
    let (rows, width) = (cells.rows, cells.columns.len());
    let by_row = (0..rows).flat_map(|row| (0..width).map(move |column| (column * rows + row) as u32));
    let items = Column::concat(&Vec::from_iter(&cells.columns)).take(&Vec::from_iter(by_row).into());
    let starts = (0..=rows).map(|row| (row * width) as u32).collect();
    Flat { items: items.into(), starts }.nest(Nesting::Lists, None).into()
}

impl Scope<'_> {
    pub(super) fn on_nested(&self, node: &Node, op: &RowOp, operands: &[Operand]) -> Option<Partial> {
        let [Operand::Column(column), others @ ..] = operands else { return None };
        let Array::Nested(nested) = column.array() else { return None };
        let constant =
            |operand: &Operand| if let Operand::Constant(value) = operand { Some(value.clone()) } else { None };
        let arguments: Vec<Value> = others.iter().map(constant).collect::<Option<_>>()?;
        let partial = match (op, nested.nesting()) {
            (RowOp::Field { name, optional }, Nesting::Records(names, layouts)) => {
                let field = Partial::from(
                    names.position(name).map_or_else(|| Array::nulls(column.len()).into(), |at| nested.field(at)),
                );
                let lacks: Vec<bool> = layouts.iter().map(|(names, _)| names.position(name).is_none()).collect();
                match (optional, lacks.contains(&true)) {
                    (true, _) => return Some(field),
                    (_, true) => field.but_for(rows_where(nested, |layout| lacks[layout.len()])),
                    _ => field,
                }
            }
            (_, Nesting::Records(..)) => return None,
            (RowOp::Field { name, .. }, Nesting::Tables(_, schema)) => {
                let cells = nested.items().select(&[schema.names().position(name)?]);
                Nested::new(Nesting::Lists, cells, nested.spans().clone()).into()
            }
            (RowOp::Item { optional }, _) => {
                let at = count(arguments.first()?)?;
                pick(nested, |len| (at < len).then_some(at), *optional)
            }
            (RowOp::Call(function), Nesting::Tables(_, schema)) => match (function.native()?.name, &arguments[..]) {
                ("Table.RowCount", []) => counts(nested),
                ("Table.IsEmpty", []) => tests(nested, |items| items.is_empty()),
                _ => self.on_tables(node, function, schema, nested, &arguments)?,
            },
            (RowOp::Call(function), Nesting::Lists) => self.on_lists(node, function, nested, &arguments)?,
            _ => return None,
        };
        Some(partial.but_for(column.gaps()))
    }

    fn on_lists(&self, node: &Node, function: &Function, lists: &Nested, arguments: &[Value]) -> Option<Partial> {
        let (native, items) = (function.native()?, &lists.items().columns[0]);
        let again = |flat: Flat| Partial::from(flat.nest(Nesting::Lists, lists.nulls()));
        let for_each_item = |function: &Value| {
            let prepare = || {
                let formula = Formula::new(
                    self.cx,
                    &RowExpr::call(self.cx, function.as_function().ok()?, vec![RowExpr::Column(0)]),
                );
                formula.is_pure().then_some(Prepared::ForEachItem(formula))
            };
            if let Prepared::ForEachItem(formula) = node.prepared(prepare)? { Some(formula) } else { None }
        };
        let part = |kept: &dyn Fn(usize) -> Range<usize>| {
            let spans = lists
                .ranges()
                .map(|all| (all.start, kept(all.len())))
                .map(|(first, kept)| span(first + kept.start, kept.len()));
            Partial::from(lists.with_spans(Int64Array::new(spans.collect(), lists.nulls())))
        };
        Some(match (native.name, arguments) {
            ("List.Count", []) => counts(lists),
            ("List.IsEmpty", []) => tests(lists, |items| items.is_empty()),
            ("List.First", [] | [_]) => pick(lists, |len| (len > 0).then_some(0), arguments.is_empty()),
            ("List.Last", [] | [_]) => pick(lists, |len| len.checked_sub(1), arguments.is_empty()),
            ("List.Single" | "List.SingleOrDefault", []) => pick(lists, |len| (len == 1).then_some(0), false),
            ("List.FirstN", [n]) if let Some(n) = count(n) => part(&|len| 0..len.min(n)),
            ("List.LastN", [n]) if let Some(n) = count(n) => part(&|len| len.saturating_sub(n)..len),
            ("List.Skip" | "List.RemoveFirstN", [] | [_]) if let Some(n) = arguments.first().map_or(Some(1), count) => {
                part(&|len| len.min(n)..len)
            }
            ("List.RemoveLastN", [n]) if let Some(n) = count(n) => part(&|len| 0..len.saturating_sub(n)),
            ("List.Transform", [transform]) => {
                let (formula, flat) = (for_each_item(transform)?, lists.flat()?);
                again(Flat { items: formula.column(&flat.items).into(), ..flat })
            }
            ("List.Select", [selection]) => again(tables::filter(&lists.flat()?, for_each_item(selection)?)?),
            ("List.RemoveNulls", []) if items.plain().is_some() => {
                let flat = lists.flat()?;
                let valid = flat.items.columns[0].array().as_arrow().logical_nulls();
                again(valid.map(|valid| flat.keep(super::branch::rows_of(valid.inner()))).unwrap_or(flat))
            }
            ("List.Distinct", []) => again(tables::distinct(&lists.flat()?, &[0])?),
            ("List.Sort", []) => again(tables::sort(lists.flat()?, &[SortKey { column: 0, descending: false }])?),
            ("List.Contains", [value]) => {
                let flat = lists.flat().filter(|flat| flat.items.columns[0].plain().is_some())?;
                let operands = [Operand::Column(flat.items.columns[0].clone()), Operand::Constant(value.clone())];
                let equal = operators::on_arrays(
                    &RowOp::Binary(BinaryOp::Compare(Comparison::Equal)),
                    &operands,
                    flat.items.rows,
                )?;
                let (mut found, owners) = (vec![false; flat.starts.len() - 1], flat.owners());
                super::kept_rows(&equal).0.into_iter().for_each(|item| found[owners[item as usize] as usize] = true);
                Array::Logical(found.into()).into()
            }
            ("Text.Combine", [] | [_]) => {
                let separator = arguments.first().map_or(Some(""), |text| Some(text.as_text().ok()?.as_str()))?;
                matches!(items.plain()?, Array::Text(_) | Array::Null(_)).then(|| combine(lists, separator))??.into()
            }
            (_, []) if let Some(reduction) = native.reduces.filter(|_| native.name.starts_with("List.")) => {
                let (flat, mut reducer) = (lists.flat()?, Reducer::new(function.clone(), reduction, 0));
                reducer.update(&flat.items, &flat.owners(), flat.starts.len() - 1);
                reducer.finish(flat.starts.len() - 1).into()
            }
            _ => return None,
        })
    }
}

fn count(value: &Value) -> Option<usize> {
    value.as_i64().ok()?.try_into().ok()
}

fn rows_where(nested: &Nested, holds: impl Fn(Range<usize>) -> bool) -> Vec<u32> {
    nested.ranges().zip(0..).filter_map(|(range, row)| holds(range).then_some(row)).collect()
}

fn counts(nested: &Nested) -> Partial {
    Array::Int(Int64Array::from_iter_values(nested.ranges().map(|items| items.len() as i64))).into()
}

fn tests(nested: &Nested, holds: impl Fn(Range<usize>) -> bool) -> Partial {
    Array::Logical(BooleanArray::from(Vec::from_iter(nested.ranges().map(holds)))).into()
}

/// One item of each list, or row of each table, chosen by their number. Where there is none, `or_null` gives null.
pub(super) fn pick(nested: &Nested, position: impl Fn(usize) -> Option<usize>, or_null: bool) -> Partial {
    let chosen: UInt32Array =
        nested.ranges().map(|items| Some((items.start + position(items.len())?) as u32)).collect();
    let column = match nested.nesting() {
        Nesting::Tables(_, schema) => {
            let spans = chosen.unary(|row| span(row as usize, 0));
            Nested::new(Nesting::records(schema.names()), nested.items().clone(), spans).into()
        }
        _ => nested.items().columns[0].take(&chosen),
    };
    Partial::from(column).but_for(if or_null {
        Vec::new()
    } else {
        rows_where(nested, |items| position(items.len()).is_none())
    })
}

fn combine(lists: &Nested, separator: &str) -> Option<Column> {
    let (items, mut output, mut joined) =
        (&lists.items().columns[0], ColumnBuilder::new(lists.spans().len()), TextBuilder::default());
    for range in lists.ranges() {
        joined.clear();
        for (at, text) in range.filter_map(|item| items.text(item)).enumerate() {
            if at > 0 && !separator.is_empty() {
                joined.push(separator).ok()?;
            }
            joined.push(text).ok()?;
        }
        output.push_text(joined.as_str());
    }
    Some(output.finish())
}
