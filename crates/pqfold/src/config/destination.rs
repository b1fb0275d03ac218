//! The keys that say where a query is written. Each is optional, as they may only adjust an export's destination.

use std::path::{Path, PathBuf};

use pqfold_connectors::Connections;
use pqfold_connectors::store::Location;
use pqfold_connectors::write::FileFormat;
use pqfold_eval::{Error, Result, suggest};
use serde::Deserialize;

use crate::refresh::destination::{self, Incremental, Mapping, Mode, SchemaChange, Target};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Destination {
    delta: Option<String>,
    file: Option<String>,
    /// The name of a database in the config.
    sql: Option<String>,
    table: Option<String>,
    mode: Option<Mode>,
    key: Option<Vec<String>>,
    schema: Option<SchemaChange>,
    create: Option<bool>,
    /// The query's names, and the destination's.
    columns: Option<Vec<(String, String)>>,
    partition_by: Option<Vec<String>>,
    rejects: Option<PathBuf>,
    incremental: Option<Incremental>,
    delimiter: Option<String>,
    code_page: Option<u16>,
    byte_order_mark: Option<bool>,
    header: Option<bool>,
    #[serde(skip)]
    folder: PathBuf,
}

impl Destination {
    pub fn resolve(self, folder: &Path) -> Result<Self> {
        match [&self.delta, &self.file, &self.sql].into_iter().flatten().count() {
            2.. => Err(Error::config("A destination takes only one of `delta`, `sql` and `file`.")),
            _ if self.table.is_some() && self.sql.is_none() => {
                Err(Error::config("A `table` needs the `sql` database that it is in."))
            }
            _ => Ok(Self { folder: folder.into(), ..self }),
        }
    }

    /// Where `query` goes, if the config says.
    pub fn target(&self, query: &str, connections: &Connections) -> Result<Option<Target>> {
        let locate = |text: &str| match text.trim() {
            "" => Err(Error::config("The destination's path is empty.")),
            _ => Location::parse(text, &self.folder),
        };
        Ok(Some(match (&self.delta, &self.file, &self.sql) {
            (Some(folder), ..) => Target::Delta(locate(folder)?),
            (_, Some(file), _) => {
                let unknown = || Error::config("The `file` must end in .csv, .parquet or .xlsx.");
                Target::File { location: locate(file)?, format: destination::file_format(file).ok_or_else(unknown)? }
            }
            (.., Some(database)) => {
                let databases = connections.sql.iter().map(|(name, connection)| (name.as_str(), connection));
                let warehouses = connections.fabric.warehouses.iter().map(|it| (it.name.as_str(), &it.target));
                let databases: Vec<_> = databases.chain(warehouses).collect();
                let found = databases.iter().find(|(name, _)| name.to_lowercase() == database.to_lowercase());
                let (database, connection) = found.ok_or_else(|| {
                    Error::config(format!("The config has no database '{database}'.")).with_hint(suggest::among(
                        database,
                        "databases",
                        databases.iter().map(|(name, _)| *name),
                    ))
                })?;
                let (schema, table) = match self.table.as_deref().map(|table| (table.split_once('.'), table)) {
                    Some((Some((schema, table)), _)) => (Some(schema.into()), table),
                    Some((None, table)) => (None, table),
                    None => (None, query),
                };
                Target::Sql {
                    database: database.to_string(),
                    connection: (*connection).clone(),
                    schema,
                    table: table.into(),
                }
            }
            _ => return Ok(None),
        }))
    }

    /// `base` with whatever is set here.
    pub fn adjust(&self, mut base: destination::Destination) -> Result<destination::Destination> {
        fn set<T: Clone>(setting: &mut T, given: &Option<T>) {
            given.iter().for_each(|given| *setting = given.clone());
        }
        if self.incremental.is_some() {
            (base.incremental, base.mode) = (self.incremental.clone(), Mode::Replace);
        }
        set(&mut base.mode, &self.mode);
        if base.schema == SchemaChange::Dynamic && (base.mode != Mode::Replace || base.incremental.is_some()) {
            base.schema = SchemaChange::Fixed;
        }
        set(&mut base.schema, &self.schema);
        set(&mut base.key, &self.key);
        set(&mut base.may_create, &self.create);
        set(&mut base.partition_by, &self.partition_by);
        base.rejects = self.rejects.as_ref().map(|file| self.folder.join(file));
        if let Some(columns) = self.columns.clone() {
            base.mappings =
                Some(columns.into_iter().map(|(source, destination)| Mapping { source, destination }).collect());
        }
        let Self { delimiter, code_page, byte_order_mark, header, .. } = self;
        if let Target::File { format: FileFormat::Csv(csv), .. } = &mut base.target {
            set(&mut csv.delimiter, delimiter);
            csv.code_page = code_page.map(i32::from).or(csv.code_page);
            set(&mut csv.byte_order_mark, byte_order_mark);
            set(&mut csv.header, header);
        } else if delimiter.is_some() || code_page.is_some() || byte_order_mark.is_some() || header.is_some() {
            return Err(Error::config(
                "Only a CSV file has a `delimiter`, `code_page`, `byte_order_mark` or `header`.",
            ));
        }
        Ok(base)
    }
}
