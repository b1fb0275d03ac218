//! Dependencies, loops, branches, variables, policies and child pipelines.

use std::time::{Duration, Instant};

use super::*;

#[test]
fn only_the_last_activities_decide_whether_a_run_succeeds() {
    let job = Folder::with_stores();
    let inactive = |name, mark| {
        with(activity(name, "ExecuteDataFlow", json!({})), json!({"state": "Inactive", "onInactiveMarkAs": mark}))
    };
    let mark = |name: &str| note(name, &name[..1]);
    let cases = [
        (json!([fail("A"), mark("H < A:Failed")]), "Succeeded", json!(["H"])),
        (json!([fail("A"), mark("H < A:Completed")]), "Succeeded", json!(["H"])),
        (json!([fail("A"), mark("B < A"), mark("H < A:Failed")]), "Failed", json!(["H"])),
        (
            json!([fail("A"), mark("B < A"), mark("H < A:Failed"), mark("C < B:Skipped < H")]),
            "Succeeded",
            json!(["H", "C"]),
        ),
        (json!([fail("A"), mark("B < A"), mark("C < B"), mark("D < C:Completed")]), "Failed", json!([])),
        (json!([mark("C < B:Failed,Skipped"), mark("B < A"), fail("A")]), "Succeeded", json!(["C"])),
        (json!([mark("A"), mark("H < A:Failed"), mark("B < A < H:Skipped")]), "Succeeded", json!(["A", "B"])),
        (json!([fail("A"), mark("B")]), "Failed", json!(["B"])),
        (json!([inactive("A", "Succeeded"), mark("B < A")]), "Succeeded", json!(["B"])),
        (json!([inactive("A", "Failed"), mark("H < A:Failed")]), "Succeeded", json!(["H"])),
        (json!([inactive("A", "Skipped"), mark("B < A"), mark("S < A:Skipped")]), "Succeeded", json!(["S"])),
    ];
    for (activities, status, seen) in cases {
        let ran = job.pipeline(activities.clone()).start(&[]);
        let run: Json = ran.stdout.parse().unwrap();
        assert_eq!((&run["status"], &run["variables"]["seen"]), (&json!(status), &seen), "{activities}");
        assert_eq!(ran.code, Some(i32::from(status == "Failed")));
    }
}

#[test]
fn a_handler_reads_the_failure() {
    let read = note(
        "H < A:Failed",
        "@{activity('A').Status} @{activity('a').error.errorCode}: @{activity('A').Error.Message}",
    );
    assert_eq!(
        Folder::with_stores().pipeline(json!([fail("A"), read])).run()["variables"]["seen"],
        json!(["Failed 77: as planned"])
    );
}

#[test]
fn loops_and_branches() {
    let cases = json!([{"value": "1", "activities": [note("One", "one")]}, {"value": "2", "activities": []}]);
    let switch = activity(
        "Switch",
        "Switch",
        json!({"on": "@string(item())", "cases": cases, "defaultActivities": [note("Other", "@item()")]}),
    );
    let body =
        json!([set("Next", "next", "@add(variables('count'), 1)"), set("Count < Next", "count", "@variables('next')")]);
    let run = Folder::with_stores()
        .pipeline(json!([
            activity("Small", "Filter", json!({"items": "@range(1, 9)", "condition": "@less(item(), 4)"})),
            each("Each < Small", "@activity('Small').output.value", json!([switch])),
            activity(
                "Until < Each",
                "Until",
                json!({"expression": "@equals(activity('Count').output.value, 3)", "activities": body})
            ),
            activity(
                "If < Until",
                "IfCondition",
                json!({"expression": "@variables('flag')", "ifFalseActivities": [note("No", "@variables('count')")]})
            ),
        ]))
        .run();
    assert_eq!(run["variables"]["seen"], json!(["one", 3, 3]));
    assert_eq!(step(&run, "Small")["output"], json!({"ItemsCount": 9, "FilteredItemsCount": 3, "Value": [1, 2, 3]}));
}

#[test]
fn a_failed_pass_fails_the_loop_and_does_not_stop_it() {
    let body =
        json!([set("Divide", "count", "@div(6, item())"), note("Note < Divide", "@activity('Divide').output.value")]);
    let run = Folder::with_stores()
        .pipeline(json!([each("Each", "@createArray(2, 0, 3)", body)]))
        .run_to_failure(&["divides by zero", "Each[1] / Divide"]);
    assert_eq!(run["variables"]["seen"], json!([3, 2]));
}

#[test]
fn passes_run_side_by_side_and_each_sees_its_own_activities() {
    let body = json!([
        set("Own", "count", "@item()"),
        activity("Wait < Own", "Wait", json!({"waitTimeInSeconds": 1})),
        note("Note < Wait", "@activity('Own').output.value")
    ]);
    let run = Folder::with_stores()
        .pipeline(json!([activity(
            "Each",
            "ForEach",
            json!({"items": "@range(0, 12)", "batchCount": 6, "activities": body})
        )]))
        .run();
    let mut seen: Vec<i64> = serde_json::from_value(run["variables"]["seen"].clone()).unwrap();
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..12));
    assert!((2.0..10.0).contains(&run["seconds"].as_f64().unwrap()), "{}", run["seconds"]);
}

