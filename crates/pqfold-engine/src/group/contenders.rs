//! Keeps, of each group's rows, only those that could sort first: the best so far, and any whose key has no order.

use std::cmp::Ordering;

use datafusion::arrow::array::Array as _;
use pqfold_eval::column::{Array, BATCH_ROWS, Batch, Batches, Numbering};
use pqfold_eval::table::SortKey;
use pqfold_eval::{Result, Value};

use crate::memory::{Budget, Heap};
use crate::sort::{as_integers, check_ordered};

/// Stands for the position of a row that is kept whatever comes later, and for no row.
const NO_POSITION: u64 = u64::MAX;
const NO_BAR: i64 = i64::MAX;

pub struct Contenders {
    width: usize,
    order: Vec<SortKey>,
    /// By group: the position of the best row, and its first key as an integer that a better row is below.
    leaders: Vec<(u64, i64)>,
    /// What kind of array those integers come of.
    model: Option<Array>,
    /// By group, and then by key.
    best: Vec<Value>,
    rows_seen: u64,
    kept: Heap,
    /// The group and the position of each kept row.
    marks: Vec<(u32, u64)>,
    kept_at_last_sweep: usize,
}

/// The rows of `input` in order, without many that do not sort first among those of their key.
pub fn contenders(
    mut input: Batches,
    width: usize,
    keys: &[usize],
    order: &[SortKey],
    budget: &Budget,
) -> Result<Batches> {
    let (mut contenders, mut numbering, mut share) =
        (Contenders::new(width, order.to_vec()), Numbering::new(keys.len()), budget.share());
    while let Some(batch) = input.next().transpose()? {
        let is_gainful = numbering.count() < 1 << 20 || (numbering.count() as u64) < contenders.rows_seen / 4 * 3;
        let fits = is_gainful && share.fits(numbering.bytes() + contenders.bytes());
        // The steps after this one raise any error in its turn.
        match fits.then(|| numbering.add(&batch.select(keys))) {
            Some(Ok(added)) => contenders.push(&batch, &added.numbers, numbering.count())?,
            _ => {
                input = Box::new(std::iter::once(Ok(batch)).chain(input));
                return Ok(Box::new(contenders.finish().0.split().map(Ok).chain(input)));
            }
        }
    }
    Ok(Box::new(contenders.finish().0.split().map(Ok)))
}

impl Contenders {
    pub fn new(width: usize, order: Vec<SortKey>) -> Self {
        let (leaders, model, best, rows_seen, marks, kept_at_last_sweep) = Default::default();
        Self { width, order, leaders, model, best, rows_seen, kept: Heap::new(width), marks, kept_at_last_sweep }
    }

    pub fn bytes(&self) -> usize {
        self.kept.bytes() + 16 * (self.leaders.len() + self.best.len() + self.marks.len())
    }

    pub fn push(&mut self, batch: &Batch, group_of_row: &[u32], groups: usize) -> Result<()> {
        self.leaders.resize(groups, (NO_POSITION, NO_BAR));
        self.best.resize(groups * self.order.len(), Value::Null);
        let (bars, is_ordered) = (self.bars(batch), check_ordered(batch, &self.order).is_ok());
        let mut entries: Vec<(u32, u64)> = Vec::new();
        for (row, (&group, &bar)) in group_of_row.iter().zip(&bars).enumerate() {
            let (group, position) = (group as usize, self.rows_seen + row as u64);
            let (leader, leading_bar) = self.leaders[group];
            let is_decided = is_ordered && bar != leading_bar && bar != NO_BAR && leading_bar != NO_BAR;
            let wins = match is_decided {
                true => Ok(bar < leading_bar),
                false => self.beats(batch, row, group, is_ordered),
            };
            match wins {
                Ok(false) if leader != NO_POSITION => continue,
                Ok(_) => {
                    self.leaders[group] = (position, bar);
                    let best = self.best[group * self.order.len()..].iter_mut().zip(&self.order);
                    best.for_each(|(best, key)| {
                        *best = batch.columns[key.column].get(row).into_value().unwrap_or_default()
                    });
                    entries.push((row as u32, position));
                }
                Err(_) => entries.push((row as u32, NO_POSITION)),
            }
        }
        entries.retain(|&(row, position)| self.is_live(group_of_row[row as usize], position));
        self.kept.push(&batch.take(&Vec::from_iter(entries.iter().map(|entry| entry.0)).into()))?;
        self.marks.extend(entries.iter().map(|&(row, position)| (group_of_row[row as usize], position)));
        self.rows_seen += batch.rows as u64;
        if self.marks.len() > 4 * (self.kept_at_last_sweep + BATCH_ROWS) {
            let live = self.sweep();
            self.kept.push(&live)?;
            self.kept_at_last_sweep = live.rows;
        }
        Ok(())
    }

    fn bars(&mut self, batch: &Batch) -> Vec<i64> {
        let bars = self.order.first().and_then(|key| {
            let array = batch.columns[key.column].array();
            let integers = as_integers(array)?;
            self.model.get_or_insert_with(|| array.like(&array.as_arrow().slice(0, 0))).is_like(array).then_some(())?;
            let mut bars = Vec::from_iter(integers.values().iter().map(|&bar| if key.descending { !bar } else { bar }));
            if integers.null_count() > 0 {
                batch.columns[key.column].gaps().into_iter().for_each(|row| bars[row as usize] = NO_BAR);
            }
            Some(bars)
        });
        bars.unwrap_or_else(|| vec![NO_BAR; batch.rows])
    }

    fn beats(&self, batch: &Batch, row: usize, group: usize, is_ordered: bool) -> Result<bool> {
        if !is_ordered {
            self.order.iter().try_for_each(|key| batch.columns[key.column].get(row).get()?.check_ordered())?;
        }
        for (key, best) in self.order.iter().zip(&self.best[group * self.order.len()..]) {
            match batch.columns[key.column].get(row).into_value()?.order(best)? {
                Ordering::Equal => {}
                order => return Ok(order.is_gt() == key.descending),
            }
        }
        Ok(false)
    }

    fn is_live(&self, group: u32, position: u64) -> bool {
        position == NO_POSITION || self.leaders[group as usize].0 == position
    }

    /// Takes the kept rows, and gives those that have not been beaten.
    fn sweep(&mut self) -> Batch {
        let marks = std::mem::take(&mut self.marks).into_iter().zip(0_u32..);
        let (marks, rows): (_, Vec<u32>) =
            marks.filter(|&((group, position), _)| self.is_live(group, position)).unzip();
        self.marks = marks;
        std::mem::replace(&mut self.kept, Heap::new(self.width)).finish().take(&rows.into())
    }

    /// The rows in order, and the group of each.
    pub fn finish(mut self) -> (Batch, Vec<u32>) {
        (self.sweep(), self.marks.iter().map(|(group, _)| *group).collect())
    }
}
