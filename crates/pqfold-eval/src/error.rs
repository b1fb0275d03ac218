//! Errors. Scripts can read the reason and the message, so those are Power Query's, and our advice is the hint.

use std::fmt::{self, Display};
use std::sync::Arc;

use pqfold_grammar::SyntaxError;

use crate::{Binary, Kind, Lazy, Names, Place, Record, Script, Text, Value, suggest};

/// A value, or an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An M error, or a failure of the evaluation. It is cheap to clone, and miette can show it with its source.
#[derive(Clone)]
pub struct Error(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    record: ErrorRecord,
    hint: Option<Hint>,
    place: Option<Place>,
    class: Class,
}

/// A script may catch millions of errors, so a costly hint is only worked out when it is shown.
#[derive(Clone)]
enum Hint {
    Text(String),
    Later(Arc<dyn Fn() -> String + Send + Sync>),
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Ordinary,
    Syntax,
    /// Depends on what was being evaluated at the time, so it is not remembered.
    Cyclic,
    /// Says nothing about the data, so `try` must not turn it into a value.
    Fatal,
}

/// What sort of thing went wrong. A script can raise only `Expression`, `DataFormat` and `DataSource`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not M.
    Syntax,
    /// Evaluation failed, or the script raised an error.
    Expression,
    /// A value or a file is not in the form that was needed.
    DataFormat,
    /// A file, a server or a destination failed, or is missing.
    DataSource,
    /// The config, an option or an input is wrong.
    Config,
    /// Power Query can do it, and pqfold cannot.
    Unsupported,
    /// A limit on size, nesting or memory was passed.
    Limit,
    /// The host has not granted it.
    Denied,
    /// The time limit was passed.
    TimedOut,
    /// The host cancelled it.
    Cancelled,
}

/// What `try` shows of an error.
#[derive(Clone, Default)]
pub struct ErrorRecord {
    pub reason: Option<Text>,
    pub message: Option<Text>,
    pub detail: Lazy,
    pub format: Option<Text>,
    pub parameters: Value,
    pub code: Value,
}

impl From<ErrorRecord> for Error {
    fn from(record: ErrorRecord) -> Self {
        Self(Arc::new(Inner { record, hint: None, place: None, class: Class::Ordinary }))
    }
}

impl From<ErrorRecord> for Record {
    fn from(error: ErrorRecord) -> Self {
        let names = crate::names!["Reason", "Message", "Detail", "Message.Format", "Message.Parameters", "ErrorCode"];
        let ErrorRecord { reason, message, detail, format, parameters, code } = error;
        Record::new(names, vec![reason.into(), message.into(), detail, format.into(), parameters.into(), code.into()])
    }
}

impl Error {
    /// An error with the `Reason` and the `Message` that `try` shows.
    pub fn new(reason: &str, message: impl Into<Text>) -> Self {
        ErrorRecord { reason: Some(reason.into()), message: Some(message.into()), ..Default::default() }.into()
    }

    /// An `Expression.Error`.
    pub fn expression(message: impl Into<Text>) -> Self {
        Self::new("Expression.Error", message)
    }

    /// A `DataFormat.Error`.
    pub fn data_format(message: impl Into<Text>) -> Self {
        Self::new("DataFormat.Error", message)
    }

    /// A `DataSource.Error`.
    pub fn data_source(message: impl Into<Text>) -> Self {
        Self::new("DataSource.Error", message)
    }

    /// Something that Power Query does and pqfold does not. `what` names it: "The option 'X' of Y", say.
    pub fn unsupported(what: impl Display) -> Self {
        Self::new("Pqfold.Unsupported", format!("{what} is not supported.")).fatal()
    }

    /// A fatal error of the kind [`ErrorKind::Limit`].
    pub fn limit(message: impl Into<Text>) -> Self {
        Self::new("Pqfold.Limit", message).fatal()
    }

    /// A file of the user's own, such as a report, could not be written.
    pub fn unwritable(file: &std::path::Path, why: impl Display) -> Self {
        Self::data_source(format!("We couldn't write '{}': {why}.", file.display()))
    }

    /// A fatal error of the kind [`ErrorKind::Denied`].
    pub fn denied(message: impl Into<Text>) -> Self {
        Self::new("Pqfold.Denied", message).fatal()
    }

    /// A fatal error of the kind [`ErrorKind::TimedOut`].
    pub fn timed_out(message: impl Into<Text>) -> Self {
        Self::new("Pqfold.TimedOut", message).fatal()
    }

    /// A fatal error of the kind [`ErrorKind::Cancelled`].
    pub fn cancelled(message: impl Into<Text>) -> Self {
        Self::new("Pqfold.Stopped", message).fatal()
    }

    /// A fault in `pqfold.toml` or in an option.
    pub fn config(message: impl Into<Text>) -> Self {
        Self::new("Pqfold.Config", message).fatal()
    }

