//! Picks files, and the activities that look at them and delete them.

use std::io::Read;
use std::time::SystemTime;

use base64::Engine;
use chrono::{DateTime, SecondsFormat, SubsecRound, Utc};
use md5::{Digest, Md5};
use pqfold::stores::{Entry, FilePath, Rows, Ty, Visit};
use pqfold::{Error, Result};

use super::dataset::{Dataset, Files};
use super::source::Source;
use super::{Done, Work, datasets};
use crate::Json;
use crate::export::Kind;
use crate::expression::instant;
use crate::json::object;

pub struct Found {
    pub path: FilePath,
    pub in_container: String,
    /// From the folder in which it was looked for.
    pub relative: String,
    pub entry: Entry,
}

/// Whole seconds, as Azure has them. A finer time would differ from the `lastModified` that a pipeline stores.
fn seconds(time: SystemTime) -> DateTime<Utc> {
    DateTime::<Utc>::from(time).trunc_subsecs(0)
}

/// From `modifiedDatetimeStart` up to, but not including, `modifiedDatetimeEnd`.
struct Period([Option<DateTime<Utc>>; 2]);

impl Period {
    fn of(settings: &Json) -> Result<Self> {
        let bound = |key: &str| {
            let invalid = || Error::expression(format!("{key} must be a timestamp, and is {}.", settings[key].brief()));
            settings[key].setting().map(|text| instant(&text).ok_or_else(invalid)).transpose()
        };
        Ok(Self([bound("modifiedDatetimeStart")?, bound("modifiedDatetimeEnd")?]))
    }

    fn is_set(&self) -> bool {
        self.0 != [None, None]
    }

    fn holds(&self, entry: &Entry) -> bool {
        let (Self([start, end]), modified) = (self, entry.modified.filter(|_| entry.size.is_some()).map(seconds));
        !self.is_set()
            || modified.is_some_and(|it| start.is_none_or(|start| start <= it) && end.is_none_or(|end| it < end))
    }
}

/// `*` is any text and `?` any character. `^` before one makes it plain.
fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (Vec::from_iter(pattern.chars()), Vec::from_iter(name.chars()));
    let (mut piece, mut at, mut retry) = (0, 0, None);
    while at < name.len() {
        match (&pattern[piece..], retry) {
            (['^', own @ ('*' | '?' | '^'), ..], _) if *own == name[at] => (piece, at) = (piece + 2, at + 1),
            (['*', ..], _) => (piece, retry) = (piece + 1, Some((piece + 1, at))),
            ([own, ..], _) if *own == '?' || *own == name[at] => (piece, at) = (piece + 1, at + 1),
            (_, Some((next, from))) => (piece, at, retry) = (next, from + 1, Some((next, from + 1))),
            (_, None) => return false,
        }
    }
    pattern[piece..].iter().all(|&own| own == '*')
}

fn missing(path: &FilePath) -> Error {
    Error::new("DataSource.NotFound", format!("There is no file or folder '{path}'."))
}

fn has_wildcards(settings: &Json) -> bool {
    ["wildcardFolderPath", "wildcardFileName", "prefix", "fileListPath"]
        .into_iter()
        .any(|key| settings[key].setting().is_some())
}

