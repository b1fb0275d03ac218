//! The `[web."URL"]` entries of the config: who we are at a site, and where it really is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use pqfold_eval::{Error, Result};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use url::Url;

use super::request::shown;
use crate::access::beneath;
use crate::secret::Secret;

/// The longest prefix comes first.
#[derive(Default)]
pub struct Sites(Vec<Site>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    url: Option<String>,
    ca_certificate: Option<PathBuf>,
    token_env: Option<String>,
    token_file: Option<PathBuf>,
    user: Option<String>,
    password_env: Option<String>,
    password_file: Option<PathBuf>,
    api_key_env: Option<String>,
    api_key_file: Option<PathBuf>,
    api_key_header: Option<String>,
    api_key_parameter: Option<String>,
}

pub struct Site {
    prefix: Url,
    /// Where requests for `prefix` go.
    target: Url,
    pub ca_certificate: Option<PathBuf>,
    token: Option<Secret>,
    login: Option<(String, Secret)>,
    api_key: Option<Secret>,
    api_key_header: Option<HeaderName>,
    api_key_parameter: Option<String>,
}

/// The secrets of one request.
#[derive(Default)]
pub struct Credentials {
    pub headers: HeaderMap,
    pub parameter: Option<(String, String)>,
}

impl Sites {
    pub fn resolve(entries: BTreeMap<String, Entry>, folder: &Path) -> Result<Self> {
        let site = |(prefix, entry): (String, Entry)| {
            let prefix = plain_url(&prefix).map_err(|error| error.with_note("under [web]"))?;
            let note = format!("under [web.\"{}\"]", shown(&prefix));
            entry.resolve(prefix, folder).map_err(|error| error.with_note(note))
        };
        let mut sites = entries.into_iter().map(site).collect::<Result<Vec<_>>>()?;
        sites.sort_by_key(|site| std::cmp::Reverse(site.prefix.path().len()));
        Ok(Self(sites))
    }

    /// The entry with the longest prefix. A site that stands in for another links to its next page by its own URL.
    pub(super) fn find(&self, url: &Url) -> Option<&Site> {
        let by_prefix = self.0.iter().find(|site| beneath(&site.prefix, url).is_some());
        by_prefix.or_else(|| self.0.iter().find(|site| site.serves(url)))
    }
}

fn plain_url(text: &str) -> Result<Url> {
    let is_plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().is_none() && !url.authority().contains('@');
    Url::parse(text).ok().filter(is_plain).ok_or_else(|| {
        Error::config("A site's URL starts with https:// or http://, and has no user, password or `?` options.")
            .with_hint("name a secret with `token_env`, `password_env` or `api_key_env`")
    })
}

impl Entry {
    fn resolve(self, prefix: Url, folder: &Path) -> Result<Site> {
        let secret = |name, variable, file| Secret::named(name, variable, file, folder);
        let token = secret("token", self.token_env, self.token_file)?;
        let login = match (self.user, secret("password", self.password_env, self.password_file)?) {
            (None, None) => None,
            (Some(user), Some(password)) if token.is_none() => Some((user, password)),
            _ => {
                return Err(Error::config(
                    "Give a `user` with a `password_env` or a `password_file`, or else a token.",
                ));
            }
        };
        let api_key = secret("api_key", self.api_key_env, self.api_key_file)?;
        if api_key.is_none() && (self.api_key_header.is_some() || self.api_key_parameter.is_some()) {
            return Err(Error::config("The API key is missing.").with_hint("add `api_key_env` or `api_key_file`"));
        }
        let header =
            |name| HeaderName::try_from(name).map_err(|_| Error::config("The `api_key_header` is no header's name."));
        Ok(Site {
            target: self.url.map_or_else(|| Ok(prefix.clone()), |url| plain_url(&url))?,
            prefix,
            ca_certificate: self.ca_certificate.map(|file| folder.join(file)),
            token,
            login,
            api_key,
            api_key_header: self.api_key_header.map(header).transpose()?,
            api_key_parameter: self.api_key_parameter,
        })
    }
}

impl Site {
    /// Where a request for `url` is sent.
    pub fn route(&self, url: Url) -> Url {
        let moved = beneath(&self.prefix, &url).filter(|_| self.target != self.prefix && !self.serves(&url));
        moved
            .and_then(|rest| Url::parse(&format!("{}{rest}", self.target.as_str().trim_end_matches('/'))).ok())
            .unwrap_or(url)
    }

    /// Whether a request that is sent to `url` may carry the credentials.
    pub fn serves(&self, url: &Url) -> bool {
        beneath(&self.target, url).is_some()
    }

    /// `api_key_name` is the parameter that the script names for the key.
    pub fn credentials(&self, api_key_name: Option<&str>) -> Result<Credentials> {
        let mut headers = HeaderMap::new();
        let mut add = |name: &HeaderName, value: String, secret: &Secret| -> Result<()> {
            let not_a_line = |_| Error::config(format!("The secret in {secret} is not one line."));
            let mut value = HeaderValue::try_from(value).map_err(not_a_line)?;
            value.set_sensitive(true);
            headers.insert(name, value);
            Ok(())
        };
        if let Some(token) = &self.token {
            add(&AUTHORIZATION, format!("Bearer {}", token.read()?), token)?;
        }
        if let Some((user, password)) = &self.login {
            add(&AUTHORIZATION, format!("Basic {}", BASE64.encode(format!("{user}:{}", password.read()?))), password)?;
        }
        if let Some((name, key)) = self.api_key_header.as_ref().zip(self.api_key.as_ref()) {
            add(name, key.read()?, key)?;
        }
        let parameter = api_key_name.or(self.api_key_parameter.as_deref()).zip(self.api_key.as_ref());
        let parameter = parameter.map(|(name, key)| key.read().map(|key| (name.into(), key))).transpose()?;
        Ok(Credentials { headers, parameter })
    }
}

/// The lines to add for a site that wants credentials.
pub fn sign_in_hint(url: &Url, file: &str) -> String {
    format!(
        "put the credentials in {file}:\n\n[web.\"{}\"]\ntoken_env = \"API_TOKEN\"   \
         # or user with password_env, or api_key_env with api_key_header",
        url.origin().ascii_serialization()
    )
}
