//! Resolved code: the syntax tree with every name replaced by a slot.
//!
//! A function or a lazy expression captures only the variables that it uses. So a step's inputs are freed once
//! nothing needs them, and reference cycles arise only where the script itself is recursive.

mod at_once;
mod call;
mod interpret;
mod literal_type;
mod resolve;
mod scalar;
mod scope;
mod uses;

use std::sync::Arc;

pub use interpret::Frame;
pub use literal_type::TypeTemplate;
pub use resolve::{Finding, FindingKind, Globals, Resolver, in_cycles};

use crate::watch::Watch;
use crate::{Assertion, BinaryOp, Context, Lazy, LazyOp, Names, Place, Signature, Text, UnaryOp};

pub type Node = Arc<Code>;

pub struct Code {
    pub op: Op,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Var {
    Argument(usize),
    Local(usize),
    Capture(usize),
    /// The running function, so that `@f` inside `f` makes no cycle.
    This,
}

pub enum Op {
    Constant(Lazy),
    Variable(Var),
    List(Vec<ListItem>),
    Record(Names, Bindings),
    Let(Bindings, Node),
    If([Node; 3]),
    Function(Arc<Lambda>),
    Call(Node, Vec<Node>),
    Field {
        target: Node,
        name: Text,
        optional: bool,
    },
    Projection {
        target: Node,
        names: Names,
        optional: bool,
    },
    Item {
        target: Node,
        selector: Node,
        optional: bool,
    },
    Unary(UnaryOp, Node),
    Binary(BinaryOp, Node, Node),
    Lazy(LazyOp, Node, Node),
    Is(Node, Assertion),
    As(Node, Assertion),
    Error(Node),
    Try(Node),
    Otherwise(Node, Node),
    Catch(Node, Node),
    Type(TypeTemplate, Vec<Node>),
    /// Stands at every few levels of nesting, so that other nodes need not check the stack.
    Guard(Node),
}

pub enum ListItem {
    One(Deferred),
    Range(Node, Node),
}

/// An expression in a lazy position.
pub enum Deferred {
    Constant(Lazy),
    Variable(Var),
    Function(Arc<Lambda>),
    Thunk(Arc<Body>),
}

/// The variables of a `let`, or the fields of a record. They become the next locals of the frame.
pub struct Bindings {
    pub values: Vec<Deferred>,
    /// Whether none uses another.
    pub are_apart: bool,
    /// Those that are captured before they are made.
    pub forward: Vec<usize>,
    /// Present if they refer to each other in a cycle, which the end of the run must break.
    pub cyclic: Option<Context>,
}

/// Code with a frame of its own.
pub struct Body {
    pub code: Node,
    /// What it captures, as slots of the enclosing frame.
    pub captures: Vec<Var>,
    pub watch: Watch,
}

pub struct Lambda {
    pub body: Body,
    pub signature: Signature,
    /// Whether its parameters and its result are all of type `any`.
    is_untyped: bool,
}

impl Drop for Code {
    fn drop(&mut self) {
        crate::limits::deep(|| self.op = Op::Variable(Var::This));
    }
}
