//! Joins. The right table is held, and each left row's key is found among its distinct keys; laying the rows out from
//! that keeps M's order, and serves nested and flat joins alike.

mod spilled;

use std::iter;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, Int64Array, UInt32Array};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};
use datafusion::arrow::compute::take;
use pqfold_eval::column::{
    ABSENT, Batch, Batches, Column, Members, Nested, Nesting, Numbering, fan_out, or_failed, span,
};
use pqfold_eval::table::{Join, JoinKind};
use pqfold_eval::{Context, Result, Table};

use crate::flow::{Flow, Pace};
use crate::memory::{Budget, Heap, Share};
use crate::spill::{DEEPEST, Spool};
use crate::streaming::{before_error, until_error_in};

pub fn join(
    plan: &Table,
    join: &Join,
    right: Batches,
    left: impl FnOnce() -> Result<Flow>,
    budget: &Budget,
) -> Result<Flow> {
    let widths = [0, 1].map(|side| plan.inputs()[side].width());
    let joining = Joining { cx: plan.context().clone(), join: join.clone(), widths, budget: budget.clone(), depth: 0 };
    joining.run(until_error_in(right, &join.right_keys), Box::new(left))
}

#[derive(Clone)]
struct Joining {
    cx: Context,
    join: Join,
    widths: [usize; 2],
    budget: Budget,
    /// How often the rows have been dealt out to files.
    depth: usize,
}

struct Held {
    joining: Joining,
    keys: Numbering,
    rows: Batch,
    group_of_row: Vec<u32>,
    /// `None` if each key has one row, whose position is then the key's number.
    members: Option<Members>,
    /// For a nested join: the rows by key, and then one of nulls.
    nested: Option<Nested>,
    _share: Share,
}

impl Joining {
    fn run(self, mut right: Batches, left: Box<dyn FnOnce() -> Result<Flow> + '_>) -> Result<Flow> {
        let (mut keys, mut share) = (Numbering::new(self.join.right_keys.len()), self.budget.share());
        let (mut rows, mut group_of_row) = (Heap::new(self.widths[1]), Vec::new());
        // The right rows that stand alone in a nested join make one cell, which cannot spill.
        let can_spill = self.depth < DEEPEST && !(self.join.nested.is_some() && self.join.may_lack(0));
        while let Some(batch) = right.next().transpose()? {
            group_of_row.extend(keys.add(&batch.select(&self.join.right_keys))?.numbers);
            rows.push(&batch)?;
            if !share.fits(keys.bytes() + rows.bytes() + rows.rows * 8) && can_spill && keys.count() > 1 {
                drop((keys, group_of_row, share));
                return self.spilled(rows.before(right), left).map(Flow::Serial);
            }
        }
        let (rows, pace) = (rows.finish(), Pace::of(&self.cx, true));
        let members = (keys.count() < rows.rows).then(|| Members::new(&group_of_row, keys.count()));
        let nested = self.join.nested.as_ref().map(|schema| {
            let by_key =
                (0..rows.rows as u32).map(|at| members.as_ref().map_or(at, |members| members.rows.value(at as usize)));
            let items = rows.select(&Vec::from_iter(0..schema.len())).take(&by_key.map(Some).chain([None]).collect());
            Nested::new(Nesting::Tables(self.cx.clone(), schema.clone()), items, Int64Array::new_null(0))
        });
        let held = Arc::new(Held { joining: self, keys, rows, group_of_row, members, nested, _share: share });
        if held.joining.join.may_lack(0) {
            return Ok(Flow::Serial(held.with_lone_right_rows(left()?.batches())));
        }
        Ok(left()?.each_batch(pace, move |batch| {
            let held = held.clone();
            Box::new(before_error(batch, &held.joining.join.left_keys).flat_map(move |left| {
                or_failed(left.and_then(|left| Ok(held.probe(&left, &held.find(&left)?, |_| true))))
            }))
        }))
    }
}

impl Held {
    fn find(&self, left: &Batch) -> Result<Vec<u32>> {
        self.keys.find(&left.select(&self.joining.join.left_keys))
    }

    fn range(&self, number: u32) -> Range<usize> {
        match &self.members {
            _ if number == ABSENT || !self.joining.join.kind.pairs() => 0..0,
            Some(members) => members.range(number as usize),
            None => number as usize..number as usize + 1,
        }
    }

