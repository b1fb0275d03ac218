//! Where a file or a folder is.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use pqfold_eval::{Error, Result};

use super::Accounts;
use super::object_store::path::Path as ObjectPath;

const FORMS: &str = "write abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/path, \
    abfss://WORKSPACE@onelake.dfs.fabric.microsoft.com/path, https://ACCOUNT.blob.core.windows.net/CONTAINER/path, \
    az://CONTAINER/path or s3://BUCKET/path";

/// A file or a folder, on this machine or in an object store. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Local(PathBuf),
    Remote(Remote),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remote {
    pub(super) service: Service,
    /// Empty if the URL stops before it.
    pub container: String,
    pub path: ObjectPath,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Service {
    S3,
    /// An `az://` URL leaves the account to the config.
    Azure(Option<AzureAccount>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct AzureAccount {
    pub name: String,
    /// Such as `core.windows.net` or `fabric.microsoft.com`.
    pub domain: String,
}

impl From<PathBuf> for Location {
    fn from(path: PathBuf) -> Self {
        Self::Local(path)
    }
}

impl Location {
    /// A URL, or a path that is relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        if text.contains("://") { Remote::parse(text).map(Self::Remote) } else { Ok(Self::Local(folder.join(text))) }
    }

    /// What is called `name` in this folder. A name that would lead elsewhere, such as `..` or `a/b`, is an error.
    pub fn join(&self, name: &str) -> Result<Self> {
        let invalid = || Error::data_source(format!("'{name}' cannot be the name of a file or a folder.")).fatal();
        let is_plain = matches!(Path::new(name).components().collect::<Vec<_>>()[..], [Component::Normal(_)]);
        if !is_plain || name.contains(['/', '\\']) {
            return Err(invalid());
        }
        Ok(match self.clone() {
            Self::Local(path) => Self::Local(path.join(name)),
            Self::Remote(remote) if remote.container.is_empty() => {
                Self::Remote(Remote { container: name.into(), ..remote })
            }
            Self::Remote(remote) => {
                let path = ObjectPath::parse(format!("{}/{name}", remote.path)).map_err(|_| invalid())?;
                Self::Remote(Remote { path, ..remote })
            }
        })
    }

    /// The last name in the path.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Local(path) => path.file_name()?.to_str(),
            Self::Remote(remote) => remote.path.filename(),
        }
    }

    pub(crate) fn resolved(&self, accounts: &Accounts) -> Result<Self> {
        match self {
            Self::Local(path) => real_path(path).map(Self::Local).map_err(|error| self.failure(error)),
            Self::Remote(remote) => Ok(Self::Remote(accounts.with_account(remote))),
        }
    }
}

/// Follows links as far as the path exists.
fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path))?.components() {
        match part {
            Component::ParentDir => _ = real.pop(),
            part => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Ok(real)
}

impl Remote {
    /// No error repeats the URL, which may hold a secret.
    pub fn parse(url: &str) -> Result<Self> {
        let unknown = || Error::config("The URL is not that of an object store.").with_hint(FORMS);
        let (scheme, rest) = url.split_once("://").ok_or_else(unknown)?;
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (user, host) = authority.split_once('@').unwrap_or(("", authority));
        if rest.contains('?') || user.contains(':') {
            return Err(Error::config("The URL of an object store takes no password and no `?` options.")
                .with_hint("name the secret under [storage], as with `sas_token_env`"));
        }
        let account = || AzureAccount::at(host).map(|account| Service::Azure(Some(account))).ok_or_else(unknown);
        let (service, (container, path)) = match (scheme.to_lowercase().as_str(), user) {
            ("s3" | "s3a", "") => (Service::S3, (host, path)),
            ("az" | "abfs" | "abfss", "") if !host.contains('.') => (Service::Azure(None), (host, path)),
            ("az" | "abfs" | "abfss" | "wasb" | "wasbs", _) => (account()?, (user, path)),
            ("https", "") => (account()?, path.split_once('/').unwrap_or((path, ""))),
            _ => return Err(unknown()),
        };
        let path = ObjectPath::from_url_path(path)
            .map_err(|_| Error::config("The URL's path has an empty name, a `.` or a `..` in it."))?;
        Ok(Self { service, container: percent_decode_str(container).decode_utf8_lossy().into(), path })
    }

    /// Whether `other` is this, or is beneath it.
    pub fn contains(&self, other: &Self) -> bool {
        self.service == other.service
            && (self.container.is_empty() || self.container == other.container)
            && other.path.prefix_matches(&self.path)
    }

    pub(crate) fn is_s3(&self) -> bool {
        self.service == Service::S3
    }
}

impl AzureAccount {
    /// From a host such as `shop.dfs.core.windows.net`.
    fn at(host: &str) -> Option<Self> {
        let host = host.to_lowercase();
        let (name, rest) = host.split_once('.')?;
        let domain = rest.strip_prefix("blob.").or_else(|| rest.strip_prefix("dfs."))?;
        Some(Self { name: name.into(), domain: domain.into() })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(f),
            Self::Remote(remote) => remote.fmt(f),
        }
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { service, container, path } = self;
        match service {
            Service::S3 => write!(f, "s3://{container}"),
            Service::Azure(None) => write!(f, "az://{container}"),
            Service::Azure(Some(AzureAccount { name, domain })) if container.is_empty() => {
                write!(f, "https://{name}.blob.{domain}")
            }
            Service::Azure(Some(AzureAccount { name, domain })) => write!(f, "abfss://{container}@{name}.dfs.{domain}"),
        }?;
        path.parts().try_for_each(|name| write!(f, "/{}", name.as_ref()))
    }
}
