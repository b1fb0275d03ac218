//! Runs the jobs: several at a time, each after those that it depends on, and again if another writer came first.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use pqfold_connectors::Sent;
use pqfold_connectors::destination::{Change, Load, Mark, Spool, Status, Written};
use pqfold_eval::{Error, Result, Table};

use super::attempt::Attempt;
use super::destination::Mode;
use super::jobs::Job;
use super::order::Order;
use super::prepare::Prepared;
use super::{Monitor, Refresh, Refreshed};
use crate::session::guarded;
use crate::{Project, Session};

/// Each attempt that is overtaken means that another writer succeeded.
pub const ATTEMPTS: usize = 25;
/// Most of a query's time is spent waiting for its source, so this does not depend on the cores.
const QUERIES_AT_ONCE: usize = 4;

pub struct Run<'a> {
    project: &'a Project,
    jobs: &'a [Job],
    refresh: &'a Refresh,
    monitor: &'a dyn Monitor,
    attempts: AtomicUsize,
}

/// A job's query in one attempt. There is none if a run with this id has written it.
type Evaluated = Result<Option<Prepared>>;

struct Finished {
    attempt: Arc<Attempt>,
    evaluated: Evaluated,
    outcome: Result<Written>,
    warnings: Vec<Error>,
    elapsed: Duration,
}

impl<'a> Run<'a> {
    pub fn new(project: &'a Project, jobs: &'a [Job], refresh: &'a Refresh, monitor: &'a dyn Monitor) -> Self {
        Self { project, jobs, refresh, monitor, attempts: AtomicUsize::new(1) }
    }

    /// Every query is evaluated before any is written, so that all watermarks are those from before the run.
    pub fn write_all(&self, session: Session) -> Vec<Refreshed> {
        let (started, first) = (Instant::now(), Attempt::new(session, self.jobs, 0, !self.refresh.dry_run));
        let opening = started.elapsed();
        let threads = if first.session.has_cycle() { 1 } else { QUERIES_AT_ONCE };
        let mut evaluated = self.for_each_job(threads, &Vec::from_iter(0..self.jobs.len()), |job, _| {
            let started = Instant::now();
            (guarded(|| self.evaluate(job, &first)), opening + started.elapsed())
        });
        self.share(evaluated.iter_mut().map(|(evaluated, _)| evaluated));
        let prepared: Vec<_> = evaluated.iter().map(|(evaluated, _)| evaluated.as_ref().ok()?.as_ref()).collect();
        let order = self.order(&first, &prepared);
        let sequence = order.sequence(0..self.jobs.len());
        let finished = self.for_each_job(threads, &sequence, |job, done: &[OnceLock<Finished>]| {
            let before: Vec<_> = order.after[job].iter().map(|&earlier| (earlier, done[earlier].wait())).collect();
            let (started, (evaluated, elapsed)) = (Instant::now(), evaluated[job].clone());
            let (mut attempt, mut evaluated) = (first.clone(), evaluated);
            let outcome = guarded(|| {
                let mut followers = order.followers[job].iter().filter_map(|&other| Some((other, prepared[other]?)));
                followers.try_for_each(|(follower, prepared)| self.rehearse(job, follower, &first, prepared))?;
                self.write(job, &before, &mut attempt, &mut evaluated)
            });
            self.monitor.finished(&self.jobs[job].query);
            let warnings = attempt.session.take_warnings();
            Finished { attempt, evaluated, outcome, warnings, elapsed: elapsed + started.elapsed() }
        });
        self.jobs.iter().zip(finished).map(|(job, finished)| self.report(job, finished)).collect()
    }

    /// A run does not know which query read what. So a job counts as following another if only the other's destination
    /// was read, and both filter by one value from a query that is not a parameter.
    fn order(&self, attempt: &Attempt, prepared: &[Option<&Prepared>]) -> Order {
        let was_read = |job: usize| attempt.sink(job).is_ok_and(|sink| sink.was_read(&attempt.sent()));
        let was_read = Vec::from_iter((0..self.jobs.len()).map(was_read));
        let watermarks = |job: usize| prepared[job].map_or(&[][..], |prepared| &prepared.watermarks);
        Order::new(self.jobs.iter().map(|job| job.after.clone()).collect(), |job, owner| {
            was_read[owner] && !was_read[job] && watermarks(job).iter().any(|name| watermarks(owner).contains(name))
        })
    }

    /// Checks a follower's rows before `owner` moves the watermark past them.
    fn rehearse(&self, owner: usize, follower: usize, attempt: &Attempt, prepared: &Prepared) -> Result<()> {
        let (owner, query) = (&self.jobs[owner].query, &self.jobs[follower].query);
        self.load(follower, attempt, prepared, &|| Ok(false), true).map(drop).map_err(|error| {
            let why = format!("'{owner}' was not written, as '{query}' follows its watermark and would lose rows");
            attempt.session.locate(query, error).with_note(why)
        })
    }

