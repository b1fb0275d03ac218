//! The file system as an object store whose writes survive a power cut. object_store's own syncs nothing.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;
use tempfile::NamedTempFile;

use super::object_store::local::LocalFileSystem;
use super::object_store::path::Path;
use super::object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore, PutMode,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result, UploadPart,
};
use crate::access::{Grants, Purpose};

/// Starts the name of a file that is being written, or that a killed process has left.
pub const DRAFT_PREFIX: &str = ".pqfold-";

/// It checks each file against the grants, since a table's folder may hold links, and its log may name any path.
#[derive(Clone)]
pub struct Synced(LocalFileSystem, Arc<Grants>);

impl Synced {
    pub fn new(grants: Arc<Grants>) -> Self {
        Self(LocalFileSystem::new(), grants)
    }

    fn granted(&self, location: &Path, purpose: Purpose) -> Result<PathBuf> {
        let path = self.0.path_to_filesystem(location)?;
        self.1.location(&path.clone().into(), purpose).map(|_| path).map_err(|error| failed(io::Error::other(error)))
    }
}

/// A hidden file that takes its name once it is whole and on disk. Dropping it removes it.
#[derive(Debug)]
struct Draft {
    path: PathBuf,
    file: Option<NamedTempFile>,
}

impl Draft {
    fn new(path: PathBuf) -> io::Result<Self> {
        let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
        let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        fs::create_dir_all(folder)?;
        missing.into_iter().try_for_each(sync_name)?;
        // Made by hand, as tempfile's own can be read by their owner alone.
        let file = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |path| File::create_new(path))?;
        Ok(Self { path, file: Some(file) })
    }

    fn append(&mut self, payload: &PutPayload) -> io::Result<()> {
        let file = self.file.as_mut().ok_or(ErrorKind::NotFound)?.as_file_mut();
        payload.iter().try_for_each(|bytes| file.write_all(bytes))
    }

    fn publish(&mut self, overwrite: bool) -> io::Result<PutResult> {
        let file = self.file.take().ok_or(ErrorKind::NotFound)?;
        if let Ok(replaced) = self.path.metadata() {
            file.as_file().set_permissions(replaced.permissions())?;
        }
        file.as_file().sync_all()?;
        if overwrite { file.persist(&self.path) } else { file.persist_noclobber(&self.path) }?;
        sync_name(&self.path)?;
        Ok(PutResult { e_tag: None, version: None })
    }
}

/// Windows cannot open a folder to sync it, and some network file systems have no such operation.
fn sync_name(path: &std::path::Path) -> io::Result<()> {
    match path.parent().filter(|_| cfg!(unix)).map_or(Ok(()), |folder| File::open(folder)?.sync_all()) {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}

fn failed(error: io::Error) -> Error {
    Error::Generic { store: "file system", source: error.into() }
}

#[async_trait]
impl MultipartUpload for Draft {
    fn put_part(&mut self, payload: PutPayload) -> UploadPart {
        let written = self.append(&payload);
        // A file with a gap in it must never be published.
        self.file.take_if(|_| written.is_err());
        Box::pin(std::future::ready(written.map_err(failed)))
    }

    async fn complete(&mut self) -> Result<PutResult> {
        self.publish(true).map_err(failed)
    }

    async fn abort(&mut self) -> Result<()> {
        self.file = None;
        Ok(())
    }
}

#[async_trait]
impl ObjectStore for Synced {
    async fn put_opts(&self, location: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        let mut draft = Draft::new(self.granted(location, Purpose::Write)?).map_err(failed)?;
        draft.append(&payload).map_err(failed)?;
        draft.publish(options.mode == PutMode::Overwrite).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => Error::AlreadyExists { path: location.to_string(), source: error.into() },
            _ => failed(error),
        })
    }

    async fn put_multipart_opts(&self, location: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        Ok(Box::new(Draft::new(self.granted(location, Purpose::Write)?).map_err(failed)?))
    }

    async fn get_opts(&self, location: &Path, options: GetOptions) -> Result<GetResult> {
        self.granted(location, Purpose::Read)?;
        self.0.get_opts(location, options).await
    }

    async fn get_ranges(&self, location: &Path, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.granted(location, Purpose::Read)?;
        self.0.get_ranges(location, ranges).await
    }

    fn delete_stream(&self, locations: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let store = self.clone();
        let granted =
            move |location: Result<Path>| location.and_then(|it| store.granted(&it, Purpose::Write).map(|_| it));
        self.0.delete_stream(locations.map(granted).boxed())
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.0.list(prefix)
    }

    fn list_with_offset(&self, prefix: Option<&Path>, offset: &Path) -> BoxStream<'static, Result<ObjectMeta>> {
        self.0.list_with_offset(prefix, offset)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.0.list_with_delimiter(prefix).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.granted(from, Purpose::Read).and(self.granted(to, Purpose::Write))?;
        self.0.copy_opts(from, to, options).await
    }
}

impl fmt::Display for Synced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Synced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
