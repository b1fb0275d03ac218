//! A Copy's `translator`: which columns go where, and as what types.

use indexmap::IndexMap;
use pqfold::stores::{Conversion, Rows, Spelling, Ty, Visit};
use pqfold::{Error, Options, Result};

use super::values::{interim_type, to_value, type_of};
use crate::Json;
use crate::json::object;

pub fn conversion(translator: &Json) -> Result<Conversion> {
    let (settings, default) = (&translator["typeConversionSettings"], Spelling::default());
    let format = |key: &str, default: String| settings[key].setting().unwrap_or(default);
    let spelling = Spelling {
        date: format("dateFormat", default.date),
        datetime: format("dateTimeFormat", default.datetime),
        datetimezone: format("dateTimeOffsetFormat", default.datetimezone),
        logicals_are_numbers: settings["treatBooleanAsNumber"].flag(false),
        culture: settings["culture"].setting().map_or(Ok(default.culture), |name| Options::culture_named(&name))?,
    };
    let formats =
        ["dateTimeFormat", "dateTimeOffsetFormat", "dateFormat"].into_iter().filter_map(|key| settings[key].setting());
    Ok(Conversion { spelling, formats: formats.collect(), is_exact: !settings["allowDataTruncation"].flag(true) })
}

/// Each is `{source, sink}`, whichever of the three ways the export has them in.
fn mappings(translator: &Json) -> Vec<Json> {
    let pair = |source: &str, sink: &str| object!["source" => object!["name" => source.trim()], "sink" => object!["name" => sink.trim()]];
    let old = translator["columnMappings"].or(&translator["schemaMapping"]);
    let spelt = old.as_str().into_iter().flat_map(|text| text.split(',')).filter_map(|both| both.split_once(':'));
    let old = old
        .properties()
        .map(|(source, sink)| pair(source, &sink.text()))
        .chain(spelt.map(|(source, sink)| pair(source, sink)));
    translator["mappings"].items().iter().cloned().chain(old).collect()
}

/// The keys of a path such as `$['a']['b'][0]` or `$.a.b`.
fn keys(path: &str) -> Vec<String> {
    let (mut keys, mut rest) = (Vec::new(), path.trim_start_matches('$'));
    while !rest.is_empty() {
        let (key, after) = match (rest.strip_prefix("['"), rest.trim_start_matches(['.', '['])) {
            (Some(quoted), _) => quoted.split_once("']").unwrap_or((quoted, "")),
            (None, bare) => bare.split_at(bare.find(['.', '[', ']']).unwrap_or(bare.len())),
        };
        keys.push(key.to_owned());
        rest = after.trim_start_matches(']');
    }
    keys
}

fn follow<'a>(from: &'a Json, keys: &[String]) -> &'a Json {
    keys.iter().fold(from, |json, key| {
        if let (Json::Array(_), Ok(at)) = (json, key.parse::<usize>()) { &json[at] } else { &json[key.as_str()] }
    })
}

/// A column for each path of the mappings, named by that path. Without mappings, one for each property.
pub fn json_rows(visit: &Visit, documents: &[Json], translator: &Json) -> Result<Rows> {
    let mapped =
        mappings(translator).into_iter().filter_map(|it| it["source"]["path"].or(&it["source"]["name"]).setting());
    let mut paths: IndexMap<String, Vec<String>> = mapped
        .map(|path| (path.clone(), if path.starts_with(['$', '[']) { keys(&path) } else { vec![path] }))
        .collect();
    if paths.is_empty() {
        paths.extend(documents.iter().flat_map(Json::properties).map(|(name, _)| (name.clone(), vec![name.clone()])));
    }
    let (collection, mut rows) = (translator["collectionReference"].setting().map(|path| keys(&path)), Vec::new());
    for document in documents {
        for item in collection.as_ref().map_or(std::slice::from_ref(document), |keys| follow(document, keys).items()) {
            rows.push(Vec::from_iter(
                paths.iter().map(|(path, keys)| follow(if path.starts_with('$') { document } else { item }, keys)),
            ));
        }
    }
    let common = |at: usize| {
        rows.iter().map(|row: &Vec<&Json>| type_of(row[at])).fold(Ty::Null, |left, right| {
            match (left.min(right), left.max(right)) {
                (Ty::Null, other) | (Ty::Int, other @ Ty::Float) => other,
                _ => {
                    if left == right {
                        left
                    } else {
                        Ty::TEXT
                    }
                }
            }
        })
    };
    let columns: Vec<_> = paths.keys().enumerate().map(|(at, name)| (name.clone(), common(at).max(Ty::TEXT))).collect();
    let cell = |(json, (_, ty)): (&&Json, &(String, Ty))| {
        if *ty == Ty::TEXT && !json.is_null() { json.text().into() } else { to_value(json) }
    };
    visit.rows(&columns, rows.iter().map(|row| row.iter().zip(&columns).map(cell).collect()).collect())
}

