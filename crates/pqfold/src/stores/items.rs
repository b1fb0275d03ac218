//! The items that a pipeline runs: dataflows, notebooks and other pipelines.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pqfold_connectors::fabric::{ItemKey, ItemKind};
use pqfold_connectors::write::scalar_text;
use pqfold_eval::{FindingKind, Result, Value, native};

use super::{Address, GoOn, Notebook, Stores, Ty, Visit};
use crate::fabric::export_of;
use crate::refresh::{Monitor, Refresh, Refreshed};
use crate::{Inputs, Options, Project, Session};

/// Something that a config has to map.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    /// A database, a lakehouse, a folder or a site.
    Store(Address),
    /// By its id or its name.
    Dataflow(String),
    /// By its id or its name.
    Notebook(String),
    /// By its id or its name.
    Pipeline(String),
}

impl Stores {
    pub(crate) fn key(&self, kind: ItemKind, text: &str) -> ItemKey {
        match self.project.workspace.named(kind.title(), text) {
            Some(_) => ItemKey::Name(text.into()),
            None => ItemKey::Id(text.into()),
        }
    }

    /// The export of the dataflow that has this id or this name.
    pub fn dataflow(&self, key: &str) -> Result<PathBuf> {
        self.export(ItemKind::Dataflow, key)
    }

    /// The export of the Fabric pipeline that has this id or this name.
    pub fn pipeline(&self, key: &str) -> Result<PathBuf> {
        self.export(ItemKind::Pipeline, key)
    }

    pub(crate) fn export(&self, kind: ItemKind, key: &str) -> Result<PathBuf> {
        let config = &self.project.config;
        let mapped = if kind == ItemKind::Dataflow {
            &config.connections.fabric.dataflows
        } else {
            &config.for_pipelines.pipelines
        };
        export_of(kind, &self.key(kind, key), mapped, &self.project.workspace, self.config_file()).map(|(_, path)| path)
    }

    /// What stands for the notebook that has this id or this name.
    pub fn notebook(&self, key: &str) -> Result<Notebook> {
        let (kind, mapped) = (ItemKind::Notebook, &self.project.config.for_pipelines.notebooks);
        let found = kind.require(&self.key(kind, key), mapped, &self.project.workspace, self.config_file());
        Ok(found.map_err(|error| error.with_note("Spark cannot run here"))?.target.clone())
    }

    /// Refreshes the queries at `path` with this config. A destination that a refresh with this `id` has written is
    /// skipped. Parameters that the queries do not use are left out if they `may_be_unused`, and are else an error.
    pub fn refresh(
        &self,
        path: &Path,
        parameters: Vec<(String, Value)>,
        may_be_unused: bool,
        id: &str,
        go_on: GoOn,
    ) -> Result<Vec<Refreshed>> {
        struct Asking(GoOn);
        impl Monitor for Asking {
            fn is_stopped(&self) -> bool {
                (self.0)().is_err()
            }
        }
        let mut project = Project::open(path, Options::clone(&self.project.options))?;
        let (session, mut inputs) = (Session::new(&project)?, Inputs::new());
        let free = session.program.findings.iter().filter(|it| it.kind == FindingKind::UnknownName);
        for (name, value) in parameters {
            let is_used = session.query(&name).is_ok() || free.clone().any(|it| it.name.as_str() == name);
            // A parameter that has a type converts what it is given.
            let own = session.value(&name).unwrap_or_default();
            let (has_type, ty) = (!own.is_null() || own.metadata().is_some(), Ty::holding(&own.type_of()));
            // A pipeline has one ISO spelling for dates, for times and for both.
            let is_iso = value.as_text().map_or(true, |text| text.as_bytes().get(4) == Some(&b'-'));
            let value = if ty.is_temporal() && is_iso { ty.convert(&value).unwrap_or(value) } else { value };
            if is_used && (value.is_null() || !has_type) {
                inputs = inputs.value(&name, value);
            } else if is_used || !may_be_unused {
                Arc::make_mut(&mut project.options).parameters.push((name, scalar_text(&value)?));
            }
        }
        project.with(inputs).refresh_with(&Refresh { run_id: Some(id.into()), ..Refresh::default() }, &Asking(go_on))
    }
}

impl Visit {
    /// A variable of a variable library, as `Variable.Value` gives it.
    pub fn library_variable(&self, library: &str, name: &str) -> Result<Value> {
        let function = native::find(self.cx(), "Variable.Value").unwrap_or_default();
        function.as_function()?.apply(format!("$(/**/{library}/{name})").into())
    }
}
