//! `INFORMATION_SCHEMA`, the `sys` views, and the functions that look names up.

use std::hash::{DefaultHasher, Hash, Hasher};

use pqfold_eval::{Result, Value};
use sqlparser::ast::Expr;

use super::{Relation, Translator, Typed};
use crate::name::same;
use crate::{Name, Object, ObjectKind, Ty, unsupported};

impl Object {
    fn id(&self) -> i64 {
        id_of(&format!("{}.{}", self.schema, self.name))
    }

    fn type_code(&self) -> &'static str {
        ["U", "V", "P"][self.kind as usize]
    }
}

fn id_of(name: &str) -> i64 {
    let mut hasher = DefaultHasher::new();
    name.to_lowercase().hash(&mut hasher);
    (hasher.finish() >> 12) as i64
}

fn schemas(objects: &[Object]) -> Vec<String> {
    let mut names: Vec<String> = objects.iter().map(|object| object.schema.clone()).chain(["dbo".into()]).collect();
    names.sort();
    names.dedup();
    names
}

impl Translator<'_> {
    /// `None` if the name is that of an ordinary table.
    pub(super) fn catalog_view(&mut self, name: &Name) -> Result<Option<Relation>> {
        const TEXT: Ty = Ty::TEXT;
        if !["information_schema", "sys"].iter().any(|schema| same(schema, name.schema())) {
            return Ok(None);
        }
        // Tables are found in any letter case, so a script must not take one for missing.
        self.ignores_case = true;
        let objects = self.backend.objects(name.database.as_deref())?;
        let database = Value::from(name.database.as_deref().unwrap_or(self.backend.database()));
        let place = |it: &Object| vec![database.clone(), it.schema.as_str().into(), it.name.as_str().into()];
        let mut columns = vec![("TABLE_CATALOG", TEXT), ("TABLE_SCHEMA", TEXT), ("TABLE_NAME", TEXT)];
        let (tables, mut rows) = (objects.iter().filter(|it| it.kind != ObjectKind::Procedure), Vec::new());
        match format!("{}.{}", name.schema(), name.name).to_lowercase().as_str() {
            "information_schema.tables" => {
                columns.push(("TABLE_TYPE", TEXT));
                let kind = |it: &Object| if it.kind == ObjectKind::View { "VIEW" } else { "BASE TABLE" };
                rows.extend(tables.map(|table| [place(table), vec![kind(table).into()]].concat()));
            }
            "information_schema.columns" => {
                columns.extend([
                    ("COLUMN_NAME", TEXT),
                    ("ORDINAL_POSITION", Ty::Int),
                    ("IS_NULLABLE", TEXT),
                    ("DATA_TYPE", TEXT),
                ]);
                for table in tables {
                    let own = Name { schema: Some(table.schema.clone()), name: table.name.clone(), ..name.clone() };
                    for (column, position) in self.table(&own)?.columns.into_iter().zip(1_i64..) {
                        let (ty, nullable) = (column.ty.to_string(), if column.is_nullable { "YES" } else { "NO" });
                        let rest =
                            vec![column.name.into(), position.into(), nullable.into(), ty.split('(').next().into()];
                        rows.push([place(table), rest].concat());
                    }
                }
            }
            "sys.schemas" => {
                columns = vec![("name", TEXT), ("schema_id", Ty::Int)];
                rows.extend(schemas(&objects).iter().map(|schema| vec![schema.as_str().into(), id_of(schema).into()]));
            }
            view @ ("sys.objects" | "sys.tables" | "sys.views" | "sys.procedures") => {
                columns = vec![("name", TEXT), ("object_id", Ty::Int), ("schema_id", Ty::Int), ("type", TEXT)];
                let own_view = |it: &Object| ["sys.tables", "sys.views", "sys.procedures"][it.kind as usize];
                let listed = objects.iter().filter(|it| view == "sys.objects" || view == own_view(it));
                rows.extend(listed.map(|it| {
                    vec![it.name.as_str().into(), it.id().into(), id_of(&it.schema).into(), it.type_code().into()]
                }));
            }
            _ => return Err(unsupported(format_args!("the view {name}"))),
        }
        let row =
            |row: Vec<Value>| row.into_iter().zip(&columns).map(|(value, it)| self.constant(value, it.1)).collect();
        let rows = rows.into_iter().map(row).collect();
        Ok(Some(self.values(columns, rows)))
    }

    pub(super) fn catalog_function(&mut self, function: &str, arguments: &[&Expr]) -> Result<Typed> {
        let given = arguments.iter().map(|argument| self.expr(argument)).collect::<Result<Vec<_>>>()?;
        let named = given[0].constant.as_ref().and_then(|text| Name::parse(text.as_text().ok()?).database);
        let objects = self.backend.objects(named.as_deref())?;
        let schemas = schemas(&objects);
        Ok(match function {
            "SCHEMA_ID" => self.call(function, given, Ty::Int, move |it| {
                let wanted = it[0].as_text()?;
                Ok(schemas.iter().find(|own| same(own, wanted)).map(|own| id_of(own)).into())
            }),
            "SCHEMA_NAME" => self.call(function, given, Ty::TEXT, move |it| {
                let wanted = it[0].as_i64()?;
                Ok(schemas.iter().find(|own| id_of(own) == wanted).cloned().into())
            }),
            _ => self.call(function, given, Ty::Int, move |it| {
                let (name, kind) = (Name::parse(it[0].as_text()?), it.get(1).map(Value::as_text).transpose()?);
                let is_meant = |own: &&Object| {
                    name.is(&own.schema, &own.name) && kind.is_none_or(|kind| same(kind.trim(), own.type_code()))
                };
                Ok(objects.iter().find(is_meant).map(Object::id).into())
            }),
        })
    }
}
