//! Rows that are yet to be read, and the steps that a copy takes on them.

use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_connectors::sql::script::read_once;
use pqfold_culture::{ParsedMoment, parse_exact_number, parse_moment, parse_moment_exact};
use pqfold_eval::column::Batch;
use pqfold_eval::table::{Field, RowExpr, RowOp, Schema};
use pqfold_eval::{Culture, DateTime, DateTimeZone, Error, Function, Number, Result, Table, Type, Value, signature};
use pqfold_sql::SqlColumn;

use super::{Spelling, Ty, Visit};

/// A plan. Nothing is read until it is written, or its values are asked for.
#[derive(Clone)]
pub struct Rows(pub(super) Table);

/// How values become those of another type.
#[derive(Clone, Debug, Default)]
pub struct Conversion {
    /// How they become text.
    pub spelling: Spelling,
    /// The .NET formats in which text spells a date. Without one, any that the culture knows is read.
    pub formats: Vec<String>,
    /// Whether it is an error for a number to lose decimals.
    pub is_exact: bool,
}

fn m_type(declared: impl ToString) -> Type {
    SqlColumn::declared("".into(), &declared.to_string(), true, |name| name).ty
}

impl Visit {
    /// From values in memory, with one in each row for each column.
    pub fn rows(&self, columns: &[(String, Ty)], rows: Vec<Vec<Value>>) -> Result<Rows> {
        let schema =
            Schema::new(columns.iter().map(|(name, ty)| Field::new(name.as_str().into(), m_type(*ty))).collect())?;
        let rows = rows.into_iter().map(|row| row.into_iter().map(Into::into).collect());
        Ok(Rows(Table::from_rows(self.cx(), schema, rows.collect())))
    }

    /// The rows of each, one after another. Columns are matched by name.
    pub fn concat(&self, parts: &[Rows]) -> Result<Rows> {
        Table::combine(self.cx(), &Vec::from_iter(parts.iter().map(|part| part.0.clone()))).map(Rows)
    }
}

impl Rows {
    /// As a table of M.
    pub fn table(&self) -> &Table {
        &self.0
    }

    /// The name and the type of each column.
    pub fn columns(&self) -> Vec<(String, Ty)> {
        self.0.schema().iter().map(|field| (field.name.to_string(), Ty::holding(&field.ty))).collect()
    }

    /// The position of a column, in its own letter case if there is one such, and else in any.
    pub fn position(&self, name: &str) -> Result<usize> {
        let alike = || self.0.names().iter().position(|own| own.to_lowercase() == name.to_lowercase());
        self.0.schema().index(name).or_else(|error| alike().ok_or(error))
    }

    /// The columns at these positions, under these names.
    pub fn picked(&self, columns: &[(usize, String)]) -> Result<Self> {
        let column = |(at, name): &(usize, String)| {
            let missing = || Error::data_format(format!("There is no column number {}.", at + 1));
            Ok((self.0.schema().get(*at).ok_or_else(missing)?.renamed(name.as_str().into()), RowExpr::Column(*at)))
        };
        self.0.project(columns.iter().map(column).collect::<Result<_>>()?).map(Self)
    }

    /// With one more column, which has this text in every row.
    pub fn with_text(&self, name: &str, text: Option<&str>) -> Result<Self> {
        let new = (Field::new(name.into(), m_type(Ty::TEXT)), RowExpr::constant(text));
        self.0.project(self.0.keep_all().into_iter().chain([new]).collect()).map(Self)
    }

    /// With the column at `at` converted. A value that cannot be becomes an error in its cell.
    pub fn converted(&self, at: usize, to: Ty, conversion: &Conversion) -> Self {
        let (from, conversion) = (Ty::holding(&self.0.schema()[at].ty), conversion.clone());
        if from == to { self.clone() } else { self.mapped(at, to, move |value| conversion.apply(value, from, to)) }
    }

    /// With the column at `at` declared as a SQL type such as `smallint`, which a new table then gives it.
    pub fn declared(&self, at: usize, declared: &str) -> Self {
        let mut columns = self.0.keep_all();
        columns[at].0.ty = m_type(declared);
        Self(self.0.project_positional(columns))
    }

    pub(super) fn mapped(
        &self,
        at: usize,
        to: Ty,
        change: impl Fn(&Value) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        let change = Function::new(signature!("(value as any) as any"), move |given| change(&given[0]));
        let mut columns = self.0.keep_all();
        let field = Field::new(columns[at].0.name.clone(), m_type(to));
        columns[at] = (field, RowExpr::apply(RowOp::Call(change), vec![RowExpr::Column(at)]));
        Self(self.0.project_positional(columns))
    }

