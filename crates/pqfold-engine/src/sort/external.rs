//! DataFusion's sort, which can spill or keep just the first rows. It is unstable, so each row carries its position as a last key.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array, UInt64Array, new_null_array};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::{DataType, UInt64Type};
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::sorts::sort::SortExec;
use parking_lot::Mutex;
use pqfold_eval::column::{Array, Batch, Batches, Column};
use pqfold_eval::table::SortKey;
use pqfold_eval::{Kind, Result, Table};

use super::check_ordered;
use super::keys::Keys;
use crate::bridge::{Feed, run, task};

pub fn sort(
    plan: &Table,
    mut input: Batches,
    order: &[SortKey],
    top: Option<usize>,
    memory: Option<usize>,
) -> Result<Batches> {
    let Some(first) = input.next().transpose()? else { return Ok(input) };
    let columns: Vec<usize> = order.iter().map(|key| key.column).collect();
    let keys = Keys::new(&columns, columns.iter().map(|&column| plan.schema()[column].facts));
    let payload = Arc::new(Mutex::new(Payload::like(&first)));
    let feed = Feed::new(keys.types().chain([DataType::UInt64]).chain(payload.lock().types()));
    let (packer, sort_keys) = (payload.clone(), order.to_vec());
    feed.load(std::iter::once(Ok(first)).chain(input).map(move |batch| {
        // DataFusion counts a slice as all that it was cut from.
        let batch = if memory.is_some() { copied(&batch?) } else { batch? };
        check_ordered(&batch, &sort_keys)?;
        Ok([keys.encode(&batch)?, packer.lock().pack(&batch)].concat())
    }));
    let directions = order.iter().map(|key| key.descending).chain([false]).zip(0..);
    let ordering = directions.map(|(descending, at)| {
        PhysicalSortExpr::new(feed.column(at), SortOptions { descending, nulls_first: !descending })
    });
    let ordering = LexOrdering::new(ordering).expect("the position is always a key");
    let sorted = run(&SortExec::new(ordering, feed.plan()?).with_fetch(top), task(memory)?)?;
    Ok(Box::new(sorted.map(move |batch| Ok(payload.lock().unpack(&batch?, columns.len())))))
}

fn copied(batch: &Batch) -> Batch {
    let all = UInt32Array::from_iter_values(0..batch.rows as u32);
    Batch { columns: batch.columns.iter().map(|column| column.take(&all).compacted()).collect(), rows: batch.rows }
}

/// Carries columns through an operator that needs one Arrow type per column. The types are those of the first
/// batch, and cells that do not fit them wait here.
struct Payload {
    models: Vec<Array>,
    /// By column, then by batch.
    waiting: Vec<Vec<Option<Column>>>,
    batches: u64,
}

impl Payload {
    fn like(first: &Batch) -> Self {
        let models = first.columns.iter().map(|column| column.array().clone()).collect();
        Self { models, waiting: vec![Vec::new(); first.columns.len()], batches: 0 }
    }

    fn types(&self) -> Vec<DataType> {
        self.models.iter().map(|model| model.as_arrow().data_type().clone()).collect()
    }

    /// The positions, and then the columns.
    fn pack(&mut self, batch: &Batch) -> Vec<ArrayRef> {
        let first = self.batches << 32;
        let mut arrays: Vec<ArrayRef> = vec![Arc::new(UInt64Array::from_iter_values(first..first + batch.rows as u64))];
        for ((column, model), waiting) in batch.columns.iter().zip(&self.models).zip(&mut self.waiting) {
            let fits = column.array().is_like(model);
            arrays.push(if fits {
                column.array().to_arrow()
            } else {
                new_null_array(model.as_arrow().data_type(), batch.rows)
            });
            let left_behind = match fits || column.array().kind() == Kind::Null {
                true if column.others().is_empty() => continue,
                true => Column::new(Array::nulls(batch.rows), column.others().to_vec()),
                false => column.clone(),
            };
            waiting.resize(self.batches as usize, None);
            waiting.push(Some(left_behind));
        }
        self.batches += 1;
        arrays
    }

    fn unpack(&self, batch: &RecordBatch, keys: usize) -> Batch {
        let positions = batch.column(keys).as_primitive::<UInt64Type>().values();
        let column = |((array, model), waiting): ((&ArrayRef, &Array), &Vec<Option<Column>>)| {
            let array = model.like(array);
            if waiting.is_empty() {
                return array.into();
            }
            let waited =
                |position: u64| Some(waiting.get((position >> 32) as usize)?.as_ref()?.get(position as u32 as usize));
            let cell =
                |(row, &position)| array.get(row).map(Into::into).or_else(|| waited(position)).unwrap_or_default();
            positions.iter().enumerate().map(cell).collect()
        };
        let columns = batch.columns()[keys + 1..].iter().zip(&self.models).zip(&self.waiting).map(column).collect();
        Batch { columns, rows: batch.num_rows() }
    }
}
