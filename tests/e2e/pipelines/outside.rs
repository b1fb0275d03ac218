//! Web requests, notebooks, dataflows with parameters, and secrets.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use super::*;

/// Gives each of these statuses and bodies in turn. The thread ends with the requests that it was sent.
fn serve(answers: &'static [(u16, &'static str)]) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = move |(status, body): &(u16, &str)| {
        let (mut reader, mut request) = (BufReader::new(listener.accept().unwrap().0), String::new());
        while !request.ends_with("\r\n\r\n") && reader.read_line(&mut request).unwrap() > 0 {}
        let length = request.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
        reader.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
        write!(
            reader.get_mut(),
            "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        request
    };
    (url, std::thread::spawn(move || answers.iter().map(answer).collect()))
}

#[test]
fn web_sends_any_method_and_reads_json_or_text() {
    let (job, (url, server)) = (Folder::with_stores(), serve(&[(200, r#"{"id": 7}"#), (201, "[1]"), (503, "busy")]));
    job.write("pqfold.toml", format!("[connection.Db]\nurl = \"{url}/api/\"\n"));
    job.pipeline(json!([
        activity("Get", "WebActivity", json!({"url": format!("{url}/first"), "method": "GET"})),
        on_database(activity("Patch < Get", "WebActivity", json!({"relativeUrl": "/items/@{activity('Get').output.id}", "method": "PATCH", "body": {"n": "@add(1, 1)"}, "headers": {"X-Mode": "a"}}))),
        activity("Post < Patch", "WebActivity", json!({"url": url, "method": "POST", "body": "plain"})),
    ]));
    let (run, requests) = (job.run_to_failure(&["the status 503"]), server.join().unwrap());
    assert_eq!(step(&run, "Patch")["output"]["Response"], "[1]");
    assert!(
        requests[1].starts_with("PATCH /api/items/7 ")
            && requests[1].contains("X-Mode: a")
            && requests[1].ends_with(r#"{"n":2}"#),
        "{requests:?}"
    );
}

#[test]
fn no_secret_is_shown_or_recorded() {
    let (job, (url, server)) = (
        Folder::with_stores(),
        serve(&[(200, r#"{"access_token": "s3cret-token"}"#), (200, r#"{"value": "s3cret-vault"}"#), (401, "")]),
    );
    let login =
        json!({"type": "Basic", "username": "u", "password": {"type": "SecureString", "value": "s3cret-basic"}});
    let activities = json!([
        activity(
            "Token",
            "WebActivity",
            json!({"url": format!("{url}/?code=s3cret-query"), "method": "POST", "body": "key=s3cret-form", "authentication": login})
        ),
        with(
            activity("Vault < Token", "WebActivity", json!({"url": url, "headers": {"X-Key": "s3cret-header"}})),
            json!({"policy": {"secureOutput": true}})
        ),
        note(
            "Keep < Vault",
            "@{activity('Token').output.access_token} @{activity('Vault').output.value} @{toUpper(pipeline().parameters.Key)}"
        ),
        set("Convert < Keep", "count", "@int(pipeline().parameters.Key)"),
        with(set("Quiet", "text", "s3cret-input"), json!({"policy": {"secureInput": true, "secureOutput": true}})),
        activity(
            "Call < Keep",
            "WebActivity",
            json!({"url": format!("{url}/?sig=s3cret-sig"), "headers": {"Authorization": "Bearer @{pipeline().parameters.Key}"}})
        ),
    ]);
    job.pipeline_with(json!({"parameters": {"Key": {"type": "SecureString"}}, "activities": activities}));
    let ran = job.start(&["--param", "Key=s3cret-parameter"]).fails_with(&["a whole number", "401"]);
    assert!(server.join().unwrap()[2].contains("Bearer s3cret-parameter"));
    let stored: String =
        job.listing(".pqfold").iter().filter_map(|(file, _)| std::fs::read_to_string(file).ok()).collect();
    assert!(
        stored.contains("Keep") && !format!("{ran:?}{stored}").to_lowercase().contains("s3cret"),
        "{ran:?}{stored}"
    );
    job.start(&["--resume", "last"]).fails_with(&["'Key' is secret", "--param"]);
}

#[test]
fn a_notebook_can_be_a_command_that_reads_its_parameters_as_json() {
    let job = Folder::with_stores();
    let given = json!({"name": {"type": "string", "value": "$(touch x); 'a'"}, "n": {"type": "int", "value": "3"}});
    job.pipeline(json!([
        activity("Run", "TridentNotebook", json!({"notebookId": "note-id", "parameters": given})),
        note("Read < Run", "@json(activity('Run').output.result.exitValue)"),
    ]));
    job.run_to_failure(&["Spark cannot run here", "[notebook.note-id]"]);
    let map =
        |command: &str| job.write("pqfold.toml", format!("[notebook.N]\nids = [\"note-id\"]\ncommand = {command}"));
    assert_eq!(map(r#"["cat"]"#).run()["variables"]["seen"], json!([{"name": "$(touch x); 'a'", "n": 3}]));
    map(r#"["sh", "-c", "echo broken >&2; exit 3"]"#).run_to_failure(&["exit status: 3", "broken"]);
}

#[test]
fn a_dataflow_gets_its_parameters_and_library_variables_reach_expressions() {
    let job = Folder::with_stores();
    job.write(
        "pqfold.toml",
        format!("{CONFIG}[destination.Out]\ndelta = \"lake/Tables/Out\"\n[variables.Env]\nHost = \"007\"\n"),
    );
    job.write("D.Dataflow/mashup.pq", "section S; shared Day = #date(2000, 1, 1); shared Code = null; shared Out = #table({\"Day\", \"Code\"}, {{Day, Code}});");
    let given = json!({"Day": {"type": "DateTime", "value": "2026-03-01T00:00:00Z"}, "Code": {"type": "String", "value": "@pipeline().libraryVariables.Env_Host"}});
    let library = json!({"Env_Host": {"type": "String", "libraryName": "Env", "variableName": "Host"}});
    job.pipeline_with(json!({"libraryVariables": library, "activities": [activity("Refresh", "RefreshDataflow", json!({"dataflowId": "D", "parameters": given}))]})).run();
    assert_eq!(job.delta_rows("lake/Tables/Out"), json!([["2026-03-01", "007"]]));
    job.edit("D.Dataflow/mashup.pq", "{Day, Code}", "{Day, error \"no luck\"}");
    job.run_to_failure(&["no luck"]);
}
