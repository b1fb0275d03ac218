//! Keeps secrets out of what is recorded and shown.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::RwLock;
use pqfold::{Error, Result};

use crate::{Failure, Json};

const HIDDEN: &str = "**********";
/// Hiding shorter text wherever it occurs would leave little to read.
const SHORTEST: usize = 4;
const SECRET_ENDINGS: [&str; 12] = [
    "accesskey",
    "accountkey",
    "apikey",
    "authorization",
    "connectionstring",
    "cookie",
    "functionkey",
    "password",
    "pfx",
    "sasuri",
    "secret",
    "token",
];

/// The texts that a run has found to be secret, by their lengths. A longer one may hold a shorter, so it goes first.
#[derive(Default)]
pub struct Secrets(RwLock<BTreeSet<(std::cmp::Reverse<usize>, Arc<str>)>>);

pub fn is_hidden(json: &Json) -> bool {
    let mut found = false;
    json.each_text(&mut |text| found |= text.contains(HIDDEN));
    found
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', '-'], "");
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

impl Secrets {
    pub fn add(&self, json: &Json) {
        json.each_text(&mut |text| self.add_text(if text.len() < SHORTEST { "" } else { text }));
    }

    /// However short it is.
    pub fn add_text(&self, text: &str) {
        self.0.write().extend((!text.is_empty()).then(|| (std::cmp::Reverse(text.len()), text.into())));
    }

    pub fn are_in(&self, json: &Json) -> bool {
        let (secrets, mut found) = (self.0.read(), false);
        if !secrets.is_empty() {
            json.each_text(&mut |text| found = found || secrets.iter().any(|(_, secret)| text.contains(&**secret)));
        }
        found
    }

    fn hidden_text(&self, text: &str) -> String {
        let hide = |text: String, (_, secret): &(_, Arc<str>)| {
            if text.contains(&**secret) { text.replace(&**secret, HIDDEN) } else { text }
        };
        self.0.read().iter().fold(text.into(), hide)
    }

    /// Also hides, and notes, what a name or a type says is secret.
    pub fn hidden(&self, json: &Json) -> Json {
        let property = |key: &str, value: &Json| -> Result<Json> {
            let is_secret = is_secret_name(key)
                || key == "value"
                    && (json["type"].is("SecureString")
                        || is_secret_name(&json["name"].or(&json["variableName"]).text()));
            if is_secret && value["value"].or(value).as_str().is_some_and(|text| !text.is_empty()) {
                self.add(value["value"].or(value));
                return Ok(HIDDEN.into());
            }
            Ok(self.hidden(value))
        };
        match json {
            Json::Text(text) => self.hidden_text(text).into(),
            _ => json.map(property).unwrap_or_default(),
        }
    }

    /// Of a request, any header, the URL's query and the body may hold a key.
    pub fn hidden_request(&self, input: &Json) -> Json {
        let is_harmless =
            |name: &str| name.to_lowercase().starts_with("accept") || name.eq_ignore_ascii_case("content-type");
        let property = |key: &str, value: &Json| -> Result<Json> {
            match key.to_lowercase().as_str() {
                "headers" => value.map(|name, value| Ok(if is_harmless(name) { value.clone() } else { HIDDEN.into() })),
                "url" | "relativeurl" => {
                    let url = value.text();
                    let (start, query) = url.split_once('?').map_or((&*url, ""), |(start, _)| (start, "?…"));
                    let user = start.split('/').nth(2).and_then(|host| Some(&host[..=host.rfind('@')?]));
                    Ok(format!("{}{query}", user.map_or(start.into(), |user| start.replacen(user, "", 1))).into())
                }
                "body" => Ok(value.as_str().map_or(value.clone(), |text| Json::parse(text).unwrap_or(HIDDEN.into()))),
                _ => Ok(value.clone()),
            }
        };
        self.hidden(input);
        self.hidden(&input.map(property).unwrap_or_default())
    }

    /// For all of a secure input or output.
    pub fn nothing() -> Json {
        HIDDEN.into()
    }

    pub fn hidden_failure(&self, Failure { error_code, message, hint, target }: Failure) -> Failure {
        let (error_code, message) = (self.hidden_text(&error_code), self.hidden_text(&message));
        Failure { error_code, message, hint: hint.map(|hint| self.hidden_text(&hint)), target }
    }

    /// With no detail, which may be a part of a secret.
    pub fn hidden_error(&self, error: &Error) -> Error {
        if self.0.read().is_empty() {
            return error.clone();
        }
        let hidden = Error::new(error.reason(), self.hidden_text(error.message()));
        let hidden = error.hint().iter().fold(hidden, |hidden, hint| hidden.with_hint(self.hidden_text(hint)));
        error.place().filter(|place| !self.are_in(&place.script().text().into())).into_iter().fold(hidden, Error::at)
    }
}
