//! The tables that map Fabric's items and connections.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pqfold_connectors::fabric::{self, Mapped, same_id, toml_key};
use pqfold_connectors::sql::SqlConnection;
use pqfold_connectors::store::Location;
use pqfold_eval::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Table;

use super::pipeline::Place;
use super::{Sql, invalid};
use crate::documents::Export;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lakehouse {
    #[serde(default)]
    ids: Vec<String>,
    path: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataflow {
    #[serde(default)]
    ids: Vec<String>,
    path: Option<PathBuf>,
}

/// Resolves each table of a section, given the config's folder, to its ids and its target.
pub fn mapped<K, T>(
    section: &str,
    tables: BTreeMap<String, K>,
    file: &Path,
    resolve: impl Fn(K, &Path) -> Result<(Vec<String>, T)>,
) -> Result<Vec<Mapped<T>>> {
    let mut mapped: Vec<Mapped<T>> = Vec::new();
    for (name, keys) in tables {
        let within = |error: Error| error.with_note(format!("in {}, [{section}.{}]", file.display(), toml_key(&name)));
        let (ids, target) = resolve(keys, file.parent().unwrap_or(Path::new(""))).map_err(within)?;
        let has = |other: &Mapped<T>, id: &str| other.ids.iter().chain([&other.name]).any(|own| same_id(own, id));
        for id in ids.iter().chain([&name]) {
            if let Some(other) = mapped.iter().find(|other| has(other, id)) {
                let error = Error::config(format!("'{id}' also means the {section} '{}'.", other.name));
                return Err(within(error.with_hint("an id or a name can mean only one item")));
            }
        }
        mapped.push(Mapped { name, ids, target });
    }
    Ok(mapped)
}

pub fn lakehouses(tables: BTreeMap<String, Lakehouse>, file: &Path) -> Result<Vec<Mapped<fabric::Lakehouse>>> {
    mapped("lakehouse", tables, file, |keys, folder| {
        Ok((keys.ids, fabric::Lakehouse(Location::parse(&keys.path, folder)?)))
    })
}

pub fn exports(section: &str, tables: BTreeMap<String, Dataflow>, file: &Path) -> Result<Vec<Mapped<Option<PathBuf>>>> {
    mapped(section, tables, file, |keys, folder| Ok((keys.ids, keys.path.map(|path| folder.join(path)))))
}

pub fn warehouses(tables: BTreeMap<String, Table>, file: &Path) -> Result<Vec<Mapped<SqlConnection>>> {
    mapped("warehouse", tables, file, |mut keys, folder| {
        Ok((ids(&mut keys)?, typed::<Sql>(keys.into())?.resolve(folder)?))
    })
}

/// The databases of the export that are bound to a connection, as `server/database`.
pub fn bound_databases(connections: &[Mapped<Place>], export: &Export) -> Vec<(String, SqlConnection)> {
    let bound = |(database, id): &(String, String)| {
        let has_id = |own: &&Mapped<_>| own.ids.iter().chain([&own.name]).any(|own| own.eq_ignore_ascii_case(id));
        let Place::Database(connection) = &connections.iter().find(has_id)?.target else { return None };
        Some((database.clone(), connection.clone()))
    };
    export.sql_connections.iter().filter_map(bound).collect()
}

pub fn ids(keys: &mut Table) -> Result<Vec<String>> {
    keys.remove("ids").map_or(Ok(Vec::new()), typed)
}

pub fn typed<T: DeserializeOwned>(value: toml::Value) -> Result<T> {
    value.try_into().map_err(|error| invalid("The config is not valid", &error))
}
