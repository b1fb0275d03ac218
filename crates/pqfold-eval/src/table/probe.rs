//! What a table function does to any table of some schema, found by calling it on one that has no rows to give.

use std::any::Any;
use std::sync::Arc;

use super::{Description, Schema, Source, Step, Table, Wanted};
use crate::column::Batches;
use crate::{Context, Error, Function, Result, Value, native};

struct Probe {
    schema: Schema,
    columns: Vec<usize>,
}

impl Source for Probe {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        "a nested table".to_owned().into()
    }

    fn scan(&self) -> Result<Batches> {
        Err(Error::expression("A table that stands for others has no rows.").fatal())
    }

    fn select(&self, wanted: &[Wanted]) -> Option<Arc<dyn Source>> {
        let columns = wanted.iter().map(|wanted| wanted.column);
        let (schema, columns) = (self.schema.select(columns.clone()), columns.map(|at| self.columns[at]).collect());
        Some(Arc::new(Self { schema, columns }))
    }
}

/// The result of a table function, as a plan on a probe.
pub enum Applied {
    Table(Table),
    /// The only row of this table, if it has one.
    Row(Table),
}

impl Table {
    pub fn probe(cx: &Context, schema: &Schema) -> Self {
        Self::from_source(cx, Arc::new(Probe { schema: schema.clone(), columns: (0..schema.len()).collect() }))
    }

    /// The steps from a probe up to this table, and the probe's columns that they read. `None` if there is more to it.
    pub fn on_probe(&self) -> Option<(Vec<&Table>, &[usize])> {
        let (mut steps, mut table) = (Vec::new(), self);
        loop {
            match table.step() {
                Step::Scan(source) => {
                    steps.reverse();
                    return Some((steps, &(&**source as &dyn Any).downcast_ref::<Probe>()?.columns));
                }
                Step::Filter(_)
                | Step::Project(_)
                | Step::Index
                | Step::Slice { .. }
                | Step::Sort(_)
                | Step::Distinct(_) => {
                    steps.push(table);
                    table = &table.inputs()[0];
                }
                _ => return None,
            }
        }
    }

    /// `function(self, arguments…)`, if that only adds steps to this plan on a probe.
    pub fn applied(&self, function: &Function, arguments: &[Value]) -> Option<Applied> {
        let call = |function: &Function, arguments: &[Value]| match function
            .call(&[&[self.clone().into()], arguments].concat())
        {
            Ok(Value::Table(table)) if table.on_probe().is_some() => Some(table),
            _ => None,
        };
        match (function.native()?.name, arguments) {
            (name @ ("Table.Min" | "Table.Max"), [by] | [by, _]) => {
                let several = native::find(self.context(), &format!("{name}N"))?;
                call(several.as_function().ok()?, &[by.clone(), 1.into()]).map(Applied::Row)
            }
            ("Table.First", [] | [_]) => Some(Applied::Row(self.slice(0, Some(1)))),
            (name, _) if name.starts_with("Table.") => call(function, arguments).map(Applied::Table),
            _ => None,
        }
    }
}
