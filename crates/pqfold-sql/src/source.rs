//! A database table or query as the source of a plan.

use std::any::Any;
use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;

use pqfold_eval::column::Batches;
use pqfold_eval::table::{Description, Fold, RowExpr, Schema, Source, Statement, Step, Wanted};
use pqfold_eval::{Error, Result, Text};

use crate::select::{Clause, Joined, Order, OrderKey, Relation, Select, Strength};
use crate::sql::{Predicate, Sql, Writer};
use crate::term::Term;
use crate::translate::{Refusal, Translated, Translator, decline};
use crate::{Database, Position, SqlColumn, SqlTable, TableScan};

/// Databases differ in how deep a statement they take. These are well within all of them.
const DEEPEST: usize = 12;
const LONGEST_SQL: usize = 1 << 20;

pub struct SqlSource {
    database: Arc<dyn Database>,
    select: Select,
    schema: Schema,
    /// All the columns of a table that has nothing to sort by. Reading them all keeps the server to one way of reading.
    unkeyed: Arc<[Term]>,
    /// Whether the reader can tell the rows by their position.
    in_order: bool,
    /// At least the statement's bytes and parameters, if it has been measured.
    size: Option<(usize, usize)>,
    /// Whether more has folded than column choice and comparisons of columns.
    is_elaborate: bool,
    remark: Option<&'static str>,
}

impl SqlSource {
    /// `key` is the primary key, or empty. It orders the rows of a table that has no [`Position`].
    pub fn open(database: Arc<dyn Database>, table: SqlTable, key: &[Text]) -> Result<Self> {
        let columns = database.columns(&table)?;
        let is_free =
            |position: &Position| columns.iter().all(|column| !column.name.eq_ignore_ascii_case(position.column));
        let by_key = || Order {
            keys: key.iter().map(|name| OrderKey::by(Sql::column(name.clone()))).collect(),
            is_total: !key.is_empty(),
            ..Order::default()
        };
        let order = database.position(&table)?.filter(is_free).map_or_else(by_key, |position| Order {
            keys: vec![OrderKey::position(Sql::column(position.column.into()))],
            is_total: position.is_unique,
            ..Order::default()
        });
        let from = Arc::new(Statement { sql: database.dialect().table(&table), parameters: Vec::new() });
        let terms = columns.into_iter().map(|column| Term::stored(&from, false, column)).collect();
        Self::new(database, Select::of(Relation::Table(table), terms, order))
    }

    /// The result of a user's own query, which has these columns. Steps fold around it, as a subquery.
    pub fn native(database: Arc<dyn Database>, statement: Statement, columns: Vec<SqlColumn>) -> Result<Self> {
        // The query may end in a comment.
        let sql = format!("({}\n)", statement.sql.trim_end().trim_end_matches(';'));
        let statement = Statement { sql, ..statement };
        let from = Arc::new(statement.clone());
        let terms = columns.into_iter().map(|column| Term::stored(&from, true, column)).collect();
        // Groups, joins and unions then number the rows as they come.
        let words = statement.sql.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let strength = if words.contains("order by") { Strength::Defined } else { Strength::Stored };
        Self::new(database, Select::of(Relation::Native(statement), terms, Order { strength, ..Order::default() }))
    }

    fn new(database: Arc<dyn Database>, select: Select) -> Result<Self> {
        let schema = Schema::new(select.columns.iter().map(Term::field).collect())?;
        let unkeyed = if select.order.keys.is_empty() { select.columns[..].into() } else { Arc::default() };
        Ok(Self { database, select, schema, unkeyed, in_order: false, size: None, is_elaborate: false, remark: None })
    }

    fn statement(&self) -> Statement {
        let (select, dialect) = (&self.select, self.database.dialect());
        let is_seen = self.in_order || select.order.strength == Strength::Kept;
        let is_plain = select.from.len() == 1 && select.depth() == 0 && select.groups.is_none();
        if !is_seen || !is_plain || select.columns.is_empty() || self.unkeyed.is_empty() {
            return select.statement(dialect);
        }
        let read: HashSet<&Text> = select.columns.iter().filter_map(|term| term.sql.column_name()).collect();
        let unread = self.unkeyed.iter().filter(|term| !read.contains(&term.column.name));
        Select { columns: select.columns.iter().chain(unread).cloned().collect(), ..select.clone() }.statement(dialect)
    }

    fn with(&self, select: Select, translator: &Translator) -> Self {
        let schema = Schema::positional(select.columns.iter().map(Term::field).collect());
        let is_elaborate = self.is_elaborate || translator.is_elaborate.get();
        let (database, unkeyed, remark) = (self.database.clone(), self.unkeyed.clone(), translator.remark.get());
        Self { database, select, schema, unkeyed, in_order: self.in_order, size: None, is_elaborate, remark }
    }

    /// `change` gives the new statement, and why it has more rows than were asked for, if it has.
    fn fold(&self, change: impl FnOnce(&Translator) -> Translated<(Select, Option<String>)>) -> Result<Fold> {
        self.fold_estimated(&Cell::default(), change)
    }

