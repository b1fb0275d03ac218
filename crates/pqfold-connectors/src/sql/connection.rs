//! Where a database is, and opening it once for a run.

use std::collections::HashMap;
use std::fs;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_eval::{Error, Result};

use super::driver::{Driver, Settings};
use super::options::Timeouts;
use crate::Host;
use crate::access::Purpose;

/// The databases that a run has opened.
pub(crate) type Open = Mutex<HashMap<String, Arc<dyn Driver>>>;

#[derive(Clone)]
pub struct SqlConnection {
    pub server: Server,
    /// Whether folded steps compare text by the server's collation.
    pub compares_text_itself: bool,
}

#[derive(Clone)]
pub enum Server {
    Sqlite(SqliteConnection),
    Service(Arc<dyn Service>),
}

#[derive(Clone)]
pub struct SqliteConnection {
    pub file: PathBuf,
    /// A script that builds the file when it is missing.
    pub init: Option<PathBuf>,
}

/// A kind of database that runs as a server.
pub trait Service: Send + Sync {
    /// Holds no secret. `database` is the one that the script names.
    fn address(&self, database: &str) -> String;

    /// The name that it gives its default schema.
    fn usual_schema(&self) -> &'static str;

    /// Does not connect yet.
    fn open(&self, settings: Settings) -> Result<Arc<dyn Driver>>;
}

impl SqliteConnection {
    /// Makes an empty file, if there is neither a file nor a script to build one.
    pub(super) fn create(&self) -> Result<()> {
        if self.init.is_some() || self.file.exists() {
            return Ok(());
        }
        let created =
            self.file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::File::create_new(&self.file));
        match created.err().filter(|_| !self.file.exists()) {
            Some(error) => Err(Error::config(format!("We couldn't create '{}': {error}", self.file.display()))),
            None => Ok(()),
        }
    }
}

impl SqlConnection {
    /// Tells one database from another, and holds no secret. `name` is the script's name for it.
    pub fn address(&self, name: &str) -> String {
        match &self.server {
            Server::Sqlite(SqliteConnection { file, .. }) => {
                std::path::absolute(file).as_ref().unwrap_or(file).display().to_string()
            }
            Server::Service(service) => service.address(database_in(name)),
        }
    }

    /// The name that this kind of database gives its default schema.
    pub(super) fn usual_schema(&self) -> &'static str {
        if let Server::Service(service) = &self.server { service.usual_schema() } else { "dbo" }
    }
}

/// The database in a script's `server/database`.
pub(super) fn database_in(name: &str) -> &str {
    name.split_once('/').map_or(name, |(_, database)| database)
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

impl Host {
    pub(super) fn database(
        &self,
        name: &str,
        connection: &SqlConnection,
        timeouts: Timeouts,
    ) -> Result<Arc<dyn Driver>> {
        self.grants.connection(name, Purpose::Read)?;
        let address = connection.address(name);
        let key = format!("{} {address} {timeouts:?}", name.to_lowercase());
        let mut open = self.databases.lock();
        if let Some(database) = open.get(&key) {
            return Ok(database.clone());
        }
        let compares_text_itself = connection.compares_text_itself;
        let settings = Settings { name: name.into(), address, timeouts, compares_text_itself, log: self.log.clone() };
        let database: Arc<dyn Driver> = match &connection.server {
            #[cfg(feature = "sqlite")]
            Server::Sqlite(sqlite) => Arc::new(sqlite.open(settings)?),
            #[cfg(not(feature = "sqlite"))]
            Server::Sqlite(_) => return Err(crate::without_feature("sqlite")),
            Server::Service(service) => service.open(settings)?,
        };
        open.insert(key, database.clone());
        Ok(database)
    }

    pub(super) fn mapping(&self, name: &str) -> Option<&SqlConnection> {
        let wanted = name.to_lowercase();
        self.connections.sql.iter().find(|(mapped, _)| mapped.to_lowercase() == wanted).map(|(_, found)| found)
    }

    /// The name of a script's `Sql.Database(server, database)` in reports, and what it is mapped to.
    pub fn mapped_database(&self, server: &str, database: &str) -> Result<(String, SqlConnection)> {
        Ok((format!("{server}/{database}"), self.mapped(server, database, "mssql")?.clone()))
    }

    /// What the database, or else its whole server, is mapped to. The hint suggests a URL of `scheme`.
    pub(super) fn mapped(&self, server: &str, database: &str, scheme: &str) -> Result<&SqlConnection> {
        let name = format!("{server}/{database}");
        self.grants.connection(&name, Purpose::Read)?;
        self.mapping(&name).or_else(|| self.mapping(server)).ok_or_else(|| {
            let address = server.trim_start_matches("tcp:").replace(',', ":");
            let mapped = self.connections.sql.iter().map(|(mapped, _)| mapped.as_str());
            let near = pqfold_eval::suggest::closest(&name, mapped);
            Error::config(format!("The database '{name}' is not mapped.")).with_hint(format!(
                "{}add to {}:\n\n[sql.{}]\nurl = {}   # or \"sqlite:data.db\"\npassword_env = \"SQL_PASSWORD\"",
                near.map(|near| format!("'{near}' is mapped; if that is not the one, ")).unwrap_or_default(),
                self.connections.file,
                serde_json::Value::from(name.as_str()),
                serde_json::Value::from(format!("{scheme}://USER@{address}/{database}")),
            ))
        })
    }
}
