//! What the translator needs to know of a database.

use pqfold_eval::column::Batches;
use pqfold_eval::table::Statement;
use pqfold_eval::{Error, Kind, Result, Text, Type, record};

use crate::TableScan;
use crate::dialect::Dialect;

pub trait Database: Send + Sync {
    /// For reports. Holds no secret.
    fn name(&self) -> &str;

    fn dialect(&self) -> &dyn Dialect;

    fn tables(&self) -> Result<Vec<SqlTable>>;

    fn columns(&self, table: &SqlTable) -> Result<Vec<SqlColumn>>;

    /// Runs a statement whose result starts with these columns. Any others are ignored.
    fn query(&self, statement: Statement, columns: Vec<SqlColumn>) -> Result<Batches>;

    /// As [`Database::query`], for a statement whose rows can also be read in parts.
    fn scan(&self, statement: Statement, _parts: TableScan, columns: Vec<SqlColumn>) -> Result<Batches> {
        self.query(statement, columns)
    }

    /// Why the database would compare this column's cells otherwise than its type suggests, if it would. `rows` is
    /// empty, or a condition that all the rows that matter meet, and its parameters start with those of `from`, which
    /// is a table or a native query as it follows FROM.
    fn irregularity(
        &self,
        _from: &Statement,
        _column: &SqlColumn,
        _scrutiny: Scrutiny,
        _rows: &Statement,
    ) -> Result<Option<String>> {
        Ok(None)
    }

    /// A hidden column that follows the order in which the table's rows are stored.
    fn position(&self, _table: &SqlTable) -> Result<Option<Position>> {
        Ok(None)
    }

    fn text_support(&self) -> Result<TextSupport> {
        Ok(TextSupport::Units)
    }

    /// Whether a failure is the server's answer to the statement, and so says nothing of a simpler one.
    fn refused_statement(&self, failure: &Error) -> bool {
        !failure.is_fatal() && !["timed out", "timeout"].iter().any(|words| failure.message().contains(words))
    }

    /// Whether the user has asked for text to be compared by the server's collation, in place of M's exact rule.
    fn compares_text_itself(&self) -> bool {
        false
    }
}

/// How hard to look for cells that do not fit their column's type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scrutiny {
    /// As far as an index can answer. A filter must stay quick on a large table.
    Indexed,
    EveryCell,
}

#[derive(Clone, Copy)]
pub struct Position {
    pub column: &'static str,
    pub is_unique: bool,
}

/// How much of M's view of text a server can take.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum TextSupport {
    /// It compares text only by the column's collation.
    Collation,
    /// It can compare text by its characters.
    Characters,
    /// It can also count UTF-16 units.
    Units,
}

#[derive(Clone)]
pub struct SqlTable {
    pub schema: Text,
    pub name: Text,
    pub is_view: bool,
}

#[derive(Clone)]
pub struct SqlColumn {
    pub name: Text,
    /// As the database spells it, in lower case and without a length.
    pub native_type: String,
    pub ty: Type,
    pub storage: Storage,
    /// SQL that selects the column without loss, in which `?` stands for it.
    pub read: &'static str,
    /// Whether its collation can conflict with another column's.
    pub has_own_collation: bool,
    /// Whether it can hold what M cannot, such as the date `infinity`. Such a cell is an error.
    pub may_be_unreadable: bool,
}

/// The values that a column can hold, which decides how it can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Logical,
    Integer,
    Float,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Text,
    Date,
    Time,
    DateTime,
    DateTimeZone,
    /// Only tests for null fold.
    Other,
}

impl SqlColumn {
    /// From a type as it is declared, such as `DECIMAL(9, 2)`. `standard` gives the usual name for the type's.
    pub fn declared(name: Text, declared: &str, nullable: bool, standard: impl Fn(&str) -> &str) -> Self {
        let declared = declared.to_lowercase();
        let (base, size) = declared.split_once('(').unwrap_or((&declared, ""));
        let mut numbers = size.split([',', ')']).filter_map(|number| number.trim().parse().ok());
        let digits = numbers.next().map(|precision| (precision, numbers.next().unwrap_or(0)));
        Self::new(name, standard(base.trim()), digits, nullable)
    }

    /// Types the column by the name of its SQL type, which means much the same in every database.
    pub fn new(name: Text, native_type: &str, digits: Option<(u8, u8)>, nullable: bool) -> Self {
        let number = |label| Type::labelled(Kind::Number, label);
        let decimal = |label, (precision, scale): (u8, u8)| {
            let facets =
                record!["NumericPrecisionBase" => 10, "NumericPrecision" => precision, "NumericScale" => scale];
            (number(label).with(|data| data.facets = Some(facets)), Storage::Decimal { precision, scale })
        };
        let (ty, storage) = match native_type {
            "bit" | "bool" | "boolean" => (Type::of(Kind::Logical), Storage::Logical),
            "tinyint" => (number("Byte.Type"), Storage::Integer),
            "smallint" => (number("Int16.Type"), Storage::Integer),
            "int" => (number("Int32.Type"), Storage::Integer),
            "bigint" => (number("Int64.Type"), Storage::Integer),
            "real" => (number("Single.Type"), Storage::Float),
            "float" => (number("Double.Type"), Storage::Float),
            "decimal" | "numeric" => {
                match digits.filter(|&(precision, scale)| (scale.max(1)..=38).contains(&precision)) {
                    Some(digits) => decimal("Decimal.Type", digits),
                    None => (Type::of(Kind::Number), Storage::Float),
                }
            }
            "money" | "smallmoney" => decimal("Currency.Type", (19, 4)),
            "char" | "varchar" | "nchar" | "nvarchar" => (Type::of(Kind::Text), Storage::Text),
            "text" | "ntext" | "xml" | "geography" | "geometry" | "hierarchyid" => {
                (Type::of(Kind::Text), Storage::Other)
            }
            "uniqueidentifier" => (Type::labelled(Kind::Text, "Guid.Type"), Storage::Other),
            "date" => (Type::of(Kind::Date), Storage::Date),
            "time" => (Type::of(Kind::Time), Storage::Time),
            "datetime" | "datetime2" | "smalldatetime" => (Type::of(Kind::DateTime), Storage::DateTime),
            "datetimeoffset" => (Type::of(Kind::DateTimeZone), Storage::DateTimeZone),
            "binary" | "varbinary" | "image" | "rowversion" => (Type::of(Kind::Binary), Storage::Other),
            _ => (Type::any(), Storage::Other),
        };
        let ty = if nullable { ty.to_nullable() } else { ty };
        let may_be_unreadable = !matches!(storage, Storage::Logical | Storage::Integer | Storage::Text);
        Self {
            name,
            native_type: native_type.into(),
            ty,
            storage,
            read: "?",
            has_own_collation: false,
            may_be_unreadable,
        }
    }
}
