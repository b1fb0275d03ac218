//! Grouping, in order of first appearance.

mod contenders;
mod distinct;
mod reduce;

use std::ops::Range;
use std::sync::Arc;

use contenders::Contenders;
pub use contenders::contenders;
use datafusion::arrow::array::Int64Array;
pub use distinct::distinct;
use pqfold_eval::column::{
    ABSENT, Array, BATCH_ROWS, Batch, Batches, Column, Flat, Members, Nesting, Numbering, later,
};
use pqfold_eval::table::{Aggregate, GroupRows};
use pqfold_eval::{Context, Result};
pub use reduce::Reducer;

use crate::flow::Flow;
use crate::memory::{Budget, Heap, Share};
use crate::spill::{self, DEEPEST};
use crate::streaming::until_error_in;

pub fn group(
    cx: &Context,
    input: Batches,
    width: usize,
    keys: &[usize],
    aggregates: &[Aggregate],
    budget: &Budget,
) -> Result<Flow> {
    Grouping { cx, width, keys, aggregates, budget }.run(until_error_in(input, keys), 0)
}

struct Grouping<'p> {
    cx: &'p Context,
    width: usize,
    keys: &'p [usize],
    aggregates: &'p [Aggregate],
    budget: &'p Budget,
}

struct Groups {
    numbering: Numbering,
    /// These cells of each group's first row: the keys, and then the position of rows that were spilled.
    first_columns: Vec<usize>,
    firsts: Heap,
    states: Vec<State>,
    /// Every row and its group, if an aggregate needs them.
    all: Option<(Heap, Vec<u32>)>,
}

enum State {
    Counts(Vec<i64>),
    Reducer(Reducer),
    AllRows(GroupRows),
    FirstRow(GroupRows, Contenders),
}

/// An aggregate of all the groups.
enum Finished {
    Cells(Column),
    Tables(Nesting, Batch, Arc<Members>),
}

impl Grouping<'_> {
    /// At any depth but 0, the input and the result end with a column of positions.
    fn run(&self, mut input: Batches, depth: usize) -> Result<Flow> {
        let (mut groups, mut share) = (self.start(depth), self.budget.share());
        let mut is_full = false;
        while !is_full && let Some(batch) = input.next().transpose()? {
            let added = groups.numbering.add(&batch.select(self.keys))?;
            groups.firsts.push(&batch.select(&groups.first_columns).take(&added.first_rows))?;
            groups.update(&batch, &added.numbers)?;
            is_full = !share.fits(groups.bytes()) && depth < DEEPEST && groups.numbering.count() > 1;
        }
        if !is_full {
            return Ok(groups.finish(self, share));
        }
        // Groups that hold their rows would go on growing, so they start again. Others take the rest of their rows.
        let (held, dealt) = match groups.all.take() {
            Some((rows, _)) => {
                drop((groups, share));
                (None, self.deal(&mut rows.before(input), depth)?)
            }
            None => {
                let dealt = self.deal(&mut input.map(|batch| groups.absorb(&batch?, self.keys)), depth)?;
                (Some(spill::to_disk(groups.finish(self, share).batches())?), dealt)
            }
        };
        let rest = spill::merge(dealt.into_iter().map(|file| Ok(self.run(file, depth + 1)?.batches())))?;
        let rest = if depth == 0 { spill::without_positions(rest) } else { rest };
        Ok(Flow::Serial(Box::new(held.into_iter().flatten().chain(rest))))
    }

    fn deal(&self, rows: &mut dyn Iterator<Item = Result<Batch>>, depth: usize) -> Result<Vec<Batches>> {
        let dealt = spill::deal(rows, self.keys, depth, self.budget)?;
        dealt.failure.map_or(Ok(dealt.files), Err)
    }

    fn start(&self, depth: usize) -> Groups {
        let width = self.width + usize::from(depth > 0);
        let state = |aggregate: &Aggregate| match aggregate.clone() {
            Aggregate::Count => State::Counts(Vec::new()),
            Aggregate::Reduce { function, reduction, column } => {
                State::Reducer(Reducer::new(function, reduction, column))
            }
            Aggregate::Rows(rows) => match rows.only_first_by.clone() {
                Some(order) => State::FirstRow(rows, Contenders::new(self.width, order)),
                None => State::AllRows(rows),
            },
        };
        let states: Vec<State> = self.aggregates.iter().map(state).collect();
        let first_columns: Vec<usize> = self.keys.iter().copied().chain(self.width..width).collect();
        Groups {
            numbering: Numbering::new(self.keys.len()),
            firsts: Heap::new(first_columns.len()),
            first_columns,
            all: states.iter().any(|state| matches!(state, State::AllRows(_))).then(|| (Heap::new(width), Vec::new())),
            states,
        }
    }
}

