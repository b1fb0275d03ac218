//! One run of a pipeline, from its lock to its last record.

mod control;
mod past;
mod scope;
mod secrets;
mod sequence;
mod settings;
mod step;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use parking_lot::Mutex;
use pqfold::stores::Stores;
use pqfold::{Error, Result};

pub use control::sets_return_value;
pub use secrets::Secrets;
pub use settings::{expressions, preview};

use crate::history::{History, Journal, Key};
use crate::{Failure, Json, Monitor, Pipeline, Run, Start, Status, Step};
use past::Past;
use scope::{Identity, Instance, Position, Scope};

/// What all the activities of a run share, those of the pipelines that it calls too.
struct Runner<'a> {
    id: String,
    stores: &'a Arc<Stores>,
    monitor: &'a dyn Monitor,
    frozen_clock: Option<DateTime<Utc>>,
    history: &'a History,
    journal: Mutex<Journal>,
    past: Past,
    steps: Mutex<IndexMap<Key, Step>>,
    secrets: Secrets,
    /// Whether an activity has been run, as opposed to recalled.
    is_live: AtomicBool,
    /// What has made it impossible to go on, whatever the pipeline does about failures.
    halt: Mutex<Option<Error>>,
}

pub fn run(pipeline: &Pipeline, start: Start, monitor: &dyn Monitor) -> Result<Run> {
    let history = History::of(&pipeline.stores, pipeline.name());
    let secrets = Secrets::default();
    let given =
        Json::object(pipeline.options.parameters.iter().map(|(name, text)| (name.clone(), text.as_str().into())));
    let declared = &pipeline.definition.properties["parameters"];
    for (name, _) in given.properties() {
        crate::check::unknown("parameter", "parameters", name, declared.properties().map(|(own, _)| own.as_str()))?;
    }
    let parameters = scope::parameters(declared, &given, &secrets)?;
    let _lock = history.lock(false)?.ok_or_else(|| {
        Error::new("Pqfold.Busy", format!("The pipeline '{}' is already running.", pipeline.name()))
            .with_hint("two runs of one pipeline do not overlap; nothing has run, so try again when the other is over")
    })?;
    let go_on = |past: Run, parameters: &Json| go(pipeline, &history, parameters, Some(past), monitor);
    match start {
        Start::Resume(id) => {
            let past = history.run(id)?;
            let parameters = resumed_parameters(&past, &given, &parameters, &secrets)?;
            return if past.status == Status::Succeeded { Ok(past) } else { go_on(past, &parameters) };
        }
        Start::Next if let Some(last) = history.last(1)?.pop().filter(past::has_loose_end) => {
            let why = format!("The run {} loaded rows, and did not get to the activities after that.", last.run_id);
            let warning = Error::new("Pqfold.Unfinished", why);
            if last.parameters != secrets.hidden(&parameters) {
                monitor.warn(&warning.with_hint("it had other parameters; --resume finishes it"));
            } else {
                monitor.warn(
                    &warning
                        .with_hint("it is finished first, so that no row is loaded twice; --fresh leaves it as it is"),
                );
                let finished = go_on(last, &parameters)?;
                if past::has_loose_end(&finished) || finished.status == Status::Cancelled {
                    return Ok(finished);
                }
            }
        }
        Start::Next | Start::Fresh => {}
    }
    go(pipeline, &history, &parameters, None, monitor)
}

/// Those that the run had, unless they are `given` again. Secure ones were not recorded, so they have to be.
fn resumed_parameters(past: &Run, given: &Json, parameters: &Json, secrets: &Secrets) -> Result<Json> {
    parameters.map(|name, value| match past.parameters.get(name).filter(|_| given.get(name).is_none()) {
        Some(recorded) if !secrets::is_hidden(recorded) => Ok(recorded.clone()),
        Some(_) if value.setting().is_none() && !secrets.are_in(value) => {
            Err(Error::config(format!("The parameter '{name}' is secret, and so was not recorded."))
                .with_hint("give it again, with --param"))
        }
        _ => Ok(value.clone()),
    })
}

