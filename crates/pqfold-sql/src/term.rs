//! A SQL expression, with what is known of its values.

use std::sync::Arc;

use pqfold_eval::table::{Field, Statement};
use pqfold_eval::{Kind, Text, Type};

use crate::dialect::FLOAT_DIGITS;
use crate::sql::Sql;
use crate::{SqlColumn, Storage};

/// The digits up to which a double holds any number just as it is written.
pub const DOUBLE_DIGITS: f64 = 15.0;

#[derive(Clone)]
pub struct Term {
    pub sql: Sql,
    /// Its name is the one that the script gives it.
    pub column: SqlColumn,
    /// The columns whose cells it gives just as they are stored. Empty once it is computed or made regular.
    pub stored: Vec<Arc<Stored>>,
    /// No number has more digits before its point.
    pub digits: f64,
    /// Whether it can be NaN, in a database that has that value.
    pub may_be_nan: bool,
}

pub struct Stored {
    /// The table or the native query, as it follows FROM.
    pub from: Arc<Statement>,
    pub is_native: bool,
    pub column: SqlColumn,
    /// Only the cells of the rows that meet this matter.
    pub rows: Option<Sql>,
}

impl Term {
    pub fn stored(from: &Arc<Statement>, is_native: bool, mut column: SqlColumn) -> Self {
        if column.storage == Storage::Other && column.native_type == "numeric" {
            // It has no declared size, so only what holds of a decimal of any size folds.
            column.storage = Storage::Decimal { precision: 2 * FLOAT_DIGITS as u8, scale: FLOAT_DIGITS as u8 };
        }
        let digits = match (column.storage, column.ty.label) {
            (Storage::Decimal { precision, scale }, _) => f64::from(precision - scale),
            (Storage::Integer, Some("Byte.Type" | "Int16.Type" | "Int32.Type")) => 10.0,
            (Storage::Integer, _) => 19.0,
            _ => FLOAT_DIGITS,
        };
        let may_be_nan = matches!(column.storage, Storage::Float | Storage::Decimal { .. });
        let stored = vec![Arc::new(Stored { from: from.clone(), is_native, column: column.clone(), rows: None })];
        Self { sql: Sql::column(column.name.clone()), column, stored, digits, may_be_nan }
    }

    /// Of the widest type for `storage`.
    pub fn computed(sql: Sql, storage: Storage, nullable: bool) -> Self {
        let (native_type, digits) = match storage {
            Storage::Logical => ("bit", None),
            Storage::Integer => ("bigint", None),
            Storage::Float => ("float", None),
            Storage::Decimal { precision, scale } => ("decimal", Some((precision, scale))),
            Storage::Text => ("nvarchar", None),
            Storage::Date => ("date", None),
            Storage::Time => ("time", None),
            Storage::DateTime => ("datetime2", None),
            Storage::DateTimeZone => ("datetimeoffset", None),
            Storage::Other => ("", None),
        };
        let column = SqlColumn::new(Text::default(), native_type, digits, nullable);
        Self { sql, stored: Vec::new(), may_be_nan: false, ..Self::stored(&Arc::default(), false, column) }
    }

    pub fn null() -> Self {
        let mut null = Self::computed(Sql::template("NULL", &[]), Storage::Other, true);
        null.column.ty = Type::of(Kind::Null);
        null.with_digits(0.0)
    }

    /// Once a table's statement has the condition `rows`.
    pub fn restrict(&mut self, rows: &Sql) {
        for stored in &mut self.stored {
            *stored = Arc::new(Stored {
                from: stored.from.clone(),
                is_native: stored.is_native,
                column: stored.column.clone(),
                rows: Some(rows.clone()),
            });
        }
    }

    pub fn with_digits(self, digits: f64) -> Self {
        Self { digits, ..self }
    }

    /// Another expression with the same values.
    pub fn with_sql(&self, sql: Sql) -> Self {
        Self { sql, ..self.clone() }
    }

    pub fn named(mut self, name: &Text) -> Self {
        self.column.name = name.clone();
        self
    }

    pub fn with_nullable(mut self, nullable: bool) -> Self {
        let ty = &self.column.ty;
        if ty.nullable != nullable && (nullable || self.storage() != Storage::Other) {
            self.column.ty = if nullable { ty.to_nullable() } else { ty.to_non_nullable() };
        }
        self
    }

    pub fn storage(&self) -> Storage {
        self.column.storage
    }

    pub fn is_null(&self) -> bool {
        self.column.ty.kind() == Kind::Null
    }

    pub fn nullable(&self) -> bool {
        self.column.ty.nullable
    }

    pub fn is_number(&self) -> bool {
        matches!(self.storage(), Storage::Integer | Storage::Float | Storage::Decimal { .. })
    }

    /// Whether each of its numbers is the same as a double, and prints the same.
    pub fn fits_double(&self) -> bool {
        match self.storage() {
            Storage::Decimal { scale, .. } => scale <= 4 && self.digits + f64::from(scale) <= DOUBLE_DIGITS,
            Storage::Integer => self.digits <= DOUBLE_DIGITS,
            storage => storage == Storage::Float,
        }
    }

    pub fn field(&self) -> Field {
        let mut field = Field::guaranteed(self.column.name.clone(), self.column.ty.clone());
        field.facts.unreadable = self.stored.iter().any(|stored| stored.column.may_be_unreadable);
        field
    }
}
