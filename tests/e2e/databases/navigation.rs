//! Finding tables, and following their foreign keys.

use serde_json::json;

use super::Database;
use crate::support::{Folder, TdsServer};

on_each_database!(
    either_name_of_the_default_schema_finds_its_tables_and_views,
    foreign_keys_are_columns_on_both_sides,
    cyclic_keys_do_no_harm,
    many_rows_follow_a_key,
);

const SHOP: &str = "
    CREATE TABLE region (id int PRIMARY KEY, name varchar(9));
    CREATE TABLE customer (id int PRIMARY KEY, name varchar(9), region_id int REFERENCES region (id), boss int REFERENCES customer (id));
    CREATE TABLE card (id int PRIMARY KEY REFERENCES customer (id), points int);
    CREATE TABLE sale (day date NOT NULL, n int NOT NULL, buyer int REFERENCES customer (id), payer int REFERENCES customer (id), PRIMARY KEY (n, day));
    CREATE TABLE line (day date, n int, amount int, FOREIGN KEY (n, day) REFERENCES sale (n, day));
    INSERT INTO region VALUES (1, 'north');
    INSERT INTO customer VALUES (1, 'ann', 1, NULL), (2, 'bo', NULL, 1);
    INSERT INTO card VALUES (1, 50);
    INSERT INTO sale VALUES ('2024-01-31', 1, 1, 2), ('2024-01-31', 2, 1, NULL);
    INSERT INTO line VALUES ('2024-01-31', 1, 10), ('2024-01-31', 1, 20);";

