//! What a connector implements to give a table rows, and to take work off it.

use std::any::Any;
use std::sync::Arc;

use super::{RowExpr, Schema, Step, Table};
use crate::column::{Batches, Parts};
use crate::{Error, Result, Text, Value};

/// A source is immutable: folding a step into it gives another one.
pub trait Source: Any + Send + Sync {
    fn schema(&self) -> &Schema;

    fn describe(&self) -> Description;

    fn scan(&self) -> Result<Batches>;

    /// The same rows in parts, if it has them, so that the steps after it run on the thread that reads each.
    fn parts(&self) -> Option<Result<Parts>> {
        None
    }

    /// Just this column, and perhaps only some rows, among them one with the value that is furthest towards `side`.
    fn extreme(&self, _column: usize, _side: std::cmp::Ordering) -> Option<Arc<dyn Source>> {
        None
    }

    /// Whether [`Source::filter`] can ever succeed. Only then are a filter's constants evaluated ahead of its rows.
    fn takes_filters(&self) -> bool {
        false
    }

    /// Offers a condition that cannot raise an error, with its constants evaluated. Null drops a row.
    fn filter(&self, _condition: &RowExpr) -> Result<Fold> {
        Ok(Fold::Declined("this source cannot filter".into()))
    }

    /// The same rows with just these columns, in this order.
    fn select(&self, _columns: &[Wanted]) -> Option<Arc<dyn Source>> {
        None
    }

    fn reads_upstream_in_order(&self) -> bool {
        true
    }

    /// The same rows, in an order that does not depend on which columns are read. `None` if they have one already.
    fn ordered(&self) -> Option<Arc<dyn Source>> {
        None
    }

    /// Whether [`Source::compute`] and [`Source::take`] can ever succeed.
    fn takes_steps(&self) -> bool {
        false
    }

    /// Offers a new last column, whose constants are evaluated. The source must decline one that can raise an error.
    fn compute(&self, _name: &Text, _formula: &RowExpr) -> Result<Fold> {
        Ok(Fold::Declined(ONLY_FILTERS.into()))
    }

    /// Offers a step, other than a filter or a projection, on the rows of this source and of the `others`.
    fn take(&self, _step: &Step, _others: &[&dyn Source]) -> Result<Fold> {
        Ok(Fold::Declined(ONLY_FILTERS.into()))
    }

    /// What users may want to know of the last step that folded.
    fn remark(&self) -> Option<String> {
        None
    }

    /// Whether a scan that failed so might succeed with less folded into it.
    fn is_due_to_folding(&self, _failure: &Error) -> bool {
        false
    }

    /// The table that these rows were read from, if they are a copy.
    fn upstream(&self) -> Option<&Table> {
        None
    }

    /// The number of rows, if they are all in memory.
    fn rows_in_memory(&self) -> Option<usize> {
        None
    }
}

const ONLY_FILTERS: &str = "a table that it reads is not in a database";

pub enum Fold {
    Exact(Arc<dyn Source>),
    /// The source gives every row that passes and maybe others, for the reason given, so the test is repeated.
    Superset(Arc<dyn Source>, String),
    Declined(String),
}

/// A column that later steps read, and the name that they give it.
#[derive(Clone)]
pub struct Wanted {
    pub column: usize,
    pub name: Text,
}

/// Something that a query reads.
pub struct Description {
    /// Holds no secret.
    pub name: String,
    /// What is sent, if it is a database.
    pub statement: Option<Statement>,
}

impl From<String> for Description {
    fn from(name: String) -> Self {
        Self { name, statement: None }
    }
}

/// SQL, and the values bound to it.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    /// With a placeholder for each parameter.
    pub sql: String,
    /// In the order of their numbers.
    pub parameters: Vec<Value>,
}
