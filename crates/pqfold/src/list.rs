//! What queries there are, what they read and where they go, found without connecting.

use std::path::{Path, PathBuf};

use pqfold_connectors::fabric::ItemKind;
use pqfold_eval::{Culture, Result};

use crate::config::Config;
use crate::documents::{Export, Found, find_projects};
use crate::fabric::split_identifier;
use crate::outline::Outline;
use crate::outline::address::{Address, Endpoint, Inside};
use crate::refresh::destination::Mode;
use crate::{Options, Project, Session};

/// One query.
#[derive(Debug)]
pub struct Listed {
    /// The export that holds it, or the folder of its M file.
    pub project: PathBuf,
    /// The file that holds it.
    pub file: PathBuf,
    /// As `--query` takes it.
    pub name: String,
    /// `query`, `parameter` or `function`.
    pub kind: &'static str,
    /// Whether it is among those that `run` and `explain` choose from.
    pub is_output: bool,
    /// What its own steps read.
    pub sources: Vec<Reference>,
    /// The queries that it names.
    pub depends_on: Vec<String>,
    /// The destination in its export, and `append`, `replace` or `incremental`.
    pub destination: Option<(Reference, &'static str)>,
}

/// Something outside the queries. It holds no secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// Such as `Sql.Database`.
    pub function: String,
    /// A `server/database`, an item, a path, a URL or a variable. `None` if that is known only when the query runs.
    pub name: Option<String>,
    /// The table or the file in it.
    pub item: Option<String>,
}

/// Lists the queries at `path` and in the folders beneath it, without those that only name a destination.
/// Parameters, variables and the workbook's own cells are evaluated where they name a source. Nothing else is read.
pub fn list(path: impl AsRef<Path>, options: &Options) -> Result<Vec<Listed>> {
    let (found, mut listed) = (find_projects(path.as_ref())?, Vec::new());
    for one in &found {
        let project = Project::offline(one, options, found.len() > 1, |export| Config::load(options, export))?;
        let session = project.start()?;
        let (outline, helpers, outputs) = (session.outline(), session.helpers(), session.outputs());
        let outputs: std::collections::HashSet<_> = outputs.into_iter().collect();
        let queries = &session.program.queries;
        for (at, query) in queries.iter().enumerate().filter(|(_, query)| !helpers.contains(query.name.as_str())) {
            let used: indexmap::IndexSet<_> = query.uses.iter().filter(|&&used| used != at).collect();
            let mut sources = Vec::new();
            for source in outline.addresses(at).iter().map(|address| outline.mention(address).shown(&project)) {
                sources.extend((!sources.contains(&source)).then_some(source));
            }
            listed.push(Listed {
                project: one.path(),
                file: query.place.script().name().into(),
                name: query.name.to_string(),
                kind: match outline.parameter(at) {
                    Some(_) => "parameter",
                    None if outline.is_function(at) => "function",
                    None => "query",
                },
                is_output: outputs.contains(query.name.as_str()),
                sources,
                depends_on: used.into_iter().map(|&used| queries[used].name.to_string()).collect(),
                destination: session.written_to(&outline, at).map(|(target, mode)| (target.shown(&project), mode)),
            });
        }
    }
    Ok(listed)
}

impl Project {
    /// A project whose scripts cannot reach a file or a server. If it is `one_of_several`, a parameter that it
    /// lacks is taken to be another's.
    pub(crate) fn offline(
        found: &Found,
        options: &Options,
        one_of_several: bool,
        config: impl FnOnce(&Export) -> Result<Config>,
    ) -> Result<Self> {
        let mut export = found.read()?;
        export.locale.take_if(|locale| Culture::named(locale).is_none());
        let config = config(&export)?;
        let mut project = Self::new(export, config, options.clone())?;
        project.connects = false;
        if one_of_several {
            let session = Session::new(&project)?;
            std::sync::Arc::make_mut(&mut project.options).parameters.retain(|(name, _)| session.query(name).is_ok());
        }
        Ok(project)
    }
}

