//! Every type of column is read with no loss.

use super::Database;

/// A type, a value in SQL, and the value in M or `!` and a part of its error.
type Case<'a> = (&'a str, &'a str, &'a str);

/// A row of nulls follows the values.
fn check(database: &Database, cases: &[Case]) {
    let list = |item: &dyn Fn(usize, &Case) -> String| {
        cases.iter().enumerate().map(|(at, case)| item(at, case)).collect::<Vec<_>>().join(", ")
    };
    let (columns, values) = (list(&|at, case| format!("c{at} {} NULL", case.0)), list(&|_, case| case.1.into()));
    database.sql(&format!(
        "CREATE TABLE t (id int, {columns}); INSERT INTO t VALUES (1, {values}); INSERT INTO t (id) VALUES (2)"
    ));
    for source in ["table(\"t\")", "Value.NativeQuery(db, \"SELECT * FROM t\")"] {
        let row = |id| format!("List.Skip(Record.FieldValues({source}{{[id = {id}]}}))");
        let cells = list(&|at, _| format!("c{at} = try row{{{at}}} catch (e) => \"!\" & e[Message]"));
        let read = database.m(&format!("let row = {} in [{cells}, end = null]", row(1)));
        for (at, (ty, _, expected)) in cases.iter().enumerate() {
            let cell = read.split(&format!("c{at} = ")).nth(1).unwrap();
            let cell = cell.split(&format!(", c{} = ", at + 1)).next().unwrap().trim_end_matches(", end = null]");
            match expected.strip_prefix('!') {
                Some(part) => assert!(cell.starts_with("\"!") && cell.contains(part), "{ty} in {source}: {cell}"),
                None => assert_eq!(cell, *expected, "{ty} in {source}"),
            }
        }
        assert_eq!(database.m(&format!("List.Distinct({})", row(2))), "{null}");
    }
}

#[test]
fn sqlite() {
    let cases = [
        ("decimal(38, 18)", "590.37", "590.37"),
        ("decimal(9, 2)", "0.1 + 0.2", "0.3"),
        ("bigint", "9007199254740993", "9007199254740993"),
        ("date", "'01/02/2024'", "!another kind of value"),
    ];
    check(&Database::sqlite(), &cases);
}

#[test]
fn postgres() {
    let database = Database::postgres();
    database.sql(
        "CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE pair AS (a int, b text);
         CREATE DOMAIN price AS numeric(9, 2); CREATE DOMAIN cheap AS price CHECK (VALUE < 10)",
    );
    let uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    let cases = [
        ("bool", "true", "true"),
        ("smallint", "-32768", "-32768"),
        ("bigint", "9007199254740993", "9007199254740993"),
        ("oid", "4294967295", "4294967295"),
        ("real", "1.5", "1.5"),
        ("float8", "'-Infinity'", "-#infinity"),
        ("float8", "'NaN'", "#nan"),
        ("numeric(9, 2)", "-1234567.89", "-1234567.89"),
        ("numeric(9, 2)", "0", "0"),
        ("numeric(9, 2)", "'NaN'", "#nan"),
        ("numeric(38, 1)", "9999999999999999999999999999999999999.9", "9999999999999999999999999999999999999.9"),
        ("numeric(38, 37)", "-0.1234567890123456789012345678901234567", "-0.1234567890123456789012345678901234567"),
        ("numeric", "120000000", "120000000"),
        ("numeric", "0.00000012", "0.00000012"),
        ("numeric", "1e30", "1000000000000000000000000000000"),
        ("numeric", "1e100", "1E100"),
        ("numeric", "-2.5e-60", "-2.5E-60"),
        ("numeric", "'Infinity'", "#infinity"),
        ("numeric", "1e40 + 1", "!more than 38 digits"),
        ("cheap", "9.99", "9.99"),
        ("money", "92233720368547758.07", "92233720368547758.07"),
        ("text", "'é😀 '", "\"é😀 \""),
        ("char(4)", "'ab'", "\"ab  \""),
        ("mood", "'ok'", "\"ok\""),
        ("uuid", &format!("'{uuid}'"), &format!("\"{uuid}\"")),
        ("json", "'[1,  2]'", "\"[1,  2]\""),
        ("jsonb", "'[1,  2]'", "\"[1, 2]\""),
        ("xml", "'<a/>'", "\"<a/>\""),
        ("inet", "'192.0.2.1'", "\"192.0.2.1\""),
        ("bit(3)", "'101'", "\"101\""),
        ("int4range", "'[1,5)'", "\"[1,5)\""),
        ("pair", "(1, 'x')", "\"(1,x)\""),
        ("timetz", "'01:02:03+04'", "\"01:02:03+04\""),
        ("bytea", "'\\x00ff'", "#binary(\"AP8=\")"),
        ("date", "'0001-01-01'", "#date(1, 1, 1)"),
        ("date", "'infinity'", "!infinite"),
        ("date", "'0044-03-15 BC'", "!outside the years"),
        ("time", "'24:00'", "#time(24, 0, 0)"),
        ("timestamp", "'9999-12-31 23:59:59.999999'", "#datetime(9999, 12, 31, 23, 59, 59.999999)"),
        ("timestamp", "'-infinity'", "!infinite"),
        ("timestamptz", "'2024-06-01 12:00+02'", "#datetimezone(2024, 6, 1, 10, 0, 0, 0, 0)"),
        ("interval", "'1 day 26:00:00.5'", "#duration(2, 2, 0, 0.5)"),
        ("interval", "'1 month'", "!has months"),
        ("int[]", "'{{1,NULL},{3,4}}'", "{{1, null}, {3, 4}}"),
        ("text[]", "'{}'", "{}"),
        ("mood[]", "'{sad,ok}'", "{\"sad\", \"ok\"}"),
    ];
    check(&database, &cases);
}

