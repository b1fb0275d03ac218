//! The activities that reach nothing outside the run: loops, branches, variables and calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use pqfold::{Error, Result};
use pqfold_eval::ErrorRecord;

use super::Runner;
use super::scope::{self, Identity, Instance, Position, Scope};
use super::sequence::{Ended, blame};
use super::settings::{Evaluator, expressions};
use super::step::Turn;
use crate::activities::Done;
use crate::export::{Activity, Kind};
use crate::history::History;
use crate::json::object;
use crate::{Failure, Json};

const MOST_PASSES: usize = 100_000;
/// A pipeline whose name comes from an expression can call itself.
const DEEPEST: usize = 50;

pub fn sets_return_value(settings: &Json) -> bool {
    settings["setSystemVariable"].flag(false)
}

/// Without what is evaluated for each item or after each pass.
pub fn eager_settings(activity: &Activity) -> Json {
    let later = match activity.kind {
        Kind::Filter => "condition",
        Kind::Until => "expression",
        _ => return activity.settings.clone(),
    };
    let properties = activity.settings.properties().filter(|(key, _)| !key.eq_ignore_ascii_case(later));
    Json::object(properties.map(|(key, value)| (key.clone(), value.clone())))
}

/// Gives a variable what the `output` of an activity that sets it says.
pub fn store(activity: &Activity, instance: &Instance, output: &Json) -> Result<()> {
    let (name, value) = (output["name"].text(), output["value"].clone());
    match activity.kind {
        Kind::SetVariable if sets_return_value(&activity.settings) => {
            if output["name"].is("pipelineReturnValue") {
                let mut returned = instance.return_value.lock();
                *returned = returned.with(value.properties().map(|(key, value)| (key, value.clone())));
            }
            Ok(())
        }
        Kind::SetVariable => instance.with_variable(&name, |variable| Ok(std::mem::replace(variable, value))).map(drop),
        Kind::AppendVariable => instance.with_variable(&name, |variable| match variable {
            Json::Array(items) => {
                Arc::make_mut(items).push(value);
                Ok(())
            }
            _ => Err(Error::expression(format!(
                "The variable '{name}' is not an Array, so nothing can be appended to it."
            ))),
        }),
        _ => Ok(()),
    }
}

fn failed(code: &str, message: String) -> Error {
    ErrorRecord {
        reason: Some("Pipeline.Failed".into()),
        message: Some(message.into()),
        code: code.into(),
        ..Default::default()
    }
    .into()
}

fn truth(value: &Json, what: &str) -> Result<bool> {
    let Json::Bool(holds) = value else {
        return Err(Error::expression(format!("The {what} must be a Boolean, and is {}.", value.brief())));
    };
    Ok(*holds)
}

fn array(items: &Json) -> Result<&[Json]> {
    match items {
        Json::Array(items) if items.len() <= MOST_PASSES => Ok(items),
        Json::Array(items) => {
            Err(Error::limit(format!("There are {} items, and the limit is {MOST_PASSES}.", items.len())))
        }
        other => Err(Error::expression(format!("The items must be an Array, and are {}.", other.brief()))
            .with_hint("a Lookup has its rows in output.value, and GetMetadata its files in output.childItems")),
    }
}

/// The entries of a return value are `{key, value}`, and each value is `{type, content}` unless it was an expression.
fn returned(raw: &Json, value: &Json) -> Json {
    let content = |raw: &Json, value: &Json| match raw["type"].text().to_lowercase().as_str() {
        "" | "expression" => value.clone(),
        "object" => returned(&raw["content"], &value["content"]),
        "array" if raw["content"].as_str().is_none() => {
            let entry = |item: &Json| Json::from(vec![object!["key" => "item", "value" => item]]);
            let pairs = raw["content"].items().iter().zip(value["content"].items());
            pairs.map(|(raw, value)| returned(&entry(raw), &entry(value))["item"].clone()).collect()
        }
        _ => scope::typed(&value["content"], &raw["type"]).unwrap_or_else(|| value["content"].clone()),
    };
    match raw {
        Json::Array(entries) => Json::object(
            entries.iter().zip(value.items()).map(|(raw, it)| (it["key"].text(), content(&raw["value"], &it["value"]))),
        ),
        _ => value.clone(),
    }
}

