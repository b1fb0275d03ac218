//! The statements that change a SQLite file. Each gives the number of rows that it changed.

use pqfold_eval::{Result, Value, suggest};
use sqlparser::ast::{
    self, ColumnDef, ColumnOption, ConstraintCharacteristics, Expr, ForeignKeyConstraint, Ident, IdentityParameters,
    IdentityPropertyFormatKind, IdentityPropertyKind, IndexColumn, PrimaryKeyConstraint, SetExpr, TableConstraint,
    TableFactor, UniqueConstraint,
};

use super::{Relation, Source, Translator, Typed, listed};
use crate::name::{quoted, same};
use crate::parse::{Action, Change, Clause, Target};
use crate::{Name, Output, StoredColumn, StoredTable, Ty, fault, scalar, unsupported};

impl Translator<'_> {
    fn execute(&mut self, sql: &str) -> Result<usize> {
        let calls = self.calls();
        self.backend.execute(sql, &calls)
    }

    pub fn change(&mut self, change: &Change) -> Result<usize> {
        self.within(Vec::new(), |own| match change {
            Change::Insert { table, columns, rows } => own.insert(table, columns, rows),
            Change::Update { target, values } => {
                let (table, alias, rest) = own.target(target)?;
                let (columns, values) = own.assigned(&table, values)?;
                let values = listed(values.iter().enumerate().map(|(at, value)| format!("{value} AS c{at}")));
                own.update(&table, &columns, &format!("SELECT {alias}.rowid AS id, {values}{rest}"))
            }
            Change::Delete(target) => {
                let (table, alias, rest) = own.target(target)?;
                own.execute(&format!("DELETE FROM {} WHERE rowid IN (SELECT {alias}.rowid{rest})", table.sql))
            }
            Change::Merge { table, source, on, clauses } => own.merge(table, source, on, clauses),
            Change::Truncate(name) => {
                let table = own.table(name)?;
                own.execute(&format!("DELETE FROM {}", table.sql))?;
                if table.columns.iter().any(|column| column.is_identity) {
                    let name = own.constant(name.flat(), Ty::TEXT).sql;
                    own.execute(&format!("DELETE FROM sqlite_sequence WHERE name = {name} COLLATE NOCASE"))?;
                }
                Ok(0)
            }
            Change::CreateTable { table, columns, constraints } => own.create(table, columns, constraints).map(|()| 0),
            Change::CreateTableAs(table, rows) => own.select_into(table, rows),
            Change::DropTables { names, if_exists } => {
                for name in names {
                    if !if_exists || own.backend.table(name)?.is_some() {
                        let table = own.table(name)?;
                        own.execute(&format!("DROP TABLE {}", table.sql))?;
                    }
                }
                Ok(0)
            }
        })
    }

    /// As the column is to hold it.
    fn stored(&mut self, typed: Typed, column: &StoredColumn) -> String {
        let (from, name, ty) = (typed.ty, column.name.clone(), column.ty);
        self.call(&format!("store {name} {ty}"), vec![typed], Ty::Any, move |it| {
            scalar::stored(&it[0], from, &name, ty)
        })
        .sql
    }

    fn stored_row(&mut self, row: Vec<Typed>, columns: &[StoredColumn]) -> Result<Vec<String>> {
        if row.len() != columns.len() {
            return Err(fault(format_args!("An INSERT has {} values for {} columns.", row.len(), columns.len())));
        }
        Ok(row.into_iter().zip(columns).map(|(typed, column)| self.stored(typed, column)).collect())
    }

    fn insert(&mut self, name: &Name, columns: &[String], rows: &ast::Query) -> Result<usize> {
        let table = self.table(name)?;
        let columns = named_columns(&table, columns)?;
        let SetExpr::Values(values) = &*rows.body else {
            let relation = self.query(rows, false)?;
            return self.insert_relation(&table, &columns, &relation);
        };
        let mut spelt = Vec::new();
        for row in &values.rows {
            let row = row.iter().map(|expr| self.expr(expr)).collect::<Result<_>>()?;
            spelt.push(format!("({})", listed(self.stored_row(row, &columns)?)));
        }
        self.insert_sql(&table, &columns, &format!("VALUES {}", listed(spelt)))
    }

    fn insert_relation(&mut self, table: &StoredTable, columns: &[StoredColumn], rows: &Relation) -> Result<usize> {
        let Source { alias, columns: given, .. } = self.source_of("", rows);
        let row = self.stored_row(given.into_iter().map(|(_, typed)| typed).collect(), columns)?;
        self.insert_sql(table, columns, &format!("SELECT {} FROM ({}) AS {alias}", listed(row), rows.sql))
    }

    fn insert_sql(&mut self, table: &StoredTable, columns: &[StoredColumn], rows: &str) -> Result<usize> {
        self.execute(&format!("INSERT INTO {} ({}) {rows}", table.sql, listed(columns.iter().map(|it| &it.sql))))
    }

    pub fn select_into(&mut self, name: &Name, query: &ast::Query) -> Result<usize> {
        let relation = self.query(query, false)?;
        if relation.columns.iter().any(|column| column.name.is_empty()) {
            return Err(fault("Each column of a SELECT INTO needs a name."));
        }
        let column = |it: &Output| format!("{} {}", quoted(&it.name), declared(&it.ty.to_string()));
        self.create_as(name, &listed(relation.columns.iter().map(column)))?;
        let table = self.table(name)?;
        self.insert_relation(&table, &table.columns, &relation)
    }

    /// The table, its alias in the SQL, and the FROM and WHERE that find its rows.
    fn target(&mut self, Target { table, from, filter }: &Target) -> Result<(StoredTable, String, String)> {
        let factors =
            from.iter().flat_map(|it| [&it.relation].into_iter().chain(it.joins.iter().map(|it| &it.relation)));
        let tables: Vec<_> = factors.enumerate().filter_map(|(at, factor)| Some((at, table_of(factor)?))).collect();
        let by_alias = tables.iter().find(|(_, (_, alias))| alias.is_some_and(|alias| same(alias, &table.name)));
        let found = by_alias.or_else(|| tables.iter().find(|(_, (own, _))| own.is(table.schema(), &table.name)));
        let stored = self.table(found.map_or(table, |(_, (own, _))| own))?;
        let mut rest = self.from(from)?;
        if found.is_none() {
            rest += if rest.is_empty() { " FROM " } else { " CROSS JOIN " };
            rest += &self.add_table(&table.name, &stored);
        }
        let sources = &self.scopes[self.scopes.len() - 1];
        let alias = sources[found.map_or(sources.len() - 1, |(at, _)| *at)].alias.clone();
        Ok((stored, alias, rest + &self.clause("WHERE", filter.as_ref())?))
    }

    fn assigned(&mut self, table: &StoredTable, values: &[(String, Expr)]) -> Result<(Vec<StoredColumn>, Vec<String>)> {
        let columns = named_columns(table, &Vec::from_iter(values.iter().map(|(name, _)| name.clone())))?;
        let row = values.iter().map(|(_, expr)| self.expr(expr)).collect::<Result<_>>()?;
        let values = self.stored_row(row, &columns)?;
        Ok((columns, values))
    }

    /// `rows` has the `id` of each row, and its new values as `c0`, `c1` and so on.
    fn update(&mut self, table: &StoredTable, columns: &[StoredColumn], rows: &str) -> Result<usize> {
        let set = listed(columns.iter().enumerate().map(|(at, column)| format!("{} = changed.c{at}", column.sql)));
        self.execute(&format!(
            "UPDATE {} AS own SET {set} FROM ({rows}) AS changed WHERE own.rowid = changed.id",
            table.sql
        ))
    }

    /// Works out every change before it makes any, so that no clause sees what another has done.
    fn merge(&mut self, table: &TableFactor, source: &TableFactor, on: &Expr, clauses: &[Clause]) -> Result<usize> {
        let (name, _) = table_of(table).ok_or_else(|| unsupported(format_args!("a MERGE into {table}")))?;
        let (stored, target, source) = (self.table(&name)?, self.factor(table)?, self.factor(source)?);
        let [own, other] = [0, 1].map(|at| self.scopes[self.scopes.len() - 1][at].alias.clone());
        let (mut choice, mut values, mut plans) = (String::new(), Vec::new(), Vec::new());
        for (at, Clause { has_target, has_source, condition, action }) in clauses.iter().enumerate() {
            let is = |is_there: &bool| if *is_there { "IS NOT NULL" } else { "IS NULL" };
            let condition = self.clause("AND", condition.as_ref())?;
            let test = format!("{own}.rowid {} AND {other}.pqfold_row {}{condition}", is(has_target), is(has_source));
            choice += &format!("WHEN {test} THEN {at} ");
            // A column of a side that has no row is out of scope, so that its name is not ambiguous.
            let sides = self.scopes[self.scopes.len() - 1].iter().zip([has_target, has_source]);
            let visible = sides.filter(|(_, is_there)| **is_there).map(|(side, _)| side.clone()).collect();
            let (columns, row) = self.within(visible, |own| match action {
                Action::Delete => Ok(Default::default()),
                Action::Update(values) => own.assigned(&stored, values),
                Action::Insert(columns, row) => {
                    let columns = named_columns(&stored, columns)?;
                    let row = row.iter().map(|expr| own.expr(expr)).collect::<Result<_>>()?;
                    Ok((columns.clone(), own.stored_row(row, &columns)?))
                }
            })?;
            let picked: String = (0..row.len()).map(|n| format!(", v{} AS c{n}", values.len() + n)).collect();
            plans.push((columns, format!("{picked} FROM temp.pqfold_merge WHERE clause = {at}")));
            values.extend(row.into_iter().map(|value| format!("CASE WHEN {test} THEN {value} END")));
        }
        let values: String = values.iter().enumerate().map(|(at, value)| format!(", {value} AS v{at}")).collect();
        let on = self.condition(on)?;
        self.execute(&format!(
            "CREATE TEMP TABLE pqfold_merge AS SELECT {own}.rowid AS id, CASE {choice}END AS clause{values} \
             FROM (SELECT *, 1 AS pqfold_row FROM {source}) AS {other} FULL JOIN {target} ON {on}"
        ))?;
        let twice = "SELECT id FROM temp.pqfold_merge WHERE id IS NOT NULL AND clause IS NOT NULL GROUP BY id HAVING COUNT(*) > 1";
        if !self.column_of(format!("{twice} LIMIT 1"), Ty::Int)?.is_empty() {
            return Err(fault("The MERGE statement attempted to UPDATE or DELETE the same row more than once."));
        }
        let mut plans: Vec<_> = clauses.iter().zip(plans).collect();
        // A row that is deleted gives up its id, which an insert could then take.
        plans.sort_by_key(|(clause, _)| !clause.has_target);
        let mut count = 0;
        for (clause, (columns, rest)) in plans {
            count += match clause.action {
                Action::Delete => self.execute(&format!("DELETE FROM {} WHERE rowid IN (SELECT id{rest})", stored.sql)),
                Action::Update(_) => self.update(&stored, &columns, &format!("SELECT id{rest}")),
                Action::Insert(..) => self.insert_sql(&stored, &columns, &format!("SELECT{}", &rest[1..])),
            }?;
        }
        self.execute("DROP TABLE temp.pqfold_merge").map(|_| count)
    }

    fn create_as(&mut self, name: &Name, definition: &str) -> Result<()> {
        if self.backend.table(name)?.is_some() {
            return Err(fault(format_args!("There is already an object named '{}' in the database.", name.flat())));
        }
        let temporary = if name.name.starts_with('#') { "TEMP " } else { "" };
        self.execute(&format!("CREATE {temporary}TABLE {} ({definition})", quoted(&name.flat()))).map(drop)
    }

    fn create(&mut self, name: &Name, columns: &[ColumnDef], constraints: &[TableConstraint]) -> Result<()> {
        let names = |keys: &[IndexColumn]| {
            listed(keys.iter().map(|key| quoted(&Name::parse(&key.column.expr.to_string()).name)))
        };
        let (mut parts, mut keys, mut references, mut identity) = (Vec::new(), Vec::new(), Vec::new(), None);
        for ColumnDef { name: own, data_type, options } in columns {
            let (own, written) = (quoted(&own.value), data_type.to_string());
            let ty = Ty::named(&written).ok_or_else(|| unsupported(format_args!("the type {written}")))?;
            let mut part = format!("{own} {}", declared(&written));
            for option in options {
                match &option.option {
                    ColumnOption::Null => {}
                    ColumnOption::NotNull => part += " NOT NULL",
                    ColumnOption::Default(value) => part += &format!(" DEFAULT ({})", self.default(value, ty)?),
                    ColumnOption::PrimaryKey(PrimaryKeyConstraint { characteristics, .. })
                    | ColumnOption::Unique(UniqueConstraint { characteristics, .. })
                    | ColumnOption::ForeignKey(ForeignKeyConstraint { characteristics, .. })
                        if is_only_declared(characteristics) => {}
                    ColumnOption::ForeignKey(key) => references.push(foreign_key(&own, key)?),
                    ColumnOption::PrimaryKey(_) => keys.push((true, own.clone())),
                    ColumnOption::Unique(_) => keys.push((false, own.clone())),
                    ColumnOption::Identity(IdentityPropertyKind::Identity(it)) if counts_from_one(&it.parameters) => {
                        identity = Some(own.clone());
                    }
                    other => return Err(unsupported(format_args!("{other} in CREATE TABLE"))),
                }
            }
            // This is SQLite's only counter, and has to be its primary key.
            parts.push(if identity.as_ref() == Some(&own) {
                format!("{own} INTEGER PRIMARY KEY AUTOINCREMENT")
            } else {
                part
            });
        }
        for constraint in constraints {
            match constraint {
                TableConstraint::PrimaryKey(PrimaryKeyConstraint { characteristics, .. })
                | TableConstraint::Unique(UniqueConstraint { characteristics, .. })
                | TableConstraint::ForeignKey(ForeignKeyConstraint { characteristics, .. })
                    if is_only_declared(characteristics) => {}
                TableConstraint::PrimaryKey(key) => keys.push((true, names(&key.columns))),
                TableConstraint::Unique(key) => keys.push((false, names(&key.columns))),
                TableConstraint::ForeignKey(key) => references.push(foreign_key(&quoted_list(&key.columns), key)?),
                other => return Err(unsupported(format_args!("{other} in CREATE TABLE"))),
            }
        }
        for (is_primary, key) in keys.into_iter().filter(|(_, key)| !identity.as_ref().is_some_and(|it| same(it, key)))
        {
            parts.push(format!("{} ({key})", if is_primary && identity.is_none() { "PRIMARY KEY" } else { "UNIQUE" }));
        }
        self.create_as(name, &listed([parts, references].concat()))
    }

    /// Other programs write the file too, so a default cannot call back.
    fn default(&mut self, mut expr: &Expr, ty: Ty) -> Result<String> {
        while let Expr::Nested(inner) = expr {
            expr = inner;
        }
        let typed = self.expr(expr)?;
        match (expr, &typed.constant) {
            (Expr::Function(_), Some(Value::DateTime(at))) if *at == self.state.now => {
                Ok(if ty == Ty::Date { "date('now')" } else { "strftime('%Y-%m-%d %H:%M:%f', 'now')" }.into())
            }
            (_, Some(value)) if !typed.ty.is_temporal() => {
                Ok(self.constant(scalar::stored(value, typed.ty, "", ty)?, Ty::Any).sql)
            }
            _ => Err(unsupported(format_args!("the default {expr}"))),
        }
    }
}

