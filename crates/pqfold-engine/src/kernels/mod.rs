//! Evaluates a row expression on a batch. A branch sees only the rows that reach it, and an error stays in its cell.

mod branch;
mod constants;
mod formula;
mod lists;
mod operators;
mod recall;
mod tables;

use datafusion::arrow::array::Array as _;
pub use formula::Formula;
use formula::Node;
use pqfold_eval::column::{Array, Batch, Column, ColumnBuilder, Nested, Operand};
use pqfold_eval::limits::deep;
use pqfold_eval::native::OnColumn;
use pqfold_eval::table::{RowExpr, RowOp, RowScope};
use pqfold_eval::{Context, Error, Lazy, Value, ops};

/// Some rows, and what has been computed for them of the parts that a formula uses twice.
struct Scope<'f> {
    cx: &'f Context,
    batch: &'f Batch,
    shared: Vec<Option<Column>>,
}

/// What a kernel gives.
struct Partial {
    column: Column,
    /// The rows that it leaves to the operation itself, besides those with an operand that lies beside its array.
    left_out: Vec<u32>,
}

impl<T: Into<Column>> From<T> for Partial {
    fn from(column: T) -> Self {
        Self { column: column.into(), left_out: Vec::new() }
    }
}

impl Partial {
    fn but_for(mut self, rows: Vec<u32>) -> Self {
        self.left_out.extend(rows);
        self
    }
}

impl Scope<'_> {
    fn column(&mut self, node: &Node) -> Column {
        self.operand(node).into_column(self.batch.rows)
    }

    /// The batch has at least one row, so any constant that this evaluates is needed.
    fn operand(&mut self, node: &Node) -> Operand {
        Operand::Column(match (&node.expr, node.slot.get()) {
            (RowExpr::Column(column), _) => self.batch.columns[*column].clone(),
            (RowExpr::Constant(constant), _) => match constant.get() {
                Ok(value) => return Operand::Constant(value),
                Err(error) => Column::repeat(&Lazy::error(error), self.batch.rows),
            },
            (_, Some(&slot)) if let Some(known) = &self.shared[slot] => known.clone(),
            (RowExpr::Apply(_), slot) => {
                let column = deep(|| self.recalled(node).unwrap_or_else(|| self.computed(node)));
                slot.into_iter().for_each(|&slot| self.shared[slot] = Some(column.clone()));
                column
            }
        })
    }

    fn computed(&mut self, node: &Node) -> Column {
        let RowExpr::Apply(apply) = &node.expr else { return self.column(node) };
        let column = match (&apply.op, &node.operands[..]) {
            (RowOp::If, [condition, then, otherwise]) => self.choose(condition, then, otherwise),
            (RowOp::Lazy(op), [left, right]) => self.lazy(*op, left, right),
            (RowOp::Otherwise, [body, default]) => self.otherwise(body, default),
            (RowOp::Then, [first, second]) => self.then(first, second),
            (RowOp::Record(names), fields) if node.is_pure => {
                Nested::records(names.clone(), self.columns(fields), None).into()
            }
            (RowOp::List, items) if node.is_pure => lists::of_columns(&self.columns(items)),
            _ if let Some(totals) = self.running_totals(node) => totals,
            (op, operands) if op.is_strict() && !node.gathers => {
                let operands: Vec<Operand> = operands.iter().map(|operand| self.operand(operand)).collect();
                self.strict(node, op, &operands)
            }
            _ => interpret(&node.expr, self.batch),
        };
        column.map_errors(|error| apply.locate(error))
    }

    fn columns(&mut self, nodes: &[std::sync::Arc<Node>]) -> Batch {
        Batch { columns: nodes.iter().map(|node| self.column(node)).collect(), rows: self.batch.rows }
    }

    /// A kernel where there is one, with the cells that it cannot do patched in.
    fn strict(&self, node: &Node, op: &RowOp, operands: &[Operand]) -> Column {
        let rows = self.batch.rows;
        let partial = match (op, operands) {
            (RowOp::Call(function), [Operand::Column(column)]) if let Some(kernel) = function.tag::<OnColumn>() => {
                kernel.0(column).map(|result| Partial::from(result).but_for(column.gaps()))
            }
            _ => (operators::on_arrays(op, operands, rows).map(Partial::from))
                .or_else(|| self.on_nested(node, op, operands))
                .or_else(|| constants::on_constant_list(node, op, operands)),
        };
        let Some(Partial { column, mut left_out }) = partial else {
            return match op {
                RowOp::Call(function) if let Some(native) = function.native() => {
                    native.call_on_columns(self.cx, operands, rows)
                }
                _ => cell_by_cell(op, operands, 0..rows),
            };
        };
        for operand in operands {
            if let Operand::Column(column) = operand {
                left_out.extend(column.others().iter().map(|(row, _)| *row));
            }
        }
        left_out.sort_unstable();
        left_out.dedup();
        let patch = cell_by_cell(op, operands, left_out.iter().map(|&row| row as usize));
        branch::overlay(column, vec![(left_out, patch)])
    }
}

fn cell_by_cell(op: &RowOp, operands: &[Operand], rows: impl ExactSizeIterator<Item = usize>) -> Column {
    let (mut output, mut values) = (ColumnBuilder::new(rows.len()), Vec::with_capacity(operands.len()));
    for row in rows {
        values.clear();
        let read =
            operands.iter().try_for_each(|operand| operand.get(row).into_value().map(|value| values.push(value)));
        output.push(read.and_then(|()| op.on_values(&values)));
    }
    output.finish()
}

/// Row by row, on just the columns that the expression reads.
fn interpret(expr: &RowExpr, batch: &Batch) -> Column {
    let mut read = Vec::new();
    let narrowed = expr.map_columns(|column| {
        read.push(&batch.columns[column]);
        RowExpr::Column(read.len() - 1)
    });
    let (mut output, mut cells) = (ColumnBuilder::new(batch.rows), Vec::with_capacity(read.len()));
    for row in 0..batch.rows {
        cells.clear();
        cells.extend(read.iter().map(|column| column.get(row)));
        output.push(narrowed.evaluate(&mut RowScope::new(&cells)));
    }
    output.finish()
}

/// The rows that a filter keeps, up to the first one whose condition fails.
pub fn kept_rows(condition: &Column) -> (Vec<u32>, Option<Error>) {
    if let Some(Array::Logical(array)) = condition.plain() {
        let kept = array.nulls().map_or_else(|| array.values().clone(), |valid| array.values() & valid.inner());
        return (branch::rows_of(&kept), None);
    }
    let mut kept = Vec::with_capacity(condition.len());
    let keeps = |cell: Lazy| cell.into_value().and_then(|value: Value| ops::keeps(&value));
    let mut cells = condition.iter().zip(0..);
    let failure = cells.try_for_each(|(cell, row)| keeps(cell).map(|keep| kept.extend(keep.then_some(row)))).err();
    (kept, failure)
}
