//! The sheets of an xlsx file. They are read here because an XML parser spends most of its time on their tags.

mod formats;
mod markup;
mod rows;
mod strings;

use std::io::BufRead;
use std::sync::OnceLock;

use calamine::{DataRef, Dimensions};
use pqfold_eval::Result;

use super::book::damaged;
use super::package::{Contents, Package, parse_range};
use formats::Format;
use markup::{Fault, Markup};
use strings::Strings;

pub struct Xlsx {
    package: Package,
    pub contents: Contents,
    shared: OnceLock<Result<Shared>>,
}

/// What the cells of all sheets refer to by number.
struct Shared {
    strings: Strings,
    formats: Vec<Format>,
    is_1904: bool,
}

impl Xlsx {
    pub fn open(mut package: Package) -> Result<Self> {
        Ok(Self { contents: package.contents()?, package, shared: OnceLock::new() })
    }

    /// The range that the file says that a sheet uses, if a sheet can have it.
    pub fn declared(&self, sheet: &str) -> Result<Option<Dimensions>> {
        let range = self.in_sheet(sheet, false, |xml| rows::start(&mut Markup::new(xml)))?;
        Ok(parse_range(range.as_deref().unwrap_or("A1")))
    }

    /// Gives `push` each cell's row and column, its value and whether its format shows a time, until that says false.
    pub fn read(&self, sheet: &str, push: impl FnMut((u32, u32), &DataRef, bool) -> Result<bool>) -> Result<()> {
        self.in_sheet(sheet, true, |xml| {
            let shared = self.shared.get_or_init(|| self.read_shared()).as_ref().map_err(Clone::clone)?;
            rows::read(Markup::new(xml), shared, push)
        })
    }

    fn read_shared(&self) -> Result<Shared> {
        let Contents { strings, styles, is_1904, .. } = &self.contents;
        let strings = self.in_part(strings, "its shared strings", true, |xml| Strings::read(Markup::new(xml)))?;
        let formats = formats::of_styles(&self.package.clone().elements(styles)?);
        Ok(Shared { strings: strings.unwrap_or_default(), formats, is_1904: *is_1904 })
    }

    fn in_sheet<T>(
        &self,
        name: &str,
        to_end: bool,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T, Fault>,
    ) -> Result<T> {
        let path = self.contents.sheets.iter().find(|sheet| sheet.name == name).map_or("", |sheet| &sheet.path);
        let found = self.in_part(path, &format!("the sheet '{name}'"), to_end, read)?;
        found.ok_or_else(|| damaged(&self.package.label, format!("the sheet '{name}' is missing")))
    }

    fn in_part<T>(
        &self,
        path: &str,
        title: &str,
        to_end: bool,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T, Fault>,
    ) -> Result<Option<T>> {
        self.package.stream(path, to_end, read)?.transpose().map_err(|fault| match fault {
            Fault::Malformed(why) => damaged(&self.package.label, format!("in {title}: {why}")),
            Fault::Other(error) => error,
        })
    }
}
