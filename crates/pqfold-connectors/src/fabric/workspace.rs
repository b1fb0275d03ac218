//! The items of a git-synced workspace: folders called `Name.Type`, at any depth.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pqfold_eval::{Context, Error, Result};
use serde_json::Value as Json;

const KINDS: [&str; 7] =
    ["Dataflow", "DataPipeline", "Lakehouse", "Notebook", "SQLDatabase", "VariableLibrary", "Warehouse"];

/// The folder tree around a project. It is searched outwards, and only as far as a script needs.
pub struct Workspace {
    /// The project's folder, as the user spelt it.
    start: PathBuf,
    config_folder: PathBuf,
    /// Each folder from the project's up to the root, and the items under it but not under the one before.
    levels: OnceLock<Vec<(PathBuf, OnceLock<Vec<Item>>)>>,
}

pub struct Item {
    /// Such as `Lakehouse`.
    pub kind: &'static str,
    pub name: String,
    pub logical_id: Option<String>,
    pub folder: PathBuf,
}

impl Workspace {
    pub fn around(start: PathBuf, config_folder: PathBuf) -> Self {
        Self { start, config_folder, levels: OnceLock::new() }
    }

    pub fn of(cx: &Context) -> Result<Arc<Self>> {
        cx.service().ok_or_else(|| Error::config("This evaluation has no access to a workspace."))
    }

    /// The nearest first, so that each of two copies of a workspace finds its own.
    pub fn items<'w>(&'w self, kind: &str) -> impl Iterator<Item = &'w Item> {
        let levels = self.levels.get_or_init(|| self.folders().into_iter().map(|top| (top, OnceLock::new())).collect());
        let items = levels.iter().enumerate().flat_map(move |(at, (top, items))| {
            items.get_or_init(|| self.search(top, levels[..at].last().map(|(searched, _)| searched.as_path())))
        });
        items.filter(move |item| item.kind == kind)
    }

    pub fn named(&self, kind: &str, name: &str) -> Option<&Item> {
        self.items(kind).find(|item| item.name.to_lowercase() == name.to_lowercase())
    }

    /// From the folder that holds the project up to that of its config or its repository, whichever is higher.
    fn folders(&self) -> Vec<PathBuf> {
        let [start, config] =
            [&self.start, &self.config_folder].map(|own| own.join(".").canonicalize().unwrap_or_default());
        let is_item = |folder: &&Path| folder.join(".platform").is_file() || kind_of(folder).is_some();
        let outside = start.ancestors().take(3).filter(is_item).last().and_then(Path::parent).unwrap_or(&start);
        let repository = outside.ancestors().position(|folder| folder.join(".git").exists());
        let root = outside.ancestors().position(|folder| folder == config).max(repository);
        outside.ancestors().take(1 + root.unwrap_or(0)).map(Path::to_owned).collect()
    }

    fn search(&self, top: &Path, searched: Option<&Path>) -> Vec<Item> {
        // Errors show paths, and short ones read better.
        let here =
            std::env::current_dir().and_then(|here| here.canonicalize()).ok().filter(|_| self.start.is_relative());
        let shown = |folder: PathBuf| match here.as_ref().and_then(|here| folder.strip_prefix(here).ok()) {
            Some(relative) => Path::new(".").join(relative),
            None => folder,
        };
        let may_hold_items = |entry: &fs::DirEntry| {
            entry.file_type().is_ok_and(|kind| kind.is_dir()) && !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let (mut pending, mut items) = (VecDeque::from([top.to_owned()]), Vec::new());
        while let Some(folder) = pending.pop_front() {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let mut below: Vec<PathBuf> = entries.filter(may_hold_items).map(|entry| entry.path()).collect();
            below.sort();
            for folder in below.into_iter().filter(|folder| Some(folder.as_path()) != searched) {
                match kind_of(&folder) {
                    Some(kind) => items.push(Item::read(kind, shown(folder))),
                    None if holds_no_items(&folder) => {}
                    None => pending.push_back(folder),
                }
            }
        }
        items
    }
}

/// A Delta table, or what a build tool or a package manager has filled with many folders.
pub fn holds_no_items(folder: &Path) -> bool {
    folder.ends_with("node_modules")
        || ["_delta_log", "CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| folder.join(mark).exists())
}

fn kind_of(folder: &Path) -> Option<&'static str> {
    KINDS.into_iter().find(|kind| folder.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(kind)))
}

impl Item {
    fn read(kind: &'static str, folder: PathBuf) -> Self {
        let platform = fs::read_to_string(folder.join(".platform")).unwrap_or_default();
        let platform: Json = platform.trim_start_matches('\u{feff}').parse().unwrap_or_default();
        let text = |json: &Json| json.as_str().map(String::from);
        let stem = || folder.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = text(&platform["metadata"]["displayName"]).unwrap_or_else(stem);
        Self { kind, name, logical_id: text(&platform["config"]["logicalId"]), folder }
    }
}
