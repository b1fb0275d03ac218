//! A Copy with `deleteFilesAfterCompletion`.

use std::cell::RefCell;
use std::io::{ErrorKind, Write};
use std::path::Path;

use chrono::{DateTime, Utc};
use pqfold::stores::{Entry, Visit};
use pqfold::{Error, Result};
use serde::{Deserialize, Serialize};

use super::dataset::Files;
use super::files::Found;
use super::{Done, Work};
use crate::Json;
use crate::history::FORMAT;

/// Is kept on disk, so that a Copy that is run again neither misses the files that it has deleted nor deletes new ones.
#[derive(Default, Deserialize, Serialize)]
struct Note {
    format: u32,
    /// The path in the container and the time of each file that was read.
    files: Vec<(String, Option<DateTime<Utc>>)>,
    /// Null until all is copied.
    output: Json,
    rows: Option<usize>,
}

fn time(entry: &Entry) -> Option<DateTime<Utc>> {
    entry.modified.map(Into::into)
}

impl Note {
    fn read(path: &Path) -> std::io::Result<Self> {
        match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self { format: FORMAT, ..Self::default() }),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }

    fn write(&self, folder: &Path, path: &Path) -> std::io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&serde_json::to_vec(self)?)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(path).map(drop)?)
    }
}

/// `copy` says which files it is about to read, unless it finds that it has committed their rows already.
pub fn copy_and_delete(
    work: &Work,
    visit: &Visit,
    source: &Files,
    copy: impl FnOnce(&dyn Fn(&[Found]) -> Result<()>) -> Result<Done>,
) -> Result<Done> {
    let path = work.folder.join(format!("moved-{}.json", work.id));
    let failure = |error| Error::config(format!("We couldn't use '{}': {error}.", path.display()));
    let note = RefCell::new(Note::read(&path).map_err(failure)?);
    let save = || note.borrow().write(&work.folder, &path).map_err(failure);
    let mut warnings = Vec::new();
    if note.borrow().output.is_null() {
        let done = copy(&|found| {
            note.borrow_mut().files = found.iter().map(|it| (it.in_container.clone(), time(&it.entry))).collect();
            save()
        })?;
        note.replace_with(|note| Note { output: done.output, rows: done.rows, ..std::mem::take(note) });
        warnings = done.warnings;
        save()?;
    }
    let (root, Note { files, output, rows, .. }) = (source.root(&work.stores)?, note.into_inner());
    for (name, modified) in files {
        let file = root.join(&name)?;
        if visit.look_at(&file)?.is_some_and(|entry| time(&entry) == modified) {
            visit.delete_file(&file)?;
        }
    }
    Ok(Done { output, rows, warnings })
}
