//! Opens a workbook, and lists what is in it.

use std::io::Cursor;
use std::sync::Arc;

use bytes::Bytes;
use calamine::{Dimensions, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, Xlsb, XlsxError};
use parking_lot::Mutex;
use pqfold_eval::{Binary, Error, Result, Text};

use super::package::{Contents, Name, Package, parse_range};
use super::sheet::Sheet;
use super::xlsx::Xlsx;

pub struct Book {
    pub format: Format,
    pub label: String,
    pub dates: Dates,
}

pub enum Format {
    Xlsx(Box<Xlsx>),
    /// xlsb or xls.
    Binary(Box<Mutex<Sheets<Cursor<Bytes>>>>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dates {
    /// A date if the cell's format shows no time, and otherwise a datetime.
    ByFormat,
    /// Always a datetime, and a number for a time or a duration.
    AsInExcel,
}

pub struct Item {
    pub name: String,
    /// The sheet that a name belongs to, if not to the whole workbook.
    pub scope: Option<String>,
    pub kind: ItemKind,
    pub hidden: bool,
    pub sheet: Arc<Sheet>,
}

pub enum ItemKind {
    Sheet,
    /// The cells without the header and the totals, and the names of the columns.
    Table(Dimensions, Vec<Text>),
    DefinedName(Dimensions),
}

impl Item {
    pub fn full_name(&self) -> String {
        self.scope.as_ref().map_or_else(|| self.name.clone(), |sheet| format!("{sheet}!{}", self.name))
    }
}

impl ItemKind {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Sheet => "Sheet",
            Self::Table(..) => "Table",
            Self::DefinedName(_) => "DefinedName",
        }
    }
}

pub fn damaged(label: &str, why: impl std::fmt::Display) -> Error {
    Error::data_format("File contains corrupted data.").with_hint(format!("{label} is not a sound workbook: {why}"))
}

impl Book {
    /// Sheets, then tables, then the names that stand for one range. No sheet is read yet.
    pub fn items(binary: &Binary, dates: Dates) -> Result<Vec<Item>> {
        let label = binary.label();
        let book = Arc::new(Self { format: open(binary.bytes()?, &label)?, label, dates });
        let sheet = |name: &String, hidden| {
            let sheet = Arc::new(Sheet::new(book.clone(), name.clone()));
            Item { sheet, name: name.clone(), scope: None, kind: ItemKind::Sheet, hidden }
        };
        let (mut items, tables, names): (Vec<Item>, _, _) = match &book.format {
            Format::Xlsx(xlsx) => {
                let Contents { sheets, tables, names, .. } = &xlsx.contents;
                (sheets.iter().map(|own| sheet(&own.name, own.hidden)).collect(), tables.clone(), names.clone())
            }
            Format::Binary(reader) => {
                let reader = reader.lock();
                let sheets = reader.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
                let sheets = sheets.map(|own| sheet(&own.name, own.visible != SheetVisible::Visible));
                // The built-in names of an xls file are single control characters.
                let names = reader.defined_names().iter().filter(|(name, _)| !name.starts_with(char::is_control));
                let names = names.cloned().map(|(name, formula)| Name { name, formula, scope: None, hidden: false });
                (sheets.collect(), Vec::new(), names.collect())
            }
        };
        let sheet = |name: &str| Some(items.iter().find(|sheet| sheet.name == name)?.sheet.clone());
        let tables = tables.into_iter().filter_map(|table| {
            let (sheet, kind) = (sheet(&table.sheet)?, ItemKind::Table(table.cells, table.columns));
            Some(Item { name: table.name, scope: None, kind, hidden: false, sheet })
        });
        let names = names.into_iter().filter_map(|Name { name, formula, scope, hidden }| {
            let (on, range) = formula.trim().trim_start_matches('=').rsplit_once('!')?;
            let unquoted = on.strip_prefix('\'').and_then(|on| on.strip_suffix('\'')).map(|on| on.replace("''", "'"));
            let (sheet, kind) = (sheet(unquoted.as_deref().unwrap_or(on))?, ItemKind::DefinedName(parse_range(range)?));
            Some(Item { name, scope, kind, hidden, sheet })
        });
        let others: Vec<Item> = tables.chain(names).collect();
        items.extend(others);
        Ok(items)
    }
}

fn open(bytes: Bytes, label: &str) -> Result<Format> {
    let binary = |sheets| Format::Binary(Box::new(Mutex::new(sheets)));
    let cursor = || Cursor::new(bytes.clone());
    let encrypted = || {
        Error::data_format(format!("The workbook {label} is encrypted."))
            .with_hint("save a copy with no password and no sensitivity label")
    };
    let unexpected = |hint: &str| {
        Error::data_format("External table is not in the expected format.").with_hint(format!("{label} {hint}"))
    };
    match bytes[..] {
        [b'P', b'K', ..] => match Package::open(bytes.clone(), label)? {
            package if package.has("xl/workbook.bin") => {
                Ok(binary(Sheets::Xlsb(Xlsb::new(cursor()).map_err(|why| damaged(label, why))?)))
            }
            package if package.has("content.xml") => Err(unexpected("is an OpenDocument file; save it as xlsx")),
            package => Ok(Format::Xlsx(Box::new(Xlsx::open(package)?))),
        },
        [0xD0, 0xCF, 0x11, 0xE0, ..] => match Xls::new(cursor()) {
            Ok(xls) => Ok(binary(Sheets::Xls(xls))),
            Err(XlsError::Password) => Err(encrypted()),
            Err(_) if matches!(calamine::Xlsx::new(cursor()), Err(XlsxError::Password)) => Err(encrypted()),
            Err(why) => Err(damaged(label, why)),
        },
        [] => Err(unexpected("is empty")),
        _ if label.contains("~$") => Err(unexpected("is the lock file of an open workbook; filter out hidden files")),
        _ => Err(unexpected("is no workbook; if it is CSV or HTML under Excel's name, use Csv.Document or Html.Table")),
    }
}
