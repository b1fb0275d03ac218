//! Sends a request, follows its redirects and tries it again, by Power Query's rules.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use indexmap::IndexMap;
use parking_lot::Mutex;
use pqfold_engine::runtime::{block_on, unless_stopped};
use pqfold_eval::{Binary, Context, Error, Record, Result, record, watch};
use pqfold_library::{Compression, decompress};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Certificate, Client, Method, StatusCode, redirect};
use url::Url;

use super::Traffic;
use super::body::Body;
use super::request::{Request, shown};
use super::sites::{Credentials, sign_in_hint};
use crate::Host;
use crate::sql::is_loopback;

/// Without a `Timeout`, how long the server may stay silent.
const LONGEST_SILENCE: Duration = Duration::from_secs(100);
const RETRIES: u32 = 3;
const SHORTEST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const REDIRECTS: u32 = 20;

#[derive(Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Record,
    pub body: Binary,
}

pub fn send(cx: &Context, host: &Host, traffic: &Traffic, request: &Request) -> Result<Response> {
    host.grants.url(&request.url)?;
    // One address can serve many sites, of which this header would choose another.
    if host.grants.confines() && request.headers.contains_key(header::HOST) {
        return Err(Error::denied("The script may not set the header Host."));
    }
    let site = host.connections.web.find(&request.url);
    let route = |url: Url| site.iter().fold(url, |url, site| site.route(url));
    let credentials =
        site.map(|site| site.credentials(request.api_key_name.as_deref())).transpose()?.unwrap_or_default();
    if request.api_key_name.is_some() && credentials.parameter.is_none() {
        let (site, file) = (request.url.origin().ascii_serialization(), &host.connections.file);
        return Err(Error::config(format!("The script gives an ApiKeyName, but there is no API key for {site}."))
            .with_hint(format!("add to {file}:\n\n[web.\"{site}\"]\napi_key_env = \"API_KEY\"")));
    }
    let first = route(request.url.clone());
    let mut hop = Hop { cx, request, url: first.clone(), method: request.method.clone(), started: Instant::now() };
    let (mut retries, mut redirects) = (0, 0);
    loop {
        if !matches!(hop.url.scheme(), "http" | "https") {
            return Err(hop
                .failure(None, "only http and https are supported")
                .with_hint("File.Contents reads a file")
                .fatal());
        }
        let own_site = site.filter(|site| site.serves(&hop.url));
        let client = traffic.clients.get(&hop.url, own_site.and_then(|site| site.ca_certificate.as_deref()))?;
        let response = hop.send(&client, own_site.map(|_| &credentials), is_same_site(&first, &hop.url))?;
        let status = response.status();
        let header = |name| response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
        match status.as_u16() {
            code if status.is_success() || request.manual_statuses.contains(&code.into()) => {
                return hop.receive(traffic, response);
            }
            code @ (300..=303 | 307 | 308) => {
                let next = header(header::LOCATION).and_then(|location| hop.url.join(&location).ok());
                let next = next.ok_or_else(|| hop.failure(Some(status), "the redirect names no URL"))?;
                host.grants
                    .url(&next)
                    .map_err(|error| error.with_note(format!("'{}' redirects there", shown(&hop.url))))?;
                redirects += 1;
                if redirects > REDIRECTS {
                    return Err(hop.failure(Some(status), &format!("more than {REDIRECTS} redirects")));
                }
                hop.url = without(route(next), credentials.parameter.as_ref());
                if code < 307 && hop.method == Method::POST {
                    hop.method = Method::GET;
                }
            }
            // After a timeout, the server may have acted on a POST.
            code @ (408 | 429 | 503 | 504 | 509)
                if retries < RETRIES && (code != 504 || hop.method != Method::POST) =>
            {
                let asked = header(header::RETRY_AFTER)
                    .and_then(|seconds| Duration::try_from_secs_f64(seconds.trim().parse().ok()?).ok());
                watch::sleep(asked.unwrap_or(SHORTEST_WAIT * (1 << retries)).clamp(SHORTEST_WAIT, LONGEST_WAIT))?;
                retries += 1;
                hop.started = Instant::now();
            }
            code => {
                let error = hop.failure(Some(status), status.canonical_reason().unwrap_or("Unknown status"));
                return Err(match code {
                    401 | 403 => error.with_hint(sign_in_hint(&hop.url, &host.connections.file)).fatal(),
                    408 | 429 | 500.. => hop.passing(error),
                    _ => error,
                });
            }
        }
    }
}