impl Runner<'_> {
    pub(super) fn control(&self, turn: &Turn, input: &Json) -> Result<Done> {
        let Turn { activity, scope, position, evaluator, .. } = turn;
        let branch = |at: usize| turn.enclose(self.sequence(&activity.branches[at].1, scope, position));
        let output = match activity.kind {
            Kind::SetVariable | Kind::AppendVariable => {
                let output = object!["name" => &input["variableName"], "value" => new_value(turn, input)?];
                store(activity, scope.instance, &output).map(|()| output)?
            }
            Kind::Filter => {
                let (items, mut kept) = (array(&input["items"])?, Vec::new());
                for item in items {
                    let holds = Evaluator { scope: &scope.for_item(item), ..*evaluator }
                        .resolve(&activity.settings["condition"])?;
                    kept.extend(truth(&holds, "condition")?.then(|| item.clone()));
                }
                object!["ItemsCount" => items.len(), "FilteredItemsCount" => kept.len(), "Value" => kept]
            }
            Kind::Wait => {
                let seconds = input["waitTimeInSeconds"].count("waitTimeInSeconds")?.unwrap_or(0);
                self.sleep(Duration::from_secs(seconds as u64), position.deadline).map(|()| object![])?
            }
            Kind::Fail => return Err(failed(&input["errorCode"].text(), input["message"].text())),
            Kind::If => branch(usize::from(!truth(&input["expression"], "expression")?))?,
            Kind::Switch => {
                let (on, cases) =
                    (input["on"].or(&input["expression"]).text(), &activity.branches[..activity.branches.len() - 1]);
                branch(cases.iter().position(|(case, _)| case.text() == on).unwrap_or(cases.len()))?
            }
            Kind::ForEach => self.for_each(turn, input)?,
            Kind::Until => self.until(turn)?,
            Kind::Pipeline => self.call(turn, input)?,
            _ => return Err(Error::unsupported(format!("The activity type {}", activity.type_name))),
        };
        if activity.kind.holds_activities() {
            self.go_on(None)?;
        }
        Ok(output.into())
    }

    /// A pass that fails does not stop the others.
    fn for_each(&self, turn: &Turn, input: &Json) -> Result<Json> {
        let (items, next, is_in_order) =
            (array(&input["items"])?, AtomicUsize::new(0), input["isSequential"].flag(false));
        let width = if is_in_order { 1 } else { input["batchCount"].count("batchCount")?.unwrap_or(20).clamp(1, 50) };
        let (body, scope, position) = (&turn.activity.branches[0].1, turn.scope, &turn.position);
        let passes = || {
            let mut ended = Ended::default();
            while let at = next.fetch_add(1, Ordering::Relaxed)
                && at < items.len()
                && self.go_on(position.deadline).is_ok()
            {
                ended = ended.and(self.sequence(body, &scope.for_item(&items[at]), &position.pass(at, width == 1)));
            }
            ended
        };
        let ended = thread::scope(|threads| {
            let others: Vec<_> = (1..width.min(items.len())).map(|_| threads.spawn(passes)).collect();
            let own = passes();
            others
                .into_iter()
                .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .fold(own, Ended::and)
        });
        turn.enclose(ended).and_then(|output| self.go_on(position.deadline).map(|()| output))
    }

    /// Only the last pass decides whether it succeeds.
    fn until(&self, turn: &Turn) -> Result<Json> {
        let (Turn { activity, scope, position, evaluator, .. }, mut earlier) = (turn, Ended::default());
        for pass in 0..MOST_PASSES {
            let ended = self.sequence(&activity.branches[0].1, scope, &position.pass(pass, true));
            earlier = ended.and(Ended { failure: None, ..earlier });
            turn.inner.replace(Ended { failure: None, ..earlier.clone() });
            self.go_on(position.deadline)?;
            let had_another = self.past.has_pass(&position.within, &position.pass(pass + 1, true).passes);
            let is_over = match had_another && !self.has_run_anything() {
                true => false,
                false if position.is_settled => !had_another,
                false => {
                    let holds = Evaluator { now: self.now(), ..*evaluator }.resolve(&activity.settings["expression"]);
                    holds
                        .and_then(|holds| truth(&holds, "expression"))
                        .or_else(|error| earlier.failure.as_ref().map(|_| true).ok_or(error))?
                }
            };
            if is_over {
                return turn.enclose(earlier);
            }
        }
        Err(Error::limit(format!("The loop has not ended after {MOST_PASSES} passes.")))
    }

    fn call(&self, turn: &Turn, input: &Json) -> Result<Json> {
        let (caller, position) = (turn.scope.instance, &turn.position);
        let key = turn.activity.child_key(input).ok_or_else(|| Error::expression("The activity names no pipeline."))?;
        if position.within.len() > DEEPEST {
            return Err(Error::limit(format!("Pipelines and their activities are nested more than {DEEPEST} deep.")));
        }
        let definition = caller.definition.child(self.stores, &key)?;
        if turn.activity.child_key(&turn.activity.settings).is_none() {
            crate::check::refuse_faults(&definition, self.stores)?;
        }
        let parameters = scope::parameters(&definition.properties["parameters"], &input["parameters"], &self.secrets)?;
        let identity =
            Identity { run_id: turn.id.to_string(), time: turn.step.start, caller: Some(caller.system.clone()) };
        let output = object!["pipelineName" => definition.name.as_str(), "pipelineRunId" => turn.id.to_string()];
        let child = Instance::new(definition, &parameters, identity, Some(self.stores), &self.secrets)?;
        if !input["waitOnCompletion"].flag(true) {
            let _ =
                position.background.send((child, Position { deadline: None, is_settled: false, ..position.clone() }));
            return Ok(output);
        }
        let ended = turn.inner.replace(self.called(&child, position)?).and(turn.inner.borrow().clone());
        if let Some(failure) = ended.failure {
            return Err(failed(&failure.error_code, blame(&failure)));
        }
        self.go_on(position.deadline)?;
        let value = child.return_value.into_inner();
        // InvokePipeline has it under `properties`.
        Ok(output.with([("pipelineReturnValue", value.clone()), ("properties", object!["returnValue" => value])]))
    }

    /// Waits for a run of that pipeline which was started by itself.
    pub(super) fn called(&self, child: &Instance, position: &Position) -> Result<Ended> {
        let history = History::of(self.stores, &child.definition.name);
        if history.folder == self.history.folder {
            return Err(Error::config(format!("The pipeline '{}' calls itself.", child.definition.name)));
        }
        loop {
            if let Some(_lock) = history.lock(true)? {
                return Ok(self.sequence(&child.definition.activities, &Scope::of(child), position));
            }
            self.sleep(Duration::from_millis(200), position.deadline)?;
        }
    }
}

