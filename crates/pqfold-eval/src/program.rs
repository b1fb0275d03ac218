//! Links documents into a set of named queries that can refer to each other.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use pqfold_grammar::syntax::{Document, Expr, ExprId, Tree};

use crate::code::{Globals, Resolver, in_cycles};
use crate::value::Knot;
use crate::{
    Context, Error, Finding, FindingKind, Lazy, Names, Place, Record, Result, Script, Span, Text, Value, native,
};

/// The section that holds queries that are files of their own.
const DEFAULT_SECTION: &str = "Section1";

pub struct Program {
    pub queries: Vec<Query>,
    pub findings: Vec<Finding>,
}

pub struct Query {
    pub name: Text,
    pub place: Place,
    /// The literal attributes before a section member.
    pub attributes: Option<Record>,
    /// The positions of the queries that this one names.
    pub uses: Vec<usize>,
    knot: Arc<Knot>,
}

impl Query {
    /// Evaluated at most once.
    pub fn value(&self) -> Result<Value> {
        self.knot.lazy().get().map_err(|error| error.at(&self.place))
    }

    /// The value, not yet evaluated.
    pub fn lazy(&self) -> Lazy {
        self.knot.lazy()
    }

    /// The value, if something has needed it.
    pub fn evaluated(&self) -> Option<Value> {
        self.knot.ready()
    }

    /// Gives a parameter another value. Call it before anything that uses the parameter is evaluated.
    pub fn replace(&self, value: impl Into<Lazy>) {
        self.knot.tie(value.into());
    }
}

/// A query before it is resolved.
struct Declared<'t> {
    name: Text,
    section: &'t str,
    shared: bool,
    /// Whether it is a whole document, whose name was not chosen with the library in mind.
    is_document: bool,
    script: &'t Arc<Script>,
    tree: &'t Tree,
    name_span: Span,
    attributes: Option<ExprId>,
    value: ExprId,
    knot: Arc<Knot>,
}

impl Program {
    /// An expression document becomes a query under the name beside it. `extra` defines further names.
    pub fn link(cx: &Context, documents: &[(Text, Arc<Script>)], extra: &Record) -> Result<Self> {
        let trees = documents.iter().map(|(_, script)| parse(script)).collect::<Result<Vec<_>>>()?;
        Self::link_parsed(cx, documents.iter().zip(&trees).map(|((name, script), tree)| (name, script, tree)), extra)
    }

    /// As [`Program::link`], for documents that are already parsed.
    pub fn link_parsed<'t>(
        cx: &Context,
        documents: impl Iterator<Item = (&'t Text, &'t Arc<Script>, &'t Tree)>,
        extra: &Record,
    ) -> Result<Self> {
        let declared: Vec<Declared> = documents.flat_map(|(name, script, tree)| declare(name, script, tree)).collect();
        let by_name = index(&declared)?;
        let mut program = Self { queries: Vec::new(), findings: Vec::new() };
        let reflects = &Cell::new(false);
        for (current, query) in declared.iter().enumerate() {
            let used = RefCell::default();
            let globals = Members { cx, declared: &declared, by_name: &by_name, extra, current, used, reflects };
            let mut resolver = Resolver::new(cx, query.script, query.tree, Some(query.name.clone()), &globals);
            query.knot.tie(resolver.root(query.value)?);
            cx.ties().add(&query.knot);
            let attributes = query.attributes.map(|id| resolver.root(id)?.get()?.as_record().cloned()).transpose()?;
            let place = resolver.place(query.value);
            program.findings.append(&mut resolver.findings);
            let (name, knot) = (query.name.clone(), query.knot.clone());
            program.queries.push(Query { name, place, attributes, uses: globals.used.take(), knot });
        }
        let uses = Vec::from_iter(program.queries.iter().map(|query| query.uses.clone()));
        for (query, is_cyclic) in declared.iter().zip(in_cycles(&uses)) {
            // A function holds other queries only by their knots.
            if (is_cyclic || reflects.get()) && !matches!(query.tree[query.value].expr, Expr::Function { .. }) {
                query.knot.set_cyclic(cx.ties());
            }
        }
        Ok(program)
    }

