//! Runs the subset of T-SQL on a SQLite file.

use std::sync::Arc;

use pqfold_eval::column::{Batch, Batches, ColumnBuilder};
use pqfold_eval::table::Statement;
use pqfold_eval::{Context, DateTime, Error, Result, Value};
use pqfold_sql::SqlColumn;
use pqfold_sql::dialect::{Dialect, Sqlite};
use pqfold_tsql::{
    Backend, Call, Engine, Name, Object, ObjectKind, Output, Query, StoredColumn, StoredTable, Ty, text_key,
};
use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;

use super::connect::Pool;
use super::{TABLES, decode, parameter, rows};
use crate::Host;
use crate::sql::driver::{text, whole};
use crate::sql::script::{Answer, GoOn, Ran, Script, column_of, now};
use crate::sql::stream::{finish_reading, stream};
use crate::sql::write::{MARKS, create_sqlite_marks};

/// These marks belong to no destination. Each is followed by a name or an id.
const PROCEDURE: &str = "pqfold/v1/procedure/";
const SCRIPT: &str = "pqfold/v1/script/";

/// A script that writes is one transaction, so a kill leaves nothing of it. An error leaves what SQL Server would.
pub fn run(cx: &Context, pool: &Arc<Pool>, script: &Script, answer: Answer) -> Result<String> {
    let parsed = pqfold_tsql::Script::parse(script.text)?;
    let mut file = File::open(pool, &script.go_on)?;
    file.others = Host::of(cx)?.items_elsewhere(&pool.settings.address);
    if !parsed.may_write() {
        return answer(Ran::of(cx, parsed.run(&mut file, script.parameters, now(cx)?)?)?);
    }
    file.execute("BEGIN IMMEDIATE", &[])?;
    // A reader that is waiting for this lock, to write what it reads, would keep the commit waiting for ever.
    finish_reading(&pool.settings.address);
    let mark = script.id.map(|id| format!("{SCRIPT}{id}"));
    if let Some(earlier) = mark.as_ref().map(|mark| file.mark(mark)).transpose()?.flatten() {
        return Ok(earlier);
    }
    let answered = parsed.run(&mut file, script.parameters, now(cx)?).and_then(|outcome| answer(Ran::of(cx, outcome)?));
    (script.go_on)()?;
    if let (Some(mark), Ok(answer)) = (&mark, &answered) {
        file.set_mark(mark, Some(answer))?;
    }
    finish_reading(&pool.settings.address);
    let committed = file.execute("COMMIT", &[]);
    answered.and_then(|answer| committed.map(|_| answer))
}

/// For a file that no one else has open yet.
pub fn build(pool: &Arc<Pool>, script: &str) -> Result<()> {
    let mut file = File::open(pool, &(Arc::new(|| Ok(())) as GoOn))?;
    file.execute("BEGIN", &[])?;
    pqfold_tsql::Script::parse(script)?.run(&mut file, &[], DateTime::from_naive(chrono::Utc::now().naive_utc())?)?;
    file.execute("COMMIT", &[]).map(drop)
}

struct File {
    pool: Arc<Pool>,
    connection: Connection,
    go_on: GoOn,
    /// The names of the databases that this is not.
    others: Vec<String>,
    /// What a call has failed with, since SQLite keeps only the message.
    failure: Arc<parking_lot::Mutex<Option<Error>>>,
}

impl File {
    fn open(pool: &Arc<Pool>, go_on: &GoOn) -> Result<Self> {
        let (asked, order) =
            (go_on.clone(), |left: &str, right: &str| text_key(left, true).cmp(&text_key(right, true)));
        let connect = || {
            let mut connection = pool.connect()?;
            connection.create_collation("tsql", order)?;
            connection.progress_handler(100_000, Some(move || asked().is_err())).map(|()| connection)
        };
        let connection = connect().map_err(|error| pool.failure(error))?;
        Ok(Self { pool: pool.clone(), connection, go_on: go_on.clone(), others: Vec::new(), failure: Arc::default() })
    }

    fn checked<T>(&self, outcome: rusqlite::Result<T>) -> Result<T> {
        outcome.map_err(|error| {
            self.failure.lock().take().or_else(|| (self.go_on)().err()).unwrap_or_else(|| self.pool.failure(error))
        })
    }

