//! PostgreSQL, through tokio-postgres.

mod catalog;
mod connect;
mod decode;
mod keys;
mod tls;
mod write;

use std::iter::repeat_with;
use std::pin::pin;
use std::sync::{Arc, OnceLock};

use futures::{FutureExt, TryStreamExt, future};
use pqfold_engine::runtime::block_on;
use pqfold_eval::column::Batches;
use pqfold_eval::table::Statement;
use pqfold_eval::{Context, Number, Result, Text, Value};
use pqfold_sql::dialect::{Dialect, Postgres};
use pqfold_sql::{Database, Position, Scrutiny, SqlColumn, SqlTable, Storage};
use tokio_postgres::Client;
use tokio_postgres::types::{ToSql, Type};

pub use catalog::declared as postgres_column;
use connect::Connector;
use decode::{Cells, Raw, Wire};
use tls::SslMode;

use super::driver::{Described, Driver, ReadColumn, columns_of, for_tables, text, unbound};
use super::native::Syntax;
use super::pool::{Afterwards, Failure, Pool};
use super::script::{Answer, Script};
use super::stream::Batcher;
use super::write::Session;

pub struct PostgresDatabase {
    pool: Arc<Pool<Connector>>,
    is_utf8: OnceLock<Result<bool>>,
}

fn bound(statement: &Statement) -> (Vec<Box<dyn ToSql + Sync + Send + '_>>, Vec<Type>) {
    let mut bound: (Vec<Box<dyn ToSql + Sync + Send>>, _) = (Vec::new(), Vec::new());
    for value in &statement.parameters {
        let (value, ty): (Box<dyn ToSql + Sync + Send>, _) = match value {
            Value::Number(Number::Int(whole)) => (Box::new(*whole), Type::INT8),
            Value::Number(number) => (Box::new(number.to_f64()), Type::FLOAT8),
            Value::Binary(binary) => (Box::new(binary.in_memory().map(|bytes| &bytes[..])), Type::BYTEA),
            other => (Box::new(other.as_text().ok().map(Text::as_str)), Type::TEXT),
        };
        bound.0.push(value);
        bound.1.push(ty);
    }
    bound
}

impl Connector {
    /// A small result, all of whose types are built in.
    fn rows(&self, client: &Client, statement: &Statement) -> Result<Vec<Vec<Value>>, Failure> {
        let (values, types) = bound(statement);
        let fetch =
            async { client.query_typed_raw(&statement.sql, values.into_iter().zip(types)).await?.try_collect().await };
        let rows: Vec<tokio_postgres::Row> = block_on(self.wait(client, fetch))?;
        let cell = |row: &tokio_postgres::Row, at: usize| {
            Wire::of(row.columns()[at].type_()).value(row.try_get::<_, Raw>(at).ok().and_then(|raw| raw.0))
        };
        Ok(rows.iter().map(|row| (0..row.len()).map(|at| cell(row, at)).collect()).collect::<Result<_>>()?)
    }

    /// A user's SQL can be part of any statement, so each runs in a transaction that cannot write.
    async fn read(
        &self,
        client: &Client,
        statement: &Statement,
        columns: &[SqlColumn],
        out: &mut Batcher<'_>,
    ) -> Result<Afterwards, Failure> {
        let (values, types) = bound(statement);
        let start =
            future::try_join(client.batch_execute("BEGIN READ ONLY"), client.prepare_typed(&statement.sql, &types));
        let ((), prepared) = self.wait(client, start).await?;
        let sent = prepared.columns().iter().map(|column| Wire::of(column.type_()));
        let readers: Vec<_> = columns.iter().zip(sent.chain(repeat_with(|| Wire::Unknown))).map(Cells::new).collect();
        let mut rows = pin!(self.wait(client, client.query_raw(&prepared, values)).await?);
        out.start(columns.len());
        loop {
            // Most rows have arrived already, and need no timer.
            let row = match rows.try_next().now_or_never() {
                Some(row) => row.map_err(|error| self.failure(&error))?,
                None => self.wait(client, rows.try_next()).await?,
            };
            let Some(row) = row else { break };
            for (at, (reader, builder)) in readers.iter().zip(&mut out.columns).enumerate() {
                reader.push(row.try_get::<_, Raw>(at).map_err(|error| self.failure(&error))?.0, builder);
            }
            if !out.end_row() {
                return Ok(Afterwards::Close);
            }
        }
        self.wait(client, client.batch_execute("ROLLBACK")).await.map(|()| Afterwards::Reuse)
    }
}

impl PostgresDatabase {
    fn catalog(&self, statement: &Statement) -> Result<Vec<Vec<Value>>> {
        self.pool.with(|client| self.pool.server.rows(client, statement))
    }
}

