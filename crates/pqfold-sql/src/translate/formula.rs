//! Computed values as SQL. Nothing that can raise an error in M is translated, as SQL has no error cells.

use pqfold_eval::limits::deep;
use pqfold_eval::table::{Facts, Field, RowExpr, RowOp, Schema};
use pqfold_eval::{BinaryOp, Comparison, Kind, LazyOp, Number, UnaryOp, Value};

use super::pattern::is_search;
use super::{Scope, Translated, decline};
use crate::dialect::{FLOAT_DIGITS, Form, as_double};
use crate::sql::Sql;
use crate::term::Term;
use crate::{Scrutiny, Storage};

/// Each use of a computed column repeats its formula, so without a limit the text could grow exponentially.
const LARGEST: usize = 5_000;
const MOST_DIGITS: f64 = 300.0;

impl Scope<'_> {
    pub fn formula(&self, expr: &RowExpr) -> Translated<Term> {
        let term = match (expr, expr.parts()) {
            (RowExpr::Column(column), _) => {
                return Ok(self.columns[*column].clone().with_nullable(self.schema[*column].facts.nullable));
            }
            (_, Some((op, operands))) => deep(|| self.operation(expr, op, operands))?,
            _ => self.constant(expr.as_value().map_or_else(|| self.may_raise(expr), Ok)?)?,
        };
        self.is_elaborate.set(true);
        match (term.sql.size() > LARGEST, term.is_number() && term.digits > MOST_DIGITS) {
            (true, _) => decline("the formula is too long"),
            (_, true) => decline("the result could overflow"),
            _ => Ok(term),
        }
    }

    /// A formula, ready to compute with.
    pub(super) fn value(&self, expr: &RowExpr) -> Translated<Term> {
        self.regular(&self.formula(expr)?, Scrutiny::EveryCell)
    }

    pub(super) fn may_raise<T>(&self, expr: &RowExpr) -> Translated<T> {
        decline(expr.why_it_may_raise(&self.schema))
    }

    pub(super) fn constant(&self, value: &Value) -> Translated<Term> {
        let of = |sql, storage| Ok(Term::computed(sql, storage, false));
        let moment = |storage| {
            self.dialect
                .literal(value)
                .map_or_else(|| decline("the database cannot hold this value"), |sql| of(sql, storage))
        };
        match value {
            Value::Null => Ok(Term::null()),
            Value::Text(text) => of(self.bound_text(text)?, Storage::Text),
            Value::Number(Number::Int(whole)) => {
                Ok(of(Sql::bound(*whole), Storage::Integer)?.with_digits(digits(*whole as f64)))
            }
            Value::Number(number @ Number::Float(_)) => double(number),
            Value::Logical(_) => moment(Storage::Logical),
            Value::Date(_) => moment(Storage::Date),
            Value::Time(_) => moment(Storage::Time),
            Value::DateTime(_) => moment(Storage::DateTime),
            _ => decline(format!("the database cannot hold this {}", value.kind().keyword())),
        }
    }

    fn operation(&self, expr: &RowExpr, op: &RowOp, operands: &[RowExpr]) -> Translated<Term> {
        let facts = expr.facts(&self.schema);
        match (op, operands) {
            (RowOp::If, _) => self.conditional(expr),
            (RowOp::Lazy(LazyOp::Coalesce), [left, right]) => {
                let (common, [left, right]) = self.unified([self.value(left)?, self.value(right)?])?;
                match (left.is_null(), right.is_null()) {
                    (true, _) => Ok(right),
                    (_, true) => Ok(left),
                    _ => {
                        let nullable = left.nullable() && right.nullable();
                        Ok(common
                            .with_sql(Sql::template("COALESCE({0}, {1})", &[&left.sql, &right.sql]))
                            .with_nullable(nullable))
                    }
                }
            }
            (RowOp::Call(function), _) if let Some(term) = self.call(expr, function, operands)? => Ok(term),
            _ if facts.fallible => self.may_raise(expr),
            (RowOp::Unary(UnaryOp::Minus), [number]) => {
                let number = self.value(number)?;
                match number.storage() {
                    Storage::Integer => Ok(Term::computed(
                        self.form(Form::Whole, &[&number.sql])?.within("(-{0})"),
                        Storage::Integer,
                        facts.nullable,
                    )
                    .with_digits(number.digits)),
                    _ => Ok(if number.is_null() { number } else { number.with_sql(number.sql.within("(-{0})")) }),
                }
            }
            (RowOp::Binary(BinaryOp::Concat), [left, right]) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let sql = self.form(Form::Concat, &[&left.sql, &right.sql])?;
                Ok(if left.is_null() || right.is_null() {
                    Term::null()
                } else {
                    Term::computed(sql, Storage::Text, facts.nullable)
                })
            }
            (RowOp::Binary(op), [left, right]) if facts.is(Kind::Number) => {
                let operand = |expr: &RowExpr| match expr.as_value() {
                    Some(Value::Number(number)) => double(&Number::Float(number.to_f64())),
                    _ => self.value(expr),
                };
                let growth = if *op == BinaryOp::Divide { self.growth_on_dividing(right)? } else { 0.0 };
                self.arithmetic(*op, operand(left)?, operand(right)?, growth)
            }
            _ if facts.is(Kind::Logical) && is_test(op) => self.truth(expr, facts.nullable),
            (RowOp::Call(function), _) if let Some(native) = function.native() => {
                decline(format!("this database has no form of {} that keeps M's answer", native.name))
            }
            _ => decline("SQL has no form of it"),
        }
    }

    /// How many digits a division can add. A zero divisor gives infinity in M, and an error or null in SQL.
    fn growth_on_dividing(&self, divisor: &RowExpr) -> Translated<f64> {
        let guarded =
            divisor.as_column().filter(|column| self.not_zero.contains(column)).map(|column| &self.columns[column]);
        match (divisor.as_value().and_then(|value| value.as_f64().ok()), guarded.map(|term| (term.storage(), term))) {
            (Some(constant), _) if constant != 0.0 => Ok(-constant.abs().log10()),
            (_, Some((Storage::Integer, _))) => Ok(0.0),
            (_, Some((_, term))) if !term.stored.is_empty() => Ok(FLOAT_DIGITS),
            _ => {
                decline("the divisor could be zero, which gives infinity in M; `if [divisor] = 0 then … else …` folds")
            }
        }
    }

    fn arithmetic(&self, op: BinaryOp, left: Term, right: Term, growth: f64) -> Translated<Term> {
        if left.is_null() || right.is_null() {
            return Ok(Term::null());
        }
        let (left, right) = (self.double(&left)?, self.double(&right)?);
        let first = if matches!(op, BinaryOp::Add | BinaryOp::Subtract) { left.sql.bare() } else { left.sql.clone() };
        let (template, digits) = match op {
            BinaryOp::Add => ("({0} + {1})", left.digits.max(right.digits) + 0.31),
            BinaryOp::Subtract => ("({0} - {1})", left.digits.max(right.digits) + 0.31),
            BinaryOp::Multiply => ("({0} * {1})", left.digits + right.digits),
            // A server may compute a branch that it does not take.
            _ if right.sql.reads_rows() => ("({0} / NULLIF({1}, 0))", left.digits + growth),
            _ => ("({0} / {1})", left.digits + growth),
        };
        let result = Term::computed(
            Sql::template(template, &[&first, &right.sql]),
            Storage::Float,
            left.nullable() || right.nullable(),
        );
        Ok(Term { digits, may_be_nan: left.may_be_nan || right.may_be_nan, ..result })
    }

    fn truth(&self, condition: &RowExpr, nullable: bool) -> Translated<Term> {
        let [yes, no] = [true, false].map(|truth| self.constant(&truth.into()));
        let (holds, yes, no) = (self.exactly_where(condition, true)?, yes?.sql, no?.sql);
        let sql = match nullable {
            true => Sql::template(
                "CASE WHEN {0} THEN {1} WHEN {3} THEN {2} END",
                &[&holds, &yes, &no, &self.exactly_where(condition, false)?],
            ),
            false => Sql::template("CASE WHEN {0} THEN {1} ELSE {2} END", &[&holds, &yes, &no]),
        };
        Ok(Term::computed(sql, Storage::Logical, nullable))
    }

    /// A chain of `else if` is one CASE, since SQL Server nests only ten.
    fn conditional(&self, mut expr: &RowExpr) -> Translated<Term> {
        let (mut scope, mut tests, mut results) = (self.clone(), Vec::new(), Vec::new());
        while let Some((RowOp::If, [condition, then, otherwise])) = expr.parts() {
            if (Facts { unreadable: false, ..condition.facts(&scope.schema) }) != Facts::of(Kind::Logical) {
                return scope.may_raise(expr);
            }
            tests.push(scope.exactly_where(condition, true)?);
            results.push(scope.assuming(condition, true).value(then)?);
            (scope, expr) = (scope.assuming(condition, false), otherwise);
        }
        results.push(scope.value(expr)?);
        let (common, results) = self.unified(results)?;
        let branches =
            tests.iter().zip(&results).map(|(test, result)| Sql::template("WHEN {0} THEN {1}", &[test, &result.sql]));
        let sql = Sql::template("CASE {0} ELSE {1} END", &[&Sql::list(" ", branches), &results[tests.len()].sql]);
        Ok(if common.is_null() { common } else { common.with_sql(sql) })
    }

    /// The scope of a branch that is taken where `condition` gives `truth`.
    fn assuming(&self, condition: &RowExpr, truth: bool) -> Self {
        let (mut scope, mut not_null) = (self.clone(), Vec::new());
        condition.add_not_null(truth, &mut not_null);
        add_not_zero(condition, truth, &mut scope.not_zero);
        let mut fields: Vec<Field> = self.schema.to_vec();
        not_null.into_iter().for_each(|column| fields[column].facts.nullable = false);
        Self { schema: Schema::positional(fields), ..scope }
    }
}

