//! Logs as people keep them: messages after a prefix, indented, among other text, or deep inside other JSON.

use serde_json::{Value, json};

use crate::edit::{Edit, RESULT};
use crate::forms::reads_like;
use crate::scrub_shapes::fake;

const STAMP: &str = "2026-01-05T10:00:01.000Z";

type Logger = fn(&Value) -> String;

fn on_each_line(prefix: &str, text: String) -> String {
    text.lines().map(|line| format!("{prefix}{line}")).collect::<Vec<_>>().join("\n")
}

const PREFIXES: [Logger; 18] = [
    |message| format!("[{STAMP}] [INFO] {message}"),
    |message| format!("[{STAMP}] [INFO] {message:#}"),
    |message| on_each_line(&format!("[{STAMP}] [INFO] "), format!("{message:#}")),
    |message| on_each_line(&format!("build\tRun the agent\t{STAMP} "), format!("Got: {message:#}")),
    |message| on_each_line(&format!("{STAMP} "), format!("{message:#}")),
    |message| format!("{STAMP} {message}"),
    |message| format!("{message:#}"),
    |message| format!("\u{1b}[32m INFO\u{1b}[0m run{{id=1}}: {message} took=3ms"),
    |message| on_each_line("agent-1  | ", format!("{message:#}")).replace('\n', "\u{1b}[0m\n"),
    |message| on_each_line(&format!("{STAMP} ##[debug]"), format!("{message:#}")),
    |message| on_each_line("\u{1b}_bk;t=1767607201000\u{7}", format!("{message:#}")),
    |message| on_each_line("[INFO] job \"build\": ", format!("{message:#}")),
    |message| format!("[INFO] {{\"job\":1}} got {message:#} {{\"service\":\"agent\"}} +2ms"),
    |message| format!("{message:#}").replace("\": ", "\"\u{1b}[0m: \u{1b}[0;32m").replace(",\n", "\u{1b}[0m,\n"),
    |message| format!("[INFO] {{\"job\":1}} got {message}"),
    |message| format!("[INFO] ctx={{\"job\":1,...}} {message}"),
    |message| format!("[INFO] {message}").replacen("\":", "\"\u{1b}(B\u{1b}[m:", 1),
    |message| message.to_string().replace("yp", "\u{1b}[01;31m\u{1b}[Kyp\u{1b}[m\u{1b}[K"),
];

const WRAPPERS: [Logger; 16] = [
    |message| json!({ "body": { "role": "agent", "body": { "type": "output", "data": message } } }).to_string(),
    |message| json!({ "raw": message.to_string(), "parsed": message }).to_string(),
    |message| json!({ "type": message["type"], "start": message.to_string().get(..20), "data": message }).to_string(),
    |message| json!({ "log": json!({ "line": message.to_string() }).to_string() }).to_string(),
    |message| json!({ "direction": "received", "message": { "seq": 1, "items": [message] } }).to_string(),
    |message| json!({ "log": format!("[INFO] {message}\n"), "stream": "stdout" }).to_string(),
    |message| format!("[{STAMP}] [INFO] {:#}", json!({ "got": message })),
    |message| format!("level=info msg={} took=3ms", Value::from(format!("got {message}"))),
    |message| format!("got {}", Value::from(format!("{message:#}"))),
    |message| Value::from(Value::from(message.to_string()).to_string()).to_string(),
    |message| json!({ "type": "sdk_message", "uuid": "u", "session_id": "s", "message": message }).to_string(),
    |message| format!("{}\n{}", json!({ "level": 30, "direction": "in", "message": message }), json!({ "level": 30 })),
    |message| format!("{{\"level\":30,{}\n{}", &message.to_string()[1..], json!({ "level": 30, "msg": "connected" })),
    |message| json!({ "t": 1, "from": "cli", "line": message.to_string() }).to_string(),
    |message| match message.get("uuid") {
        Some(_) => format!("[DEBUG] read {message}\n[INFO] handled {message}"),
        None => format!("[DEBUG] read {message}"),
    },
    |message| json!([1.5, "out", message]).to_string(),
];

fn log_of(capture: &Edit, logger: Logger) -> Edit {
    let messages = capture.messages().into_iter().filter(|(from, _)| from == "cli");
    let other = format!("{STAMP} Settings: {{\"type\":\"local\"}}\nfunction run() {{\n  return 1\n}}");
    let lines = messages.flat_map(|(_, message)| [logger(&message), other.clone()]);
    Edit([format!("{STAMP} Starting the agent")].into_iter().chain(lines).collect())
}

#[test]
fn a_message_is_read_wherever_the_log_holds_it() {
    let own = Edit::of("thinking-interleaved");
    for logger in PREFIXES.into_iter().chain(WRAPPERS) {
        reads_like(&log_of(&own, logger).text(), "wrapped", &own.side("cli"));
        let faulty = own.clone().remove("tool_result");
        assert_eq!(log_of(&faulty, logger).findings(), ["error tool-unanswered"], "{}", logger(&json!({})));
    }
}

