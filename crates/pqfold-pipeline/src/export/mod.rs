//! Reads pipelines as Fabric and Azure Data Factory save them.

mod activity;
mod find;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pqfold::stores::{Stores, read_text};
use pqfold::{Error, Place, Result};
use pqfold_eval::{Script, Span, suggest};

pub use activity::{Activity, Kind, timespan};
pub use find::{find_all, is_pipeline, open};

use crate::Json;
use crate::expression::Fault;
use crate::json::{object, same};

const FABRIC_FILE: &str = "pipeline-content.json";

pub struct Definition {
    pub name: String,
    /// Fabric's logical id.
    pub id: Option<String>,
    pub folder: PathBuf,
    pub file: Arc<File>,
    pub properties: Json,
    pub activities: Vec<Activity>,
}

pub struct File {
    pub path: PathBuf,
    text: String,
    json: Json,
    /// A template's parameter that has no value, and stands for settings of a pipeline or a dataset.
    unbound: Option<String>,
}

/// A dataset, a linked service or a pipeline of a factory.
pub struct Resource {
    pub name: String,
    pub properties: Json,
    pub file: Arc<File>,
}

impl File {
    fn read(path: &Path) -> Result<Arc<Self>> {
        let text = read_text(path)?;
        let json = Json::parse(&text).map_err(|error| {
            let script = Script::new(path.to_string_lossy(), "\n".repeat(error.line().saturating_sub(1)));
            let end = script.text().len();
            Error::new("Expression.SyntaxError", format!("The file is not JSON: {error}."))
                .at(&Place::new(&script, Span::new(end, end)))
        })?;
        let unbound = unbound_parameter(&json);
        let json =
            if json.get("resources").is_some() { without_placeholders(&json, &json["parameters"]) } else { json };
        Ok(Arc::new(Self { path: path.into(), text, json, unbound }))
    }

    /// Those of one kind, such as `pipelines`, if it is a template. Otherwise the file itself.
    fn resources(self: &Arc<Self>, kind: &str) -> Vec<Resource> {
        let resource = |json: &Json| {
            // A template spells it `[concat(parameters('factoryName'), '/Name')]`.
            let name = json["name"].text();
            let name = name.strip_suffix("')]").and_then(|name| name.rsplit_once('/')).map_or(&*name, |(_, own)| own);
            let name = Some(name.into()).filter(|_| !name.is_empty());
            let name = name.unwrap_or_else(|| self.path.file_stem().unwrap_or_default().to_string_lossy().into());
            Resource { name, properties: json["properties"].or(json).clone(), file: self.clone() }
        };

        match self.json.get("resources") {
            Some(resources) => resources.items().iter().filter(|it| is_of_kind(it, kind)).map(resource).collect(),
            None => vec![resource(&self.json)],
        }
    }

    /// Gives the fault its place: `string` as it reads, on the line where the file has it. `owner` is the name of
    /// what holds it, since the same string can be in several activities.
    pub fn locate(&self, owner: &str, string: &str, Fault { span, error }: Fault) -> Error {
        let spelt = |text: &str| Json::from(text).to_string();
        let owner = spelt(owner);
        let is_name = |(at, _): &(usize, &str)| {
            self.text[..*at].trim_end().trim_end_matches(':').trim_end().ends_with("\"name\"")
        };
        let owner = self.text.match_indices(&owner).find(is_name).map_or(0, |(at, _)| at);
        let nearest = self.text.match_indices(&spelt(string)).map(|(at, _)| at).min_by_key(|at| at.abs_diff(owner));
        let lines = self.text[..nearest.unwrap_or(owner)].matches('\n').count();
        // On one line, so that the line's number stays the file's.
        let script =
            Script::new(self.path.to_string_lossy(), "\n".repeat(lines) + &string.replace(['\r', '\n', '\t'], " "));
        error.at(&Place::new(&script, Span::new(lines + span.start, lines + span.end)))
    }

    /// Puts the error where the file names something.
    pub fn at_name(&self, name: &str, error: Error) -> Error {
        self.locate(name, name, Fault { span: 0..name.len(), error })
    }
}

fn is_of_kind(resource: &Json, kind: &str) -> bool {
    resource["type"].text().rsplit('/').next().is_some_and(|own| same(own, kind))
}

fn placeholder(text: &str) -> Option<&str> {
    text.strip_prefix("[parameters('")?.strip_suffix("')]")
}

fn unbound_parameter(template: &Json) -> Option<String> {
    let is_unbound = |name: &&str| {
        let declared = &template["parameters"][*name];
        declared["defaultValue"].is_null()
            && ["object", "array", "bool", "int"].iter().any(|ty| declared["type"].is(ty))
    };
    let mut found = None;
    for resource in template["resources"].items() {
        if is_of_kind(resource, "pipelines") || is_of_kind(resource, "datasets") {
            resource
                .each_text(&mut |text| found = found.take().or(placeholder(text).filter(is_unbound).map(String::from)));
        }
    }
    found
}

