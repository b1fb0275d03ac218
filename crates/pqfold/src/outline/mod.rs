//! Reads queries as text, to learn what they refer to without running them.

pub mod address;
mod lexical;
mod steps;

use std::cell::RefCell;
use std::collections::HashMap;

use pqfold_eval::limits::deep;
use pqfold_eval::{Error, Lazy, Result, Value, native, parse, resolve_part};
use pqfold_grammar::syntax::{ExprId, Tree};

use crate::Session;
use crate::documents::Export;
use crate::fabric::skip_preview_steps;
use lexical::{Identity, Meaning};
pub use lexical::{Lexical, Spot};
pub use steps::no_query;

/// An export with its syntax trees, which all its sessions share.
pub struct Parsed {
    pub export: Export,
    pub trees: Vec<Tree>,
}

impl Parsed {
    pub fn new(export: Export) -> Result<Self> {
        let tree = |script| parse(script).and_then(|mut tree| skip_preview_steps(script, &mut tree).map(|()| tree));
        let trees = export.documents.iter().map(|(_, script)| tree(script)).collect::<Result<_>>()?;
        Ok(Self { export, trees })
    }

    fn lexical(&self) -> Lexical<'_> {
        Lexical::new(self.export.documents.iter().map(|(name, _)| name.as_str()).zip(&self.trees))
    }

    /// The position of each query's tree, and its expression there.
    pub fn definitions(&self) -> Vec<(usize, ExprId)> {
        self.lexical().roots().map(|(document, root)| (document, root.id)).collect()
    }
}

/// The text of a session's queries, any part of which can be evaluated by itself.
pub struct Outline<'s> {
    session: &'s Session,
    lexical: Lexical<'s>,
    values: RefCell<HashMap<Identity, Lazy>>,
}

impl Session {
    pub(crate) fn outline(&self) -> Outline<'_> {
        Outline { session: self, lexical: self.parsed.lexical(), values: RefCell::default() }
    }
}

impl<'s> std::ops::Deref for Outline<'s> {
    type Target = Lexical<'s>;

    fn deref(&self) -> &Lexical<'s> {
        &self.lexical
    }
}

impl Outline<'_> {
    pub fn named(&self, query: &str) -> Result<Spot> {
        self.session.query(query)?;
        Ok(self.root(self.position(query).unwrap_or_default()))
    }

    /// Evaluates just this expression. It fails if it needs the argument of a function around it.
    pub fn value(&self, spot: &Spot) -> Result<Value> {
        self.lazy(spot).get()
    }

    fn lazy(&self, spot: &Spot) -> Lazy {
        let unknown = || Lazy::error(Error::expression("This value is only known when the query runs.").fatal());
        let key = spot.identity();
        if let Some(known) = self.values.borrow().get(&key) {
            return known.clone();
        }
        // What a step that needs itself finds.
        self.values.borrow_mut().insert(key.clone(), unknown());
        let (cx, queries) = (self.session.context(), &self.session.program.queries);
        let find = |name: &str| match self.meaning(name, spot) {
            Meaning::Defined(step) => Some(deep(|| self.lazy(&step))),
            Meaning::Argument => Some(unknown()),
            Meaning::Query(query) => Some(queries[query].lazy()),
            Meaning::Free => self.session.given.cell(name).cloned().or_else(|| native::find(cx, name).map(Lazy::from)),
        };
        let lazy =
            resolve_part(cx, &queries[spot.query], (self.tree(spot), spot.id), &find).unwrap_or_else(Lazy::error);
        self.values.borrow_mut().insert(key, lazy.clone());
        lazy
    }
}