/// The type that one side of a mapping declares, and how SQL spells it if it is a smaller whole number.
fn declared(side: &Json) -> Option<(Ty, Option<&'static str>)> {
    let (physical, name) = (side["physicalType"].text().to_lowercase(), side["type"].text().to_lowercase());
    let digits = |key: &str| side[key].count(key).ok().flatten().and_then(|count| u8::try_from(count).ok());
    let ty = match interim_type(&side["type"])
        .or_else(|| interim_type(&side["physicalType"]))
        .or_else(|| Ty::named(&physical))?
    {
        Ty::DateTime if physical == "date" => Ty::Date,
        Ty::Decimal(..) if let Some((precision, scale)) = digits("precision").zip(digits("scale")) => {
            Ty::named(&format!("decimal({precision}, {scale})"))?
        }
        other => other,
    };
    Some((ty, [("int32", "int"), ("int16", "smallint")].into_iter().find(|(own, _)| *own == name).map(|(_, sql)| sql)))
}

pub fn apply(rows: Rows, translator: &Json, conversion: &Conversion) -> Result<Rows> {
    let (mut mappings, columns) = (mappings(translator), rows.columns());
    if mappings.is_empty() || columns.is_empty() {
        return Ok(rows);
    }
    if mappings.iter().all(|it| !it["sink"]["ordinal"].is_null()) {
        mappings.sort_by_key(|it| it["sink"]["ordinal"].count("ordinal").ok());
    }
    let pick = |(at, mapping): (usize, &Json)| {
        let (source, sink) = (&mapping["source"], &mapping["sink"]);
        let from = match (source["path"].or(&source["name"]).setting(), source["ordinal"].count("ordinal")?) {
            (Some(name), None) => {
                rows.position(&name).map_err(|error| error.with_note("the translator maps that column"))?
            }
            (_, Some(ordinal @ 1..)) => ordinal - 1,
            _ => return Err(Error::expression("A mapping's source needs a name, a path, or an ordinal from 1 on.")),
        };
        let name = match keys(&sink["path"].text()).as_slice() {
            [] => sink["name"].setting().unwrap_or_else(|| format!("Prop_{at}")),
            [only] => only.clone(),
            _ => return Err(Error::unsupported("A mapping into nested JSON")),
        };
        Ok((from, name))
    };
    let mut rows = rows.picked(&mappings.iter().enumerate().map(pick).collect::<Result<Vec<_>>>()?)?;
    for (at, mapping) in mappings.iter().enumerate() {
        let (source, sink) = (&mapping["source"], &mapping["sink"]);
        // Only text is in doubt about its type.
        for side in [source, sink].into_iter().skip(usize::from(rows.columns()[at].1 != Ty::TEXT)) {
            let Some((ty, narrow)) = declared(side) else { continue };
            let mut own = conversion.clone();
            if let Some(format) = side["format"].setting() {
                (own.formats, own.spelling.datetime, own.spelling.date) =
                    (vec![format.clone()], format.clone(), format);
            }
            own.spelling.culture =
                side["culture"].setting().map_or(Ok(own.spelling.culture), |name| Options::culture_named(&name))?;
            rows = rows.converted(at, ty, &own);
            rows = narrow.into_iter().fold(rows, |rows, declared| rows.declared(at, declared));
        }
    }
    Ok(rows)
}
