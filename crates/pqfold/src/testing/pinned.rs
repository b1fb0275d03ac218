//! Fixture rows that act as the tables of a database. Steps fold into SQL that is only noted, and run on the rows.

use std::any::Any;
use std::fmt::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use pqfold_connectors::sql;
use pqfold_eval::column::Batches;
use pqfold_eval::table::{Description, Field, Fold, RowExpr, Schema, Source, Statement, Step, Wanted};
use pqfold_eval::{Error, Kind, Record, Result, Table, Text, suggest};
use pqfold_sql::dialect::{Dialect, Postgres, SqlServer, Sqlite};
use pqfold_sql::{Database, Position, SqlColumn, SqlSource, SqlTable};

use super::setting::text;

#[derive(Clone, Copy, PartialEq)]
pub enum SqlDialect {
    SqlServer,
    Postgres,
    Sqlite,
}

type ReadColumn = fn(Text, &str, bool) -> SqlColumn;

impl SqlDialect {
    /// What gives a column of this database from its name, its declared type and whether it is nullable.
    fn column_reader(self) -> Result<ReadColumn> {
        let built: [(Self, ReadColumn); _] = [
            #[cfg(feature = "sql-server")]
            (Self::SqlServer, sql::sql_server_column),
            #[cfg(feature = "postgres")]
            (Self::Postgres, sql::postgres_column),
            #[cfg(feature = "sqlite")]
            (Self::Sqlite, sql::sqlite_column),
        ];
        let found = built.into_iter().find(|(dialect, _)| *dialect == self).map(|(_, read)| read);
        found.ok_or_else(|| pqfold_connectors::without_feature(&self.name().replace("mssql", "sql-server")))
    }

    pub const ALL: [Self; 3] = [Self::SqlServer, Self::Postgres, Self::Sqlite];

    /// As the scheme of its URLs.
    pub fn name(self) -> &'static str {
        ["mssql", "postgres", "sqlite"][self as usize]
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|dialect| dialect.name() == name).ok_or_else(|| {
            Error::config(format!("There is no dialect '{name}'.")).with_hint(suggest::among(
                name,
                "dialects",
                Self::ALL.map(Self::name).into_iter(),
            ))
        })
    }
}

pub struct Rehearsal {
    dialect: SqlDialect,
    tables: Mutex<Vec<(SqlTable, Vec<SqlColumn>)>>,
    sent: Mutex<Vec<Statement>>,
}

impl Database for Rehearsal {
    fn name(&self) -> &str {
        self.dialect.name()
    }

    fn dialect(&self) -> &dyn Dialect {
        [&SqlServer as &dyn Dialect, &Postgres, &Sqlite][self.dialect as usize]
    }

    fn tables(&self) -> Result<Vec<SqlTable>> {
        Ok(self.tables.lock().iter().map(|(table, _)| table.clone()).collect())
    }

    fn columns(&self, table: &SqlTable) -> Result<Vec<SqlColumn>> {
        let tables = self.tables.lock();
        let found = tables.iter().rfind(|(known, _)| known.name == table.name && known.schema == table.schema);
        Ok(found.map(|(_, columns)| columns.clone()).unwrap_or_default())
    }

    fn query(&self, statement: Statement, _: Vec<SqlColumn>) -> Result<Batches> {
        self.sent.lock().push(statement);
        Ok(Box::new(std::iter::empty()))
    }

    fn position(&self, _: &SqlTable) -> Result<Option<Position>> {
        Ok([None, Some(Postgres::POSITION), Some(Sqlite::POSITION)][self.dialect as usize])
    }
}

impl Rehearsal {
    pub fn new(dialect: SqlDialect) -> Arc<Self> {
        Arc::new(Self { dialect, tables: Mutex::default(), sent: Mutex::default() })
    }

    /// `types` has the SQL types of any columns whose M types do not tell them.
    pub fn table(self: &Arc<Self>, schema: Option<Text>, name: Text, rows: &Table, types: &Record) -> Result<Table> {
        types.names().iter().try_for_each(|name| rows.schema().index(name).map(drop))?;
        let columns = (0..rows.width())
            .map(|at| column(self.dialect, rows, at, text(types, &rows.names()[at])?))
            .collect::<Result<_>>()?;
        let schema = match (schema, self.dialect) {
            (schema, SqlDialect::Postgres) if schema.as_ref().is_none_or(|schema| schema.as_str() == "dbo") => {
                "public".into()
            }
            (schema, _) => schema.unwrap_or_else(|| "dbo".into()),
        };
        let table = SqlTable { schema, name, is_view: false };
        self.tables.lock().push((table.clone(), columns));
        let source = Arc::new(SqlSource::open(self.clone(), table, &[])?);
        Ok(Table::from_source(rows.context(), Arc::new(Rehearsed { source, rows: rows.clone() })))
    }

