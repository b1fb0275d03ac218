//! The steps that library functions add to a plan. None of them reads a row.

use std::sync::Arc;

use super::{Facts, Field, Row, RowExpr, RowOp, Schema, SortKey, Source, Step, Table};
use crate::{BinaryOp, Comparison, Context, Function, Kind, LazyOp, Record, Result, TableKey, Text, Type};

impl Table {
    /// Each row has one cell per column.
    pub fn from_rows(cx: &Context, schema: Schema, rows: Vec<Row>) -> Self {
        Self::new(cx, Step::Literal(Arc::new(rows)), Vec::new(), schema.without_facts())
    }

    /// The rows of a connector's source.
    pub fn from_source(cx: &Context, source: Arc<dyn Source>) -> Self {
        let schema = source.schema().clone();
        Self::new(cx, Step::Scan(source), Vec::new(), schema)
    }

    /// `function` applied to this table's row, partially evaluated.
    pub fn each_row(&self, function: &Function) -> RowExpr {
        RowExpr::call(self.context(), function, vec![RowExpr::row(self.schema())])
    }

    /// The rows for which `condition` is true.
    pub fn filter(&self, condition: RowExpr) -> Self {
        self.then(Step::Filter(condition), self.schema().clone())
    }

    /// The rows that equal `key` in each of its fields.
    pub fn matching(&self, key: &Record) -> Result<Self> {
        let mut condition = None;
        for (name, value) in key.iter() {
            let operands = vec![RowExpr::Column(self.schema().index(name)?), RowExpr::constant(value.get()?)];
            let test = RowExpr::apply(RowOp::Binary(BinaryOp::Compare(Comparison::Equal)), operands);
            condition = Some(match condition {
                Some(before) => RowExpr::apply(RowOp::Lazy(LazyOp::And), vec![before, test]),
                None => test,
            });
        }
        Ok(condition.map_or_else(|| self.clone(), |condition| self.filter(condition)))
    }

    /// A column as [`Table::project`] takes it, unchanged.
    pub fn keep(&self, column: usize) -> (Field, RowExpr) {
        (self.schema()[column].clone(), RowExpr::Column(column))
    }

    /// Every column, unchanged, for [`Table::project`].
    pub fn keep_all(&self) -> Vec<(Field, RowExpr)> {
        (0..self.width()).map(|column| self.keep(column)).collect()
    }

    /// Chooses, renames, retypes and computes columns. Fails if a name repeats.
    pub fn project(&self, columns: Vec<(Field, RowExpr)>) -> Result<Self> {
        let (fields, outputs) = self.with_facts(columns);
        let mut schema = Schema::new(fields)?;
        if !self.schema().keys().is_empty() {
            schema = schema.with_keys(self.surviving_keys(&schema, &outputs));
        }
        Ok(self.then(Step::Project(outputs), schema))
    }

    /// As [`Table::project`], for an inner step of a function, where names may repeat.
    pub fn project_positional(&self, columns: Vec<(Field, RowExpr)>) -> Self {
        let (fields, outputs) = self.with_facts(columns);
        self.then(Step::Project(outputs), Schema::positional(fields))
    }

    fn with_facts(&self, columns: Vec<(Field, RowExpr)>) -> (Vec<Field>, Vec<RowExpr>) {
        columns.into_iter().map(|(field, expr)| (Field { facts: expr.facts(self.schema()), ..field }, expr)).unzip()
    }

    fn surviving_keys(&self, schema: &Schema, outputs: &[RowExpr]) -> Vec<TableKey> {
        let new_name = |name: &Text| {
            let column = self.names().position(name)?;
            Some(schema[outputs.iter().position(|output| output.as_column() == Some(column))?].name.clone())
        };
        let key = |key: &TableKey| {
            Some(TableKey { columns: key.columns.iter().map(new_name).collect::<Option<_>>()?, ..*key })
        };
        self.schema().keys().iter().filter_map(key).collect()
    }

