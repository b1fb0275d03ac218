//! The subset of T-SQL on SQLite and on a lakehouse, and the same scripts on a SQL Server.

use super::*;
use crate::support::{AnySqlServer, TdsServer};

const TABLES: &str = "
CREATE TABLE dbo.Orders (Id int NOT NULL PRIMARY KEY, Customer nvarchar(20), Amount decimal(9, 2), Placed datetime2, Due date, Paid bit)
INSERT INTO Orders VALUES (1, N'Ann', 0.1, '2026-01-31T09:30:00', '2026-02-01', 1), (2, 'Ann', 0.2, '2026-01-31 09:30:00.5', '20260202', 0),
    (3, 'Bo', NULL, '2/1/2026 1:00 PM', NULL, NULL), (4, NULL, 7, NULL, '2026-02-01', 1)";

/// A query, `=>`, and its rows.
const QUERIES: &str = "
SELECT TOP 2 id FROM dbo.orders ORDER BY Placed DESC => 3; 2
SELECT Id FROM Orders ORDER BY Amount, Id OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY => 1; 2
SELECT o.[Id] FROM [dbo].[Orders] AS o WITH (NOLOCK) WHERE Placed > '2026-01-31T09:30:00' AND Placed <= '2026-02-01T13:00:00.0000000' ORDER BY 1 => 2; 3
SELECT Id FROM Orders WHERE Due = '2026-02-01T00:00:00' AND Paid = 1 ORDER BY Id => 1; 4
SELECT MAX(Placed), MIN(Due), SUM(Amount), COUNT(*), COUNT(DISTINCT Customer), AVG(Id) FROM Orders => 2026-02-01T13:00:00,2026-02-01,7.3,4,2,2
SELECT Customer, SUM(Amount) AS Total FROM Orders GROUP BY Customer HAVING SUM(Amount) = 0.3 => Ann,0.3
SELECT CAST(Placed AS date) d, COUNT(*) FROM Orders WHERE Placed IS NOT NULL GROUP BY CAST(Placed AS date) ORDER BY d => 2026-01-31,2; 2026-02-01,1
SELECT MAX(Placed), COUNT(*) FROM Orders WHERE Id > 9 => ,0
SELECT CAST('1900-01-01' AS DATE), 7 / 2, -7 % 2, 1.5 * 3, 'a' + 'b', CAST(2.7 AS int), CAST('12' AS int) + 1 => 1900-01-01,3,-1,4.5,ab,2,13
SELECT Customer + '-' + CAST(Id AS varchar(5)), ISNULL(Amount, 0), CASE WHEN Paid = 1 THEN 'y' ELSE 'n' END FROM Orders WHERE Id BETWEEN 2 AND 3 ORDER BY Id => Ann-2,0.2,n; Bo-3,0,n
SELECT CONVERT(varchar(10), Placed, 120), CONVERT(varchar(8), Due, 112), DATEDIFF(day, Placed, Due), DATEADD(month, 1, Placed), YEAR(Due) FROM Orders WHERE Id = 1 => 2026-01-31,20260201,1,2026-02-28T09:30:00,2026
SELECT LEN('ab '), LEFT('abc', 2), RIGHT('abc', 5), SUBSTRING('abc', 2, 1), REPLACE('aba', 'a', ''), CHARINDEX('b', 'ab'), QUOTENAME('a]'), CONCAT('a', NULL, 1), UPPER(LTRIM(' a')) => 2,ab,abc,b,b,2,[a]]],a1,A
SELECT ROUND(2.5, 0), ABS(-2), FLOOR(-1.5), CEILING(1.2), NULLIF(1, 1), COALESCE(NULL, 2), IIF(1 = 1, 'a', 'b'), TRY_CAST('x' AS int) => 3,2,-2,2,,2,a,
SELECT Id FROM Orders WHERE Customer LIKE '[A-B]_' OR Customer IN ('Zed', 'Ann ') AND Id NOT IN (1) ORDER BY Id => 2; 3
SELECT a.Id, b.Id FROM Orders a LEFT JOIN Orders b ON a.Due = b.Due AND a.Id < b.Id WHERE a.Id < 3 ORDER BY a.Id => 1,4; 2,
SELECT Id FROM Orders o WHERE EXISTS (SELECT * FROM Orders p WHERE p.Due = o.Due AND p.Id <> o.Id) AND Id IN (SELECT Id FROM Orders WHERE Amount > 1) => 4
SELECT Id FROM Orders WHERE Placed = (SELECT MAX(Placed) FROM Orders) => 3
WITH r AS (SELECT Id, ROW_NUMBER() OVER (PARTITION BY Customer ORDER BY Placed DESC) AS n FROM Orders) SELECT Id FROM r WHERE n = 1 ORDER BY Id => 2; 3; 4
SELECT Due AS d FROM Orders WHERE Id < 2 UNION SELECT '2026-02-01' UNION ALL SELECT DISTINCT Due FROM Orders WHERE Id = 2 ORDER BY d DESC => 2026-02-02; 2026-02-01
SELECT v.n FROM (VALUES (1), (2)) AS v (n) WHERE v.n > 1 => 2
SELECT TABLE_SCHEMA, TABLE_TYPE FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_NAME = 'orders' => dbo,BASE TABLE
SELECT COUNT(*) FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'Orders' => 6
IF EXISTS (SELECT * FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_NAME = 'Log') SELECT MAX(At) FROM Log ELSE SELECT CAST('1900-01-01' AS DATE) => 1900-01-01
IF OBJECT_ID('dbo.Orders', 'U') IS NOT NULL AND NOT EXISTS (SELECT 1 FROM Orders WHERE Id = 9) BEGIN SELECT 'there' END => there
DECLARE @last datetime2, @n int = 1; SELECT @last = MAX(Placed) FROM Orders; SET @n = @n + (SELECT COUNT(*) FROM Orders); SELECT TOP (@n) @last, @n => 2026-02-01T13:00:00,5
";

