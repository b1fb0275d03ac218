//! A sheet is parsed once, on a thread of its own. Its readers follow that thread, and share what it has made.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use calamine::Dimensions;
use parking_lot::Mutex;
use pqfold_eval::Result;

use super::book::{Book, Format, damaged};
use super::cells::{self, Block};

pub struct Sheet {
    pub name: String,
    book: Arc<Book>,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    blocks: Vec<Block>,
    parser: Option<Receiver<Result<Option<Block>>>>,
    outcome: Option<Result<()>>,
}

impl Sheet {
    pub fn new(book: Arc<Book>, name: String) -> Self {
        Self { name, book, progress: Mutex::default() }
    }

    pub fn label(&self) -> String {
        format!("the sheet '{}' of {}", self.name, self.book.label)
    }

    /// The range that an xlsx file says that the sheet uses, if a sheet can have it.
    pub fn declared(&self) -> Result<Option<Dimensions>> {
        let Format::Xlsx(xlsx) = &self.book.format else { return Ok(None) };
        xlsx.declared(&self.name)
    }

    /// From the top down. Rows between two blocks are empty.
    pub fn blocks(self: Arc<Self>) -> impl Iterator<Item = Result<Block>> + Send {
        (0..).map_while(move |at| self.block(at).transpose())
    }

    fn block(&self, at: usize) -> Result<Option<Block>> {
        let Progress { blocks, parser, outcome } = &mut *self.progress.lock();
        while at >= blocks.len() {
            if let Some(outcome) = outcome {
                return outcome.clone().map(|()| None);
            }
            let parser = match parser {
                Some(parser) => parser,
                None => parser.insert(self.parse()?),
            };
            match parser.recv().unwrap_or_else(|_| Err(damaged(&self.book.label, "a sheet could not be parsed"))) {
                Ok(Some(block)) => blocks.push(block),
                end => *outcome = Some(end.map(drop)),
            }
        }
        Ok(Some(blocks[at].clone()))
    }

    /// The thread never waits for a reader, because the other sheets wait for it.
    fn parse(&self) -> Result<Receiver<Result<Option<Block>>>> {
        let ((sender, receiver), book, name, label) = (channel(), self.book.clone(), self.name.clone(), self.label());
        std::thread::Builder::new().name("pqfold-sheet".into()).spawn(move || {
            let outcome = cells::read(&book, &name, label, &|block| sender.send(Ok(Some(block))).is_ok());
            let _ = sender.send(outcome.map(|()| None));
        })?;
        Ok(receiver)
    }
}
