//! Calls a library function for each row of some columns.

use arrow_buffer::NullBuffer;

use super::{Arguments, Native, Param};
use crate::column::{Array, Column, ColumnBuilder, Operand};
use crate::{Context, Result, Text, Value};

/// The loop that `#[m_fn]` writes for a first argument that varies while the others do not. It reads those once, and
/// the function is inlined in it.
pub type FirstLoop = fn(Arguments, &FirstCells, &mut ColumnBuilder) -> Result<()>;

pub struct FirstCells<'c> {
    array: &'c Array,
    valid: Option<NullBuffer>,
    pub rows: usize,
    /// Appends the result for a cell that is not in the array.
    unusual: &'c dyn Fn(usize, &mut ColumnBuilder),
}

impl FirstCells<'_> {
    /// `None` if the row's result has been appended already. `place` holds the value that the result may borrow.
    #[inline(always)]
    pub fn read<'a, T: Param<'a>>(
        &'a self,
        cx: &'a Context,
        row: usize,
        place: &'a mut Option<Value>,
        output: &mut ColumnBuilder,
    ) -> Option<T> {
        let read = match self.array {
            _ if self.valid.as_ref().is_some_and(|valid| valid.is_null(row)) => None,
            Array::Text(texts) if T::TAKES.borrowed_text => T::from_text(texts.value(row)),
            array => T::from_value(cx, place.insert(array.get(row)?)).ok(),
        };
        if read.is_none() {
            (self.unusual)(row, output);
        }
        read
    }
}

impl Native {
    /// The cells of an array are all of one kind, so the arguments are checked once for the rows that have only
    /// such cells. Text goes in and out without becoming a value, where the function allows.
    pub fn call_on_columns(&self, cx: &Context, operands: &[Operand], rows: usize) -> Column {
        let unusual = |row: usize, output: &mut ColumnBuilder| {
            let values = operands.iter().map(|operand| operand.get(row).into_value());
            let outcome = (values.collect::<Result<smallvec::SmallVec<[Value; 4]>>>())
                .and_then(|values| self.checked(Arguments { cx, values: &values, texts: &[] }, Some(output)));
            if let Err(error) = outcome {
                output.push_error(error);
            }
        };
        let (mut values, mut texts) = (vec![Value::Null; operands.len()], vec![None; operands.len()]);
        let (mut lent, mut copied, mut in_arrays) = (Vec::new(), Vec::new(), None);
        for (at, operand) in operands.iter().enumerate() {
            match operand {
                Operand::Constant(value) => values[at] = value.clone(),
                Operand::Column(column) => {
                    in_arrays =
                        NullBuffer::union(in_arrays.as_ref(), column.array().as_arrow().logical_nulls().as_ref());
                    match column.array() {
                        Array::Text(array) if self.takes.get(at).is_some_and(|takes| takes.borrowed_text) => {
                            values[at] = Text::default().into();
                            lent.push((at, array));
                        }
                        array => copied.push((at, array)),
                    }
                }
            }
        }
        let mut output = ColumnBuilder::new(rows);
        let is_usual = |row: usize| in_arrays.as_ref().is_none_or(|valid| valid.is_valid(row));
        let sample = (0..rows).find(|&row| is_usual(row));
        copied.iter().for_each(|&(at, array)| values[at] = sample.and_then(|row| array.get(row)).unwrap_or_default());
        let is_checked = self.signature.check(&values).is_ok() && !self.gives_null_for(&values);
        if let (Some(each), [Operand::Column(first), ..]) = (self.first_loop, operands)
            && is_checked
            && lent.len() + copied.len() == 1
        {
            let cells = FirstCells { array: first.array(), valid: in_arrays.clone(), rows, unusual: &unusual };
            if each(Arguments { cx, values: &values, texts: &[] }, &cells, &mut output).is_ok() {
                return output.finish();
            }
        }
        for row in 0..rows {
            if !is_checked || !is_usual(row) {
                unusual(row, &mut output);
                continue;
            }
            lent.iter().for_each(|&(at, array)| texts[at] = Some(array.value(row)));
            copied.iter().for_each(|&(at, array)| values[at] = array.get(row).unwrap_or_default());
            if let Err(error) = (self.body)(Arguments { cx, values: &values, texts: &texts }, Some(&mut output)) {
                output.push_error(error);
            }
        }
        output.finish()
    }
}
