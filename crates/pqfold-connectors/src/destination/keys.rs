//! The keys of the rows that a merge is given.

use datafusion::arrow::array::BooleanArray;
use datafusion::arrow::buffer::BooleanBuffer;
use pqfold_eval::column::{ABSENT, Batch, Numbering};
use pqfold_eval::{Error, Names, Result, Table, Value};

use super::{Change, position};

pub struct Keys {
    pub columns: Vec<usize>,
    names: Names,
    seen: Numbering,
    /// The least and the greatest value of the first column.
    span: Option<(Value, Value)>,
}

impl Keys {
    /// Only a merge has any.
    pub fn of(rows: &Table, change: &Change) -> Result<Option<Self>> {
        let Change::Merge(names) = change else { return Ok(None) };
        let columns = names.iter().map(|name| position(rows, name, "`key`")).collect::<Result<_>>()?;
        Ok(Some(Self { columns, names: rows.names().clone(), seen: Numbering::new(names.len()), span: None }))
    }

    /// `batch` has all the columns. Two rows with one key are an error, since either could be the right one.
    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        let keys = batch.select(&self.columns);
        let known = self.seen.count();
        for (row, number) in self.seen.add(&keys)?.numbers.into_iter().enumerate() {
            if number as usize != known + row {
                return Err(self.repeated(&keys, row)?);
            }
            let value = keys.columns[0].get(row).into_value()?;
            match &mut self.span {
                None => self.span = Some((value.clone(), value)),
                Some((least, _)) if value.order(least)?.is_lt() => *least = value,
                Some((_, greatest)) if value.order(greatest)?.is_gt() => *greatest = value,
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn repeated(&self, keys: &Batch, row: usize) -> Result<Error> {
        let field = |(&column, cell): (&usize, pqfold_eval::Lazy)| {
            Ok(format!("{} = {}", self.names[column], cell.get()?.to_m()?))
        };
        let key = self.columns.iter().zip(keys.row(row)).map(field).collect::<Result<Vec<_>>>()?.join(", ");
        Ok(Error::data_format(format!("The query has more than one row with the key [{key}]."))
            .with_hint("keep one row per key, as with Table.Sort and Table.Distinct, or add a column to `key`"))
    }

    /// For each row of `keys`, which has just the key columns.
    pub fn contains(&self, keys: &Batch) -> Result<BooleanArray> {
        let numbers = self.seen.find(keys)?;
        Ok(BooleanBuffer::collect_bool(keys.rows, |row| numbers[row] != ABSENT).into())
    }

    /// The range that the first column's values are in, unless one is null or NaN, which no range has.
    pub fn span(&self) -> Option<(Value, Value)> {
        self.span
            .clone()
            .filter(|(least, _)| !least.is_null() && !least.as_number().is_ok_and(|number| number.is_nan()))
    }
}
