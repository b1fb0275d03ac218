//! Tables that pass between the host and its scripts, as Arrow batches.

mod batches;
mod filter;
mod literal;
mod provided;
mod query;
mod source;
mod stream;

pub use batches::Batches;
pub use filter::Filter;
pub use provided::Provided;
pub use source::{Held, Scan, Source, SourceError, table_of};