    fn add(&self, calls: &[Call]) -> rusqlite::Result<()> {
        calls.iter().cloned().try_for_each(|Call { name, body, .. }| {
            let failure = self.failure.clone();
            self.connection.create_scalar_function(name.as_str(), -1, FunctionFlags::SQLITE_UTF8, move |call| {
                let cells: Vec<Value> = (0..call.len()).map(|at| decode::as_stored(call.get_raw(at))).collect();
                let failed = |error| rusqlite::Error::UserFunctionError(failure.lock().insert(error).message().into());
                body(&cells).map(|cell| parameter(&cell)).map_err(failed)
            })
        })
    }

    fn small(&self, sql: &str, parameters: &[&str]) -> Result<Vec<Vec<Value>>> {
        let parameters = parameters.iter().map(|&text| text.into()).collect();
        self.checked(rows(&self.connection, &Statement { sql: sql.into(), parameters }))
    }

    /// `end_row` is given the builders after each row, and says whether more are wanted.
    fn read<T>(
        &self,
        query: &Query,
        out: &mut T,
        builders: fn(&mut T) -> &mut Vec<ColumnBuilder>,
        end_row: fn(&mut T) -> bool,
    ) -> Result<()> {
        let columns: Vec<(&Output, SqlColumn)> = query.columns.iter().map(|it| (it, column_of(it))).collect();
        let mut read = || {
            self.add(&query.calls)?;
            let mut prepared = self.connection.prepare(&query.sql)?;
            let mut rows = prepared.query([])?;
            while let Some(row) = rows.next()? {
                for (at, ((output, column), builder)) in columns.iter().zip(builders(out)).enumerate() {
                    match output.is_stored {
                        true => decode::cell(&row.get_ref(at)?, column, builder),
                        false => builder.push(output.value(decode::as_stored(row.get_ref(at)?))),
                    }
                }
                if !end_row(out) {
                    break;
                }
            }
            Ok(())
        };
        self.checked(read())
    }

    fn has_marks(&self) -> Result<bool> {
        Ok(!self.small("SELECT 1 FROM sqlite_schema WHERE name = ?1", &[MARKS])?.is_empty())
    }

    fn mark(&self, name: &str) -> Result<Option<String>> {
        if !self.has_marks()? {
            return Ok(None);
        }
        let found = self.small(&format!("SELECT value FROM {MARKS} WHERE target = '' AND name = ?1"), &[name])?;
        found.first().map(|row| Ok(text(row, 0)?.to_string())).transpose()
    }

    fn set_mark(&self, name: &str, value: Option<&str>) -> Result<()> {
        if !self.has_marks()? {
            self.small(&create_sqlite_marks(), &[])?;
        }
        match value {
            Some(value) => self.small(&format!("INSERT OR REPLACE INTO {MARKS} VALUES ('', ?1, ?2)"), &[name, value]),
            None => self.small(&format!("DELETE FROM {MARKS} WHERE target = '' AND name = ?1"), &[name]),
        }
        .map(drop)
    }

    /// A database that the config does not know is taken to be this one, under its name in the cloud.
    fn require_own(&self, database: Option<&str>) -> Result<()> {
        match database.filter(|name| self.others.iter().any(|other| other.eq_ignore_ascii_case(name))) {
            Some(name) => Err(Error::unsupported(format!("In SQLite, a name from the other database '{name}'"))
                .with_hint("use that database's own connection, or map both to one file")),
            None => Ok(()),
        }
    }

    fn procedure_mark(&self, name: &Name) -> Result<String> {
        self.require_own(name.database.as_deref()).map(|()| format!("{PROCEDURE}{}", name.flat().to_lowercase()))
    }
}

impl Backend for File {
    fn engine(&self) -> Engine {
        Engine::Sqlite
    }

    fn database(&self) -> &str {
        crate::sql::connection::database_in(&self.pool.settings.name)
    }

