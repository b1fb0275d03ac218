//! The filters that a host's source is offered.

use std::fmt;

use pqfold_eval::table::Schema;
use pqfold_eval::{Comparison, Value};
use pqfold_sql::Condition;

/// Filters nest no deeper than this, so that a source can walk them by plain recursion.
const DEEPEST: usize = 32;

/// A test of a row. M's rules for null and its negations are already worked into it, so it is simply true or false.
#[derive(Clone, Debug)]
pub enum Filter {
    /// The cell is not null, and compares so with the value. Text compares by UTF-16 code units, with its letter case.
    Compare {
        /// The name in the source's schema.
        column: String,
        /// With the cell on the left.
        comparison: Comparison,
        /// Of the column's kind, and neither null nor NaN.
        value: Value,
    },
    /// The cell of this column is null.
    IsNull(String),
    /// The cell of this column is not null.
    IsNotNull(String),
    /// Each of these holds.
    All(Vec<Filter>),
    /// One of these holds. `List.Contains` gives this.
    Any(Vec<Filter>),
}

impl Filter {
    /// Filters that every row passes if it passes `condition`.
    pub(super) fn implied_by(condition: &Condition, schema: &Schema) -> Vec<Self> {
        match Self::of(condition, schema, 0) {
            Some(Self::All(parts)) => parts,
            other => other.into_iter().collect(),
        }
    }

    fn of(condition: &Condition, schema: &Schema, depth: usize) -> Option<Self> {
        let (part, name) = (|part| Self::of(part, schema, depth + 1), |at: usize| schema[at].name.to_string());
        Some(match condition {
            _ if depth == DEEPEST => return None,
            Condition::All(parts) => {
                Self::All(Some(Vec::from_iter(parts.iter().filter_map(part))).filter(|all| !all.is_empty())?)
            }
            Condition::Any(parts) => Self::Any(parts.iter().map(part).collect::<Option<_>>()?),
            &Condition::Null { column, is_null: true } => Self::IsNull(name(column)),
            &Condition::Null { column, .. } => Self::IsNotNull(name(column)),
            Condition::Compare { column, comparison, value } => {
                Self::Compare { column: name(*column), comparison: *comparison, value: value.plain().clone() }
            }
            _ => return None,
        })
    }
}

/// As M would write it.
impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: &[Self], word| Vec::from_iter(parts.iter().map(Self::to_string)).join(word);
        match self {
            Self::Compare { column, comparison, value } => write!(f, "[{column}] {} {value:?}", comparison.symbol()),
            Self::IsNull(column) => write!(f, "[{column}] = null"),
            Self::IsNotNull(column) => write!(f, "[{column}] <> null"),
            Self::All(parts) => write!(f, "({})", joined(parts, " and ")),
            Self::Any(parts) => write!(f, "({})", joined(parts, " or ")),
        }
    }
}
