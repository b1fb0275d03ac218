//! T-SQL, and whole tables.

use pqfold_connectors::delta;
use pqfold_connectors::sql::script;
use pqfold_eval::{Result, Value};

use super::{Name, Parameter, Rows, Store, Visit, Wanted};
use crate::config::pipeline::Place;

/// T-SQL, in batches between lines of `GO`. A SQL Server gets it as it is written. SQLite and lakehouses run a subset.
#[derive(Clone, Copy)]
pub struct Script<'a> {
    /// The statements.
    pub text: &'a str,
    /// Variables that the statements can use. They are never put into the text.
    pub parameters: &'a [Parameter],
    /// How much of its results will be read.
    pub wanted: Wanted,
}

/// What a script gave.
pub struct Ran {
    /// Each can be read once.
    pub results: Vec<Rows>,
    /// How many rows it changed. SQL Server tells that only of each batch's last statement.
    pub rows_affected: usize,
    /// The last values of its output parameters.
    pub outputs: Vec<(String, Value)>,
}

impl Visit {
    /// Runs a script, which may change the database.
    pub fn run(&self, store: &Store, script: Script) -> Result<Ran> {
        let mut kept = Ran { results: Vec::new(), rows_affected: 0, outputs: Vec::new() };
        self.answer(store, script, None, &mut |ran| {
            kept = ran;
            Ok(String::new())
        })?;
        Ok(kept)
    }

    /// Runs a script, and gives what `answer` makes of its results. SQLite commits that with the script's changes, and
    /// gives it again for the same `id` without running anything. Other databases run the script each time.
    pub fn run_once(
        &self,
        store: &Store,
        script: Script,
        id: &str,
        mut answer: impl FnMut(Ran) -> Result<String>,
    ) -> Result<String> {
        self.answer(store, script, Some(id), &mut answer)
    }

    fn answer(
        &self,
        store: &Store,
        Script { text, parameters, wanted }: Script,
        id: Option<&str>,
        answer: &mut dyn FnMut(Ran) -> Result<String>,
    ) -> Result<String> {
        let script = script::Script { text, parameters, wanted, id, go_on: self.go_on.clone() };
        let answer = &mut |script::Ran { results, rows_affected, outputs }| {
            answer(Ran { results: results.into_iter().map(Rows).collect(), rows_affected, outputs })
        };
        match &store.place {
            Place::Database(connection) => script.run(self.cx(), &store.name, connection, answer),
            _ => store.lakehouse()?.run(self.cx(), &store.name, &script, answer),
        }
    }

    /// A table or a view of a database, or a Delta table of a lakehouse, found in any letter case. If there is none,
    /// the error's reason is `DataSource.NotFound`.
    pub fn table(&self, store: &Store, name: &Name) -> Result<Rows> {
        Ok(Rows(match &store.place {
            Place::Database(connection) => script::read_table(self.cx(), &store.name, connection, name)?,
            _ => delta::read(self.cx(), &store.lakehouse()?.table(self.cx(), name.schema.as_deref(), &name.name)?)?,
        }))
    }
}
