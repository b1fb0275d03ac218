//! Marks for the columns and cells that lead to the rows related by a foreign key. They lead back too, so whatever
//! walks through a whole value must stop at them.

use crate::{Lazy, Record, Result, Table, Type, Value, record};

const MARK: &str = "Pqfold.Navigation";

fn mark(identity: Value) -> Option<Record> {
    Some(record!["Pqfold.Navigation" => identity])
}

impl Type {
    pub fn into_navigation(self) -> Self {
        self.with(|data| data.metadata = mark(true.into()))
    }

    pub fn is_navigation(&self) -> bool {
        self.metadata.as_ref().is_some_and(|metadata| metadata.cell(MARK).is_some())
    }
}

impl Value {
    /// Two such cells are equal if their identities are.
    pub fn into_navigation(self, identity: Value) -> Self {
        self.with_metadata(mark(identity))
    }

    /// What tells a related row or table from another, if this is one.
    #[inline]
    pub fn navigation_identity(&self) -> Option<&Value> {
        self.metadata()?.cell(MARK)?.ready()
    }
}

impl Table {
    pub fn without_navigation(&self) -> Self {
        let plain: Vec<usize> = (0..self.width()).filter(|&at| !self.schema()[at].ty.is_navigation()).collect();
        if plain.len() == self.width() { self.clone() } else { self.select(plain) }
    }
}

impl Record {
    /// Evaluates the fields.
    pub fn without_navigation(&self) -> Result<Self> {
        let is_plain = |cell: &Lazy| !cell.get().is_ok_and(|value| value.navigation_identity().is_some());
        if self.cells().iter().all(is_plain) {
            return Ok(self.clone());
        }
        Self::from_fields(
            self.iter().filter(|(_, cell)| is_plain(cell)).map(|(name, cell)| (name.clone(), cell.clone())),
        )
    }
}