    /// The queries that a document offers to others.
    pub fn shared_names(name: &Text, tree: &Tree) -> Vec<Text> {
        match &tree.document {
            Document::Expression(_) => vec![name.clone()],
            Document::Section(section) => section
                .members
                .iter()
                .filter(|member| member.shared)
                .map(|member| member.binding.name.text.as_str().into())
                .collect(),
        }
    }

    /// These queries and all that they use, each after those that it uses.
    pub fn upstream(&self, queries: &[usize]) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.queries.len()]);
        let mut pending: Vec<(usize, bool)> = queries.iter().rev().map(|&at| (at, false)).collect();
        while let Some((at, expanded)) = pending.pop() {
            if expanded {
                order.push(at);
            } else if !std::mem::replace(&mut seen[at], true) {
                pending.push((at, true));
                pending.extend(self.queries[at].uses.iter().rev().map(|&used| (used, false)));
            }
        }
        order
    }
}

pub fn parse(script: &Arc<Script>) -> Result<Tree> {
    pqfold_grammar::parse(script.text()).map_err(|error| Error::syntax(error, script))
}

fn declare<'t>(name: &Text, script: &'t Arc<Script>, tree: &'t Tree) -> Vec<Declared<'t>> {
    let document = |value| Declared {
        name: name.clone(),
        section: DEFAULT_SECTION,
        shared: true,
        is_document: true,
        script,
        tree,
        name_span: Span::default(),
        attributes: None,
        value,
        knot: Knot::new(),
    };
    match &tree.document {
        Document::Expression(value) => vec![document(*value)],
        Document::Section(section) => (section.members.iter())
            .map(|member| Declared {
                name: member.binding.name.text.as_str().into(),
                section: &section.name.text,
                shared: member.shared,
                is_document: false,
                name_span: member.binding.name.span,
                attributes: member.attributes,
                ..document(member.binding.value)
            })
            .collect(),
    }
}

fn index<'d>(declared: &'d [Declared]) -> Result<HashMap<&'d str, Vec<usize>>> {
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::default();
    for (at, query) in declared.iter().enumerate() {
        let namesakes = by_name.entry(&query.name).or_default();
        let clashes = |other: &&Declared| other.section == query.section || other.shared && query.shared;
        if let Some(other) = namesakes.iter().map(|&other| &declared[other]).find(clashes) {
            return Err(Error::expression(format!("The query '{}' is defined more than once.", query.name))
                .with_hint(format!("it is also in {}; rename one of them", other.script.name()))
                .at(&Place::new(query.script, query.name_span)));
        }
        namesakes.push(at);
    }
    Ok(by_name)
}

/// The globals as one query sees them.
struct Members<'d> {
    cx: &'d Context,
    declared: &'d [Declared<'d>],
    by_name: &'d HashMap<&'d str, Vec<usize>>,
    extra: &'d Record,
    current: usize,
    used: RefCell<Vec<usize>>,
    /// Whether any query can reach all the others, as through `#shared`.
    reflects: &'d Cell<bool>,
}

impl Members<'_> {
    fn query(&self, name: &str, visible: impl Fn(&Declared) -> bool) -> Option<Lazy> {
        let at = *self.by_name.get(name)?.iter().find(|&&at| visible(&self.declared[at]))?;
        self.used.borrow_mut().push(at);
        Some(self.declared[at].knot.lazy())
    }

    fn record(&self, include: impl Fn(&Declared) -> bool) -> Record {
        self.reflects.set(true);
        let members = self.declared.iter().filter(|query| include(query));
        let (names, cells) = members.map(|query| (query.name.clone(), query.knot.lazy())).unzip();
        Record::new(Names::new(names), cells)
    }

    fn shared(&self) -> Lazy {
        self.cx.note_volatile();
        let (cx, own) = (self.cx.clone(), self.extra.merged(&self.record(|query| query.shared)));
        Lazy::new(move || Ok(own.merged(&native::everything(&cx)).merged(&own).into()))
    }

    fn sections(&self) -> Lazy {
        let names: indexmap::IndexSet<&str> = self.declared.iter().map(|query| query.section).collect();
        let cells = names.iter().map(|&name| self.record(|query| query.section == name).into()).collect();
        Record::new(Names::new(names.into_iter().map(Text::from).collect()), cells).into()
    }
}

