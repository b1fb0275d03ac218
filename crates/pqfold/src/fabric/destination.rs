//! Finds on this machine the destination that a dataflow declares.

use pqfold_connectors::fabric::{ItemKind, Lakehouse, toml_key, warehouse};
use pqfold_connectors::store::Location;
use pqfold_connectors::write::{Csv, FileFormat};
use pqfold_eval::{Error, Record, Result, m_fn};

use super::attributes::{Declared, incremental};
use crate::Session;
use crate::outline::Outline;
use crate::outline::address::{Endpoint, Inside};
use crate::refresh::destination::{Destination, Mode, SchemaChange, Target, file_format};

/// Says how a dataflow's file destination is written as CSV, with the options `Delimiter`, `Encoding` and
/// `IncludeByteOrderMark`.
#[m_fn("Csv.OutputConfiguration(optional options as nullable record) as record")]
fn output_configuration(options: Option<&Record>) -> Record {
    options.cloned().unwrap_or_default()
}

impl Session {
    /// The destination in a query's attributes. The query that names it is read as an address and is not run, so
    /// the target need not exist.
    pub(crate) fn declared_destination(&self, query: &str) -> Result<Option<Destination>> {
        self.declared_destination_at(query, None)
    }

    /// As [`Session::declared_destination`]. With a `target`, the export's own is not looked for.
    pub(crate) fn declared_destination_at(&self, query: &str, target: Option<Target>) -> Result<Option<Destination>> {
        let Some(query) = Some(self.query(query)?).filter(|query| query.attributes.is_some()) else { return Ok(None) };
        let outline = self.outline();
        let read = || {
            let position = outline.position(&query.name).unwrap_or_default();
            let Some(declared) = outline.declared(position, query)? else { return Ok(None) };
            self.require_public_parameters(&outline)?;
            let target = target.map_or_else(|| self.target(&outline, &declared, &query.name), Ok)?;
            let incremental = incremental(query)?;
            let schema = match (declared.schema, &incremental) {
                (_, Some(_)) => SchemaChange::Fixed,
                (schema, None) => schema.unwrap_or(SchemaChange::Dynamic),
            };
            // Fabric replaces the buckets whatever the method says, as for a default warehouse.
            let mode = if incremental.is_some() { Mode::Replace } else { declared.mode };
            let Declared { may_create, mappings, .. } = declared;
            Ok(Some(Destination { schema, may_create, mappings, incremental, ..Destination::new(target, mode) }))
        };
        read().map_err(|error: Error| error.at(&query.place))
    }

    fn require_public_parameters(&self, outline: &Outline) -> Result<()> {
        let is_missing = |&(at, name): &(usize, &str)| {
            self.parsed.export.public_parameters
                && outline.parameter(at) == Some(true)
                && self.given.cell(name).is_none()
        };
        match self.queries().enumerate().find(is_missing) {
            Some((at, name)) => Err(Error::config(format!("The required parameter '{name}' is not given."))
                .with_hint(format!("the dataflow has public parameters, so a refresh needs --param \"{name}=…\""))
                .at(&self.program.queries[at].place)),
            None => Ok(()),
        }
    }

    fn target(&self, outline: &Outline, declared: &Declared, query: &str) -> Result<Target> {
        let place = &self.query(&declared.address)?.place;
        let unsupported = |what: &str| unsupported(what, query);
        let (function, endpoint, inside) = outline.destination(declared, query).map_err(|error| error.at(place))?;
        let Inside { schema, table, path } = inside;
        let (cx, mut folders) = (self.context(), path.clone().unwrap_or_default());
        let name = folders.pop();
        let file = |folder: Location| {
            let name = name.as_deref().ok_or_else(|| unsupported("A destination that names no file"))?;
            Ok(Target::File { location: folder.join(name)?, format: outline.file_format(declared, name)? })
        };
        let table = || table.clone().ok_or_else(|| unsupported("A destination that names no table"));
        let sql =
            |(database, connection)| Ok(Target::Sql { database, connection, schema: schema.clone(), table: table()? });
        match endpoint {
            Endpoint::Item(ItemKind::Lakehouse, key) => Lakehouse::mapped(cx, &key).and_then(|lakehouse| match path {
                Some(_) => file(folders.iter().try_fold(lakehouse.files()?, |folder, name| folder.join(name))?),
                None => Ok(Target::Delta(lakehouse.table(cx, schema.as_deref(), &table()?)?)),
            }),
            Endpoint::Item(kind @ (ItemKind::Warehouse | ItemKind::SqlDatabase), key) => {
                warehouse(cx, kind, &key).and_then(sql)
            }
            Endpoint::Database { server, database } => self.host.mapped_database(&server, &database).and_then(sql),
            Endpoint::Folder(base) | Endpoint::Storage(base) => {
                let folder =
                    folders.iter().fold(base, |path, name| format!("{}/{name}", path.trim_end_matches(['/', '\\'])));
                self.host.folder_at(&folder).and_then(file)
            }
            _ => Err(unsupported(&format!("This destination in {function}"))),
        }
        .map_err(|error| error.at(place))
    }
}

