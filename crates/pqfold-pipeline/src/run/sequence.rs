//! Runs activities that are side by side, each once those that it waits for are over.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;

use super::Runner;
use super::scope::{Position, Scope};
use crate::export::Activity;
use crate::{Failure, Status};

/// How an activity ended, or several together.
#[derive(Clone, Default)]
pub struct Ended {
    pub status: Status,
    pub failure: Option<Failure>,
    pub has_loaded: bool,
    pub has_loose_end: bool,
}

impl Ended {
    /// For the passes of a loop, of which the first failure counts.
    pub fn and(self, other: Self) -> Self {
        Self {
            status: self.status,
            failure: self.failure.or(other.failure),
            has_loaded: self.has_loaded || other.has_loaded,
            has_loose_end: self.has_loose_end || other.has_loose_end,
        }
    }
}

/// As Data Factory words the failure of a pipeline.
pub fn blame(failure: &Failure) -> String {
    match failure.target.as_str() {
        "" => failure.message.clone(),
        target => format!("Operation on target {target} failed: {}", failure.message),
    }
}

impl Runner<'_> {
    pub(super) fn sequence(&self, activities: &[Activity], scope: &Scope, position: &Position) -> Ended {
        let (mut ended, mut is_started) = (vec![Ended::default(); activities.len()], vec![false; activities.len()]);
        let (sender, receiver) = mpsc::channel();
        thread::scope(|threads| {
            let mut running = 0;
            loop {
                let is_ready = |at: &usize| {
                    !is_started[*at]
                        && activities[*at].after.iter().all(|(it, _)| ended[*it].status != Status::InProgress)
                };
                let ready: Vec<usize> = (0..activities.len()).filter(is_ready).filter(|_| !self.is_stopped()).collect();
                for &at in &ready {
                    let (activity, sender) = (&activities[at], sender.clone());
                    let is_wanted = activity.after.iter().all(|(it, statuses)| statuses.contains(&ended[*it].status));
                    let stands = self.failure_stands(activities, at, position);
                    self.keep_place(activity, position);
                    let work = move || {
                        let run = || self.activity(activity, scope, position, is_wanted, stands);
                        _ = sender.send((at, catch_unwind(AssertUnwindSafe(run))));
                    };
                    if running == 0 && ready.len() == 1 {
                        work()
                    } else {
                        drop(threads.spawn(work))
                    }
                    (is_started[at], running) = (true, running + 1);
                }
                let Some(Ok((at, outcome))) = (running > 0).then(|| receiver.recv()) else { break };
                (ended[at], running) = (outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)), running - 1);
            }
        });
        conclude(activities, &ended)
    }

    /// Activities that start together are listed as the pipeline has them, and not as their threads happen to run.
    fn keep_place(&self, activity: &Activity, position: &Position) {
        let key = (position.within.clone(), activity.name.clone(), position.passes.clone());
        self.steps.lock().entry(key).or_default();
    }

    /// A run that was cut off goes on as it was going. So a failure that it had begun to deal with is not tried again.
    fn failure_stands(&self, activities: &[Activity], at: usize, position: &Position) -> bool {
        let has_begun = |other: &Activity| {
            let step = self.past.step(&(position.within.clone(), other.name.clone(), position.passes.clone()));
            other.after.iter().any(|(it, _)| *it == at) && step.is_some_and(|step| step.attempts > 0)
        };
        position.is_settled || self.past.was_cut_off && activities.iter().any(has_begun)
    }
}

/// Only the last activities count, and in the place of a skipped one those that it waited for.
fn conclude(activities: &[Activity], ended: &[Ended]) -> Ended {
    let is_last = |at: &usize| activities.iter().all(|other| other.after.iter().all(|(it, _)| it != at));
    let counted = reach(activities, (0..activities.len()).filter(is_last).collect(), |from, _| {
        ended[from].status == Status::Skipped
    });
    let failure = (0..activities.len()).filter(|&at| counted[at]).find_map(|at| ended[at].failure.clone());
    let could_record = |at: usize| activities[at].kind.writes() || activities[at].kind.holds_activities();
    let unfinished =
        Vec::from_iter((0..activities.len()).filter(|&at| ended[at].status != Status::Succeeded && could_record(at)));
    let follows = |_, statuses: &[Status]| statuses.contains(&Status::Succeeded);
    let awaited = unfinished.iter().flat_map(|&at| &activities[at].after).filter(|(_, statuses)| follows(0, statuses));
    let awaited = reach(activities, awaited.map(|(it, _)| *it).collect(), follows);
    let is_loose = |(it, is_awaited): (&Ended, bool)| it.has_loose_end || it.has_loaded && is_awaited;
    Ended {
        status: Status::Succeeded,
        has_loose_end: failure.is_some() && ended.iter().zip(awaited).any(is_loose),
        has_loaded: ended.iter().any(|it| it.has_loaded),
        failure,
    }
}

/// Which activities are among `pending`, or are waited for by those along dependencies that pass `goes_on`.
fn reach(activities: &[Activity], mut pending: Vec<usize>, goes_on: impl Fn(usize, &[Status]) -> bool) -> Vec<bool> {
    let mut is_reached = vec![false; activities.len()];
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut is_reached[at], true) {
            pending.extend(activities[at].after.iter().filter(|(_, statuses)| goes_on(at, statuses)).map(|(it, _)| it));
        }
    }
    is_reached
}
