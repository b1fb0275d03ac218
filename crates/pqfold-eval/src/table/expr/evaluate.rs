//! Evaluates a row expression for one row.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Apply, RowExpr, RowOp};
use crate::code::{Frame, Node, Var};
use crate::limits::guard;
use crate::{Error, Lazy, List, Record, Result, Value, ops};

/// A piece of a function, cut out to run on its own.
pub struct Fragment {
    pub(super) code: Node,
    /// The slots that it reads, one per operand.
    pub(super) inputs: Vec<Var>,
    /// How many locals the frame had where the piece stood.
    pub(super) locals: usize,
}

pub struct RowScope<'r> {
    row: &'r [Lazy],
    /// One copy of the row, for all the lazy cells that are computed from it.
    shared: Option<Arc<[Lazy]>>,
}

impl<'r> RowScope<'r> {
    pub fn new(row: &'r [Lazy]) -> Self {
        Self { row, shared: None }
    }
}

impl RowExpr {
    #[inline]
    pub fn evaluate(&self, scope: &mut RowScope) -> Result<Value> {
        match self {
            Self::Column(column) => scope.row[*column].get(),
            Self::Constant(constant) => constant.get(),
            Self::Apply(apply) => guard(|| apply.evaluate(scope)).map_err(|error| apply.locate(error)),
        }
    }

    /// The cell that this expression gives, not yet evaluated.
    pub fn defer(&self, scope: &mut RowScope) -> Lazy {
        match self {
            Self::Column(column) => scope.row[*column].clone(),
            Self::Constant(constant) => constant.clone(),
            Self::Apply(apply) if matches!(apply.op, RowOp::Record(_)) => Lazy::from_result(self.evaluate(scope)),
            Self::Apply(_) => {
                let (expr, row) = (self.clone(), scope.shared.get_or_insert_with(|| scope.row.into()).clone());
                Lazy::new(move || expr.evaluate(&mut RowScope { row: &row, shared: Some(row.clone()) }))
            }
        }
    }
}

impl Apply {
    pub fn locate(&self, error: Error) -> Error {
        match &self.place {
            Some(place) => error.at(place),
            None => error,
        }
    }

    fn evaluate(&self, scope: &mut RowScope) -> Result<Value> {
        let mut operand = |at: usize| self.operands[at].evaluate(scope);
        match &self.op {
            RowOp::Lazy(op) => ops::lazy(*op, operand(0)?, || operand(1)),
            RowOp::If => match operand(0)?.as_logical()? {
                true => operand(1),
                false => operand(2),
            },
            RowOp::Otherwise => operand(0).or_else(|error| error.catch().and_then(|_| operand(1))),
            RowOp::Then => operand(0).and_then(|_| operand(1)),
            RowOp::Record(names) => {
                Ok(Record::new(names.clone(), self.operands.iter().map(|field| field.defer(scope)).collect()).into())
            }
            RowOp::List => Ok(List::from_iter(self.operands.iter().map(|item| item.defer(scope))).into()),
            RowOp::Interpret(fragment) => fragment.run(self.operands.iter().map(|input| input.defer(scope))),
            strict => {
                let mut values: SmallVec<[Value; 4]> = SmallVec::new();
                for at in 0..self.operands.len() {
                    values.push(operand(at)?);
                }
                strict.on_values(&values)
            }
        }
    }
}

impl RowOp {
    /// Whether it evaluates all of its operands, in order, before anything else.
    pub fn is_strict(&self) -> bool {
        !matches!(
            self,
            Self::Lazy(_) | Self::If | Self::Otherwise | Self::Then | Self::Record(_) | Self::List | Self::Interpret(_)
        )
    }

    /// Applies a strict operation.
    pub fn on_values(&self, values: &[Value]) -> Result<Value> {
        match self {
            Self::Unary(op) => ops::unary(*op, &values[0]),
            Self::Binary(op) => ops::binary(*op, &values[0], &values[1]),
            Self::Is(assertion) => Ok(assertion.admits(values[0].kind()).into()),
            Self::As(assertion) => values[0].assert(*assertion).map(|()| values[0].clone()),
            Self::Call(function) => function.call(values),
            Self::Field { name, optional } => ops::field(&values[0], name, *optional),
            Self::Item { optional } => ops::item(&values[0], &values[1], *optional),
            Self::Raise => Err(Error::raised(&values[0])),
            lazy => RowExpr::apply(lazy.clone(), values.iter().cloned().map(RowExpr::constant).collect())
                .evaluate(&mut RowScope::new(&[])),
        }
    }
}

impl Fragment {
    fn run(&self, inputs: impl Iterator<Item = Lazy>) -> Result<Value> {
        fn put<T: Default>(slots: &mut SmallVec<[T; 4]>, at: usize, value: T) {
            slots.resize_with(slots.len().max(at + 1), T::default);
            slots[at] = value;
        }
        let (mut captures, mut arguments, mut this) = (SmallVec::new(), SmallVec::new(), None);
        let mut locals = vec![Lazy::default(); self.locals];
        for (var, input) in self.inputs.iter().zip(inputs) {
            match *var {
                Var::Argument(at) => put(&mut arguments, at, input.into_value()?),
                Var::Capture(at) => put(&mut captures, at, input),
                Var::Local(at) => locals[at] = input,
                Var::This => this = Some(input.get()?.as_function()?.clone()),
            }
        }
        let mut frame = Frame::new(&captures, &arguments, this.as_ref());
        frame.locals = locals;
        frame.evaluate(&self.code)
    }
}
