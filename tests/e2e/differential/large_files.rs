//! The paths that only long files take must give the answer that plain rows give, in memory and spilled.

use std::fmt::Write;

use fastrand::Rng;
use pqfold::{Access, Options, Project, Route, Value};
use serde_json::{Value as Json, json};

use super::{difference, pick, setting};
use crate::support::Folder;

const QUERIES: &str = include_str!("large_files.pq");

/// Column by column, the texts that its cells are drawn from.
const CELLS: [(&str, &[&str]); 6] = [
    ("kind", &["a", "A", "b", "", "é", "a text of more than twelve bytes", "a text of more than twelve words"]),
    ("amount", &["1", "2.5", "-3", "", "0", "1000000", "0.25", "12345678.125"]),
    ("whole", &["1", "2", "7", "-3", "", "2147483648"]),
    ("dirty", &["1", "n/a", "", " 2", "1e3", "1,000", "-", "2026-01-01"]),
    ("at", &["2026-01-01", "2026-01-01 10:00:00", "2025-12-31T23:59:59", "1/2/2026", "2026-03-01 09:30:00.5", ""]),
    ("tags", &["a;b", "b", "", "c;a;;b", "say \"hi\"; x,y", "two\nlines;z", " p ; q "]),
];

/// Writes the same rows as `t.csv`, as `t.json` with nested values, and as a folder of CSV files. Gives the CSV's cells.
fn write_files(folder: &Folder, rng: &mut Rng, count: usize) -> Vec<Json> {
    let header = format!("id,key,{}\n", CELLS.map(|(name, _)| name).join(","));
    let (mut lines, mut records, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    for id in 0..count {
        let (key, cells) = (rng.usize(..count / 4), CELLS.map(|(_, texts)| pick(rng, texts)));
        let mut line = format!("{id},{key}");
        for cell in cells {
            match cell.contains([',', '"', '\n']) || rng.u8(..20) == 0 {
                true => write!(line, ",\"{}\"", cell.replace('"', "\"\"")).unwrap(),
                false => write!(line, ",{cell}").unwrap(),
            }
        }
        lines.push(line + "\n");
        rows.push(json!(cells));
        let (tags, amount): (Vec<&str>, _) = (cells[5].split(';').collect(), cells[1].parse::<f64>().ok());
        records.push(match rng.u16(..3000) {
            0 => json!({"id": id, "tags": null, "inner": null}),
            _ => json!({"id": id, "tags": tags, "inner": {"kind": cells[0], "amount": amount}}),
        });
    }
    folder.write("t.csv", header.clone() + &lines.concat()).write("t.json", json!({"items": records}).to_string());
    for (at, lines) in lines.chunks(count / 9).enumerate() {
        folder.write(&format!("parts/{at}.csv"), header.clone() + &lines.concat());
    }
    rows
}

fn answer(project: &Project, name: &str) -> Result<Vec<String>, String> {
    let rows = |value: &Value| value.as_table()?.records()?.map(|row| Value::from(row?).to_m()).collect();
    project.start().unwrap().read(name, rows).map_err(|error| error.to_string())
}

/// The queries whose names start with `topic`.
fn compare(topic: &str) {
    let (folder, mut rng) = (Folder::new(), Rng::with_seed(setting("SEED", 0)));
    write_files(&folder, &mut rng, setting("ROWS", 20_000) as usize);
    folder.write("Queries.pq", QUERIES).write("pqfold.toml", "");
    let open = |route, memory_limit| {
        let options = Options { route, memory_limit, access: Access::all(), ..Options::default() };
        Project::open(folder.path().join("Queries.pq"), options).unwrap()
    };
    let (by_row, ways) = (open(Route::Rows, None), [open(Route::Auto, None), open(Route::Auto, Some(200_000))]);
    let names = QUERIES.lines().filter_map(|line| line.strip_prefix("shared ")?.split(' ').next());
    let names: Vec<&str> = names.filter(|name| name.starts_with(topic)).collect();
    assert!(names.len() > 3, "{topic}");
    for name in names {
        let expected = answer(&by_row, name);
        assert!(expected.as_ref().is_ok_and(|rows| !rows.is_empty()), "{name}: {expected:?}");
        for (way, project) in ["in memory", "spilled"].iter().zip(&ways) {
            let actual = answer(project, name);
            assert!(actual == expected, "{name}, {way}\n{}", difference(&actual, &expected));
        }
    }
}

/// Every route shares the readers, so they are compared with what was written.
#[test]
fn long_files_are_read_as_they_were_written() {
    let folder = Folder::new();
    let rows = write_files(&folder, &mut Rng::with_seed(setting("SEED", 0)), 30_000);
    let csv = r#"Table.PromoteHeaders(Csv.Document(File.Contents("t.csv"), [QuoteStyle = QuoteStyle.Csv]))"#;
    assert!(folder.evaluate(&format!(r#"Table.ToRows(Table.RemoveColumns({csv}, {{"id", "key"}}))"#)) == json!(rows));
    let written: Json = serde_json::from_str(&folder.read("t.json").replace(".0,", ",").replace(".0}", "}")).unwrap();
    assert!(folder.evaluate(r#"Json.Document(File.Contents("t.json"))"#) == written);
}

#[test]
fn formulas() {
    compare("Formula");
}

#[test]
fn reshaping() {
    compare("Shape");
}

#[test]
fn sorts_and_groups() {
    compare("Order");
    compare("Group");
}

#[test]
fn joins_and_lookups() {
    compare("Join");
    compare("Lookup");
}
