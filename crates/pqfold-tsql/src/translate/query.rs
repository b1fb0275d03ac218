//! SELECT, and the tables that it reads.

use pqfold_eval::{Number, Result, Value, suggest};
use sqlparser::ast::{
    self, Distinct, Expr, GroupByExpr, JoinConstraint, JoinOperator, LimitClause, ObjectName, OrderByExpr, OrderByKind,
    Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, SetOperator, SetQuantifier, TableAlias, TableFactor,
    TableWithJoins, TopQuantity,
};

use super::{Relation, Source, Translator, Typed, listed};
use crate::name::same;
use crate::{Name, ObjectKind, Output, StoredTable, Ty, fault, unsupported};

/// The table that a `SELECT … INTO` creates.
pub fn into_table(query: &ast::Query) -> Option<&ObjectName> {
    let mut first = &*query.body;
    while let SetExpr::SetOperation { left, .. } = first {
        first = left;
    }
    Some(&first.as_select()?.into.as_ref()?.name)
}

impl Translator<'_> {
    /// The columns of a query that `is_result` go to the caller, and not to more SQL.
    pub(super) fn query(&mut self, query: &ast::Query, is_result: bool) -> Result<Relation> {
        if let Some(clause) = &query.for_clause {
            return Err(unsupported(clause));
        }
        let known = self.common_tables.len();
        for table in query.with.iter().flat_map(|with| &with.cte_tables) {
            let relation = renamed(self.nested(|own| own.query(&table.query, false))?, Some(&table.alias))?;
            self.common_tables.push((table.alias.name.value.clone(), relation));
        }
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            Some(OrderByKind::Expressions(keys)) => &keys[..],
            _ => &[],
        };
        let skipped = match &query.limit_clause {
            None => None,
            Some(LimitClause::LimitOffset { limit: None, offset: Some(offset), .. }) => {
                Some(self.count(&offset.value)?)
            }
            Some(_) => return Err(fault("LIMIT is not T-SQL.").with_hint("write SELECT TOP 10")),
        };
        let fetched = query.fetch.as_ref().and_then(|fetch| fetch.quantity.as_ref()).map(|count| self.count(count));
        let (mut relation, top) = match &*query.body {
            SetExpr::Select(select) => self.select(select, order, is_result)?,
            other => {
                let mut relation = self.set(other)?;
                let source = self.source_of("", &relation);
                let items = source.columns.clone();
                relation.sql = format!("SELECT * FROM ({}) AS {}", relation.sql, source.alias);
                relation.sql += &self.within(vec![source], |own| own.order(order, &items))?;
                (relation, None)
            }
        };
        if let Some(count) = top.or(fetched.transpose()?).or(skipped.map(|_| i64::MAX / 2)) {
            relation.sql += &format!(" LIMIT {count} OFFSET {}", skipped.unwrap_or(0));
        }
        self.common_tables.truncate(known);
        Ok(relation)
    }

    fn count(&mut self, expr: &Expr) -> Result<i64> {
        let count = Ty::Int.convert(&self.value(expr)?)?.as_i64().ok().filter(|count| *count >= 0);
        count.ok_or_else(|| fault(format_args!("{expr} is not a number of rows.")))
    }

    pub(super) fn within<T>(&mut self, scope: Vec<Source>, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(scope);
        let outcome = work(self);
        self.scopes.pop();
        outcome
    }

    fn set(&mut self, body: &SetExpr) -> Result<Relation> {
        match body {
            SetExpr::Query(query) => self.nested(|own| own.query(query, false)),
            SetExpr::Select(select) => {
                let (mut relation, top) = self.select(select, &[], false)?;
                relation.sql.extend(top.map(|count| format!(" LIMIT {count}")));
                Ok(relation)
            }
            SetExpr::Values(values) => {
                let row = |row: &ast::Parens<Vec<Expr>>| row.iter().map(|expr| self.expr(expr)).collect();
                let rows = values.rows.iter().map(row).collect::<Result<Vec<Vec<Typed>>>>()?;
                let types = common_types(rows.iter().map(|row| row.iter().map(|cell| cell.ty).collect()))?;
                Ok(self.values(types.into_iter().map(|ty| ("", ty)).collect(), rows))
            }
            SetExpr::SetOperation { left, op, set_quantifier, right } if *op != SetOperator::Minus => {
                let sides = [self.nested(|own| own.set(left))?, self.nested(|own| own.set(right))?];
                let types = common_types(sides.iter().map(|side| side.columns.iter().map(|it| it.ty).collect()))?;
                let [left, right] = sides.each_ref().map(|side| {
                    let Source { alias, columns, .. } = self.source_of("", side);
                    let items = columns.into_iter().zip(&types).map(|((name, it), &ty)| (name, self.coerced(it, ty)));
                    let items: Vec<_> = items.collect();
                    self.selecting(&items, "", &format!(" FROM ({}) AS {alias}", side.sql), false)
                });
                let all = if *set_quantifier == SetQuantifier::All { " ALL" } else { "" };
                Ok(Relation { sql: format!("{} {op}{all} {}", left.sql, right.sql), ..left })
            }
            other => Err(unsupported(other)),
        }
    }

    pub(super) fn values(&mut self, columns: Vec<(&str, Ty)>, rows: Vec<Vec<Typed>>) -> Relation {
        let mut row = |row: Vec<Typed>| {
            format!("({})", listed(row.into_iter().zip(&columns).map(|(cell, (_, ty))| self.coerced(cell, *ty).sql)))
        };
        let (rows, filter) = match rows.is_empty() {
            true => {
                let filler = |(_, ty): &(&str, Ty)| if ty.is_text() { "''" } else { "0" };
                (format!("({})", listed(columns.iter().map(filler))), " WHERE 0 = 1")
            }
            false => (listed(rows.into_iter().map(&mut row)), ""),
        };
        let item =
            |(at, (name, ty)): (usize, &(&str, Ty))| (name.to_string(), Typed::new(format!("column{}", at + 1), *ty));
        let items: Vec<_> = columns.iter().enumerate().map(item).collect();
        let rest = format!(" FROM (VALUES {rows}) AS {}{filter}", self.alias());
        self.selecting(&items, "", &rest, false)
    }

    fn selecting(&mut self, items: &[(String, Typed)], modifier: &str, rest: &str, is_result: bool) -> Relation {
        let stem = format!("{}c", self.alias());
        let stored = |item: &Typed| item.stored.clone().filter(|_| is_result && modifier.is_empty());
        let item = |(at, (_, item)): (usize, &(String, Typed))| match &item.constant {
            // SQLite would make a double of it.
            Some(Value::Number(long @ Number::Decimal(_))) if is_result => format!("'{long}' AS {stem}{at}"),
            _ => format!("{} AS {stem}{at}", stored(item).unwrap_or_else(|| self.collated(item))),
        };
        let column = |(name, item): &(String, Typed)| Output {
            name: name.clone(),
            ty: item.ty,
            is_stored: stored(item).is_some(),
        };
        let sql = format!("SELECT {modifier}{}{rest}", listed(items.iter().enumerate().map(item)));
        Relation { sql, columns: items.iter().map(column).collect(), stem }
    }

    /// Also gives its TOP.
    fn select(&mut self, select: &Select, order: &[OrderByExpr], is_result: bool) -> Result<(Relation, Option<i64>)> {
        let top = match &select.top {
            Some(top) if top.percent || top.with_ties => return Err(unsupported(top)),
            Some(ast::Top { quantity: Some(TopQuantity::Expr(count)), .. }) => Some(self.count(count)?),
            Some(ast::Top { quantity: Some(TopQuantity::Constant(count)), .. }) => i64::try_from(*count).ok(),
            _ => None,
        };
        let keys = match &select.group_by {
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => keys,
            other => return Err(unsupported(other)),
        };
        if select.qualify.is_some() || select.prewhere.is_some() || !select.connect_by.is_empty() {
            return Err(unsupported(select));
        }
        self.within(Vec::new(), |own| {
            let mut rest = own.from(&select.from)?;
            let mut items = Vec::new();
            select.projection.iter().try_for_each(|item| own.item(item, &mut items))?;
            rest += &own.clause("WHERE", select.selection.as_ref())?;
            if !keys.is_empty() {
                let keys = keys.iter().map(|key| own.expr(key).map(|key| own.collated(&key)));
                rest += &format!(" GROUP BY {}", listed(keys.collect::<Result<Vec<_>>>()?));
            }
            rest += &own.clause("HAVING", select.having.as_ref())?;
            rest += &own.order(order, &items)?;
            let modifier = if select.distinct == Some(Distinct::Distinct) { "DISTINCT " } else { "" };
            Ok((own.selecting(&items, modifier, &rest, is_result), top))
        })
    }

    pub(super) fn clause(&mut self, keyword: &str, condition: Option<&Expr>) -> Result<String> {
        condition.map_or(Ok(String::new()), |condition| Ok(format!(" {keyword} {}", self.condition(condition)?)))
    }

    fn item(&mut self, item: &SelectItem, items: &mut Vec<(String, Typed)>) -> Result<()> {
        let table = match item {
            SelectItem::Wildcard(_) => None,
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), _) => {
                Some(Name::of(table)?.name)
            }
            SelectItem::ExprWithAlias { expr, alias } => {
                items.push((alias.value.clone(), self.expr(expr)?));
                return Ok(());
            }
            SelectItem::UnnamedExpr(expr) => {
                items.push((column_name(expr).unwrap_or_default().into(), self.expr(expr)?));
                return Ok(());
            }
            other => return Err(unsupported(other)),
        };
        let sources = self.scopes.last().into_iter().flatten();
        let sources = sources.filter(|source| table.as_ref().is_none_or(|table| same(table, &source.name)));
        let before = items.len();
        items.extend(sources.flat_map(|source| source.columns.clone()));
        if items.len() > before { Ok(()) } else { Err(fault(format_args!("{item} matches no table."))) }
    }

    /// A key can be the name or the number of one of `items`.
    pub(super) fn order(&mut self, keys: &[OrderByExpr], items: &[(String, Typed)]) -> Result<String> {
        let mut spelt = Vec::new();
        for OrderByExpr { expr, options, .. } in keys {
            let item = match expr {
                Expr::Identifier(name) => items.iter().find(|(own, _)| same(own, &name.value)),
                Expr::Value(_) => expr.to_string().parse::<usize>().ok().and_then(|at| items.get(at.checked_sub(1)?)),
                _ => None,
            };
            let key = item.map_or_else(|| self.expr(expr), |(_, item)| Ok(item.clone()))?;
            let direction = if options.asc == Some(false) { "DESC NULLS LAST" } else { "ASC NULLS FIRST" };
            spelt.extend(key.constant.is_none().then(|| format!("{} {direction}", self.collated(&key))));
        }
        Ok(if spelt.is_empty() { String::new() } else { format!(" ORDER BY {}", listed(spelt)) })
    }

    /// Adds the tables to the innermost scope.
    pub(super) fn from(&mut self, tables: &[TableWithJoins]) -> Result<String> {
        let mut sql = String::new();
        for table in tables {
            sql += if sql.is_empty() { " FROM " } else { " CROSS JOIN " };
            sql += &self.factor(&table.relation)?;
            for join in &table.joins {
                use JoinOperator::*;
                let (kind, on) = match &join.join_operator {
                    Join(JoinConstraint::On(on)) | Inner(JoinConstraint::On(on)) => ("INNER", Some(on)),
                    Left(JoinConstraint::On(on)) | LeftOuter(JoinConstraint::On(on)) => ("LEFT", Some(on)),
                    Right(JoinConstraint::On(on)) | RightOuter(JoinConstraint::On(on)) => ("RIGHT", Some(on)),
                    FullOuter(JoinConstraint::On(on)) => ("FULL", Some(on)),
                    CrossJoin(JoinConstraint::None) => ("CROSS", None),
                    _ => return Err(unsupported(join.to_string().trim())),
                };
                sql += &format!(" {kind} JOIN {}{}", self.factor(&join.relation)?, self.clause("ON", on)?);
            }
        }
        Ok(sql)
    }

    pub(super) fn factor(&mut self, factor: &TableFactor) -> Result<String> {
        let (relation, name, alias) = match factor {
            TableFactor::Table { name, alias, args: None, version: None, sample: None, .. } => {
                let name = Name::of(name)?;
                let common = self.common_tables.iter().rfind(|(own, _)| name.schema.is_none() && same(own, &name.name));
                match common
                    .map(|(_, relation)| relation.clone())
                    .map_or_else(|| self.catalog_view(&name), |it| Ok(Some(it)))?
                {
                    Some(relation) => (relation, name.name, alias),
                    None => {
                        let table = self.table(&name)?;
                        return Ok(self.add_table(alias.as_ref().map_or(&name.name, |alias| &alias.name.value), &table));
                    }
                }
            }
            TableFactor::Derived { subquery, alias, lateral: false, sample: None } => {
                (self.nested(|own| own.query(subquery, false))?, String::new(), alias)
            }
            other => return Err(unsupported(other)),
        };
        let relation = renamed(relation, alias.as_ref())?;
        let source = self.source_of(alias.as_ref().map_or(&name, |alias| &alias.name.value), &relation);
        Ok(self.add(&format!("({})", relation.sql), source))
    }

    pub(super) fn table(&mut self, name: &Name) -> Result<StoredTable> {
        if let Some(table) = self.backend.table(name)? {
            return Ok(table);
        }
        let mut objects = self.backend.objects(name.database.as_deref())?;
        objects.retain(|object| object.kind != ObjectKind::Procedure);
        let names: Vec<String> = objects.iter().map(|object| format!("{}.{}", object.schema, object.name)).collect();
        let wanted = format!("{}.{}", name.schema(), name.name);
        let hint = suggest::among(&wanted, "tables", names.iter().map(String::as_str));
        Err(fault(format_args!("Invalid object name '{wanted}'.")).with_hint(hint))
    }

    /// SQLite stores dates and bits in many spellings, so they are read into cells first.
    pub(super) fn add_table(&mut self, name: &str, table: &StoredTable) -> String {
        let (alias, mut columns) = (self.alias(), Vec::new());
        for column in &table.columns {
            let (sql, ty, own) = (format!("{alias}.{}", column.sql), column.ty, column.name.clone());
            let mut typed = Typed::new(sql.clone(), ty);
            if self.is_sqlite() && (ty.is_temporal() || ty == Ty::Bit) {
                typed =
                    self.call(
                        &format!("read {own}"),
                        vec![Typed::new(sql.clone(), Ty::Any)],
                        ty,
                        move |cell| match cell[0].as_text().is_ok_and(|text| text.is_empty()) {
                            true => Ok(Default::default()),
                            false => ty
                                .convert(&cell[0])
                                .map_err(|error| error.with_note(format_args!("in the column '{own}'"))),
                        },
                    );
            }
            columns.push((column.name.clone(), Typed { stored: self.is_sqlite().then_some(sql), ..typed }));
        }
        self.add(&table.sql, Source { name: name.into(), alias, columns })
    }

    fn add(&mut self, sql: &str, source: Source) -> String {
        let sql = format!("{sql} AS {}", source.alias);
        self.scopes.last_mut().into_iter().for_each(|scope| scope.push(source.clone()));
        sql
    }

    pub(super) fn source_of(&mut self, name: &str, relation: &Relation) -> Source {
        let alias = self.alias();
        let column =
            |(at, it): (usize, &Output)| (it.name.clone(), Typed::new(format!("{alias}.{}{at}", relation.stem), it.ty));
        Source { name: name.into(), columns: relation.columns.iter().enumerate().map(column).collect(), alias }
    }

    pub(super) fn column(&self, table: Option<&str>, name: &str) -> Result<Typed> {
        let is_meant = |source: &&Source| table.is_none_or(|table| same(table, &source.name));
        for scope in self.scopes.iter().rev() {
            let columns = scope.iter().filter(is_meant).flat_map(|source| &source.columns);
            match columns.filter(|(own, _)| same(own, name)).collect::<Vec<_>>()[..] {
                [] => {}
                [(_, only)] => return Ok(only.clone()),
                _ => return Err(fault(format_args!("Ambiguous column name '{name}'."))),
            }
        }
        let known = self.scopes.iter().flatten().filter(is_meant).flat_map(|source| &source.columns);
        let hint = suggest::among(name, "columns", known.map(|(own, _)| own.as_str()));
        let table = table.map(|table| format!("{table}.")).unwrap_or_default();
        Err(fault(format_args!("Invalid column name '{table}{name}'.")).with_hint(hint))
    }
}

fn column_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Identifier(name) if !name.value.starts_with('@') => Some(&name.value),
        Expr::CompoundIdentifier(parts) => Some(&parts.last()?.value),
        Expr::Nested(inner) => column_name(inner),
        _ => None,
    }
}

fn renamed(mut relation: Relation, alias: Option<&TableAlias>) -> Result<Relation> {
    let Some(alias) = alias.filter(|alias| !alias.columns.is_empty()) else { return Ok(relation) };
    if alias.columns.len() != relation.columns.len() {
        return Err(fault(format_args!("'{}' has another number of columns than its list names.", alias.name.value)));
    }
    relation.columns.iter_mut().zip(&alias.columns).for_each(|(column, new)| column.name.clone_from(&new.name.value));
    Ok(relation)
}

fn common_types(mut rows: impl Iterator<Item = Vec<Ty>>) -> Result<Vec<Ty>> {
    let first = rows.next().unwrap_or_default();
    rows.try_fold(first, |common, row| match common.len() == row.len() {
        true => Ok(common.into_iter().zip(row).map(|(left, right)| left.common(right)).collect()),
        false => Err(fault("The rows of VALUES, or the sides of a UNION, must have equally many columns.")),
    })
}