/// As much of an address as can be known without connecting.
#[derive(Clone, PartialEq)]
pub(crate) struct Mention {
    pub function: String,
    pub endpoint: Endpoint,
    pub inside: Inside,
}

impl Outline<'_> {
    pub(crate) fn mention(&self, address: &Address) -> Mention {
        let (endpoint, inside) = match self.endpoint(address) {
            Ok(endpoint) => (endpoint.0.clone(), self.within(address, &endpoint).unwrap_or_default()),
            Err(_) => (self.endpoint_above(address).unwrap_or(Endpoint::Unknown), Inside::default()),
        };
        Mention { function: address.function.into(), endpoint, inside }
    }
}

impl Session {
    /// The destination that the attributes of the query at `position` declare, and its mode.
    pub(crate) fn written_to(&self, outline: &Outline, position: usize) -> Option<(Mention, &'static str)> {
        let query = &self.program.queries[position];
        let declared = outline.declared(position, query).ok()??;
        let mention = match outline.destination(&declared, &query.name) {
            Ok((function, endpoint, inside)) => Mention { function: function.into(), endpoint, inside },
            Err(_) => outline.mention(&outline.address(&outline.named(&declared.address).ok()?)?),
        };
        let is_incremental = query.attributes.as_ref()?.cell("IncrementalRefreshSettings").is_some();
        let mode = if declared.mode == Mode::Append { "append" } else { "replace" };
        Some((mention, if is_incremental { "incremental" } else { mode }))
    }
}

impl Mention {
    pub fn shown(&self, project: &Project) -> Reference {
        let (items, workspace) = (&project.config.connections.fabric, &project.workspace);
        let name = match &self.endpoint {
            Endpoint::Database { server, database } => Some(format!("{server}/{database}")),
            Endpoint::Server(server) => Some(server.clone()),
            Endpoint::Item(kind, key) => {
                let configured = match kind {
                    ItemKind::Lakehouse => kind.mapped(key, &items.lakehouses, workspace).map(|own| &own.name),
                    ItemKind::Dataflow => kind.mapped(key, &items.dataflows, workspace).map(|own| &own.name),
                    _ => kind.mapped(key, &items.warehouses, workspace).map(|own| &own.name),
                };
                Some(configured.map_or_else(|| kind.name(key, workspace), String::as_str).into())
            }
            Endpoint::File(path) | Endpoint::Folder(path) | Endpoint::Storage(path) | Endpoint::Web(path) => {
                Some(without_secrets(path))
            }
            Endpoint::Variable(identifier) => Some(
                split_identifier(identifier).map_or(identifier.clone(), |(library, name)| format!("{library}/{name}")),
            ),
            Endpoint::Workbook => Some("this workbook".into()),
            Endpoint::Unknown => None,
        };
        let Inside { schema, table, path } = &self.inside;
        let root = matches!(self.endpoint, Endpoint::Item(..)).then_some("Files");
        let path =
            path.as_ref().map(|path| Vec::from_iter(root.into_iter().chain(path.iter().map(String::as_str))).join("/"));
        let table =
            table.as_ref().map(|table| schema.as_ref().map_or(table.clone(), |schema| format!("{schema}.{table}")));
        Reference { function: self.function.clone(), name, item: table.or(path).filter(|item| !item.is_empty()) }
    }
}

/// A URL without its user, password and query, which often hold keys. A path is left as it is.
pub(crate) fn without_secrets(path: &str) -> String {
    let Some((scheme, rest)) = path.split_once("://") else { return path.into() };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    let user = authority.rfind('@').filter(|_| scheme.to_lowercase().starts_with("http") || authority.contains(':'));
    format!("{scheme}://{}", &rest[user.map_or(0, |at| at + 1)..])
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.function)?;
        self.name.iter().try_for_each(|name| write!(f, " {name}"))?;
        self.item.iter().try_for_each(|item| write!(f, ": {item}"))
    }
}
