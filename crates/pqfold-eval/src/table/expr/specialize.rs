//! Partial evaluation: turns a call of an M function into a row expression.
//!
//! `let` and the user's functions are inlined, whatever does not depend on the row becomes a lazy constant, and
//! what has no row form is left to the interpreter, with just the columns that it reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::{Fragment, RowExpr, RowOp, RowScope};
use crate::code::{Bindings, Code, Deferred, Lambda, ListItem, Node, Op, Var};
use crate::limits::deep;
use crate::value::Callable;
use crate::{Assertion, Context, Error, Function, Kind, Lazy, Names, Place, Text};

/// The most nodes in one expression. Inlining copies its arguments, so without a limit it could grow exponentially.
const LARGEST: usize = 4096;
const LONGEST_LITERAL: usize = 64;

impl RowExpr {
    /// `function(arguments…)`.
    pub fn call(cx: &Context, function: &Function, arguments: Vec<RowExpr>) -> Self {
        Specializer::new(cx).call(function, arguments, None)
    }

    pub(super) fn is_constant(&self) -> bool {
        matches!(self, Self::Constant(_))
    }
}

pub(super) struct Specializer {
    /// Whether code that we cannot see into might differ from row to row without reading the row.
    volatile: bool,
    fuel: usize,
    inlining: Vec<*const Lambda>,
}

/// A frame whose slots hold expressions.
#[derive(Default)]
struct Slots {
    captures: Vec<RowExpr>,
    arguments: Vec<RowExpr>,
    locals: Vec<RowExpr>,
    this: Option<Function>,
}

impl Slots {
    fn get(&self, var: Var) -> RowExpr {
        match var {
            Var::Argument(at) => self.arguments.get(at).cloned().unwrap_or_else(RowExpr::null),
            Var::Local(at) => self.locals[at].clone(),
            Var::Capture(at) => self.captures[at].clone(),
            Var::This => RowExpr::constant(self.this.clone()),
        }
    }
}

impl Specializer {
    pub fn new(cx: &Context) -> Self {
        Self { volatile: cx.has_volatile(), fuel: 4 * LARGEST, inlining: Vec::new() }
    }

    /// Whether it is small, and evaluates nothing costly or changeable twice.
    fn is_worth_inlining(&mut self, expr: &RowExpr) -> bool {
        let (mut seen, mut repeats) = (BTreeSet::new(), false);
        if expr.size() > LARGEST {
            return false;
        }
        expr.visit(&mut |expr| {
            if let RowExpr::Apply(apply) = expr
                && Arc::strong_count(apply) > 1
                && !seen.insert(Arc::as_ptr(apply))
            {
                repeats = repeats || !self.is_pure_operation(apply);
            }
        });
        !repeats
    }

    /// Makes a constant of an operation on constants.
    fn apply(&self, op: RowOp, operands: Vec<RowExpr>, place: Option<&Place>) -> RowExpr {
        let may_change = self.volatile
            && match &op {
                RowOp::Interpret(_) => true,
                RowOp::Call(function) => function.native().is_none_or(|native| {
                    native.volatile
                        || native
                            .signature
                            .parameters
                            .iter()
                            .take(operands.len())
                            .any(|p| p.assertion.kind == Kind::Function)
                }),
                _ => false,
            };
        let is_constant = !may_change && operands.iter().all(RowExpr::is_constant);
        let expr = RowExpr::apply_at(op, operands, place.cloned());
        if is_constant { RowExpr::Constant(Lazy::new(move || expr.evaluate(&mut RowScope::new(&[])))) } else { expr }
    }

    pub fn call(&mut self, function: &Function, arguments: Vec<RowExpr>, place: Option<&Place>) -> RowExpr {
        let inlined = match function.callable() {
            Callable::Closure(lambda, captures)
                if !arguments.iter().all(RowExpr::is_constant)
                    && !self.inlining.contains(&Arc::as_ptr(lambda))
                    && lambda.signature.check_count(arguments.len()).is_ok() =>
            {
                self.inline(function, lambda, captures, &arguments)
            }
            _ => None,
        };
        inlined.unwrap_or_else(|| self.apply(RowOp::Call(function.clone()), arguments, place))
    }

