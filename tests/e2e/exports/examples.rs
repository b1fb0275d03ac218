//! The Fabric exports under `queries/`.

use serde_json::json;

use crate::support::Folder;

#[test]
fn the_dataflows_give_the_same_tables_as_the_plain_jobs() {
    let jobs = [
        (
            "watermark",
            "Orders",
            "data/shop.db",
            "INSERT INTO Orders VALUES (6, '2026-01-09 08:00:00', 'Spoon', 12, 9.6)",
            [5, 0, 1],
        ),
        (
            "control-date",
            "SalesOrderDetail",
            "data/control.db",
            "UPDATE IrDate SET DateValue = '2026-03-03'",
            [3, 0, 1],
        ),
    ];
    for (name, table, database, change, expected) in jobs {
        let [plain, exported] = [name.into(), format!("fabric-{name}")].map(|name| {
            let (job, table) = (Folder::example(&name), format!("lake/Tables/{table}"));
            let (first, second) = (job.refresh(), job.refresh());
            job.sql(database, change);
            assert_eq!([&first["rows"], &second["rows"], &job.refresh()["rows"]], expected, "{name}");
            job.pqfold(&["explain", ".", "--require-fold"]).success();
            (
                job.delta_rows(&table),
                job.evaluate(&format!("Table.Schema(DeltaLake.Table(Folder.Contents(\"{table}\")))")),
            )
        });
        assert_eq!(plain, exported);
    }
}

#[test]
fn the_watermark_job_carries_on_from_the_first_load() {
    let (first, job) = (Folder::example("fabric-first-load"), Folder::example("fabric-watermark"));
    assert_eq!([first.refresh()["rows"].take(), first.refresh()["rows"].take()], [3, 3]);
    job.edit("pqfold.toml", "\"lake\"", &json!(first.path().join("lake")).to_string());
    assert_eq!(job.refresh()["rows"], 2);
    let rows = first.delta_rows("lake/Tables/Orders");
    assert_eq!(rows.as_array().unwrap().iter().map(|row| &row[0]).collect::<Vec<_>>(), [1, 2, 3, 4, 5]);
    assert_eq!(rows[2][1], "2026-01-06 08:47:12+00:00");
}
