//! Rows that are held in memory as columns.

use std::ops::Range;
use std::sync::Arc;

use super::{Description, Schema, Source, Step, Table, Wanted};
use crate::column::{Batch, Batches};
use crate::{Context, Lazy, Result};

/// Up to this many rows, setting up the engine costs more than it saves.
pub const FEW_ROWS: usize = 256;

struct Held {
    schema: Schema,
    kept: Kept,
    /// For `explain`.
    upstream: Option<Table>,
}

enum Kept {
    /// Many groups share one batch.
    Part(Arc<Batch>, Range<usize>),
    All(Arc<[Batch]>),
}

impl Source for Held {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        "rows in memory".to_owned().into()
    }

    fn scan(&self) -> Result<Batches> {
        Ok(match &self.kept {
            Kept::Part(batch, rows) => Box::new(batch.slice(rows.start, rows.len()).split().map(Ok)),
            Kept::All(batches) => {
                let batches = batches.clone();
                Box::new((0..batches.len()).flat_map(move |at| batches[at].clone().split()).map(Ok))
            }
        })
    }

    fn select(&self, columns: &[Wanted]) -> Option<Arc<dyn Source>> {
        let columns: Vec<usize> = columns.iter().map(|wanted| wanted.column).collect();
        let kept = match &self.kept {
            Kept::Part(batch, rows) => Kept::Part(batch.select(&columns).into(), rows.clone()),
            Kept::All(batches) => Kept::All(batches.iter().map(|batch| batch.select(&columns)).collect()),
        };
        Some(Arc::new(Self { schema: self.schema.select(columns), kept, upstream: self.upstream.clone() }))
    }

    fn upstream(&self) -> Option<&Table> {
        self.upstream.as_ref()
    }

    fn rows_in_memory(&self) -> Option<usize> {
        Some(match &self.kept {
            Kept::Part(_, rows) => rows.len(),
            Kept::All(batches) => batches.iter().map(|batch| batch.rows).sum(),
        })
    }
}

impl Table {
    /// `rows` of `batch`, or all of them. The schema's facts must hold.
    pub fn from_batch(cx: &Context, schema: Schema, batch: Arc<Batch>, rows: Option<Range<usize>>) -> Self {
        let rows = rows.unwrap_or(0..batch.rows);
        Self::from_source(cx, Arc::new(Held { schema, kept: Kept::Part(batch, rows), upstream: None }))
    }

    /// The schema's facts must hold.
    pub fn from_batches(cx: &Context, schema: Schema, batches: Vec<Batch>) -> Self {
        Self::from_source(cx, Arc::new(Held { schema, kept: Kept::All(batches.into()), upstream: None }))
    }

    fn reads_only_folding_sources(&self) -> bool {
        match self.step() {
            Step::Scan(source) => source.takes_filters(),
            Step::Literal(_) => false,
            _ => crate::limits::deep(|| self.inputs().iter().all(Table::reads_only_folding_sources)),
        }
    }

    /// Reads the table now, and evaluates its cells.
    pub fn buffer(&self) -> Result<Self> {
        self.hold(true)
    }

    /// As [`Table::buffer`], with the rows as a load would get them.
    pub fn buffer_as_loaded(&self) -> Result<Self> {
        self.hold(false)
    }

    fn hold(&self, in_order: bool) -> Result<Self> {
        let (cx, schema) = (self.context(), self.schema().clone());
        if !self.is_in_memory() {
            let kept =
                Kept::All(self.read_batches(in_order)?.map(|batch| Ok(batch?.compacted())).collect::<Result<_>>()?);
            // A loop that buffers its table again and again must not keep every earlier copy.
            let upstream = self.reads_only_folding_sources().then(|| self.clone());
            return Ok(Self::from_source(cx, Arc::new(Held { schema, kept, upstream })));
        }
        let mut rows = Vec::new();
        for row in self.rows()? {
            crate::limits::check_items(rows.len())?;
            rows.push(row?.into_iter().map(|cell| Lazy::from_result(cell.into_value())).collect());
        }
        Ok(Self::new(cx, Step::Literal(Arc::new(rows)), Vec::new(), schema))
    }
}