    /// Each different statement, a clause to a line so that a diff is easy to read.
    pub fn sent(&self) -> Result<String> {
        let mut statements = indexmap::IndexSet::new();
        for Statement { sql, parameters } in self.sent.lock().iter() {
            let clauses = ["FROM", "INNER JOIN", "LEFT JOIN", "WHERE", "GROUP BY", "UNION ALL"];
            let mut text = clauses.iter().fold(format!("{sql};\n"), |text, clause| {
                text.replace(&format!(" {clause} "), &format!("\n{clause} "))
            });
            for (value, number) in parameters.iter().zip(1..) {
                let _ = writeln!(text, "-- {} = {}", self.dialect().placeholder(number), value.to_m()?);
            }
            statements.insert(text);
        }
        Ok(Vec::from_iter(statements).join("\n"))
    }
}

/// An untyped column takes the type of its cells. Folding relies on types, so every cell must have it.
fn column(dialect: SqlDialect, rows: &Table, at: usize, written: Option<Text>) -> Result<SqlColumn> {
    let (field, cells) = (&rows.schema()[at], rows.column(at).to_values()?);
    let kind = Some(field.ty.kind()).filter(|&kind| kind < Kind::Any).or(cells.iter().map(|cell| cell.kind()).max());
    let usual = match (kind.unwrap_or(Kind::Null), field.ty.label) {
        (_, Some("Int64.Type")) => "bigint",
        (_, Some("Int32.Type" | "Int16.Type" | "Int8.Type" | "Byte.Type")) => "int",
        (_, Some("Currency.Type")) => "money",
        (_, Some("Decimal.Type")) => "decimal(15,4)",
        (Kind::Number, _) => "float",
        (Kind::Text, _) => "nvarchar",
        (Kind::Logical, _) => "bit",
        (Kind::DateTime, _) => "datetime2",
        (Kind::DateTimeZone, _) => "datetimeoffset",
        (kind, _) => kind.keyword(),
    };
    let nullable = field.ty.nullable || cells.iter().any(|cell| cell.is_null());
    let declared = dialect.column_reader()?;
    let column = declared(field.name.clone(), written.as_ref().map_or(usual, Text::as_str), nullable);
    let misfit = cells.iter().position(|cell| cell.assert(column.ty.assertion()).is_err());
    misfit.map_or(Ok(column.clone()), |row| {
        Err(Error::cannot_convert(&cells[row], column.ty.kind()).in_cell(row, &field.name).fatal())
    })
}

struct Rehearsed {
    source: Arc<dyn Source>,
    /// With the steps that have folded.
    rows: Table,
}

impl Rehearsed {
    fn folded(fold: Fold, rows: Table) -> Fold {
        match fold {
            Fold::Exact(source) => Fold::Exact(Arc::new(Self { source, rows })),
            Fold::Superset(source, reason) => Fold::Superset(Arc::new(Self { source, rows }), reason),
            declined => declined,
        }
    }
}

impl Source for Rehearsed {
    fn schema(&self) -> &Schema {
        self.source.schema()
    }

    fn describe(&self) -> Description {
        self.source.describe()
    }

    fn scan(&self) -> Result<Batches> {
        self.source.scan().and_then(|_| self.rows.batches())
    }

    fn takes_filters(&self) -> bool {
        true
    }

    fn takes_steps(&self) -> bool {
        true
    }

    fn filter(&self, condition: &RowExpr) -> Result<Fold> {
        Ok(Self::folded(self.source.filter(condition)?, self.rows.filter(condition.clone())))
    }

    fn select(&self, columns: &[Wanted]) -> Option<Arc<dyn Source>> {
        let rows = self.rows.project_positional(columns.iter().map(|wanted| self.rows.keep(wanted.column)).collect());
        Some(Arc::new(Self { source: self.source.select(columns)?, rows }))
    }

    fn ordered(&self) -> Option<Arc<dyn Source>> {
        Some(Arc::new(Self { source: self.source.ordered()?, rows: self.rows.clone() }))
    }

    fn compute(&self, name: &Text, formula: &RowExpr) -> Result<Fold> {
        let columns = [self.rows.keep_all(), vec![(Field::untyped(name.clone()), formula.clone())]].concat();
        Ok(Self::folded(self.source.compute(name, formula)?, self.rows.project_positional(columns)))
    }

    fn take(&self, step: &Step, others: &[&dyn Source]) -> Result<Fold> {
        let Some(others) =
            others.iter().map(|&other| (other as &dyn Any).downcast_ref::<Self>()).collect::<Option<Vec<_>>>()
        else {
            return Ok(Fold::Declined("a table that it reads is not a fixture for a source table".into()));
        };
        let fold = self.source.take(step, &Vec::from_iter(others.iter().map(|other| &*other.source)))?;
        Ok(Self::folded(fold, self.rows.with_step(step.clone(), others.iter().map(|other| other.rows.clone()))))
    }
}
