//! The tables that map what pipelines name: connections, other pipelines and notebooks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pqfold_connectors::fabric::Mapped;
use pqfold_connectors::sql::SqlConnection;
use pqfold_connectors::store::Location;
use pqfold_eval::{Error, Result};
use serde::Deserialize;
use toml::Table;

use super::Sql;
use super::fabric::{Dataflow, exports, ids, mapped, typed};

pub struct Mappings {
    pub connections: Vec<Mapped<Place>>,
    pub pipelines: Vec<Mapped<Option<PathBuf>>>,
    pub notebooks: Vec<Mapped<Notebook>>,
}

#[derive(Clone)]
pub enum Place {
    Database(SqlConnection),
    /// It serves as a lakehouse too.
    Folder(Location),
    Site(String),
}

/// What the config runs in the place of a Spark notebook.
#[derive(Clone, Debug)]
pub enum Notebook {
    /// M that has a destination.
    Queries(PathBuf),
    /// A program, which is run without a shell.
    Command {
        /// The program and its arguments.
        words: Vec<String>,
        /// The config's folder.
        folder: PathBuf,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NotebookKeys {
    #[serde(default)]
    ids: Vec<String>,
    path: Option<PathBuf>,
    command: Option<Vec<String>>,
}

impl Mappings {
    pub fn resolve(
        connections: BTreeMap<String, Table>,
        pipelines: BTreeMap<String, Dataflow>,
        notebooks: BTreeMap<String, NotebookKeys>,
        file: &Path,
    ) -> Result<Self> {
        Ok(Self {
            connections: mapped("connection", connections, file, |mut keys, folder| {
                Ok((ids(&mut keys)?, place(keys, folder)?))
            })?,
            pipelines: exports("pipeline", pipelines, file)?,
            notebooks: mapped("notebook", notebooks, file, notebook)?,
        })
    }
}

fn place(keys: Table, folder: &Path) -> Result<Place> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Folder {
        path: String,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Site {
        url: String,
    }
    let is_site = keys.get("url").and_then(toml::Value::as_str).is_some_and(|url| url.starts_with("http"));
    Ok(match (keys.contains_key("path"), is_site) {
        (true, _) => Place::Folder(Location::parse(&typed::<Folder>(keys.into())?.path, folder)?),
        (_, true) => Place::Site(typed::<Site>(keys.into())?.url),
        _ => Place::Database(typed::<Sql>(keys.into())?.resolve(folder)?),
    })
}

fn notebook(NotebookKeys { ids, path, command }: NotebookKeys, folder: &Path) -> Result<(Vec<String>, Notebook)> {
    match (path, command) {
        (Some(path), None) => Ok((ids, Notebook::Queries(folder.join(path)))),
        (None, Some(words)) if !words.is_empty() => Ok((ids, Notebook::Command { words, folder: folder.join(".") })),
        _ => Err(Error::config("A notebook needs one of `path` and `command`.")
            .with_hint("write path = \"Log.pq\", or command = [\"python3\", \"log.py\"]")),
    }
}
