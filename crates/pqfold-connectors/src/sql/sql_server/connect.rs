//! Logs in to SQL Server over TLS, and says what went wrong.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use pqfold_engine::runtime::{block_on, unless_stopped};
use pqfold_eval::{Error, Result};
use tiberius::error::Error as TdsError;
use tiberius::{AuthMethod, Config, EncryptionLevel, SqlBrowser};
use tokio::net::TcpStream;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

use super::entra::{ServicePrincipal, Token};
use super::{SqlServerDatabase, prelogin};
use crate::secret::Secret;
use crate::sql::connection::{Service, database_in};
use crate::sql::driver::{Driver, Settings};
use crate::sql::pool::{BRIEF, Connect, Failure, OUTAGE, Pool, is_lost};

const LOGIN_FAILED: u32 = 18456;
const MOST_REDIRECTS: usize = 3;

pub type Client = tiberius::Client<Compat<prelogin::Socket>>;

#[derive(Clone)]
pub struct SqlServerConnection {
    pub host: String,
    /// With an `instance`, that of the SQL Server Browser, which knows the instance's own.
    pub port: u16,
    pub instance: Option<String>,
    /// `None` means the database that the script names.
    pub database: Option<String>,
    pub login: Login,
    pub trust_server_certificate: bool,
    /// An authority to trust besides the system's.
    pub ca_certificate: Option<PathBuf>,
}

#[derive(Clone)]
pub enum Login {
    Password {
        user: String,
        password: Secret,
    },
    /// An Entra access token. It is read for each connection, so that another program can renew it.
    Token(Secret),
    ServicePrincipal(Box<ServicePrincipal>),
}

pub struct Connector {
    pub settings: Settings,
    connection: SqlServerConnection,
    token: Mutex<Option<Token>>,
}

impl Service for SqlServerConnection {
    fn address(&self, database: &str) -> String {
        format!("{}/{}", self.server(), self.database.as_deref().unwrap_or(database))
    }

    fn usual_schema(&self) -> &'static str {
        "dbo"
    }

    fn open(&self, settings: Settings) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(SqlServerDatabase {
            pool: Pool::new(Connector { settings, connection: self.clone(), token: Mutex::default() }),
            text_support: Default::default(),
        }))
    }
}

impl SqlServerConnection {
    fn server(&self) -> String {
        match &self.instance {
            Some(instance) => format!("{}\\{instance}", self.host),
            None => format!("{}:{}", self.host, self.port),
        }
    }
}

impl Connect for Connector {
    type Client = Client;

    fn address(&self) -> &str {
        &self.settings.address
    }

    fn connect(&self) -> Result<Client, Failure> {
        let (connection, timeouts) = (&self.connection, self.settings.timeouts);
        let mut config = Config::new();
        config.database(connection.database.as_deref().unwrap_or(database_in(&self.settings.name)));
        config.application_name("pqfold");
        config.authentication(self.authentication()?);
        config.encryption(EncryptionLevel::Required);
        config.handshake_timeout(None);
        config.command_timeout(Some(timeouts.command));
        match &connection.ca_certificate {
            _ if connection.trust_server_certificate => config.trust_cert(),
            Some(path) => config.trust_cert_ca(path.display()),
            None => {}
        }
        let login =
            async { tokio::time::timeout(timeouts.connect, self.login(config)).await.map_err(std::io::Error::from)? };
        block_on(unless_stopped(login))?.map_err(|error| self.login_failure(&error))
    }
}

impl Connector {
    fn authentication(&self) -> Result<AuthMethod, Failure> {
        Ok(match &self.connection.login {
            Login::Password { user, password } => AuthMethod::sql_server(user, password.read()?),
            Login::Token(token) => AuthMethod::aad_token(token.read()?.trim()),
            Login::ServicePrincipal(principal) => {
                let mut held = self.token.lock();
                let fresh = held.take().filter(|token| Instant::now() < token.renew_at);
                let token = fresh.map_or_else(|| principal.token(self.settings.timeouts.connect), Ok)?;
                AuthMethod::aad_token(&held.insert(token).text)
            }
        })
    }