    fn objects(&mut self, database: Option<&str>) -> Result<Vec<Object>> {
        self.require_own(database)?;
        let mut found = self.small(TABLES, &[])?;
        if self.has_marks()? {
            let sql = format!(
                "SELECT substr(name, length(?1) + 1), 2 FROM {MARKS} WHERE target = '' AND name GLOB ?1 || '*'"
            );
            found.extend(self.small(&sql, &[PROCEDURE])?);
        }
        found.extend(self.small(
            "SELECT name, 0 FROM sqlite_temp_schema WHERE name LIKE '#%' AND ?1 = 'tempdb'",
            &[database.unwrap_or_default()],
        )?);
        let object = |row: &Vec<Value>| {
            let flat = text(row, 0)?;
            let (schema, name) = flat.split_once('.').unwrap_or(("dbo", &flat));
            let kind =
                [ObjectKind::Table, ObjectKind::View, ObjectKind::Procedure][whole(row, 1).unwrap_or(0) as usize];
            Ok(Object { schema: schema.into(), name: name.into(), kind })
        };
        found.iter().filter(|row| text(row, 0).is_ok_and(|name| name.as_str() != MARKS)).map(object).collect()
    }

    fn table(&mut self, name: &Name) -> Result<Option<StoredTable>> {
        const COLUMNS: &str = r#"SELECT name, type, "notnull", pk AND upper(type) = 'INTEGER' AND EXISTS (
                SELECT 1 FROM (SELECT name, sql FROM sqlite_schema UNION ALL SELECT name, sql FROM sqlite_temp_schema) s
                WHERE s.name = ?1 COLLATE NOCASE AND s.sql LIKE '%AUTOINCREMENT%')
            FROM pragma_table_xinfo(?1) WHERE hidden <> 1 ORDER BY cid"#;
        self.require_own(name.database.as_deref())?;
        let column = |row: &Vec<Value>| {
            let (name, declared) = (text(row, 0)?, text(row, 1)?);
            let ty = match Ty::named(&declared) {
                Some(limited @ Ty::Text(Some(_))) => limited,
                _ => Ty::holding(&decode::column(name.clone(), &declared, true).ty),
            };
            let (is_nullable, is_identity) = (whole(row, 2) == Some(0), whole(row, 3) == Some(1));
            Ok(StoredColumn { sql: Sqlite.quote(&name), name: name.to_string(), ty, is_nullable, is_identity })
        };
        let columns = self.small(COLUMNS, &[&name.flat()])?.iter().map(column).collect::<Result<Vec<_>>>()?;
        Ok((!columns.is_empty()).then(|| StoredTable { sql: Sqlite.quote(&name.flat()), columns }))
    }

    fn query(&mut self, query: Query, streams: bool) -> Result<Batches> {
        if streams {
            let own = Self::open(&self.pool, &self.go_on)?;
            return stream(&self.pool.settings.address, move |out| {
                out.start(query.columns.len());
                own.read(&query, out, |out| &mut out.columns, |out| out.end_row())
            });
        }
        let mut held = (Vec::from_iter(query.columns.iter().map(|_| ColumnBuilder::new(1))), 0);
        let count = |(_, rows): &mut (_, usize)| {
            *rows += 1;
            true
        };
        self.read(&query, &mut held, |(builders, _)| builders, count)?;
        Ok(Box::new(Batch::finish(held.0, held.1).split().map(Ok)))
    }

    fn execute(&mut self, sql: &str, calls: &[Call]) -> Result<usize> {
        self.checked(self.add(calls).and_then(|()| self.connection.execute(sql, [])))
    }

    fn procedure(&mut self, name: &Name) -> Result<Option<String>> {
        self.mark(&self.procedure_mark(name)?)
    }

    fn set_procedure(&mut self, name: &Name, text: Option<&str>) -> Result<()> {
        self.set_mark(&self.procedure_mark(name)?, text)
    }

    fn go_on(&self) -> Result<()> {
        (self.go_on)()
    }
}

impl Host {
    /// The names of the lakehouses and the warehouses that are not at `address`.
    fn items_elsewhere(&self, address: &str) -> Vec<String> {
        let items = &self.connections.fabric;
        let warehouses = items.warehouses.iter().filter(|it| it.target.address(&it.name) != address).map(|it| &it.name);
        let mut names: Vec<String> = warehouses.chain(items.lakehouses.iter().map(|it| &it.name)).cloned().collect();
        // A source database is often called as the lakehouse that it is loaded into.
        let own = self.connections.sql.iter().filter(|(name, it)| it.address(name) == address);
        own.for_each(|(own, _)| {
            names.retain(|name| !name.eq_ignore_ascii_case(crate::sql::connection::database_in(own)))
        });
        names
    }
}
