//! `pqfold history`, for pipelines.

use std::io::{self, Write};
use std::path::Path;

use pqfold::Options;
use pqfold_pipeline::{Json, Pipeline, Run, Step, find_all, is_pipeline};

use crate::arguments::ReportFormat;
use crate::refresh::grid::{cell, write_grid};
use crate::refresh::upkeep::clock;
use crate::report::Failure;

/// The pipelines at `path`, unless it is a folder of queries in which no pipeline has run.
pub fn pipelines(path: &Path, options: &Options) -> pqfold::Result<Option<Vec<Pipeline>>> {
    let open = |path: &std::path::PathBuf| Pipeline::open(path, options.clone());
    let found = find_all(path);
    if found.is_empty() || is_pipeline(path) || !pqfold::stores::holds_queries(path) {
        return (!found.is_empty()).then(|| found.iter().map(open).collect()).transpose();
    }
    let mut all: Vec<Pipeline> = found.iter().flat_map(open).collect();
    all.retain(|pipeline| !pipeline.history(1).is_ok_and(|runs| runs.is_empty()));
    Ok(Some(all).filter(|all| !all.is_empty()))
}

/// As in `Each table[3] / Copy`.
pub fn path_of(step: &Step) -> String {
    let passes: String = step.passes.iter().map(|pass| format!("[{pass}]")).collect();
    if step.within.is_empty() {
        step.name.clone()
    } else {
        format!("{}{passes} / {}", step.within.join(" / "), step.name)
    }
}

pub fn show_runs(
    pipelines: &[Pipeline],
    most: usize,
    format: ReportFormat,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let mut runs =
        pipelines.iter().map(|pipeline| pipeline.history(most)).collect::<pqfold::Result<Vec<_>>>()?.concat();
    runs.sort_by_key(|run| std::cmp::Reverse(run.start));
    if format == ReportFormat::Json {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&runs).map_err(io::Error::from)?)?);
    }
    if runs.is_empty() {
        return Ok(writeln!(out, "no runs are recorded")?);
    }
    let row = |run: &Run| {
        let (time, error) =
            ((run.seconds > 0.0).then(|| format!("{:.2} s", run.seconds)), run.error.as_ref().map(|it| &it.message));
        [run.run_id.clone(), run.pipeline.clone(), clock(run.start), run.status.name().into(), cell(time), cell(error)]
    };
    Ok(write_grid(out, ["Run", "Pipeline", "Start", "Status", "Time", "Error"], runs.iter().map(row).collect())?)
}

pub fn show_run(pipelines: &[Pipeline], id: &str, format: ReportFormat, out: &mut dyn Write) -> Result<(), Failure> {
    let found =
        pipelines.iter().map(|pipeline| pipeline.past_run(id)).max_by_key(|run| run.as_ref().ok().map(|run| run.start));
    let Some(run) = found.transpose()? else { return Ok(()) };
    if format == ReportFormat::Json {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&run).map_err(io::Error::from)?)?);
    }
    writeln!(out, "{}: run {}, {}, {}", run.pipeline, run.run_id, clock(run.start), run.status.name())?;
    writeln!(out, "  parameters {}", run.parameters)?;
    for step in &run.activities {
        let path = path_of(step).replace(char::is_control, "·");
        writeln!(
            out,
            "\n{path} ({}): {}, {}, {:.2} s",
            step.type_name,
            step.status.name(),
            clock(step.start),
            step.seconds
        )?;
        let error = step.error.as_ref().map(|error| error.message.as_str()).into();
        let parts = [("input ", &step.input), ("output", &step.output), ("error ", &error)];
        parts
            .iter()
            .filter(|(_, json)| **json != Json::Null)
            .try_for_each(|(name, json)| writeln!(out, "  {name} {json}"))?;
    }
    Ok(())
}
