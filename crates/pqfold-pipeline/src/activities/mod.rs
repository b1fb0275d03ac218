//! The activities that reach outside the run. Each is given its settings, with their expressions evaluated.

mod copy;
mod dataset;
mod files;
mod items;
mod moving;
mod source;
mod sql;
mod translator;
mod values;
mod web;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use pqfold::stores::{GoOn, Need, StoreKind, Stores, Visit};
use pqfold::{Error, Result};

pub use values::to_json;

use crate::Json;
use crate::export::Kind;
use dataset::{Dataset, address};

pub struct Work {
    pub stores: Arc<Stores>,
    /// The activity's.
    pub name: String,
    /// Is committed with what it writes, so that it is written once.
    pub id: String,
    pub go_on: GoOn,
    /// How many it has read so far.
    pub rows: Arc<AtomicUsize>,
    /// That of the pipeline's history.
    pub folder: PathBuf,
}

#[derive(Clone, Default)]
pub struct Done {
    pub output: Json,
    pub rows: Option<usize>,
    pub warnings: Vec<Error>,
}

impl From<Json> for Done {
    fn from(output: Json) -> Self {
        Self { output, ..Self::default() }
    }
}

pub fn is_work(kind: Kind) -> bool {
    kind.writes() || matches!(kind, Kind::Lookup | Kind::GetMetadata | Kind::Web)
}

impl Work {
    pub fn perform(&self, kind: Kind, input: &Json) -> Result<Done> {
        refusal(kind, input).map_or(Ok(()), Err)?;
        let visit = self.stores.visit(self.go_on.clone())?;
        let perform: fn(&Self, &Visit, &Json) -> Result<Done> = match kind {
            Kind::Lookup => sql::lookup,
            Kind::Script => sql::script,
            Kind::Procedure => sql::procedure,
            Kind::Copy => copy::copy,
            Kind::GetMetadata => files::metadata,
            Kind::Delete => files::delete,
            Kind::Web => web::request,
            Kind::Dataflow => items::dataflow,
            _ => items::notebook,
        };
        let mut done = perform(self, &visit, input)?;
        done.warnings.extend(visit.take_warnings());
        Ok(done)
    }
}

/// The datasets of an activity, each with the settings that go with it.
fn datasets(kind: Kind, input: &Json) -> Vec<(&Json, &Json)> {
    let (source, sink) = (&input["source"], &input["sink"]);
    match kind {
        Kind::Copy => vec![
            (source["datasetSettings"].or(&input["inputs"][0]), source),
            (sink["datasetSettings"].or(&input["outputs"][0]), sink),
        ],
        Kind::Lookup => vec![(input["datasetSettings"].or(&input["dataset"]).or(&source["datasetSettings"]), source)],
        Kind::GetMetadata | Kind::Delete => vec![(input["datasetSettings"].or(&input["dataset"]), input)],
        _ => Vec::new(),
    }
}

/// The first setting that asks for what pqfold does not do.
pub fn refusal(kind: Kind, input: &Json) -> Option<Error> {
    const OPTIONS: [&str; 3] = ["versionAsOf", "timestampAsOf", "sqlWriterStoredProcedureName"];
    for (at, (dataset, settings)) in datasets(kind, input).into_iter().enumerate() {
        let option = OPTIONS.into_iter().find(|option| settings[*option].setting().is_some());
        let option =
            option.or(Some("enablePartitionDiscovery").filter(|option| settings["storeSettings"][*option].flag(false)));
        let error = match Dataset::of(dataset) {
            Err(error) => Some(error).filter(|error| error.reason() == "Pqfold.Unsupported"),
            Ok(Dataset::Files(sink)) if at == 1 && sink.is_gzip => {
                Some(Error::unsupported("Writing a compressed file"))
            }
            Ok(_) => option.map(|option| Error::unsupported(format!("The setting {option}"))),
        };
        if error.is_some() {
            return error;
        }
    }
    (kind == Kind::Pipeline
        && input["operationType"].setting().is_some_and(|own| !own.eq_ignore_ascii_case("InvokeFabricPipeline")))
    .then(|| Error::unsupported(format!("The operation {}", input["operationType"].text())))
}

/// What the config has to map for an activity, as far as its settings are known.
pub fn needs(kind: Kind, input: &Json) -> Vec<Need> {
    let mut stores: Vec<_> =
        datasets(kind, input).iter().filter_map(|(it, _)| Some(Dataset::of(it).ok()?.address().clone())).collect();
    match kind {
        Kind::Script | Kind::Procedure => stores.push(address(input, StoreKind::Database)),
        Kind::Web if input["url"].is_null() => stores.push(address(input, StoreKind::Site)),
        Kind::Dataflow => return input["dataflowId"].setting().map(Need::Dataflow).into_iter().collect(),
        Kind::Notebook => return items::notebook_key(input).map(Need::Notebook).into_iter().collect(),
        _ => {}
    }
    stores.into_iter().filter(|address| address.item.is_some() || !address.names.is_empty()).map(Need::Store).collect()
}
