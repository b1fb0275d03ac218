//! `pqfold check`

use std::io::Write;

use pqfold::{Fault, Place};
use serde_json::json;

use crate::arguments::{Check, ReportFormat};
use crate::report::{Failure, write_json};

pub fn check(arguments: Check, out: &mut dyn Write) -> Result<(), Failure> {
    let mut faults = Vec::new();
    for path in &arguments.paths {
        let has_pipelines = !pqfold_pipeline::find_all(path).is_empty();
        if !has_pipelines || path.is_dir() && pqfold::stores::holds_queries(path) {
            faults.extend(pqfold::check(path)?);
        }
        faults.extend(pqfold_pipeline::check(path));
    }
    match arguments.format {
        ReportFormat::Json => write_json(out, faults.iter().map(to_json).collect())?,
        ReportFormat::Text => {
            for fault in &faults {
                let document = fault.error.place().map_or_else(|| fault.file.display().to_string(), Place::document);
                writeln!(out, "{document}:{}: {}: {}", line(fault), fault.code, message(fault))?;
            }
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(Failure::Reported) }
}

fn line(fault: &Fault) -> usize {
    fault.error.place().map_or(1, Place::line)
}

fn message(fault: &Fault) -> String {
    let message = fault.error.message();
    fault.error.hint().map_or_else(|| message.into(), |hint| format!("{message} ({hint})"))
}

fn to_json(fault: &Fault) -> serde_json::Value {
    let file = fault.file.display().to_string();
    let query = fault.error.place().and_then(Place::query).map(|query| query.as_str());
    json!({"file": file, "query": query, "line": line(fault), "code": fault.code, "name": fault.name, "message": message(fault)})
}
