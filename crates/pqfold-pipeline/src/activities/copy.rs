//! Copy.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::Instant;

use pqfold::stores::{
    Address, Delimited, FilePath, Format, Load, Loaded, Mode, Name, Rows, Sink, StoreKind, Visit, Wanted,
};
use pqfold::{Error, Result};

use super::dataset::{Dataset, FileFormat, Files};
use super::files::Found;
use super::moving::copy_and_delete;
use super::source::{Source, with_additional_columns};
use super::sql::Statement;
use super::{Done, Work, datasets, translator};
use crate::Json;
use crate::export::Kind;
use crate::json::object;

struct Copying<'a> {
    work: &'a Work,
    source: Source,
    input: &'a Json,
    translator: Json,
    load: Load<'a>,
    will_read: &'a dyn Fn(&[Found]) -> Result<()>,
}

#[derive(Default)]
struct Total {
    loaded: Loaded,
    files: usize,
    bytes: u64,
}

fn deletes_files(input: &Json) -> bool {
    input["source"]["storeSettings"]["deleteFilesAfterCompletion"].flag(false)
}

pub fn copy(work: &Work, visit: &Visit, input: &Json) -> Result<Done> {
    match Dataset::of(datasets(Kind::Copy, input)[0].0)? {
        Dataset::Files(source) if deletes_files(input) => {
            copy_and_delete(work, visit, &source, |will_read| transfer(work, visit, input, will_read))
        }
        _ => transfer(work, visit, input, &|_| Ok(())),
    }
}

fn transfer(work: &Work, visit: &Visit, input: &Json, will_read: &dyn Fn(&[Found]) -> Result<()>) -> Result<Done> {
    let (started, ends) = (Instant::now(), datasets(Kind::Copy, input));
    let translator = match input["translator"].as_str().filter(|text| !text.is_empty()) {
        Some(text) => {
            Json::parse(text).map_err(|error| Error::expression(format!("The translator is not JSON: {error}.")))?
        }
        None => input["translator"].clone(),
    };
    let (conversion, source) = (translator::conversion(&translator)?, Source::of(work, visit, ends[0].0, ends[0].1)?);
    let rejects = work.folder.join(format!("skipped-{}.csv", work.id));
    let load = Load {
        name: &work.name,
        id: &work.id,
        conversion: &conversion,
        rejects: input["enableSkipIncompatibleRow"].flag(false).then_some(&rejects),
        progress: &|rows| work.rows.store(rows, Ordering::Relaxed),
    };
    let (copying, sink) = (Copying { work, source, input, translator, load, will_read }, Dataset::of(ends[1].0)?);
    let Total { mut loaded, files, bytes } = match &sink {
        Dataset::Table(address, table) => {
            Total { loaded: copying.to_table(address, table.clone())?, ..Total::default() }
        }
        Dataset::Files(files) => copying.to_files(visit, files)?,
    };
    let read = copying.source.files();

    if loaded.rejected > 0 {
        let message = format!("{} rows were skipped, and are in '{}'.", loaded.rejected, rejects.display());
        loaded.warnings.push(Error::data_format(message));
    }
    let (from_files, to_files) = (matches!(copying.source, Source::Files(..)), matches!(sink, Dataset::Files(_)));
    let has_rows = !matches!(&sink, Dataset::Files(files) if matches!(files.format, FileFormat::Binary));
    let counts = [
        ("dataRead", from_files, read.iter().filter_map(|file| file.entry.size).sum::<u64>() as usize),
        ("dataWritten", to_files, bytes as usize),
        ("filesRead", from_files, read.len()),
        ("filesWritten", to_files, files),
        ("rowsRead", has_rows, loaded.rows + loaded.rejected),
        ("rowsCopied", has_rows, loaded.rows),
        ("rowsSkipped", load.rejects.is_some(), loaded.rejected),
        ("copyDuration", true, started.elapsed().as_secs_f64().ceil() as usize),
    ];
    let output = Json::object(
        counts.into_iter().filter(|(_, applies, _)| *applies).map(|(name, _, count)| (name.into(), count.into())),
    );
    let details = object!["status" => "Succeeded", "duration" => &output["copyDuration"]];
    let output = output.with([("errors", Json::from(Vec::new())), ("executionDetails", vec![details].into())]);
    Ok(Done { output, rows: has_rows.then_some(loaded.rows), warnings: loaded.warnings })
}

