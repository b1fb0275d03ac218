//! Computes what is in a lazy position at once, if that cannot fail and costs less than putting it off.
//!
//! The state of a loop, such as `[i = [i] + 1]`, then needs no thunks.

use smallvec::SmallVec;

use super::scalar::Scalar;
use super::{Bindings, Body, Code, Frame, Lambda, Node, Op, Var};
use crate::{Function, Kind, Lazy, Names, Record, Value, ops};

/// A frame as some code sees it. Every recursion here is shallow, since it ends at any [`Op::Guard`].
pub(super) struct View<'v> {
    pub frame: &'v Frame<'v>,
    /// For a thunk's code: the slots of the frame that it knows as its captures.
    pub slots: Option<&'v [Var]>,
}

impl Frame<'_> {
    #[inline(always)]
    pub(super) fn at_once(&self, thunk: &Body) -> Option<Value> {
        match thunk.code.short_record() {
            Some((names, bindings)) => Some(self.inner_record(thunk, names, bindings).into()),
            None => View { frame: self, slots: Some(&thunk.captures) }.value(&thunk.code),
        }
    }

    #[inline(never)]
    fn inner_record(&self, thunk: &Body, names: &Names, bindings: &Bindings) -> Record {
        let mut captures: SmallVec<[Lazy; 4]> = SmallVec::new();
        thunk.captures.iter().for_each(|&var| captures.push(self.variable(var)));
        Frame::new(&captures, &[], self.this).record(names, bindings)
    }
}

impl Lambda {
    #[inline(always)]
    pub(crate) fn at_once(&self, this: &Function, captures: &[Lazy], arguments: &[Value]) -> Option<Value> {
        let (mut frame, code) = (Frame::new(captures, arguments, Some(this)), &self.body.code);
        match code.short_record() {
            _ if !self.takes_any(arguments.len()) => None,
            Some((names, bindings)) => Some(frame.record(names, bindings).into()),
            None => View { frame: &frame, slots: None }.value(code),
        }
    }
}

impl Code {
    /// Making one evaluates no field that could fail.
    #[inline(always)]
    fn short_record(&self) -> Option<(&Names, &Bindings)> {
        let Op::Record(names, bindings) = &self.op else { return None };
        (names.len() <= 8 && bindings.forward.is_empty()).then_some((names, bindings))
    }
}

impl<'v> View<'v> {
    #[inline(always)]
    fn value(&self, code: &'v Code) -> Option<Value> {
        match &code.op {
            Op::If([condition, then, otherwise]) => self.branch(condition, then, otherwise),
            Op::Binary(..) | Op::Lazy(..) | Op::Call(..) => self.computed(code).map(Scalar::value),
            _ => self.lent(code).cloned(),
        }
    }

    fn branch(&self, condition: &'v Code, then: &'v Code, otherwise: &'v Code) -> Option<Value> {
        self.value(if self.scalar(condition)?.holds()? { then } else { otherwise })
    }

    /// A value that is already somewhere.
    #[inline(always)]
    pub fn lent(&self, code: &'v Code) -> Option<&'v Value> {
        match (&code.op, self.slots) {
            (Op::Constant(constant), _) => constant.ready(),
            (Op::Variable(Var::Capture(at)), Some(slots)) => self.variable(slots[*at]),
            (Op::Variable(var), None) => self.variable(*var),
            (Op::Field { .. } | Op::Item { .. }, _) => self.member(code),
            _ => None,
        }
    }

    #[inline(always)]
    fn variable(&self, var: Var) -> Option<&'v Value> {
        match var {
            Var::Argument(at) => self.frame.arguments.get(at),
            Var::Capture(at) => self.frame.captures[at].ready(),
            Var::Local(at) => self.frame.locals[at].ready(),
            Var::This => None,
        }
    }

    fn member(&self, code: &'v Code) -> Option<&'v Value> {
        match &code.op {
            Op::Field { target, name, .. } if let Value::Record(record) = self.lent(target)? => {
                // A table is credited to the place that reaches it.
                record.cell(name)?.ready().filter(|value| !matches!(value, Value::Table(_)))
            }
            Op::Item { target, selector, .. } if let Value::List(list) = self.lent(target)? => {
                let at = self.scalar(selector)?.double().filter(|&at| at as usize as f64 == at)?;
                list.as_slice()?.get(at as usize)?.ready()
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn scalar(&self, code: &'v Code) -> Option<Scalar> {
        match &code.op {
            Op::Binary(..) | Op::Lazy(..) | Op::If(_) | Op::Call(..) => self.computed(code),
            _ => Scalar::of(self.lent(code)?),
        }
    }

    fn computed(&self, code: &'v Code) -> Option<Scalar> {
        match &code.op {
            Op::Binary(op, left, right) => self.scalar(left)?.binary(*op, self.scalar(right)?),
            Op::Lazy(op, left, right) => {
                let left = self.scalar(left).filter(|left| left.holds().is_some())?;
                let is_settled = ops::settled_by_left(*op, &left.value()).ok()?;
                if is_settled { Some(left) } else { self.scalar(right).filter(|right| right.holds().is_some()) }
            }
            Op::If([condition, then, otherwise]) => {
                self.scalar(if self.scalar(condition)?.holds()? { then } else { otherwise })
            }
            Op::Call(function, arguments) => self.arithmetic(function, arguments),
            _ => None,
        }
    }

    /// A call of a library function from numbers to a number, such as `Number.Mod`.
    fn arithmetic(&self, function: &'v Code, arguments: &'v [Node]) -> Option<Scalar> {
        let Value::Function(function) = self.lent(function)? else { return None };
        let (native, cx) = function.native().zip(function.context())?;
        if native.gives.kind != Some(Kind::Number) || native.gives.errors || native.volatile || native.outward {
            return None;
        }
        let first = self.scalar(arguments.first()?)?;
        let second = arguments.get(1).map_or(Some(first), |second| self.scalar(second))?;
        let values = std::mem::ManuallyDrop::new([first.value(), second.value()]);
        let result = native.call(cx, values.get(..arguments.len())?);
        let scalar = result.as_ref().ok().and_then(Scalar::of)?;
        std::mem::forget(result);
        Some(scalar)
    }
}
