//! One evaluation of a project.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use pqfold_connectors::{Host, Sent};
use pqfold_eval::table::Explanation;
use pqfold_eval::{Context, Error, Kind, Program, Query, Record, Result, Run, Script, Settings, Value};
use serde::de::DeserializeOwned;

use crate::fabric::Surroundings;
use crate::outline::{Parsed, no_query};
use crate::watchdog::{self, Watchdog};
use crate::{Project, from_value, parameters};

/// One evaluation of a project. Each query is evaluated at most once, when it is first needed. Values are lazy, so
/// keep the session for as long as you read from them. Dropping it frees them all, recursive ones too.
pub struct Session {
    pub(crate) program: Program,
    pub(crate) host: Arc<Host>,
    pub(crate) parsed: Arc<Parsed>,
    /// The parameters and the inputs, as values for names that no query defines.
    pub(crate) given: Record,
    /// What [`Session::define`] has added.
    defined: Vec<Query>,
    pub(crate) life: Arc<Life>,
}

/// The run, which a reader of batches keeps going after its session.
pub(crate) struct Life(pub Run);

impl Session {
    pub(crate) fn new(project: &Project) -> Result<Self> {
        let given = project
            .options
            .parameters
            .iter()
            .map(|(name, text)| (name.as_str().into(), parameters::untyped(text).into()));
        let given = Record::from_fields(given).map_err(|_| Error::config("A parameter is given more than once."))?;
        let with_inputs = |cx: &Context| Ok(given.merged(&project.inputs.record(cx)?));
        let session = Self::link(project.parsed.clone(), project.settings()?, with_inputs)?;
        for name in project.inputs.names() {
            let namesakes = session.program.queries.iter().filter(|query| query.name == *name);
            namesakes.for_each(|query| query.replace(session.given.cell(name).cloned().unwrap_or_default()));
        }
        Ok(session)
    }

    pub(crate) fn link(
        parsed: Arc<Parsed>,
        (settings, host): (Settings, Arc<Host>),
        given: impl FnOnce(&Context) -> Result<Record>,
    ) -> Result<Self> {
        let run = Run::new(settings);
        let given = given(run.context())?;
        let documents = parsed.export.documents.iter().zip(&parsed.trees);
        let documents = documents.map(|((name, script), tree)| (name, script, tree));
        let program = Program::link_parsed(run.context(), documents, &given)?;
        let session = Self { program, host, parsed, given, defined: Vec::new(), life: Arc::new(Life(run)) };
        session.warn_of_unknown_attributes();
        Ok(session)
    }

    pub(crate) fn context(&self) -> &Context {
        self.life.0.context()
    }

    /// The names of the queries, in the order of their files.
    pub fn queries(&self) -> impl Iterator<Item = &str> + Clone {
        self.program.queries.iter().map(|query| query.name.as_str())
    }

    /// The queries that have a destination, in the config or in their export. If none has, those that the export
    /// loads into a sheet or a model, or else those that no other query uses.
    pub fn outputs(&self) -> Vec<&str> {
        let among =
            |names: HashSet<&str>| -> Vec<&str> { self.queries().filter(|name| names.contains(name)).collect() };
        let surroundings = self.context().service::<Surroundings>();
        let configured = surroundings.iter().flat_map(|own| own.config.destinations.keys().map(String::as_str));
        let written = among(configured.chain(self.declaring()).collect());
        let loaded = among(self.parsed.export.loaded.iter().map(String::as_str).collect());
        [written, loaded].into_iter().find(|names| !names.is_empty()).unwrap_or_else(|| self.unused())
    }

    /// Functions and parameters count only if nothing else does.
    fn unused(&self) -> Vec<&str> {
        let (helpers, outline) = (self.helpers(), self.outline());
        let mut used: Vec<bool> = self.queries().map(|name| helpers.contains(name)).collect();
        let is_auxiliary = |at: usize| outline.is_function(at) || outline.parameter(at).is_some();
        for (at, query) in self.program.queries.iter().enumerate() {
            query.uses.iter().filter(|&&other| other != at).for_each(|&other| used[other] = true);
        }
        let (auxiliary, plain): (Vec<_>, Vec<_>) =
            (0..used.len()).filter(|&at| !used[at]).partition(|&at| is_auxiliary(at));
        let chosen = if plain.is_empty() { auxiliary } else { plain };
        chosen.into_iter().map(|at| self.program.queries[at].name.as_str()).collect()
    }

