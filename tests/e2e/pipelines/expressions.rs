//! The expression language.

use super::*;

/// An expression, `=>`, and its value as JSON. After `!!` comes a part of its error instead.
const CASES: &str = r#"
plain @ text => "plain @ text"
@@x @{1} => "@x 1"
a@@{b} => "a@{b}"
@{1} => "1"
@{'}'}@{null}@{true}@{createArray(1, 'a')} => "}True[1,\"a\"]"
@ Concat ( 'it''s' , 1.5, null ) => "it's1.5"
@json('{"b": {"A": [5]}}').B.a[0] => 5
@json('{}')?.a?['b']?[0] => null
@string(json('{"b": 1, "a": 2}')) => "{\"b\":1,\"a\":2}"
@createArray(startsWith('Abc', 'aB'), endsWith('Abc', 'C'), contains('Abc', 'a'), indexOf('aBb', 'b'), lastIndexOf('aBb', 'B'), indexOf('a', 'x')) => [true, true, false, 1, 2, -1]
@createArray(replace('aAa', 'a', '-'), substring('hello', 1, 3), substring('hello', 3), toUpper('é'), toLower('É'), trim(' a '), split('a,,b', ',')) => ["-A-", "ell", "lo", "É", "é", "a", ["a", "", "b"]]
@createArray(length(guid()), length(guid('N')), equals(guid(), guid())) => [36, 32, false]
@createArray(first('ab'), last(range(1, 3)), first(createArray()), take('abc', 9), skip(range(1, 3), 2), length('😀'), join(range(1, 3), '-')) => ["a", 3, null, "abc", [3], 2, "1-2-3"]
@createArray(empty(''), empty(null), empty(json('{}')), empty(array(0)), contains(range(1, 3), 2), contains(json('{"k": null}'), 'k')) => [true, true, true, false, true, true]
@union(createArray(1, 2, 2), createArray(3, 1.0)) => [1.0, 2, 3]
@union(json('{"a": 1, "b": 2}'), json('{"a": 3}')) => {"a": 3, "b": 2}
@intersection(range(1, 3), range(2, 5), createArray(3, 2)) => [2, 3]
@createArray(equals(true, 1), equals('a', 'A'), equals(1, 1.0), equals('1', 1), equals(null, ''), greater('2026-02', '2026-01'), lessOrEquals(1, 0.5), not(false)) => [true, false, true, false, false, true, false, true]
@createArray(if(true, 1, div(1, 0)), and(true, false), or(false, true), coalesce(null, '', 'x')) => [1, false, true, ""]
@createArray(div(-7, 2), div(7.0, 2), mod(-7, 2), add(1, 0.5), sub(1, 3), mul(4, 5), min(3, 1.5), max(range(1, 4)), rand(3, 4)) => [-3, 3.5, -1, 1.5, -2, 20, 1.5, 4, 3]
@createArray(int('10'), float('1.5'), bool(0), bool('TRUE'), string(2.0), string(1e20), string(null)) => [10, 1.5, false, true, "2", "1E+20", ""]
@createArray(base64('hello'), base64ToString('aGVsbG8='), decodeBase64('aGk='), string(base64ToBinary('aGk=')), string(binary('hi'))) => ["aGVsbG8=", "hello", "hi", "hi", "hi"]
@createArray(dataUri('hi'), dataUriToString('data:,a%20b'), string(decodeDataUri(dataUri('hi'))), string(dataUriToBinary('data:,x'))) => ["data:text/plain;charset=utf-8;base64,aGk=", "a b", "hi", "x"]
@createArray(uriComponent('a b/é'), encodeUriComponent('~&'), decodeUriComponent('a%20b'), uriComponentToString('%C3%A9'), string(uriComponentToBinary('%41'))) => ["a%20b%2F%C3%A9", "~%26", "a b", "é", "A"]
@xpath(xml('<r><i n="1">a</i><i n="2">b</i></r>'), '/r/i/text()') => ["a", "b"]
@xpath(xml('<r><i n="1">a</i><i n="2">b</i></r>'), 'sum(//@n)') => 3
@json(xpath(xml(json('{"r": {"i": [{"@n": 1, "v": "<"}, 2]}}')), '/r')[0]) => {"r": {"i": [{"@n": "1", "v": "<"}, "2"]}}
@createArray(utcNow(), utcnow('yyyyMMdd'), pipeline().TriggerTime) => ["2026-06-10T12:20:00.0000000Z", "20260610", "2026-06-10T12:20:00.0000000Z"]
@createArray(addDays('2025-01-31T06:00:00Z', 1), addHours('2025-01-31', -1), addMinutes('2025-01-31T06:00:00+02:00', 1, 's'), addSeconds('03/15/2018 12:00:00', 1, 'HH:mm:ssK')) => ["2025-02-01T06:00:00.0000000Z", "2025-01-30T23:00:00.0000000", "2025-01-31T04:01:00", "12:00:01"]
@createArray(addToTime('2024-01-31', 1, 'Month', 'd'), subtractFromTime('2024-02-29', 1, 'year', 'D'), getPastTime(1, 'Week', 'MM-dd'), getFutureTime(2, 'Hour', 'HH')) => ["2/29/2024", "Tuesday, February 28, 2023", "06-03", "14"]
@createArray(startOfDay(utcNow()), startOfHour(utcNow(), 'HH:mm'), startOfMonth(utcNow(), 'yyyy-MM-ddTHH:mm:ssZ'), formatDateTime('2026-03-01', 'MMMM', 'de-DE')) => ["2026-06-10T00:00:00.0000000Z", "12:00", "2026-06-01T00:00:00Z", "März"]
@createArray(dayOfWeek('2026-06-07'), dayOfMonth(utcNow()), dayOfYear('2024-12-31'), ticks('2018-01-01T00:00:00.0000001Z')) => [0, 10, 366, 636503616000000001]
@createArray(convertFromUtc('2018-01-01T08:00:00Z', 'Pacific Standard Time'), convertToUtc('2018-07-01T00:00:00', 'Pacific Standard Time'), convertTimeZone(utcNow(), 'UTC', 'India Standard Time', 'HH:mm')) => ["2018-01-01T00:00:00.0000000", "2018-07-01T07:00:00.0000000Z", "17:50"]
@json('{"row": 1}').rwo !! did you mean 'row'?
@range(1, 2)[2] !! outside an array of 2
@substring('abc', 2, 2) !! out of 3
@add(9223372036854775807, 1) !! overflows
@add('1', 1) !! expects a number as argument 1, and is given the String '1'
@if('true', 1, 2) !! expects a Boolean
@int('1.5') !! a whole number
@range(0, 100001) !! from 0 to 100000
@addDays('15/03/2018', 1) !! a timestamp
@addDays('9999-12-31', 1) !! outside the years
@convertFromUtc(utcNow(), 'Mars') !! no time zone 'Mars'
@xpath(xml('<a/>'), '/p:a') !! no prefixes
@item() !! only in a ForEach
@variables('nope') !! no variable 'nope'
"#;

