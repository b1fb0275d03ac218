//! A Delta table as the source of a plan. Filters skip files and row groups, and are always tested again.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::datatypes::FieldRef;
use pqfold_culture::TICKS_PER_SECOND;
use pqfold_eval::column::{Batch, Batches, read_ahead_if_long};
use pqfold_eval::table::{Description, Field, Fold, RowExpr, Schema, Source, Wanted};
use pqfold_eval::{DateTime, Kind, Number, Result, Value};

use super::latest::{noted, restore};
use super::layout::Layout;
use super::read::Reader;
use super::snapshots::Snapshot;
use crate::arrow::{Skipping, m_type};

#[derive(Clone)]
pub struct DeltaSource {
    snapshot: Arc<Snapshot>,
    /// The queries that the run writes to this table.
    writers: Vec<String>,
    schema: Schema,
    /// Positions in the table.
    columns: Vec<usize>,
    skipping: Skipping,
    /// Only the value of the one column that is furthest towards this side is wanted.
    extreme: Option<Ordering>,
}

impl Layout {
    pub fn m_schema(&self) -> Result<Schema> {
        let field = |field: &FieldRef| match (field.name().as_str(), m_type(field.data_type())) {
            (name, ty) if ty.kind() == Kind::Any => Field::untyped(name),
            (name, ty) => Field::guaranteed(name.into(), if field.is_nullable() { ty.to_nullable() } else { ty }),
        };
        Schema::new(self.logical.fields().iter().map(field).collect())
    }
}

impl DeltaSource {
    pub fn new(snapshot: Arc<Snapshot>, writers: Vec<String>) -> Result<Self> {
        let schema = snapshot.layout.m_schema()?;
        let columns = (0..schema.len()).collect();
        Ok(Self { snapshot, writers, schema, columns, skipping: Skipping::default(), extreme: None })
    }

    /// A function that reads any of `files`.
    fn reader(&self, files: &[usize]) -> Result<impl Fn(Vec<usize>) -> Batches + Send + use<>> {
        let Self { snapshot, columns, skipping, writers, .. } = self;
        let reader = Reader::new(snapshot, &snapshot.layout, files, columns.clone(), skipping.clone())?;
        let noted = |field: &Field| match field.ty.kind() {
            Kind::DateTime => noted(snapshot, &field.name, writers),
            _ => Ok(Vec::new()),
        };
        let noted = Arc::new(self.schema.iter().map(noted).collect::<Result<Vec<_>>>()?);
        Ok(move |files| -> Batches {
            let (reader, noted) = (reader.clone(), noted.clone());
            Box::new(reader.read(files).map(move |batch| {
                let Batch { columns, rows } = reader.import(&batch?)?;
                let restored = |(column, noted): (_, &Vec<i64>)| noted.iter().copied().fold(column, restore);
                Ok(Batch { columns: columns.into_iter().zip(&*noted).map(restored).collect(), rows })
            }))
        })
    }

    /// Statistics are cut and rounded, so they only say when no other file can beat the values that have been read.
    fn scan_extreme(&self, side: Ordering) -> Result<Batches> {
        let files = self.snapshot.by_reach(self.columns[0], side);
        let read = self.reader(&files.iter().map(|(file, _)| *file).collect::<Vec<_>>())?;
        let is_beyond = move |value: &Value, other: &Value| value.order(other).is_ok_and(|order| order == side);
        // The row groups that come near the first file's bound usually settle that file.
        let mut near = files.first().and_then(|(_, reach)| just_short_of(reach.as_ref()?, side));
        let mut batches: Batches = Box::new(std::iter::empty());
        if let Some(near) = &near {
            let (first, skipping) = (vec![files[0].0], Skipping::reaching(self.columns[0], side, near.clone()));
            batches = Self { skipping, ..self.clone() }.reader(&first)?(first);
        }
        let (mut files, mut best) = (files.into_iter(), None::<Value>);
        Ok(Box::new(std::iter::from_fn(move || {
            loop {
                if let Some(batch) = batches.next() {
                    let found = batch.as_ref().ok().and_then(|batch| furthest(batch, side));
                    best = best
                        .take()
                        .into_iter()
                        .chain(found)
                        .reduce(|old, new| if is_beyond(&new, &old) { new } else { old });
                    return Some(batch);
                }
                if near.take().zip(best.as_ref()).is_some_and(|(near, best)| !is_beyond(&near, best)) {
                    files.next();
                }
                let (file, reach) = files.next()?;
                if reach.zip(best.as_ref()).is_some_and(|(reach, best)| !is_beyond(&reach, best)) {
                    return None;
                }
                batches = read(vec![file]);
            }
        })))
    }
}

