//! Lexer, parser and syntax tree of the Power Query M language.

mod builder;
mod error;
mod escape;
mod lexer;
pub mod surrogate;
pub mod syntax;
mod token;
mod walk;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    m
);

pub use error::SyntaxError;
pub use lexer::{MAX_BRACKETS, is_field_name, is_identifier};

/// Whether `text` fails to parse only because it stops too soon, so that a console should ask for another line.
pub fn is_unfinished(text: &str) -> bool {
    parse(text).is_err_and(|error| error.is_at_end)
}

/// Parses an expression document or a section document.
pub fn parse(text: &str) -> Result<syntax::Tree, SyntaxError> {
    let tokens = lexer::tokenize(text)?;
    let mut builder = builder::Builder::default();
    let document = m::DocumentParser::new()
        .parse(&mut builder, tokens.iter().copied().map(Ok))
        .map_err(|error| error::explain(error, text, &tokens))?;
    Ok(builder.finish(document))
}
