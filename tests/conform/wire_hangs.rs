//! Sessions that hang until the client ends them, and who was waiting for whom.

use serde_json::{Value, json};

use crate::edit::{ASSISTANT, EOF, Edit, RESULT, findings_of};
use crate::wire_rules::{ANSWER, INIT, TOOL_RESULT, is_legal};

/// Adds records, each some seconds after the capture's last one.
fn then(mut edit: Edit, records: &[(u64, Value)]) -> Edit {
    let last = serde_json::from_str::<Value>(edit.0.last().unwrap()).unwrap()["t"].as_u64().unwrap_or(0);
    for (seconds, record) in records {
        let mut record = record.clone();
        record["t"] = (last + seconds * 1000).into();
        edit.0.push(record.to_string());
    }
    edit
}

fn kill() -> Value {
    json!({ "from": "client", "signal": "SIGTERM" })
}

fn eof() -> Value {
    json!({ "from": "client", "eof": true })
}

fn killed_after(edit: Edit, seconds: u64) -> Edit {
    then(edit, &[(seconds, kill()), (seconds, json!({ "from": "cli", "exit": 143 }))])
}

fn one_shot(edit: Edit) -> Edit {
    let argv = json!(["claude", "-p", "Greet me.", "--output-format", "stream-json", "--verbose"]);
    edit.change("conform", |header| header["argv"] = argv).cut("initialize", INIT)
}

#[track_caller]
fn hangs(edit: Edit, side: &str, message: &str) {
    let report = edit.report();
    assert_eq!(findings_of(&report), ["error hang"], "{:#}", report["findings"]);
    assert_eq!((&report["findings"][0]["side"], &report["findings"][0]["message"]), (&json!(side), &json!(message)));
}

#[test]
fn the_side_that_owes_an_answer_is_at_fault() {
    let asked = || Edit::of("permission-allow").stop_before(ANSWER);
    hangs(killed_after(asked(), 90), "client", "the CLI was waiting for the client to answer `can_use_tool`");
    is_legal(killed_after(asked(), 20));
    let hook = Edit::of("hook-callback").stop_before(r#""continue":true"#);
    hangs(killed_after(hook, 90), "client", "the CLI was waiting for the client to answer `hook_callback`");
    let starting = Edit::of("text").stop_before("control_response");
    hangs(killed_after(starting, 45), "cli", "the client was waiting for the CLI to answer `initialize`");
}

#[test]
fn a_silent_turn_is_the_clis_fault_whatever_the_client_tries_first() {
    let (stuck, message) =
        (|| Edit::of("text").stop_before(ASSISTANT), "the client was waiting for the CLI to go on with its turn");
    let sent = |message: Value| json!({ "from": "client", "msg": message });
    let interrupt =
        sent(json!({ "type": "control_request", "request_id": "x", "request": { "subtype": "interrupt" } }));
    let nudge = sent(json!({ "type": "user", "message": { "role": "user", "content": "Hello?" } }));
    hangs(killed_after(stuck(), 300), "cli", message);
    for attempt in [eof(), interrupt.clone(), nudge] {
        hangs(then(stuck(), &[(300, attempt), (302, kill())]), "cli", message);
    }
    is_legal(killed_after(stuck(), 100));
    assert_eq!(then(stuck(), &[(700, interrupt), (702, kill())]).findings(), ["warning stall"]);
}

#[test]
fn an_idle_session_a_running_tool_and_an_announced_wait_are_no_hang() {
    is_legal(killed_after(Edit::of("text").stop_before(EOF), 3600));
    is_legal(killed_after(Edit::of("permission-allow").stop_before(TOOL_RESULT), 200));
    let waiting = || Edit::of("api-retry").set("api_retry", "/retry_delay_ms", 400_000).stop_before("message_start");
    is_legal(killed_after(waiting(), 450));
    assert_eq!(killed_after(waiting(), 560).findings(), ["error hang"]);
}

#[test]
fn a_cli_that_outlives_its_result_is_at_fault() {
    let message = "the client was waiting for the CLI to exit after its `result`";
    hangs(killed_after(Edit::of("text").stop_before(r#""exit""#), 60), "cli", message);
    let done = || one_shot(Edit::of("text")).stop_before(EOF);
    hangs(killed_after(done(), 60), "cli", message);
    hangs(then(done(), &[(60, eof()), (61, kill())]), "cli", message);
    hangs(then(done(), &[(60, json!({ "from": "cli", "signal": "SIGKILL" }))]), "cli", message);
    is_legal(killed_after(done(), 5));
}

#[test]
fn a_client_that_holds_back_its_input_is_at_fault() {
    let (started, message) =
        (|| one_shot(Edit::of("text")).stop_before(INIT), "the CLI was waiting for the client to close stdin");
    hangs(killed_after(started(), 60), "client", message);
    hangs(then(started(), &[(60, eof()), (61, kill())]), "client", message);
    hangs(then(started(), &[(0, eof()), (60, kill())]), "cli", "the client was waiting for the CLI to start");
    let unended = Edit::of("text").change("Greet me.", |record| record["newline"] = false.into()).stop_before(INIT);
    hangs(killed_after(unended, 60), "client", "the CLI was waiting for the newline at the end of the client's line");
}

#[test]
fn a_hang_that_a_bad_line_explains_is_one_finding() {
    let misspelt = Edit::of("text").set("Greet me.", "/type", "usr").stop_before(INIT);
    assert_eq!(killed_after(misspelt, 300).findings(), ["error line-ignored"]);
    let misaddressed = Edit::of("permission-allow").set(ANSWER, "/response/request_id", "x").cut(TOOL_RESULT, RESULT);
    assert_eq!(killed_after(misaddressed.stop_before(RESULT), 300).findings(), ["error control-orphan"]);
}
