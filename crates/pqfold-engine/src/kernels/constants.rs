//! Searching, indexing and summing one long list for every row.

use datafusion::arrow::array::{BooleanArray, Float64Array, Int64Array, UInt32Array};
use datafusion::arrow::buffer::BooleanBuffer;
use pqfold_eval::column::{ABSENT, Array, Batch, Column, ColumnBuilder, Numbering, Operand};
use pqfold_eval::table::{RowExpr, RowOp};
use pqfold_eval::{Kind, Lazy, List, Value};

use super::formula::{Node, Prepared};
use super::{Partial, Scope};

/// A list's items, and its distinct ones with the position at which each first stands.
pub struct Listed {
    items: Column,
    distinct: Option<(Numbering, UInt32Array)>,
}

impl Listed {
    /// `None` unless all the items are scalars that equal themselves, so that reading them all changes no answer.
    fn new(list: &List, is_searched: bool) -> Option<Self> {
        const LONGEST: usize = 1 << 24;
        let mut items = ColumnBuilder::new(list.known_len().map_or(Some(0), |len| (len <= LONGEST).then_some(len))?);
        for item in list.values() {
            let is_plain =
                |item: &Value| item.kind() < Kind::Binary && !item.as_number().is_ok_and(|number| number.is_nan());
            items.push_value(item.ok().filter(|item| is_plain(item) && items.len() < LONGEST)?);
        }
        let (items, mut numbering) = (Batch::from(items.finish()), Numbering::new(1));
        let firsts = if is_searched { Some(numbering.add(&items).ok()?.first_rows) } else { None };
        Some(Self { items: items.columns[0].clone(), distinct: firsts.map(|firsts| (numbering, firsts)) })
    }
}

pub(super) fn on_constant_list(node: &Node, op: &RowOp, operands: &[Operand]) -> Option<Partial> {
    /// Fewer rows do not pay for reading the whole list.
    const FEWEST_ROWS: usize = 256;
    let [Operand::Constant(list), Operand::Column(column)] = operands else { return None };
    let list = list.as_list().ok().filter(|_| column.len() >= FEWEST_ROWS || node.prepared.get().is_some())?;
    let name = match op {
        RowOp::Call(function) => {
            Some(function.native()?.name).filter(|name| matches!(*name, "List.Contains" | "List.PositionOf"))?
        }
        RowOp::Item { .. } => "",
        _ => return None,
    };
    // A lazy list stays so, unless a search that fails has gone through it all.
    let is_computed = || list.as_slice().is_some_and(|items| items.iter().all(Lazy::is_immediate));
    let is_missing = |cell: Lazy| matches!(cell.into_value().and_then(|value| list.position(&value)), Ok(None));
    let is_read_whole = || match name {
        "" => list.as_column().is_some(),
        _ => column.iter().take(FEWEST_ROWS).any(is_missing),
    };
    (node.prepared.get().is_some() || is_computed() || is_read_whole()).then_some(())?;
    let Prepared::Listed(listed) =
        node.prepared(|| Listed::new(list, !name.is_empty()).map(Box::new).map(Prepared::Listed))?
    else {
        return None;
    };
    let Some((numbering, firsts)) = &listed.distinct else {
        let positions =
            whole_numbers(column.array())?.map(|at| at.filter(|&at| at < listed.items.len()).map(|at| at as u32));
        let positions: UInt32Array = positions.collect();
        let left_out = positions.iter().zip(0..).filter_map(|(at, row)| at.is_none().then_some(row)).collect();
        return Some(Partial::from(listed.items.take(&positions)).but_for(left_out));
    };
    let cells = Some(column.array().clone()).filter(|cells| cells.kind() < Kind::Binary)?;
    let numbers = numbering.find(&Column::from(cells).into()).ok()?;
    let position = |&number: &u32| firsts.values().get(number as usize).map_or(-1, |&first| first.into());
    Some(match name {
        "List.Contains" => {
            Array::Logical(BooleanArray::from(BooleanBuffer::collect_bool(numbers.len(), |row| numbers[row] != ABSENT)))
                .into()
        }
        _ => Array::Int(Int64Array::from_iter_values(numbers.iter().map(position))).into(),
    })
}

/// Each cell as a position or a count, if it can be one.
fn whole_numbers(array: &Array) -> Option<impl Iterator<Item = Option<usize>> + use<>> {
    let numbers = array.doubles().filter(|_| !matches!(array, Array::Decimal(_)))?;
    let whole =
        |number: f64| Some(number as u32).filter(|&whole| f64::from(whole) == number).map(|whole| whole as usize);
    Some(Vec::from_iter(numbers.iter().map(|number| whole(number?))).into_iter())
}

impl Scope<'_> {
    /// `List.Sum(List.FirstN(list, count))`, or the same with `List.Range` from 0.
    pub(super) fn running_totals(&mut self, node: &Node) -> Option<Column> {
        let name = |node: &Node| match node.expr.parts()?.0 {
            RowOp::Call(function) => Some(function.native()?.name),
            _ => None,
        };
        let ([first], "List.Sum") = (&node.operands[..], name(node)?) else { return None };
        let (list, count) = match (name(first)?, &first.operands[..]) {
            ("List.FirstN", [list, count]) => (list, count),
            ("List.Range", [list, start, count]) if start.expr.as_value()?.as_i64().ok()? == 0 => (list, count),
            _ => return None,
        };
        let RowExpr::Constant(list) = Some(&list.expr).filter(|_| count.is_pure)? else { return None };
        let counts: Vec<usize> = whole_numbers(self.column(count).array())?.collect::<Option<_>>()?;
        let totals = list.get().ok()?.as_list().ok()?.running_totals(&counts)?;
        Some(Array::Float(Float64Array::from(totals)).into())
    }
}
