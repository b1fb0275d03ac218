//! The list of functions, and those on text, collections, logic and numbers.

use std::cmp::Ordering;
use std::collections::HashSet;

use pqfold::{Error, Result};
use pqfold_eval::limits::check_bytes;
use pqfold_eval::{suggest, utf16_len, utf16_order};

use super::{Surroundings, convert, time};
use crate::Json;

const ANY: usize = usize::MAX;
const LONGEST_RANGE: i64 = 100_000;

pub struct Function {
    pub name: &'static str,
    least: usize,
    most: usize,
    body: fn(&Call) -> Result<Json>,
}

const fn function(name: &'static str, least: usize, most: usize, body: fn(&Call) -> Result<Json>) -> Function {
    Function { name, least, most, body }
}

const FUNCTIONS: &[Function] = &[
    function("activity", 1, 1, read),
    function("dataset", 0, 0, read),
    function("item", 0, 0, read),
    function("linkedService", 0, 0, read),
    function("pipeline", 0, 0, read),
    function("variables", 1, 1, read),
    // Text
    function("concat", 1, ANY, concat),
    function("endsWith", 2, 2, |it| Ok(folded(it.text(0)?).ends_with(&folded(it.text(1)?)).into())),
    function("guid", 0, 1, convert::guid),
    function("indexOf", 2, 2, |it| position(it, |text, sought| text.find(sought))),
    function("lastIndexOf", 2, 2, |it| position(it, |text, sought| text.rfind(sought))),
    function("replace", 3, 3, replace),
    function("split", 2, 2, split),
    function("startsWith", 2, 2, |it| Ok(folded(it.text(0)?).starts_with(&folded(it.text(1)?)).into())),
    function("substring", 2, 3, substring),
    function("toLower", 1, 1, |it| Ok(it.text(0)?.to_lowercase().into())),
    function("toUpper", 1, 1, |it| Ok(it.text(0)?.to_uppercase().into())),
    function("trim", 1, 1, |it| Ok(it.text(0)?.trim().into())),
    // Collections
    function("contains", 2, 2, contains),
    function("empty", 1, 1, |it| Ok((it.given[0].is_null() || length(it)? == 0).into())),
    function("first", 1, 1, |it| end(it, false)),
    function("intersection", 2, ANY, |it| combine(it, true)),
    function("join", 2, 2, |it| Ok(Vec::from_iter(it.array(0)?.iter().map(Json::text)).join(it.text(1)?).into())),
    function("last", 1, 1, |it| end(it, true)),
    function("length", 1, 1, |it| length(it).map(Json::from)),
    function("skip", 2, 2, |it| part(it, it.count(1)?, usize::MAX)),
    function("take", 2, 2, |it| part(it, 0, it.count(1)?)),
    function("union", 2, ANY, |it| combine(it, false)),
    // Logic. The evaluator has the first three, since they do not need every argument.
    function("and", 2, ANY, read),
    function("if", 3, 3, read),
    function("or", 2, ANY, read),
    function("equals", 2, 2, |it| Ok(equal(&it.given[0], &it.given[1]).into())),
    function("greater", 2, 2, |it| Ok(order(it)?.is_gt().into())),
    function("greaterOrEquals", 2, 2, |it| Ok(order(it)?.is_ge().into())),
    function("less", 2, 2, |it| Ok(order(it)?.is_lt().into())),
    function("lessOrEquals", 2, 2, |it| Ok(order(it)?.is_le().into())),
    function("not", 1, 1, |it| {
        if let Json::Bool(own) = it.given[0] { Ok((!own).into()) } else { Err(it.wrong(0, "a Boolean")) }
    }),
    // Numbers
    function("add", 2, 2, |it| arithmetic(it, i64::checked_add, |left, right| left + right)),
    function("div", 2, 2, |it| arithmetic(it, i64::checked_div, |left, right| left / right)),
    function("max", 1, ANY, |it| extreme(it, Ordering::Greater)),
    function("min", 1, ANY, |it| extreme(it, Ordering::Less)),
    function("mod", 2, 2, |it| arithmetic(it, i64::checked_rem, |left, right| left % right)),
    function("mul", 2, 2, |it| arithmetic(it, i64::checked_mul, |left, right| left * right)),
    function("rand", 2, 2, rand),
    function("range", 2, 2, range),
    function("sub", 2, 2, |it| arithmetic(it, i64::checked_sub, |left, right| left - right)),
    // Conversions
    function("array", 1, 1, |it| {
        Ok(if let Json::Array(_) = it.given[0] { it.given[0].clone() } else { it.given.iter().collect() })
    }),
    function("base64", 1, 1, |it| Ok(convert::to_base64(&it.bytes(0)?).into())),
    function("base64ToBinary", 1, 1, |it| Ok(convert::binary(&convert::from_base64(it)?))),
    function("base64ToString", 1, 1, |it| Ok(convert::utf8(&convert::from_base64(it)?))),
    function("binary", 1, 1, |it| Ok(convert::binary(&it.bytes(0)?))),
    function("bool", 1, 1, convert::bool),
    function("coalesce", 1, ANY, |it| Ok(it.given.iter().find(|given| !given.is_null()).into())),
    function("createArray", 0, ANY, |it| Ok(it.given.iter().collect())),
    function("dataUri", 1, 1, |it| {
        Ok(format!("data:text/plain;charset=utf-8;base64,{}", convert::to_base64(&it.bytes(0)?)).into())
    }),
    function("dataUriToBinary", 1, 1, |it| Ok(convert::binary(&convert::from_data_uri(it)?))),
    function("dataUriToString", 1, 1, |it| Ok(convert::utf8(&convert::from_data_uri(it)?))),
    function("decodeBase64", 1, 1, |it| Ok(convert::utf8(&convert::from_base64(it)?))),
    function("decodeDataUri", 1, 1, |it| Ok(convert::binary(&convert::from_data_uri(it)?))),
    function("decodeUriComponent", 1, 1, |it| Ok(convert::utf8(&convert::unescaped(it.text(0)?)))),
    function("encodeUriComponent", 1, 1, convert::uri_component),
    function("float", 1, 1, convert::float),
    function("int", 1, 1, convert::int),
    function("json", 1, 1, convert::json),
    function("string", 1, 1, |it| {
        Ok(convert::content(&it.given[0]).map_or_else(|| it.given[0].text().into(), |it| convert::utf8(&it)))
    }),
    function("uriComponent", 1, 1, convert::uri_component),
    function("uriComponentToBinary", 1, 1, |it| Ok(convert::binary(&convert::unescaped(it.text(0)?)))),
    function("uriComponentToString", 1, 1, |it| Ok(convert::utf8(&convert::unescaped(it.text(0)?)))),
    function("xml", 1, 1, convert::xml),
    function("xpath", 2, 2, convert::xpath),
    // Time
    function("addDays", 2, 3, |it| it.stamp(0)?.moved(it.whole(1)?, "day")?.spelt(it, 2)),
    function("addHours", 2, 3, |it| it.stamp(0)?.moved(it.whole(1)?, "hour")?.spelt(it, 2)),
    function("addMinutes", 2, 3, |it| it.stamp(0)?.moved(it.whole(1)?, "minute")?.spelt(it, 2)),
    function("addSeconds", 2, 3, |it| it.stamp(0)?.moved(it.whole(1)?, "second")?.spelt(it, 2)),
    function("addToTime", 3, 4, |it| it.stamp(0)?.moved(it.whole(1)?, it.text(2)?)?.spelt(it, 3)),
    function("convertFromUtc", 2, 3, |it| it.stamp(0)?.in_zone("UTC", it.text(1)?)?.spelt(it, 2)),
    function("convertTimeZone", 3, 4, |it| it.stamp(0)?.in_zone(it.text(1)?, it.text(2)?)?.spelt(it, 3)),
    function("convertToUtc", 2, 3, |it| it.stamp(0)?.in_zone(it.text(1)?, "UTC")?.spelt(it, 2)),
    function("dayOfMonth", 1, 1, time::day),
    function("dayOfWeek", 1, 1, time::day),
    function("dayOfYear", 1, 1, time::day),
    function("formatDateTime", 1, 3, |it| it.stamp(0)?.spelt(it, 1)),
    function("getFutureTime", 2, 3, |it| it.now()?.moved(it.whole(0)?, it.text(1)?)?.spelt(it, 2)),
    function("getPastTime", 2, 3, |it| it.now()?.moved(it.whole(0)?.saturating_neg(), it.text(1)?)?.spelt(it, 2)),
    function("startOfDay", 1, 2, time::start_of),
    function("startOfHour", 1, 2, time::start_of),
    function("startOfMonth", 1, 2, time::start_of),
    function("subtractFromTime", 3, 4, |it| {
        it.stamp(0)?.moved(it.whole(1)?.saturating_neg(), it.text(2)?)?.spelt(it, 3)
    }),
    function("ticks", 1, 1, |it| Ok(it.stamp(0)?.clock.ticks().into())),
    function("utcNow", 0, 1, |it| it.now()?.spelt(it, 0)),
];

