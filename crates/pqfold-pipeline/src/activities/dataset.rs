//! Datasets: which store, which table or files, and in what format.

use pqfold::stores::{Address, Delimited, FilePath, Name, Spelling, StoreKind, Stores};
use pqfold::{Error, Result};

use crate::Json;

const TABLES: [&str; 15] = [
    "AmazonRdsForSqlServerTable",
    "AzurePostgreSqlTable",
    "AzureSqlDWTable",
    "AzureSqlMITable",
    "AzureSqlTable",
    "DataWarehouseTable",
    "FabricSqlDatabaseTable",
    "FabricSqlTable",
    "LakehouseTable",
    "PostgreSqlTable",
    "PostgreSqlV2Table",
    "RelationalTable",
    "SqlMITable",
    "SqlServerTable",
    "WarehouseTable",
];
/// These have their place and their format in themselves.
const OLD_FILES: [&str; 4] = ["AzureBlob", "AzureBlobFSFile", "AzureDataLakeStoreFile", "FileShare"];

pub enum Dataset {
    /// With no name, it only says where a query runs.
    Table(Address, Option<Name>),
    Files(Box<Files>),
}

pub struct Files {
    pub address: Address,
    pub container: String,
    pub folder: String,
    pub name: Option<String>,
    pub format: FileFormat,
    pub is_gzip: bool,
}

pub enum FileFormat {
    Binary,
    Delimited(Delimited),
    Parquet,
    /// With its code page.
    Json(Option<i32>),
}

/// The store that a dataset or an activity names, in any of the ways that exports have.
pub fn address(holder: &Json, kind: StoreKind) -> Address {
    let service = holder["linkedService"].or(&holder["connectionSettings"]).or(&holder["linkedServiceName"]);
    let (properties, own) = (&service["properties"], &service["properties"]["typeProperties"]);
    let connection = holder["externalReferences"].or(&properties["externalReferences"]);
    let database = holder["typeProperties"]["database"].or(&holder["database"]).or(&own["database"]);
    Address {
        kind: if properties["type"].is("Lakehouse") { StoreKind::Lakehouse } else { kind },
        item: own["artifactId"].setting(),
        names: [&service["name"], &connection["connection"]].into_iter().filter_map(Json::setting).collect(),
        server: own["server"]
            .setting()
            .map(|server| server.trim_start_matches("tcp:").trim_end_matches(",1433").into()),
        database: database.setting(),
    }
}

impl Dataset {
    pub fn of(json: &Json) -> Result<Self> {
        let (ty, own) = (&json["type"], &json["typeProperties"]);
        if ty.is_null() {
            return Err(Error::expression("The activity has no dataset."));
        }
        if TABLES.iter().any(|table| ty.is(table)) {
            let kind = if ty.is("LakehouseTable") { StoreKind::Lakehouse } else { StoreKind::Database };
            return Ok(Self::Table(address(json, kind), table_name(own)));
        }
        let is_old = OLD_FILES.iter().any(|old| ty.is(old));
        let (place, settings) = if is_old { (own, &own["format"]) } else { (&own["location"], own) };
        let format = match (if is_old { &settings["type"] } else { ty }).text().to_lowercase().as_str() {
            "binary" | "" => FileFormat::Binary,
            "delimitedtext" | "textformat" => FileFormat::Delimited(delimited(settings, is_old)?),
            "parquet" | "parquetformat" => FileFormat::Parquet,
            "json" | "jsonformat" => FileFormat::Json(code_page(settings)?),
            _ => return Err(Error::unsupported(format!("The dataset type {}", settings["type"].or(ty).text()))),
        };
        if !matches!(place, Json::Object(_)) {
            return Err(Error::expression("The dataset has no location."));
        }
        if place["type"].is("HttpServerLocation") {
            return Err(
                Error::unsupported("A dataset on an HTTP server").with_hint("a dataflow can read it with Web.Contents")
            );
        }
        let codec = own["compressionCodec"].or(&own["compression"]["type"]).setting();
        let is_gzip =
            match codec.filter(|codec| !matches!(format, FileFormat::Parquet) && !codec.eq_ignore_ascii_case("none")) {
                Some(codec) if !codec.eq_ignore_ascii_case("gzip") => {
                    return Err(Error::unsupported(format!("The compression {codec}")));
                }
                codec => codec.is_some(),
            };
        let address =
            address(json, if place["type"].is("LakehouseLocation") { StoreKind::Lakehouse } else { StoreKind::Folder });
        let root = &json["linkedService"].or(&json["connectionSettings"])["properties"]["typeProperties"]["rootFolder"];
        let container = match address.kind {
            StoreKind::Lakehouse => if root.is("Tables") { "Tables" } else { "Files" }.into(),
            _ => place["container"].or(&place["fileSystem"]).or(&place["bucketName"]).text(),
        };
        let (folder, name) = (place["folderPath"].text(), place["fileName"].setting());
        Ok(Self::Files(Box::new(Files { address, container, folder, name, format, is_gzip })))
    }

