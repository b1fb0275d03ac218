//! The SQL connectors.

/// Runs a test that takes a [`Database`] on each kind of them.
macro_rules! on_each_database {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::databases::Database;

            #[test]
            fn sqlite() {
                super::$test(Database::sqlite());
            }

            #[test]
            fn postgres() {
                super::$test(Database::postgres());
            }

            #[test]
            #[ignore = "needs a SQL Server"]
            fn sql_server() {
                super::$test(Database::sql_server());
            }
        }
    )*};
}

mod large;
mod logins;
mod native;
mod navigation;
mod order;
mod postgres;
mod types;
mod writing;

use serde_json::Value as Json;

use crate::support::{AnySqlServer, Folder, Postgres, Ran};

/// A project in which `Sql.Database("s", "d")` is an empty database.
pub struct Database {
    job: Folder,
    server: Server,
}

enum Server {
    Sqlite,
    Postgres(Postgres),
    Any(AnySqlServer),
}

impl Database {
    fn sqlite() -> Self {
        let database = Self::new("url = \"sqlite:d.db\"\n", Server::Sqlite);
        database.job.write("d.db", "");
        database
    }

    fn postgres() -> Self {
        let server = Postgres::start();
        Self::new(&server.keys(), Server::Postgres(server))
    }

    fn sql_server() -> Self {
        let server = AnySqlServer::connect();
        Self::new(&server.keys(), Server::Any(server))
    }

    fn new(keys: &str, server: Server) -> Self {
        let job = Folder::new();
        job.write("pqfold.toml", format!("[sql.\"s/d\"]\n{keys}"));
        Self { job, server }
    }

    #[track_caller]
    fn sql(&self, script: &str) -> &Self {
        match &self.server {
            Server::Sqlite => self.job.sql("d.db", script),
            Server::Postgres(server) => drop(server.sql(script)),
            Server::Any(server) => server.sql(script),
        }
        self
    }

    fn pick<T>(&self, sqlite: T, postgres: T, sql_server: T) -> T {
        match self.server {
            Server::Sqlite => sqlite,
            Server::Postgres(_) => postgres,
            Server::Any(_) => sql_server,
        }
    }

    /// In `expression`, `db` is the database, and `table(name)` one of its tables.
    fn script(expression: &str) -> String {
        let table = "(name) => db{[Schema = \"dbo\", Item = name]}[Data]";
        format!("let db = Sql.Database(\"s\", \"d\"), table = {table} in {expression}")
    }

    fn run(&self, expression: &str, format: &str) -> Ran {
        self.job.pqfold(&["run", "-e", &Self::script(expression), "--format", format])
    }

    #[track_caller]
    fn json(&self, expression: &str) -> Json {
        self.run(expression, "json").json()
    }

    #[track_caller]
    fn m(&self, expression: &str) -> String {
        self.run(expression, "m").success().trim_end().into()
    }

    #[track_caller]
    fn fails(&self, expression: &str, parts: &[&str]) {
        self.run(expression, "json").fails_with(parts);
    }
}
