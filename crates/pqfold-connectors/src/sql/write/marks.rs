//! Small texts that are committed with the rows that they describe, in a table beside them.

use pqfold_eval::table::Statement;
use pqfold_eval::{Result, Text};
use pqfold_sql::SqlTable;

use super::Transaction;
use super::statements::Statements;
use crate::sql::driver::{text, unbound};
use crate::sql::native::Syntax;

/// The number is the version of its format.
pub const MARKS: &str = "pqfold_marks_v1";

pub fn create_sqlite_marks() -> String {
    let table = SqlTable { schema: "dbo".into(), name: MARKS.into(), is_view: false };
    Statements { syntax: Syntax::Sqlite, dialect: &pqfold_sql::dialect::Sqlite, table: &table }.create_marks()
}

impl Transaction {
    pub(super) fn marks_table(&self) -> SqlTable {
        SqlTable { name: MARKS.into(), ..self.table.clone() }
    }

    /// `{marks}` stands for the table, the first `?` for the destination's name, and the others for `values`.
    fn on_marks(&self, sql: &str, values: &[&str]) -> Statement {
        let dialect = self.driver.dialect();
        let mut parts = sql.split('?');
        let first = parts.next().unwrap_or_default().replace("{marks}", &dialect.table(&self.marks_table()));
        let sql = parts.zip(1..).fold(first, |sql, (part, number)| sql + &dialect.placeholder(number) + part);
        Statement {
            sql,
            parameters: [self.table.name.as_str()].iter().chain(values).map(|&value| value.into()).collect(),
        }
    }

    /// As it was when the transaction began. A missing table has no marks.
    pub fn mark(&mut self, name: &str) -> Result<Option<Text>> {
        if !(self.existed && self.has_marks_table) {
            return Ok(None);
        }
        let rows =
            self.session.run(&self.on_marks("SELECT value FROM {marks} WHERE target = ? AND name = ?", &[name]))?;
        rows.first().map(|row| text(row, 0)).transpose()
    }

    /// The names and values of the last `most` marks whose names start with `prefix`, in falling order of name.
    pub fn last_marks(&mut self, prefix: &str, most: usize) -> Result<Vec<(Text, Text)>> {
        if !(self.existed && self.has_marks_table) {
            return Ok(Vec::new());
        }
        let rest = "name, value FROM {marks} WHERE target = ? AND name >= ? AND name < ? ORDER BY name DESC";
        let most = most.min(i32::MAX as usize);
        let sql = match self.driver.syntax() {
            Syntax::SqlServer => format!("SELECT TOP {most} {rest}"),
            _ => format!("SELECT {rest} LIMIT {most}"),
        };
        let rows = self.session.run(&self.on_marks(&sql, &[prefix, &format!("{prefix}\u{FFFD}")]))?;
        rows.iter().map(|row| Ok((text(row, 0)?, text(row, 1)?))).collect()
    }

    /// A name has at most 320 characters.
    pub fn set_mark(&mut self, name: &str, value: &str) {
        self.marks.insert(name.into(), value.into());
    }

    pub(super) fn write_marks(&mut self) -> Result<()> {
        let table = self.marks_table();
        if !self.has_marks_table && !self.marks.is_empty() {
            // Another table's writer may be about to create it too.
            self.session.lock(&format!("{}.{MARKS}", table.schema))?;
            if !self.catalog(std::slice::from_ref(&table))?.iter().any(|column| column.is_in(&table)) {
                self.session.run(&unbound(&Statements { table: &table, ..self.statements() }.create_marks()))?;
            }
            self.has_marks_table = true;
        }
        // They describe a table that someone has dropped.
        if self.has_marks_table && !std::mem::replace(&mut self.existed, true) {
            self.session.run(&self.on_marks("DELETE FROM {marks} WHERE target = ?", &[]))?;
        }
        for (name, value) in std::mem::take(&mut self.marks) {
            self.session.run(&self.on_marks("DELETE FROM {marks} WHERE target = ? AND name = ?", &[&name]))?;
            self.session
                .run(&self.on_marks("INSERT INTO {marks} (target, name, value) VALUES (?, ?, ?)", &[&name, &value]))?;
        }
        Ok(())
    }
}
