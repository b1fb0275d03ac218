//! The functions that convert values.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use pqfold::{Error, Result};
use sxd_document::dom::{ChildOfElement, Element};
use sxd_document::{Package, QName};
use sxd_xpath::nodeset::Node;

use super::functions::Call;
use crate::Json;
use crate::json::object;

const XML: &str = "application/xml;charset=utf-8";
const DEEPEST_XML: usize = 100;

pub fn to_base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

pub fn from_base64(it: &Call) -> Result<Vec<u8>> {
    STANDARD.decode(it.text(0)?.replace(char::is_whitespace, "")).map_err(|_| it.wrong(0, "base64"))
}

pub fn utf8(bytes: &[u8]) -> Json {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Bytes are an object that says what they are.
fn typed(content_type: &str, bytes: &[u8]) -> Json {
    object!["$content-type" => content_type, "$content" => to_base64(bytes)]
}

pub fn binary(bytes: &[u8]) -> Json {
    typed("application/octet-stream", bytes)
}

/// The bytes of a binary or of XML.
pub fn content(value: &Json) -> Option<Vec<u8>> {
    value.get("$content-type").and(STANDARD.decode(value["$content"].as_str()?).ok())
}

impl Call<'_> {
    pub fn bytes(&self, at: usize) -> Result<Vec<u8>> {
        content(&self.given[at]).map_or_else(|| Ok(self.text(at)?.into()), Ok)
    }
}

pub fn unescaped(text: &str) -> Vec<u8> {
    percent_decode_str(text).collect()
}

pub fn uri_component(it: &Call) -> Result<Json> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    Ok(utf8_percent_encode(it.text(0)?, ESCAPED).to_string().into())
}

pub fn from_data_uri(it: &Call) -> Result<Vec<u8>> {
    let bytes = match it.text(0)?.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
        Some((kind, data)) if kind.ends_with(";base64") => STANDARD.decode(unescaped(data)).ok(),
        other => other.map(|(_, data)| unescaped(data)),
    };
    bytes.ok_or_else(|| it.wrong(0, "a data URI"))
}

pub fn guid(it: &Call) -> Result<Json> {
    let id = uuid::Builder::from_random_bytes(it.around.random().to_le_bytes()).into_uuid();
    let (first, second, third, last) = id.as_fields();
    Ok(Json::from(match if it.given.is_empty() { "D".into() } else { it.text(0)?.to_uppercase() }.as_str() {
        "N" => id.simple().to_string(),
        "D" => id.to_string(),
        "B" => id.braced().to_string(),
        "P" => format!("({id})"),
        "X" => format!(
            "{{{first:#010x},{second:#06x},{third:#06x},{{{}}}}}",
            last.map(|byte| format!("{byte:#04x}")).join(",")
        ),
        _ => return Err(it.wrong(0, "one of 'N', 'D', 'B', 'P' and 'X'")),
    }))
}

pub fn bool(it: &Call) -> Result<Json> {
    match &it.given[0] {
        Json::Int(_) | Json::Float(_) => Ok((it.given[0].as_f64() != Some(0.0)).into()),
        other => other
            .text()
            .trim()
            .to_lowercase()
            .parse::<bool>()
            .map(Json::from)
            .map_err(|_| it.wrong(0, "true, false or a number")),
    }
}

pub fn int(it: &Call) -> Result<Json> {
    let text = it.given[0].text();
    let digits = text.trim().split_once('.').filter(|(_, decimals)| decimals.bytes().all(|digit| digit == b'0'));
    digits.map_or(text.trim(), |(whole, _)| whole).parse().map(Json::Int).map_err(|_| it.wrong(0, "a whole number"))
}

pub fn float(it: &Call) -> Result<Json> {
    let parsed = it.given[0].as_f64().or_else(|| it.given[0].as_str()?.trim().parse().ok());
    parsed.filter(|float: &f64| float.is_finite()).map(Json::Float).ok_or_else(|| it.wrong(0, "a number"))
}

pub fn json(it: &Call) -> Result<Json> {
    let given = &it.given[0];
    if given["$content-type"].is(XML) {
        let package = parse_xml(it)?;
        let root = package.as_document().root().children().into_iter().find_map(|child| child.element());
        return Ok(Json::object(
            root.map(|root| Ok::<_, Error>((root.name().local_part().into(), element_json(root, 0)?))).transpose()?,
        ));
    }
    let Some(text) = given.as_str() else { return Ok(given.clone()) };
    // .NET also reads strings in single quotes.
    let lenient = |error| if text.contains('"') { Err(error) } else { Json::parse(&text.replace('\'', "\"")) };
    Json::parse(text).or_else(lenient).map_err(|error| it.wrong(0, "JSON").with_hint(error.to_string()))
}

