//! The steps of a query: the variables of the `let` that it is.

use pqfold_eval::{Error, Result, suggest};
use pqfold_grammar::syntax::{Document, Expr, ExprId};

use super::Parsed;

impl Parsed {
    /// In the order in which a program links them.
    pub fn query_names(&self) -> Vec<&str> {
        let documents = self.trees.iter().zip(&self.export.documents);
        let names = documents.flat_map(|(tree, (name, _))| match &tree.document {
            Document::Expression(_) => vec![name.as_str()],
            Document::Section(section) => section.members.iter().map(|own| own.binding.name.text.as_str()).collect(),
        });
        names.collect()
    }

    /// The position of the query's tree, and there the query's expression and the step's.
    pub fn step(&self, query: &str, step: &str) -> Result<(usize, ExprId, ExprId)> {
        let names = self.query_names();
        let at = names.iter().position(|name| *name == query).ok_or_else(|| no_query(query, names.iter().copied()))?;
        let (document, root) = self.definitions()[at];
        let steps = if let Expr::Let { bindings, .. } = &self.trees[document][root].expr { &bindings[..] } else { &[] };
        let found = steps.iter().find(|binding| binding.name.text == step).ok_or_else(|| {
            let names = steps.iter().map(|binding| binding.name.text.as_str());
            Error::config(format!("The query '{query}' has no step '{step}'."))
                .with_hint(suggest::among(step, "steps", names))
        })?;
        Ok((document, root, found.value))
    }

    pub fn end_at_step(&mut self, query: &str, step: &str) -> Result<()> {
        let (document, root, value) = self.step(query, step)?;
        let tree = &mut self.trees[document];
        let result = tree.add(Expr::Identifier { name: step.into(), inclusive: false }, tree[value].span);
        if let Expr::Let { body, .. } = &mut tree[root].expr {
            *body = result;
        }
        Ok(())
    }
}

pub fn no_query<'n>(name: &str, present: impl Iterator<Item = &'n str> + Clone) -> Error {
    Error::config(format!("There is no query '{name}'.")).with_hint(suggest::among(name, "queries", present))
}
