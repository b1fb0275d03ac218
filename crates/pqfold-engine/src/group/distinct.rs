//! The first row of each key.

use std::iter;

use pqfold_eval::Result;
use pqfold_eval::column::{ABSENT, Batch, Batches, Numbering, or_failed};

use crate::memory::{Budget, Share};
use crate::spill::{self, DEEPEST};
use crate::streaming::until_error_in;

pub fn distinct(input: Batches, keys: &[usize], budget: &Budget) -> Batches {
    at_depth(until_error_in(input, keys), keys, budget, 0)
}

struct Seen {
    input: Batches,
    keys: Vec<usize>,
    numbering: Numbering,
    share: Share,
    is_full: bool,
}

fn at_depth(input: Batches, keys: &[usize], budget: &Budget, depth: usize) -> Batches {
    let (numbering, share, budget) = (Numbering::new(keys.len()), budget.share(), budget.clone());
    let mut seen = Some(Seen { input, keys: keys.to_vec(), numbering, share, is_full: false });
    let steps = iter::from_fn(move || match seen.take_if(|seen| seen.is_full && depth < DEEPEST) {
        Some(full) => Some(full.rest(&budget, depth)),
        None => Some(seen.as_mut()?.next_batch().transpose()?.map(|batch| Box::new(iter::once(Ok(batch))) as Batches)),
    });
    Box::new(steps.flat_map(or_failed))
}

impl Seen {
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        let Some(batch) = self.input.next().transpose()? else { return Ok(None) };
        let added = self.numbering.add(&batch.select(&self.keys))?;
        self.is_full = !self.share.fits(self.numbering.bytes());
        Ok(Some(batch.take(&added.first_rows)))
    }

    fn rest(self, budget: &Budget, depth: usize) -> Result<Batches> {
        let Self { input, keys, numbering, share, .. } = self;
        let unseen = |batch: Batch| {
            let numbers = numbering.find(&batch.select(&keys))?;
            Ok(batch.take(
                &(0..batch.rows as u32).filter(|&row| numbers[row as usize] == ABSENT).collect::<Vec<_>>().into(),
            ))
        };
        let dealt = spill::deal(&mut input.map(|batch| unseen(batch?)), &keys, depth, budget)?;
        drop((numbering, share));
        let rest = spill::merge(dealt.files.into_iter().map(|file| Ok(at_depth(file, &keys, budget, depth + 1))))?;
        let rest = if depth == 0 { spill::without_positions(rest) } else { rest };
        Ok(Box::new(rest.chain(dealt.failure.map(Err))))
    }
}
