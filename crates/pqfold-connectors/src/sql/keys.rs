//! The keys that say where a database is.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use pqfold_eval::{Error, Result};
use serde::Deserialize;
use url::Url;

use super::connection::{Server, Service, SqlConnection, SqliteConnection};
use crate::without_feature;

type Read = fn(&mut Keys, &str, &Path) -> Result<Arc<dyn Service>>;

/// The scheme of each kind of server, and what reads its keys.
const SCHEMES: &[(&str, Read)] = &[
    #[cfg(feature = "sql-server")]
    ("mssql", Keys::sql_server),
    #[cfg(feature = "postgres")]
    ("postgres", Keys::postgres),
    #[cfg(feature = "postgres")]
    ("postgresql", Keys::postgres),
];

/// Each kind of database takes the keys that it uses, so that any that are left are an error.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    url: String,
    text_comparison: Option<TextComparison>,
    init: Option<PathBuf>,
    pub(super) password_env: Option<String>,
    pub(super) password_file: Option<PathBuf>,
    pub(super) trust_server_certificate: Option<bool>,
    pub(super) ca_certificate: Option<PathBuf>,
    pub(super) sslmode: Option<String>,
    pub(super) browser_port: Option<u16>,
    pub(super) token_env: Option<String>,
    pub(super) token_file: Option<PathBuf>,
    pub(super) tenant_id: Option<String>,
    pub(super) client_id: Option<String>,
    pub(super) client_secret_env: Option<String>,
    pub(super) client_secret_file: Option<PathBuf>,
    pub(super) authority: Option<String>,
    pub(super) scope: Option<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum TextComparison {
    Exact,
    Server,
}

pub(super) fn invalid(message: &str) -> Error {
    Error::config(message)
        .with_hint("write sqlite:data/shop.db, mssql://user@host:1433/database or postgres://user@host/database")
}

impl Keys {
    /// No error repeats the URL, which may hold a password.
    pub fn resolve(mut self, folder: &Path) -> Result<SqlConnection> {
        let (url, comparison) = (std::mem::take(&mut self.url), self.text_comparison.take());
        let server = match url.split_once(':') {
            Some(("sqlite", file)) => {
                // A stand-in often keeps the secrets' keys of the server that it stands in for.
                let (file, init) =
                    (folder.join(file.strip_prefix("//").unwrap_or(file)), std::mem::take(&mut self).init);
                Server::Sqlite(SqliteConnection { file, init: init.map(|script| folder.join(script)) })
            }
            Some((scheme, _)) if let Some((_, read)) = SCHEMES.iter().find(|(own, _)| *own == scheme) => {
                Server::Service(read(&mut self, &url, folder)?)
            }
            Some(("mssql", _)) => return Err(without_feature("sql-server")),
            Some(("postgres" | "postgresql", _)) => return Err(without_feature("postgres")),
            _ => return Err(invalid("The `url` is of no known kind.")),
        };
        match self.unused() {
            Some(key) => Err(Error::config(format!("`{key}` has no use with this `url` and the other keys."))),
            None => Ok(SqlConnection { server, compares_text_itself: comparison == Some(TextComparison::Server) }),
        }
    }

    fn unused(&self) -> Option<&'static str> {
        macro_rules! first_set {
            ($($key:ident),*) => { [$(self.$key.as_ref().map(|_| stringify!($key))),*].into_iter().flatten().next() };
        }
        first_set!(
            init,
            sslmode,
            browser_port,
            token_env,
            token_file,
            tenant_id,
            client_id,
            client_secret_env,
            client_secret_file,
            authority,
            scope
        )
    }
}

pub(super) struct Address {
    pub(super) host: String,
    pub(super) port: Option<u16>,
    pub(super) user: Option<String>,
    pub(super) database: Option<String>,
    pub(super) query: Option<String>,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let url = Url::parse(url).map_err(|error| invalid(&format!("The `url` is not valid: {error}.")))?;
        if url.password().is_some() {
            return Err(Error::config("The `url` holds a password.")
                .with_hint("take it out, and set `password_env` or `password_file`"));
        }
        let decoded =
            |text: &str| (!text.is_empty()).then(|| percent_decode_str(text).decode_utf8_lossy().into_owned());
        let host = decoded(url.host_str().unwrap_or_default().trim_matches(['[', ']']));
        Ok(Self {
            host: host.ok_or_else(|| invalid("The `url` has no host."))?,
            port: url.port(),
            user: decoded(url.username()),
            database: decoded(url.path().trim_matches('/')),
            query: url.query().map(String::from),
        })
    }
}