/// The error's reason is `Expression.UnknownFunction` or `Expression.ArgumentCount`.
pub fn check_call(name: &str, count: usize) -> Result<&'static Function> {
    let function = FUNCTIONS.iter().find(|own| own.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let near = suggest::closest(name, FUNCTIONS.iter().map(|own| own.name));
        let hint =
            near.map_or("docs/pipelines.md lists the functions".into(), |near| format!("did you mean '{near}'?"));
        Error::new("Expression.UnknownFunction", format!("There is no function '{name}'.")).with_hint(hint)
    })?;
    let wanted = match (function.least, function.most) {
        (least, most) if (least..=most).contains(&count) => return Ok(function),
        (least, ANY) => format!("at least {least}"),
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least} to {most}"),
    };
    let message = format!("The function '{}' takes {wanted} arguments, and is given {count}.", function.name);
    Err(Error::new("Expression.ArgumentCount", message))
}

impl Function {
    pub fn call(&self, given: &[Json], around: &dyn Surroundings) -> Result<Json> {
        (self.body)(&Call { name: self.name, given, around })
    }
}

pub struct Call<'a> {
    pub name: &'static str,
    pub given: &'a [Json],
    pub around: &'a dyn Surroundings,
}

impl Call<'_> {
    pub fn wrong(&self, at: usize, wanted: &str) -> Error {
        let (name, given) = (self.name, self.given[at].brief());
        Error::expression(format!(
            "The function '{name}' expects {wanted} as argument {}, and is given {given}.",
            at + 1
        ))
    }

    pub fn text(&self, at: usize) -> Result<&str> {
        self.given[at].as_str().ok_or_else(|| self.wrong(at, "a String"))
    }

    pub fn whole(&self, at: usize) -> Result<i64> {
        let wrong = || self.wrong(at, "an Integer").with_hint("int() converts a value");
        if let Json::Int(whole) = self.given[at] { Ok(whole) } else { Err(wrong()) }
    }

    fn count(&self, at: usize) -> Result<usize> {
        usize::try_from(self.whole(at)?).map_err(|_| self.wrong(at, "an Integer that is not negative"))
    }

    fn array(&self, at: usize) -> Result<&[Json]> {
        if let Json::Array(items) = &self.given[at] { Ok(items) } else { Err(self.wrong(at, "an Array")) }
    }
}

