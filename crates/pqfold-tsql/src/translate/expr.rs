//! Expressions and conditions.

use pqfold_eval::limits::deep;
use pqfold_eval::{Binary, DateTime, Decimal, Error, Number, Result, Value};
use sqlparser::ast::{self, BinaryOperator, CaseWhen, CastKind, DataType, Expr, UnaryOperator};

use super::{Relation, Translator, Typed, listed};
use crate::{Ty, fault, scalar, text_key, unsupported};

/// SQLite takes no deeper expression.
const DEEPEST: usize = 900;

impl Translator<'_> {
    pub(super) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return Err(Error::limit(format!("A T-SQL expression is nested more than {DEEPEST} deep.")));
        }
        self.depth += 1;
        let outcome = deep(|| work(self));
        self.depth -= 1;
        outcome
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Typed> {
        self.nested(|own| match expr {
            Expr::Nested(inner) | Expr::UnaryOp { op: UnaryOperator::Plus, expr: inner } => own.expr(inner),
            Expr::Identifier(name) if name.quote_style.is_none() && name.value.starts_with('@') => {
                let (ty, value) = match name.value.to_uppercase().as_str() {
                    "@@ROWCOUNT" => (Ty::Int, own.state.row_count.into()),
                    "@@TRANCOUNT" => (Ty::Int, own.state.transactions.into()),
                    system if system.starts_with("@@") => return Err(unsupported(name)),
                    _ => own.state.variable(&name.value)?,
                };
                Ok(own.constant(value, ty))
            }
            Expr::Identifier(name) => own.column(None, &name.value),
            Expr::CompoundIdentifier(parts) if let [.., table, name] = &parts[..] => {
                own.column(Some(&table.value), &name.value)
            }
            Expr::Value(literal) => own.literal(&literal.value),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
                let (zero, operand) = (own.constant(0, Ty::Int), own.expr(expr)?);
                Ok(own.arithmetic('-', zero, operand))
            }
            Expr::BinaryOp { left, op, right }
                if let Ok(operator @ ('+' | '-' | '*' | '/' | '%')) = op.to_string().parse() =>
            {
                let (left, right) = (own.expr(left)?, own.expr(right)?);
                Ok(own.arithmetic(operator, left, right))
            }
            Expr::Cast { kind: kind @ (CastKind::Cast | CastKind::TryCast), expr, data_type, .. } => {
                own.cast(expr, data_type, None, *kind == CastKind::TryCast)
            }
            Expr::Convert { is_try, expr, data_type: Some(data_type), styles, .. } => {
                own.cast(expr, data_type, styles.first(), *is_try)
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                let mut arms = Vec::new();
                for CaseWhen { condition, result } in conditions {
                    let test = match operand {
                        Some(operand) => own.comparison(operand, "=", condition)?,
                        None => own.condition(condition)?,
                    };
                    arms.push((test, own.expr(result)?));
                }
                let otherwise = else_result.as_ref().map(|result| own.expr(result)).transpose()?;
                Ok(own.case(arms, otherwise))
            }
            Expr::Subquery(query) => own.scalar_query(query),
            Expr::Function(function) => own.function(function),
            Expr::Substring { expr, substring_from: Some(start), substring_for: Some(length), .. } => {
                own.scalar_function("SUBSTRING", &[expr, start, length])
            }
            Expr::Trim { expr, trim_what: None, trim_characters: None, .. } => own.scalar_function("TRIM", &[expr]),
            Expr::Floor { expr, .. } => own.scalar_function("FLOOR", &[expr]),
            other => Err(unsupported(format_args!("the expression {other}"))),
        })
    }

    fn literal(&self, literal: &ast::Value) -> Result<Typed> {
        let invalid = || fault(format_args!("{literal} is out of range."));
        Ok(match literal {
            ast::Value::Null => self.constant(Value::Null, Ty::Null),
            ast::Value::SingleQuotedString(text) | ast::Value::NationalStringLiteral(text) => {
                self.constant(text.as_str(), Ty::TEXT)
            }
            ast::Value::HexStringLiteral(digits) => {
                self.constant(Binary::new(hex::decode(digits).map_err(|_| invalid())?), Ty::Binary)
            }
            ast::Value::Number(digits, _) if let Ok(whole) = digits.parse::<i64>() => self.constant(whole, Ty::Int),
            ast::Value::Number(digits, _) if digits.contains(['e', 'E']) => {
                self.constant(digits.parse::<f64>().ok().filter(|it| it.is_finite()).ok_or_else(invalid)?, Ty::Float)
            }
            ast::Value::Number(digits, _) => {
                let Decimal { units, scale } = Decimal::parse(digits).ok_or_else(invalid)?;
                let written = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len().min(38));
                self.constant(Number::exact(units, scale), Ty::Decimal(38, written as u8))
            }
            other => return Err(unsupported(format_args!("the literal {other}"))),
        })
    }

    pub(super) fn arithmetic(&mut self, operator: char, left: Typed, right: Typed) -> Typed {
        let scale = |ty: Ty| if let Ty::Decimal(_, scale) = ty { scale } else { 0 };
        let ty = match (left.ty.common(right.ty), operator) {
            (Ty::Decimal(..), '*') => Ty::Decimal(38, (scale(left.ty) + scale(right.ty)).min(18)),
            (Ty::Decimal(_, own), '/') => Ty::Decimal(38, own.max(6)),
            (Ty::Bit | Ty::Null, _) => Ty::Int,
            (common, _) => common,
        };
        self.call(&operator.to_string(), vec![left, right], ty, move |it| {
            scalar::arithmetic(operator, &it[0], &it[1], ty)
        })
    }

    fn cast(&mut self, expr: &Expr, declared: &DataType, style: Option<&Expr>, tries: bool) -> Result<Typed> {
        let declared = declared.to_string().to_lowercase();
        let to = Ty::named(&declared).ok_or_else(|| unsupported(format_args!("the type {declared}")))?;
        let format = style.map(|style| scalar::style(self.value(style)?.as_i64()?)).transpose()?;
        let decimals = declared.strip_prefix("datetime2(").and_then(|rest| rest.get(..1)?.parse::<u32>().ok());
        let (step, operand) = (10_i64.pow(7_u32.saturating_sub(decimals.unwrap_or(7))), self.expr(expr)?);
        let from = operand.ty;
        Ok(self.call(&format!("cast {format:?} {step} {tries}"), vec![operand], to, move |it| {
            let value = scalar::cast(&it[0], from, to, format).and_then(|value| match value {
                Value::DateTime(at) => Ok(DateTime::from_ticks((at.ticks() + step / 2) / step * step)?.into()),
                other => Ok(other),
            });
            if tries { Ok(value.unwrap_or_default()) } else { value }
        }))
    }

    /// An implicit conversion.
    pub(super) fn coerced(&mut self, typed: Typed, to: Ty) -> Typed {
        match (typed.ty, to) {
            (from, to) if from == to => typed,
            (Ty::Text(_), Ty::Text(_)) | (Ty::Null, _) => Typed { ty: to, ..typed },
            (Ty::Int | Ty::Decimal(..), Ty::Decimal(38, _)) if typed.constant.is_none() => Typed::new(typed.sql, to),
            (from, _) => self.call("convert", vec![typed], to, move |it| scalar::cast(&it[0], from, to, None)),
        }
    }

    /// All in the one type that holds each.
    pub(super) fn unified(&mut self, all: Vec<Typed>) -> (Vec<Typed>, Ty) {
        let ty = all.iter().fold(Ty::Null, |ty, typed| ty.common(typed.ty));
        (all.into_iter().map(|typed| self.coerced(typed, ty)).collect(), ty)
    }

    pub(super) fn case(&mut self, arms: Vec<(String, Typed)>, otherwise: Option<Typed>) -> Typed {
        let (tests, mut results): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
        results.push(otherwise.unwrap_or_else(|| self.constant(Value::Null, Ty::Null)));
        let (results, ty) = self.unified(results);
        let arms: String =
            tests.iter().zip(&results).map(|(test, it)| format!("WHEN {test} THEN {} ", it.sql)).collect();
        Typed::new(format!("CASE {arms}ELSE {} END", results[tests.len()].sql), ty)
    }

    /// For sorting and grouping. Only SQLite has collations.
    pub(super) fn collated(&self, typed: &Typed) -> String {
        match typed.ty {
            Ty::Text(_) | Ty::Any if self.is_sqlite() => format!("{} COLLATE tsql", typed.sql),
            _ => typed.sql.clone(),
        }
    }

    /// The operands of a comparison.
    pub(super) fn comparable(&mut self, all: Vec<Typed>) -> Vec<String> {
        let ((all, ty), ignores_case) = (self.unified(all), self.ignores_case);
        let key = move |it: &[Value]| Ok((&*text_key(it[0].as_text()?, ignores_case)).into());
        let spelt = |typed: Typed| match ty.is_text() && !self.is_sqlite() {
            true => self.call(&format!("key {ignores_case}"), vec![typed], ty, key).sql,
            false => self.collated(&typed),
        };
        all.into_iter().map(spelt).collect()
    }

    fn operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<String>> {
        let all = exprs.into_iter().map(|expr| self.expr(expr)).collect::<Result<_>>()?;
        Ok(self.comparable(all))
    }

    fn comparison(&mut self, left: &Expr, operator: &str, right: &Expr) -> Result<String> {
        Ok(format!("({})", self.operands([left, right])?.join(&format!(" {operator} "))))
    }

    pub(super) fn condition(&mut self, condition: &Expr) -> Result<String> {
        use BinaryOperator::*;
        let not = |negated: &bool| if *negated { "NOT " } else { "" };
        self.nested(|own| {
            Ok(match condition {
                Expr::Nested(inner) => own.condition(inner)?,
                Expr::UnaryOp { op: UnaryOperator::Not, expr } => format!("(NOT {})", own.condition(expr)?),
                Expr::BinaryOp { left, op: op @ (And | Or), right } => {
                    format!("({} {op} {})", own.condition(left)?, own.condition(right)?)
                }
                Expr::BinaryOp { left, op: op @ (Eq | NotEq | Lt | LtEq | Gt | GtEq), right } => {
                    own.comparison(left, &op.to_string(), right)?
                }
                Expr::IsDistinctFrom(left, right) => own.comparison(left, "IS DISTINCT FROM", right)?,
                Expr::IsNotDistinctFrom(left, right) => own.comparison(left, "IS NOT DISTINCT FROM", right)?,
                Expr::IsNull(expr) => format!("({} IS NULL)", own.expr(expr)?.sql),
                Expr::IsNotNull(expr) => format!("({} IS NOT NULL)", own.expr(expr)?.sql),
                Expr::Between { expr, negated, low, high } => {
                    format!(
                        "({}({} AND {}))",
                        not(negated),
                        own.comparison(expr, ">=", low)?,
                        own.comparison(expr, "<=", high)?
                    )
                }
                Expr::InList { expr, list, negated } => {
                    let all = own.operands([&**expr].into_iter().chain(list))?;
                    format!("({} {}IN ({}))", all[0], not(negated), listed(&all[1..]))
                }
                Expr::InSubquery { expr, subquery, negated } => {
                    let (sought, relation) = (own.expr(expr)?, own.one_column(subquery)?);
                    let mut source = own.source_of("", &relation);
                    let sides = own.comparable(vec![sought, source.columns.remove(0).1]);
                    format!(
                        "({} {}IN (SELECT {} FROM ({}) AS {}))",
                        sides[0],
                        not(negated),
                        sides[1],
                        relation.sql,
                        source.alias
                    )
                }
                Expr::Exists { subquery, negated } => {
                    let relation = own.query(subquery, false)?;
                    if own.has_rows_in_scope() {
                        return Ok(format!("({}EXISTS ({}))", not(negated), relation.sql));
                    }
                    let sql = format!("SELECT 1 FROM ({}) AS {} LIMIT 1", relation.sql, own.alias());
                    format!("({}({} = 1))", not(negated), own.column_of(sql, Ty::Int)?.len())
                }
                Expr::Like { negated, any: false, expr, pattern, escape_char } => {
                    let escape = escape_char.as_ref().and_then(|it| it.value.clone().into_string()?.chars().next());
                    let sides = [own.expr(expr)?, own.expr(pattern)?].map(|side| own.coerced(side, Ty::TEXT));
                    let ignores_case = own.ignores_case;
                    let test = own.call(&format!("like {escape:?} {ignores_case}"), sides.into(), Ty::Bit, move |it| {
                        let side = |at: usize| {
                            it[at].as_text().map(|it| if ignores_case { it.to_lowercase() } else { it.to_string() })
                        };
                        Ok(scalar::like(&side(0)?, &side(1)?, escape).into())
                    });
                    format!("({}({} = 1))", not(negated), test.sql)
                }
                other => return Err(unsupported(format_args!("the condition {other}"))),
            })
        })
    }

    /// Without any, a subquery can be run at once. DataFusion takes one only in a filter.
    fn has_rows_in_scope(&self) -> bool {
        self.scopes.iter().any(|scope| !scope.is_empty())
    }

    fn one_column(&mut self, query: &ast::Query) -> Result<Relation> {
        let relation = Some(self.query(query, false)?).filter(|relation| relation.columns.len() == 1);
        relation.ok_or_else(|| fault("A subquery that is not after EXISTS can have only one column."))
    }

    fn scalar_query(&mut self, query: &ast::Query) -> Result<Typed> {
        let several = || fault("Subquery returned more than 1 value.");
        let relation = self.one_column(query)?;
        let (ty, from) = (relation.columns[0].ty, format!("FROM ({}) AS {}", relation.sql, self.alias()));
        if !self.has_rows_in_scope() {
            return match &self.column_of(format!("SELECT {}0 {from} LIMIT 2", relation.stem), ty)?[..] {
                [] => Ok(self.constant(Value::Null, ty)),
                [only] => Ok(self.constant(only.clone(), ty)),
                _ => Err(several()),
            };
        }
        if !self.is_sqlite() {
            return Ok(Typed::new(format!("({})", relation.sql), ty));
        }
        // SQLite would take the first of several.
        let found = vec![Typed::new(format!("MIN({}0)", relation.stem), ty), Typed::new("COUNT(*)".into(), Ty::Int)];
        let only = move |it: &[Value]| if it[1].as_i64()? > 1 { Err(several()) } else { Ok(it[0].clone()) };
        Ok(Typed::new(format!("(SELECT {} {from})", self.call_with_nulls("only", found, ty, only).sql), ty))
    }
}