/// A template's `[parameters('x')]` becomes the parameter's default, or else its name, which the config can map.
fn without_placeholders(json: &Json, parameters: &Json) -> Json {
    match json.as_str() {
        Some(text) if let Some(name) = placeholder(text) => {
            Some(parameters[name]["defaultValue"].clone()).filter(|it| it.setting().is_some()).unwrap_or(name.into())
        }
        Some(text) if text.starts_with("[[") && text.ends_with(']') => text[1..].into(),
        _ => json.map(|_, inner| Ok::<_, Error>(without_placeholders(inner, parameters))).unwrap_or_default(),
    }
}

impl Definition {
    /// The pipelines in a file, or in an `X.DataPipeline` folder.
    pub fn read(path: &Path) -> Result<Vec<Arc<Self>>> {
        let file = File::read(&if path.is_dir() { path.join(FABRIC_FILE) } else { path.into() })?;
        file.resources("pipelines").into_iter().map(Self::new).collect()
    }

    fn new(Resource { mut name, properties, file }: Resource) -> Result<Arc<Self>> {
        if let Some(name) = &file.unbound {
            let error = Error::config(format!("The template's parameter '{name}' has no value."));
            return Err(
                file.at_name(name, error.with_hint("give it a defaultValue, or export a pipeline made from it"))
            );
        }
        let (folder, mut id) = (file.path.parent().unwrap_or(Path::new("")).to_owned(), None);
        if file.path.ends_with(FABRIC_FILE) {
            let platform = File::read(&folder.join(".platform")).map(|it| it.json.clone()).unwrap_or_default();
            let real = folder.join(".").canonicalize().unwrap_or_default();
            let stem = || real.file_stem().unwrap_or_default().to_string_lossy().into();
            (name, id) = (
                platform["metadata"]["displayName"].setting().unwrap_or_else(stem),
                platform["config"]["logicalId"].setting(),
            );
        }
        let activities = activity::read_all(&properties["activities"], &file)?;
        Ok(Arc::new(Self { name, id, folder, file, properties, activities }))
    }

    /// Where the search for a config starts. A factory's belongs beside its folders.
    pub fn home(&self) -> &Path {
        let is_factory = self.folder.ends_with("pipeline") && !self.folder.join("pqfold.toml").exists();
        self.folder.parent().filter(|_| is_factory).unwrap_or(&self.folder)
    }

    /// Every activity, with those inside others. Those inside an inactive one are left out.
    pub fn all_activities(&self) -> Vec<&Activity> {
        let (mut all, mut at) = (Vec::from_iter(&self.activities), 0);
        while let Some(&activity) = all.get(at) {
            all.extend(activity.branches.iter().flat_map(|(_, inner)| inner));
            at += 1;
        }
        all
    }

    /// The files of the factory's folder `kind`, which is beside the pipeline's.
    fn files_beside(&self, kind: &str) -> Vec<PathBuf> {
        let is_plain = self.folder.file_name().is_some();
        let root = if is_plain { self.folder.parent().unwrap_or(Path::new("")).into() } else { self.folder.join("..") };
        let folder = find::entries(&root)
            .into_iter()
            .find(|it| it.file_name().is_some_and(|name| name.eq_ignore_ascii_case(kind)));
        let mut files = folder.map(|folder| find::entries(&folder)).unwrap_or_default();
        files.retain(|file| find::is_json(file));
        files
    }

    /// `kind` is `dataset`, `linkedService` or `pipeline`.
    pub fn resource(&self, kind: &str, name: &str) -> Result<Resource> {
        let (kinds, mut files, mut known) = (format!("{kind}s"), self.files_beside(kind), Vec::new());
        files.sort_by_key(|file| !file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(name)));
        let own = self.file.json.get("resources").map(|_| Ok(self.file.clone()));
        for file in own.into_iter().chain(files.iter().map(|file| File::read(file))) {
            for resource in file?.resources(&kinds) {
                if same(&resource.name, name) {
                    return Ok(resource);
                }
                known.push(resource.name);
            }
        }
        let known = suggest::among(name, &kinds, known.iter().map(String::as_str));
        Err(Error::new("Pqfold.UnknownName", format!("There is no {kind} '{name}'."))
            .with_hint(format!("it belongs in the folder {kind}, beside the pipeline's folder; {known}")))
    }

    pub fn global_parameters(&self) -> Result<Json> {
        let factory = self.files_beside("factory").first().map(|file| File::read(file)).transpose()?;
        let declared = factory.map_or(object![], |file| file.json["properties"]["globalParameters"].clone());
        declared.map(|_, parameter| Ok(parameter["value"].clone()))
    }

    /// The pipeline that this one calls by this name or this id.
    pub fn child(&self, stores: &Stores, key: &str) -> Result<Arc<Self>> {
        match self.resource("pipeline", key) {
            Ok(resource) => Self::new(resource),
            Err(error) => match stores.pipeline(key) {
                Ok(path) => open(&path),
                Err(unmapped) => Err(if self.file.path.ends_with(FABRIC_FILE) { unmapped } else { error }),
            },
        }
    }
}
