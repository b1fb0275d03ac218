//! The rows of a step, as one stream or as parts that later steps can work on side by side.

use std::sync::Arc;

use pqfold_eval::column::{Batch, Batches, Parts, or_failed, read_parts};
use pqfold_eval::limits::Guarded;
use pqfold_eval::{Context, Table};

pub enum Flow {
    Serial(Batches),
    Parts(Parts),
}

/// Where the work on each batch runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Wherever the batch is.
    AsItComes,
    Parallel,
    /// On the reader's thread, and no further than it reads.
    InTurn,
}

impl Pace {
    pub fn of(cx: &Context, is_pure: bool) -> Self {
        match (cx.calls_are_unobserved(), is_pure) {
            (true, _) => Self::Parallel,
            // To start threads here would also read the steps before this one ahead.
            (false, true) => Self::AsItComes,
            (false, false) => Self::InTurn,
        }
    }
}

impl Flow {
    pub fn batches(self) -> Batches {
        match self {
            Self::Serial(batches) => batches,
            Self::Parts(parts) => read_parts(parts),
        }
    }

    /// A few batches make a part, so that handing it to a thread costs little beside its work.
    fn into_parts(self) -> Parts {
        const FIRST_SINGLY: usize = 4;
        let mut batches = match self {
            Self::Serial(batches) => batches.fuse(),
            Self::Parts(parts) => return parts,
        };
        Box::new((0..).map_while(move |count| {
            let part: Vec<_> = batches.by_ref().take(if count < FIRST_SINGLY { 1 } else { 4 }).collect();
            (!part.is_empty()).then(|| Ok(Box::new(part.into_iter()) as Batches))
        }))
    }

    fn wrapped(self, wrap: impl Fn(Batches) -> Batches + Send + 'static) -> Self {
        match self {
            Self::Serial(batches) => Self::Serial(wrap(batches)),
            Self::Parts(parts) => Self::Parts(Box::new(Guarded::new(parts.map(move |part| Ok(wrap(or_failed(part))))))),
        }
    }

    pub fn each_batch(self, pace: Pace, step: impl Fn(Batch) -> Batches + Send + Sync + 'static) -> Self {
        let flow = match pace {
            Pace::AsItComes => self,
            Pace::Parallel => Self::Parts(self.into_parts()),
            Pace::InTurn => Self::Serial(self.batches()),
        };
        let step = Arc::new(step);
        flow.wrapped(move |batches| {
            let step = step.clone();
            Box::new(batches.flat_map(move |batch| or_failed(batch.map(&*step))))
        })
    }

    /// With no empty batch, an end after the first error, and the place of `plan`'s call on that.
    pub fn located(self, plan: &Table) -> Self {
        let locate = plan.locator();
        self.wrapped(move |batches| {
            let (filled, locate) =
                (batches.filter(|batch| !matches!(batch, Ok(Batch { rows: 0, .. }))), locate.clone());
            Box::new(Guarded::new(filled.map(move |batch| batch.map_err(&locate))))
        })
    }
}
