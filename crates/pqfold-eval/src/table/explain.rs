//! Says where each step of a plan runs, and why it did not fold.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::optimize::{Optimizer, Outcome};
use super::{Description, Origin, RowExpr, Step, Table};
use crate::limits::{deep, guard};
use crate::{Error, Kind, Result, Script, Span, Value};

/// Where the steps of a query run, and what it reads.
#[derive(Default)]
pub struct Explanation {
    /// In the order in which rows pass through them.
    pub steps: Vec<StepReport>,
    /// What is read, with everything that folded into it.
    pub scans: Vec<Description>,
}

/// Where one step runs.
pub struct StepReport {
    /// The call that made it.
    pub origin: Option<Origin>,
    /// In the source, here, or both.
    pub runs: Runs,
    /// Why it did not fold, or is checked again.
    pub reasons: Vec<String>,
    /// Whether this is a filter over a source that can take filters, and some of it does not get there.
    pub is_unfolded_filter: bool,
    /// Whether its rows come of a source that can take filters.
    pub has_folding_source: bool,
}

impl Explanation {
    /// Puts first those of the steps `read` that are filters and did not fold, each once.
    pub fn add_unfolded_filters(&mut self, read: Vec<StepReport>) {
        for step in read.into_iter().rev().filter(|step| step.is_unfolded_filter) {
            if !self.steps.iter().any(|known| known.is_unfolded_filter && known.site() == step.site()) {
                self.steps.insert(0, step);
            }
        }
    }
}

impl StepReport {
    fn site(&self) -> Option<(&str, *const Script, Span)> {
        self.origin.as_ref().map(|Origin { function, place, .. }| (*function, Arc::as_ptr(place.script()), place.span))
    }

    /// The error for a step that was required to fold.
    pub fn not_folded(&self) -> Error {
        let what = if self.is_unfolded_filter { "filter" } else { "step" };
        let error = Error::new("Pqfold.Folding", format!("This {what} does not reach its source."));
        self.origin.iter().fold(error.with_hint(self.reasons.join("\n")), |error, origin| error.at(&origin.place))
    }
}

/// Ordered from folded to local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runs {
    /// Nowhere, as nothing reads its result.
    Skipped,
    /// In the source.
    Source,
    /// In the source, and again here on the rows that it returns.
    Rechecked,
    /// Some conditions or columns in the source, and the others here.
    Partly,
    /// Here, on columns.
    Engine,
    /// Here, row by row.
    Rows,
}

impl Table {
    /// Says where each step runs, without reading the rows.
    pub fn explain(&self) -> Result<Explanation> {
        let mut explainer = Explainer::default();
        explainer.add_plan(&self.without_navigation(), false)?;
        explainer.add_steps(self)?;
        Ok(explainer.explanation)
    }

    /// The scalars that this plan's filters compare with and that are computed, not written as literals.
    pub fn computed_filter_values(&self) -> Vec<Value> {
        let (mut pending, mut seen, mut values) = (vec![self], HashSet::default(), Vec::new());
        while let Some(table) = pending.pop() {
            pending.extend(table.upstream().iter().filter(|input| seen.insert(input.identity())));
            if let Step::Filter(condition) = table.step() {
                condition.visit(&mut |expr| {
                    if let RowExpr::Constant(constant) = expr
                        && !constant.is_immediate()
                    {
                        values.extend(constant.get().ok().filter(|value| value.kind() < Kind::Record));
                    }
                });
            }
        }
        values
    }

    /// The tables that this one's rows come of, even if they have been read already.
    pub fn upstream(&self) -> &[Table] {
        match self.step() {
            Step::Scan(source) => source.upstream().map_or(&[], std::slice::from_ref),
            _ => self.inputs(),
        }
    }

    /// Any source upstream that can take filters.
    pub(crate) fn folding_source(&self) -> Option<&Table> {
        match self.step() {
            Step::Scan(source) if source.takes_filters() => Some(self),
            _ => deep(|| self.upstream().iter().find_map(Table::folding_source)),
        }
    }

    pub fn only_chooses_columns(&self) -> bool {
        matches!(self.step(), Step::Project(outputs) if outputs.iter().all(|output| output.as_column().is_some()))
    }
}

