//! T-SQL's built-in functions.

use pqfold_culture::format_number;
use pqfold_eval::{Culture, Date, DateTime, Result, Value, utf16_len};
use sqlparser::ast::{
    DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, WindowSpec, WindowType,
};

use super::{Translator, Typed, listed};
use crate::scalar::{self, Part};
use crate::types::formatted;
use crate::{Ty, bracketed, fault, unsupported};

impl Translator<'_> {
    pub(super) fn function(&mut self, function: &Function) -> Result<Typed> {
        let refusal = || unsupported(format_args!("the call {function}"));
        let (mut arguments, mut is_distinct) = (Vec::new(), false);
        match &function.args {
            FunctionArguments::None => {}
            FunctionArguments::List(list) if list.clauses.is_empty() && function.within_group.is_empty() => {
                is_distinct = list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
                for argument in &list.args {
                    match argument {
                        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => arguments.push(expr),
                        FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => {}
                        _ => return Err(refusal()),
                    }
                }
            }
            _ => return Err(refusal()),
        }
        let over = match &function.over {
            None if function.filter.is_none() => String::new(),
            Some(WindowType::WindowSpec(window)) => self.window(window)?,
            _ => return Err(refusal()),
        };
        let name = function.name.to_string().to_uppercase();
        let whole = |sql: String| Typed::new(format!("CAST({sql}{over} AS BIGINT)"), Ty::Int);
        let operand = match (name.as_str(), &arguments[..]) {
            ("COUNT" | "COUNT_BIG", []) => return Ok(whole("COUNT(*)".into())),
            ("ROW_NUMBER" | "RANK" | "DENSE_RANK", []) if !over.is_empty() => return Ok(whole(format!("{name}()"))),
            ("COUNT" | "COUNT_BIG" | "SUM" | "AVG" | "MIN" | "MAX", [operand]) => self.expr(operand)?,
            _ if over.is_empty() && !is_distinct => return self.scalar_function(&name, &arguments),
            _ => return Err(refusal()),
        };
        let inside = format!("({}{})", if is_distinct { "DISTINCT " } else { "" }, self.collated(&operand));
        let count = whole(format!("COUNT{inside}"));
        Ok(match (name.as_str(), operand.ty) {
            ("COUNT" | "COUNT_BIG", _) => count,
            ("MIN" | "MAX", ty) => Typed::new(format!("{name}{inside}{over}"), ty),
            (_, Ty::Int | Ty::Float | Ty::Any | Ty::Decimal(..)) => {
                let ty = operand.ty.common(Ty::Int);
                let mut sum = Typed::new(format!("SUM{inside}{over}"), ty);
                if matches!(ty, Ty::Decimal(..)) {
                    // SQLite adds doubles.
                    sum = self.call("convert", vec![sum], ty, move |it| ty.convert(&it[0]));
                }
                if name == "SUM" { sum } else { self.arithmetic('/', sum, count) }
            }
            (_, ty) => return Err(fault(format_args!("The data type {ty} is invalid for {name}."))),
        })
    }

    fn window(&mut self, window: &WindowSpec) -> Result<String> {
        if window.window_frame.is_some() {
            return Err(unsupported(format_args!("the frame in OVER ({window})")));
        }
        let keys = window.partition_by.iter().map(|key| self.expr(key).map(|key| self.collated(&key)));
        let keys = listed(keys.collect::<Result<Vec<_>>>()?);
        let partition = if keys.is_empty() { "" } else { "PARTITION BY " };
        Ok(format!(" OVER ({partition}{keys}{})", self.order(&window.order_by, &[])?))
    }

    pub(super) fn scalar_function(&mut self, name: &str, arguments: &[&Expr]) -> Result<Typed> {
        match (name, arguments) {
            ("IIF", [condition, then, otherwise]) => {
                let (arm, otherwise) = ((self.condition(condition)?, self.expr(then)?), self.expr(otherwise)?);
                return Ok(self.case(vec![arm], Some(otherwise)));
            }
            ("DATEADD" | "DATEDIFF" | "DATEDIFF_BIG" | "DATEPART", [part, rest @ ..]) => {
                return self.date_function(name, Part::named(&part.to_string())?, rest);
            }
            ("YEAR" | "MONTH" | "DAY", _) => return self.date_function("DATEPART", Part::named(name)?, arguments),
            ("OBJECT_ID" | "SCHEMA_ID" | "SCHEMA_NAME", [_] | [_, _]) => return self.catalog_function(name, arguments),
            _ => {}
        }
        let given = arguments.iter().map(|argument| self.expr(argument)).collect::<Result<Vec<_>>>()?;
        let types: Vec<Ty> = given.iter().map(|given| given.ty).collect();
        let now = self.state.now;
        Ok(match (name, &types[..]) {
            ("GETDATE" | "GETUTCDATE" | "SYSDATETIME" | "SYSUTCDATETIME" | "CURRENT_TIMESTAMP", []) => {
                self.constant(now, Ty::DateTime)
            }
            ("SYSDATETIMEOFFSET", []) => self.constant(Ty::DateTimeOffset.convert(&now.into())?, Ty::DateTimeOffset),
            ("SCOPE_IDENTITY", []) if self.is_sqlite() => Typed::new("NULLIF(last_insert_rowid(), 0)".into(), Ty::Int),
            ("DB_NAME", []) => self.constant(self.backend.database(), Ty::TEXT),
            ("ERROR_MESSAGE", []) => {
                let message = self.state.caught.as_ref().map(|error| error.message().trim_start_matches("T-SQL: "));
                self.constant(message, Ty::TEXT)
            }
            ("NEWID", []) => {
                self.call(name, given, Ty::TEXT, |_| Ok(uuid::Uuid::new_v4().to_string().to_uppercase().into()))
            }
            ("ISNULL", &[first, _]) if first != Ty::Null => {
                let both = given.into_iter().map(|given| self.coerced(given, first).sql);
                Typed::new(format!("COALESCE({})", listed(both)), first)
            }
            ("ISNULL" | "COALESCE", [_, _, ..]) => {
                let (all, ty) = self.unified(given);
                Typed::new(format!("COALESCE({})", listed(all.iter().map(|it| &it.sql))), ty)
            }
            ("NULLIF", &[ty, _]) => {
                let (first, sides) = (given[0].sql.clone(), self.comparable(given));
                Typed::new(format!("CASE WHEN {} THEN NULL ELSE {first} END", sides.join(" = ")), ty)
            }
            ("CONCAT", [_, _, ..]) => self.call_with_nulls(name, given, Ty::TEXT, move |it| {
                Ok(it.iter().zip(&types).filter_map(|(value, ty)| ty.text(value)).collect::<String>().into())
            }),
            ("FORMAT", [_, _]) => self.call(name, given, Ty::TEXT, |it| {
                let (format, mut text) = (it[1].as_text()?, String::new());
                Ok(match &it[0] {
                    Value::Number(number) => {
                        format_number(number.numeric(), Some(format), Culture::en_us(), &mut text).ok().map(|()| text)
                    }
                    other => formatted(other, format),
                }
                .into())
            }),
            ("ABS" | "FLOOR" | "CEILING", &[ty]) | ("ROUND", &[ty, _]) => {
                let ty = if matches!(ty, Ty::Int | Ty::Decimal(..)) { ty.common(Ty::Int) } else { Ty::Float };
                let own = name.to_owned();
                self.call(name, given, ty, move |it| {
                    let value = ty.convert(&it[0])?;
                    let number = value.as_number()?;
                    ty.convert(&match own.as_str() {
                        "ROUND" => scalar::round(&value, Ty::Int.convert(&it[1])?.as_i64()?)?,
                        "ABS" if number.to_f64() < 0.0 => number.negated().into(),
                        "FLOOR" if ty != Ty::Int => number.to_f64().floor().into(),
                        "CEILING" if ty != Ty::Int => number.to_f64().ceil().into(),
                        _ => value.clone(),
                    })
                })
            }
            _ => {
                let (parameters, result, body) = typed_function(name, given.len(), self.ignores_case)
                    .ok_or_else(|| unsupported(format_args!("the function {name} with {} arguments", given.len())))?;
                let given = given.into_iter().zip(parameters).map(|(given, &ty)| self.coerced(given, ty)).collect();
                self.call(name, given, result, body)
            }
        })
    }

    fn date_function(&mut self, name: &str, part: Part, arguments: &[&Expr]) -> Result<Typed> {
        let given = arguments.iter().map(|argument| self.expr(argument)).collect::<Result<Vec<_>>>()?;
        let (key, clock) = (format!("{name} {part:?}"), |value: &Value| Ty::DateTime.convert(value)?.as_datetime());
        Ok(match (name, &given[..]) {
            ("DATEADD", [_, date]) => {
                let ty = if date.ty.is_temporal() { date.ty } else { Ty::DateTime };
                self.call(&key, given, ty, move |it| ty.convert(&part.add(Ty::Int.convert(&it[0])?.as_i64()?, &it[1])?))
            }
            ("DATEDIFF" | "DATEDIFF_BIG", [_, _]) => self.call(&key, given, Ty::Int, move |it| {
                let utc =
                    |value| DateTime::from_ticks(Ty::DateTimeOffset.convert(value)?.as_datetimezone()?.utc_ticks());
                Ok((part.boundaries(utc(&it[1])?) - part.boundaries(utc(&it[0])?)).into())
            }),
            ("DATEPART", [_]) => self.call(&key, given, Ty::Int, move |it| Ok(part.of(clock(&it[0])?).into())),
            _ => return Err(fault(format_args!("{name} is given the wrong number of arguments."))),
        })
    }
}

