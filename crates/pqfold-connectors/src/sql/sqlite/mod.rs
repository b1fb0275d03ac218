//! SQLite, the embedded stand-in for any server. Its tables appear in the schema `dbo`.

mod connect;
mod decode;
mod functions;
mod parts;
mod script;
mod scrutiny;
mod write;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use pqfold_eval::column::Batches;
use pqfold_eval::table::Statement;
use pqfold_eval::{Context, Error, Number, Result, Text, Value};
use pqfold_sql::dialect::{Dialect, Sqlite};
use pqfold_sql::{Database, Position, Scrutiny, SqlColumn, SqlTable, TableScan};
use rusqlite::types::Value as SqlValue;
use rusqlite::{Connection, params_from_iter};

use connect::Pool;
pub use decode::column as sqlite_column;
use parts::Parts;

use super::driver::{Described, Driver, ReadColumn, columns_of, for_tables, text, unbound, whole};
use super::native::Syntax;
use super::script::{Answer, Script};
use super::stream::{Batcher, stream};
use super::write::Session;

const TABLES: &str = r"SELECT name, type = 'view' FROM sqlite_schema
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name";

/// A virtual table has no keys, and asking for them fails if its module is missing.
const KEYS: &str = r#"WITH t AS MATERIALIZED (SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0)
    SELECT '', 'dbo', t.name, c.name, NULL, NULL, NULL, 0, c.pk FROM t, pragma_table_info(t.name) c WHERE c.pk > 0
    UNION ALL
    SELECT CAST(k.id AS TEXT), 'dbo', t.name, k."from", 'dbo', k."table", k."to", -1 - k.id, k.seq
    FROM t, pragma_foreign_key_list(t.name) k
    ORDER BY 3, 8, 9"#;

/// A lone INTEGER PRIMARY KEY is the row's id, and so never null.
const COLUMNS: &str = r#"WITH t AS MATERIALIZED (SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND {tables})
    SELECT t.name, c.name, c.type, c."notnull" OR (c.pk = 1 AND c.type = 'INTEGER' AND MAX(c.pk) OVER (PARTITION BY t.name) = 1)
    FROM t, pragma_table_xinfo(t.name) c WHERE c.hidden <> 1 ORDER BY t.name, c.cid"#;

pub struct SqliteDatabase {
    pool: Arc<Pool>,
    irregularities: scrutiny::Irregularities,
}

fn rows(connection: &Connection, statement: &Statement) -> rusqlite::Result<Vec<Vec<Value>>> {
    let mut prepared = connection.prepare(&statement.sql)?;
    let width = prepared.column_count();
    let row = |row: &rusqlite::Row| (0..width).map(|at| row.get_ref(at).map(decode::as_stored)).collect();
    prepared.query_map(params_from_iter(statement.parameters.iter().map(parameter)), row)?.collect()
}

fn read(
    connection: &Connection,
    statement: &Statement,
    columns: &[SqlColumn],
    out: &mut Batcher,
) -> rusqlite::Result<()> {
    let mut prepared = connection.prepare(&statement.sql)?;
    let mut rows = prepared.query(params_from_iter(statement.parameters.iter().map(parameter)))?;
    out.start(columns.len());
    while let Some(row) = rows.next()? {
        for (at, (column, builder)) in columns.iter().zip(&mut out.columns).enumerate() {
            decode::cell(&row.get_ref(at)?, column, builder);
        }
        if !out.end_row() {
            break;
        }
    }
    Ok(())
}

fn described(row: &[Value]) -> Result<Described> {
    let (table, declared) = (text(row, 0)?, text(row, 2)?.to_string());
    let column = decode::column(text(row, 1)?, &declared, whole(row, 3) == Some(0));
    Ok(Described { schema: "dbo".into(), table, column, ignores_case: false, declared, size: None, collation: None })
}

impl SqliteDatabase {
    fn catalog(&self, statement: &Statement) -> Result<Vec<Vec<Value>>> {
        self.pool.with(|connection| rows(connection, statement))
    }

    fn start(&self, statement: Statement, scan: Option<TableScan>, columns: Vec<SqlColumn>) -> Result<Batches> {
        self.pool.settings.log.record(self.name(), &statement);
        let pool = self.pool.clone();
        stream(&self.pool.settings.address, move |out| match scan.and_then(|scan| Parts::of(&pool, &statement, scan)) {
            Some(parts) => parts.read(&pool, columns, out),
            None => pool.with(|connection| read(connection, &statement, &columns, out)),
        })
    }
}

