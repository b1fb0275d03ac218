//! Cultures, and .NET format strings for numbers and dates.
//!
//! Power Query runs on .NET Framework for Windows, so that is the behaviour followed here: Windows culture data rather
//! than ICU's, and doubles cut to 15 significant digits before a format rounds them.

mod culture;
mod duration;
mod error;
mod moment;
mod number;
mod text;
mod ticks;

pub use culture::{Calendar, Culture, Names};
pub use duration::{format_duration, parse_duration};
pub use error::FormatError;
pub use moment::{
    Moment, ParsedMoment, format_moment, parse_date, parse_moment, parse_moment_exact, parse_time, parse_usual_iso,
};
pub use number::{Numeric, format_number, has_stray_separator, parse_exact_number, parse_number, parse_short_decimal};
pub use ticks::{TICKS_PER_DAY, TICKS_PER_HOUR, TICKS_PER_MINUTE, TICKS_PER_SECOND};
