//! Reading a table: its plan is optimised and run on the route that suits it.

use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::optimize::Optimizer;
use super::{Aggregate, Derive, Rows, Step, Table, rows};
use crate::column::{Batches, batches_of_rows, rows_of_batches};
use crate::limits::guard;
use crate::{Engine, Items, List, Record, Result, Route};

/// Lists over a table that it keeps, so that `table{i}` or `table[Column]{i}` in a loop reads it once.
pub(super) struct Memo {
    /// A copy of the step, since lists over the table itself would make a cycle.
    twin: Table,
    records: List,
    columns: Mutex<HashMap<usize, List>>,
}

impl Table {
    pub(super) fn engine(&self) -> Option<&dyn Engine> {
        let cx = self.context();
        cx.engine.as_deref().filter(|_| cx.route == Route::Engine || cx.route == Route::Auto && !self.is_in_memory())
    }

    /// Runs the plan again each time. Cells may be unevaluated.
    pub fn rows(&self) -> Result<Rows> {
        self.read_rows(true)
    }

    fn read_rows(&self, in_order: bool) -> Result<Rows> {
        let _entered = self.context().enter();
        match self.engine() {
            Some(_) if !matches!(self.step(), Step::Derive(Derive { on_columns: None, .. })) => {
                Ok(rows_of_batches(self.read_batches(in_order)?))
            }
            _ if self.is_in_memory() => {
                self.context().note_read(self);
                rows::execute(self.indexed().as_ref().unwrap_or(self))
            }
            _ => rows::execute(&self.plan(in_order)?),
        }
    }

    /// Runs the plan again each time. Every cell is evaluated. A database sorts only if the plan needs it to.
    pub fn batches(&self) -> Result<Batches> {
        self.read_batches(false)
    }

    /// With `in_order`, the rows are in the order of [`Table::rows`].
    pub fn read_batches(&self, in_order: bool) -> Result<Batches> {
        let _entered = self.context().enter();
        match self.engine() {
            Some(engine) => engine.execute(&self.plan(in_order)?),
            None => Ok(batches_of_rows(self.read_rows(in_order)?, self.width())),
        }
    }

    /// The optimised plan, for an engine that is about to run it.
    pub fn plan(&self, in_order: bool) -> Result<Table> {
        let table = self.indexed().unwrap_or_else(|| self.clone());
        self.context().note_read(&table);
        Optimizer::default().optimize(&table, in_order)
    }

    fn indexed(&self) -> Option<Table> {
        const NEAR_THE_TOP: usize = 8;
        // The row route defines the answer, so it goes without.
        (self.context().route != Route::Rows).then(|| self.through_index(NEAR_THE_TOP))?
    }

    /// Runs an optimised plan row by row. The engine calls this for the parts that gain nothing from columns.
    pub fn execute_by_row(&self) -> Result<Rows> {
        rows::execute(self)
    }

    /// As [`Table::rows`], with each row as a record.
    pub fn records(&self) -> Result<impl Iterator<Item = Result<Record>> + Send + use<>> {
        let names = self.names().clone();
        Ok(self.rows()?.map(move |row| Ok(Record::new(names.clone(), row?))))
    }

    /// The rows as a lazy list of records.
    pub fn record_list(&self) -> List {
        self.memo().records.clone()
    }

    /// Whether a formula might read its own table, as in `each @Running{[Index] - 1}[Total]`.
    fn may_read_itself(&self) -> bool {
        let cx = self.context();
        let steps = std::iter::successors(Some(self), |table| table.inputs().first());
        let mut outputs =
            steps.map_while(|table| if let Step::Project(outputs) = table.step() { Some(outputs) } else { None });
        cx.ties().has_cycles.load(Relaxed) && outputs.any(|outputs| !outputs.iter().all(|output| output.is_pure(cx)))
    }

    /// The engine computes a whole batch of cells at once, so one of them could not wait for another.
    fn rows_to_remember(&self) -> Result<Rows> {
        if self.engine().is_some() && self.may_read_itself() { rows::execute(&self.plan(true)?) } else { self.rows() }
    }

    /// The cells of a table of one column.
    pub(crate) fn cells(&self) -> Result<Items> {
        if self.engine().is_none() || self.may_read_itself() {
            return Ok(Box::new(self.rows_to_remember()?.map(|row| Ok(row?.swap_remove(0)))));
        }
        Ok(Box::new(self.read_batches(true)?.flat_map(|batch| {
            let rows = batch.as_ref().map_or(1, |batch| batch.rows);
            (0..rows).map(move |row| batch.as_ref().map(|batch| batch.columns[0].get(row)).map_err(Clone::clone))
        })))
    }

    /// A column as a lazy list.
    pub fn column(&self, column: usize) -> List {
        let memo = self.memo();
        memo.columns.lock().entry(column).or_insert_with(|| List::column(memo.twin.select([column]))).clone()
    }

    fn memo(&self) -> &Memo {
        self.0.memo.get_or_init(|| {
            let twin = self.with_inputs(self.inputs().to_vec());
            let table = twin.clone();
            let records = List::stream(move || {
                let names = table.names().clone();
                Ok(table.rows_to_remember()?.map(move |row| Ok(Record::new(names.clone(), row?).into())))
            });
            Box::new(Memo { twin, records, columns: Mutex::default() })
        })
    }

    /// The row at a position, counted from 0.
    pub fn row_at(&self, index: usize) -> Result<Option<Record>> {
        match self.step() {
            Step::Literal(rows) => Ok(rows.get(index).map(|row| Record::new(self.names().clone(), row.clone()))),
            _ if index == 0 && !self.is_in_memory() && !self.may_read_itself() => {
                self.slice(0, Some(1)).records()?.next().transpose()
            }
            _ => self.record_list().get(index)?.map(|record| record.get()?.as_record().cloned()).transpose(),
        }
    }

    /// Evaluates no cell that the count does not depend on.
    pub fn row_count(&self) -> Result<usize> {
        match self.step() {
            Step::Literal(rows) => Ok(rows.len()),
            Step::Scan(source) if let Some(rows) = source.rows_in_memory() => Ok(rows),
            _ if self.is_in_memory() => self.count_in_memory(),
            _ if self.takes_steps() => {
                let counted = self.aggregate(Vec::new(), vec![Aggregate::Count]).rows()?.next().transpose()?;
                counted.map_or(Ok(0), |row| Ok(row[0].get()?.as_i64()? as usize))
            }
            _ => self.select([]).batches()?.try_fold(0, |count, batch| Ok(count + batch?.rows)),
        }
    }

    /// Remembered, so that a loop that counts a table as it extends it does not read it each time.
    fn count_in_memory(&self) -> Result<usize> {
        if let Some(&count) = self.0.row_count.get() {
            return Ok(count);
        }
        let count = guard(|| match *self.step() {
            Step::Project(_) | Step::Index | Step::Concat => self.inputs().iter().map(Table::row_count).sum(),
            Step::Slice { skip, take: None } => Ok(self.inputs()[0].row_count()?.saturating_sub(skip)),
            _ => self.rows()?.try_fold(0, |count, row| row.map(|_| count + 1)),
        });
        let count = count.map_err(self.locator())?;
        Ok(if self.context().has_volatile() { count } else { *self.0.row_count.get_or_init(|| count) })
    }
}