/// Whether [`crate::Condition`] reads the operation itself, instead of taking it as a formula.
fn is_test(op: &RowOp) -> bool {
    match op {
        RowOp::Call(function) => {
            function.native().is_some_and(|native| is_search(native.name) || native.name.contains(".IsIn"))
        }
        _ => matches!(op, RowOp::Unary(_) | RowOp::Lazy(_) | RowOp::Binary(_) | RowOp::Is(_)),
    }
}

fn add_not_zero(condition: &RowExpr, truth: bool, columns: &mut Vec<usize>) {
    match condition.parts() {
        Some((RowOp::Lazy(op), operands)) if *op == if truth { LazyOp::And } else { LazyOp::Or } => {
            deep(|| operands.iter().for_each(|operand| add_not_zero(operand, truth, columns)));
        }
        Some((RowOp::Binary(BinaryOp::Compare(comparison)), [RowExpr::Column(column), other]))
            if let Some(order) = other.as_value().and_then(|value| 0_f64.partial_cmp(&value.as_f64().ok()?))
                && Comparison::holds(*comparison, order) != truth =>
        {
            columns.push(*column);
        }
        _ => {}
    }
}

fn digits(number: f64) -> f64 {
    number.abs().max(1.0).log10()
}

fn double(number: &Number) -> Translated<Term> {
    let Some(double) = as_double(number) else { return decline("the database cannot hold this number") };
    Ok(Term::computed(Sql::bound(double), Storage::Float, false).with_digits(digits(double)))
}
