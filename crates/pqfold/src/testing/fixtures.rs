//! Starts a test's project with the test's fixtures in the place of its queries, steps and source tables.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use pqfold_eval::{Context, Error, Function, Lazy, LazyOp, Record, Result, Text, Value, signature};
use pqfold_grammar::syntax::{Document, Expr, Name, Tree};

use super::pinned::{Rehearsal, SqlDialect};
use super::setting::{Setting, text};
use crate::config::Config;
use crate::outline::Parsed;
use crate::{Inputs, Project, Session, StepReport};

/// Names that no script can clash with by chance.
const SECTION: &str = "pqfold test";
const SWAP: &str = "pqfold fixture";

/// Rows for whatever a navigation step finds under `name`.
struct TableFixture {
    name: Text,
    types: Record,
    /// The position of the query that gives them.
    query: usize,
    rows: OnceLock<Lazy>,
    is_used: AtomicBool,
}

/// One evaluation of a test.
pub struct Stage<'s> {
    setting: &'s Setting<'s>,
    session: Session,
    tables: Arc<Vec<TableFixture>>,
    rehearsal: Option<Arc<Rehearsal>>,
    /// It must outlive the values that it gave.
    parameter: OnceLock<Result<Session>>,
    notes_reads: bool,
}

impl TableFixture {
    /// The schema and the name of the table, if `key` picks it.
    fn picked_by(&self, key: &Record) -> Option<(Option<Text>, Text)> {
        let field = |name: &str| key.option(name).ok()??.as_text().ok().cloned();
        let (schema, item) = (field("Schema"), ["Item", "Id", "Name", "entity"].into_iter().find_map(field)?);
        let own_schema = self.name.strip_suffix(item.as_str())?;
        match (own_schema.strip_suffix('.'), &schema) {
            (None, _) => own_schema.is_empty().then_some((schema, item)),
            (Some(own), _) => {
                schema.as_ref().is_none_or(|schema| schema.as_str() == own).then(|| (Some(own.into()), item))
            }
        }
    }
}

/// Makes each `source{key}[Data]` ask for a fixture first, so that `source` is not even evaluated if there is one.
fn offer_fixtures(tree: &mut Tree) {
    for id in tree.ids() {
        let Expr::Field { target, name, .. } = &tree[id].expr else { continue };
        let (Expr::Item { selector, .. }, "Data" | "Content") = (&tree[*target].expr, name.text.as_str()) else {
            continue;
        };
        let (span, arguments) = (tree[id].span, vec![*selector]);
        let function = tree.add(Expr::Identifier { name: SWAP.into(), inclusive: false }, span);
        let fixture = tree.add(Expr::Call { function, arguments }, span);
        let written = std::mem::replace(&mut tree[id].expr, Expr::Null);
        tree[id].expr = Expr::Lazy(LazyOp::Coalesce, fixture, tree.add(written, span));
    }
}