fn read(it: &Call) -> Result<Json> {
    it.around.read(&it.name.to_lowercase(), if it.given.is_empty() { "" } else { it.text(0)? })
}

fn concat(it: &Call) -> Result<Json> {
    let texts = Vec::from_iter(it.given.iter().map(Json::text));
    check_bytes(texts.iter().map(String::len).sum()).map(|_| texts.concat().into())
}

/// In one letter case, with each character still in its place.
fn folded(text: &str) -> String {
    text.chars()
        .map(|own| Some(own.to_uppercase()).filter(|it| it.len() == 1).and_then(|mut it| it.next()).unwrap_or(own))
        .collect()
}

fn position(it: &Call, find: fn(&str, &str) -> Option<usize>) -> Result<Json> {
    let text = folded(it.text(0)?);
    Ok(find(&text, &folded(it.text(1)?)).map_or(Json::Int(-1), |at| utf16_len(&text[..at]).into()))
}

fn replace(it: &Call) -> Result<Json> {
    let (text, old, new) = (it.text(0)?, it.text(1)?, it.text(2)?);
    if old.is_empty() {
        return Err(it.wrong(1, "a String that is not empty"));
    }
    check_bytes(text.matches(old).count().saturating_mul(new.len())).map(|_| text.replace(old, new).into())
}

