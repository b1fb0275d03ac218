//! The skeleton of a `pqfold.toml`, from what the queries mention.

#[cfg(all(feature = "delta", feature = "web"))]
mod stores;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use pqfold_connectors::fabric::{ItemKey, ItemKind, Workspace, same_id, toml_key};
use pqfold_eval::{Error, Result};
use serde_json::Value as Json;

use crate::config::{Config, FILE_NAME};
use crate::documents::{Found, find_projects};
use crate::fabric::split_identifier;
use crate::list::{Mention, without_secrets};
use crate::outline::address::Endpoint;
use crate::{Options, Project};

/// A config that maps everything that some queries mention to files on this machine.
#[derive(Debug)]
pub struct Skeleton {
    /// Where it belongs, or the config that these queries already have.
    pub file: PathBuf,
    /// Valid as it is.
    pub text: String,
}

impl Skeleton {
    /// Fails if the file exists.
    pub fn write(&self) -> Result<()> {
        let written = std::fs::File::create_new(&self.file).and_then(|mut file| file.write_all(self.text.as_bytes()));
        written.map_err(|error| match error.kind() {
            std::io::ErrorKind::AlreadyExists => {
                Error::config(format!("'{}' already exists, and is left as it is.", self.file.display()))
                    .with_hint("--config FILE writes the skeleton to another file")
            }
            _ => Error::unwritable(&self.file, error),
        })
    }
}

/// Makes a config for the queries at `path` and in the folders beneath it, without connecting or writing.
pub fn skeleton(path: impl AsRef<Path>, options: &Options) -> Result<Skeleton> {
    let (path, mut draft) = (path.as_ref(), Draft::default());
    let found = find_projects(path)?;
    let folders = match &found[..] {
        [only] if !path.is_dir() || matches!(only, Found::Export(export) if export == path) => {
            only.read().map(|export| (export.home(), export.folder))?
        }
        _ => (path.into(), path.into()),
    };
    let file =
        options.config.clone().or_else(|| Config::nearest(&folders.1)).unwrap_or_else(|| folders.0.join(FILE_NAME));
    for one in &found {
        draft.add(&Project::offline(one, options, found.len() > 1, |export| Config::empty(&file, export))?)?;
    }
    Ok(Skeleton { file, text: draft.to_string() })
}

#[derive(Default)]
struct Draft {
    /// Keys outside any table.
    top: IndexSet<String>,
    /// By their headings in lower case.
    tables: IndexMap<String, Table>,
    /// The prefixes for `[paths]`, and what is read and written under each.
    paths: IndexMap<String, IndexSet<String>>,
    /// What needs no mapping, or can have none.
    notes: IndexSet<String>,
    /// The names of files and folders that have been given out, in lower case.
    taken: HashSet<String>,
}

#[derive(Default)]
struct Table {
    uses: IndexSet<String>,
    lines: String,
    ids: IndexSet<String>,
}

impl Draft {
    fn add(&mut self, project: &Project) -> Result<()> {
        let session = project.start()?;
        let (outline, helpers) = (session.outline(), session.helpers());
        for (at, query) in session.program.queries.iter().enumerate() {
            if outline.is_empty_parameter(at) && session.given.cell(&query.name).is_none() {
                self.notes.insert(format!(
                    "Whatever depends on the empty parameter {}; --param gives it a value",
                    query.name
                ));
            }
            let is_helper = helpers.contains(query.name.as_str());
            for mention in outline.addresses(at).iter().map(|address| outline.mention(address)) {
                let usage = (!is_helper).then(|| format!("{} reads {}", query.name, mention.shown(project)));
                self.add_mention(project, &mention, usage);
            }
            if let Some((target, mode)) = session.written_to(&outline, at) {
                let usage = format!("{} is written to {} ({mode})", query.name, target.shown(project));
                self.add_mention(project, &target, Some(usage));
            }
        }
        let declaring = session.declaring();
        for name in session.outputs().into_iter().filter(|name| !declaring.contains(name)) {
            let (heading, folder) =
                (format!("[destination.{}]", toml_key(name)), quoted(&format!("lake/Tables/{}", plain(name))));
            let lines =
                comment(&format!("{heading}\ndelta = {folder}\nmode = \"append\"   # or replace, or merge with `key`"));
            self.table(&heading, Some(format!("For `pqfold refresh` to write {name}:")), |_| lines);
        }
        Ok(())
    }

