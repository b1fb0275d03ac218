//! The standard library of Power Query M, a folder per namespace.
//!
//! Each function registers itself where `#[m_fn]` declares it.

mod binary;
mod binary_format;
mod combiner;
mod comparer;
mod connector_options;
mod criteria;
mod csv;
mod culture;
mod date;
mod datetime;
mod datetimezone;
mod diagnostics;
mod duration;
mod encoding;
mod expression;
mod function;
mod intrinsics;
pub mod json;
mod lines;
mod list;
mod logical;
mod marks;
mod number;
mod options;
mod parsed;
mod record;
mod replacer;
mod splitter;
mod table;
mod text;
mod time;
mod types;
mod unsupported;
mod uri;
mod value;
mod view;
mod xml;

pub use binary::{Compression, decompress};
pub use date::serial;
pub use encoding::{Encoding, TextReader};
pub use lines::Options;
pub use text::to_text;
pub use uri::build_query_string;
