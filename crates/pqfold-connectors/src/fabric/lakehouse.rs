//! A lakehouse is a folder with Delta tables under `Tables` and anything else under `Files`.

use futures::TryStreamExt;
use pqfold_engine::runtime::block_on;
use pqfold_eval::{Context, Error, Record, Result, Value, m_fn, record};

use super::{ItemKey, ItemKind, Mapped, Workspace, key_text, navigation, row, workspaces};
use crate::files::Folder;
use crate::store::Location;
use crate::{Host, delta};

const DEFAULT_SCHEMA: &str = "dbo";
const COLUMNS: [&str; 7] = ["Name", "Id", "Data", "Schema", "ItemKind", "ItemName", "IsLeaf"];

/// Navigates to the tables and the files of the lakehouses that `pqfold.toml` maps. A table that is not there yet
/// matches no key, so `try` and `?` handle a first run. `HierarchicalNavigation` lists tables under their schemas.
#[m_fn("Lakehouse.Contents(optional options as nullable record) as table")]
fn contents(cx: &Context, options: Option<&Record>) -> Result<Value> {
    let nested = options.map(|options| options.option("HierarchicalNavigation")).transpose()?.flatten();
    let nested = nested.map(|nested| nested.as_logical()).transpose()?.unwrap_or(false);
    let listed = Mapped::listing(&Host::of(cx)?.connections.fabric.lakehouses);
    workspaces(cx, ItemKind::Lakehouse, listed, move |cx, key| {
        let lakehouse = Lakehouse::mapped(cx, key)?;
        navigation(cx, &COLUMNS, move |cx, key| lakehouse.rows(cx, key, nested))
    })
}

#[derive(Clone)]
pub struct Lakehouse(pub Location);

impl Lakehouse {
    pub fn mapped(cx: &Context, key: &ItemKey) -> Result<Self> {
        let (connections, workspace) = (&Host::of(cx)?.connections, Workspace::of(cx)?);
        Ok(ItemKind::Lakehouse
            .require(key, &connections.fabric.lakehouses, &workspace, &connections.file)?
            .target
            .clone())
    }

    pub fn files(&self) -> Result<Location> {
        self.0.join("Files")
    }

    /// Where a table is, or where it belongs. Every way to name a table gives the same place, so a watermark reads
    /// what its query writes: letter case does not count, `name` can be `schema.table`, and the tables of `dbo` are
    /// directly under `Tables` unless there is a `Tables/dbo`.
    pub fn table(&self, cx: &Context, schema: Option<&str>, name: &str) -> Result<Location> {
        let tables = self.0.join("Tables")?;
        let top = folders(cx, &tables)?;
        let spelt = |names: &[String], name: &str| {
            let in_any_case = || names.iter().find(|own| own.to_lowercase() == name.to_lowercase());
            names.iter().find(|own| *own == name).or_else(in_any_case).cloned()
        };
        let own_schema = schema.unwrap_or(DEFAULT_SCHEMA);
        let is_default = own_schema.eq_ignore_ascii_case(DEFAULT_SCHEMA);
        let folder = spelt(&top, own_schema).map(|own| tables.join(&own)).transpose()?;
        if let Some(folder) = &folder
            && let Some(own) = spelt(&folders(cx, folder)?, name)
        {
            return folder.join(&own);
        }
        if let Some(own) = spelt(&top, name).filter(|_| is_default)
            && (folder.is_none() || is_table(cx, &tables.join(&own)?)?)
        {
            return tables.join(&own);
        }
        match (name.split_once('.').filter(|_| schema.is_none()), folder) {
            (Some((schema, name)), _) => self.table(cx, Some(schema), name),
            (None, Some(folder)) => folder.join(name),
            (None, None) if is_default => tables.join(name),
            (None, None) => tables.join(own_schema)?.join(name),
        }
    }

    /// The schema, the name and the place of each table. No table is opened.
    fn tables(&self, cx: &Context) -> Result<Vec<(String, String, Location)>> {
        let (root, mut tables) = (self.0.join("Tables")?, Vec::new());
        for name in folders(cx, &root)? {
            let place = root.join(&name)?;
            if is_table(cx, &place)? {
                tables.push((DEFAULT_SCHEMA.into(), name, place));
                continue;
            }
            for table in folders(cx, &place)? {
                let place = place.join(&table)?;
                if is_table(cx, &place)? {
                    tables.push((name.clone(), table, place));
                }
            }
        }
        Ok(tables)
    }

    /// The schema and the name of each table that has a commit.
    pub(super) fn existing_tables(&self, cx: &Context) -> Result<Vec<(String, String)>> {
        let has_commit = |place: &Location| {
            let log = Host::of(cx)?.store(&place.join("_delta_log")?)?;
            let files = log.objects.list(Some(&log.path));
            block_on(files.try_any(async |file| matches!(file.location.extension(), Some("json" | "parquet"))))
                .map_err(|error| place.failure(error))
        };
        refuse_broken_folder(&self.0.join("Tables")?)?;
        let existing = |(schema, name, place)| has_commit(&place).map(|has| has.then_some((schema, name))).transpose();
        self.tables(cx)?.into_iter().filter_map(existing).collect()
    }

