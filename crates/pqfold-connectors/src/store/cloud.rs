//! The clients for Azure's storage and S3.

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::{ObjectStore, RetryConfig};
use pqfold_eval::{Error, Result};

use super::Remote;

/// The names of the settings are object_store's.
pub fn connect(remote: &Remote, settings: Vec<(&str, String)>) -> Result<Arc<dyn ObjectStore>> {
    let retry = RetryConfig { max_retries: 5, retry_timeout: Duration::from_secs(60), ..Default::default() };
    let build = || -> object_store::Result<Arc<dyn ObjectStore>> {
        if remote.is_s3() {
            let mut builder = AmazonS3Builder::new().with_bucket_name(&remote.container).with_retry(retry);
            for (name, value) in settings {
                builder = builder.with_config(name.parse::<AmazonS3ConfigKey>()?, value);
            }
            return Ok(Arc::new(builder.build()?));
        }
        let mut builder = MicrosoftAzureBuilder::new().with_container_name(&remote.container).with_retry(retry);
        for (name, value) in settings {
            builder = builder.with_config(name.parse::<AzureConfigKey>()?, value);
        }
        Ok(Arc::new(builder.build()?))
    };
    // Two providers are built in, so none is the default. This fails only if one was chosen already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    build().map_err(|error| Error::config(format!("The [storage] entry for '{remote}' is not valid: {error}")))
}
