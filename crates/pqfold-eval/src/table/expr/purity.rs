//! Which expressions can be computed twice, or for rows that do not need them, at a small cost and to no other effect.

use super::specialize::Specializer;
use super::{Apply, RowExpr, RowOp};
use crate::native::OnColumn;
use crate::{Context, Kind, Parameter};

impl RowExpr {
    pub fn is_pure(&self, cx: &Context) -> bool {
        Specializer::new(cx).is_pure(self)
    }
}

impl Apply {
    /// As [`RowExpr::is_pure`], given its operands.
    pub fn is_pure(&self, cx: &Context) -> bool {
        Specializer::new(cx).is_pure_operation(self)
    }
}

impl Specializer {
    fn is_pure(&mut self, expr: &RowExpr) -> bool {
        let mut pure = true;
        expr.visit(&mut |expr| {
            if let RowExpr::Apply(apply) = expr {
                pure = pure && self.is_pure_operation(apply);
            }
        });
        pure
    }

    /// A list that comes of the row is taken to be short, and any other to be long.
    pub(super) fn is_pure_operation(&mut self, apply: &Apply) -> bool {
        let function = match &apply.op {
            RowOp::Interpret(_) => return false,
            RowOp::Item { .. } => return !apply.operands[0].is_constant(),
            RowOp::Call(function) => function,
            _ => return true,
        };
        let Some(native) = function.native().filter(|native| !native.volatile && !native.outward) else {
            return function.tag::<OnColumn>().is_some();
        };
        let is_light = |(parameter, argument): (&Parameter, &RowExpr)| match (parameter.assertion.kind, argument) {
            (Kind::Function, RowExpr::Constant(given)) => given.get().is_ok_and(|given| {
                let Ok(given) = given.as_function() else { return true };
                let call = self.call(given, vec![RowExpr::Column(0); given.signature().required()], None);
                self.is_pure(&call)
            }),
            (Kind::List, RowExpr::Constant(_)) => parameter.optional,
            (kind, _) => !matches!(kind, Kind::Table | Kind::Function),
        };
        let runs_scripts = native
            .signature
            .parameters
            .iter()
            .any(|parameter| parameter.assertion.kind == Kind::Function && !parameter.optional);
        (!runs_scripts || matches!(native.name, "List.Transform" | "List.Select"))
            && native.signature.parameters.iter().zip(&apply.operands).all(is_light)
    }
}