/// A move from HTTP to HTTPS on the usual ports stays with the same owner.
fn is_same_site(first: &Url, next: &Url) -> bool {
    let is_upgrade = next.scheme() == "https" && first.port().or(next.port()).is_none() && first.host() == next.host();
    is_upgrade || first.origin() == next.origin()
}

/// A server may repeat the query, and the API key with it, in the URL that it redirects to.
fn without(mut url: Url, secret: Option<&(String, String)>) -> Url {
    if let Some((_, secret)) = secret.filter(|(_, secret)| url.query_pairs().any(|(_, value)| value == *secret)) {
        let kept: Vec<_> = url.query_pairs().into_owned().filter(|(_, value)| value != secret).collect();
        url.query_pairs_mut().clear().extend_pairs(kept);
    }
    url
}

/// One request on the wire.
struct Hop<'r> {
    cx: &'r Context,
    request: &'r Request,
    url: Url,
    method: Method,
    started: Instant,
}

impl Hop<'_> {
    /// Any header of the script's may hold a secret, so another host gets only those that say what is wanted.
    fn send(
        &self,
        client: &Client,
        credentials: Option<&Credentials>,
        is_first_host: bool,
    ) -> Result<reqwest::Response> {
        let content = self.request.content.clone().filter(|_| self.method != Method::GET);
        let mut headers = HeaderMap::new();
        for (name, value) in &self.request.headers {
            let is_harmless =
                name.as_str().starts_with("accept") || [header::USER_AGENT, header::CONTENT_TYPE].contains(name);
            if (is_first_host || is_harmless) && name != header::CONTENT_LENGTH {
                headers.append(name, value.clone());
            }
        }
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        headers.extend(content.as_ref().map(|content| (header::CONTENT_LENGTH, content.len().into())));
        let mut url = self.url.clone();
        if let Some(Credentials { headers: secret, parameter }) = credentials {
            headers.extend(secret.clone());
            url = without(url, parameter.as_ref());
            parameter.iter().for_each(|(name, key)| _ = url.query_pairs_mut().append_pair(name, key));
        }
        let builder = content
            .into_iter()
            .fold(client.request(self.method.clone(), url), |builder, content| builder.body(content));
        self.wait(async { builder.headers(headers).send().await })
    }

    fn receive(&self, traffic: &Traffic, mut response: reqwest::Response) -> Result<Response> {
        let name = shown(&self.request.url);
        let mut body = Body::new(&traffic.spool, name.clone());
        while let Some(chunk) = self.wait(response.chunk())? {
            body.push(&chunk)?;
        }
        let mut body = body.finish()?;
        let coding = response.headers().get(header::CONTENT_ENCODING);
        if coding.is_some_and(|coding| coding.as_bytes().eq_ignore_ascii_case(b"gzip")) && body.known_len() != Some(0) {
            let (mut packed, mut plain) =
                (decompress(&body, Compression::GZip)?.open()?, Body::new(&traffic.spool, name));
            let mut chunk = vec![0; 1 << 16];
            while let read @ 1.. = packed.read(&mut chunk)? {
                plain.push(&chunk[..read])?;
            }
            body = plain.finish()?;
        }
        Ok(Response { status: response.status().as_u16(), headers: header_record(response.headers())?, body })
    }

    fn wait<T>(&self, work: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        let limit =
            self.request.timeout.map_or(LONGEST_SILENCE, |timeout| timeout.saturating_sub(self.started.elapsed()));
        self.cx.check()?;
        let error = match block_on(unless_stopped(async { tokio::time::timeout(limit, work).await }))? {
            Ok(Ok(done)) => return Ok(done),
            Ok(Err(error)) => {
                let error = error.without_url();
                let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
                let cause = causes.last().map(ToString::to_string).unwrap_or_default();
                match cause.contains("certificate") {
                    true => {
                        let hint = "for a private authority, name its PEM file as `ca_certificate` under [web.\"URL\"]";
                        return Err(self.failure(None, &cause).with_hint(hint).fatal());
                    }
                    false => self.failure(None, &cause),
                }
            }
            Err(_) => {
                self.failure(None, "The operation has timed out").with_hint("the option Timeout allows more time")
            }
        };
        Err(self.passing(error))
    }

    /// A script that pages until a request fails would take this failure for the last page, so it is also told of.
    fn passing(&self, error: Error) -> Error {
        self.cx.warn(error.clone().with_hint("if the script caught this error, its result may lack rows"));
        error
    }

    fn failure(&self, status: Option<StatusCode>, why: &str) -> Error {
        let (function, url) = (self.request.function, shown(&self.url));
        let status = status.map(|status| format!(" ({})", status.as_u16())).unwrap_or_default();
        Error::data_source(format!("{function} failed to get contents from '{url}'{status}: {why}"))
            .with_detail(record!["DataSourceKind" => "Web", "DataSourcePath" => url.as_str(), "Url" => url.as_str()])
    }
}

