//! Finds what the config maps a store to.

use pqfold_connectors::fabric::{ItemKey, ItemKind, Lakehouse, Mapped, same_id, toml_key};
use pqfold_eval::{Error, Result, suggest};

use super::Stores;
use crate::config::pipeline::Place;

/// What an export says of a store.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    /// What it is used as.
    pub kind: StoreKind,
    /// A Fabric item's id.
    pub item: Option<String>,
    /// The names and ids of its linked service and its connection.
    pub names: Vec<String>,
    /// As a connection string spells it.
    pub server: Option<String>,
    /// The database on that server.
    pub database: Option<String>,
}

/// What a store is used as.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum StoreKind {
    /// Anything that takes SQL, a lakehouse too.
    #[default]
    Database,
    /// Delta tables and files.
    Lakehouse,
    /// Files.
    Folder,
    /// The start of URLs.
    Site,
}

/// A store that the config maps.
#[derive(Clone)]
pub struct Store {
    pub(super) name: String,
    pub(super) place: Place,
}

impl Address {
    /// The store that the config has under this name, this id or this `server/database`.
    pub fn named(name: &str) -> Self {
        Self { names: vec![name.into()], ..Self::default() }
    }

    pub(crate) fn item_kind(&self) -> ItemKind {
        if self.kind == StoreKind::Lakehouse { ItemKind::Lakehouse } else { ItemKind::Warehouse }
    }

    /// The lines of the config that map a connection to this machine.
    pub(crate) fn connection_lines(&self) -> String {
        let name = self.names.first().map_or("Name", String::as_str);
        let file =
            self.database.as_deref().unwrap_or(name).replace(|own: char| !own.is_alphanumeric() && own != '-', "_");
        let target = match self.kind {
            StoreKind::Database => {
                format!("url = \"sqlite:data/{file}.db\"   # or mssql://USER@HOST/DATABASE, with password_env")
            }
            StoreKind::Site => "url = \"https://HOST/\"".into(),
            _ => format!(
                "path = \"data/{file}\"   # holds a folder for each container; or an abfss://, az:// or s3:// URL"
            ),
        };
        format!("[connection.{}]\n{target}", toml_key(name))
    }
}

impl Stores {
    /// The error for one that is not mapped shows the lines to add.
    pub fn find(&self, address: &Address) -> Result<Store> {
        let (config, workspace) = (&self.project.config, &*self.project.workspace);
        let (items, connections) = (&config.connections.fabric, &config.for_pipelines.connections);
        let takes_sql = address.kind == StoreKind::Database;
        let item = |key: ItemKey| {
            let lakehouse = ItemKind::Lakehouse.mapped(&key, &items.lakehouses, workspace);
            let lakehouse =
                lakehouse.map(|it| Store { name: it.name.clone(), place: Place::Folder(it.target.0.clone()) });
            let kinds = [ItemKind::Warehouse, ItemKind::SqlDatabase].into_iter().filter(|_| takes_sql);
            let warehouse = kinds.filter_map(|kind| kind.mapped(&key, &items.warehouses, workspace)).next();
            let warehouse =
                warehouse.map(|it| Store { name: it.name.clone(), place: Place::Database(it.target.clone()) });
            warehouse.or(lakehouse.filter(|_| takes_sql || address.kind == StoreKind::Lakehouse))
        };
        // A server's URL that has no database takes it from the name.
        let full = |name: &str| address.database.as_ref().map_or(name.into(), |database| format!("{name}/{database}"));
        let connection = |name: &String| {
            let has_name = |it: &&Mapped<Place>| it.ids.iter().chain([&it.name]).any(|own| same_id(own, name));
            connections.iter().find(has_name).map(|it| Store { name: full(&it.name), place: it.target.clone() })
        };
        let database = |name: &String| {
            let called = |wanted: &str| config.connections.sql.iter().find(|(own, _)| own.eq_ignore_ascii_case(wanted));
            let (_, found) = called(&full(name)).or_else(|| called(name)).filter(|_| takes_sql)?;
            Some(Store { name: full(name), place: Place::Database(found.clone()) })
        };
        let names = || address.names.iter();
        // One connection can lead to all of a workspace's items, so an item is looked for first.
        (address.item.clone().and_then(|id| item(ItemKey::Id(id))))
            .or_else(|| names().find_map(connection))
            .or_else(|| address.server.iter().chain(names()).find_map(database))
            .or_else(|| names().chain(&address.database).find_map(|name| item(ItemKey::Name(name.clone()))))
            .ok_or_else(|| self.not_mapped(address))
    }

    fn not_mapped(&self, address: &Address) -> Error {
        let (config, file) = (&self.project.config, self.config_file());
        let items = &config.connections.fabric;
        if let Some(key) = address.item.clone().map(ItemKey::Id) {
            let (kind, workspace) = (address.item_kind(), &*self.project.workspace);
            let error = match kind {
                ItemKind::Lakehouse => kind.require(&key, &items.lakehouses, workspace, file).err(),
                _ => kind.require(&key, &items.warehouses, workspace, file).err(),
            };
            return error.unwrap_or_else(|| Error::config(format!("The item '{}' is of another kind.", key.text())));
        }
        let name = address.names.first().map_or("", String::as_str);
        let known = (config.for_pipelines.connections.iter().map(|it| &it.name))
            .chain(items.warehouses.iter().map(|it| &it.name))
            .chain(items.lakehouses.iter().map(|it| &it.name))
            .chain(config.connections.sql.iter().map(|(name, _)| name));
        let known = suggest::among(name, "mapped ones", known.map(String::as_str));
        Error::config(format!("The connection '{name}' is not mapped."))
            .with_hint(format!("{known}; add to {file}:\n\n{}", address.connection_lines()))
    }
}

impl Store {
    /// Its name in the config.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The URL that a site is mapped to.
    pub fn url(&self) -> Result<&str> {
        if let Place::Site(url) = &self.place { Ok(url) } else { Err(self.is_not("a web site", "an http `url`")) }
    }

    pub(super) fn lakehouse(&self) -> Result<Lakehouse> {
        match &self.place {
            Place::Folder(location) => Ok(Lakehouse(location.clone())),
            _ => Err(self.is_not("a folder", "a `path`")),
        }
    }

    fn is_not(&self, what: &str, key: &str) -> Error {
        Error::config(format!("'{}' is used as {what}, and is not mapped to one.", self.name))
            .with_hint(format!("give it {key} in pqfold.toml"))
    }
}
