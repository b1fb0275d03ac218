//! A scratch project, and ways to run `pqfold` in it.

mod any_sql_server;
pub mod http;
mod postgres;
mod python;
mod server;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value as Json;
use tempfile::TempDir;

pub use any_sql_server::AnySqlServer;
pub use postgres::Postgres;
pub use python::python;
pub use server::{PASSWORD, TdsServer};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A copy of one of the examples, without what running it has left there.
    pub fn example(name: &str) -> Self {
        fn copy(from: &Path, to: &Path) {
            for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
                let (name, from) = (entry.file_name(), entry.path());
                match from.is_dir() {
                    true if ["data", "Tables", ".pqfold"].iter().any(|left| name == *left) => {}
                    true => copy(&from, &to.join(name)),
                    false => _ = fs::create_dir_all(to).and_then(|()| fs::copy(from, to.join(name))).unwrap(),
                }
            }
        }
        let folder = Self::new();
        copy(&repository().join("queries").join(name), folder.path());
        folder
    }

    /// `Sql.Database("s", "d")` is a SQLite file built by `script`, and the query `Load` is appended to `lake`.
    pub fn with_database(script: &str) -> Self {
        let folder = Self::new();
        folder.sql("d.db", script);
        folder.write("pqfold.toml", "[sql.\"s/d\"]\nurl = \"sqlite:d.db\"\n[destination.Load]\ndelta = \"lake\"\n");
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path().join(file)).unwrap()
    }

    pub fn edit(&self, file: &str, from: &str, to: &str) {
        assert!(self.read(file).contains(from), "{file} has no {from}");
        self.write(file, self.read(file).replace(from, to));
    }

    pub fn sql(&self, file: &str, script: &str) {
        let path = self.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        rusqlite::Connection::open(path).unwrap().execute_batch(script).unwrap();
    }

    /// Every file beneath `folder`, with its size.
    pub fn listing(&self, folder: impl AsRef<Path>) -> Vec<(PathBuf, u64)> {
        let entries = fs::read_dir(self.path().join(folder)).into_iter().flatten().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = entries
            .flat_map(|path| self.listing(&path).into_iter().chain([(path.clone(), path.metadata().unwrap().len())]))
            .collect();
        files.sort();
        files
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pqfold"));
        command.args(arguments).current_dir(self.path()).env("SQL_PASSWORD", PASSWORD);
        command
    }

    pub fn pqfold(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    pub fn evaluate(&self, expression: &str) -> Json {
        self.pqfold(&["run", "-e", expression, "--format", "json"]).json()
    }

    /// The report on the only destination.
    pub fn refresh(&self) -> Json {
        self.pqfold(&["refresh", ".", "--format", "json"]).json()[0].take()
    }

    /// The rows of a Delta table as Python's `deltalake` reads them, sorted by their first column.
    pub fn delta_rows(&self, table: &str) -> Json {
        const READ: &str = "import sys, json, deltalake
table = deltalake.DeltaTable(sys.argv[1]).to_pyarrow_table()
print(json.dumps([list(row.values()) for row in table.sort_by(table.column_names[0]).to_pylist()], default=str))";
        self.python(READ, &[table]).json()
    }

    /// The program ends without Python's own shutdown, which can crash while Arrow's threads are still running.
    pub fn python(&self, program: &str, arguments: &[&str]) -> Ran {
        let program = format!("{program}\nimport os, sys; sys.stdout.flush(); os._exit(0)");
        python().args(["-c", &program]).args(arguments).current_dir(self.path()).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Json {
        self.success().parse().unwrap()
    }

    /// Asserts exit code 1, and that the error has each of these in it.
    #[track_caller]
    pub fn fails_with(self, parts: &[&str]) -> Self {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        parts.iter().for_each(|part| assert!(self.stderr.contains(part), "no `{part}` in:\n{}", self.stderr));
        self
    }
}

/// The table `t` of [`Folder::with_database`].
pub const T: &str = r#"Sql.Database("s", "d"){[Schema = "dbo", Item = "t"]}[Data]"#;
