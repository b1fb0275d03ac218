//! M's operators on whole arrays, for the operand types where that is exact.

use std::cmp::Ordering;

use datafusion::arrow::array::{BooleanArray, Datum, Float64Array};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};
use datafusion::arrow::compute::kernels::cmp;
use datafusion::arrow::compute::{binary, not};
use pqfold_eval::column::{Array, Column, ColumnBuilder, Operand};
use pqfold_eval::table::RowOp;
use pqfold_eval::{BinaryOp, Comparison, Function, Kind, Number, TextBuilder, UnaryOp, ops};

use super::branch::{overlay, rows_of};

/// An array, or one value that stands for all its rows.
struct Side {
    array: Array,
    constant: bool,
}

impl Side {
    fn of(operand: &Operand) -> Option<Self> {
        match operand {
            Operand::Column(column) => Some(Self { array: column.array().clone(), constant: false }),
            Operand::Constant(value) => {
                let column = Column::repeat(&value.plain().clone().into(), 1);
                column.others().is_empty().then(|| Self { array: column.array().clone(), constant: true })
            }
        }
    }

    fn valid(&self, rows: usize) -> BooleanBuffer {
        match self.array.as_arrow().logical_nulls() {
            Some(nulls) if !self.constant => nulls.into_inner(),
            Some(nulls) if nulls.is_null(0) => BooleanBuffer::new_unset(rows),
            _ => BooleanBuffer::new_set(rows),
        }
    }

    /// Whether its text has no character at which UTF-8's order can part from UTF-16's.
    fn sorts_as_utf8(&self) -> bool {
        matches!(&self.array, Array::Text(texts) if texts.bytes_iter().flatten().all(|&byte| byte < 0xEE))
    }
}

impl Datum for Side {
    fn get(&self) -> (&dyn datafusion::arrow::array::Array, bool) {
        (self.array.as_arrow(), self.constant)
    }
}

/// Looks only at the operands' arrays. `None` where there is no kernel.
pub fn on_arrays(op: &RowOp, operands: &[Operand], rows: usize) -> Option<Column> {
    let replaces = |function: &Function| function.native().is_some_and(|native| native.name == "Replacer.ReplaceValue");
    if matches!(op, RowOp::Call(function) if !replaces(function)) {
        return None;
    }
    let sides: Vec<Side> = operands.iter().map(Side::of).collect::<Option<_>>()?;
    if let (RowOp::Call(_), [cells @ Side { constant: false, .. }, old, _], [.., Operand::Constant(new)]) =
        (op, &sides[..], operands)
    {
        let found = rows_of(compare(Comparison::Equal, cells, old, rows)?.values());
        return Some(overlay(cells.array.clone().into(), vec![(found, Column::repeat(&new.clone().into(), 1))]));
    }
    let array = match (op, &sides[..]) {
        _ if sides.iter().all(|side| side.constant) => None,
        (RowOp::Unary(UnaryOp::Not), [Side { array: Array::Logical(array), .. }]) => {
            not(array).ok().map(Array::Logical)
        }
        (RowOp::As(assertion), [Side { array, .. }]) => {
            let has_nulls = array.as_arrow().logical_null_count() > 0;
            (assertion.admits(array.kind()) && (assertion.nullable || !has_nulls)).then(|| array.clone())
        }
        (RowOp::Binary(BinaryOp::Compare(comparison)), [left, right]) => {
            compare(*comparison, left, right, rows).map(Array::Logical)
        }
        (RowOp::Binary(BinaryOp::Concat), [left, right]) => concat(left, right, rows),
        (RowOp::Binary(op), [left, right]) => arithmetic(*op, left, right).map(Array::Float),
        _ => None,
    };
    array.map(Column::from)
}