impl<'s> Outline<'s> {
    /// The connector of the destination of `query`, and where it leads. Only keys and arguments are evaluated.
    pub fn destination(&self, declared: &Declared, query: &str) -> Result<(&'s str, Endpoint, Inside)> {
        let address = self.address(&self.named(&declared.address)?);
        let address = address.ok_or_else(|| unsupported("A destination query that does more than navigate", query))?;
        let endpoint = self.endpoint(&address)?;
        let mut inside = self.within(&address, &endpoint)?;
        let is_lakehouse = matches!(endpoint.0, Endpoint::Item(ItemKind::Lakehouse, _));
        match &mut inside.path {
            _ if !declared.is_default => {}
            Some(path) => path.push(format!("{query}.csv")),
            None if declared.is_file => inside.path = Some(vec![format!("{query}.csv")]),
            None if is_lakehouse => inside.table = Some(query.replace(|letter: char| !letter.is_alphanumeric(), "_")),
            None => inside.table = Some(query.into()),
        }
        // A database lists `schema.table` as the `Name` of a table outside its default schema.
        if let (None, Some((schema, table))) =
            (&inside.schema, inside.table.as_ref().and_then(|name| name.split_once('.')))
            && !is_lakehouse
            && !declared.is_default
        {
            (inside.schema, inside.table) = (Some(schema.into()), Some(table.into()));
        }
        Ok((address.function, endpoint.0, inside))
    }

    /// The query for the format says how the file would be read, and it is written to match.
    fn file_format(&self, declared: &Declared, name: &str) -> Result<FileFormat> {
        let Some(format) = &declared.format else {
            return file_format(name).ok_or_else(|| {
                Error::unsupported(format!("The format of the file '{name}'"))
                    .with_hint("end its name in .csv, .parquet or .xlsx")
            });
        };
        let calls: Vec<_> = self.descendants(self.named(format)?).filter_map(|spot| self.call(&spot)).collect();
        for (function, arguments) in &calls {
            let (options, header) = match *function {
                "Csv.OutputConfiguration" => (arguments.first(), true),
                "Csv.Document" => (arguments.get(1), calls.iter().any(|(other, _)| *other == "Table.PromoteHeaders")),
                _ if function.starts_with("Parquet.") => return Ok(FileFormat::Parquet),
                _ if function.starts_with("Excel.") => return Ok(FileFormat::Xlsx { sheet: None }),
                _ => continue,
            };
            let options = options.map(|options| self.value(options)).transpose()?.filter(|options| !options.is_null());
            return csv(&options.map_or(Ok(Record::default()), |options| options.as_record().cloned())?, header);
        }
        Err(Error::unsupported(format!("The file format in '{format}'"))
            .with_hint("pqfold writes CSV, Parquet and xlsx"))
    }
}

fn unsupported(what: &str, query: &str) -> Error {
    Error::unsupported(what)
        .with_hint(format!("say where it goes under [destination.{}] in pqfold.toml", toml_key(query)))
}

fn csv(options: &Record, header: bool) -> Result<FileFormat> {
    let mut csv = Csv { header, ..Csv::default() };
    if let Some(delimiter) = options.option("Delimiter")? {
        csv.delimiter = delimiter.as_text()?.to_string();
    }
    if let Some(encoding) = options.option("Encoding")? {
        csv.code_page = Some(encoding.as_i32()?);
    }
    csv.byte_order_mark = options.option("IncludeByteOrderMark")?.map_or(Ok(false), |mark| mark.as_logical())?;
    Ok(FileFormat::Csv(csv))
}
