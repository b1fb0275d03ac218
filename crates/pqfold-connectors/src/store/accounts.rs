//! The `[storage."URL"]` entries of the config: how to reach an object store, and as whom.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pqfold_eval::{Error, Result};
use serde::Deserialize;

use super::location::{AzureAccount, Remote, Service};
use super::object_store::ObjectStore;
use crate::secret::Secret;

/// The longest prefix comes first.
#[derive(Default)]
pub struct Accounts(Vec<Account>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    endpoint: Option<String>,
    auth: Option<Auth>,
    account: Option<String>,
    account_key_env: Option<String>,
    account_key_file: Option<PathBuf>,
    sas_token_env: Option<String>,
    sas_token_file: Option<PathBuf>,
    token_env: Option<String>,
    token_file: Option<PathBuf>,
    tenant_id: Option<String>,
    client_id: Option<String>,
    client_secret_env: Option<String>,
    client_secret_file: Option<PathBuf>,
    region: Option<String>,
    access_key_id: Option<String>,
    access_key_id_env: Option<String>,
    secret_access_key_env: Option<String>,
    secret_access_key_file: Option<PathBuf>,
    session_token_env: Option<String>,
    session_token_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Auth {
    Anonymous,
    AzureCli,
    /// Asks the machine's metadata service, which nothing does unless told to.
    ManagedIdentity,
}

/// The names of the settings are object_store's.
struct Account {
    prefix: Remote,
    settings: Vec<(&'static str, String)>,
    secrets: Vec<(&'static str, Secret)>,
}

impl Accounts {
    pub fn resolve(entries: BTreeMap<String, Entry>, folder: &Path) -> Result<Self> {
        let account = |(prefix, entry): (String, Entry)| {
            let prefix = Remote::parse(&prefix).map_err(|error| error.with_note("under [storage]"))?;
            let note = format!("under [storage.\"{prefix}\"]");
            entry.resolve(prefix, folder).map_err(|error| error.with_note(note))
        };
        let mut accounts = entries.into_iter().map(account).collect::<Result<Vec<_>>>()?;
        let length = |prefix: &Remote| (prefix.container.len(), prefix.path.as_ref().len());
        accounts.sort_by_key(|account| std::cmp::Reverse(length(&account.prefix)));
        Ok(Self(accounts))
    }

    /// Gives an `az://` URL the account of the entry that covers it.
    pub(super) fn with_account(&self, remote: &Remote) -> Remote {
        let completed = |account: &Account| {
            let completed = Remote { service: account.prefix.service.clone(), ..remote.clone() };
            (!completed.is_s3() && account.prefix.contains(&completed)).then_some(completed)
        };
        let lacks_account = remote.service == Service::Azure(None);
        self.0.iter().filter(|_| lacks_account).find_map(completed).unwrap_or_else(|| remote.clone())
    }

    pub(super) fn connect(&self, remote: &Remote, file: &str) -> Result<Arc<dyn ObjectStore>> {
        if remote.container.is_empty() {
            return Err(Error::config(format!("'{remote}' names no container or bucket.")));
        }
        let account = self.0.iter().find(|account| account.prefix.contains(remote));
        let account = account.ok_or_else(|| unmapped(remote, file))?;
        let mut settings = account.settings.clone();
        for (name, secret) in &account.secrets {
            // object_store panics on a header that it cannot encode.
            let text = Some(secret.read()?).filter(|text| !text.is_empty() && !text.contains(char::is_control));
            settings.push((
                name,
                text.ok_or_else(|| Error::config(format!("The secret in {secret} is empty, or is not one line.")))?,
            ));
        }
        #[cfg(feature = "cloud")]
        return super::cloud::connect(remote, settings);
        #[cfg(not(feature = "cloud"))]
        Err(crate::without_feature("cloud"))
    }
}

impl Entry {
    fn resolve(self, mut prefix: Remote, folder: &Path) -> Result<Account> {
        let secret = |name: &'static str, variable: Option<String>, file: Option<PathBuf>| {
            let file = file.map(|file| Secret::File(folder.join(file)));
            variable.map(Secret::Variable).into_iter().chain(file).map(move |secret| (name, secret))
        };
        let has_principal = self.tenant_id.is_some() && self.client_id.is_some();
        let has_key_id = self.access_key_id.is_some() || self.access_key_id_env.is_some();
        let mut secrets: Vec<_> = (secret("account_key", self.account_key_env, self.account_key_file))
            .chain(secret("sas_token", self.sas_token_env, self.sas_token_file))
            .chain(secret("bearer_token", self.token_env, self.token_file))
            .chain(secret("client_secret", self.client_secret_env, self.client_secret_file))
            .chain(secret("secret_access_key", self.secret_access_key_env, self.secret_access_key_file))
            .collect();
        // Given anything less than a whole credential, object_store would turn to the metadata service.
        let is_whole = match (&secrets[..], self.auth) {
            ([], Some(Auth::AzureCli)) => !prefix.is_s3(),
            ([], Some(_)) => true,
            ([("secret_access_key", _)], None) => prefix.is_s3() && has_key_id,
            ([("client_secret", _)], None) => !prefix.is_s3() && has_principal,
            ([_], None) => !prefix.is_s3(),
            _ => false,
        };
        if !is_whole {
            return Err(Error::config("The entry needs exactly one way to sign in.").with_hint(sign_in_lines(&prefix)));
        }
        secrets.extend(secret("access_key_id", self.access_key_id_env, None));
        secrets.extend(secret("session_token", self.session_token_env, self.session_token_file));
        if let Service::Azure(account @ None) = &mut prefix.service {
            let name = self.account.ok_or_else(|| Error::config("An az:// URL needs the name of its `account`."))?;
            *account = Some(AzureAccount { name, domain: "core.windows.net".into() });
        }
        let account = if let Service::Azure(account) = &prefix.service { account.as_ref() } else { None };
        let endpoint = self.endpoint.or(account.map(|it| format!("https://{}.blob.{}", it.name, it.domain)));
        let is_plain = |url: url::Url| url.has_host() && url.query().is_none() && url.password().is_none();
        if endpoint.as_ref().is_some_and(|endpoint| !endpoint.parse().is_ok_and(is_plain)) {
            return Err(Error::config("The `endpoint` must be a URL with no password and no `?` options."));
        }
        let flag = |on: bool| on.then(|| "true".to_owned());
        let settings = [
            ("allow_http", flag(endpoint.as_ref().is_some_and(|endpoint| endpoint.starts_with("http://")))),
            ("endpoint", endpoint),
            ("skip_signature", flag(self.auth == Some(Auth::Anonymous))),
            ("use_azure_cli", flag(self.auth == Some(Auth::AzureCli))),
            ("account_name", account.map(|account| account.name.clone())),
            ("tenant_id", self.tenant_id),
            ("client_id", self.client_id),
            ("region", self.region),
            ("access_key_id", self.access_key_id),
        ];
        let settings = settings.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        Ok(Account { prefix, settings, secrets })
    }
}

fn unmapped(remote: &Remote, file: &str) -> Error {
    let prefix = Remote { path: Default::default(), ..remote.clone() };
    let account = if remote.service == Service::Azure(None) { "account = \"ACCOUNT\"\n" } else { "" };
    Error::config(format!("There are no credentials for '{remote}'.")).with_hint(format!(
        "add to {file}:\n\n[storage.{}]\n{account}{}",
        serde_json::Value::from(prefix.to_string()),
        sign_in_lines(remote)
    ))
}

fn sign_in_lines(remote: &Remote) -> &'static str {
    match &remote.service {
        Service::S3 => {
            "region = \"us-east-1\"\naccess_key_id_env = \"AWS_ACCESS_KEY_ID\"\n\
             secret_access_key_env = \"AWS_SECRET_ACCESS_KEY\"   # or auth = \"managed-identity\" or \"anonymous\""
        }
        Service::Azure(Some(account)) if account.domain.starts_with("fabric.") => {
            "tenant_id = \"GUID\"\nclient_id = \"GUID\"\n\
             client_secret_env = \"AZURE_CLIENT_SECRET\"   # or token_env, or auth = \"azure-cli\""
        }
        Service::Azure(_) => {
            "account_key_env = \"AZURE_STORAGE_KEY\"   # or sas_token_env, token_env, client_secret_env with tenant_id \
             and client_id, or auth = \"azure-cli\", \"managed-identity\" or \"anonymous\""
        }
    }
}
