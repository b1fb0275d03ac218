//! Variable libraries: `Library.VariableLibrary/variables.json`, and the config's values over them.

use std::path::Path;

use pqfold_connectors::fabric::Workspace;
use pqfold_eval::{Binary, Context, DateTime, Error, Result, Value, m_fn, suggest};
use serde_json::Value as Json;

use super::Surroundings;
use crate::documents::{entries, parse_json, read_text};
use crate::inputs::from_json;

/// The value of a variable, named as `$(/**/Library/Name)`, from the `Library.VariableLibrary` folder in the same
/// tree or from `[variables.Library]` in `pqfold.toml`.
#[m_fn("Variable.Value(identifier as text) as any")]
fn value(cx: &Context, identifier: &str) -> Result<Value> {
    find(cx, identifier)?
}

/// As `Variable.Value`, with `defaultValue` for a variable that is not defined.
#[m_fn("Variable.ValueOrDefault(identifier as text, optional defaultValue as any) as any")]
fn value_or_default(cx: &Context, identifier: &str, default: &Value) -> Result<Value> {
    Ok(find(cx, identifier)?.unwrap_or_else(|undefined| {
        let message = format!("{} Its default value is used.", undefined.message());
        cx.warn(Error::new("Pqfold.Variable", message).with_hint(undefined.hint().unwrap_or_default()));
        default.clone()
    }))
}

/// The names of the library and of the variable.
pub fn split_identifier(identifier: &str) -> Option<(&str, &str)> {
    identifier.strip_prefix("$(/**/")?.strip_suffix(')')?.trim_start_matches('/').split_once('/')
}

/// The inner error says that it is not defined. A library that cannot be read is the outer one.
fn find(cx: &Context, identifier: &str) -> Result<Result<Value>> {
    let undefined = Error::expression(format!("The variable '{identifier}' could not be found."));
    let Some((library, name)) = split_identifier(identifier) else {
        return Ok(Err(undefined.with_hint("a variable is named as $(/**/Library/Name)")));
    };
    let (Surroundings { config, grants, .. }, workspace) = (&*Surroundings::of(cx)?, Workspace::of(cx)?);
    let variables = workspace
        .named("VariableLibrary", library)
        .map(|item| grants.tree(&item.folder).and_then(|()| read(&item.folder, config.value_set.as_deref())));
    let variables = variables.transpose()?.unwrap_or_default();
    let declared = variables.iter().find(|variable| is_called(variable, name));
    let given =
        config.variables.iter().filter(|(own, _)| own.eq_ignore_ascii_case(library)).flat_map(|(_, values)| values);
    let given = given.filter(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value).next();
    let is_datetime = declared.is_some_and(|variable| variable["type"] == "DateTime");
    let (json, is_datetime) = match (given, declared) {
        (Some(toml::Value::Datetime(datetime)), _) => (datetime.to_string().into(), true),
        (Some(value), _) => (serde_json::to_value(value).unwrap_or_default(), is_datetime),
        (None, Some(variable)) => (variable["value"].clone(), is_datetime),
        (None, None) => {
            let near = suggest::closest(name, variables.iter().filter_map(|variable| variable["name"].as_str()));
            return Ok(Err(undefined.with_hint(format!(
                "{}put {library}.VariableLibrary beside the dataflow, or add to {}:\n\n[variables.{}]\n{} = \"…\"",
                near.map(|near| format!("did you mean '{near}'? Otherwise ")).unwrap_or_default(),
                config.connections.file,
                pqfold_connectors::fabric::toml_key(library),
                pqfold_connectors::fabric::toml_key(name),
            ))));
        }
    };
    let converted = if is_datetime { datetime(&json) } else { from_json(cx, Binary::new(json.to_string())) };
    converted.map(Ok).map_err(|error| error.with_note(format!("in the variable '{identifier}'")).fatal())
}

fn is_called(variable: &Json, name: &str) -> bool {
    variable["name"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

/// The library's variables, with the values of the chosen set.
fn read(folder: &Path, value_set: Option<&str>) -> Result<Vec<Json>> {
    let json = |file: &Path| parse_json::<Json>(file, &read_text(file)?);
    let mut variables = json(&folder.join("variables.json"))?["variables"].as_array().cloned().unwrap_or_default();
    let Some((wanted, sets)) = value_set.zip(Some(folder.join("valueSets")).filter(|sets| sets.is_dir())) else {
        return Ok(variables);
    };
    let sets = entries(&sets)?.iter().map(|file| json(file)).collect::<Result<Vec<_>>>()?;
    let set = sets.iter().find(|set| is_called(set, wanted)).ok_or_else(|| {
        let names = sets.iter().filter_map(|set| set["name"].as_str());
        Error::config(format!("'{}' has no value set '{wanted}'.", folder.display())).with_hint(suggest::among(
            wanted,
            "value sets",
            names,
        ))
    })?;
    for changed in set["variableOverrides"].as_array().into_iter().flatten() {
        let name = changed["name"].as_str().unwrap_or_default();
        for variable in variables.iter_mut().filter(|variable| is_called(variable, name)) {
            variable["value"] = changed["value"].clone();
        }
    }
    Ok(variables)
}

/// Fabric keeps these in UTC.
fn datetime(json: &Json) -> Result<Value> {
    let text = json.as_str().unwrap_or_default();
    let zoned = chrono::DateTime::parse_from_rfc3339(text).map(|zoned| zoned.naive_utc());
    let naive = zoned.or_else(|_| text.parse()).or_else(|_| text.parse::<chrono::NaiveDate>().map(Into::into));
    let naive = naive.map_err(|_| {
        Error::data_format(format!("{json} is not a date and time.")).with_hint("write it as 2026-06-10T12:20:00Z")
    })?;
    Ok(DateTime::from_naive(naive)?.into())
}
