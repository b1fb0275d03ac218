//! Azure storage, as mapped folders and as a server on loopback that speaks its protocol.

use serde_json::json;

use crate::support::Folder;
use crate::support::http::{Answer, Request, Server, answer};

const BLOBS: [(&str, &str); 3] = [("2026/01/b.csv", "x\n2\n"), ("2026/a b.csv", "x\n1\n"), ("top.csv", "x\n0\n")];
const MODIFIED: &str = "Sat, 31 Jan 2026 09:30:00 GMT";

/// The container `sales`.
fn blob_service(request: &Request) -> Answer {
    let path = request.path.replace("%2F", "/").replace("%20", " ");
    if path.contains("comp=list") {
        let prefix = path.split(['?', '&']).find_map(|pair| pair.strip_prefix("prefix=")).unwrap_or("");
        let item = |(name, text): &(&str, &str)| match name.strip_prefix(prefix)?.split_once('/') {
            Some((folder, _)) if path.contains("delimiter=") => {
                Some(format!("<BlobPrefix><Name>{prefix}{folder}/</Name></BlobPrefix>"))
            }
            _ => Some(format!(
                "<Blob><Name>{name}</Name><Properties><Last-Modified>{MODIFIED}</Last-Modified><Etag>0x1</Etag>\
                 <Content-Length>{}</Content-Length><Content-Type>text/csv</Content-Type></Properties></Blob>",
                text.len()
            )),
        };
        let mut items: Vec<String> = BLOBS.iter().filter_map(item).collect();
        items.dedup();
        return answer(200, format!("<EnumerationResults><Blobs>{}</Blobs></EnumerationResults>", items.concat()));
    }
    let Some((_, text)) = BLOBS.iter().find(|(name, _)| path == format!("/sales/{name}")) else {
        return answer(404, "");
    };
    let whole = answer(if request.header("range").is_some() { 206 } else { 200 }, text);
    whole
        .with("Content-Range", format!("bytes 0-{}/{}", text.len() - 1, text.len()))
        .with("ETag", "0x1")
        .with("Last-Modified", MODIFIED)
}

fn reads_the_container(folder: &Folder) {
    let (blob, lake) = ("https://shop.blob.core.windows.net/sales", "https://shop.dfs.core.windows.net/sales");
    let container = r#"AzureStorage.Blobs("shop"){[Name = "sales"]}[Data]"#;
    assert_eq!(folder.quietly(&format!("{container}[Name]")), json!(BLOBS.map(|(name, _)| name)));
    for (file, text) in [
        (format!(r##"{container}{{[#"Folder Path" = "{blob}/", Name = "2026/a b.csv"]}}[Content]"##), "x\n1\n"),
        (
            format!(r##"AzureStorage.Blobs("{blob}"){{[#"Folder Path" = "{blob}", Name = "top.csv"]}}[Content]"##),
            "x\n0\n",
        ),
        (
            format!(r##"AzureStorage.DataLake("{lake}/2026"){{[#"Folder Path" = "{lake}/2026/01/"]}}[Content]"##),
            "x\n2\n",
        ),
        (
            format!(r#"AzureStorage.DataLake("{lake}", [HierarchicalNavigation = true]){{0}}[Content]{{1}}[Content]"#),
            "x\n1\n",
        ),
        (format!(r#"AzureStorage.DataLake("{lake}/top.csv"){{[Name = "top.csv"]}}[Content]"#), "x\n0\n"),
        (format!(r#"AzureStorage.BlobContents("{blob}/2026/a%20b.csv")"#), "x\n1\n"),
        (format!(r#"AzureStorage.DataLakeContents("{lake}/top.csv")"#), "x\n0\n"),
    ] {
        assert_eq!(folder.quietly(&format!("Text.FromBinary({file})")), text, "{file}");
    }
    assert_eq!(
        folder.quietly(&format!(r#"(try AzureStorage.BlobContents("{blob}/none"))[Error][Reason]"#)),
        "DataSource.NotFound"
    );
}

#[test]
fn an_account_is_read_through_its_service() {
    let (server, folder) = (Server::start(blob_service), Folder::new());
    let listing = r#"AzureStorage.DataLake("https://shop.dfs.core.windows.net/sales")"#;
    folder.run_m(listing).fails_with(&["no credentials", "[storage."]);
    let account = format!(
        "[storage.\"https://shop.blob.core.windows.net\"]\nendpoint = \"{}\"\ntoken_file = \"token\"",
        server.url
    );
    folder.write("token", "test-only").write("pqfold.toml", account);
    let filtered = format!(r#"Table.SelectRows({listing}, each [Name] = "top.csv")[Date modified]"#);
    assert_eq!(folder.quietly(&filtered), json!(["2026-01-31T09:30:00"]));
    assert_eq!(server.take().len(), 1);
    reads_the_container(&folder);
    assert!(server.take().iter().all(|request| request.header("authorization") == Some("Bearer test-only")));
    folder.run_m(r#"AzureStorage.Blobs("shop")"#).fails_with(&["Listing the containers", "not supported"]);
}

#[test]
fn an_account_can_be_a_folder() {
    let folder = Folder::new();
    BLOBS.iter().for_each(|(name, text)| _ = folder.write(&format!("shop/sales/{name}"), text));
    folder.write("pqfold.toml", "[paths]\n'https://shop.blob.core.windows.net/sales' = 'shop/sales'\n'https://shop.dfs.core.windows.net' = 'shop'");
    reads_the_container(&folder);
    assert_eq!(folder.quietly(r#"AzureStorage.Blobs("shop")[Name]"#), json!(["sales"]));
}