#[test]
fn one_object_may_hold_the_whole_session() {
    let own = Edit::of("thinking-interleaved").side("cli");
    let messages: Vec<Value> = own.0.iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    let whole = json!({ "run": { "last": messages.last(), "messages": messages, "stdout": own.text() } });
    reads_like(&whole.to_string(), "wrapped", &own);
    reads_like(&format!("{whole:#}"), "wrapped", &own);
}

#[test]
fn a_log_may_begin_with_other_json() {
    let own = Edit::of("text");
    let log = log_of(&own, PREFIXES[0]).text();
    reads_like(&format!("{:#}\n{log}", json!({ "model": "opus" })), "wrapped", &own.side("cli"));
}

#[test]
fn a_message_that_the_cli_sent_twice_is_no_copy() {
    assert_eq!(log_of(&Edit::of("text").repeat(RESULT), PREFIXES[0]).findings(), ["warning duplicate-uuid"]);
}

#[test]
fn a_prefix_may_name_the_direction() {
    let own = Edit::of("permission-allow");
    let lines = own.messages().into_iter().map(|(from, message)| format!("[{STAMP}] {from} says {message}"));
    reads_like(&Edit(lines.collect()).text(), "wrapped", &own);
}

#[test]
fn a_finding_names_the_line_of_the_log() {
    let own = Edit::of("text").set("message_stop", "/type", "weather");
    for logger in PREFIXES {
        let log = log_of(&own, logger);
        let line = log.text().lines().position(|line| line.contains("weather")).unwrap() + 1;
        let findings = log.report()["findings"].take();
        assert!(findings.as_array().unwrap().iter().any(|finding| finding["line"] == line), "{findings}");
    }
}

#[test]
fn a_message_that_is_cut_short_costs_only_itself() {
    for logger in PREFIXES {
        let mut log = log_of(&Edit::of("text"), logger);
        let at = log.find("content_block_stop");
        let end = log.0[at].find("session_id").unwrap();
        log.0[at].truncate(end);
        assert_eq!(log.findings(), ["error invalid-line"], "{}", log.0[at]);
    }
}

#[test]
fn text_may_come_between_the_lines_of_a_message() {
    let own = Edit::of("text");
    let log = log_of(&own, PREFIXES[2])
        .replace_all("\"assistant\",\n", "\"assistant\",\nnpm warn \"old\" package\nadded 5\n");
    reads_like(&log.text(), "wrapped", &own.side("cli"));
}

#[test]
fn stdout_with_a_damaged_first_line_is_no_log() {
    let mut stdout = Edit::of("text").cut(r#""initialize""#, r#""init""#).side("cli");
    stdout.0[0].insert_str(0, "Warning: ");
    assert_eq!(
        (stdout.report()["form"].take(), stdout.findings()),
        (json!("plain"), vec!["warning invalid-line".into()])
    );
}

#[test]
fn other_json_with_a_type_of_the_protocols_is_no_capture() {
    let other = json!({ "steps": [{ "type": "result", "value": 3 }, { "type": "user", "name": "Ann" }] });
    Edit(vec![other.to_string(), format!("[INFO] {other}")]).run(&["replay"]).exits(2).says("not a capture");
}

#[test]
fn scrub_keeps_a_log_readable_and_finds_a_secret_that_deltas_split() {
    let secret = fake(&["gh", "p_"], 36);
    let (head, tail) = secret.split_at(20);
    let mut own = Edit::of("text-no-partials");
    for text in [head, tail] {
        let delta =
            json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": text } });
        let line =
            json!({ "type": "stream_event", "event": delta, "session_id": "s", "uuid": (text == head).to_string() });
        own = own.insert_before(RESULT, json!({ "from": "cli", "msg": line }));
    }
    for logger in PREFIXES.into_iter().chain(WRAPPERS) {
        let log = log_of(&own, logger);
        let scrubbed = log.run(&["scrub", "-o", "-"]).exits(0).stdout;
        assert!(!scrubbed.contains(&head[4..]) && !scrubbed.contains(tail), "{}", logger(&json!({})));
        assert_eq!(Edit(vec![scrubbed]).findings(), log.findings());
    }
    for logger in [PREFIXES[1], PREFIXES[3], WRAPPERS[0]] {
        let log = log_of(&Edit::of("text").remove(RESULT), logger);
        let bare = log.run(&["scrub", "--all-text", "-o", "-"]).exits(0).stdout;
        assert!(!bare.contains("harbour") && !bare.contains("Run the agent"), "{bare}");
        assert_eq!(Edit(vec![bare]).findings(), ["warning missing-result"]);
    }
}

#[test]
fn a_log_can_be_shrunk() {
    let log = log_of(&Edit::of("thinking-interleaved").remove("tool_result"), PREFIXES[2]);
    let small = Edit(vec![log.run(&["shrink", "--rule", "tool-unanswered", "-o", "-"]).exits(0).stdout]);
    assert!(small.text().len() < log.text().len() / 4);
    assert_eq!(small.findings(), ["error tool-unanswered"]);
}