    /// Jobs start in the order of `sequence`, so `work` can wait for the result of an earlier one.
    fn for_each_job<T: Send + Sync>(
        &self,
        threads: usize,
        sequence: &[usize],
        work: impl Fn(usize, &[OnceLock<T>]) -> T + Sync,
    ) -> Vec<T> {
        let (next, results) = (AtomicUsize::new(0), Vec::from_iter(self.jobs.iter().map(|_| OnceLock::new())));
        let work_on = || {
            while let Some(&job) = sequence.get(next.fetch_add(1, Ordering::Relaxed)) {
                results[job].get_or_init(|| work(job, &results));
            }
        };
        thread::scope(|scope| {
            (1..threads.min(self.jobs.len())).for_each(|_| _ = scope.spawn(work_on));
            work_on();
        });
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    fn progress(&self, job: usize, attempt: &Attempt, rows: usize) -> Result<()> {
        attempt.session.check()?;
        self.monitor.progress(&self.jobs[job].query, rows);
        match self.monitor.is_stopped() {
            true => Err(Error::cancelled("The refresh was stopped before this query was written.")),
            false => Ok(()),
        }
    }

    fn evaluate(&self, job: usize, attempt: &Attempt) -> Evaluated {
        self.progress(job, attempt, 0)?;
        attempt.sink(job)?;
        (!self.is_already_run(job, attempt)?).then(|| attempt.prepare(&self.jobs[job].query)).transpose()
    }

    fn is_already_run(&self, job: usize, attempt: &Attempt) -> Result<bool> {
        let Some(id) = self.refresh.run_id.as_ref().filter(|_| !self.refresh.force) else { return Ok(false) };
        Ok(attempt.sink(job)?.marks(&[Mark::run(&self.jobs[job].query, id)])?[0].is_some())
    }

    /// An incremental refresh has filters still to come, so it reads for itself.
    fn share<'e>(&self, evaluated: impl Iterator<Item = &'e mut Evaluated>) {
        let is_whole = |job: &Job| job.destination().is_ok_and(|destination| destination.incremental.is_none());
        let prepared = evaluated.zip(self.jobs).filter(|(_, job)| is_whole(job));
        let plans: Vec<&mut Table> =
            prepared.filter_map(|(it, _)| Some(&mut it.as_mut().ok()?.as_mut()?.rows)).collect();
        if plans.len() > 1 {
            let shared = Table::share(&Vec::from_iter(plans.iter().map(|plan| Table::clone(plan))), Spool::keep);
            plans.into_iter().zip(shared).for_each(|(plan, shared)| *plan = shared);
        }
    }

    fn start_again(&self) -> Result<Arc<Attempt>> {
        Ok(Attempt::new(self.project.start()?, self.jobs, self.attempts.fetch_add(1, Ordering::Relaxed), false))
    }

    /// Leaves in `attempt` and `evaluated` what it used last.
    fn write(
        &self,
        job: usize,
        before: &[(usize, &Finished)],
        attempt: &mut Arc<Attempt>,
        evaluated: &mut Evaluated,
    ) -> Result<Written> {
        for (earlier, finished) in before {
            // It may take its rows from a watermark that the other has now not moved.
            if finished.outcome.is_err() {
                let message = format!(
                    "The query '{}' was not written, as '{}' failed.",
                    self.jobs[job].query, self.jobs[*earlier].query
                );
                return Err(evaluated.clone().err().unwrap_or_else(|| Error::new("Pqfold.Skipped", message)));
            }
            if finished.attempt.number > attempt.number {
                *attempt = finished.attempt.clone();
            }
        }
        let mut evaluated_in = 0;
        for _ in 0..ATTEMPTS {
            if std::mem::replace(&mut evaluated_in, attempt.number) != attempt.number {
                *evaluated = self.evaluate(job, attempt);
            }
            let Some(prepared) = evaluated.clone()? else {
                return Ok(Written::nothing(Status::AlreadyRun, attempt.sink(job)?.version()));
            };
            let known = OnceCell::new();
            let reads_destination = || known.get_or_init(|| self.reads_destination(job, attempt, &prepared)).clone();
            let written = self.load(job, attempt, &prepared, &reads_destination, self.refresh.dry_run);
            if let Some(written) = written.map_err(|error| attempt.session.locate(&self.jobs[job].query, error))? {
                return Ok(written);
            }
            // Evaluated again, it would see the watermarks that the jobs before it have moved, and lose its rows.
            if !before.is_empty() && !reads_destination()? {
                attempt.sink(job)?.catch_up()?;
                *evaluated = Ok((!self.is_already_run(job, attempt)?).then_some(prepared));
            } else {
                thread::sleep(Duration::from_millis(fastrand::u64(..20)));
                *attempt = self.start_again()?;
            }
        }
        Err(overtaken())
    }

