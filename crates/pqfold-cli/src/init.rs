//! `pqfold init`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use pqfold::{Error, Options};

use crate::report::{Failure, warn};

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../example/", $name)))),*] };
}

/// A copy of `queries/watermark`, since a package cannot include what lies outside it. A test keeps the two alike.
const EXAMPLE: &[(&str, &str)] = files![
    "LastOrderDate.pq",
    "Orders.pq",
    "pqfold.toml",
    "shop.sql",
    "tests/new-orders.query.mssql.sql",
    "tests/new-orders.query.pq",
    "tests/new-orders.query.pqout",
];

#[derive(clap::Args)]
#[command(after_help = examples!("init 'Load Orders.Dataflow'", "init --example orders"))]
pub struct Init {
    /// A file or an export, or a folder to search for them
    #[arg(required_unless_present = "example")]
    path: Option<PathBuf>,
    /// Write a job that is ready to run instead: an incremental load from a sample database, with a test
    #[arg(long, value_name = "DIR", conflicts_with = "path")]
    example: Option<PathBuf>,
}

impl Init {
    pub fn run(self, options: Options, out: &mut dyn Write) -> Result<(), Failure> {
        if let Some(folder) = self.example {
            write_example(&folder)?;
            warn(&format!("Run it with: pqfold refresh \"{}\"", folder.display()));
            return Ok(writeln!(out, "wrote {}", folder.display())?);
        }
        let path = self.path.unwrap_or_default();
        let skeleton = match pqfold_pipeline::find_all(&path).is_empty() {
            true => pqfold::skeleton(path, &options)?,
            false => pqfold_pipeline::skeleton(path, &options)?,
        };
        if skeleton.file.exists() {
            out.write_all(skeleton.text.as_bytes())?;
        }
        skeleton.write()?;
        warn("Edit it to point at your own servers and folders.");
        Ok(writeln!(out, "wrote {}", skeleton.file.display())?)
    }
}

fn write_example(folder: &Path) -> pqfold::Result<()> {
    if let Some(taken) = EXAMPLE.iter().map(|(name, _)| folder.join(name)).find(|file| file.exists()) {
        return Err(Error::config(format!("'{}' already exists, so nothing is written.", taken.display()))
            .with_hint("name a new folder"));
    }
    EXAMPLE.iter().try_for_each(|(name, text)| {
        let file = folder.join(name);
        let written = fs::create_dir_all(file.parent().unwrap_or(folder)).and_then(|()| fs::write(&file, text));
        written.map_err(|error| Error::unwritable(&file, error))
    })
}