fn split(it: &Call) -> Result<Json> {
    Ok(match (it.text(0)?, it.text(1)?) {
        (text, "") => [text].into_iter().collect(),
        (text, delimiter) => text.split(delimiter).collect(),
    })
}

fn substring(it: &Call) -> Result<Json> {
    let (start, total) = (it.count(1)?, utf16_len(it.text(0)?));
    let length = if it.given.len() > 2 { it.count(2)? } else { total.saturating_sub(start) };
    if start.saturating_add(length) > total {
        let message =
            format!("The function 'substring' is to take {length} characters from {start} on, out of {total}.");
        return Err(Error::expression(message).with_hint("the first is at 0; take() stops at the end of the string"));
    }
    part(it, start, length)
}

fn part(it: &Call, skipped: usize, taken: usize) -> Result<Json> {
    match &it.given[0] {
        Json::Text(text) => {
            Ok(String::from_utf16_lossy(&Vec::from_iter(text.encode_utf16().skip(skipped).take(taken))).into())
        }
        Json::Array(items) => Ok(items.iter().skip(skipped).take(taken).collect()),
        _ => Err(it.wrong(0, "an Array or a String")),
    }
}

fn length(it: &Call) -> Result<usize> {
    match &it.given[0] {
        Json::Text(text) => Ok(utf16_len(text)),
        Json::Array(items) => Ok(items.len()),
        Json::Object(properties) if it.name == "empty" => Ok(properties.len()),
        _ => Err(it.wrong(0, "an Array or a String")),
    }
}

fn end(it: &Call, is_last: bool) -> Result<Json> {
    let only = part(it, if is_last { length(it)?.saturating_sub(1) } else { 0 }, 1)?;
    Ok(if let Json::Array(_) = only { only[0].clone() } else { only })
}

fn contains(it: &Call) -> Result<Json> {
    match &it.given[0] {
        Json::Text(text) => Ok(text.contains(it.text(1)?).into()),
        Json::Array(items) => Ok(items.iter().any(|item| equal(item, &it.given[1])).into()),
        object @ Json::Object(_) => Ok(object.get(it.text(1)?).is_some().into()),
        _ => Err(it.wrong(0, "an Array, an Object or a String")),
    }
}

/// The same for equal values, whatever the order of their properties.
fn identity(value: &Json) -> String {
    let mut parts: Vec<String> = value.properties().map(|(key, it)| format!("{key:?}:{}", identity(it))).collect();
    parts.sort();
    match value {
        Json::Object(_) => format!("{{{}}}", parts.join(",")),
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(identity)).join(",")),
        Json::Float(float) => float.to_string(),
        other => other.to_string(),
    }
}

fn equal(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::Bool(logical), Json::Int(whole)) | (Json::Int(whole), Json::Bool(logical)) => {
            i64::from(*logical) == *whole
        }
        (Json::Text(left), Json::Text(right)) => left == right,
        _ => identity(left) == identity(right),
    }
}