fn either_name_of_the_default_schema_finds_its_tables_and_views(database: Database) {
    database.sql("CREATE TABLE t (id int); INSERT INTO t VALUES (1)").sql("CREATE VIEW v AS SELECT id FROM t");
    let listing = "Table.ToRows(Table.RemoveColumns(db, \"Data\"))";
    assert_eq!(database.json(listing), json!([["t", "dbo", "t", "Table"], ["v", "dbo", "v", "View"]]));
    for path in [
        r#"db{[Schema = "public", Item = "v"]}"#,
        r#"db{[Name = "t"]}"#,
        r#"PostgreSQL.Database("s", "d"){[Schema = "public", Item = "t"]}"#,
        r#"PostgreSQL.Database("s", "d"){[Schema = "dbo", Item = "t"]}"#,
        r#"PostgreSQL.Database("S", "D"){[Name = "public.t"]}"#,
        r#"Sql.Database("s", "d", [HierarchicalNavigation = true]){[Schema = "dbo"]}[Data]{[Name = "t"]}"#,
        r#"PostgreSQL.Database("s", "d", [HierarchicalNavigation = true]){[Name = "public", Kind = "Schema"]}[Data]{[Name = "v", Kind = "View"]}"#,
        r#"Sql.Databases("s"){[Name = "d"]}[Data]{[Schema = "dbo", Item = "t"]}"#,
    ] {
        assert_eq!(database.json(&format!("{path}[Data]")), json!([{"id": 1}]), "{path}");
    }
    assert_eq!(database.json("Sql.Databases(\"s\")[Name]"), json!(["d"]));
    database.fails(r#"db{[Schema = "sales", Item = "t"]}"#, &["didn't match", "dbo"]);
    database.fails(r#"Sql.Databases("s"){[Name = "other"]}[Data]"#, &["'s/other' is not mapped"]);
    database.fails(r#"Sql.Database("s", "d", [ContextInfo = 1])"#, &["'ContextInfo'"]);
}

fn foreign_keys_are_columns_on_both_sides(database: Database) {
    database.sql(SHOP);
    assert_eq!(
        database.json("List.Skip(Table.ColumnNames(table(\"customer\")), 4)"),
        json!(["card", "customer(boss)", "customer(id)", "region", "sale(id)", "sale(id) 2"])
    );
    assert_eq!(database.json("Table.Keys(table(\"sale\"))"), json!([{"Columns": ["n", "day"], "Primary": true}]));
    let expanded = r#"let
        buyers = Table.ExpandRecordColumn(table("sale"), "customer(buyer)", {"name", "region"}),
        regions = Table.ExpandRecordColumn(buyers, "region", {"name"}, {"region"}),
        payers = Table.ExpandRecordColumn(regions, "customer(payer)", {"name"}, {"paid by"}),
        lines = Table.ExpandTableColumn(payers, "line", {"amount"})
        in Table.Sort(lines[[n], [name], [region], [paid by], [amount]], {"n", "amount"})"#;
    assert_eq!(
        database.m(expanded),
        "#table(type table [n = Int32.Type, name = nullable text, region = nullable text, #\"paid by\" = nullable text, amount = nullable Int32.Type], \
         {{1, \"ann\", \"north\", \"bo\", 10}, {1, \"ann\", \"north\", \"bo\", 20}, {2, \"ann\", \"north\", null, null}})"
            .replace("Int32", database.pick("Int64", "Int32", "Int32"))
    );
    assert_eq!(database.m(&expanded.replace("table(\"sale\")", "Table.Buffer(table(\"sale\"))")), database.m(expanded));
    let points = "List.Transform(Table.Sort(table(\"customer\"), \"id\")[card], each [points])";
    assert_eq!(database.json(points), json!([50, null]));
    let plain = r#"Sql.Database("s", "d", [CreateNavigationProperties = false]){[Name = "region"]}[Data]"#;
    assert_eq!(database.json(&format!("Table.ColumnNames({plain})")), json!(["id", "name"]));
    let qualified = r#"Table.ColumnNames(PostgreSQL.Database("s", "d"){[Name = "public.region"]}[Data])"#;
    assert_eq!(database.json(qualified), json!(["id", "name", "public.customer"]));
}

fn cyclic_keys_do_no_harm(database: Database) {
    database.sql(SHOP);
    let around = r##"table("customer"){[id = 2]}[#"customer(boss)"][#"customer(id)"]{0}[#"customer(boss)"][region][customer]{0}[name]"##;
    assert_eq!(database.json(around), json!("ann"));
    let sales = "table(\"sale\")";
    assert_eq!(database.json(&format!("Table.RowCount(Table.Distinct({sales} & {sales}))")), json!(2));
    assert_eq!(database.json(&format!("Table.RowCount(Table.Distinct({sales}[[#\"customer(buyer)\"]]))")), json!(1));
    assert_eq!(database.json(&format!("{sales}{{[n = 1]}} = Table.Buffer({sales}){{[n = 1]}}")), json!(true));
    assert_eq!(database.m("table(\"region\"){0}"), "[id = 1, name = \"north\"]");
}

fn many_rows_follow_a_key(database: Database) {
    let rows = |row: fn(usize) -> String| (0..900).map(row).collect::<Vec<_>>().join(", ");
    database.sql(&format!(
        "CREATE TABLE a (id int PRIMARY KEY, twice int); CREATE TABLE b (id int, a_id int REFERENCES a (id));
         INSERT INTO a VALUES {}; INSERT INTO b VALUES {}",
        rows(|n| format!("({n}, {})", 2 * n)),
        rows(|n| format!("({n}, {})", n / 2)),
    ));
    // As a join, and cell by cell.
    for read in ["table", "((name) => Table.Buffer(table(name)))"] {
        let sum = format!("List.Sum(Table.ExpandRecordColumn({read}(\"b\"), \"a\", {{\"twice\"}})[twice])");
        let count = format!("Table.RowCount(Table.ExpandTableColumn({read}(\"a\"), \"b\", {{\"a_id\"}}))");
        assert_eq!(database.json(&format!("{{{sum}, {count}}}")), json!([449 * 450 * 2, 900 + 450]));
    }
}

#[test]
fn a_navigation_column_costs_nothing_unread_and_few_statements_when_read() {
    let job = Folder::with_database(
        "CREATE TABLE a (id INTEGER PRIMARY KEY, twice INT); CREATE TABLE b (id INT, a_id INT REFERENCES A);
         WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500) INSERT INTO a SELECT i, 2 * i FROM n;
         INSERT INTO b SELECT id, id FROM a",
    );
    let sent = |steps: &str| {
        job.write("Load.pq", format!("let b = Sql.Database(\"s\", \"d\"){{[Name = \"b\"]}}[Data] in {steps}"));
        let project = pqfold::Project::open(
            job.path().join("Load.pq"),
            pqfold::Options { access: pqfold::Access::all(), ..Default::default() },
        )
        .unwrap();
        let session = project.start().unwrap();
        let rows = session.value("Load").unwrap().as_table().unwrap().without_navigation().buffer().unwrap();
        (rows.row_count().unwrap(), session.take_sent().len())
    };
    assert_eq!(sent("Table.SelectRows(b, each [id] > 100)"), (400, 1));
    assert_eq!(sent("Table.Buffer(b)"), (500, 1));
    assert_eq!(sent("Table.Distinct(b)"), (500, 1));
    let explained = job.pqfold(&["explain", "Load.pq"]).success();
    assert!(!explained.contains(" here"), "{explained}");
    assert_eq!(
        sent("Table.SelectRows(Table.ExpandRecordColumn(b[[a]], \"a\", {\"twice\"}), each [twice] > 200)"),
        (400, 1)
    );
    assert_eq!(sent("Table.AddColumn(b, \"twice\", each [a][twice])"), (500, 12));
}

#[test]
fn other_schemas_are_found() {
    let (sqlite, postgres) = (Database::sqlite(), Database::postgres());
    sqlite.sql("CREATE TABLE \"sales.t\" (id int); INSERT INTO \"sales.t\" VALUES (1); CREATE TABLE t (other int)");
    postgres.sql("CREATE SCHEMA sales; CREATE TABLE sales.t AS SELECT 1 AS id; CREATE TABLE t (other int)");
    for database in [&sqlite, &postgres] {
        assert_eq!(database.json(r#"db{[Schema = "sales", Item = "t"]}[Data]"#), json!([{"id": 1}]));
    }
    postgres.sql("CREATE SCHEMA dbo; CREATE TABLE dbo.t AS SELECT 2 AS id");
    assert_eq!(postgres.json("{db[Name], table(\"t\")[id]}"), json!([["t", "public.t", "sales.t"], [2]]));
}

#[test]
fn a_whole_server_can_be_mapped() {
    let job = Folder::with_database("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)");
    let server = TdsServer::start(&job.path().join("d.db"));
    job.write("pqfold.toml", format!("[sql.s]\n{}", server.keys().replace("/db\"", "\"")));
    assert_eq!(job.evaluate(r#"Sql.Databases("s"){0}[Data]{[Name = "t"]}[Data]"#), json!([{"id": 1}]));
}

#[test]
#[ignore = "needs a SQL Server"]
fn a_key_matches_as_the_server_says() {
    let database = Database::sql_server();
    database.sql(
        "CREATE TABLE Country (Code varchar(2) PRIMARY KEY, Name varchar(9)); CREATE TABLE City (Code varchar(2) REFERENCES Country (Code));
         INSERT INTO Country VALUES ('NO', 'Norway'); INSERT INTO City VALUES ('no')",
    );
    assert_eq!(database.json("table(\"City\"){0}[Country][Name]"), json!("Norway"));
}
