//! Files and folders.

use pqfold_connectors::files::contents;
use pqfold_connectors::store::Location;
use pqfold_connectors::write::FileFormat;
use pqfold_eval::{Binary, Result, native};
use pqfold_library::{Compression, decompress};

use super::{Delimited, Entry, Rows, Store, Visit};

/// A file or a folder in a store. It need not exist, and cannot lead out of the store.
#[derive(Clone, Debug, PartialEq)]
pub struct FilePath(pub(super) Location);

/// How a file holds rows.
#[derive(Clone, Debug)]
pub enum Format {
    /// CSV and its kin.
    Delimited(Box<Delimited>),
    /// Parquet, compressed with Snappy.
    Parquet,
    /// An object for each row, on a line of its own.
    JsonLines,
    /// An array with an object for each row.
    JsonArray,
}

impl Format {
    pub(super) fn writer(&self) -> FileFormat {
        match self {
            Self::Delimited(format) => FileFormat::Delimited(format.clone()),
            Self::Parquet => FileFormat::Parquet,
            Self::JsonLines => FileFormat::Json { in_array: false },
            Self::JsonArray => FileFormat::Json { in_array: true },
        }
    }
}

impl Store {
    /// A container is a folder in the store, unless the store's URL is in a container already.
    pub fn root(&self, container: &str) -> Result<FilePath> {
        match self.lakehouse()?.0 {
            Location::Remote(remote) if !remote.container.is_empty() && remote.container == container => {
                Ok(FilePath(Location::Remote(remote)))
            }
            other => FilePath(other).join(container),
        }
    }
}

impl FilePath {
    /// `path` has `/` or `\` between its names. A `..` in it is an error.
    pub fn join(&self, path: &str) -> Result<Self> {
        let mut names = path.split(['/', '\\']).filter(|name| !["", "."].contains(name));
        names.try_fold(self.0.clone(), |folder, name| folder.join(name)).map(Self)
    }
}

impl std::fmt::Display for FilePath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl Visit {
    /// `None` if nothing is there.
    pub fn look_at(&self, path: &FilePath) -> Result<Option<Entry>> {
        self.session.host.look_at(&path.0)
    }

    /// In order of name. A `recursive` listing has only files.
    pub fn list(&self, folder: &FilePath, recursive: bool) -> Result<Vec<Entry>> {
        self.session.host.list(&folder.0, recursive)
    }

    /// Deletes one file.
    pub fn delete_file(&self, file: &FilePath) -> Result<()> {
        (self.go_on)().and_then(|()| self.session.host.delete_file(&file.0))
    }

    /// Deletes a folder, and all that is in it.
    pub fn delete_folder(&self, folder: &FilePath) -> Result<()> {
        (self.go_on)().and_then(|()| self.session.host.delete_folder(&folder.0))
    }

    fn contents(&self, file: &FilePath, is_gzip: bool) -> Result<Binary> {
        let contents = contents(&self.session.host, &file.0)?;
        if is_gzip { decompress(&contents, Compression::GZip) } else { Ok(contents) }
    }

    /// The bytes of a file.
    pub fn open(&self, file: &FilePath, is_gzip: bool) -> Result<impl std::io::Read + use<>> {
        self.contents(file, is_gzip)?.open()
    }

    /// All the text of a file, which is UTF-8 unless it has a `code_page` or a byte-order mark.
    pub fn text(&self, file: &FilePath, is_gzip: bool, code_page: Option<i32>) -> Result<String> {
        pqfold_library::Encoding::of(code_page)?.read(&self.contents(file, is_gzip)?, Some(self.cx()))
    }

    /// Replaces `to` in one step, and gives its size.
    pub fn copy_file(&self, from: &FilePath, is_gzip: bool, to: &FilePath) -> Result<u64> {
        self.session.host.write_file(&to.0, &self.contents(from, is_gzip)?, &*self.go_on)
    }

    /// The rows of a file of delimited text.
    pub fn delimited(&self, file: &FilePath, is_gzip: bool, format: &Delimited) -> Result<Rows> {
        format.read(self.cx(), &self.contents(file, is_gzip)?).map(Rows)
    }

    /// The rows of a Parquet file.
    pub fn parquet(&self, file: &FilePath) -> Result<Rows> {
        let read = native::find(self.cx(), "Parquet.Document").unwrap_or_default();
        Ok(Rows(read.as_function()?.apply(self.contents(file, false)?.into())?.as_table()?.clone()))
    }
}
