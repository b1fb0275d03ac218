//! The M functions that reach a database.

use pqfold_eval::table::Row;
use pqfold_eval::{Context, Error, Lazy, Record, Result, Table, Text, Value, m_fn};

use super::native;
use super::navigation::{Flavor, Listing, navigate_as, navigation_table, with_rows_for_key};
use super::options::Options;
use crate::Host;

/// Lists the tables and views of the database that `pqfold.toml` maps `server/database` to, or with the option
/// `Query` gives that statement's rows. The other options are `CommandTimeout`, `ConnectionTimeout`,
/// `CreateNavigationProperties` and `HierarchicalNavigation`.
#[m_fn("Sql.Database(server as text, database as text, optional options as nullable record) as table")]
fn database(cx: &Context, server: &str, database: &str, options: Option<&Record>) -> Result<Value> {
    open(cx, Flavor::SqlServer, server, database, Options::read("Sql.Database", options)?)
}

/// As `Sql.Database`, with `public` for the default schema.
#[m_fn("PostgreSQL.Database(server as text, database as text, optional options as nullable record) as table")]
fn postgres_database(cx: &Context, server: &str, database: &str, options: Option<&Record>) -> Result<Value> {
    open(cx, Flavor::Postgres, server, database, Options::read("PostgreSQL.Database", options)?)
}

fn open(cx: &Context, flavor: Flavor, server: &str, database: &str, options: Options) -> Result<Value> {
    let host = Host::of(cx)?;
    let connection = host.mapped(server, database, if flavor == Flavor::Postgres { "postgres" } else { "mssql" })?;
    navigate_as(cx, flavor, &format!("{server}/{database}"), connection, options)
}

/// Lists the databases of `server` that `pqfold.toml` maps. It takes the options of `Sql.Database` but `Query`.
#[m_fn("Sql.Databases(server as text, optional options as nullable record) as table")]
fn databases(cx: &Context, server: &Text, options: Option<&Record>) -> Result<Value> {
    const COLUMNS: &[&str] = &["Name", "Data", "Kind"];
    let options = Options::read("Sql.Databases", options)?;
    if options.query.is_some() {
        return Err(Error::expression("Sql.Databases does not take the option 'Query'.")
            .with_hint("use Sql.Database, which names the database to run it in"));
    }
    let rows = {
        let (cx, server, options) = (cx.clone(), server.clone(), options.clone());
        move |only: Option<Text>| -> Result<Vec<Row>> {
            let names = only.map_or_else(|| database_names(&*Host::of(&cx)?, &server, &options), |name| Ok(vec![name]));
            let row = |name: Text| {
                let (cx, server, database, options) = (cx.clone(), server.clone(), name.clone(), options.clone());
                let data = Lazy::new(move || open(&cx, Flavor::SqlServer, &server, &database, options.clone()));
                vec![name.into(), data, "Database".into()]
            };
            Ok(names?.into_iter().map(row).collect())
        }
    };
    let table = {
        let cx = cx.clone();
        move |only: Option<Text>| {
            let rows = rows.clone();
            navigation_table(&cx, COLUMNS, &["Name"], None, move || rows(only.clone()))
        }
    };
    Ok(with_rows_for_key(table(None)?, "Name", move |name| table(Some(name))))
}

fn database_names(host: &Host, server: &str, options: &Options) -> Result<Vec<Text>> {
    let of_server = |mapped: &str| {
        let (its_server, database) = mapped.split_once('/')?;
        (its_server.to_lowercase() == server.to_lowercase()).then(|| Text::from(database))
    };
    let mut names: Vec<Text> = host.connections.sql.iter().filter_map(|(mapped, _)| of_server(mapped)).collect();
    if names.is_empty() || host.mapping(server).is_some() {
        let connection = host.mapped(server, "DATABASE", "mssql")?;
        let first = if connection.usual_schema() == "dbo" { "master" } else { "postgres" };
        names.extend(host.database(&format!("{server}/{first}"), connection, options.timeouts)?.databases()?);
    }
    names.sort_by_cached_key(|name| name.to_lowercase());
    names.dedup_by_key(|name| name.to_lowercase());
    Ok(names)
}

/// Runs `query` in the database that `target` lists, and gives its first result. It cannot change the database.
/// `parameters` is a record for `@name`, or a list for `?`, `$1` or `@P1`. With the option `EnableFolding`, later
/// steps fold over it.
#[m_fn(
    "Value.NativeQuery(target as any, query as text, optional parameters as any, optional options as nullable record) as any",
    outward
)]
fn native_query(
    cx: &Context,
    target: &Value,
    query: &str,
    parameters: &Value,
    options: Option<&Record>,
) -> Result<Table> {
    let Some(listing) = target.as_table().ok().and_then(Listing::of) else {
        return Err(Error::expression("Native queries aren't supported by this value.")
            .with_hint("pass the database itself, as Sql.Database or PostgreSQL.Database gives it"));
    };
    let folds = options.map(|options| options.option("EnableFolding")).transpose()?.flatten();
    native::query(cx, listing.driver(cx)?, query, parameters, folds.map_or(Ok(false), |folds| folds.as_logical())?)
}
