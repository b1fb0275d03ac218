//! What is certain about a column or an expression. Folding and the engine rely on this, never on declared types.

use super::{Apply, RowExpr, RowOp};
use crate::limits::deep;
use crate::table::Schema;
use crate::{BinaryOp, Comparison, Date, DateTimeZone, Function, Kind, LazyOp, UnaryOp, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// The kind of every value that is not null.
    pub kind: Option<Kind>,
    /// Whether every number is whole and within 64 bits.
    pub whole: bool,
    pub nullable: bool,
    pub fallible: bool,
    /// Whether a database may hold a cell that cannot be read. Only what handles errors heeds this, so the rest folds.
    pub unreadable: bool,
}

impl Facts {
    pub const UNKNOWN: Facts = Facts { kind: None, whole: false, nullable: true, fallible: true, unreadable: false };
    pub const NULL: Facts = Facts { whole: true, nullable: true, ..Facts::of(Kind::Null) };

    /// Always a value of this kind.
    pub const fn of(kind: Kind) -> Self {
        Self { kind: Some(kind), whole: false, nullable: false, fallible: false, unreadable: false }
    }

    /// Whether every value is null or of this kind.
    pub fn is(self, kind: Kind) -> bool {
        self.kind == Some(kind) || self.kind == Some(Kind::Null)
    }

    pub fn may_be_error(self) -> bool {
        self.fallible || self.unreadable
    }

    fn is_scalar(self) -> bool {
        self.kind.is_some_and(|kind| kind < Kind::Binary)
    }

    pub(in crate::table) fn sorts_safely(self) -> bool {
        self.is_scalar() && !self.fallible
    }

    /// What holds of a value that comes from either.
    pub fn or(self, other: Facts) -> Self {
        let kind = match self.kind {
            Some(Kind::Null) => other.kind,
            kind => kind.filter(|&kind| other.is(kind)),
        };
        let (nullable, fallible) = (self.nullable || other.nullable, self.fallible || other.fallible);
        Self {
            kind,
            whole: self.whole && other.whole,
            nullable,
            fallible,
            unreadable: self.unreadable || other.unreadable,
        }
    }

    fn failing_unless(self, safe: bool) -> Self {
        Self { fallible: self.fallible || !safe, ..self }
    }
}

impl RowExpr {
    pub fn facts(&self, schema: &Schema) -> Facts {
        self.facts_given(schema, &[])
    }

    /// The facts of the operands of a chain of `and`, each where those before it let it be reached.
    pub(in crate::table) fn facts_in_turn(conditions: &[RowExpr], schema: &Schema) -> Vec<Facts> {
        let mut not_null = Vec::new();
        let facts = |condition: &RowExpr| {
            let facts = condition.facts_given(schema, &not_null);
            if !facts.nullable {
                condition.add_not_null(true, &mut not_null);
            }
            facts
        };
        conditions.iter().map(facts).collect()
    }

    /// Adds the columns that are not null wherever this condition gives `truth`.
    pub fn add_not_null(&self, truth: bool, columns: &mut Vec<usize>) {
        let mut add = |expr: &RowExpr| columns.extend(expr.as_column().filter(|column| !columns.contains(column)));
        match self.parts() {
            None => add(self),
            Some((RowOp::Unary(UnaryOp::Not), [operand])) => deep(|| operand.add_not_null(!truth, columns)),
            Some((RowOp::Lazy(op), operands)) if *op == if truth { LazyOp::And } else { LazyOp::Or } => {
                deep(|| operands.iter().for_each(|operand| operand.add_not_null(truth, columns)));
            }
            Some((RowOp::Binary(BinaryOp::Compare(comparison)), [left, right])) => {
                let are_equal = (*comparison == Comparison::Equal) == truth;
                for (column, other) in [(left, right), (right, left)] {
                    if !comparison.is_equality() || other.as_value().is_some_and(|value| value.is_null() != are_equal) {
                        add(column);
                    }
                }
            }
            Some(_) => {}
        }
    }

