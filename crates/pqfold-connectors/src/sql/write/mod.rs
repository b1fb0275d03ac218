//! Writes one table in one transaction.
//!
//! The query that gives the rows may be reading that table, on other connections. So whatever would lock it against
//! readers is only noted at first, and is done just before the commit.

mod column;
mod load;
mod marks;
mod nearest;
mod statements;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use pqfold_eval::table::{Field, Statement};
use pqfold_eval::{Error, Result, Text, Value};
use pqfold_sql::SqlTable;
use tempfile::NamedTempFile;

pub use column::{Fitted, StoredColumn};
pub(super) use marks::{MARKS, create_sqlite_marks};
use statements::Statements;

use super::driver::{Described, Driver, text, unbound};
use super::native::Syntax;
use super::navigation::DEFAULT_SCHEMAS;
use super::options::Timeouts;
use super::stream::finish_reading;
use super::{Server, SqlConnection};
use crate::Host;

/// How long another writer, or one statement, is waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(2 * 3600);

/// Some rows, column by column.
pub type Cells = Vec<Vec<Value>>;

/// A connection that is closed when it is dropped, which undoes its transaction.
pub trait Session: Send {
    fn run(&mut self, statement: &Statement) -> Result<Vec<Vec<Value>>>;

    /// Waits until no other transaction holds `name`, and holds it until this one ends.
    fn lock(&mut self, name: &str) -> Result<()>;

    /// The names are quoted.
    fn copy(&mut self, table: &str, columns: &[String], next: &mut dyn FnMut() -> Result<Option<Cells>>) -> Result<()>;
}

/// Dropping it undoes everything. After an error, that is all that can be done with it.
pub struct Transaction {
    driver: Arc<dyn Driver>,
    session: Box<dyn Session>,
    address: String,
    table: SqlTable,
    columns: Vec<StoredColumn>,
    existed: bool,
    has_schema: bool,
    has_marks_table: bool,
    pending: Vec<Statement>,
    /// Whether `pending` changes the columns of a table that others can see.
    alters: bool,
    stages: usize,
    marks: BTreeMap<String, String>,
    /// Stands in for a SQLite file that is missing and may not be created.
    _empty_file: Option<NamedTempFile>,
}

impl Transaction {
    /// Waits until no other pqfold is writing the table, which need not exist, and keeps them out until the end. So
    /// what a query reads of the table after this call is still true at the commit. In SQLite that goes for the whole
    /// file, which is created if it is missing. `name` is the database's name in reports.
    pub fn begin(
        host: &Host,
        name: &str,
        connection: &SqlConnection,
        schema: Option<&str>,
        table: &str,
    ) -> Result<Self> {
        if let Server::Sqlite(sqlite) = &connection.server {
            sqlite.create()?;
        }
        Self::open(host, name, connection, (schema, table), true)
    }

    /// For a dry run or a history: takes no lock and creates no file. Only its columns and marks may be used.
    pub fn inspect(
        host: &Host,
        name: &str,
        connection: &SqlConnection,
        schema: Option<&str>,
        table: &str,
    ) -> Result<Self> {
        let (mut connection, mut empty_file) = (connection.clone(), None);
        if let Server::Sqlite(sqlite) = &mut connection.server
            && sqlite.init.is_none()
            && !sqlite.file.exists()
        {
            sqlite.file = empty_file.insert(NamedTempFile::new()?).path().into();
        }
        Ok(Self { _empty_file: empty_file, ..Self::open(host, name, &connection, (schema, table), false)? })
    }

    fn open(
        host: &Host,
        name: &str,
        connection: &SqlConnection,
        wanted: (Option<&str>, &str),
        locks: bool,
    ) -> Result<Self> {
        let driver = host.database(name, connection, Timeouts { command: LONGEST_WAIT, ..Timeouts::default() })?;
        let mut session = driver.session()?;
        let (table, has_schema) = locate(&*driver, &mut *session, wanted)?;
        let mut transaction = Self {
            driver,
            session,
            address: connection.address(name),
            table,
            columns: Vec::new(),
            existed: false,
            has_schema,
            has_marks_table: false,
            pending: Vec::new(),
            alters: false,
            stages: 0,
            marks: BTreeMap::new(),
            _empty_file: None,
        };
        if locks {
            // Each statement must see what the lock's last holder committed.
            let begin = transaction.statements().pick(
                "BEGIN TRANSACTION",
                "BEGIN ISOLATION LEVEL READ COMMITTED",
                "BEGIN IMMEDIATE",
            );
            transaction.session.run(&unbound(begin))?;
            transaction
                .session
                .lock(&format!("{}.{}", transaction.table.schema, transaction.table.name).to_lowercase())?;
        }
        transaction.describe().map(|()| transaction)
    }

    /// The columns of these tables and maybe of others, as this transaction sees them.
    fn catalog(&mut self, tables: &[SqlTable]) -> Result<Vec<Described>> {
        let (statement, read) = self.driver.columns_query(tables);
        self.session.run(&statement)?.iter().map(|row| read(row)).collect()
    }

    fn describe(&mut self) -> Result<()> {
        let marks = self.marks_table();
        for column in self.catalog(&[self.table.clone(), marks.clone()])? {
            if column.is_in(&self.table) {
                self.columns.push(StoredColumn::existing(column, self.driver.syntax()));
            } else if column.is_in(&marks) {
                self.has_marks_table = true;
            } else if column.schema == self.table.schema {
                // A query would not find the table under the destination's name, and could take it for empty.
                let message =
                    format!("The destination '{}' is spelt '{}' in the database.", self.table.name, column.table);
                return Err(Error::config(message).with_hint("use the database's spelling"));
            }
        }
        self.existed = !self.columns.is_empty();
        Ok(())
    }

