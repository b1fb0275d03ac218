//! `pqfold run`

use std::io::Write;

use pqfold::output::Format;
use pqfold::{Options, Project, Session};

use crate::arguments::{Run, ValueFormat};
use crate::report::{Failure, chosen, show_warnings};

impl From<ValueFormat> for Format {
    fn from(format: ValueFormat) -> Self {
        match format {
            ValueFormat::Table => Self::Table,
            ValueFormat::Csv => Self::Csv,
            ValueFormat::Json => Self::Json,
            ValueFormat::M => Self::M,
        }
    }
}

pub fn run(arguments: Run, options: Options, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
    let asked = arguments.format.map(Format::from);
    let format = match &arguments.output {
        Some(path) => Format::of_file(path).or(asked).ok_or_else(|| {
            Failure::Usage("the output file must end in .csv, .parquet, .json or .xlsx, or have a --format".into())
        })?,
        None => asked.unwrap_or(Format::Table),
    };
    if asked.is_some_and(|asked| asked != format) {
        return Err(Failure::Usage("--format contradicts the extension of the output file".into()));
    }
    let (project, step) = (arguments.input.open(options)?, arguments.step.as_deref());
    let mut session = project.start()?;
    let query = &choose(&project, &session, arguments.input.query.as_deref(), step)?;
    if let Some(step) = step {
        session = project.until_step(query, step)?.start()?;
    }
    let written = match &arguments.output {
        Some(path) => session.write_file(query, format, path),
        None => session.write(query, format, out),
    };
    show_warnings(&session, written.as_ref().err());
    // The process is about to end, and freeing large values one by one only takes time.
    std::mem::forget(session);
    Ok(written?)
}

/// A step's name is enough if one output has such a step, or else one query of all.
fn choose(project: &Project, session: &Session, query: Option<&str>, step: Option<&str>) -> Result<String, Failure> {
    let outputs = chosen(session, query);
    let with_step = step.filter(|_| query.is_none()).map(|step| project.queries_with_step(step)).unwrap_or_default();
    let both = outputs.iter().copied().filter(|output| with_step.contains(output)).collect();
    let candidates = [both, with_step, outputs].into_iter().find(|names: &Vec<&str>| !names.is_empty());
    match &candidates.unwrap_or_else(|| session.queries().collect())[..] {
        [only] => Ok(only.to_string()),
        several => Err(Failure::Usage(format!("choose a query with --query: {}", several.join(", ")))),
    }
}
