//! The parts of an xlsx file, and those among them that describe its sheets, tables and names.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use bytes::Bytes;
use calamine::Dimensions;
use foldhash::HashMap;
use pqfold_eval::limits::{check_bytes, check_unpacked};
use pqfold_eval::{Result, Text};
use quick_xml::events::Event;
use quick_xml::{Reader, escape};
use zip::ZipArchive;

use super::book::damaged;

pub const LAST_ROW: u32 = (1 << 20) - 1;
pub const LAST_COLUMN: u32 = (1 << 14) - 1;

#[derive(Clone)]
pub struct Package {
    zip: ZipArchive<Cursor<Bytes>>,
    /// By their paths in lower case.
    parts: Arc<HashMap<String, usize>>,
    pub label: String,
}

pub struct Contents {
    pub sheets: Vec<SheetPart>,
    pub tables: Vec<TablePart>,
    pub names: Vec<Name>,
    /// The paths of two parts, which may be missing.
    pub strings: String,
    pub styles: String,
    pub is_1904: bool,
}

pub struct SheetPart {
    pub name: String,
    pub path: String,
    pub hidden: bool,
}

#[derive(Clone)]
pub struct TablePart {
    pub name: String,
    pub sheet: String,
    pub cells: Dimensions,
    pub columns: Vec<Text>,
}

#[derive(Clone)]
pub struct Name {
    pub name: String,
    pub formula: String,
    pub scope: Option<String>,
    pub hidden: bool,
}

pub struct Element {
    pub name: String,
    attributes: HashMap<String, String>,
    text: String,
}

impl Element {
    pub fn get(&self, attribute: &str) -> &str {
        self.attributes.get(attribute).map_or("", String::as_str)
    }
}

struct Link {
    id: String,
    kind: String,
    path: String,
}

impl Package {
    /// The archive fails a part that is longer than it declares, so the declared sizes can be trusted.
    pub fn open(bytes: Bytes, label: &str) -> Result<Self> {
        let packed = bytes.len() as u64;
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(|why| damaged(label, why))?;
        let (mut parts, mut unpacked) = (HashMap::default(), 0_u64);
        for at in 0..zip.len() {
            let part = zip.by_index_data(at).map_err(|why| damaged(label, why))?;
            unpacked = unpacked.saturating_add(part.size());
            (check_unpacked(part.size(), part.compressed_size()).and(check_unpacked(unpacked, packed)))
                .map_err(|error| error.with_note(format!("in {label}")))?;
            parts.insert(String::from_utf8_lossy(part.name_raw()).replace('\\', "/").to_lowercase(), at);
        }
        Ok(Self { zip, parts: Arc::new(parts), label: label.into() })
    }

    pub fn has(&self, path: &str) -> bool {
        self.parts.contains_key(path)
    }

    /// Gives `read` a part, unless it is missing. A long one that is wanted `to_end` is unpacked on another thread.
    pub fn stream<T>(&self, path: &str, to_end: bool, read: impl FnOnce(&mut dyn BufRead) -> T) -> Result<Option<T>> {
        const PIECE: u64 = 256 << 10;
        let (Some(&at), mut zip) = (self.parts.get(&path.to_lowercase()), self.zip.clone()) else { return Ok(None) };
        let size = zip.by_index_data(at).map_err(|why| damaged(&self.label, why))?.size();
        if !to_end || size < 4 * PIECE {
            let part = zip.by_index(at).map_err(|why| damaged(&self.label, why))?;
            return Ok(Some(read(&mut BufReader::with_capacity(32 << 10, part))));
        }
        let (sender, pieces) = sync_channel(8);
        std::thread::Builder::new().name("pqfold-unzip".into()).spawn(move || {
            let mut unpack = || {
                let mut part = zip.by_index(at)?;
                loop {
                    let mut piece = vec![0; PIECE as usize];
                    let length = part.read(&mut piece)?;
                    piece.truncate(length);
                    if length == 0 || sender.send(Ok(piece)).is_err() {
                        return Ok(());
                    }
                }
            };
            unpack().or_else(|error| sender.send(Err(error)))
        })?;
        Ok(Some(read(&mut Unpacked { pieces, piece: Cursor::default() })))
    }

