//! Works out which queries are written, where, and after which others.

use pqfold_connectors::access::Purpose;
use pqfold_connectors::store::Location;
use pqfold_eval::{Error, Result, suggest};

use super::destination::{Destination, Mode, SchemaChange, Target};
use crate::{Project, Session};

pub struct Job {
    pub query: String,
    /// An error here fails this job alone.
    pub destination: Result<(Destination, Identity)>,
    /// The earlier jobs whose queries it uses, or that write to the same place.
    pub after: Vec<usize>,
}

/// Is equal for all spellings of a target.
#[derive(Clone, PartialEq)]
pub enum Identity {
    Stored(Location),
    Sql(String),
}

impl Job {
    pub fn destination(&self) -> Result<&Destination> {
        self.destination.as_ref().map(|(destination, _)| destination).map_err(Clone::clone)
    }

    pub fn shares_target_with(&self, other: &Job) -> bool {
        matches!((&self.destination, &other.destination), (Ok((_, own)), Ok((_, other))) if own == other)
    }

    pub fn place(&self) -> String {
        self.destination().map(|destination| destination.target.to_string()).unwrap_or_default()
    }
}

impl Project {
    /// Each comes after those that it depends on.
    pub(super) fn jobs(&self, session: &Session, only: Option<&str>) -> Result<Vec<Job>> {
        only.iter().try_for_each(|name| session.query(name).map(drop))?;
        let (queries, mut jobs) = (&session.program.queries, Vec::<Job>::new());
        for at in session.program.upstream(&Vec::from_iter(0..queries.len())) {
            let query = queries[at].name.as_str();
            let chosen = only.is_none_or(|name| name == query);
            let Some(destination) = chosen.then(|| self.destination(session, query).transpose()).flatten() else {
                continue;
            };
            let destination = destination.and_then(|it| identity(session, &it.target).map(|identity| (it, identity)));
            let mut job = Job { query: query.into(), destination, after: Vec::new() };
            let used = session.program.upstream(&queries[at].uses);
            let is_used = |earlier: &Job| used.iter().any(|&at| queries[at].name.as_str() == earlier.query);
            job.after = (0..jobs.len()).filter(|&at| is_used(&jobs[at]) || job.shares_target_with(&jobs[at])).collect();
            if let Some(earlier) = jobs.iter().find(|earlier| job.shares_target_with(earlier))
                && job.destination()?.mode == Mode::Replace
            {
                let message =
                    format!("The query '{query}' would replace what '{}' writes to {}.", earlier.query, job.place());
                return Err(
                    Error::config(message).with_hint("join the two with Table.Combine, or give each its own table")
                );
            }
            jobs.push(job);
        }
        match jobs.is_empty() {
            true => Err(self.no_destination(only.or(session.outputs().first().copied()).unwrap_or("Query"))),
            false => Ok(jobs),
        }
    }

    fn destination(&self, session: &Session, query: &str) -> Result<Option<Destination>> {
        let Some(configured) = self.config.destinations.get(query) else {
            return session.declared_destination(query)?.map(check).transpose();
        };
        let in_config =
            |error: Error| error.with_note(format!("in {}, [destination.{query}]", self.config.connections.file));
        let target = configured.target(query, &self.config.connections).map_err(in_config)?;
        let base = match (session.declared_destination_at(query, target.clone())?, target) {
            (Some(declared), _) => declared,
            (None, Some(file @ Target::File { .. })) => Destination::new(file, Mode::Replace),
            (None, Some(table)) => Destination::new(table, Mode::Append),
            (None, None) => {
                return Err(in_config(Error::config("The destination needs one of `delta`, `sql` and `file`.")));
            }
        };
        configured.adjust(base).and_then(check).map(Some).map_err(in_config)
    }

    fn no_destination(&self, query: &str) -> Error {
        let near = suggest::closest(query, self.config.destinations.keys().map(String::as_str));
        Error::config(format!("The query '{query}' has no destination.")).with_hint(format!(
            "{}add to {}:\n\n[destination.{}]\ndelta = {}\nmode = \"append\"",
            near.map(|near| format!("'{near}' has one; if that is not meant for it, ")).unwrap_or_default(),
            self.config.connections.file,
            serde_json::Value::from(query),
            serde_json::Value::from(format!("lake/Tables/{query}")),
        ))
    }
}

/// Fails for a target that may not be written.
fn identity(session: &Session, target: &Target) -> Result<Identity> {
    match target {
        Target::Delta(location) | Target::File { location, .. } => {
            session.host.resolved(&session.host.grants.location(location, Purpose::Write)?).map(Identity::Stored)
        }
        Target::Sql { database, connection, schema, table } => {
            session.host.grants.connection(database, Purpose::Write)?;
            let schema = schema.as_deref().filter(|schema| !["dbo", "public"].contains(schema)).unwrap_or_default();
            Ok(Identity::Sql(format!("{} {schema} {table}", connection.address(database)).to_lowercase()))
        }
    }
}

fn check(destination: Destination) -> Result<Destination> {
    let Destination { target, mode, key, schema, incremental, partition_by, .. } = &destination;
    let replaces_all = *mode == Mode::Replace && incremental.is_none();
    let faults = [
        (*mode == Mode::Merge && key.is_empty(), "A merge needs a `key`, such as key = [\"OrderID\"]."),
        (*mode != Mode::Merge && !key.is_empty(), "A `key` is only for mode = \"merge\"."),
        (incremental.is_some() && *mode != Mode::Replace, "An incremental refresh needs mode = \"replace\"."),
        (
            *schema == SchemaChange::Dynamic && !replaces_all,
            "Only a replace of the whole table can have schema = \"dynamic\".",
        ),
        (matches!(target, Target::File { .. }) && !replaces_all, "A file can only be replaced, and as a whole."),
        (!matches!(target, Target::Delta(_)) && !partition_by.is_empty(), "Only a Delta table has `partition_by`."),
    ];
    faults
        .into_iter()
        .find(|(is_fault, _)| *is_fault)
        .map_or(Ok(destination), |(_, message)| Err(Error::config(message)))
}
