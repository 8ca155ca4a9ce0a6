//! The CLI's on-disk history, which reads as the conversation that it stands for.

use serde_json::{Value, json};

use crate::edit::{Edit, folder_with};
use crate::support::run;

/// Each line is the child of the one before it, unless it names its own parent.
fn history(lines: impl IntoIterator<Item = Value>) -> Edit {
    let chained = lines.into_iter().enumerate().map(|(at, mut line)| {
        let fields = line.as_object_mut().unwrap();
        fields.entry("parentUuid").or_insert(json!(at.checked_sub(1).map(|parent| parent.to_string())));
        fields.extend([("uuid".into(), at.to_string().into()), ("sessionId".into(), "s".into())]);
        line.to_string()
    });
    Edit(chained.collect())
}

fn user(content: impl Into<Value>) -> Value {
    json!({ "type": "user", "message": { "role": "user", "content": content.into() } })
}

fn reply(text: &str) -> Value {
    json!({ "type": "assistant", "message": { "id": text, "content": [{ "type": "text", "text": text }] } })
}

fn with(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

#[track_caller]
fn shown(history: &Edit) -> String {
    assert_eq!((history.report()["form"].take(), history.findings()), (json!("history"), vec![]));
    history.run(&["show"]).exits(0).stdout
}

#[test]
fn a_rewound_turn_is_left_out() {
    let start = [user("Norway?"), reply("Oslo."), user("Peru?"), reply("Lima.")];
    let to_second =
        history(start.clone().into_iter().chain([with(user("Ghana?"), "parentUuid", "1"), reply("Accra.")]));
    assert_eq!(shown(&to_second), "> Norway?\n● Oslo.\n\n> Ghana?\n● Accra.\n");
    let to_first = history(start.into_iter().chain([with(user("Ghana?"), "parentUuid", Value::Null), reply("Accra.")]));
    assert_eq!(shown(&to_first), "> Ghana?\n● Accra.\n");
}

#[test]
fn a_subagents_lines_stand_under_its_call() {
    let call =
        json!({ "type": "tool_use", "id": "toolu_1", "name": "Task", "input": { "prompt": "Count the boats." } });
    let of_subagent = |line| with(line, "isSidechain", true);
    let lines = history([
        user("Look at the harbour."),
        json!({ "type": "assistant", "message": { "id": "m", "content": [call] } }),
        with(of_subagent(user("Count the boats.")), "parentUuid", Value::Null),
        of_subagent(reply("Seven.")),
        with(user(json!([{ "type": "tool_result", "tool_use_id": "toolu_1", "content": "7" }])), "parentUuid", "1"),
    ]);
    assert_eq!(
        shown(&lines),
        "> Look at the harbour.\n⚙ Task {\"prompt\":\"Count the boats.\"}\n    · Count the boats.\n    ● Seven.\n    ⎿ 7\n"
    );
}

#[test]
fn a_prompt_typed_in_mid_turn_and_a_commands_output_are_shown() {
    let queued = |prompt: &str, mode: &str| json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": prompt, "commandMode": mode } });
    let output = "<local-command-stdout>Nothing so far.</local-command-stdout>";
    let lines = history([
        user("Norway?"),
        queued("And Peru?", "prompt"),
        queued("A task has ended.", "task-notification"),
        reply("Oslo and Lima."),
        user("<command-name>/usage</command-name>"),
        json!({ "type": "system", "subtype": "local_command", "content": output }),
    ]);
    assert_eq!(
        shown(&lines),
        "> Norway?\n\n> And Peru?\n· A task has ended.\n● Oslo and Lima.\n\n> /usage\n· Nothing so far.\n"
    );
}

#[test]
fn a_command_that_was_written_down_twice_shows_once() {
    let lines =
        history([user("Norway?"), reply("Oslo."), user("/compact"), user("<command-name>/compact</command-name>")]);
    assert_eq!(shown(&lines).matches("> /compact").count(), 1);
}

#[test]
fn a_projects_folder_is_read_without_the_files_that_the_cli_keeps_beside_histories() {
    let text = history([user("Norway?"), reply("Oslo.")]).text();
    let folder = folder_with(&[
        ("s.jsonl", text.as_bytes()),
        ("s/subagents/agent-1.jsonl", text.as_bytes()),
        ("s/subagents/agent-1.meta.json", br#"{"agentType":"general-purpose"}"#),
        ("s/tool-results/toolu_1.json", b"[1]"),
        ("sessions-index.json", br#"{"entries":[]}"#),
    ]);
    run(folder.path(), ["replay", "."]).exits(0).says("ok: 2 captures,");
}

#[test]
fn a_line_that_stands_above_its_parent_comes_after_it() {
    let call = json!({ "type": "tool_use", "id": "toolu_1", "name": "Read", "input": {} });
    let ordered = history([
        user("Norway?"),
        json!({ "type": "assistant", "message": { "id": "m", "content": [call] } }),
        user(json!([{ "type": "tool_result", "tool_use_id": "toolu_1", "content": "Oslo" }])),
        reply("Oslo."),
        user("Peru?"),
        reply("Lima."),
    ]);
    let expected = "> Norway?\n⚙ Read {}\n    ⎿ Oslo\n● Oslo.\n\n> Peru?\n● Lima.\n";
    for seed in 0..12 {
        let mut shuffled = ordered.clone();
        fastrand::Rng::with_seed(seed).shuffle(&mut shuffled.0);
        assert_eq!(shown(&shuffled), expected, "{}", shuffled.text());
    }
    let logged = Edit(ordered.0.iter().rev().map(|line| format!(r#"{{"body":{{"data":{line}}}}}"#)).collect());
    assert_eq!(shown(&logged), expected);
}

#[test]
fn lines_whose_parents_form_a_ring_are_still_shown() {
    assert_eq!(shown(&history([with(user("Norway?"), "parentUuid", "1"), reply("Oslo.")])), "> Norway?\n● Oslo.\n");
}

#[test]
fn a_failed_call_of_the_api_is_shown_with_its_reason() {
    for (error, reason) in [
        (
            json!({ "status": 429, "error": { "error": { "type": "rate_limit_error", "message": "Slow down." } } }),
            ": Slow down.",
        ),
        (json!({ "cause": { "code": "ECONNRESET" } }), ": ECONNRESET"),
        (json!({ "status": 503 }), ": 503"),
        (json!({}), ""),
    ] {
        let lines = history([user("Norway?"), json!({ "type": "system", "subtype": "api_error", "error": error })]);
        assert_eq!(shown(&lines), format!("> Norway?\n· Retrying after an API error{reason}\n"));
    }
}

#[test]
fn colour_codes_and_tags_are_left_out_as_they_were_on_the_screen() {
    let note = "<task-notification>\n<task-id>b1</task-id>\n<summary>Agent \"A &amp; B\" finished</summary>\n\
        <result><summary>Seven</summary></result></task-notification>\nRead the output file.";
    let queued = json!({ "type": "queued_command", "prompt": note, "commandMode": "task-notification" });
    let lines = history([
        user("<command-name>/model</command-name>"),
        user("<local-command-stdout>Set to \u{1b}[1mOpus\u{1b}[22m, not \\u001b[1m</local-command-stdout>"),
        user(note),
        json!({ "type": "attachment", "attachment": queued }),
        user(note.replace("task-notification", "agent-notification")),
        json!({ "type": "system", "content": "See \u{1b}]8;;file:///a\u{1b}\\a\u{1b}]8;;\u{7}\u{1b}(B\u{1b}[m." }),
        user("<bash-input>ls</bash-input>"),
        user("<bash-stdout>\u{1b}[34mdock\u{1b}[0m</bash-stdout><bash-stderr></bash-stderr>"),
    ]);
    let ended = "· Agent \"A & B\" finished\n";
    assert_eq!(
        shown(&lines),
        format!("> /model\n· Set to Opus, not \\u001b[1m\n{ended}{ended}{ended}· See a.\n\n> ! ls\n· dock\n")
    );
}

#[test]
fn an_error_of_the_api_is_not_the_models_text() {
    for (key, value) in [("isApiErrorMessage", json!(true)), ("error", json!("server_error"))] {
        let error = with(reply("API Error: 529 Overloaded"), key, value);
        assert_eq!(shown(&history([user("Norway?"), error])), "> Norway?\n✗ Error: API Error: 529 Overloaded\n");
    }
}

#[test]
fn a_subagents_own_file_has_one_heading() {
    let long = "Boat. ".repeat(500_000);
    let retry = json!({ "type": "system", "subtype": "api_error" });
    let lines = [user("Count the boats."), reply(&long), retry, user("Go on."), reply("Seven.")];
    let transcript = shown(&history(lines.map(|line| with(line, "isSidechain", true))));
    assert!(transcript.starts_with("· A subagent goes on\n    · Count the boats.\n"));
    assert!(transcript.ends_with("Boat.\n    · Retrying after an API error\n    · Go on.\n    ● Seven.\n"));
}
