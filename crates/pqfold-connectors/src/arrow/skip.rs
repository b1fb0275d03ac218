//! Decides from statistics which Delta files and Parquet row groups a filter cannot match.
//!
//! Writers cut and round their statistics, so every bound is first widened by as much as any of them loses.

use std::cmp::Ordering;
use std::collections::HashMap;

use datafusion::arrow::array::{Array as _, ArrayRef, UInt64Array};
use datafusion::arrow::datatypes::Schema as ArrowSchema;
use datafusion::parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use datafusion::parquet::file::metadata::ParquetMetaData;
use pqfold_culture::TICKS_PER_SECOND;
use pqfold_eval::column::{Array, Column};
use pqfold_eval::limits::deep;
use pqfold_eval::table::{RowExpr, RowOp, Schema};
use pqfold_eval::{Comparison, DateTime, Kind, Number, UnaryOp, Value};
use pqfold_sql::Condition;

use super::import;

/// The filters that a scan has been offered. They only skip work, so the rows must still be tested.
#[derive(Clone, Default)]
pub struct Skipping(Vec<Test>);

#[derive(Clone)]
enum Test {
    Null { column: usize, is_null: bool },
    Compare { column: usize, comparison: Comparison, value: Value, negated: bool },
    All(Vec<Test>),
    Any(Vec<Test>),
}

/// One column's statistics, with an entry for each file or row group. Null is unknown.
pub struct Statistics {
    least: Option<Column>,
    greatest: Option<Column>,
    nulls: Option<UInt64Array>,
    rows: Option<UInt64Array>,
}

impl Skipping {
    /// Adds a condition on the rows of `schema`, whose column `i` is the stored column `stored[i]`. `None` if
    /// statistics say nothing about it.
    pub fn and(&self, condition: &RowExpr, schema: &Schema, stored: &[usize]) -> Option<Self> {
        let mut negated = false;
        condition.visit(&mut |expr| negated |= matches!(expr.parts(), Some((RowOp::Unary(UnaryOp::Not), _))));
        let test = Test::of(&Condition::of(condition, schema), stored, negated)?;
        Some(Self(self.0.iter().cloned().chain([test]).collect()))
    }

    /// Keeps what may reach as far as `value` towards `side`.
    pub fn reaching(column: usize, side: Ordering, value: Value) -> Self {
        let comparison = if side.is_gt() { Comparison::GreaterOrEqual } else { Comparison::LessOrEqual };
        Self(vec![Test::Compare { column, comparison, value, negated: false }])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Which of `count` files or row groups may have a row that passes.
    pub fn candidates(&self, count: usize, statistics: impl Fn(usize) -> Statistics) -> Vec<usize> {
        let mut known = HashMap::new();
        let mut may_pass = |test: &Test, at| test.may_pass(at, &mut known, &statistics as &dyn Fn(usize) -> Statistics);
        (0..count).filter(|&at| self.0.iter().all(|test| may_pass(test, at))).collect()
    }

    /// The row groups of a Parquet file that may have a row that passes. `schema` is the file's, as it is read, and
    /// `position` finds a stored column in it.
    pub fn row_groups(
        &self,
        file: &ParquetMetaData,
        schema: &ArrowSchema,
        position: impl Fn(usize) -> Option<usize>,
    ) -> Vec<usize> {
        let of_column = |column| {
            let name = schema.field(position(column)?).name();
            let converter = StatisticsConverter::try_new(name, schema, file.file_metadata().schema_descr()).ok()?;
            let (converter, groups) = (converter.with_missing_null_counts_as_zero(false), file.row_groups());
            // Old writers ordered text and decimals by signed bytes.
            let leaf = converter.parquet_column_index()?;
            let is_sound = groups.iter().filter_map(|group| group.column(leaf).statistics()).all(|statistics| {
                use datafusion::parquet::basic::Type::*;
                !statistics.is_min_max_deprecated() || matches!(statistics.physical_type(), BOOLEAN | INT32 | INT64)
            });
            Some(Statistics::new(
                converter.row_group_mins(groups).ok().filter(|_| is_sound),
                converter.row_group_maxes(groups).ok().filter(|_| is_sound),
                converter.row_group_null_counts(groups).ok(),
                converter.row_group_row_counts(groups).ok().flatten(),
            ))
        };
        let unknown = || Statistics::new(None, None, None, None);
        self.candidates(file.num_row_groups(), |column| of_column(column).unwrap_or_else(unknown))
    }
}

impl Test {
    fn of(condition: &Condition, stored: &[usize], negated: bool) -> Option<Self> {
        let part = |part| deep(|| Self::of(part, stored, negated));
        match condition {
            Condition::Always(false) => Some(Self::Any(Vec::new())),
            Condition::All(parts) => {
                Some(parts.iter().filter_map(part).collect::<Vec<_>>()).filter(|all| !all.is_empty()).map(Self::All)
            }
            Condition::Any(parts) => parts.iter().map(part).collect::<Option<_>>().map(Self::Any),
            &Condition::Null { column, is_null } => Some(Self::Null { column: stored[column], is_null }),
            Condition::Compare { column, comparison, value } if *comparison != Comparison::NotEqual => {
                let is_ordered_alike = match value.plain() {
                    // Past this, the order of UTF-8 is not that of M's UTF-16.
                    Value::Text(text) => text.chars().all(|letter| letter <= '\u{D7FF}'),
                    other => matches!(other.kind(), Kind::Logical | Kind::Number | Kind::Date | Kind::DateTime),
                };
                let (column, comparison, value) = (stored[*column], *comparison, value.plain().clone());
                is_ordered_alike.then_some(Self::Compare { column, comparison, value, negated })
            }
            _ => None,
        }
    }