    fn inline(
        &mut self,
        function: &Function,
        lambda: &Arc<Lambda>,
        captures: &[Lazy],
        arguments: &[RowExpr],
    ) -> Option<RowExpr> {
        let captures = captures.iter().cloned().map(RowExpr::Constant).collect();
        let mut slots =
            Slots { captures, arguments: arguments.to_vec(), locals: Vec::new(), this: Some(function.clone()) };
        let code = &lambda.body.code;
        self.inlining.push(Arc::as_ptr(lambda));
        let body = self.expression(code, &mut slots);
        let inlined = [Some(body), None].into_iter().find_map(|body| {
            let checked = self.checked(body.unwrap_or_else(|| self.fragment(code, &slots)), lambda, arguments);
            self.is_worth_inlining(&checked).then_some(checked)
        });
        self.inlining.pop();
        inlined
    }

    /// `body`, after what a call does first and before what it does last.
    fn checked(&self, body: RowExpr, lambda: &Lambda, arguments: &[RowExpr]) -> RowExpr {
        let asserted = |expr: RowExpr, assertion: Assertion| match assertion.kind {
            Kind::Any => expr,
            _ => self.apply(RowOp::As(assertion), vec![expr], Some(&lambda.body.code.place)),
        };
        // All the arguments are evaluated before any is checked against its parameter's type.
        let evaluated = arguments.iter().filter(|argument| !never_raises(argument)).cloned();
        let typed = arguments.iter().zip(lambda.signature.parameters.iter()).filter(|(argument, parameter)| {
            let is_record = matches!(argument.parts(), Some((RowOp::Record(_), _)));
            parameter.assertion.kind != Kind::Any && !(is_record && parameter.assertion.admits(Kind::Record))
        });
        let first = evaluated.chain(typed.map(|(argument, parameter)| asserted(argument.clone(), parameter.assertion)));
        first.rfold(asserted(body, lambda.signature.returns), |rest, first| {
            self.apply(RowOp::Then, vec![first, rest], None)
        })
    }

    fn expression(&mut self, code: &Node, slots: &mut Slots) -> RowExpr {
        self.fuel = self.fuel.saturating_sub(1);
        let structured = (self.fuel > 0).then(|| deep(|| self.structured(code, slots))).flatten();
        structured.unwrap_or_else(|| self.fragment(code, slots))
    }

    fn structured(&mut self, code: &Code, slots: &mut Slots) -> Option<RowExpr> {
        let (op, operands): (RowOp, Vec<&Node>) = match &code.op {
            Op::Constant(constant) => return Some(RowExpr::Constant(constant.clone())),
            Op::Variable(var) => return Some(slots.get(*var)),
            Op::Guard(inner) => return Some(self.expression(inner, slots)),
            Op::Let(bindings, body) => return self.bind(bindings, slots, |this, slots| this.expression(body, slots)),
            Op::Record(names, bindings) if bindings.values.len() <= LONGEST_LITERAL && reads_row(code, slots) => {
                let base = slots.locals.len();
                return self.bind(bindings, slots, |this, slots| {
                    this.apply(RowOp::Record(names.clone()), slots.locals[base..].to_vec(), Some(&code.place))
                });
            }
            Op::List(items) if items.len() <= LONGEST_LITERAL && reads_row(code, slots) => {
                let item = |item: &ListItem| {
                    if let ListItem::One(one) = item { Some(self.deferred(one, slots)) } else { None }
                };
                let items = items.iter().map(item).collect::<Option<_>>()?;
                return Some(self.apply(RowOp::List, items, Some(&code.place)));
            }
            Op::Item { target, selector, optional } => (RowOp::Item { optional: *optional }, vec![target, selector]),
            Op::Error(value) => (RowOp::Raise, vec![value]),
            Op::Field { target, name, optional } => {
                let target = self.expression(target, slots);
                return Some(self.field(target, name, *optional, &code.place));
            }
            Op::Call(function, arguments) => {
                let RowExpr::Constant(function) = self.expression(function, slots) else { return None };
                let function = function.get().ok()?.as_function().ok()?.clone();
                let arguments = arguments.iter().map(|argument| self.expression(argument, slots)).collect();
                return Some(self.call(&function, arguments, Some(&code.place)));
            }
            Op::If(parts) => (RowOp::If, parts.iter().collect()),
            Op::Unary(op, operand) => (RowOp::Unary(*op), vec![operand]),
            Op::Binary(op, left, right) => (RowOp::Binary(*op), vec![left, right]),
            Op::Lazy(op, left, right) => (RowOp::Lazy(*op), vec![left, right]),
            Op::Is(value, assertion) => (RowOp::Is(*assertion), vec![value]),
            Op::As(value, assertion) => (RowOp::As(*assertion), vec![value]),
            Op::Otherwise(body, default) => (RowOp::Otherwise, vec![body, default]),
            _ => return None,
        };
        let operands = operands.into_iter().map(|operand| self.expression(operand, slots)).collect();
        Some(self.apply(op, operands, Some(&code.place)))
    }