    /// Azure's gateway answers a login with the address of the server itself. Fabric's adds `\warehouse` to the host,
    /// which belongs in the next login and nowhere else.
    async fn login(&self, mut config: Config) -> tiberius::Result<Client> {
        let SqlServerConnection { host, port, instance, login, .. } = &self.connection;
        let mut place = Config::new();
        place.host(if host.contains(':') { format!("[{host}]") } else { host.clone() });
        place.port(*port);
        instance.iter().for_each(|instance| place.instance_name(instance));
        config.host(host);
        for _ in 0..=MOST_REDIRECTS {
            let socket = TcpStream::connect_named(&place).await?;
            socket.set_nodelay(true)?;
            let socket = prelogin::exchange(socket, !matches!(login, Login::Password { .. })).await?;
            let (name, port) = match Client::connect(config.clone(), socket.compat_write()).await {
                Err(TdsError::Routing { host, port }) => (host, port),
                outcome => return outcome,
            };
            let host = name.split('\\').next().unwrap_or(&name);
            config.host(if host == name { name.clone() } else { format!("{name},{port}") });
            config.hostname_in_certificate(host);
            place = Config::new();
            place.host(host);
            place.port(port);
        }
        Err(TdsError::Protocol(format!("the login was redirected more than {MOST_REDIRECTS} times").into()))
    }

    fn login_failure(&self, error: &TdsError) -> Failure {
        let (Settings { name, .. }, address) = (&self.settings, self.connection.server());
        let failure = self.failure(error);
        let error = match error {
            TdsError::Server(_) if error.code() == Some(LOGIN_FAILED) => {
                failure.error.with_hint(match &self.connection.login {
                    Login::Password { user, password } => {
                        format!("check the user '{user}' for '{name}', and the password in {password}")
                    }
                    Login::Token(token) => format!("check that the token in {token} is for this server, and has not expired"),
                    Login::ServicePrincipal(principal) => {
                        format!("check that the client {} has been given access to '{name}'", principal.client_id)
                    }
                })
            }
            TdsError::Tls(message) | TdsError::Io { message, .. } if message.to_lowercase().contains("certificate") => {
                Error::data_source(format!("Microsoft SQL: We couldn't verify the certificate of {address}: {message}"))
                    .with_hint("set `ca_certificate` to the authority that signed it, or, for a test server, `trust_server_certificate = true`")
            }
            TdsError::Io { message, .. } => {
                Error::data_source(format!("Microsoft SQL: We couldn't connect to {address}: {message}"))
                    .with_hint(format!("check that the server is running and can be reached, and the `url` for '{name}'"))
            }
            _ => failure.error,
        };
        Failure { error: error.fatal(), waits: failure.waits }
    }

    /// A fault of the connection says nothing about the data, so `try` does not catch it.
    pub fn failure(&self, error: &TdsError) -> Failure {
        let described = |message: String| {
            Error::data_source(format!("Microsoft SQL: {message}")).with_hint(self.settings.mapping())
        };
        let (error, waits) = match error {
            TdsError::Server(raised) => {
                let error = described(format!("{} (error {})", raised.message(), raised.code()));
                match raised.code() {
                    // 4060 is also what a wrong name of a database gets.
                    1205 | 4060 => (error, BRIEF),
                    615 | 926 | 4221 | 10928 | 10929 | 40197 | 40501 | 40613 | 49918..=49920 => (error, OUTAGE),
                    _ => return error.into(),
                }
            }
            TdsError::Io { kind: ErrorKind::TimedOut, .. } => {
                let error = described(format!("The command timed out after {:?}.", self.settings.timeouts.command));
                return error.with_hint("the option CommandTimeout sets the limit").fatal().into();
            }
            TdsError::Io { kind, .. } if is_lost(*kind) => (described(error.to_string()), BRIEF),
            other => (described(other.to_string()), &[][..]),
        };
        Failure { error: error.fatal(), waits }
    }
}
