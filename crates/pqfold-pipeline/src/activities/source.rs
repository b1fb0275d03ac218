//! What a Copy or a Lookup reads.

use pqfold::stores::{Delimited, Name, Rows, Store, Visit, Wanted};
use pqfold::{Error, Result};

use super::Work;
use super::dataset::{Dataset, FileFormat, Files};
use super::files::{Found, select};
use super::sql::{Statement, only_result};
use super::translator::json_rows;
use crate::Json;

pub enum Source {
    Table(Store, Name),
    Query(Store, Statement),
    /// With the source's own settings.
    Files(Box<Files>, Vec<Found>, Json),
}

impl Source {
    pub fn of(work: &Work, visit: &Visit, dataset: &Json, settings: &Json) -> Result<Self> {
        let (address, table) = match Dataset::of(dataset)? {
            Dataset::Table(address, table) => (address, table),
            Dataset::Files(files) => {
                let found = select(work, visit, &files, settings["storeSettings"].or(settings), true)?;
                return Ok(Self::Files(files, found, settings.clone()));
            }
        };
        let store = work.stores.find(&address)?;
        Ok(if let Some(procedure) = settings["sqlReaderStoredProcedureName"].setting() {
            Self::Query(store, Statement::call(&procedure, &settings["storedProcedureParameters"])?)
        } else if let Some(query) = settings["sqlReaderQuery"].or(&settings["query"]).setting() {
            // All partitions are read as one.
            let marks = ["?AdfDynamicRangePartitionCondition", "?DfDynamicRangePartitionCondition"];
            Self::Query(
                store,
                Statement::plain(marks.into_iter().fold(query, |query, mark| query.replace(mark, "1 = 1"))),
            )
        } else {
            Self::Table(store, table.ok_or_else(|| Error::expression("The source has neither a table nor a query."))?)
        })
    }

    pub fn files(&self) -> &[Found] {
        if let Self::Files(_, found, _) = self { found } else { &[] }
    }

    /// The values in its files, if those are JSON.
    pub fn json_documents(&self, visit: &Visit) -> Result<Option<Vec<Json>>> {
        let Self::Files(files, found, _) = self else { return Ok(None) };
        let FileFormat::Json(code_page) = files.format else { return Ok(None) };
        let each = found.iter().map(|file| documents(visit, file, files.is_gzip, code_page));
        Ok(Some(each.collect::<Result<Vec<_>>>()?.concat()))
    }

    /// `translator` says how JSON becomes columns.
    pub fn rows(&self, visit: &Visit, translator: &Json) -> Result<Rows> {
        match self {
            Self::Table(store, name) => visit.table(store, name),
            Self::Query(store, statement) => only_result(visit.run(store, statement.script(Wanted::FirstResult))?),
            Self::Files(_, found, _) => {
                let each = found.iter().map(|file| self.rows_in(visit, file, translator));
                visit.concat(&each.collect::<Result<Vec<_>>>()?)
            }
        }
    }

    /// The rows of one of its files.
    pub fn rows_in(&self, visit: &Visit, file: &Found, translator: &Json) -> Result<Rows> {
        let Self::Files(files, _, settings) = self else { return self.rows(visit, translator) };
        let rows = match &files.format {
            FileFormat::Binary => {
                Err(Error::expression("A Binary dataset has no rows.").with_hint("copy it to another Binary dataset"))
            }
            FileFormat::Parquet => visit.parquet(&file.path),
            FileFormat::Json(code_page) => {
                json_rows(visit, &documents(visit, file, files.is_gzip, *code_page)?, translator)
            }
            FileFormat::Delimited(format) => {
                let skipped = settings["formatSettings"]["skipLineCount"].count("skipLineCount")?;
                let format = Delimited { skipped_lines: skipped.unwrap_or(format.skipped_lines), ..format.clone() };
                visit.delimited(&file.path, files.is_gzip, &format)
            }
        }?;
        if rows.columns().is_empty() { Ok(rows) } else { with_additional_columns(rows, settings, Some(file)) }
    }
}

pub fn with_additional_columns(rows: Rows, settings: &Json, file: Option<&Found>) -> Result<Rows> {
    settings["additionalColumns"].items().iter().try_fold(rows, |rows, column| {
        let (name, value) = (column["name"].text(), column["value"].text());
        match (value.as_str(), file, value.strip_prefix("$$COLUMN:")) {
            ("$$FILEPATH", Some(file), _) => rows.with_text(&name, Some(&file.relative)),
            ("$$FILENAME", Some(file), _) => rows.with_text(&name, Some(&file.entry.name)),
            (.., Some(other)) => {
                let own = rows.columns().into_iter().map(|(name, _)| name).enumerate();
                rows.picked(&Vec::from_iter(own.chain([(rows.position(other)?, name)])))
            }
            _ => rows.with_text(&name, (!column["value"].is_null()).then_some(&value)),
        }
    })
}

/// A file has values one after another, or an array of them.
fn documents(visit: &Visit, file: &Found, is_gzip: bool, code_page: Option<i32>) -> Result<Vec<Json>> {
    let (text, mut all) = (visit.text(&file.path, is_gzip, code_page)?, Vec::new());
    for value in serde_json::Deserializer::from_str(&text).into_iter::<Json>() {
        match value.map_err(|error| Error::data_format(format!("'{}' is not JSON: {error}.", file.path)))? {
            Json::Array(items) => all.extend_from_slice(&items),
            other => all.push(other),
        }
    }
    Ok(all)
}