    /// A key says which kind of row it wants, so it is answered however the rows would be listed.
    fn rows(&self, cx: &Context, key: Option<&Record>, nested: bool) -> Result<Vec<Record>> {
        let files = self.files()?;
        let list_files = move |cx: &Context| Ok(Folder::open_at(cx, files.clone())?.into());
        let files = row(cx, ("Folder", "Files"), list_files, record!["Name" => "Files", "Id" => "Files"]);
        let field = |fields: &[&str]| key.map(|key| key_text(key, fields)).transpose().map(Option::flatten);
        let (name, kind, schema) = (field(&["Id", "Name", "Item"])?, field(&["ItemKind"])?, field(&["Schema"])?);
        let mut rows = match (name.as_deref(), kind.as_deref(), schema.as_deref()) {
            (Some("Files"), None | Some("Folder"), _) => Vec::new(),
            (Some(name), Some("Schema"), _) | (None, None | Some("Schema"), Some(name)) => {
                vec![self.schema_row(cx, name)]
            }
            (Some(name), Some("View"), _) => {
                return Err(Error::unsupported(format!("The lakehouse view '{name}'"))
                    .with_hint("read its tables, or read it from the SQL endpoint with Sql.Database"));
            }
            (Some(name), None, None) if nested && self.schemas(cx)?.iter().any(|own| own == name) => {
                vec![self.schema_row(cx, name)]
            }
            (None, ..) if nested => self.schemas(cx)?.iter().map(|name| self.schema_row(cx, name)).collect(),
            _ => self.table_rows(cx, None, key)?,
        };
        rows.push(files);
        Ok(rows)
    }

    fn schemas(&self, cx: &Context) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.tables(cx)?.into_iter().map(|(schema, ..)| schema).collect();
        names.push(DEFAULT_SCHEMA.into());
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Any schema can be opened, since a first run has made none.
    fn schema_row(&self, cx: &Context, name: &str) -> Record {
        let (lakehouse, schema) = (self.clone(), name.to_owned());
        let open = move |cx: &Context| {
            let (lakehouse, schema) = (lakehouse.clone(), schema.clone());
            navigation(cx, &COLUMNS, move |cx, key| lakehouse.table_rows(cx, Some(&schema), key))
        };
        row(cx, ("Schema", name), open, record!["Name" => name, "Id" => name, "Schema" => name])
    }

    /// The tables of one schema, or of all. What this run sees of a table decides whether it is there, and one that
    /// cannot be read is there.
    fn table_rows(&self, cx: &Context, within: Option<&str>, key: Option<&Record>) -> Result<Vec<Record>> {
        let table_row = |schema: &str, name: &str, place: Location| {
            let id =
                if within.is_some() || schema == DEFAULT_SCHEMA { name.into() } else { format!("{schema}.{name}") };
            let fields = record!["Name" => name, "Id" => id, "Schema" => schema];
            row(cx, ("Table", name), move |cx| Ok(delta::read(cx, &place)?.into()), fields)
        };
        let wanted = key.map(|key| key_text(key, &["Id", "Name", "Item"])).transpose()?.flatten();
        if let Some((key, name)) = key.zip(wanted.as_deref()) {
            let schema = key_text(key, &["Schema"])?.or(within.map(String::from));
            let name = schema.as_ref().and_then(|schema| name.strip_prefix(&format!("{schema}."))).unwrap_or(name);
            let place = self.table(cx, schema.as_deref(), name)?;
            refuse_broken_folder(&place)?;
            if delta::exists(cx, &place)? {
                return Ok(vec![table_row(schema.as_deref().unwrap_or(DEFAULT_SCHEMA), name, place).merged(key)]);
            }
        }
        let mut tables = self.tables(cx)?;
        tables.retain(|(schema, name, place)| {
            // The rows that the key cannot pick are only there for the error's hint.
            let can_be_picked = wanted.as_ref().is_none_or(|wanted| wanted.ends_with(name.as_str()));
            within.is_none_or(|within| within.eq_ignore_ascii_case(schema))
                && (!can_be_picked || delta::exists(cx, place).unwrap_or(true))
        });
        Ok(tables.into_iter().map(|(schema, name, place)| table_row(&schema, &name, place)).collect())
    }
}

/// The names of the folders in a folder, which has none if it is missing.
fn folders(cx: &Context, location: &Location) -> Result<Vec<String>> {
    let store = Host::of(cx)?.store(location)?;
    let listed =
        block_on(store.objects.list_with_delimiter(Some(&store.path))).map_err(|error| location.failure(error))?;
    let mut names: Vec<String> =
        listed.common_prefixes.iter().filter_map(|folder| Some(folder.filename()?.into())).collect();
    names.sort();
    Ok(names)
}

/// A link to a disk that is not mounted lists as empty, and must not pass for a table that is not there yet.
fn refuse_broken_folder(table: &Location) -> Result<()> {
    let Location::Local(path) = table else { return Ok(()) };
    match path.join("_delta_log").ancestors().find(|folder| folder.symlink_metadata().is_ok() && !folder.is_dir()) {
        Some(broken) => Err(table.failure(format!("'{}' is not a folder, or is a link to none.", broken.display()))),
        None => Ok(()),
    }
}

fn is_table(cx: &Context, location: &Location) -> Result<bool> {
    let log = Host::of(cx)?.store(&location.join("_delta_log")?)?;
    let first = block_on(log.objects.list(Some(&log.path)).try_next());
    // One that cannot be listed must not pass for a missing one.
    Ok(first.map_or(true, |file| file.is_some()))
}
