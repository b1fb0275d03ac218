//! A table whose rows the host gives.

use std::any::Any;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{FieldRef, SchemaRef};
use pqfold_connectors::parquet::types;
use pqfold_eval::column::{BATCH_ROWS, Batch, Batches};
use pqfold_eval::table::{self, Description, Fold, RowExpr, Schema, Wanted};
use pqfold_eval::{Context, Error, Result, Table, Text};
use pqfold_sql::Condition;

use super::Filter;

/// Why a [`Source`] failed. A script can catch it only if it is an [`Error`] that is not fatal.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// The batches of one reading of a [`Source`]. They may be read on another thread.
pub type Scan = Box<dyn Iterator<Item = Result<RecordBatch, SourceError>> + Send>;

/// A table of the host's own, for [`Inputs::source`](crate::Inputs::source).
pub trait Source: Any + Send + Sync {
    /// Its columns. They have the M types that they would have in a Parquet file.
    fn schema(&self) -> SchemaRef;

    /// Whether [`Source::scan`] can do less work if it is given this filter.
    fn accepts(&self, _filter: &Filter) -> bool {
        false
    }

    /// Starts a reading. A table is read again whenever a script needs its rows, and should give the same each time.
    ///
    /// The batches have at least these `columns`, and at least the rows that pass all the `filters`. Those are tested
    /// again, so it is always safe to give more.
    fn scan(&self, columns: &[&str], filters: &[Filter]) -> Result<Scan, SourceError>;
}

/// Batches in memory.
pub struct Held {
    pub schema: SchemaRef,
    pub batches: Arc<[RecordBatch]>,
}

impl Source for Held {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn scan(&self, _: &[&str], _: &[Filter]) -> Result<Scan, SourceError> {
        let batches = self.batches.clone();
        Ok(Box::new((0..batches.len()).map(move |at| Ok(batches[at].clone()))))
    }
}

/// A host's source in a plan.
#[derive(Clone)]
pub struct Planned {
    name: Text,
    source: Arc<dyn Source>,
    /// Those that are read.
    pub fields: Vec<FieldRef>,
    schema: Schema,
    filters: Vec<Filter>,
}

pub fn table_of(cx: &Context, name: Text, source: Arc<dyn Source>) -> Result<Table> {
    let fields = source.schema().fields().to_vec();
    let schema = Schema::new(fields.iter().map(|field| types::field(field)).collect())?;
    Ok(Table::from_source(cx, Arc::new(Planned { name, source, fields, schema, filters: Vec::new() })))
}

impl Planned {
    pub fn held(&self) -> Option<&Held> {
        (&*self.source as &dyn Any).downcast_ref()
    }

    fn failure(&self, error: SourceError) -> Error {
        error.downcast().map_or_else(
            |error| Error::data_source(format!("The input '{}' failed: {error}", self.name)).fatal(),
            |error| *error,
        )
    }

    /// The array of a column. Plans rely on its type, so another is an error.
    pub fn array<'b>(&self, batch: &'b RecordBatch, column: usize) -> Result<&'b datafusion::arrow::array::ArrayRef> {
        let (name, ty) = (self.fields[column].name(), self.fields[column].data_type());
        batch.column_by_name(name).filter(|array| array.data_type() == ty).ok_or_else(|| {
            Error::config(format!("A batch of the input '{}' has no column '{name}' of type {ty}.", self.name))
                .with_hint("each batch must match the input's schema")
        })
    }

    fn import(&self, batch: &RecordBatch) -> Result<Batch> {
        let columns = (0..self.fields.len()).map(|at| types::column(self.array(batch, at)?));
        Ok(Batch { columns: columns.collect::<Result<_>>()?, rows: batch.num_rows() })
    }
}

impl table::Source for Planned {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        let filters = Vec::from_iter(self.filters.iter().map(Filter::to_string)).join(" and ");
        format!("the input {}{}{filters}", self.name, if filters.is_empty() { "" } else { ", where " }).into()
    }

    fn scan(&self) -> Result<Batches> {
        let (this, columns) = (self.clone(), Vec::from_iter(self.fields.iter().map(|field| field.name().as_str())));
        let mut batches = self.source.scan(&columns, &self.filters).map_err(|error| self.failure(error))?;
        let (mut batch, mut start) = (RecordBatch::new_empty(self.source.schema()), 0);
        Ok(Box::new(std::iter::from_fn(move || {
            while start == batch.num_rows() {
                match pqfold_eval::watch::check().map(|()| batches.next()).transpose()? {
                    Ok(Ok(next)) => (batch, start) = (next, 0),
                    Ok(Err(error)) => return Some(Err(this.failure(error))),
                    Err(stopped) => return Some(Err(stopped)),
                }
            }
            let piece = batch.slice(start, BATCH_ROWS.min(batch.num_rows() - start));
            start += piece.num_rows();
            Some(this.import(&piece))
        })))
    }

    fn takes_filters(&self) -> bool {
        self.held().is_none()
    }

    fn filter(&self, condition: &RowExpr) -> Result<Fold> {
        let mut offered = Filter::implied_by(&Condition::of(condition, &self.schema), &self.schema);
        if offered.is_empty() {
            return Ok(Fold::Declined("only comparisons of a column with a value are offered to an input".into()));
        }
        offered.retain(|filter| self.source.accepts(filter));
        if offered.is_empty() {
            return Ok(Fold::Declined(format!("the input {} does not accept it", self.name)));
        }
        let filtered = Self { filters: [self.filters.clone(), offered].concat(), ..self.clone() };
        Ok(Fold::Superset(Arc::new(filtered), "an input may give more rows than pass".into()))
    }

    fn select(&self, wanted: &[Wanted]) -> Option<Arc<dyn table::Source>> {
        let columns = wanted.iter().map(|wanted| wanted.column);
        let (schema, fields) = (self.schema.select(columns.clone()), columns.map(|at| self.fields[at].clone()));
        Some(Arc::new(Self { schema, fields: fields.collect(), ..self.clone() }))
    }

    fn rows_in_memory(&self) -> Option<usize> {
        Some(self.held()?.batches.iter().map(RecordBatch::num_rows).sum())
    }
}
