//! Folds M table steps into parameterised SQL.
//!
//! A condition folds exactly, or as a superset that is tested again locally, or not at all. Any other step folds
//! exactly or not at all. Values are always bound.

mod condition;
mod database;
pub mod dialect;
mod ranges;
mod scan;
mod select;
mod source;
mod sql;
mod steps;
mod term;
mod translate;

pub use condition::Condition;
pub use database::*;
pub use scan::TableScan;
pub use source::SqlSource;
