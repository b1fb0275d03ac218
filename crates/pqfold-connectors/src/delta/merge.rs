//! Takes out of a table the rows that a write replaces, by writing their files again without them.

use std::sync::Arc;

use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::compute::{filter_record_batch, not};
use deltalake::kernel::Action;
use pqfold_engine::from_datafusion;
use pqfold_eval::column::Batch;
use pqfold_eval::table::{RowExpr, RowOp};
use pqfold_eval::{BinaryOp, Comparison, LazyOp, Result, Value};

use super::encoders::Encoders;
use super::layout::Layout;
use super::read::Reader;
use super::snapshots::Snapshot;
use crate::arrow::Skipping;
use crate::destination::{Fingerprint, Keys};

/// Which of a table's rows give way.
pub enum Replaced<'a> {
    Keys(&'a Keys),
    Ranges { column: usize, ranges: &'a [(Value, Value)] },
}

impl Replaced<'_> {
    fn columns(&self) -> Vec<usize> {
        match self {
            Self::Keys(keys) => keys.columns.clone(),
            Self::Ranges { column, .. } => vec![*column],
        }
    }

    /// `batch` has just the columns that decide.
    fn mask(&self, batch: &Batch) -> Result<BooleanArray> {
        let ranges = match self {
            Self::Keys(keys) => return keys.contains(batch),
            Self::Ranges { ranges, .. } => ranges,
        };
        let is_replaced = |row: usize| {
            let value = batch.columns[0].get(row).into_value()?;
            let reaches = |bound: &Value| value.order(bound).is_ok_and(|order| order.is_ge());
            Ok(ranges.iter().any(|(start, end)| reaches(start) && !reaches(end)))
        };
        (0..batch.rows).map(is_replaced).collect::<Result<Vec<bool>>>().map(BooleanArray::from)
    }

    fn skipping(&self, table: &Snapshot) -> Result<Skipping> {
        let (column, ranges, below) = match self {
            Self::Keys(keys) => (keys.columns[0], Vec::from_iter(keys.span()), Comparison::LessOrEqual),
            Self::Ranges { column, ranges } => (*column, ranges.to_vec(), Comparison::Less),
        };
        let compare = |comparison, value: Value| {
            let operands = vec![RowExpr::Column(column), RowExpr::constant(value)];
            RowExpr::apply(RowOp::Binary(BinaryOp::Compare(comparison)), operands)
        };
        let both = |op, left, right| RowExpr::apply(RowOp::Lazy(op), vec![left, right]);
        let within = |(start, end)| both(LazyOp::And, compare(Comparison::GreaterOrEqual, start), compare(below, end));
        let condition = ranges.into_iter().map(within).reduce(|left, right| both(LazyOp::Or, left, right));
        let (schema, all) = (table.layout.m_schema()?, Vec::from_iter(0..table.layout.width()));
        let condition = condition.filter(|_| column < all.len());
        Ok(condition.and_then(|condition| Skipping::default().and(&condition, &schema, &all)).unwrap_or_default())
    }
}

/// The files that have rows to take out.
pub struct Removal<'a> {
    table: &'a Snapshot,
    replaced: Replaced<'a>,
    files: Vec<usize>,
    /// Reads every column.
    reader: Arc<Reader>,
    pub rows: usize,
}

impl<'a> Removal<'a> {
    pub fn find(table: &'a Arc<Snapshot>, layout: &Arc<Layout>, replaced: Replaced<'a>) -> Result<Self> {
        let skipping = replaced.skipping(table)?;
        let candidates = table.candidates(&skipping);
        let deciding = Reader::new(table, layout, &candidates, replaced.columns(), skipping)?;
        let (mut files, mut rows) = (Vec::new(), 0);
        for file in candidates {
            let count = |batch: Result<RecordBatch>| Ok(replaced.mask(&deciding.import(&batch?)?)?.true_count());
            let found = deciding.read(vec![file]).map(count).sum::<Result<usize>>()?;
            files.extend((found > 0).then_some(file));
            rows += found;
        }
        let reader = Reader::new(table, layout, &files, (0..layout.width()).collect(), Skipping::default())?;
        Ok(Self { table, replaced, files, reader, rows })
    }

    /// Each batch of the files, and which of its rows go.
    fn batches(&self) -> impl Iterator<Item = Result<(RecordBatch, BooleanArray)>> {
        self.reader.read(self.files.clone()).map(|batch| {
            let batch = batch?;
            let deciding = self.replaced.columns().into_iter().map(|column| crate::arrow::import(batch.column(column)));
            let mask =
                self.replaced.mask(&Batch { columns: deciding.collect::<Result<_>>()?, rows: batch.num_rows() })?;
            Ok((batch, mask))
        })
    }

    /// The rows that go.
    pub fn leaving(&self) -> impl Iterator<Item = Result<Batch>> {
        self.batches().map(|batch| {
            let (batch, mask) = batch?;
            self.reader.import(&filter_record_batch(&batch, &mask).map_err(from_datafusion)?)
        })
    }

    /// Of the rows that go.
    pub fn fingerprint(&self) -> Result<Fingerprint> {
        let mut fingerprint = Fingerprint::default();
        self.leaving().try_for_each(|batch| fingerprint.add(&batch?)).map(|()| fingerprint)
    }

    /// Writes the rows that stay, and gives the actions that remove the old files.
    pub fn apply(self, encoders: &mut Encoders) -> Result<Vec<Action>> {
        // Files that keep old and new rows apart keep their statistics narrow.
        encoders.finish()?;
        for batch in self.batches() {
            let (batch, mask) = batch?;
            encoders
                .write(not(&mask).and_then(|stays| filter_record_batch(&batch, &stays)).map_err(from_datafusion)?)?;
        }
        Ok(self.files.iter().map(|&file| Action::Remove(self.table.files[file].remove_action(true))).collect())
    }
}
