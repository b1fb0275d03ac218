//! What an interactive console needs besides [`Session::define`](crate::Session::define).

pub use pqfold_eval::identifier_literal;
pub use pqfold_grammar::is_unfinished;
use pqfold_grammar::syntax::{Document, Expr};

/// The name and the expression of an entry that is written as a step is: `name = expression`.
pub fn definition(entry: &str) -> Option<(String, &str)> {
    let name_in = |text: &str| {
        let tree = pqfold_grammar::parse(text).ok()?;
        match tree.document {
            Document::Expression(root) if let Expr::Identifier { name, inclusive: false } = &tree[root].expr => {
                Some(name.to_string()).filter(|_| !text.trim_start().starts_with('('))
            }
            _ => None,
        }
    };
    // A quoted name can hold the sign too.
    let mut halves = entry.match_indices('=').take(2).map(|(at, _)| (&entry[..at], &entry[at + 1..]));
    halves.find_map(|(name, expression)| Some((name_in(name)?, expression.trim_start())))
}

/// The names of the library's functions and constants, in no particular order.
pub fn library_names() -> impl Iterator<Item = &'static str> {
    pqfold_eval::native::declarations().map(|declaration| declaration.name())
}
