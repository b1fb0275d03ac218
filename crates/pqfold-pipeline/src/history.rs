//! The record of a pipeline's runs: a file for each, to which a line of JSON is added for each event.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pqfold::stores::Stores;
use pqfold::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Json;

pub const FORMAT: u32 = 1;

/// How far a run or an activity has got.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Status {
    /// It has started, and no end is recorded.
    #[default]
    InProgress,
    /// It is done.
    Succeeded,
    /// It is over, with an error.
    Failed,
    /// What it waited for did not end as it asked.
    Skipped,
    /// It was stopped.
    Cancelled,
    /// The run's process ended before the run did.
    Killed,
}

impl Status {
    /// As reports spell it.
    pub fn name(self) -> &'static str {
        ["InProgress", "Succeeded", "Failed", "Skipped", "Cancelled", "Killed"][self as usize]
    }
}

/// Why a run or an activity failed.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Failure {
    /// A Fail activity's own, or else the kind of error.
    pub error_code: String,
    /// What happened.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// The name of the activity.
    pub target: String,
}

/// One run of one activity.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Step {
    /// The activity's name.
    pub name: String,
    /// The names of the activities that it is in, outermost first.
    pub within: Vec<String>,
    /// For each loop that it is in, which pass that is at, from 0.
    pub passes: Vec<usize>,
    /// The activity's type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// An inactive activity has the status that it is marked as.
    pub status: Status,
    /// When it started.
    pub start: DateTime<Utc>,
    /// How long it took.
    pub seconds: f64,
    /// How often it was tried. An activity that is skipped or inactive has 0.
    pub attempts: usize,
    /// Its settings, with their expressions evaluated.
    pub input: Json,
    /// What `activity(name).output` gives.
    pub output: Json,
    /// Why it failed.
    pub error: Option<Failure>,
    /// How many rows it wrote, if it is one that loads rows and can tell.
    pub rows: Option<usize>,
    /// If secrets were taken out of the output, 16 bits of a hash of it. That tells whether it is still the same.
    pub withheld: Option<u16>,
}

/// One run of a pipeline.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    /// What `pipeline().RunId` gives.
    pub run_id: String,
    /// The pipeline's name.
    pub pipeline: String,
    /// How it ended, the last time that it was run or resumed.
    pub status: Status,
    /// When it first started.
    pub start: DateTime<Utc>,
    /// How long it took, the last time.
    pub seconds: f64,
    /// With secure ones hidden.
    pub parameters: Json,
    /// As they were at the end.
    pub variables: Json,
    /// What it set `pipelineReturnValue` to.
    pub return_value: Json,
    /// Why it failed.
    pub error: Option<Failure>,
    /// Whether it loaded rows, and an activity that was to follow that did not succeed. It may have been the one that
    /// records how far the load has got.
    pub has_loose_end: bool,
    /// In the order in which they started.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub activities: Vec<Step>,
}

/// Tells a step from the others of its run.
pub type Key = (Vec<String>, String, Vec<usize>);

impl Step {
    pub(crate) fn key(&self) -> Key {
        (self.within.clone(), self.name.clone(), self.passes.clone())
    }
}

/// A later line of a run or of a step takes the place of an earlier one.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
enum Line<R, S> {
    Format(u32),
    Run(R),
    Activity(S),
}

pub struct History {
    pub folder: PathBuf,
    pipeline: String,
}

