//! The commands and their options.

use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use clap::{Args, Parser, Subcommand, ValueEnum};
use pqfold::{Access, Options, Project};

/// Runs Power Query M: folds what it can into SQL, evaluates the rest locally, and writes tables and files.
#[derive(Parser)]
#[command(name = "pqfold", version)]
#[command(after_help = examples!("init --example orders", "explain orders", "refresh orders", "run -e 'List.Sum({1..100})'"))]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Subcommand)]
pub enum Command {
    /// Evaluate a query and print it. Never writes a destination
    Run(Run),
    /// Show where each step runs, why it did not fold, and the SQL with its values
    Explain(crate::explain::Explain),
    #[command(flatten)]
    Write(crate::refresh::Command),
    /// Run a Data Factory pipeline
    Pipeline(crate::pipeline::Arguments),
    /// Run a T-SQL script on a mapped database or lakehouse, as a pipeline would
    Sql(crate::sql::Sql),
    /// Run query tests and folding tests
    Test(crate::test::Test),
    /// Find syntax errors, unknown names and wrong argument counts, without evaluating or connecting
    Check(Check),
    /// Show the queries, their sources and what they depend on, without connecting
    List(crate::list::List),
    /// Write a pqfold.toml that lists every source and destination. Never replaces one
    Init(crate::init::Init),
    /// Type M and see its values, with history and completion
    Repl(crate::repl::Repl),
    /// Show the reference for a function or a namespace, or all of it as Markdown
    #[command(after_help = examples!("doc Table.Group", "doc Text"))]
    Doc {
        /// Such as Table.Group, or Text
        name: Option<String>,
    },
    /// Print a script that completes commands and options in a shell
    #[command(after_help = examples!(
        "completions bash > ~/.local/share/bash-completion/completions/pqfold",
        "completions fish > ~/.config/fish/completions/pqfold.fish",
        "completions powershell >> $PROFILE",
    ))]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Input {
    /// A .pq or .m file, a folder of them, an export (X.Dataflow, .pqt, .xlsx, .pbit, .pbip, TMDL, model.bim,
    /// model.json), or - for standard input
    #[arg(required_unless_present = "expression")]
    path: Option<PathBuf>,
    /// Use this M in place of PATH
    #[arg(short, long, value_name = "EXPR", conflicts_with = "path", allow_hyphen_values = true)]
    expression: Option<String>,
    /// The query to use, when there are several
    #[arg(long, value_name = "NAME")]
    pub query: Option<String>,
}

#[derive(Args)]
#[command(after_help = examples!(
    "run -e 'List.Sum({1..100})'",
    "run orders --query Orders -o orders.parquet",
    "run orders --step dbo_Orders",
))]
pub struct Run {
    #[command(flatten)]
    pub input: Input,
    /// Show the value of this step, in place of its query's result
    #[arg(long, value_name = "NAME")]
    pub step: Option<String>,
    /// Only `table` is ever shortened [default: table]
    #[arg(long)]
    pub format: Option<ValueFormat>,
    /// Write to a .csv, .parquet, .json or .xlsx file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
#[command(after_help = examples!("check orders", "check Sales.xlsx Report.pbip --format json"))]
pub struct Check {
    /// Files and exports, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[arg(long, default_value = "text")]
    pub format: ReportFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ValueFormat {
    Table,
    Csv,
    Json,
    M,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ReportFormat {
    #[value(alias = "table")]
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// [default: the nearest pqfold.toml, from PATH upwards]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Give a parameter another value; can be repeated
    #[arg(long = "param", global = true, value_name = "NAME=VALUE", value_parser = parameter)]
    parameters: Vec<(String, String)>,
    /// [default: the config's, else the export's, else en-US]
    #[arg(long, global = true, value_parser = |name: &str| valid(name, Options::culture_named))]
    culture: Option<String>,
    /// An IANA name such as Europe/London [default: the config's, else UTC]
    #[arg(long, global = true, value_parser = |name: &str| valid(name, Options::zone_named))]
    timezone: Option<String>,
    /// Freeze every clock, as in 2026-06-10T12:20:00Z
    #[arg(long, global = true, value_name = "TIME", value_parser = instant)]
    now: Option<DateTime<Utc>>,
    /// Spill sorts, groupings and joins to disk past this, as in 512MB [default: half the machine's memory]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    memory_limit: Option<usize>,
    /// Fail an evaluation or a refresh that takes longer, as in 90s or 10m
    #[arg(long, global = true, value_name = "TIME", value_parser = humantime::parse_duration)]
    time_limit: Option<Duration>,
    /// Send no step to a source
    #[arg(long, global = true)]
    no_fold: bool,
}

impl From<Shared> for Options {
    fn from(shared: Shared) -> Self {
        let Shared { config, parameters, culture, timezone, now, memory_limit, time_limit, no_fold } = shared;
        Self {
            config,
            parameters,
            culture,
            timezone,
            now,
            memory_limit,
            no_fold,
            time_limit,
            access: Access::all(),
            ..Self::default()
        }
    }
}

impl Input {
    pub fn open(&self, options: Options) -> pqfold::Result<Project> {
        match (&self.expression, &self.path) {
            (None, Some(path)) if path != "-" => Project::open(path, options),
            (Some(expression), _) => Project::from_text("Query", expression, options),
            (None, _) => Project::from_text("Query", std::io::read_to_string(std::io::stdin())?, options),
        }
    }
}

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write NAME=VALUE")
}

fn valid<T>(name: &str, find: fn(&str) -> pqfold::Result<T>) -> Result<String, String> {
    find(name).map(|_| name.into()).map_err(|error| error.hint().unwrap_or_default())
}

fn instant(text: &str) -> Result<DateTime<Utc>, &'static str> {
    text.parse().map_err(|_| "write a date, a time and an offset, as in 2026-06-10T12:20:00Z")
}

fn size(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_uppercase();
    let power =
        ["", "K", "M", "G", "T"].iter().position(|&prefix| prefix == unit.trim_end_matches('B').trim_end_matches('I'));
    let bytes = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(number, power)| (number * 1024_f64.powi(power as i32)) as usize);
    bytes.filter(|&bytes| bytes >= 1 << 20).ok_or("write a size of at least 1MB, as in 512MB or 2GB")
}
