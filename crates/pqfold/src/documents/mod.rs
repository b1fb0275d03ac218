//! Reads the queries that a path stands for: M files, or what Fabric, Excel and Power BI save.

mod archive;
mod dataflow;
mod find;
mod mashup;
mod model;
mod tmdl;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytes;
use pqfold_eval::{Error, Part, Result, Script, Text};
use serde::de::DeserializeOwned;

pub use find::{Found, find_all, find_projects};

/// A script, and the name that it has as a query if it is an expression document.
pub type Document = (Text, Arc<Script>);

/// Queries that see each other, and what their container says about them.
#[derive(Clone, Default)]
pub struct Export {
    pub documents: Vec<Document>,
    /// Where relative paths and the search for a config start.
    pub folder: PathBuf,
    pub locale: Option<String>,
    /// The queries that fill a sheet, a model's table or a Gen1 entity.
    pub loaded: Vec<String>,
    /// The queries that Power Query's editor does not show.
    pub hidden: Vec<String>,
    /// What `Excel.CurrentWorkbook` reads.
    pub workbook: Option<PathBuf>,
    pub is_dataflow: bool,
    /// A Power BI template, which asks for each required parameter that has no value.
    pub is_template: bool,
    /// Fabric's public parameters mode, in which a refresh must be given each required parameter.
    pub public_parameters: bool,
    /// `server/database`, and the id of the Fabric connection that is bound to it.
    pub sql_connections: Vec<(String, String)>,
}

impl Export {
    /// A file, a folder of M files, or a folder that is an export or holds just one.
    pub fn open(path: &Path) -> Result<Self> {
        find::find_one(path)?.read()
    }

    fn of_files(files: &[PathBuf]) -> Result<Self> {
        let documents = files.iter().map(|file| read(file)).collect::<Result<_>>()?;
        Ok(Self { documents, folder: files.first().map(|file| parent(file)).unwrap_or_default(), ..Self::default() })
    }

    /// `None` if it is sound and holds no queries, as most workbooks do.
    fn read(path: &Path) -> Result<Option<Self>> {
        let export = match extension(path).as_str() {
            _ if path.join(dataflow::SCRIPT).is_file() => dataflow::read_folder(path)?,
            _ if path.is_dir() => model::read_folder(path)?,
            "xlsx" | "xlsm" | "xlsb" | "xltx" | "xltm" => mashup::read_workbook(path)?,
            "pqt" => dataflow::read_template(path)?,
            "pbit" => Self { is_template: true, ..model::read_package(path)? },
            "pbix" => model::read_package(path)?,
            "pbip" | "pbir" => model::read_project(path)?,
            "tmdl" => tmdl::read_file(path)?,
            "bim" => model::read_json(path, &read_text(path)?)?,
            "json" => dataflow::read_json(path)?,
            _ => {
                return Err(Error::unsupported(format!("Taking queries from '{}'", path.display()))
                    .with_hint("save the workbook as .xlsx"));
            }
        };
        Ok(Some(export).filter(|export| !export.documents.is_empty()))
    }

    /// Where its config belongs: outside any item's folder, which Fabric and Power BI rewrite.
    pub fn home(&self) -> PathBuf {
        let is_item = |folder: &Path| {
            let real = folder.join(".").canonicalize().unwrap_or_default();
            matches!(extension(&real).as_str(), "dataflow" | "datapipeline" | "semanticmodel" | "dataset")
        };
        let above = parent(&self.folder);
        match (is_item(&self.folder), is_item(&above)) {
            (true, _) => above,
            (_, true) => parent(&above),
            _ => self.folder.clone(),
        }
    }

    /// Takes a section document from inside `file`. Errors count its lines from the start of each query.
    fn of_section(file: &Path, text: String) -> Self {
        let has_queries = !text.trim().is_empty() && !pqfold_grammar::parse(&text).is_ok_and(|tree| tree.is_empty());
        // By their look, since a document with a syntax error needs them most.
        let starts = text.match_indices("\nshared ").map(|(at, _)| at + 1);
        let parts = starts.filter_map(|start| Some(Part { start, query: shared_name(&text[start..])?, line: None }));
        let script = Script::in_parts(file.to_string_lossy(), text.clone(), parts.collect());
        let documents = has_queries.then(|| (query_name(file), script)).into_iter().collect();
        Self { documents, folder: parent(file), ..Self::default() }
    }
}

/// From text that starts with `shared Name =` or `shared #"Name" =`.
fn shared_name(text: &str) -> Option<Text> {
    let line = text.lines().next()?.strip_prefix("shared ")?;
    Some(match line.strip_prefix("#\"") {
        Some(quoted) => quoted.split_once("\" =")?.0.replace("\"\"", "\"").into(),
        None => line.split_once('=')?.0.trim().into(),
    })
}

fn no_queries(path: &Path) -> Error {
    let error = Error::config(format!("There are no Power Query queries in '{}'.", path.display()));
    match extension(path).starts_with("xl") {
        true => error.with_hint("to read its cells, use Excel.Workbook(File.Contents(path))"),
        false => error.with_hint(
            "PATH is a .pq or .m file, a folder of them, an X.Dataflow folder, a .pqt, .xlsx, .pbit or .pbip file, \
             a TMDL folder, a model.bim or a dataflow's model.json",
        ),
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn parent(path: &Path) -> PathBuf {
    match path.file_name() {
        Some(_) => path.parent().unwrap_or(path).into(),
        None => path.join(".."),
    }
}

pub fn is_m_file(path: &Path) -> bool {
    matches!(extension(path).as_str(), "pq" | "m")
}

/// The entries of a folder that are not hidden, by name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| unreadable(folder, error))?;
    paths.retain(|path| !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    Ok(paths)
}

/// One M file.
pub fn read(file: &Path) -> Result<Document> {
    Ok((query_name(file), Script::new(file.to_string_lossy(), read_text(file)?)))
}

pub fn query_name(file: &Path) -> Text {
    file.file_stem().unwrap_or_default().to_string_lossy().as_ref().into()
}

pub fn read_text(file: &Path) -> Result<String> {
    fs::File::open(file).and_then(decode).map_err(|error| unreadable(file, error))
}

/// UTF-8, or what a byte-order mark says.
fn decode(bytes: impl Read) -> std::io::Result<String> {
    std::io::read_to_string(DecodeReaderBytes::new(bytes))
}

pub fn parse_json<T: DeserializeOwned>(file: &Path, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| damaged(file, error))
}

pub fn unreadable(path: &Path, error: std::io::Error) -> Error {
    let hint = if error.kind() == std::io::ErrorKind::InvalidData { "save it as UTF-8" } else { "check the path" };
    Error::config(format!("We couldn't read '{}': {error}.", path.display())).with_hint(hint)
}

fn damaged(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::config(format!("We couldn't read '{}': {why}.", path.display()))
        .with_hint("it is damaged, or is not what its name says; export or save it again")
}