/// As [`Array::doubles`], if that loses nothing that a comparison would see.
fn exact_doubles(array: &Array) -> Option<Float64Array> {
    let is_short = |floats: &Float64Array| floats.values().iter().all(|float| float.abs() < Number::SAFE_DIGITS as f64);
    array.doubles().filter(|floats| matches!(array, Array::Float(_)) || is_short(floats))
}

fn arithmetic(op: BinaryOp, left: &Side, right: &Side) -> Option<Float64Array> {
    let (a, b) = (left.array.doubles()?, right.array.doubles()?);
    let apply = move |a, b| ops::on_doubles(op, a, b).unwrap_or_default();
    ops::on_doubles(op, 0.0, 0.0)?;
    match (left.constant, right.constant) {
        (true, _) => Some(b.unary(|b| apply(a.value(0), b))),
        (_, true) => Some(a.unary(|a| apply(a, b.value(0)))),
        _ => binary(&a, &b, apply).ok(),
    }
}

fn concat(left: &Side, right: &Side, rows: usize) -> Option<Array> {
    let (Array::Text(first), Array::Text(second)) = (&left.array, &right.array) else { return None };
    let (valid, mut output, mut joined) =
        (&left.valid(rows) & &right.valid(rows), ColumnBuilder::new(rows), TextBuilder::default());
    for row in 0..rows {
        joined.clear();
        joined.push(first.value(if left.constant { 0 } else { row })).ok()?;
        joined.push(second.value(if right.constant { 0 } else { row })).ok()?;
        if valid.value(row) { output.push_text(joined.as_str()) } else { output.push_nulls(1) }
    }
    Some(output.finish().array().clone())
}

fn compare(comparison: Comparison, left: &Side, right: &Side, rows: usize) -> Option<BooleanArray> {
    let (left_valid, right_valid) = (left.valid(rows), right.valid(rows));
    let both_valid = &left_valid & &right_valid;
    if !comparison.is_equality() {
        return Some(BooleanArray::new(
            compare_values(comparison, left, right, rows)?,
            Some(NullBuffer::new(both_valid)),
        ));
    }
    let equal =
        &(&compare_values(Comparison::Equal, left, right, rows)? & &both_valid) | &!&(&left_valid | &right_valid);
    Some(if comparison == Comparison::Equal { equal } else { !&equal }.into())
}

/// The result is arbitrary where an operand is null.
fn compare_values(comparison: Comparison, left: &Side, right: &Side, rows: usize) -> Option<BooleanBuffer> {
    let kernel = match comparison {
        Comparison::Equal => cmp::eq,
        Comparison::NotEqual => cmp::neq,
        Comparison::Less => cmp::lt,
        Comparison::LessOrEqual => cmp::lt_eq,
        Comparison::Greater => cmp::gt,
        Comparison::GreaterOrEqual => cmp::gt_eq,
    };
    match (&left.array, &right.array) {
        (Array::Null(_), _) | (_, Array::Null(_)) => Some(BooleanBuffer::new_unset(rows)),
        (Array::Text(_), _) if !comparison.is_equality() && !right.sorts_as_utf8() && !left.sorts_as_utf8() => None,
        (Array::Int(_), Array::Int(_)) => Some(kernel(left, right).ok()?.into_parts().0),
        (a, b) if a.kind() != Kind::Number && a.kind() < Kind::Binary && a.is_like(b) => {
            Some(kernel(left, right).ok()?.into_parts().0)
        }
        // Arrow's kernels put NaN in a total order, and M's operators do not.
        (a, b) => {
            let (a, b) = (exact_doubles(a)?, exact_doubles(b)?);
            let (step_a, step_b) = (usize::from(!left.constant), usize::from(!right.constant));
            let (a, b) = (&a.values()[..], &b.values()[..]);
            let [less, equal, greater] =
                [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|order| comparison.holds(order));
            Some(BooleanBuffer::collect_bool(rows, |row| {
                let (a, b) = (a[row * step_a], b[row * step_b]);
                less & (a < b) | equal & (a == b) | greater & (a > b)
            }))
        }
    }
}
