//! Dates and times to text and back, under the options that all their kinds take.

use chrono::Datelike;
use pqfold_culture::{
    FormatError, Moment, ParsedMoment, format_moment, parse_date, parse_moment, parse_moment_exact, parse_time,
    parse_usual_iso,
};
use pqfold_eval::native::Param;
use pqfold_eval::{Context, Culture, DateTime, Error, Kind, Record, Result, Text, Value};

use crate::datetimezone::{add_local_zone, local_now};
use crate::value::culture_label;

pub struct Options {
    pub format: Option<Text>,
    pub culture: &'static Culture,
}

impl From<&'static Culture> for Options {
    #[inline]
    fn from(culture: &'static Culture) -> Self {
        Self { format: None, culture }
    }
}

impl Options {
    fn from_record(cx: &Context, record: &Record, culture: &'static Culture) -> Result<Self> {
        Ok(Self {
            format: record.option("Format")?.map(|format| format.as_text().cloned()).transpose()?,
            culture: record.option("Culture")?.map_or(Ok(culture), |name| Param::from_value(cx, &name))?,
        })
    }

    /// The argument of a `FromText` function: a record, or a culture.
    pub fn for_reading(cx: &Context, options: &Value) -> Result<Self> {
        match options {
            Value::Record(record) => Self::from_record(cx, record, cx.culture),
            culture => <&Culture>::from_value(cx, culture).map(Self::from),
        }
    }

    /// The arguments of a `ToText` function: a record or a format, and a culture.
    pub fn for_writing(cx: &Context, options: &Value, culture: &'static Culture) -> Result<Self> {
        match options {
            Value::Null => Ok(culture.into()),
            Value::Record(record) => Self::from_record(cx, record, culture),
            format => Ok(Self { format: Some(format.as_text()?.clone()), culture }),
        }
    }

    /// Writes a clock that has no offset. As in .NET, a format that needs one takes that of the run's zone.
    pub fn write(&self, cx: &Context, ticks: i64, default_format: &str) -> Result<String> {
        let format = self.format.as_deref().unwrap_or(default_format);
        let offset = match format == "U" || format.contains('z') && !format.contains('K') {
            true => Some(add_local_zone(cx, DateTime::from_ticks(ticks)?)?.offset_minutes()),
            false => None,
        };
        write(ticks, offset, format, self.culture)
    }

    /// Reads a value of `kind`, which `build` makes from the parts found or refuses. Blank text gives `None`.
    #[inline]
    pub fn read<T>(
        &self,
        cx: &Context,
        text: &str,
        kind: Kind,
        build: impl FnOnce(ParsedMoment) -> Option<T>,
    ) -> Result<Option<T>> {
        let year = || current_year(cx);
        let parsed = match &self.format {
            None if kind != Kind::Time
                && let Some(parsed) = parse_usual_iso(text) =>
            {
                Some(parsed)
            }
            Some(format) => parse_moment_exact(text, format, self.culture, year()).map_err(bad_format(format))?,
            None if kind == Kind::Time => parse_time(text, self.culture, year()),
            None if text.trim().bytes().all(|byte| byte.is_ascii_digit()) => parse_date(text, self.culture, year()),
            None => parse_moment(text, self.culture, year()),
        };
        match parsed.and_then(build) {
            None if !text.trim().is_empty() => Err(self.unreadable(text, kind, parsed)),
            value => Ok(value),
        }
    }

    #[cold]
    fn unreadable(&self, text: &str, kind: Kind, parsed: Option<ParsedMoment>) -> Error {
        let (format, culture) = (self.format.clone(), self.culture);
        let has_both = parsed.is_some_and(|parsed| parsed.date.is_some() && parsed.time.is_some());
        Error::data_format(format!("We couldn't parse the input provided as a {} value.", kind.title()))
            .with_detail(text)
            .with_lazy_hint(move || {
                let read = format!("the text was read in {}", culture_label(culture));
                match (&format, kind) {
                    (Some(format), _) => format!("{read}, and must match the format {format} exactly"),
                    (None, Kind::Date | Kind::Time) if has_both => {
                        format!(
                            "the text has both a date and a time: convert it to datetime, then to {}",
                            kind.keyword()
                        )
                    }
                    (None, Kind::Time) => format!("{read}, which writes times as {}", culture.long_time),
                    (None, _) => format!("{read}, which writes dates as {}", culture.short_date),
                }
            })
    }
}

/// The year of a date that is written without one.
#[inline]
pub fn current_year(cx: &Context) -> i32 {
    let today = cx.now.date_naive();
    match today.ordinal() {
        // Only at the turn of the year is it worth looking up the zone for every cell.
        2..365 => today.year(),
        _ => local_now(cx).map_or(today, |now| now.local().date().naive()).year(),
    }
}

pub fn write(ticks: i64, offset_minutes: Option<i16>, format: &str, culture: &Culture) -> Result<String> {
    let mut text = String::new();
    format_moment(Moment { ticks, offset_minutes }, format, culture, &mut text).map_err(bad_format(format))?;
    Ok(text)
}

fn bad_format(format: &str) -> impl FnOnce(FormatError) -> Error {
    move |error| Error::expression(error.to_string()).with_detail(format)
}
