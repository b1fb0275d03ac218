//! What one evaluation shares: its settings, its clock, and the services of its host.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chrono::Utc;
use chrono_tz::Tz;
use parking_lot::Mutex;

use crate::column::Batches;
use crate::table::StepReport;
use crate::ties::Ties;
use crate::watch::{Entered, Watch};
use crate::{Culture, Error, Result, Table};

/// Runs an optimised plan on columns.
pub trait Engine: Send + Sync {
    fn execute(&self, plan: &Table) -> Result<Batches>;
}

/// Where the steps that do not fold run. The answer is the same on every route.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Route {
    /// In the engine, unless all the rows are already values in memory.
    #[default]
    Auto,
    /// Row by row.
    Rows,
    /// In the engine, on columns.
    Engine,
}

#[derive(Clone)]
pub struct Settings {
    pub culture: &'static Culture,
    pub zone: Tz,
    /// Every clock of the evaluation reads this.
    pub now: chrono::DateTime<Utc>,
    pub fold: bool,
    pub route: Route,
    pub engine: Option<Arc<dyn Engine>>,
    /// Whatever the host's library functions need, found by type with [`Context::service`].
    pub services: Vec<Arc<dyn Any + Send + Sync>>,
    pub watch: Watch,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            culture: Culture::en_us(),
            zone: Tz::UTC,
            now: Utc::now(),
            fold: true,
            route: Route::Auto,
            engine: None,
            services: Vec::new(),
            watch: Watch::default(),
        }
    }
}

#[derive(Clone)]
pub struct Context(Arc<Shared>);

struct Shared {
    settings: Settings,
    ties: Arc<Ties>,
    volatile: AtomicBool,
    outward: AtomicBool,
    warnings: Mutex<Warnings>,
    states: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    notes_reads: AtomicBool,
    reads: Mutex<Vec<Table>>,
}

#[derive(Default)]
struct Warnings {
    raised: Vec<Error>,
    taken: usize,
}

impl std::ops::Deref for Context {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.0.settings
    }
}

impl Context {
    /// Fails once the run has been cancelled, or has passed a limit.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.watch.check()
    }

    /// Until the result is dropped, every [`guard`](crate::limits::guard) on this thread checks this run.
    #[inline]
    pub fn enter(&self) -> Entered {
        self.watch.enter()
    }

    pub fn service<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.services.iter().find_map(|service| service.clone().downcast().ok())
    }

    /// This evaluation's one `T`, such as a cache. It must not hold the context.
    pub fn state<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut states = self.0.states.lock();
        states.iter().find_map(|state| state.clone().downcast().ok()).unwrap_or_else(|| {
            let state = Arc::<T>::default();
            states.push(state.clone());
            state
        })
    }

    /// Names the cause of a result that is Power Query's and may yet surprise. Each message is kept once.
    pub fn warn(&self, warning: Error) {
        const MOST_OF_A_KIND: usize = 20;
        let raised = &mut self.0.warnings.lock().raised;
        let mut alike = raised.iter().filter(|earlier| earlier.reason() == warning.reason());
        if alike.clone().count() < MOST_OF_A_KIND && alike.all(|earlier| earlier.message() != warning.message()) {
            raised.push(warning);
        }
    }

    /// The warnings raised since the last call.
    pub fn take_warnings(&self) -> Vec<Error> {
        let Warnings { raised, taken } = &mut *self.0.warnings.lock();
        raised[std::mem::replace(taken, raised.len())..].to_vec()
    }

    /// Notes each table that is read from a source that folds, until [`Context::take_steps_read`]. The plan of a
    /// result does not show what was read to compute a scalar, or the columns of another table.
    pub fn note_reads(&self) {
        self.0.notes_reads.store(true, Ordering::Relaxed);
    }

    pub(crate) fn note_read(&self, table: &Table) {
        if self.0.notes_reads.load(Ordering::Relaxed) && table.folding_source().is_some() {
            self.0.reads.lock().push(table.clone());
        }
    }

    /// Where the steps of the noted tables ran. One that cannot be explained failed, and the script caught its error.
    pub fn take_steps_read(&self) -> Vec<StepReport> {
        self.0.notes_reads.store(false, Ordering::Relaxed);
        let tables = std::mem::take(&mut *self.0.reads.lock());
        tables.iter().flat_map(|table| table.explain().unwrap_or_default().steps).collect()
    }

    pub(crate) fn ties(&self) -> &Arc<Ties> {
        &self.0.ties
    }

    pub(crate) fn note_volatile(&self) {
        self.0.volatile.store(true, Ordering::Relaxed);
    }

    pub(crate) fn note_outward(&self) {
        self.0.outward.store(true, Ordering::Relaxed);
    }

    /// Whether code that a plan cannot see into may be run on several threads, ahead of its reader, and once for equal
    /// rows. It may not if any script can reach a function such as `Web.Contents` or `Number.Random`.
    pub fn calls_are_unobserved(&self) -> bool {
        !self.has_volatile() && !self.0.outward.load(Ordering::Relaxed)
    }

    /// Whether any script can reach a function, such as `Number.Random`, that differs from call to call.
    pub(crate) fn has_volatile(&self) -> bool {
        self.0.volatile.load(Ordering::Relaxed)
    }
}

/// Owns an evaluation. Dropping it frees recursive values, whose cycles reference counts alone would keep.
pub struct Run(Context);

impl Run {
    pub fn new(settings: Settings) -> Self {
        let (ties, volatile, outward, warnings, states, notes_reads, reads) = Default::default();
        Self(Context(Arc::new(Shared { settings, ties, volatile, outward, warnings, states, notes_reads, reads })))
    }

    pub fn context(&self) -> &Context {
        &self.0
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _reads = std::mem::take(&mut *self.0.0.reads.lock());
        let _warnings = std::mem::take(&mut *self.0.0.warnings.lock());
        self.0.ties().untie();
    }
}
