//! The part of a skeleton that maps what pipelines name.

use std::path::{Path, PathBuf};

use pqfold_connectors::fabric::{ItemKey, ItemKind};
use pqfold_eval::Result;

use super::{Draft, Skeleton, quoted};
use crate::config::Config;
use crate::documents::find_projects;
use crate::stores::{Need, Stores};
use crate::{Options, Project};

const GUID_LENGTH: usize = 36;

impl Stores {
    /// Makes a config for these needs, each with a line that says what has it, for the dataflows among them, and for
    /// any queries at `path`. Connects to nothing and writes nothing.
    pub fn skeleton(&self, path: &Path, needs: &[(Need, String)], options: &Options) -> Result<Skeleton> {
        let (project, mut draft, mut paths) = (self.project(), Draft::default(), Vec::<PathBuf>::new());
        let (file, workspace) =
            (options.config.clone().unwrap_or(project.config.connections.file.clone().into()), &*project.workspace);
        for (need, usage) in needs {
            let (kind, key) = match need {
                Need::Store(address) if let Some(id) = &address.item => {
                    let key = ItemKey::Id(id.clone());
                    let kinds = [address.item_kind(), ItemKind::SqlDatabase, ItemKind::Lakehouse];
                    let kind = kinds.into_iter().find(|kind| kind.exported(&key, workspace).is_some());
                    draft.add_item(
                        kind.unwrap_or(kinds[0]),
                        &key,
                        address.names.first(),
                        workspace,
                        Some(usage.clone()),
                    );
                    continue;
                }
                Need::Store(address) => {
                    let known = address.names.iter().find_map(|name| draft.heading_with(name));
                    let heading =
                        known.unwrap_or(format!("connection.{}", address.names.first().map_or("", String::as_str)));
                    let table = draft.table(&heading, Some(usage.clone()), |_| address.connection_lines());
                    table.ids.extend(
                        address
                            .names
                            .iter()
                            .filter(|name| name.len() == GUID_LENGTH)
                            .map(|id| quoted(&id.to_lowercase())),
                    );
                    continue;
                }
                Need::Dataflow(key) => (ItemKind::Dataflow, key),
                Need::Pipeline(key) => (ItemKind::Pipeline, key),
                Need::Notebook(key) => (ItemKind::Notebook, key),
            };
            match kind.exported(&self.key(kind, key), workspace).filter(|_| kind != ItemKind::Notebook) {
                Some(item) => paths.extend((kind == ItemKind::Dataflow).then(|| item.folder.clone())),
                None => draft.add_item(kind, &self.key(kind, key), None, workspace, Some(usage.clone())),
            }
        }
        paths.extend(path.is_dir().then(|| path.to_owned()));
        for found in paths.iter().filter_map(|path| find_projects(path).ok()).flatten() {
            draft.add(&Project::offline(&found, options, true, |export| Config::empty(&file, export))?)?;
        }
        Ok(Skeleton { file, text: draft.to_string() })
    }
}
