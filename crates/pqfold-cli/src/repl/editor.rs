//! Line editing: history, completion, and entries of several lines.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use pqfold::console;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Helper};

use crate::report::warn;

const HISTORY_FILE: &str = ".pqfold_history";
const HISTORY_ENTRIES: usize = 1_000;

pub struct Editor {
    lines: rustyline::Editor<Names, FileHistory>,
    /// Only what is typed at a terminal is kept.
    history: Option<PathBuf>,
}

/// Those of the queries, as M spells them.
#[derive(Default)]
struct Names(Vec<String>);

impl Editor {
    pub fn new() -> io::Result<Self> {
        let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_ENTRIES);
        let lines = config.and_then(|config| rustyline::Editor::with_config(config.build()));
        let mut lines = lines.map_err(io::Error::other)?;
        let history = std::env::home_dir().filter(|_| io::stdin().is_terminal()).map(|home| home.join(HISTORY_FILE));
        // There is none at first.
        history.iter().for_each(|file| _ = lines.load_history(file));
        Ok(Self { lines, history })
    }

    /// `None` at the end of the input. `queries` can be completed.
    pub fn read<'q>(&mut self, queries: impl Iterator<Item = &'q str>) -> io::Result<Option<String>> {
        self.lines.set_helper(Some(Names(queries.map(console::identifier_literal).collect())));
        match self.next_entry() {
            Ok(entry) => {
                let added = self.lines.add_history_entry(entry.trim());
                if let Some(file) = self.history.clone()
                    && let Err(error) = added.and_then(|_| self.lines.append_history(&file))
                {
                    warn(&format!("warning: the history is not kept in '{}': {error}", file.display()));
                    self.history = None;
                }
                Ok(Some(entry))
            }
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(io::Error::other(error)),
        }
    }

    fn next_entry(&mut self) -> rustyline::Result<String> {
        if io::stdin().is_terminal() {
            return self.lines.readline("> ");
        }
        // The line editor would drop an entry that the end of a pipe cuts short.
        let mut entry = String::new();
        while io::stdin().read_line(&mut entry)? > 0 && goes_on(entry.strip_suffix('\n').unwrap_or(&entry)) {}
        if entry.is_empty() { Err(ReadlineError::Eof) } else { Ok(entry) }
    }
}

/// Two empty lines end an entry that is not finished, so that its fault is shown.
fn goes_on(entry: &str) -> bool {
    let expression = match entry.trim_start().strip_prefix(":explain ") {
        Some(expression) => expression,
        None => console::definition(entry).map_or(entry, |(_, expression)| expression),
    };
    let is_blank = entry.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with("//"));
    !is_blank && !entry.replace('\r', "").ends_with("\n\n") && console::is_unfinished(expression)
}

impl Validator for Names {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if goes_on(context.input()) { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &line[..cursor];
        let in_quoted_name = before.rfind("#\"").filter(|&at| !before[at + 2..].contains('"'));
        let word = before.trim_end_matches(|letter: char| letter.is_alphanumeric() || "._#".contains(letter)).len();
        let start = in_quoted_name.unwrap_or(word);
        let typed = before[start..].to_lowercase();
        let names = self.0.iter().cloned().chain(console::library_names().map(String::from));
        let mut names: Vec<String> = names.filter(|name| name.to_lowercase().starts_with(&typed)).collect();
        names.sort_unstable();
        names.dedup();
        Ok((start, names))
    }
}

impl Hinter for Names {
    type Hint = String;
}

impl Highlighter for Names {}

impl Helper for Names {}
