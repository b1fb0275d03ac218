//! Evaluates resolved code.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use smallvec::SmallVec;

use super::at_once::View;
use super::scalar::Scalar;
use super::{Bindings, Body, Code, Deferred, Lambda, ListItem, Op, Var};
use crate::limits::guard;
use crate::value::{Callable, Knot};
use crate::{BinaryOp, Error, Function, Lazy, List, Names, Record, Result, Value, ops, record};

pub struct Frame<'a> {
    pub(super) captures: &'a [Lazy],
    pub(super) arguments: &'a [Value],
    pub(super) this: Option<&'a Function>,
    pub locals: Vec<Lazy>,
    /// The last result, when it is no [`Scalar`]. Whoever gets `None` from [`Frame::run`] takes it.
    held: ManuallyDrop<Result<Value>>,
}

impl Body {
    pub fn evaluate(&self, captures: &[Lazy]) -> Result<Value> {
        let _entered = self.watch.enter();
        Frame::new(captures, &[], None).evaluate(&self.code)
    }
}

impl<'a> Frame<'a> {
    #[inline(always)]
    pub fn new(captures: &'a [Lazy], arguments: &'a [Value], this: Option<&'a Function>) -> Self {
        Self { captures, arguments, this, locals: Vec::new(), held: ManuallyDrop::new(Ok(Value::Null)) }
    }

    #[inline(always)]
    pub fn evaluate(&mut self, code: &Code) -> Result<Value> {
        let got = self.run(code);
        self.take(got)
    }

    #[inline(always)]
    pub(super) fn take(&mut self, got: Option<Scalar>) -> Result<Value> {
        got.map_or_else(|| std::mem::replace(&mut *self.held, Ok(Value::Null)), |scalar| Ok(scalar.value()))
    }

    /// Hands on the result of `code`.
    #[inline(always)]
    pub(super) fn give(&mut self, code: &Code, result: Result<Value>) -> Option<Scalar> {
        let scalar = result.as_ref().ok().and_then(Scalar::of);
        match scalar {
            Some(_) => std::mem::forget(result),
            None => self.held = ManuallyDrop::new(result.map_err(|error| error.at(&code.place))),
        }
        scalar
    }

    #[inline(always)]
    pub(super) fn run(&mut self, code: &Code) -> Option<Scalar> {
        let leaf = match &code.op {
            Op::Constant(constant) => constant.ready(),
            Op::Variable(Var::Argument(at)) => self.arguments.get(*at),
            _ => None,
        };
        leaf.and_then(Scalar::of).or_else(|| self.compound(code))
    }

    /// The nodes that loops pass through. The rest are apart, to keep this stack frame small.
    fn compound(&mut self, code: &Code) -> Option<Scalar> {
        match &code.op {
            Op::If([condition, then, otherwise]) => {
                let got = self.run(condition);
                let holds = got.and_then(Scalar::holds).or_else(|| self.unusual_condition(condition, got))?;
                self.run(if holds { then } else { otherwise })
            }
            Op::Binary(op, left, right) => {
                let Some(left) = self.run(left) else { return self.binary(code, *op, None, Err(right)) };
                let right = self.run(right);
                right
                    .and_then(|right| left.binary(*op, right))
                    .or_else(|| self.binary(code, *op, Some(left), Ok(right)))
            }
            Op::Call(function, arguments) => self.call(code, function, arguments),
            Op::Record(names, bindings) => {
                self.held = ManuallyDrop::new(Ok(self.record(names, bindings).into()));
                None
            }
            _ => self.lent_or_other(code),
        }
    }

    #[cold]
    fn unusual_condition(&mut self, condition: &Code, got: Option<Scalar>) -> Option<bool> {
        let holds = self.take(got).and_then(|value| value.as_logical());
        self.give(condition, holds.map(Value::Logical))?.holds()
    }