/// The files that a dataset and its `storeSettings` stand for, in order of name.
pub fn select(work: &Work, visit: &Visit, files: &Files, settings: &Json, is_recursive: bool) -> Result<Vec<Found>> {
    let (root, period) = (files.root(&work.stores)?, Period::of(settings)?);
    let named = |relative: &str| {
        let in_container = format!("{}/{relative}", files.folder);
        let path = root.join(&in_container)?;
        let entry = visit.look_at(&path)?.ok_or_else(|| missing(&path))?;
        Ok(Found { path, in_container, relative: relative.into(), entry })
    };
    if let Some(list) = settings["fileListPath"].setting() {
        let list = root.join(list.strip_prefix(&format!("{}/", files.container)).unwrap_or(&list))?;
        return visit
            .text(&list, false, None)?
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(named)
            .collect();
    }
    let (mut folder, mut name) = (files.folder.clone(), files.name.clone());
    if let Some(own) = name.clone().filter(|_| !has_wildcards(settings)) {
        match named(&own) {
            Ok(found) if found.entry.size.is_none() => (folder, name) = (format!("{folder}/{own}"), None),
            Ok(found) => return Ok(Some(found).filter(|it| period.holds(&it.entry)).into_iter().collect()),
            Err(error) if !own.contains(['*', '?']) => return Err(error),
            Err(_) => {}
        }
    }
    let (pattern, prefix) = (settings["wildcardFolderPath"].setting(), settings["prefix"].setting());
    let levels: Vec<&str> =
        pattern.iter().flat_map(|it| it.split(['/', '\\'])).filter(|level| !level.is_empty()).collect();
    let (plain, levels) =
        levels.split_at(levels.iter().position(|level| level.contains(['*', '?'])).unwrap_or(levels.len()));
    let (above, prefix) = prefix.as_deref().map(|it| it.rsplit_once('/').unwrap_or(("", it))).unzip();
    let folder = above.map(String::from).or(pattern.as_ref().map(|_| plain.join("/"))).unwrap_or(folder);
    let base = root.join(&folder)?;
    let itself = visit.look_at(&base)?.ok_or_else(|| missing(&base))?;
    if itself.size.is_some() {
        return Ok(vec![Found { path: base, in_container: folder, relative: itself.name.clone(), entry: itself }]);
    }
    let (name, is_recursive) =
        (settings["wildcardFileName"].setting().or(name), settings["recursive"].flag(is_recursive));
    let mut found = Vec::new();
    for entry in visit.list(&base, is_recursive || !levels.is_empty())? {
        let relative = [&entry.folders[..], std::slice::from_ref(&entry.name)].concat().join("/");
        if (entry.folders.len() == levels.len() || is_recursive && entry.folders.len() > levels.len())
            && levels.iter().zip(&entry.folders).all(|(pattern, folder)| matches(pattern, folder))
            && name.as_ref().is_none_or(|pattern| matches(pattern, &entry.name))
            && relative.starts_with(prefix.unwrap_or_default())
            && entry.size.is_some()
            && period.holds(&entry)
        {
            found.push(Found {
                path: base.join(&relative)?,
                in_container: format!("{folder}/{relative}"),
                relative,
                entry,
            });
        }
    }
    Ok(found)
}

fn item_type(entry: &Entry) -> &'static str {
    if entry.size.is_some() { "File" } else { "Folder" }
}

fn structure(rows: &Rows) -> Json {
    let name = |ty: Ty| match ty {
        Ty::Bit => "Boolean",
        Ty::Int => "Int64",
        Ty::Decimal(..) => "Decimal",
        Ty::Float => "Double",
        Ty::Binary => "Byte[]",
        Ty::Time => "TimeSpan",
        Ty::Date | Ty::DateTime => "DateTime",
        Ty::DateTimeOffset => "DateTimeOffset",
        _ => "String",
    };
    rows.columns().into_iter().map(|(own, ty)| object!["name" => own, "type" => name(ty)]).collect()
}

fn md5(visit: &Visit, path: &FilePath) -> Result<Json> {
    let (mut reader, mut hash, mut chunk) = (visit.open(path, false)?, Md5::new(), vec![0; 1 << 16]);
    while let read @ 1.. = reader.read(&mut chunk)? {
        hash.update(&chunk[..read]);
    }
    Ok(base64::engine::general_purpose::STANDARD.encode(hash.finalize()).into())
}

