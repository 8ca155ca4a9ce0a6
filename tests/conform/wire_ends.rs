//! How processes, tasks and hooks end, and what only looks wrong there.

use serde_json::{Value, json};

use crate::edit::{EOF, Edit, RESULT, said};
use crate::wire_rules::{ANSWER, INIT, TOOL_RESULT, breaks, is_legal};

const EXIT: &str = r#""exit":"#;
const STARTED: &str = r#""subtype":"task_started""#;
const UPDATED: &str = r#""subtype":"task_updated""#;
const NOTIFIED: &str = r#""subtype":"task_notification""#;
const HOOK: &str = r#""hook_callback""#;
const HOOK_ANSWER: &str = r#""continue":true"#;

#[track_caller]
fn says(finding: Value, words: &str) {
    assert!(finding["message"].as_str().unwrap().contains(words), "{finding}");
}

fn failure(edit: &Edit) -> Value {
    let session = edit.record(RESULT)["msg"]["session_id"].take();
    said(
        "cli",
        json!({ "type": "result", "subtype": "error_during_execution", "is_error": true, "session_id": session }),
    )
}

/// A copy of a line under a new uuid, before another.
fn again(edit: Edit, line: &str, before: &str) -> Edit {
    let mut copy = edit.record(line);
    copy["msg"]["uuid"] = "again".into();
    copy.pointer_mut("/msg/message/id").into_iter().for_each(|id| *id = "msg_again".into());
    edit.insert_before(before, copy)
}

fn ending(edit: Edit, key: &str, value: impl Into<Value>) -> Edit {
    edit.change(EXIT, |record| *record = json!({ "from": "cli", key: value.into() }))
}

#[test]
fn a_result_belongs_to_a_turn() {
    let stray = failure(&Edit::of("text"));
    for before in [EOF, r#""type":"user""#, INIT] {
        breaks("text", "error result-orphan", "cli", |edit| edit.insert_before(before, &stray));
    }
    let late = Edit::of("text").insert_before(EOF, &stray);
    assert_eq!(ending(late.clone(), "exit", 1).findings(), ["error result-orphan"]);
    assert_eq!(late.side("cli").findings(), ["warning result-orphan"]);
    is_legal(late.clone().set("error_during_execution", "/origin", json!({ "kind": "task-notification" })));
    let of_another = late.set("error_during_execution", "/session_id", "another");
    assert_eq!(of_another.side("cli").findings(), ["warning session-id-changed"]);
}

#[test]
fn an_exit_has_a_reason() {
    let rule = "error exit-unexplained";
    says(breaks("text", rule, "cli", |edit| ending(edit, "exit", 1)), "after a turn that succeeded");
    says(breaks("text", rule, "cli", |edit| ending(edit.remove(EOF), "signal", "SIGSEGV")), "between turns");
    breaks("api-error", rule, "cli", |edit| ending(edit, "exit", 134));
    breaks("text", "warning exit-unexplained", "cli", |edit| edit.remove(EOF));
    let stderr = json!({ "from": "stderr", "text": "Out of memory" });
    breaks("text", "warning exit-unexplained", "cli", |edit| ending(edit.insert_before(EXIT, stderr), "exit", 1));
    for cause in [json!({ "from": "client", "signal": "SIGTERM" }), json!({ "from": "conform", "fault": "kill" })] {
        is_legal(ending(Edit::of("text").insert_before(EXIT, cause), "exit", 143));
    }
    assert_eq!(ending(Edit::of("text").remove(RESULT), "exit", 1).findings(), ["error missing-result"]);
}

#[test]
fn a_task_ends() {
    let unended = |edit: Edit| edit.remove(UPDATED).remove(NOTIFIED);
    let never = |capture, change: &dyn Fn(Edit) -> Edit| breaks(capture, "warning task-order", "cli", change);
    says(never("subagent", &unended), "its call returned");
    says(
        never("subagent", &|edit| unended(edit).set(STARTED, "/is_backgrounded", Value::Null).side("cli")),
        "returned",
    );
    says(never("background-command", &|edit| edit.cut("get_task_output", EOF)), "exited");
    // Only its end tells a client what came of a task in the background.
    says(breaks("background-command", "error task-order", "cli", unended), "left the list");
    says(breaks("subagent-background", "error task-order", "cli", |edit| edit.cut(UPDATED, EOF)), "exited");
    is_legal(Edit::of("background-command").stop_before("get_task_output"));
    is_legal(Edit::of("subagent").remove(NOTIFIED));
    is_legal(Edit::of("subagent").remove(UPDATED));
    is_legal(unended(Edit::of("subagent")).set(STARTED, "/ambient", true));
}

