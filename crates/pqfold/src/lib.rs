//! An embeddable Power Query M engine.
//!
//! ```
//! let total: i64 = pqfold::evaluate("List.Sum({1..100})")?;
//! assert_eq!(total, 5050);
//! # Ok::<(), pqfold::Error>(())
//! ```
//!
//! A [`Project`] is a set of parsed queries, and a [`Session`] is one evaluation of it. [`Inputs`] gives the queries
//! values, tables and Rust functions. They reach no file, site or database unless [`Options::access`] grants it.
//!
//! ```
//! use pqfold::{Inputs, Options, Project};
//!
//! let project = Project::from_text("Gross", "Net * 1.25", Options::default())?;
//! let session = project.with(Inputs::new().value("Net", 80)).start()?;
//! assert_eq!(session.get::<f64>("Gross")?, 100.0);
//! # Ok::<(), pqfold::Error>(())
//! ```

#![warn(missing_docs)]
// What connectors share goes unused when one is left out.
#![cfg_attr(not(feature = "all"), allow(dead_code, unused_imports, unused_variables))]

mod check;
mod config;
pub mod console;
mod deserialize;
mod documents;
mod fabric;
mod init;
mod inputs;
mod list;
mod options;
mod outline;
pub mod output;
mod parameters;
mod project;
pub mod reference;
pub mod refresh;
mod session;
#[cfg(all(feature = "delta", feature = "web"))]
pub mod stores;
mod tables;
pub mod testing;
mod watchdog;

pub use check::{Fault, check};
pub use deserialize::from_value;
pub use init::{Skeleton, skeleton};
pub use inputs::Inputs;
pub use list::{Listed, Reference, list};
pub use options::Options;
pub use pqfold_connectors::Sent;
pub use pqfold_connectors::access::Access;
pub use pqfold_eval::table::{Description, Explanation, Runs, Statement, StepReport};
pub use pqfold_eval::{Binary, Date, DateTime, DateTimeZone, Duration, Function, List, Record, Time};
pub use pqfold_eval::{Comparison, Error, ErrorKind, Kind, Place, Result, Route, Table, Value};
pub use project::Project;
pub use session::Session;
pub use tables::{Batches, Filter, Scan, Source, SourceError};
#[doc(no_inline)]
pub use {::datafusion, ::datafusion::arrow, tokio_util::sync::CancellationToken};

/// Evaluates an expression that is granted nothing and has no limits, and reads its value as [`from_value`] does.
pub fn evaluate<T: serde::de::DeserializeOwned>(expression: &str) -> Result<T> {
    Project::from_text("Query", expression, Options::default())?.start()?.get("Query")
}

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/embedding.md")]
struct Manual;
