//! What an activity can see: its pipeline's parameters and variables, and the activities before it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use parking_lot::Mutex;
use pqfold::stores::Stores;
use pqfold::{Error, Result};

use super::Secrets;
use crate::Json;
use crate::activities::to_json;
use crate::check::unknown;
use crate::export::Definition;
use crate::expression::round_trip;
use crate::json::{object, same};

/// A pipeline while it runs.
pub struct Instance {
    pub definition: Arc<Definition>,
    /// What `pipeline()` gives.
    pub system: Json,
    variables: Mutex<IndexMap<String, Json>>,
    pub return_value: Mutex<Json>,
}

pub struct Identity {
    pub run_id: String,
    pub time: DateTime<Utc>,
    /// What `pipeline()` gives in the pipeline that called this one.
    pub caller: Option<Json>,
}

/// A value as one of a declared type. Text is read as that type.
pub fn typed(value: &Json, declared: &Json) -> Option<Json> {
    let declared = declared.text().to_lowercase();
    let read = || value.as_str().map_or(Some(value.clone()), |text| Json::parse(text).ok());
    match declared.as_str() {
        _ if value.is_null() => Some(Json::Null),
        "string" | "securestring" => {
            Some(value.get("value").filter(|_| value["type"].is("SecureString")).unwrap_or(value).text().into())
        }
        "" => Some(value.clone()),
        _ if value.as_str() == Some("") => Some(Json::Null),
        "bool" | "boolean" => value.text().trim().to_lowercase().parse().ok().map(Json::Bool),
        "int" | "integer" => value.text().trim().parse().ok().map(Json::Int),
        "float" => read()?.as_f64().map(Json::Float),
        "array" => read().filter(|it| matches!(it, Json::Array(_))),
        "object" => read().filter(|it| matches!(it, Json::Object(_) | Json::Array(_))),
        _ => Some(value.clone()),
    }
}

/// The declared parameters, with the values that are `given` and else their defaults.
pub fn parameters(declared: &Json, given: &Json, secrets: &Secrets) -> Result<Json> {
    declared.or(&object![]).map(|name, declaration| {
        let (value, ty) = (given.get(name).unwrap_or(&declaration["defaultValue"]), &declaration["type"]);
        let value = typed(value, ty).ok_or_else(|| {
            Error::config(format!("The parameter '{name}' is of type {}, and is given {}.", ty.text(), value.brief()))
                .with_hint("an array or an object is written as JSON")
        })?;
        if ty.is("SecureString") {
            secrets.add_text(&value.text());
        }
        Ok(value)
    })
}

impl Instance {
    /// Without `stores`, it has no library variables.
    pub fn new(
        definition: Arc<Definition>,
        parameters: &Json,
        identity: Identity,
        stores: Option<&Stores>,
        secrets: &Secrets,
    ) -> Result<Self> {
        let (properties, Identity { run_id, time, caller }) = (&definition.properties, identity);
        let library_variable = |alias: &str, declared: &Json| {
            let Some(stores) = stores else { return Ok(Json::Null) };
            let visit = stores.visit(Arc::new(|| Ok(())))?;
            let value = visit.library_variable(&declared["libraryName"].text(), &declared["variableName"].text());
            to_json(&value.map_err(|error| definition.file.at_name(alias, error))?)
        };
        let (caller, name) = (caller.unwrap_or_default(), definition.name.as_str());
        let trigger = if caller.is_null() { "Manual" } else { "PipelineActivity" };
        let system = object![
            "parameters" => parameters,
            "libraryVariables" => properties["libraryVariables"].or(&object![]).map(library_variable)?,
            "globalParameters" => definition.global_parameters()?,
            "RunId" => run_id.as_str(),
            "GroupId" => run_id.as_str(),
            "Pipeline" => definition.id.as_deref().unwrap_or(name),
            "PipelineName" => name,
            "DataFactory" => if definition.id.is_some() { "00000000-0000-0000-0000-000000000000" } else { "pqfold" },
            "TriggerId" => run_id.as_str(),
            "TriggerName" => trigger,
            "TriggerType" => trigger,
            "TriggerTime" => round_trip(time),
            "TriggeredByPipelineName" => &caller["PipelineName"],
            "TriggeredByPipelineRunId" => &caller["RunId"],
        ];
        secrets.hidden(&system);
        let variable = |(name, declared): (&String, &Json)| {
            let empty = ["", "0", "false", "[]"]
                .into_iter()
                .find_map(|text| typed(&text.into(), &declared["type"]).filter(|it| !it.is_null()));
            let empty = if declared["type"].is("Boolean") { Some(false.into()) } else { empty };
            let first = typed(&declared["defaultValue"], &declared["type"]).ok_or_else(|| {
                let message = format!("The variable '{name}' has a default value that is not of its type.");
                definition.file.at_name(name, Error::expression(message))
            })?;
            Ok((name.clone(), first.or(&empty.unwrap_or_default()).clone()))
        };
        let variables = Mutex::new(properties["variables"].properties().map(variable).collect::<Result<_>>()?);
        Ok(Self { definition, system, variables, return_value: Mutex::default() })
    }

