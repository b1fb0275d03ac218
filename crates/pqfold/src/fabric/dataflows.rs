//! One dataflow reading another's queries.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pqfold_connectors::Host;
use pqfold_connectors::access::Purpose;
use pqfold_connectors::fabric::{ItemKey, ItemKind, Mapped, Workspace, navigation, row, workspaces};
use pqfold_eval::{Context, Error, Record, Result, Value, m_fn, record};

use super::Surroundings;
use crate::documents::Export;
use crate::outline::Parsed;
use crate::{Options, Session};

/// Navigates to the queries of the dataflows that are exported in the same folder tree, or that `pqfold.toml`
/// maps. Each is evaluated when it is read, in its own dataflow's locale.
#[m_fn("PowerPlatform.Dataflows(optional options as nullable record) as table")]
fn power_platform(cx: &Context, options: Option<&Record>) -> Result<Value> {
    let workspaces = power_bi(cx, options)?;
    navigation(cx, &["Name", "Id", "Data", "ItemKind", "ItemName", "IsLeaf"], move |cx, _| {
        let (workspaces, fields) = (workspaces.clone(), record!["Name" => "Workspaces", "Id" => "Workspaces"]);
        Ok(vec![row(cx, ("Folder", "Workspaces"), move |_| Ok(workspaces.clone()), fields)])
    })
}

/// As `PowerPlatform.Dataflows`, starting at the workspaces.
#[m_fn("PowerBI.Dataflows(optional options as nullable record) as table")]
fn power_bi(cx: &Context, _options: Option<&Record>) -> Result<Value> {
    let listed = Mapped::listing(&Surroundings::of(cx)?.config.connections.fabric.dataflows);
    workspaces(cx, ItemKind::Dataflow, listed, |cx, key| {
        let (name, path) = find(cx, key)?;
        let grants = &Host::of(cx)?.grants;
        if name.is_none_or(|name| grants.connection(&name, Purpose::Read).is_err()) {
            grants.tree(&path)?;
        }
        let dataflow = open(cx, &path)?;
        let helpers = dataflow.helpers();
        let queries = dataflow.program.queries.iter().filter(|query| !helpers.contains(query.name.as_str()));
        let queries: Vec<_> = queries.map(|query| (query.name.clone(), query.lazy())).collect();
        navigation(cx, &["entity", "entityName", "version", "Data", "ItemKind", "ItemName", "IsLeaf"], move |cx, _| {
            let entity = |(name, value): &(pqfold_eval::Text, pqfold_eval::Lazy)| {
                let (value, fields) =
                    (value.clone(), record!["entity" => name.clone(), "entityName" => name.clone(), "version" => ""]);
                row(cx, ("Table", name), move |_| value.get(), fields)
            };
            Ok(queries.iter().map(entity).collect())
        })
    })
}

/// The name of a dataflow in the config, if it has one, and its export.
fn find(cx: &Context, key: &ItemKey) -> Result<(Option<String>, PathBuf)> {
    let (connections, workspace) = (&Surroundings::of(cx)?.config.connections, Workspace::of(cx)?);
    export_of(ItemKind::Dataflow, key, &connections.fabric.dataflows, &workspace, &connections.file)
}

/// As [`find`], for a dataflow or a pipeline. `file` is the config.
pub fn export_of(
    kind: ItemKind,
    key: &ItemKey,
    mapped: &[Mapped<Option<PathBuf>>],
    workspace: &Workspace,
    file: &str,
) -> Result<(Option<String>, PathBuf)> {
    if let (None, Some(item)) = (kind.mapped(key, mapped, workspace), kind.exported(key, workspace)) {
        return Ok((None, item.folder.clone()));
    }
    let Mapped { name, target, .. } = kind.require(key, mapped, workspace, file)?;
    let path = target.clone().or_else(|| Some(workspace.named(kind.title(), name)?.folder.clone()));
    path.map(|path| (Some(name.clone()), path)).ok_or_else(|| {
        Error::config(format!("There is no {name}.{} in this folder tree.", kind.title()))
            .with_hint(format!("in {file}, give [{}.{name}] the `path` of its export", kind.section()))
    })
}

/// The session shares this run's clock, connections and table versions, and lasts as long as the run.
fn open(cx: &Context, path: &Path) -> Result<Arc<Session>> {
    let (own, real) = (Surroundings::of(cx)?, path.canonicalize().unwrap_or_else(|_| path.into()));
    if own.readers.contains(&real) {
        return Err(Error::config(format!("The dataflow '{}' reads itself.", path.display()))
            .with_hint("dataflows cannot read each other in a circle"));
    }
    let mut opened = own.opened.lock();
    if let Some((_, session)) = opened.iter().find(|(earlier, _)| *earlier == real) {
        return Ok(session.clone());
    }
    // A dataflow that cannot be read must not pass for one that lacks the query.
    let parsed = Export::open(path).and_then(Parsed::new).map_err(Error::fatal)?;
    let mut settings = (**cx).clone();
    if !own.culture_is_given {
        settings.culture = Options::culture_named(parsed.export.locale.as_deref().unwrap_or("en-US"))?;
    }
    settings.services.retain(|service| !service.is::<Surroundings>());
    let readers = [own.readers.as_slice(), std::slice::from_ref(&real)].concat();
    settings.services.push(Arc::new(Surroundings::new(
        own.config.clone(),
        own.grants.clone(),
        &parsed.export,
        own.culture_is_given,
        readers,
    )));
    let host = Host::of(cx)?;
    let session =
        Arc::new(Session::link(Arc::new(parsed), (settings, host), |_| Ok(Record::default())).map_err(Error::fatal)?);
    opened.push((real, session.clone()));
    Ok(session)
}
