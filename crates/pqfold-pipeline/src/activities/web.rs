//! The Web activity.

use std::time::Duration;

use base64::Engine;
use pqfold::stores::{Request, Response, StoreKind, Visit};
use pqfold::{Error, Result};
use pqfold_eval::ErrorRecord;

use super::dataset::address;
use super::{Done, Work};
use crate::Json;
use crate::export::timespan;
use crate::json::object;

pub fn request(work: &Work, visit: &Visit, input: &Json) -> Result<Done> {
    let url = match (input["url"].setting(), input["relativeUrl"].text()) {
        (Some(url), _) => url,
        (None, relative) => {
            let site = work.stores.find(&address(input, StoreKind::Site))?;
            // After a slash, it cannot change the host.
            let (base, slash) = (site.url()?, if relative.is_empty() { "" } else { "/" });
            format!(
                "{}{slash}{}",
                if relative.is_empty() { base } else { base.trim_end_matches('/') },
                relative.trim_start_matches('/')
            )
        }
    };
    let method = input["method"].setting().unwrap_or("GET".into()).to_uppercase();
    let body = (method != "GET").then(|| input["body"].text());
    let mut headers: Vec<_> = input["headers"].properties().map(|(name, value)| (name.clone(), value.text())).collect();
    if input["headers"].get("Content-Type").is_none() && body.as_ref().is_some_and(|body| !body.is_empty()) {
        headers.push(("Content-Type".into(), "application/json".into()));
    }
    let login = &input["authentication"];
    if let (true, Some(password)) =
        (login["type"].is("Basic"), login["password"]["value"].or(&login["password"]).as_str())
    {
        let both = base64::engine::general_purpose::STANDARD.encode(format!("{}:{password}", login["username"].text()));
        headers.push(("Authorization".into(), format!("Basic {both}")));
    }
    let timeout = timespan(&input["httpRequestTimeout"])?.unwrap_or(Duration::from_secs(60));
    let Response { url, status, headers, body } = visit.request(&Request { method, url, headers, body, timeout })?;
    if status >= 400 {
        let (reason, message) =
            ("DataSource.Error".into(), format!("'{url}' answered with the status {status}.").into());
        let error = Error::from(ErrorRecord {
            reason: Some(reason),
            message: Some(message),
            code: "2108".into(),
            ..Default::default()
        });
        return Err(match status {
            401 | 403 => error.with_hint("a site's credentials go under [web.\"URL\"] in pqfold.toml"),
            _ => error,
        });
    }
    let output = Json::parse(body.trim_start_matches('\u{FEFF}')).ok().filter(|json| matches!(json, Json::Object(_)));
    let headers = Json::object(headers.into_iter().map(|(name, value)| (name, value.into())));
    Ok(output.unwrap_or_else(|| object!["Response" => body]).with([("ADFWebActivityResponseHeaders", headers)]).into())
}
