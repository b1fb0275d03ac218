//! A transaction on SQL Server, which loads rows with a bulk insert.

use std::sync::Arc;

use pqfold_eval::table::Statement;
use pqfold_eval::{Error, Result, Value};
use tiberius::{ColumnData, ColumnType, TokenRow};

use super::connect::{Client, Connector};
use crate::sql::driver::whole;
use crate::sql::pool::{Connect, Pool, retrying};
use crate::sql::write::{Cells, Session};

pub struct Writer {
    pool: Arc<Pool<Connector>>,
    client: Client,
}

impl Writer {
    pub fn open(pool: Arc<Pool<Connector>>) -> Result<Self> {
        Ok(Self { client: retrying(|| pool.server.connect())?, pool })
    }
}

impl Session for Writer {
    fn run(&mut self, statement: &Statement) -> Result<Vec<Vec<Value>>> {
        Ok(self.pool.server.rows(&mut self.client, statement)?)
    }

    fn lock(&mut self, name: &str) -> Result<()> {
        const LOCK: &str = "DECLARE @granted int;
            EXEC @granted = sp_getapplock @Resource = @P1, @LockMode = 'Exclusive', @LockOwner = 'Transaction', @LockTimeout = -1;
            SELECT @granted";
        // A resource's name has at most 255 characters.
        let resource = format!("pqfold {:016x}", twox_hash::XxHash64::oneshot(0, name.as_bytes()));
        match self
            .run(&Statement { sql: LOCK.into(), parameters: vec![resource.into()] })?
            .last()
            .and_then(|row| whole(row, 0))
        {
            Some(0..) => Ok(()),
            _ => Err(Error::data_source(format!("Microsoft SQL: The server gave no lock for '{name}'.")).fatal()),
        }
    }

    /// `table` has just these columns, of the four types that every server's bulk insert reads faithfully.
    fn copy(&mut self, table: &str, _: &[String], next: &mut dyn FnMut() -> Result<Option<Cells>>) -> Result<()> {
        let (server, client) = (&self.pool.server, &mut self.client);
        let columns = server.run(client.column_metadata(table, &["*"]))?;
        let types: Vec<ColumnType> = columns.iter().map(|column| ColumnType::from(&column.base.ty)).collect();
        let mut bulk = server.run(client.bulk_insert(table))?;
        while let Some(cells) = next()? {
            server.run(async {
                for row in 0..cells[0].len() {
                    let mut sent = TokenRow::with_capacity(cells.len());
                    cells.iter().zip(&types).for_each(|(column, ty)| sent.push(data(&column[row], *ty)));
                    bulk.send(sent).await?;
                }
                Ok(())
            })?;
        }
        Ok(server.run(bulk.finalize()).map(drop)?)
    }
}

fn data(cell: &Value, ty: ColumnType) -> ColumnData<'static> {
    match (cell, ty) {
        (Value::Number(number), ColumnType::Int8) => ColumnData::I64(number.to_i64()),
        (Value::Number(number), _) => ColumnData::F64(Some(number.to_f64())),
        (Value::Text(text), _) => ColumnData::String(Some(text.to_string().into())),
        (Value::Binary(binary), _) => ColumnData::Binary(binary.in_memory().map(|bytes| bytes.to_vec().into())),
        (_, ColumnType::Int8) => ColumnData::I64(None),
        (_, ColumnType::Float8) => ColumnData::F64(None),
        (_, ColumnType::BigVarBin) => ColumnData::Binary(None),
        _ => ColumnData::String(None),
    }
}
