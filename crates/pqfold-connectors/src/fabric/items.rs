//! Finds what the config maps a Fabric item to, by any of the item's ids or by its name.

use std::path::PathBuf;

use pqfold_eval::{Error, Record, Result};

use super::{Item, Lakehouse, Workspace, key_text};
use crate::sql::SqlConnection;

#[derive(Default)]
pub struct Items {
    /// The names and ids that the root of a navigation table lists.
    pub workspaces: Vec<String>,
    pub lakehouses: Vec<Mapped<Lakehouse>>,
    /// Fabric's SQL databases too.
    pub warehouses: Vec<Mapped<SqlConnection>>,
    /// Without a path, it is the dataflow of that name in the workspace.
    pub dataflows: Vec<Mapped<Option<PathBuf>>>,
}

pub struct Mapped<T> {
    pub name: String,
    pub ids: Vec<String>,
    pub target: T,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ItemKind {
    Lakehouse,
    Warehouse,
    SqlDatabase,
    Dataflow,
    Pipeline,
    Notebook,
}

/// How a script names an item.
#[derive(Clone, PartialEq)]
pub enum ItemKey {
    Id(String),
    Name(String),
}

impl ItemKey {
    pub fn text(&self) -> &str {
        let (Self::Id(text) | Self::Name(text)) = self;
        text
    }
}

impl ItemKind {
    /// The extension of its folder.
    pub fn title(self) -> &'static str {
        match self {
            Self::Lakehouse => "Lakehouse",
            Self::Warehouse => "Warehouse",
            Self::SqlDatabase => "SQLDatabase",
            Self::Dataflow => "Dataflow",
            Self::Pipeline => "DataPipeline",
            Self::Notebook => "Notebook",
        }
    }

    /// Its table in the config.
    pub fn section(self) -> &'static str {
        match self {
            Self::Lakehouse => "lakehouse",
            Self::Warehouse | Self::SqlDatabase => "warehouse",
            Self::Dataflow => "dataflow",
            Self::Pipeline => "pipeline",
            Self::Notebook => "notebook",
        }
    }

    /// The column of its id in a workspace's navigation table, and then those of its name.
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Lakehouse => &["lakehouseId", "lakehouseName", "displayName"],
            Self::Warehouse => &["warehouseId", "warehouseName", "displayName"],
            Self::SqlDatabase => &["sqlId", "sqlName", "displayName"],
            Self::Dataflow => &["dataflowId", "dataflowName", "displayName"],
            Self::Pipeline | Self::Notebook => &["id", "displayName"],
        }
    }

    pub fn key_in(self, key: &Record) -> Result<Option<ItemKey>> {
        let (id, names) = self.columns().split_at(1);
        Ok(key_text(key, id)?.map(ItemKey::Id).or(key_text(key, names)?.map(ItemKey::Name)))
    }

    /// The item's folder in the workspace.
    pub fn exported<'w>(self, key: &ItemKey, workspace: &'w Workspace) -> Option<&'w Item> {
        match key {
            ItemKey::Name(name) => workspace.named(self.title(), name),
            ItemKey::Id(id) => {
                workspace.items(self.title()).find(|item| item.logical_id.iter().any(|own| same_id(own, id)))
            }
        }
    }

    /// The item's name, or else what the script calls it.
    pub fn name<'k>(self, key: &'k ItemKey, workspace: &'k Workspace) -> &'k str {
        self.exported(key, workspace).map_or(key.text(), |item| &item.name)
    }

    pub fn mapped<'m, T>(self, key: &ItemKey, mapped: &'m [Mapped<T>], workspace: &Workspace) -> Option<&'m Mapped<T>> {
        let by_id = |id: &str| mapped.iter().find(|own| own.ids.iter().chain([&own.name]).any(|own| same_id(own, id)));
        by_id(key.text()).or_else(|| {
            let item = self.exported(key, workspace)?;
            by_id(&item.name).or_else(|| by_id(item.logical_id.as_ref()?))
        })
    }

    /// As [`ItemKind::mapped`]. The error shows the lines to add to `file`, and `try` does not catch it.
    pub fn require<'m, T>(
        self,
        key: &ItemKey,
        mapped: &'m [Mapped<T>],
        workspace: &Workspace,
        file: &str,
    ) -> Result<&'m Mapped<T>> {
        self.mapped(key, mapped, workspace).ok_or_else(|| {
            let names: Vec<&str> = mapped.iter().map(|mapped| mapped.name.as_str()).collect();
            let known = match key {
                _ if names.is_empty() => String::new(),
                ItemKey::Id(_) => format!("if it is {}, add the id to its `ids`; otherwise ", names.join(" or ")),
                ItemKey::Name(_) => format!("the config has {}; ", names.join(", ")),
            };
            let (name, lines) = (self.name(key, workspace), self.lines(key, workspace));
            Error::config(format!("The {} '{name}' is not mapped.", self.section()))
                .with_hint(format!("{known}add to {file}:\n\n{lines}"))
        })
    }

    /// The lines of the config that map the item to this machine.
    pub fn lines(self, key: &ItemKey, workspace: &Workspace) -> String {
        let name = self.name(key, workspace);
        let file = name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
        let ids = match key {
            ItemKey::Id(id) => format!("ids = [{}]\n", serde_json::Value::from(id.as_str())),
            ItemKey::Name(_) => String::new(),
        };
        let target = match self {
            Self::Lakehouse => {
                format!("path = \"lake/{file}\"   # holds Tables/ and Files/; or an abfss://, az:// or s3:// URL")
            }
            Self::Warehouse | Self::SqlDatabase => {
                format!("url = \"sqlite:data/{file}.db\"   # or mssql://USER@HOST/DATABASE, with password_env")
            }
            Self::Dataflow | Self::Pipeline => format!("path = \"{file}.{}\"   # its export", self.title()),
            Self::Notebook => {
                format!(
                    "path = \"{file}.pq\"   # a query with a destination; or command = [\"python3\", \"{file}.py\"]"
                )
            }
        };
        format!("[{}.{}]\n{ids}{target}", self.section(), toml_key(name))
    }
}

/// Scripts name an item by its id, and `.platform` by its logical id, which has the same digits in another order.
pub fn same_id(left: &str, right: &str) -> bool {
    let (left, right) = (left.to_lowercase(), right.to_lowercase());
    left == right || swapped(&left).is_some_and(|left| left == right)
}

/// Reverses the order of the pieces of 8, 4, 4, 4, 4 and 8 digits.
pub fn swapped(id: &str) -> Option<String> {
    let digits = uuid::Uuid::try_parse(id).ok()?.simple().to_string();
    let pieces = [24..32, 20..24, 16..20, 12..16, 8..12, 0..8].map(|piece| &digits[piece]);
    Some(uuid::Uuid::try_parse(&pieces.concat()).ok()?.to_string())
}

/// A name as a key in TOML, in quotes if it needs them.
pub fn toml_key(name: &str) -> String {
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    match name {
        _ if !name.is_empty() && name.bytes().all(is_bare) => name.into(),
        _ if name.contains('\\') && !name.contains(|letter: char| letter == '\'' || letter.is_control()) => {
            format!("'{name}'")
        }
        _ => serde_json::Value::from(name).to_string().replace('\u{7f}', "\\u007f"),
    }
}
