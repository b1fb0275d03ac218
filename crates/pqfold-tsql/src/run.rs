//! Runs statements one after another, with their variables, conditions and procedures.

use std::collections::HashMap;

use pqfold_eval::column::{Batch, Batches};
use pqfold_eval::limits::deep;
use pqfold_eval::{DateTime, Error, Result, Value};
use sqlparser::ast::{self, Expr};

use crate::name::same;
use crate::parse::{Argument, Change, Procedure, Statement, Variable, parse, parse_parameters};
use crate::translate::{Translator, into_table};
use crate::{Backend, Engine, Name, Output, Ty, batches, fault, scalar};

/// As in SQL Server.
const DEEPEST_CALL: usize = 32;

pub struct Script(Vec<Vec<Statement>>);

/// A variable that a script is given.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Without its `@`.
    pub name: String,
    pub ty: Ty,
    pub value: Value,
    /// Whether its last value is wanted.
    pub is_output: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub results: Vec<ResultSet>,
    pub rows_affected: usize,
    pub outputs: Vec<(String, Value)>,
}

pub struct ResultSet {
    pub columns: Vec<Output>,
    pub rows: Batches,
}

/// By name in lower case, with the `@`.
pub(crate) type Variables = HashMap<String, (Ty, Value)>;

/// What a script's functions and variables read.
pub(crate) struct State {
    pub variables: Variables,
    pub now: DateTime,
    pub row_count: usize,
    pub transactions: usize,
    pub caught: Option<Error>,
}

enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Script {
    /// Reads every batch, so that none runs if one is at fault.
    pub fn parse(text: &str) -> Result<Self> {
        let batches = batches(text);
        let read = |(at, batch): (usize, &&str)| {
            parse(batch).map_err(|error| match batches.len() {
                1 => error,
                _ => error.with_note(format_args!("in batch {}, whose lines count from 1", at + 1)),
            })
        };
        batches.iter().enumerate().map(read).collect::<Result<_>>().map(Self)
    }

    pub fn may_write(&self) -> bool {
        self.0.iter().flatten().any(may_write)
    }

    /// The first error ends it. What it has done by then stays, unless it is in a transaction of the script's.
    pub fn run(&self, backend: &mut dyn Backend, parameters: &[Parameter], now: DateTime) -> Result<Outcome> {
        let given = |it: &Parameter| Ok((format!("@{}", it.name.to_lowercase()), (it.ty, it.ty.convert(&it.value)?)));
        let state = State {
            variables: parameters.iter().map(given).collect::<Result<_>>()?,
            now,
            row_count: 0,
            transactions: 0,
            caught: None,
        };
        let streams = self.0.iter().flatten().count() == 1 && !self.may_write();
        let mut run = Run { backend, state, outcome: Outcome::default(), depth: 0, streams };
        let is_given = |name: &str| parameters.iter().any(|given| same(&given.name, &name[1..]));
        let done = self.0.iter().try_for_each(|batch| {
            run.state.variables.retain(|name, _| is_given(name));
            run.block(batch).map(drop)
        });
        let is_left_open = run.state.transactions > 0;
        done.and(if is_left_open { run.statement(&Statement::Rollback).map(drop) } else { Ok(()) })?;
        if is_left_open {
            return Err(fault("The script left a transaction open, and it was rolled back.").with_hint("add COMMIT"));
        }
        let output = |it: &Parameter| Ok((it.name.clone(), run.state.variable(&format!("@{}", it.name))?.1));
        let outputs = parameters.iter().filter(|it| it.is_output).map(output).collect::<Result<_>>()?;
        Ok(Outcome { outputs, ..run.outcome })
    }
}

fn may_write(statement: &Statement) -> bool {
    use Statement::*;
    match statement {
        Select(query) => into_table(query).is_some(),
        If(_, then, otherwise) => may_write(then) || otherwise.as_deref().is_some_and(may_write),
        While(_, body) => may_write(body),
        Block(statements) => statements.iter().any(may_write),
        Try(tried, handler) => tried.iter().chain(handler).any(may_write),
        Declare(_) | Set(..) | Throw(_) | Raise(_) | Return(_) | Use(_) | Break | Continue => false,
        _ => true,
    }
}

