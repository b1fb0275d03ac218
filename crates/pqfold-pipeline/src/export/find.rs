//! Finds the pipelines in a folder tree.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pqfold::{Error, Result};

use super::{Definition, FABRIC_FILE, File};
use crate::json::same;

/// In order of name, and not the hidden ones. A folder that cannot be read has none.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let names = std::fs::read_dir(folder.join(".")).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut paths: Vec<_> =
        names.filter(|name| !name.as_encoded_bytes().starts_with(b".")).map(|name| folder.join(name)).collect();
    paths.sort();
    paths
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) && path.is_file()
}

/// By its place alone, so that a damaged one counts too.
fn lies_as_pipeline(path: &Path) -> bool {
    let in_factory =
        || path.canonicalize().is_ok_and(|real| real.parent().is_some_and(|folder| folder.ends_with("pipeline")));
    path.join(FABRIC_FILE).is_file() || is_json(path) && (path.ends_with(FABRIC_FILE) || in_factory())
}

/// Whether `path` itself is a pipeline's file or folder, or a template with a pipeline in it.
pub fn is_pipeline(path: &Path) -> bool {
    let has_activities =
        |file: Arc<File>| file.resources("pipelines").iter().any(|it| it.properties.get("activities").is_some());
    lies_as_pipeline(path) || is_json(path) && File::read(path).is_ok_and(has_activities)
}

/// The pipeline at `path`, or those in `X.DataPipeline` and `pipeline` folders beneath it.
pub fn find_all(path: &Path) -> Vec<PathBuf> {
    if is_pipeline(path) {
        return vec![path.into()];
    }
    let (mut pending, mut found) = (vec![path.to_owned()], Vec::new());
    while let Some(folder) = pending.pop() {
        for entry in entries(&folder) {
            if lies_as_pipeline(&entry) {
                found.push(entry);
            } else if entry.is_dir() && !entry.is_symlink() && !pqfold::stores::holds_no_items(&entry) {
                pending.push(entry);
            }
        }
    }
    found.sort();
    found
}

/// The pipeline at `path`. Of several, the only one that no other calls.
pub fn open(path: &Path) -> Result<Arc<Definition>> {
    let found = if is_json(path) { vec![path.into()] } else { find_all(path) };
    let mut all = found.iter().map(|found| Definition::read(found)).collect::<Result<Vec<_>>>()?.concat();
    all.retain(|it| it.properties.get("activities").is_some() || lies_as_pipeline(&it.file.path));
    let activities = all.iter().flat_map(|it| it.all_activities());
    let called: Vec<String> = activities.filter_map(|activity| activity.child_key(&activity.settings)).collect();
    if all.len() > 1 {
        all.retain(|it| {
            !called.iter().any(|key| same(key, &it.name) || it.id.as_ref().is_some_and(|id| same(key, id)))
        });
    }
    match &all[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::config(format!("There is no pipeline to run in '{}'.", path.display()))
            .with_hint("PATH is an X.DataPipeline folder, a factory's pipeline/x.json, or a template")),
        several => {
            let shown = several.iter().take(20).map(|it| if it.id.is_some() { &it.folder } else { &it.file.path });
            let shown: Vec<String> = shown.map(|path| path.display().to_string()).collect();
            Err(Error::config(format!("There are several pipelines in '{}'.", path.display()))
                .with_hint(format!("name one of these:\n{}", shown.join("\n"))))
        }
    }
}
