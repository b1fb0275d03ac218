//! Sums, counts and extremes of each group, computed a column at a time.

use std::cmp::Ordering;

use datafusion::arrow::array::Array as _;
use foldhash::HashMap;
use pqfold_eval::column::{Array, Batch, Column, ColumnBuilder};
use pqfold_eval::native::Reduction;
use pqfold_eval::{Function, Kind, Lazy, List, Number, Value, utf16_order};

pub struct Reducer {
    function: Function,
    reduction: Reduction,
    column: usize,
    sums: Vec<f64>,
    counts: Vec<i64>,
    best: Vec<Value>,
    /// Groups that met an error or an unusual kind. They get the library function's own answer for these cells.
    unusual: HashMap<usize, Vec<Lazy>>,
}

impl Reducer {
    pub fn new(function: Function, reduction: Reduction, column: usize) -> Self {
        let (sums, counts, best, unusual) = Default::default();
        Self { function, reduction, column, sums, counts, best, unusual }
    }

    pub fn bytes(&self) -> usize {
        (self.sums.len() + self.counts.len()) * 8 + self.best.len() * 16
    }

    /// The order in which a cell must stand to the best so far to replace it.
    fn winning_order(&self) -> Option<Ordering> {
        match self.reduction {
            Reduction::Min => Some(Ordering::Less),
            Reduction::Max => Some(Ordering::Greater),
            _ => None,
        }
    }

    fn grow(&mut self, groups: usize) {
        self.counts.resize(groups, 0);
        match self.winning_order() {
            Some(_) => self.best.resize(groups, Value::Null),
            None => self.sums.resize(groups, 0.0),
        }
    }

    pub fn update(&mut self, batch: &Batch, group_of_row: &[u32], groups: usize) {
        self.grow(groups);
        let column = &batch.columns[self.column];
        let groups_and_rows = group_of_row.iter().map(|&group| group as usize).zip(0..);
        let plain = column.others().is_empty() && self.unusual.is_empty();
        match (self.winning_order(), column.array()) {
            (None, array) if plain && let Some(numbers) = array.doubles() => {
                let (sums, counts) = (&mut self.sums[..], &mut self.counts[..]);
                let mut add = |row: usize| {
                    sums[group_of_row[row] as usize] += numbers.values()[row];
                    counts[group_of_row[row] as usize] += 1;
                };
                match numbers.nulls() {
                    Some(valid) => valid.valid_indices().for_each(add),
                    None => (0..numbers.len()).for_each(&mut add),
                }
            }
            (Some(order), Array::Float(floats)) if plain => self.extremes(column, group_of_row, |row, best| {
                matches!(best, Value::Number(Number::Float(best)) if floats.value(row).partial_cmp(best).is_some_and(|found| found != order))
            }),
            (Some(order), Array::Int(wholes)) if plain => self.extremes(column, group_of_row, |row, best| {
                matches!(best, Value::Number(Number::Int(best)) if wholes.value(row).cmp(best) != order)
            }),
            (Some(order), Array::Ticks(kind, ticks)) if plain => self.extremes(column, group_of_row, |row, best| {
                best.kind() == *kind && best.ticks().is_some_and(|best| ticks.value(row).cmp(&best) != order)
            }),
            (Some(order), Array::Text(texts)) if plain => self.extremes(column, group_of_row, |row, best| {
                matches!(best, Value::Text(best) if utf16_order(texts.value(row), best) != order)
            }),
            _ => groups_and_rows.for_each(|(group, row)| self.add(group, column.get(row))),
        }
    }

    /// `loses` need only be sure when it says so. What it says of a null does not matter.
    #[inline]
    fn extremes(&mut self, column: &Column, group_of_row: &[u32], loses: impl Fn(usize, &Value) -> bool) {
        for (row, &group) in group_of_row.iter().enumerate() {
            if !loses(row, &self.best[group as usize]) {
                self.add(group as usize, column.get(row));
            }
        }
    }

    #[inline]
    fn add(&mut self, group: usize, cell: Lazy) {
        if !self.unusual.is_empty()
            && let Some(cells) = self.unusual.get_mut(&group)
        {
            // Nothing after an error can matter.
            if cells.last().is_none_or(|last| last.failure().is_none()) {
                cells.push(cell);
            }
            return;
        }
        match (cell.ready(), self.winning_order()) {
            (Some(value), _) if value.is_null() => return,
            (Some(_), _) if self.reduction == Reduction::NonNullCount => {}
            (Some(value), None) if let Ok(number) = value.as_f64() => self.sums[group] += number,
            (Some(value), Some(order)) if value.kind() < Kind::Binary => {
                if self.counts[group] == 0 || value.order(&self.best[group]).is_ok_and(|found| found == order) {
                    self.best[group] = value.clone();
                }
            }
            _ => {
                let so_far = (self.counts[group] > 0).then(|| self.result(group).into());
                self.unusual.insert(group, so_far.into_iter().chain([cell]).collect());
            }
        }
        self.counts[group] += 1;
    }

    fn result(&self, group: usize) -> Value {
        match (self.reduction, self.counts[group]) {
            (Reduction::Count | Reduction::NonNullCount, count) => count.into(),
            (_, 0) => Value::Null,
            (Reduction::Sum, _) => self.sums[group].into(),
            (Reduction::Average, count) => (self.sums[group] / count as f64).into(),
            (Reduction::Min | Reduction::Max, _) => self.best[group].clone(),
        }
    }

    pub fn finish(mut self, groups: usize) -> Column {
        self.grow(groups);
        let mut results = ColumnBuilder::new(groups);
        for group in 0..groups {
            results.push(match (!self.unusual.is_empty()).then(|| self.unusual.remove(&group)).flatten() {
                Some(cells) => self.function.apply(List::new(cells).into()),
                None => Ok(self.result(group)),
            });
        }
        results.finish()
    }
}