/// The union, or else what is in all of them.
fn combine(it: &Call, only_common: bool) -> Result<Json> {
    let are_objects = matches!(it.given[0], Json::Object(_));
    let (mut members, mut sets) = (Vec::new(), Vec::new());
    for (at, given) in it.given.iter().enumerate() {
        let own: Vec<(String, &Json)> = match given {
            Json::Object(_) if are_objects => given.properties().map(|(key, value)| (key.clone(), value)).collect(),
            Json::Array(items) if !are_objects => items.iter().map(|item| (identity(item), item)).collect(),
            _ => return Err(it.wrong(at, if are_objects { "an Object" } else { "an Array" })),
        };
        sets.extend(only_common.then(|| HashSet::<String>::from_iter(own.iter().map(|(key, _)| key.clone()))));
        members.extend(own.into_iter().map(|(key, value)| (key, value.clone())));
    }
    let combined = Json::object(members.into_iter().filter(|(key, _)| sets.iter().all(|set| set.contains(key))));
    Ok(if are_objects { combined } else { combined.properties().map(|(_, value)| value).collect() })
}

fn compare(left: &Json, right: &Json) -> Option<Ordering> {
    match (left, right) {
        (Json::Int(left), Json::Int(right)) => Some(left.cmp(right)),
        _ => left.as_f64()?.partial_cmp(&right.as_f64()?),
    }
}

fn order(it: &Call) -> Result<Ordering> {
    match (&it.given[0], &it.given[1]) {
        (Json::Text(left), Json::Text(right)) => {
            Ok(utf16_order(&folded(left), &folded(right)).then_with(|| utf16_order(right, left)))
        }
        (Json::Text(_), _) => Err(it.wrong(1, "a String, like the first,")),
        (left, right) => compare(left, right).ok_or_else(|| it.wrong(usize::from(left.as_f64().is_some()), "a number")),
    }
}

fn arithmetic(it: &Call, on_wholes: fn(i64, i64) -> Option<i64>, on_floats: fn(f64, f64) -> f64) -> Result<Json> {
    let number = |at: usize| {
        it.given[at].as_f64().ok_or_else(|| it.wrong(at, "a number").with_hint("int() and float() convert a value"))
    };
    let result = match it.given {
        [Json::Int(left), Json::Int(right)] => on_wholes(*left, *right).map(Json::Int),
        _ => Some(on_floats(number(0)?, number(1)?)).filter(|result| result.is_finite()).map(Json::Float),
    };
    let why = if number(1)? == 0.0 { "divides by zero" } else { "overflows" };
    result.ok_or_else(|| Error::expression(format!("The function '{}' {why}.", it.name)))
}

fn extreme(it: &Call, side: Ordering) -> Result<Json> {
    let all = if let [Json::Array(items)] = it.given { &items[..] } else { it.given };
    let best = all.first().and_then(|first| {
        all.iter().try_fold(first, |best, next| Some(if compare(next, best)? == side { next } else { best }))
    });
    best.cloned()
        .ok_or_else(|| Error::expression(format!("The function '{}' expects numbers, or one array of them.", it.name)))
}

fn rand(it: &Call) -> Result<Json> {
    let (least, beyond) = (i128::from(it.whole(0)?), i128::from(it.whole(1)?));
    let width = u128::try_from(beyond - least).map_err(|_| it.wrong(1, "an Integer that is no less than the first"))?;
    Ok(((least + (it.around.random() % width.max(1)) as i128) as i64).into())
}

fn range(it: &Call) -> Result<Json> {
    let (start, count) = (it.whole(0)?, it.whole(1)?);
    match start.checked_add(count).filter(|_| (0..=LONGEST_RANGE).contains(&count)) {
        Some(end) => Ok((start..end).collect()),
        None => Err(it.wrong(1, &format!("a count from 0 to {LONGEST_RANGE}"))),
    }
}