impl Globals for Members<'_> {
    fn find(&self, name: &str) -> Option<Lazy> {
        let current = &self.declared[self.current];
        let library = || native::find(self.cx, name).map(Lazy::from);
        match name {
            "#shared" => Some(self.shared()),
            "#sections" => Some(self.sections()),
            // A file called `Table.Sort.pq` still means the library's function.
            _ => (current.is_document && current.name.as_str() == name).then(library).flatten(),
        }
        .or_else(|| self.query(name, |query| query.section == current.section))
        .or_else(|| self.query(name, |query| query.shared))
        .or_else(|| self.extra.cell(name).cloned())
        .or_else(library)
    }

    fn member(&self, section: &str, name: &str) -> Option<Lazy> {
        self.query(name, |query| query.section == section)
    }

    fn names(&self) -> Vec<&str> {
        let own = self.by_name.keys().copied().chain(self.extra.names().iter().map(Text::as_str));
        own.chain(native::declarations().map(|declaration| -> &str { declaration.name() })).collect()
    }
}

/// Globals that a function finds.
struct Found<'f>(&'f dyn Fn(&str) -> Option<Lazy>);

impl Globals for Found<'_> {
    fn find(&self, name: &str) -> Option<Lazy> {
        self.0(name)
    }

    fn member(&self, _: &str, name: &str) -> Option<Lazy> {
        self.0(name)
    }

    fn names(&self) -> Vec<&str> {
        Vec::new()
    }
}

/// The lazy value of one expression inside `query`. `find` gives the names that the expression does not define.
pub fn resolve_part(
    cx: &Context,
    query: &Query,
    (tree, part): (&Tree, ExprId),
    find: &dyn Fn(&str) -> Option<Lazy>,
) -> Result<Lazy> {
    Resolver::new(cx, query.place.script(), tree, Some(query.name.clone()), &Found(find)).root(part)
}

/// The globals of `Expression.Evaluate`: a record, and the keywords that make values.
struct Environment<'e>(&'e Context, &'e Record);

impl Globals for Environment<'_> {
    fn find(&self, name: &str) -> Option<Lazy> {
        match name {
            "#shared" => Some(self.1.clone().into()),
            "#sections" => Some(Record::default().into()),
            _ if name.starts_with('#') => native::find(self.0, name).map(Lazy::from),
            _ => None,
        }
        .or_else(|| self.1.cell(name).cloned())
    }

    fn member(&self, _: &str, _: &str) -> Option<Lazy> {
        None
    }

    fn names(&self) -> Vec<&str> {
        self.1.names().iter().map(Text::as_str).collect()
    }
}

/// Evaluates an expression document that sees `environment` and nothing else.
pub fn evaluate_in(cx: &Context, script: &Arc<Script>, environment: &Record) -> Result<Value> {
    let tree = pqfold_grammar::parse(script.text()).map_err(|error| {
        let advice = [Some(error.message.clone()), error.hint].into_iter().flatten().collect::<Vec<_>>().join("\n");
        in_document(script, error.span, &error.power_query_message.unwrap_or(error.message)).with_hint(advice)
    })?;
    let Document::Expression(root) = tree.document else {
        return Err(Error::unsupported("Evaluating a section document as an expression"));
    };
    let globals = Environment(cx, environment);
    let mut resolver = Resolver::new(cx, script, &tree, None, &globals);
    let value = resolver.root(root)?;
    match resolver.findings.into_iter().find(|finding| finding.kind != FindingKind::ArgumentCount) {
        Some(Finding { kind: FindingKind::UnknownName, name, error }) => {
            let span = error.place().map(|place| place.span).unwrap_or_default();
            Err(in_document(script, span, &format!("The name '{name}' doesn't exist in the current context."))
                .with_hint("the text sees only the fields of the environment; pass #shared to give it the library"))
        }
        Some(finding) => Err(finding.error),
        None => value.get(),
    }
}

/// A fault in evaluated text. Its message starts with the lines and columns, as in `[1,5-1,8]`.
fn in_document(script: &Arc<Script>, span: Span, message: &str) -> Error {
    let position = |at: usize| {
        let before = &script.text()[..at];
        let in_line = before.rsplit('\n').next().unwrap_or_default();
        format!("{},{}", 1 + before.matches('\n').count(), 1 + crate::utf16_len(in_line))
    };
    Error::expression(format!("[{}-{}] {message}", position(span.start), position(span.end)))
        .at(&Place::new(script, span))
}
