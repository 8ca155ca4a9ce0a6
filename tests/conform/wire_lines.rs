//! Lines of the CLI's that are lost, doubled or hollow, and ids that are wrong.

use serde_json::{Value, json};

use crate::edit::{ASSISTANT, EOF, Edit, RESULT, said};
use crate::wire_rules::{ASK, INIT, breaks, is_legal};

/// The line comes again, under a uuid of its own.
fn doubled(edit: Edit, line: &str) -> Edit {
    edit.repeat(line).set(line, "/uuid", "00000000-0000-4000-8000-000000000000")
}

#[test]
fn line_lost() {
    for (capture, line, message) in [
        ("text", INIT, "a turn has no `system/init`"),
        ("api-error", INIT, "a turn has no `system/init`"),
        ("text", ASSISTANT, "a streamed block never got its `assistant` line"),
        ("thinking-omitted", ASSISTANT, "a streamed block never got its `assistant` line"),
        ("max-tokens", ASSISTANT, "a streamed block never got its `assistant` line"),
        ("api-error", ASSISTANT, "the API's error never came as an `assistant` line"),
        ("compact-manual", RESULT, "a turn never got its `result`"),
        ("hook-blocks", RESULT, "a `result` was lost"),
    ] {
        assert_eq!(breaks(capture, "error line-lost", "cli", |edit| edit.remove(line))["message"], message);
    }
    breaks("text", "error line-lost", "cli", |edit| edit.cut("message_start", RESULT));
    is_legal(Edit::of("text").remove(INIT).remove(ASSISTANT).side("cli"));
}

#[test]
fn line_doubled() {
    for line in [INIT, ASSISTANT, "message_stop", RESULT] {
        breaks("compact-manual", "warning line-doubled", "cli", |edit| doubled(edit, line));
    }
    is_legal(doubled(Edit::of("subagent-background"), r#""text":"I counted seven.""#));
    is_legal(doubled(Edit::of("text-no-partials"), ASSISTANT));
    breaks("text", "warning duplicate-uuid", "cli", |edit| edit.repeat(RESULT));
}

#[test]
fn a_stream_event_that_is_lost_or_late_is_one_fault() {
    breaks("text", "warning stream-unclosed", "cli", |edit| edit.remove("content_block_stop"));
    breaks("text", "warning stream-unclosed", "cli", |edit| {
        let stop = edit.record("message_stop");
        edit.remove("message_stop").insert_before(EOF, stop)
    });
    breaks("permission-allow", "error stream-order", "cli", |mut edit| {
        let last = edit.0.iter().rposition(|line| line.contains("message_start")).unwrap();
        edit.0.swap(last, last + 1);
        edit
    });
}

#[test]
fn hollow_success() {
    let hollow = |capture, words: &str, change: &dyn Fn(Edit) -> Edit| {
        let level = if words.contains("structured") || words.contains("nothing") { "warning" } else { "error" };
        let finding = breaks(capture, &format!("{level} hollow-success"), "cli", change);
        assert!(finding["message"].as_str().unwrap().contains(words), "{finding}");
    };
    hollow("permission-allow", "still using tools", &|edit| edit.set(RESULT, "/stop_reason", "tool_use"));
    hollow("structured-output", "`structured_output`", &|edit| {
        edit.set(RESULT, "/structured_output", Value::Null).set(RESULT, "/stop_reason", "end_turn")
    });
    hollow("text", "said nothing", &|edit| edit.cut("message_start", RESULT).set(RESULT, "/result", ""));
    hollow("text", "said nothing", &|edit| {
        edit.cut("message_start", RESULT).set(RESULT, "/result", "").set(RESULT, "/stop_reason", Value::Null)
    });
    hollow("text", "an API error", &|edit| edit.set(ASSISTANT, "/error", "server_error"));
}

#[test]
fn request_id_reused() {
    breaks("permission-parallel", "error request-id-reused", "cli", |edit| {
        let asks = edit.messages().into_iter().filter(|(_, message)| message["request"]["subtype"] == "can_use_tool");
        let ids: Vec<String> = asks.map(|(_, ask)| ask["request_id"].as_str().unwrap().into()).collect();
        edit.replace_all(&ids[1], &ids[0])
    });
    breaks("text", "error request-id-reused", "client", |edit| edit.repeat("initialize"));
    is_legal(Edit::of("set-model").replace_all("req_2", "req_1"));
}

#[test]
fn unknown_id() {
    let unknown = |capture, change: &dyn Fn(Edit) -> Edit| breaks(capture, "warning unknown-id", "cli", change);
    unknown("subagent", &|edit| edit.set(r#""parent_tool_use_id":"toolu"#, "/parent_tool_use_id", "toolu_x"));
    unknown("permission-allow", &|edit| edit.set(ASK, "/request/tool_use_id", "toolu_x"));
    unknown("subagent", &|edit| edit.set("task_notification", "/task_id", "x"));
    unknown("subagent", &|edit| edit.set("task_started", "/tool_use_id", "toolu_x"));
    let cancel = said("cli", json!({ "type": "control_cancel_request", "request_id": "x" }));
    unknown("permission-allow", &|edit| edit.insert_before(RESULT, &cancel));
}

#[test]
fn an_interrupt_before_init_must_stop_the_turn() {
    let interrupted = |answer: Value| {
        let request = json!({ "type": "control_request", "request_id": "x", "request": { "subtype": "interrupt" } });
        let response = json!({ "subtype": "success", "request_id": "x", "response": answer });
        Edit::of("text")
            .insert_before(INIT, said("client", request))
            .insert_before(INIT, said("cli", json!({ "type": "control_response", "response": response })))
    };
    assert_eq!(interrupted(json!({ "still_queued": [] })).findings(), ["warning interrupt-ignored"]);
    is_legal(interrupted(json!({ "still_queued": ["a"] })));
}

#[test]
fn a_record_from_an_unknown_sender_is_named() {
    let finding = breaks("text", "warning invalid-line", "recorder", |edit| {
        edit.change(ASSISTANT, |record| record["from"] = "CLI".into())
    });
    assert_eq!(finding["message"], "a record from `CLI` was skipped");
}

#[test]
fn a_message_may_have_many_more_blocks_open_than_the_api_sends() {
    let text = Edit::of("text").side("cli");
    let (start, whole) = (text.record("content_block_start"), text.record(ASSISTANT));
    let mut lines = text.clone().stop_before("content_block_start");
    for index in 0..500 {
        let mut start = start.clone();
        (start["event"]["index"], start["event"]["content_block"]["text"]) =
            (index.into(), format!("<{index}>").into());
        lines.0.push(start.to_string());
    }
    for index in (0..250).chain((250..500).rev()) {
        let mut whole = whole.clone();
        (whole["uuid"], whole["message"]["content"][0]["text"]) =
            (format!("{index}").into(), format!("<{index}>").into());
        lines.0.push(whole.to_string());
    }
    lines.0.extend(text.0.iter().skip(text.find("message_delta")).cloned());
    assert_eq!(lines.run(&["show"]).stdout.matches("● <").count(), 500);
    is_legal(lines);
}
