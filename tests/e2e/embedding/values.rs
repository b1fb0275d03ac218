//! Values in and out, errors, and threads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use chrono::{NaiveDate, NaiveDateTime};
use miette::Diagnostic;
use pqfold::{Error, ErrorKind, Inputs, Options, Project, Value, evaluate};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{json, with_inputs};

#[derive(Debug, Deserialize, PartialEq, Serialize)]
enum Size {
    Small,
    Boxes(u8),
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Order {
    id: u64,
    day: NaiveDate,
    at: Option<NaiveDateTime>,
    size: Size,
}

#[test]
fn values_are_read_as_serde_types() {
    let orders: Vec<Order> = evaluate(
        r#"#table({"id", "day", "at", "size", "unread"}, {
            {18446744073709551615, #date(2026, 1, 31), null, "Small", error "never"},
            {4 / 2, #date(2026, 2, 1), #datetime(2026, 2, 1, 3, 4, 5.25), [Boxes = 3], each _}})"#,
    )
    .unwrap();
    let at = "2026-02-01T03:04:05.25".parse().ok();
    assert_eq!(orders[0], Order { id: u64::MAX, day: "2026-01-31".parse().unwrap(), at: None, size: Size::Small });
    assert_eq!(orders[1], Order { id: 2, day: "2026-02-01".parse().unwrap(), at, size: Size::Boxes(3) });
    assert_eq!(
        evaluate::<(bool, Vec<u8>, String)>("{true, #binary({1, 2}), #duration(0, 1, 0, 0)}").unwrap().1,
        [1, 2]
    );
    assert_eq!(evaluate::<BTreeMap<String, f64>>("[a = 1, b = 1 / 0]").unwrap()["b"], f64::INFINITY);
}

#[test]
fn a_value_that_does_not_fit_says_where_it_is() {
    let error = evaluate::<Vec<BTreeMap<String, i32>>>(r#"#table({"n"}, {{1}, {1.5}})"#).unwrap_err();
    assert_eq!((error.kind(), error.hint().unwrap().as_str()), (ErrorKind::DataFormat, "in row 2\nin field 'n'"));
    assert!(evaluate::<(i32, i32)>("{1..1000000000000}").unwrap_err().message().contains("too many items"));
    assert_eq!(evaluate::<Json>("let r = [next = @r] in r").unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn inputs_define_names_and_replace_parameters() {
    let order = Order { id: 7, day: "2026-01-31".parse().unwrap(), at: None, size: Size::Small };
    let section = "section S; shared Rate = 1; shared Query = {Rate, Record.FieldNames(Order), Order[id], Free};";
    let shared = with_inputs(section, Inputs::new().serialized("Order", &order).value("Free", "a"));
    assert_eq!(json(&shared).unwrap(), json!([1, ["id", "day", "at", "size"], 7, "a"]));
    let own = json(&shared.with(Inputs::new().value("Rate", 2.5).value("Free", true))).unwrap();
    assert_eq!((&own[0], &own[3]), (&json!(2.5), &json!(true)));
}

#[test]
fn rust_functions_check_their_arguments_and_can_fail() {
    let repeat = |arguments: &[Value]| match arguments[1].as_i64().unwrap_or(2) {
        ..0 => Err(Error::expression("negative")),
        0 => Ok(Value::Null),
        times => Ok(arguments[0].as_text()?.repeat(times as usize).into()),
    };
    let inputs = Inputs::new().function("Host.Repeat", "(text as text, optional times as number) as text", repeat);
    let run = |expression| json(&with_inputs(expression, inputs.clone()));
    assert_eq!(run(r#"{Host.Repeat("a"), Host.Repeat("b", 3)}"#).unwrap(), json!(["aa", "bbb"]));
    assert_eq!(run(r#"try Host.Repeat("a", -1) catch (e) => e[Message]"#).unwrap(), "negative");
    assert!(run("Host.Repeat(1)").unwrap_err().hint().unwrap().contains("'text' takes text"));
    assert!(run(r#"Host.Repeat("a", 0)"#).unwrap_err().message().contains("null to type Text"));
    let wrong = json(&with_inputs("1", Inputs::new().function("F", "text -> text", repeat))).unwrap_err();
    assert!(wrong.kind() == ErrorKind::Config && wrong.hint().unwrap().contains("in the input 'F'"));
}

#[test]
fn errors_have_a_kind_that_scripts_cannot_choose_and_a_place() {
    let kind = |expression| evaluate::<Json>(expression).unwrap_err().kind();
    assert_eq!(kind("1 +"), ErrorKind::Syntax);
    assert_eq!(kind("1 + \"a\""), ErrorKind::Expression);
    assert_eq!(kind("Number.From(\"a\")"), ErrorKind::DataFormat);
    assert_eq!(kind("Table.FuzzyJoin"), ErrorKind::Unsupported);
    assert_eq!(kind("error [Reason = \"Pqfold.TimedOut\"]"), ErrorKind::Expression);
    let error = evaluate::<Json>("let a = [x = 1], b = a[y] in b").unwrap_err();
    assert_eq!(error.labels().unwrap().next().unwrap().label(), Some("in query 'Query', step 'b'"));
    assert!(error.source_code().is_some() && error.help().unwrap().to_string().contains("'x'"));
    assert!(format!("{error:?}").contains("found.\n  at Query:1:22\n  help: "), "{error:?}");
}

#[test]
fn many_threads_share_a_project_and_a_session() {
    let section =
        "section S; shared Base = List.Sum({1..1000}); shared Query = Base + N; shared Add = (n) => Base + n;";
    let project = Project::from_text("S", section, Options::default()).unwrap();
    let shared = project.start().unwrap();
    std::thread::scope(|scope| {
        for n in 0..8 {
            let (project, shared) = (&project, &shared);
            scope.spawn(move || {
                for _ in 0..50 {
                    assert_eq!(json(&project.with(Inputs::new().value("N", n))).unwrap(), 500_500 + n);
                    let sum = shared.value("Add").unwrap().as_function().unwrap().apply(n.into()).unwrap();
                    assert_eq!(sum.as_i32().unwrap(), 500_500 + n);
                }
            });
        }
    });
}

#[test]
fn threads_that_enter_a_cycle_at_different_ends_get_its_error() {
    let arrived = AtomicUsize::new(0);
    let meet = move |_: &[Value]| {
        arrived.fetch_add(1, Ordering::SeqCst);
        while arrived.load(Ordering::SeqCst) < 2 {
            std::thread::yield_now();
        }
        Ok(1.into())
    };
    let section = "section S; shared A = Meet() + B; shared B = Meet() + A;";
    let session = &with_inputs(section, Inputs::new().function("Meet", "()", meet)).start().unwrap();
    std::thread::scope(|scope| {
        for thread in ["A", "B"].map(|query| scope.spawn(move || session.value(query))) {
            assert!(thread.join().unwrap().unwrap_err().message().contains("cyclic"));
        }
    });
}