impl History {
    pub fn of(stores: &Stores, pipeline: &str) -> Self {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b' ');
        let folder = stores.home().join(".pqfold/runs").join(utf8_percent_encode(pipeline, ESCAPED).to_string());
        Self { folder, pipeline: pipeline.into() }
    }

    fn failure(&self, error: impl std::fmt::Display) -> Error {
        Error::config(format!("We couldn't use the history in '{}': {error}.", self.folder.display()))
    }

    /// Lasts as long as the file is open, and no longer than the process. `None` if another run has it. Runs that are
    /// called by other pipelines share it.
    pub fn lock(&self, is_shared: bool) -> Result<Option<File>> {
        let open = || fs::create_dir_all(&self.folder).and_then(|()| File::create(self.folder.join("lock")));
        let file = open().map_err(|error| self.failure(error))?;
        match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(self.failure(error)),
        }
    }

    /// The number, the id and the file of each run, newest first.
    fn files(&self) -> Result<Vec<(u64, String, PathBuf)>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(|error| self.failure(error))?,
        };
        let run = |path: PathBuf| {
            let (number, id) = path.file_name()?.to_str()?.strip_suffix(".jsonl")?.split_once('-')?;
            Some((number.parse().ok()?, id.to_owned(), path))
        };
        let mut files: Vec<_> = entries.flatten().filter_map(|entry| run(entry.path())).collect();
        files.sort_by(|left, right| right.cmp(left));
        Ok(files)
    }

    fn file(&self, id: &str) -> Result<PathBuf> {
        let mut files = self.files()?;
        files.retain(|(_, own, _)| id == "last" || own.starts_with(&id.to_lowercase()));
        match &files[..] {
            [(_, _, only)] => Ok(only.clone()),
            [(_, _, newest), ..] if id == "last" => Ok(newest.clone()),
            others => {
                let count = if others.is_empty() { "no run" } else { "more than one run" };
                Err(Error::config(format!("The pipeline '{}' has {count} '{id}'.", self.pipeline))
                    .with_hint("`pqfold history PATH` lists its runs"))
            }
        }
    }

    pub fn last(&self, most: usize) -> Result<Vec<Run>> {
        self.files()?.iter().take(most).map(|(_, _, file)| self.read(file)).collect()
    }

    pub fn run(&self, id: &str) -> Result<Run> {
        self.read(&self.file(id)?)
    }

    /// A line that a crash has cut short is passed over, as if the crash had come just before it.
    fn read(&self, path: &Path) -> Result<Run> {
        let bytes = fs::read(path).map_err(|error| self.failure(error))?;
        let (mut run, mut steps) = (Run::default(), IndexMap::new());
        for line in bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
            match line {
                Line::<Run, Step>::Format(FORMAT) => {}
                Line::Format(other) => {
                    return Err(self.failure(format_args!("a run has format {other}, of a later pqfold")));
                }
                Line::Run(later) => run = later,
                Line::Activity(step) => _ = steps.insert(step.key(), step),
            }
        }
        if run.run_id.is_empty() {
            return Err(self.failure(format_args!("'{}' is damaged", path.display())));
        }
        if run.status == Status::InProgress && File::open(path).is_ok_and(|file| file.try_lock_shared().is_ok()) {
            run.status = Status::Killed;
        }
        Ok(Run { activities: steps.into_values().collect(), ..run })
    }

    /// Starts the file of a new run, or goes on with that of an old one. The caller has the lock.
    pub fn open(&self, run: &Run, is_resumed: bool) -> Result<Journal> {
        // The file of a killed run may end in half a line.
        let start =
            format!("{}{}{}", if is_resumed { "\n" } else { "" }, line(&Line::Format(FORMAT)), line(&Line::Run(run)));
        let path = match is_resumed {
            true => self.file(&run.run_id)?,
            false => {
                let number = self.files()?.first().map_or(1, |(last, ..)| last + 1);
                self.folder.join(format!("{number:06}-{}.jsonl", run.run_id))
            }
        };
        let open = || {
            // A file appears with its first lines in it.
            let target = if is_resumed { path.clone() } else { self.folder.join("draft") };
            let mut file =
                File::options().create(true).write(true).truncate(!is_resumed).append(is_resumed).open(&target)?;
            file.lock()?;
            file.write_all(start.as_bytes())?;
            file.sync_all()?;
            fs::rename(target, &path)?;
            // Windows cannot open a folder.
            File::open(&self.folder).and_then(|folder| folder.sync_all()).ok();
            Ok::<_, std::io::Error>(file)
        };
        Ok(Journal { file: open().map_err(|error| self.failure(error))?, path })
    }
}

fn line(line: &Line<&Run, &Step>) -> String {
    serde_json::to_string(line).unwrap_or_default() + "\n"
}

pub struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    /// Before a write, all that it was computed from must be on disk, or a power cut could make a resumed run differ.
    pub fn add_step(&mut self, step: &Step, syncs: bool) -> Result<()> {
        self.add(&Line::Activity(step), syncs)
    }

    pub fn add_end(&mut self, run: &Run) -> Result<()> {
        self.add(&Line::Run(run), true)
    }

    fn add(&mut self, event: &Line<&Run, &Step>, syncs: bool) -> Result<()> {
        let written = self
            .file
            .write_all(line(event).as_bytes())
            .and_then(|()| if syncs { self.file.sync_data() } else { Ok(()) });
        written.map_err(|error| {
            Error::config(format!("We couldn't write the history in '{}': {error}.", self.path.display()))
        })
    }
}
