//! Row expressions: what is left of `each …` once everything that does not depend on the row is taken out.

mod evaluate;
mod facts;
mod plain;
mod purity;
mod specialize;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use evaluate::{Fragment, RowScope};
pub use facts::Facts;

use super::{Origin, Schema};
use crate::limits::deep;
use crate::{Assertion, BinaryOp, Function, Lazy, LazyOp, Names, Place, Text, UnaryOp, Value, ops};

#[derive(Clone)]
pub enum RowExpr {
    Column(usize),
    /// Evaluated at most once, when it is first needed.
    Constant(Lazy),
    Apply(Arc<Apply>),
}

pub struct Apply {
    pub op: RowOp,
    pub operands: Vec<RowExpr>,
    pub place: Option<Place>,
    /// The number of nodes, counting a shared one each time that it appears.
    size: usize,
}

#[derive(Clone)]
pub enum RowOp {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Lazy(LazyOp),
    If,
    Is(Assertion),
    As(Assertion),
    /// `try first otherwise second`
    Otherwise,
    /// The second operand, unless the first raises. An inlined function still evaluates its arguments.
    Then,
    Call(Function),
    Field {
        name: Text,
        optional: bool,
    },
    /// A record with these names, whose fields are the operands and stay lazy.
    Record(Names),
    /// A list whose items are the operands, and stay lazy.
    List,
    Item {
        optional: bool,
    },
    /// `error operand`
    Raise,
    /// Code that only the interpreter can run, with the operands as its free variables.
    Interpret(Arc<Fragment>),
}

impl RowExpr {
    pub fn null() -> Self {
        Self::Constant(Lazy::default())
    }

    pub fn constant(value: impl Into<Value>) -> Self {
        Self::Constant(value.into().into())
    }

    pub fn apply(op: RowOp, operands: Vec<RowExpr>) -> Self {
        Self::apply_at(op, operands, None)
    }

    fn apply_at(op: RowOp, operands: Vec<RowExpr>, place: Option<Place>) -> Self {
        let size = operands.iter().fold(1, |size: usize, operand| size.saturating_add(operand.size()));
        Self::Apply(Arc::new(Apply { op, operands, place, size }))
    }

    /// The whole row, as a record.
    pub fn row(schema: &Schema) -> Self {
        Self::apply(RowOp::Record(schema.names().clone()), (0..schema.len()).map(Self::Column).collect())
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        if let Self::Apply(apply) = self { apply.size } else { 1 }
    }

    pub fn as_column(&self) -> Option<usize> {
        if let Self::Column(column) = self { Some(*column) } else { None }
    }

    /// The value of a constant that has been evaluated.
    pub fn as_value(&self) -> Option<&Value> {
        if let Self::Constant(constant) = self { constant.ready().map(Value::plain) } else { None }
    }

    pub fn parts(&self) -> Option<(&RowOp, &[RowExpr])> {
        if let Self::Apply(apply) = self { Some((&apply.op, &apply.operands)) } else { None }
    }

    /// The expression as the script has it, on one line.
    pub fn source_text(&self) -> Option<String> {
        let Self::Apply(apply) = self else { return None };
        Some(apply.place.as_ref()?.text().split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// Gives an expression that a library function built the place of that function's call.
    pub fn or_at(&self, origin: Option<&Origin>) -> Self {
        match (self, origin) {
            (Self::Apply(apply), Some(origin)) if apply.place.is_none() => {
                Self::apply_at(apply.op.clone(), apply.operands.clone(), Some(origin.place.clone()))
            }
            _ => self.clone(),
        }
    }

    /// Calls `visit` on this expression and on everything in it.
    pub fn visit(&self, visit: &mut dyn FnMut(&RowExpr)) {
        visit(self);
        if let Self::Apply(apply) = self {
            deep(|| apply.operands.iter().for_each(|operand| operand.visit(visit)));
        }
    }

    /// The columns that it reads, in order.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns = Vec::new();
        self.visit(&mut |expr| columns.extend(expr.as_column()));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// Replaces the outermost parts for which `replace` has an answer. What a `let` shared stays shared.
    pub fn rewrite(&self, replace: &mut dyn FnMut(&RowExpr) -> Option<RowExpr>) -> Self {
        self.rewrite_once(replace, &mut BTreeMap::new())
    }

    fn rewrite_once(
        &self,
        replace: &mut dyn FnMut(&RowExpr) -> Option<RowExpr>,
        shared: &mut BTreeMap<*const Apply, RowExpr>,
    ) -> Self {
        let Self::Apply(apply) = self else { return replace(self).unwrap_or_else(|| self.clone()) };
        if let Some(done) = shared.get(&Arc::as_ptr(apply)) {
            return done.clone();
        }
        let rewritten = replace(self).unwrap_or_else(|| {
            let operands =
                deep(|| apply.operands.iter().map(|operand| operand.rewrite_once(replace, shared)).collect());
            Self::apply_at(apply.op.clone(), operands, apply.place.clone())
        });
        if Arc::strong_count(apply) > 1 {
            shared.insert(Arc::as_ptr(apply), rewritten.clone());
        }
        rewritten
    }

    pub fn map_columns(&self, mut replace: impl FnMut(usize) -> RowExpr) -> Self {
        self.rewrite(&mut |expr| expr.as_column().map(&mut replace))
    }

    /// The operands of a chain of `and`, in order.
    pub fn conjuncts(&self) -> Vec<RowExpr> {
        let (mut pending, mut conjuncts) = (vec![self], Vec::new());
        while let Some(expr) = pending.pop() {
            match expr.parts() {
                Some((RowOp::Lazy(LazyOp::And), [left, right])) => pending.extend([right, left]),
                _ => conjuncts.push(expr.clone()),
            }
        }
        conjuncts
    }

    /// Raises the error of a constant that no row can avoid.
    pub(super) fn check_constants(&self) -> crate::Result<()> {
        match (self, self.parts()) {
            (Self::Constant(constant), _) => constant.get().map(drop),
            (_, Some((op, operands))) if op.is_strict() => deep(|| operands.iter().try_for_each(Self::check_constants)),
            _ => Ok(()),
        }
    }

    /// Evaluates the constants and takes the branches that they choose, so that a source sees plain values.
    pub(super) fn settled(&self) -> Self {
        self.rewrite(&mut |expr| match (expr, expr.parts()) {
            (Self::Constant(constant), _) => Some(Self::Constant(Lazy::from_result(constant.get()))),
            (_, Some((RowOp::Interpret(_), _))) => Some(expr.clone()),
            (_, Some((RowOp::If, [Self::Constant(condition), then, otherwise]))) => {
                Some(if condition.get().ok()?.as_logical().ok()? { then } else { otherwise }.settled())
            }
            (_, Some((RowOp::Then, [Self::Constant(first), second]))) => first.get().is_ok().then(|| second.settled()),
            (_, Some((RowOp::Lazy(op), [Self::Constant(left), _]))) => {
                let left = left.get().ok()?;
                ops::settled_by_left(*op, &left).ok()?.then(|| Self::constant(left))
            }
            _ => None,
        })
    }
}

impl Drop for Apply {
    fn drop(&mut self) {
        deep(|| self.operands.clear());
    }
}