    /// A run does not know which query read what, so in doubt this one is evaluated alone.
    fn reads_destination(&self, job: usize, attempt: &Attempt, prepared: &Prepared) -> Result<bool> {
        let was_read = attempt.sink(job)?.was_read(&prepared.sent);
        if self.jobs.len() == 1 || !was_read {
            return Ok(was_read);
        }
        let alone = self.start_again()?;
        let prepared = alone.prepare(&self.jobs[job].query)?;
        Ok(alone.sink(job)?.was_read(&prepared.sent))
    }

    fn load(
        &self,
        job: usize,
        attempt: &Attempt,
        prepared: &Prepared,
        reads_destination: &dyn Fn() -> Result<bool>,
        dry_run: bool,
    ) -> Result<Option<Written>> {
        let (query, destination, sink) = (&self.jobs[job].query, self.jobs[job].destination()?, attempt.sink(job)?);
        let Refresh { force, run_id, .. } = self.refresh;
        self.progress(job, attempt, 0)?;
        let (rows, change, marks) = match (&destination.incremental, destination.mode) {
            (Some(incremental), _) => match incremental.changed(query, &prepared.rows, destination, sink, *force)? {
                Some(changed) => (changed.rows, changed.change, changed.marks),
                None => return Ok(Some(Written::nothing(Status::Unchanged, sink.version()))),
            },
            (_, Mode::Append) => (prepared.rows.clone(), Change::Append, Vec::new()),
            (_, Mode::Replace) => (prepared.rows.clone(), Change::Replace, Vec::new()),
            (_, Mode::Merge) => (prepared.rows.clone(), Change::Merge(destination.key.clone()), Vec::new()),
        };
        let scalars = attempt.session.shown_scalars(query, &prepared.filter_values);
        sink.write(&Load {
            query,
            rows: destination.columns_of(&rows)?,
            change,
            schema: destination.schema,
            may_create: destination.may_create,
            fills_with_null: destination.mappings.is_some(),
            partition_by: &destination.partition_by,
            rejects: destination.rejects.as_deref(),
            run_id: run_id.as_deref(),
            force: *force,
            dry_run,
            filter_values: &prepared.filter_values,
            reads_destination,
            values: scalars.into_iter().map(|(name, value)| Ok((name, value.to_m()?))).collect::<Result<_>>()?,
            marks,
            progress: &|rows| self.progress(job, attempt, rows),
        })
    }

    fn report(&self, job: &Job, finished: Finished) -> Refreshed {
        let Finished { attempt, evaluated, outcome, mut warnings, elapsed } = finished;
        let prepared = evaluated.ok().flatten();
        if let Ok(written) = &outcome {
            let null_filters = prepared.iter().flat_map(|prepared| prepared.null_filters.iter().cloned());
            let is_cause = |(warning, is_certain)| (is_certain || written.rows == 0).then_some(warning);
            warnings.extend(null_filters.filter_map(is_cause).chain(written.warning.clone()));
        }
        let filter_values = prepared.as_ref().map_or(&[][..], |prepared| &prepared.filter_values);
        let scalars = attempt.session.shown_scalars(&job.query, filter_values);
        let sent = self.sent_for(prepared.as_ref(), attempt.sent());
        Refreshed { query: job.query.clone(), destination: job.place(), outcome, scalars, sent, warnings, elapsed }
    }

    /// Jobs run at the same time, so a job's statements are known only by being in its plan.
    fn sent_for(&self, prepared: Option<&Prepared>, mut sent: Vec<Sent>) -> Vec<Sent> {
        if self.jobs.len() > 1 && !sent.is_empty() {
            let scans = prepared.and_then(|prepared| prepared.rows.explain().ok()).unwrap_or_default().scans;
            let planned: Vec<_> = scans.into_iter().filter_map(|scan| scan.statement).collect();
            sent.retain(|sent| planned.iter().any(|own| format!("{own:?}") == format!("{:?}", sent.statement)));
        }
        sent
    }
}

pub fn overtaken() -> Error {
    Error::data_source(format!("Other writers changed the destination during each of {ATTEMPTS} attempts."))
        .with_hint("nothing was written; run again when they are done")
}

impl Session {
    fn locate(&self, query: &str, error: Error) -> Error {
        self.query(query).map_or(error.clone(), |query| error.at(&query.place))
    }

    /// Two threads that enter a cycle of queries at different ends would wait for each other.
    fn has_cycle(&self) -> bool {
        let mut is_done = vec![false; self.program.queries.len()];
        self.program.upstream(&Vec::from_iter(0..is_done.len())).into_iter().any(|at| {
            is_done[at] = true;
            self.program.queries[at].uses.iter().any(|&used| !is_done[used])
        })
    }
}