fn parse_xml(it: &Call) -> Result<Package> {
    let text = String::from_utf8_lossy(&it.bytes(0)?).into_owned();
    sxd_document::parser::parse(&text).map_err(|error| it.wrong(0, "XML").with_hint(error.to_string()))
}

fn too_deep(depth: usize) -> Result<()> {
    if depth < DEEPEST_XML { Ok(()) } else { Err(Error::limit(format!("XML is nested more than {DEEPEST_XML} deep."))) }
}

/// Attributes start with `@`, and elements of one name make an array.
fn element_json(element: Element, depth: usize) -> Result<Json> {
    too_deep(depth)?;
    let mut members: IndexMap<String, Vec<Json>> = IndexMap::new();
    for attribute in element.attributes() {
        members.entry(format!("@{}", attribute.name().local_part())).or_default().push(attribute.value().into());
    }
    let mut text = String::new();
    for child in element.children() {
        text += child.text().map_or("", |own| own.text());
        if let Some(inner) = child.element() {
            members.entry(inner.name().local_part().into()).or_default().push(element_json(inner, depth + 1)?);
        }
    }
    let text = Some(text).filter(|text| !text.trim().is_empty());
    if members.is_empty() {
        return Ok(text.into());
    }
    let members =
        members.into_iter().map(|(key, mut all)| (key, if all.len() == 1 { all.remove(0) } else { all.into() }));
    Ok(Json::object(members.chain(text.map(|text| ("#text".into(), text.into())))))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The reverse of [`element_json`].
fn json_xml(name: &str, value: &Json) -> String {
    let (mut attributes, mut inside) = (String::new(), String::new());
    match value {
        Json::Array(items) => return items.iter().map(|item| json_xml(name, item)).collect(),
        Json::Object(_) => value.properties().for_each(|(key, value)| match key.strip_prefix('@') {
            Some(attribute) => attributes += &format!(" {attribute}=\"{}\"", escaped(&value.text())),
            None if key == "#text" => inside += &escaped(&value.text()),
            None => inside += &json_xml(key, value),
        }),
        other => inside = escaped(&other.text()),
    }
    format!("<{name}{attributes}>{inside}</{name}>")
}

pub fn xml(it: &Call) -> Result<Json> {
    match (&it.given[0], content(&it.given[0])) {
        (object @ Json::Object(properties), None) if properties.len() == 1 => Ok(typed(
            XML,
            object.properties().map(|(name, value)| json_xml(name, value)).collect::<String>().as_bytes(),
        )),
        _ => parse_xml(it).and_then(|_| Ok(typed(XML, &it.bytes(0)?))),
    }
}

fn outer_xml(element: Element, inherited: Option<&str>, depth: usize) -> Result<String> {
    too_deep(depth)?;
    let (name, space) = (QName::local_part(&element.name()), element.name().namespace_uri());
    let mut xml = format!("<{name}");
    xml.extend((space != inherited).then(|| format!(" xmlns=\"{}\"", escaped(space.unwrap_or_default()))));
    xml.extend(
        element.attributes().iter().map(|it| format!(" {}=\"{}\"", it.name().local_part(), escaped(it.value()))),
    );
    xml.push('>');
    for child in element.children() {
        match child {
            ChildOfElement::Element(inner) => xml += &outer_xml(inner, space, depth + 1)?,
            ChildOfElement::Text(text) => xml += &escaped(text.text()),
            _ => {}
        }
    }
    Ok(format!("{xml}</{name}>"))
}

pub fn xpath(it: &Call) -> Result<Json> {
    let (package, path) = (parse_xml(it)?, it.text(1)?);
    let document = package.as_document();
    document
        .root()
        .children()
        .iter()
        .filter_map(|child| child.element())
        .try_for_each(|root| outer_xml(root, None, 0).map(drop))?;
    // The library panics on a prefix, since none is defined.
    let unquoted: String = path.split(['"', '\'']).step_by(2).collect();
    if unquoted.replace("::", "").contains(':') {
        return Err(it.wrong(1, "an XPath with no prefixes").with_hint("write *[local-name()=\"name\"]"));
    }
    let found = sxd_xpath::evaluate_xpath(&document, path)
        .map_err(|error| it.wrong(1, "an XPath").with_hint(error.to_string()))?;
    let node = |node: Node| {
        node.element().map_or(Ok(node.string_value().into()), |it| Ok(typed(XML, outer_xml(it, None, 0)?.as_bytes())))
    };
    match found {
        sxd_xpath::Value::Boolean(logical) => Ok(logical.into()),
        sxd_xpath::Value::Number(number) if number.fract() == 0.0 => Ok((number as i64).into()),
        sxd_xpath::Value::Number(number) => Ok(Some(number).filter(|number| number.is_finite()).into()),
        sxd_xpath::Value::String(text) => Ok(text.into()),
        sxd_xpath::Value::Nodeset(nodes) => nodes.document_order().into_iter().map(node).collect(),
    }
}