    fn add_mention(&mut self, project: &Project, mention: &Mention, usage: Option<String>) {
        let workspace = &project.workspace;
        match &mention.endpoint {
            Endpoint::Database { server, database } => self.add_database(mention, server, Some(database), usage),
            Endpoint::Server(server) => self.add_database(mention, server, None, usage),
            Endpoint::Item(kind, key) if kind.section() == "dataflow" && kind.exported(key, workspace).is_some() => {
                self.notes.extend(usage);
            }
            Endpoint::Item(kind, key) => self.add_item(*kind, key, None, workspace, usage),
            Endpoint::File(path) | Endpoint::Web(path) if is_foreign(path, &mention.endpoint) => {
                let path = without_secrets(path);
                let folder = path.rsplit_once(['/', '\\']).map_or(path.as_str(), |(folder, _)| folder);
                self.paths.entry(folder.into()).or_default().extend(usage);
            }
            Endpoint::Folder(path) if is_foreign(path, &mention.endpoint) => {
                let mut prefix = without_secrets(path).trim_end_matches(['/', '\\']).to_owned();
                // OneDrive syncs a site's libraries one by one.
                if mention.function.starts_with("SharePoint.") {
                    let library =
                        mention.inside.path.iter().flatten().next().filter(|_| mention.function.ends_with("Contents"));
                    prefix = format!("{prefix}/{}", library.map_or("Shared Documents", String::as_str));
                }
                self.paths.entry(prefix).or_default().extend(usage);
            }
            Endpoint::Web(url) | Endpoint::Storage(url) if let Some(origin) = origin(url) => {
                let (section, keys) = match mention.endpoint {
                    Endpoint::Web(_) => ("web", "token_env = \"API_TOKEN\"   # only if the site needs a login"),
                    _ => ("storage", "account_key_env = \"STORAGE_KEY\""),
                };
                let heading = format!("[{section}.{}]", quoted(&origin));
                self.table(&heading, usage, |_| comment(&format!("{heading}\n{keys}")));
            }
            Endpoint::Variable(identifier)
                if let Some((library, name)) = split_identifier(identifier)
                    && workspace.named("VariableLibrary", library).is_none() =>
            {
                let heading = format!("[variables.{}]", toml_key(library));
                let (table, line) =
                    (self.table(&heading, usage, |_| heading.clone()), comment(&format!("{} = \"…\"", toml_key(name))));
                if !table.lines.contains(&line) {
                    table.lines = format!("{}\n{line}", table.lines);
                }
            }
            Endpoint::Workbook if project.parsed.export.workbook.is_none() => {
                self.top.insert(comment("workbook = \"Book.xlsx\"   # what Excel.CurrentWorkbook reads"));
            }
            Endpoint::Unknown if pqfold_eval::native::is_unsupported(&mention.function) => {
                self.notes.extend(usage.map(|usage| format!("{usage}, which pqfold does not support")));
            }
            Endpoint::Unknown => {
                self.notes.extend(usage.map(|usage| format!("{usage}, at a place known only when it runs")))
            }
            _ => self.notes.extend(usage),
        }
    }

    /// `fallback` is what to call an item that is not in the folder tree.
    fn add_item(
        &mut self,
        kind: ItemKind,
        key: &ItemKey,
        fallback: Option<&String>,
        workspace: &Workspace,
        usage: Option<String>,
    ) {
        let name = kind.exported(key, workspace).map(|item| &item.name).or(fallback);
        let name = ItemKey::Name(name.map_or(key.text(), String::as_str).into());
        let heading = self.heading_with(key.text()).unwrap_or(format!("{}.{}", kind.section(), name.text()));
        let table = self.table(&heading, usage, |_| kind.lines(&name, workspace));
        table.ids.extend(matches!(key, ItemKey::Id(_)).then(|| quoted(&key.text().to_lowercase())));
    }

    /// The table that already has this among its ids.
    fn heading_with(&self, id: &str) -> Option<String> {
        let has_id = |table: &Table| table.ids.iter().any(|own| same_id(own.trim_matches('"'), id));
        self.tables.iter().find(|(_, table)| has_id(table)).map(|(heading, _)| heading.clone())
    }

