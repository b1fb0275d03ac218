//! Stops a run that is cancelled, out of time or out of memory.

use std::future::pending;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use pqfold_eval::watch::Watch;
use pqfold_eval::{Error, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::task::AbortHandle;

use crate::{CancellationToken, Options};

const SAMPLE_INTERVAL: Duration = Duration::from_millis(10);

/// A thread of its own, which no query can keep busy.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("pqfold-watch").enable_time().build());

pub struct Watchdog {
    task: AbortHandle,
    limits: Limits,
    watch: Watch,
}

#[derive(Clone)]
struct Limits {
    cancel: Option<CancellationToken>,
    time: Option<Duration>,
    started: Instant,
    ceiling: Option<usize>,
}

impl Watchdog {
    /// `None` if there is nothing to watch for.
    pub fn start(options: &Options, started: Option<Instant>, watch: &Watch) -> Result<Option<Self>> {
        let Options { cancel, time_limit: time, memory_ceiling: ceiling, .. } = options;
        if cancel.is_none() && time.is_none() && ceiling.is_none() {
            return Ok(None);
        }
        let started = started.unwrap_or_else(Instant::now);
        let limits = Limits { cancel: cancel.clone(), time: *time, started, ceiling: *ceiling };
        let runtime =
            RUNTIME.as_ref().map_err(|error| Error::limit(format!("We couldn't start a thread: {error}.")))?;
        // An allocator may keep what an earlier run freed, and that is no fault of this one.
        let most = ceiling.map(|ceiling| resident().map(|now| now.max(ceiling))).transpose()?;
        let (own, stopped) = (limits.clone(), watch.clone());
        let task = runtime.spawn(async move { stopped.stop(own.passed(most).await) }).abort_handle();
        Ok(Some(Self { task, limits, watch: watch.clone() }))
    }

    /// Does not wait for the other thread to notice.
    pub fn look_now(&self) {
        self.limits.reason().into_iter().for_each(|reason| self.watch.stop(reason));
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Limits {
    fn reason(&self) -> Option<Error> {
        let is_cancelled = self.cancel.as_ref().is_some_and(CancellationToken::is_cancelled);
        is_cancelled.then(cancelled).or_else(|| self.time.filter(|&time| self.started.elapsed() >= time).map(timed_out))
    }

    async fn passed(self, most: Option<usize>) -> Error {
        let cancel = async {
            let Some(cancel) = &self.cancel else { return pending().await };
            cancel.cancelled().await;
            cancelled()
        };
        let time = async {
            let Some(time) = self.time else { return pending().await };
            tokio::time::sleep(time.saturating_sub(self.started.elapsed())).await;
            timed_out(time)
        };
        let memory = async {
            let Some((ceiling, most)) = self.ceiling.zip(most) else { return pending().await };
            while !resident().is_ok_and(|now| now > most) {
                tokio::time::sleep(SAMPLE_INTERVAL).await;
            }
            Error::limit(format!("The memory of the process has passed the ceiling of {} MiB.", ceiling >> 20))
                .with_hint("keep large data in tables and lists that stream, and do not buffer them")
        };
        tokio::select! { reason = cancel => reason, reason = time => reason, reason = memory => reason }
    }
}

fn resident() -> Result<usize> {
    let usage = memory_stats::memory_stats();
    usage.map(|usage| usage.physical_mem).ok_or_else(|| Error::unsupported("A ceiling on memory on this system"))
}

pub fn cancelled() -> Error {
    Error::cancelled("The evaluation was cancelled.")
}

fn timed_out(limit: Duration) -> Error {
    Error::timed_out(format!("The evaluation has passed its time limit of {limit:?}."))
}
