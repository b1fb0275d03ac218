//! One request of any method, for callers that are not scripts.

use std::time::Duration;

use pqfold_eval::{Context, Error, Record, Result, record};
use reqwest::Method;

use super::request::{Request, shown};
use super::{Traffic, exchange};
use crate::Host;

/// A request.
pub struct Call {
    /// Such as `GET` or `PATCH`.
    pub method: String,
    /// It gets the credentials that `[web]` has for it.
    pub url: String,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    /// Sent as UTF-8.
    pub body: Option<String>,
    /// For the whole answer.
    pub timeout: Duration,
}

/// What a server answered, with any status.
pub struct Answer {
    /// The URL without its user and its query, which may be secret.
    pub url: String,
    /// Such as 200.
    pub status: u16,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    /// Read as UTF-8.
    pub body: String,
}

/// Follows redirects, and tries nothing again.
pub fn send(cx: &Context, call: &Call) -> Result<Answer> {
    let method = Method::from_bytes(call.method.to_uppercase().as_bytes())
        .map_err(|_| Error::data_format(format!("'{}' is not an HTTP method.", call.method)))?;
    let headers = call.headers.iter().map(|(name, value)| (name.as_str().into(), value.as_str().into()));
    let options = record!["Headers" => Record::from_fields(headers)?].into();
    let mut request = Request::new("The Web activity", method, &call.url, &options)?;
    (request.content, request.timeout) = (call.body.clone().map(Into::into), Some(call.timeout));
    request.manual_statuses = (400..600).collect();
    let response = exchange::send(cx, &*Host::of(cx)?, &cx.state::<Traffic>(), &request)?;
    let headers =
        response.headers.iter().map(|(name, value)| Ok((name.to_string(), value.get()?.as_text()?.to_string())));
    let body = String::from_utf8_lossy(&response.body.bytes()?).into_owned();
    Ok(Answer { url: shown(&request.url), status: response.status, headers: headers.collect::<Result<_>>()?, body })
}