    fn field(&self, target: RowExpr, name: &Text, optional: bool, place: &Place) -> RowExpr {
        let Some((RowOp::Record(names), fields)) = target.parts() else {
            return self.apply(RowOp::Field { name: name.clone(), optional }, vec![target], Some(place));
        };
        match names.position(name) {
            Some(at) => fields[at].clone(),
            None if optional => RowExpr::null(),
            None => RowExpr::Constant(Lazy::error(Error::missing_field(name, names).at(place))),
        }
    }

    fn bind(
        &mut self,
        bindings: &Bindings,
        slots: &mut Slots,
        body: impl FnOnce(&mut Self, &mut Slots) -> RowExpr,
    ) -> Option<RowExpr> {
        if !bindings.forward.is_empty() {
            return None;
        }
        let base = slots.locals.len();
        for value in &bindings.values {
            let value = self.deferred(value, slots);
            slots.locals.push(value);
        }
        let result = body(self, slots);
        slots.locals.truncate(base);
        self.is_worth_inlining(&result).then_some(result)
    }

    fn deferred(&mut self, value: &Deferred, slots: &Slots) -> RowExpr {
        match value {
            Deferred::Constant(constant) => RowExpr::Constant(constant.clone()),
            Deferred::Variable(var) => slots.get(*var),
            Deferred::Thunk(body) => {
                let captures = body.captures.iter().map(|&var| slots.get(var)).collect();
                self.expression(&body.code, &mut Slots { captures, ..Slots::default() })
            }
            Deferred::Function(lambda) => {
                let code = Code { op: Op::Function(lambda.clone()), place: lambda.body.code.place.clone() };
                self.fragment(&Arc::new(code), slots)
            }
        }
    }

    /// Leaves `code` to the interpreter.
    fn fragment(&self, code: &Node, slots: &Slots) -> RowExpr {
        // For each free variable, the fields that are read from it; `None` once it is used whole.
        let mut uses: IndexMap<Var, Option<IndexSet<Text>>> = IndexMap::new();
        code.visit_uses(&mut |var, name| {
            if !matches!(var, Var::Local(at) if at >= slots.locals.len()) {
                match (uses.entry(var).or_insert_with(|| Some(IndexSet::new())), name) {
                    (Some(names), Some(name)) => _ = names.insert(name.clone()),
                    (names, _) => *names = None,
                }
            }
        });
        let operands = uses.iter().map(|(&var, names)| narrowed(slots.get(var), names.as_ref())).collect();
        let fragment = Fragment { code: code.clone(), inputs: uses.into_keys().collect(), locals: slots.locals.len() };
        self.apply(RowOp::Interpret(Arc::new(fragment)), operands, Some(&code.place))
    }
}

/// A literal that does not is left whole, as one constant.
fn reads_row(code: &Code, slots: &Slots) -> bool {
    let mut reads = false;
    code.visit_uses(&mut |var, _| {
        reads |= !matches!(var, Var::Local(at) if at >= slots.locals.len()) && !slots.get(var).is_constant();
    });
    reads
}

fn never_raises(expr: &RowExpr) -> bool {
    expr.as_value().is_some() || matches!(expr.parts(), Some((RowOp::Record(_), _)))
}

/// A record cut down to the fields that are read. If one is missing it stays whole, for the error's hint.
fn narrowed(expr: RowExpr, read: Option<&IndexSet<Text>>) -> RowExpr {
    let (Some((RowOp::Record(names), fields)), Some(read)) = (expr.parts(), read) else { return expr };
    match read.iter().map(|name| Some(fields[names.position(name)?].clone())).collect() {
        Some(fields) => RowExpr::apply(RowOp::Record(Names::new(read.iter().cloned().collect())), fields),
        None => expr,
    }
}
