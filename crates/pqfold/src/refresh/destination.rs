//! Where a query is written, and how, whether an export or the config says so.

use std::path::PathBuf;

pub use pqfold_connectors::destination::SchemaChange;
use pqfold_connectors::sql::SqlConnection;
use pqfold_connectors::store::Location;
use pqfold_connectors::write::FileFormat;
use serde::Deserialize;

use crate::output::Format;

#[derive(Clone)]
pub struct Destination {
    pub target: Target,
    pub mode: Mode,
    /// The columns by which a merge matches rows, under their names in the destination.
    pub key: Vec<String>,
    pub schema: SchemaChange,
    /// Whether a missing table is created. Otherwise it is an error.
    pub may_create: bool,
    /// Picks and renames the query's columns. The table's other columns get null. `None` writes every column.
    pub mappings: Option<Vec<Mapping>>,
    /// Makes `Mode::Replace` replace only the periods that have changed.
    pub incremental: Option<Incremental>,
    /// The partition columns of a new Delta table.
    pub partition_by: Vec<String>,
    /// The CSV file that takes the rows that cannot be written. Without one, such a row stops the write.
    pub rejects: Option<PathBuf>,
}

impl Destination {
    /// Writes every column, creates the table if it is missing, and never changes its columns.
    pub fn new(target: Target, mode: Mode) -> Self {
        Self {
            target,
            mode,
            key: Vec::new(),
            schema: SchemaChange::Fixed,
            may_create: true,
            mappings: None,
            incremental: None,
            partition_by: Vec::new(),
            rejects: None,
        }
    }
}

#[derive(Clone)]
pub enum Target {
    Delta(Location),
    Sql {
        /// The database's name in reports.
        database: String,
        connection: SqlConnection,
        /// By default, the database's own default.
        schema: Option<String>,
        table: String,
    },
    File {
        location: Location,
        format: FileFormat,
    },
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Delta(location) | Self::File { location, .. } => location.fmt(f),
            Self::Sql { database, schema: Some(schema), table, .. } => write!(f, "{database}: {schema}.{table}"),
            Self::Sql { database, table, .. } => write!(f, "{database}: {table}"),
        }
    }
}

/// The format that the extension of a file's name stands for.
pub fn file_format(name: &str) -> Option<FileFormat> {
    Format::of_file(name.as_ref())?.of_destination()
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Append,
    Replace,
    Merge,
}

#[derive(Clone)]
pub struct Mapping {
    pub source: String,
    pub destination: String,
}

/// Fabric's `IncrementalRefreshSettings`. The columns are the query's.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Incremental {
    pub filter_column: String,
    pub window_size: u32,
    pub window_unit: Period,
    pub bucket_unit: Period,
    /// A bucket is loaded again when this column's greatest value in it changes.
    pub bookmark_column: String,
    #[serde(default)]
    pub only_concluded_periods: bool,
    #[serde(default)]
    pub require_fold: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Day,
    Week,
    Month,
    Quarter,
    Year,
}