    /// The parser's error, with its place in `script`.
    pub fn syntax(error: SyntaxError, script: &Arc<Script>) -> Self {
        let located = Self::new("Expression.SyntaxError", error.message).at(&Place::new(script, error.span));
        located.change(|inner| (inner.hint, inner.class) = (error.hint.map(Hint::Text), Class::Syntax))
    }

    /// Power Query's error for a value of the wrong kind.
    pub fn cannot_convert(value: &Value, to: Kind) -> Self {
        let (detail, to) = (crate::record!["Value" => value.clone(), "Type" => crate::Type::of(to)], to.title());
        let message = match value.brief() {
            Some(shown) => format!("We cannot convert the value {shown} to type {to}."),
            None => format!("We cannot convert a value of type {} to type {to}.", value.kind().title()),
        };
        Self::expression(message).with_detail(detail)
    }

    /// Power Query's error for a missing column, with the nearest name as its hint.
    pub fn missing_column(name: &str, present: &Names) -> Self {
        Self::expression(format!("The column '{name}' of the table wasn't found.")).missing(name, "columns", present)
    }

    /// Power Query's error for a missing field, with the nearest name as its hint.
    pub fn missing_field(name: &str, present: &Names) -> Self {
        Self::expression(format!("The field '{name}' of the record wasn't found.")).missing(name, "fields", present)
    }

    /// Power Query's error for two fields of one name.
    pub fn repeated_field(name: &str) -> Self {
        Self::expression(format!("The field '{name}' already exists in the record."))
    }

    fn missing(self, name: &str, what: &'static str, present: &Names) -> Self {
        let (name, present) = (Text::from(name), present.clone());
        self.with_detail(name.clone())
            .with_lazy_hint(move || suggest::among(&name, what, present.iter().map(Text::as_str)))
    }

    /// Power Query's error for a list that ends too soon.
    pub fn too_few_elements() -> Self {
        Self::expression("There weren't enough elements in the enumeration to complete the operation.")
    }

    /// Power Query's error for a list that should have had one item.
    pub fn too_many_elements() -> Self {
        Self::expression("There were too many elements in the enumeration to complete the operation.")
    }

    /// Power Query's error for an argument that is too small or too large.
    pub fn out_of_range(argument: &str) -> Self {
        Self::expression(format!("The '{argument}' argument is out of range."))
    }

    pub(crate) fn cyclic() -> Self {
        Self::expression("A cyclic reference was encountered during evaluation.")
            .with_hint("a step or a query needs its own value")
            .change(|inner| inner.class = Class::Cyclic)
    }

    /// The error that the expression `error value` raises.
    pub fn raised(value: &Value) -> Self {
        match value.plain() {
            Value::Text(message) => Self::expression(message.clone()),
            other => other.as_record().and_then(ErrorRecord::read).map_or_else(|fault| fault, Self::from),
        }
    }

    fn change(mut self, edit: impl FnOnce(&mut Inner)) -> Self {
        edit(Arc::make_mut(&mut self.0));
        self
    }

