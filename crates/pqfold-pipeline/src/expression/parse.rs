//! Strings with `@` in them, as trees.

use std::ops::Range;

use pqfold::Error;

use super::Fault;
use crate::Json;

const DEEPEST: usize = 100;

pub enum Piece {
    Text(String),
    /// Keeps its type, as a string that starts with `@` does.
    Whole(Expr),
    Interpolated(Expr),
}

pub struct Expr {
    pub start: Start,
    /// Of the start alone.
    pub span: Range<usize>,
    pub steps: Vec<Access>,
}

pub enum Start {
    Literal(Json),
    Call(String, Vec<Expr>),
}

/// `.name`, `[key]`, or either after `?`.
pub struct Access {
    pub key: Expr,
    pub is_optional: bool,
}

impl Expr {
    pub fn literal(&self) -> Option<&Json> {
        if let (Start::Literal(value), []) = (&self.start, &self.steps[..]) { Some(value) } else { None }
    }

    /// Calls `visit` for this and for each expression in it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        let arguments = if let Start::Call(_, arguments) = &self.start { &arguments[..] } else { &[] };
        arguments.iter().chain(self.steps.iter().map(|step| &step.key)).for_each(|inner| inner.visit(visit));
    }
}

pub fn parse(text: &str) -> Result<Vec<Piece>, Fault> {
    let mut reader = Reader { text, at: 0, depth: 0 };
    if text.starts_with('@') && !text.starts_with("@@") && !text.starts_with("@{") {
        reader.at = 1;
        let whole = reader.expr()?;
        return if reader.next().is_none() { Ok(vec![Piece::Whole(whole)]) } else { Err(reader.expected("the end")) };
    }
    let (mut pieces, mut plain) = (Vec::new(), String::new());
    reader.at = usize::from(text.starts_with("@@") && !text.starts_with("@@{"));
    while let Some(found) = text[reader.at..].find("@{").map(|length| reader.at + length) {
        let before = &text[reader.at..found];
        reader.at = found + 2;
        if before.ends_with('@') {
            plain.extend([before, "{"]);
            continue;
        }
        pieces.extend([Piece::Text(std::mem::take(&mut plain) + before), Piece::Interpolated(reader.expr()?)]);
        reader.expect('}')?;
    }
    pieces.push(Piece::Text(plain + &text[reader.at..]));
    Ok(pieces)
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// After any blanks, which it passes.
    fn next(&mut self) -> Option<char> {
        self.take_while(char::is_whitespace);
        self.text[self.at..].chars().next()
    }

    fn take_while(&mut self, goes_on: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let taken = &rest[..rest.find(|own| !goes_on(own)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn eat(&mut self, wanted: char) -> bool {
        let is_there = self.next() == Some(wanted);
        self.at += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, wanted: char) -> Result<(), Fault> {
        if self.eat(wanted) { Ok(()) } else { Err(self.expected(&format!("'{wanted}'"))) }
    }

    fn expected(&mut self, what: &str) -> Fault {
        let (found, hint) = match self.next() {
            None => ("the expression ends".into(), None),
            Some(own) => (format!("found '{own}'"), hint_for(own)),
        };
        let error = Error::new("Expression.SyntaxError", format!("Expected {what}, but {found}."));
        let length = self.next().map_or(0, char::len_utf8);
        Fault { span: self.at..self.at + length, error: hint.into_iter().fold(error, Error::with_hint) }
    }

    fn expr(&mut self) -> Result<Expr, Fault> {
        self.next();
        let from = self.at;
        if self.depth == DEEPEST {
            return Err(Fault {
                span: from..from,
                error: Error::limit(format!("An expression is nested more than {DEEPEST} deep.")),
            });
        }
        self.depth += 1;
        let (start, span, mut steps) = (self.start()?, from..self.at, Vec::new());
        loop {
            let is_optional = self.eat('?');
            let key = if self.eat('.') {
                self.next();
                let (from, name) = (self.at, self.take_while(|own| own.is_alphanumeric() || "_-$@#".contains(own)));
                if name.is_empty() {
                    return Err(self.expected("the name of a property"));
                }
                Expr { start: Start::Literal(name.into()), span: from..self.at, steps: Vec::new() }
            } else if self.eat('[') {
                self.expr().and_then(|key| self.expect(']').map(|()| key))?
            } else if is_optional {
                return Err(self.expected("'.' or '['"));
            } else {
                self.depth -= 1;
                return Ok(Expr { start, span, steps });
            };
            steps.push(Access { key, is_optional });
        }
    }

    fn start(&mut self) -> Result<Start, Fault> {
        let from = self.at;
        let invalid =
            |to: usize, message: String| Fault { span: from..to, error: Error::new("Expression.SyntaxError", message) };
        if self.eat('\'') {
            let mut text = String::new();
            loop {
                text += self.take_while(|own| own != '\'');
                match &self.text.as_bytes()[self.at..] {
                    [] => return Err(invalid(from + 1, "This string has no closing quote.".into())),
                    [_, b'\'', ..] => (text, self.at) = (text + "'", self.at + 2),
                    _ => return self.expect('\'').map(|()| Start::Literal(text.into())),
                }
            }
        }
        if self.next().is_some_and(|own| own.is_ascii_digit() || "+-.".contains(own)) {
            let digits = self.take_while(|own| own.is_ascii_digit() || "+-.eE".contains(own));
            let number = digits.parse().map(Json::Int).ok().or(digits
                .parse()
                .ok()
                .filter(|it: &f64| it.is_finite())
                .map(Json::Float));
            return number.map(Start::Literal).ok_or_else(|| invalid(self.at, format!("'{digits}' is not a number.")));
        }
        let name = self.take_while(|own| own.is_alphanumeric() || own == '_');
        match name.to_lowercase().as_str() {
            "" => return Err(self.expected("a function, a string or a number")),
            "null" => return Ok(Start::Literal(Json::Null)),
            logical @ ("true" | "false") => return Ok(Start::Literal((logical == "true").into())),
            _ => self.expect('(').map_err(|fault| Fault {
                error: fault
                    .error
                    .with_hint("text goes in single quotes, and a string that is to start with @ starts with @@"),
                ..fault
            })?,
        }
        let mut arguments = Vec::new();
        while !self.eat(')') {
            if !arguments.is_empty() && !self.eat(',') {
                return Err(self.expected("',' or ')'"));
            }
            arguments.push(self.expr()?);
        }
        Ok(Start::Call(name.into(), arguments))
    }
}

fn hint_for(found: char) -> Option<&'static str> {
    match found {
        '"' => Some("strings go in single quotes"),
        '@' => Some("only the outermost call has an @"),
        '+' | '-' | '*' | '/' | '=' | '<' | '>' | '!' | '&' | '|' => {
            Some("there are no operators; call add, concat, equals and their kin")
        }
        _ => None,
    }
}
