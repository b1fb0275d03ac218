//! `pqfold repl`

mod editor;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pqfold::output::Format;
use pqfold::{CancellationToken, ErrorKind, Options, Project, Session, console};

use crate::report::{Failure, show_warnings, warn};
use editor::Editor;

const HELP: &str = "\
EXPRESSION           Shows its value, which is then called `it`
NAME = EXPRESSION    Names a value
:explain EXPRESSION  Shows where each step runs, and the SQL
:doc NAME            Shows the reference for a function or a namespace
:reload              Reads the queries and their sources again
:quit                Or Ctrl-D. Ctrl-C stops an evaluation, and Tab completes a name";

/// The query of a console that has no PATH.
const NOTHING: &str = "";
const LAST: &str = "it";

#[derive(clap::Args)]
#[command(after_help = examples!("repl", "repl orders"))]
pub struct Repl {
    /// Queries that can then be used by name
    path: Option<PathBuf>,
}

struct Console {
    path: Option<PathBuf>,
    options: Options,
    session: Session,
    /// Names and expressions, to be defined again in a new session.
    entries: Vec<(String, String)>,
    /// That of the session.
    cancel: Arc<Mutex<CancellationToken>>,
}

impl Repl {
    pub fn run(self, options: Options, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
        if options.time_limit.is_some() {
            return Err(Failure::Usage("repl takes no --time-limit; Ctrl-C stops an evaluation".into()));
        }
        let (mut console, mut editor) = (Console::open(self.path, options)?, Editor::new()?);
        let (is_typed, mut has_failed) = (io::stdin().is_terminal(), false);
        if is_typed {
            console.cancel_on_ctrl_c()?;
            warn(concat!("pqfold ", env!("CARGO_PKG_VERSION"), ". Type M, or :help."));
        }
        while let Some(entry) = editor.read(console.names())?.filter(|entry| !matches!(entry.trim(), ":quit" | ":q")) {
            let outcome = console.enter(entry.trim(), out);
            out.flush()?;
            show_warnings(&console.session, None);
            let was_stopped = matches!(&outcome, Err(Failure::Work(error)) if error.kind() == ErrorKind::Cancelled);
            has_failed |= outcome.map_err(Failure::report).is_err();
            if was_stopped {
                console.reload()?;
            }
        }
        if has_failed && !is_typed { Err(Failure::Reported) } else { Ok(()) }
    }
}

fn start(path: Option<&PathBuf>, options: &Options, cancel: CancellationToken) -> pqfold::Result<Session> {
    let options = Options { cancel: Some(cancel), ..options.clone() };
    match path {
        Some(path) => Project::open(path, options),
        None => Project::from_text(NOTHING, "null", options),
    }?
    .start()
}

impl Console {
    fn open(path: Option<PathBuf>, options: Options) -> pqfold::Result<Self> {
        let cancel = CancellationToken::new();
        let session = start(path.as_ref(), &options, cancel.clone())?;
        Ok(Self { path, options, session, entries: Vec::new(), cancel: Arc::new(Mutex::new(cancel)) })
    }

    fn cancel_on_ctrl_c(&self) -> io::Result<()> {
        let (runtime, cancel) =
            (tokio::runtime::Builder::new_current_thread().enable_all().build()?, self.cancel.clone());
        // The first poll installs the handler. The line editor puts back whichever it finds, so that cannot wait.
        let _ = runtime.block_on(async { tokio::time::timeout(Duration::ZERO, tokio::signal::ctrl_c()).await });
        std::thread::spawn(move || {
            while runtime.block_on(tokio::signal::ctrl_c()).is_ok() {
                cancel.lock().unwrap_or_else(PoisonError::into_inner).cancel();
            }
        });
        Ok(())
    }

    /// Definitions are lazy, so this evaluates nothing.
    fn reload(&mut self) -> pqfold::Result<()> {
        let cancel = CancellationToken::new();
        let mut session = start(self.path.as_ref(), &self.options, cancel.clone())?;
        self.entries.iter().try_for_each(|(name, expression)| session.define(name, expression))?;
        (self.session, *self.cancel.lock().unwrap_or_else(PoisonError::into_inner)) = (session, cancel);
        Ok(())
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let defined = self.entries.iter().map(|(name, _)| name.as_str());
        self.session.queries().filter(|name| *name != NOTHING).chain(defined)
    }

    fn define(&mut self, name: &str, expression: &str) -> pqfold::Result<()> {
        self.session.define(name, expression)?;
        self.entries.push((name.into(), expression.into()));
        Ok(())
    }

    fn enter(&mut self, entry: &str, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
        let (first, rest) = entry.split_once(char::is_whitespace).unwrap_or((entry, ""));
        match first {
            _ if entry.lines().all(|line| line.trim_start().starts_with("//")) => {}
            ":help" => writeln!(out, "{HELP}")?,
            ":doc" => write!(out, "{}", pqfold::reference::lookup(rest.trim())?)?,
            ":reload" => self.reload()?,
            ":explain" => {
                self.define(LAST, rest)?;
                crate::explain::write_query(&self.session, LAST, out)?;
            }
            _ if first.starts_with(':') => {
                return Err(Failure::Usage(format!("there is no {first}; :help lists the commands")));
            }
            _ if let Some((name, expression)) = console::definition(entry) => self.define(&name, expression)?,
            _ => {
                self.define(LAST, entry)?;
                self.session.write(LAST, Format::Table, out)?;
            }
        }
        Ok(())
    }
}