/// Each runs after those before it.
const CHANGES: &str = "
UPDATE Orders SET Amount = Amount * 2, Due = DATEADD(day, 1, Due) WHERE Customer = 'ANN' SELECT @@ROWCOUNT, SUM(Amount), MAX(Due) FROM Orders => 2,7.6,2026-02-03
SELECT Id, Customer INTO Names FROM Orders WHERE Id < 3 DELETE Names WHERE Id = 1 INSERT Names (Id) SELECT 9 SELECT * FROM Names ORDER BY Id => 2,Ann; 9,
UPDATE n SET Customer = o.Customer + '!' FROM Names n JOIN Orders o ON o.Id = n.Id; DELETE n FROM Names n LEFT JOIN Orders o ON o.Id = n.Id WHERE o.Id IS NULL; SELECT * FROM Names => 2,Ann!
CREATE TABLE Runs (Id int IDENTITY(1, 1) PRIMARY KEY, Note varchar(3) NOT NULL DEFAULT 'new', At datetime DEFAULT GETDATE(), N int) INSERT Runs (N) VALUES (5) TRUNCATE TABLE Runs INSERT Runs VALUES ('a', NULL, 6) INSERT Runs (N) VALUES (7) SELECT Id, Note, IIF(At > '2020-01-01', 1, 0) FROM Runs => 1,a,0; 2,new,1
BEGIN TRAN DELETE FROM Runs ROLLBACK BEGIN TRANSACTION DELETE FROM Runs WHERE N = 6 COMMIT SELECT N FROM Runs => 7
BEGIN TRY INSERT Runs (N) VALUES (8) SELECT 1 / (N - 8) FROM Runs WHERE N = 99 INSERT Orders (Id) VALUES (1) END TRY BEGIN CATCH INSERT Runs (N) VALUES (9) END CATCH DROP TABLE IF EXISTS Names, Nothing => 
SELECT N FROM Runs ORDER BY N => 7; 8; 9
CREATE TABLE [dbo].[Lines] ([Id] [int] IDENTITY(1,1) NOT NULL, [OrderId] [int] NULL REFERENCES dbo.Orders (Id), [Note] [nvarchar](max) NULL, CONSTRAINT [PK_Lines] PRIMARY KEY CLUSTERED ([Id] ASC)) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY] =>
DECLARE @n int = 1; SET @n += 2; INSERT Lines VALUES (@n, N'a'); SET @n = SCOPE_IDENTITY(); BEGIN TRY INSERT Lines VALUES (99, N'b') END TRY BEGIN CATCH SELECT @n, MAX(OrderId) FROM Lines END CATCH => 1,3
CREATE PROCEDURE dbo.Grow @n int, @by int = 10, @total int OUTPUT AS BEGIN SET NOCOUNT ON; SET @total = @n + @by; IF @total > 100 RETURN 1 END => 
DECLARE @t int, @r int; EXEC Grow 1, DEFAULT, @t OUTPUT; EXEC @r = [dbo].[grow] @total = @t OUTPUT, @by = 100, @n = @t; SELECT @t, @r => 111,1
DECLARE @i int = 0; CREATE TABLE #seen (i int); WHILE 1 = 1 BEGIN SET @i = @i + 1; IF @i = 2 CONTINUE; IF @i > 3 BREAK; INSERT #seen VALUES (@i) END; EXEC ('SELECT SUM(i) FROM #seen') => 4
CREATE TABLE Spare (n int, ); DECLARE @sum int; EXEC sp_executesql N'SET @s = @a + @b', N'@a int, @b int, @s int OUTPUT', 1, @b = 2, @s = @sum OUTPUT; SELECT @sum, COUNT(*) FROM Spare => 3,0
";

