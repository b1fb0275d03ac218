//! Values, lazy evaluator and table plans of Power Query M.

mod code;
pub mod column;
mod context;
mod diagnostic;
mod error;
pub mod limits;
pub mod native;
pub mod ops;
mod place;
mod program;
pub mod suggest;
pub mod table;
pub mod threads;
mod ties;
mod value;
pub mod watch;

pub use code::{Finding, FindingKind};
pub use context::{Context, Engine, Route, Run, Settings};
pub use error::{Error, ErrorKind, ErrorRecord, Result};
pub use place::{Part, Place, Script};
pub use pqfold_culture::Culture;
pub use pqfold_grammar::syntax::{Assertion, BinaryOp, Comparison, Kind, LazyOp, Span, UnaryOp};
pub use pqfold_macros::{m_fn, signature};
pub use program::{Program, Query, evaluate_in, parse, resolve_part};
pub use table::Table;
pub use value::*;
