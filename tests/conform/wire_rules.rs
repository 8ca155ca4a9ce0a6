//! Each rule about the wire: a real capture that passes it, the smallest change that breaks it, and what only
//! looks like a fault.

use serde_json::{Value, json};

use crate::edit::{ASSISTANT, EOF, Edit, RESULT, said};

pub const ANSWER: &str = r#""behavior""#;
pub const ASK: &str = r#""can_use_tool""#;
pub const TOOL_RESULT: &str = r#""type":"tool_result""#;
pub const INIT: &str = r#""subtype":"init""#;

/// Asserts that the capture exercises the rule and passes, and that the change gives that one finding.
#[track_caller]
pub fn breaks(capture: &str, finding: &str, side: &str, change: impl FnOnce(Edit) -> Edit) -> Value {
    let (sound, rule) = (Edit::of(capture), finding.split_once(' ').unwrap().1);
    let report = sound.report();
    assert_eq!(report["findings"], json!([]));
    assert!(report["checks"][rule].is_u64(), "{capture} does not exercise {rule}");
    let mut report = change(sound).report();
    assert_eq!(crate::edit::findings_of(&report), [finding], "{:#}", report["findings"]);
    assert_eq!(report["findings"][0]["side"], side);
    report["findings"][0].take()
}

#[track_caller]
pub fn is_legal(edit: Edit) {
    assert_eq!(edit.report()["findings"], json!([]));
}

fn as_text(record: &mut Value, change: impl FnOnce(String) -> String) {
    let line = record.as_object_mut().unwrap().remove("msg").unwrap().to_string();
    record["text"] = change(line).into();
}

