//! Writes rows to a table or a file, all or nothing.

use std::path::Path;

use pqfold_connectors::delta::{self, DeltaSink};
use pqfold_connectors::destination::{self, Change, FileSink, Mark, SchemaChange, SqlPlace, SqlSink, Status, Written};
use pqfold_connectors::sql::script::find_table;
use pqfold_connectors::sql::{Server, StoredColumn, Transaction};
use pqfold_eval::{Error, Result, Table};

use super::{Conversion, FilePath, Format, GoOn, Name, Rows, Store, Stores, Ty, Visit};
use crate::config::pipeline::Place;
use crate::refresh::schedule::{ATTEMPTS, overtaken};

/// A table of a database or of a lakehouse, and how it is written.
pub struct Sink {
    /// What holds it.
    pub store: Store,
    /// Found in any letter case.
    pub table: Name,
    /// What becomes of the rows that it has.
    pub mode: Mode,
    /// Whether a missing table is created. Otherwise it is an error.
    pub may_create: bool,
    /// The partition columns of a new Delta table.
    pub partition_by: Vec<String>,
}

/// What becomes of a table's rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Mode {
    /// They stay.
    Append,
    /// They go, and the table takes the columns of the new ones.
    Replace,
    /// Those that have a new row's values in these columns are replaced.
    Merge(Vec<String>),
}

/// What any write is given.
#[derive(Clone, Copy)]
pub struct Load<'a> {
    /// What the table's history calls the writer.
    pub name: &'a str,
    /// Is committed with a table's rows, so that a second write with this name and this id does nothing.
    pub id: &'a str,
    /// For the values that are not of their column's type.
    pub conversion: &'a Conversion,
    /// The CSV file that takes the rows that cannot be written. Without one, such a row stops the write.
    pub rejects: Option<&'a Path>,
    /// Is told how many rows have been read.
    pub progress: &'a dyn Fn(usize),
}

/// What a write did.
#[derive(Debug, Default)]
pub struct Loaded {
    /// How many rows were written.
    pub rows: usize,
    /// How many went to the reject file.
    pub rejected: usize,
    /// The causes of results that may surprise.
    pub warnings: Vec<Error>,
}

impl From<Written> for Loaded {
    fn from(Written { rows, rejected, warning, .. }: Written) -> Self {
        Self { rows, rejected, warnings: warning.into_iter().collect() }
    }
}

impl Stores {
    /// Runs `prepare`, and writes what `rows` gives, unless a write with this id has been committed. Both are called
    /// again if another writer comes first. With no rows, a missing table is still created.
    pub fn load(
        &self,
        sink: &Sink,
        load: Load,
        go_on: &GoOn,
        prepare: impl Fn(&Visit) -> Result<()>,
        rows: impl Fn(&Visit) -> Result<Rows>,
    ) -> Result<Loaded> {
        let key = format!("{} {}", sink.store.name, sink.table.flat()).to_lowercase();
        let lock = self.writing.lock().entry(key).or_default().clone();
        let _turn = lock.lock();
        for _ in 0..ATTEMPTS {
            let visit = self.visit(go_on.clone())?;
            let (table, stored) = visit.open_sink(sink, load.name)?;
            if table.marks(&[Mark::run(load.name, load.id)])?[0].is_some() {
                let notes = table.history(1_000)?.into_iter().map(|entry| entry.note);
                let note = notes.into_iter().find(|note| note.run_id.as_deref() == Some(load.id)).unwrap_or_default();
                return Ok(Loaded { rows: note.rows.unwrap_or(0), rejected: note.rejected, warnings: Vec::new() });
            }
            prepare(&visit)?;
            let (rows, is_new) = match &stored {
                Some(SqlPlace { database, connection, schema, name }) => {
                    table.catch_up()?;
                    let columns =
                        Transaction::inspect(&visit.session.host, database, connection, schema.as_deref(), name)?
                            .columns();
                    (for_database(rows(&visit)?, &columns, load.conversion), columns.is_empty())
                }
                None => (visit.for_delta(rows(&visit)?, sink, load.conversion)?, table.version().is_none()),
            };
            if rows.0.width() == 0 {
                return Ok(Loaded::default());
            }
            if is_new && !sink.may_create {
                return Err(Error::data_source(format!("'{}' has no table {}.", sink.store.name, sink.table))
                    .with_hint("create it, or set the sink's tableOption to autoCreate"));
            }
            let change = match &sink.mode {
                Mode::Append => Change::Append,
                Mode::Replace => Change::Replace,
                Mode::Merge(key) => Change::Merge(key.clone()),
            };
            let write = |rows, change| visit.write(&*table, rows, change, &sink.partition_by, load, Some(load.id));
            let written = match write(rows.0.clone(), change)? {
                Some(none) if none.status == Status::NoRows && is_new => {
                    let empty = Table::from_rows(visit.cx(), rows.0.schema().clone(), Vec::new());
                    write(empty, Change::Replace)?.map(|_| none)
                }
                other => other,
            };
            if let Some(mut loaded) = written.map(Loaded::from) {
                loaded.warnings.extend(visit.take_warnings());
                return Ok(loaded);
            }
        }
        Err(overtaken())
    }
}