/// A Fabric warehouse's keys are NOT ENFORCED.
fn is_only_declared(characteristics: &Option<ConstraintCharacteristics>) -> bool {
    characteristics.is_some_and(|it| it.enforced == Some(false))
}

fn quoted_list(names: &[Ident]) -> String {
    listed(names.iter().map(|name| quoted(&name.value)))
}

fn foreign_key(columns: &str, key: &ForeignKeyConstraint) -> Result<String> {
    let mut sql = format!("FOREIGN KEY ({columns}) REFERENCES {}", quoted(&Name::of(&key.foreign_table)?.flat()));
    sql.extend((!key.referred_columns.is_empty()).then(|| format!(" ({})", quoted_list(&key.referred_columns))));
    sql.extend(key.on_delete.map(|action| format!(" ON DELETE {action}")));
    sql.extend(key.on_update.map(|action| format!(" ON UPDATE {action}")));
    Ok(sql)
}

fn counts_from_one(parameters: &Option<IdentityPropertyFormatKind>) -> bool {
    use IdentityPropertyFormatKind::*;
    parameters.iter().all(
        |(FunctionCall(IdentityParameters { seed, increment })
         | StartAndIncrement(IdentityParameters { seed, increment }))| {
            [seed, increment].iter().all(|number| number.to_string() == "1")
        },
    )
}

