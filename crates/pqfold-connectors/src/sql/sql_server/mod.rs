//! SQL Server, through tiberius.

mod catalog;
mod connect;
mod decode;
mod entra;
mod keys;
mod prelogin;
mod script;
mod write;

use std::sync::{Arc, mpsc};

use futures::TryStreamExt;
use pqfold_engine::runtime::{block_on, unless_stopped};
use pqfold_eval::column::Batches;
use pqfold_eval::table::Statement;
use pqfold_eval::{Context, Error, Number, Result, Text, Value};
use pqfold_sql::dialect::{Dialect, SqlServer};
use pqfold_sql::{Database, SqlColumn, SqlTable, TextSupport};
use tiberius::{Query, QueryItem, QueryStream};

pub use catalog::declared as sql_server_column;
use connect::{Client, Connector};

use super::driver::{Described, Driver, ReadColumn, columns_of, for_tables, text, unbound};
use super::native::Syntax;
use super::pool::{Afterwards, Failure, Pool};
use super::script::{Answer, Script};
use super::stream::Batcher;
use super::write::Session;

pub struct SqlServerDatabase {
    pool: Arc<Pool<Connector>>,
    text_support: std::sync::OnceLock<Result<TextSupport>>,
}

fn bound(statement: &Statement) -> Query<'_> {
    let mut query = Query::new(statement.sql.as_str());
    for parameter in &statement.parameters {
        match parameter {
            Value::Number(Number::Int(whole)) => query.bind(*whole),
            Value::Number(number) => query.bind(number.to_f64()),
            Value::Binary(binary) => query.bind(binary.in_memory().map(|bytes| &bytes[..])),
            other => query.bind(other.as_text().ok().map(|text| text.as_str())),
        }
    }
    query
}

/// Parameters make it a procedure, whose transactions and temporary tables would have to end with it.
async fn send<'c>(client: &'c mut Client, statement: &'c Statement) -> tiberius::Result<QueryStream<'c>> {
    match statement.parameters.is_empty() {
        true => client.simple_query(&statement.sql).await,
        false => bound(statement).query(client).await,
    }
}

/// Hands on the first result. An error can follow its last row, so only the end of the stream ends the table.
async fn read(
    mut results: QueryStream<'_>,
    columns: &[SqlColumn],
    out: &mut Batcher<'_>,
) -> tiberius::Result<Afterwards> {
    out.start(columns.len());
    while let Some(item) = results.try_next().await? {
        let QueryItem::Row(row) = item else { continue };
        if row.result_index() > 0 {
            continue;
        }
        if row.len() < columns.len() {
            return Err(tiberius::error::Error::Protocol("the result has lost a column".into()));
        }
        let cells = row.into_iter().zip(columns).zip(&mut out.columns);
        cells.for_each(|((cell, column), builder)| decode::cell(cell, column, builder));
        if !out.end_row() {
            return Ok(Afterwards::Close);
        }
    }
    Ok(Afterwards::Reuse)
}

async fn columns_sent(results: &mut QueryStream<'_>) -> tiberius::Result<Vec<SqlColumn>> {
    Ok(results.columns().await?.unwrap_or_default().iter().map(catalog::sent).collect())
}

impl Connector {
    fn run<T>(&self, work: impl Future<Output = tiberius::Result<T>>) -> Result<T, Failure> {
        block_on(unless_stopped(work))?.map_err(|error| self.failure(&error))
    }

    /// The rows of all of a statement's small results.
    fn rows(&self, client: &mut Client, statement: &Statement) -> Result<Vec<Vec<Value>>, Failure> {
        let results = self.run(async { send(client, statement).await?.into_results().await })?;
        Ok(results
            .into_iter()
            .flatten()
            .map(|row| row.into_iter().map(decode::value).collect())
            .collect::<Result<_>>()?)
    }
}

impl SqlServerDatabase {
    fn catalog(&self, statement: &Statement) -> Result<Vec<Vec<Value>>> {
        self.pool.with(|client| self.pool.server.rows(client, statement))
    }

    /// The columns of `source`, which is a table or a subquery.
    fn columns_from(&self, source: &str, parameters: Vec<Value>) -> Result<Vec<SqlColumn>> {
        let statement = Statement { sql: format!("SELECT TOP 0 * FROM {source}"), parameters };
        self.pool.with(|client| {
            self.pool.server.run(async {
                let mut results = bound(&statement).query(client).await?;
                let columns = columns_sent(&mut results).await?;
                results.into_results().await.map(|_| columns)
            })
        })
    }

    /// SQL Server has no read-only transactions, so a user's statement runs in one that ends with its connection.
    /// Only running it shows the columns of a procedure or a temporary table.
    fn start_native(&self, statement: Statement) -> Result<(Vec<SqlColumn>, Batches)> {
        self.pool.server.settings.log.record(self.name(), &statement);
        let (tell, told) = mpsc::channel();
        let mut batches = self.pool.stream(move |server, client, out| {
            server.run(async {
                client.simple_query("BEGIN TRANSACTION").await?.into_results().await?;
                let mut results = bound(&statement).query(client).await?;
                let mut columns = columns_sent(&mut results).await?;
                columns.iter_mut().for_each(|column| column.read = "?");
                if !columns.is_empty() {
                    let _ = tell.send(columns.clone());
                }
                read(results, &columns, out).await.map(|_| Afterwards::Close)
            })
        })?;
        let columns = told.recv().or_else(|_| batches.try_for_each(|batch| batch.map(drop)).map(|()| Vec::new()))?;
        Ok((columns, batches))
    }
}

