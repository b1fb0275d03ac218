//! Decides whether a place is granted, once links and spellings are resolved.

use std::fmt::Display;
use std::path::{Component, Path, Prefix};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use pqfold_eval::{Error, Result};
use url::{Position, Url};

use super::{Access, Named};
use crate::Connections;
use crate::store::{Location, Remote};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Write,
}

pub struct Grants {
    connections: Arc<Connections>,
    /// `None` is everything.
    reads: Option<Places>,
    writes: Option<Places>,
    native_queries: bool,
}

#[derive(Default)]
struct Places {
    /// As the host spells them, and as they really are.
    locations: Vec<(Location, Location)>,
    sites: Vec<Url>,
    /// In lower case.
    connections: Vec<String>,
}

impl Places {
    fn of(named: &Named, config: &Connections) -> Result<Option<Self>> {
        if named.everything {
            return Ok(None);
        }
        let connections = Vec::from_iter(named.connections.iter().map(|name| name.to_lowercase()));
        let lakehouses = config.fabric.lakehouses.iter().filter(|own| connections.contains(&own.name.to_lowercase()));
        let mut spelt = Vec::from_iter(lakehouses.map(|lakehouse| lakehouse.target.0.clone()));
        spelt.extend(named.folders.iter().cloned().map(Location::Local));
        let mut sites = Vec::new();
        for url in &named.urls {
            let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().is_none();
            match (Url::parse(url).ok().filter(is_plain), Remote::parse(url).ok()) {
                (None, None) => {
                    return Err(Error::config("A granted URL is not that of a site or of an object store.").with_hint(
                        "write it as https://api.example.com/v1 or s3://bucket/folder, with no `?` options",
                    ));
                }
                (site, remote) => _ = (sites.extend(site), spelt.extend(remote.map(Location::Remote))),
            }
        }
        let with_real = |spelt: Location| spelt.resolved(&config.storage).map(|real| (spelt, real));
        Ok(Some(Self { locations: spelt.into_iter().map(with_real).collect::<Result<_>>()?, sites, connections }))
    }

    fn hold(&self, real: &Location) -> bool {
        self.locations.iter().any(|(_, granted)| match (granted, real) {
            // A link that is still in a resolved path leads to something that is not there yet.
            (Location::Local(folder), Location::Local(path)) => {
                path.starts_with(folder) && !path.ancestors().take_while(|above| above != folder).any(Path::is_symlink)
            }
            (Location::Remote(prefix), Location::Remote(remote)) => {
                prefix.contains(remote) && !climbs(remote.path.as_ref())
            }
            _ => false,
        })
    }

    /// On Windows, merely to resolve the path of a share is to connect to its server.
    fn may_resolve(&self, location: &Location) -> bool {
        let Location::Local(path) = location else { return true };
        let Some(share @ Component::Prefix(prefix)) = path.components().next() else { return true };
        let is_on_share = |granted: &Location| matches!(granted, Location::Local(own) if own.starts_with(share));
        matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
            || self.locations.iter().any(|(spelt, real)| is_on_share(spelt) || is_on_share(real))
    }
}

impl Grants {
    pub fn new(access: &Access, connections: Arc<Connections>) -> Result<Self> {
        let (reads, writes) = (Places::of(&access.reads, &connections)?, Places::of(&access.writes, &connections)?);
        Ok(Self { connections, reads, writes, native_queries: access.native_queries })
    }

    pub(crate) fn connections(&self) -> &Arc<Connections> {
        &self.connections
    }

    pub(crate) fn confines(&self) -> bool {
        self.reads.is_some()
    }

    fn places(&self, purpose: Purpose) -> Option<&Places> {
        if purpose == Purpose::Read { &self.reads } else { &self.writes }.as_ref()
    }

    /// Gives the location to open, which is the one that was checked.
    pub fn location(&self, location: &Location, purpose: Purpose) -> Result<Location> {
        let Some(places) = self.places(purpose) else { return Ok(location.clone()) };
        let real = places.may_resolve(location).then(|| location.resolved(&self.connections.storage).ok()).flatten();
        let method = if matches!(location, Location::Local(_)) { "folder" } else { "url" };
        real.filter(|real| places.hold(real)).ok_or_else(|| denied(location, purpose, method))
    }

    /// For an export, which is read whole: the file or the folder, and all that is in it.
    pub fn tree(&self, top: &Path) -> Result<()> {
        let mut pending = Vec::from_iter(self.confines().then(|| top.to_owned()));
        while let Some(path) = pending.pop() {
            self.location(&path.clone().into(), Purpose::Read)?;
            let inside = path.read_dir().into_iter().flatten().flatten().filter(|_| path == top || !path.is_symlink());
            pending.extend(inside.map(|entry| entry.path()));
        }
        Ok(())
    }

    pub fn url(&self, url: &Url) -> Result<()> {
        let Some(places) = &self.reads else { return Ok(()) };
        let is_granted = places.sites.iter().any(|prefix| beneath(prefix, url).is_some());
        if is_granted && !climbs(&percent_decode_str(url.path()).decode_utf8_lossy()) {
            return Ok(());
        }
        Err(denied(shown(url), Purpose::Read, "url"))
    }

    /// `name` is a `server/database`, or that of an item.
    pub fn connection(&self, name: &str, purpose: Purpose) -> Result<()> {
        let Some(places) = self.places(purpose) else { return Ok(()) };
        let lower = name.to_lowercase();
        let server = lower.split('/').next().unwrap_or_default();
        match places.connections.iter().any(|granted| *granted == lower || granted == server) {
            true => Ok(()),
            false => Err(denied(name, purpose, "connection")),
        }
    }

    pub(crate) fn native_query(&self, database: &str) -> Result<()> {
        if self.native_queries {
            return Ok(());
        }
        Err(Error::denied(format!("The script may not send its own SQL to '{database}'."))
            .with_hint("the host can allow that with Access::native_queries"))
    }
}

/// Whether a server might take a name in this decoded path for the folder above.
fn climbs(path: &str) -> bool {
    path.split(['/', '\\', ';']).any(|name| name == "..")
}

/// What follows `prefix` in `url`, if that has the same scheme, host and port, and starts with the same names.
pub fn beneath<'u>(prefix: &Url, url: &'u Url) -> Option<&'u str> {
    let rest = url[Position::BeforePath..].strip_prefix(prefix.path().trim_end_matches('/'))?;
    (prefix.origin() == url.origin() && (rest.is_empty() || rest.starts_with(['/', '?', '#']))).then_some(rest)
}

/// Without the user and the query, where secrets are often put.
pub fn shown(url: &Url) -> String {
    match url.host() {
        Some(_) => format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath]),
        None => url[..Position::AfterPath].into(),
    }
}

fn denied(place: impl Display, purpose: Purpose, method: &str) -> Error {
    let (verb, methods) = match purpose {
        Purpose::Read => ("read", format!("Access::{method}")),
        Purpose::Write => ("write", format!("Access::and_write and Access::{method}")),
    };
    Error::denied(format!("The script may not {verb} '{place}'."))
        .with_hint(format!("the host can grant it with {methods}, in Options::access"))
}
