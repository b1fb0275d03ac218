//! What a script asks for.

use std::time::Duration;

use bytes::Bytes;
use pqfold_eval::{Error, Result, Text, Value};
use pqfold_library::{Options, build_query_string};
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

pub(super) use crate::access::shown;

const OPTIONS: [&str; 9] = [
    "ApiKeyName",
    "ExcludedFromCacheKey",
    "Headers",
    "IsRetry",
    "ManualStatusHandling",
    "Query",
    "RelativePath",
    "Timeout",
    "Content",
];

pub struct Request {
    pub function: &'static str,
    pub method: Method,
    /// The URL as text, which may also be a mapped path.
    pub written: String,
    pub url: Url,
    pub headers: HeaderMap,
    pub content: Option<Bytes>,
    pub api_key_name: Option<Text>,
    pub timeout: Option<Duration>,
    pub manual_statuses: Vec<i64>,
    pub is_retry: bool,
    not_in_key: Vec<String>,
}

/// The same for requests that get the same answer.
#[derive(PartialEq, Eq, Hash)]
pub struct Key(Method, Url, Vec<(HeaderName, HeaderValue)>, Option<Bytes>, Option<Text>);

impl Request {
    pub fn new(function: &'static str, method: Method, url: &str, options: &Value) -> Result<Self> {
        let known = if method == Method::HEAD { &OPTIONS[..OPTIONS.len() - 1] } else { &OPTIONS };
        let options = Options::new(function, &[("Query", options)], known)?;
        let text = |name| options.get(name, |value| value.as_text().cloned());
        let list = |name| options.get(name, |value| value.as_list()?.to_values()).map(Option::unwrap_or_default);
        let query = options.get("Query", |query| build_query_string(query.as_record()?))?;
        let written =
            joined(url.trim(), text("RelativePath")?.as_deref().unwrap_or_default(), &query.unwrap_or_default());
        let content = options.get("Content", |content| content.as_binary()?.bytes())?;
        let timeout = |value: &Value| match u64::try_from(value.as_duration()?.ticks()) {
            Ok(ticks @ 1..) => Ok(Duration::from_nanos(ticks.saturating_mul(100))),
            _ => Err(Error::out_of_range("Timeout")),
        };
        let lower_case = |name: &Value| Ok(name.as_text()?.to_lowercase());
        Ok(Self {
            function,
            method: if content.is_some() { Method::POST } else { method },
            url: parse(&written)?,
            written,
            headers: options.get("Headers", headers)?.unwrap_or_default(),
            content,
            api_key_name: text("ApiKeyName")?,
            timeout: options.get("Timeout", timeout)?,
            manual_statuses: list("ManualStatusHandling")?.iter().map(Value::as_i64).collect::<Result<_>>()?,
            is_retry: options.get("IsRetry", Value::as_logical)? == Some(true),
            not_in_key: list("ExcludedFromCacheKey")?.iter().map(lower_case).collect::<Result<_>>()?,
        })
    }

    pub fn key(&self) -> Key {
        let headers =
            self.headers.iter().filter(|(name, _)| self.not_in_key.iter().all(|other| other != name.as_str()));
        let headers = headers.map(|(name, value)| (name.clone(), value.clone())).collect();
        Key(self.method.clone(), self.url.clone(), headers, self.content.clone(), self.api_key_name.clone())
    }
}

/// The relative path follows a slash, so that it cannot change the host.
fn joined(base: &str, relative: &str, query: &str) -> String {
    fn split(url: &str) -> (&str, &str) {
        let url = url.split('#').next().unwrap_or_default();
        url.split_once('?').unwrap_or((url, ""))
    }
    let ((base, first), (relative, second)) = (split(base), split(relative));
    let path = match relative {
        "" => base.into(),
        _ => format!("{}/{}", base.trim_end_matches('/'), relative.trim_start_matches('/')),
    };
    let queries: Vec<&str> = [first, second, query].into_iter().filter(|query| !query.is_empty()).collect();
    if queries.is_empty() { path } else { format!("{path}?{}", queries.join("&")) }
}

/// A URL with no scheme is taken to be HTTP. No error repeats it, since it may hold a secret.
fn parse(url: &str) -> Result<Url> {
    let has_scheme = url.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?']));
    let is_path = url.starts_with(['/', '\\']) || url.get(1..3).is_some_and(|after| after == ":\\" || after == ":/");
    let scheme = if has_scheme {
        ""
    } else if is_path {
        "file:///"
    } else {
        "http://"
    };
    Url::parse(&format!("{scheme}{url}")).map_err(|why| {
        Error::data_format("Invalid URI: The format of the URI could not be determined.").with_hint(why.to_string())
    })
}

fn headers(record: &Value) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in record.as_record()?.iter() {
        let value = value.get()?;
        if value.is_null() {
            continue;
        }
        let header =
            HeaderName::try_from(name.as_str()).ok().zip(HeaderValue::try_from(value.as_text()?.as_str()).ok());
        if header.and_then(|(name, value)| headers.try_append(name, value).ok()).is_none() {
            return Err(Error::expression(format!("The header '{}' is not valid.", name.escape_debug()))
                .with_hint("a name has no blanks, and a value has no line breaks"));
        }
    }
    Ok(headers)
}
