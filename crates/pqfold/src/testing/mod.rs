//! Runs users' tests: `x.query.pq` beside `x.query.pqout`, as Microsoft's PQTest has them, and the SQL that they send.

mod compare;
mod find;
mod fixtures;
mod pinned;
mod setting;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pqfold_eval::table::Runs;
use pqfold_eval::{Error, Result};

pub(crate) use find::is_test_file;
pub use find::{Test, find};
use pinned::SqlDialect;
use setting::Setting;

use crate::Options;
use crate::documents::read_text;

/// How a test went.
#[derive(Debug)]
pub struct Tested {
    /// Empty if it passed.
    pub faults: Vec<TestFault>,
    /// The files of expectations that were written.
    pub updated: Vec<PathBuf>,
    /// How long it took.
    pub elapsed: Duration,
}

/// Why a test failed.
#[derive(Debug)]
pub enum TestFault {
    /// The query raised an error that was not expected, or the test could not be run.
    Error(Error),
    /// The result or the SQL is not what `file` has.
    Differs {
        /// The file of expectations.
        file: PathBuf,
        /// Lines that start with `-` are expected, and those with `+` are actual.
        diff: String,
    },
}

struct Trial<'t> {
    test: &'t Test,
    update: bool,
    faults: Vec<TestFault>,
    updated: Vec<PathBuf>,
}

impl Test {
    /// With `update`, a missing or differing expectation is written instead of failing the test.
    pub fn run(&self, options: &Options, update: bool) -> Tested {
        let (started, mut trial) =
            (Instant::now(), Trial { test: self, update, faults: Vec::new(), updated: Vec::new() });
        if let Err(error) = trial.run(options) {
            trial.faults.push(TestFault::Error(error));
        }
        Tested { faults: trial.faults, updated: trial.updated, elapsed: started.elapsed() }
    }
}

/// The project whose queries a test file can name.
pub(crate) fn project_of(file: &std::path::Path) -> Result<crate::documents::Export> {
    let test = Test { file: file.into(), parameter_query: None, folds_steps: false };
    Setting::read(&test, &Options::default())?.export()
}

impl Trial<'_> {
    fn run(&mut self, options: &Options) -> Result<()> {
        let setting = Setting::read(self.test, options)?;
        let file_for = |dialect: SqlDialect| self.test.file.with_extension(format!("{}.sql", dialect.name()));
        let pinned: Vec<_> = SqlDialect::ALL
            .into_iter()
            .filter(|&dialect| setting.dialects.contains(&dialect) || file_for(dialect).exists())
            .collect();
        let sql_files: Vec<PathBuf> = pinned.iter().copied().map(file_for).collect();
        let stage = setting.start(None)?;
        self.check_result(&setting, &stage)?;
        if pinned.is_empty() {
            return require_folding(&setting, None);
        }
        for (dialect, file) in pinned.into_iter().zip(sql_files) {
            let stage = setting.start(Some(dialect))?;
            // Reading the result is what sends the SQL. What it gives has been checked.
            let _ = stage.result().and_then(compare::settled).and_then(|result| result.to_m());
            let sql = stage.sent(dialect)?;
            let expected = read(&file)?.map(|text| text.replace("\r\n", "\n"));
            let diff = expected.as_deref().map(|expected| compare::diff(expected.trim_end(), sql.trim_end()));
            self.expect(&file, diff, || Ok(sql))?;
            require_folding(&setting, Some(dialect))?;
        }
        Ok(())
    }

    fn check_result(&mut self, setting: &Setting, stage: &fixtures::Stage) -> Result<()> {
        let file = self.test.file.with_extension("pqout");
        let expected = read(&file)?.filter(|text| !text.trim().is_empty());
        let expected = match expected.map(|text| compare::Expected::parse(stage.context(), &file, text)).transpose() {
            Err(_) if self.update => None,
            expected => expected?,
        };
        let actual = match stage.result().and_then(compare::settled) {
            Err(error) if error.is_fatal() || !expected.as_ref().is_some_and(compare::Expected::is_error) => {
                return Err(stage.unused_fixture().map_or(error.clone(), |unused| error.with_note(unused.message())));
            }
            actual => actual,
        };
        stage.unused_fixture().filter(|_| actual.is_ok()).map_or(Ok(()), Err)?;
        let diff = expected.map(|expected| expected.diff(&actual, setting.is_ordered)).transpose()?;
        self.expect(&file, diff, || compare::written(&actual))
    }

    /// `diff` is `None` if there is no expectation yet, and empty if it is met.
    fn expect(&mut self, file: &Path, diff: Option<String>, actual: impl FnOnce() -> Result<String>) -> Result<()> {
        match diff {
            Some(diff) if diff.is_empty() => {}
            _ if self.update => {
                fs::write(file, actual()?).map_err(|error| Error::unwritable(file, error))?;
                self.updated.push(file.into());
            }
            Some(diff) => self.faults.push(TestFault::Differs { file: file.into(), diff }),
            None => self.faults.push(TestFault::Error(
                Error::config(format!("'{}' is missing or empty, so nothing is expected yet.", file.display()))
                    .with_hint("write it with --update, and review it"),
            )),
        }
        Ok(())
    }
}

fn read(file: &Path) -> Result<Option<String>> {
    file.exists().then(|| read_text(file)).transpose()
}

fn require_folding(setting: &Setting, dialect: Option<SqlDialect>) -> Result<()> {
    if !setting.folds_filters && !setting.folds_steps {
        return Ok(());
    }
    let steps = setting.start(dialect)?.steps()?;
    if !steps.iter().any(|step| step.has_folding_source) {
        return Err(Error::config("The test asks for folding, and it reads no source that folds.")
            .with_hint("to fold into fixture rows, name a dialect, as in Sql = {\"mssql\"}"));
    }
    let is_fault =
        |step: &&crate::StepReport| step.is_unfolded_filter || setting.folds_steps && step.runs > Runs::Source;
    steps.iter().find(is_fault).map_or(Ok(()), |step| Err(step.not_folded()))
}
