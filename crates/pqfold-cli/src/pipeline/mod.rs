//! `pqfold pipeline`

pub mod history;
mod tree;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pqfold::{Error, Options};
use pqfold_pipeline::{Monitor, Pipeline, Start, Status, Step};

use crate::arguments::ReportFormat;
use crate::refresh::interval;
use crate::refresh::watch::Interrupt;
use crate::report::{Failure, show, show_warning, warn};
use tree::Tree;

#[derive(clap::Args)]
#[command(after_help = examples!(
    "pipeline Nightly.DataPipeline --param Depot=north",
    "pipeline factory/pipeline/Export.json --resume last",
))]
pub struct Arguments {
    /// An X.DataPipeline folder, a factory's pipeline/x.json, a template, or a folder that holds one pipeline
    path: PathBuf,
    /// Go on with a failed or killed run: its id, the start of that, or `last`
    #[arg(long, value_name = "RUN", num_args = 0..=1, default_missing_value = "last", conflicts_with_all = ["every", "fresh"],
        value_parser = clap::builder::NonEmptyStringValueParser::new())]
    resume: Option<String>,
    /// Do not first finish a last run that loaded rows and was cut short
    #[arg(long, conflicts_with = "every")]
    fresh: bool,
    /// Run again at this interval, as in 15m, until Ctrl-C
    #[arg(long, value_name = "INTERVAL", value_parser = interval)]
    every: Option<Duration>,
    #[arg(long, default_value = "text")]
    format: ReportFormat,
}

impl Arguments {
    pub fn run(self, options: Options, out: &mut dyn Write) -> Result<(), Failure> {
        let (pipeline, interrupt) = (Pipeline::open(&self.path, options)?, Interrupt::listen()?);
        interrupt.repeat(self.every, out, |out| match self.once(&pipeline, &interrupt, out) {
            // The other run will be over some time.
            Err(Failure::Work(error)) if error.reason() == "Pqfold.Busy" => {
                show(&error);
                Err(Failure::Reported)
            }
            outcome => outcome,
        })
    }

    fn once(&self, pipeline: &Pipeline, interrupt: &Interrupt, out: &mut dyn Write) -> Result<(), Failure> {
        let start = self.resume.as_deref().map_or(if self.fresh { Start::Fresh } else { Start::Next }, Start::Resume);
        let run = pipeline.run(start, &Live::new(pipeline.name(), interrupt))?;
        // Errors come first, because a closed pipe ends the program.
        if run.status != Status::Succeeded {
            let why = run.error.as_ref().map_or("The run was stopped.", |error| &error.message);
            let hint = run.error.as_ref().filter(|error| error.target.is_empty()).and_then(|error| error.hint.clone());
            let resume =
                || format!("to go on from there: pqfold pipeline \"{}\" --resume {}", self.path.display(), run.run_id);
            show(&Error::new("Pipeline.Failed", why).with_hint(hint.unwrap_or_else(resume)));
        }
        match (self.format, self.every) {
            (ReportFormat::Json, None) => {
                writeln!(out, "{}", serde_json::to_string_pretty(&run).map_err(io::Error::from)?)?
            }
            (ReportFormat::Json, Some(_)) => {
                writeln!(out, "{}", serde_json::to_string(&run).map_err(io::Error::from)?)?
            }
            (ReportFormat::Text, _) => {
                Tree::of(&run.activities).write(out)?;
                writeln!(out, "\n{} in {:.2} s", run.status.name(), run.seconds)?;
                if run.return_value != Default::default() {
                    writeln!(out, "returned {}", run.return_value)?;
                }
            }
        }
        if run.status == Status::Succeeded { Ok(()) } else { Err(Failure::Reported) }
    }
}

/// Tells of failures as they happen, and on a terminal shows the tree as it grows.
struct Live<'a> {
    name: &'a str,
    interrupt: &'a Interrupt,
    bar: ProgressBar,
    tree: Mutex<Tree>,
}

impl<'a> Live<'a> {
    fn new(name: &'a str, interrupt: &'a Interrupt) -> Self {
        let style =
            ProgressStyle::with_template("{msg}{spinner} {elapsed}").ok().filter(|_| io::stderr().is_terminal());
        let bar = style.map_or_else(ProgressBar::hidden, |style| {
            ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.enable_steady_tick(Duration::from_millis(100));
        Self { name, interrupt, bar, tree: Mutex::default() }
    }

    fn update(&self, change: impl FnOnce(&mut Tree)) {
        if !self.bar.is_hidden() {
            let (mut tree, mut text) = (self.tree.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
            change(&mut tree);
            let _ = tree.write(&mut text);
            self.bar.set_message(String::from_utf8_lossy(&text).into_owned());
        }
    }
}

impl Monitor for Live<'_> {
    fn began(&self, id: &str, is_resumed: bool) {
        self.update(|tree| *tree = Tree::default());
        self.bar.suspend(|| warn(&format!("{}: {} {id}", self.name, if is_resumed { "resuming run" } else { "run" })));
    }

    fn started(&self, step: &Step) {
        self.update(|tree| tree.set(step, None));
    }

    fn progress(&self, step: &Step, rows: usize) {
        self.update(|tree| tree.set(step, Some(rows).filter(|&rows| rows > 0)));
    }

    fn finished(&self, step: &Step, error: Option<&Error>) {
        self.update(|tree| tree.set(step, step.rows));
        if let Some(error) = error {
            self.bar.suspend(|| {
                show(&error.clone().with_note(format_args!("in the activity '{}'", history::path_of(step))))
            });
        }
    }

    fn warn(&self, warning: &Error) {
        self.bar.suspend(|| show_warning(warning));
    }

    fn is_stopped(&self) -> bool {
        self.interrupt.has_come()
    }
}