#[track_caller]
fn check(job: &Folder, connection: &str, cases: &str) {
    for (sql, expected) in cases.lines().filter_map(|line| line.split_once(" =>")) {
        assert_eq!(job.select(connection, sql).join("; "), expected.trim(), "{sql}");
    }
}

fn with_orders() -> Folder {
    let job = Folder::with_stores();
    job.select("Db", TABLES);
    job
}

#[test]
fn sqlite_runs_the_subset() {
    let job = with_orders();
    check(&job, "Db", QUERIES);
    check(&job, "Db", CHANGES);
    let warehouse = "USE Shop; CREATE TABLE a (n int, PRIMARY KEY NONCLUSTERED (n) NOT ENFORCED); INSERT a VALUES (1), (1);
        CREATE TABLE b (n int, PRIMARY KEY (n) WITH (PAD_INDEX = OFF) ON [PRIMARY]); CREATE TABLE c AS SELECT * FROM a; SELECT * FROM c";
    assert_eq!(job.select("Db", warehouse), ["1", "1"]);
    let merge = "MERGE Runs AS t USING (VALUES (7, 'up'), (1, 'in')) AS s (N, Note) ON t.N = s.N
        WHEN MATCHED THEN UPDATE SET t.Note = s.Note WHEN NOT MATCHED THEN INSERT (N, Note) VALUES (N, s.Note)
        WHEN NOT MATCHED BY SOURCE AND t.N = 8 THEN DELETE; SELECT N, Note FROM Shop.dbo.Runs ORDER BY N";
    assert_eq!(job.select("Db", merge), ["1,in", "7,up", "9,new"]);
}

#[test]
fn a_lakehouse_runs_the_same_queries_and_changes_nothing() {
    let job = with_orders();
    job.pipeline(json!([copy("Copy", (sql_table("Orders"), json!({})), (lake_table("Orders"), json!({})))])).run();
    check(&job, "Lake", QUERIES);
    assert_eq!(job.select("Lake", "SELECT COUNT(*) FROM [Lake].dbo.Orders WHERE Customer = 'ann'"), ["0"]);
    job.pqfold(&["sql", "Lake", "-e", "DELETE FROM Orders"]).fails_with(&["can only be read"]);
    job.pqfold(&["sql", "Db", "-e", "SELECT * FROM Lake.dbo.Orders"]).fails_with(&["the other database 'Lake'"]);
}

#[test]
#[ignore = "needs a SQL Server: see docs/databases.md"]
fn any_sql_server_gives_what_the_subset_gives() {
    let (job, server) = (Folder::with_stores(), AnySqlServer::connect());
    job.edit("pqfold.toml", "url = \"sqlite:d.db\"\n", &server.keys());
    job.select("Db", TABLES);
    check(&job, "Db", QUERIES);
    check(&job, "Db", CHANGES);
    script_with_parameters(&job);
}

