//! What a run may reach outside itself, and what it has opened so far.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_eval::table::Statement;
use pqfold_eval::{Context, Error, Result};

use crate::access::Grants;
use crate::delta::Snapshots;
use crate::sql::{self, SqlConnection};
use crate::{fabric, store};

/// Where the servers and paths that scripts name really are.
#[derive(Default)]
pub struct Connections {
    /// By `server/database`, in any letter case.
    pub sql: Vec<(String, SqlConnection)>,
    /// Prefixes of paths in scripts, and the folders that they stand for.
    pub paths: Vec<(String, PathBuf)>,
    pub storage: store::Accounts,
    #[cfg(feature = "web")]
    pub web: crate::web::Sites,
    pub fabric: fabric::Items,
    /// The file in which users add to these, for hints.
    pub file: String,
}

/// The state of one run. Library functions find it as a service of their context.
pub struct Host {
    pub(crate) connections: Arc<Connections>,
    pub grants: Arc<Grants>,
    /// What relative paths in scripts are relative to.
    pub(crate) folder: PathBuf,
    pub(crate) databases: sql::Open,
    pub(crate) log: Log,
    pub snapshots: Snapshots,
}

/// A statement that was sent to read rows.
#[derive(Clone, Debug)]
pub struct Sent {
    /// The script's name for it.
    pub database: String,
    /// The SQL and its values.
    pub statement: Statement,
}

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<Sent>>>);

impl Log {
    pub fn record(&self, database: &str, statement: &Statement) {
        // A script can send a statement per row.
        const MOST: usize = 100;
        let mut sent = self.0.lock();
        if sent.len() < MOST {
            sent.push(Sent { database: database.into(), statement: statement.clone() });
        }
    }
}

impl Host {
    pub fn new(grants: Arc<Grants>, folder: PathBuf) -> Self {
        Self {
            connections: grants.connections().clone(),
            grants,
            folder,
            databases: sql::Open::default(),
            log: Log::default(),
            snapshots: Snapshots::default(),
        }
    }

    pub fn of(cx: &Context) -> Result<Arc<Self>> {
        cx.service().ok_or_else(|| Error::config("This evaluation has no access to files or databases."))
    }

    /// Where a folder that a script names is on this machine. It need not exist.
    pub fn folder_at(&self, path: &str) -> Result<store::Location> {
        self.locate(path).unwrap_or_else(|| Err(self.unmapped_path(path, path)))
    }

    /// The first statements that were sent since the last call.
    pub fn take_sent(&self) -> Vec<Sent> {
        std::mem::take(&mut self.log.0.lock())
    }
}
