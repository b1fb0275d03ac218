//! `pqfold list`

use std::io::Write;
use std::path::PathBuf;

use pqfold::{Listed, Options, Reference};
use serde_json::json;

use crate::arguments::ReportFormat;
use crate::report::{Failure, write_json};

#[derive(clap::Args)]
#[command(after_help = examples!("list Sales.xlsx", "list workspace --format json"))]
pub struct List {
    /// A file or an export, or a folder to search for them
    pub path: PathBuf,
    #[arg(long, default_value = "text")]
    pub format: ReportFormat,
}

pub fn list(arguments: List, options: Options, out: &mut dyn Write) -> Result<(), Failure> {
    let listed = pqfold::list(&arguments.path, &options)?;
    if arguments.format == ReportFormat::Json {
        return write_json(out, listed.iter().map(to_json).collect());
    }
    let projects: Vec<_> = listed.chunk_by(|left, right| left.project == right.project).collect();
    for (at, queries) in projects.iter().enumerate() {
        if projects.len() > 1 {
            writeln!(out, "{}== {}", if at == 0 { "" } else { "\n" }, queries[0].project.display())?;
        }
        queries.iter().try_for_each(|query| write(query, out))?;
    }
    Ok(())
}

fn write(query: &Listed, out: &mut dyn Write) -> std::io::Result<()> {
    match (query.kind, query.is_output) {
        ("query", false) => writeln!(out, "{}", query.name)?,
        ("query", true) => writeln!(out, "{} (output)", query.name)?,
        (kind, _) => writeln!(out, "{} ({kind})", query.name)?,
    }
    query.sources.iter().try_for_each(|source| writeln!(out, "  reads   {source}"))?;
    if !query.depends_on.is_empty() {
        writeln!(out, "  uses    {}", query.depends_on.join(", "))?;
    }
    query.destination.iter().try_for_each(|(target, mode)| writeln!(out, "  writes  {target} ({mode})"))
}

fn to_json(query: &Listed) -> serde_json::Value {
    let reference = |own: &Reference| json!({"function": own.function, "name": own.name, "item": own.item});
    let destination = query.destination.as_ref().map(|(target, mode)| {
        let mut json = reference(target);
        json["mode"] = (*mode).into();
        json
    });
    json!({
        "name": query.name,
        "kind": query.kind,
        "file": query.file.display().to_string(),
        "output": query.is_output,
        "sources": query.sources.iter().map(reference).collect::<Vec<_>>(),
        "depends_on": query.depends_on,
        "destination": destination,
    })
}
