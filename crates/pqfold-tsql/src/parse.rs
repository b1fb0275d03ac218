//! T-SQL's statements. `sqlparser` reads the queries, the expressions and the columns in them.

use pqfold_eval::{Error, Result};
use sqlparser::ast::{BinaryOperator, ColumnDef, Expr, Ident, Query, TableConstraint, TableFactor, TableWithJoins};
use sqlparser::dialect::MsSqlDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use crate::{Name, Ty, fault, unsupported};

const DEEPEST: usize = 64;

pub enum Statement {
    Select(Box<Query>),
    Change(Box<Change>),
    DropProcedures {
        names: Vec<Name>,
        if_exists: bool,
    },
    CreateProcedure(Procedure),
    Declare(Vec<Variable>),
    Set(String, Box<Expr>),
    If(Box<Expr>, Box<Statement>, Option<Box<Statement>>),
    While(Box<Expr>, Box<Statement>),
    Block(Vec<Statement>),
    Try(Vec<Statement>, Vec<Statement>),
    Exec {
        result: Option<String>,
        name: Name,
        arguments: Vec<Argument>,
    },
    ExecText(Box<Expr>),
    /// With no message, the error that was caught.
    Throw(Option<Box<Expr>>),
    /// The message, the severity, the state, and what the message's `%s` stand for.
    Raise(Vec<Expr>),
    Return(Option<Box<Expr>>),
    Use(String),
    Break,
    Continue,
    Begin,
    Commit,
    Rollback,
}

pub enum Change {
    Insert { table: Name, columns: Vec<String>, rows: Box<Query> },
    Update { target: Target, values: Vec<(String, Expr)> },
    Delete(Target),
    Merge { table: Box<TableFactor>, source: Box<TableFactor>, on: Expr, clauses: Vec<Clause> },
    Truncate(Name),
    CreateTable { table: Name, columns: Vec<ColumnDef>, constraints: Vec<TableConstraint> },
    CreateTableAs(Name, Box<Query>),
    DropTables { names: Vec<Name>, if_exists: bool },
}

/// The rows that an UPDATE or a DELETE is for.
pub struct Target {
    /// It may be an alias in `from`.
    pub table: Name,
    pub from: Vec<TableWithJoins>,
    pub filter: Option<Expr>,
}

/// One WHEN of a MERGE.
pub struct Clause {
    pub has_target: bool,
    pub has_source: bool,
    pub condition: Option<Expr>,
    pub action: Action,
}

pub enum Action {
    Insert(Vec<String>, Vec<Expr>),
    Update(Vec<(String, Expr)>),
    Delete,
}

pub struct Procedure {
    pub name: Name,
    pub may_exist: bool,
    pub must_exist: bool,
    pub parameters: Vec<Variable>,
    pub body: Vec<Statement>,
    pub text: String,
}

pub struct Variable {
    /// With its `@`.
    pub name: String,
    pub ty: Ty,
    pub value: Option<Expr>,
}

pub struct Argument {
    pub name: Option<String>,
    /// `None` for DEFAULT.
    pub value: Option<Expr>,
    pub is_output: bool,
}

pub fn parse(batch: &str) -> Result<Vec<Statement>> {
    read(batch, Reader::statements)
}

/// As `sp_executesql` is given them.
pub fn parse_parameters(text: &str) -> Result<Vec<Variable>> {
    read(text, Reader::parameters)
}

fn read<'a, T>(batch: &'a str, all: impl Fn(&mut Reader<'a>) -> Parsed<T>) -> Result<T> {
    let tokens =
        Tokenizer::new(&MsSqlDialect {}, batch).tokenize_with_location().map_err(|error| syntax(error.into()))?;
    let parser = Parser::new(&MsSqlDialect {}).with_tokens_with_locations(prepared(tokens));
    let mut reader = Reader { parser, batch, depth: 0 };
    all(&mut reader).and_then(|read| reader.end().map(|()| read)).map_err(|Stop(error)| error)
}

fn syntax(error: ParserError) -> Error {
    let why = match error {
        ParserError::TokenizerError(why) | ParserError::ParserError(why) => why,
        ParserError::RecursionLimitExceeded => "it is nested too deeply".into(),
    };
    fault(format_args!("Incorrect syntax, or syntax outside the subset that runs in SQLite and in a lakehouse. {why}"))
}

