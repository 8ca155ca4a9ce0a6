//! Real sessions that look like faults. Each passes, and fails once the reason for it is taken away.

use serde_json::json;

use crate::edit::{ASSISTANT, EOF, Edit, RESULT, said};
use crate::wire_rules::{breaks, is_legal, with_subagent_on_sonnet};

fn without(mut edit: Edit, text: &str) -> Edit {
    edit.find(text);
    edit.0.retain(|line| !line.contains(text));
    edit
}

fn rows(edit: &Edit, start: &str) -> usize {
    edit.run(&["show"]).exits(0).stdout.lines().filter(|row| row.starts_with(start)).count()
}

#[test]
fn a_prompt_that_never_runs_needs_no_result() {
    let withdrawn = Edit::of("prompt-withdrawn");
    is_legal(withdrawn.clone());
    let receipt_only = without(withdrawn, "command_lifecycle");
    is_legal(receipt_only.clone());
    let unexplained = receipt_only.set("still_queued", "/response/response/cancelled", json!([]));
    assert_eq!(unexplained.findings(), ["error missing-result"]);

    breaks("prompt-lifecycle", "error missing-result", "cli", |mut edit| {
        let again = edit.0.iter().rposition(|line| line.contains("capital of Norway")).unwrap();
        edit.0[again] = edit.0[again].replace("11111111-", "33333333-");
        edit
    });
}

#[test]
fn a_hook_may_replace_the_streamed_text() {
    is_legal(Edit::of("hook-display"));
    is_legal(Edit::of("hook-display").side("cli"));
    let unhooked = Edit::of("hook-display").replace_all("MessageDisplay", "Notification");
    assert_eq!(unhooked.replace_all("displayContent", "additionalContext").findings(), ["error delta-mismatch"]);
}

#[test]
fn a_subagent_may_run_on_another_model_for_a_reason_that_the_capture_shows() {
    for capture in ["subagent-alias-remapped", "subagent-fallback", "subagent-model-variable"] {
        is_legal(Edit::of(capture));
    }
    let on_sonnet = || with_subagent_on_sonnet(Edit::of("agents-flag-resume")).stop_before("--resume");
    let with_env = |env: serde_json::Value| on_sonnet().change("conform", |header| header["env"] = env);
    let variable = || with_env(json!({ "CLAUDE_CODE_SUBAGENT_MODEL": "sonnet" }));
    is_legal(variable().replace_all("2.1.358", "2.1.250"));
    assert_eq!(variable().findings(), ["error model-override-ignored"]);
    is_legal(with_env(json!({ "CLAUDE_CODE_SUBAGENT_MODEL": "sonnet", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1" })));
    is_legal(on_sonnet().replace_all("claude-haiku-5-5", "claude-sonnet-5-6"));
    is_legal(
        with_env(json!({ "ANTHROPIC_DEFAULT_HAIKU_MODEL": "claude-sonnet-5-6" })).replace_all("resolvedModel", "x"),
    );
    let hook = json!({ "type": "system", "subtype": "hook_response", "output": r#"{"updatedInput":{}}"# });
    is_legal(on_sonnet().insert_before("task_started", said("cli", hook)));
    let help = on_sonnet().run(&["replay"]).exits(1);
    help.says("ANTHROPIC_DEFAULT_HAIKU_MODEL").says("fallback").says("hook").says("CLAUDE_CODE_SUBAGENT_MODEL");
}

#[test]
fn a_change_of_mode_does_not_end_compaction() {
    let capture = Edit::of("compact-mode-change");
    assert_eq!((rows(&capture, "· Compacting finished"), rows(&capture, "✗ Compacting failed")), (0, 1));
    breaks("compact-mode-change", "warning compacting-unclosed", "cli", |edit| edit.remove("compact_result"));
}

#[test]
fn a_composed_prompt_is_no_command() {
    assert_eq!(rows(&Edit::of("prompt-composed"), "· Compacting"), 0);
    assert_ne!(rows(&Edit::of("prompt-composed").set("client_composed", "/client_composed", false), "· Compacting"), 0);
}

#[test]
fn a_line_that_comes_again_after_compaction_shows_once() {
    assert_eq!(rows(&Edit::of("compact-resends"), "● Estimated cost"), 1);
    breaks("compact-resends", "warning duplicate-uuid", "cli", |edit| edit.remove("compact_boundary"));
}

#[test]
fn thinking_may_be_empty_if_the_api_was_asked_for_a_summary() {
    is_legal(Edit::of("thinking-summary-empty"));
    is_legal(without(Edit::of("thinking-summary-empty"), r#""from":"api""#));
}

#[test]
fn a_hook_may_end_a_turn_in_the_middle_of_its_work() {
    is_legal(Edit::of("hook-stops-turn"));
    let unexplained = Edit::of("hook-stops-turn").set(RESULT, "/terminal_reason", "completed");
    assert_eq!(unexplained.findings(), ["error hollow-success"]);
}

#[test]
fn the_error_of_a_tool_that_the_api_runs_is_shown() {
    Edit::of("server-tools").run(&["show"]).says("url_not_accessible");
}

#[test]
fn a_request_that_only_the_official_sdk_handles_is_known() {
    let request = json!({ "type": "control_request", "request_id": "x", "request": { "subtype": "ui_view" } });
    let response = json!({ "type": "control_response", "response": { "subtype": "success", "request_id": "x" } });
    is_legal(
        Edit::of("text").insert_before(ASSISTANT, said("cli", request)).insert_before(EOF, said("client", response)),
    );
}

#[test]
fn hundreds_of_blocks_may_be_open_at_once() {
    let event = |event| serde_json::json!({"type": "stream_event", "event": event});
    let text = |at: usize| serde_json::json!({"type": "text", "text": format!("Wave {}.", at % 37)});
    let mut lines = vec![event(serde_json::json!({"type": "message_start", "message": {"id": "m", "content": []}}))];
    let empty = serde_json::json!({"type": "text", "text": ""});
    lines.extend(
        (0..300)
            .map(|at| event(serde_json::json!({"type": "content_block_start", "index": at, "content_block": empty}))),
    );
    for at in 0..300 {
        let delta = serde_json::json!({"type": "text_delta", "text": text(at)["text"]});
        lines.push(event(serde_json::json!({"type": "content_block_delta", "index": at, "delta": delta})));
        lines.push(serde_json::json!({"type": "assistant", "message": {"id": "m", "content": [text(at)]}}));
        lines.push(event(serde_json::json!({"type": "content_block_stop", "index": at})));
    }
    lines.push(event(serde_json::json!({"type": "message_stop"})));
    lines.push(
        serde_json::json!({"type": "result", "subtype": "success", "is_error": false, "result": text(299)["text"]}),
    );
    let desk = crate::desk::Desk::with(lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    desk.run("replay in.jsonl --strict").exits(0);
}
