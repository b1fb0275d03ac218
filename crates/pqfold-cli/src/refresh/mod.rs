//! `pqfold refresh`, and the commands that look after destinations.

pub mod grid;
mod summary;
pub mod upkeep;
pub mod watch;

use std::io::Write;
use std::time::Duration;

use clap::{Args, Subcommand};
use pqfold::{Options, Project};

use crate::arguments::{Input, ReportFormat};
use crate::report::{Failure, show, show_warning, warn, write_json};
use watch::{Interrupt, Progress};

#[derive(Subcommand)]
pub enum Command {
    /// Write every query that has a destination
    Refresh(Refresh),
    /// Show the last writes to each destination, or a pipeline's last runs
    History(upkeep::History),
    /// Join the small files of each Delta destination into large ones
    Compact(upkeep::Compact),
}

impl Command {
    pub fn run(self, options: Options, out: &mut dyn Write) -> Result<(), Failure> {
        match self {
            Self::Refresh(arguments) => arguments.run(options, out),
            Self::History(arguments) => arguments.run(options, out),
            Self::Compact(arguments) => arguments.run(options, out),
        }
    }
}

#[derive(Args)]
#[command(after_help = examples!("refresh orders", "refresh orders --dry-run", "refresh 'Load Orders.Dataflow' --every 15m"))]
pub struct Refresh {
    #[command(flatten)]
    input: Input,
    #[arg(long, default_value = "text")]
    format: ReportFormat,
    /// Read and check every row, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Skip the destinations that a run with this id has written
    #[arg(long, value_name = "ID", conflicts_with = "every", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    run_id: Option<String>,
    /// Write even what would be skipped as already loaded
    #[arg(long)]
    force: bool,
    /// Refresh again at this interval, as in 15m, until Ctrl-C
    #[arg(long, value_name = "INTERVAL", value_parser = interval)]
    every: Option<Duration>,
}

pub fn interval(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text)
        .ok()
        .filter(|every| !every.is_zero())
        .ok_or("write an interval such as 30s, 15m or 1h")
}

impl Refresh {
    fn run(self, options: Options, out: &mut dyn Write) -> Result<(), Failure> {
        let (project, interrupt) = (self.input.open(options)?, Interrupt::listen()?);
        for name in project.unused_destinations()? {
            warn(&format!("warning: the config has a destination for '{name}', and there is no such query here"));
        }
        interrupt.repeat(self.every, out, |out| self.once(&project, &interrupt, out))
    }

    fn once(&self, project: &Project, interrupt: &Interrupt, out: &mut dyn Write) -> Result<(), Failure> {
        let Self { input, dry_run, run_id, force, .. } = self;
        let refresh = pqfold::refresh::Refresh {
            query: input.query.clone(),
            dry_run: *dry_run,
            run_id: run_id.clone(),
            force: *force,
        };
        let reports = project.refresh_with(&refresh, &Progress::new(interrupt))?;
        // Errors come first, because a closed pipe ends the program.
        for report in &reports {
            report.warnings.iter().for_each(show_warning);
            report.outcome.as_ref().err().into_iter().for_each(show);
        }
        let json = || reports.iter().map(summary::to_json).collect::<Vec<_>>();
        match (self.format, self.every) {
            (ReportFormat::Json, None) => write_json(out, json())?,
            (ReportFormat::Json, Some(_)) => writeln!(out, "{}", serde_json::Value::from(json()))?,
            (ReportFormat::Text, None) => summary::write(&reports, out)?,
            (ReportFormat::Text, Some(_)) => {
                writeln!(out, "{}", upkeep::clock(chrono::Utc::now()))?;
                summary::write(&reports, out).and_then(|()| Ok(writeln!(out)?))?;
            }
        }
        if reports.iter().all(|report| report.outcome.is_ok()) { Ok(()) } else { Err(Failure::Reported) }
    }
}
