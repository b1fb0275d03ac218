//! Opens a SQLite file, and builds it first if it is missing.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_eval::{Error, Result, watch};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::SqliteDatabase;
use crate::sql::SqliteConnection;
use crate::sql::driver::Settings;

/// How often a statement looks whether its run is stopped, in steps of SQLite's virtual machine.
const STEPS_PER_CHECK: i32 = 100_000;

pub struct Pool {
    pub settings: Settings,
    pub file: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl SqliteConnection {
    pub(in crate::sql) fn open(&self, settings: Settings) -> Result<SqliteDatabase> {
        let file = self.file.display();
        match (self.file.exists(), &self.init) {
            (true, _) => {}
            (false, Some(script)) => build(&self.file, script, &settings).map_err(|error| {
                Error::config(format!("We couldn't build '{file}' from '{}': {error}", script.display()))
            })?,
            (false, None) => {
                return Err(Error::config(format!("The SQLite file '{file}' for '{}' does not exist.", settings.name))
                    .with_hint("correct `url`, which starts at the folder of pqfold.toml, or set `init` to a script that builds it"));
            }
        }
        let pool = Arc::new(Pool { settings, file: self.file.clone(), idle: Mutex::default() });
        Ok(SqliteDatabase { pool, irregularities: Default::default() })
    }
}

/// Builds beside `file` and then renames, so that a failed or concurrent build leaves no half-made database.
fn build(file: &Path, script: &Path, settings: &Settings) -> Result<(), Box<dyn std::error::Error>> {
    let script = fs::read_to_string(script)?;
    let folder = file.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let scratch = tempfile::tempdir_in(folder)?;
    let draft = scratch.path().join("draft");
    if pqfold_tsql::is_tsql(&script) {
        fs::File::create_new(&draft)?;
        let pool = Pool { settings: settings.clone(), file: draft.clone(), idle: Mutex::default() };
        super::script::build(&Arc::new(pool), &script).map_err(|error| error.message().to_owned())?;
    } else {
        Connection::open(&draft)?
            .execute_batch(&format!("PRAGMA synchronous = OFF;\n{}", script.trim_start_matches('\u{FEFF}')))
            .map_err(|error| match error {
                // The default text of this one repeats the whole script.
                rusqlite::Error::SqlInputError { msg, .. } => msg,
                other => other.to_string(),
            })?;
    }
    match tempfile::TempPath::try_from_path(draft)?.persist_noclobber(file) {
        Err(_) if file.exists() => Ok(()),
        renamed => Ok(renamed?),
    }
}

impl Pool {
    /// Readers too open the file for writing where they may, since only so can they undo a killed writer's work.
    pub fn connect(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&self.file, flags)?;
        connection.busy_timeout(self.settings.timeouts.command).map(|()| connection)
    }

    pub fn for_reading(mut connection: Connection) -> rusqlite::Result<Connection> {
        super::functions::add_to(&connection)?;
        connection.pragma_update(None, "query_only", true)?;
        connection.progress_handler(STEPS_PER_CHECK, Some(|| watch::check().is_err()))?;
        connection.authorizer(Some(only_reading)).map(|()| connection)
    }

    /// `work` gets a connection that can only read.
    pub fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let open = || Self::for_reading(self.connect()?);
        let idle = self.idle.lock().pop();
        let outcome = idle.map_or_else(open, Ok).and_then(|connection| {
            let outcome = work(&connection);
            self.idle.lock().push(connection);
            outcome
        });
        outcome.or_else(|error| watch::check().and(Err(self.failure(error))))
    }

    pub fn failure(&self, error: rusqlite::Error) -> Error {
        let code = error.sqlite_error_code();
        let message = match error {
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            other => other.to_string(),
        };
        let error = Error::data_source(format!("SQLite: {message}")).with_hint(self.settings.mapping());
        match code {
            Some(ErrorCode::AuthorizationForStatementDenied) => {
                error.with_note("a native query can only read, and only this database")
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) => error.fatal(),
            _ => error,
        }
    }
}

/// Refuses what `query_only` lets through: other files, transactions and settings.
fn only_reading(context: AuthContext) -> Authorization {
    const HARMLESS: [&str; 10] = [
        "data_version",
        "encoding",
        "foreign_key_list",
        "index_info",
        "index_list",
        "page_count",
        "page_size",
        "table_info",
        "table_list",
        "table_xinfo",
    ];
    match context.action {
        AuthAction::Pragma { pragma_name, .. } if HARMLESS.contains(&pragma_name.to_lowercase().as_str()) => {
            Authorization::Allow
        }
        AuthAction::Pragma { .. }
        | AuthAction::Attach { .. }
        | AuthAction::Detach { .. }
        | AuthAction::Transaction { .. }
        | AuthAction::Savepoint { .. }
        | AuthAction::Unknown { .. } => Authorization::Deny,
        _ => Authorization::Allow,
    }
}