    /// The output for the left rows that are `wanted`, by whether they have a match.
    fn probe(self: &Arc<Self>, left: &Batch, numbers: &[u32], wanted: impl Fn(bool) -> bool) -> Batches {
        let kind = self.joining.join.kind;
        let comes_out =
            [false, true].map(|matched| wanted(matched) && (matched && kind.pairs() || kind.left_alone(matched)));
        let kept = BooleanBuffer::collect_bool(numbers.len(), |row| comes_out[usize::from(numbers[row] != ABSENT)]);
        let rows: Vec<u32> = kept.set_indices_u32().collect();
        let numbers: Vec<u32> = rows.iter().map(|&row| numbers[row as usize]).collect();
        let joined = |mut left: Batch, right: Vec<Column>| {
            left.columns.extend(right);
            Ok(left)
        };
        let right = match (&self.nested, &self.members) {
            (Some(nested), _) => {
                let none = span(self.rows.rows, kind.nests_null_row().into());
                let spans = numbers
                    .iter()
                    .map(|&number| self.range(number))
                    .map(|range| if range.is_empty() { none } else { span(range.start, range.len()) });
                vec![nested.with_spans(Int64Array::from_iter_values(spans)).into()]
            }
            _ if !kind.pairs() => Batch::nulls(self.rows.columns.len(), rows.len()).columns,
            (None, None) => {
                let valid = NullBuffer::new(BooleanBuffer::collect_bool(numbers.len(), |at| numbers[at] != ABSENT));
                let matches = numbers.iter().map(|&number| if number == ABSENT { 0 } else { number }).collect();
                self.rows.take(&UInt32Array::new(matches, Some(valid).filter(|valid| valid.null_count() > 0))).columns
            }
            (None, Some(members)) => {
                let (left, held, by_key) = (left.clone(), self.clone(), members.rows.clone());
                let ranges = rows.into_iter().zip(numbers.iter().map(|&number| self.range(number))).collect();
                return Box::new(fan_out(ranges).map(move |(rows, matches)| {
                    let matches = take(&by_key, &matches, None).map_err(crate::from_datafusion)?;
                    joined(left.take(&rows), held.rows.take(matches.as_primitive()).columns)
                }));
            }
        };
        Box::new(iter::once(joined(left.take(&rows.into()), right)))
    }

    /// Such a join must see all the left rows first, so it runs on one thread.
    fn with_lone_right_rows(self: Arc<Self>, left: Batches) -> Batches {
        let (mut matched, mut postponed) = (vec![false; self.keys.count()], Spool::default());
        let is_full = self.joining.join.kind == JoinKind::FullOuter;
        let left = until_error_in(left, &self.joining.join.left_keys);
        let mut step = move |left: Option<Result<Batch>>| -> Result<Batches> {
            let Some(left) = left.transpose()? else {
                let postponed = Arc::new(std::mem::take(&mut postponed)).batches();
                return Ok(Box::new(self.clone().lone_right_rows(&matched).chain(postponed)));
            };
            let numbers = self.find(&left)?;
            numbers.iter().filter(|&&number| number != ABSENT).for_each(|&number| matched[number as usize] = true);
            if is_full && numbers.contains(&ABSENT) {
                self.probe(&left, &numbers, |matched| !matched).try_for_each(|batch| postponed.push(batch?))?;
            }
            Ok(self.probe(&left, &numbers, |matched| matched || !is_full))
        };
        Box::new(left.map(Some).chain([None]).flat_map(move |left| or_failed(step(left))))
    }

    fn lone_right_rows(self: Arc<Self>, matched: &[bool]) -> Batches {
        let Joining { cx, join, widths: [left_width, _], .. } = self.joining.clone();
        let stands_alone = |&row: &u32| join.kind.right_alone(matched[self.group_of_row[row as usize] as usize]);
        let alone = self.rows.take(&Vec::from_iter((0..self.rows.rows as u32).filter(stands_alone)).into());
        let right = match join.nested {
            Some(schema) if alone.rows > 0 => {
                Column::repeat(&Table::from_batch(&cx, schema, Arc::new(alone), None).into(), 1).into()
            }
            _ => alone,
        };
        let columns = [Batch::nulls(left_width, right.rows).columns, right.columns].concat();
        Box::new(Batch { columns, rows: right.rows }.split().map(Ok))
    }
}