    /// `right` is what it gave, or else its code.
    #[inline(never)]
    fn binary(
        &mut self,
        code: &Code,
        op: BinaryOp,
        left: Option<Scalar>,
        right: std::result::Result<Option<Scalar>, &Code>,
    ) -> Option<Scalar> {
        let result = self.take(left).and_then(|left| {
            let right = right.unwrap_or_else(|right| self.run(right));
            ops::binary(op, &left, &self.take(right)?)
        });
        self.give(code, result)
    }

    #[inline(never)]
    fn lent_or_other(&mut self, code: &Code) -> Option<Scalar> {
        let result = match (View { frame: self, slots: None }).lent(code) {
            Some(value) if let Some(scalar) = Scalar::of(value) => return Some(scalar),
            Some(value) => Ok(value.clone()),
            None => self.usual(code),
        };
        self.give(code, result)
    }

    #[inline(always)]
    fn usual(&mut self, code: &Code) -> Result<Value> {
        match &code.op {
            Op::Constant(constant) => constant.get(),
            Op::Variable(Var::Local(at)) => self.locals[*at].get(),
            Op::Variable(Var::Capture(at)) => self.captures[*at].get(),
            Op::Variable(var) => self.variable(*var).into_value(),
            Op::Field { target, name, optional } => {
                let value = match (View { frame: self, slots: None }).lent(target) {
                    Some(target) => ops::field(target, name, *optional),
                    None => ops::field(&self.evaluate(target)?, name, *optional),
                };
                if let Ok(Value::Table(table)) = &value {
                    table.set_origin("navigation", &code.place);
                }
                value
            }
            Op::Let(bindings, body) => {
                let base = self.bind(bindings);
                let result = self.evaluate(body);
                self.locals.truncate(base);
                result
            }
            Op::Guard(inner) => guard(|| self.evaluate(inner)),
            _ => self.other(code),
        }
    }

    #[inline(never)]
    fn other(&mut self, code: &Code) -> Result<Value> {
        match &code.op {
            Op::List(items) => self.list(items).map(Value::List),
            Op::Function(lambda) => Ok(self.closure(lambda)),
            Op::Projection { target, names, optional } => {
                let value = ops::projection(&self.evaluate(target)?, names, *optional);
                if let Ok(Value::Table(table)) = &value {
                    table.set_origin("projection", &code.place);
                }
                value
            }
            Op::Item { target, selector, optional } => {
                ops::item(&self.evaluate(target)?, &self.evaluate(selector)?, *optional)
            }
            Op::Unary(op, operand) => ops::unary(*op, &self.evaluate(operand)?),
            Op::Lazy(op, left, right) => ops::lazy(*op, self.evaluate(left)?, || self.evaluate(right)),
            Op::Is(value, assertion) => Ok(assertion.admits(self.evaluate(value)?.kind()).into()),
            Op::As(value, assertion) => self.evaluate(value).and_then(|value| value.assert(*assertion).map(|()| value)),
            Op::Error(value) => Err(Error::raised(&self.evaluate(value)?)),
            Op::Try(body) => outcome(self.evaluate(body)),
            Op::Otherwise(body, default) => {
                self.evaluate(body).or_else(|error| error.catch().and_then(|_| self.evaluate(default)))
            }
            Op::Catch(body, handler) => self.evaluate(body).or_else(|error| self.handle(error, handler)),
            Op::Type(template, parts) => {
                let parts =
                    parts.iter().map(|part| self.evaluate(part)?.as_type().map_err(|error| error.at(&part.place)));
                Ok(template.fill(parts.collect::<Result<_>>()?)?.into())
            }
            _ => self.evaluate(code),
        }
    }

    fn handle(&mut self, error: Error, handler: &Code) -> Result<Value> {
        let caught = [Record::from(error.clone().catch()?).into()];
        let handler = self.evaluate(handler)?;
        let handler = handler.as_function()?;
        handler.call(&caught[..handler.signature().parameters.len()]).map_err(|raised| raised.or_as_rethrown(error))
    }

