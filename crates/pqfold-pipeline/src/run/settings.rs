//! An activity's settings, with their expressions evaluated and their datasets filled in.

use std::cell::RefCell;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use pqfold::{Error, Result};

use super::Secrets;
use super::scope::{self, Identity, Instance, Scope};
use crate::Json;
use crate::export::{Activity, Definition, File};
use crate::expression::{Surroundings, evaluate};
use crate::json::object;

/// These say what a dataset holds or is for, and are never evaluated.
const INERT: [&str; 4] = ["annotations", "description", "folder", "structure"];

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub scope: &'a Scope<'a>,
    pub secrets: &'a Secrets,
    pub now: DateTime<Utc>,
    /// Seeded by the step, so that a resumed activity names its files as it did before.
    pub random: &'a RefCell<fastrand::Rng>,
    /// The file, and the name of what is being evaluated in it.
    pub source: (&'a File, &'a str),
    /// `dataset` or `linkedservice`, and the parameters that it gives.
    pub own: Option<(&'a str, &'a Json)>,
    /// With this, an expression that fails gives null, and the first reference that leads nowhere is put here.
    pub lenient: Option<&'a RefCell<Option<Error>>>,
}

impl Surroundings for Evaluator<'_> {
    fn read(&self, function: &str, name: &str) -> Result<Json> {
        match (function, self.own) {
            ("pipeline", _) => Ok(self.scope.instance.system.clone()),
            ("variables", _) => self.scope.instance.with_variable(name, |value| Ok(value.clone())),
            ("activity", _) => self.scope.result(name),
            ("item", _) => self
                .scope
                .item
                .clone()
                .ok_or_else(|| Error::expression("item() has a value only in a ForEach or a Filter.")),
            (_, Some((own, parameters))) if own == function => Ok(parameters.clone()),
            _ => Err(Error::expression("This function has a value only in a dataset or a linked service.")),
        }
    }

    fn now(&self) -> DateTime<Utc> {
        self.now
    }

    fn random(&self) -> u128 {
        self.random.borrow_mut().u128(..)
    }

    fn secrets(&self) -> &Secrets {
        self.secrets
    }
}

/// The string that `json` is, or that it wraps. A return value has it as `content`.
fn expression(json: &Json) -> Option<&Json> {
    match json {
        Json::Text(_) => Some(json),
        _ if json["type"].is("Expression") => {
            json.get("value").or(json.get("content")).map(|inner| expression(inner).unwrap_or(inner))
        }
        _ => None,
    }
}

/// The name of a SQL parameter may be spelt with its `@`.
fn is_inert(key: &str, value: &Json) -> bool {
    key == "name" && value.as_str().is_some_and(|name| !name.contains('('))
        || INERT.contains(&key) && value.get("type").is_none() && value.as_str().is_none()
}

/// Every string of `json` that may hold an expression.
pub fn expressions(json: &Json) -> Vec<String> {
    match expression(json).and_then(Json::as_str) {
        Some(text) => text.contains('@').then(|| text.into()).into_iter().collect(),
        None => {
            let properties = json.properties().filter(|(key, value)| !is_inert(key, value)).map(|(_, value)| value);
            json.items().iter().chain(properties).flat_map(expressions).collect()
        }
    }
}

impl Evaluator<'_> {
    pub fn resolve(&self, json: &Json) -> Result<Json> {
        let reference = [("DatasetReference", "dataset"), ("LinkedServiceReference", "linkedService")];
        match expression(json) {
            Some(Json::Text(text)) if text.contains('@') => match evaluate(text, self) {
                Err(_) if self.lenient.is_some() => Ok(Json::Null),
                outcome => outcome.map_err(|fault| self.source.0.locate(self.source.1, text, fault)),
            },
            Some(plain) => Ok(plain.clone()),
            None if let Some((_, kind)) = reference.into_iter().find(|(ty, _)| json["type"].is(ty)) => {
                self.reference(kind, json).or_else(|error| {
                    let missing = self.lenient.ok_or_else(|| error.clone())?;
                    missing.borrow_mut().get_or_insert(error);
                    Ok(Json::Null)
                })
            }
            None => json.map(|key, value| if is_inert(key, value) { Ok(value.clone()) } else { self.resolve(value) }),
        }
    }

    /// Gives a factory's dataset or linked service the shape that Fabric has for it in the activity itself.
    fn reference(&self, kind: &str, reference: &Json) -> Result<Json> {
        let (name, given) =
            (self.resolve(&reference["referenceName"])?.text(), self.resolve(&reference["parameters"])?);
        let resource = match self.scope.instance.definition.resource(kind, &name) {
            // The config says where a linked service leads, so its name is enough.
            Err(error) if kind != "dataset" && error.reason() == "Pqfold.UnknownName" => {
                return Ok(object!["name" => name]);
            }
            other => other?,
        };
        let (properties, function) = (&resource.properties, kind.to_lowercase());
        let parameters = scope::parameters(&properties["parameters"], &given, self.secrets)
            .or_else(|error| self.lenient.map(|_| Json::Null).ok_or(error))?;
        let inner =
            Evaluator { source: (&resource.file, &resource.name), own: Some((&function, &parameters)), ..*self };
        let own = &properties["typeProperties"];
        if kind == "dataset" {
            if self.own.is_some() {
                return Err(Error::expression(format!("The dataset '{}' refers to a dataset.", self.source.1)));
            }
            let service = inner.resolve(&properties["linkedServiceName"])?;
            return Ok(
                object!["name" => name, "type" => &properties["type"], "typeProperties" => inner.resolve(own)?, "linkedService" => service],
            );
        }
        // The rest may be credentials, and none of it is used.
        let text = |json: &Json| expression(json).map_or(Ok(Json::Null), |text| inner.resolve(text));
        let connection = &own["connectionString"];
        let connection = text(connection.get("value").unwrap_or(connection))?.text();
        let part = |keys: [&str; 2]| {
            let mut parts = connection.split(';').filter_map(|part| part.split_once('='));
            Json::from(
                parts
                    .find(|(key, _)| keys.iter().any(|own| own.eq_ignore_ascii_case(key.trim())))
                    .map(|(_, value)| value.trim()),
            )
        };
        let place = object![
            "artifactId" => text(&own["artifactId"])?,
            "server" => text(&own["server"])?.or(&part(["Server", "Data Source"])),
            "database" => text(&own["database"])?.or(&part(["Database", "Initial Catalog"])),
        ];
        Ok(object!["name" => name, "properties" => object!["type" => &properties["type"], "typeProperties" => place]])
    }
}

/// An activity's settings as far as its pipeline's defaults give them, and the error of a reference that leads nowhere.
pub fn preview(definition: &Arc<Definition>, activity: &Activity) -> (Json, Option<Error>) {
    let (secrets, missing, random, now) =
        (Secrets::default(), RefCell::default(), RefCell::default(), DateTime::UNIX_EPOCH);
    let settings = || {
        let parameters =
            scope::parameters(&definition.properties["parameters"], &Json::Null, &secrets).unwrap_or_default();
        let identity = Identity { run_id: String::new(), time: now, caller: None };
        let instance = Instance::new(definition.clone(), &parameters, identity, None, &secrets)?;
        let (scope, source) = (Scope::of(&instance), (&*definition.file, activity.name.as_str()));
        Evaluator { scope: &scope, secrets: &secrets, now, random: &random, source, own: None, lenient: Some(&missing) }
            .resolve(&activity.settings)
    };
    match settings() {
        Ok(settings) => (settings, missing.take()),
        Err(error) => (Json::Null, Some(error)),
    }
}