impl Turn<'_> {
    /// Ends as the activities in it have.
    fn enclose(&self, ended: Ended) -> Result<Json> {
        let failure = ended.failure.clone();
        self.inner.replace(ended);
        let Some(Failure { error_code, message, target, .. }) = failure else { return Ok(object![]) };
        let message = format!(
            "Activity failed because an inner activity failed; Inner activity name: {target}, Error: {message}"
        );
        Err(failed(&error_code, message))
    }
}

/// Only a literal is read as the variable's type.
fn new_value(turn: &Turn, input: &Json) -> Result<Json> {
    let (settings, value, name) = (&turn.activity.settings, &input["value"], input["variableName"].text());
    if sets_return_value(settings) {
        return Ok(returned(&settings["value"], value));
    }
    let declared = &turn.scope.instance.definition.properties["variables"][name.as_str()]["type"];
    let is_literal = expressions(&settings["value"]).is_empty();
    match scope::typed(value, declared) {
        _ if turn.activity.kind == Kind::AppendVariable => Ok(value.clone()),
        Some(typed) if is_literal || typed == *value || declared.is("Float") && value.as_f64().is_some() => Ok(typed),
        _ => Err(Error::expression(format!(
            "The variable '{name}' of type '{}' cannot be updated with a value of type '{}'.",
            declared.text(),
            value.type_name()
        ))
        .with_hint("string(), int(), bool() and array() convert a value")),
    }
}