#[test]
fn invalid_line() {
    let says = |finding: Value, words| assert!(finding["message"].as_str().unwrap().contains(words), "{finding}");
    let with = |line, change: fn(String) -> String| {
        breaks("permission-allow", "error invalid-line", "cli", |edit| {
            edit.change(line, |record| as_text(record, change))
        })
    };
    for line in [RESULT, TOOL_RESULT, ASSISTANT, ASK, "content_block_start", "message_start", "text_delta"] {
        says(with(line, |line| line[..40].into()), "cut short");
    }
    says(with(RESULT, |line| line.repeat(2)), "spliced");
    says(with(RESULT, |line| format!("{}{line}", &line[..40])), "spliced");
    says(with(RESULT, |_| "[1]".into()), "not an object");
    let stray = json!({ "from": "cli", "text": "Warning: slow" });
    says(breaks("text", "error invalid-line", "cli", |edit| edit.insert_before(RESULT, &stray)), "plain text");
    let both = Edit::of("text").insert_before(RESULT, stray).remove(RESULT);
    assert_eq!(both.findings(), ["error missing-result", "error invalid-line"]);
    is_legal(Edit::of("text").insert_before(RESULT, json!({ "from": "cli", "text": " " })));
    is_legal(Edit::of("permission-allow").change(ANSWER, |record| as_text(record, |line| line + "\r")));
    let mixed = Edit::of("text").side("cli").insert_before(RESULT, r#"API Error: 500 {"type":"error"}"#);
    let mixed = mixed.insert_before(INIT, r#"[DEBUG] Hook input: {"session_id":"s"}"#);
    assert_eq!(mixed.findings(), ["warning invalid-line"]);
}

#[test]
fn malformed_message() {
    for (line, pointer, side) in [
        (RESULT, "/type", "cli"),
        (INIT, "/subtype", "cli"),
        (ASSISTANT, "/message/content", "cli"),
        (ASSISTANT, "/message/content/0/id", "cli"),
        (ASSISTANT, "/message/content/0/name", "cli"),
        (ASSISTANT, "/message/content/0/type", "cli"),
        (TOOL_RESULT, "/message/content/0/tool_use_id", "cli"),
        ("message_start", "/event", "cli"),
        ("message_stop", "/event/type", "cli"),
        ("content_block_start", "/event/index", "cli"),
        ("text_delta", "/event/delta/type", "cli"),
        (ASK, "/request_id", "cli"),
        (ASK, "/request/subtype", "cli"),
        (ANSWER, "/response/request_id", "client"),
        (ANSWER, "/response/subtype", "client"),
    ] {
        for wrong in [json!(null), json!(true)] {
            breaks("permission-allow", "error malformed-message", side, |edit| edit.set(line, pointer, wrong));
        }
    }
    is_legal(
        Edit::of("text")
            .set(RESULT, "/uuid", 7)
            .set(RESULT, "/event", json!({ "type": "new" }))
            .set(RESULT, "/message", "x"),
    );
}

#[test]
fn a_prompt_may_be_plain_text_when_the_input_is_not_streamed() {
    let piped = Edit::of("text").change("conform", |header| header["argv"] = json!(["claude", "-p"]));
    let piped = piped.cut("initialize", INIT).insert_before(INIT, json!({ "from": "client", "text": "Sum this:" }));
    let piped = piped.insert_before(INIT, said("client", json!({ "a": 1 })));
    piped.run(&["show"]).says("> Sum this:\n  {\"a\":1}\n●");
    is_legal(piped);
    is_legal(Edit::of("text").set(ASSISTANT, "/parent_tool_use_id", ""));
}

#[test]
fn missing_result() {
    let finding = breaks("text", "error missing-result", "cli", |edit| edit.remove(RESULT));
    let broken = Edit::of("text").remove(RESULT);
    assert_eq!(finding["line"], broken.line(r#""type":"user""#));
    assert_eq!(finding["related"]["line"], broken.line(r#""exit""#));
    breaks("text", "warning missing-result", "cli", |edit| edit.stop_before(RESULT));
    is_legal(broken.insert_before(EOF, json!({ "from": "client", "signal": "SIGTERM" })));
}

#[test]
fn control_unanswered() {
    let finding = breaks("permission-allow", "error control-unanswered", "client", |edit| edit.remove(ANSWER));
    assert_eq!(finding["line"], Edit::of("permission-allow").line(ASK));
    breaks("permission-allow", "error control-unanswered", "client", |edit| edit.cut(ANSWER, EOF));
    breaks("permission-allow", "warning control-unanswered", "client", |edit| edit.stop_before(ANSWER));
    breaks("text", "error control-unanswered", "cli", |edit| edit.remove(r#""type":"control_response""#));
    is_legal(Edit::of("permission-allow").side("cli"));
}

#[test]
fn permission_shape() {
    let shape = |capture, change: &dyn Fn(Edit) -> Edit| breaks(capture, "error permission-shape", "client", change);
    shape("permission-allow", &|edit| edit.set(ANSWER, "/response/response/behavior", "yes"));
    shape("permission-deny", &|edit| edit.set(ANSWER, "/response/response/message", Value::Null));
    let bare = |edit: Edit| edit.set(ANSWER, "/response/response", json!({ "behavior": "allow" }));
    shape("permission-allow", &|edit| bare(edit).replace_all("2.1.358", "2.1.206"));
    is_legal(bare(Edit::of("permission-allow")).replace_all("2.1.358", "2.1.207"));
    shape("permission-allow", &|edit| edit.set(ANSWER, "/response/response/updatedInput", Value::Null));
}

#[test]
fn tool_unanswered() {
    let finding = breaks("permission-allow", "error tool-unanswered", "cli", |edit| edit.remove(TOOL_RESULT));
    let lost = Edit::of("permission-allow").remove(TOOL_RESULT);
    assert_eq!(
        (&finding["line"], &finding["related"]["line"]),
        (&lost.line(ASSISTANT).into(), &lost.line(RESULT).into())
    );
    let call = lost.record(ASSISTANT)["msg"].take();
    is_legal(lost.clone().set(RESULT, "/deferred_tool_use", json!({ "id": call["message"]["content"][0]["id"] })));
    is_legal(lost.clone().set(r#""content":[{"type":"text","text":"The list"#, "/supersedes", json!([call["uuid"]])));
    is_legal(lost.set(ASSISTANT, "/message/content/0/type", "server_tool_use"));
    is_legal(Edit::of("interrupt-permission").remove(TOOL_RESULT));
    let retry = said("cli", json!({ "type": "system", "subtype": "api_retry" }));
    is_legal(Edit::of("permission-allow").remove(TOOL_RESULT).insert_before("message_stop", &retry));
    breaks("permission-allow", "error tool-unanswered", "cli", |edit| {
        edit.insert_before(TOOL_RESULT, retry).remove(TOOL_RESULT)
    });
}

#[test]
fn tool_id_reused() {
    breaks("permission-allow", "error tool-id-reused", "cli", |edit| edit.repeat(ASSISTANT));
    breaks("permission-allow", "error tool-id-reused", "cli", |edit| edit.repeat(TOOL_RESULT));
}

#[test]
fn stream_order() {
    breaks("text", "error stream-order", "cli", |edit| edit.remove("content_block_start"));
    breaks("text", "error stream-order", "cli", |edit| edit.repeat("content_block_start"));
    breaks("thinking-omitted", "error stream-order", "cli", |edit| edit.repeat("content_block_start"));
    breaks("text", "error stream-order", "cli", |edit| edit.repeat("content_block_stop"));
    let finding = breaks("thinking-omitted", "error stream-order", "cli", |edit| edit.remove("message_start"));
    assert_eq!(finding["count"], 1);
    breaks("thinking-summarized", "error stream-order", "cli", |edit| edit.set("thinking_delta", "/event/index", 7));
    is_legal(Edit::of("text").replace_all(r#""index":0"#, r#""index":1"#));
    let subagents =
        said("cli", json!({ "type": "stream_event", "parent_tool_use_id": "x", "event": { "type": "message_start" } }));
    is_legal(Edit::of("text").insert_before("text_delta", subagents));
}

#[test]
fn delta_mismatch() {
    breaks("text", "error delta-mismatch", "cli", |edit| edit.repeat("text_delta"));
    breaks("thinking-summarized", "error delta-mismatch", "cli", |edit| edit.remove("thinking_delta"));
    is_legal(Edit::of("thinking-summarized").set(ASSISTANT, "/message/content/0/thinking", ""));
    is_legal(Edit::of("interrupt-streaming").remove("text_delta"));
    is_legal(Edit::of("permission-allow").remove("input_json_delta"));
}

#[test]
fn a_pair_split_between_deltas_is_no_mismatch() {
    let mut edit =
        Edit::of("text").set(ASSISTANT, "/message/content/0/text", "🌏").set("text_delta", "/event/delta/text", "HALF");
    edit.0.retain(|line| !line.contains("text_delta") || line.contains("HALF"));
    let low = edit.0[edit.find("HALF")].replace("HALF", r"\udf0f");
    assert_eq!(
        edit.insert_before(ASSISTANT, low).replace_all("HALF", r"\ud83c").findings(),
        ["warning lone-surrogate"]
    );
}

/// The response to `initialize` still says that `haiku` stands for Haiku.
pub fn with_subagent_on_sonnet(mut edit: Edit) -> Edit {
    for line in edit.0.iter_mut().filter(|line| !line.contains("control_response")) {
        *line = line.replace("claude-haiku-5-5", "claude-sonnet-5-6");
    }
    edit
}

#[test]
fn model_override_ignored() {
    let ignored = with_subagent_on_sonnet;
    let finding = breaks("agents-flag-resume", "error model-override-ignored", "cli", ignored);
    assert_eq!(finding["count"], 2);
    breaks("agent-file-full", "error model-override-ignored", "cli", ignored);
    breaks("agent-file-full", "error model-override-ignored", "cli", |edit| {
        ignored(edit).replace_all(r"\ndescription: ", r"\ndescription: [note] Use when: ")
    });
    let broken = || ignored(Edit::of("agents-flag-resume")).stop_before("--resume");
    is_legal(broken().replace_all(r#"\"haiku\""#, r#"\"inherit\""#));
    is_legal(broken().replace_all(r#"\"haiku\""#, r#"\"sonnet[1m]\""#));
    let asking = |model: &str| broken().replace_all(r#"\"haiku\""#, &format!(r#"\"{model}\""#));
    is_legal(asking("us.anthropic.claude-sonnet-5-6-20261001-v1:0"));
    is_legal(asking("claude-sonnet-5-6@20261001"));
    assert_eq!(asking("claude-sonnet-5-0").findings(), ["error model-override-ignored"]);
    is_legal(broken().set(ASSISTANT, "/message/content/0/input/model", "sonnet"));
    is_legal(broken().insert_before(RESULT, said("cli", json!({ "type": "system", "subtype": "model_fallback" }))));
}

#[test]
fn start_failed() {
    let refuse = |edit: Edit| {
        edit.cut(r#""type":"control_response""#, EOF)
            .insert_before(EOF, json!({ "from": "stderr", "text": "no such flag" }))
    };
    assert_eq!(breaks("text", "error start-failed", "cli", refuse)["message"], "the CLI did not start: no such flag");
    for capture in ["resume-missing", "unknown-flag", "settings-missing", "agents-flag-broken-json"] {
        let report = Edit::of(capture).report();
        assert_eq!(crate::edit::findings_of(&report), ["error start-failed"]);
        assert_eq!(report["findings"][0]["side"], "client", "{capture}");
    }
    let version = [
        json!({ "conform": 1, "argv": ["claude", "--version"] }),
        json!({ "from": "cli", "text": "2.1.358" }),
        json!({ "from": "cli", "exit": 0 }),
    ];
    is_legal(Edit(version.iter().map(Value::to_string).collect()));
}

#[test]
fn thinking_display_ignored() {
    breaks("thinking-summarized", "warning thinking-display-ignored", "cli", |mut edit| {
        edit.0.retain(|line| !line.contains("thinking_delta"));
        let edit = edit.replace_all(r#""thinking_display":"summarized""#, r#""thinking_display":"omitted""#);
        edit.set(ASSISTANT, "/message/content/0/thinking", "")
    });
}

#[test]
fn compacting_unclosed() {
    breaks("compact-failed", "warning compacting-unclosed", "cli", |edit| edit.remove("compact_result"));
    is_legal(Edit::of("compact-manual").remove("compact_result"));
}

#[test]
fn stream_unclosed() {
    breaks("text", "warning stream-unclosed", "cli", |edit| edit.remove("message_stop"));
    breaks("permission-allow", "warning stream-unclosed", "cli", |edit| edit.remove("message_stop"));
    is_legal(Edit::of("text").remove("message_stop").replace_all("2.1.358", "2.1.289"));
}

#[test]
fn result_contradiction() {
    breaks("max-turns", "warning result-contradiction", "cli", |edit| edit.set(RESULT, "/is_error", false));
}

#[test]
fn session_id_changed() {
    let other = "00000000-0000-4000-8000-000000000000";
    let finding = breaks("text", "warning session-id-changed", "cli", |edit| edit.set(ASSISTANT, "/session_id", other));
    assert_eq!(finding["count"], 1);
    let resume = |edit: Edit, flags: &[&str]| edit.change("--resume", |header| header["argv"] = json!(flags));
    breaks("resume", "warning session-id-changed", "cli", |edit| resume(edit, &["--resume", other]));
    is_legal(resume(Edit::of("resume"), &["--resume", other, "--fork-session"]));
    is_legal(Edit::of("slash-commands").remove("conversation_reset"));
    is_legal(Edit::of("slash-commands").remove("conversation_reset").side("cli"));
}

#[test]
fn orphans() {
    let orphan = said(
        "cli",
        json!({ "type": "user", "message": { "content": [{ "type": "tool_result", "tool_use_id": "x" }] } }),
    );
    breaks("permission-allow", "warning tool-orphan", "cli", |edit| edit.insert_before(RESULT, &orphan));
    is_legal(Edit::of("resume").insert_before("Lima", orphan));
    breaks("server-tools", "warning tool-orphan", "cli", |edit| edit.remove(ASSISTANT));
    breaks("permission-allow", "error control-orphan", "client", |edit| edit.repeat(ANSWER));
    let cancelled = Edit::of("interrupt-permission");
    let id = cancelled.record(ASK)["msg"]["request_id"].take();
    let late =
        said("client", json!({ "type": "control_response", "response": { "subtype": "success", "request_id": id } }));
    is_legal(cancelled.insert_before(RESULT, late));
}

#[test]
fn duplicate_uuid() {
    breaks("text", "warning duplicate-uuid", "cli", |edit| edit.repeat(INIT));
    is_legal(Edit::of("replay-user-messages").repeat("isReplay"));
    let edit = Edit::of("text");
    let again = edit.clone().set(ASSISTANT, "/isReplay", true).record(ASSISTANT);
    is_legal(edit.insert_before(EOF, again));
}

#[test]
fn interrupt_ignored() {
    breaks("interrupt-streaming", "warning interrupt-ignored", "cli", |mut edit| {
        // Without the end of the first turn and the start of the second, the two are one.
        edit.0.drain(edit.find("[Request interrupted")..=edit.find("Can you hear") + 1);
        edit.set(RESULT, "/result_index", 0)
    });
}

#[test]
fn stdin_closed_early() {
    breaks("permission-allow", "error stdin-closed-early", "client", |edit| {
        let eof = edit.record(EOF);
        edit.remove(EOF).insert_before(ANSWER, eof).remove(ANSWER)
    });
    let edit = Edit::of("text");
    let eof = edit.record(EOF);
    is_legal(edit.remove(EOF).insert_before(INIT, eof));
    assert_eq!(Edit::of("stdin-closed-early").remove(ASK).findings(), ["error stdin-closed-early"]);
}

#[test]
fn stall() {
    breaks("text", "warning stall", "cli", |edit| edit.delay(ASSISTANT, 10));
    is_legal(Edit::of("text").delay(ASSISTANT, 9).delay(EOF, 60));
    is_legal(Edit::of("permission-allow").delay(ANSWER, 60));
    let announced = || Edit::of("api-retry").set("api_retry", "/retry_delay_ms", 120 * 60_000);
    is_legal(announced().delay("message_start", 125));
    assert_eq!(announced().delay("message_start", 131).findings(), ["warning stall"]);
    let alive = json!({ "t": 300_000, "from": "client", "msg": { "type": "keep_alive" } });
    breaks("text", "warning stall", "cli", |edit| edit.delay(ASSISTANT, 10).insert_before(ASSISTANT, alive));
}

#[test]
fn lone_surrogate() {
    breaks("text", "warning lone-surrogate", "cli", |edit| {
        edit.set(RESULT, "/result", "HALF").replace_all("HALF", r"\ud83d")
    });
    is_legal(Edit::of("text").set(RESULT, "/result", "PAIR").replace_all("PAIR", r"\ud83c\udf0f \\ud83d"));
}

#[test]
fn unknown_kinds_are_not_dropped() {
    let new = |edit: Edit, message| edit.insert_before(RESULT, said("cli", message));
    let named = |name: &str, change: &dyn Fn(Edit) -> Edit| {
        let message = breaks("text", "error nothing-dropped", "cli", change)["message"].take();
        assert!(message.as_str().unwrap().contains(&format!("`{name}`")), "{message}");
        change(Edit::of("text")).run(&["show"]).says(&format!("✗ Unknown message: {name}"));
    };
    named("new", &|edit| new(edit, json!({ "type": "new" })));
    named("system/new", &|edit| new(edit, json!({ "type": "system", "subtype": "new" })));
    named("stream_event/new", &|edit| new(edit, json!({ "type": "stream_event", "event": { "type": "new" } })));
    named("delta/new", &|edit| edit.set("text_delta", "/event/delta/type", "new"));
    named("block/new", &|edit| edit.set(ASSISTANT, "/message/content/0/type", "new"));
    named("control_request/new", &|edit| {
        let request = json!({ "type": "control_request", "request_id": "x", "request": { "subtype": "new" } });
        new(new(edit, request), json!({ "type": "control_cancel_request", "request_id": "x" }))
    });
}