    pub fn address(&self) -> &Address {
        match self {
            Self::Table(address, _) => address,
            Self::Files(files) => &files.address,
        }
    }
}

impl Files {
    /// Where its container is.
    pub fn root(&self, stores: &Stores) -> Result<FilePath> {
        stores.find(&self.address)?.root(&self.container)
    }
}

/// `table` is one name, and the older `tableName` can have its schema in it.
fn table_name(own: &Json) -> Option<Name> {
    let unbracketed =
        |name: String| if name.starts_with('[') && name.ends_with(']') { Name::parse(&name).name } else { name };
    match (own["schema"].as_str().filter(|schema| !schema.is_empty()), own["table"].setting()) {
        (None, Some(table)) if table.contains('.') => Some(Name::parse(&table)),
        (schema, Some(table)) => {
            Some(Name { database: None, schema: schema.map(|it| unbracketed(it.into())), name: unbracketed(table) })
        }
        (_, None) => own["tableName"].setting().map(|name| Name::parse(&name)),
    }
}

fn delimited(settings: &Json, is_old: bool) -> Result<Delimited> {
    let character =
        |key: &str, default: char| match settings[key].as_str().map(|text| Vec::from_iter(text.chars())).as_deref() {
            None => Ok(Some(default).filter(|_| !is_old)),
            Some([] | ['\0']) => Ok(None),
            Some([only]) => Ok(Some(*only)),
            Some(_) => Err(Error::expression(format!("The dataset's {key} must be one character."))),
        };
    // An expression has no way to spell these but with a backslash.
    let text = |key: &str| {
        settings[key].as_str().map(|text| text.replace("\\t", "\t").replace("\\r", "\r").replace("\\n", "\n"))
    };
    Ok(Delimited {
        delimiter: text("columnDelimiter").unwrap_or(",".into()),
        row_delimiter: text("rowDelimiter"),
        quote: character("quoteChar", '"')?,
        escape: character("escapeChar", '\\')?,
        header: settings["firstRowAsHeader"].flag(false),
        null: settings["nullValue"].text(),
        code_page: code_page(settings)?,
        skipped_lines: settings["skipLineCount"].count("skipLineCount")?.unwrap_or(0),
        quotes_all_text: true,
        spelling: Spelling::default(),
    })
}

fn code_page(settings: &Json) -> Result<Option<i32>> {
    let Some(name) = settings["encodingName"].setting().map(|name| name.to_uppercase()) else { return Ok(None) };
    let numbered = |prefix: &str| name.strip_prefix(prefix)?.parse::<i32>().ok();
    Ok(Some(match name.as_str() {
        "UTF-8" | "UTF8" | "UTF-8 WITHOUT BOM" => return Ok(None),
        "UTF-16" | "UTF-16LE" => 1200,
        "UTF-16BE" => 1201,
        "UTF-32" | "UTF-32LE" => 12000,
        "UTF-32BE" => 12001,
        "US-ASCII" => 20127,
        "BIG5" => 950,
        "EUC-JP" => 51932,
        "EUC-KR" => 949,
        "GB2312" => 936,
        "GB18030" => 54936,
        "SHIFT-JIS" | "SHIFT_JIS" => 932,
        _ if let Some(part @ 1..=16) = numbered("ISO-8859-") => 28590 + part,
        _ => ["WINDOWS-", "IBM", "CP"]
            .into_iter()
            .find_map(numbered)
            .ok_or_else(|| Error::unsupported(format!("The encoding {name}")))?,
    }))
}