impl Copying<'_> {
    /// Those of one file, or else all of them, as the translator has them.
    fn rows(&self, visit: &Visit, file: Option<&Found>) -> Result<Rows> {
        let mapped = |rows| translator::apply(rows, &self.translator, self.load.conversion);
        // Each file by itself, so that one which lacks a mapped column is an error, and not rows of nulls.
        let in_file = |file: &Found| {
            mapped(self.source.rows_in(visit, file, &self.translator)?)
                .map_err(|error| error.with_note(format_args!("in '{}'", file.path)))
        };
        match (file, &self.source) {
            (Some(file), _) => in_file(file),
            (None, Source::Files(_, found, _)) => visit.concat(&found.iter().map(in_file).collect::<Result<Vec<_>>>()?),
            (None, source) => {
                mapped(with_additional_columns(source.rows(visit, &self.translator)?, &self.input["source"], None)?)
            }
        }
    }

    fn to_table(&self, address: &Address, table: Option<Name>) -> Result<Loaded> {
        let (settings, stores) = (&self.input["sink"], &self.work.stores);
        let names = |list: &Json| Vec::from_iter(list.items().iter().map(Json::text));
        let action = settings["tableActionOption"].or(&settings["writeBehavior"]).text();
        let mode = match action.to_lowercase().as_str() {
            "" | "none" | "append" | "insert" | "bulkinsert" | "copycommand" => Mode::Append,
            "overwrite" | "overwriteschema" => Mode::Replace,
            "upsert" => Mode::Merge(names(
                settings["keyColumns"]
                    .or(&settings["upsertSettings"]["keys"])
                    .or(&settings["upsertSettings"]["keyColumns"]),
            )),
            _ => return Err(Error::unsupported(format!("The sink's action {action}"))),
        };
        if mode == Mode::Merge(Vec::new()) {
            return Err(
                Error::expression("The upsert has no key columns.").with_hint("name them in the sink's settings")
            );
        }
        let sink = Sink {
            store: stores.find(address)?,
            table: table.ok_or_else(|| Error::expression("The sink has no table."))?,
            mode,
            may_create: address.kind == StoreKind::Lakehouse || settings["tableOption"].is("autoCreate"),
            partition_by: if settings["partitionOption"].is("PartitionByKey") {
                names(&settings["partitionNameList"])
            } else {
                Vec::new()
            },
        };
        let before = settings["preCopyScript"].setting().map(Statement::plain);
        let prepare = |visit: &Visit| {
            before.iter().try_for_each(|it| visit.run(&sink.store, it.script(Wanted::Effect)).map(drop))
        };
        let rows = |visit: &Visit| (self.will_read)(self.source.files()).and_then(|()| self.rows(visit, None));
        stores.load(&sink, self.load, &self.work.go_on, prepare, rows)
    }

    fn to_files(&self, visit: &Visit, sink: &Files) -> Result<Total> {
        let (settings, mut total) = (&self.input["sink"], Total::default());
        let (own, behavior) =
            (&settings["formatSettings"], settings["storeSettings"]["copyBehavior"].or(&settings["copyBehavior"]));
        let folder = sink.root(&self.work.stores)?.join(&sink.folder)?;
        let (format, extension) = match &sink.format {
            FileFormat::Binary => (None, String::new()),
            FileFormat::Parquet => (Some(Format::Parquet), ".parquet".into()),
            FileFormat::Json(_) => (
                Some(if own["filePattern"].is("arrayOfObjects") { Format::JsonArray } else { Format::JsonLines }),
                ".json".into(),
            ),
            FileFormat::Delimited(format) => {
                let (quotes_all_text, spelling) =
                    (own["quoteAllText"].flag(true), self.load.conversion.spelling.clone());
                let extension = own["fileExtension"].setting().unwrap_or(".txt".into());
                let format = Delimited { quotes_all_text, spelling, ..format.clone() };
                (Some(Format::Delimited(Box::new(format))), format!(".{}", extension.trim_start_matches('.')))
            }
        };
        let made_up = format!("data_{}", self.work.id);
        let is_merged =
            format.is_some() && (behavior.is("MergeFiles") || sink.name.is_some() && self.source.files().len() > 1);
        let mut jobs: Vec<(Option<&Found>, String)> = match &self.source {
            Source::Files(_, found, _) if found.is_empty() => Vec::new(),
            Source::Files(_, found, _) if !is_merged => {
                let name =
                    |(at, file): (usize, &Found)| match file.entry.name.rsplit_once('.').filter(|_| format.is_some()) {
                        _ if behavior.is("FlattenHierarchy") => format!("{made_up}_{at:05}{extension}"),
                        Some((_, old)) => {
                            format!("{}{extension}", &file.relative[..file.relative.len() - old.len() - 1])
                        }
                        None => format!("{}{extension}", file.relative),
                    };
                found.iter().map(Some).zip(found.iter().enumerate().map(name)).collect()
            }
            Source::Table(_, table) => vec![(None, format!("{}.{}{extension}", table.schema(), table.name))],
            _ => vec![(None, format!("{made_up}{extension}"))],
        };
        let most_rows = own["maxRowsPerFile"].count("maxRowsPerFile")?.filter(|_| sink.name.is_none());
        jobs.iter_mut().for_each(|(_, name)| sink.name.iter().for_each(|given| name.clone_from(given)));
        let mut taken = HashSet::new();
        if let Some((_, name)) = jobs.iter().find(|(_, name)| !taken.insert(name)) {
            return Err(Error::expression(format!("Several files would be written to '{name}'."))
                .with_hint("give the sink a folder, and no file name"));
        }
        (self.will_read)(self.source.files())?;
        for (file, name) in &jobs {
            let (Some(format), path) = (&format, folder.join(name)?) else {
                let (Source::Files(source, ..), Some(file)) = (&self.source, file) else {
                    return Err(Error::expression("Only files can be copied to a Binary dataset."));
                };
                total.files += 1;
                total.bytes += visit.copy_file(&file.path, source.is_gzip, &folder.join(name)?)?;
                continue;
            };
            let rows = self.rows(visit, *file)?;
            let Some(size) = most_rows else {
                total.write(visit, &path, format, &rows, self.load)?;
                continue;
            };
            let stem = own["fileNamePrefix"]
                .setting()
                .filter(|_| jobs.len() == 1)
                .unwrap_or_else(|| name[..name.len() - extension.len()].into());
            for (at, part) in rows.parts(size)?.enumerate() {
                total.write(visit, &folder.join(&format!("{stem}_{at:05}{extension}"))?, format, &part, self.load)?;
            }
        }
        Ok(total)
    }
}

impl Total {
    fn write(&mut self, visit: &Visit, path: &FilePath, format: &Format, rows: &Rows, load: Load) -> Result<()> {
        let Loaded { rows, rejected, warnings } = visit.write_file(path, format, rows, load)?;
        (self.loaded.rows, self.loaded.rejected) = (self.loaded.rows + rows, self.loaded.rejected + rejected);
        self.loaded.warnings.extend(warnings);
        self.files += 1;
        self.bytes += visit.look_at(path)?.and_then(|entry| entry.size).unwrap_or(0);
        Ok(())
    }
}
