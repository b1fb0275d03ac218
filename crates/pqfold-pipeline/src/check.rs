//! What can be known of a pipeline without running it: its faults, and what its config has to map.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pqfold::stores::{Need, Stores};
use pqfold::{Error, Fault, Options, Result, Skeleton};
use pqfold_eval::suggest;

use crate::export::{Activity, Definition, Kind, find_all};
use crate::expression::{self, Expr, Piece, Start, check_call, parse};
use crate::json::same;
use crate::{Json, activities, run};

/// Checks the pipelines at `path` and beneath it, without connecting.
pub fn check(path: impl AsRef<Path>) -> Vec<Fault> {
    let mut faults = Vec::new();
    for found in find_all(path.as_ref()) {
        match Definition::read(&found) {
            Ok(all) => faults.extend(all.iter().flat_map(Checker::faults).map(|(fault, _)| fault)),
            Err(error) => faults.push(fault(found, None, error)),
        }
    }
    faults
}

fn fault(file: PathBuf, name: Option<&str>, error: Error) -> Fault {
    let code = match error.reason() {
        "Pqfold.Unsupported" => "unsupported",
        "Pqfold.UnknownName" | "Expression.UnknownFunction" => "unknown-name",
        "Expression.ArgumentCount" => "argument-count",
        "Pqfold.Limit" => "limit",
        "Pqfold.Config" => "unreadable",
        _ => "syntax",
    };
    let file = error.place().map_or(file, |place| place.script().name().into());
    Fault { file, code, name: name.map(String::from), error }
}

/// Fails if this pipeline, or one that it calls, could not run to its end.
pub fn refuse_faults(definition: &Arc<Definition>, stores: &Stores) -> Result<()> {
    each_pipeline(definition, stores, &mut Vec::new(), &mut Vec::new(), &mut |definition| {
        let mut faults = Checker::faults(definition?).into_iter().filter(|(_, is_certain)| *is_certain);
        let Some((first, _)) = faults.next() else { return Ok(()) };
        let more = match faults.count() {
            0 => String::new(),
            count => format!("; `pqfold check` lists {count} more"),
        };
        Err(first.error.with_note(format_args!("nothing has run{more}")))
    })
}

/// Visits this pipeline and, once each, those that it calls. One that cannot be found comes as an error.
fn each_pipeline(
    definition: &Arc<Definition>,
    stores: &Stores,
    callers: &mut Vec<String>,
    seen: &mut Vec<String>,
    visit: &mut dyn FnMut(Result<&Arc<Definition>>) -> Result<()>,
) -> Result<()> {
    if callers.contains(&definition.name) {
        let circle = [&callers[..], std::slice::from_ref(&definition.name)].concat().join(" → ");
        return visit(Err(Error::config(format!("Pipelines call each other in a circle: {circle}."))));
    }
    if seen.contains(&definition.name) {
        return Ok(());
    }
    visit(Ok(definition))?;
    seen.push(definition.name.clone());
    callers.push(definition.name.clone());
    for activity in definition.all_activities() {
        match activity.child_key(&activity.settings).map(|key| definition.child(stores, &key)) {
            Some(Ok(child)) => each_pipeline(&child, stores, callers, seen, visit)?,
            Some(Err(error)) => visit(Err(definition.file.at_name(&activity.name, error)))?,
            None => {}
        }
    }
    callers.pop();
    Ok(())
}

/// Makes a config for the pipelines at `path` and beneath it, with those that they call, their dataflows and any other
/// queries there. Connects to nothing and writes nothing.
pub fn skeleton(path: impl AsRef<Path>, options: &Options) -> Result<Skeleton> {
    let path = path.as_ref();
    let all = find_all(path).iter().map(|found| Definition::read(found)).collect::<Result<Vec<_>>>()?.concat();
    let is_inside = path.is_file() || path.ends_with("pipeline");
    let stores = Stores::unmapped(all.first().filter(|_| is_inside).map_or(path, |first| first.home()))?;
    let (mut needs, mut seen) = (Vec::<(Need, String)>::new(), Vec::new());
    for definition in &all {
        each_pipeline(definition, &stores, &mut Vec::new(), &mut seen, &mut |found| {
            let Ok(definition) = found else { return Ok(()) };
            for activity in definition.all_activities().into_iter().filter(|it| it.inactive.is_none()) {
                let (settings, _) = run::preview(definition, activity);
                let child = activity.child_key(&settings).filter(|key| definition.child(&stores, key).is_err());
                let own = activities::needs(activity.kind, &settings).into_iter().chain(child.map(Need::Pipeline));
                needs.extend(own.map(|need| (need, format!("The pipeline {} uses it", definition.name))));
            }
            Ok(())
        })?;
    }
    stores.skeleton(path, &needs, options)
}

