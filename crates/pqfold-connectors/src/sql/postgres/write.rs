//! A transaction on PostgreSQL, which loads rows with COPY.

use std::io::Write;
use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use futures::SinkExt;
use pqfold_engine::runtime::block_on;
use pqfold_eval::table::Statement;
use pqfold_eval::{Number, Result, Value};
use tokio_postgres::Client;

use super::connect::Connector;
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

    fn wait<T>(&self, answer: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        Ok(block_on(self.pool.server.wait(&self.client, answer))?)
    }
}

impl Session for Writer {
    fn run(&mut self, statement: &Statement) -> Result<Vec<Vec<Value>>> {
        Ok(self.pool.server.rows(&self.client, statement)?)
    }

    fn lock(&mut self, name: &str) -> Result<()> {
        let key = twox_hash::XxHash64::oneshot(0, name.as_bytes()) as i64;
        self.wait(self.client.batch_execute(&format!("SELECT pg_advisory_xact_lock({key})")))
    }

    /// In the text format, which the server can read into a column of any type.
    fn copy(&mut self, table: &str, columns: &[String], next: &mut dyn FnMut() -> Result<Option<Cells>>) -> Result<()> {
        let mut sink =
            pin!(self.wait(self.client.copy_in(&format!("COPY {table} ({}) FROM STDIN", columns.join(", "))))?);
        while let Some(cells) = next()? {
            let mut text = Vec::new();
            for row in 0..cells[0].len() {
                for (at, column) in cells.iter().enumerate() {
                    write_cell(&column[row], &mut text)?;
                    text.push(if at + 1 < cells.len() { b'\t' } else { b'\n' });
                }
            }
            self.wait(sink.send(Bytes::from(text)))?;
        }
        self.wait(sink.finish()).map(drop)
    }
}

fn write_cell(cell: &Value, out: &mut Vec<u8>) -> Result<()> {
    match cell {
        Value::Text(text) => text.bytes().for_each(|byte| match byte {
            b'\\' => out.extend(b"\\\\"),
            b'\t' => out.extend(b"\\t"),
            b'\n' => out.extend(b"\\n"),
            b'\r' => out.extend(b"\\r"),
            plain => out.push(plain),
        }),
        Value::Number(Number::Int(whole)) => write!(out, "{whole}")?,
        Value::Number(number) => write!(out, "{:e}", number.to_f64())?,
        Value::Binary(binary) => write!(out, "\\\\x{}", hex::encode(binary.bytes()?))?,
        _ => out.extend(b"\\N"),
    }
    Ok(())
}
