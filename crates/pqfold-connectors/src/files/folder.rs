//! Folder listings. A listing opens no file, and remembers its folder for `DeltaLake.Table`.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use pqfold_eval::column::{Batch, Batches, batches_of_rows};
use pqfold_eval::table::{Description, Row, Schema, Source, Step};
use pqfold_eval::{Context, Lazy, Result, Table};

use super::entry::{Entry, schema};
use super::mapped::with_separator;
use super::{local, remote};
use crate::Host;
use crate::access::Purpose;
use crate::store::Location;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Files and folders.
    One,
    /// The files in every folder beneath.
    All,
    /// The same files as blobs, whose names hold their folders.
    Blobs,
}

pub struct Folder {
    cx: Context,
    pub path: Location,
    /// As the script spells it, since scripts pick files by `[Folder Path]`.
    written: String,
    depth: Depth,
    schema: Schema,
    /// Kept, so that all the steps of a run see the same files.
    listed: OnceLock<Result<Vec<Batch>>>,
}

impl Folder {
    /// Lists `location` as `Folder.Contents` does, except that a folder that does not exist is empty.
    pub fn open_at(cx: &Context, location: Location) -> Result<Table> {
        Ok(Self::table(cx, location.clone(), location.to_string(), Depth::One))
    }

    pub(super) fn open(cx: &Context, location: Location, written: &str, depth: Depth) -> Result<Table> {
        let host = Host::of(cx)?;
        let location = host.grants.location(&location, Purpose::Read)?;
        if let Location::Local(path) = &location {
            local::check_folder(path).inspect_err(|_| host.note_missing(&location))?;
        }
        Ok(Self::table(cx, location, written.into(), depth))
    }

    fn table(cx: &Context, path: Location, written: String, depth: Depth) -> Table {
        let folder = Self { cx: cx.clone(), path, written, depth, schema: schema(), listed: OnceLock::new() };
        Table::from_source(cx, Arc::new(folder))
    }

    /// The folder that `table` lists, if it is a listing with no steps after it.
    pub fn of(table: &Table) -> Option<&Folder> {
        let Step::Scan(source) = table.step() else { return None };
        (&**source as &dyn Any).downcast_ref()
    }

    fn list(&self) -> Result<Vec<Batch>> {
        let (host, recursive) = (Host::of(&self.cx)?, self.depth != Depth::One);
        let mut entries = match host.grants.location(&self.path, Purpose::Read)? {
            Location::Local(path) => local::list(&path, recursive, &host.grants)?,
            Location::Remote(_) => remote::list(&host, &self.path, recursive)?,
        };
        let as_on_windows = |name: &String| (name.to_uppercase(), name.clone());
        match self.depth {
            Depth::Blobs => {
                for Entry { folders, name, .. } in &mut entries {
                    *name = folders.drain(..).map(|folder| folder + "/").collect::<String>() + name;
                }
                entries.sort_by(|left, right| left.name.cmp(&right.name));
            }
            _ => entries.sort_by_cached_key(|entry| {
                (entry.folders.iter().map(as_on_windows).collect::<Vec<_>>(), as_on_windows(&entry.name))
            }),
        }
        let rows: Vec<Row> = entries.iter().map(|entry| self.row(entry)).collect();
        batches_of_rows(Box::new(rows.into_iter().map(Ok)), self.schema.len()).collect()
    }

    fn row(&self, entry: &Entry) -> Row {
        let own = if self.depth == Depth::Blobs { self.written.clone() } else { with_separator(&self.written) };
        let separator = own.chars().next_back().unwrap_or('/');
        let shown = entry.folders.iter().fold(own, |path, name| format!("{path}{name}{separator}"));
        let child = |path| Self::table(&self.cx, path, format!("{shown}{}", entry.name), self.depth).into();
        let content = match &entry.file {
            Some((binary, _)) => binary.clone().into(),
            None => Lazy::from_result(self.path.join(&entry.name).map(child)),
        };
        entry.row(&self.cx, content, &shown)
    }
}

impl Source for Folder {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        format!("the folder {}", self.path).into()
    }

    fn scan(&self) -> Result<Batches> {
        Ok(Box::new(self.listed.get_or_init(|| self.list()).clone()?.into_iter().map(Ok)))
    }
}
