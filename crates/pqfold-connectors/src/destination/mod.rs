//! What every kind of destination shares.

mod columns;
mod feed;
mod file;
mod keys;
mod marks;
mod rejects;
mod table;

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{DateTime, Utc};
use pqfold_eval::{Error, Result, Table, Value};
use serde::{Deserialize, Serialize};

pub(crate) use columns::{Matched, position};
pub use feed::{Feed, Misfit};
pub use file::FileSink;
pub(crate) use keys::Keys;
pub(crate) use marks::Fingerprint;
pub use marks::{Mark, hash_of};
pub use pqfold_engine::Spool;
pub use table::{SqlPlace, SqlSink};

use crate::Sent;

/// A table or a file, as it was when a run began.
pub trait Sink: Send + Sync {
    /// A missing table has no marks.
    fn marks(&self, marks: &[Mark]) -> Result<Vec<Option<i64>>>;

    /// The version that the next write follows, if the destination has one.
    fn version(&self) -> Option<u64>;

    /// Whether a script of the run, which has `sent` these statements, may have read it.
    fn was_read(&self, sent: &[Sent]) -> bool;

    /// Writes all or nothing. `None` means that another writer came first, so what the query read may be out of date.
    fn write(&self, load: &Load) -> Result<Option<Written>>;

    /// Lets the next write follow whatever others have written.
    fn catch_up(&self) -> Result<()>;

    /// The last writes, newest first.
    fn history(&self, most: usize) -> Result<Vec<Entry>>;
}

/// One query's rows, and how to write them.
pub struct Load<'a> {
    pub query: &'a str,
    pub rows: Table,
    pub change: Change,
    pub schema: SchemaChange,
    pub may_create: bool,
    /// Whether the table's columns that the query lacks get null.
    pub fills_with_null: bool,
    pub partition_by: &'a [String],
    pub rejects: Option<&'a Path>,
    pub run_id: Option<&'a str>,
    /// Appends even if the last append had the same filter values and rows.
    pub force: bool,
    /// Reads and checks every row, and writes nothing.
    pub dry_run: bool,
    /// What the query's filters take from other queries. Unless the query reads its destination, nothing but these
    /// stops a second run from appending the same rows again.
    pub filter_values: &'a [Value],
    pub reads_destination: &'a dyn Fn() -> Result<bool>,
    /// The scalar queries that the query used, in M, for the history.
    pub values: BTreeMap<String, String>,
    /// To be set with the write.
    pub marks: Vec<(Mark, i64)>,
    /// Is told how many rows have been read. An error from it stops the write.
    pub progress: &'a dyn Fn(usize) -> Result<()>,
}

#[derive(Clone)]
pub enum Change {
    Append,
    Replace,
    /// Replaces the rows that have the same values in these columns, and adds the others.
    Merge(Vec<String>),
    /// Replaces the rows whose `column` is from the first of a pair up to, but not including, the second.
    ReplaceRanges {
        column: String,
        ranges: Vec<(Value, Value)>,
    },
}

impl Change {
    /// Whether there is anything to do when the query has no rows.
    pub(crate) fn deletes_unasked(&self) -> bool {
        matches!(self, Self::Replace | Self::ReplaceRanges { .. })
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Append => Status::Appended,
            Self::Replace | Self::ReplaceRanges { .. } => Status::Replaced,
            Self::Merge(_) => Status::Merged,
        }
    }
}

/// What happens when the query's columns are not the table's.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum SchemaChange {
    /// It is an error.
    Fixed,
    /// New columns are added to the table.
    Evolve,
    /// A replace gives the table the query's columns.
    Dynamic,
}

/// What a refresh did to a destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The rows were added.
    Appended,
    /// The rows took the place of those that were there.
    Replaced,
    /// The rows were added, or took the place of those with their keys.
    Merged,
    /// The query had no rows to add.
    NoRows,
    /// The table already has what a merge or an incremental refresh would give it.
    Unchanged,
    /// The last append had the same filter values and the same rows.
    AlreadyLoaded,
    /// A run with this id has written the destination.
    AlreadyRun,
    /// The rows would have been written.
    DryRun,
}

impl Status {
    /// As reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Appended => "appended",
            Self::Replaced => "replaced",
            Self::Merged => "merged",
            Self::NoRows => "no-rows",
            Self::Unchanged => "unchanged",
            Self::AlreadyLoaded => "already-loaded",
            Self::AlreadyRun => "already-run",
            Self::DryRun => "dry-run",
        }
    }
}

/// The outcome of a write that did not fail.
#[derive(Clone, Debug)]
pub struct Written {
    /// What was done.
    pub status: Status,
    /// How many rows were written, or would be in a dry run.
    pub rows: usize,
    /// How many rows went to the reject file.
    pub rejected: usize,
    /// The table's version afterwards.
    pub version: Option<u64>,
    /// What failed after the commit, and so did not undo it.
    pub warning: Option<Error>,
}

impl Written {
    /// The outcome when no row was written.
    pub fn nothing(status: Status, version: Option<u64>) -> Self {
        Self { status, rows: 0, rejected: 0, version, warning: None }
    }
}

/// One write in a destination's history.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The table's version after it.
    pub version: u64,
    /// When it was committed, if that is known.
    pub time: Option<DateTime<Utc>>,
    /// For another program's write, this has only the operation, and perhaps the rows.
    pub note: Note,
}

/// What pqfold stores of a write.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Note {
    /// The version of this format.
    pub format: u32,
    /// Tells a writer its own commit from another's.
    pub id: String,
    /// Such as `appended`.
    pub operation: String,
    /// The query that was written.
    pub query: Option<String>,
    /// How many rows were written.
    pub rows: Option<usize>,
    /// How many rows went to the reject file.
    pub rejected: usize,
    /// The id that the run was given.
    pub run_id: Option<String>,
    /// The scalar queries that the query used, in M.
    pub values: BTreeMap<String, String>,
}

impl Note {
    pub(crate) fn new(operation: &str) -> Self {
        Self { format: 1, id: uuid::Uuid::new_v4().to_string(), operation: operation.into(), ..Self::default() }
    }
}

impl Load<'_> {
    pub(crate) fn missing_table(&self, table: impl std::fmt::Display) -> Error {
        Error::data_source(format!("The destination '{table}' does not exist, and may not be created."))
            .with_hint(format!("create the table, or set `create = true` under [destination.{}]", self.config_key()))
    }

    fn config_key(&self) -> serde_json::Value {
        self.query.into()
    }

    /// Whether the table gives up its columns for the query's.
    pub(crate) fn recreates(&self) -> bool {
        self.schema == SchemaChange::Dynamic && matches!(self.change, Change::Replace)
    }
}