    /// These columns, each at most once, in this order.
    pub fn select(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        let columns: Vec<_> = columns.into_iter().map(|column| self.keep(column)).collect();
        self.project(columns.clone()).unwrap_or_else(|_| self.project_positional(columns))
    }

    /// The same cells under the names, types and keys of `schema`, which has as many columns.
    pub fn with_schema(&self, schema: &Schema) -> Self {
        let (fields, outputs) =
            self.with_facts(schema.iter().cloned().zip((0..self.width()).map(RowExpr::Column)).collect());
        self.then(Step::Project(outputs), Schema::positional(fields).with_keys(schema.keys().to_vec()))
    }

    /// Adds a last column, with no name, that counts from 0.
    pub fn with_index(&self) -> Self {
        let index = Field::guaranteed(Text::default(), Type::labelled(Kind::Number, "Int64.Type"));
        let schema = Schema::positional([self.schema(), &[index][..]].concat());
        self.then(Step::Index, schema.with_keys(self.schema().keys().to_vec()))
    }

    /// Up to `take` rows, after the first `skip`.
    pub fn slice(&self, skip: usize, take: Option<usize>) -> Self {
        // A loop that drops one row at a time must not pile up steps.
        if let (&Step::Slice { skip: before, take: None }, true) =
            (self.step(), self.is_in_memory() && !self.stops_folding())
        {
            return self.inputs()[0]
                .then(Step::Slice { skip: before.saturating_add(skip), take }, self.schema().clone());
        }
        self.then(Step::Slice { skip, take }, self.schema().clone())
    }

    /// This table and the `others` as the inputs of a step that is no projection.
    pub fn with_step(&self, step: Step, others: impl Iterator<Item = Table>) -> Self {
        let inputs: Vec<Table> = [self.clone()].into_iter().chain(others).collect();
        Self::new(self.context(), step.clone(), inputs.clone(), step.schema(&inputs))
    }

    /// The same rows, with no later step sent to their source.
    pub fn stop_folding(&self) -> Self {
        self.slice(0, None)
    }

    /// A stable sort.
    pub fn sort(&self, keys: Vec<SortKey>) -> Self {
        if keys.is_empty() { self.clone() } else { self.then(Step::Sort(keys), self.schema().clone()) }
    }

    /// The first row for each value of the `keys` columns.
    pub fn distinct(&self, keys: Vec<usize>) -> Self {
        let keys = self.without_implied(&keys);
        if keys.is_empty() { self.slice(0, Some(1)) } else { self.then(Step::Distinct(keys), self.schema().clone()) }
    }

    /// The rows of all the tables, with columns matched by name and filled with null.
    pub fn combine(cx: &Context, tables: &[Table]) -> Result<Self> {
        let mut columns: indexmap::IndexMap<Text, Field> = indexmap::IndexMap::new();
        for field in tables.iter().flat_map(|table| table.schema().iter()) {
            let merged = columns.entry(field.name.clone()).or_insert_with(|| field.clone());
            merged.facts = merged.facts.or(field.facts);
            if merged.ty != field.ty {
                merged.ty = merged.ty.common(&field.ty);
            }
        }
        for field in columns.values_mut() {
            if tables.iter().any(|table| table.names().position(&field.name).is_none()) {
                *field = Field { facts: field.facts.or(Facts::NULL), ..field.or_null() };
            }
        }
        let schema = Schema::new(columns.into_values().collect())?;
        let aligned = |table: &Table| {
            let cell = |field: &Field| table.names().position(&field.name).map_or_else(RowExpr::null, RowExpr::Column);
            match table.names() == schema.names() {
                true => table.clone(),
                false => table.project_positional(schema.iter().map(|field| (field.clone(), cell(field))).collect()),
            }
        };
        Ok(Self::new(cx, Step::Concat, tables.iter().map(aligned).collect(), schema))
    }
}
