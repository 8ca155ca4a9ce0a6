//! `conform show`, and through it the session model.

use serde_json::{Value, json};

use crate::edit::{ASSISTANT, EOF, Edit, RESULT, said};

fn shown(edit: &Edit, args: &[&str]) -> String {
    edit.run(&[&["show"], args].concat()).exits(0).stdout
}

fn json_of(edit: &Edit) -> Value {
    edit.run(&["show", "--format", "json"]).exits(0).json()
}

fn blocks(edit: &Edit, kind: &str) -> Vec<Value> {
    json_of(edit)["blocks"].as_array().unwrap().iter().filter(|block| block["kind"] == kind).cloned().collect()
}

#[test]
fn a_cli_that_prints_text_has_died_only_if_its_status_says_so() {
    for (status, state) in [(0, "ready"), (1, "errored")] {
        let lines = [
            json!({"conform": 1, "argv": ["claude", "-p", "Hi."]}),
            json!({"t": 1, "from": "cli", "text": "Hello."}),
            json!({"t": 2, "from": "cli", "exit": status}),
        ];
        assert_eq!(json_of(&Edit(lines.iter().map(Value::to_string).collect()))["state"], state);
    }
}

#[test]
fn thinking_has_three_forms_in_two_languages() {
    let omitted = Edit::of("thinking-omitted");
    let deltas =
        omitted.messages().into_iter().filter_map(|(_, line)| line["event"]["delta"]["estimated_tokens"].as_u64());
    let count: u64 = deltas.sum();
    let mut uncounted = omitted.clone();
    uncounted.0.retain(|line| !line.contains(r#""subtype":"thinking_tokens""#));
    let streaming = omitted.clone().stop_before(ASSISTANT);
    let no_estimate = uncounted.clone().replace_all("estimated_tokens", "other");
    for (edit, english, japanese) in [
        (&omitted, format!("✻ Thought ({count} tokens)\n"), format!("✻ 思考済み ({count}トークン)\n")),
        (&uncounted, format!("✻ Thought ({count} tokens)\n"), format!("✻ 思考済み ({count}トークン)\n")),
        (&streaming, format!("✻ Thinking… ({count} tokens)\n"), format!("✻ 思考中… ({count}トークン)\n")),
        (&no_estimate, "✻ Thought\n".into(), "✻ 思考済み\n".into()),
        (&Edit::of("thinking-summarized"), "▾ Thought (".into(), "▾ 思考済み (".into()),
        (
            &Edit::of("subagent-text"),
            "    ✻ Some thinking was redacted for safety.\n".into(),
            "    ✻ 一部の思考は安全のため非表示です。\n".into(),
        ),
    ] {
        edit.run(&["show"]).says(&english);
        edit.run(&["show", "--lang", "ja"]).says(&japanese);
        assert!(!shown(edit, &["--hide-thinking"]).contains(['✻', '▾']));
    }
}

#[test]
fn streamed_thinking_stays_when_the_final_block_is_empty() {
    let summarized = Edit::of("thinking-summarized");
    let emptied = summarized.clone().set(ASSISTANT, "/message/content/0/thinking", "");
    assert_eq!(shown(&emptied, &[]), shown(&summarized, &[]));
    let rewritten = summarized.set(ASSISTANT, "/message/content/0/thinking", "The final word.");
    assert_eq!(blocks(&rewritten, "thinking")[0]["text"], "The final word.");
}

#[test]
fn leftover_thinking_goes_to_the_empty_block_and_never_to_a_redacted_one() {
    let event = |event| said("cli", json!({ "type": "stream_event", "event": event }));
    let edit = Edit::of("thinking-redacted")
        .set(ASSISTANT, "/message/content/0/thinking", "")
        .insert_before("message_delta", event(json!({ "type": "content_block_start", "index": 9, "content_block": { "type": "thinking", "thinking": "Left over." } })));
    let thinking = blocks(&edit, "thinking");
    assert!(thinking[0]["text"].as_str().unwrap().ends_with("\n\nLeft over."));
    assert_eq!((thinking.len(), &thinking[1]["text"], &thinking[1]["redacted"]), (2, &json!(""), &json!(true)));
    assert_eq!(edit.findings(), ["warning stream-unclosed", "error line-lost"]);
}

#[test]
fn the_state_follows_the_turn() {
    let state = |edit: Edit| json_of(&edit)["state"].take();
    let before = |line| state(Edit::of("permission-allow").stop_before(line));
    assert_eq!(before("control_response"), "starting");
    assert_eq!(before(r#""type":"user""#), "ready");
    assert_eq!(before(ASSISTANT), "streaming");
    assert_eq!(before("can_use_tool"), "tool-running");
    assert_eq!(before(r#""behavior""#), "waiting-permission");
    assert_eq!(before(EOF), "ready");
    assert_eq!(state(Edit::of("killed-streaming").remove(r#""from":"client","signal""#)), "errored");
    assert_eq!(state(Edit::of("unknown-flag")), "errored");
    assert_eq!(state(Edit::of("text").delay(EOF, 10).remove(RESULT).stop_before(r#""exit""#)), "ready");
}

#[test]
fn the_status_line_says_compacting_only_while_busy() {
    let compacting = Edit::of("compact-manual").stop_before("compact_result");
    assert!(shown(&compacting, &[]).ends_with("· Compacting context…\n… [Compacting context…]\n"));
    assert!(shown(&compacting, &["--lang", "ja"]).ends_with("… [コンテキスト圧縮中…]\n"));
    let mut asking = compacting;
    asking.0.push(Edit::of("permission-allow").record("can_use_tool").to_string());
    let json = json_of(&asking);
    assert_eq!((&json["compacting"], &json["status_line"]), (&json!(true), &json!("Waiting for permission")));
}

#[test]
fn only_the_whole_command_turns_compacting_on() {
    for (prompt, is_on) in
        [("/compact", true), ("/compact briefly", true), ("/compactor", false), ("try /compact", false)]
    {
        let edit =
            Edit::of("text").set(r#""type":"user""#, "/message/content", prompt).stop_before(r#""subtype":"init""#);
        assert_eq!(json_of(&edit)["compacting"], is_on, "{prompt}");
    }
}

#[test]
fn an_echoed_prompt_shows_once() {
    let echoed = Edit::of("replay-user-messages");
    assert_eq!((blocks(&echoed, "prompt").len(), blocks(&echoed.side("cli"), "prompt").len()), (1, 1));
}

#[test]
fn a_superseded_line_goes_and_an_open_call_is_unfinished() {
    let edit = Edit::of("permission-allow").remove(r#""type":"tool_result""#);
    assert!(shown(&edit, &[]).contains("⎿ (unfinished)"));
    let uuid = edit.record(ASSISTANT)["msg"]["uuid"].take();
    let edit = edit.set(r#""content":[{"type":"text","text":"The list"#, "/supersedes", json!([uuid]));
    assert_eq!(blocks(&edit, "tool").len(), 0);
}

#[test]
fn models_come_from_the_wire() {
    let json = json_of(&Edit::of("set-model"));
    assert!(
        json["model"].as_str().unwrap().contains("haiku")
            && json["models"].as_array().unwrap().contains(&json!("sonnet"))
    );
    assert!(blocks(&Edit::of("agents-flag-resume"), "tool")[0]["call"]["model"].as_str().unwrap().contains("haiku"));
}
