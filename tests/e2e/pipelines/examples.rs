//! The pipelines under `queries/`.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{AnySqlServer, Folder};

impl Folder {
    fn run_example(&self) -> serde_json::Value {
        self.pqfold(&["pipeline", ".", "--format", "json"]).json()
    }

    /// The lines of all that the watermark example has copied, without the headers.
    pub(super) fn copied_lines(&self) -> Vec<String> {
        let files = self.listing("data/lake/Files/incremental").into_iter().map(|(file, _)| file);
        let texts = files.filter(|file| file.extension().is_some_and(|it| it == "csv")).map(std::fs::read_to_string);
        let mut lines: Vec<_> =
            texts.flat_map(|text| Vec::from_iter(text.unwrap().lines().skip(1).map(String::from))).collect();
        lines.sort();
        lines
    }

    /// Puts a file in the inbox of the example for new files, as if it had come that many days into 2026.
    pub(super) fn arrives(&self, name: &str, rows: Option<&str>, day: u64) {
        let file = format!("lake/Files/inbox/{name}");
        rows.inspect(|rows| _ = self.write(&file, format!("ReadingID,Sensor,Taken,Celsius\n{rows}\n")));
        let time =
            SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_225_600 + day * 86_400) + Duration::from_millis(700);
        File::options().write(true).open(self.path().join(file)).unwrap().set_modified(time).unwrap();
    }

    /// Maps the example's warehouse to the server, and sets it up there with its own script.
    fn move_control_to(&self, server: &AnySqlServer) {
        self.edit("pqfold.toml", "url = \"sqlite:data/control.db\"\ninit = \"control.sql\"\n", &server.keys());
        self.pqfold(&["sql", "Control", "control.sql"]).success();
    }
}

fn copy_by_watermark(job: &Folder) {
    let file = |run: &serde_json::Value| {
        job.read(&format!("data/lake/Files/incremental/Incremental-{}.csv", run["runId"].as_str().unwrap()))
    };
    const HEADER: &str = "PersonID,Name,LastModifytime\r\n";
    let rows = "1,\"Amara\",2026-03-01 00:56:00.0000000\r\n2,\"Bo\",2026-03-02 05:23:00.0000000\r\n3,\"Chen, Li\",2026-03-03 02:36:00.1234560\r\n";
    assert_eq!(file(&job.run_example()), [HEADER, rows].concat());
    assert_eq!(file(&job.run_example()), HEADER);

    // The first is a microsecond after the mark.
    job.select("Control", "INSERT INTO data_source_table VALUES (4, NULL, '2026-03-03 02:36:00.123457'), (5, 'O''Neil', '3/4/2026 9:01:00 PM')");
    let rows = "4,,2026-03-03 02:36:00.1234570\r\n5,\"O'Neil\",2026-03-04 21:01:00.0000000\r\n";
    assert_eq!(file(&job.run_example()), [HEADER, rows].concat());
    assert_eq!(job.select("Control", "SELECT * FROM watermarktable"), ["data_source_table,2026-03-04T21:01:00"]);
}

#[test]
fn the_watermark_copy_takes_each_row_once() {
    copy_by_watermark(&Folder::example("pipeline-watermark"));
}

#[test]
#[ignore = "needs a SQL Server: see docs/databases.md"]
fn the_watermark_copy_takes_each_row_once_from_any_sql_server() {
    let (job, server) = (Folder::example("pipeline-watermark"), AnySqlServer::connect());
    job.move_control_to(&server);
    copy_by_watermark(&job);
}

fn order_lines(job: &Folder) -> Vec<i64> {
    job.delta_rows("lake/Tables/SalesOrderDetail")
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row[0].as_i64().unwrap())
        .collect()
}

fn load_day_by_day(job: &Folder) {
    job.run_example();
    assert_eq!(order_lines(job), Vec::from_iter(1..=60));
    assert_eq!(job.select("Control", "SELECT * FROM dbo.IrDate"), ["2026-03-31"]);

    let late = "INSERT INTO SalesOrderDetail VALUES (63, 200, NULL, 1, 5, NULL, '2026-04-02'), (64, 201, NULL, 1, 5, NULL, '2026-04-03')";
    job.select("sales.example.com/Sales", late);
    job.edit("Day by Day.DataPipeline/pipeline-content.json", "\"defaultValue\": 30", "\"defaultValue\": 3");
    job.run_example();
    assert_eq!(order_lines(job), Vec::from_iter(1..=63));
    assert_eq!(job.select("Control", "SELECT * FROM dbo.IrDate"), ["2026-04-03"]);
}