    /// The facts of an operation's operands, some of which are reached only if the first gives a certain result.
    fn operand_facts(apply: &Apply, schema: &Schema, not_null: &[usize]) -> Vec<Facts> {
        let mut facts: Vec<Facts> = Vec::with_capacity(apply.operands.len());
        for (at, operand) in apply.operands.iter().enumerate() {
            let mut not_null = not_null.to_vec();
            match (&apply.op, at) {
                (RowOp::If, 1..) => apply.operands[0].add_not_null(at == 1, &mut not_null),
                (RowOp::Lazy(op @ (LazyOp::And | LazyOp::Or)), 1) if !facts[0].nullable => {
                    apply.operands[0].add_not_null(*op == LazyOp::And, &mut not_null);
                }
                _ => {}
            }
            facts.push(deep(|| operand.facts_given(schema, &not_null)));
        }
        facts
    }

    fn facts_given(&self, schema: &Schema, not_null: &[usize]) -> Facts {
        let apply = match (self, self.as_value()) {
            (Self::Column(column), _) => {
                let facts = schema[*column].facts;
                return Facts { nullable: facts.nullable && !not_null.contains(column), ..facts };
            }
            (_, Some(Value::Null)) => return Facts::NULL,
            (_, Some(value)) => {
                return Facts {
                    whole: matches!(value, Value::Number(crate::Number::Int(_))),
                    ..Facts::of(value.kind())
                };
            }
            (Self::Constant(_), None) => return Facts::UNKNOWN,
            (Self::Apply(apply), _) => apply,
        };
        let operands = Self::operand_facts(apply, schema, not_null);
        let all = |kind| operands.iter().all(|facts| facts.is(kind));
        // Null or an error if any operand is.
        let result =
            |kind| Facts { kind: Some(kind), whole: false, ..operands.iter().fold(Facts::of(kind), |a, &b| a.or(b)) };
        let facts = match (&apply.op, &operands[..]) {
            (RowOp::Record(_), _) => Facts::of(Kind::Record),
            (RowOp::List, _) => Facts::of(Kind::List),
            (RowOp::Unary(UnaryOp::Not) | RowOp::Lazy(LazyOp::And | LazyOp::Or), _) => {
                result(Kind::Logical).failing_unless(all(Kind::Logical))
            }
            (RowOp::Binary(BinaryOp::Compare(comparison)), [left, right]) => match comparison.is_equality() {
                true => Facts { nullable: false, ..result(Kind::Logical) }
                    .failing_unless(left.is_scalar() || right.is_scalar()),
                false => result(Kind::Logical)
                    .failing_unless(left.or(*right).is_scalar() || left.is(Kind::Null) || right.is(Kind::Null)),
            },
            (RowOp::Binary(BinaryOp::Concat), _) if all(Kind::Text) => result(Kind::Text),
            (RowOp::Binary(BinaryOp::Concat | BinaryOp::Meta), _) => Facts::UNKNOWN,
            (RowOp::Unary(_) | RowOp::Binary(_), _) if all(Kind::Number) => result(Kind::Number),
            (RowOp::Lazy(LazyOp::Coalesce), [left, right]) => Facts { nullable: right.nullable, ..left.or(*right) },
            (RowOp::If, [condition, then, otherwise]) => then
                .or(*otherwise)
                .failing_unless(Facts { unreadable: false, ..*condition } == Facts::of(Kind::Logical)),
            (RowOp::Otherwise, [body, default]) => Facts { fallible: default.fallible, ..body.or(*default) },
            (RowOp::Then, [first, second]) => second.failing_unless(!first.fallible),
            (RowOp::Is(_), [value]) => Facts::of(Kind::Logical).failing_unless(!value.fallible),
            (RowOp::As(assertion), [value]) => {
                let admitted =
                    value.kind.is_some_and(|kind| assertion.admits(kind)) && (assertion.nullable || !value.nullable);
                let kind = value.kind.or(Some(assertion.kind).filter(|&kind| kind < Kind::Any));
                Facts { kind, ..*value }.failing_unless(admitted)
            }
            (RowOp::Call(function), _) => match function.native() {
                Some(native) => {
                    let trial = safe_trial(function, &apply.operands, &operands);
                    let nullable = native.gives.null || operands.iter().any(|operand| operand.nullable);
                    let keeps_kind = |kind| operands[0].is(kind) && native.never_fails.contains(&kind);
                    // What gives its argument's kind, as `Date.StartOfMonth` does, gives that of its sample.
                    let kind = native.gives.kind.or(trial.as_ref().map(Value::kind).filter(|&kind| keeps_kind(kind)));
                    Facts { kind, whole: native.gives.whole, nullable, fallible: trial.is_none(), unreadable: false }
                }
                None => Facts::UNKNOWN,
            },
            _ => Facts::UNKNOWN,
        };
        let unhandled = &operands[usize::from(matches!(apply.op, RowOp::Otherwise))..];
        Facts { unreadable: unhandled.iter().any(|operand| operand.unreadable), ..facts }
    }