impl Groups {
    fn bytes(&self) -> usize {
        let state = |state: &State| match state {
            State::Counts(counts) => counts.len() * 8,
            State::Reducer(reducer) => reducer.bytes(),
            State::AllRows(_) => 0,
            State::FirstRow(_, contenders) => contenders.bytes(),
        };
        let all = self.all.as_ref().map_or(0, |(rows, _)| rows.bytes() + rows.rows * 8);
        self.numbering.bytes() + self.firsts.bytes() + self.states.iter().map(state).sum::<usize>() + all
    }

    fn update(&mut self, batch: &Batch, group_of_row: &[u32]) -> Result<()> {
        let groups = self.numbering.count();
        for state in &mut self.states {
            match state {
                State::Counts(counts) => {
                    counts.resize(groups, 0);
                    group_of_row.iter().for_each(|&group| counts[group as usize] += 1);
                }
                State::Reducer(reducer) => reducer.update(batch, group_of_row, groups),
                State::FirstRow(_, contenders) => contenders.push(batch, group_of_row, groups)?,
                State::AllRows(_) => {}
            }
        }
        let Some((rows, groups)) = &mut self.all else { return Ok(()) };
        groups.extend_from_slice(group_of_row);
        rows.push(batch)
    }

    /// Takes the rows of known groups, and gives the others.
    fn absorb(&mut self, batch: &Batch, keys: &[usize]) -> Result<Batch> {
        let mut numbers = self.numbering.find(&batch.select(keys))?;
        let (known, new): (Vec<u32>, Vec<u32>) =
            (0..batch.rows as u32).partition(|&row| numbers[row as usize] != ABSENT);
        numbers.retain(|&number| number != ABSENT);
        self.update(&batch.take(&known.into()), &numbers)?;
        Ok(batch.take(&new.into()))
    }

    fn finish(self, grouping: &Grouping, share: Share) -> Flow {
        let groups = self.numbering.count();
        let gathered = |rows: Batch, group_of_row: &[u32]| (rows, Arc::new(Members::new(group_of_row, groups)));
        let all = self.all.map(|(rows, group_of_row)| gathered(rows.finish(), &group_of_row));
        let tables = |layout: GroupRows, (rows, members): (Batch, Arc<Members>)| {
            let column = |column: &Option<usize>| {
                column.map_or_else(|| Array::nulls(rows.rows).into(), |at| rows.columns[at].clone())
            };
            let rows = Batch { columns: layout.columns.iter().map(column).collect(), rows: rows.rows };
            Finished::Tables(Nesting::Tables(grouping.cx.clone(), layout.schema), rows, members)
        };
        let finish = |state: State| match state {
            State::Counts(mut counts) => {
                counts.resize(groups, 0);
                Some(Finished::Cells(Array::Int(Int64Array::from(counts)).into()))
            }
            State::Reducer(reducer) => Some(Finished::Cells(reducer.finish(groups))),
            State::AllRows(layout) => all.clone().map(|all| tables(layout, all)),
            State::FirstRow(layout, contenders) => {
                let (rows, group_of_row) = contenders.finish();
                Some(tables(layout, gathered(rows, &group_of_row)))
            }
        };
        let mut columns: Vec<Finished> = self.firsts.finish().columns.into_iter().map(Finished::Cells).collect();
        columns.splice(grouping.keys.len()..grouping.keys.len(), self.states.into_iter().filter_map(finish));
        in_parts(Arc::new((columns, share)), groups)
    }
}

/// Each part gathers the rows of its own groups, so that later steps find them side by side in the cache.
fn in_parts(finished: Arc<(Vec<Finished>, Share)>, groups: usize) -> Flow {
    let mut next = 0;
    Flow::Parts(Box::new(std::iter::from_fn(move || {
        let (start, finished) = (Some(next).filter(|&next| next < groups)?, finished.clone());
        next = finished
            .0
            .iter()
            .map(|column| column.groups_in_part(start))
            .fold(BATCH_ROWS.min(groups - start), usize::min)
            + start;
        let range = start..next;
        Some(Ok(later(move || {
            let columns = finished.0.iter().map(|column| column.part(range.clone())).collect();
            Ok(Box::new(std::iter::once(Ok(Batch { columns, rows: range.len() }))))
        })))
    })))
}

impl Finished {
    fn groups_in_part(&self, first: usize) -> usize {
        let Self::Tables(_, _, members) = self else { return usize::MAX };
        members.starts[first..].partition_point(|&start| (start - members.starts[first]) < 2 * BATCH_ROWS as u32)
    }

    fn part(&self, groups: Range<usize>) -> Column {
        match self {
            Self::Cells(cells) => cells.slice(groups.start, groups.len()),
            Self::Tables(nesting, rows, members) => {
                let (first, end) = (members.starts[groups.start], members.starts[groups.end]);
                let items = rows.take(&members.rows.slice(first as usize, (end - first) as usize));
                let starts = members.starts[groups.start..=groups.end].iter().map(|start| start - first).collect();
                Flat { items, starts }.nest(nesting.clone(), None).into()
            }
        }
    }
}
