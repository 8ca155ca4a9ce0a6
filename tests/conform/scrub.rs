//! `conform scrub`: where it looks, and what it keeps.

use std::fs;
use std::io::{Seek, SeekFrom, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::desk::{Desk, capture, from_cli, joined, other_forms, parsed};
use crate::scrub_shapes::{fake, key_lines};
use crate::shim::assert_every_copy_plays;
use crate::support::{Ran, conform, repo, run};

const MODES: [&str; 2] = ["", "--all-text"];

fn token() -> String {
    fake(&["sk-", "ant-"], 20)
}

fn delta(parent: Value, index: usize, kind: &str, text: &str) -> Value {
    let key = if kind == "input_json" { "partial_json" } else { kind };
    let event =
        json!({"type": "content_block_delta", "index": index, "delta": {"type": format!("{kind}_delta"), key: text}});
    from_cli(json!({"type": "stream_event", "event": event, "parent_tool_use_id": parent}))
}

/// `text.jsonl`, with this reply in deltas of three characters.
fn replying(reply: &str) -> String {
    let (mut records, chars) = (parsed(&capture("text")), reply.chars().collect::<Vec<_>>());
    let is_delta = |record: &Value| record["msg"]["event"]["type"] == "content_block_delta";
    let first = records.iter().position(is_delta).unwrap();
    records.retain(|record| !is_delta(record));
    records[first]["msg"]["message"]["content"][0]["text"] = reply.into();
    records.splice(first..first, chars.chunks(3).map(|piece| delta(Value::Null, 0, "text", &String::from_iter(piece))));
    joined(records)
}

#[test]
fn the_projects_captures_hold_nothing_to_replace() {
    run(&repo(""), ["scrub", "--check", "captures"]).exits(0).says("nothing to replace");
}

#[test]
fn every_capture_keeps_its_findings_and_plays_with_all_text_gone() {
    assert_every_copy_plays(|capture, copy| {
        let desk = Desk::with(fs::read(capture).unwrap());
        fs::write(copy, desk.scrubbed("--all-text")).unwrap();
    });
}

#[test]
fn every_form_stays_itself_and_its_deltas_still_add_up() {
    let own = replying(&format!("Mail \"ann@example.com\" é\n{}.", token()));
    for (name, input) in other_forms(&own).into_iter().chain([("own", own)]) {
        let desk = Desk::with(&input);
        for mode in MODES {
            let output = desk.scrubbed(mode);
            assert!(!output.contains("A1B") && !output.contains("ann@"), "{name} {mode}");
            assert_eq!(desk.findings("out.jsonl"), [], "{name} {mode}");
        }
        let output = desk.scrubbed("");
        let changed = input.split('\n').zip(output.split('\n')).filter(|(old, new)| old != new);
        assert!(changed.into_iter().all(|(old, _)| old.contains("text")), "{name}");
        desk.run("show out.jsonl").exits(0).says("Mail \"[scrubbed-email-1]\" é").says("[scrubbed-token-1].");
    }
}

#[test]
fn a_secret_split_at_any_offset_goes_though_other_blocks_come_between_and_none_is_finalized() {
    let text = format!("a\n{} é /home/ann/x", token());
    let clean = "a\n[scrubbed-token-1] é /home/scrubbed-user-1/x";
    let input = |text: &str| json!({"command": text}).to_string();
    let kinds = [
        ("text", text.clone(), clean.into()),
        ("thinking", text.clone(), clean.into()),
        ("input_json", input(&text), input(clean)),
    ];
    let (mut firsts, mut seconds, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (kind, text, clean)) in kinds.iter().enumerate() {
        for (at, _) in text.char_indices() {
            firsts.push(delta(at.to_string().into(), index, kind, &text[..at]));
            seconds.push(delta(at.to_string().into(), index, kind, &text[at..]));
            expected.push(clean.as_str());
        }
    }
    let output = parsed(&Desk::with(joined(firsts.into_iter().chain(seconds))).scrubbed(""));
    let piece = |at: usize| {
        output[at]["msg"]["event"]["delta"].as_object().unwrap().values().next_back().unwrap().as_str().unwrap()
    };
    let texts: Vec<_> = (0..expected.len()).map(|at| [piece(at), piece(at + expected.len())].concat()).collect();
    assert_eq!(texts, expected);
}

#[test]
fn deltas_that_differ_from_their_block_still_do() {
    let desk = Desk::with(replying("to ann@example.com").replace("to ann@", "to bob@"));
    for mode in MODES {
        desk.scrubbed(mode);
        assert_eq!(desk.findings("out.jsonl")[0].0, "delta-mismatch");
    }
}

#[test]
fn secrets_go_from_wherever_they_hide_and_broken_lines_stay_broken() {
    let (token, password) = (token(), fake(&["p"], 9));
    let bytes = [b"\xff ", token.as_bytes()].concat();
    let account =
        json!({"account": {"email": "ann@example.com", "organization": "Tide & Co", "subscriptionType": "Max"}});
    let mut records = vec![
        json!({"conform": 1, "argv": ["claude", "--api-key", password], "files": {"/home/ann/.env": format!("K={token}")}}),
        from_cli(
            json!({"type": "keep_alive", "note": "for Tide & Co", "ann@example.com": {"secret": fake(&["q"], 9)}}),
        ),
        from_cli(json!({"type": "keep_alive", "status": "/home/ann", "response": account, "lines": key_lines()})),
        json!({"t": 1, "from": "cli", "base64": BASE64_STANDARD.encode(bytes)}),
        json!({"t": 1, "from": "cli", "text": format!(r#"{{"type":"user","a":"{token}"#)}),
        from_cli(json!({"type": "keep_alive"})),
        json!({"t": 1, "from": "cli", "text": format!(r#"{{"type":"user","a":"x{{"type":"user","b":"{token}"}}"#)}),
    ];
    records.extend(key_lines().iter().map(|line| json!({"t": 1, "from": "stderr", "text": line})));
    let escaped =
        r#"{"t":1,"from":"cli","msg":{"type":"keep_alive","a":"\ud83d ann\u0040example.com \/home\/\u0061nn"}}"#;
    let desk = Desk::with(format!("{}{escaped}\nwarning: {token}\n{{\"t\":2,\"text\":\"{token}", joined(records)));
    for mode in MODES {
        let output = desk.scrubbed(mode);
        for secret in ["A1B2", "ann", "u0061", "example.com", "Tide", "Zm9v", "PRIVATE"] {
            assert!(!output.contains(secret), "{secret} in {output}");
        }
        let record: Value = serde_json::from_str(output.lines().nth(3).unwrap()).unwrap();
        let bytes = BASE64_STANDARD.decode(record["base64"].as_str().unwrap()).unwrap();
        assert!(bytes.ends_with(b"]") && !String::from_utf8_lossy(&bytes).contains("A1B2"));
    }
    assert!(desk.scrubbed("").contains(r#""a":"\ud83d [scrubbed-email-1] \/home\/scrubbed-user-1""#));
    let rules: Vec<_> = desk.findings("out.jsonl").into_iter().map(|(rule, ..)| rule).collect();
    assert!(rules.contains(&"invalid-line".into()) && rules.contains(&"lone-surrogate".into()));
}

#[test]
fn all_text_keeps_each_flaw() {
    let too_deep = format!("{{\"canary\":{}", "[".repeat(999));
    let flawed: [&[u8]; 7] = [
        b"123-45-6789 canary",
        br#"{"a":"canary"#,
        br#"{"a":"canary"}{"b":1}"#,
        br#"{"a":canary}"#,
        b"{\"a\":\"canary\xff\"}",
        br#"["canary"]"#,
        too_deep.as_bytes(),
    ];
    let desk = Desk::with(flawed.map(|line| [b"{\"type\":\"keep_alive\"}\n", line, b"\n"].concat()).concat());
    let output = desk.scrubbed("--all-text");
    assert!(!output.contains("canary") && !output.contains("6789"), "{output}");
    let messages = |name| {
        let report = desk.run(&format!("replay --format json {name}")).json();
        report["captures"][0]["findings"].as_array().unwrap().iter().map(|found| found["message"].clone()).collect()
    };
    let before: Vec<_> = messages("in.jsonl");
    assert_eq!((before.len(), &before), (flawed.len(), &messages("out.jsonl")));
}

#[test]
fn all_text_leaves_no_word_of_any_field_that_is_not_the_protocols() {
    let input = json!({"id": "canary", "type": "canary", "name": "canary", "model": "canary", "canary": ["canary"]});
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": input});
    let agents = json!({"canary": {"prompt": "canary", "model": "haiku"}}).to_string();
    let files = json!({"canary": "canary", ".claude/agents/canary.md": "---\nmodel: opus\ntools: canary\n---\ncanary"});
    let output = Desk::with(joined([
        json!({"conform": 1, "argv": ["/canary", "--add-dir=canary", "--agents", agents, "canary"], "files": files}),
        json!({"t": 1, "from": "client", "msg": {"type": "user", "message": {"content": "/compact canary"}}}),
        from_cli(json!({"type": "assistant", "canary": {"id": "canary"}, "message": {"content": [call]}})),
        json!({"t": 1, "from": "stderr", "text": "canary"}),
    ]))
    .scrubbed("--all-text");
    assert!(!output.contains("canary"), "{output}");
    for kept in ["--add-dir=[", "haiku", "opus", ".claude/agents/", "/compact [", "toolu_1", "Bash"] {
        assert!(output.contains(kept), "no {kept} in {output}");
    }
}

#[test]
fn the_users_patterns_spare_the_protocol_and_the_placeholders() {
    let desk = Desk::with(replying("user 7 of ann@example.com has scrubbed text"));
    desk.put("conform.toml", r"scrub = ['user|scrubbed|text', '\b7\b', '-1\]']");
    desk.scrubbed("");
    desk.run("show out.jsonl").says("of [scrubbed-email-1] has [scrubbed-custom-");
    assert_eq!(desk.findings("out.jsonl"), []);
    for (pattern, why) in [("'hidden('", "unclosed group"), ("'(hidden)?'", "matches empty text")] {
        desk.put("conform.toml", format!("scrub = [\n  'fine',\n  {pattern},\n]"));
        let ran = desk.run("scrub --check in.jsonl").exits(2).says("conform.toml:3").says(why);
        assert!(!ran.stderr.contains("hidden"));
    }
}

#[test]
fn both_files_of_a_pair_come_out_clean_with_the_same_placeholders() {
    let desk = Desk::with_pair(&capture("permission-allow").replace("/tmp/", "/home/ann/"));
    desk.run("scrub in_outbound.jsonl -o clean.jsonl").exits(0).says("clean_inbound.jsonl and clean_outbound.jsonl");
    for side in ["inbound", "outbound"] {
        let expected = desk.text(&format!("in_{side}.jsonl")).replace("/home/ann/", "/home/scrubbed-user-1/");
        assert!(expected.contains("scrubbed") && desk.text(&format!("clean_{side}.jsonl")) == expected);
    }
    desk.run("scrub in_inbound.jsonl -o in.jsonl").exits(2).says("this is the input");
}

#[test]
fn it_works_in_a_pipe() {
    let desk = Desk::with(replying("ann@example.com"));
    let mut command = conform(desk.0.path(), ["scrub", "-", "-o", "-"]);
    let ran = Ran::from(command.stdin(fs::File::open(desk.at("in.jsonl")).unwrap()).output().unwrap()).exits(0);
    assert_eq!(ran.stdout, desk.scrubbed(""));
}

#[test]
fn check_names_kinds_and_counts_and_never_a_secret() {
    let desk = Desk::with(replying(&format!("{} a@example.com b@example.com a@example.com", token())));
    desk.put("clean.jsonl", capture("text"));
    let ran = desk.run("scrub --check clean.jsonl i*.jsonl .").exits(1);
    assert_eq!(ran.stdout.lines().next(), Some("in.jsonl: would replace 1 token, 2 email"));
    ran.says("1 of 2 files");
    desk.put("notes.txt", token());
    let ran = desk.run("scrub --check notes.txt in.jsonl").exits(2).says("notes.txt: not a capture").says("1 token");
    assert!(!format!("{ran:?}").contains("A1B2"));
}

#[test]
fn a_line_past_the_limit_is_an_error_and_leaves_the_old_output() {
    let desk = Desk::with(capture("unknown-flag"));
    let mut file = fs::OpenOptions::new().write(true).open(desk.at("in.jsonl")).unwrap();
    file.seek(SeekFrom::End(257 << 20)).and_then(|_| file.write_all(b"\n")).unwrap();
    desk.put("out.jsonl", "old");
    desk.run("scrub in.jsonl -o out.jsonl").exits(2).says("longer than the limit");
    assert_eq!((desk.text("out.jsonl"), fs::read_dir(desk.0.path()).unwrap().count()), ("old".into(), 2));
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "takes long"]
    fn every_capture_keeps_its_findings_and_plays_with_words_gone_from_it() {
        assert_every_copy_plays(|capture, copy| {
            let desk = Desk::with(fs::read(capture).unwrap());
            desk.put("conform.toml", r"scrub = ['conform-\w+', '\b[Tt]he\b']");
            let output = desk.scrubbed("");
            assert!(!output.contains(" the "));
            fs::write(copy, output).unwrap();
        });
    }
}