    /// No more than the first `count` rows.
    pub fn first(&self, count: usize) -> Self {
        Self(self.0.slice(0, Some(count)))
    }

    /// Reads the rows. A cell that holds an error fails its row.
    pub fn values(&self) -> Result<impl Iterator<Item = Result<Vec<Value>>> + use<>> {
        let names = self.0.names().clone();
        Ok(self.0.rows()?.enumerate().map(move |(at, row)| {
            let cells = row?.into_iter().zip(names.iter());
            cells.map(|(cell, name)| cell.into_value().map_err(|error| error.in_cell(at, name))).collect()
        }))
    }

    /// Reads the rows in parts of `size`, of which there is at least one. Read each part before asking for the next.
    pub fn parts(&self, size: usize) -> Result<impl Iterator<Item = Self> + use<>> {
        let batches = self.0.batches()?.filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.rows == 0));
        let (source, table, mut is_first) =
            (Arc::new(Mutex::new((None::<Result<Batch>>, batches))), self.0.clone(), true);
        Ok(std::iter::from_fn(move || {
            let (held, rest) = &mut *source.lock();
            *held = held.take().or_else(|| rest.next());
            if !std::mem::take(&mut is_first) && held.is_none() {
                return None;
            }
            let (source, mut left) = (source.clone(), size.max(1));
            let part = std::iter::from_fn(move || {
                let (held, rest) = &mut *source.lock();
                let batch = (left > 0).then(|| held.take().or_else(|| rest.next()))??;
                Some(batch.map(|batch| {
                    let taken = batch.rows.min(left);
                    (left, *held) =
                        (left - taken, (taken < batch.rows).then(|| Ok(batch.slice(taken, batch.rows - taken))));
                    batch.slice(0, taken)
                }))
            });
            Some(Self(read_once(table.context(), table.schema().clone(), Box::new(part))))
        }))
    }
}

impl Conversion {
    /// A time with an offset becomes UTC where the offset cannot be kept.
    pub(super) fn apply(&self, value: &Value, from: Ty, to: Ty) -> Result<Value> {
        let culture = self.spelling.culture;
        let read = match (value.plain(), to) {
            (Value::Null, _) | (Value::Text(_), Ty::Text(_)) | (_, Ty::Any) => return Ok(value.clone()),
            (_, Ty::Text(_)) => {
                let mut text = String::new();
                return self.spelling.push(value, from, &mut text).map(|()| text.into());
            }
            (Value::Text(text), _) if text.trim().is_empty() => return Ok(Value::Null),
            (Value::Text(text), _) if to.is_temporal() && to != Ty::Time => self.moment(text)?,
            (Value::Text(text), Ty::Int | Ty::Decimal(..) | Ty::Float)
                if !std::ptr::eq(culture, Culture::invariant()) =>
            {
                parse_exact_number(text, culture).map_or_else(|| value.clone(), |number| Number::from(number).into())
            }
            (other, _) => other.clone(),
        };
        let converted = match (&read, to) {
            (Value::DateTimeZone(zoned), Ty::DateTime) => DateTime::from_ticks(zoned.utc_ticks())?.into(),
            _ => to.convert(&read)?,
        };
        match (&converted, self.is_exact && matches!(to, Ty::Int | Ty::Decimal(..))) {
            (Value::Number(number), true) if Ty::Float.convert(&read)?.as_f64()? != number.to_f64() => {
                Err(Error::data_format(format!("The type {to} cannot hold all the decimals.")).with_detail(read))
            }
            _ => Ok(converted),
        }
    }

    fn moment(&self, text: &str) -> Result<Value> {
        let culture = self.spelling.culture;
        let parsed = match self.formats.is_empty() {
            false => self.formats.iter().find_map(|format| parse_moment_exact(text.trim(), format, culture, 1).ok()?),
            true => parse_moment(text, culture, 1),
        };
        let Some(ParsedMoment { date: Some(date), time, offset_minutes }) = parsed else {
            return Err(Error::data_format(format!("'{text}' is not a date.")).with_hint(
                "the translator's dateTimeFormat and culture say how dates are spelt; by default the month is first",
            ));
        };
        let local = DateTime::from_ticks(date + time.unwrap_or(0))?;
        Ok(DateTimeZone::new(local, offset_minutes.unwrap_or(0).into())?.into())
    }
}
