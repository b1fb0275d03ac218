//! Looks at, copies and deletes files, for callers that are not scripts.

use std::io::{ErrorKind, Read};
use std::time::SystemTime;

use pqfold_engine::runtime::block_on;
use pqfold_eval::{Binary, Result};
use tokio::io::AsyncWriteExt;

use super::entry::Entry;
use super::{local, remote};
use crate::Host;
use crate::store::object_store::ObjectStoreExt;
use crate::store::object_store::buffered::BufWriter;
use crate::store::{DRAFT_PREFIX, Location, Store};

/// A file or a folder.
#[derive(Clone, Debug)]
pub struct Listed {
    /// The folders between the one that was listed and this.
    pub folders: Vec<String>,
    /// Its own name.
    pub name: String,
    /// In bytes. A folder has none.
    pub size: Option<u64>,
    /// When it was last changed, if the store says.
    pub modified: Option<SystemTime>,
    /// When it was made, if the store says.
    pub created: Option<SystemTime>,
}

impl From<Entry> for Listed {
    fn from(Entry { folders, name, file, times: [_, modified, created], .. }: Entry) -> Self {
        Self { folders, name, size: file.map(|(_, size)| size), modified, created }
    }
}

impl Host {
    /// By name, without pqfold's own hidden files. A `recursive` listing has only files.
    pub fn list(&self, folder: &Location, recursive: bool) -> Result<Vec<Listed>> {
        self.store(folder)?;
        let entries = match folder {
            Location::Local(path) => local::list(path, recursive, &self.grants)?,
            Location::Remote(_) => remote::list(self, folder, recursive)?,
        };
        let is_ours =
            |name: &str| name.starts_with(DRAFT_PREFIX) || name.starts_with('.') && name.ends_with(".pqfold.json");
        let mut listed: Vec<Listed> = entries.into_iter().filter(|it| !is_ours(&it.name)).map(Listed::from).collect();
        listed.sort_by(|left, right| (&left.folders, &left.name).cmp(&(&right.folders, &right.name)));
        Ok(listed)
    }

    /// `None` if nothing is there.
    pub fn look_at(&self, location: &Location) -> Result<Option<Listed>> {
        let (Store { objects, path }, name) = (self.store(location)?, location.name().unwrap_or_default().to_owned());
        if let Location::Local(path) = location {
            return match path.metadata() {
                Ok(metadata) => Ok(Some(local::entry(path.clone(), Vec::new(), name, &metadata).into())),
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
                Err(error) => Err(location.failure(error)),
            };
        }
        let folder = Listed::from(Entry::folder(&name));
        let inside = block_on(objects.list_with_delimiter(Some(&path))).map_err(|error| location.failure(error))?;
        if path.filename().is_none() || !inside.objects.is_empty() || !inside.common_prefixes.is_empty() {
            return Ok(Some(folder));
        }
        match block_on(objects.head(&path)) {
            Ok(meta) => Ok(Some(Listed { size: Some(meta.size), modified: Some(meta.last_modified.into()), ..folder })),
            Err(crate::store::object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(location.failure(error)),
        }
    }

    pub fn delete_file(&self, location: &Location) -> Result<()> {
        let Store { objects, path } = self.store(location)?;
        match location {
            // The store's path is that of a link's target.
            Location::Local(own) => std::fs::remove_file(own).map_err(|error| location.failure(error)),
            Location::Remote(_) => block_on(objects.delete(&path)).map_err(|error| location.failure(error)),
        }
    }

    /// With all that is in it. A link is removed, and not followed.
    pub fn delete_folder(&self, location: &Location) -> Result<()> {
        self.store(location)?;
        if let Location::Local(path) = location {
            return std::fs::remove_dir_all(path).map_err(|error| location.failure(error));
        }
        self.list(location, true)?.iter().try_for_each(|file| {
            self.delete_file(
                &file.folders.iter().chain([&file.name]).try_fold(location.clone(), |at, name| at.join(name))?,
            )
        })
    }

    /// The file is replaced in one step, once it is whole. Gives its size.
    pub fn write_file(&self, location: &Location, contents: &Binary, go_on: &dyn Fn() -> Result<()>) -> Result<u64> {
        let Store { objects, path } = self.store(location)?;
        let (mut writer, mut reader, mut size) = (BufWriter::new(objects, path), contents.open()?, 0);
        let mut copy = || {
            let mut chunk = vec![0; 1 << 18];
            while let read @ 1.. = reader.read(&mut chunk)? {
                go_on()?;
                block_on(writer.write_all(&chunk[..read])).map_err(|error| location.failure(error))?;
                size += read as u64;
            }
            go_on()
        };
        if let Err(error) = copy() {
            let _ = block_on(writer.abort());
            return Err(error);
        }
        block_on(writer.shutdown()).map(|()| size).map_err(|error| location.failure(error))
    }
}
