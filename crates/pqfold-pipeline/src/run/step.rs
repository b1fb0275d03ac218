//! Runs one activity, or recalls what it did before the run was resumed.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use md5::{Digest, Md5};
use pqfold::{Error, Result};

use super::past::may_have_added_rows;
use super::scope::{Position, Scope};
use super::sequence::Ended;
use super::settings::Evaluator;
use super::{Runner, Secrets, secrets};
use crate::activities::{self, Done, Work};
use crate::export::{Activity, Kind, timespan};
use crate::json::object;
use crate::{Json, Status, Step};

const HOUR: Duration = Duration::from_secs(3600);
/// How long an activity that is to stop gets to notice. After that it is left behind, and cannot commit.
const GRACE: Duration = Duration::from_secs(1);

/// An activity that is being run.
pub struct Turn<'a> {
    pub activity: &'a Activity,
    pub scope: &'a Scope<'a>,
    pub position: Position,
    pub evaluator: Evaluator<'a>,
    pub step: &'a Step,
    /// The same in each attempt, and when the run is resumed.
    pub id: uuid::Uuid,
    /// What the activities in it have come to.
    pub inner: RefCell<Ended>,
}

fn checksum(output: &Json) -> u16 {
    let digest = Md5::digest(output.to_string());
    u16::from_le_bytes([digest[0], digest[1]])
}

