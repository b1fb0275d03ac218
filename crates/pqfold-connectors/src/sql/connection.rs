//! Where a database is, and opening it once for a run.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_eval::{Error, Result};

use super::driver::{Driver, Settings};
use super::options::Timeouts;
use super::{PostgresConnection, SqlServerConnection, SqliteConnection};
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
    SqlServer(SqlServerConnection),
    Postgres(PostgresConnection),
}

impl SqlConnection {
    /// Tells one database from another, and holds no secret. `name` is the script's name for it.
    pub fn address(&self, name: &str) -> String {
        let database = |own: &Option<String>| own.as_deref().unwrap_or(database_in(name)).to_owned();
        match &self.server {
            Server::Sqlite(sqlite) => sqlite.address(),
            Server::SqlServer(server) => format!("{}/{}", server.address(), database(&server.database)),
            Server::Postgres(server) => format!("{}:{}/{}", server.host, server.port, database(&server.database)),
        }
    }

    /// The name that this kind of database gives its default schema.
    pub(super) fn usual_schema(&self) -> &'static str {
        if matches!(self.server, Server::Postgres(_)) { "public" } else { "dbo" }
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
            Server::Sqlite(sqlite) => Arc::new(sqlite.open(settings)?),
            Server::SqlServer(server) => Arc::new(server.open(settings)),
            Server::Postgres(server) => Arc::new(server.open(settings)?),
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
