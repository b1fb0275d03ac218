//! The keys of the config that say how to reach a SQL Server.

use std::path::Path;
use std::sync::Arc;

use pqfold_eval::{Error, Result};
use url::Url;

use super::connect::{Login, SqlServerConnection};
use super::entra::ServicePrincipal;
use crate::secret::Secret;
use crate::sql::connection::{Service, is_loopback};
use crate::sql::keys::{Address, Keys, invalid};

impl Keys {
    pub(in crate::sql) fn sql_server(&mut self, url: &str, folder: &Path) -> Result<Arc<dyn Service>> {
        let (url, instance) = without_instance(url);
        let Address { host, port, user, database, query } = Address::parse(&url)?;
        if query.is_some() {
            return Err(invalid("A SQL Server takes no `?` options in its `url`."));
        }
        // As in Microsoft's drivers, a port makes the instance's name needless.
        let instance = instance.filter(|_| port.is_none());
        let default_port = if instance.is_some() { self.browser_port.take().unwrap_or(1434) } else { 1433 };
        let password = Secret::named("password", self.password_env.take(), self.password_file.take(), folder)?;
        let token = Secret::named("token", self.token_env.take(), self.token_file.take(), folder)?;
        let client_secret =
            Secret::named("client_secret", self.client_secret_env.take(), self.client_secret_file.take(), folder)?;
        let login = match (user, password, token, client_secret) {
            (Some(user), Some(password), None, None) => Login::Password { user, password },
            (None, Some(_), None, None) => return Err(invalid("A SQL login needs a user in its `url`.")),
            (_, None, Some(token), None) => Login::Token(token),
            (_, None, None, Some(secret)) => Login::ServicePrincipal(Box::new(self.service_principal(secret)?)),
            _ => {
                return Err(Error::config("A SQL Server needs one of `password_env` and `password_file`, or one other login.")
                    .with_hint("the others are `token_env` or `token_file`, and `tenant_id` with `client_id` and `client_secret_env`"));
            }
        };
        Ok(Arc::new(SqlServerConnection {
            host,
            port: port.unwrap_or(default_port),
            instance,
            database,
            login,
            trust_server_certificate: self.trust_server_certificate.unwrap_or(false),
            ca_certificate: self.ca_certificate.take().map(|path| folder.join(path)),
        }))
    }

    fn service_principal(&mut self, secret: Secret) -> Result<ServicePrincipal> {
        let (Some(tenant), Some(client_id)) = (self.tenant_id.take(), self.client_id.take()) else {
            return Err(Error::config("A service principal needs `tenant_id` and `client_id`."));
        };
        let authority = self.authority.take().unwrap_or_else(|| "https://login.microsoftonline.com".into());
        let is_private =
            |url: &Url| url.scheme() == "https" || url.scheme() == "http" && url.host_str().is_some_and(is_loopback);
        let token_url = Url::parse(&format!("{}/{tenant}/oauth2/v2.0/token", authority.trim_end_matches('/')))
            .ok()
            .filter(|url| is_private(url) && url.password().is_none())
            .ok_or_else(|| {
                Error::config("`authority` must be an https URL, because the client's secret is sent to it.")
            })?;
        let scope = self.scope.take().unwrap_or_else(|| "https://database.windows.net/.default".into());
        Ok(ServicePrincipal { token_url, client_id, secret, scope })
    }
}

/// Takes `\instance` out of `mssql://user@host\instance/database`, as no URL can have it.
fn without_instance(url: &str) -> (String, Option<String>) {
    let host = url.rfind('@').unwrap_or(0);
    let Some(start) = url[host..].find('\\').map(|at| host + at) else { return (url.into(), None) };
    let end = url[start..].find([':', '/', '?']).map_or(url.len(), |len| start + len);
    ([&url[..start], &url[end..]].concat(), Some(url[start + 1..end].into()))
}
