//! The form in which a source sees an expression: constants evaluated, and functions that stand for operators spelt out.

use foldhash::HashSet;

use super::{RowExpr, RowOp};
use crate::limits::deep;
use crate::table::Schema;
use crate::{BinaryOp, Comparison, Key, Kind, LazyOp, Value};

/// A longer list is searched here. No database takes many more parameters.
const LONGEST_LIST: usize = 30_000;

impl RowExpr {
    /// Gives the same value wherever its facts say that it cannot raise.
    pub(in crate::table) fn for_source(&self, schema: &Schema) -> Self {
        let mut is_opaque = false;
        self.visit(&mut |expr| match expr.parts() {
            Some((RowOp::Interpret(_) | RowOp::Item { .. }, _)) => is_opaque = true,
            Some((RowOp::Call(function), _)) => is_opaque |= function.native().is_none(),
            _ => {}
        });
        // Constants can be costly, so they stay lazy where nothing would come of knowing them.
        if is_opaque { self.clone() } else { self.settled().spelt_out(schema) }
    }

    fn spelt_out(&self, schema: &Schema) -> Self {
        let (Self::Apply(apply), false) = (self, self.handles_unreadable(schema)) else { return self.clone() };
        let operands: Vec<Self> = deep(|| apply.operands.iter().map(|operand| operand.spelt_out(schema)).collect());
        let of = |op, operands| Self::apply_at(op, operands, apply.place.clone());
        let equal = |left: &Self, right: &Self| {
            of(RowOp::Binary(BinaryOp::Compare(Comparison::Equal)), vec![left.clone(), right.clone()])
        };
        let whole = of(apply.op.clone(), operands.clone());
        let is_safe = |expr: &Self| !expr.facts(schema).fallible;
        let name =
            if let RowOp::Call(function) = &apply.op { function.native().map(|native| native.name) } else { None };
        match (&apply.op, name, &operands[..]) {
            (RowOp::Otherwise, _, [body, _]) if is_safe(body) => body.clone(),
            (RowOp::Then, _, [first, second]) if is_safe(first) => second.clone(),
            (RowOp::As(_), _, [value]) if is_safe(&whole) => value.clone(),
            (_, Some("Value.Equals"), [left, right]) => equal(left, right),
            (_, Some("Value.NullableEquals"), [left, right]) => {
                let either_null =
                    of(RowOp::Lazy(LazyOp::Or), vec![equal(left, &Self::null()), equal(right, &Self::null())]);
                of(RowOp::If, vec![either_null, Self::null(), equal(left, right)])
            }
            (_, Some("Replacer.ReplaceValue"), [value, old, new]) if is_safe(new) => match old.as_value() {
                Some(Value::Null) => of(RowOp::Lazy(LazyOp::Coalesce), vec![value.clone(), new.clone()]),
                _ => of(RowOp::If, vec![equal(value, old), new.clone(), value.clone()]),
            },
            (_, Some("List.Contains"), [list, value]) if value.facts(schema).sorts_safely() => {
                let tests =
                    |items: Vec<Value>| items.into_iter().map(|item| equal(value, &Self::constant(item))).collect();
                list.as_value().and_then(distinct_scalars).map_or(whole, |items| any_of(tests(items)))
            }
            (_, Some(name), [value, ..])
                if changes_nothing(name, value, schema) && operands[1..].iter().all(is_culture) =>
            {
                value.clone()
            }
            _ => whole,
        }
    }
}

fn is_culture(argument: &RowExpr) -> bool {
    argument.as_value().is_some_and(|name| name.as_text().is_ok_and(|name| crate::Culture::named(name).is_some()))
}

/// Whether `function` converts a value to the type that it has.
fn changes_nothing(function: &str, value: &RowExpr, schema: &Schema) -> bool {
    function.strip_suffix(".From").is_some_and(|target| {
        let facts = value.facts(schema);
        facts.kind.is_some_and(|kind| kind < Kind::Binary && kind.title() == target)
            || facts.is(Kind::Number)
                && (target == "Percentage" || facts.whole && matches!(target, "Int64" | "Decimal"))
    })
}

fn distinct_scalars(list: &Value) -> Option<Vec<Value>> {
    let (mut items, mut seen) = (Vec::new(), HashSet::default());
    for (count, item) in list.as_list().ok()?.values().enumerate() {
        let item = item.ok().filter(|item| item.kind() < Kind::Binary && count < LONGEST_LIST)?;
        if seen.insert(Key::of(&item).ok()?) {
            items.push(item);
        }
    }
    Some(items)
}

/// As a balanced tree, so that a long list makes no deep one.
fn any_of(mut tests: Vec<RowExpr>) -> RowExpr {
    if tests.len() <= 1 {
        return tests.pop().unwrap_or_else(|| RowExpr::constant(false));
    }
    let second = tests.split_off(tests.len() / 2);
    RowExpr::apply(RowOp::Lazy(LazyOp::Or), vec![any_of(tests), any_of(second)])
}