impl Database for SqliteDatabase {
    fn name(&self) -> &str {
        &self.pool.settings.name
    }

    fn dialect(&self) -> &dyn Dialect {
        &Sqlite
    }

    fn tables(&self) -> Result<Vec<SqlTable>> {
        let table = |row: &Vec<Value>| {
            Ok(SqlTable { schema: "dbo".into(), name: text(row, 0)?, is_view: whole(row, 1) == Some(1) })
        };
        self.catalog(&unbound(TABLES))?.iter().map(table).collect()
    }

    fn columns(&self, table: &SqlTable) -> Result<Vec<SqlColumn>> {
        columns_of(self, table)
    }

    fn query(&self, statement: Statement, columns: Vec<SqlColumn>) -> Result<Batches> {
        self.start(statement, None, columns)
    }

    fn scan(&self, statement: Statement, parts: TableScan, columns: Vec<SqlColumn>) -> Result<Batches> {
        self.start(statement, Some(parts), columns)
    }

    fn compares_text_itself(&self) -> bool {
        self.pool.settings.compares_text_itself
    }

    fn irregularity(
        &self,
        from: &Statement,
        column: &SqlColumn,
        scrutiny: Scrutiny,
        rows: &Statement,
    ) -> Result<Option<String>> {
        self.irregularities.of(&self.pool, from, column, scrutiny, rows)
    }

    fn position(&self, table: &SqlTable) -> Result<Option<Position>> {
        let sql = "SELECT 1 FROM pragma_table_list(?1) WHERE type = 'table' AND NOT wr".into();
        let found = self.catalog(&Statement { sql, parameters: vec![table.name.clone().into()] })?;
        Ok(found.first().map(|_| Sqlite::POSITION))
    }

    fn refused_statement(&self, failure: &Error) -> bool {
        self.irregularities.distrust.fetch_or(failure.message().contains(functions::UNREADABLE), Ordering::Relaxed);
        !failure.is_fatal()
    }
}

impl Driver for SqliteDatabase {
    fn syntax(&self) -> Syntax {
        Syntax::Sqlite
    }

    fn session(&self) -> Result<Box<dyn Session>> {
        Ok(Box::new(write::Writer::open(self.pool.clone())?))
    }

    fn script(self: Arc<Self>, cx: &Context, script: &Script, answer: Answer) -> Result<String> {
        script::run(cx, &self.pool, script, answer)
    }

    fn databases(&self) -> Result<Vec<Text>> {
        Ok(Vec::new())
    }

    fn listing(&self) -> Result<(Text, Vec<SqlTable>)> {
        Ok(("dbo".into(), self.tables()?))
    }

    fn keys(&self) -> Result<Vec<Vec<Value>>> {
        self.catalog(&unbound(KEYS))
    }

    fn columns_query(&self, tables: &[SqlTable]) -> (Statement, ReadColumn) {
        (for_tables(COLUMNS, "name COLLATE NOCASE", tables, &Sqlite), described)
    }

    fn describe(&self, tables: &[SqlTable]) -> Result<Vec<Described>> {
        let rows = self.catalog(&self.columns_query(tables).0)?;
        let mut columns = rows.iter().map(|row| described(row)).collect::<Result<Vec<_>>>()?;
        for view in tables.iter().filter(|table| table.is_view) {
            // Of a union, the catalog describes the first part, and a statement the last.
            let all = unbound(&format!("SELECT * FROM {}", Sqlite.table(view)));
            let (last, _) = self.native_columns(&all, true)?;
            for (own, last) in columns.iter_mut().filter(|own| own.is_in(view)).zip(last) {
                own.column = decode::of_view(&own.column, &last);
            }
        }
        Ok(columns)
    }

    fn native_columns(&self, statement: &Statement, _: bool) -> Result<(Vec<SqlColumn>, Option<Batches>)> {
        self.pool.with(|connection| {
            let prepared = connection.prepare(&statement.sql)?;
            let column =
                |column: rusqlite::Column| decode::column(column.name().into(), column.decl_type().unwrap_or(""), true);
            Ok((if prepared.readonly() { prepared.columns().map(column).collect() } else { Vec::new() }, None))
        })
    }
}

fn parameter(value: &Value) -> SqlValue {
    match value {
        Value::Number(Number::Int(whole)) => SqlValue::Integer(*whole),
        Value::Number(number) => SqlValue::Real(number.to_f64()),
        Value::Text(text) => SqlValue::Text(text.to_string()),
        Value::Binary(binary) => binary.in_memory().map(|bytes| bytes.to_vec()).into(),
        _ => SqlValue::Null,
    }
}
