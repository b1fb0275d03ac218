//! Databases, Delta Lake, files and the web for pqfold.

// What connectors share goes unused when one is left out.
#![cfg_attr(not(feature = "all"), allow(dead_code, unused_imports, unused_variables))]

pub mod access;
pub mod arrow;
pub mod delimited;
#[cfg_attr(not(feature = "delta"), path = "without_delta.rs")]
pub mod delta;
pub mod destination;
#[cfg(feature = "excel")]
pub mod excel;
pub mod fabric;
pub mod files;
mod host;
#[cfg(feature = "html")]
mod html;
pub mod parquet;
pub mod secret;
pub mod sql;
pub mod store;
#[cfg(feature = "web")]
pub mod web;
pub mod write;

pub use host::{Connections, Host, Sent};

// These count as unsupported only if their features are off.
pqfold_eval::native::inventory::submit!(pqfold_eval::native::Unsupported(
    "DeltaLake.Table Excel.CurrentWorkbook Excel.Workbook Html.Table Web.Contents Web.Headers"
));

/// The error for a connector that the program was built without.
pub fn without_feature(feature: &str) -> pqfold_eval::Error {
    pqfold_eval::Error::unsupported(format!("In this build, what needs the feature '{feature}'"))
        .with_hint(format!("add \"{feature}\" to the features of pqfold in the program's Cargo.toml"))
}
