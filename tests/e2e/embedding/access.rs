//! Scripts reach what they are granted, and nothing else.

use std::path::Path;

use pqfold::refresh::Refresh;
use pqfold::{Access, Error, ErrorKind, Options, Project};
use serde_json::{Value as Json, json};

use crate::support::http::{Server, answer};
use crate::support::{Folder, Postgres, T};

impl Folder {
    fn granted(&self, access: &Access, path: &str) -> Project {
        let config = Some(self.path().join("pqfold.toml")).filter(|file| file.exists());
        Project::open(self.path().join(path), Options { access: access.clone(), config, ..Options::default() }).unwrap()
    }

    fn with_access(&self, access: &Access, expression: &str) -> Result<Json, Error> {
        self.write("Query.pq", expression).granted(access, "Query.pq").start()?.get("Query")
    }

    /// Neither `try` nor `Expression.Evaluate` gets around it.
    #[track_caller]
    fn denies(&self, access: &Access, expression: &str) {
        let read = format!("Json.FromValue({expression})");
        let evaluated = format!("Expression.Evaluate(\"{}\", #shared)", read.replace('"', "\"\""));
        for script in [format!("try {read} otherwise 0"), evaluated] {
            let outcome = self.with_access(access, &script);
            assert!(outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Denied), "{script}: {outcome:?}");
        }
    }
}

fn link(target: impl AsRef<Path>, link: impl AsRef<Path>) {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, link).unwrap();
    #[cfg(windows)]
    match target.as_ref().is_dir() {
        true => std::os::windows::fs::symlink_dir(target, link).unwrap(),
        false => std::os::windows::fs::symlink_file(target, link).unwrap(),
    }
}