impl State {
    pub fn variable(&self, name: &str) -> Result<(Ty, Value)> {
        let found = self.variables.get(&name.to_lowercase()).cloned();
        found.ok_or_else(|| fault(format_args!("Must declare the scalar variable \"{name}\".")))
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let (ty, _) = self.variable(name)?;
        self.variables.insert(name.to_lowercase(), (ty, scalar::cast(value, Ty::Any, ty, None)?));
        Ok(())
    }
}

struct Run<'a> {
    backend: &'a mut dyn Backend,
    state: State,
    outcome: Outcome,
    depth: usize,
    streams: bool,
}

impl Run<'_> {
    fn translator(&mut self) -> Translator<'_> {
        Translator::new(self.backend, &self.state)
    }

    fn value(&mut self, expr: &Expr) -> Result<Value> {
        self.translator().value(expr)
    }

    fn text(&mut self, expr: &Expr) -> Result<String> {
        Ok(Ty::Any.text(&self.value(expr)?).unwrap_or_default())
    }

    fn block(&mut self, statements: &[Statement]) -> Result<Flow> {
        for statement in statements {
            match deep(|| self.statement(statement))? {
                Flow::Next => {}
                other => return Ok(other),
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, statement: &Statement) -> Result<Flow> {
        self.backend.go_on()?;
        let writes = may_write(statement)
            && !matches!(
                statement,
                Statement::If(..) | Statement::While(..) | Statement::Block(_) | Statement::Try(..)
            );
        if writes && self.backend.engine() == Engine::DataFusion {
            return Err(fault("A lakehouse's tables can only be read with SQL, as in Fabric.")
                .with_hint("a Copy activity, a dataflow or a notebook writes them"));
        }
        match statement {
            Statement::Select(query) => self.select(query)?,
            Statement::Change(change) => self.change(change)?,
            Statement::Declare(variables) => variables.iter().try_for_each(|variable| self.declare(variable))?,
            Statement::Set(name, expr) => {
                let value = self.value(expr)?;
                self.state.set(name, &value)?;
            }
            Statement::If(condition, then, otherwise) => {
                let chosen = if self.translator().holds(condition)? { Some(then) } else { otherwise.as_ref() };
                return chosen.map_or(Ok(Flow::Next), |chosen| self.statement(chosen));
            }
            Statement::While(condition, body) => {
                self.streams = false;
                while self.translator().holds(condition)? {
                    match self.statement(body)? {
                        Flow::Break => break,
                        Flow::Next | Flow::Continue => {}
                        returned => return Ok(returned),
                    }
                }
            }
            Statement::Block(statements) => {
                self.streams &= statements.len() == 1;
                return self.block(statements);
            }
            Statement::Try(tried, handler) => {
                self.streams = false;
                return self.block(tried).or_else(|error| {
                    let outer = self.state.caught.replace(if error.is_fatal() { return Err(error) } else { error });
                    let flow = self.block(handler);
                    self.state.caught = outer;
                    flow
                });
            }
            Statement::Exec { result, name, arguments } => {
                let returned = self.exec(name, arguments)?;
                result.iter().try_for_each(|variable| self.state.set(variable, &returned))?;
            }
            Statement::ExecText(text) => self.exec_text(text)?,
            Statement::CreateProcedure(procedure) => self.create_procedure(procedure)?,
            Statement::DropProcedures { names, if_exists } => {
                for name in names {
                    if !if_exists {
                        self.procedure(name)?;
                    }
                    self.backend.set_procedure(name, None)?;
                }
            }
            Statement::Throw(Some(message)) => return Err(fault(self.text(message)?)),
            Statement::Throw(None) => {
                return Err(self.state.caught.clone().unwrap_or_else(|| fault("THROW alone belongs in a CATCH.")));
            }
            Statement::Raise(parts) => self.raise(parts)?,
            Statement::Return(value) => {
                return Ok(Flow::Return(value.as_ref().map_or(Ok(0.into()), |value| self.value(value))?));
            }
            Statement::Use(database) if same(database, self.backend.database()) => {}
            // SQLite takes a name that is no other database's for its own.
            Statement::Use(database) if self.backend.engine() == Engine::Sqlite => {
                _ = self.backend.objects(Some(database))?
            }
            Statement::Use(database) => return Err(crate::unsupported(format_args!("USE {database}"))),
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
            Statement::Begin | Statement::Commit | Statement::Rollback => self.transact(statement)?,
        }
        Ok(Flow::Next)
    }

    fn declare(&mut self, Variable { name, ty, value }: &Variable) -> Result<()> {
        self.state.variables.entry(name.to_lowercase()).or_insert((*ty, Value::Null));
        let value = value.as_ref().map(|value| self.value(value)).transpose()?;
        value.map_or(Ok(()), |value| self.state.set(name, &value))
    }

    fn select(&mut self, query: &ast::Query) -> Result<()> {
        if let Some(table) = into_table(query) {
            let count = self.translator().select_into(&Name::of(table)?, query)?;
            self.changed(count);
            return Ok(());
        }
        let query = self.translator().finished(query)?;
        let columns = query.columns.clone();
        let assigns = columns.iter().any(|column| column.name.starts_with('@'));
        let mut rows = self.backend.query(query, self.streams && !assigns)?;
        if assigns || !self.streams {
            let batches: Vec<Batch> = rows.collect::<Result<_>>()?;
            self.state.row_count = batches.iter().map(|batch| batch.rows).sum();
            if assigns {
                let last = batches.iter().rfind(|batch| batch.rows > 0).map(|batch| batch.row(batch.rows - 1));
                let mut cells = columns.iter().zip(last.unwrap_or_default());
                return cells.try_for_each(|(column, cell)| self.state.set(&column.name, &cell.into_value()?));
            }
            rows = Box::new(batches.into_iter().map(Ok));
        }
        self.outcome.results.push(ResultSet { columns, rows });
        Ok(())
    }

    /// A change can take several of SQLite's statements, and happens whole or not at all.
    fn change(&mut self, change: &Change) -> Result<()> {
        self.backend.execute("SAVEPOINT change", &[])?;
        let count = self.translator().change(change);
        let undone = if count.is_err() { self.backend.execute("ROLLBACK TO change", &[]) } else { Ok(0) };
        let released = undone.and_then(|_| self.backend.execute("RELEASE change", &[]));
        self.changed(count?);
        released.map(drop)
    }

    fn changed(&mut self, count: usize) {
        self.state.row_count = count;
        self.outcome.rows_affected += count;
    }

    /// The script as a whole may be in a transaction already, so its own are savepoints.
    fn transact(&mut self, statement: &Statement) -> Result<()> {
        let (open, sql): (usize, &[&str]) = match (statement, self.state.transactions) {
            (Statement::Begin, 0) => (1, &["SAVEPOINT script"]),
            (Statement::Begin, open) => (open + 1, &[]),
            (_, 0) => return Err(fault("COMMIT or ROLLBACK has no corresponding BEGIN TRANSACTION.")),
            (Statement::Commit, 1) => (0, &["RELEASE script"]),
            (Statement::Commit, open) => (open - 1, &[]),
            _ => (0, &["ROLLBACK TO script", "RELEASE script"]),
        };
        self.state.transactions = open;
        sql.iter().try_for_each(|sql| self.backend.execute(sql, &[]).map(drop))
    }

    /// A severity of 10 or less is only a message.
    fn raise(&mut self, parts: &[Expr]) -> Result<()> {
        let parts = parts.iter().map(|part| self.text(part)).collect::<Result<Vec<_>>>()?;
        let fill = |message: String, value: &String| message.replacen("%s", value, 1);
        let message = parts.iter().skip(3).fold(parts[0].replace("%d", "%s"), fill);
        match parts.get(1).and_then(|severity| severity.parse::<i64>().ok()) {
            Some(..=10) => Ok(()),
            _ => Err(fault(message)),
        }
    }

    fn create_procedure(&mut self, Procedure { name, may_exist, must_exist, text, .. }: &Procedure) -> Result<()> {
        if *must_exist {
            self.procedure(name)?;
        } else if !may_exist && self.backend.procedure(name)?.is_some() {
            return Err(fault(format_args!("There is already a procedure named {name}."))
                .with_hint("CREATE OR ALTER PROCEDURE replaces it"));
        }
        self.backend.set_procedure(name, Some(text))
    }

    fn procedure(&mut self, name: &Name) -> Result<Procedure> {
        match self.backend.procedure(name)?.map(|text| parse(&text)).transpose()?.and_then(|mut all| all.pop()) {
            Some(Statement::CreateProcedure(procedure)) => Ok(procedure),
            _ => Err(fault(format_args!("Could not find stored procedure {name}."))
                .with_hint("`pqfold sql CONNECTION script.sql` runs a script that creates it")),
        }
    }

    /// Runs statements that see none of the caller's variables, and gives their own back.
    fn nested(&mut self, variables: Variables, statements: &[Statement]) -> Result<(Flow, Variables)> {
        if self.depth == DEEPEST_CALL {
            return Err(fault(format_args!("Procedures are nested more than {DEEPEST_CALL} deep.")).fatal());
        }
        let outer = std::mem::replace(&mut self.state.variables, variables);
        self.depth += 1;
        let flow = self.block(statements);
        self.depth -= 1;
        let own = std::mem::replace(&mut self.state.variables, outer);
        Ok((flow?, own))
    }

    fn exec_text(&mut self, text: &Expr) -> Result<()> {
        let statements = parse(&self.text(text)?)?;
        self.nested(Variables::new(), &statements).map(drop)
    }

    fn exec(&mut self, name: &Name, arguments: &[Argument]) -> Result<Value> {
        let (parameters, body, arguments) = if same(&name.name, "sp_executesql") {
            let mut text = |at: usize| {
                arguments.get(at).and_then(|it| it.value.as_ref()).map_or(Ok(String::new()), |it| self.text(it))
            };
            (parse_parameters(&text(1)?)?, parse(&text(0)?)?, arguments.get(2..).unwrap_or_default())
        } else {
            let Procedure { parameters, body, .. } = self.procedure(name)?;
            (parameters, body, arguments)
        };
        let mut given: Vec<Option<&Argument>> = vec![None; parameters.len()];
        for (at, argument) in arguments.iter().enumerate() {
            let named = |wanted: &String| parameters.iter().position(|own| same(&own.name, wanted));
            let slot = argument.name.as_ref().map_or(Some(at), named).and_then(|at| given.get_mut(at));
            *slot.filter(|slot| slot.is_none()).ok_or_else(|| {
                let which = argument.name.clone().unwrap_or_else(|| format!("number {}", at + 1));
                fault(format_args!("The procedure {name} has no parameter {which}, or is given it twice."))
            })? = Some(argument);
        }
        let mut variables = Variables::new();
        for (Variable { name: own, ty, value: default }, given) in parameters.iter().zip(&given) {
            let expr = given.and_then(|given| given.value.as_ref()).or(default.as_ref()).ok_or_else(|| {
                fault(format_args!("The procedure {name} expects the parameter '{own}', which was not supplied."))
            })?;
            variables.insert(own.to_lowercase(), (*ty, scalar::cast(&self.value(expr)?, Ty::Any, *ty, None)?));
        }
        let (flow, variables) =
            self.nested(variables, &body).map_err(|error| error.with_note(format_args!("in the procedure {name}")))?;
        for (own, given) in parameters.iter().zip(given) {
            if let Some(Argument { value: Some(Expr::Identifier(variable)), is_output: true, .. }) = given {
                self.state.set(&variable.value, &variables[&own.name.to_lowercase()].1)?;
            }
        }
        Ok(if let Flow::Return(value) = flow { value } else { 0.into() })
    }
}
