//! `pqfold history` and `pqfold compact`

use std::io::Write;
use std::path::Path;

use chrono::{DateTime, SecondsFormat, Utc};
use clap::Args;
use pqfold::refresh::{self, Compacted, Entry, Report, Tables};
use pqfold::{Options, Project};
use serde_json::{Value as Json, json};

use super::grid::{cell, counted, write_grid};
use crate::arguments::ReportFormat;
use crate::pipeline::history;
use crate::report::{Failure, show, show_warning, write_json};

#[derive(Args)]
struct Chosen {
    /// What `refresh` takes, or else a Delta table's folder or URL
    #[arg(default_value = ".")]
    path: String,
    /// Only the destination of this query
    #[arg(long, value_name = "NAME")]
    query: Option<String>,
    #[arg(long, default_value = "text")]
    format: ReportFormat,
}

#[derive(Args)]
#[command(after_help = examples!("history orders", "history orders/lake/Tables/Orders --limit 5", "history Nightly.DataPipeline --run last"))]
pub struct History {
    #[command(flatten)]
    chosen: Chosen,
    /// For a pipeline: show each activity of this run, or of the `last`
    #[arg(long, value_name = "RUN", conflicts_with = "query")]
    run: Option<String>,
    /// How many writes to show for each destination, or how many runs for a pipeline
    #[arg(long, default_value = "20", value_name = "COUNT")]
    limit: usize,
}

#[derive(Args)]
#[command(after_help = examples!("compact orders", "compact orders --vacuum --dry-run"))]
pub struct Compact {
    #[command(flatten)]
    chosen: Chosen,
    /// Also delete the files that the table has not named for its retention period, a week by default
    #[arg(long)]
    vacuum: bool,
    /// Count the files, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Chosen {
    fn open(&self, options: Options) -> pqfold::Result<(Project, Tables<'_>)> {
        if self.path.contains("://") || Path::new(&self.path).join("_delta_log").is_dir() {
            return Ok((Project::from_text("Query", "null", options)?, Tables::Delta(&self.path)));
        }
        Ok((Project::open(&self.path, options)?, self.query.as_deref().map_or(Tables::All, Tables::Of)))
    }

    fn report<T>(
        &self,
        reports: &[Report<T>],
        out: &mut dyn Write,
        as_text: impl Fn(&T, &mut dyn Write) -> std::io::Result<()>,
        as_json: impl Fn(&T) -> Json,
    ) -> Result<(), Failure> {
        reports.iter().filter_map(|report| report.outcome.as_ref().err()).for_each(show);
        let to_json = |report: &Report<T>| {
            let mut json = report.outcome.as_ref().map_or_else(|error| json!({"error": error.to_string()}), &as_json);
            (json["query"], json["destination"]) = (report.query.as_str().into(), report.destination.as_str().into());
            json
        };
        match self.format {
            ReportFormat::Json => write_json(out, reports.iter().map(to_json).collect())?,
            ReportFormat::Text => reports.iter().try_for_each(|report| {
                let Ok(outcome) = &report.outcome else { return Ok(()) };
                writeln!(out, "{} → {}", report.query, report.destination).and_then(|()| as_text(outcome, out))
            })?,
        }
        if reports.iter().all(|report| report.outcome.is_ok()) { Ok(()) } else { Err(Failure::Reported) }
    }
}

pub fn clock(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

impl History {
    pub fn run(self, options: Options, out: &mut dyn Write) -> Result<(), Failure> {
        let Chosen { path, query, format } = &self.chosen;
        match (query.as_ref().map_or_else(|| history::pipelines(Path::new(path), &options), |_| Ok(None))?, &self.run) {
            (Some(pipelines), Some(id)) => return history::show_run(&pipelines, id, *format, out),
            (Some(pipelines), None) => return history::show_runs(&pipelines, self.limit, *format, out),
            (None, Some(_)) => return Err(Failure::Usage("--run is for a pipeline, and none here has run".into())),
            (None, None) => {}
        }
        let (project, tables) = self.chosen.open(options)?;
        let row = |Entry { version, time, note }: &Entry| {
            let values: Vec<_> = note.values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            let (query, run) = (cell(note.query.as_ref()), cell(note.run_id.as_ref()));
            [
                version.to_string(),
                cell(time.map(clock)),
                query,
                note.operation.clone(),
                cell(note.rows),
                run,
                values.join(", "),
            ]
        };
        let as_text = |entries: &Vec<Entry>, out: &mut dyn Write| match entries.is_empty() {
            true => writeln!(out, "  no writes are recorded"),
            false => {
                let header = ["Version", "Time", "Query", "Operation", "Rows", "Run id", "Filter values"];
                write_grid(out, header, entries.iter().map(row).collect())
            }
        };
        let write = |Entry { version, time, note }: &Entry| {
            json!({
                "version": version, "time": time.map(clock), "query": note.query, "operation": note.operation,
                "rows": note.rows, "rejected": note.rejected, "runId": note.run_id, "values": note.values,
            })
        };
        let as_json = |entries: &Vec<Entry>| json!({"writes": entries.iter().map(write).collect::<Json>()});
        self.chosen.report(&project.history(tables, self.limit)?, out, as_text, as_json)
    }
}

impl Compact {
    pub fn run(self, options: Options, out: &mut dyn Write) -> Result<(), Failure> {
        let (project, tables) = self.chosen.open(options)?;
        let reports = project.compact(tables, refresh::Compact { vacuum: self.vacuum, dry_run: self.dry_run })?;
        if reports.is_empty() {
            return Err(pqfold::Error::config("No destination here is a Delta table.").into());
        }
        reports.iter().filter_map(|report| report.outcome.as_ref().ok()?.warning.as_ref()).for_each(show_warning);
        let (joined, deleted) = if self.dry_run { ("would join", "would delete") } else { ("joined", "deleted") };
        let as_text = |table: &Compacted, out: &mut dyn Write| {
            match (table.version, table.files_before) {
                (None, _) => writeln!(out, "  there is no table yet"),
                (_, 0) => writeln!(out, "  no small files to join"),
                (Some(version), files) => {
                    writeln!(out, "  {joined} {files} files into {} (version {version})", table.files_after)
                }
            }?;
            if self.vacuum {
                writeln!(out, "  {deleted} {}", counted(table.files_deleted, "unused file"))
            } else {
                Ok(())
            }
        };
        let as_json = |table: &Compacted| {
            let Compacted { files_before, files_after, files_deleted, version, .. } = table;
            json!({"filesBefore": files_before, "filesAfter": files_after, "filesDeleted": files_deleted, "version": version})
        };
        self.chosen.report(&reports, out, as_text, as_json)
    }
}
