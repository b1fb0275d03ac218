//! A case is `expression ==> expected`, and goes on over the indented lines after it. Both sides are M, and must
//! print alike. `==> fails Reason: message` expects an error that starts so. A line `@culture de-DE` or
//! `@zone Europe/London` holds for the rest of its file. The clock stands at 2026-06-10T12:20:00Z.
//! `CASES=text cargo test` runs just the files whose paths hold `text`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pqfold_eval::{Culture, Program, Record, Result, Run, Script, Settings, Value};

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// Evaluates `source`, and gives its value to `read` while the run lasts.
pub fn evaluate<T>(source: &str, settings: Settings, read: impl FnOnce(Value) -> Result<T>) -> Result<T> {
    let run = Run::new(settings);
    let script = Script::new("case", source.into());
    let program = Program::link(run.context(), &[("Case".into(), script)], &Record::default())?;
    read(program.queries[program.queries.len() - 1].value()?)
}

/// The entries of a file, each with the number of its first line.
fn entries(text: &str) -> Vec<(usize, String)> {
    let mut entries: Vec<(usize, String)> = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty() && !line.starts_with("//")) {
        match entries.last_mut().filter(|_| line.starts_with(' ')) {
            Some((_, entry)) => entry.extend(["\n", line]),
            None => entries.push((number, line.into())),
        }
    }
    entries
}

/// Each case must also free its run, which another thread may still be letting go of.
fn check(case: &str, settings: &Settings) -> Result<(), String> {
    let alive = Arc::new(());
    check_result(case, &Settings { services: vec![alive.clone()], ..settings.clone() })?;
    let started = Instant::now();
    while Arc::strong_count(&alive) > 1 {
        if started.elapsed() > Duration::from_secs(5) {
            return Err("left its run in memory".into());
        }
        std::thread::yield_now();
    }
    Ok(())
}

fn check_result(case: &str, settings: &Settings) -> Result<(), String> {
    let (source, expected) = case.rsplit_once("==>").ok_or("there is no ==>")?;
    let printed = |source| evaluate(source, settings.clone(), |value| value.to_m());
    match (printed(source), expected.trim().strip_prefix("fails ")) {
        (Err(error), Some(start)) if error.to_string().starts_with(start) => Ok(()),
        (Err(error), _) => Err(format!("failed with {error}")),
        (Ok(actual), None) if actual == printed(expected).map_err(|error| format!("the expectation: {error}"))? => {
            Ok(())
        }
        (Ok(actual), _) => Err(format!("gave {actual}")),
    }
}

/// Panics with every case in `folder` that fails.
pub fn run(folder: &Path, base: &Settings) {
    let only = std::env::var("CASES").unwrap_or_default();
    let (mut count, mut failures) = (0, Vec::new());
    for path in files(folder).iter().filter(|path| path.to_string_lossy().contains(&only)) {
        let mut settings = Settings { now: "2026-06-10T12:20:00Z".parse().unwrap(), ..base.clone() };
        for (line, entry) in entries(&fs::read_to_string(path).unwrap()) {
            match entry.split_once(' ') {
                Some(("@culture", name)) => settings.culture = Culture::named(name).unwrap(),
                Some(("@zone", name)) => settings.zone = name.parse().unwrap(),
                _ => {
                    count += 1;
                    failures.extend(
                        check(&entry, &settings)
                            .err()
                            .map(|why| format!("{}:{line}: {entry}\n    {why}", path.display())),
                    );
                }
            }
        }
    }
    assert!(count > 0, "no case ran");
    assert!(failures.is_empty(), "{} of {count} cases failed:\n{}", failures.len(), failures.join("\n"));
}
