//! Files and folders, on this machine and in object stores.

mod azure;
mod entry;
mod folder;
mod local;
mod manage;
mod mapped;
mod paths;
mod ranges;
mod remote;

use pqfold_eval::{Binary, Context, Error, Record, Result, Table, m_fn};

pub use folder::Folder;
pub(crate) use local::read_range;
pub use manage::Listed;
pub(crate) use ranges::in_pieces;

use crate::Host;
use crate::access::Purpose;
use crate::store::Location;
use folder::Depth;

/// The contents of the file at `path`, read only as far as needed. A relative path starts at the script's folder,
/// and `[paths]` in `pqfold.toml` maps the paths of other machines.
#[m_fn("File.Contents(path as text, optional options as nullable record) as binary")]
fn file_contents(cx: &Context, path: &str, _options: Option<&Record>) -> Result<Binary> {
    let host = Host::of(cx)?;
    contents(&host, &host.resolve(path)?)
}

/// If there is no such file, the error's reason is `DataSource.NotFound`.
pub fn contents(host: &Host, location: &Location) -> Result<Binary> {
    match host.grants.location(location, Purpose::Read)? {
        Location::Local(path) => local::contents(&path),
        Location::Remote(_) => remote::contents(host, location),
    }
}

/// Lists the files and folders in the folder at `path`, by name. `Content` is a binary for a file, and another
/// listing for a folder.
#[m_fn("Folder.Contents(path as text, optional options as nullable record) as table")]
fn folder_contents(cx: &Context, path: &str, _options: Option<&Record>) -> Result<Table> {
    list(cx, path, Depth::One)
}

/// Lists the files in the folder at `path` and in every folder beneath it.
#[m_fn("Folder.Files(path as text, optional options as nullable record) as table")]
fn folder_files(cx: &Context, path: &str, _options: Option<&Record>) -> Result<Table> {
    list(cx, path, Depth::All)
}

/// Lists the libraries, folders and files at `url`, as `Folder.Contents` does. `[paths]` in `pqfold.toml` maps the
/// site, or its libraries, to folders that are synced to this machine.
#[m_fn("SharePoint.Contents(url as text, optional options as nullable record) as table")]
fn sharepoint_contents(cx: &Context, url: &str, _options: Option<&Record>) -> Result<Table> {
    list_site(cx, url, Depth::One)
}

/// Lists the files at `url` and beneath it, as `Folder.Files` does. `[paths]` in `pqfold.toml` maps the site, or its
/// libraries, to folders that are synced to this machine.
#[m_fn("SharePoint.Files(url as text, optional options as nullable record) as table")]
fn sharepoint_files(cx: &Context, url: &str, _options: Option<&Record>) -> Result<Table> {
    list_site(cx, url, Depth::All)
}

fn list(cx: &Context, path: &str, depth: Depth) -> Result<Table> {
    mapped::list(cx, path, depth).unwrap_or_else(|| Err(Host::of(cx)?.unmapped_path(path, path)))
}

fn list_site(cx: &Context, url: &str, depth: Depth) -> Result<Table> {
    let (site, library) = (url.trim_end_matches('/'), "Shared Documents");
    mapped::list(cx, &paths::decoded(url), depth).unwrap_or_else(|| {
        let unmapped = Host::of(cx)?.unmapped_path(url, &format!("{site}/{library}"));
        Err(unmapped.with_note("SharePoint is read from a folder that OneDrive syncs, with a line for each library"))
    })
}

fn not_found(what: &str, location: &dyn std::fmt::Display) -> Error {
    Error::new("DataSource.NotFound", format!("File or Folder: We couldn't find the {what} '{location}'."))
}
