//! How a project is evaluated.

use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use pqfold_eval::{Culture, Error, Result, Route, suggest};

use crate::{Access, CancellationToken};

/// How a project is evaluated, and what it may use. Nothing falls back on the machine's own settings.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What scripts may reach. By default, nothing.
    pub access: Access,
    /// A config is trusted, since it says where secrets are sent. So one is looked for only with [`Access::all`]: the
    /// nearest `pqfold.toml` from the queries' folder upwards.
    pub config: Option<PathBuf>,
    /// Names and values. A value is converted to the type of the parameter that it replaces.
    pub parameters: Vec<(String, String)>,
    /// By default the config's, else the export's, else `en-US`.
    pub culture: Option<String>,
    /// An IANA name. By default the config's, else UTC.
    pub timezone: Option<String>,
    /// Freezes every clock. By default, each session reads the time once.
    pub now: Option<DateTime<Utc>>,
    /// In bytes, for the sorts, groupings and joins of one session, which spill to disk past it. By default, half of
    /// the machine's memory.
    pub memory_limit: Option<usize>,
    /// In bytes. A session is stopped if the resident memory of the whole process grows past this while it exists.
    pub memory_ceiling: Option<usize>,
    /// A session, or a refresh, is stopped this long after its start.
    pub time_limit: Option<Duration>,
    /// Stops every session and refresh of the project.
    pub cancel: Option<CancellationToken>,
    /// Sends no step to a source.
    pub no_fold: bool,
    /// Where the steps that do not fold run.
    pub route: Route,
}

impl Options {
    /// Fails for a name that is no known culture's.
    pub fn culture_named(name: &str) -> Result<&'static Culture> {
        Culture::named(name).ok_or_else(|| Error::unknown_culture(name))
    }

    /// Fails for a name that is no IANA time zone's.
    pub fn zone_named(name: &str) -> Result<Tz> {
        name.parse().map_err(|_| {
            let near = suggest::closest(name, chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()));
            Error::config(format!("There is no time zone '{name}'."))
                .with_hint(format!("use an IANA name, such as {}", near.unwrap_or("Europe/London")))
        })
    }
}