#[test]
#[ignore = "needs a SQL Server"]
fn sql_server() {
    let guid = "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11";
    let cases = [
        ("bit", "1", "true"),
        ("tinyint", "255", "255"),
        ("smallint", "-32768", "-32768"),
        ("bigint", "9007199254740993", "9007199254740993"),
        ("real", "1.5", "1.5"),
        ("float", "1e300", "1E300"),
        ("decimal(9, 2)", "-1234567.89", "-1234567.89"),
        ("decimal(38, 1)", "9999999999999999999999999999999999999.9", "9999999999999999999999999999999999999.9"),
        ("money", "12345678901.2345", "12345678901.2345"),
        ("smallmoney", "-214748.3648", "-214748.3648"),
        ("nvarchar(max)", "N'é😀 '", "\"é😀 \""),
        ("varchar(9)", "'é'", "\"é\""),
        ("nchar(4)", "'ab'", "\"ab  \""),
        ("ntext", "'old'", "\"old\""),
        ("xml", "'<a/>'", "\"<a/>\""),
        ("uniqueidentifier", &format!("'{guid}'"), &format!("\"{guid}\"")),
        ("varbinary(max)", "0x00ff", "#binary(\"AP8=\")"),
        ("sql_variant", "CAST(5 AS int)", "5"),
        ("date", "'0001-01-01'", "#date(1, 1, 1)"),
        ("time", "'01:02:03.123456'", "#time(1, 2, 3.123456)"),
        ("smalldatetime", "'2024-01-31T09:30:00'", "#datetime(2024, 1, 31, 9, 30, 0)"),
        ("datetime", "'1753-01-01T00:00:00.007'", "#datetime(1753, 1, 1, 0, 0, 0.007)"),
        ("datetime2", "'9999-12-31T23:59:59.999999'", "#datetime(9999, 12, 31, 23, 59, 59.999999)"),
        ("datetimeoffset", "'2024-06-01T12:00:00-02:30'", "#datetimezone(2024, 6, 1, 12, 0, 0, -2, -30)"),
    ];
    let database = Database::sql_server();
    check(&database, &cases);
    database.sql("CREATE TABLE large (m money); INSERT INTO large VALUES (922337203685477.5807)");
    assert_eq!(database.m("table(\"large\"){0}[m]"), "922337203685477.5807");
    database.fails("Value.NativeQuery(db, \"SELECT m FROM large\")", &["decimal(19, 4)"]);
}

#[test]
fn a_sqlite_union_is_not_typed_by_its_first_part() {
    let database = Database::sqlite();
    database.sql(
        "CREATE TABLE t (n int, m decimal(9, 2), d date, b blob); INSERT INTO t VALUES (1, 1.5, '2020-01-01', x'00');
         CREATE VIEW u AS SELECT n, d, b FROM t UNION ALL SELECT m, '1900-01-01', b FROM t",
    );
    assert_eq!(database.m(r#"Table.SelectRows(table("u"), each [n] > 1.2)[n]"#), "{1.5}");
    assert_eq!(database.m(r#"Table.SelectRows(table("u"), each Date.From([d]) = #date(2020, 1, 1))[n]"#), "{1}");
    assert_eq!(database.m(r#"Table.Schema(table("u"))[Kind]"#), r#"{"number", "any", "binary"}"#);
}

#[test]
fn postgres_compares_columns_of_different_collations() {
    let database = Database::postgres();
    database.sql(
        r#"CREATE TABLE t (id int, a text COLLATE "C", b text COLLATE "POSIX");
           INSERT INTO t VALUES (1, 'x', 'x'), (2, 'y', 'Y')"#,
    );
    for query in [
        r#"Table.SelectRows(table("t"), each [a] = [b])"#,
        r#"Table.SelectRows(table("t"), each [a] & [b] = "xx")"#,
        r#"Table.Join(table("t")[[id], [a]], "a", table("t")[[b]], "b")"#,
    ] {
        let ran = database.run(&format!("{query}[id]"), "m");
        assert_eq!((ran.stdout.trim(), ran.stderr.as_str()), ("{1}", ""), "{query}");
    }
}

#[test]
fn a_cell_that_cannot_be_read_is_an_error_that_can_be_handled() {
    for (database, odd) in [(Database::sqlite(), "31/01/2026"), (Database::postgres(), "infinity")] {
        database
            .sql(&format!("CREATE TABLE t (id int, day date); INSERT INTO t VALUES (1, '2026-01-31'), (2, '{odd}')"));
        let handled = r#"let t = table("t") in {
            Table.RemoveRowsWithErrors(t)[id], Table.SelectRowsWithErrors(t)[id],
            Table.ReplaceErrorValues(t, {"day", 0})[day],
            Table.AddColumn(t, "year", each try Date.Year([day]) otherwise 0)[year],
            Table.SelectRows(Table.AddColumn(t, "copy", each [day]), each (try [copy] otherwise null) = null)[id]
        }"#;
        assert_eq!(database.json(handled), serde_json::json!([[1], [2], ["2026-01-31", 0], [2026, 0], [2]]));
    }
}
