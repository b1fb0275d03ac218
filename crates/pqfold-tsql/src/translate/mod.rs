//! Types a statement, and spells it in an engine's SQL. No name of the script's is left in it but those of SQLite's
//! own tables and columns, and text is only ever a literal.

mod catalog;
mod change;
mod expr;
mod functions;
mod query;

use std::sync::Arc;

use pqfold_eval::{Number, Result, Value};
use sqlparser::ast::{self, Expr};

pub use query::into_table;

use crate::run::State;
use crate::{Backend, Call, Engine, Output, Query, Ty};

/// An expression in the engine's SQL.
#[derive(Clone)]
struct Typed {
    sql: String,
    ty: Ty,
    constant: Option<Value>,
    /// For a column of a SQLite table, the SQL that gives it as it is stored.
    stored: Option<String>,
}

impl Typed {
    fn new(sql: String, ty: Ty) -> Self {
        Self { sql, ty, constant: None, stored: None }
    }
}

/// A SELECT.
#[derive(Clone)]
struct Relation {
    sql: String,
    /// Its columns are called this, with their numbers. DataFusion confuses a result's name with the same in a table.
    stem: String,
    columns: Vec<Output>,
}

/// A table of a FROM, under the name that the script has for it.
#[derive(Clone)]
struct Source {
    name: String,
    /// Its name in the engine's SQL.
    alias: String,
    columns: Vec<(String, Typed)>,
}

pub struct Translator<'a> {
    backend: &'a mut dyn Backend,
    state: &'a State,
    /// Each with what tells it from the others. An engine must see that GROUP BY and SELECT make the same call.
    calls: Vec<(String, Call)>,
    /// The innermost query's is the last.
    scopes: Vec<Vec<Source>>,
    common_tables: Vec<(String, Relation)>,
    aliases: usize,
    depth: usize,
    /// SQL Server's default collation does, and that of a lakehouse does not.
    ignores_case: bool,
}

impl<'a> Translator<'a> {
    pub fn new(backend: &'a mut dyn Backend, state: &'a State) -> Self {
        let (ignores_case, (calls, scopes, common_tables)) = (backend.engine() == Engine::Sqlite, Default::default());
        Self { backend, state, calls, scopes, common_tables, aliases: 0, depth: 0, ignores_case }
    }

    pub fn finished(&mut self, query: &ast::Query) -> Result<Query> {
        let Relation { sql, columns, .. } = self.query(query, true)?;
        Ok(Query { sql, calls: self.calls(), columns })
    }

    pub fn value(&mut self, expr: &Expr) -> Result<Value> {
        let typed = self.expr(expr)?;
        self.evaluated(typed)
    }

    pub fn holds(&mut self, condition: &Expr) -> Result<bool> {
        let sql = format!("CASE WHEN {} THEN 1 ELSE 0 END", self.condition(condition)?);
        self.evaluated(Typed::new(sql, Ty::Bit))?.as_logical()
    }

    fn evaluated(&mut self, Typed { sql, ty, constant, .. }: Typed) -> Result<Value> {
        if let Some(value) = constant {
            return Ok(value);
        }
        Ok(self.column_of(format!("SELECT {sql}"), ty)?.pop().unwrap_or_default())
    }

    /// Runs a query that has one column.
    fn column_of(&mut self, sql: String, ty: Ty) -> Result<Vec<Value>> {
        let query =
            Query { sql, calls: self.calls(), columns: vec![Output { name: String::new(), ty, is_stored: false }] };
        pqfold_eval::column::rows_of_batches(self.backend.query(query, false)?).map(|row| row?[0].get()).collect()
    }

    fn calls(&self) -> Vec<Call> {
        self.calls.iter().map(|(_, call)| call.clone()).collect()
    }

    fn is_sqlite(&self) -> bool {
        self.backend.engine() == Engine::Sqlite
    }

    fn alias(&mut self) -> String {
        self.aliases += 1;
        format!("t{}", self.aliases)
    }

    fn constant(&self, value: impl Into<Value>, ty: Ty) -> Typed {
        let value = value.into();
        let sql = match (ty.to_cell(value.clone()), ty) {
            (number @ Value::Number(_), Ty::Decimal(_, scale)) if !self.is_sqlite() => {
                format!("CAST('{}' AS DECIMAL(38, {scale}))", ty.text(&number).unwrap_or_default())
            }
            (Value::Number(Number::Int(whole)), _) => format!("({whole})"),
            (Value::Number(number), _) => format!("({:e})", number.to_f64()),
            // A NUL would end SQLite's statement.
            (Value::Text(text), _) => format!("('{}')", text.replace('\'', "''").replace('\0', "' || char(0) || '")),
            (Value::Binary(binary), _) => format!("X'{}'", hex::encode(binary.bytes().unwrap_or_default())),
            _ => "NULL".into(),
        };
        Typed { sql, ty, constant: Some(value), stored: None }
    }

    /// Calls `body` for each row, or now if the arguments are constants. `key` tells it from other bodies.
    fn call_with_nulls(
        &mut self,
        key: &str,
        arguments: Vec<Typed>,
        result: Ty,
        body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Typed {
        let constants: Option<Vec<Value>> = arguments.iter().map(|argument| argument.constant.clone()).collect();
        // An error counts only if the engine gets that far.
        if let Some(Ok(value)) = constants.filter(|all| !all.is_empty()).map(|constants| body(&constants)) {
            return self.constant(value, result);
        }
        let types: Vec<Ty> = arguments.iter().map(|argument| argument.ty).collect();
        let key = format!("{key} {types:?} {result:?}");
        let at = self.calls.iter().position(|(own, _)| *own == key).unwrap_or_else(|| {
            let on_cells = move |cells: &[Value]| {
                let values = types.iter().zip(cells).map(|(ty, cell)| ty.of_cell(cell.clone()));
                Ok(result.to_cell(body(&values.collect::<Result<Vec<_>>>()?)?))
            };
            self.calls
                .push((key, Call { name: format!("tsql{}", self.calls.len()), result, body: Arc::new(on_cells) }));
            self.calls.len() - 1
        });
        Typed::new(format!("tsql{at}({})", listed(arguments.iter().map(|argument| &argument.sql))), result)
    }

    /// The result is null if an argument is.
    fn call(
        &mut self,
        key: &str,
        arguments: Vec<Typed>,
        result: Ty,
        body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Typed {
        let body =
            move |values: &[Value]| if values.iter().any(Value::is_null) { Ok(Value::Null) } else { body(values) };
        self.call_with_nulls(key, arguments, result, body)
    }
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
