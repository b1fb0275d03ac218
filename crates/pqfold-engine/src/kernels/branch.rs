//! The operations that evaluate an operand for some rows only.

use datafusion::arrow::array::{Array as _, BooleanArray, UInt32Array};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::{and_kleene, or_kleene};
use pqfold_eval::column::{Array, Batch, Column, Operand};
use pqfold_eval::table::RowExpr;
use pqfold_eval::{Lazy, LazyOp, ops};

use super::Scope;
use super::formula::Node;

/// Some rows of a batch, in order, and a cell for each or one for them all.
type Part = (Vec<u32>, Column);

/// `base` with the cells of the parts in place of its own.
pub fn overlay(base: Column, mut parts: Vec<Part>) -> Column {
    parts.retain(|(rows, _)| !rows.is_empty());
    match &parts[..] {
        [] => return base,
        [(rows, column)] if rows.len() == base.len() && column.len() == base.len() => return column.clone(),
        _ => {}
    }
    let is_covered = parts.iter().map(|(rows, _)| rows.len()).sum::<usize>() == base.len();
    let (mut sources, mut columns): (Vec<u32>, _) = ((0..base.len() as u32).collect(), Vec::new());
    columns.extend((!is_covered).then_some(&base));
    for (rows, column) in &parts {
        let (first, step) =
            (columns.iter().map(|column| column.len() as u32).sum::<u32>(), u32::from(column.len() > 1));
        rows.iter().zip(0..).for_each(|(&row, at)| sources[row as usize] = first + at * step);
        columns.push(column);
    }
    Column::concat(&columns).take(&sources.into())
}

pub fn rows_of(mask: &BooleanBuffer) -> Vec<u32> {
    let mut rows = Vec::with_capacity(mask.count_set_bits());
    rows.extend(mask.set_indices_u32());
    rows
}

/// A column's logical values, which are null for any other cell.
fn logicals(column: &Column) -> BooleanArray {
    match column.array() {
        Array::Logical(array) => array.clone(),
        _ => BooleanArray::new_null(column.len()),
    }
}

/// The rows that are neither logical nor null.
fn odd_rows(column: &Column) -> Vec<u32> {
    match column.array() {
        Array::Logical(_) | Array::Null(_) => column.others().iter().map(|(row, _)| *row).collect(),
        _ => (0..column.len() as u32).collect(),
    }
}

fn rows_that_are(truth: bool, array: &BooleanArray) -> BooleanBuffer {
    let rows = if truth { array.values().clone() } else { !array.values() };
    array.nulls().map_or_else(|| rows.clone(), |valid| &rows & valid.inner())
}

impl Scope<'_> {
    pub(super) fn on_rows(&self, node: &Node, rows: Vec<u32>, evaluate: impl FnOnce(&mut Scope) -> Column) -> Column {
        let (mut batch, rows) = (Batch::nulls(self.batch.columns.len(), rows.len()), UInt32Array::from(rows));
        node.columns().iter().for_each(|&at| batch.columns[at] = self.batch.columns[at].take(&rows));
        let shared = self.shared.iter().map(|column| column.as_ref().map(|column| column.take(&rows))).collect();
        evaluate(&mut Scope { cx: self.cx, batch: &batch, shared })
    }

    fn part(&mut self, node: &Node, rows: Vec<u32>) -> Part {
        let column = match (rows.len(), &node.expr) {
            (0, _) => Array::nulls(0).into(),
            (_, RowExpr::Constant(constant)) => Column::repeat(constant, 1),
            (all, _) if all == self.batch.rows => self.column(node),
            _ => self.on_rows(node, rows.clone(), |scope| scope.column(node)),
        };
        (rows, column)
    }

    fn nulls(&self) -> Column {
        Array::nulls(self.batch.rows).into()
    }

    pub(super) fn choose(&mut self, condition: &Node, then: &Node, otherwise: &Node) -> Column {
        let condition = self.column(condition);
        let array = logicals(&condition);
        let ([mut yes, mut no], mut failures) =
            ([true, false].map(|truth| rows_of(&rows_that_are(truth, &array))), Vec::new());
        if array.null_count() > 0 {
            for row in Column::from(Array::Logical(array)).gaps() {
                match condition.get(row as usize).into_value().and_then(|value| value.as_logical()) {
                    Ok(true) => yes.push(row),
                    Ok(false) => no.push(row),
                    Err(error) => failures.push((row, Lazy::error(error))),
                }
            }
            yes.sort();
            no.sort();
        }
        let parts = vec![self.part(then, yes), self.part(otherwise, no)];
        overlay(Column::new(Array::nulls(self.batch.rows), failures), parts)
    }

    pub(super) fn lazy(&mut self, op: LazyOp, left: &Node, right: &Node) -> Column {
        let left = self.column(left);
        let is_open = |&row: &u32| {
            left.get(row as usize)
                .into_value()
                .and_then(|value| ops::settled_by_left(op, &value))
                .is_ok_and(|done| !done)
        };
        if op == LazyOp::Coalesce {
            let part = self.part(right, left.gaps().into_iter().filter(is_open).collect());
            return overlay(left, vec![part]);
        }
        let (array, mut odd) = (logicals(&left), odd_rows(&left));
        let open = !&rows_that_are(op == LazyOp::Or, &array);
        // Computing the other rows too, and ignoring them, is cheaper than picking out most of a batch.
        let right = if right.is_pure && odd.len() < self.batch.rows / 2 && open.count_set_bits() > self.batch.rows / 2 {
            self.column(right)
        } else {
            let mut open = rows_of(&open);
            open.retain(|row| odd.binary_search(row).is_err() || is_open(row));
            let part = self.part(right, open);
            overlay(self.nulls(), vec![part])
        };
        let kleene = if op == LazyOp::And { and_kleene } else { or_kleene };
        let combined = kleene(&array, &logicals(&right)).expect("both have the batch's rows");
        odd.extend(odd_rows(&right));
        odd.sort_unstable();
        odd.dedup();
        let one =
            |&row: &u32| ops::lazy(op, left.get(row as usize).into_value()?, || right.get(row as usize).into_value());
        let patch = odd.iter().map(one).map(Lazy::from_result).collect();
        overlay(Array::Logical(combined).into(), vec![(odd, patch)])
    }

    pub(super) fn otherwise(&mut self, body: &Node, default: &Node) -> Column {
        let body = self.column(body);
        let is_caught = |(_, cell): &&(u32, Lazy)| cell.failure().is_some_and(|error| !error.is_fatal());
        let (caught, kept): (Vec<_>, Vec<_>) = body.others().iter().partition(is_caught);
        if caught.is_empty() {
            return body;
        }
        let part = self.part(default, caught.iter().map(|(row, _)| *row).collect());
        overlay(Column::new(body.array().clone(), kept.into_iter().cloned().collect()), vec![part])
    }

    pub(super) fn then(&mut self, first: &Node, second: &Node) -> Column {
        let Operand::Column(first) = self.operand(first) else { return self.column(second) };
        let failures: Vec<_> = first.others().iter().filter(|(_, cell)| cell.get().is_err()).cloned().collect();
        if failures.is_empty() {
            return self.column(second);
        }
        let sound =
            (0..self.batch.rows as u32).filter(|row| failures.binary_search_by_key(row, |failure| failure.0).is_err());
        let part = self.part(second, sound.collect());
        overlay(Column::new(Array::nulls(self.batch.rows), failures), vec![part])
    }
}
