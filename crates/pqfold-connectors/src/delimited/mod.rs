//! Delimited text as Data Factory has it. Unlike `Csv.Document`'s, it has nulls and an escape character.

mod read;
mod write;

use pqfold_eval::{Error, Result};

pub use write::Spelling;

#[derive(Clone, Debug)]
pub struct Delimited {
    pub delimiter: String,
    /// Without one, any line break ends a row, and CR LF is written.
    pub row_delimiter: Option<String>,
    pub quote: Option<char>,
    /// Comes before a quote inside quotes, or before a delimiter if there are no quotes.
    pub escape: Option<char>,
    pub header: bool,
    pub null: String,
    /// UTF-8 if there is none.
    pub code_page: Option<i32>,
    /// On reading: how many lines that are not empty come before the header.
    pub skipped_lines: usize,
    /// On writing: whether text is quoted even where it need not be.
    pub quotes_all_text: bool,
    pub spelling: Spelling,
}

impl Delimited {
    fn check(&self) -> Result<()> {
        match self.delimiter.is_empty() || self.row_delimiter.as_deref() == Some("") {
            true => Err(Error::unsupported("An empty column or row delimiter")),
            false => Ok(()),
        }
    }
}