/// A value that a file with this bound is likely to reach, as a time's bound is widened by a millisecond.
fn just_short_of(bound: &Value, side: Ordering) -> Option<Value> {
    match bound {
        Value::DateTime(time) => {
            DateTime::from_ticks(time.ticks() - side as i64 * TICKS_PER_SECOND / 500).ok().map(Value::from)
        }
        Value::Date(_) | Value::Number(Number::Int(_)) => Some(bound.clone()),
        _ => None,
    }
}

fn furthest(batch: &Batch, side: Ordering) -> Option<Value> {
    use datafusion::arrow::compute::{max, min};
    use pqfold_eval::column::Array;
    match batch.columns[0].array() {
        Array::Int(wholes) => if side.is_gt() { max(wholes) } else { min(wholes) }.map(Value::from),
        Array::Ticks(kind, ticks) => {
            if side.is_gt() { max(ticks) } else { min(ticks) }.map(|ticks| Value::from_ticks(*kind, ticks))
        }
        Array::Decimal(units) => if side.is_gt() { max(units) } else { min(units) }
            .map(|best| Number::exact(best, units.scale() as u8).into()),
        // Statistics leave out NaN, and order text by its bytes.
        _ => None,
    }
}

impl Source for DeltaSource {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        let Snapshot { location, state, files, .. } = &*self.snapshot;
        let table = format!("the Delta table {location}, version {}", state.version());
        match self.skipping.is_empty() {
            true => table.into(),
            false => {
                format!("{table}, {} of {} files", self.snapshot.candidates(&self.skipping).len(), files.len()).into()
            }
        }
    }

    fn scan(&self) -> Result<Batches> {
        if let (Some(side), [_]) = (self.extreme, &self.columns[..]) {
            return self.scan_extreme(side);
        }
        let files = self.snapshot.candidates(&self.skipping);
        let count = |&file: &usize| {
            let file = &self.snapshot.files[file];
            file.num_records().filter(|_| self.columns.is_empty() && file.deletion_vector_descriptor().is_none())
        };
        Ok(match files.iter().map(count).sum::<Option<usize>>() {
            Some(rows) => Box::new(Batch::nulls(0, rows).split().map(Ok)),
            None => read_ahead_if_long(self.reader(&files)?(files)),
        })
    }

    fn extreme(&self, column: usize, side: Ordering) -> Option<Arc<dyn Source>> {
        let (schema, columns) = (self.schema.select([column]), vec![self.columns[column]]);
        Some(Arc::new(Self { schema, columns, extreme: Some(side), ..self.clone() }))
    }

    fn takes_filters(&self) -> bool {
        true
    }

    fn filter(&self, condition: &RowExpr) -> Result<Fold> {
        Ok(match self.skipping.and(condition, &self.schema, &self.columns) {
            Some(skipping) => Fold::Superset(
                Arc::new(Self { skipping, ..self.clone() }),
                "Delta's statistics only skip files and row groups".into(),
            ),
            None => Fold::Declined("only comparisons of a column with a value skip Delta files".into()),
        })
    }

    fn select(&self, columns: &[Wanted]) -> Option<Arc<dyn Source>> {
        let schema = self.schema.select(columns.iter().map(|wanted| wanted.column));
        let columns = columns.iter().map(|wanted| self.columns[wanted.column]).collect();
        Some(Arc::new(Self { schema, columns, ..self.clone() }))
    }
}