    fn statements(&self) -> Statements<'_> {
        Statements { syntax: self.driver.syntax(), dialect: self.driver.dialect(), table: &self.table }
    }

    /// As they will be after the changes so far. A table that does not exist has none.
    pub fn columns(&self) -> Vec<StoredColumn> {
        self.columns.clone()
    }

    fn new_column(&self, field: &Field) -> Result<StoredColumn> {
        check_name(&field.name, self.driver.syntax())?;
        StoredColumn::new(field, self.driver.syntax())
    }

    /// Makes the table an empty one with these columns. One that has them already is kept, with its indexes and grants.
    pub fn create(&mut self, fields: &[Field]) -> Result<()> {
        let columns = fields.iter().map(|field| self.new_column(field)).collect::<Result<Vec<_>>>()?;
        let outline = |column: &StoredColumn| (column.name.clone(), column.holds);
        if columns.iter().map(outline).eq(self.columns.iter().map(outline)) {
            self.delete_all();
            return Ok(());
        }
        if !self.columns.is_empty() {
            self.alters = true;
            self.pending.push(unbound(&format!("DROP TABLE {}", self.statements().name())));
        }
        self.pending.push(unbound(&self.statements().create(&columns)));
        self.columns = columns;
        Ok(())
    }

    pub fn add_column(&mut self, field: &Field) -> Result<()> {
        let column = self.new_column(field)?;
        self.alters = true;
        self.pending.push(unbound(&self.statements().add_column(&column)));
        self.columns.push(column);
        Ok(())
    }

    pub fn delete_all(&mut self) {
        self.pending.push(unbound(&format!("DELETE FROM {}", self.statements().name())));
    }

    /// Deletes the rows whose `column` is from `from` up to, but not including, `to`.
    pub fn delete_range(&mut self, column: &StoredColumn, from: &Value, to: &Value) -> Result<()> {
        let parameters = vec![column.cell(from)?, column.cell(to)?];
        self.pending.push(Statement { sql: self.statements().delete_range(column), parameters });
        Ok(())
    }

    fn run_pending(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.has_schema, true) {
            // Another table's writer may be about to create it too.
            self.session.lock(&self.table.schema)?;
            if !locate(&*self.driver, &mut *self.session, (Some(&self.table.schema), &self.table.name))?.1 {
                self.session
                    .run(&unbound(&format!("CREATE SCHEMA {}", self.driver.dialect().quote(&self.table.schema))))?;
            }
        }
        std::mem::take(&mut self.pending).iter().try_for_each(|statement| self.session.run(statement).map(drop))
    }

    /// Does all but the commit itself. An error from here leaves the table as it was.
    pub fn apply(&mut self) -> Result<()> {
        if self.alters || self.driver.syntax() != Syntax::Postgres {
            finish_reading(&self.address);
        }
        self.run_pending()?;
        self.write_marks()
    }

    /// If this fails after [`Transaction::apply`], the answer may have been lost: a mark tells whether it happened.
    pub fn commit(mut self) -> Result<()> {
        self.apply()?;
        self.session.run(&unbound("COMMIT")).map(drop)
    }
}

/// The table that a script means, and whether its schema exists.
fn locate(
    driver: &dyn Driver,
    session: &mut dyn Session,
    (schema, name): (Option<&str>, &str),
) -> Result<(SqlTable, bool)> {
    let syntax = driver.syntax();
    let table = |schema: &str, name: &str| {
        [schema, name].into_iter().try_for_each(|name| check_name(name, syntax))?;
        Ok::<_, Error>(SqlTable { schema: schema.into(), name: name.into(), is_view: false })
    };
    let other = schema.filter(|schema| !DEFAULT_SCHEMAS.contains(schema));
    let sql = match syntax {
        Syntax::Sqlite => {
            return Ok((table("dbo", &other.map_or(name.into(), |other| format!("{other}.{name}")))?, true));
        }
        Syntax::SqlServer => "SELECT (SELECT name FROM sys.schemas WHERE name = @P1), N'dbo'",
        Syntax::Postgres => {
            "SELECT (SELECT nspname FROM pg_namespace WHERE nspname = $1), coalesce(current_schema(), 'public')"
        }
    };
    let rows = session.run(&Statement { sql: sql.into(), parameters: vec![schema.unwrap_or("dbo").into()] })?;
    let found = |at| rows.first().and_then(|row| text(row, at).ok());
    let existing: Option<Text> = found(0).or_else(|| found(1).filter(|_| other.is_none()));
    Ok((table(existing.as_deref().or(schema).unwrap_or("dbo"), name)?, existing.is_some()))
}

/// PostgreSQL would cut a long name short in silence.
fn check_name(name: &str, syntax: Syntax) -> Result<()> {
    let fits = match syntax {
        Syntax::SqlServer => pqfold_eval::utf16_len(name) <= 128,
        Syntax::Postgres => name.len() <= 63,
        Syntax::Sqlite => true,
    };
    if fits && !name.is_empty() && !name.contains('\0') {
        return Ok(());
    }
    Err(Error::data_format(format!("The database does not take the name '{name}'."))
        .with_hint("a name is not empty, and has at most 63 bytes in PostgreSQL or 128 characters in SQL Server"))
}