    /// `change` may set `estimate` to a bound on the new size, which saves writing the statement out.
    fn fold_estimated(
        &self,
        estimate: &Cell<Option<(usize, usize)>>,
        change: impl FnOnce(&Translator) -> Translated<(Select, Option<String>)>,
    ) -> Result<Fold> {
        let translator = Translator::new(&*self.database);
        let within_limits = |(select, doubt): (Select, Option<String>)| {
            if select.depth() > DEEPEST || select.native_parameters().len() > 1 {
                return decline("the statement would have too many subqueries");
            }
            let source = self.with(select, &translator);
            let most = self.database.dialect().most_parameters();
            let fits = |&(bytes, parameters): &(usize, usize)| bytes <= LONGEST_SQL && parameters <= most;
            let size = estimate.get().filter(fits).unwrap_or_else(|| {
                let statement = source.statement();
                (statement.sql.len(), statement.parameters.len())
            });
            if !fits(&size) {
                return decline(format!("the statement would be too long, or have more than {most} values"));
            }
            Ok((Arc::new(Self { size: Some(size), ..source }), doubt))
        };
        match change(&translator).and_then(within_limits) {
            Ok((source, None)) => Ok(Fold::Exact(source)),
            Ok((source, Some(doubt))) => Ok(Fold::Superset(source, doubt)),
            Err(Refusal::Declined(reason)) => Ok(Fold::Declined(reason.into())),
            Err(Refusal::Failed(error)) => Err(error),
        }
    }

    fn of_this_database<'s>(&self, other: &'s dyn Source) -> Translated<&'s Select> {
        match (other as &dyn Any).downcast_ref::<Self>() {
            Some(other) if Arc::ptr_eq(&self.database, &other.database) => Ok(&other.select),
            _ => decline("its tables are not in one database"),
        }
    }
}

impl Source for SqlSource {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn describe(&self) -> Description {
        Description { name: self.database.name().into(), statement: Some(self.statement()) }
    }

    fn scan(&self) -> Result<Batches> {
        let columns = self.select.columns.iter().map(|term| term.column.clone()).collect();
        match TableScan::of(&self.select) {
            Some(parts) => self.database.scan(self.statement(), parts, columns),
            None => self.database.query(self.statement(), columns),
        }
    }

    fn takes_filters(&self) -> bool {
        true
    }

    fn takes_steps(&self) -> bool {
        true
    }

    fn filter(&self, condition: &RowExpr) -> Result<Fold> {
        self.fold(|translator| {
            let mut select = self.select.clone().open_to(Clause::Where, translator.dialect);
            let (predicate, doubt) = translator.on(&select.columns, &self.schema).rows_kept(condition)?;
            match (predicate, &doubt) {
                (Predicate::Always(true), Some(reason)) => return decline(reason.clone()),
                (Predicate::Always(true), None) => return Ok((self.select.clone(), None)),
                (predicate, _) => select.conditions.push(predicate.into_sql()),
            }
            if let [Joined { relation: Relation::Table(_), .. }] = &select.from[..] {
                let rows = Sql::list(" AND ", select.conditions.iter().cloned());
                select.columns.iter_mut().for_each(|term| term.restrict(&rows));
            }
            let mut not_null = Vec::new();
            if doubt.is_none() {
                condition.add_not_null(true, &mut not_null);
            }
            not_null.into_iter().for_each(|at| select.columns[at] = select.columns[at].clone().with_nullable(false));
            Ok((select, doubt))
        })
    }

    fn compute(&self, name: &Text, formula: &RowExpr) -> Result<Fold> {
        let estimate = Cell::default();
        self.fold_estimated(&estimate, |translator| {
            translator.is_elaborate.set(true);
            let term = translator.on(&self.select.columns, &self.schema).formula(formula)?.named(name);
            let mut writer = Writer::new(translator.dialect, Vec::new());
            writer.expression(&term.sql, true);
            let Statement { sql, parameters } = writer.statement;
            // Allows for longer placeholders, a cast and an alias.
            let added = 3 * sql.len() + 2 * name.len() + 64;
            estimate.set(self.size.map(|(bytes, values)| (bytes + added, values + parameters.len())));
            let mut select = self.select.clone();
            select.columns.push(term);
            Ok((select, None))
        })
    }

    fn take(&self, step: &Step, others: &[&dyn Source]) -> Result<Fold> {
        self.fold(|translator| {
            translator.is_elaborate.set(true);
            let others =
                others.iter().map(|&other| self.of_this_database(other).cloned()).collect::<Translated<_>>()?;
            Ok((translator.step(step, self.select.clone(), others)?, None))
        })
    }

    fn select(&self, columns: &[Wanted]) -> Option<Arc<dyn Source>> {
        let columns =
            columns.iter().map(|wanted| self.select.columns[wanted.column].clone().named(&wanted.name)).collect();
        Some(Arc::new(self.with(Select { columns, ..self.select.clone() }, &Translator::new(&*self.database))))
    }

    fn ordered(&self) -> Option<Arc<dyn Source>> {
        let ordered = self.with(self.select.clone().in_order(), &Translator::new(&*self.database));
        Some(Arc::new(Self { in_order: true, ..ordered }))
    }

    fn remark(&self) -> Option<String> {
        self.remark.map(String::from)
    }

    fn is_due_to_folding(&self, failure: &Error) -> bool {
        self.is_elaborate && self.database.refused_statement(failure)
    }
}
