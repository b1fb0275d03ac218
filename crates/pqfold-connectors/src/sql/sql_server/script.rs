//! Sends a user's batches to SQL Server as they are written.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use futures::TryStreamExt;
use futures::future::{Either, select};
use pqfold_engine::runtime::block_on;
use pqfold_eval::column::{Batches, batches_of_rows};
use pqfold_eval::table::{Row, Statement};
use pqfold_eval::{Context, Error, Lazy, Result, Value};
use pqfold_sql::SqlColumn;
use pqfold_tsql::{Parameter, Ty, batches};
use tiberius::QueryItem;

use super::connect::{Client, Connector};
use super::{catalog, columns_sent, decode, read, send};
use crate::sql::driver::{unbound, whole};
use crate::sql::native::Syntax;
use crate::sql::pool::{Connect, Pool, retrying};
use crate::sql::script::{Answer, GoOn, Ran, Script, Wanted, result};
use crate::sql::spelling;
use crate::sql::stream::stream;

/// Nothing is tried again once it is sent, since it may have had its effect.
pub fn run(cx: &Context, pool: &Arc<Pool<Connector>>, script: &Script, answer: Answer) -> Result<String> {
    let client = retrying(|| pool.server.connect())?;
    let mut session = Session { pool: pool.clone(), client, go_on: script.go_on.clone() };
    let (batches, mut ran) = (batches(script.text), Ran::default());
    for (at, batch) in batches.iter().enumerate() {
        let statement = with_parameters(batch, script.parameters)?;
        if script.wanted == Wanted::FirstResult && at + 1 == batches.len() && ran.results.is_empty() {
            let (columns, rows) = session.stream(statement)?;
            ran.results.extend((!columns.is_empty()).then(|| result(cx, &columns, rows)).transpose()?);
            return answer(ran);
        }
        let mut results = session.results(&statement)?;
        let outputs = script.parameters.iter().filter(|parameter| parameter.is_output);
        if outputs.clone().next().is_some() {
            let row = results.pop().and_then(|(_, mut rows)| rows.pop()).unwrap_or_default();
            ran.outputs =
                outputs.zip(row).map(|(it, cell)| Ok((it.name.clone(), cell.into_value()?))).collect::<Result<_>>()?;
        } else if results.is_empty() {
            let count = pool.server.rows(&mut session.client, &unbound("SELECT @@ROWCOUNT"))?;
            ran.rows_affected += count.first().and_then(|row| whole(row, 0)).unwrap_or(0) as usize;
        }
        for (columns, rows) in results {
            let rows = batches_of_rows(Box::new(rows.into_iter().map(Ok)), columns.len());
            ran.results.push(result(cx, &columns, rows)?);
        }
    }
    answer(ran)
}

/// Declares each parameter on the batch's first line, so that errors keep their line numbers.
fn with_parameters(batch: &str, parameters: &[Parameter]) -> Result<Statement> {
    let mut statement = Statement::default();
    for Parameter { name, ty, value, .. } in parameters {
        if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "_$#".contains(letter)) {
            return Err(Error::data_format(format!("'{name}' cannot be the name of a parameter.")));
        }
        statement.sql += &format!("DECLARE @{name} {ty}");
        let value = match ty.convert(value)? {
            temporal if ty.is_temporal() && !temporal.is_null() => {
                spelling::temporal(&temporal, Syntax::SqlServer).into()
            }
            exact @ Value::Number(_) if matches!(ty, Ty::Decimal(..)) => ty.text(&exact).into(),
            other => ty.to_cell(other),
        };
        if !value.is_null() {
            statement.parameters.push(value);
            statement.sql += &format!(" = CAST(@P{} AS {ty})", statement.parameters.len());
        }
        statement.sql += "; ";
    }
    statement.sql += batch;
    let outputs: Vec<String> = parameters.iter().filter(|it| it.is_output).map(|it| format!("@{}", it.name)).collect();
    statement.sql.extend((!outputs.is_empty()).then(|| format!("\n;SELECT {}", outputs.join(", "))));
    Ok(statement)
}

/// The driver does not tell a decimal's digits, so it has those that Data Factory gives every decimal.
fn typed(mut column: SqlColumn) -> SqlColumn {
    if column.native_type == "decimal" {
        column.ty = catalog::declared(column.name.clone(), "decimal(38, 18)", true).ty;
    }
    SqlColumn { read: "?", ..column }
}

/// Giving up drops the connection, which makes the server end the batch.
fn wait<T>(server: &Connector, go_on: &GoOn, work: impl Future<Output = tiberius::Result<T>>) -> Result<T> {
    let stopped = async {
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            if let Err(error) = go_on() {
                return error;
            }
        }
    };
    match block_on(async { select(Box::pin(work), Box::pin(stopped)).await }) {
        Either::Left((outcome, _)) => Ok(outcome.map_err(|error| server.failure(&error))?),
        Either::Right((error, _)) => Err(error),
    }
}

struct Session {
    pool: Arc<Pool<Connector>>,
    client: Client,
    go_on: GoOn,
}

impl Session {
    fn results(&mut self, statement: &Statement) -> Result<Vec<(Vec<SqlColumn>, Vec<Row>)>> {
        wait(&self.pool.server, &self.go_on, async {
            let (mut items, mut results) = (send(&mut self.client, statement).await?, Vec::<(_, Vec<Row>)>::new());
            while let Some(item) = items.try_next().await? {
                match (item, results.last_mut()) {
                    (QueryItem::Metadata(sent), _) => {
                        results.push((sent.columns().iter().map(catalog::sent).map(typed).collect(), Vec::new()));
                    }
                    (QueryItem::Row(row), Some((_, rows))) => {
                        rows.push(row.into_iter().map(decode::value).map(Lazy::from_result).collect());
                    }
                    (QueryItem::Row(_), None) => {}
                }
            }
            Ok(results)
        })
    }

    /// With no columns, it gave no result and is over.
    fn stream(mut self, statement: Statement) -> Result<(Vec<SqlColumn>, Batches)> {
        let ((tell, told), address) = (mpsc::channel(), self.pool.server.address().to_owned());
        let mut rows = stream(&address, move |out| {
            wait(&self.pool.server, &self.go_on, async {
                let mut results = send(&mut self.client, &statement).await?;
                let columns: Vec<SqlColumn> = columns_sent(&mut results).await?.into_iter().map(typed).collect();
                if !columns.is_empty() {
                    let _ = tell.send(columns.clone());
                }
                read(results, &columns, out).await.map(drop)
            })
        })?;
        let columns = told.recv().or_else(|_| rows.try_for_each(|batch| batch.map(drop)).map(|()| Vec::new()))?;
        Ok((columns, rows))
    }
}