impl Database for SqlServerDatabase {
    fn name(&self) -> &str {
        &self.pool.server.settings.name
    }

    fn dialect(&self) -> &dyn Dialect {
        &SqlServer
    }

    fn tables(&self) -> Result<Vec<SqlTable>> {
        let table = |row: &Vec<Value>| {
            Ok(SqlTable { schema: text(row, 0)?, name: text(row, 1)?, is_view: text(row, 2)?.as_str() == "VIEW" })
        };
        self.catalog(&unbound(catalog::TABLES))?.iter().map(table).collect()
    }

    fn columns(&self, table: &SqlTable) -> Result<Vec<SqlColumn>> {
        columns_of(self, table)
    }

    fn query(&self, statement: Statement, columns: Vec<SqlColumn>) -> Result<Batches> {
        self.pool.server.settings.log.record(self.name(), &statement);
        self.pool.stream(move |server, client, out| {
            server.run(async { read(bound(&statement).query(client).await?, &columns, out).await })
        })
    }

    /// Other servers that speak TDS lack collations, or count an emoji as one character.
    fn text_support(&self) -> Result<TextSupport> {
        let ask = || match self
            .catalog(&Statement { sql: SqlServer::TEXT_PROBE.into(), parameters: vec!["😀".into()] })
        {
            Ok(rows) if rows.first().and_then(|row| row.first()?.as_i64().ok()) == Some(2) => Ok(TextSupport::Units),
            Ok(_) => Ok(TextSupport::Characters),
            Err(error) if self.refused_statement(&error) => Ok(TextSupport::Collation),
            Err(error) => Err(error),
        };
        self.text_support.get_or_init(ask).clone()
    }

    fn compares_text_itself(&self) -> bool {
        self.pool.server.settings.compares_text_itself
    }
}

impl Driver for SqlServerDatabase {
    fn syntax(&self) -> Syntax {
        Syntax::SqlServer
    }

    fn session(&self) -> Result<Box<dyn Session>> {
        Ok(Box::new(write::Writer::open(self.pool.clone())?))
    }

    fn script(self: Arc<Self>, cx: &Context, script: &Script, answer: Answer) -> Result<String> {
        script::run(cx, &self.pool, script, answer)
    }

    fn databases(&self) -> Result<Vec<Text>> {
        self.catalog(&unbound(catalog::DATABASES))?.iter().map(|row| text(row, 0)).collect()
    }

    fn listing(&self) -> Result<(Text, Vec<SqlTable>)> {
        Ok(("dbo".into(), self.tables()?))
    }

    fn keys(&self) -> Result<Vec<Vec<Value>>> {
        self.catalog(&unbound(catalog::KEYS))
    }

    fn columns_query(&self, tables: &[SqlTable]) -> (Statement, ReadColumn) {
        (for_tables(catalog::COLUMNS, "TABLE_NAME", tables, &SqlServer), catalog::described)
    }

    fn describe(&self, tables: &[SqlTable]) -> Result<Vec<Described>> {
        let rows = self.catalog(&self.columns_query(tables).0)?;
        let mut columns = rows.iter().map(|row| catalog::described(row)).collect::<Result<Vec<_>>>()?;
        for table in tables {
            let unknown =
                columns.iter_mut().zip(&rows).filter(|(own, row)| own.is_in(table) && catalog::is_unknown(row));
            let unknown: Vec<&mut SqlColumn> = unknown.map(|(own, _)| &mut own.column).collect();
            let sent =
                if unknown.is_empty() { Vec::new() } else { self.columns_from(&SqlServer.table(table), Vec::new())? };
            for column in unknown {
                *column = sent.iter().find(|sent| sent.name == column.name).unwrap_or(column).clone();
            }
        }
        Ok(columns)
    }

    fn native_columns(&self, statement: &Statement, as_subquery: bool) -> Result<(Vec<SqlColumn>, Option<Batches>)> {
        if !as_subquery {
            return self.start_native(statement.clone()).map(|(columns, batches)| (columns, Some(batches)));
        }
        let columns = self.columns_from(&format!("({}) AS q", statement.sql), statement.parameters.clone());
        let note = "with EnableFolding the query must be fit for a subquery: one SELECT, with no WITH and no ORDER BY";
        Ok((columns.map_err(|error| if error.is_fatal() { error } else { error.with_note(note) })?, None))
    }

    fn native_rows(&self, statement: Statement, expected: Vec<SqlColumn>) -> Result<Batches> {
        let (columns, batches) = self.start_native(statement)?;
        if !columns
            .iter()
            .map(|column| (&column.name, &column.ty))
            .eq(expected.iter().map(|column| (&column.name, &column.ty)))
        {
            return Err(Error::data_source("The native query gave other columns when it was run again.")
                .with_hint("wrap it in Table.Buffer, so that it runs once"));
        }
        Ok(batches)
    }
}
