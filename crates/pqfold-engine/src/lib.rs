//! Runs M table plans on Arrow batches.
//!
//! A plan is a chain of batch iterators that the reader's own thread pulls, so M code never runs on a Tokio worker
//! and can itself read tables. The steps that work on one batch at a time run on several threads. Expressions are
//! kernels that branch as M does and keep errors as data.

mod bridge;
mod flow;
mod group;
mod join;
mod kernels;
mod memory;
pub mod runtime;
mod sort;
mod spill;
mod streaming;

use pqfold_eval::column::{Batches, batches_of_rows, or_failed};
use pqfold_eval::limits::guard;
use pqfold_eval::table::{Derive, OnColumns, SortKey, Step};
use pqfold_eval::{Engine, Result, Route, Table};

pub use bridge::{from_datafusion, pull};
use flow::{Flow, Pace};
use memory::Budget;
pub use spill::Spool;

#[derive(Clone, Default)]
pub struct DataFusionEngine {
    budget: Budget,
}

impl DataFusionEngine {
    /// Sorts, groupings and joins spill to disk to stay within `memory_limit` bytes, or else half of the machine's.
    pub fn new(memory_limit: Option<usize>) -> Self {
        Self { budget: Budget::new(memory_limit) }
    }

    fn flow(&self, plan: &Table) -> Result<Flow> {
        Ok(guard(|| self.start(plan)).map_err(plan.locator())?.located(plan))
    }

    fn start(&self, plan: &Table) -> Result<Flow> {
        let input = || self.flow(&plan.inputs()[0]);
        let by_row = || Ok(Flow::Serial(batches_of_rows(plan.execute_by_row()?, plan.width())));
        let (cx, budget) = (plan.context(), &self.budget);
        match plan.step() {
            Step::Scan(source) => {
                source.parts().map_or_else(|| source.scan().map(Flow::Serial), |parts| parts.map(Flow::Parts))
            }
            _ if plan.is_in_memory() && cx.route == Route::Auto => by_row(),
            Step::Derive(Derive { on_columns: Some(way), .. }) => {
                let input = self.flow(&plan.inputs()[0].plan(true)?)?;
                Ok(match way.clone() {
                    OnColumns::EachBatch(step) => input.each_batch(Pace::of(cx, false), move |batch| step(batch)),
                    OnColumns::InTurn(step) => Flow::Serial(step(input.batches())),
                })
            }
            Step::Literal(_) | Step::Derive(_) => by_row(),
            // Choosing columns first leaves the lazy cells of the others unevaluated.
            Step::Project(_) if plan.only_chooses_columns() && has_lazy_cells(&plan.inputs()[0]) => by_row(),
            Step::Project(outputs) => Ok(streaming::project(plan, input()?, outputs)),
            Step::Filter(condition) => Ok(streaming::filter(plan, input()?, condition)),
            Step::Index => Ok(Flow::Serial(streaming::index(input()?.batches()))),
            Step::Slice { take: Some(0), .. } => Ok(Flow::Serial(Box::new(std::iter::empty()))),
            &Step::Slice { skip, take } => {
                let sort = &plan.inputs()[0];
                let input = match (sort.step(), take.and_then(|take| take.checked_add(skip))) {
                    (Step::Sort(keys), Some(first)) if first <= sort::LARGEST_TOP => {
                        let rows = self.execute(&sort.inputs()[0])?;
                        sort::top(sort, rows, keys, first).map_err(sort.locator())?.located(sort)
                    }
                    _ => input()?,
                };
                Ok(streaming::slice(input, skip, take))
            }
            Step::Sort(keys) => sort::sort(plan, input()?.batches(), keys, budget),
            Step::Distinct(keys) => {
                let input =
                    self.sorted_contenders(&plan.inputs()[0], keys).unwrap_or_else(|| Ok(input()?.batches()))?;
                Ok(Flow::Serial(group::distinct(input, keys, budget)))
            }
            Step::Group { keys, aggregates } => {
                group::group(cx, input()?.batches(), plan.inputs()[0].width(), keys, aggregates, budget)
            }
            Step::Join(join) => join::join(plan, join, self.execute(&plan.inputs()[1])?, input, budget),
            Step::Concat => {
                let engine = self.clone();
                Ok(Flow::Serial(Box::new(plan.concatenated().flat_map(move |input| or_failed(engine.execute(&input))))))
            }
        }
    }

    /// If `table` is a sort: its rows, without many that cannot be the first of their key, and so need no sorting.
    fn sorted_contenders(&self, table: &Table, keys: &[usize]) -> Option<Result<Batches>> {
        let (mut sort, mut columns) = (table, Vec::from_iter(0..table.width()));
        while let (Step::Project(outputs), true) = (sort.step(), sort.only_chooses_columns()) {
            (columns, sort) = (columns.iter().filter_map(|&at| outputs[at].as_column()).collect(), &sort.inputs()[0]);
        }
        let order: &[SortKey] = if let Step::Sort(order) = sort.step() { order } else { return None };
        let keys: Vec<usize> = keys.iter().map(|&key| columns[key]).collect();
        let sorted = || -> Result<Batches> {
            let rows = group::contenders(self.execute(&sort.inputs()[0])?, sort.width(), &keys, order, &self.budget)?;
            let sorted = sort::sort(sort, rows, order, &self.budget).map_err(sort.locator())?.located(sort);
            Ok(Box::new(sorted.batches().map(move |batch| Ok(batch?.select(&columns)))))
        };
        Some(sorted())
    }
}

fn has_lazy_cells(table: &Table) -> bool {
    match table.step() {
        Step::Derive(derive) => derive.on_columns.is_none() || !table.context().calls_are_unobserved(),
        step => matches!(step, Step::Literal(_)),
    }
}

impl Engine for DataFusionEngine {
    fn execute(&self, plan: &Table) -> Result<Batches> {
        self.flow(plan).map(Flow::batches)
    }
}
