//! Ctrl-C, and the progress bar.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use pqfold::refresh::Monitor;
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

use crate::report::{Failure, warn};

/// How long a query that is waiting for its source gets to notice. Ending it by force leaves its table whole too.
const GRACE: Duration = Duration::from_secs(3);

/// Whether the user or a service manager has asked the program to stop.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Wakes the calling thread when the request comes.
    pub fn listen() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let entered = runtime.enter();
        #[cfg(unix)]
        let (mut by_key, mut by_manager) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        #[cfg(windows)]
        let (mut by_key, mut by_manager) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);
        drop(entered);
        let (has_come, caller) = (Arc::new(AtomicBool::new(false)), thread::current());
        let interrupt = Self(has_come.clone());
        thread::spawn(move || {
            let mut request = async || tokio::select! { _ = by_key.recv() => (), _ = by_manager.recv() => () };
            runtime.block_on(async {
                request().await;
                has_come.store(true, Ordering::Relaxed);
                caller.unpark();
                let _ = tokio::time::timeout(GRACE, request()).await;
            });
            warn("Stopped. Each destination is either as it was or complete.");
            std::process::exit(1);
        });
        Ok(interrupt)
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Calls `once`, and with an interval goes on doing so until the request comes.
    pub fn repeat(
        &self,
        every: Option<Duration>,
        out: &mut dyn Write,
        once: impl Fn(&mut dyn Write) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        loop {
            let started = Instant::now();
            let outcome = once(out);
            // Work that failed may succeed next time, but a faulty project stays as it was read.
            let (Some(every), Ok(()) | Err(Failure::Reported)) = (every, &outcome) else { return outcome };
            out.flush()?;
            if self.has_come() {
                return outcome;
            }
            if self.comes_within(every.saturating_sub(started.elapsed())) {
                return Ok(());
            }
        }
    }

    /// Sleeps until the request comes, or `time` is over.
    fn comes_within(&self, time: Duration) -> bool {
        let started = Instant::now();
        while let Some(left) = time.checked_sub(started.elapsed()).filter(|_| !self.has_come()) {
            thread::park_timeout(left);
        }
        self.has_come()
    }
}

pub struct Progress<'a> {
    interrupt: &'a Interrupt,
    /// Only on a terminal.
    bar: Option<ProgressBar>,
    /// The rows so far, by query.
    running: Mutex<BTreeMap<String, usize>>,
}

impl<'a> Progress<'a> {
    pub fn new(interrupt: &'a Interrupt) -> Self {
        let style = io::stderr()
            .is_terminal()
            .then(|| ProgressStyle::with_template("{spinner} {bar:20} {pos}/{len} {elapsed} {wide_msg}"));
        let bar = style
            .and_then(Result::ok)
            .map(|style| ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear));
        bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(100)));
        Self { interrupt, bar, running: Mutex::default() }
    }

    fn update(&self, change: impl FnOnce(&ProgressBar, &mut BTreeMap<String, usize>)) {
        if let (Some(bar), Ok(mut running)) = (&self.bar, self.running.lock()) {
            change(bar, &mut running);
            let each = running.iter().map(|(query, &rows)| format!("{query}: {} rows", HumanCount(rows as u64)));
            bar.set_message(each.collect::<Vec<_>>().join(", "));
        }
    }
}

impl Monitor for Progress<'_> {
    fn planned(&self, queries: usize) {
        self.update(|bar, _| bar.set_length(queries as u64));
    }

    fn progress(&self, query: &str, rows: usize) {
        self.update(|_, running| _ = running.insert(query.into(), rows));
    }

    fn finished(&self, query: &str) {
        self.update(|bar, running| {
            running.remove(query);
            bar.inc(1);
        });
    }

    fn is_stopped(&self) -> bool {
        self.interrupt.has_come()
    }
}