/// The client has lowered the names, and scripts spell them as .NET does.
fn header_record(headers: &HeaderMap) -> Result<Record> {
    let word = |word: &str| match word {
        "etag" => "ETag".into(),
        "ratelimit" => "RateLimit".into(),
        "www" => "WWW".into(),
        _ => word.get(..1).unwrap_or_default().to_uppercase() + word.get(1..).unwrap_or_default(),
    };
    let mut fields: IndexMap<String, Vec<String>> = IndexMap::new();
    for (name, value) in headers.iter().filter(|(name, _)| *name != header::SET_COOKIE) {
        let spelt = name.as_str().split('-').map(word).collect::<Vec<String>>().join("-");
        fields.entry(spelt).or_default().push(String::from_utf8_lossy(value.as_bytes()).into());
    }
    Record::from_fields(fields.into_iter().map(|(name, values)| (name.into(), values.join(",").into())))
}

/// They keep their connections open from one request to the next.
#[derive(Default)]
pub struct Clients(Mutex<HashMap<Setup, Client>>);

#[derive(PartialEq, Eq, Hash)]
struct Setup {
    is_local: bool,
    is_plain: bool,
    ca_certificate: Option<PathBuf>,
}

impl Clients {
    fn get(&self, url: &Url, ca_certificate: Option<&Path>) -> Result<Client> {
        let is_local = url.host_str().is_some_and(is_loopback);
        let setup =
            Setup { is_local, is_plain: url.scheme() == "http", ca_certificate: ca_certificate.map(Path::to_owned) };
        let mut clients = self.0.lock();
        if let Some(client) = clients.get(&setup) {
            return Ok(client.clone());
        }
        let client = setup.build()?;
        clients.insert(setup, client.clone());
        Ok(client)
    }
}

impl Setup {
    fn build(&self) -> Result<Client> {
        // Decompression is ours, since it must count the bytes.
        let mut builder = Client::builder().redirect(redirect::Policy::none()).no_gzip().no_deflate();
        builder = builder.http1_title_case_headers().user_agent(concat!("pqfold/", env!("CARGO_PKG_VERSION")));
        if self.is_local {
            builder = builder.no_proxy();
        }
        if self.is_plain {
            // Loading the system's authorities takes longer than a nearby request.
            builder = builder.tls_certs_only([]);
        } else if let Some(file) = &self.ca_certificate {
            let authorities = std::fs::read(file).ok().and_then(|pem| Certificate::from_pem_bundle(&pem).ok());
            let unreadable = || Error::config(format!("We couldn't read a PEM certificate from '{}'.", file.display()));
            builder = builder.tls_certs_merge(authorities.filter(|found| !found.is_empty()).ok_or_else(unreadable)?);
        }
        builder.build().map_err(|why| Error::config(format!("We couldn't set up TLS: {why}.")))
    }
}