#[test]
fn expressions_give_what_data_factory_gives() {
    let cases: Vec<(&str, &str)> =
        CASES.lines().filter_map(|line| line.split_once(" => ").or(line.split_once(" !! "))).collect();
    let activities = cases
        .iter()
        .enumerate()
        .map(|(at, (expression, _))| note(&at.to_string(), json!({"type": "Expression", "value": expression})));
    let run: Json = Folder::with_stores()
        .pipeline(activities.collect())
        .start(&["--now", "2026-06-10T12:20:00Z"])
        .stdout
        .parse()
        .unwrap();
    for (at, (expression, expected)) in cases.iter().enumerate() {
        let step = step(&run, &at.to_string());
        match CASES.contains(&format!("{expression} !! ")) {
            true => assert!(step["error"].to_string().contains(expected), "{expression}: {step}"),
            false => assert_eq!(
                (&step["output"]["value"], &step["error"]),
                (&expected.parse().unwrap(), &Json::Null),
                "{expression}"
            ),
        }
    }
}

#[test]
fn an_error_points_into_the_expression() {
    let job = Folder::with_stores();
    job.pipeline(json!([set("A", "text", "to @{toUpper(pipeline().RunIdd)}")]));
    let line = 1 + job.read(FILE).lines().position(|line| line.contains("RunIdd")).unwrap();
    job.run_to_failure(&[&format!("pipeline-content.json:{line}:25"), "did you mean 'RunId'?", "in the activity 'A'"]);
    for (expression, column, error) in [
        ("@concat('a' 'b')", 13, "Expected ',' or ')'"),
        ("@concat('a", 9, "no closing quote"),
        ("@{add(1, 2) + 3}", 13, "there are no operators"),
        ("@toUper('a')", 2, "did you mean 'toUpper'?"),
        ("@string(add(1))", 9, "takes 2 arguments"),
        (&format!("@{}", "not(".repeat(300)), 402, "nested more than 100 deep"),
    ] {
        job.pipeline(json!([set("A", "text", expression)])).start(&[]).fails_with(&[
            &format!(".json:{line}:{column}"),
            error,
            "nothing has run",
        ]);
    }
}
