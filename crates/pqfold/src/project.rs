//! A set of queries with its configuration.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{DateTime, SubsecRound, Utc};
use chrono_tz::Tz;
use pqfold_connectors::Host;
use pqfold_connectors::fabric::Workspace;
use pqfold_engine::DataFusionEngine;
use pqfold_eval::{Culture, Error, Record, Result, Route, Script, Settings, suggest};
use pqfold_grammar::syntax::Tree;

use crate::Session;
use crate::config::Config;
use crate::documents::{Export, is_m_file, parent};
use crate::fabric::Surroundings;
use crate::outline::Parsed;

/// What the command line's shared options set. Nothing falls back on the machine's own settings.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// By default, the nearest `pqfold.toml` from the queries' folder upwards.
    pub config: Option<PathBuf>,
    /// Names and values. A value is converted to the type of the parameter that it replaces.
    pub parameters: Vec<(String, String)>,
    /// By default the config's, else the export's, else `en-US`.
    pub culture: Option<String>,
    /// An IANA name. By default the config's, else UTC.
    pub timezone: Option<String>,
    /// Freezes every clock. By default, each session reads the time once.
    pub now: Option<DateTime<Utc>>,
    /// In bytes, for sorts, groupings and joins.
    pub memory_limit: Option<usize>,
    /// Sends no step to a source.
    pub no_fold: bool,
    /// Where the steps that do not fold run.
    pub route: Route,
}

/// Queries that can refer to each other by name, and the configuration that they run with.
pub struct Project {
    pub(crate) parsed: Arc<Parsed>,
    pub(crate) config: Arc<Config>,
    pub(crate) options: Options,
    pub(crate) workspace: Arc<Workspace>,
    /// Whether scripts can reach files and servers.
    pub(crate) connects: bool,
    folder: PathBuf,
    culture: &'static Culture,
    zone: Tz,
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
        let config = Config::load(options.config.as_deref(), &export)?;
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
        Ok(Self { parsed, config: Arc::new(config), options, workspace, connects: true, folder, culture, zone })
    }

    /// Starts an evaluation, with one clock and one version of each Delta table. Nothing is evaluated yet.
    pub fn start(&self) -> Result<Session> {
        self.start_with(Record::default())
    }

    /// `names` are defined besides the parameters.
    pub(crate) fn start_with(&self, names: Record) -> Result<Session> {
        let session = Session::with(self, names)?;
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

    pub(crate) fn settings(&self) -> (Settings, Arc<Host>) {
        let host = Arc::new(Host::new(self.config.connections.clone(), self.folder.clone()));
        let culture_is_given = self.options.culture.is_some() || self.config.culture.is_some();
        let surroundings = Surroundings::new(self.config.clone(), &self.parsed.export, culture_is_given, Vec::new());
        let mut settings = Settings {
            culture: self.culture,
            zone: self.zone,
            // Delta and PostgreSQL keep no more decimals than this.
            now: self.options.now.unwrap_or_else(|| Utc::now().trunc_subsecs(6)),
            fold: !self.options.no_fold,
            route: self.options.route,
            engine: Some(Arc::new(DataFusionEngine::new(self.options.memory_limit))),
            services: vec![self.workspace.clone(), Arc::new(surroundings)],
            watch: Default::default(),
        };
        if self.connects {
            settings.services.insert(0, host.clone());
        }
        (settings, host)
    }
}

impl Options {
    /// Fails for a name that is no known culture's.
    pub fn culture_named(name: &str) -> Result<&'static Culture> {
        Culture::named(name).ok_or_else(|| Error::unknown_culture(name))
    }

    /// Fails for a name that is no IANA time zone's.
    pub fn zone_named(name: &str) -> Result<Tz> {
        name.parse().map_err(|_| {
            let near = suggest::closest(name, chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()));
            Error::config(format!("There is no time zone '{name}'."))
                .with_hint(format!("use an IANA name, such as {}", near.unwrap_or("Europe/London")))
        })
    }
}