    pub fn contents(&mut self) -> Result<Contents> {
        let main = self.links("")?.into_iter().find(|link| link.kind == "officeDocument");
        let path = main.map(|link| link.path).unwrap_or_default();
        let (workbook, links) = (self.elements(&path)?, self.links(&path)?);
        let all = |name: &'static str| workbook.iter().filter(move |element| element.name == name);
        if all("workbook").next().is_none() {
            return Err(damaged(&self.label, "it has no list of sheets"));
        }
        let (mut sheets, mut tables) = (Vec::new(), Vec::new());
        for sheet in all("sheet") {
            let (name, hidden) = (sheet.get("name"), matches!(sheet.get("state"), "hidden" | "veryHidden"));
            let part = links.iter().find(|link| link.id == sheet.get("id"));
            let part = part.ok_or_else(|| damaged(&self.label, format!("the sheet '{name}' is missing")))?;
            if part.kind == "worksheet" {
                sheets.push(SheetPart { name: name.into(), path: part.path.clone(), hidden });
            }
            for link in self.links(&part.path)?.iter().filter(|link| link.kind == "table") {
                let table = table(&self.elements(&link.path)?, name);
                tables.push(
                    table.ok_or_else(|| damaged(&self.label, format!("the table in {} has no range", link.path)))?,
                );
            }
        }
        let name = |name: &Element| Name {
            name: name.get("name").into(),
            formula: name.text.clone(),
            scope: name.get("localSheetId").parse().ok().and_then(|at| Some(all("sheet").nth(at)?.get("name").into())),
            hidden: matches!(name.get("hidden"), "1" | "true"),
        };
        let part = |kind: &str| {
            let linked = links.iter().find(|link| link.kind == kind && self.has(&link.path.to_lowercase()));
            linked.map_or_else(|| format!("xl/{kind}.xml"), |link| link.path.clone())
        };
        let is_1904 = all("workbookPr").any(|settings| matches!(settings.get("date1904"), "1" | "true"));
        let names = all("definedName").map(name).collect();
        Ok(Contents { sheets, tables, names, strings: part("sharedStrings"), styles: part("styles"), is_1904 })
    }

    /// What the part at `path` refers to.
    fn links(&mut self, path: &str) -> Result<Vec<Link>> {
        let (folder, file) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let link = |element: Element| {
            let target = element.get("Target");
            let mut names = Vec::new();
            for name in if target.starts_with('/') { "" } else { folder }.split('/').chain(target.split('/')) {
                match name {
                    "" | "." => {}
                    ".." => _ = names.pop(),
                    name => names.push(name),
                }
            }
            let kind = element.get("Type").rsplit('/').next().unwrap_or_default().into();
            Link { id: element.get("Id").into(), kind, path: names.join("/") }
        };
        Ok(self.elements(&format!("{folder}_rels/{file}.rels"))?.into_iter().map(link).collect())
    }

    /// In document order, and without prefixes. A part that is missing has none.
    pub fn elements(&mut self, path: &str) -> Result<Vec<Element>> {
        let Some(&at) = self.parts.get(&path.to_lowercase()) else { return Ok(Vec::new()) };
        let (mut part, mut xml) = (self.zip.by_index(at).map_err(|why| damaged(&self.label, why))?, String::new());
        check_bytes(part.size().try_into().unwrap_or(usize::MAX))?;
        part.read_to_string(&mut xml).map_err(|why| damaged(&self.label, why))?;
        parse(xml.trim_start_matches('\u{FEFF}')).map_err(|why| damaged(&self.label, format!("{path}: {why}")))
    }
}

struct Unpacked {
    pieces: Receiver<io::Result<Vec<u8>>>,
    piece: Cursor<Vec<u8>>,
}