#[test]
fn a_server_gets_each_batch_as_it_is_written() {
    const QUERY: &str = "select /* GO */ top 1 n FROM t\nORDER BY n DESC -- last";
    let job = Folder::with_stores();
    job.sql("d.db", "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2)");
    let server = TdsServer::start(&job.path().join("d.db"));
    job.edit("pqfold.toml", "url = \"sqlite:d.db\"\n", &server.keys());
    job.pipeline(json!([
        script("Two", "SELECT 1 AS a\nGO\nSELECT 2 AS b"),
        copy("Table < Two", (sql_table("T"), json!({})), (csv("table.csv"), json!({}))),
        copy("Query < Table", (sql_table(""), json!({"sqlReaderQuery": QUERY})), (csv("query.csv"), json!({}))),
        lookup("Last < Query", QUERY, true),
    ]));
    let run = job.run();
    assert_eq!(
        (&server.last_query()["sql"], &step(&run, "Last")["output"]),
        (&json!(QUERY), &json!({"firstRow": {"n": 2}}))
    );
    assert_eq!(step(&run, "Two")["output"]["resultSets"][1]["rows"], json!([{"b": 2}]));
    assert_eq!([job.read("lake/Files/table.csv"), job.read("lake/Files/query.csv")], ["n\r\n1\r\n2\r\n", "n\r\n2\r\n"]);
}

fn script_with_parameters(job: &Folder) {
    job.select("Db", "CREATE TABLE Notes (Note nvarchar(50), At datetime2, N decimal(9, 3))\nGO\nCREATE PROCEDURE AddNote @note nvarchar(50), @at datetime2, @n decimal(9, 3) AS INSERT Notes VALUES (@note, @at, @n)\ngo -- done");
    let parameters = json!([
        {"name": "who", "type": "String", "value": "x'; DROP TABLE Notes --", "direction": "Input"},
        {"name": "count", "type": "Int32", "value": null, "direction": "Output"},
    ]);
    let blocks = json!([
        {"type": "NonQuery", "text": "INSERT Notes (Note) VALUES ('\nGO\n'), ('b')"},
        {"type": "Query", "text": "SELECT @count = COUNT(*) FROM Notes; SELECT @who AS Who; SELECT Note, At, N FROM Notes WHERE N > 0", "parameters": parameters},
    ]);
    let given = json!({"note": {"type": "String", "value": "it's"}, "at": {"type": "Datetime", "value": "2026-03-01T10:00:00.25+02:00"}, "n": {"type": "Decimal", "value": "1.125"}});
    let call = activity(
        "Call",
        "SqlServerStoredProcedure",
        json!({"storedProcedureName": "[dbo].[AddNote]", "storedProcedureParameters": given}),
    );
    let run = job
        .pipeline(json!([
            on_database(call),
            on_database(activity("Script < Call", "Script", json!({"scripts": blocks})))
        ]))
        .run();
    let sets = json!([
        {"rowCount": 1, "rows": [{"Who": "x'; DROP TABLE Notes --"}]},
        {"rowCount": 1, "rows": [{"Note": "it's", "At": "2026-03-01T08:00:00.25", "N": 1.125}]},
    ]);
    let output = &step(&run, "Script")["output"];
    assert_eq!(
        [&output["resultSets"], &output["recordsAffected"], &output["outputParameters"]],
        [&sets, &json!(2), &json!({"count": 3})]
    );
}

#[test]
fn parameters_and_names_stay_data() {
    let job = Folder::with_stores();
    script_with_parameters(&job);
    let call = activity(
        "Call",
        "SqlServerStoredProcedure",
        json!({"storedProcedureName": "AddNote NULL, NULL, 1; DROP TABLE Notes"}),
    );
    job.pipeline(json!([on_database(call)])).run_to_failure(&["Could not find stored procedure"]);
    assert_eq!(job.select("Db", "SELECT COUNT(*) FROM Notes"), ["3"]);
}

