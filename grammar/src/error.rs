//! Syntax errors, and the advice that goes with the parser's.

use lalrpop_util::ParseError;

use crate::lexer::Spanned;
use crate::syntax::Span;
use crate::token::Token;

#[derive(Debug, Clone, thiserror::Error, miette::Diagnostic)]
#[error("{message}")]
pub struct SyntaxError {
    pub message: String,
    #[label]
    pub span: Span,
    #[help]
    pub hint: Option<String>,
    /// What Power Query says instead of `message`, where that is known.
    pub power_query_message: Option<String>,
    pub(crate) is_at_end: bool,
}

impl SyntaxError {
    pub(crate) fn new(message: impl Into<String>, span: Span) -> Self {
        Self { message: message.into(), span, hint: None, power_query_message: None, is_at_end: false }
    }

    pub(crate) fn at_end(self, is_at_end: bool) -> Self {
        Self { is_at_end, ..self }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn in_power_query(self, message: impl Into<String>) -> Self {
        Self { power_query_message: Some(message.into()), ..self }
    }
}

pub(crate) fn explain(error: ParseError<usize, Token, SyntaxError>, text: &str, tokens: &[Spanned]) -> SyntaxError {
    let (at, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token: (start, ..), expected } => (start, expected),
        ParseError::ExtraToken { token: (start, ..) } | ParseError::InvalidToken { location: start } => (start, vec![]),
        ParseError::UnrecognizedEof { expected, .. } => (text.len(), expected),
    };
    let (before, after) = tokens.split_at(tokens.partition_point(|&(start, ..)| start < at));
    let expects = |terminal: &str| expected.iter().any(|name| name.trim_matches('"') == terminal);
    let wanted = wanted(&expects);
    let (span, found) = match (after.first(), before.last()) {
        (Some(&(start, _, end)), _) => (Span::new(start, end), shortened(&text[start..end])),
        (None, last) => (last.map_or(Span::default(), |&(start, _, end)| Span::new(start, end)), "the end".into()),
    };
    let hint = advice(before.last().map(|token| token.1), after.first().map(|token| token.1), &expects)
        .map_or_else(|| format!("write {wanted} here, or look for an unclosed bracket before it"), String::from);
    SyntaxError::new(format!("Expected {wanted}, but found {found}."), span)
        .hint(hint)
        .at_end(after.is_empty())
        .in_power_query(format!("Token {} expected.", expected_token(&expects)))
}

/// Power Query names just one of the tokens that could come next.
fn expected_token(expects: &dyn Fn(&str) -> bool) -> String {
    match marks(expects).next() {
        _ if expects("Number") => "Literal".into(),
        _ if expects("FieldName") || expects("Identifier") => "Identifier".into(),
        _ if expects("=") && !expects("<>") => "'='".into(),
        Some(mark) => format!("'{mark}'"),
        None => "Eof".into(),
    }
}

/// The expected tokens that separate or close something.
fn marks(expects: &dyn Fn(&str) -> bool) -> impl Iterator<Item = &'static str> {
    let equals = (!expects("<>")).then_some("=");
    [",", ")", "]", "}", "in", "then", "else", ";", "=>"].into_iter().chain(equals).filter(|mark| expects(mark))
}

fn shortened(token: &str) -> String {
    match token.char_indices().nth(40) {
        Some((cut, _)) => format!("'{}…'", &token[..cut]),
        None => format!("'{token}'"),
    }
}

/// Operators can follow almost anything, so listing them would bury what is really missing.
fn wanted(expects: &dyn Fn(&str) -> bool) -> String {
    if expects("Number") {
        return "an expression".into();
    }
    let mut wanted: Vec<String> = Vec::new();
    if expects("FieldName") {
        wanted.push("a field name".into());
    } else if expects("Identifier") {
        wanted.push(if expects("type") { "a type" } else { "a name" }.into());
    }
    wanted.extend(marks(expects).map(|mark| format!("'{mark}'")));
    if wanted.is_empty() { "the end".into() } else { wanted.join(" or ") }
}

fn advice(previous: Option<Token>, found: Option<Token>, expects: &dyn Fn(&str) -> bool) -> Option<&'static str> {
    use Token::*;
    Some(match (previous, found) {
        (Some(Comma), Some(In | CloseParen | CloseBracket | CloseBrace)) => "remove the comma before it",
        (None, Some(Equal)) => "leave out the = that the formula bar shows",
        (None, Some(Shared)) => "a document of shared queries starts with `section Section1;`",
        (Some(Equal), Some(Equal)) => "M compares with a single =",
        (_, Some(Bang)) | (Some(Bang), Some(Equal)) => "M writes `not` for negation and <> for inequality",
        (Some(Ampersand), Some(Ampersand)) => "M spells the logical operators `and`, `or` and `not`",
        (_, Some(If | Let | Each | Try | Error | OpenParameters)) if expects("Number") => {
            "put this expression in parentheses to use it as an operand"
        }
        (Some(FieldName(_)), Some(_)) => "a field name with signs in it is written [#\"like-this\"]",
        _ if expects("else") => "every `if` needs an `else`, and keywords are lower case",
        _ if expects("then") => "the condition of an `if` is followed by `then`, in lower case",
        (_, Some(Identifier(_) | QuotedIdentifier(_))) if expects(",") => "a comma may be missing before it",
        (_, None) if expects("in") => "a `let` ends with `in` and the step to return",
        (_, None) if expects(";") => "every member of a section ends with a semicolon",
        (Some(Identifier(_)), Some(Identifier(_))) => {
            "keywords are lower case, and a name with blanks is written #\"like this\""
        }
        _ => return None,
    })
}
