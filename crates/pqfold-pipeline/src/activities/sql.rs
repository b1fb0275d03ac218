//! Lookup, Script and stored procedures.

use base64::Engine;
use pqfold::stores::{Name, Parameter, Ran, Script, Store, StoreKind, Ty, Visit, Wanted};
use pqfold::{Error, Result};
use pqfold_eval::{Binary, DateTime, Value};

use super::dataset::address;
use super::source::Source;
use super::values::{all, interim_type, objects, to_json, to_value, type_of, with_count};
use super::{Done, Work, datasets};
use crate::Json;
use crate::export::Kind;
use crate::json::object;

/// SQL, and the values that go with it.
pub struct Statement {
    pub text: String,
    pub parameters: Vec<Parameter>,
}

impl Statement {
    pub fn plain(text: String) -> Self {
        Self { text, parameters: Vec::new() }
    }

    /// Neither the name nor a value can be taken for SQL.
    pub fn call(procedure: &str, given: &Json) -> Result<Self> {
        let (mut arguments, mut parameters) = (Vec::new(), Vec::new());
        for (at, (name, setting)) in given.properties().enumerate() {
            arguments.push(format!("@{} = @pqfold{at}", parameter_name(name)?));
            let typed = if setting.get("type").or(setting.get("value")).is_some() {
                setting.clone()
            } else {
                object!["value" => setting]
            };
            parameters.push(Parameter { name: format!("pqfold{at}"), ..parameter(name, &typed)? });
        }
        Ok(Self { text: format!("EXEC {} {}", Name::parse(procedure.trim()), arguments.join(", ")), parameters })
    }

    pub fn script(&self, wanted: Wanted) -> Script<'_> {
        Script { text: &self.text, parameters: &self.parameters, wanted }
    }

    /// Gives what `answer` makes of its results. In SQLite, what it changes is changed once for each `id`.
    fn run_once(
        &self,
        visit: &Visit,
        store: &Store,
        wanted: Wanted,
        id: &str,
        answer: impl Fn(Ran) -> Result<Json>,
    ) -> Result<Json> {
        let answer = visit.run_once(store, self.script(wanted), id, |ran| Ok(answer(ran)?.to_string()))?;
        Json::parse(&answer).map_err(|error| {
            Error::data_source(format!("What the database recorded of this activity is damaged: {error}."))
        })
    }
}

fn parameter_name(name: &str) -> Result<&str> {
    let name = Some(name.trim().trim_start_matches('@'));
    let name =
        name.filter(|name| !name.is_empty() && name.chars().all(|own| own.is_alphanumeric() || "_$#".contains(own)));
    name.ok_or_else(|| Error::expression("The name of a SQL parameter can have only letters, digits and _."))
}

/// From `{type, value}`. Exports often have a value of any type as text.
fn parameter(name: &str, setting: &Json) -> Result<Parameter> {
    let given = if setting["treatAsNull"].flag(false) { &Json::Null } else { &setting["value"] };
    let (ty, text) = (interim_type(&setting["type"]).unwrap_or_else(|| type_of(given)), given.text());
    let decimals = text.split_once('.').map_or(0, |(_, decimals)| decimals.len().min(28) as u8);
    let ty = if matches!(ty, Ty::Decimal(..)) && decimals > 0 && !text.contains(['e', 'E']) {
        Ty::Decimal(38, decimals.max(6))
    } else {
        ty
    };
    let value = match ty {
        Ty::Text(_) if !given.is_null() => Ok(text.into()),
        _ if text.is_empty() => Ok(Value::Null),
        Ty::Binary if let Ok(bytes) = base64::engine::general_purpose::STANDARD.decode(&text) => {
            Ok(Binary::new(bytes).into())
        }
        Ty::DateTime => Ty::DateTimeOffset
            .convert(&to_value(given))
            .and_then(|it| Ok(DateTime::from_ticks(it.as_datetimezone()?.utc_ticks())?.into())),
        _ => ty.convert(&to_value(given)),
    };
    let value = value.map_err(|error| error.with_note(format_args!("in the parameter '{name}'")))?;
    let is_output = setting["direction"].is("Output") || setting["direction"].is("InputOutput");
    Ok(Parameter { name: parameter_name(name)?.into(), ty, value, is_output })
}

