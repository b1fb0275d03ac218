//! `pqfold.toml`: everything about this machine.

pub mod destination;
mod fabric;
#[cfg_attr(not(all(feature = "delta", feature = "web")), allow(dead_code))]
pub mod pipeline;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pqfold_connectors::fabric::Items;
use pqfold_connectors::sql::Keys as Sql;
use pqfold_connectors::{Connections, store};
use pqfold_eval::{Error, Result};
use serde::Deserialize;

use crate::Options;
use crate::documents::{Export, read_text};
use destination::Destination;

pub const FILE_NAME: &str = "pqfold.toml";

pub struct Config {
    pub culture: Option<String>,
    pub timezone: Option<String>,
    pub connections: Arc<Connections>,
    /// By query name.
    pub destinations: BTreeMap<String, Destination>,
    /// What `Excel.CurrentWorkbook` reads.
    pub workbook: Option<PathBuf>,
    /// The value set that variable libraries use.
    pub value_set: Option<String>,
    /// By library, and then by variable.
    pub variables: BTreeMap<String, toml::Table>,
    pub for_pipelines: pipeline::Mappings,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    culture: Option<String>,
    timezone: Option<String>,
    sql: BTreeMap<String, Sql>,
    paths: BTreeMap<String, PathBuf>,
    destination: BTreeMap<String, Destination>,
    storage: BTreeMap<String, store::AccountKeys>,
    #[cfg(feature = "web")]
    web: BTreeMap<String, pqfold_connectors::web::SiteKeys>,
    workbook: Option<PathBuf>,
    workspaces: Vec<String>,
    value_set: Option<String>,
    variables: BTreeMap<String, toml::Table>,
    lakehouse: BTreeMap<String, fabric::Lakehouse>,
    warehouse: BTreeMap<String, toml::Table>,
    dataflow: BTreeMap<String, fabric::Dataflow>,
    connection: BTreeMap<String, toml::Table>,
    pipeline: BTreeMap<String, fabric::Dataflow>,
    notebook: BTreeMap<String, pipeline::NotebookKeys>,
}

impl Config {
    /// Reads the config that [`Options::config`] means. With none, nothing is mapped.
    pub fn load(options: &Options, export: &Export) -> Result<Self> {
        let searches = options.access.is_all();
        match options.config.clone().or_else(|| searches.then(|| Self::nearest(&export.folder))?) {
            Some(path) => parse(&path)?.resolve(&path, export),
            None if !searches => Self::empty(Path::new("a file that Options::config names"), export),
            None => Self::empty(&export.home().join(FILE_NAME), export),
        }
    }

    /// What an empty file at `path` would give.
    pub fn empty(path: &Path, export: &Export) -> Result<Self> {
        File::default().resolve(path, export)
    }

    pub fn nearest(folder: &Path) -> Option<PathBuf> {
        let real = folder.join(".").canonicalize().unwrap_or_default();
        // As the user spelt it, for as far up as that is the same folder, since reports show paths made from it.
        let mut spelt = folder.ancestors();
        real.ancestors().find_map(|above| {
            let same = spelt.next().filter(|spelt| spelt.join(".").canonicalize().is_ok_and(|spelt| spelt == above));
            Some(same.unwrap_or(above).join(FILE_NAME)).filter(|path| path.is_file())
        })
    }
}

/// The error names the line without quoting it, since a misplaced secret may be on it.
fn parse(path: &Path) -> Result<File> {
    let text = read_text(path)?;
    toml::from_str(&text).map_err(|error| {
        let line =
            error.span().map_or(1, |span| 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
        invalid(&format!("{}, line {line}", path.display()), &error)
    })
}

fn invalid(place: &str, error: &toml::de::Error) -> Error {
    let message = error.message();
    let without_value = message
        .strip_prefix("invalid type: ")
        .and_then(|rest| rest.rsplit_once(", "))
        .map_or(message, |(_, expected)| expected);
    Error::config(format!("{place}: {without_value}"))
        .with_hint("text with backslashes goes in single quotes, and a password in `password_env` or `password_file`")
}

impl File {
    fn resolve(self, path: &Path, export: &Export) -> Result<Config> {
        let (folder, file) = (path.parent().unwrap_or(Path::new("")), path.display().to_string());
        let connection = |(name, sql): (String, Sql)| match sql.resolve(folder) {
            Ok(connection) => Ok((name, connection)),
            Err(error) => Err(error.with_note(format!("in {file}, [sql.\"{name}\"]"))),
        };
        let mut sql: Vec<_> = self.sql.into_iter().map(connection).collect::<Result<_>>()?;
        let for_pipelines = pipeline::Mappings::resolve(self.connection, self.pipeline, self.notebook, path)?;
        sql.extend(fabric::bound_databases(&for_pipelines.connections, export));
        let fabric = Items {
            workspaces: self.workspaces,
            lakehouses: fabric::lakehouses(self.lakehouse, path)?,
            warehouses: fabric::warehouses(self.warehouse, path)?,
            dataflows: fabric::exports("dataflow", self.dataflow, path)?,
        };
        let paths = self.paths.into_iter().map(|(prefix, mapped)| (prefix, folder.join(mapped))).collect();
        let destination = |(name, destination): (String, Destination)| match destination.resolve(folder) {
            Ok(destination) => Ok((name, destination)),
            Err(error) => Err(error.with_note(format!("in {file}, [destination.{name}]"))),
        };
        let destinations = self.destination.into_iter().map(destination).collect::<Result<_>>()?;
        let in_file = |error: Error| error.with_note(format!("in {file}"));
        let connections = Arc::new(Connections {
            sql,
            paths,
            storage: store::Accounts::resolve(self.storage, folder).map_err(in_file)?,
            #[cfg(feature = "web")]
            web: pqfold_connectors::web::Sites::resolve(self.web, folder).map_err(in_file)?,
            fabric,
            file,
        });
        Ok(Config {
            culture: self.culture,
            timezone: self.timezone,
            connections,
            destinations,
            workbook: self.workbook.map(|workbook| folder.join(workbook)),
            value_set: self.value_set,
            variables: self.variables,
            for_pipelines,
        })
    }
}