#[test]
fn variables_and_parameters_keep_their_types() {
    let job = Folder::with_stores();
    let parameters = json!({"N": {"type": "Int", "defaultValue": 1}, "L": {"type": "array"}, "T": {"type": "string"}});
    job.pipeline_with(json!({"parameters": parameters, "activities": [set("A", "count", "7"), set("B", "flag", "true"), note("C", "@pipeline().parameters")]}));
    let run = job.start(&["--param", "n=5", "--param", "L=[1, \"a\"]", "--param", "T=007"]).json();
    assert_eq!(
        run["variables"],
        json!({"text": "", "count": 7, "next": 0, "flag": true, "seen": [{"N": 5, "L": [1, "a"], "T": "007"}]})
    );
    job.start(&["--param", "N=x"]).fails_with(&["The parameter 'N' is of type Int"]);
    job.start(&["--param", "M=1"]).fails_with(&["There is no parameter 'M'"]);
    job.pipeline(json!([set("A", "text", "@add(1, 2)")]))
        .run_to_failure(&["type 'String' cannot be updated with a value of type 'Integer'"]);
}

#[test]
fn an_activity_is_tried_again_as_its_policy_says() {
    let job = Folder::with_stores();
    job.sql("d.db", "CREATE TABLE tries (n INT)");
    let flaky =
        script("Flaky", "INSERT tries VALUES (1); IF (SELECT COUNT(*) FROM tries) % 3 <> 0 THROW 50000, 'not yet', 1");
    let retrying =
        |retry| json!([with(flaky.clone(), json!({"policy": {"retry": retry, "retryIntervalInSeconds": 0}}))]);
    assert_eq!(step(&job.pipeline(retrying(5)).run(), "Flaky")["attempts"], 3);
    assert_eq!(step(&job.pipeline(retrying(1)).run_to_failure(&["not yet"]), "Flaky")["attempts"], 2);
}

#[test]
fn a_timeout_fails_an_activity_and_commits_nothing() {
    let (job, started) = (Folder::with_stores(), Instant::now());
    job.sql("d.db", "CREATE TABLE t (n INT)");
    let endless =
        with(script("Endless", "WHILE 1 = 1 INSERT t VALUES (1)"), json!({"policy": {"timeout": "0.0:00:01"}}));
    let wait = json!([activity("Wait", "Wait", json!({"waitTimeInSeconds": 600}))]);
    let until = activity("Until", "Until", json!({"expression": "@false", "timeout": "00:00:01", "activities": wait}));
    let run = job.pipeline(json!([endless, until])).run_to_failure(&["timed out"]);
    assert_eq!([&step(&run, "Endless")["status"], &step(&run, "Until")["status"]], ["Failed"; 2]);
    assert!(started.elapsed() < Duration::from_secs(60));
    assert_eq!(job.select("Db", "SELECT COUNT(*) FROM t"), ["0"]);
}

#[test]
fn a_child_pipeline_returns_values_and_failures() {
    let job = Folder::with_stores();
    let entries = json!([
        {"key": "twice", "value": {"type": "Expression", "content": "@mul(2, pipeline().parameters.N)"}},
        {"key": "caller", "value": {"type": "Expression", "content": "@pipeline()?.TriggeredByPipelineName"}},
        {"key": "fixed", "value": {"type": "Array", "content": [{"type": "Int", "content": 1}, {"type": "String", "content": "a"}]}},
    ]);
    let check = activity(
        "Check",
        "IfCondition",
        json!({"expression": "@less(pipeline().parameters.N, 0)", "ifTrueActivities": [fail("Refuse")]}),
    );
    let answer = activity(
        "Return < Check",
        "SetVariable",
        json!({"variableName": "pipelineReturnValue", "setSystemVariable": true, "value": entries}),
    );
    job.write(
        "C.DataPipeline/pipeline-content.json",
        json!({"properties": {"parameters": {"N": {"type": "int"}}, "activities": [check, answer]}}).to_string(),
    );
    job.write(
        "C.DataPipeline/.platform",
        json!({"metadata": {"displayName": "Child"}, "config": {"logicalId": "child-id"}}).to_string(),
    );
    let execute = |name, n: Json, waits| {
        activity(
            name,
            "ExecutePipeline",
            json!({"pipeline": {"referenceName": "child-id", "type": "PipelineReference"}, "parameters": {"N": n}, "waitOnCompletion": waits}),
        )
    };
    let invoke = activity(
        "Invoke",
        "InvokePipeline",
        json!({"operationType": "InvokeFabricPipeline", "pipelineId": "child-id", "parameters": {"N": "4"}, "waitOnCompletion": true}),
    );
    let run =
        job.pipeline(json!([execute("Call", json!(21), true), invoke, execute("Unawaited", json!(-1), false)])).run();
    assert_eq!(
        step(&run, "Call")["output"]["pipelineReturnValue"],
        json!({"twice": 42, "caller": "P", "fixed": [1, "a"]})
    );
    assert_eq!(step(&run, "Invoke")["output"]["pipelineReturnValue"]["twice"], 8);
    assert_eq!(step(&run, "Refuse")["within"], json!(["Unawaited", "Check"]));
    // Of the two pipelines in the folder, only one is called by no other.
    job.pipeline(json!([execute("Call", json!(-1), true)]))
        .pqfold(&["pipeline", "."])
        .fails_with(&["Operation on target Call failed", "as planned"]);
}