#[test]
fn dates_in_any_iso_spelling_compare_as_dates() {
    let job = Folder::with_stores();
    job.sql(
        "d.db",
        "CREATE TABLE t (typed DATETIME, plain TEXT); INSERT INTO t SELECT column1, column1 FROM
        (VALUES ('2026-03-01 09:00:00'), ('2026-03-01T08:00:00Z'), ('2026-03-01'), ('2026-03-01 08:00:00.0000001'))",
    );
    for column in ["typed", "plain"] {
        let sql = format!(
            "SELECT COUNT(*), CAST(MAX({column}) AS time) FROM t WHERE {column} > '2026-03-01T08:00:00.0000000Z'"
        );
        assert_eq!(job.select("Db", &sql), ["2,09:00:00"]);
    }
}

#[test]
fn anything_else_is_a_clear_error() {
    let job = with_orders();
    for (sql, error) in [
        ("DELETE FROM Orders; ALTER TABLE Orders ADD x int", "the statement ALTER TABLE, on line 1, is not supported"),
        ("SELECT STRING_AGG(Customer, ',') FROM Orders", "the function STRING_AGG"),
        ("SELECT * FROM Orders CROSS APPLY (SELECT 1 AS x) y", "CROSS APPLY"),
        ("SELECT TOP 5 PERCENT * FROM Orders", "PERCENT is not supported"),
        ("SELECT * FROM Orders FOR JSON AUTO", "FOR JSON"),
        ("DECLARE @t TABLE (a int)", "a table variable"),
        ("SELECT * FROM", "Incorrect syntax"),
        ("SELECT * FROM Ordrs", "did you mean 'dbo.Orders'?"),
        ("SELECT Amont FROM Orders", "did you mean 'Amount'?"),
        ("SELECT Id / (Id - 1) FROM Orders", "Divide by zero"),
        ("SELECT Id FROM Orders WHERE Placed > 'soon'", "Conversion failed"),
        ("SELECT Id, (SELECT Id FROM Orders) FROM Orders", "more than 1 value"),
        (
            "UPDATE Orders SET Customer = CONCAT(Customer, 'twenty letters or so')",
            "would be truncated in the column 'Customer'",
        ),
        ("SELECT 1 CREATE PROCEDURE p AS SELECT 1", "first statement in its batch"),
        ("BEGIN TRAN DELETE FROM Orders", "left a transaction open"),
        ("CREATE PROCEDURE again AS EXEC again\nGO\nEXEC again", "nested more than 32"),
        (&format!("SELECT 1{}", " + 1".repeat(2_000)), "nested more than 900"),
    ] {
        job.pqfold(&["sql", "Db", "-e", sql]).fails_with(&[error]);
    }
    assert_eq!(job.select("Db", "SELECT COUNT(*), MAX(Customer) FROM Orders"), ["4,Bo"]);
    job.pqfold(&["sql", "Dv", "-e", "SELECT 1"]).fails_with(&["did you mean 'Db'?", "[connection.Dv]"]);
}

#[test]
fn a_lookup_gives_every_row_or_an_error() {
    let job = Folder::with_stores();
    job.sql("d.db", "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5001) SELECT i FROM n");
    let typed = "SELECT CAST('2026-03-01' AS date) AS d, CAST(1 AS bit) AS b, NULL AS n, 1.50 AS x, 12345678901234567890.5 AS long";
    let ran = job
        .pipeline(json!([
            lookup("All", "SELECT i FROM t", false),
            lookup("None", "SELECT i FROM t WHERE i < 0", true),
            lookup("Typed", typed, true)
        ]))
        .start(&[]);
    assert!(ran.stderr.contains("all 5001 rows, where Data Factory would give only the first 5000"), "{}", ran.stderr);
    let run = ran.json();
    assert_eq!(
        (&step(&run, "All")["output"]["count"], &step(&run, "All")["output"]["value"][5000]),
        (&json!(5001), &json!({"i": 5001}))
    );
    assert_eq!(step(&run, "None")["output"], json!({}));
    let row = json!({"d": "2026-03-01T00:00:00", "b": true, "n": null, "x": 1.5, "long": "12345678901234567890.5"});
    assert_eq!(step(&run, "Typed")["output"], json!({"firstRow": row}));
    job.pipeline(json!([lookup("All", "SELECT a.i FROM t a, t b", false)])).run_to_failure(&["more than 100000 rows"]);
}
