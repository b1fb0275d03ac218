//! Activities, and what they wait for.

use std::time::Duration;

use pqfold::{Error, Result};
use pqfold_eval::suggest;

use super::File;
use crate::json::same;
use crate::{Json, Status};

pub struct Activity {
    pub name: String,
    /// As the export spells it.
    pub type_name: String,
    pub kind: Kind,
    /// Each sibling that it waits for, and the statuses of that which let it run.
    pub after: Vec<(usize, Vec<Status>)>,
    /// For an inactive one, the status that it is given.
    pub inactive: Option<Status>,
    pub policy: Json,
    /// Its `typeProperties`, with the stores and datasets that it names, and without the activities in it.
    pub settings: Json,
    /// The activities in it. A Switch has its cases under their values, and then its default.
    pub branches: Vec<(Json, Vec<Activity>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    ForEach,
    If,
    Switch,
    Until,
    Pipeline,
    SetVariable,
    AppendVariable,
    Filter,
    Wait,
    Fail,
    Lookup,
    GetMetadata,
    Web,
    Script,
    Procedure,
    Delete,
    Copy,
    Dataflow,
    Notebook,
    Unsupported,
}

impl Kind {
    pub fn named(name: &str) -> Self {
        match name.to_lowercase().as_str() {
            "foreach" => Self::ForEach,
            "ifcondition" => Self::If,
            "switch" => Self::Switch,
            "until" => Self::Until,
            "executepipeline" | "invokepipeline" => Self::Pipeline,
            "setvariable" => Self::SetVariable,
            "appendvariable" => Self::AppendVariable,
            "filter" => Self::Filter,
            "wait" => Self::Wait,
            "fail" => Self::Fail,
            "lookup" => Self::Lookup,
            "getmetadata" => Self::GetMetadata,
            "webactivity" | "web" => Self::Web,
            "script" => Self::Script,
            "sqlserverstoredprocedure" | "storedprocedure" => Self::Procedure,
            "delete" => Self::Delete,
            "copy" => Self::Copy,
            "refreshdataflow" => Self::Dataflow,
            "tridentnotebook" | "synapsenotebook" | "databricksnotebook" => Self::Notebook,
            _ => Self::Unsupported,
        }
    }

    pub fn holds_activities(self) -> bool {
        matches!(self, Self::ForEach | Self::If | Self::Switch | Self::Until | Self::Pipeline)
    }

    pub fn loads_rows(self) -> bool {
        matches!(self, Self::Copy | Self::Dataflow | Self::Notebook)
    }

