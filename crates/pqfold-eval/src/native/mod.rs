//! Library functions. `#[m_fn]` turns one typed Rust function into a [`Native`], which gives the M function its
//! arity and type checks, its rule for null, its reference text and its loop over columns.

mod column_loop;
mod output;
mod param;
mod registry;

pub use column_loop::{FirstCells, FirstLoop};
pub use output::{Gives, Output, Pieces};
pub use param::{Arguments, Param, Takes, TextOr, WithMetadata};
pub use registry::{Constant, Declaration, Unsupported, declarations, everything, find, is_unsupported};

#[doc(hidden)]
pub use inventory;

use crate::column::{Column, ColumnBuilder};
use crate::{Context, Function, Kind, List, Result, Signature, Value, value::Callable};

/// With a builder, the result is appended to it and null is returned.
pub type Body = fn(Arguments, Option<&mut ColumnBuilder>) -> Result<Value>;

pub struct Native {
    pub name: &'static str,
    pub docs: &'static str,
    pub signature: Signature,
    pub takes: &'static [Takes],
    pub gives: Gives,
    /// The kinds of first argument for which it raises nothing, if the other arguments are sound.
    pub never_fails: &'static [Kind],
    /// Whether two calls with the same arguments can differ.
    pub volatile: bool,
    /// Whether the world outside can tell how often it is called, and in what order.
    pub outward: bool,
    pub reduces: Option<Reduction>,
    pub body: Body,
    pub first_loop: Option<FirstLoop>,
}

/// The tag of a function that a library function returns, and that has a loop of its own over columns.
#[allow(clippy::type_complexity)]
pub struct OnColumn(pub Box<dyn Fn(&Column) -> Option<Column> + Send + Sync>);

/// What a function of one list or table computes, so that the engine can do it group by group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Count,
    NonNullCount,
    /// In double precision, in row order, skipping nulls; null if nothing is left.
    Sum,
    Average,
    /// By [`Value::order`], skipping nulls; the first of equal values.
    Min,
    Max,
}

impl Native {
    pub fn bind(&'static self, cx: &Context) -> Function {
        if self.volatile {
            cx.note_volatile();
        }
        if self.outward {
            cx.note_outward();
        }
        Function::of(Callable::Native(self, cx.clone()))
    }

    #[inline(always)]
    pub(crate) fn call(&'static self, cx: &Context, values: &[Value]) -> Result<Value> {
        let _entered = cx.enter();
        if self.reduces.is_some()
            && let Some(result) = self.reduce_in_plan(cx, values)
        {
            return result;
        }
        self.checked(Arguments { cx, values, texts: &[] }, None)
    }

    /// `List.Max(table[Column])` and its kin become part of the table's plan.
    #[inline(never)]
    fn reduce_in_plan(&'static self, cx: &Context, values: &[Value]) -> Option<Result<Value>> {
        let Value::List(list) = values.first()?.plain() else { return None };
        if let (Reduction::Sum, [_]) = (self.reduces?, values)
            && let Some(total) = list.running_total().or_else(|| list.as_column()?.total_of_prefix())
        {
            return Some(Ok(total));
        }
        let table = list.as_column().filter(|table| !table.is_in_memory())?;
        match (self.reduces?, values) {
            (_, [_]) => Some(table.reduce(&self.bind(cx))),
            (Reduction::Min | Reduction::Max, [_, default]) => Some(table.reduce(&self.bind(cx)).and_then(|best| {
                let candidates: List = Some(best).into_iter().filter(|best| !best.is_null()).collect();
                self.call(cx, &[candidates.into(), default.clone()])
            })),
            _ => None,
        }
    }

    #[inline]
    fn checked(&self, arguments: Arguments, column: Option<&mut ColumnBuilder>) -> Result<Value> {
        self.signature.check(arguments.values)?;
        if self.gives_null_for(arguments.values) { Value::Null.deliver(column) } else { (self.body)(arguments, column) }
    }

    #[inline]
    fn gives_null_for(&self, values: &[Value]) -> bool {
        self.takes.iter().zip(values).any(|(takes, value)| !takes.null && value.is_null())
    }
}