    /// Sets the advice for people, which scripts cannot see.
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        self.change(|inner| inner.hint = Some(Hint::Text(hint.into())))
    }

    /// As [`Error::with_hint`], for advice that is costly to work out.
    pub fn with_lazy_hint(self, hint: impl Fn() -> String + Send + Sync + 'static) -> Self {
        self.change(|inner| inner.hint = Some(Hint::Later(Arc::new(hint))))
    }

    /// Sets the `Detail` that `try` shows.
    pub fn with_detail(self, detail: impl Into<Lazy>) -> Self {
        self.change(|inner| inner.record.detail = detail.into())
    }

    /// Says in which cell of an output the error was met. `row` counts from 0.
    pub fn in_cell(self, row: usize, column: &str) -> Self {
        self.with_note(format_args!("in row {}, column '{column}'", row + 1))
    }

    /// Says which file or URL was being read, if `binary` is one.
    pub fn in_file(self, binary: &Binary) -> Self {
        binary.name().iter().fold(self, |error, name| error.with_note(format_args!("in '{name}'")))
    }

    /// Puts `note` before the hint.
    pub fn with_note(self, note: impl Display) -> Self {
        let hint = self.hint().map_or_else(|| note.to_string(), |hint| format!("{note}\n{hint}"));
        self.with_hint(hint)
    }

    /// Makes this an error that `try` does not catch.
    pub fn fatal(self) -> Self {
        self.change(|inner| inner.class = Class::Fatal)
    }

    /// Gives the error a place, unless it has one: the innermost is the most useful.
    #[cold]
    pub fn at(self, place: &Place) -> Self {
        if self.0.place.is_some() { self } else { self.change(|inner| inner.place = Some(place.clone())) }
    }

    /// What a handler receives. Anything that swallows errors must go through this, so that fatal ones pass.
    pub fn catch(self) -> Result<ErrorRecord> {
        if self.is_fatal() { Err(self) } else { Ok(Arc::unwrap_or_clone(self.0).record) }
    }

    /// A handler that raises what it caught should not cost the user the place and the hint.
    pub(crate) fn or_as_rethrown(self, caught: Error) -> Self {
        let (Some(place), hint) = (caught.0.place.clone(), caught.0.hint.clone()) else { return self };
        if (self.reason(), self.message()) != (caught.reason(), caught.message()) {
            return self;
        }
        self.change(|inner| (inner.place, inner.hint) = (Some(place), hint))
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        match (self.0.class, self.reason()) {
            (Class::Syntax, _) | (Class::Fatal, "Expression.SyntaxError") => ErrorKind::Syntax,
            (Class::Fatal, "Pqfold.Config") => ErrorKind::Config,
            (Class::Fatal, "Pqfold.Unsupported") => ErrorKind::Unsupported,
            (Class::Fatal, "Pqfold.Limit") => ErrorKind::Limit,
            (Class::Fatal, "Pqfold.Denied") => ErrorKind::Denied,
            (Class::Fatal, "Pqfold.TimedOut") => ErrorKind::TimedOut,
            (Class::Fatal, "Pqfold.Stopped") => ErrorKind::Cancelled,
            (_, "DataFormat.Error") => ErrorKind::DataFormat,
            (_, "DataSource.Error" | "DataSource.NotFound") => ErrorKind::DataSource,
            _ => ErrorKind::Expression,
        }
    }

    /// Whether `try` lets it pass.
    pub fn is_fatal(&self) -> bool {
        self.0.class == Class::Fatal
    }

    pub(crate) fn is_cyclic(&self) -> bool {
        self.0.class == Class::Cyclic
    }

    /// All that `try` would show.
    pub fn record(&self) -> &ErrorRecord {
        &self.0.record
    }

    /// Such as `Expression.Error`.
    pub fn reason(&self) -> &str {
        self.0.record.reason.as_deref().unwrap_or("Expression.Error")
    }

    /// What went wrong, as `try` would show it.
    pub fn message(&self) -> &str {
        self.0.record.message.as_deref().unwrap_or_default()
    }

    /// Where it was met and what to do about it, in one or more lines.
    pub fn hint(&self) -> Option<String> {
        self.0.hint.as_ref().map(|hint| match hint {
            Hint::Text(text) => text.clone(),
            Hint::Later(make) => make(),
        })
    }

    /// The expression that raised it.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }
}

impl ErrorRecord {
    fn read(record: &Record) -> Result<Self> {
        let text = |name| record.option(name)?.map(|value| value.as_text().cloned()).transpose();
        let (format, parameters) = (text("Message.Format")?, record.option("Message.Parameters")?);
        let message = match &format {
            Some(format) => Some(interpolate(format, parameters.as_ref())?),
            None => text("Message")?,
        };
        Ok(Self {
            reason: text("Reason")?,
            message,
            detail: record.cell("Detail").cloned().unwrap_or_default(),
            format,
            parameters: parameters.unwrap_or_default(),
            code: record.option("ErrorCode")?.unwrap_or_default(),
        })
    }
}

/// Replaces each `#{n}` that has a parameter.
fn interpolate(format: &str, parameters: Option<&Value>) -> Result<Text> {
    let mut pieces = format.split("#{");
    let mut message = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let slot = piece.split_once('}').and_then(|(index, rest)| Some((index.parse().ok()?, rest)));
        let found = match (slot, parameters) {
            (Some((index, rest)), Some(list)) => list.as_list()?.get(index)?.map(|cell| (cell, rest)),
            _ => None,
        };
        match found {
            Some((cell, rest)) => match cell.get()?.plain() {
                Value::Text(text) => message.extend([text.as_str(), rest]),
                other => message.extend([other.to_m()?.as_str(), rest]),
            },
            None => message.extend(["#{", piece]),
        }
        crate::limits::check_bytes(message.len())?;
    }
    Ok(message.into())
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.reason(), self.message())?;
        let detail = self.0.record.detail.ready().filter(|detail| !detail.is_null());
        let repeats = |detail: &&Value| detail.as_text().is_ok_and(|text| self.message().contains(text.as_str()));
        match detail.filter(|detail| !repeats(detail)).and_then(Value::brief) {
            Some(detail) => write!(f, " Detail: {detail}"),
            None => Ok(()),
        }
    }
}

/// With the place and the hint, since this is what `main` and `unwrap` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)?;
        self.place().iter().try_for_each(|at| write!(f, "\n  at {}:{}:{}", at.document(), at.line(), at.column()))?;
        self.hint().iter().try_for_each(|hint| write!(f, "\n  help: {hint}"))
    }
}

impl std::error::Error for Error {}
