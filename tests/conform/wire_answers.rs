//! Lines of the client's that the CLI rejects or ignores. Each is one finding, with the client at fault.

use serde_json::{Value, json};

use crate::edit::{EOF, Edit, RESULT, said};
use crate::wire_rules::{ANSWER, INIT, breaks, is_legal};

const HOOK_ANSWER: &str = r#""continue":true"#;

#[track_caller]
fn is_ignored(capture: &str, line: &str, pointer: &str, value: Value, words: &str) {
    let pointer = format!("/response/response{pointer}");
    let finding = breaks(capture, "error answer-ignored", "client", |edit| edit.set(line, &pointer, value));
    assert!(finding["message"].as_str().unwrap().contains(words), "{finding}");
}

#[test]
fn answers_to_questions_are_keyed_by_their_text() {
    let answers = |value, words| is_ignored("ask-user-question", ANSWER, "/updatedInput/answers", value, words);
    answers(json!({ "0": "Ferry" }), "no key of `answers`");
    answers(json!({ "Route": "Ferry" }), "no key of `answers`");
    answers(json!(["Ferry"]), "not an object");
    is_legal(Edit::of("ask-user-question").set(ANSWER, "/response/response/updatedInput/answers", json!({})));
}

#[test]
fn a_hooks_answer_must_fit_its_event() {
    let hook = |answer, words| is_ignored("hook-callback", HOOK_ANSWER, "", answer, words);
    hook(json!({ "decision": "allow" }), "`decision` is not one of");
    hook(json!({ "continue": null }), "`continue` is not true or false");
    hook(json!({ "permissionDecision": "deny" }), "means nothing at the top");
    hook(json!({ "hookSpecificOutput": { "permissionDecision": "deny" } }), "`hookEventName` is not `PreToolUse`");
    let output = json!({ "hookEventName": "PreToolUse", "permissionDecision": "block" });
    hook(json!({ "hookSpecificOutput": output }), "`permissionDecision` is not one of");
    for answer in [json!({}), json!({ "async": true }), json!({ "decision": "approve", "mine": 1 })] {
        is_legal(Edit::of("hook-callback").set(HOOK_ANSWER, "/response/response", answer));
    }
}

#[test]
fn an_answer_that_the_cli_rejected_is_an_error() {
    assert_eq!(Edit::of("hook-answer-rejected").findings(), ["error answer-ignored"]);
    assert_eq!(Edit::of("hook-answer-rejected").remove("Error in hook callback").findings(), ["error answer-ignored"]);
}

#[test]
fn an_mcp_answer_is_a_whole_json_rpc_response() {
    let mcp = |pointer, value, words| is_ignored("mcp-in-process", r#""text":"high""#, pointer, value, words);
    mcp("/mcp_response", json!({ "content": [] }), "not JSON-RPC");
    mcp("/mcp_response/id", json!(99), "lacks the request's `id`");
    mcp("", json!({ "jsonrpc": "2.0", "id": 2, "result": {} }), "no object under `mcp_response`");
    is_ignored("mcp-elicitation", r#""action":"accept""#, "/action", json!("ok"), "`action`");
}

#[test]
fn a_dialog_that_was_not_declared_is_left_unanswered() {
    let undeclared = |edit: Edit| edit.set("supportedDialogKinds", "/request/supportedDialogKinds", json!([]));
    breaks("refusal-dialog", "error answer-ignored", "client", undeclared);
    is_legal(undeclared(Edit::of("refusal-dialog")).remove("retry_fallback"));
    breaks("refusal-dialog", "error control-unanswered", "client", |edit| edit.remove("retry_fallback"));
}

#[test]
fn line_ignored() {
    let misspelt = said("client", json!({ "type": "control_respons" }));
    let finding = breaks("text", "error line-ignored", "client", |edit| edit.insert_before(RESULT, misspelt));
    assert_eq!(finding["detail"], "did you mean `control_response`?");
    breaks("prompt-lifecycle", "error line-ignored", "client", |mut edit| {
        let again = edit.0.iter().rposition(|line| line.contains("capital of Norway")).unwrap();
        edit.0[again] = edit.0[again].replace("Norway", "Ghana");
        edit
    });
    is_legal(Edit::of("text").insert_before(RESULT, said("client", json!({ "type": "keep_alive" }))));
}

#[test]
fn stdin_must_stay_open_for_a_hook() {
    let closed_at_once = |edit: Edit| {
        let eof = edit.record(EOF);
        edit.remove(EOF).insert_before(INIT, eof).remove(r#""subtype":"hook_callback""#).remove(HOOK_ANSWER)
    };
    breaks("hook-callback", "error stdin-closed-early", "client", closed_at_once);
    is_legal(closed_at_once(Edit::of("hook-callback")).replace_all(r#""matcher":"Bash""#, r#""matcher":"Write""#));
}

#[test]
fn a_prompt_that_ends_the_cli_is_the_clients_fault() {
    let roleless = |edit: Edit| edit.set("Greet me.", "/message", json!({ "content": "Greet me." }));
    breaks("text", "error malformed-message", "client", |edit| {
        roleless(edit).cut(INIT, EOF).replace_all(r#""exit":0"#, r#""exit":1"#)
    });
    is_legal(roleless(Edit::of("text")));
}

#[test]
fn an_answer_with_the_wrong_id_is_one_fault() {
    breaks("permission-allow", "error control-unanswered", "client", |edit| {
        edit.set(ANSWER, "/response/request_id", "x")
    });
    breaks("permission-echoed", "error malformed-message", "client", |mut edit| {
        for line in edit.0.iter_mut().filter(|line| line.contains(ANSWER)) {
            let mut record: Value = serde_json::from_str(line).unwrap();
            record["msg"]["request_id"] =
                record["msg"]["response"].as_object_mut().unwrap().remove("request_id").unwrap();
            *line = record.to_string();
        }
        edit
    });
}
