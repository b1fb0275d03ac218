//! Binaries: bytes in memory, or a source such as a file that is read only as far as needed.

use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::limits::{self, Deep, MAX_VALUE_BYTES};
use crate::{Error, Result};

pub type Reader = Box<dyn Read + Send>;

pub trait BinarySource: Send + Sync + 'static {
    /// Starts from the first byte. A reader that fails with an M error wraps it with `io::Error::other`.
    fn open(&self) -> Result<Reader>;

    /// The length, if it is known without reading.
    fn known_len(&self) -> Option<u64> {
        None
    }

    /// The file or the URL, for messages. It holds no secret.
    fn name(&self) -> Option<String> {
        None
    }

    /// Reads bytes that lie within [`BinarySource::known_len`]. `None` if it can only be read from its start.
    fn read_range(&self, _range: Range<u64>) -> Option<Result<Bytes>> {
        None
    }
}

impl<F: Fn() -> Result<Reader> + Send + Sync + 'static> BinarySource for F {
    fn open(&self) -> Result<Reader> {
        self()
    }
}

/// Bytes in memory, or a source such as a file that is read only as far as needed.
#[derive(Clone)]
pub struct Binary(Arc<Deep<Content>>);

enum Content {
    Bytes(Bytes),
    Source(Box<dyn BinarySource>),
}

impl Binary {
    /// Bytes in memory.
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self(Arc::new(Deep::new(Content::Bytes(bytes.into()))))
    }

    /// Bytes that are read when they are needed.
    pub fn from_source(source: impl BinarySource) -> Self {
        Self(Arc::new(Deep::new(Content::Source(Box::new(source)))))
    }

    /// A reader from the first byte.
    pub fn open(&self) -> Result<Reader> {
        match &**self.0 {
            Content::Bytes(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
            Content::Source(source) => Ok(Box::new(Stacked(limits::guard(|| source.open())?))),
        }
    }

    /// The bytes, if they need no reading.
    pub fn in_memory(&self) -> Option<&Bytes> {
        match &**self.0 {
            Content::Bytes(bytes) => Some(bytes),
            Content::Source(_) => None,
        }
    }

    /// The length, if it is known without reading.
    pub fn known_len(&self) -> Option<u64> {
        match &**self.0 {
            Content::Bytes(bytes) => Some(bytes.len() as u64),
            Content::Source(source) => limits::deep(|| source.known_len()),
        }
    }

    /// The file or the URL that it comes from.
    pub fn name(&self) -> Option<String> {
        match &**self.0 {
            Content::Bytes(_) => None,
            Content::Source(source) => source.name(),
        }
    }

    /// What a message calls it: its name in quotes, if it has one.
    pub fn label(&self) -> String {
        self.name().map_or_else(|| "the input".into(), |name| format!("'{name}'"))
    }

    /// `None` if it can only be read from its start.
    pub fn read_range(&self, range: Range<u64>) -> Option<Result<Bytes>> {
        if range.start > range.end || range.end > self.known_len()? {
            return Some(Err(Error::data_format(format!("We reached the end of {} too soon.", self.label()))));
        }
        match &**self.0 {
            Content::Bytes(bytes) => Some(Ok(bytes.slice(range.start as usize..range.end as usize))),
            Content::Source(source) => source.read_range(range),
        }
    }

    /// Reads all of it into memory.
    pub fn bytes(&self) -> Result<Bytes> {
        if let Some(bytes) = self.in_memory() {
            return Ok(bytes.clone());
        }
        let expected = self.known_len().map_or(0, |len| len.try_into().unwrap_or(usize::MAX));
        limits::check_bytes(expected)?;
        let mut bytes = Vec::with_capacity(expected);
        let mut reader = self.open()?;
        reader.by_ref().take(MAX_VALUE_BYTES as u64).read_to_end(&mut bytes)?;
        limits::check_bytes(bytes.len() + reader.read(&mut [0])?)?;
        Ok(bytes.into())
    }
}

/// A reader that may sit on thousands of others.
struct Stacked(Reader);

impl Read for Stacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        limits::guard(|| Ok(self.0.read(buffer))).map_err(io::Error::other)?
    }
}

impl Drop for Stacked {
    fn drop(&mut self) {
        limits::deep(|| self.0 = Box::new(io::empty()));
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| match error.kind() {
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => Error::data_format(error.to_string()),
            _ => Error::data_source(error.to_string()),
        })
    }
}