#[test]
fn a_task_does_nothing_out_of_its_order() {
    let late =
        |line, before| breaks("subagent-background", "warning task-order", "cli", |edit| again(edit, line, before));
    says(late("task_progress", EOF), "goes on after its end");
    says(late("I counted seven.", EOF), "goes on after its end");
    says(late(NOTIFIED, EOF), "ends twice");
    says(late(STARTED, UPDATED), "starts twice");
    let resumed = again(Edit::of("subagent-background"), STARTED, EOF).set(r#""again""#, "/run_id", "next");
    is_legal(resumed.stop_before(EOF));
}

#[test]
fn the_cli_does_as_a_hook_or_a_permission_decided() {
    let ignored = |event: &'static str, answer: Value| {
        breaks("hook-callback", "error decision-ignored", "cli", |edit| {
            edit.set(HOOK, "/request/input/hook_event_name", event).set(HOOK_ANSWER, "/response/response", answer)
        })
    };
    let before_tool =
        |word| json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": word } });
    says(ignored("PreToolUse", before_tool("deny")), "the tool ran, though the answer to `PreToolUse` denied it");
    says(ignored("PreToolUse", before_tool("defer")), "deferred it");
    says(ignored("PreToolUse", before_tool("ask")), "said to ask first");
    says(ignored("PreToolUse", json!({ "decision": "block", "continue": false })), "denied it");
    for event in ["PreToolUse", "PostToolUse", "PostToolBatch"] {
        says(ignored(event, json!({ "continue": false })), "the model was asked");
    }
    let rule = "error decision-ignored";
    let denial = json!({ "behavior": "deny", "message": "No." });
    says(breaks("permission-allow", rule, "cli", |edit| edit.set(ANSWER, "/response/response", denial)), "denied it");
    says(
        breaks("permission-deny", rule, "cli", |edit| edit.set(ANSWER, "/response/response/interrupt", true)),
        "asked",
    );
    breaks("hook-permission", rule, "cli", |edit| {
        edit.replace_all(r#"{"behavior":"allow"}"#, r#"{"behavior":"deny"}"#)
    });

    let answer_to = |edit: Edit, question: &str, answer: Value| {
        let id = edit.record(question)["msg"]["request_id"].take();
        edit.set(&format!(r#""subtype":"success","request_id":{id}"#), "/response/response", answer)
    };
    let block = || json!({ "decision": "block", "reason": "No." });
    let prompt = r#""prompt":"Run the command.""#;
    says(breaks("hook-blocks", rule, "cli", |edit| answer_to(edit, prompt, block())), "the model was asked");
    says(
        breaks("hook-blocks", rule, "cli", |edit| answer_to(edit, r#""stop_hook_active":true"#, block())),
        "turn ended",
    );
    let compacting = r#""hook_event_name":"PreCompact""#;
    says(breaks("hooks-session", rule, "cli", |edit| answer_to(edit, compacting, block())), "the CLI compacted");
    let replaced =
        json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "updatedInput": { "command": "ls" } } });
    says(breaks("hook-stops-turn", rule, "cli", |edit| answer_to(edit, HOOK, replaced)), "kept its old input");
}

#[test]
fn an_answer_that_the_cli_need_not_follow_is_no_fault() {
    let stop = Edit::of("hook-callback").set(HOOK_ANSWER, "/response/response/continue", false);
    is_legal(stop.clone().set(HOOK, "/request/input/hook_event_name", "PostToolUseFailure"));
    is_legal(stop.clone().set(HOOK, "/request/input/agent_id", "a1"));
    is_legal(stop.clone().set(TOOL_RESULT, "/message/content/0/is_error", true));
    let cancel = json!({ "type": "control_cancel_request", "request_id": stop.record(HOOK)["msg"]["request_id"] });
    is_legal(stop.insert_before(TOOL_RESULT, said("cli", cancel)));
}

#[test]
fn a_success_holds_the_answer_that_came_before_it() {
    for lacking in [json!(""), json!("\n"), Value::Null] {
        says(breaks("text", "warning hollow-success", "cli", |edit| edit.set(RESULT, "/result", lacking)), "lacks");
    }
    let stale = |edit: Edit| {
        let first = edit.record(RESULT)["msg"]["result"].take();
        edit.set(r#""result_index":1"#, "/result", first)
    };
    says(breaks("set-model", "warning hollow-success", "cli", stale), "an earlier text");
    let keyless =
        Edit::of("text").change(RESULT, |record| drop(record["msg"].as_object_mut().unwrap().remove("result")));
    assert_eq!(keyless.side("cli").findings(), ["warning hollow-success"]);
    let thought =
        json!([{ "type": "text", "text": "Hello." }, { "type": "thinking", "thinking": "Done.", "signature": "" }]);
    let then_thought =
        Edit::of("text-no-partials").set("Three weeks have", "/message/content", thought).set(RESULT, "/result", "");
    assert_eq!(then_thought.findings(), ["warning hollow-success"]);
    is_legal(then_thought.replace_all("2.1.358", "2.1.191"));
}

#[test]
fn the_client_is_not_blamed_for_a_cancel_that_was_torn_or_lost() {
    let cancel = "control_cancel_request";
    for length in [4, 12, 42] {
        breaks("interrupt-permission", "error invalid-line", "cli", |edit| {
            edit.change(cancel, |record| {
                *record = json!({ "from": "cli", "text": record["msg"].to_string()[..length] })
            })
        });
    }
    says(
        breaks("interrupt-permission", "error control-unanswered", "cli", |edit| edit.remove(cancel)),
        "never cancelled",
    );
}

#[test]
fn a_task_is_followed_however_many_came_before_it() {
    let (own, mut many) = (Edit::of("subagent").remove(UPDATED).remove(NOTIFIED), Vec::new());
    for id in 0..5000 {
        for subtype in ["task_started", "task_notification"] {
            many.push(
                said("cli", json!({ "type": "system", "subtype": subtype, "task_id": id.to_string() })).to_string(),
            );
        }
    }
    let crowded = own.insert_before(RESULT, many.join("\n"));
    assert_eq!(crowded.findings(), ["warning task-order"]);
}