    fn list(&mut self, items: &[ListItem]) -> Result<List> {
        let (mut before, mut run): (Option<List>, _) = (None, Vec::with_capacity(items.len()));
        let join = |before: Option<List>, next: List| before.map_or(Ok(next.clone()), |before| before.concat(&next));
        for item in items {
            match item {
                ListItem::One(deferred) => run.push(self.defer(deferred)),
                ListItem::Range(first, last) => {
                    if !run.is_empty() {
                        before = Some(join(before, List::new(std::mem::take(&mut run)))?);
                    }
                    before = Some(join(before, ops::range(&self.evaluate(first)?, &self.evaluate(last)?)?)?);
                }
            }
        }
        match before {
            Some(before) if run.is_empty() => Ok(before),
            Some(before) => before.concat(&List::new(run)),
            None => Ok(List::new(run)),
        }
    }

    #[inline(never)]
    pub(super) fn record(&mut self, names: &Names, bindings: &Bindings) -> Record {
        if bindings.are_apart && names.len() <= 3 {
            let mut cells = [const { Lazy::NULL }; 3];
            for (cell, value) in cells.iter_mut().zip(&bindings.values) {
                std::mem::forget(std::mem::replace(cell, self.defer(value)));
            }
            return Record::of_cells(names.clone(), SmallVec::from_buf_and_len(cells, names.len()));
        }
        let base = self.bind(bindings);
        Record::new(
            names.clone(),
            if base == 0 { std::mem::take(&mut self.locals) } else { self.locals.split_off(base) },
        )
    }

    /// Pushes the bindings onto the locals, and returns where they start.
    fn bind(&mut self, bindings: &Bindings) -> usize {
        let base = self.locals.len();
        if bindings.forward.is_empty() {
            self.locals.reserve_exact(bindings.values.len());
            for value in &bindings.values {
                let value = self.defer(value);
                self.locals.push(value);
            }
            return base;
        }
        self.locals.resize(base + bindings.values.len(), Lazy::default());
        let knots: Vec<Arc<Knot>> = bindings.forward.iter().map(|_| Knot::new()).collect();
        for (knot, &at) in knots.iter().zip(&bindings.forward) {
            self.locals[base + at] = knot.lazy();
        }
        for (at, value) in bindings.values.iter().enumerate() {
            self.locals[base + at] = self.defer(value);
        }
        for (knot, &at) in knots.iter().zip(&bindings.forward) {
            knot.tie(self.locals[base + at].clone());
            if let Some(cx) = &bindings.cyclic {
                cx.ties().add(knot);
                knot.set_cyclic(cx.ties());
            }
        }
        base
    }

    #[inline(always)]
    fn defer(&self, deferred: &Deferred) -> Lazy {
        match deferred {
            Deferred::Constant(constant) => constant.clone(),
            Deferred::Variable(var) => self.variable(*var),
            Deferred::Function(lambda) => self.closure(lambda).into(),
            Deferred::Thunk(body) => match self.this.and_then(|_| self.at_once(body)) {
                Some(value) => value.into(),
                None => Lazy::code(body.clone(), self.capture(body)),
            },
        }
    }

    fn closure(&self, lambda: &Arc<Lambda>) -> Value {
        Function::of(Callable::Closure(lambda.clone(), self.capture(&lambda.body))).into()
    }

    fn capture(&self, body: &Body) -> Box<[Lazy]> {
        body.captures.iter().map(|&var| self.variable(var)).collect()
    }

    #[inline(always)]
    pub(super) fn variable(&self, var: Var) -> Lazy {
        match var {
            Var::Argument(at) if let Some(scalar) = self.arguments.get(at).and_then(Scalar::of) => {
                scalar.value().into()
            }
            Var::Argument(at) => self.arguments.get(at).cloned().into(),
            Var::Local(at) => self.locals[at].clone(),
            Var::Capture(at) => self.captures[at].clone(),
            Var::This => self.this.cloned().into(),
        }
    }
}

/// What a `try` with no handler gives.
fn outcome(result: Result<Value>) -> Result<Value> {
    Ok(Value::Record(match result {
        Ok(value) => record!["HasError" => false, "Value" => value],
        Err(error) => record!["HasError" => true, "Error" => Record::from(error.catch()?)],
    }))
}
