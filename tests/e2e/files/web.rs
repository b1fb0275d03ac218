//! `Web.Contents`, against servers on loopback.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::http::{Server, answer};
use crate::support::{Folder, python, repository};

const SECRET: &str = "test-only-secret";

fn text(url: &str, options: &str) -> String {
    format!(r#"Text.FromBinary(Web.Contents("{url}", [{options}]))"#)
}

fn with_site(url: &str, keys: &str) -> Folder {
    let folder = Folder::new();
    folder.write("secret", format!("{SECRET}\n")).write("pqfold.toml", format!("[web.\"{url}\"]\n{keys}"));
    folder
}

#[test]
fn the_options_make_the_request() {
    let server = Server::start(|request| answer(201, &request.path).with("x-total-count", 7).with("ETag", "v1"));
    let folder = Folder::new();
    let options =
        r#"RelativePath = "/a b/c?x=1", Query = [q = "é&=", id = {"1", "2"}], Headers = [Accept = "text/csv"]"#;
    let path = "/api/a%20b/c?k=0&x=1&q=%C3%A9%26%3D&id=1&id=2";
    assert_eq!(folder.quietly(&text(&format!("{}/api/?k=0", server.url), options)), path);
    assert_eq!(server.take()[0].header("accept"), Some("text/csv"));
    assert_eq!(folder.quietly(&text(&server.url, r#"RelativePath = "@127.0.0.1:1/x""#)), "/@127.0.0.1:1/x");

    let post = format!(r#"Value.Metadata(Web.Contents("{}", [Content = Json.FromValue([a = 1])]))"#, server.url);
    let read = format!(r##"let m = {post} in {{m[Response.Status], m[Headers][#"X-Total-Count"], m[Headers][ETag]}}"##);
    assert_eq!(folder.quietly(&read), json!([201, "7", "v1"]));
    let sent = server.take().pop().unwrap();
    assert_eq!((&*sent.method, &*sent.body), ("POST", r#"{"a":1}"#));
    assert_eq!(folder.quietly(&format!(r#"Web.Headers("{}")[ETag]"#, server.url)), "v1");
    assert_eq!(server.take()[0].method, "HEAD");

    folder.run_m(&text(&server.url, "Header = []")).fails_with(&["'Header' isn't a valid Web.Contents option"]);
    folder.run_m(&text(&server.url, r#"Headers = [A = "1#(cr,lf)B: 2"]"#)).fails_with(&["The header 'A' is not valid"]);
    assert!(server.take().is_empty());
}

#[test]
fn a_run_sends_each_request_once_unless_it_is_a_retry() {
    let server = Server::start(|request| answer(200, format!("page\n{}", request.path)));
    let script = format!(
        r#"let pages = Table.AddColumn(#table({{"n"}}, {{{{"1"}}, {{"2"}}}}), "t", each Table.PromoteHeaders(Csv.Document(
                Web.Contents("{}", [RelativePath = [n], Content = #binary({{}})])))),
            all = Table.ExpandTableColumn(pages, "t", {{"page"}})
        in {{Table.RowCount(all), all[page]}}"#,
        server.url
    );
    assert_eq!(Folder::new().quietly(&script), json!([2, ["/1", "/2"]]));
    assert_eq!(server.take().len(), 2);
    Folder::new().quietly(&format!("{{{0}, {0}}}", text(&server.url, "IsRetry = true")));
    assert_eq!(server.take().len(), 2);
}

#[test]
fn statuses_fail_unless_the_script_handles_them() {
    let server = Server::start(|request| answer(request.path[1..4].parse().unwrap(), "why"));
    let (folder, at) = (Folder::new(), |status: &str| format!("{}/{status}", server.url));
    let missing = folder.run_m(&text(&at("404"), r#"Query = [key = "a" & "b"]"#));
    assert!(!missing.fails_with(&["DataSource.Error", "/404' (404): Not Found"]).stderr.contains("key=ab"));
    assert_eq!(folder.quietly(&format!("try {} otherwise 0", text(&at("404"), ""))), 0);
    assert_eq!(folder.quietly(&text(&at("503"), "ManualStatusHandling = {404, 503}")), "why");
    folder.run_m(&format!("try {} otherwise 0", text(&at("401"), ""))).fails_with(&[
        "(401)",
        "[web.\"http://127",
        "token_env",
    ]);
    assert_eq!(folder.warning(&format!("try {} otherwise 0", text(&at("500"), "")), &["(500)", "may lack rows"]), 0);
    assert!(!folder.run_m(&text(&at("500"), "")).fails_with(&["(500)"]).stderr.contains("warning"));
    assert_eq!(server.take().len(), 6);
}

#[test]
fn retries_wait_and_are_bounded() {
    let count = AtomicUsize::new(0);
    let server = Server::start(move |request| match (&*request.path, count.fetch_add(1, Ordering::Relaxed)) {
        ("/busy", 0) => answer(429, "").with("Retry-After", 1),
        ("/busy", _) => answer(200, "done"),
        _ => answer(503, "").with("Retry-After", 0),
    });
    let started = Instant::now();
    assert_eq!(Folder::new().quietly(&text(&format!("{}/busy", server.url), "")), "done");
    assert!(started.elapsed() >= Duration::from_secs(1) && server.take().len() == 2);
    Folder::new().run_m(&text(&server.url, "")).fails_with(&["(503): Service Unavailable"]);
    assert_eq!(server.take().len(), 4);
}

#[test]
fn a_slow_short_or_circular_answer_is_an_error() {
    let server = Server::start(|request| match &*request.path {
        "/short" => answer(200, "a,b").with("Content-Length", 100),
        "/circle" => answer(302, "").with("Location", "/circle"),
        _ => {
            std::thread::sleep(Duration::from_secs(60));
            answer(200, "late")
        }
    });
    let get = |path: &str, options| Folder::new().run_m(&text(&format!("{}/{path}", server.url), options));
    get("slow", "Timeout = #duration(0, 0, 0, 0.3)").fails_with(&["timed out", "Timeout"]);
    get("short", "").fails_with(&["failed to get contents", "/short"]);
    get("circle", "").fails_with(&["more than 20 redirects"]);
}

#[test]
fn credentials_go_only_to_their_prefix() {
    let other = Server::start(|_| answer(200, "elsewhere"));
    let away = other.url.clone();
    let site = Server::start(move |request| match request.path.split_once('?').unwrap_or((&request.path, "")) {
        ("/v1/away", query) => answer(307, "").with("Location", format!("{away}/v1/x?{query}")),
        ("/v1/near", _) => answer(302, "").with("Location", "here"),
        ("/v1/refused", _) => answer(403, ""),
        _ => answer(200, "here"),
    });
    let keys = "token_file = \"secret\"\napi_key_file = \"secret\"\napi_key_header = \"X-Key\"";
    let folder = with_site(&format!("{}/v1", site.url), keys);
    let get = |path: &str, options: &str| folder.run_m(&text(&format!("{}{path}", site.url), options));
    let options = r#"ApiKeyName = "key", Headers = [Cookie = "own=1", Accept = "a/b"], Query = [page = "2"]"#;

    assert_eq!(get("/v1/near", options).json(), "here");
    for request in site.take() {
        assert_eq!(request.header("authorization"), Some(&*format!("Bearer {SECRET}")));
        assert!(request.header("x-key") == Some(SECRET) && request.path.ends_with(&format!("key={SECRET}")));
    }
    assert_eq!(get("/v1/away", options).json(), "elsewhere");
    let redirected = other.take().remove(0);
    assert_eq!((&*redirected.path, redirected.header("accept")), ("/v1/x?page=2", Some("a/b")));
    assert!(!format!("{redirected:?}").contains(SECRET) && redirected.header("cookie").is_none());
    assert!(!get("/v1/refused", options).fails_with(&["(403)"]).stderr.contains(SECRET));

    site.take();
    ["/v10", "/v1/../admin", "/"].iter().for_each(|path| assert_eq!(get(path, "").json(), "here"));
    assert!(!format!("{:?}", site.take()).contains(SECRET));
    get("/other", r#"ApiKeyName = "key""#).fails_with(&["no API key", "api_key_env"]);
}

#[test]
fn a_site_can_stand_in_for_another() {
    let server =
        Server::start(|request| answer(200, format!("{} {}", request.path, request.header("authorization").unwrap())));
    let keys = format!("url = \"{}/test\"\nuser = \"me\"\npassword_file = \"secret\"", server.url);
    let folder = with_site("https://api.example.invalid/v1", &keys);
    assert_eq!(
        folder.quietly(&text("https://API.example.invalid/v1/a?b", "")),
        "/test/a?b Basic bWU6dGVzdC1vbmx5LXNlY3JldA=="
    );
    for keys in [format!("token = \"{SECRET}\""), format!("url = \"http://me:{SECRET}@127.0.0.1\"")] {
        assert!(!with_site(&server.url, &keys).run_m("1").fails_with(&["token_env"]).stderr.contains(SECRET));
    }
}

#[test]
fn urls_are_mapped_to_files_and_never_name_them() {
    let folder = Folder::new();
    folder.write("synced/A b.txt", "folder").write("one.txt", "file").write("two.txt", "second");
    let paths = "'https://example.invalid/My Files' = 'synced'\n'https://example.invalid/x' = 'one.txt'\n'https://example.invalid/x?n=2' = 'two.txt'";
    folder.write("pqfold.toml", format!("[paths]\n{paths}"));
    assert_eq!(folder.quietly(&text("https://example.invalid/My%20Files/a%20B.txt?web=1", "")), "folder");
    assert_eq!(folder.quietly(&text("https://example.invalid", r#"RelativePath = "x""#)), "file");
    assert_eq!(folder.quietly(&text("https://example.invalid/x", r#"Query = [n = "2"]"#)), "second");
    folder.run_m(&text("https://example.invalid/My Files/..%2Fone.txt", "")).fails_with(&["leads out of the folder"]);
    folder
        .run_m(&text(&format!("file:///{}/one.txt", folder.path().display()), ""))
        .fails_with(&["only http and https"]);
}

#[test]
fn large_and_compressed_bodies_arrive_whole() {
    let folder = Folder::new();
    folder.python("import gzip; open('a.gz', 'wb').write(gzip.compress(b'a,b'))", &[]).success();
    let packed = std::fs::read(folder.path().join("a.gz")).unwrap();
    let server = Server::start(move |request| match &*request.path {
        "/packed" => answer(200, &packed).with("Content-Encoding", "gzip"),
        _ => answer(200, [&b"first"[..], &vec![b' '; 40 << 20], b"last"].concat()),
    });
    assert_eq!(folder.quietly(&text(&format!("{}/packed", server.url), "")), "a,b");
    let ends = "{Binary.Length(b), Text.FromBinary(Binary.Range(b, 0, 5)), Text.FromBinary(Binary.Range(b, 41943045))}";
    assert_eq!(
        folder.quietly(&format!(r#"let b = Web.Contents("{}") in {ends}"#, server.url)),
        json!([41943049, "first", "last"])
    );
}

#[test]
fn a_certificate_must_be_from_a_trusted_authority() {
    const SERVE: &str = "import http.server as h, pathlib, ssl, certificates
certificates.issue_certificates(pathlib.Path())
server, tls = h.HTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain('cert.pem', 'key.pem')
server.socket = tls.wrap_socket(server.socket, server_side=True)
print(f'https://127.0.0.1:{server.server_port}', flush=True)
server.serve_forever()";
    let (folder, mut command) = (Folder::new(), python());
    command.args(["-c", SERVE]).env("PYTHONPATH", repository().join("tests/support")).current_dir(folder.path());
    let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let page = text(&url, r#"RelativePath = "page""#);
    let refused = folder.write("page", "served").run_m(&page);
    let trusted = folder.write("pqfold.toml", format!("[web.\"{url}\"]\nca_certificate = 'ca.pem'")).run_m(&page);
    server.kill().and_then(|()| server.wait()).unwrap();
    refused.fails_with(&["certificate", "ca_certificate"]);
    assert_eq!(trusted.json(), "served");
}
