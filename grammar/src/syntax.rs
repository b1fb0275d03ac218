//! The syntax tree. Nodes live in one vector, so no depth of nesting can overflow the stack when it is dropped.

use std::ops::{Index, IndexMut};

/// A range of bytes in the source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }
}

impl From<Span> for miette::SourceSpan {
    fn from(span: Span) -> Self {
        (span.start..span.end).into()
    }
}

#[derive(Debug)]
pub struct Tree {
    pub(crate) nodes: Vec<Node>,
    pub document: Document,
}

impl Tree {
    /// The nodes that it has now.
    pub fn ids(&self) -> impl Iterator<Item = ExprId> + use<> {
        (0..self.nodes.len()).map(ExprId)
    }

    pub fn add(&mut self, expr: Expr, span: Span) -> ExprId {
        self.nodes.push(Node { expr, span });
        ExprId(self.nodes.len() - 1)
    }
}

impl Index<ExprId> for Tree {
    type Output = Node;

    fn index(&self, id: ExprId) -> &Node {
        &self.nodes[id.0]
    }
}

impl IndexMut<ExprId> for Tree {
    fn index_mut(&mut self, id: ExprId) -> &mut Node {
        &mut self.nodes[id.0]
    }
}

#[derive(Debug)]
pub enum Document {
    Expression(ExprId),
    Section(Section),
}

#[derive(Debug)]
pub struct Section {
    pub attributes: Option<ExprId>,
    pub name: Name,
    pub members: Vec<Member>,
}

#[derive(Debug)]
pub struct Member {
    pub attributes: Option<ExprId>,
    pub shared: bool,
    pub binding: Binding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExprId(pub(crate) usize);

#[derive(Debug)]
pub struct Node {
    pub expr: Expr,
    pub span: Span,
}

/// An identifier with its quotes and escapes removed.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Binding {
    pub name: Name,
    pub value: ExprId,
}

#[derive(Debug)]
pub enum Expr {
    Null,
    Logical(bool),
    /// As written, so that no digit is lost before the evaluator picks a representation.
    Number(String),
    /// UTF-16, because an escape can spell half of a surrogate pair.
    Text(Vec<u16>),
    /// `#!"…"`
    Verbatim,
    /// `...`
    NotImplemented,
    /// A name, or one of the keywords that start with `#`. It is `inclusive` when written with `@`.
    Identifier {
        name: String,
        inclusive: bool,
    },
    SectionAccess {
        section: Name,
        member: Name,
    },
    List(Vec<Item>),
    Record(Vec<Binding>),
    Let {
        bindings: Vec<Binding>,
        body: ExprId,
    },
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Function {
        parameters: Vec<Parameter>,
        returns: Option<Assertion>,
        body: ExprId,
    },
    Call {
        function: ExprId,
        arguments: Vec<ExprId>,
    },
    Field {
        target: ExprId,
        name: Name,
        optional: bool,
    },
    Projection {
        target: ExprId,
        names: Vec<Name>,
        optional: bool,
    },
    Item {
        target: ExprId,
        selector: ExprId,
        optional: bool,
    },
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    Lazy(LazyOp, ExprId, ExprId),
    Is(ExprId, Assertion),
    As(ExprId, Assertion),
    Error(ExprId),
    Try {
        body: ExprId,
        handler: Option<Handler>,
    },
    Type(TypeExpr),
}

#[derive(Clone, Copy, Debug)]
pub enum Item {
    One(ExprId),
    Range(ExprId, ExprId),
}

#[derive(Clone, Copy, Debug)]
pub enum Handler {
    Otherwise(ExprId),
    /// A function literal of zero parameters or one.
    Catch(ExprId),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub optional: bool,
    pub assertion: Option<Assertion>,
}

/// A primitive type, as `is`, `as` and function literals take it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Assertion {
    pub kind: Kind,
    pub nullable: bool,
}

#[derive(Debug)]
pub enum TypeExpr {
    Primitive(Kind),
    Nullable(ExprId),
    List(ExprId),
    Record {
        fields: Vec<TypedName>,
        open: bool,
    },
    /// Holds the type of a row.
    Table(ExprId),
    Function {
        parameters: Vec<TypedName>,
        returns: ExprId,
    },
}

/// A field of a record type, or a parameter of a function type.
#[derive(Debug)]
pub struct TypedName {
    pub name: Name,
    pub optional: bool,
    pub ty: Option<ExprId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Not,
}

/// An operator that evaluates both operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Concat,
    Meta,
    Compare(Comparison),
}

/// One of M's operators that compare two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `=`
    Equal,
    /// `<>`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

/// An operator that may skip its right operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LazyOp {
    And,
    Or,
    Coalesce,
}

macro_rules! kinds {
    ($($kind:ident $name:literal)*) => {
        /// The primitive types. Those of values are declared in the order in which mixed values sort.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Kind { $(#[doc = concat!("`type ", $name, "`")] $kind),* }

        impl Kind {
            /// Each kind, in their order.
            pub const ALL: &[Kind] = &[$(Kind::$kind),*];

            /// The spelling in source text, such as `datetime`.
            pub fn keyword(self) -> &'static str {
                match self { $(Kind::$kind => $name),* }
            }

            /// The spelling in error messages, such as `DateTime`.
            pub fn title(self) -> &'static str {
                match self { $(Kind::$kind => stringify!($kind)),* }
            }

            /// The inverse of [`Kind::keyword`].
            pub fn from_keyword(word: &str) -> Option<Kind> {
                match word { $($name => Some(Kind::$kind),)* _ => None }
            }
        }
    };
}

kinds! {
    Null "null" Time "time" Date "date" DateTime "datetime" DateTimeZone "datetimezone" Duration "duration"
    Number "number" Logical "logical" Text "text" Binary "binary" List "list" Record "record" Table "table"
    Function "function" Type "type" Any "any" AnyNonNull "anynonnull" None "none"
}

impl Assertion {
    pub const ANY: Assertion = Assertion { kind: Kind::Any, nullable: true };

    /// Whether a value of this kind conforms.
    #[inline]
    pub fn admits(self, kind: Kind) -> bool {
        self.kind == kind
            || self.kind == Kind::Any
            || if kind == Kind::Null { self.nullable } else { self.kind == Kind::AnyNonNull }
    }
}

impl Comparison {
    /// As M writes it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }

    /// The comparison that means the same with its operands exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Equal | Self::NotEqual => self,
        }
    }

    /// The opposite comparison, for operands that have an order.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }

    /// Whether it is `=` or `<>`.
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }

    /// Whether it is true of operands in this order.
    #[inline]
    pub fn holds(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
        }
    }
}