/// A T-SQL type as SQLite takes it. Its own INTEGER would make a primary key count by itself.
fn declared(written: &str) -> String {
    let written = written.to_uppercase().replace("(MAX)", "").replace(['[', ']', '"'], "");
    match written.as_str() {
        "INTEGER" => "INT".into(),
        "SQL_VARIANT" => String::new(),
        "SYSNAME" | "XML" => "NVARCHAR".into(),
        "DECIMAL" | "NUMERIC" | "DEC" => "DECIMAL(18, 0)".into(),
        _ => written,
    }
}

/// With its alias.
fn table_of(factor: &TableFactor) -> Option<(Name, Option<&str>)> {
    let TableFactor::Table { name, alias, .. } = factor else { return None };
    Some((Name::of(name).ok()?, alias.as_ref().map(|alias| alias.name.value.as_str())))
}

/// With no names, those that an INSERT has values for.
fn named_columns(table: &StoredTable, names: &[String]) -> Result<Vec<StoredColumn>> {
    if names.is_empty() {
        return Ok(table.columns.iter().filter(|column| !column.is_identity).cloned().collect());
    }
    let find = |name: &String| {
        table.columns.iter().find(|column| same(&column.name, name)).cloned().ok_or_else(|| {
            let hint = suggest::among(name, "columns", table.columns.iter().map(|column| column.name.as_str()));
            fault(format_args!("Invalid column name '{name}'.")).with_hint(hint)
        })
    };
    names.iter().map(find).collect()
}
