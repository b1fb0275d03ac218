//! Data Factory pipelines, and the T-SQL that they run.

mod control;
mod copy;
mod examples;
mod exports;
mod expressions;
mod outside;
mod resume;
mod tsql;

use serde_json::{Value as Json, json};

use crate::support::{Folder, Ran};

const CONFIG: &str = "[connection.Db]\nurl = \"sqlite:d.db\"\n[lakehouse.Lake]\nids = [\"lake-id\"]\npath = \"lake\"\n";
const FILE: &str = "P.DataPipeline/pipeline-content.json";

/// An activity is named as `Name`, or as `Name < Other`, or as `Name < Other:Failed,Skipped < Third`.
fn activity(name: &str, ty: &str, settings: Json) -> Json {
    let mut parts = name.split(" < ");
    let name = parts.next();
    let dependency = |text: &str| {
        let (other, conditions) = text.split_once(':').unwrap_or((text, "Succeeded"));
        json!({"activity": other, "dependencyConditions": Vec::from_iter(conditions.split(','))})
    };
    json!({"name": name, "type": ty, "dependsOn": Vec::from_iter(parts.map(dependency)), "typeProperties": settings})
}

/// `json`, with these properties too.
fn with(mut json: Json, more: Json) -> Json {
    more.as_object().unwrap().iter().for_each(|(key, value)| json[key] = value.clone());
    json
}

fn set(name: &str, variable: &str, value: impl Into<Json>) -> Json {
    activity(name, "SetVariable", json!({"variableName": variable, "value": value.into()}))
}

/// Adds to the variable `seen`.
fn note(name: &str, value: impl Into<Json>) -> Json {
    activity(name, "AppendVariable", json!({"variableName": "seen", "value": value.into()}))
}

fn fail(name: &str) -> Json {
    activity(name, "Fail", json!({"message": "as planned", "errorCode": "77"}))
}

fn each(name: &str, items: &str, activities: Json) -> Json {
    activity(name, "ForEach", json!({"items": items, "isSequential": true, "activities": activities}))
}

fn on_database(json: Json) -> Json {
    with(json, json!({"externalReferences": {"connection": "Db"}}))
}

fn script(name: &str, text: &str) -> Json {
    on_database(activity(name, "Script", json!({"scripts": [{"type": "Query", "text": text}]})))
}

fn sql_table(table: &str) -> Json {
    on_database(json!({"type": "AzureSqlTable", "typeProperties": {"schema": "dbo", "table": table}}))
}

fn lookup(name: &str, query: &str, first_only: bool) -> Json {
    let source = json!({"type": "AzureSqlSource", "sqlReaderQuery": query});
    activity(name, "Lookup", json!({"source": source, "datasetSettings": sql_table(""), "firstRowOnly": first_only}))
}

fn in_lake(ty: &str, settings: Json) -> Json {
    let service =
        json!({"name": "Lake", "properties": {"type": "Lakehouse", "typeProperties": {"artifactId": "lake-id"}}});
    json!({"type": ty, "linkedService": service, "typeProperties": settings})
}

fn lake_table(table: &str) -> Json {
    in_lake("LakehouseTable", json!({"table": table}))
}

/// A `path` that ends in a slash is a folder.
fn files(ty: &str, path: &str, settings: Json) -> Json {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    in_lake(
        ty,
        with(settings, json!({"location": {"type": "LakehouseLocation", "folderPath": folder, "fileName": name}})),
    )
}

fn csv(path: &str) -> Json {
    files("DelimitedText", path, json!({"firstRowAsHeader": true}))
}

/// Each end is a dataset and its settings.
fn copy(name: &str, source: (Json, Json), sink: (Json, Json)) -> Json {
    let end = |(dataset, settings): (Json, Json)| with(settings, json!({"datasetSettings": dataset}));
    activity(name, "Copy", json!({"source": end(source), "sink": end(sink)}))
}

impl Folder {
    /// With the database `Db` and the lakehouse `Lake`.
    fn with_stores() -> Self {
        let folder = Self::new();
        folder.write("pqfold.toml", CONFIG);
        folder
    }

    /// Writes the pipeline `P`, which has a variable of each type.
    fn pipeline(&self, activities: Json) -> &Self {
        self.pipeline_with(json!({"activities": activities}))
    }

    fn pipeline_with(&self, properties: Json) -> &Self {
        let variables = json!({
            "text": {"type": "String"}, "count": {"type": "Integer"}, "next": {"type": "Integer"},
            "flag": {"type": "Boolean"}, "seen": {"type": "Array"},
        });
        self.write(FILE, format!("{:#}", json!({"properties": with(json!({"variables": variables}), properties)})))
    }

    fn start(&self, options: &[&str]) -> Ran {
        self.pqfold(&[&["pipeline", "P.DataPipeline", "--format", "json"], options].concat())
    }

    /// The report of a run that succeeds.
    #[track_caller]
    fn run(&self) -> Json {
        self.start(&[]).json()
    }

    /// The report of a run that fails with each of these in its errors.
    #[track_caller]
    fn run_to_failure(&self, parts: &[&str]) -> Json {
        self.start(&[]).fails_with(parts).stdout.parse().unwrap()
    }

    /// The last result of a script, as lines of CSV without the header.
    #[track_caller]
    fn select(&self, connection: &str, sql: &str) -> Vec<String> {
        let printed = self.pqfold(&["sql", connection, "-e", sql, "--format", "csv"]).success();
        printed.lines().skip(1).map(String::from).collect()
    }
}

/// The first step of that name.
#[track_caller]
fn step<'a>(run: &'a Json, name: &str) -> &'a Json {
    run["activities"].as_array().unwrap().iter().find(|step| step["name"] == name).unwrap()
}