pub fn lookup(work: &Work, visit: &Visit, input: &Json) -> Result<Done> {
    let ((dataset, settings), is_first_only) = (datasets(Kind::Lookup, input)[0], input["firstRowOnly"].flag(true));
    let output = |rows: &mut dyn Iterator<Item = Result<Json>>| {
        if is_first_only {
            return Ok(Json::object(rows.next().transpose()?.map(|row| ("firstRow".into(), row))));
        }
        all(rows).map(|rows| object!["count" => rows.len(), "value" => rows])
    };
    let output = match Source::of(work, visit, dataset, settings)? {
        Source::Query(store, statement) => statement.run_once(visit, &store, Wanted::FirstResult, &work.id, |ran| {
            let mut rows = objects(&only_result(ran)?)?;
            // The rest of the batch still has to run, and may fail.
            output(&mut rows).and_then(|output| rows.try_for_each(|row| row.map(drop)).map(|()| output))
        })?,
        source if let Some(mut documents) = source.json_documents(visit)?.map(|all| all.into_iter().map(Ok)) => {
            output(&mut documents)?
        }
        source => {
            let rows = source.rows(visit, &Json::Null)?;
            output(&mut objects(&if is_first_only { rows.first(1) } else { rows })?)?
        }
    };
    Ok(with_count(output.clone(), output["value"].items().len()))
}

pub fn only_result(ran: Ran) -> Result<pqfold::stores::Rows> {
    ran.results.into_iter().next().ok_or_else(|| {
        Error::data_source("The query gave no result set.")
            .with_hint("end it with a SELECT, or run it in a Script activity")
    })
}

pub fn script(work: &Work, visit: &Visit, input: &Json) -> Result<Done> {
    let store = work.stores.find(&address(input, StoreKind::Database))?;
    let (mut sets, mut affected, mut outputs) = (Vec::new(), 0, object![]);
    for (at, block) in input["scripts"].items().iter().enumerate() {
        let parameters =
            block["parameters"].items().iter().map(|it| parameter(&it["name"].text(), it)).collect::<Result<_>>()?;
        let wanted = if block["type"].is("NonQuery") { Wanted::Effect } else { Wanted::AllResults };
        let answer = |Ran { results, rows_affected, outputs }| {
            let set = |rows| all(objects(rows)?).map(|rows| object!["rowCount" => rows.len(), "rows" => rows]);
            let sets = results.iter().map(set).collect::<Result<Vec<_>>>()?;
            let outputs =
                outputs.iter().map(|(name, value)| Ok((name.clone(), to_json(value)?))).collect::<Result<Vec<_>>>()?;
            Ok(
                object!["sets" => (wanted != Wanted::Effect).then_some(sets), "affected" => rows_affected, "outputs" => Json::object(outputs)],
            )
        };
        let statement = Statement { text: block["text"].text(), parameters };
        let ran = statement.run_once(visit, &store, wanted, &format!("{}/{at}", work.id), answer)?;
        sets.extend_from_slice(ran["sets"].items());
        affected += ran["affected"].count("recordsAffected")?.unwrap_or(0);
        outputs = outputs.with(ran["outputs"].properties().map(|(name, value)| (name, value.clone())));
    }
    let count = sets.iter().map(|set| set["rows"].items().len()).sum();
    let output = object![
        "resultSetCount" => sets.len(),
        "resultSets" => sets,
        "recordsAffected" => affected,
        "outputParameters" => outputs,
        "outputLogs" => "",
        "outputTruncated" => false,
    ];
    Ok(with_count(output, count))
}

pub fn procedure(work: &Work, visit: &Visit, input: &Json) -> Result<Done> {
    let store = work.stores.find(&address(input, StoreKind::Database))?;
    let call = Statement::call(&input["storedProcedureName"].text(), &input["storedProcedureParameters"])?;
    call.run_once(visit, &store, Wanted::Effect, &work.id, |_| Ok(object![])).map(Done::from)
}
