//! `Web.Contents` and `Web.Headers`.

mod body;
mod call;
mod exchange;
mod request;
mod sites;

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use pqfold_eval::{Context, Function, Record, Result, Value, m_fn, record, signature};
use reqwest::Method;

pub use call::{Answer, Call, send};
pub use sites::{Entry as SiteKeys, Sites};

use crate::{Host, files};
use exchange::{Clients, Response};
use request::{Key, Request};

/// What the requests of one run share.
#[derive(Default)]
struct Traffic {
    clients: Clients,
    spool: body::Spool,
    /// A table runs its steps again each time that it is read, and must not send its requests again.
    answers: Mutex<HashMap<Key, Arc<Mutex<Option<Response>>>>>,
}

/// Downloads `url`. The options are `RelativePath`, `Query`, `Headers`, `Content` (which makes it a POST), `Timeout`,
/// `ManualStatusHandling`, `ApiKeyName`, `IsRetry` and `ExcludedFromCacheKey`. The metadata of the result has
/// `Response.Status` and `Headers`. Credentials come from `[web]` in `pqfold.toml`.
#[m_fn("Web.Contents(url as text, optional options as nullable record) as binary", outward)]
fn contents(cx: &Context, url: &str, options: &Value) -> Result<Value> {
    let request = Request::new("Web.Contents", Method::GET, url, options)?;
    let response = answer(cx, &request)?;
    let uri = Value::from(request.url.as_str());
    let metadata = record![
        "Content.Type" => response.headers.option("Content-Type")?,
        "Content.Uri" => Function::new(signature!("() as text"), move |_| Ok(uri.clone())),
        "Content.Name" => request.url.path_segments().and_then(Iterator::last),
        "Headers" => response.headers,
        "Request.Options" => options.clone(),
        "Response.Status" => i32::from(response.status),
    ];
    Ok(Value::from(response.body).with_metadata(Some(metadata)))
}

/// The headers of the answer to a HEAD request, with `Response.Status` as metadata. The options are those of
/// `Web.Contents`, without `Content`.
#[m_fn("Web.Headers(url as text, optional options as nullable record) as record", outward)]
fn headers(cx: &Context, url: &str, options: &Value) -> Result<Value> {
    let response = answer(cx, &Request::new("Web.Headers", Method::HEAD, url, options)?)?;
    Ok(Value::from(response.headers).with_metadata(Some(record!["Response.Status" => i32::from(response.status)])))
}

fn answer(cx: &Context, request: &Request) -> Result<Response> {
    let (host, traffic) = (Host::of(cx)?, cx.state::<Traffic>());
    if let Some(path) = host.mapped_path(&request.written).or_else(|| host.mapped_path(request.url.as_str())) {
        return Ok(Response { status: 200, headers: Record::default(), body: files::contents(&host, &path?.into())? });
    }
    let slot = traffic.answers.lock().entry(request.key()).or_default().clone();
    let mut kept = slot.lock();
    if let Some(response) = kept.as_ref().filter(|_| !request.is_retry) {
        return Ok(response.clone());
    }
    let response = exchange::send(cx, &host, &traffic, request)?;
    // A script that handles another status itself is likely to ask again.
    *kept = Some(response.clone()).filter(|response| matches!(response.status, 200 | 201 | 203..300));
    Ok(response)
}
