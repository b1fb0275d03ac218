//! Rewrites of a plan. Each keeps the values, the errors and the order of the rows.

mod columns;
mod fallback;
mod filters;
mod inside;
mod order;
mod steps;

use std::sync::Arc;

use foldhash::HashMap;

use super::{Origin, Source, Step, Table, Wanted};
use crate::Result;
use crate::limits::guard;

#[derive(Default)]
pub struct Optimizer {
    /// Folds only column choice and comparisons of columns, after a source has failed on more.
    cautious: bool,
    /// By [`Origin::call`].
    outcomes: HashMap<usize, Outcome>,
    /// By the address of a source that took steps: the source, and those steps as a plan.
    unfolded: HashMap<usize, (Arc<dyn Source>, Table)>,
    /// What is noted of steps that no call made.
    unreported: Outcome,
}

/// What became of the steps of one call.
#[derive(Default)]
pub struct Outcome {
    /// Whether a source took some part.
    pub folded: bool,
    /// Whether some part did not reach a source.
    pub declined: bool,
    pub reasons: Vec<String>,
}

impl Outcome {
    fn add(&mut self, reason: String) {
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }

    fn decline(&mut self, reason: String) {
        self.declined = true;
        self.add(reason);
    }
}

impl Optimizer {
    /// `in_order` says whether the reader can tell the rows by their position.
    pub fn optimize(&mut self, table: &Table, in_order: bool) -> Result<Table> {
        Ok(order::settle(&self.fold(table)?, in_order))
    }

    fn fold(&mut self, table: &Table) -> Result<Table> {
        let wanted: Vec<Wanted> =
            table.names().iter().zip(0..).map(|(name, column)| Wanted { column, name: name.clone() }).collect();
        let table = &inside::narrow(table)?;
        if !table.0.folds_steps {
            return columns::prune(&self.push_down(table)?, &wanted);
        }
        // A column that nothing reads must not keep a later step from folding.
        let folded = self.push_down(&filters::first(&columns::prune(table, &wanted)?)?)?;
        columns::prune(&self.with_fallbacks(&folded)?, &wanted)
    }

    pub fn outcome(&self, origin: Option<&Origin>) -> Option<&Outcome> {
        origin.map_or(Some(&self.unreported), |origin| self.outcomes.get(&origin.call))
    }

    fn note(&mut self, step: &Table) -> &mut Outcome {
        match step.origin() {
            Some(origin) => self.outcomes.entry(origin.call).or_default(),
            None => &mut self.unreported,
        }
    }

    fn push_down(&mut self, table: &Table) -> Result<Table> {
        if table.inputs().is_empty() || matches!(table.step(), Step::Derive(_)) {
            return Ok(table.clone());
        }
        let inputs = guard(|| table.inputs().iter().map(|input| self.push_down(input)).collect::<Result<Vec<_>>>())?;
        match (table.step(), table.takes_filters()) {
            (Step::Filter(condition), true) => self.filter(table, &inputs[0], &condition.settled()),
            (Step::Project(outputs), true) => self.project(table, &inputs[0], outputs),
            (_, true) => self.step(table, inputs),
            (Step::Filter(_) | Step::Slice { .. }, false) => filters::sink(table, table.step().clone(), &inputs[0]),
            (_, false) => Ok(table.with_inputs(inputs)),
        }
        .map_err(table.locator())
    }
}
