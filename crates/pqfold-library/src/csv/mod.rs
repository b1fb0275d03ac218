//! `Csv.Document`.

mod regular;
mod source;
mod surprises;

use std::sync::Arc;

use pqfold_eval::column::Batch;
use pqfold_eval::table::{Facts, Field, Schema, Source};
use pqfold_eval::{Context, Function, Kind, Result, Table, Type, Value, m_fn};

use crate::encoding::Encoding;
use crate::lines::{Input, Lines, Options};
use crate::options::{ExtraValues, QuoteStyle};
use crate::splitter::{CsvStyle, Delimiter, Dialect, by_positions, texts};
use crate::table::arguments::schema;
use crate::table::from_list;
use source::CsvSource;
use surprises::Watch;

/// An input in memory of up to this size is parsed at once, and only once.
const SMALL_BYTES: usize = 64 << 10;
const OPTIONS: &[&str] =
    &["Columns", "CsvStyle", "Delimiter", "Encoding", "ExtraValues", "IncludeByteOrderMark", "QuoteStyle"];

enum Layout {
    Delimited(Dialect),
    /// With its splitter.
    FixedWidth(Function),
}

impl Layout {
    fn read(delimiter: &Value, style: CsvStyle) -> Result<Self> {
        let delimiter = match delimiter.plain() {
            Value::Null => Delimiter::Ascii(b','),
            Value::List(list) => match list.values().next().transpose()? {
                Some(Value::Number(_)) => return by_positions(list, None).map(Self::FixedWidth),
                _ => Delimiter::any(texts(list)?),
            },
            Value::Text(text) if text.is_empty() => Delimiter::Whitespace,
            other => Delimiter::any(vec![other.as_text()?.clone()]),
        };
        Ok(Self::Delimited(Dialect { delimiter, quotes: Some(style) }))
    }

    fn splitter(&self) -> Function {
        match self {
            Self::Delimited(dialect) => dialect.clone().into_splitter(),
            Self::FixedWidth(splitter) => splitter.clone(),
        }
    }
}

/// Streams the text or binary `source` as a table of text. `columns` is a number, a list of names or a table type, and
/// otherwise the first line decides; `delimiter` is text, a list of alternatives, `""` for white space or a list of
/// fixed positions. `columns` can also be a record of `Columns`, `Delimiter`, `Encoding`, `ExtraValues`, `CsvStyle` and
/// `QuoteStyle`, where `QuoteStyle.None` makes even a quoted line break end the row.
#[m_fn(
    "Csv.Document(source as any, optional columns as any, optional delimiter as any,
        optional extraValues as nullable number, optional encoding as nullable number) as table"
)]
fn document(
    cx: &Context,
    source: &Value,
    columns: &Value,
    delimiter: &Value,
    extra: &Value,
    code_page: &Value,
) -> Result<Table> {
    let arguments = [("Columns", columns), ("Delimiter", delimiter), ("ExtraValues", extra), ("Encoding", code_page)];
    let options = Options::new("Csv.Document", &arguments, OPTIONS)?;
    let value = |name| options.get(name, |value| Ok(value.clone())).map(Option::unwrap_or_default);
    let style = options.get("CsvStyle", CsvStyle::read)?.unwrap_or(CsvStyle::QuoteAfterDelimiter);
    let layout = Layout::read(&value("Delimiter")?, style)?;
    let input = match source {
        Value::Text(text) => Input::Text(text.clone()),
        other => Input::Binary(
            other.as_binary()?.clone(),
            Encoding::of(options.get("Encoding", Value::as_i32)?)?,
            cx.clone(),
        ),
    };
    let quoting = match (&layout, options.get("QuoteStyle", QuoteStyle::read)?) {
        (Layout::Delimited(dialect), None | Some(QuoteStyle::Csv)) => Some(dialect.clone()),
        _ => None,
    };
    let lines = Lines { input, quoting };
    let schema = text_columns(&value("Columns")?, &lines, &layout)?;
    match (layout, options.get("ExtraValues", ExtraValues::read)?.unwrap_or(ExtraValues::Ignore)) {
        (Layout::Delimited(dialect), ExtraValues::Ignore) => {
            let watch = Watch::new(cx, &lines, &dialect, schema.len(), !value("Columns")?.is_null());
            scan(cx, lines, dialect, schema, watch)
        }
        (layout, extra) => {
            let (lines, columns) = (lines.into_list(false), schema.to_type().into());
            from_list(cx, &lines, Some(&layout.splitter()), &columns, &"".into(), Some(extra))
        }
    }
}

fn text_columns(columns: &Value, lines: &Lines, layout: &Layout) -> Result<Schema> {
    let declared = schema(columns, || {
        let first_line = lines.open()?.next_line()?.map_or("", |line| line.text).into();
        layout.splitter().apply(first_line)?.as_list()?.count()
    })?;
    let of_text = |field: &Field| {
        let ty = if columns.kind() == Kind::Type { field.ty.clone() } else { Type::of(Kind::Text).to_nullable() };
        Field { name: field.name.clone(), ty, facts: Facts::of(Kind::Text) }
    };
    Ok(Schema::new(declared.iter().map(of_text).collect())?.with_keys(declared.keys().to_vec()))
}

fn scan(cx: &Context, lines: Lines, dialect: Dialect, schema: Schema, watch: Watch) -> Result<Table> {
    let bytes_in_memory = match &lines.input {
        Input::Text(text) => Some(text.len()),
        Input::Binary(binary, ..) => binary.in_memory().map(|bytes| bytes.len()),
    };
    let source = CsvSource::new(lines, dialect, schema.clone(), watch);
    // Short lines are filled up to the width, so the bytes alone do not bound the cells.
    if bytes_in_memory.is_none_or(|bytes| bytes > SMALL_BYTES || bytes * schema.len() > SMALL_BYTES * 64) {
        return Ok(Table::from_source(cx, Arc::new(source)));
    }
    let batch = Batch::concat(schema.len(), &source.scan()?.collect::<Result<Vec<_>>>()?)?;
    Ok(Table::from_batch(cx, schema, Arc::new(batch), None))
}