#[test]
fn nothing_is_granted_by_default() {
    let (folder, site) = (Folder::with_database("CREATE TABLE t (n)"), Server::start(|_| answer(200, "")));
    folder.write("a.txt", "a").write("Lib.VariableLibrary/variables.json", r#"{"variables": []}"#);
    folder.dataflow_at("Other.Dataflow", "section S; shared Q = 1;", json!({}));
    folder.configure("", "[lakehouse.Sales]\npath = \"lake\"");
    let item = |function, key| format!("{function}{{[workspaceId = \"w\"]}}[Data]{{[{key}]}}[Data]");
    let scripts = [
        "File.Contents(\"a.txt\")".into(),
        "File.Contents(\"missing.txt\")".into(),
        "Folder.Files(\".\")".into(),
        "DeltaLake.Table(Folder.Contents(\"lake\"))".into(),
        "File.Contents(\"s3://bucket/a.txt\")".into(),
        format!("Web.Contents(\"{}\")", site.url),
        format!("Web.Headers(\"{}\")", site.url),
        T.into(),
        "Sql.Databases(\"s\"){0}[Data]".into(),
        item("Lakehouse.Contents()", "lakehouseName = \"Sales\""),
        item("PowerBI.Dataflows()", "dataflowName = \"Other\""),
        "Variable.ValueOrDefault(\"$(/**/Lib/Name)\", 1)".into(),
    ];
    scripts.iter().for_each(|script| folder.denies(&Access::default(), script));
    assert!(site.take().is_empty());
}

#[test]
fn a_config_beside_a_script_is_not_trusted() {
    let folder = Folder::with_database("CREATE TABLE t (n)");
    let options = Options { access: Access::none().connection("s/d"), ..Options::default() };
    let project = Project::open(folder.write("Query.pq", T).path(), options).unwrap();
    let error = project.start().unwrap().value("Query").unwrap_err();
    assert!(error.message().contains("not mapped") && error.hint().unwrap().contains("Options::config"), "{error}");
}

#[test]
fn a_folder_is_not_left_by_dots_links_or_mappings() {
    let folder = Folder::new();
    folder.write("open/in/a.txt", "a").write("open-too/b.txt", "b").write("private/b.txt", "b");
    folder.write("pqfold.toml", "[paths]\n'C:\\Open' = \"open\"\n'https://files.invalid' = \"private\"");
    let at = |path: &str| folder.path().join(path);
    link(at("private/b.txt"), at("open/file.txt"));
    link(at("private"), at("open/folder"));
    link(at("private/missing"), at("open/broken"));
    link(at("open/in/a.txt"), at("open/inside.txt"));
    let access = Access::none().folder(at("open"));
    let text = |path: &str| format!("Text.FromBinary(File.Contents(\"{path}\"))");
    for path in ["open/in/a.txt", "OPEN\\in\\..\\inside.txt", "C:\\Open\\in\\a.txt", "nowhere/../open/in/a.txt"] {
        assert_eq!(folder.with_access(&access, &text(path)).unwrap(), "a");
    }
    assert_eq!(folder.with_access(&access, &format!("try {} otherwise 0", text("open/missing"))).unwrap(), 0);
    let absolute = at("open/../private/b.txt").display().to_string();
    let outside = ["open/../private/b.txt", "open-too/b.txt", "open/file.txt", "open/folder/b.txt", "open/broken"];
    for path in outside.into_iter().chain(["C:\\Open\\..\\private\\b.txt", "open/folder/../private/b.txt", &absolute]) {
        folder.denies(&access, &text(path));
    }
    folder.denies(&access, "Web.Contents(\"https://files.invalid/b.txt\")");
    folder.denies(&access, "Folder.Contents(\"open/folder\")");
    folder.denies(&access, "Folder.Files(\"open\"){[Name = \"file.txt\"]}[Content]");
    let names = folder.with_access(&access, "Folder.Files(\"open\")[Name]").unwrap();
    assert_eq!(names, json!(["broken", "file.txt", "folder", "inside.txt", "a.txt"]));
}

#[test]
fn a_delta_table_does_not_lead_out_of_its_folder() {
    let job = Folder::with_database("CREATE TABLE t (n INT); INSERT INTO t VALUES (7)");
    job.write("Load.pq", T).refresh();
    let (access, read) =
        (Access::none().folder(job.path().join("lake")), "DeltaLake.Table(Folder.Contents(\"lake\"))[n]");
    assert_eq!(job.with_access(&access, read).unwrap(), json!([7]));
    let (data, _) =
        job.listing("lake").into_iter().find(|(file, _)| file.extension().is_some_and(|it| it == "parquet")).unwrap();
    std::fs::rename(&data, job.path().join("moved.parquet")).unwrap();
    link(job.path().join("moved.parquet"), &data);
    assert!(job.with_access(&access, read).unwrap_err().message().contains("may not read"));
}

#[test]
fn a_url_prefix_is_not_left_by_dots_or_redirects() {
    let other = Server::start(|_| answer(200, "other"));
    let elsewhere = other.url.clone();
    let site = Server::start(move |request| match request.path.as_str() {
        "/v1/away" => answer(302, "").with("Location", &elsewhere),
        "/v1/up" => answer(307, "").with("Location", "../admin"),
        "/v1/moved" => answer(301, "").with("Location", "data"),
        path => answer(200, path),
    });
    let (folder, access) = (Folder::new(), Access::none().url(format!("{}/v1", site.url)));
    let get = |path: &str, options: &str| format!("Text.FromBinary(Web.Contents(\"{}{path}\", [{options}]))", site.url);
    assert_eq!(folder.with_access(&access, &get("/v1/moved", "")).unwrap(), "/v1/data");
    for path in ["/v1/away", "/v1/up", "/v10", "/v1/../admin", "/v1/%2e%2e/admin", "/v1/..%2Fadmin", "/v1/..;/admin"] {
        folder.denies(&access, &get(path, ""));
    }
    folder.denies(&access, &get("/v1", "RelativePath = \"../admin\""));
    folder.denies(&access, &get("/v1/data", "Headers = [Host = \"admin\"]"));
    let paths = Vec::from_iter(site.take().into_iter().map(|request| request.path));
    assert!(
        paths.iter().all(|path| ["/v1/moved", "/v1/data", "/v1/away", "/v1/up"].contains(&path.as_str())),
        "{paths:?}"
    );
    assert!(other.take().is_empty());
}

#[test]
fn a_connection_is_not_left_by_native_sql() {
    let (folder, postgres) =
        (Folder::with_database("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)"), Postgres::start());
    folder.sql("other.db", "CREATE TABLE t (n INT)");
    folder.configure("", &format!("[sql.\"s/other\"]\nurl = \"sqlite:other.db\"\n[sql.\"p/d\"]\n{}", postgres.keys()));
    let access = Access::none().connection("S/D").connection("p");
    let native = |server, sql: &str| format!("Value.NativeQuery(Sql.Database(\"{server}\", \"d\"), \"{sql}\")[n]");
    assert_eq!(folder.with_access(&access, &native("s", "SELECT n FROM t")).unwrap(), json!([1]));
    folder.denies(&access, &T.replace("\"d\"", "\"other\""));
    let [other, copy] = ["other.db", "copy.db"].map(|name| folder.path().join(name).display().to_string());
    for sql in [
        format!("ATTACH '{other}' AS o"),
        format!("VACUUM INTO '{copy}'"),
        format!("SELECT load_extension('{other}') AS n"),
    ] {
        assert_eq!(folder.with_access(&access, &native("s", &sql)).unwrap_err().kind(), ErrorKind::DataSource, "{sql}");
    }
    assert!(!Path::new(&copy).exists());
    folder.denies(&access, &native("p", "SELECT 1 AS n"));
    folder.denies(&access, "PostgreSQL.Database(\"p\", \"d\", [Query = \"SELECT 1\"])");
    assert_eq!(folder.with_access(&access.native_queries(), &native("p", "SELECT 1 AS n")).unwrap(), json!([1]));
}

#[test]
fn a_refresh_writes_only_where_it_may() {
    let job = Folder::with_database("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)");
    job.write("Load.pq", T).write("Copy.pq", T).configure("", "[destination.Copy]\nsql = \"s/d\"");
    let places = Access::none().connection("s/d").folder(job.path().join("lake"));
    let refresh = |access| {
        let reports = job.granted(&access, ".").refresh(&Refresh::default()).unwrap();
        Vec::from_iter(
            reports.into_iter().map(|it| it.outcome.map(|written| written.rows).map_err(|error| error.kind())),
        )
    };
    assert_eq!(refresh(places.clone()), [Err(ErrorKind::Denied); 2]);
    assert!(!job.path().join("lake").exists());
    assert_eq!(refresh(Access::none().and_write(places)), [Ok(1); 2]);
}