    /// Whether this is a `try` that an unreadable cell would make a difference to.
    pub(super) fn handles_unreadable(&self, schema: &Schema) -> bool {
        let Some((RowOp::Otherwise, [body, default])) = self.parts() else { return false };
        let mut handles = false;
        body.visit(&mut |expr| {
            let other = expr.as_column().filter(|&column| Some(column) != default.as_column());
            handles |= other.is_some_and(|column| schema[column].facts.unreadable);
        });
        handles
    }

    /// For `explain`: names the innermost part that can raise.
    pub fn why_it_may_raise(&self, schema: &Schema) -> String {
        let (op, operands) = self.parts().map_or((None, &[][..]), |(op, operands)| (Some(op), operands));
        if let Some(inner) = operands.iter().find(|operand| operand.facts(schema).fallible)
            && !matches!(op, Some(RowOp::Interpret(_)))
        {
            return deep(|| inner.why_it_may_raise(schema));
        }
        let kinds: Vec<&str> =
            operands.iter().filter_map(|operand| operand.facts(schema).kind).map(Kind::keyword).collect();
        match (self, op) {
            (Self::Column(column), _) if schema[*column].facts.fallible => {
                format!("an earlier step computes '{}', and can leave errors in it", schema[*column].name)
            }
            (Self::Constant(constant), _) if let Some(error) = constant.failure() => {
                format!("it raises an error: {}", error.message())
            }
            (_, Some(RowOp::Call(function))) if let Some(native) = function.native() => {
                format!("{} does not fold, or can raise an error for some rows", native.name)
            }
            (_, Some(RowOp::If)) if operands[0].facts(schema).nullable => {
                "the condition of an `if` can be null, which is an error in M; test for null first".into()
            }
            (_, Some(RowOp::Binary(BinaryOp::Compare(comparison)))) if kinds.len() == 2 => {
                let is_valid = comparison.is_equality() || kinds == [Kind::Binary.keyword(); 2];
                let which = if is_valid { "does not fold" } else { "is an error in M" };
                format!("it compares {} with {}, which {which}", kinds[0], kinds[1])
            }
            (_, Some(RowOp::Call(_) | RowOp::Interpret(_) | RowOp::Item { .. })) => {
                "only the interpreter can run it".into()
            }
            _ => "it can raise an error for some rows, which the source would hide".into(),
        }
    }
}

/// A call is safe if only its first argument varies, the function cannot fail on account of that argument's value,
/// and one trial shows that it accepts the argument's kind and the other arguments. This gives that trial's result.
fn safe_trial(function: &Function, arguments: &[RowExpr], facts: &[Facts]) -> Option<Value> {
    let (native, first) = (function.native()?, facts.first()?);
    let kind = first.kind.filter(|_| !first.fallible && !native.volatile)?;
    let by_its_type = !native.gives.errors && native.takes.first().is_some_and(|takes| !takes.some_values);
    let runs_no_script =
        |value: &&Value| value.kind() < Kind::Binary || value.as_function().is_ok_and(|f| f.native().is_some());
    let others: Vec<Value> =
        arguments[1..].iter().map(|other| other.as_value().filter(runs_no_script).cloned()).collect::<Option<_>>()?;
    let call = |first: Value| function.call(&[&[first], &others[..]].concat()).ok();
    let is_safe =
        (by_its_type || native.never_fails.contains(&kind)) && (!first.nullable || call(Value::Null).is_some());
    is_safe.then(|| call(sample(kind)?))?
}

fn sample(kind: Kind) -> Option<Value> {
    let day = Date::from_ymd(2000, 1, 1).ok()?;
    Some(match kind {
        Kind::Logical => true.into(),
        Kind::Number => 1.into(),
        Kind::Text => "a".into(),
        Kind::Date | Kind::DateTime => Value::from_ticks(kind, day.ticks()),
        Kind::Null | Kind::Time | Kind::Duration => Value::from_ticks(kind, 0),
        Kind::DateTimeZone => DateTimeZone::new(day.midnight(), 0).ok()?.into(),
        _ => return None,
    })
}