impl Runner<'_> {
    /// It `is_wanted` if what it waited for has ended as it asked.
    pub(super) fn activity(
        &self,
        activity: &Activity,
        scope: &Scope,
        position: &Position,
        is_wanted: bool,
        failure_stands: bool,
    ) -> Ended {
        let (name, type_name) = (activity.name.clone(), activity.type_name.clone());
        let (within, passes) = (position.within.clone(), position.passes.clone());
        let mut step = Step { name, within, passes, type_name, start: self.now(), ..Step::default() };
        // A pipeline that is tried again goes on from where it failed, as a resumed run does.
        let earlier = self.steps.lock().get(&step.key()).filter(|earlier| earlier.attempts > 0).cloned();
        let past = earlier.as_ref().or(self.past.step(&step.key())).filter(|past| past.attempts > 0);
        if let Some(status) = if is_wanted { activity.inactive } else { Some(Status::Skipped) } {
            let marked = Error::new("Pqfold.Inactive", "The activity is inactive, and marked as failed.");
            (step.status, step.error) = (status, (status == Status::Failed).then(|| self.failure(&marked, &step.name)));
            // What it once did must not be forgotten, or it could be done again.
            let keeps_past = past.is_some_and(|past| past.status == Status::Succeeded);
            return self.finish(scope, &step, &step, None, !keeps_past);
        }
        if let Some(past) = past.filter(|past| self.is_recalled(activity.kind, past, failure_stands)) {
            return self.recall(activity, scope, past);
        }
        if let Some(past) = past.filter(|past| {
            past.status != Status::Failed || activity.kind == Kind::Copy || activity.kind.holds_activities()
        }) {
            step.start = past.start;
        }
        let (started, mut inner) = (Instant::now(), Ended::default());
        let outcome = self.run_step(activity, scope, position, &mut step, past, &mut inner);
        step.seconds = started.elapsed().as_secs_f64();
        step.status = match &outcome {
            Ok(_) => Status::Succeeded,
            Err(_) if self.is_stopped() => Status::Cancelled,
            Err(_) => Status::Failed,
        };
        step.error = outcome.as_ref().err().map(|error| self.failure(error, &step.name));
        let done = outcome.clone().unwrap_or_default();
        done.warnings
            .iter()
            .for_each(|warning| self.warn(&warning.clone().with_note(format_args!("in the activity '{}'", step.name))));
        (step.output, step.rows) = (done.output, done.rows);
        let is_secure = activity.policy["secureOutput"].flag(false);
        if is_secure {
            self.secrets.add(&step.output);
        }
        let output = if is_secure { Secrets::nothing() } else { self.secrets.hidden(&step.output) };
        let withheld = (output != step.output).then(|| checksum(&step.output));
        let error = step.error.clone().map(|failure| self.secrets.hidden_failure(failure));
        let own = outcome.err().filter(|_| inner.failure.is_none() && step.status == Status::Failed);
        let ended = self.finish(scope, &step, &Step { output, withheld, error, ..step.clone() }, own.as_ref(), true);
        ended.and(Ended { failure: None, ..inner })
    }

    /// Tells the activities after it of `step`, and the monitor and the history of what is `shown`.
    fn finish(&self, scope: &Scope, step: &Step, shown: &Step, error: Option<&Error>, is_new: bool) -> Ended {
        let failure = step.error.as_ref().map(|it| {
            object!["errorCode" => &*it.error_code, "message" => &*it.message, "failureType" => "UserError", "target" => &*it.target]
        });
        let result =
            object!["Status" => step.status.name(), "StatusCode" => if failure.is_some() { 400_i64 } else { 200 }];
        let ran =
            [("output", step.output.clone()), ("error", failure.into())].into_iter().filter(|_| step.attempts > 0);
        let timing = [
            ("ExecutionStartTime", crate::expression::round_trip(step.start).into()),
            ("Duration", step.seconds.into()),
        ];
        scope.set_result(&step.name, Ok(result.with(ran.chain(timing))));
        self.monitor.finished(shown, error.map(|error| self.secrets.hidden_error(error)).as_ref());
        match is_new {
            true => _ = self.record(shown, false),
            false => _ = self.steps.lock().insert(shown.key(), shown.clone()),
        }
        Ended {
            status: step.status,
            failure: step.error.clone(),
            has_loaded: step.status == Status::Succeeded && may_have_added_rows(shown),
            has_loose_end: false,
        }
    }

    /// Whether what an activity did before stands. One that holds others is entered again, for their variables.
    fn is_recalled(&self, kind: Kind, past: &Step, failure_stands: bool) -> bool {
        match past.status {
            _ if kind.holds_activities() => false,
            // What it reads is not among its inputs, so an activity before it may have given it rows by now.
            Status::Succeeded if matches!(kind, Kind::Dataflow | Kind::Notebook) && past.rows == Some(0) => {
                !self.has_run_anything()
            }
            Status::Succeeded => past.withheld.is_none() || kind.writes(),
            Status::Failed => failure_stands,
            _ => false,
        }
    }

    fn recall(&self, activity: &Activity, scope: &Scope, past: &Step) -> Ended {
        if past.status == Status::Succeeded
            && let Err(error) = super::control::store(activity, scope.instance, &past.output)
        {
            self.halt.lock().get_or_insert(error);
        }
        let ended = self.finish(scope, past, past, None, false);
        if past.withheld.is_some() {
            let message =
                format!("The output of '{}' held a secret, and was not recorded for a resumed run.", past.name);
            scope.set_result(&past.name, Err(Error::expression(message).with_hint("start a new run")));
        }
        ended
    }

    fn run_step(
        &self,
        activity: &Activity,
        scope: &Scope,
        position: &Position,
        step: &mut Step,
        past: Option<&Step>,
        inner: &mut Ended,
    ) -> Result<Done> {
        let (kind, policy) = (activity.kind, &activity.policy);
        let id =
            uuid::Builder::from_md5_bytes(Md5::digest(serde_json::json!([self.id, step.key()]).to_string()).into())
                .into_uuid();
        let random = RefCell::new(fastrand::Rng::with_seed(id.as_u64_pair().0));
        let source = (&*scope.instance.definition.file, activity.name.as_str());
        let evaluator = Evaluator {
            scope,
            secrets: &self.secrets,
            now: step.start,
            random: &random,
            source,
            own: None,
            lenient: None,
        };
        step.attempts = 1;
        // A loop keeps its items, and a branch that has not failed its choice, so that each step is that of its record.
        let recorded = past
            .map(|past| &past.input)
            .filter(|input| kind.holds_activities() && !input.is_null() && !secrets::is_hidden(input));
        let input = match recorded
            .filter(|_| kind == Kind::ForEach || past.is_some_and(|past| past.status != Status::Failed))
        {
            Some(recorded) => recorded.clone(),
            None => evaluator.resolve(&super::control::eager_settings(activity))?,
        };
        step.input = match kind {
            _ if policy["secureInput"].flag(false) => Secrets::nothing(),
            Kind::Web => self.secrets.hidden_request(&input),
            _ => self.secrets.hidden(&input),
        };
        if kind.writes()
            && position.is_in_order
            && past.is_none_or(|past| past.rows != Some(0))
            && self.past.is_overtaken(step, &step.input)
        {
            let message = format!(
                "The run cannot be resumed at '{}', since a later pass of its loop has done the same already.",
                step.name
            );
            return Err(self.refuse_to_resume(message));
        }
        self.go_on(position.deadline)?;
        self.record(step, kind.writes())?;
        self.monitor.started(step);
        self.is_live.fetch_or(kind.writes(), Ordering::Relaxed);
        let policy = evaluator.resolve(policy)?;
        let (retries, pause) = (
            policy["retry"].count("retry")?.unwrap_or(0),
            policy["retryIntervalInSeconds"].count("retryIntervalInSeconds")?,
        );
        let timeout = match kind {
            Kind::Until => Some(timespan(&input["timeout"])?.unwrap_or(7 * 24 * HOUR)),
            _ => timespan(&policy["timeout"])?.or(activities::is_work(kind).then_some(12 * HOUR)),
        };
        let is_settled = position.is_settled || past.is_some_and(|past| past.status == Status::Succeeded);
        loop {
            let deadline = timeout.map(|timeout| Instant::now() + timeout).into_iter().chain(position.deadline).min();
            let mut own = position.clone();
            own.within.push(step.name.clone());
            let turn = Turn {
                activity,
                scope,
                position: Position { deadline, is_settled, ..own },
                evaluator,
                step,
                id,
                inner: RefCell::default(),
            };
            let outcome =
                if activities::is_work(kind) { self.work(&turn, &input) } else { self.control(&turn, &input) };
            *inner = turn.inner.take();
            match outcome {
                Err(error)
                    if step.attempts <= retries && !self.is_stopped() && error.reason() != "Pqfold.Unsupported" =>
                {
                    let (pause, name) = (pause.unwrap_or(30), &step.name);
                    self.warn(&Error::new(
                        error.reason(),
                        format!("'{name}' failed, and is tried again in {pause} s: {}", error.message()),
                    ));
                    self.sleep(Duration::from_secs(pause as u64), position.deadline)?;
                    step.attempts += 1;
                }
                Ok(done)
                    if matches!(kind, Kind::Lookup | Kind::GetMetadata)
                        && past.and_then(|past| past.withheld).is_some_and(|it| it != checksum(&done.output)) =>
                {
                    let message = format!(
                        "The run cannot be resumed: the output of '{}' held a secret and was not recorded, and is now another.",
                        step.name
                    );
                    return Err(self.refuse_to_resume(message));
                }
                outcome => return outcome,
            }
        }
    }

    fn refuse_to_resume(&self, why: String) -> Error {
        self.halt.lock().get_or_insert(Error::config(why).with_hint("start a new run, with --fresh")).clone()
    }

    /// On a thread of its own, since it may be waiting for something that never answers.
    fn work(&self, turn: &Turn, input: &Json) -> Result<Done> {
        let (stop, rows) = (Arc::new(OnceLock::<Error>::new()), Arc::new(AtomicUsize::new(0)));
        let (asked, deadline, (sender, receiver)) = (stop.clone(), turn.position.deadline, mpsc::channel());
        let work = Work {
            stores: self.stores.clone(),
            name: turn.step.name.clone(),
            id: turn.id.to_string(),
            go_on: Arc::new(move || asked.get().cloned().map_or(Ok(()), Err)),
            rows: rows.clone(),
            folder: self.history.folder.clone(),
        };
        let (kind, input) = (turn.activity.kind, input.clone());
        thread::Builder::new().stack_size(16 << 20).spawn(move || sender.send(work.perform(kind, &input)).ok())?;
        loop {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => self.monitor.progress(turn.step, rows.load(Ordering::Relaxed)),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::new("Pqfold.Bug", "pqfold failed on a fault of its own."));
                }
            }
            if let Err(error) = self.go_on(deadline) {
                stop.get_or_init(|| error.clone());
                return receiver.recv_timeout(GRACE).ok().and_then(Result::ok).ok_or(error);
            }
        }
    }
}
