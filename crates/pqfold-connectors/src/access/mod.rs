//! What the host lets scripts reach.

mod grants;

use std::path::PathBuf;

pub use grants::{Grants, Purpose};
pub(crate) use grants::{beneath, shown};

/// What scripts may reach outside themselves. By default that is nothing, and anything else is an error that `try`
/// does not catch.
#[derive(Clone, Debug, Default)]
pub struct Access {
    reads: Named,
    writes: Named,
    native_queries: bool,
}

#[derive(Clone, Debug, Default)]
struct Named {
    everything: bool,
    folders: Vec<PathBuf>,
    urls: Vec<String>,
    connections: Vec<String>,
}

impl Access {
    /// No file, site or database.
    pub fn none() -> Self {
        Self::default()
    }

    /// Whatever the process can read and write, as on the command line.
    pub fn all() -> Self {
        let everything = Named { everything: true, ..Named::default() };
        Self { reads: everything.clone(), writes: everything, native_queries: true }
    }

    /// Also reading this folder and all that is beneath it, but not what a link in it leads to elsewhere. A relative
    /// path starts at the current directory. The folder need not exist yet.
    pub fn folder(mut self, path: impl Into<PathBuf>) -> Self {
        self.reads.folders.push(path.into());
        self
    }

    /// Also the URLs, on the web or in an object store, that have this scheme, host and port and whose paths start
    /// with the same whole names. That includes sending a POST to them.
    pub fn url(mut self, prefix: impl Into<String>) -> Self {
        self.reads.urls.push(prefix.into());
        self
    }

    /// Also reading what the config maps under this name, in any letter case: a `server/database`, a whole server, a
    /// lakehouse, a warehouse or a dataflow.
    pub fn connection(mut self, name: impl Into<String>) -> Self {
        self.reads.connections.push(name.into());
        self
    }

    /// Also sending a script's own SQL to the granted servers, where only the rights of the login confine it. SQLite
    /// does not need this, since its statements can read nothing but their own database.
    pub fn native_queries(mut self) -> Self {
        self.native_queries = true;
        self
    }

    /// Also all that `places` grants, and writing destinations there.
    pub fn and_write(mut self, places: Access) -> Self {
        self.reads.extend(&places.reads);
        self.writes.extend(&places.reads);
        self.native_queries |= places.native_queries;
        self
    }

    /// Whether scripts can read whatever the process can.
    pub fn is_all(&self) -> bool {
        self.reads.everything
    }
}

impl Named {
    fn extend(&mut self, other: &Self) {
        self.everything |= other.everything;
        self.folders.extend_from_slice(&other.folders);
        self.urls.extend_from_slice(&other.urls);
        self.connections.extend_from_slice(&other.connections);
    }
}
