//! Reads a large table on several threads, in ranges of `rowid`, and all of it as it was at one moment.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pqfold_eval::column::BATCH_ROWS;
use pqfold_eval::table::Statement;
use pqfold_eval::{Result, threads};
use pqfold_sql::dialect::{Dialect, Sqlite};
use pqfold_sql::{SqlColumn, TableScan};
use rusqlite::Connection;

use super::connect::Pool;
use super::{read, rows};
use crate::sql::driver::text;
use crate::sql::stream::Batcher;

const PART_IDS: i64 = 2 * BATCH_ROWS as i64;
const FEWEST_PARTS: i64 = 4;
const SAMPLES: i64 = 16;

pub struct Parts {
    scan: TableScan,
    ids: RangeInclusive<i64>,
    /// Each is in a transaction that sees the same rows. There is one for every part that can be read at once.
    idle: Mutex<Vec<Connection>>,
}

impl Parts {
    /// `None` if one statement is as fast, or if a writer is in the way. That statement then meets any error too.
    pub fn of(pool: &Pool, whole: &Statement, scan: TableScan) -> Option<Self> {
        pool.with(|connection| is_worth_cutting(connection, whole, &scan)).ok().filter(|&is_worth| is_worth)?;
        let connections = at_one_moment(pool, threads::count() + 1).ok()??;
        let ids = dense_ids(&connections[0], &scan).ok()??;
        Some(Self { scan, ids, idle: Mutex::new(connections) })
    }

    pub fn read(self, pool: &Arc<Pool>, columns: Vec<SqlColumn>, out: &mut Batcher) -> Result<()> {
        out.start(columns.len());
        let (firsts, shared) = (self.ids.clone().step_by(PART_IDS as usize), Arc::new((self, pool.clone(), columns)));
        let task = |first: i64| {
            let shared = shared.clone();
            move || {
                let (parts, pool, columns) = &*shared;
                let statement = parts.scan.part(&Sqlite, first, first.saturating_add(PART_IDS - 1));
                let connection = parts.idle.lock().pop().expect("no more parts run than there are connections");
                let batches = Batcher::gather(|out| read(&connection, &statement, columns, out));
                parts.idle.lock().push(connection);
                batches.map_err(|error| pool.failure(error))
            }
        };
        for batches in threads::in_order(firsts.map(task)) {
            if !batches?.into_iter().all(|batch| out.hand_on(batch)) {
                break;
            }
        }
        Ok(())
    }
}

/// Whether SQLite would visit every row anyway, or follow an index to a good share of them.
fn is_worth_cutting(connection: &Connection, whole: &Statement, scan: &TableScan) -> rusqlite::Result<bool> {
    let plan = rows(connection, &Statement { sql: format!("EXPLAIN QUERY PLAN {}", whole.sql), ..whole.clone() })?;
    let plan = plan.first().and_then(|step| text(step, 3).ok()).unwrap_or_default();
    let (visits_all, seeks_range) = (!plan.contains(" USING "), plan.contains(">?") || plan.contains("<?"));
    if threads::count() == 1 || !visits_all && !seeks_range {
        return Ok(false);
    }
    let Some(ids) = dense_ids(connection, scan)? else { return Ok(false) };
    let gap = (ids.end() - ids.start()) / SAMPLES;
    let mut hits = 0;
    for first in (0..SAMPLES).map(|at| ids.start() + gap / 2 + gap * at).filter(|_| !visits_all) {
        hits += rows(connection, &scan.part(&Sqlite, first, first))?.len() as i64;
    }
    Ok(visits_all || hits >= SAMPLES / 2)
}

/// The table's least and greatest id, if they make enough parts, but not so many that most would be empty.
fn dense_ids(connection: &Connection, scan: &TableScan) -> rusqlite::Result<Option<RangeInclusive<i64>>> {
    let table = Sqlite.table(&scan.table);
    let end = |side: &str| format!("(SELECT ifnull({side}(rowid), 0) FROM {table})");
    let sql = format!("SELECT {}, {}, page_count FROM pragma_page_count", end("min"), end("max"));
    let (least, greatest, pages): (i64, i64, i64) = connection.query_row(&sql, [], |row| row.try_into())?;
    let parts = greatest.checked_sub(least).map(|span| span / PART_IDS);
    Ok(parts.filter(|parts| (FEWEST_PARTS..pages).contains(parts)).map(|_| least..=greatest))
}

/// A connection's `data_version` tells whether anyone committed while the others began.
fn at_one_moment(pool: &Pool, count: usize) -> rusqlite::Result<Option<Vec<Connection>>> {
    // A writer may be waiting for those that have begun, so none of them waits for it.
    let open = || pool.connect().and_then(|connection| connection.busy_timeout(Duration::ZERO).map(|()| connection));
    let begin = |connection: Connection| {
        connection.execute_batch("BEGIN")?;
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
        Pool::for_reading(connection)
    };
    let version = |connection: &Connection| connection.pragma_query_value(None, "data_version", |row| row.get(0));
    let witness = open()?;
    let before: i64 = version(&witness)?;
    let mut connections = (1..count).map(|_| begin(open()?)).collect::<rusqlite::Result<Vec<_>>>()?;
    connections.push(begin(witness)?);
    Ok((version(&connections[count - 1])? == before).then_some(connections))
}