    pub fn variables(&self) -> Json {
        Json::object(self.variables.lock().clone())
    }

    pub fn with_variable<T>(&self, name: &str, work: impl FnOnce(&mut Json) -> Result<T>) -> Result<T> {
        let mut variables = self.variables.lock();
        unknown("variable", "variables", name, variables.keys().map(String::as_str))?;
        work(variables.iter_mut().find(|(own, _)| same(own, name)).map_or(&mut Json::Null, |(_, value)| value))
    }
}

/// A pipeline's activities, or those of one pass of a ForEach.
pub struct Scope<'a> {
    pub instance: &'a Instance,
    outer: Option<&'a Scope<'a>>,
    pub item: Option<Json>,
    /// What `activity(name)` gives, by the name in lower case.
    results: Mutex<HashMap<String, Result<Json>>>,
}

impl<'a> Scope<'a> {
    pub fn of(instance: &'a Instance) -> Self {
        Self { instance, outer: None, item: None, results: Mutex::default() }
    }

    pub fn for_item(&'a self, item: &Json) -> Self {
        Self { outer: Some(self), item: Some(item.clone()), ..Self::of(self.instance) }
    }

    pub fn set_result(&self, name: &str, result: Result<Json>) {
        self.results.lock().insert(name.to_lowercase(), result);
    }

    pub fn result(&self, name: &str) -> Result<Json> {
        let mut scopes = std::iter::successors(Some(self), |scope| scope.outer);
        scopes.find_map(|scope| scope.results.lock().get(&name.to_lowercase()).cloned()).unwrap_or_else(|| {
            let all = self.instance.definition.all_activities();
            unknown("activity", "activities", name, all.iter().map(|it| it.name.as_str()))?;
            Err(Error::expression(format!("The activity '{name}' has not run before this one."))
                .with_hint("make this one depend on it"))
        })
    }
}

/// Where in a run an activity is.
#[derive(Clone)]
pub struct Position {
    pub within: Vec<String>,
    pub passes: Vec<usize>,
    /// Whether it is in a loop whose passes follow each other.
    pub is_in_order: bool,
    /// Whether it is in an activity that succeeded before the run was resumed. Its failures then stand.
    pub is_settled: bool,
    pub deadline: Option<Instant>,
    /// Takes the pipelines that are called and not waited for.
    pub background: Sender<(Instance, Position)>,
}

impl Position {
    pub fn root(deadline: Option<Instant>, background: Sender<(Instance, Position)>) -> Self {
        Self { within: Vec::new(), passes: Vec::new(), is_in_order: false, is_settled: false, deadline, background }
    }

    pub fn pass(&self, number: usize, is_in_order: bool) -> Self {
        Self {
            passes: [&self.passes[..], &[number]].concat(),
            is_in_order: self.is_in_order || is_in_order,
            ..self.clone()
        }
    }
}
