//! Listings, mapped paths, and the queries that combine files.

use serde_json::json;

use crate::support::Folder;
use crate::support::http::{Server, answer};

fn places(listing: &str) -> String {
    format!(r#"List.Transform(Table.ToRecords({listing}), each [Folder Path] & "|" & [Name])"#)
}

#[test]
fn windows_paths_match_in_any_letter_case() {
    let folder = Folder::new();
    folder.write("data/b.CSV", "1").write("data/Sub/c.csv", "2").write("data/a.csv", "3").write("data/~$a.xlsx", "");
    let listing = r#"Folder.Files("\\server\share\")"#;
    folder.run_m(listing).fails_with(&["is not mapped", r#"'\\server\share' = "data""#]);
    folder.write("pqfold.toml", r#"paths = {'\\SERVER\share' = "data"}"#);
    assert_eq!(
        folder.quietly(&places(&format!("Table.SelectRows({listing}, each not [Attributes][Hidden])"))),
        json!([r"\\server\share\|a.csv", r"\\server\share\|b.CSV", r"\\server\share\Sub\|c.csv"])
    );
    assert_eq!(folder.quietly(r#"Text.FromBinary(File.Contents("\\server\share\SUB\C.csv"))"#), "2");
    assert_eq!(folder.quietly(r#"Folder.Contents("data"){[Name = "Sub"]}[Content]{0}[Attributes][Size]"#), 1);
    assert_eq!(folder.quietly(r#"(try Folder.Files("data\none"))[Error][Reason]"#), "DataSource.NotFound");
}

#[test]
fn sharepoint_is_read_from_synced_folders() {
    let folder = Folder::new();
    let site = "https://contoso.sharepoint.com/sites/Finance";
    let (files, contents) =
        (format!(r#"SharePoint.Files("{site}/", [ApiVersion = 15])"#), format!(r#"SharePoint.Contents("{site}")"#));
    folder.write("all/Shared Documents/2026/a.csv", "1").write("all/Archive/b.csv", "2");
    folder.run_m(&files).fails_with(&["is not mapped", &format!("'{site}/Shared Documents' =")]);
    for paths in [
        format!("'{site}' = 'all'"),
        format!("'{site}/Shared%20Documents' = 'all/Shared Documents'\n'{site}/Archive' = 'all/Archive'"),
    ] {
        folder.write("pqfold.toml", format!("[paths]\n{paths}"));
        assert_eq!(
            folder.quietly(&places(&files)),
            json!([format!("{site}/Archive/|b.csv"), format!("{site}/Shared Documents/2026/|a.csv")])
        );
        let file =
            format!(r#"{contents}{{[Name = "Shared Documents"]}}[Content]{{[Name = "2026"]}}[Content]{{0}}[Content]"#);
        assert_eq!(folder.quietly(&format!("Text.FromBinary({file})")), "1");
    }
}

#[test]
fn combined_files_are_what_expanding_row_by_row_gives() {
    let folder = Folder::new();
    for file in 0..12 {
        let rows: String = (0..file * file * 30).map(|row| format!("{row},{file}\n")).collect();
        folder.write(&format!("in/{file:02}.csv"), [["a,b\n", "b,c\n"][file % 2], &rows].concat());
    }
    let read = r#"each if [Name] = "03.csv" then null else if [Name] = "04.csv" then {[a = 1]} else Table.PromoteHeaders(Csv.Document([Content]))"#;
    let combined = |listing: &str| {
        let tables = format!(r#"Table.AddColumn({listing}, "t", {read})[[Name], [t], [Extension]]"#);
        format!(r#"Table.ExpandTableColumn({tables}, "t", {{"b", "a"}}, {{"B", "A"}})"#)
    };
    let listing = r#"Folder.Files("in")"#;
    let (parallel, by_row) = (combined(listing), combined(&format!("Table.FromRecords(Table.ToRecords({listing}))")));
    for columns in ["", "[[A], [Extension]]", "[[Name]]"] {
        assert_eq!(folder.evaluate(&format!("{parallel}{columns}")), folder.quietly(&format!("{by_row}{columns}")));
    }
    assert_eq!(folder.evaluate(&format!("Table.RowCount({parallel})")), 14433);
    let failing = parallel.replace("then null", r#"then error "bad file""#);
    folder.run_m(&failing).fails_with(&["bad file"]);
    assert_eq!(folder.evaluate(&format!("{failing}{{1}}[Name]")), "01.csv");
}

#[test]
fn files_are_combined_in_parallel_and_a_filter_opens_none() {
    // Neither file's request is answered until the other has been made.
    let both = std::sync::Barrier::new(2);
    let server = Server::start(move |request| {
        both.wait();
        answer(200, &request.path)
    });
    let folder = Folder::new();
    folder.write("in/a", "").write("in/b", "").write("in/c", "");
    let fetch = format!(r#"Web.Contents("{}", [RelativePath = [Name], Timeout = #duration(0, 0, 0, 30)])"#, server.url);
    let tables = format!(
        r#"Table.SelectRows(Table.AddColumn(Folder.Files("in"), "t", each Csv.Document({fetch})), each [Name] <> "b")"#
    );
    assert_eq!(
        folder.quietly(&format!(r#"Table.ExpandTableColumn({tables}, "t", {{"Column1"}})[Column1]"#)),
        json!(["/a", "/c"])
    );
    assert_eq!(server.take().len(), 2);
}

#[test]
fn a_file_that_lacks_a_column_is_named() {
    let folder = Folder::new();
    folder.write("in/a.csv", "Id,Total\n1,2").write("in/b.csv", "Id,TOTAL\n3,4");
    let tables = r#"Table.AddColumn(Folder.Files("in"), "t", each Table.PromoteHeaders(Csv.Document([Content])))"#;
    let totals = format!(r#"Table.ExpandTableColumn({tables}, "t", {{"Id", "Total"}})[Total]"#);
    assert_eq!(
        folder.warning(&totals, &["'b.csv' has no column 'Total'", "did you mean 'TOTAL'?"]),
        json!(["2", null])
    );
}

#[test]
fn the_steps_before_combining_files_count_for_explain_and_refresh() {
    let folder = Folder::new();
    let load = r#"let chosen = Table.SelectRows(Folder.Files("in"), each [Name] = Day),
        tables = Table.AddColumn(chosen, "t", each Csv.Document([Content]))[[t]]
        in Table.ExpandTableColumn(tables, "t", {"Column1"})"#;
    folder.write("in/1.csv", "a").write("Load.pq", load).write("Day.pq", r#""1" & ".csv""#);
    folder.write("pqfold.toml", "[destination.Load]\ndelta = \"lake\"\nmode = \"append\"");
    let explained = folder.pqfold(&["explain", "."]).success();
    assert!(explained.contains("Table.SelectRows") && explained.contains("the folder"), "{explained}");
    assert_eq!(folder.refresh()["rows"], 1);
    assert_eq!(folder.refresh()["status"], "already-loaded");
}
