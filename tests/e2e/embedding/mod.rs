//! The Rust API, as a host uses it.

mod access;
mod limits;
mod sql;
mod tables;
mod values;

use pqfold::{Error, Inputs, Options, Project};
use serde_json::Value as Json;

fn project(expression: &str, options: Options, inputs: Inputs) -> Project {
    Project::from_text("Query", expression, options).unwrap().with(inputs)
}

fn json(project: &Project) -> Result<Json, Error> {
    project.start()?.get("Query")
}

fn with_inputs(expression: &str, inputs: Inputs) -> Project {
    project(expression, Options::default(), inputs)
}
