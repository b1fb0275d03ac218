//! The keys of the config that say how to reach a PostgreSQL server.

use std::path::Path;
use std::sync::Arc;

use pqfold_eval::{Error, Result};
use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};

use super::SslMode;
use super::connect::PostgresConnection;
use crate::secret::Secret;
use crate::sql::connection::{Service, is_loopback};
use crate::sql::keys::{Address, Keys, invalid};

impl Keys {
    pub(in crate::sql) fn postgres(&mut self, url: &str, folder: &Path) -> Result<Arc<dyn Service>> {
        let Address { host, port, user, database, query } = Address::parse(url)?;
        let user = user.ok_or_else(|| invalid("PostgreSQL needs a user in its `url`."))?;
        let mode = |name: Option<&str>, fault: &str| {
            let mode = name.and_then(|name| SslMode::deserialize(StrDeserializer::<value::Error>::new(name)).ok());
            mode.ok_or_else(|| {
                Error::config(fault).with_hint("it is disable, prefer, require, verify-ca or verify-full")
            })
        };
        let in_url = query
            .map(|query| mode(query.strip_prefix("sslmode="), "The only option that the `url` takes is `sslmode`."));
        let given = self.sslmode.take().map(|name| mode(Some(&name), "The `sslmode` is not valid.")).transpose()?;
        let ca_certificate = self.ca_certificate.take().map(|path| folder.join(path));
        let sslmode = match (given.or(in_url.transpose()?), &ca_certificate) {
            (None, _) if self.trust_server_certificate == Some(true) => SslMode::Require,
            (None, None) if is_loopback(&host) => SslMode::Prefer,
            (None, _) => SslMode::VerifyFull,
            // As in libpq.
            (Some(SslMode::Require), Some(_)) => SslMode::VerifyCa,
            (Some(SslMode::VerifyCa), None) => return Err(Error::config("verify-ca needs `ca_certificate`.")),
            (Some(mode), _) => mode,
        };
        let password = Secret::named("password", self.password_env.take(), self.password_file.take(), folder)?;
        Ok(Arc::new(PostgresConnection {
            host,
            port: port.unwrap_or(5432),
            database,
            user,
            password,
            sslmode,
            ca_certificate,
        }))
    }
}
