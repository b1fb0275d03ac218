//! The steps that work on one batch at a time.

use std::iter;

use datafusion::arrow::array::Int64Array;
use pqfold_eval::column::{Array, Batch, Batches, Column, Parts, or_failed};
use pqfold_eval::table::RowExpr;
use pqfold_eval::{Error, Table};

use crate::flow::{Flow, Pace};
use crate::kernels::{Formula, kept_rows};

pub fn project(plan: &Table, input: Flow, outputs: &[RowExpr]) -> Flow {
    let formulas = Formula::all(plan, outputs);
    let pace = match plan.only_chooses_columns() {
        true => Pace::AsItComes,
        false => Pace::of(plan.context(), formulas.iter().all(Formula::is_pure)),
    };
    input.each_batch(pace, move |batch| Box::new(iter::once(Ok(Formula::project(&formulas, &batch)))))
}

pub fn filter(plan: &Table, input: Flow, condition: &RowExpr) -> Flow {
    let formula = Formula::new(plan.context(), condition);
    input.each_batch(Pace::of(plan.context(), formula.is_pure()), move |batch| {
        let (kept, failure) = kept_rows(&formula.column(&batch));
        then_fail(batch.take(&kept.into()), failure)
    })
}

/// Ends the table at the first error in any of these columns.
pub fn until_error_in(input: Batches, columns: &[usize]) -> Batches {
    let columns = columns.to_vec();
    Box::new(input.flat_map(move |batch| or_failed(batch.map(|batch| before_error(batch, &columns)))))
}

pub fn before_error(batch: Batch, columns: &[usize]) -> Batches {
    let errors = columns.iter().filter_map(|&column| batch.columns[column].first_error());
    match errors.min_by_key(|(row, _)| *row) {
        Some((row, error)) => then_fail(batch.slice(0, row), Some(error)),
        None => then_fail(batch, None),
    }
}

/// The rows before an error still come out, because a reader that stops there never meets it.
fn then_fail(before: Batch, failure: Option<Error>) -> Batches {
    Box::new(Some(before).filter(|batch| batch.rows > 0).map(Ok).into_iter().chain(failure.map(Err)))
}

pub fn index(input: Batches) -> Batches {
    let mut next = 0;
    Box::new(input.map(move |batch| Ok(with_index(batch?, &mut next))))
}

pub fn with_index(mut batch: Batch, next: &mut i64) -> Batch {
    let first = std::mem::replace(next, *next + batch.rows as i64);
    batch.columns.push(Column::from(Array::Int(Int64Array::from_iter_values(first..*next))));
    batch
}

pub fn slice(input: Flow, mut skip: usize, take: Option<usize>) -> Flow {
    let mut input = match (input, take) {
        (Flow::Parts(parts), None) if skip <= 1 << 16 => return Flow::Parts(without_first(parts, skip)),
        (input, _) => input.batches(),
    };
    let mut remaining = take.unwrap_or(usize::MAX);
    Flow::Serial(Box::new(iter::from_fn(move || {
        let batch = if remaining == 0 { None } else { input.next() }?;
        Some(batch.map(|batch| {
            let start = skip.min(batch.rows);
            let rows = remaining.min(batch.rows - start);
            (skip, remaining) = (skip - start, remaining - rows);
            batch.slice(start, rows)
        }))
    })))
}

/// Dropping a header leaves the parts after it as they are.
fn without_first(parts: Parts, mut skip: usize) -> Parts {
    Box::new(parts.map(move |part| {
        let mut part = part?;
        while skip > 0
            && let Some(batch) = part.next().transpose()?
        {
            let start = skip.min(batch.rows);
            skip -= start;
            if start < batch.rows {
                part = Box::new(iter::once(Ok(batch.slice(start, batch.rows - start))).chain(part));
            }
        }
        Ok(part)
    }))
}
