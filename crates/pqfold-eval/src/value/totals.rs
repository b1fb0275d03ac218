//! The sums of a list's first items, so that `each List.Sum(List.FirstN(amounts, [Index]))` reads the list once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arrow_array::Array as _;
use parking_lot::RwLock;

use super::finder::SHORT;
use crate::column::{Array, Column};
use crate::limits::MAX_ITEMS;
use crate::{Lazy, List, Result, Table, Value};

#[derive(Default)]
pub struct Totals {
    asked: AtomicUsize,
    known: Arc<RwLock<Known>>,
    /// Fills `known` from a table's column, once for all threads.
    reading: OnceLock<Lazy>,
}

#[derive(Default)]
struct Known {
    /// Of the first item, the first two, and so on.
    sums: Vec<f64>,
    leading_nulls: usize,
    is_whole: bool,
}

impl Known {
    #[inline]
    fn push(&mut self, number: Option<f64>) {
        self.leading_nulls += usize::from(number.is_none() && self.leading_nulls == self.sums.len());
        self.sums.push(self.sums.last().unwrap_or(&0.0) + number.unwrap_or(0.0));
    }

    /// Gives false at a cell that is no number.
    fn push_value(&mut self, cell: Result<Value>) -> bool {
        let number = match cell.as_ref().map(Value::plain) {
            Ok(Value::Null) => None,
            Ok(Value::Number(number)) => Some(number.to_f64()),
            _ => return false,
        };
        self.push(number);
        true
    }

    fn push_column(&mut self, column: &Column) -> bool {
        match column.plain().and_then(Array::doubles) {
            Some(numbers) if numbers.null_count() == 0 => {
                let mut sum = self.sums.last().copied().unwrap_or(0.0);
                self.sums.extend(numbers.values().iter().map(|number| {
                    sum += number;
                    sum
                }));
            }
            _ => return column.iter().all(|cell| self.push_value(cell.into_value())),
        }
        true
    }

    fn read(table: &Table) -> Result<Self> {
        let mut known = Self::default();
        for batch in table.read_batches(true)? {
            if !batch.is_ok_and(|batch| known.push_column(&batch.columns[0])) || known.sums.len() > MAX_ITEMS {
                return Ok(known);
            }
        }
        Ok(Self { is_whole: true, ..known })
    }
}

impl Totals {
    pub fn of_first(&self, list: &List, counts: &[usize]) -> Option<Vec<Option<f64>>> {
        let table = list.as_column().filter(|table| !table.is_in_memory());
        if self.asked.load(Relaxed) < SHORT && self.asked.fetch_add(counts.len(), Relaxed) + counts.len() < SHORT {
            return None;
        }
        let most = counts.iter().copied().max()?;
        match table {
            Some(table) => {
                let (table, known) = (table.clone(), self.known.clone());
                let read = move || Known::read(&table).map(|all| *known.write() = all).map(|()| Value::Null);
                self.reading.get_or_init(|| Lazy::new(read)).get().ok()?;
            }
            None => self.extend(list, most.min(MAX_ITEMS))?,
        }
        let known = self.known.read();
        let total = |&count: &usize| Some(count.min(known.sums.len())).filter(|&count| count > known.leading_nulls);
        (known.is_whole || most <= known.sums.len())
            .then(|| counts.iter().map(|count| total(count).map(|count| known.sums[count - 1])).collect())
    }

    /// Evaluates no item past `count`, and holds no lock meanwhile, since an item may ask for a total.
    fn extend(&self, list: &List, count: usize) -> Option<()> {
        loop {
            let next = Some(self.known.read()).filter(|known| !known.is_whole).map_or(count, |known| known.sums.len());
            if next >= count {
                return Some(());
            }
            let item = list.get(next).ok()?.map(Lazy::into_value);
            let mut known = self.known.write();
            match item {
                _ if known.sums.len() > next => {}
                Some(item) => known.push_value(item).then_some(())?,
                None => known.is_whole = true,
            }
        }
    }
}
