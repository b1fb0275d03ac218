//! Calls of functions. One from a closure to another that declares no types goes straight from frame to frame.

use std::mem::ManuallyDrop;

use smallvec::SmallVec;

use super::scalar::Scalar;
use super::{Code, Frame, Lambda, Node, Op, Var};
use crate::limits::has_room;
use crate::value::Callable;
use crate::{Function, Lazy, Result, Value};

impl Lambda {
    /// Whether a call with that many arguments needs no check, of them or of its result.
    #[inline(always)]
    pub(super) fn takes_any(&self, count: usize) -> bool {
        self.is_untyped && count == self.signature.parameters.len()
    }

    #[inline]
    pub fn call(&self, this: &Function, captures: &[Lazy], arguments: &[Value]) -> Result<Value> {
        let _entered = self.body.watch.enter();
        if self.takes_any(arguments.len()) {
            return Frame::new(captures, arguments, Some(this)).evaluate(&self.body.code);
        }
        self.signature.check(arguments)?;
        let result = Frame::new(captures, arguments, Some(this)).evaluate(&self.body.code)?;
        result.assert(self.signature.returns).map_err(|error| error.at(&self.body.code.place))?;
        Ok(result)
    }
}

impl Frame<'_> {
    #[inline(never)]
    pub(super) fn call(&mut self, code: &Code, function: &Code, arguments: &[Node]) -> Option<Scalar> {
        let (this, captures, computed) = (self.this, self.captures, &mut None);
        let function = match &function.op {
            Op::Variable(Var::This) if let Some(this) = this => this,
            Op::Variable(Var::Capture(at)) if let Some(Value::Function(function)) = captures[*at].ready() => function,
            Op::Constant(constant) if let Some(Value::Function(function)) = constant.ready() => function,
            _ => match self.evaluate(function).and_then(|function| function.as_function().cloned()) {
                Ok(function) => computed.insert(function),
                Err(error) => return self.give(code, Err(error)),
            },
        };
        const FEW: usize = 3;
        if arguments.len() > FEW {
            return self.call_with_many(code, function, arguments);
        }
        // Scalars need no dropping, and most arguments in a tight loop are scalars.
        let (mut values, mut are_scalars) = (ManuallyDrop::new([const { Value::Null }; FEW]), true);
        let got = 'call: {
            for (value, argument) in values.iter_mut().zip(arguments) {
                let got = self.run(argument);
                are_scalars &= got.is_some();
                match self.take(got) {
                    Ok(given) => std::mem::forget(std::mem::replace(value, given)),
                    failed => break 'call self.give(code, failed),
                }
            }
            self.enter(code, function, &values[..arguments.len()])
        };
        if !are_scalars {
            drop(ManuallyDrop::into_inner(values));
        }
        got
    }

    #[inline(never)]
    fn call_with_many(&mut self, code: &Code, function: &Function, arguments: &[Node]) -> Option<Scalar> {
        match arguments.iter().map(|argument| self.evaluate(argument)).collect::<Result<SmallVec<[Value; 6]>>>() {
            Ok(values) => self.enter(code, function, &values),
            Err(error) => self.give(code, Err(error)),
        }
    }

    #[inline(always)]
    fn enter(&mut self, code: &Code, function: &Function, arguments: &[Value]) -> Option<Scalar> {
        match function.callable() {
            Callable::Closure(lambda, captures) if lambda.takes_any(arguments.len()) && has_room() => {
                let _entered = lambda.body.watch.enter();
                let mut frame = Frame::new(captures, arguments, Some(function));
                frame.run(&lambda.body.code).or_else(|| self.give(code, frame.take(None)))
            }
            _ => self.enter_with_checks(code, function, arguments),
        }
    }

    #[inline(never)]
    fn enter_with_checks(&mut self, code: &Code, function: &Function, arguments: &[Value]) -> Option<Scalar> {
        let result = function.call(arguments);
        if let (Ok(Value::Table(table)), Some(native)) = (&result, function.native()) {
            table.set_origin(native.name, &code.place);
        }
        self.give(code, result)
    }
}