pub fn metadata(work: &Work, visit: &Visit, input: &Json) -> Result<Done> {
    let (dataset, fields) = (datasets(Kind::GetMetadata, input)[0].0, input["fieldList"].items());
    let rows = || {
        Source::of(work, visit, dataset, &object!["formatSettings" => &input["formatSettings"]])?
            .rows(visit, &Json::Null)
    };
    let found = match Dataset::of(dataset)? {
        Dataset::Table(..) => rows().map(|_| None),
        Dataset::Files(files) => {
            let path =
                files.root(&work.stores)?.join(&files.folder)?.join(files.name.as_deref().unwrap_or_default())?;
            visit.look_at(&path)?.ok_or_else(|| missing(&path)).map(|entry| Some((path, entry)))
        }
    };
    let found = match found {
        Err(error) if error.reason() == "DataSource.NotFound" && fields.iter().any(|field| field.is("exists")) => {
            return Ok(object!["exists" => false].into());
        }
        other => other?,
    };
    let time = |time: Option<SystemTime>| {
        Json::from(time.map(|time| seconds(time).to_rfc3339_opts(SecondsFormat::Secs, true)))
    };
    let field = |field: &Json| {
        let (name, value) = match (field.text().to_lowercase().as_str(), &found) {
            ("exists", _) => ("exists", true.into()),
            ("structure", _) => ("structure", structure(&rows()?)),
            ("columncount", _) => ("columnCount", rows()?.columns().len().into()),
            ("itemname", Some((_, entry))) => ("itemName", entry.name.as_str().into()),
            ("itemtype", Some((_, entry))) => ("itemType", item_type(entry).into()),
            ("size", Some((_, Entry { size: Some(size), .. }))) => ("size", (*size as i64).into()),
            ("created", Some((_, entry))) => ("created", time(entry.created.or(entry.modified))),
            ("lastmodified", Some((_, entry))) => ("lastModified", time(entry.modified)),
            ("contentmd5", Some((path, Entry { size: Some(_), .. }))) => ("contentMD5", md5(visit, path)?),
            ("childitems", Some((path, Entry { size: None, .. }))) => {
                let (period, all) = (Period::of(&input["storeSettings"])?, visit.list(path, false)?);
                let kept = all.iter().filter(|entry| period.holds(entry));
                (
                    "childItems",
                    kept.map(|entry| object!["name" => entry.name.as_str(), "type" => item_type(entry)]).collect(),
                )
            }
            _ => {
                let what = found.as_ref().map_or("Table", |(_, entry)| item_type(entry));
                return Err(Error::expression(format!("A {what} has no field {field}.")));
            }
        };
        Ok((name.into(), value))
    };
    Ok(Json::object(fields.iter().map(field).collect::<Result<Vec<_>>>()?).into())
}

/// What is not there counts as deleted.
pub fn delete(work: &Work, visit: &Visit, input: &Json) -> Result<Done> {
    let Dataset::Files(files) = Dataset::of(datasets(Kind::Delete, input)[0].0)? else {
        return Err(Error::expression("A Delete activity deletes files, and its dataset is a table."));
    };
    let settings = object!["recursive" => &input["recursive"]]
        .with(input["storeSettings"].properties().map(|(key, it)| (key, it.clone())));
    let found = match select(work, visit, &files, &settings, false) {
        Err(error) if error.reason() == "DataSource.NotFound" && settings["fileListPath"].is_null() => Vec::new(),
        other => other?,
    };
    let (root, is_whole) = (files.root(&work.stores)?, !has_wildcards(&settings) && !Period::of(&settings)?.is_set());
    let path = root.join(&files.folder)?.join(files.name.as_deref().unwrap_or_default())?;
    let is_folder = visit.look_at(&path)?.is_some_and(|entry| entry.size.is_none());
    match is_whole && is_folder && settings["recursive"].flag(false) && path != root {
        true => visit.delete_folder(&path)?,
        false => found.iter().try_for_each(|file| visit.delete_file(&file.path))?,
    }
    Ok(object!["filesDeleted" => found.len()].into())
}
