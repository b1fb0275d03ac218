//! Steps whose rows are made by Rust code.

use std::sync::Arc;

use super::{Field, Row, RowExpr, Rows, Schema, Step, Table};
use crate::column::{Batch, Batches};
use crate::{Context, Kind, Names, Result};

type MakeRows = dyn Fn(&[Table]) -> Result<Rows> + Send + Sync;

#[derive(Clone)]
pub struct Derive {
    pub(super) rows: Arc<MakeRows>,
    /// For each column, the input column that it copies. Column choice passes through only if this is known.
    pub(super) copies: Option<Arc<[Option<usize>]>>,
    /// Whether each row comes of one input row alone, so that filters pass through too.
    pub(super) is_row_wise: bool,
    /// An input column of which only these fields are read.
    pub(super) opens: Option<(usize, Names)>,
    pub on_columns: Option<OnColumns>,
}

/// Gives the same rows from the batches of the only input.
#[derive(Clone)]
pub enum OnColumns {
    EachBatch(Arc<dyn Fn(Batch) -> Batches + Send + Sync>),
    InTurn(Arc<dyn Fn(Batches) -> Batches + Send + Sync>),
}

impl Derive {
    /// The same condition on the input, if it reads only copied columns.
    pub(super) fn beneath(&self, condition: &RowExpr) -> Option<RowExpr> {
        let copies = self.copies.as_ref().filter(|_| self.is_row_wise)?;
        let copied = |column: usize| copies[column].map_or_else(RowExpr::null, RowExpr::Column);
        condition.columns().iter().all(|&column| copies[column].is_some()).then(|| condition.map_columns(copied))
    }

    pub(super) fn may_raise(&self, inputs: &[Table]) -> bool {
        let Some(copies) = self.copies.as_ref().filter(|_| self.is_row_wise) else { return true };
        let is_safe = |field: &Field| !field.facts.fallible && field.facts.kind.is_some_and(|kind| kind <= Kind::List);
        inputs[0].schema().iter().zip(0..).any(|(field, at)| !is_safe(field) && !copies.contains(&Some(at)))
    }
}

impl Table {
    /// A table whose rows `rows` makes from `inputs`, each time that it is read. Each row has one cell per column.
    pub fn generate<I>(
        cx: &Context,
        inputs: Vec<Table>,
        schema: Schema,
        rows: impl Fn(&[Table]) -> Result<I> + Send + Sync + 'static,
    ) -> Self
    where
        I: Iterator<Item = Result<Row>> + Send + 'static,
    {
        let rows = Arc::new(move |inputs: &[Table]| Ok(Box::new(rows(inputs)?) as Rows));
        let derive = Derive { rows, copies: None, is_row_wise: false, opens: None, on_columns: None };
        Self::new(cx, Step::Derive(derive), inputs, schema.without_facts())
    }

    /// [`Table::generate`] from this table alone. Prefer the other steps, which fold and run on columns.
    pub fn derive<I>(&self, schema: Schema, rows: impl Fn(&Table) -> Result<I> + Send + Sync + 'static) -> Self
    where
        I: Iterator<Item = Result<Row>> + Send + 'static,
    {
        Self::generate(self.context(), vec![self.clone()], schema, move |inputs| rows(&inputs[0]))
    }

    fn promising(self, promise: impl FnOnce(&mut Derive)) -> Self {
        let (Step::Derive(derive), [input]) = (self.step(), self.inputs()) else { return self };
        let mut derive = derive.clone();
        promise(&mut derive);
        let field = |(at, field): (usize, &Field)| {
            let copy = derive.copies.as_ref().and_then(|copies| copies[at]);
            Field { facts: copy.map_or(field.facts, |column| input.schema()[column].facts), ..field.clone() }
        };
        let schema = Schema::positional(self.schema().iter().enumerate().map(field).collect());
        input.then(Step::Derive(derive), schema.with_keys(self.schema().keys().to_vec()))
    }

    /// Promises of a derived table that its columns are `copies` of the input's, which are not read otherwise.
    pub fn passing(self, copies: Vec<Option<usize>>) -> Self {
        self.promising(|derive| derive.copies = Some(copies.into()))
    }

    /// As [`Table::passing`], where each row comes of one input row alone, and only a cell of the other input columns
    /// can make it fail.
    pub fn copying(self, copies: Vec<Option<usize>>) -> Self {
        self.promising(|derive| (derive.copies, derive.is_row_wise) = (Some(copies.into()), true))
    }

    /// Promises of a derived table that it reads only these columns of the tables in the input's `column`.
    pub fn opening(self, column: usize, names: Names) -> Self {
        self.promising(|derive| derive.opens = Some((column, names)))
    }

    /// Gives a derived table a way to run in the engine.
    pub fn on_columns(self, way: OnColumns) -> Self {
        self.promising(|derive| derive.on_columns = Some(way))
    }
}