impl Database for PostgresDatabase {
    fn name(&self) -> &str {
        &self.pool.server.settings.name
    }

    fn dialect(&self) -> &dyn Dialect {
        &Postgres
    }

    fn tables(&self) -> Result<Vec<SqlTable>> {
        Ok(self.listing()?.1)
    }

    fn columns(&self, table: &SqlTable) -> Result<Vec<SqlColumn>> {
        columns_of(self, table)
    }

    fn query(&self, statement: Statement, columns: Vec<SqlColumn>) -> Result<Batches> {
        self.pool.server.settings.log.record(self.name(), &statement);
        self.pool.stream(move |server, client, out| block_on(server.read(client, &statement, &columns, out)))
    }

    fn irregularity(&self, _: &Statement, column: &SqlColumn, _: Scrutiny, _: &Statement) -> Result<Option<String>> {
        let is_utf8 = || {
            let rows = self.catalog(&unbound("SELECT current_setting('server_encoding')"))?;
            Ok(rows.iter().all(|row| text(row, 0).is_ok_and(|encoding| encoding.as_str() == "UTF8")))
        };
        let is_odd = column.storage == Storage::Text && !self.is_utf8.get_or_init(is_utf8).clone()?;
        Ok(is_odd.then(|| "the database's encoding is not UTF8, so it counts and orders text otherwise than M".into()))
    }

    fn position(&self, table: &SqlTable) -> Result<Option<Position>> {
        Ok((!table.is_view).then_some(Postgres::POSITION))
    }

    fn compares_text_itself(&self) -> bool {
        self.pool.server.settings.compares_text_itself
    }
}

impl Driver for PostgresDatabase {
    fn syntax(&self) -> Syntax {
        Syntax::Postgres
    }

    fn session(&self) -> Result<Box<dyn Session>> {
        Ok(Box::new(write::Writer::open(self.pool.clone())?))
    }

    fn script(self: Arc<Self>, cx: &Context, script: &Script, answer: Answer) -> Result<String> {
        script.run_natively(cx, self, answer)
    }

    fn databases(&self) -> Result<Vec<Text>> {
        self.catalog(&unbound(catalog::DATABASES))?.iter().map(|row| text(row, 0)).collect()
    }

    fn listing(&self) -> Result<(Text, Vec<SqlTable>)> {
        let rows = self.catalog(&unbound(catalog::TABLES))?;
        let default = rows.first().and_then(|row| text(row, 3).ok()).unwrap_or_else(|| "public".into());
        if let Some(row) = rows.first() {
            let _ = self.is_utf8.set(row[4].as_logical());
        }
        let table = |row: &Vec<Value>| {
            Ok(SqlTable { schema: text(row, 0)?, name: text(row, 1)?, is_view: row[2].as_logical()? })
        };
        Ok((default, rows.iter().map(table).collect::<Result<_>>()?))
    }

    fn keys(&self) -> Result<Vec<Vec<Value>>> {
        self.catalog(&unbound(catalog::KEYS))
    }

    fn columns_query(&self, tables: &[SqlTable]) -> (Statement, ReadColumn) {
        (for_tables(catalog::COLUMNS, "c.relname", tables, &Postgres), catalog::described)
    }

    fn describe(&self, tables: &[SqlTable]) -> Result<Vec<Described>> {
        let rows = self.catalog(&self.columns_query(tables).0)?;
        rows.iter().map(|row| catalog::described(row)).collect()
    }

    fn native_columns(&self, statement: &Statement, _: bool) -> Result<(Vec<SqlColumn>, Option<Batches>)> {
        let server = &self.pool.server;
        let prepared = self
            .pool
            .with(|client| block_on(server.wait(client, client.prepare_typed(&statement.sql, &bound(statement).1))))?;
        let column = |sent: &tokio_postgres::Column| {
            let (ty, is_array) = (sent.type_(), matches!(sent.type_().kind(), tokio_postgres::types::Kind::Array(_)));
            catalog::column(sent.name().into(), ty.oid(), ty.name(), sent.type_modifier(), is_array, true)
        };
        Ok((prepared.columns().iter().map(column).collect(), None))
    }

    /// Types that arrive in a form of their own are asked for as text, by a query around the user's.
    fn native_rows(&self, mut statement: Statement, columns: Vec<SqlColumn>) -> Result<Batches> {
        if columns.iter().any(|column| column.read != "?") {
            let names: Vec<String> = (0..columns.len()).map(|at| format!("c{at}")).collect();
            let reads: Vec<String> =
                columns.iter().zip(&names).map(|(column, name)| column.read.replace('?', name)).collect();
            statement.sql = format!("SELECT {} FROM ({}) AS q ({})", reads.join(", "), statement.sql, names.join(", "));
        }
        self.query(statement, columns)
    }
}