impl Visit {
    /// Replaces a file in one step.
    pub fn write_file(&self, file: &FilePath, format: &Format, rows: &Rows, load: Load) -> Result<Loaded> {
        let sink = FileSink::open(&self.session.host, &file.0, format.writer())?;
        Ok(self.write(&sink, rows.0.clone(), Change::Replace, &[], load, None)?.map(Loaded::from).unwrap_or_default())
    }

    fn write(
        &self,
        sink: &dyn destination::Sink,
        rows: Table,
        change: Change,
        partition_by: &[String],
        load: Load,
        run_id: Option<&str>,
    ) -> Result<Option<Written>> {
        sink.write(&destination::Load {
            query: load.name,
            rows,
            schema: if matches!(change, Change::Replace) { SchemaChange::Dynamic } else { SchemaChange::Fixed },
            change,
            may_create: true,
            fills_with_null: true,
            partition_by,
            rejects: load.rejects,
            run_id,
            force: true,
            dry_run: false,
            filter_values: &[],
            reads_destination: &|| Ok(false),
            values: Default::default(),
            marks: Vec::new(),
            progress: &|rows| {
                (load.progress)(rows);
                (self.go_on)()
            },
        })
        .map_err(|error| {
            match error.hint().as_deref().and_then(|hint| hint.split_once("\nto add new columns")) {
                // That setting is for queries.
                Some((columns, _)) => error.with_hint(columns),
                None => error,
            }
        })
    }

    /// Also gives the table, if it is in a database.
    fn open_sink(&self, sink: &Sink, writer: &str) -> Result<(Box<dyn destination::Sink>, Option<SqlPlace>)> {
        let (Store { name: database, place }, Name { schema, name, .. }) = (&sink.store, &sink.table);
        let Place::Database(connection) = place else {
            let location = sink.store.lakehouse()?.table(self.cx(), schema.as_deref(), name)?;
            return Ok((Box::new(DeltaSink::open(&self.session.host, &location, vec![writer.into()])?), None));
        };
        let is_to_be_made = matches!(&connection.server, Server::Sqlite(it) if it.init.is_none() && !it.file.exists());
        let (schema, name) = match (!is_to_be_made).then(|| find_table(self.cx(), database, connection, &sink.table)) {
            Some(Ok(found)) => (Some(found.schema.to_string()), found.name.to_string()),
            Some(Err(error)) if error.reason() != "DataSource.NotFound" => return Err(error),
            _ => (schema.clone(), name.clone()),
        };
        let place = || SqlPlace {
            database: database.clone(),
            connection: connection.clone(),
            schema: schema.clone(),
            name: name.clone(),
        };
        Ok((Box::new(SqlSink::open(&self.session.host, place(), sink.may_create)?), Some(place())))
    }

    /// Delta has no type for a time or for an offset.
    fn for_delta(&self, mut rows: Rows, sink: &Sink, conversion: &Conversion) -> Result<Rows> {
        let place = sink.store.lakehouse()?.table(self.cx(), sink.table.schema.as_deref(), &sink.table.name)?;
        let is_kept = sink.mode != Mode::Replace && delta::exists(self.cx(), &place)?;
        let stored = is_kept.then(|| delta::read(self.cx(), &place).map(Rows)).transpose()?;
        for (at, (name, own)) in rows.columns().into_iter().enumerate() {
            let field = stored.as_ref().and_then(|stored| Some(&stored.0.schema()[stored.position(&name).ok()?]));
            let to = match (field, own) {
                (Some(field), _) => Ty::holding(&field.ty),
                (None, Ty::DateTimeOffset) => Ty::DateTime,
                (None, Ty::Time) => Ty::TEXT,
                (None, _) => own,
            };
            rows = rows.converted(at, to, conversion);
            if field.is_some_and(|field| field.ty.label == Some("Single.Type")) {
                rows = rows.mapped(at, to, |value| Ok(value.as_f64().ok().map(|wide| f64::from(wide as f32)).into()));
            }
        }
        Ok(rows)
    }
}

fn for_database(mut rows: Rows, stored: &[StoredColumn], conversion: &Conversion) -> Rows {
    for column in stored {
        let (Ok(at), to) = (rows.position(&column.name), column.ty()) else { continue };
        rows = rows.converted(at, to, conversion);
        if to >= Ty::Float && to != Ty::Date {
            let column = column.clone();
            rows = rows.mapped(at, to, move |value| column.nearest(value.clone()));
        }
    }
    rows
}