    fn may_pass(&self, at: usize, known: &mut HashMap<usize, Statistics>, read: &dyn Fn(usize) -> Statistics) -> bool {
        match self {
            Self::All(parts) => deep(|| parts.iter().all(|part| part.may_pass(at, known, read))),
            Self::Any(parts) => deep(|| parts.iter().any(|part| part.may_pass(at, known, read))),
            &Self::Null { column, is_null } => {
                let statistics = known.entry(column).or_insert_with(|| read(column));
                if is_null { count(&statistics.nulls, at) != Some(0) } else { !statistics.is_all_null(at) }
            }
            Self::Compare { column, comparison, value, negated } => {
                let statistics = known.entry(*column).or_insert_with(|| read(*column));
                // Statistics leave out NaN, which passes `not ([x] > 1)`.
                *negated && statistics.is_float() || statistics.may_hold(at, *comparison, value)
            }
        }
    }
}

fn count(counts: &Option<UInt64Array>, at: usize) -> Option<u64> {
    counts.as_ref().filter(|counts| counts.is_valid(at)).map(|counts| counts.value(at))
}

impl Statistics {
    pub fn new(
        least: Option<ArrayRef>,
        greatest: Option<ArrayRef>,
        nulls: Option<UInt64Array>,
        rows: Option<UInt64Array>,
    ) -> Self {
        let column = |bounds: Option<ArrayRef>| import(&bounds?).ok();
        Self { least: column(least), greatest: column(greatest), nulls, rows }
    }

    fn is_float(&self) -> bool {
        self.least.iter().chain(&self.greatest).any(|bounds| matches!(bounds.array(), Array::Float(_)))
    }

    pub fn is_all_null(&self, at: usize) -> bool {
        count(&self.nulls, at).is_some_and(|nulls| count(&self.rows, at) == Some(nulls))
    }

    /// A value that no cell is beyond, towards `side`, if one is known. A text may be just the start of that value.
    pub fn bound(&self, at: usize, side: Ordering) -> Option<Value> {
        let bounds = if side.is_gt() { &self.greatest } else { &self.least }.as_ref()?.array();
        match bounds.get(at)? {
            Value::Number(number) if !matches!(bounds, Array::Int(_)) => {
                let float = number.to_f64();
                let widened = float + float.abs() * 1e-12 * side as i8 as f64;
                widened.is_finite().then(|| Number::Float(widened).into())
            }
            Value::DateTime(time) => {
                DateTime::from_ticks(time.ticks() + side as i64 * TICKS_PER_SECOND / 1_000).ok().map(Value::from)
            }
            exact => Some(exact),
        }
    }

    fn may_hold(&self, at: usize, comparison: Comparison, value: &Value) -> bool {
        let reaches = |side: Ordering, inclusive: bool| match (self.bound(at, side), value) {
            (Some(Value::Text(cut)), Value::Text(text)) if side.is_gt() && text.starts_with(cut.as_str()) => true,
            (Some(bound), _) if bound.kind() == value.kind() => {
                bound.order(value).map_or(true, |order| order == side || inclusive && order.is_eq())
            }
            _ => true,
        };
        !self.is_all_null(at)
            && match comparison {
                Comparison::Equal => reaches(Ordering::Less, true) && reaches(Ordering::Greater, true),
                Comparison::Less => reaches(Ordering::Less, false),
                Comparison::LessOrEqual => reaches(Ordering::Less, true),
                Comparison::Greater => reaches(Ordering::Greater, false),
                Comparison::GreaterOrEqual => reaches(Ordering::Greater, true),
                Comparison::NotEqual => true,
            }
    }
}
