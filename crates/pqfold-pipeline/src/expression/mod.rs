//! Data Factory's expression language.

mod convert;
mod functions;
mod parse;
mod time;

use std::ops::Range;

use chrono::{DateTime, Utc};
use pqfold::{Error, Result};
use pqfold_eval::suggest;

pub use functions::check_call;
pub use parse::{Expr, Piece, Start, parse};
pub use time::{instant, round_trip};

use crate::Json;
use crate::run::Secrets;

/// An error, and the bytes of the string that it is about.
pub struct Fault {
    pub span: Range<usize>,
    pub error: Error,
}

/// What an expression can read.
pub trait Surroundings {
    /// Answers `pipeline()`, `variables('v')` and their kin. `function` is in lower case.
    fn read(&self, function: &str, name: &str) -> Result<Json>;

    fn now(&self) -> DateTime<Utc>;

    fn random(&self) -> u128;

    fn secrets(&self) -> &Secrets;
}

pub fn evaluate(text: &str, around: &dyn Surroundings) -> Result<Json, Fault> {
    let mut joined = String::new();
    for piece in parse(text)? {
        match piece {
            Piece::Whole(expr) => return value(&expr, around),
            Piece::Text(text) => joined += &text,
            Piece::Interpolated(expr) => joined += &value(&expr, around)?.text(),
        }
    }
    Ok(joined.into())
}

fn value(expr: &Expr, around: &dyn Surroundings) -> Result<Json, Fault> {
    let mut current = match &expr.start {
        Start::Literal(value) => value.clone(),
        Start::Call(name, arguments) => call(name, arguments, &expr.span, around)?,
    };
    for step in &expr.steps {
        let key = value(&step.key, around)?;
        let found = match (&current, &key) {
            (Json::Array(items), Json::Int(at)) => usize::try_from(*at).ok().and_then(|at| items.get(at)),
            (Json::Object(_), _) => current.get(&key.text()),
            // A secure string is an object in Data Factory.
            (Json::Text(_), _) if key.is("value") && around.secrets().are_in(&current) => Some(&current),
            _ => None,
        };
        current = match found {
            Some(found) => found.clone(),
            None if step.is_optional => Json::Null,
            None => return Err(Fault { span: step.key.span.clone(), error: missing(&current, &key) }),
        };
    }
    Ok(current)
}

fn missing(from: &Json, key: &Json) -> Error {
    let name = key.text();
    match (from, key) {
        (Json::Array(items), Json::Int(at)) => {
            Error::expression(format!("The index {at} is outside an array of {} elements.", items.len()))
        }
        (Json::Object(_), _) => {
            let known = suggest::among(&name, "properties", from.properties().map(|(own, _)| own.as_str()));
            let why = if key.is("firstRow") { "a Lookup that finds no row has no firstRow; " } else { "" };
            Error::expression(format!("The property '{name}' doesn't exist.")).with_hint(format!("{why}{known}"))
        }
        _ => Error::expression(format!(
            "The property '{name}' cannot be selected from a value of type {}.",
            from.type_name()
        ))
        .with_hint("?. gives null for what is not there, and json() reads a string that holds JSON"),
    }
}

fn call(name: &str, arguments: &[Expr], span: &Range<usize>, around: &dyn Surroundings) -> Result<Json, Fault> {
    let here = |error| Fault { span: span.clone(), error };
    let function = check_call(name, arguments.len()).map_err(here)?;
    let holds = |argument: &Expr| match value(argument, around)? {
        Json::Bool(logical) => Ok(logical),
        other => {
            let error =
                Error::expression(format!("The function '{name}' expects a Boolean, and is given {}.", other.brief()));
            Err(Fault { span: argument.span.clone(), error })
        }
    };
    match function.name {
        "if" => return value(&arguments[if holds(&arguments[0])? { 1 } else { 2 }], around),
        "and" | "or" => {
            let decides = function.name == "or";
            let decided =
                arguments.iter().map(holds).find(|holds| holds.as_ref().map_or(true, |holds| *holds == decides));
            return decided.unwrap_or(Ok(!decides)).map(Json::from);
        }
        _ => {}
    }
    let given = arguments.iter().map(|argument| value(argument, around)).collect::<Result<Vec<_>, _>>()?;
    let result = function.call(&given, around).map_err(here)?;
    if given.iter().any(|given| around.secrets().are_in(given)) && !around.secrets().are_in(&result) {
        around.secrets().add(&result);
    }
    Ok(result)
}
