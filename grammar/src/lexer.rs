//! Settles what the grammar cannot: field names, the `(` that opens a function, and `catch`.

use logos::Logos;

use crate::SyntaxError;
use crate::syntax::Span;
use crate::token::{Fault, Generalised, Token};

/// How many brackets and `let` expressions may be open at once.
pub const MAX_BRACKETS: usize = 10_000;

pub type Spanned<'s> = (usize, Token<'s>, usize);

pub fn tokenize(text: &str) -> Result<Vec<Spanned<'_>>, SyntaxError> {
    let text = text.strip_suffix('\u{1A}').unwrap_or(text);
    let mut lexer = Token::lexer(text);
    if text.starts_with('\u{FEFF}') {
        lexer.bump('\u{FEFF}'.len_utf8());
    }
    let mut tokens: Vec<Spanned> = Vec::new();
    // Positions in `tokens`: of what is still open, and of the last pair of parentheses to close.
    let mut open: Vec<usize> = Vec::new();
    let mut last_pair = None;
    while let Some(token) = lexer.next() {
        let span = Span::new(lexer.span().start, lexer.span().end);
        let innermost = open.last().map(|&at| tokens[at].1);
        if innermost == Some(Token::OpenBracket)
            && matches!(tokens.last(), Some((_, Token::OpenBracket | Token::Comma, _)))
            && let Some(name) = field_name(&text[span.start..])
        {
            lexer = Token::lexer(text);
            lexer.bump(span.start + name.len());
            tokens.push((span.start, Token::FieldName(name), span.start + name.len()));
            continue;
        }
        let token = token.map_err(|fault| describe(fault, text, span))?;
        match token {
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace | Token::Let => {
                if open.len() == MAX_BRACKETS {
                    return Err(SyntaxError::new(format!("Brackets nest more than {MAX_BRACKETS} deep."), span)
                        .hint("split the expression into steps"));
                }
                open.push(tokens.len());
            }
            Token::CloseParen if innermost == Some(Token::OpenParen) => {
                last_pair = open.pop().map(|start| (start, tokens.len()));
            }
            Token::CloseBracket | Token::CloseBrace | Token::In => drop(open.pop()),
            Token::Arrow => mark_function(&mut tokens, last_pair),
            _ => {}
        }
        tokens.push((span.start, token, span.end));
    }
    Ok(tokens)
}

fn field_name(rest: &str) -> Option<&str> {
    let mut lexer = Generalised::lexer(rest);
    lexer.next()?.ok().map(|_| lexer.slice())
}

/// At a `=>`, retags the `(` of the parameters before it, and a `catch` before that.
fn mark_function(tokens: &mut [Spanned], parentheses: Option<(usize, usize)>) {
    let Some((start, end)) = parentheses else { return };
    if let [] | [(_, Token::As, _), _] | [(_, Token::As, _), (_, Token::Nullable, _), _] = tokens[end + 1..] {
        tokens[start].1 = Token::OpenParameters;
        if let Some((_, before @ Token::Identifier("catch"), _)) = tokens[..start].last_mut() {
            *before = Token::Catch;
        }
    }
}

fn describe(fault: Fault, text: &str, span: Span) -> SyntaxError {
    match fault {
        Fault::OpenComment => {
            SyntaxError::new("This comment is never closed.", span).at_end(true).hint("end it with */")
        }
        Fault::OpenText => SyntaxError::new("This text is never closed.", span)
            .at_end(true)
            .hint("end it with \", and write a quote inside text as \"\"")
            .in_power_query("Invalid literal."),
        Fault::Character => {
            let character = text[span.start..].chars().next().unwrap_or_default();
            let hint = match character {
                '\'' | '‘' | '’' | '“' | '”' | '„' | '`' => {
                    "text stands between plain double quotes: \"like this\""
                }
                '%' => "the remainder of a division is Number.Mod(a, b)",
                '^' => "a power is Number.Power(a, b)",
                '|' => "M spells the logical operators `and`, `or` and `not`",
                '#' => "a name with blanks or signs is written #\"like this\"",
                '.' => "a field is read as record[name], and a number needs a digit after its point",
                _ => "a name with this character is written #\"like this\"",
            };
            let span = Span::new(span.start, span.start + character.len_utf8());
            SyntaxError::new(format!("The character {character:?} has no meaning here."), span).hint(hint)
        }
    }
}

/// Whether `name` can name a variable without `#"…"` around it.
pub fn is_identifier(name: &str) -> bool {
    let mut lexer = Token::lexer(name);
    let first = lexer.next();
    matches!(first, Some(Ok(Token::Identifier(_) | Token::Function | Token::Nullable | Token::Optional | Token::Table)))
        && lexer.slice() == name
}

/// Whether `name` can name a field without `#"…"` around it.
pub fn is_field_name(name: &str) -> bool {
    field_name(name) == Some(name)
}