type Body = fn(&[Value]) -> Result<Value>;

/// The functions whose parameters and results have fixed types.
fn typed_function(name: &str, count: usize, ignores_case: bool) -> Option<(&'static [Ty], Ty, Body)> {
    const TEXT: Ty = Ty::TEXT;
    let found: (&'static [Ty], Ty, Body) =
        match name {
            "LEN" => (&[TEXT], Ty::Int, |it| Ok(utf16_len(it[0].as_text()?.trim_end_matches(' ')).into())),
            "LOWER" => (&[TEXT], TEXT, |it| Ok(it[0].as_text()?.to_lowercase().into())),
            "UPPER" => (&[TEXT], TEXT, |it| Ok(it[0].as_text()?.to_uppercase().into())),
            "LTRIM" => (&[TEXT], TEXT, |it| Ok(it[0].as_text()?.trim_start_matches(' ').into())),
            "RTRIM" => (&[TEXT], TEXT, |it| Ok(it[0].as_text()?.trim_end_matches(' ').into())),
            "TRIM" => (&[TEXT], TEXT, |it| Ok(it[0].as_text()?.trim_matches(' ').into())),
            "QUOTENAME" => (&[TEXT], TEXT, |it| Ok(bracketed(it[0].as_text()?).into())),
            "CHAR" | "NCHAR" => (&[Ty::Int], TEXT, |it| {
                Ok(u32::try_from(it[0].as_i64()?).ok().and_then(char::from_u32).map(String::from).into())
            }),
            "LEFT" => (&[TEXT, Ty::Int], TEXT, |it| piece(&it[0], 1, it[1].as_i64()?)),
            "RIGHT" => (&[TEXT, Ty::Int], TEXT, |it| {
                let length = it[1].as_i64()?;
                piece(&it[0], (it[0].as_text()?.chars().count() as i64 + 1).saturating_sub(length), length)
            }),
            "SUBSTRING" => (&[TEXT, Ty::Int, Ty::Int], TEXT, |it| piece(&it[0], it[1].as_i64()?, it[2].as_i64()?)),
            "REPLACE" => (&[TEXT; 3], TEXT, if ignores_case { replace::<true> } else { replace::<false> }),
            "CHARINDEX" => (&[TEXT; 2], Ty::Int, if ignores_case { position::<true> } else { position::<false> }),
            "DATEFROMPARTS" => (&[Ty::Int; 3], Ty::Date, |it| {
                Ok(Date::from_ymd(it[0].as_i32()?, it[1].as_i32()?, it[2].as_i32()?)?.into())
            }),
            "EOMONTH" => (&[Ty::Date], Ty::Date, |it| {
                let next = Part::Months(1).add(1, &it[0])?;
                Ty::Date.convert(&Part::DAY.add(-Part::DAY.of(next.as_datetimezone()?.local()), &next)?)
            }),
            _ => return None,
        };
    Some(found).filter(|(parameters, ..)| parameters.len() == count)
}

/// `start` counts from 1, and may be before the text.
fn piece(text: &Value, start: i64, length: i64) -> Result<Value> {
    if length < 0 {
        return Err(fault("Invalid length parameter passed to LEFT, RIGHT or SUBSTRING."));
    }
    let place = |position: i64| position.max(1) as usize - 1;
    let characters = text.as_text()?.chars().take(place(start.saturating_add(length))).skip(place(start));
    Ok(characters.collect::<String>().into())
}

/// The offsets stay those of the text, so a letter whose lower case has another length is left as it is.
fn searchable<const IGNORES_CASE: bool>(text: &Value) -> Result<String> {
    let lower = |own: char| own.to_lowercase().next().filter(|it| IGNORES_CASE && it.len_utf8() == own.len_utf8());
    Ok(text.as_text()?.chars().map(|own| lower(own).unwrap_or(own)).collect())
}

fn replace<const IGNORES_CASE: bool>(it: &[Value]) -> Result<Value> {
    let (text, sought) = (it[0].as_text()?, searchable::<IGNORES_CASE>(&it[1])?);
    let (mut replaced, mut done) = (pqfold_eval::TextBuilder::default(), 0);
    for (at, _) in searchable::<IGNORES_CASE>(&it[0])?.match_indices(&sought).filter(|_| !sought.is_empty()) {
        replaced.push(&text[done..at])?;
        replaced.push(it[2].as_text()?)?;
        done = at + sought.len();
    }
    replaced.push(&text[done..]).map(|()| replaced.finish().into())
}

fn position<const IGNORES_CASE: bool>(it: &[Value]) -> Result<Value> {
    let (sought, text) = (searchable::<IGNORES_CASE>(&it[0])?, searchable::<IGNORES_CASE>(&it[1])?);
    Ok(text.find(&sought).filter(|_| !sought.is_empty()).map_or(0, |at| text[..at].chars().count() + 1).into())
}
