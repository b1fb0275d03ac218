//! Access tokens from Microsoft Entra, for a service principal.

use std::error::Error as _;
use std::time::{Duration, Instant};

use pqfold_engine::runtime::block_on;
use pqfold_eval::Error;
use serde_json::Value as Json;
use url::Url;

use crate::secret::Secret;
use crate::sql::connection::is_loopback;
use crate::sql::pool::{BRIEF, Failure};

#[derive(Clone)]
pub struct ServicePrincipal {
    pub token_url: Url,
    pub client_id: String,
    pub secret: Secret,
    pub scope: String,
}

#[derive(Clone)]
pub struct Token {
    pub text: String,
    pub renew_at: Instant,
}

impl ServicePrincipal {
    pub fn token(&self, timeout: Duration) -> Result<Token, Failure> {
        let secret = self.secret.read()?;
        let failure = |why: &str, waits| {
            let message = format!("We couldn't get a token from {}: {}", self.token_url, why.replace(&secret, "…"));
            let hint = format!("check `tenant_id`, `client_id`, and the secret in {}", self.secret);
            Failure { error: Error::data_source(message).with_hint(hint).fatal(), waits }
        };
        let (status, body) = block_on(self.ask(&secret, timeout)).map_err(|error| {
            let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
            failure(&cause.map_or_else(|| error.to_string(), ToString::to_string), BRIEF)
        })?;
        let answer: Json = serde_json::from_slice(&body).unwrap_or_default();
        let Some(text) = answer["access_token"].as_str().filter(|_| status.is_success()) else {
            let why = answer["error_description"].as_str().and_then(|description| description.lines().next());
            let passes = status.is_server_error() || status == reqwest::StatusCode::TOO_MANY_REQUESTS;
            return Err(failure(why.unwrap_or(&format!("it answered {status}")), if passes { BRIEF } else { &[] }));
        };
        let lifetime = Duration::from_secs(answer["expires_in"].as_u64().unwrap_or(0).min(24 * 3600));
        Ok(Token { text: text.into(), renew_at: Instant::now() + lifetime / 2 })
    }

    async fn ask(&self, secret: &str, timeout: Duration) -> reqwest::Result<(reqwest::StatusCode, bytes::Bytes)> {
        // A redirect would carry the secret to another host.
        let mut client = reqwest::Client::builder().timeout(timeout).redirect(reqwest::redirect::Policy::none());
        if self.token_url.host_str().is_some_and(is_loopback) {
            client = client.no_proxy();
        }
        let form = [
            ("grant_type", "client_credentials"),
            ("client_id", &self.client_id),
            ("client_secret", secret),
            ("scope", &self.scope),
        ];
        let response = client.build()?.post(self.token_url.clone()).form(&form).send().await?;
        Ok((response.status(), response.bytes().await?))
    }
}