    pub fn writes(self) -> bool {
        self.loads_rows() || matches!(self, Self::Script | Self::Procedure | Self::Delete)
    }
}

/// `[d.]h:mm:ss`
pub fn timespan(setting: &Json) -> Result<Option<Duration>> {
    let parse = |text: &str| {
        let [hours, minutes, seconds] = text.trim().split(':').collect::<Vec<_>>()[..] else { return None };
        let (days, hours) = hours.split_once('.').unwrap_or(("0", hours));
        let whole = |number: &str| number.parse::<u16>().ok().map(f64::from);
        let minutes = (whole(days)? * 24.0 + whole(hours)?) * 60.0 + whole(minutes)?;
        Duration::try_from_secs_f64(minutes * 60.0 + seconds.parse::<f64>().ok().filter(|it| *it < 1e9)?).ok()
    };
    let invalid =
        || Error::expression(format!("The timeout is {}.", setting.brief())).with_hint("write it as 0.12:00:00");
    setting.setting().map(|text| parse(&text).ok_or_else(invalid)).transpose()
}

pub fn read_all(list: &Json, file: &File) -> Result<Vec<Activity>> {
    let names: Vec<String> = list.items().iter().map(|json| json["name"].text()).collect();
    let read = |(at, json): (usize, &Json)| {
        let activity = match names[..at].iter().any(|earlier| same(earlier, &names[at])) {
            true => Err(invalid(format!("Two activities are called '{}'.", names[at]))),
            false => Activity::read(json, &names, file),
        };
        activity.map_err(|error| file.at_name(&names[at], error))
    };
    let activities = list.items().iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
    let mut is_reached = vec![false; activities.len()];
    let can_start = |at: &usize, is_reached: &[bool]| {
        !is_reached[*at] && activities[*at].after.iter().all(|(it, _)| is_reached[*it])
    };
    while let Some(next) = (0..activities.len()).find(|at| can_start(at, &is_reached)) {
        is_reached[next] = true;
    }
    match is_reached.iter().position(|is_reached| !is_reached).map(|at| &names[at]) {
        Some(name) => Err(file.at_name(
            name,
            invalid(format!("'{name}' can never start, as activities wait for each other in a circle.")),
        )),
        None => Ok(activities),
    }
}

fn invalid(message: String) -> Error {
    Error::new("Expression.SyntaxError", message)
}

impl Activity {
    fn read(json: &Json, siblings: &[String], file: &File) -> Result<Self> {
        const NESTED: [&str; 5] = ["activities", "ifTrueActivities", "ifFalseActivities", "cases", "defaultActivities"];
        const BESIDE: [&str; 6] =
            ["inputs", "outputs", "linkedServiceName", "linkedService", "connectionSettings", "externalReferences"];
        let (name, type_name, own) = (json["name"].text(), json["type"].text(), &json["typeProperties"]);
        let mark =
            [Status::Failed, Status::Skipped].into_iter().find(|status| json["onInactiveMarkAs"].is(status.name()));
        let (kind, inactive) =
            (Kind::named(&type_name), json["state"].is("Inactive").then(|| mark.unwrap_or(Status::Succeeded)));
        let lists = match kind {
            _ if inactive.is_some() => Vec::new(),
            Kind::ForEach | Kind::Until => vec![(&Json::Null, &own["activities"])],
            Kind::If => vec![(&Json::Null, &own["ifTrueActivities"]), (&Json::Null, &own["ifFalseActivities"])],
            Kind::Switch => {
                let cases = own["cases"].items().iter().map(|case| (&case["value"], &case["activities"]));
                cases.chain([(&Json::Null, &own["defaultActivities"])]).collect()
            }
            _ => Vec::new(),
        };
        let branches =
            lists.into_iter().map(|(case, list)| Ok((case.clone(), read_all(list, file)?))).collect::<Result<_>>()?;
        let settings = own.properties().filter(|(key, _)| !NESTED.iter().any(|nested| same(nested, key)));
        let beside = json.properties().filter(|(key, _)| BESIDE.iter().any(|wanted| same(wanted, key)));
        let settings = Json::object(settings.chain(beside).map(|(key, value)| (key.clone(), value.clone())));
        let after = json["dependsOn"].items().iter().map(|it| dependency(it, siblings)).collect::<Result<_>>()?;
        Ok(Self { name, type_name, kind, after, inactive, policy: json["policy"].clone(), settings, branches })
    }

    /// The name or the id of the pipeline that it calls, if `settings` give that as plain text.
    pub fn child_key(&self, settings: &Json) -> Option<String> {
        let key =
            settings["pipeline"]["referenceName"].or(&settings["pipelineId"]).or(&settings["pipelineName"]).as_str();
        key.filter(|key| self.kind == Kind::Pipeline && self.inactive.is_none() && !key.starts_with('@'))
            .map(String::from)
    }
}

fn dependency(json: &Json, siblings: &[String]) -> Result<(usize, Vec<Status>)> {
    let name = json["activity"].text();
    let at = siblings.iter().position(|own| same(own, &name)).ok_or_else(|| {
        Error::new("Pqfold.UnknownName", format!("It depends on '{name}', which is not beside it."))
            .with_hint(suggest::among(&name, "activities", siblings.iter().map(String::as_str)))
    })?;
    let mut statuses = Vec::new();
    for condition in json["dependencyConditions"].items() {
        match [Status::Succeeded, Status::Failed, Status::Skipped]
            .into_iter()
            .find(|status| condition.is(status.name()))
        {
            Some(status) => statuses.push(status),
            None if condition.is("Completed") => statuses.extend([Status::Succeeded, Status::Failed]),
            None => return Err(invalid(format!("{condition} is not a dependency condition."))),
        }
    }
    Ok((at, if statuses.is_empty() { vec![Status::Succeeded] } else { statuses }))
}
