//! `pqfold test`

use std::fmt::Write as _;
use std::io::Write;
use std::path::PathBuf;

use pqfold::Options;
use pqfold::testing::{self, TestFault, Tested};

use crate::report::{Failure, plain};

#[derive(clap::Args)]
#[command(after_help = concat!(
    "A test is x.query.pq, with its expected result in x.query.pqout.\n\n",
    examples!("test orders", "test orders/tests --update", "test --junit report.xml"),
))]
pub struct Test {
    /// Tests, folders to search for them, or PQTest settings files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Write each missing or differing expectation
    #[arg(long)]
    update: bool,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// What tests that are functions are called with [default: the nearest .parameterquery.pq]
    #[arg(long, value_name = "FILE")]
    parameter_query: Option<PathBuf>,
}

pub fn test(arguments: Test, options: Options, out: &mut dyn Write) -> Result<(), Failure> {
    let found = arguments.paths.iter().map(|path| testing::find(path)).collect::<pqfold::Result<Vec<_>>>()?;
    let mut results = Vec::new();
    for mut test in found.into_iter().flatten() {
        test.parameter_query = arguments.parameter_query.clone().or(test.parameter_query);
        let (tested, name) = (
            test.run(&options, arguments.update),
            test.file.strip_prefix(".").unwrap_or(&test.file).display().to_string(),
        );
        writeln!(out, "{} {name}", if tested.faults.is_empty() { "ok    " } else { "FAILED" })?;
        tested.updated.iter().try_for_each(|file| writeln!(out, "       wrote {}", file.display()))?;
        details(&tested).lines().try_for_each(|line| writeln!(out, "       {line}"))?;
        out.flush()?;
        results.push((name, tested));
    }
    let failed = results.iter().filter(|(_, tested)| !tested.faults.is_empty()).count();
    if let Some(file) = &arguments.junit {
        let written = std::fs::create_dir_all(file.parent().unwrap_or(file))
            .and_then(|()| std::fs::write(file, junit(&results, failed)));
        written.map_err(|error| pqfold::Error::unwritable(file, error))?;
    }
    writeln!(out, "{} passed, {failed} failed", results.len() - failed)?;
    if failed == 0 { Ok(()) } else { Err(Failure::Reported) }
}

fn details(tested: &Tested) -> String {
    let detail = |fault: &TestFault| match fault {
        TestFault::Error(error) => plain(error),
        TestFault::Differs { file, diff } => {
            format!("differs from {} (- expected, + actual):\n{diff}\n", file.display())
        }
    };
    tested.faults.iter().map(detail).collect()
}

/// XML 1.0 has no way to write most control characters.
fn escaped(text: &str) -> String {
    let is_allowed = |character: char| {
        (!character.is_control() || matches!(character, '\n' | '\t')) && !matches!(character, '\u{FFFE}' | '\u{FFFF}')
    };
    quick_xml::escape::escape(text.replace(|character| !is_allowed(character), "\u{FFFD}")).into_owned()
}

fn junit(results: &[(String, Tested)], failed: usize) -> String {
    let seconds: f64 = results.iter().map(|(_, tested)| tested.elapsed.as_secs_f64()).sum();
    let counts =
        format!(r#"name="pqfold" tests="{}" failures="{failed}" errors="0" time="{seconds:.3}""#, results.len());
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts}>\n");
    for (name, tested) in results {
        let _ = write!(
            xml,
            r#"    <testcase classname="pqfold" name="{}" time="{:.3}">"#,
            escaped(name),
            tested.elapsed.as_secs_f64()
        );
        if let Some(first) = tested.faults.first() {
            let message = match first {
                TestFault::Error(error) => error.to_string(),
                TestFault::Differs { file, .. } => format!("differs from {}", file.display()),
            };
            let _ = write!(xml, r#"<failure message="{}">{}</failure>"#, escaped(&message), escaped(&details(tested)));
        }
        xml.push_str("</testcase>\n");
    }
    xml + "  </testsuite>\n</testsuites>\n"
}