    fn add_database(&mut self, mention: &Mention, server: &str, database: Option<&str>, usage: Option<String>) {
        let (path, name) = (database.map(|name| format!("/{name}")).unwrap_or_default(), database.unwrap_or(server));
        let heading = format!("[sql.{}]", quoted(&format!("{server}{path}")));
        let scheme = if mention.function == "PostgreSQL.Database" { "postgres" } else { "mssql" };
        let url = quoted(&format!("{scheme}://USER@{}{path}", server.trim_start_matches("tcp:").replace(',', ":")));
        let secret = quoted(&format!("{}_PASSWORD", plain(name).to_uppercase().replace('-', "_")));
        let real = comment(&format!("For the real server:\nurl = {url}\npassword_env = {secret}"));
        self.table(&heading, usage, |draft| {
            format!("{heading}\nurl = \"sqlite:data/{}.db\"\n{real}", fresh(&mut draft.taken, name))
        });
    }

    fn table(&mut self, heading: &str, usage: Option<String>, lines: impl FnOnce(&mut Self) -> String) -> &mut Table {
        let key = heading.to_lowercase();
        let new = (!self.tables.contains_key(&key)).then(|| lines(self));
        let table =
            self.tables.entry(key).or_insert_with(|| Table { lines: new.unwrap_or_default(), ..Table::default() });
        table.uses.extend(usage);
        table
    }
}

/// A name for a file, like `name` and unlike any given before.
fn fresh(taken: &mut HashSet<String>, name: &str) -> String {
    let mut candidates = [plain(name)].into_iter().chain((2..).map(|number| format!("{}-{number}", plain(name))));
    candidates.find(|candidate| taken.insert(candidate.to_lowercase())).unwrap_or_default()
}

impl std::fmt::Display for Draft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let comments = |lines: &IndexSet<String>| lines.iter().map(|line| comment(line) + "\n").collect::<String>();
        writeln!(
            f,
            "# Where the queries' sources and destinations are on this machine. Relative paths start at this file."
        )?;
        self.top.iter().try_for_each(|line| writeln!(f, "\n{line}"))?;
        if !self.notes.is_empty() {
            write!(f, "\n# Not mapped here:\n{}", comments(&self.notes))?;
        }
        if !self.paths.is_empty() {
            writeln!(f, "\n[paths]")?;
        }
        let (mut taken, normal) =
            (self.taken.clone(), |prefix: &str| format!("{}/", prefix.to_lowercase().replace('\\', "/")));
        let mut prefixes: Vec<_> = self.paths.iter().collect();
        prefixes.sort_by_cached_key(|(prefix, _)| normal(prefix));
        // A folder's own line covers those beneath it, which keeps them in their places.
        for (at, (prefix, _)) in prefixes.iter().enumerate() {
            if prefixes[..at].iter().all(|(above, _)| !normal(prefix).starts_with(&normal(above))) {
                let covered = prefixes[at..].iter().filter(|(below, _)| normal(below).starts_with(&normal(prefix)));
                let uses: String = covered.map(|(_, uses)| comments(uses)).collect();
                let name = fresh(&mut taken, prefix.rsplit(['/', '\\']).next().unwrap_or_default());
                writeln!(f, "{uses}{} = \"data/{name}\"", toml_key(prefix))?;
            }
        }
        for Table { uses, lines, ids } in self.tables.values() {
            let ids =
                (!ids.is_empty()).then(|| format!("\nids = [{}]\n", Vec::from_iter(ids.iter().cloned()).join(", ")));
            write!(f, "\n{}{}\n", comments(uses), lines.replacen('\n', ids.as_deref().unwrap_or("\n"), 1))?;
        }
        Ok(())
    }
}

/// Whether it is a path that only `[paths]` can give a meaning here.
fn is_foreign(path: &str, endpoint: &Endpoint) -> bool {
    match endpoint {
        Endpoint::Web(_) => origin(path).is_some_and(|origin| origin.to_lowercase().ends_with(".sharepoint.com")),
        _ if Path::new(path).is_absolute() && Path::new(path).exists() => false,
        _ => path.starts_with(['/', '\\']) || path.contains("://") || path.as_bytes().get(1) == Some(&b':'),
    }
}

fn origin(url: &str) -> Option<String> {
    let url = without_secrets(url);
    let (scheme, rest) = url.split_once("://")?;
    Some(format!("{scheme}://{}", rest.split('/').next()?))
}

fn plain(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_")
}

fn quoted(text: &str) -> String {
    Json::from(text).to_string().replace('\u{7f}', "\\u007f")
}

/// No name can end a comment early, or put in it a character that TOML refuses.
fn comment(text: &str) -> String {
    text.split('\n').map(|line| format!("# {}", line.replace(char::is_control, " "))).collect::<Vec<_>>().join("\n")
}
