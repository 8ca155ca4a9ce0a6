//! The files that users already have, as they save them, and files that are no captures at all.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::edit::{ASSISTANT, Edit, RESULT, findings_of, folder_with, said};
use crate::support::{Ran, conform, repo, run};

fn lines(values: impl IntoIterator<Item = Value>) -> Edit {
    Edit(values.into_iter().map(|value| value.to_string()).collect())
}

fn run_on(bytes: &[u8], args: &[&str]) -> Ran {
    run(folder_with(&[("file", bytes)]).path(), args.iter().chain(&["file"]))
}

/// Asserts that the file is sound, in this form, and reads as the capture does, however it was saved.
#[track_caller]
pub fn reads_like(text: &str, form: &str, capture: &Edit) {
    let transcript = capture.run(&["show"]).exits(0).stdout;
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for saved in [
        text.as_bytes().to_vec(),
        text.trim_end().into(),
        format!("\n{}", text.replace('\n', "\n \n")).into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ] {
        let report = run_on(&saved, &["replay", "--strict", "--format", "json"]).exits(0).json();
        assert_eq!(report["captures"][0]["form"], form);
        assert_eq!(run_on(&saved, &["show"]).stdout, transcript);
    }
}

#[test]
fn every_form_reads_alike() {
    let own = Edit::of("permission-allow");
    reads_like(&own.text(), "conform", &own);
    reads_like(&own.text().replace(r#""exit":0"#, r#""exit":0.0"#), "conform", &own);
    // With the space, no record begins as the reader's shortcut expects.
    reads_like(&own.text().replace(r#"{"t":"#, r#"{ "t":"#), "conform", &own);
    let directed = own.messages().into_iter().map(
        |(from, message)| json!({ "message": message, "direction": if from == "cli" { "received" } else { "sent" } }),
    );
    reads_like(&lines(directed).text(), "direction", &own);
    let cassette = own.messages().into_iter().map(|(from, message)| match &*from {
        "cli" => json!({ "dir": "read", "frame": message }),
        _ => json!({ "dir": "write", "data": format!("{message}\n") }),
    });
    reads_like(&lines(cassette).text(), "cassette", &own);

    let plain = own.side("cli").set_each("direction", "sent");
    plain.run(&["show"]).says("● The list is saved.");
    for header in [r#"{"_meta":true}"#, r#"{"session_id":"s"}"#, r#"{"type":"meta","sessionId":"s"}"#] {
        reads_like(&format!("{header}\n{}", plain.text()), "plain", &plain);
    }
    for stamp in ["2026-07-09T00:53:54.528Z\t", "2026-07-09T00:53:54.5281234Z ", "[2026-07-09 00:53:54 UTC] "] {
        reads_like(&plain.0.iter().map(|line| format!("{stamp}{line}\n")).collect::<String>(), "plain", &plain);
    }
    let array: Value = plain.0.iter().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    reads_like(&array.to_string(), "plain", &plain);
    reads_like(&format!("{array:#}"), "plain", &plain);
    reads_like(
        &array.as_array().unwrap().iter().map(|value| format!("{value:#}\n")).collect::<String>(),
        "plain",
        &plain,
    );
}

#[test]
fn any_wrapper_with_the_message_under_one_key_is_read() {
    let own = Edit::of("permission-allow");
    let wrappers: [fn(bool, Value) -> Value; 5] = [
        |is_cli, message| json!({ "t": 1, "dir": if is_cli { "out" } else { "in" }, "msg": message }),
        |is_cli, message| json!({ "dir": if is_cli { "in" } else { "out" }, "payload": message }),
        |is_cli, message| json!({ "type": if is_cli { "stdout" } else { "stdin" }, "line": message.to_string() }),
        |is_cli, message| if is_cli { json!({ "got": message }) } else { json!({ "put": message }) },
        |_, message| json!({ "event": message }),
    ];
    for wrap in wrappers {
        let wrapped = lines(own.messages().into_iter().map(|(from, message)| wrap(from == "cli", message)));
        reads_like(&wrapped.text(), "wrapped", &own);
        assert_eq!(wrapped.clone().remove("tool_result").findings(), ["error tool-unanswered"]);
        assert_eq!(wrapped.insert_before("message_stop", json!({ "note": "slow" })).findings(), [""; 0]);
    }
}

#[test]
fn captures_that_were_joined_may_each_have_a_byte_order_mark() {
    let twice = format!("\u{feff}{}", Edit::of("text").text()) + &format!("\u{feff}{}", Edit::of("max-turns").text());
    run_on(twice.as_bytes(), &["replay", "--strict"]).exits(0);
    run_on(twice.as_bytes(), &["show"]).says("> Greet me.");
}

impl Edit {
    fn set_each(&self, key: &str, value: &str) -> Self {
        Self(self.0.iter().map(|line| line.replacen('{', &format!(r#"{{"{key}":"{value}","#), 1)).collect())
    }
}

#[test]
fn a_finding_in_an_array_names_the_line_of_the_file() {
    let mut messages: Vec<Value> =
        Edit::of("text").messages().into_iter().skip(3).map(|(_, message)| message).collect();
    messages.push(json!({ "sky": "clear", "type": "weather" }));
    let text = format!("{:#}", Value::from(messages));
    let report = run_on(text.as_bytes(), &["replay", "--format", "json"]).exits(1).json();
    assert_eq!(
        report["captures"][0]["findings"][0]["line"],
        text.lines().position(|line| line.contains("weather")).unwrap() + 1
    );
}

#[test]
fn a_pair_is_merged_in_causal_order_and_replayed_once() {
    for name in [
        "permission-parallel",
        "permission-echoed",
        "compact-manual",
        "mcp-in-process",
        "subagent-background",
        "set-model",
    ] {
        let own = Edit::of(name).change("conform", |header| header["argv"] = json!([]));
        let (inbound, outbound) = (own.side("cli").text(), own.side("client").text());
        let folder = folder_with(&[("s_inbound.jsonl", inbound.as_bytes()), ("s_outbound.jsonl", outbound.as_bytes())]);
        assert_eq!(run(folder.path(), ["show", "s_outbound.jsonl"]).stdout, own.run(&["show"]).stdout, "{name}");
        run(folder.path(), ["replay", "--strict", ".", "s_outbound.jsonl"]).exits(0).says("ok: 1 capture,");
    }
}

#[test]
fn merged_prompts_and_a_lone_half_of_a_pair_are_no_fault() {
    let own = Edit::of("queued-messages");
    let (inbound, outbound) = (own.side("cli").text(), own.side("client").text());
    let names = [("s_inbound.jsonl", &inbound), ("s_outbound.jsonl", &outbound), ("lone_outbound.jsonl", &outbound)];
    let folder = folder_with(&names.map(|(name, text)| (name, text.as_bytes())));
    run(folder.path(), ["replay", "--strict", "."]).exits(0).says("ok: 2 captures,");
    let last_line = |transcript: String| transcript.lines().last().map(str::to_owned);
    assert_eq!(last_line(run(folder.path(), ["show", "s_inbound.jsonl"]).stdout), last_line(own.run(&["show"]).stdout));
}

#[test]
fn a_finding_in_a_pair_names_its_own_file() {
    let own = Edit::of("permission-deny").set(r#""behavior""#, "/response/response/message", 1);
    let (inbound, outbound) = (own.side("cli").text(), own.side("client").text());
    let folder = folder_with(&[("s_inbound.jsonl", inbound.as_bytes()), ("s_outbound.jsonl", outbound.as_bytes())]);
    let finding =
        run(folder.path(), ["replay", "--format", "json", "s_inbound.jsonl"]).json()["captures"][0]["findings"][0]
            .take();
    assert_eq!((&finding["file"], &finding["line"]), (&json!("s_outbound.jsonl"), &json!(3)));
    assert_eq!(finding["related"]["file"], "s_inbound.jsonl");
}

#[test]
fn a_history_has_kinds_of_its_own_and_no_turn_ends() {
    let kept = Edit::of("thinking-interleaved").messages().into_iter().map(|(_, message)| message);
    let kept = kept.filter(|message| message["type"] == "user" || message["type"] == "assistant");
    let kept = kept
        .map(|line| json!({ "parentUuid": null, "sessionId": "s", "type": line["type"], "message": line["message"] }));
    let history =
        lines([json!({ "type": "file-history-snapshot" })].into_iter().chain(kept).chain([json!({ "type": "new" })]));
    assert_eq!((history.report()["form"].take(), history.findings()), (json!("history"), vec![]));
    let transcript = history.run(&["show"]).says("> What does the command print?\n⚙ Bash").stdout;
    assert!(
        !transcript.contains("Thought") && !transcript.contains("Unknown") && !transcript.contains('…'),
        "{transcript}"
    );
}

#[test]
fn a_file_in_no_known_form_gets_one_message() {
    for (bytes, looks_like) in [
        (&b"\x1f\x8b\x08\0"[..], "a gzip file"),
        (b"hello\nworld\n", "plain text, starting `hello`"),
        (b"{\"level\":1,\"msg\":\"x\"}\n{\"level\":2}\n", "other JSON, with the keys `level, msg`"),
        (b"{\n  \"type\": \"module\"\n}\n", "other JSON, with the type `module`"),
        (b"\xff\0\x01", "binary data"),
        (b"{\"conform\":1}\r{\"t\":1}\r", "lines that end in CR alone"),
        (b"", "the file is empty"),
        (b"\xef\xbb\xbf\r\n", "the file is empty"),
        (b"[]", "the file is empty"),
        (b"{\"conform\":1,\"argv\":[]}\n", "the file is empty"),
        (b"{\"conform\":2}\n", "from a newer conform"),
    ] {
        for command in ["replay", "show"] {
            let ran = run_on(bytes, &[command]).exits(2).says(looks_like);
            assert_eq!((ran.stderr.lines().count(), &*ran.stdout), (1, ""));
        }
    }
}

#[test]
fn a_bad_file_or_line_ends_nothing() {
    let new_kind = said("cli", json!({ "type": "new" }));
    let mut bytes = Edit::of("text")
        .insert_before(ASSISTANT, r#"{"t":1,"from":"cli","text":"BAD"}"#)
        .insert_before(RESULT, new_kind)
        .text()
        .into_bytes();
    let at = bytes.windows(3).position(|window| window == b"BAD").unwrap();
    bytes[at] = 0xff;
    let folder = folder_with(&[("a.jsonl", b"junk"), ("b.jsonl", &bytes)]);
    let report =
        run(folder.path(), ["replay", "--format", "json", ".", "c.jsonl"]).exits(2).says("not valid UTF-8").json();
    assert_eq!(findings_of(&report["captures"][0]), ["error invalid-line", "error nothing-dropped"]);
    assert_eq!(report["troubles"].as_array().unwrap().len(), 2);
}

#[test]
fn a_capture_whose_recorder_was_killed_is_read_up_to_there() {
    let text = Edit::of("text").stop_before("message_stop").text();
    let ran = run_on(&text.as_bytes()[..text.len() - 30], &["replay"]).exits(0);
    ran.says("cut short where the recording stopped");
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth: usize| {
        let input = format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        Edit::of("permission-allow").set(ASSISTANT, "/message/content/0/input", "DEEP").replace_all("\"DEEP\"", &input)
    };
    assert_eq!(nested(200).findings(), [""; 0]);
    nested(200).run(&["show", "--format", "json"]).exits(0);
    nested(1_000_000).run(&["replay"]).exits(1).says("nests deeper than the limit of 200 levels").says(": 1 error");
}

#[test]
fn a_line_past_the_limit_is_skipped_and_the_rest_is_read() {
    let plain = Edit::of("text").side("cli");
    let mut child = conform(&repo(""), ["replay", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(plain.text().as_bytes()).unwrap();
    let megabyte = vec![b'x'; 1 << 20];
    (0..257).for_each(|_| stdin.write_all(&megabyte).unwrap());
    stdin.write_all(b"\n{\"type\":\"new\"}\n").unwrap();
    drop(stdin);
    Ran::from(child.wait_with_output().unwrap()).exits(1).says("longer than the limit of 256 MiB").says("`new`");
}
