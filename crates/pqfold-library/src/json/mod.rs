//! JSON.

mod columns;
mod long;
mod read;
mod write;

pub(crate) use read::shared;
pub use write::{push_iso_text, write_json};
