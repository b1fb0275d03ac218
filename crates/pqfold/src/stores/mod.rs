//! The databases, lakehouses and folders of a config, for a program that moves rows between them without M.
//!
//! `pqfold-pipeline` is such a program. Its rows come from the sources that M's functions use, and go to the
//! destinations that a refresh writes.

mod address;
mod files;
mod items;
mod load;
mod rows;
mod sql;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
pub use pqfold_connectors::delimited::{Delimited, Spelling};
pub use pqfold_connectors::fabric::holds_no_items;
pub use pqfold_connectors::files::Listed as Entry;
pub use pqfold_connectors::sql::script::{GoOn, Wanted};
pub use pqfold_connectors::web::{Answer as Response, Call as Request};
use pqfold_eval::{Context, Error, Result};
pub use pqfold_tsql::{Name, Parameter, Ty};

pub use address::{Address, Store, StoreKind};
pub use files::{FilePath, Format};
pub use items::Need;
pub use load::{Load, Loaded, Mode, Sink};
pub use rows::{Conversion, Rows};
pub use sql::{Ran, Script};

pub use crate::config::pipeline::Notebook;
use crate::config::{Config, FILE_NAME};
use crate::documents::{Export, find_all, parent};
use crate::{Options, Project, Session};

/// A config, and the folder tree in which Fabric's items are looked for.
pub struct Stores {
    project: Project,
    /// By table. Writers that took turns at its commit alone would each have to write their rows again.
    writing: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

/// One use of the stores, with one clock and one version of each Delta table. Keep it for as long as you read its rows.
pub struct Visit {
    session: Session,
    go_on: GoOn,
}

impl Stores {
    /// With `options.config`, or else the nearest `pqfold.toml` from `folder` upwards. Connects to nothing.
    /// `options.access` must be [`Access::all`](crate::Access::all).
    pub fn open(folder: impl AsRef<Path>, mut options: Options) -> Result<Self> {
        let export = Export { folder: folder.as_ref().into(), ..Export::default() };
        options.parameters.clear();
        options.config = options.config.or_else(|| Config::nearest(&export.folder));
        let config = Config::load(&options, &export)?;
        let project = Project::new(export, config, options)?;
        if !project.options.access.is_all() {
            return Err(Error::config("Scripts and commands cannot be confined, so this needs access to everything.")
                .with_hint("set `access` in the options to `Access::all()`"));
        }
        Ok(Self { project, writing: Mutex::default() })
    }

    /// The folder of the config, or where it would be.
    pub fn home(&self) -> PathBuf {
        parent(Path::new(self.config_file()))
    }

    /// `go_on` is asked between batches of rows, and before each commit. An error from it ends the work.
    pub fn visit(&self, go_on: GoOn) -> Result<Visit> {
        Ok(Visit { session: self.project.start()?, go_on })
    }

    /// With no config, for a look at an export that has none yet.
    pub fn unmapped(folder: impl AsRef<Path>) -> Result<Self> {
        let export = Export { folder: folder.as_ref().into(), ..Export::default() };
        let file = Config::nearest(&export.folder).unwrap_or_else(|| export.home().join(FILE_NAME));
        let config = Config::empty(&file, &export)?;
        Ok(Self { project: Project::new(export, config, Options::default())?, writing: Mutex::default() })
    }

    pub(crate) fn project(&self) -> &Project {
        &self.project
    }

    fn config_file(&self) -> &str {
        &self.project.config.connections.file
    }
}

impl Visit {
    fn cx(&self) -> &Context {
        self.session.context()
    }

    /// The causes of results that may surprise, found since the last call.
    pub fn take_warnings(&self) -> Vec<Error> {
        self.session.take_warnings()
    }

    /// Sends a request, with the credentials that the config has for its URL.
    pub fn request(&self, request: &Request) -> Result<Response> {
        pqfold_connectors::web::send(self.cx(), request)
    }
}

/// Whether there is any M at `path` or beneath it.
pub fn holds_queries(path: impl AsRef<Path>) -> bool {
    find_all(path.as_ref()).is_ok()
}

/// Reads a file of UTF-8, or of what its byte-order mark says.
pub fn read_text(file: impl AsRef<Path>) -> Result<String> {
    crate::documents::read_text(file.as_ref())
}
