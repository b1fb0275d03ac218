//! Queries as tables in the host's DataFusion, and as streams.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use pqfold::arrow::array::AsArray;
use pqfold::arrow::datatypes::Int64Type;
use pqfold::datafusion::prelude::SessionContext;
use pqfold::{Access, Inputs, Options, Project, Value};

use super::with_inputs;
use crate::support::{Folder, TdsServer};

async fn numbers(context: &SessionContext, sql: &str) -> Vec<i64> {
    let batches = context.sql(sql).await.unwrap().collect().await.unwrap();
    batches.iter().flat_map(|batch| batch.column(0).as_primitive::<Int64Type>().values().to_vec()).collect()
}

#[tokio::test]
async fn sql_on_a_query_folds_into_its_database() {
    let folder = Folder::new();
    folder
        .sql("d.db", "CREATE TABLE t (id BIGINT, name NVARCHAR(9)); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')");
    let server = TdsServer::start(&folder.path().join("d.db"));
    folder.write("pqfold.toml", format!("[sql.\"s/d\"]\n{}", server.keys())).write("Rows.pq", crate::support::T);
    let project = Project::open(folder.path(), Options { access: Access::all(), ..Options::default() }).unwrap();
    let context = SessionContext::new();
    context.register_table("m", project.table_provider("Rows").unwrap()).unwrap();
    assert_eq!(numbers(&context, "SELECT id FROM m WHERE id > 1 ORDER BY id").await, [2, 3]);
    let sent = server.last_query()["sql"].to_string();
    assert!(sent.contains("SELECT [id] FROM [dbo].[t] WHERE [id] > "), "{sent}");
    folder.sql("d.db", "INSERT INTO t VALUES (4, 'a')");
    assert_eq!(numbers(&context, "SELECT count(*) FROM m a JOIN m b ON a.name = b.name").await, [6]);
    assert_eq!(numbers(&context, "SELECT count(*) FROM m").await, [4]);
}

#[tokio::test]
async fn a_pushed_filter_keeps_the_rows_that_sql_would() {
    let rows = r##"#table(type table [id = Int64.Type, x = nullable number, t = nullable text, at = datetime], {
        {1, -0.0, "a", #datetime(2026, 1, 1, 0, 0, 0.0000005)}, {2, #nan, "#(0001F600)", #datetime(2026, 1, 2, 0, 0, 0)},
        {3, null, null, #datetime(2026, 1, 2, 0, 0, 0)}, {4, 1.5, "#(FF21)", #datetime(2026, 1, 3, 0, 0, 0)}})"##;
    let context = SessionContext::new();
    context.register_table("m", with_inputs(rows, Inputs::new()).table_provider("Query").unwrap()).unwrap();
    context.sql("CREATE TABLE copied AS SELECT * FROM m").await.unwrap();
    let conditions = [
        "x > 1",
        "x < 1",
        "x < 0",
        "x <> 1.5",
        "x IS NULL",
        "t > 'Ａ'",
        "t <> 'a'",
        "id IN (1, 2, 4, 9) OR t IS NULL",
        "at = '2026-01-01'",
        "at <= '2026-01-01'",
        "at >= '2026-01-02' AND id < 4",
    ];
    for condition in conditions {
        let sql = |table| format!("SELECT id FROM {table} WHERE {condition} ORDER BY id");
        assert_eq!(numbers(&context, &sql("m")).await, numbers(&context, &sql("copied")).await, "{condition}");
    }
}

#[tokio::test]
async fn dropping_a_stream_ends_its_evaluation() {
    let alive = Arc::new(());
    let held = alive.clone();
    let inputs = Inputs::new().function("Held", "()", move |_| Ok(Value::from(Arc::strong_count(&held))));
    let rows = "Table.FromColumns({{1..1000000000000}}, type table [n = number])";
    let project = with_inputs(&format!("Table.SelectRows({rows}, each [n] < 20000 * Held())"), inputs);
    let mut stream = project.stream("Query").await.unwrap();
    assert!(stream.next().await.unwrap().unwrap().num_rows() > 0);
    drop((stream, project));
    let started = Instant::now();
    while Arc::strong_count(&alive) > 1 {
        assert!(started.elapsed() < Duration::from_secs(20), "it is still running");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn an_error_or_a_panic_does_not_pass_for_the_end_of_a_stream() {
    let inputs = Inputs::new().function("Panic", "(n)", |_| panic!("the host's own fault"));
    for (cell, message) in [("error \"bad\"", "bad"), ("Panic([n])", "panic")] {
        let query =
            format!("Table.AddColumn(#table(type table [n = number], {{{{1}}}}), \"c\", each {cell}, type number)");
        let mut stream = with_inputs(&query, inputs.clone()).stream("Query").await.unwrap();
        assert!(stream.next().await.unwrap().unwrap_err().to_string().contains(message));
    }
}
