//! Evaluates resolved code.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Bindings, Body, Code, Deferred, Lambda, ListItem, Node, Op, Var};
use crate::limits::guard;
use crate::value::{Callable, Knot};
use crate::{Error, Function, Lazy, List, Record, Result, Value, ops, record};

pub struct Frame<'a> {
    pub captures: &'a [Lazy],
    pub arguments: &'a [Value],
    pub this: Option<&'a Function>,
    pub locals: Vec<Lazy>,
}

impl Body {
    pub fn evaluate(&self, captures: &[Lazy]) -> Result<Value> {
        let _entered = self.watch.enter();
        Frame { captures, arguments: &[], this: None, locals: Vec::new() }.evaluate(&self.code)
    }
}

impl Lambda {
    #[inline]
    pub fn call(&self, this: &Function, captures: &[Lazy], arguments: &[Value]) -> Result<Value> {
        let _entered = self.body.watch.enter();
        self.signature.check(arguments)?;
        let result = Frame { captures, arguments, this: Some(this), locals: Vec::new() }.evaluate(&self.body.code)?;
        result.assert(self.signature.returns).map_err(|error| error.at(&self.body.code.place))?;
        Ok(result)
    }
}

impl Frame<'_> {
    #[inline]
    pub fn evaluate(&mut self, code: &Code) -> Result<Value> {
        match &code.op {
            Op::Constant(constant) => constant.get(),
            Op::Variable(Var::Argument(at)) => Ok(self.arguments.get(*at).cloned().unwrap_or_default()),
            Op::Variable(Var::Local(at)) => self.locals[*at].get(),
            Op::Variable(Var::Capture(at)) => self.captures[*at].get(),
            _ => self.compound(code),
        }
        .map_err(|error| error.at(&code.place))
    }

    /// The nodes that recursion passes through. The rest are apart, to keep this stack frame small.
    fn compound(&mut self, code: &Code) -> Result<Value> {
        match &code.op {
            Op::If([condition, then, otherwise]) => {
                let holds = self.evaluate(condition)?.as_logical().map_err(|error| error.at(&condition.place))?;
                self.evaluate(if holds { then } else { otherwise })
            }
            Op::Binary(op, left, right) => ops::binary(*op, &self.evaluate(left)?, &self.evaluate(right)?),
            Op::Call(function, arguments) => self.call(code, function, arguments),
            Op::Field { target, name, optional } => {
                let value = match target.op {
                    Op::Variable(Var::Argument(at)) if let Some(row) = self.arguments.get(at) => {
                        ops::field(row, name, *optional)
                    }
                    _ => ops::field(&self.evaluate(target)?, name, *optional),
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
            Op::Variable(var) => self.variable(*var).into_value(),
            _ => self.other(code),
        }
    }

    #[inline(never)]
    fn other(&mut self, code: &Code) -> Result<Value> {
        match &code.op {
            Op::List(items) => self.list(items).map(Value::List),
            Op::Record(names, bindings) => {
                let base = self.bind(bindings);
                let cells = if base == 0 { std::mem::take(&mut self.locals) } else { self.locals.split_off(base) };
                Ok(Record::new(names.clone(), cells).into())
            }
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

    fn call(&mut self, code: &Code, function: &Code, arguments: &[Node]) -> Result<Value> {
        let mut values: SmallVec<[Value; 4]> = SmallVec::new();
        let function = self.evaluate(function)?;
        let function = function.as_function()?;
        for argument in arguments {
            values.push(self.evaluate(argument)?);
        }
        let result = function.call(&values);
        if let (Ok(Value::Table(table)), Some(native)) = (&result, function.native()) {
            table.set_origin(native.name, &code.place);
        }
        result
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

    /// Pushes the bindings onto the locals, and returns where they start.
    fn bind(&mut self, bindings: &Bindings) -> usize {
        let base = self.locals.len();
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

    fn defer(&self, deferred: &Deferred) -> Lazy {
        match deferred {
            Deferred::Constant(constant) => constant.clone(),
            Deferred::Variable(var) => self.variable(*var),
            Deferred::Function(lambda) => self.closure(lambda).into(),
            Deferred::Thunk(body) => match self.this.and_then(|_| self.at_once(&body.code, &body.captures)) {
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

    #[inline]
    fn variable(&self, var: Var) -> Lazy {
        match var {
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
