//! Secrets stay in the environment or in a file, never in a script or the config.

use std::path::{Path, PathBuf};

use pqfold_eval::{Error, Result};

/// Where a secret is. It is read only when a script needs it.
#[derive(Clone)]
pub enum Secret {
    Variable(String),
    File(PathBuf),
}

impl Secret {
    /// The secret that the keys `{name}_env` and `{name}_file` of a config in `folder` point to.
    pub fn named(name: &str, variable: Option<String>, file: Option<PathBuf>, folder: &Path) -> Result<Option<Self>> {
        match (variable, file) {
            (Some(_), Some(_)) => Err(Error::config(format!("Only one of `{name}_env` and `{name}_file` can be set."))),
            (variable, file) => Ok(variable.map(Self::Variable).or(file.map(|file| Self::File(folder.join(file))))),
        }
    }

    pub fn read(&self) -> Result<String> {
        let read = match self {
            Self::Variable(name) => std::env::var(name).ok(),
            Self::File(path) => {
                std::fs::read_to_string(path).ok().map(|text| text.trim_end_matches(['\r', '\n']).to_owned())
            }
        };
        read.ok_or_else(|| {
            Error::config(format!("We couldn't read the secret from {self}.")).with_hint("put the secret there")
        })
    }
}

impl std::fmt::Display for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "the environment variable {name}"),
            Self::File(path) => write!(f, "the file {}", path.display()),
        }
    }
}