struct Checker<'a> {
    definition: &'a Definition,
    activities: Vec<&'a Activity>,
    /// Each with whether it is a reason not to start. A name that is missing fails only the activity that gets to it.
    found: Vec<(Fault, bool)>,
}

impl<'a> Checker<'a> {
    fn faults(definition: &'a Arc<Definition>) -> Vec<(Fault, bool)> {
        let mut checker = Checker { definition, activities: definition.all_activities(), found: Vec::new() };
        for activity in definition.all_activities().into_iter().filter(|it| it.inactive.is_none()) {
            let (settings, missing) = run::preview(definition, activity);
            let refusal = match activity.kind {
                Kind::Unsupported => Some(
                    Error::unsupported(format!("The activity type {}", activity.type_name))
                        .with_hint("deactivate the activity, to run the others"),
                ),
                kind => missing.or_else(|| activities::refusal(kind, &settings)),
            };
            if let Some(error) = refusal {
                checker.add(activity, &activity.type_name, definition.file.at_name(&activity.name, error), true);
            }
            if activity.kind != Kind::Unsupported {
                checker.settings(activity);
            }
        }
        checker.found.sort_by_key(|(fault, _)| fault.error.place().map(|place| place.line()));
        checker.found
    }

    fn add(&mut self, activity: &Activity, name: &str, error: Error, is_certain: bool) {
        let error = error.with_note(format_args!("in the activity '{}'", activity.name));
        self.found.push((
            fault(self.definition.file.path.clone(), Some(name).filter(|it| !it.is_empty()), error),
            is_certain,
        ));
    }

    fn settings(&mut self, activity: &Activity) {
        let (settings, file) = (&activity.settings, &self.definition.file);
        let set = settings["variableName"].as_str().filter(|_| !run::sets_return_value(settings));
        if let Some((name, Err(error))) = set.map(|name| (name, self.declared("variables", name))) {
            self.add(activity, name, file.at_name(&activity.name, error), false);
        }
        for text in run::expressions(settings) {
            let mut found = Vec::new();
            match parse(&text) {
                Err(fault) => found.push((String::new(), fault, true)),
                Ok(pieces) => pieces.iter().for_each(|piece| {
                    let (Piece::Whole(expr) | Piece::Interpolated(expr)) = piece else { return };
                    expr.visit(&mut |expr| {
                        found.extend(self.call(expr, set.filter(|_| activity.kind == Kind::SetVariable)))
                    });
                }),
            }
            for (name, fault, is_certain) in found {
                self.add(activity, &name, file.locate(&activity.name, &text, fault), is_certain);
            }
        }
    }

    /// `set` is the variable that the expression is the new value of.
    fn call(&self, expr: &Expr, set: Option<&str>) -> Option<(String, expression::Fault, bool)> {
        let Start::Call(function, arguments) = &expr.start else { return None };
        let found = |name: &str, at: &Expr, error, is_certain| {
            Some((name.into(), expression::Fault { span: at.span.clone(), error }, is_certain))
        };
        let function = match check_call(function, arguments.len()) {
            Ok(known) => known.name,
            Err(error) => return found(function, expr, error, true),
        };
        let key = |at: usize| expr.steps.get(at).filter(|step| !step.is_optional).map(|step| &step.key);
        let named = if function == "pipeline" {
            key(1).filter(|_| key(0).and_then(Expr::literal).is_some_and(|it| it.is("parameters")))
        } else {
            arguments.first()
        }?;
        let name = named.literal().and_then(Json::as_str)?;
        let error = match function {
            "variables" if set.is_some_and(|set| same(set, name)) => {
                let error =
                    Error::expression(format!("The variable '{name}' is set from itself, which Data Factory refuses."));
                return found(
                    name,
                    named,
                    error.with_hint("set a second variable, and then set this one from that"),
                    true,
                );
            }
            "variables" => self.declared("variables", name).err(),
            "pipeline" => self.declared("parameters", name).err(),
            "activity" => {
                unknown("activity", "activities", name, self.activities.iter().map(|it| it.name.as_str())).err()
            }
            _ => None,
        };
        found(name, named, error?, false)
    }

    fn declared(&self, kinds: &str, name: &str) -> Result<()> {
        let names = self.definition.properties[kinds].properties().map(|(own, _)| own.as_str());
        unknown(kinds.trim_end_matches('s'), kinds, name, names)
    }
}

/// Fails unless `name` is among `names`.
pub fn unknown<'a>(kind: &str, kinds: &str, name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
    match names.clone().any(|own| same(own, name)) {
        true => Ok(()),
        false => Err(Error::new("Pqfold.UnknownName", format!("There is no {kind} '{name}'."))
            .with_hint(suggest::among(name, kinds, names))),
    }
}
