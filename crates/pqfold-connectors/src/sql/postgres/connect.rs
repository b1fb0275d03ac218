//! Logs in to PostgreSQL, and says what went wrong.

use std::error::Error as _;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use pqfold_engine::runtime::{block_on, handle, unless_stopped};
use pqfold_eval::{Error, Result};
use tokio::time::timeout;
use tokio_postgres::{Client, Config, config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{PostgresDatabase, SslMode, tls};
use crate::secret::Secret;
use crate::sql::connection::{Service, database_in};
use crate::sql::driver::{Driver, Settings};
use crate::sql::pool::{BRIEF, Connect, Failure, OUTAGE, Pool};

#[derive(Clone)]
pub struct PostgresConnection {
    pub host: String,
    pub port: u16,
    /// `None` means the database that the script names.
    pub database: Option<String>,
    pub user: String,
    pub password: Option<Secret>,
    pub sslmode: SslMode,
    /// An authority to trust besides the system's.
    pub ca_certificate: Option<PathBuf>,
}

pub struct Connector {
    pub settings: Settings,
    connection: PostgresConnection,
    tls: MakeRustlsConnect,
}

impl Service for PostgresConnection {
    fn address(&self, database: &str) -> String {
        format!("{}:{}/{}", self.host, self.port, self.database.as_deref().unwrap_or(database))
    }

    fn usual_schema(&self) -> &'static str {
        "public"
    }

    fn open(&self, settings: Settings) -> Result<Arc<dyn Driver>> {
        let tls = tls::connector(self.sslmode, self.ca_certificate.as_deref())?;
        Ok(Arc::new(PostgresDatabase {
            pool: Pool::new(Connector { settings, connection: self.clone(), tls }),
            is_utf8: OnceLock::new(),
        }))
    }
}

impl Connect for Connector {
    type Client = Client;

    fn address(&self) -> &str {
        &self.settings.address
    }

    fn connect(&self) -> Result<Client, Failure> {
        let PostgresConnection { host, port, database, user, password, sslmode, .. } = &self.connection;
        let mut config = Config::new();
        config
            .host(host)
            .port(*port)
            .user(user)
            .dbname(database.as_deref().unwrap_or(database_in(&self.settings.name)));
        config.application_name("pqfold").keepalives_idle(Duration::from_secs(60)).ssl_mode(match sslmode {
            SslMode::Disable => config::SslMode::Disable,
            SslMode::Prefer => config::SslMode::Prefer,
            _ => config::SslMode::Require,
        });
        if let Some(password) = password {
            config.password(password.read()?);
        }
        let connecting = async { timeout(self.settings.timeouts.connect, config.connect(self.tls.clone())).await };
        let (client, connection) = block_on(unless_stopped(connecting))?
            .map_err(|_| self.unreachable("it did not answer in time"))?
            .map_err(|error| self.login_failure(&error))?;
        handle().spawn(connection);
        Ok(client)
    }
}

impl Connector {
    /// Waits for the server's next answer for as long as `CommandTimeout` allows.
    pub async fn wait<T>(
        &self,
        client: &Client,
        answer: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Failure> {
        let limit = self.settings.timeouts.command;
        let error = match unless_stopped(timeout(limit, answer)).await {
            Ok(Ok(answer)) => return answer.map_err(|error| self.failure(&error)),
            Ok(Err(_)) => Error::data_source(format!("PostgreSQL: The command timed out after {limit:?}."))
                .with_hint("the option CommandTimeout sets the limit"),
            Err(stopped) => stopped,
        };
        let _ = timeout(self.settings.timeouts.connect, client.cancel_token().cancel_query(self.tls.clone())).await;
        Err(error.fatal().into())
    }

    fn unreachable(&self, why: &str) -> Error {
        let Settings { name, address, .. } = &self.settings;
        Error::data_source(format!("PostgreSQL: We couldn't connect to {address}: {why}"))
            .with_hint(format!("check that the server is running and can be reached, and the `url` for '{name}'"))
            .fatal()
    }

    fn login_failure(&self, error: &tokio_postgres::Error) -> Failure {
        let (failure, cause) =
            (self.failure(error), error.source().map_or_else(|| error.to_string(), ToString::to_string));
        let (user, name) = (&self.connection.user, &self.settings.name);
        let hint = match error.code().map(|code| code.code()) {
            Some("28P01") if let Some(password) = &self.connection.password => {
                format!("check the user '{user}' for '{name}', and the password in {password}")
            }
            Some(_) => self.settings.mapping(),
            None if cause.contains("password missing") => "set `password_env` or `password_file`".into(),
            None if cause.contains("certificate") => {
                "set `ca_certificate` to the authority that signed it, or, for a test server, `sslmode = \"require\"`"
                    .into()
            }
            None if cause.contains("does not support TLS") => {
                "turn on the server's `ssl`, or, on a network that you trust, set `sslmode = \"disable\"`".into()
            }
            None => return Failure { error: self.unreachable(&cause), ..failure },
        };
        Failure { error: failure.error.with_hint(hint).fatal(), ..failure }
    }

    pub fn failure(&self, error: &tokio_postgres::Error) -> Failure {
        let Some(raised) = error.as_db_error() else {
            let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
            let io = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>());
            let is_lost = error.is_closed() || io.is_some_and(|io| crate::sql::pool::is_lost(io.kind()));
            let error = Error::data_source(format!("PostgreSQL: {error}{cause}")).with_hint(self.settings.mapping());
            return Failure { error: error.fatal(), waits: if is_lost { BRIEF } else { &[] } };
        };
        let code = raised.code().code();
        let advice = (code == "25006").then_some("a native query can only read; a destination writes");
        let notes = [raised.detail(), raised.where_(), raised.hint(), advice].into_iter().flatten();
        let hint: Vec<String> = notes.map(String::from).chain([self.settings.mapping()]).collect();
        let error = Error::data_source(format!("PostgreSQL: {} ({code})", raised.message())).with_hint(hint.join("\n"));
        match code {
            "40001" | "40P01" | "57P01" | "57P02" => Failure { error: error.fatal(), waits: BRIEF },
            "53300" | "57P03" => Failure { error: error.fatal(), waits: OUTAGE },
            _ => error.into(),
        }
    }
}
