//! Files and folders on this machine.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use pqfold_eval::{Binary, BinarySource, Error, Reader, Result};

use super::entry::Entry;
use super::not_found;
use crate::access::{Grants, Purpose};

pub fn contents(path: &Path) -> Result<Binary> {
    match path.metadata().map_err(|error| failure("file", path, error))?.is_dir() {
        true => Err(Error::data_source(format!("'{}' is a folder, not a file.", path.display()))
            .with_hint("Folder.Contents lists a folder")),
        false => Ok(Binary::from_source(LocalFile(path.into()))),
    }
}

pub fn check_folder(path: &Path) -> Result<()> {
    fs::read_dir(path.join(".")).map(drop).map_err(|error| failure("folder", path, error))
}

/// In no particular order. A folder that is not there is empty. A link that leads out of the grants is listed as a file
/// that cannot be read.
pub fn list(root: &Path, recursive: bool, grants: &Grants) -> Result<Vec<Entry>> {
    let (mut entries, mut pending) = (Vec::new(), vec![(root.to_owned(), Vec::new())]);
    while let Some((folder, folders)) = pending.pop() {
        let failed = |error| failure("folder", &folder, error);
        let found = match fs::read_dir(folder.join(".")) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            found => found.map_err(failed)?,
        };
        for found in found {
            let found = found.map_err(failed)?;
            let (path, name) = (folder.join(found.file_name()), found.file_name().to_string_lossy().into_owned());
            if found.file_type().map_err(failed)?.is_symlink()
                && let Err(denied) = grants.location(&path.clone().into(), Purpose::Read)
            {
                let file = Some((Binary::from_source(move || Err(denied.clone())), 0));
                entries.push(Entry { folders: folders.clone(), name, file, ..Entry::default() });
                continue;
            }
            let metadata = path.metadata().or_else(|_| found.metadata()).map_err(failed)?;
            if !metadata.is_dir() || !recursive {
                entries.push(entry(path, folders.clone(), name, &metadata));
            } else if !leads_back(&path) {
                pending.push((path, folders.iter().cloned().chain([name]).collect()));
            }
        }
    }
    Ok(entries)
}

/// Whether `path` is a link to a folder that it is in.
fn leads_back(path: &Path) -> bool {
    let Some(target) = path.is_symlink().then(|| path.canonicalize().ok()).flatten() else { return false };
    path.ancestors().skip(1).any(|above| above.join(".").canonicalize().is_ok_and(|above| above.starts_with(&target)))
}

pub fn entry(path: PathBuf, folders: Vec<String>, name: String, metadata: &Metadata) -> Entry {
    #[cfg(windows)]
    let is_marked_hidden = std::os::windows::fs::MetadataExt::file_attributes(metadata) & 2 != 0;
    #[cfg(not(windows))]
    let is_marked_hidden = false;
    Entry {
        folders,
        name,
        file: (!metadata.is_dir()).then(|| (Binary::from_source(LocalFile(path)), metadata.len())),
        times: [metadata.accessed(), metadata.modified(), metadata.created()].map(Result::ok),
        is_read_only: metadata.permissions().readonly(),
        is_marked_hidden,
    }
}

struct LocalFile(PathBuf);

impl BinarySource for LocalFile {
    fn open(&self) -> Result<Reader> {
        Ok(Box::new(File::open(&self.0).map_err(|error| failure("file", &self.0, error))?))
    }

    /// A pipe has none.
    fn known_len(&self) -> Option<u64> {
        self.0.metadata().ok().filter(Metadata::is_file).map(|metadata| metadata.len())
    }

    fn name(&self) -> Option<String> {
        Some(self.0.strip_prefix(".").unwrap_or(&self.0).display().to_string())
    }

    fn read_range(&self, range: Range<u64>) -> Option<Result<Bytes>> {
        let bytes = File::open(&self.0).and_then(|mut file| read_range(&mut file, range));
        Some(bytes.map_err(|error| failure("file", &self.0, error)))
    }
}

pub fn read_range(file: &mut File, range: Range<u64>) -> io::Result<Bytes> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes).map(|()| bytes.into())
}

/// Only absence can be caught: a script that falls back on "nothing is there yet" must not do so because of a
/// permission or a failing disk.
fn failure(what: &str, path: &Path, error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::NotFound => {
            not_found(what, &path.display()).with_hint("a relative path starts at the script's folder")
        }
        _ => Error::data_source(format!("We couldn't read the {what} '{}': {error}.", path.display())).fatal(),
    }
}