fn go(
    pipeline: &Pipeline,
    history: &History,
    parameters: &Json,
    past: Option<Run>,
    monitor: &dyn Monitor,
) -> Result<Run> {
    let (started, secrets, definition) = (Instant::now(), Secrets::default(), &pipeline.definition);
    let parameters = scope::parameters(&definition.properties["parameters"], parameters, &secrets)?;
    let mut run = Run {
        run_id: past.as_ref().map_or_else(|| uuid::Uuid::new_v4().to_string(), |past| past.run_id.clone()),
        pipeline: definition.name.clone(),
        start: past.as_ref().map_or_else(|| pipeline.options.now.unwrap_or_else(Utc::now), |past| past.start),
        parameters: secrets.hidden(&parameters),
        ..Run::default()
    };
    let identity = Identity { run_id: run.run_id.clone(), time: run.start, caller: None };
    let instance = Instance::new(definition.clone(), &parameters, identity, Some(&pipeline.stores), &secrets)?;
    let runner = Runner {
        id: run.run_id.clone(),
        stores: &pipeline.stores,
        monitor,
        frozen_clock: pipeline.options.now,
        history,
        journal: Mutex::new(history.open(&run, past.is_some())?),
        steps: Mutex::default(),
        secrets,
        is_live: AtomicBool::default(),
        halt: Mutex::default(),
        past: past.as_ref().map(Past::of).unwrap_or_default(),
    };
    monitor.began(&run.run_id, past.is_some());
    let (background, unawaited) = mpsc::channel();
    let ended = thread::scope(|threads| {
        let (runner, instance) = (&runner, &instance);
        let root = threads.spawn(move || {
            runner.sequence(
                &definition.activities,
                &Scope::of(instance),
                &Position::root(pipeline.options.time_limit.and_then(|limit| started.checked_add(limit)), background),
            )
        });
        // These end once every position that could send another has been dropped.
        for (child, position) in unawaited {
            threads
                .spawn(move || runner.called(&child, &position).map(drop).unwrap_or_else(|error| runner.warn(&error)));
        }
        root.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    let halt = runner.halt.lock().take().map(|error| runner.failure(&error, ""));
    (run.status, run.error) = match (halt, ended.failure) {
        (Some(failure), _) => (Status::Failed, Some(failure)),
        _ if monitor.is_stopped() => (Status::Cancelled, None),
        (_, Some(failure)) => (Status::Failed, Some(Failure { message: sequence::blame(&failure), ..failure })),
        (None, None) => (Status::Succeeded, None),
    };
    run.error = run.error.map(|failure| runner.secrets.hidden_failure(failure));
    (run.seconds, run.has_loose_end) =
        (started.elapsed().as_secs_f64(), ended.has_loose_end && run.status != Status::Succeeded);
    run.variables = runner.secrets.hidden(&instance.variables());
    run.return_value = runner.secrets.hidden(&instance.return_value.lock());
    runner.journal.lock().add_end(&run)?;
    Ok(Run { activities: runner.steps.into_inner().into_values().collect(), ..run })
}

impl Runner<'_> {
    fn now(&self) -> DateTime<Utc> {
        self.frozen_clock.unwrap_or_else(Utc::now)
    }

    fn is_stopped(&self) -> bool {
        self.monitor.is_stopped() || self.halt.lock().is_some()
    }

    /// Fails once the run is stopped, or `deadline` has passed.
    fn go_on(&self, deadline: Option<Instant>) -> Result<()> {
        if self.is_stopped() {
            return Err(Error::new("Pqfold.Stopped", "The run was stopped.").fatal());
        }
        match deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            true => Err(Error::new("Pqfold.Timeout", "The activity timed out.").fatal()),
            false => Ok(()),
        }
    }

    fn sleep(&self, time: Duration, deadline: Option<Instant>) -> Result<()> {
        let started = Instant::now();
        while let Some(left) = time.checked_sub(started.elapsed()) {
            self.go_on(deadline)?;
            thread::sleep(left.min(Duration::from_millis(50)));
        }
        Ok(())
    }

    fn warn(&self, warning: &Error) {
        self.monitor.warn(&self.secrets.hidden_error(warning));
    }

    fn failure(&self, error: &Error, target: &str) -> Failure {
        let error_code = error.record().code.as_text().map_or(error.reason(), |code| code.as_str()).into();
        Failure { error_code, message: error.message().into(), hint: error.hint(), target: target.into() }
    }

    /// A run that cannot be recorded could not be resumed, so it goes no further.
    fn record(&self, step: &Step, syncs: bool) -> Result<()> {
        self.steps.lock().insert(step.key(), step.clone());
        self.journal.lock().add_step(step, syncs).inspect_err(|error| _ = self.halt.lock().get_or_insert(error.clone()))
    }

    fn has_run_anything(&self) -> bool {
        self.is_live.load(Ordering::Relaxed)
    }
}
