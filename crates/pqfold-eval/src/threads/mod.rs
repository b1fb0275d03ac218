//! Work on other threads.

mod turn;

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;
pub(crate) use turn::{Exclusive, Holder, take_turn};

use crate::watch::Watch;
use crate::{Error, Result};

/// How many threads a step works on.
pub fn count() -> usize {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(16));
    *COUNT
}

thread_local!(static IS_WORKER: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });

/// Threads for one step, which end with it. M code can read other tables, so steps cannot share a pool.
#[derive(Default)]
pub struct Workers {
    queue: Option<(Sender<Queued>, Inbox)>,
    threads: usize,
}

/// Dropping this gives up work that has not begun.
pub struct Pending<T>(Arc<Task<T>>);

struct Task<T> {
    /// Locked while the work runs.
    state: Mutex<State<T>>,
    holder: Holder,
}

enum State<T> {
    Waiting(Box<dyn FnOnce() -> T + Send>),
    Done(T),
    Lost,
}

type Queued = Weak<dyn Job>;
type Inbox = Arc<Mutex<Receiver<Queued>>>;

trait Job: Send + Sync {
    fn run_unless_taken(&self);
}

impl Workers {
    /// How many tasks keep the threads busy while their results are taken in order.
    pub fn backlog() -> usize {
        2 * count() + 1
    }

    /// Whether this thread is one, so that the other cores are likely busy.
    pub fn is_one() -> bool {
        IS_WORKER.get()
    }

    pub fn start<T: Send + 'static>(&mut self, work: impl FnOnce() -> T + Send + 'static) -> Pending<T> {
        let watch = Watch::current();
        let work = move || {
            let _entered = watch.as_ref().map(Watch::enter);
            work()
        };
        let task = Arc::new(Task { state: Mutex::new(State::Waiting(Box::new(work))), holder: Holder::default() });
        let (sender, receiver) = self.queue.get_or_insert_with(|| {
            let (sender, receiver) = channel();
            (sender, Arc::new(Mutex::new(receiver)))
        });
        // Whoever waits for a task that no thread took runs it, so neither failure here loses anything.
        let _ = sender.send(Arc::downgrade(&task) as Queued);
        if self.threads < count() {
            self.threads += 1;
            let receiver = receiver.clone();
            let _ = std::thread::Builder::new().name("pqfold-worker".into()).spawn(move || {
                IS_WORKER.set(true);
                let jobs = std::iter::from_fn(|| receiver.lock().recv().ok());
                jobs.filter_map(|job| job.upgrade()).for_each(|job| job.run_unless_taken());
            });
        }
        Pending(task)
    }
}

impl<T> Task<T> {
    fn run(&self, state: &mut State<T>) {
        *state = match std::mem::replace(state, State::Lost) {
            State::Waiting(work) => {
                let _held = self.holder.hold();
                State::Done(work())
            }
            ended => ended,
        };
    }
}

impl<T: Send> Job for Task<T> {
    fn run_unless_taken(&self) {
        if let Some(mut state) = self.state.try_lock() {
            self.run(&mut state);
        }
    }
}

impl<T: Send> Exclusive for Task<T> {
    fn holder(&self) -> &Holder {
        &self.holder
    }
}

impl<T: Send + 'static> Pending<T> {
    pub fn wait(self) -> Result<T> {
        let mut state = turn::waiting(self.0.clone(), || self.0.state.lock());
        self.0.run(&mut state);
        match std::mem::replace(&mut *state, State::Lost) {
            State::Done(result) => Ok(result),
            _ => Err(Error::data_source("A thread stopped before its work was done.").fatal()),
        }
    }
}

/// The results of `tasks`, in order, while the next few run on other threads. A single task starts none.
pub fn in_order<T, Work>(tasks: impl Iterator<Item = Work>) -> impl Iterator<Item = Result<T>>
where
    T: Send + 'static,
    Work: FnOnce() -> Result<T> + Send + 'static,
{
    let (mut tasks, mut workers, mut running) =
        (tasks.fuse().peekable(), Workers::default(), std::collections::VecDeque::new());
    std::iter::from_fn(move || {
        while running.len() <= count()
            && let Some(task) = tasks.next()
        {
            if running.is_empty() && tasks.peek().is_none() {
                return Some(task());
            }
            running.push_back(workers.start(task));
        }
        running.pop_front().map(|first| first.wait()?)
    })
}