#[test]
fn day_by_day_loads_thirty_days_in_one_run() {
    load_day_by_day(&Folder::example("pipeline-day-by-day"));
}

#[test]
#[ignore = "needs a SQL Server: see docs/databases.md"]
fn day_by_day_loads_thirty_days_with_any_sql_server() {
    let (job, server) = (Folder::example("pipeline-day-by-day"), AnySqlServer::connect());
    job.move_control_to(&server);
    job.edit("pqfold.toml", "url = \"sqlite:data/sales.db\"\ninit = \"sales.sql\"\n", &server.keys());
    job.pqfold(&["sql", "sales.example.com/Sales", "sales.sql"]).success();
    load_day_by_day(&job);
}

#[test]
fn a_day_that_is_asked_for_again_lands_once() {
    const FILE: &str = "Day by Day.DataPipeline/pipeline-content.json";
    let job = Folder::example("pipeline-day-by-day");
    let mut pipeline: serde_json::Value = job.read(FILE).parse().unwrap();
    pipeline["properties"]["activities"][2]["typeProperties"]["activities"].as_array_mut().unwrap().truncate(2);
    pipeline["properties"]["variables"]["MaxRange"]["defaultValue"] = 4.into();
    job.write(FILE, pipeline.to_string()).run_example();
    assert_eq!(order_lines(&job), [1, 2, 3, 4]);
    job.run_example();
    assert_eq!(order_lines(&job), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn the_bulk_export_writes_a_file_for_each_table() {
    let job = Folder::example("pipeline-bulk-export");
    let exported = || {
        Vec::from_iter(job.listing("data/exports").into_iter().map(|(file, _)| file.file_name().unwrap().to_owned()))
    };
    job.pqfold(&["pipeline", "pipeline/ExportTables.json"]).success();
    assert_eq!(exported(), ["dbo_Products.csv", "sales_Orders.csv"]);
    let orders = "OrderID,ProductID,Ordered,Note\r\n10,1,2026-03-01 09:30:00.0000000,\"Says \"\"urgent\"\", twice\"\r\n11,2,,\r\n";
    assert_eq!(job.read("data/exports/sales_Orders.csv"), orders);

    job.select(
        "ShopDb",
        "INSERT Products VALUES (3, '', 0.1, NULL); CREATE TABLE [It's; odd] (a int); CREATE TABLE hr.Empty (b date)",
    );
    job.run_example();
    assert_eq!(exported(), ["dbo_It's; odd.csv", "dbo_Products.csv", "hr_Empty.csv", "sales_Orders.csv"]);
    let products =
        "ProductID,Name,Price,InStock\r\n1,\"Kettle\",34.50,True\r\n2,\"Cafetière\",,False\r\n3,\"\",0.10,\r\n";
    assert_eq!(job.read("data/exports/dbo_Products.csv"), products);
    assert_eq!(job.read("data/exports/hr_Empty.csv"), "b\r\n");
}

#[test]
fn only_new_files_are_appended_and_logged() {
    let job = Folder::example("pipeline-new-files");
    job.arrives("2026-03-01.csv", None, 1);
    job.arrives("2026-03-02.csv", None, 2);
    job.write("lake/Files/inbox/archive/old.csv", "not,read\n");
    job.run_example();
    let loaded = job.listing("lake");
    job.run_example();
    assert_eq!(job.listing("lake"), loaded);

    job.arrives("it's \"new\".csv", Some("4,\"Shed, north\",2026-03-03 06:00:00,"), 3);
    job.run_example();
    let readings = json!([
        [1, "Roof", "2026-03-01 06:00:00+00:00", 3.5],
        [2, "Cellar", "2026-03-01 06:00:00+00:00", 11.0],
        [3, "Roof", "2026-03-02 06:00:00+00:00", -0.5],
        [4, "Shed, north", "2026-03-03 06:00:00+00:00", null],
    ]);
    assert_eq!(job.delta_rows("lake/Tables/Readings"), readings);
    let log = json!([
        ["2026-03-01.csv", "2026-01-02 00:00:00+00:00", 2],
        ["2026-03-02.csv", "2026-01-03 00:00:00+00:00", 1],
        ["it's \"new\".csv", "2026-01-04 00:00:00+00:00", 1],
    ]);
    assert_eq!(job.delta_rows("lake/Tables/FileLog"), log);
}
