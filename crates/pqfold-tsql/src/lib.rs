//! A subset of T-SQL, for the databases that do not speak it: SQLite, and Delta tables under DataFusion.
//!
//! Variables, conditions and procedures run here. Each query is typed, and translated into SQL that leaves to the
//! engine only joins, groups, sorts and comparisons. Every other operation is a [`Call`] back to this crate, so that
//! both engines give T-SQL's answer. Inside an engine a `bit` is an integer, and a date or a time is its ticks.

mod backend;
mod batches;
mod name;
mod parse;
mod run;
mod scalar;
mod translate;
mod types;

pub use backend::{Backend, Call, Engine, Object, ObjectKind, Output, Query, StoredColumn, StoredTable};
pub use batches::{batches, is_tsql};
pub use name::{Name, bracketed, same};
pub use run::{Outcome, Parameter, ResultSet, Script};
pub use scalar::text_key;
pub use types::Ty;

use pqfold_eval::Error;

/// What SQL Server would refuse too.
fn fault(message: impl std::fmt::Display) -> Error {
    Error::data_source(format!("T-SQL: {message}"))
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    let what: String = what.to_string().chars().take(200).collect();
    Error::unsupported(format!("In SQLite and in a lakehouse, {what}"))
        .with_hint("docs/pipelines.md lists the T-SQL that runs there; a connection to a SQL Server takes all of it")
}
