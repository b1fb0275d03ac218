//! Folders on this machine and in object stores.

mod accounts;
#[cfg(feature = "cloud")]
mod cloud;
mod local;
mod location;

use std::sync::Arc;

pub use ::object_store;
use object_store::ObjectStore;
use object_store::path::Path;
use pqfold_eval::{Error, Result};

pub use accounts::{Accounts, Entry as AccountKeys};
pub(crate) use local::DRAFT_PREFIX;
pub use location::{Location, Remote};

use crate::Host;
use crate::access::Purpose;

/// A [`Location`] that is ready for use.
#[derive(Clone)]
pub struct Store {
    /// The whole container, bucket or file system. A write to it is atomic and durable.
    pub objects: Arc<dyn ObjectStore>,
    /// Where the location is among `objects`.
    pub path: Path,
}

impl Host {
    /// The one form that all spellings of a place share.
    pub fn resolved(&self, location: &Location) -> Result<Location> {
        location.resolved(&self.connections.storage)
    }

    /// Makes no request yet. A URL needs a `[storage]` entry in the config.
    pub fn store(&self, location: &Location) -> Result<Store> {
        match self.resolved(&self.grants.location(location, Purpose::Read)?)? {
            Location::Local(path) => Ok(Store {
                objects: Arc::new(local::Synced::new(self.grants.clone())),
                path: Path::from_absolute_path(path).map_err(|error| location.failure(error))?,
            }),
            Location::Remote(remote) => Ok(Store {
                objects: self.connections.storage.connect(&remote, &self.connections.file)?,
                path: remote.path,
            }),
        }
    }
}

impl Location {
    /// Fatal, because a script that takes any failure for "nothing is there yet" would load every row again.
    pub fn failure(&self, error: impl std::fmt::Display) -> Error {
        Error::data_source(format!("We couldn't access '{self}': {error}")).fatal()
    }
}
