//! The memory that sorts, groupings and joins may hold.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use pqfold_eval::column::{Batch, Batches, ColumnBuilder};
use pqfold_eval::{Error, Result};

/// What the steps of one engine share.
#[derive(Clone, Default)]
pub struct Budget {
    limit: Option<usize>,
    held: Arc<AtomicUsize>,
}

/// One step's part of the budget.
pub struct Share {
    budget: Budget,
    held: usize,
}

impl Budget {
    pub fn new(limit: Option<usize>) -> Self {
        Self { limit, held: Arc::default() }
    }

    /// Half of the limit. The rest is for the batches on their way, and for what a step needs to finish.
    pub fn for_steps(&self) -> usize {
        static HALF_THE_MACHINE: LazyLock<usize> = LazyLock::new(|| {
            let total = sysinfo::System::new().map_or(0, |mut system| {
                system.refresh_memory();
                system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
            });
            usize::try_from(total / 2).ok().filter(|&half| half > 0).unwrap_or(2 << 30)
        });
        self.limit.unwrap_or_else(|| *HALF_THE_MACHINE) / 2
    }

    pub fn share(&self) -> Share {
        Share { budget: self.clone(), held: 0 }
    }
}

impl Share {
    /// Notes what the step holds now, and says whether it may hold more.
    pub fn fits(&mut self, bytes: usize) -> bool {
        const NOT_WORTH_ASKING: usize = 32 << 20;
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.held, bytes));
        let total = self.budget.held.fetch_add(change, Relaxed).wrapping_add(change);
        // A step always gets a little, so that the others cannot make it spill row by row.
        self.budget.limit.is_none() && total < NOT_WORTH_ASKING
            || total <= self.budget.for_steps()
            || bytes <= self.budget.for_steps() / 8
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.held.fetch_sub(self.held, Relaxed);
    }
}

/// Batches, copied into one as they come.
pub struct Heap {
    columns: Vec<ColumnBuilder>,
    pub rows: usize,
    capacity: usize,
}

impl Heap {
    pub fn new(width: usize) -> Self {
        Self { columns: (0..width).map(|_| ColumnBuilder::new(0)).collect(), rows: 0, capacity: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.columns.iter().map(ColumnBuilder::bytes).sum()
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        // Address space costs nothing until it is written to, and growing would copy.
        const LARGE_BYTES: usize = 8 << 20;
        const RESERVED_BYTES: usize = 1 << 30;
        let rows = self.rows + batch.rows;
        if rows > u32::MAX as usize / 2 {
            return Err(Error::limit("A step holds more than 2^31 rows in memory.")
                .with_hint("lower --memory-limit, so that it spills"));
        }
        if rows > self.capacity {
            let bytes = self.bytes();
            self.capacity = (2 * rows).max(if bytes > LARGE_BYTES { RESERVED_BYTES / bytes * self.rows } else { 0 });
            self.columns.iter_mut().for_each(|column| column.reserve(self.capacity));
        }
        self.columns.iter_mut().zip(&batch.columns).for_each(|(builder, column)| builder.extend(column));
        self.rows = rows;
        Ok(())
    }

    pub fn finish(self) -> Batch {
        Batch::finish(self.columns, self.rows)
    }

    /// These rows, and then `rest`.
    pub fn before(self, rest: Batches) -> Batches {
        Box::new(self.finish().split().map(Ok).chain(rest))
    }
}