impl<'s> Setting<'s> {
    /// With a dialect, the fixtures for source tables act as tables of such a database.
    pub fn start(&'s self, dialect: Option<SqlDialect>) -> Result<Stage<'s>> {
        let mut export = self.export()?;
        export.documents.push(self.document.clone());
        let config = Config::load(&self.options, &export)?;
        let mut project = Project::new(export, config, self.options.clone())?;
        let first = project.parsed.definitions().len() - self.members.len();
        let mut tables = Vec::new();
        for ((_, attributes), query) in self.members.iter().zip(first..) {
            let types =
                attributes.option("Types")?.map(|types| types.as_record().cloned()).transpose()?.unwrap_or_default();
            let fixture =
                |name| TableFixture { name, types, query, rows: OnceLock::new(), is_used: AtomicBool::new(false) };
            tables.extend(text(attributes, "Table")?.map(fixture));
        }
        if let Some(parsed) = Arc::get_mut(&mut project.parsed) {
            self.rewrite(parsed, !tables.is_empty())?;
        }
        let (tables, rehearsal) = (Arc::new(tables), dialect.map(Rehearsal::new));
        let session = project.with(Inputs::new().value(SWAP, swap(tables.clone(), rehearsal.clone()))).start()?;
        let (own, tests) = session.program.queries.split_at(first);
        tables.iter().for_each(|table| _ = table.rows.set(session.program.queries[table.query].lazy()));
        for (fixture, (_, attributes)) in tests.iter().zip(&self.members) {
            own.iter()
                .filter(|query| query.name == fixture.name && attributes.is_empty())
                .for_each(|query| query.replace(fixture.lazy()));
        }
        Ok(Stage { setting: self, session, tables, rehearsal, parameter: OnceLock::new(), notes_reads: false })
    }

    fn rewrite(&self, parsed: &mut Parsed, has_tables: bool) -> Result<()> {
        if let Some(Document::Section(section)) = parsed.trees.last_mut().map(|tree| &mut tree.document) {
            section.name.text = SECTION.into();
            section.members.iter_mut().for_each(|member| member.shared = false);
        }
        if has_tables {
            parsed.trees.iter_mut().for_each(offer_fixtures);
        }
        for (member, attributes) in &self.members {
            match (text(attributes, "Query")?, text(attributes, "Step")?) {
                (Some(query), Some(step)) => swap_step(parsed, &query, &step, member)?,
                (None, None) => {}
                _ => return Err(Error::config(format!("The fixture '{member}' needs both Query and Step."))),
            }
        }
        Ok(())
    }
}

fn swap_step(parsed: &mut Parsed, query: &str, step: &str, member: &str) -> Result<()> {
    let (document, _, value) =
        parsed.step(query, step).map_err(|error| error.with_note(format!("in the fixture '{member}'")))?;
    let tree = &mut parsed.trees[document];
    let [section, member] = [SECTION, member].map(|text| Name { text: text.into(), span: tree[value].span });
    tree[value].expr = Expr::SectionAccess { section, member };
    Ok(())
}

/// The function from a navigation step's key to its fixture, or to null.
fn swap(tables: Arc<Vec<TableFixture>>, rehearsal: Option<Arc<Rehearsal>>) -> Function {
    Function::new(signature!("(key as any) as any"), move |arguments| {
        let picked = |table| Some((table, TableFixture::picked_by(table, arguments[0].as_record().ok()?)?));
        let Some((table, (schema, name))) = tables.iter().find_map(picked) else { return Ok(Value::Null) };
        table.is_used.store(true, Relaxed);
        let rows = table.rows.get().map_or(Ok(Value::Null), Lazy::get)?;
        match &rehearsal {
            Some(rehearsal) => Ok(rehearsal.table(schema, name, rows.as_table()?, &table.types)?.into()),
            None => Ok(rows),
        }
    })
}

impl Stage<'_> {
    pub fn context(&self) -> &Context {
        self.session.context()
    }

    /// The value of the test's last member, called with the parameter query if it is a function.
    pub fn result(&self) -> Result<Value> {
        let test = self
            .session
            .program
            .queries
            .last()
            .filter(|query| Arc::ptr_eq(query.place.script(), &self.setting.document.1));
        let test =
            test.ok_or_else(|| Error::config("The test has no query.").with_hint("its last member gives its result"))?;
        let value = test.value()?;
        let Ok(function) = value.as_function() else { return Ok(value) };
        let start = || {
            let file = self
                .setting
                .test
                .parameter_query
                .clone()
                .map_or_else(|| self.setting.test.nearest_parameter_query(), Ok)?;
            let session = Project::open(file, self.setting.options.clone())?.start()?;
            if self.notes_reads {
                session.context().note_reads();
            }
            Ok(session)
        };
        let parameter = self.parameter.get_or_init(start).as_ref().map_err(Error::clone)?;
        let argument = parameter.program.queries.last().map_or(Ok(Value::Null), |query| query.value())?;
        function.apply(argument).map_err(|error| error.at(&test.place))
    }

    /// The steps of the result, and of the tables that are read to compute it. Nothing must have been evaluated yet.
    pub fn steps(mut self) -> Result<Vec<StepReport>> {
        self.notes_reads = true;
        self.context().note_reads();
        let result = self.result()?;
        let own = match result.as_table() {
            Ok(table) => table.explain()?.steps,
            Err(_) => {
                // The items of a list or a record are read only on demand.
                let _ = result.to_m();
                Vec::new()
            }
        };
        let sessions = [&self.session].into_iter().chain(self.parameter.get().into_iter().flatten());
        Ok(sessions.flat_map(|session| session.context().take_steps_read()).chain(own).collect())
    }

    /// Without this check, a misspelt fixture would let the test read the real source.
    pub fn unused_fixture(&self) -> Option<Error> {
        let unused = self.tables.iter().find(|table| !table.is_used.load(Relaxed))?;
        let error = Error::config(format!("No step navigated to the table '{}' of a fixture.", unused.name));
        Some(error.with_hint("Table is the Item, Id or Name in a step such as Source{[Schema = \"dbo\", Item = \"Orders\"]}[Data]").at(&self.session.program.queries[unused.query].place))
    }

    /// The statements sent to the fixtures so far, with their parameters.
    pub fn sent(&self, dialect: SqlDialect) -> Result<String> {
        let sent =
            self.rehearsal.as_ref().map(|rehearsal| rehearsal.sent()).transpose()?.filter(|sent| !sent.is_empty());
        sent.ok_or_else(|| {
            Error::config(format!(
                "The test pins its SQL for {}, and reads no fixture for a source table.",
                dialect.name()
            ))
            .with_hint("give each source table's rows as a member with the attribute [Table = \"dbo.Orders\"]")
        })
    }
}
