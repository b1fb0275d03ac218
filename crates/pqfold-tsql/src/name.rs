//! The name of a table or a procedure.

use pqfold_eval::Result;
use sqlparser::ast::ObjectName;
use sqlparser::dialect::MsSqlDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use crate::{fault, unsupported};

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub database: Option<String>,
    pub schema: Option<String>,
    pub name: String,
}

impl Name {
    /// From text such as `dbo.Orders` or `[Order Lines]`. Any other text is taken as one name, whatever is in it.
    pub fn parse(text: &str) -> Self {
        let parsed = || {
            let mut parser = Parser::new(&MsSqlDialect {}).try_with_sql(text).ok()?;
            let name = Self::of(&parser.parse_object_name(false).ok()?).ok()?;
            (parser.peek_token().token == Token::EOF && !text.contains("--")).then_some(name)
        };
        parsed().unwrap_or_else(|| Self { database: None, schema: None, name: text.into() })
    }

    pub(crate) fn of(written: &ObjectName) -> Result<Self> {
        let mut parts = written.0.iter().rev().filter_map(|part| Some(part.as_ident()?.value.clone()));
        let name = parts.next().ok_or_else(|| fault(format_args!("'{written}' is not a name.")))?;
        let (schema, database) = (parts.next().filter(|schema| !schema.is_empty()), parts.next());
        match parts.next() {
            Some(_) => Err(unsupported(format_args!("the linked server in {written}"))),
            None => Ok(Self { database, schema, name }),
        }
    }

    pub fn schema(&self) -> &str {
        self.schema.as_deref().unwrap_or("dbo")
    }

    /// SQLite has no schemas, so there `sales.Orders` is one name.
    pub fn flat(&self) -> String {
        match self.schema().eq_ignore_ascii_case("dbo") {
            true => self.name.clone(),
            false => format!("{}.{}", self.schema(), self.name),
        }
    }

    pub(crate) fn is(&self, schema: &str, name: &str) -> bool {
        same(self.schema(), schema) && same(&self.name, name)
    }
}

/// As T-SQL, with each part in brackets.
impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let schema = self.schema.as_deref().or(self.database.as_ref().map(|_| "dbo"));
        let parts = [self.database.as_deref(), schema, Some(&self.name)];
        f.write_str(&parts.into_iter().flatten().map(bracketed).collect::<Vec<_>>().join("."))
    }
}

pub fn bracketed(name: &str) -> String {
    format!("[{}]", name.replace(']', "]]"))
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Names are the same in any letter case.
pub fn same(left: &str, right: &str) -> bool {
    left.chars().flat_map(char::to_lowercase).eq(right.chars().flat_map(char::to_lowercase))
}