    pub(crate) fn query(&self, name: &str) -> Result<&Query> {
        let mut queries = self.defined.iter().rev().chain(&self.program.queries);
        queries.find(|query| query.name.as_str() == name).ok_or_else(|| no_query(name, self.queries()))
    }

    /// Adds a query, as a console does. It sees those that are there, and so any that it hides by having its name.
    pub fn define(&mut self, name: &str, expression: &str) -> Result<()> {
        let known = self.program.queries.iter().chain(&self.defined).map(|query| (query.name.clone(), query.lazy()));
        let known = self.given.merged(&Record::from_fields(indexmap::IndexMap::<_, _>::from_iter(known))?);
        let own = if known.cell(name).is_some() { format!("new {name}") } else { name.into() };
        let (own, script) = (own.into(), Script::new(name, expression.into()));
        let tree = pqfold_eval::parse(&script)?;
        if !matches!(tree.document, pqfold_grammar::syntax::Document::Expression(_)) {
            return Err(Error::config("A query is an expression, and this is a section document."));
        }
        for mut query in Program::link_parsed(self.context(), [(&own, &script, &tree)].into_iter(), &known)?.queries {
            (query.name, query.uses) = (name.into(), Vec::new());
            self.defined.push(query);
        }
        Ok(())
    }

    /// Stops the evaluation, from any thread. Whatever is being computed, or is asked for later, fails.
    pub fn cancel(&self) {
        self.context().watch.stop(watchdog::cancelled());
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.context().service::<Watchdog>().inspect(|watchdog| watchdog.look_now());
        self.context().check()
    }

    /// Evaluates a query, and reads its value as [`from_value`] does.
    pub fn get<T: DeserializeOwned>(&self, query: &str) -> Result<T> {
        self.read(query, from_value)
    }

    /// Evaluates a query. The rows of a table are not read yet.
    pub fn value(&self, query: &str) -> Result<Value> {
        self.read(query, |value| Ok(value.clone()))
    }

    /// Evaluates a query and gives its value to `read`. An error with no place of its own gets the query's.
    pub fn read<T>(&self, query: &str, read: impl FnOnce(&Value) -> Result<T>) -> Result<T> {
        let (query, _entered) = (self.query(query)?, self.context().enter());
        // A step that was stopped may have been tried another way, so no result counts after a stop.
        let result = self.check().and_then(|()| read(&query.value()?));
        result.and_then(|result| self.check().map(|()| result)).map_err(|error| error.at(&query.place))
    }

    /// Says where each step of a query runs. This reads catalogs and evaluates the values that filters compare
    /// with, but reads none of the query's own rows. The steps start with any filters that did not fold in the tables
    /// that this call had to read, as for a watermark. A query that is no table has no other steps.
    pub fn explain(&self, query: &str) -> Result<Explanation> {
        let explain =
            |value: &Value| value.as_table().map_or_else(|_| Ok(Explanation::default()), |table| table.explain());
        self.context().note_reads();
        let (explanation, read) = (self.read(query, explain), self.context().take_steps_read());
        let mut explanation = explanation?;
        explanation.add_unfolded_filters(read);
        Ok(explanation)
    }

    /// The other queries that `query` depends on and that have been evaluated to scalars, such as a watermark.
    pub fn scalars_used(&self, query: &str) -> Result<Vec<(&str, Value)>> {
        let scalar = |at: usize| {
            let used = &self.program.queries[at];
            Some((used.name.as_str(), used.evaluated().filter(|value| value.kind() < Kind::Binary)?))
        };
        Ok(self.program.upstream(&self.query(query)?.uses).into_iter().filter_map(scalar).collect())
    }

    /// The causes of results that may surprise, found since the last call.
    pub fn take_warnings(&self) -> Vec<Error> {
        let mut warnings = self.context().take_warnings();
        if let Some(surroundings) = self.context().service::<Surroundings>() {
            warnings.extend(surroundings.opened.lock().iter().flat_map(|(_, dataflow)| dataflow.take_warnings()));
        }
        warnings
    }

    /// The statements that were sent to read rows since the last call, up to the first hundred.
    pub fn take_sent(&self) -> Vec<Sent> {
        self.host.take_sent()
    }
}

/// A panic must not leave other threads waiting for this one's result, nor pass for the end of its rows.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new("Pqfold.Bug", "The evaluation ended in a panic.").fatal()))
}
