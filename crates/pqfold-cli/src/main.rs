//! The `pqfold` command line.

/// The end of a command's `--help`, with a line for each way to call `pqfold`.
macro_rules! examples {
    ($($arguments:literal),+ $(,)?) => { concat!("Examples:", $("\n  pqfold ", $arguments),+) };
}

mod arguments;
mod check;
mod explain;
mod init;
mod list;
mod pipeline;
mod refresh;
mod repl;
mod report;
mod run;
mod sql;
mod test;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use arguments::{Arguments, Command};
use report::{Failure, Stdout};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Arguments { command, shared } = Arguments::parse();
    let (options, mut out) = (shared.into(), Stdout::buffered());
    let outcome = match command {
        Command::Run(arguments) => run::run(arguments, options, &mut out),
        Command::Explain(arguments) => explain::explain(arguments, options, &mut out),
        Command::Write(command) => command.run(options, &mut out),
        Command::Pipeline(arguments) => arguments.run(options, &mut out),
        Command::Sql(arguments) => arguments.run(options, &mut out),
        Command::Test(arguments) => test::test(arguments, options, &mut out),
        Command::Check(arguments) => check::check(arguments, &mut out),
        Command::List(arguments) => list::list(arguments, options, &mut out),
        Command::Init(arguments) => arguments.run(options, &mut out),
        Command::Repl(arguments) => arguments.run(options, &mut out),
        Command::Completions { shell } => completions(shell, &mut out),
        Command::Doc { name } => doc(name.as_deref(), &mut out),
    };
    match out.flush().map_err(Failure::from).and(outcome) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn doc(name: Option<&str>, out: &mut dyn Write) -> Result<(), Failure> {
    let text = name.map_or_else(|| Ok(pqfold::reference::markdown()), pqfold::reference::lookup)?;
    Ok(out.write_all(text.as_bytes())?)
}

fn completions(shell: clap_complete::Shell, out: &mut dyn Write) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "pqfold", &mut script);
    Ok(out.write_all(&script)?)
}
