//! Computes what is in a lazy position at once, if that cannot fail and costs less than putting it off.
//!
//! The state of a loop, such as `[i = [i] + 1]`, then needs no thunks.

use std::borrow::Cow;

use super::{Code, Frame, Op, Var};
use crate::{BinaryOp, Value, ops};

impl Frame<'_> {
    /// `captures` are the slots of this frame that `code` knows as its captures.
    #[inline]
    pub(super) fn at_once(&self, code: &Code, captures: &[Var]) -> Option<Value> {
        self.known(code, captures).map(Cow::into_owned)
    }

    /// The recursion is shallow, since it ends at any [`Op::Guard`].
    fn known<'v>(&'v self, code: &'v Code, captures: &[Var]) -> Option<Cow<'v, Value>> {
        let borrowed = |code: &'v Code| match self.known(code, captures)? {
            Cow::Borrowed(value) => Some(value),
            Cow::Owned(_) => None,
        };
        let number = |code: &'v Code| self.known(code, captures).filter(|value| matches!(**value, Value::Number(_)));
        Some(Cow::Borrowed(match &code.op {
            Op::Constant(constant) => constant.ready()?,
            Op::Variable(Var::Capture(at)) => match captures[*at] {
                Var::Argument(at) => self.arguments.get(at)?,
                Var::Capture(at) => self.captures[at].ready()?,
                Var::Local(at) => self.locals[at].ready()?,
                Var::This => return None,
            },
            Op::Field { target, name, .. } => match borrowed(target)? {
                // A table is credited to the place that reaches it.
                Value::Record(record) => {
                    record.cell(name)?.ready().filter(|value| !matches!(value, Value::Table(_)))?
                }
                _ => return None,
            },
            Op::Item { target, selector, .. } => match (borrowed(target)?, &*number(selector)?) {
                (Value::List(list), Value::Number(at)) => {
                    list.as_slice()?.get(usize::try_from(at.to_i64()?).ok()?)?.ready()?
                }
                _ => return None,
            },
            Op::Binary(op, left, right) if !matches!(op, BinaryOp::Concat | BinaryOp::Meta) => {
                return ops::binary(*op, &*number(left)?, &*number(right)?).ok().map(Cow::Owned);
            }
            Op::If([condition, then, otherwise]) => match *self.known(condition, captures)? {
                Value::Logical(holds) => return self.known(if holds { then } else { otherwise }, captures),
                _ => return None,
            },
            _ => return None,
        }))
    }
}
