//! What the manual shows is run. Its Rust is run by the `pqfold` crate's doctests.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Folder, Ran, repository};

struct Block {
    language: String,
    text: String,
    /// The file that the sentence before it ends with, as in "Write `x.pq`:".
    file: Option<String>,
}

fn pages() -> Vec<PathBuf> {
    let manual = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    manual.chain([repository().join("README.md")]).collect()
}

fn blocks(page: &Path) -> Vec<Block> {
    let text = std::fs::read_to_string(page).unwrap();
    let parts: Vec<&str> = text.split("```").collect();
    let block = |pair: &[&str]| {
        let (language, text) = pair[1].split_once('\n').unwrap();
        let file = pair[0].trim_end().strip_suffix("`:").and_then(|prose| prose.rsplit('`').next());
        Block { language: language.into(), text: text.into(), file: file.map(String::from) }
    };
    parts.chunks_exact(2).map(block).collect()
}

impl Folder {
    /// Copies what is in the repository at `from`, without what running the examples has left there.
    fn copy(&self, from: &str, to: &str) -> &Self {
        let root = repository().join(from);
        for (file, _) in self.listing(&root).into_iter().filter(|(file, _)| file.is_file()) {
            let name = file.strip_prefix(&root).unwrap();
            if !name.iter().any(|part| part == "data" || part == "Tables" || part == ".pqfold") {
                self.write(Path::new(to).join(name).to_str().unwrap(), std::fs::read(&file).unwrap());
            }
        }
        self
    }

    fn shell(&self, command: &str) -> String {
        let script = format!("set -o pipefail; pqfold() {{ \"$0\" \"$@\"; }}; {command}");
        let mut bash = Command::new("bash");
        bash.args(["-c", &script, env!("CARGO_BIN_EXE_pqfold")]).current_dir(self.path()).env("HOME", self.path());
        Ran::from(bash.output().unwrap()).success()
    }

    /// Runs the `pqfold` commands of a page in order, and gives their number.
    fn follow(&self, page: &Path) -> usize {
        let (mut count, mut shown) = (0, None);
        for Block { language, text, file } in blocks(page) {
            match (language.as_str(), file, shown.take()) {
                ("console", ..) => {
                    for (command, expected) in
                        format!("\n{text}").split("\n$ ").skip(1).map(|it| it.split_once('\n').unwrap_or((it, "")))
                    {
                        assert_shows(&self.shell(command), expected);
                        count += 1;
                    }
                }
                ("sh", ..) => {
                    let commands = text.lines().map(|line| line.replace("cargo run --", "pqfold"));
                    for command in commands.filter(|line| line.starts_with("pqfold ") || line.contains("$(pqfold ")) {
                        (shown, count) = (Some(self.shell(&command)), count + 1);
                    }
                }
                ("text", _, Some(shown)) => assert_shows(&shown, &text),
                ("toml" | "powerquery-m", Some(file), _) => _ = self.write(&file, text),
                _ => {}
            }
        }
        count
    }
}

/// The lines of `expected` are among those shown, in their order. `…` stands for anything, and times may differ.
#[track_caller]
fn assert_shows(shown: &str, expected: &str) {
    let plain = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let is_time = |at: usize| words.get(at + 1) == Some(&"s");
        Vec::from_iter(words.iter().enumerate().map(|(at, word)| if is_time(at) { "0" } else { word })).join(" ")
    };
    let mut lines = shown.lines().map(plain);
    for wanted in expected.lines().map(plain).filter(|line| !line.is_empty() && line != "…") {
        let fits = |line: String| match wanted.contains('…') {
            true => {
                wanted.split('…').try_fold(&line[..], |rest, piece| Some(rest.split_once(piece.trim())?.1)).is_some()
            }
            false => line == wanted,
        };
        assert!(lines.any(fits), "no `{wanted}` in:\n{shown}");
    }
}

#[test]
fn the_commands_of_the_manual_show_what_it_says() {
    let followed = |page: &PathBuf| Folder::new().copy("queries", "queries").follow(page);
    assert!(pages().iter().filter(|page| !page.ends_with("moving.md")).map(followed).sum::<usize>() >= 5);
    let folder = Folder::new();
    std::fs::remove_file(folder.copy("queries/fabric-watermark", "").path().join("pqfold.toml")).unwrap();
    assert_eq!(folder.follow(&repository().join("docs/moving.md")), 9);
}

#[test]
fn the_configs_and_the_m_of_the_manual_are_valid() {
    let (folder, mut count) = (Folder::new(), 0);
    for Block { language, text, .. } in pages().iter().flat_map(|page| blocks(page)) {
        let scripts = if text.contains("section ") { vec![text.as_str()] } else { text.lines().collect() };
        match language.as_str() {
            "toml" => _ = folder.write("pqfold.toml", &text).pqfold(&["run", "-e", "1"]).success(),
            "powerquery-m" => scripts.into_iter().for_each(|script| {
                let faults = folder.write("Query.pq", script).pqfold(&["check", "Query.pq"]).stdout;
                assert!(faults.lines().all(|fault| fault.contains(": unknown-name: ")), "{script}: {faults}");
            }),
            _ => continue,
        }
        count += 1;
    }
    assert!(count >= 15, "{count}");
}

#[test]
fn the_links_of_the_manual_lead_somewhere() {
    let anchor = |heading: &str| {
        heading.to_lowercase().replace(' ', "-").replace(|it: char| !it.is_alphanumeric() && it != '-', "")
    };
    for page in pages().into_iter().filter(|page| !page.ends_with("functions.md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
            .filter(|link| !link.contains("://"))
        {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file.replace("%20", " ")) };
            let has_heading = |text: String| {
                text.lines()
                    .filter_map(|line| line.strip_prefix("#"))
                    .any(|heading| anchor(heading.trim_start_matches(['#', ' '])) == fragment)
            };
            assert!(
                target.exists() && (fragment.is_empty() || std::fs::read_to_string(target).is_ok_and(has_heading)),
                "{page:?}: {link}"
            );
        }
    }
}

#[test]
fn the_function_reference_is_current() {
    let committed = std::fs::read_to_string(repository().join("docs/functions.md")).unwrap();
    assert!(committed == Folder::new().pqfold(&["doc"]).success(), "run `cargo run -- doc > docs/functions.md`");
}

#[test]
fn doc_shows_one_function() {
    let folder = Folder::new();
    assert!(folder.pqfold(&["doc", "Table.Group"]).success().starts_with("Table.Group(table as table, key as any"));
    folder.pqfold(&["doc", "Table.Grup"]).fails_with(&["did you mean Table.Group?"]);
}
