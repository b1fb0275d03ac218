//! Databases, Delta Lake, files and the web for pqfold.

pub mod access;
pub mod arrow;
pub mod delta;
pub mod destination;
pub mod excel;
pub mod fabric;
pub mod files;
mod host;
mod html;
pub mod parquet;
pub mod secret;
pub mod sql;
pub mod store;
pub mod web;
pub mod write;

pub use host::{Connections, Host, Sent};
