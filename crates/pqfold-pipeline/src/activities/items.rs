//! Dataflows and notebooks.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pqfold::refresh::Status;
use pqfold::stores::{Notebook, Ty, Visit};
use pqfold::{Error, Result};

use super::values::{interim_type, to_value};
use super::{Done, Work};
use crate::Json;
use crate::json::object;

/// Each is `{type, value}` or a bare value. Exports often have a value of any type as text.
fn parameters(input: &Json) -> Result<Vec<(String, Json, Option<Ty>)>> {
    let parameter = |(name, setting): (&String, &Json)| {
        let is_typed = setting.get("type").or(setting.get("value")).is_some();
        let (value, ty) = (if is_typed { &setting["value"] } else { setting }, interim_type(&setting["type"]));
        let value = match ty {
            Some(ty @ (Ty::Bit | Ty::Int | Ty::Float)) => {
                let typed = ty
                    .convert(&to_value(value))
                    .map_err(|error| error.with_note(format_args!("in the parameter '{name}'")));
                super::to_json(&typed?)?
            }
            Some(Ty::Text(_)) if !value.is_null() => value.text().into(),
            _ => value.clone(),
        };
        Ok((name.clone(), value, ty))
    };
    input["parameters"].or(&input["baseParameters"]).properties().map(parameter).collect()
}

/// It counts as having written no rows only if it has committed nothing.
fn refresh(work: &Work, path: &Path, input: &Json, may_be_unused: bool) -> Result<Done> {
    let value = |(name, value, ty): (String, Json, Option<Ty>)| {
        Ok((name, ty.filter(|ty| ty.is_temporal()).map_or(Ok(to_value(&value)), |ty| ty.convert(&to_value(&value)))?))
    };
    let given = parameters(input)?.into_iter().map(value).collect::<Result<_>>()?;
    let (mut done, mut destinations, mut has_committed) = (Done::default(), Vec::new(), false);
    let mut reports = work.stores.refresh(path, given, may_be_unused, &work.id, work.go_on.clone())?;
    // A query that was skipped for another's sake is not the cause.
    reports.sort_by_key(|report| report.outcome.as_ref().is_err_and(|error| error.reason() == "Pqfold.Skipped"));
    for report in reports {
        let written = report.outcome?;
        has_committed |= matches!(written.status, Status::Replaced | Status::AlreadyRun);
        destinations.push(object!["query" => report.query, "destination" => report.destination, "status" => written.status.name(), "rows" => written.rows]);
        *done.rows.get_or_insert(0) += written.rows;
        done.warnings.extend(report.warnings);
    }
    done.rows.take_if(|rows| *rows == 0 && has_committed);
    Ok(Done { output: object!["status" => "Succeeded", "destinations" => destinations], ..done })
}

pub fn dataflow(work: &Work, _: &Visit, input: &Json) -> Result<Done> {
    let key = input["dataflowId"].setting().ok_or_else(|| Error::expression("The activity names no dataflow."))?;
    refresh(work, &work.stores.dataflow(&key)?, input, false)
}

pub fn notebook_key(input: &Json) -> Option<String> {
    input["notebookId"].or(&input["notebook"]["referenceName"]).or(&input["notebookPath"]).setting()
}

pub fn notebook(work: &Work, _: &Visit, input: &Json) -> Result<Done> {
    let key = notebook_key(input).ok_or_else(|| Error::expression("The activity names no notebook."))?;
    let (done, exit_value) = match work.stores.notebook(&key)? {
        Notebook::Queries(path) => (refresh(work, &path, input, true)?, String::new()),
        Notebook::Command { words, folder } => {
            (object!["status" => "Succeeded"].into(), command(work, &words, &folder, input)?)
        }
    };
    let result = object!["runStatus" => "Succeeded", "exitValue" => exit_value.as_str()];
    Ok(Done { output: done.output.with([("result", result), ("runOutput", exit_value.into())]), ..done })
}

/// The program reads its parameters as JSON, and what it prints is its exit value.
fn command(work: &Work, words: &[String], folder: &Path, input: &Json) -> Result<String> {
    let given = Json::object(parameters(input)?.into_iter().map(|(name, value, _)| (name, value)));
    let (mut stdin, mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    writeln!(stdin, "{given}").and_then(|()| stdin.rewind())?;
    let program =
        if words[0].contains('/') { std::path::absolute(folder.join(&words[0]))? } else { words[0].clone().into() };
    let mut command = Command::new(program);
    command.args(&words[1..]).current_dir(folder).env("PQFOLD_ACTIVITY_ID", &work.id);
    let child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn();
    let mut child = child.map_err(|error| Error::config(format!("We couldn't start '{}': {error}.", words[0])))?;
    let status = loop {
        match (child.try_wait()?, (work.go_on)()) {
            (Some(status), _) => break status,
            (None, Ok(())) => std::thread::sleep(Duration::from_millis(10)),
            (None, Err(error)) => {
                return child.kill().and_then(|()| child.wait()).map_or(Err(error.clone()), |_| Err(error));
            }
        }
    };
    let printed = |file: &mut std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind()
            .and_then(|()| file.read_to_end(&mut bytes))
            .map(|_| String::from_utf8_lossy(&bytes).trim_end().to_owned())
    };
    if !status.success() {
        let said = printed(&mut stderr)?;
        let last: Vec<&str> = said.lines().skip(said.lines().count().saturating_sub(20)).collect();
        return Err(Error::data_source(format!("'{}' ended with {status}. {}", words[0], last.join("\n"))));
    }
    Ok(printed(&mut stdout)?)
}
