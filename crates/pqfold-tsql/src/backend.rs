//! What an engine gives the interpreter, and what it is given.

use std::sync::Arc;

use pqfold_eval::column::Batches;
use pqfold_eval::{Result, Value};

use crate::{Name, Ty};

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    /// Must have [`crate::text_key`], ignoring case, as the collation `tsql`.
    Sqlite,
    /// Only reads.
    DataFusion,
}

pub trait Backend {
    fn engine(&self) -> Engine;

    /// The name of the database that a name of fewer than three parts is in.
    fn database(&self) -> &str;

    fn objects(&mut self, database: Option<&str>) -> Result<Vec<Object>>;

    fn table(&mut self, name: &Name) -> Result<Option<StoredTable>>;

    /// The columns hold values, and not cells. A query that `streams` is the script's only statement, so its rows can
    /// be read later, and by another connection.
    fn query(&mut self, query: Query, streams: bool) -> Result<Batches>;

    /// Gives the number of rows that it changed.
    fn execute(&mut self, sql: &str, calls: &[Call]) -> Result<usize>;

    /// The text that created it.
    fn procedure(&mut self, name: &Name) -> Result<Option<String>>;

    /// `None` drops it.
    fn set_procedure(&mut self, name: &Name, text: Option<&str>) -> Result<()>;

    /// Fails once the script is to stop.
    fn go_on(&self) -> Result<()>;
}

#[derive(Clone)]
pub struct Object {
    pub schema: String,
    pub name: String,
    pub kind: ObjectKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ObjectKind {
    Table,
    View,
    Procedure,
}

pub struct StoredTable {
    /// What follows FROM.
    pub sql: String,
    pub columns: Vec<StoredColumn>,
}

#[derive(Clone)]
pub struct StoredColumn {
    pub name: String,
    /// Its name in the engine, in quotes.
    pub sql: String,
    pub ty: Ty,
    pub is_nullable: bool,
    pub is_identity: bool,
}

pub struct Query {
    pub sql: String,
    pub calls: Vec<Call>,
    pub columns: Vec<Output>,
}

#[derive(Clone)]
pub struct Output {
    /// Empty if it has none.
    pub name: String,
    pub ty: Ty,
    /// Whether it comes as SQLite stores it, and not as a cell.
    pub is_stored: bool,
}

impl Output {
    /// The value of one of its cells. SQLite may give a number in another form than its type's.
    pub fn value(&self, cell: Value) -> Result<Value> {
        let value = self.ty.of_cell(cell)?;
        if matches!(self.ty, Ty::Decimal(..) | Ty::Int | Ty::Float) {
            self.ty.widened().convert(&value)
        } else {
            Ok(value)
        }
    }
}

/// A function that translated SQL calls. It takes cells, and gives a cell of the type `result`.
#[derive(Clone)]
pub struct Call {
    pub name: String,
    pub result: Ty,
    pub body: Body,
}

pub type Body = Arc<dyn Fn(&[Value]) -> Result<Value> + Send + Sync>;
