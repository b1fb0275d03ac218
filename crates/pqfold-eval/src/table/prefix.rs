//! A running total as forums write it, `List.Sum(Table.SelectRows(t, (r) => r[Index] <= [Index])[Amount])`. If the
//! compared column ascends, the rows are the first of the table, whose totals its column remembers. So are those of
//! `Table.FirstN`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{RowExpr, RowOp, Step, Table};
use crate::{BinaryOp, Comparison, Kind, Lazy, Route, Value, ops};

#[derive(Default)]
pub struct Ascending {
    asked: AtomicUsize,
    /// A column's position, and its values.
    column: OnceLock<Box<(usize, Vec<Value>)>>,
}

impl Table {
    /// `List.Sum` of this table's one column, if it is such a total and has been asked for often enough.
    pub(crate) fn total_of_prefix(&self) -> Option<Value> {
        let (Step::Project(outputs), [filtered]) = (self.step(), self.inputs()) else { return None };
        let ([RowExpr::Column(summed)], false) = (&outputs[..], self.context().route == Route::Rows) else {
            return None;
        };
        match filtered.step() {
            &Step::Slice { skip: 0, take: Some(count) } if !filtered.takes_steps() => {
                return Some(filtered.inputs()[0].column(*summed).running_totals(&[count])?[0].into());
            }
            Step::Filter(condition) if condition.conjuncts().iter().any(|part| at_most(part).is_some()) => {}
            _ => return None,
        }
        let filtered = filtered.through_index(1).unwrap_or_else(|| filtered.clone());
        let (Step::Filter(condition), [input]) = (filtered.step(), filtered.inputs()) else { return None };
        let (column, comparison, bound) = at_most(condition)?;
        let keys = input.ascending(column)?;
        let bound = keys.first().and_then(|key| bound.get().ok().filter(|bound| bound.kind() == key.kind()))?;
        let count = keys.partition_point(|key| holds(comparison, key, &bound));
        Some(input.column(*summed).running_totals(&[count])?[0].into())
    }

    fn ascending(&self, column: usize) -> Option<&[Value]> {
        let known = &self.0.ascending;
        if known.column.get().is_none() {
            let most = self.rows_worth_reading(known.asked.fetch_add(1, Relaxed) + 1)?;
            let keys = self.slice(0, Some(most.saturating_add(1))).column(column).to_values().ok()?;
            let is_ordered = keys.iter().all(|key| matches!(key.kind(), Kind::Number | Kind::Date | Kind::DateTime));
            if keys.len() <= most && is_ordered && keys.is_sorted_by(|a, b| holds(Comparison::LessOrEqual, a, b)) {
                known.column.get_or_init(|| Box::new((column, keys)));
            }
        }
        known.column.get().filter(|known| known.0 == column).map(|known| &known.1[..])
    }
}

fn holds(comparison: Comparison, left: &Value, right: &Value) -> bool {
    matches!(ops::binary(BinaryOp::Compare(comparison), left, right), Ok(Value::Logical(true)))
}

/// The parts of `[column] < bound` or `[column] <= bound`, written either way round.
fn at_most(condition: &RowExpr) -> Option<(usize, Comparison, &Lazy)> {
    use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
    use RowExpr::{Column, Constant};
    let (&RowOp::Binary(BinaryOp::Compare(comparison)), operands) = condition.parts()? else { return None };
    let (column, comparison, bound) = match (comparison, operands) {
        (Less, [Column(column), Constant(bound)]) | (Greater, [Constant(bound), Column(column)]) => {
            (column, Less, bound)
        }
        (LessOrEqual, [Column(column), Constant(bound)]) | (GreaterOrEqual, [Constant(bound), Column(column)]) => {
            (column, LessOrEqual, bound)
        }
        _ => return None,
    };
    Some((*column, comparison, bound))
}
