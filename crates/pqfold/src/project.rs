//! A set of queries with its configuration.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use chrono::{SubsecRound, Utc};
use chrono_tz::Tz;
use pqfold_connectors::Host;
use pqfold_connectors::access::Grants;
use pqfold_connectors::fabric::Workspace;
use pqfold_engine::DataFusionEngine;
use pqfold_eval::watch::Watch;
use pqfold_eval::{Culture, Error, Result, Script, Settings};
use pqfold_grammar::syntax::Tree;

use crate::config::Config;
use crate::documents::{Export, is_m_file, parent};
use crate::fabric::Surroundings;
use crate::outline::Parsed;
use crate::watchdog::Watchdog;
use crate::{Inputs, Options, Session};

/// Queries that can refer to each other by name, and the configuration that they run with. They are parsed once, so
/// keep a project to evaluate it often. It is cheap to clone, and many threads can use it at once.
#[derive(Clone)]
pub struct Project {
    pub(crate) parsed: Arc<Parsed>,
    pub(crate) config: Arc<Config>,
    pub(crate) options: Arc<Options>,
    pub(crate) inputs: Arc<Inputs>,
    /// When the time limit began, if that was before the session.
    pub(crate) started: Option<Instant>,
    pub(crate) workspace: Arc<Workspace>,
    /// Whether scripts can reach files and servers.
    pub(crate) connects: bool,
    pub(crate) grants: Arc<Grants>,
    pub(crate) folder: PathBuf,
    pub(crate) culture: &'static Culture,
    pub(crate) zone: Tz,
}

impl Project {
    /// Reads a `.pq` or `.m` file, a folder of them, or an export: an `X.Dataflow` folder, a `.pqt`, a workbook, a
    /// `.pbit`, a `.pbip`, a TMDL folder, a `model.bim` or a dataflow's `model.json`.
    pub fn open(path: impl AsRef<Path>, options: Options) -> Result<Self> {
        Self::of_export(Export::open(path.as_ref())?, options)
    }

    /// Takes an expression, which becomes the query `name`, or a section document. Relative paths in it start at
    /// the current directory.
    pub fn from_text(name: &str, text: impl Into<String>, options: Options) -> Result<Self> {
        let documents = vec![(name.into(), Script::new(name, text.into()))];
        Self::of_export(Export { documents, ..Export::default() }, options)
    }

    pub(crate) fn of_export(export: Export, options: Options) -> Result<Self> {
        let config = Config::load(&options, &export)?;
        let project = Self::new(export, config, options)?;
        match project.parsed.trees.iter().all(Tree::is_empty) {
            true => Err(Error::config("The section has no queries.").with_hint("write each as `shared Name = …;`")),
            false => Ok(project),
        }
    }

    pub(crate) fn new(export: Export, config: Config, options: Options) -> Result<Self> {
        let culture = match (options.culture.as_ref().or(config.culture.as_ref()), &export.locale) {
            (Some(name), _) => Options::culture_named(name)?,
            (None, Some(locale)) => Options::culture_named(locale)
                .map_err(|error| error.with_note("this is the export's locale; --culture names another"))?,
            (None, None) => Culture::en_us(),
        };
        let zone = options
            .timezone
            .as_ref()
            .or(config.timezone.as_ref())
            .map_or(Ok(Tz::UTC), |name| Options::zone_named(name))?;
        let folder = export.folder.join(if export.folder == Path::new("") { "." } else { "" });
        let workspace = Arc::new(Workspace::around(folder.clone(), parent(Path::new(&config.connections.file))));
        let parsed = Arc::new(Parsed::new(export)?);
        let grants = Arc::new(Grants::new(&options.access, config.connections.clone())?);
        let (config, options, inputs) = (Arc::new(config), Arc::new(options), Arc::default());
        Ok(Self {
            parsed,
            config,
            options,
            inputs,
            started: None,
            workspace,
            connects: true,
            grants,
            folder,
            culture,
            zone,
        })
    }

    /// The same queries, with these inputs besides those that they have.
    pub fn with(&self, inputs: Inputs) -> Self {
        Self { inputs: Arc::new(self.inputs.merged(inputs)), ..self.clone() }
    }

    /// The same queries, but with the value of one of `query`'s steps as its result.
    pub fn until_step(&self, query: &str, step: &str) -> Result<Self> {
        let mut parsed = Parsed::new(self.parsed.export.clone())?;
        parsed.end_at_step(query, step)?;
        Ok(Self { parsed: Arc::new(parsed), ..self.clone() })
    }

    /// The queries that have a step of this name.
    pub fn queries_with_step(&self, step: &str) -> Vec<&str> {
        self.parsed.query_names().into_iter().filter(|query| self.parsed.step(query, step).is_ok()).collect()
    }

    /// Starts an evaluation, with one clock and one version of each Delta table. Nothing is evaluated yet.
    pub fn start(&self) -> Result<Session> {
        let session = Session::new(self)?;
        session.set_parameters(self)?;
        session.require_template_parameters();
        self.warn_of_siblings(&session);
        Ok(session)
    }

    /// A file that is opened alone does not see the queries beside it.
    fn warn_of_siblings(&self, session: &Session) {
        let [(query, script)] = &self.parsed.export.documents[..] else { return };
        for name in session.program.findings.iter().map(|finding| &finding.name) {
            let sibling = self.folder.join(format!("{name}.pq"));
            if is_m_file(Path::new(script.name())) && sibling.is_file() {
                let warning = Error::new("Pqfold.Config", format!("'{}' is not read.", sibling.display()));
                session.context().warn(warning.with_hint(format!(
                    "the files of a folder see each other if PATH is the folder; pick this one with --query \"{query}\""
                )));
            }
        }
    }

    pub(crate) fn settings(&self) -> Result<(Settings, Arc<Host>)> {
        let host = Arc::new(Host::new(self.grants.clone(), self.folder.clone()));
        let culture_is_given = self.options.culture.is_some() || self.config.culture.is_some();
        let surroundings = Surroundings::new(
            self.config.clone(),
            self.grants.clone(),
            &self.parsed.export,
            culture_is_given,
            Vec::new(),
        );
        let mut settings = Settings {
            culture: self.culture,
            zone: self.zone,
            // Delta and PostgreSQL keep no more decimals than this.
            now: self.options.now.unwrap_or_else(|| Utc::now().trunc_subsecs(6)),
            fold: !self.options.no_fold,
            route: self.options.route,
            engine: Some(Arc::new(DataFusionEngine::new(self.options.memory_limit))),
            services: vec![self.workspace.clone(), Arc::new(surroundings)],
            watch: Watch::new(self.options.memory_ceiling),
        };
        if self.connects {
            settings.services.insert(0, host.clone());
        }
        if let Some(watchdog) = Watchdog::start(&self.options, self.started, &settings.watch)? {
            settings.services.push(Arc::new(watchdog));
        }
        Ok((settings, host))
    }
}