impl BufRead for Unpacked {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.piece.fill_buf()?.is_empty() {
            self.piece = Cursor::new(self.pieces.recv().unwrap_or(Ok(Vec::new()))?);
        }
        self.piece.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.piece.consume(length);
    }
}

impl Read for Unpacked {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.piece.read(out)
    }
}

fn parse(xml: &str) -> quick_xml::Result<Vec<Element>> {
    let (mut reader, mut elements) = (Reader::from_str(xml), Vec::new());
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    loop {
        let tag = match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(elements),
            _ => continue,
        };
        let mut attributes = HashMap::default();
        for attribute in tag.attributes() {
            let attribute = attribute?;
            attributes
                .insert(text(attribute.key.local_name().as_ref()), escape::unescape(&text(&attribute.value))?.into());
        }
        let after = xml.get(reader.buffer_position() as usize..).and_then(|rest| rest.split('<').next());
        let name = text(tag.local_name().as_ref());
        elements.push(Element { name, attributes, text: escape::unescape(after.unwrap_or_default())?.into() });
    }
}

fn table(elements: &[Element], sheet: &str) -> Option<TablePart> {
    let table = elements.first()?;
    let mut cells = parse_range(table.get("ref"))?;
    cells.start.0 += u32::from(table.get("headerRowCount") != "0");
    cells.end.0 = cells.end.0.saturating_sub(table.get("totalsRowCount").parse().unwrap_or(0));
    let columns = elements.iter().filter(|element| element.name == "tableColumn");
    Some(TablePart {
        name: table.attributes.get("displayName").or(table.attributes.get("name"))?.clone(),
        sheet: sheet.into(),
        cells,
        columns: columns.map(|column| Text::from(&*unescaped(column.get("name")))).collect(),
    })
}

/// Excel writes a line break as `_x000a_`.
#[inline]
pub fn unescaped(text: &str) -> Cow<'_, str> {
    if text.as_bytes().contains(&b'_') && text.contains("_x") { without_escapes(text).into() } else { text.into() }
}

fn without_escapes(mut name: &str) -> String {
    let mut units = Vec::new();
    while let Some(first) = name.chars().next() {
        let digits = name.strip_prefix("_x").and_then(|rest| rest.get(..5)?.strip_suffix('_'));
        let escaped =
            digits.filter(|digits| !digits.starts_with('+')).and_then(|digits| u16::from_str_radix(digits, 16).ok());
        match escaped {
            Some(unit) => units.push(unit),
            None => units.extend_from_slice(first.encode_utf16(&mut [0; 2])),
        }
        name = &name[escaped.map_or(first.len_utf8(), |_| "_x0000_".len())..];
    }
    String::from_utf16_lossy(&units)
}

/// `$B$2:$D$9`, `B2`, the columns `B:D` or the rows `2:9`.
pub fn parse_range(range: &str) -> Option<Dimensions> {
    let corner = |cell: &str, (no_row, no_column): (u32, u32)| {
        let cell = cell.replace('$', "").to_uppercase();
        let (letters, digits) = cell.split_at(cell.bytes().take_while(u8::is_ascii_uppercase).take(3).count());
        let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A' + 1));
        let row = if digits.is_empty() { no_row } else { digits.parse::<u32>().ok()?.checked_sub(1)? };
        let column = column.checked_sub(1).unwrap_or(no_column);
        (!cell.is_empty() && row <= LAST_ROW && column <= LAST_COLUMN).then_some((row, column))
    };
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last) = (corner(first, (0, 0))?, corner(last, (LAST_ROW, LAST_COLUMN))?);
    Some(Dimensions::new((first.0.min(last.0), first.1.min(last.1)), (first.0.max(last.0), first.1.max(last.1))))
}

/// The column `27` as `AB`.
pub fn column_letters(column: u32) -> String {
    let before = (column / 26).checked_sub(1).map(column_letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}