#[derive(Default)]
struct Explainer {
    explanation: Explanation,
    optimizer: Optimizer,
    /// The calls that leave work to do here. `None` stands for the steps that no call made, such as a count's.
    local: HashSet<Option<usize>>,
    /// By identity. Holding the tables keeps an identity from being used again.
    planned: HashMap<usize, Table>,
    reported: HashSet<usize>,
}

impl Explainer {
    fn add_plan(&mut self, table: &Table, in_order: bool) -> Result<()> {
        if self.planned.insert(table.identity(), table.clone()).is_none() {
            let plan = self.optimizer.optimize(table, in_order)?;
            self.add_optimized(&plan)?;
        }
        Ok(())
    }

    fn add_optimized(&mut self, plan: &Table) -> Result<()> {
        match plan.step() {
            Step::Scan(source) if source.upstream().is_none() => self.explanation.scans.push(source.describe()),
            _ if plan.only_chooses_columns() => {}
            _ => _ = self.local.insert(plan.origin().map(|origin| origin.call)),
        }
        plan.upstream().iter().try_for_each(|input| match plan.step() {
            Step::Scan(source) => guard(|| self.add_plan(input, source.reads_upstream_in_order())),
            Step::Derive(_) => guard(|| self.add_plan(input, true)),
            _ => guard(|| self.add_optimized(input)),
        })
    }

    fn add_steps(&mut self, table: &Table) -> Result<()> {
        if !self.reported.insert(table.identity()) {
            return Ok(());
        }
        table.upstream().iter().try_for_each(|input| guard(|| self.add_steps(input)))?;
        if let (Step::Filter(condition), true) = (table.step(), table.takes_filters()) {
            // A misspelt column or a broken watermark is a fault to report, not a reason for running locally.
            condition.settled().conjuncts().iter().try_for_each(RowExpr::check_constants).map_err(table.locator())?;
        }
        let report = self.report(table);
        match self.explanation.steps.last_mut() {
            // One call can add several steps, and a loop can make many calls.
            Some(last) if last.site().is_some() && last.site() == report.site() => {
                last.is_unfolded_filter |= report.is_unfolded_filter;
                if report.runs > last.runs {
                    (last.runs, last.reasons) = (report.runs, report.reasons);
                }
            }
            _ => self.explanation.steps.push(report),
        }
        Ok(())
    }

    fn report(&self, table: &Table) -> StepReport {
        let nothing = Outcome::default();
        let outcome = self.optimizer.outcome(table.origin()).unwrap_or(&nothing);
        let is_local = self.local.contains(&table.origin().map(|origin| origin.call));
        let here = if table.engine().is_some() { Runs::Engine } else { Runs::Rows };
        let runs = match table.step() {
            Step::Scan(source) if source.upstream().is_none() => Runs::Source,
            Step::Derive(derive) if derive.on_columns.is_some() => here,
            Step::Literal(_) | Step::Derive(_) => Runs::Rows,
            _ if outcome.folded && is_local => {
                if outcome.declined {
                    Runs::Partly
                } else {
                    Runs::Rechecked
                }
            }
            _ if outcome.folded => Runs::Source,
            _ if is_local || !table.takes_filters() => here,
            _ if table.only_chooses_columns() => Runs::Source,
            _ => Runs::Skipped,
        };
        let has_folding_source = table.folding_source().is_some();
        let could_fold = runs > Runs::Rechecked && has_folding_source;
        let mut reasons = outcome.reasons.clone();
        if could_fold && reasons.is_empty() {
            reasons.push(why_local(table));
        }
        // A key lookup has no origin, and to make one in a buffer is what the buffer is for.
        let is_meant_to_fold = table.origin().is_some() || table.takes_filters();
        let is_unfolded_filter = could_fold && is_meant_to_fold && matches!(table.step(), Step::Filter(_));
        StepReport { origin: table.origin().cloned(), runs, reasons, is_unfolded_filter, has_folding_source }
    }
}

/// For a step that no source was asked to take.
fn why_local(table: &Table) -> String {
    match table.step() {
        _ if !table.context().fold => "folding is turned off".into(),
        _ if table.stops_folding() || table.inputs().is_empty() => "this function stops folding".into(),
        Step::Derive(_) => "SQL has no form of this function".into(),
        _ if table.takes_filters() && !table.takes_steps() => "this source takes only filters and column choice".into(),
        _ => table.inputs()[0].obstacle(),
    }
}