fn is_word(token: &Token, word: &str) -> bool {
    matches!(token, Token::Word(own) if own.quote_style.is_none() && own.value.eq_ignore_ascii_case(word))
}

fn variable_in(token: &Token) -> Option<String> {
    let Token::Word(word) = token else { return None };
    (word.quote_style.is_none() && word.value.starts_with('@')).then(|| word.value.clone())
}

/// T-SQL needs no `;`, so `sqlparser` would take these words for an alias in the statement before them.
fn prepared(mut tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    const STARTS: [&str; 8] = ["BEGIN", "BREAK", "COMMIT", "CONTINUE", "GOTO", "ROLLBACK", "USE", "WAITFOR"];
    const WITHOUT_EFFECT: [&str; 2] = ["CLUSTERED", "NONCLUSTERED"];
    tokens.retain(|it| {
        !matches!(it.token, Token::Whitespace(_)) && !WITHOUT_EFFECT.iter().any(|word| is_word(&it.token, word))
    });
    let (mut prepared, mut at) = (Vec::with_capacity(tokens.len()), 0);
    while let Some(token) = tokens.get(at) {
        if let Some(length) = storage_clause(&tokens[at..]) {
            at += length;
            continue;
        }
        let sets = |next: &TokenWithSpan| variable_in(&next.token).is_some() || is_word(&next.token, "NOCOUNT");
        if STARTS.iter().any(|word| is_word(&token.token, word))
            || is_word(&token.token, "SET") && tokens.get(at + 1).is_some_and(sets)
        {
            prepared.push(TokenWithSpan::new(Token::SemiColon, token.span));
        }
        prepared.push(token.clone());
        at += 1;
    }
    prepared
}

/// The length of a clause that says how a table is stored, as Management Studio writes into its scripts.
fn storage_clause(tokens: &[TokenWithSpan]) -> Option<usize> {
    let token = |at: usize| tokens.get(at).map_or(&Token::EOF, |it| &it.token);
    let is_any = |at: usize, words: &[&str]| words.iter().any(|word| is_word(token(at), word));
    let is_primary = matches!(token(1), Token::Word(word) if word.quote_style.is_some() && word.value == "PRIMARY");
    if is_any(0, &["ON", "TEXTIMAGE_ON"]) && is_primary && *token(2) != Token::Period {
        return Some(2);
    }
    let has_options =
        is_any(0, &["WITH"]) && *token(1) == Token::LParen && is_any(2, &["PAD_INDEX", "STATISTICS_NORECOMPUTE"]);
    has_options.then(|| tokens.iter().position(|it| it.token == Token::RParen).map(|end| end + 1))?
}

struct Stop(Error);

impl From<ParserError> for Stop {
    fn from(error: ParserError) -> Self {
        Self(syntax(error))
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

type Parsed<T> = Result<T, Stop>;

struct Reader<'a> {
    parser: Parser<'a>,
    batch: &'a str,
    depth: usize,
}

impl Reader<'_> {
    fn next(&self) -> &Token {
        &self.parser.peek_token_ref().token
    }

    /// `words` has a blank between any two.
    fn is_at(&self, words: &str) -> bool {
        words.split(' ').enumerate().all(|(at, word)| is_word(&self.parser.peek_nth_token_ref(at).token, word))
    }

    fn eat(&mut self, words: &str) -> bool {
        let is_there = self.is_at(words);
        words.split(' ').filter(|_| is_there).for_each(|_| self.parser.advance_token());
        is_there
    }

    fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.eat(words))
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        Ok(self.parser.expected_ref(what, self.parser.peek_token_ref())?)
    }

    fn expect(&mut self, words: &str) -> Parsed<()> {
        if self.eat(words) { Ok(()) } else { self.expected(words) }
    }

    fn end(&self) -> Parsed<()> {
        if *self.next() == Token::EOF { Ok(()) } else { self.expected("a statement") }
    }

    fn skip_semicolons(&mut self) {
        while self.parser.consume_token(&Token::SemiColon) {}
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.parser.consume_token(&Token::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn enclosed<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.parser.expect_token(&Token::LParen)?;
        let items = self.list(item)?;
        Ok(self.parser.expect_token(&Token::RParen).map(|_| items)?)
    }

    fn expr(&mut self) -> Parsed<Expr> {
        Ok(self.parser.parse_expr()?)
    }

    fn expr_after(&mut self, words: &str) -> Parsed<Option<Expr>> {
        self.eat(words).then(|| self.expr()).transpose()
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.is_at("TOP") || variable_in(self.next()).is_some() {
            return self.refuse(&format!("{} in the place of a name", self.next()));
        }
        Ok(Name::of(&self.parser.parse_object_name(false)?)?)
    }

    fn variable(&mut self) -> Parsed<String> {
        let name = variable_in(self.next()).map_or_else(|| self.expected("a variable"), Ok)?;
        self.parser.advance_token();
        Ok(name)
    }

    /// Whether a value comes next, and not another statement.
    fn is_at_value(&self) -> bool {
        match self.next() {
            Token::Word(_) => variable_in(self.next()).is_some() || self.is_at("NULL") || self.is_at("DEFAULT"),
            other => !matches!(other, Token::EOF | Token::SemiColon),
        }
    }

    fn refuse<T>(&self, what: &str) -> Parsed<T> {
        Err(unsupported(format_args!("{what}, on line {},", self.parser.peek_token_ref().span.start.line)).into())
    }

    /// Up to an END, or to the end of the batch.
    fn statements(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            self.skip_semicolons();
            if *self.next() == Token::EOF || self.is_at("END") {
                return Ok(statements);
            }
            statements.push(self.statement()?);
        }
    }

    fn until(&mut self, end: &str) -> Parsed<Vec<Statement>> {
        let statements = self.statements()?;
        self.expect(end).map(|()| statements)
    }

    fn statement(&mut self) -> Parsed<Statement> {
        if self.depth == DEEPEST {
            return Err(ParserError::RecursionLimitExceeded.into());
        }
        self.skip_semicolons();
        self.depth += 1;
        let statement = match self.change()? {
            Some(change) => Statement::Change(Box::new(change)),
            None => self.other()?,
        };
        self.depth -= 1;
        Ok(statement)
    }

    fn other(&mut self) -> Parsed<Statement> {
        const TRANSACTION: [&str; 3] = ["TRANSACTION", "TRAN", "WORK"];
        let nothing = Statement::Block(Vec::new());
        Ok(if self.is_at("SELECT") || self.is_at("WITH") || *self.next() == Token::LParen {
            Statement::Select(self.parser.parse_query()?)
        } else if self.eat("IF") {
            let (condition, then) = (self.expr()?, self.statement()?);
            self.skip_semicolons();
            let otherwise = self.eat("ELSE").then(|| self.statement()).transpose()?;
            Statement::If(condition.into(), then.into(), otherwise.map(Box::new))
        } else if self.eat("WHILE") {
            Statement::While(self.expr()?.into(), self.statement()?.into())
        } else if self.eat("BEGIN TRY") {
            let tried = self.until("END TRY")?;
            self.skip_semicolons();
            self.expect("BEGIN CATCH")?;
            Statement::Try(tried, self.until("END CATCH")?)
        } else if self.eat("BEGIN") {
            if self.eat_any(&TRANSACTION) { Statement::Begin } else { Statement::Block(self.until("END")?) }
        } else if self.is_at("COMMIT") || self.is_at("ROLLBACK") {
            let commits = is_word(&self.parser.next_token().token, "COMMIT");
            self.eat_any(&TRANSACTION);
            if commits { Statement::Commit } else { Statement::Rollback }
        } else if self.eat("DECLARE") {
            Statement::Declare(self.list(Self::declaration)?)
        } else if self.eat("SET") {
            self.set()?.unwrap_or(nothing)
        } else if self.eat_any(&["EXEC", "EXECUTE"]) {
            self.exec()?
        } else if self.eat("RETURN") {
            Statement::Return(self.is_at_value().then(|| self.expr().map(Box::new)).transpose()?)
        } else if self.eat("THROW") {
            let parts = self.is_at_value().then(|| self.list(Self::expr)).transpose()?;
            Statement::Throw(parts.and_then(|parts| parts.into_iter().nth(1)).map(Box::new))
        } else if self.eat("RAISERROR") {
            let parts = self.enclosed(Self::expr)?;
            self.eat_any(&["WITH NOWAIT", "WITH LOG"]);
            Statement::Raise(parts)
        } else if self.eat("USE") {
            Statement::Use(self.name()?.name)
        } else if self.eat("BREAK") {
            Statement::Break
        } else if self.eat("CONTINUE") {
            Statement::Continue
        } else if self.eat("PRINT") {
            self.expr().map(|_| nothing)?
        } else if self.eat("CREATE SCHEMA") {
            self.name().map(|_| nothing)?
        } else if self.eat_any(&["DROP PROCEDURE", "DROP PROC"]) {
            Statement::DropProcedures { if_exists: self.eat("IF EXISTS"), names: self.list(Self::name)? }
        } else if let Some(procedure) = self.procedure()? {
            Statement::CreateProcedure(procedure)
        } else if matches!(self.next(), Token::Word(_)) {
            return self.refuse(&format!("the statement {} {}", self.next(), self.parser.peek_nth_token_ref(1).token));
        } else {
            return self.expected("a statement");
        })
    }

    fn declaration(&mut self) -> Parsed<Variable> {
        let name = self.variable()?;
        self.eat("AS");
        if self.is_at("TABLE") {
            return self.refuse("a table variable");
        }
        let declared = self.parser.parse_data_type()?.to_string();
        let ty = Ty::named(&declared).map_or_else(|| self.refuse(&format!("the type {declared}")), Ok)?;
        let value = self.parser.consume_token(&Token::Eq).then(|| self.expr()).transpose()?;
        self.eat_any(&["OUTPUT", "OUT"]);
        Ok(Variable { name, ty, value })
    }

    fn parameters(&mut self) -> Parsed<Vec<Variable>> {
        if variable_in(self.next()).is_some() { self.list(Self::declaration) } else { Ok(Vec::new()) }
    }

    /// `None` for an option that changes nothing here.
    fn set(&mut self) -> Parsed<Option<Statement>> {
        const WITHOUT_EFFECT: [&str; 8] = [
            "NOCOUNT ON",
            "NOCOUNT OFF",
            "XACT_ABORT ON",
            "XACT_ABORT OFF",
            "ANSI_NULLS ON",
            "ANSI_PADDING ON",
            "ANSI_WARNINGS ON",
            "QUOTED_IDENTIFIER ON",
        ];
        if self.eat_any(&WITHOUT_EFFECT) {
            return Ok(None);
        }
        if variable_in(self.next()).is_none() {
            return self.refuse(&format!("SET {}", self.next()));
        }
        let name = self.variable()?;
        let operators = [(Token::Plus, BinaryOperator::Plus), (Token::Minus, BinaryOperator::Minus)];
        let operator = operators.into_iter().find(|(token, _)| self.parser.consume_token(token));
        self.parser.expect_token(&Token::Eq)?;
        let value = operator.into_iter().fold(self.expr()?, |right, (_, op)| Expr::BinaryOp {
            left: Expr::Identifier(Ident::new(&name)).into(),
            op,
            right: right.into(),
        });
        Ok(Some(Statement::Set(name, value.into())))
    }

    fn assigned_variable(&mut self) -> Option<String> {
        let name = variable_in(self.next()).filter(|_| self.parser.peek_nth_token_ref(1).token == Token::Eq)?;
        (0..2).for_each(|_| self.parser.advance_token());
        Some(name)
    }

    fn exec(&mut self) -> Parsed<Statement> {
        if *self.next() == Token::LParen {
            return Ok(Statement::ExecText(self.expr()?.into()));
        }
        let (result, name) = (self.assigned_variable(), self.name()?);
        let argument = |reader: &mut Self| {
            let name = reader.assigned_variable();
            let value = (!reader.eat("DEFAULT")).then(|| reader.expr()).transpose()?;
            Ok(Argument { name, value, is_output: reader.eat_any(&["OUTPUT", "OUT"]) })
        };
        let arguments = if self.is_at_value() { self.list(argument)? } else { Vec::new() };
        Ok(Statement::Exec { result, name, arguments })
    }

    fn procedure(&mut self) -> Parsed<Option<Procedure>> {
        let is_first = self.parser.get_current_index() == 0 && self.depth == 1;
        let verbs = [("CREATE OR ALTER", true, false), ("CREATE", false, false), ("ALTER", true, true)];
        let Some((_, may_exist, must_exist)) =
            verbs.into_iter().find(|(verb, ..)| self.eat_any(&[&format!("{verb} PROCEDURE"), &format!("{verb} PROC")]))
        else {
            return Ok(None);
        };
        if !is_first {
            let error = fault("CREATE PROCEDURE must be the first statement in its batch.");
            return Err(error.with_hint("put a line of GO before it, and another after its body").into());
        }
        let name = self.name()?;
        let is_enclosed = self.parser.consume_token(&Token::LParen);
        let parameters = self.parameters()?;
        if is_enclosed {
            self.parser.expect_token(&Token::RParen)?;
        }
        self.expect("AS")?;
        let (body, text) = (self.statements()?, self.batch.into());
        Ok(Some(Procedure { name, may_exist, must_exist, parameters, body, text }))
    }

    fn change(&mut self) -> Parsed<Option<Change>> {
        Ok(Some(if self.eat_any(&["INSERT INTO", "INSERT"]) {
            Change::Insert { table: self.name()?, columns: self.columns()?, rows: self.parser.parse_query()? }
        } else if self.eat("UPDATE") {
            let (table, values) = (self.name()?, self.assignments()?);
            Change::Update { target: self.target(table)?, values }
        } else if self.eat_any(&["DELETE FROM", "DELETE"]) {
            let table = self.name()?;
            Change::Delete(self.target(table)?)
        } else if self.eat_any(&["MERGE INTO", "MERGE"]) {
            self.merge()?
        } else if self.eat("TRUNCATE TABLE") {
            Change::Truncate(self.name()?)
        } else if self.eat("CREATE TABLE") {
            let table = self.name()?;
            if self.eat("AS") {
                return Ok(Some(Change::CreateTableAs(table, self.parser.parse_query()?)));
            }
            self.table_definition(table)?
        } else if self.eat("DROP TABLE") {
            Change::DropTables { if_exists: self.eat("IF EXISTS"), names: self.list(Self::name)? }
        } else {
            return Ok(None);
        }))
    }

    /// SQL Server allows a comma after the last column.
    fn table_definition(&mut self, table: Name) -> Parsed<Change> {
        let (mut columns, mut constraints) = (Vec::new(), Vec::new());
        self.parser.expect_token(&Token::LParen)?;
        loop {
            match self.parser.parse_optional_table_constraint()? {
                Some(constraint) => constraints.push(constraint),
                None => columns.push(self.parser.parse_column_def()?),
            }
            if !self.parser.consume_token(&Token::Comma) || *self.next() == Token::RParen {
                self.parser.expect_token(&Token::RParen)?;
                return Ok(Change::CreateTable { table, columns, constraints });
            }
        }
    }

    /// The list of an INSERT, if it has one.
    fn columns(&mut self) -> Parsed<Vec<String>> {
        match *self.next() == Token::LParen && !is_word(&self.parser.peek_nth_token_ref(1).token, "SELECT") {
            true => self.enclosed(|reader| Ok(reader.name()?.name)),
            false => Ok(Vec::new()),
        }
    }

    fn assignments(&mut self) -> Parsed<Vec<(String, Expr)>> {
        self.expect("SET")?;
        self.list(|reader| {
            let column = reader.name()?.name;
            reader.parser.expect_token(&Token::Eq)?;
            Ok((column, reader.expr()?))
        })
    }

    fn target(&mut self, table: Name) -> Parsed<Target> {
        let from = self.eat("FROM").then(|| self.list(|reader| Ok(reader.parser.parse_table_and_joins()?)));
        Ok(Target { table, from: from.transpose()?.unwrap_or_default(), filter: self.expr_after("WHERE")? })
    }

    fn merge(&mut self) -> Parsed<Change> {
        let table = self.parser.parse_table_factor()?;
        self.expect("USING")?;
        let source = self.parser.parse_table_factor()?;
        self.expect("ON")?;
        let (on, mut clauses) = (self.expr()?, Vec::new());
        while self.eat("WHEN") {
            let (has_target, has_source) = if self.eat("NOT MATCHED BY SOURCE") {
                (true, false)
            } else if self.eat_any(&["NOT MATCHED BY TARGET", "NOT MATCHED"]) {
                (false, true)
            } else {
                self.expect("MATCHED").map(|()| (true, true))?
            };
            let condition = self.expr_after("AND")?;
            self.expect("THEN")?;
            let action = if !has_target {
                self.expect("INSERT")?;
                let columns = self.columns()?;
                self.expect("VALUES")?;
                Action::Insert(columns, self.enclosed(Self::expr)?)
            } else if self.eat("DELETE") {
                Action::Delete
            } else {
                self.expect("UPDATE")?;
                Action::Update(self.assignments()?)
            };
            clauses.push(Clause { has_target, has_source, condition, action });
        }
        if clauses.is_empty() {
            self.expected("WHEN")
        } else {
            Ok(Change::Merge { table: table.into(), source: source.into(), on, clauses })
        }
    }
}
