//! A table's columns: what the script declares of them, and what is known to be true.

use std::sync::Arc;

use super::Facts;
use crate::{Error, Names, Result, Shape, TableKey, Text, Type, TypedField, limits};

#[derive(Clone)]
pub struct Field {
    pub name: Text,
    /// Only a claim.
    pub ty: Type,
    pub facts: Facts,
}

impl Field {
    pub fn new(name: Text, ty: Type) -> Self {
        Self { name, ty, facts: Facts::UNKNOWN }
    }

    pub fn untyped(name: impl Into<Text>) -> Self {
        Self::new(name.into(), Type::any())
    }

    /// A column of a source that guarantees its type.
    pub fn guaranteed(name: Text, ty: Type) -> Self {
        let whole = matches!(ty.label, Some("Byte.Type" | "Int8.Type" | "Int16.Type" | "Int32.Type" | "Int64.Type"));
        let kind = Some(ty.kind()).filter(|&kind| kind < crate::Kind::Any);
        Self { name, facts: Facts { kind, whole, nullable: ty.nullable, fallible: false, unreadable: false }, ty }
    }

    pub fn renamed(&self, name: Text) -> Self {
        Self { name, ..self.clone() }
    }

    /// As it is on the side of a join that may have no row.
    pub(super) fn or_null(&self) -> Self {
        Self { name: self.name.clone(), ty: self.ty.to_nullable(), facts: Facts { nullable: true, ..self.facts } }
    }
}

#[derive(Clone)]
pub struct Schema(Arc<Columns>);

struct Columns {
    fields: Vec<Field>,
    names: Names,
    keys: Vec<TableKey>,
}

impl Schema {
    /// Fails if a name repeats.
    pub fn new(fields: Vec<Field>) -> Result<Self> {
        limits::check_columns(fields.len())?;
        let schema = Self::positional(fields);
        match schema.names().repeated() {
            Some(name) => Err(Error::expression(format!("The column '{name}' already exists in the table."))
                .with_detail(name.clone())
                .with_hint("give the new column another name, or remove the old one first")),
            None => Ok(schema),
        }
    }

    /// For a step that no script sees, where names may repeat.
    pub fn positional(fields: Vec<Field>) -> Self {
        let names = Names::new(fields.iter().map(|field| field.name.clone()).collect());
        Self(Arc::new(Columns { fields, names, keys: Vec::new() }))
    }

    /// The columns and keys of a table type.
    pub fn from_type(ty: &Type) -> Result<Self> {
        let Shape::Table { columns, keys, .. } = &ty.shape else {
            return Err(Error::expression("The type must be a table type with columns.")
                .with_hint("write type table [A = text]"));
        };
        let fields = columns.iter().map(|column| Field::new(column.name.clone(), column.ty.clone())).collect();
        Ok(Self::new(fields)?.with_keys(keys.clone()))
    }

    pub fn to_type(&self) -> Type {
        let columns = self.iter().map(|field| TypedField::new(field.name.clone(), field.ty.clone())).collect();
        Type::new(Shape::Table { columns, keys: self.keys().to_vec(), partition_key: None })
    }

    pub fn names(&self) -> &Names {
        &self.0.names
    }

    pub fn keys(&self) -> &[TableKey] {
        &self.0.keys
    }

    pub fn with_keys(&self, keys: Vec<TableKey>) -> Self {
        Self(Arc::new(Columns { fields: self.to_vec(), names: self.names().clone(), keys }))
    }

    /// The position of a column, or Power Query's error for a missing one.
    pub fn index(&self, name: &str) -> Result<usize> {
        self.names().position(name).ok_or_else(|| Error::missing_column(name, self.names()))
    }

    pub fn select(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self::positional(columns.into_iter().map(|at| self[at].clone()).collect())
    }

    /// For cells that come from code that the plan cannot see into.
    pub(super) fn without_facts(self) -> Self {
        if self.iter().all(|field| field.facts == Facts::UNKNOWN) {
            return self;
        }
        let fields = self.iter().map(|field| Field::new(field.name.clone(), field.ty.clone())).collect();
        Self(Arc::new(Columns { fields, names: self.names().clone(), keys: self.keys().to_vec() }))
    }
}

impl std::ops::Deref for Schema {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.0.fields
    }
}
