//! Files, folders and the web.

mod examples;
mod folders;
mod parquet;
mod storage;
mod text;
mod web;
mod workbooks;

use serde_json::Value as Json;

use crate::support::{Folder, Ran};

impl Folder {
    fn run_m(&self, expression: &str) -> Ran {
        self.pqfold(&["run", "-e", expression, "--format", "json"])
    }

    /// The value of an expression that must cause no warning.
    #[track_caller]
    fn quietly(&self, expression: &str) -> Json {
        let ran = self.run_m(expression);
        assert_eq!(ran.stderr, "", "{expression}");
        ran.json()
    }

    /// The value of an expression that must cause one warning, with each of these in it.
    #[track_caller]
    fn warning(&self, expression: &str, parts: &[&str]) -> Json {
        let ran = self.run_m(expression);
        assert_eq!(ran.stderr.matches("warning: ").count(), 1, "{}", ran.stderr);
        parts.iter().for_each(|part| assert!(ran.stderr.contains(part), "no `{part}` in:\n{}", ran.stderr));
        ran.json()
    }

    /// Checks an expression against the M that it should equal, which tells kinds apart where JSON does not.
    #[track_caller]
    fn assert_m(&self, expression: &str, expected: &str) {
        let printed = |expression| self.pqfold(&["run", "-e", expression, "--format", "m"]).success();
        assert_eq!(printed(expression), printed(expected));
    }
}
