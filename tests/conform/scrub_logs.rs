//! `conform scrub` on what a logger writes around the messages.

use std::fs;

use serde_json::json;

use crate::edit::folder_with;
use crate::scrub_shapes::{fake, key_lines};
use crate::support::run;

const INIT: &str = r#"{"type":"system","subtype":"init","session_id":"s"}"#;

fn scrubbed(log: &str, flags: &[&str]) -> String {
    let folder = folder_with(&[("a.log", log.as_bytes())]);
    run(folder.path(), ["scrub", "a.log", "-o", "b.log"].iter().chain(flags)).exits(0);
    fs::read_to_string(folder.path().join("b.log")).unwrap()
}

#[test]
fn a_private_key_is_found_a_line_at_a_time() {
    let loggers: [fn(&str) -> String; 4] = [
        |line| json!({"log": format!("{line}\n"), "stream": "stdout"}).to_string(),
        |line| json!({"level": "info", "message": line}).to_string(),
        |line| format!("\u{1b}[31m{line}\u{1b}[0m"),
        |line| format!("level=info msg={} took=3ms", json!(line)),
    ];
    let key = key_lines();
    for logger in loggers {
        let lines = [INIT].into_iter().chain(key.iter().map(|line| &**line)).chain(["All is well."]);
        let copy = scrubbed(&lines.map(|line| logger(line) + "\n").collect::<String>(), &[]);
        assert!(key.iter().all(|line| !copy.contains(&**line)) && copy.contains("All is well."), "{copy}");
    }
}

#[test]
fn no_secret_hides_in_the_text_around_json() {
    let token = fake(&["sk-", "ant-"], 24);
    let (start, end) = token.split_at(7);
    let delta = |text: &str| {
        let event = json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}});
        json!({"type": "stream_event", "event": event})
    };
    for (log, secret) in [
        (format!("INFO {INIT}\nINFO \u{1b}[31m{start}\u{1b}[0m{end} {{\"a\":1}}\n"), end),
        (format!("{INIT}\n[INFO] {}\n[INFO] {}\n", delta(start), delta(end)), end),
        (format!("INFO {INIT}\nINFO {{\"a\":\"\u{1b}[31m{start}\u{1b}[m\u{1b}[K{end}\"}}\n"), end),
        (format!("INFO {INIT}\n{}\n{}\n", delta(start), delta(end)).replace("nt", "\u{1b}[31mnt\u{1b}[m"), end),
        (format!("{INIT}\nAWS_SECRET_ACCESS_KEY=/wj/{}\n", "K7mD3nG+bPx".repeat(3)), "K7mD3nG"),
        (format!("[{INIT}]\nDB_PASSWORD=abcd,efgh1234\n"), "efgh1234"),
        (format!("{INIT}\nAPI_TOKEN=--Xk92mQzLp0aa\n"), "Xk92mQzLp0aa"),
    ] {
        assert!(!scrubbed(&log, &[]).contains(secret), "{log}");
    }
}

#[test]
fn all_text_takes_in_an_address_and_a_loggers_own_fields() {
    let log = format!("INFO {INIT}\n{}\n10.20.30.40:5432 down\n", json!({"id": "jane.doe", "status": "jane-doe"}));
    let copy = scrubbed(&log, &["--all-text"]);
    assert!(!copy.contains("jane") && !copy.contains("10.20"), "{copy}");
}

#[test]
fn no_character_is_cut_in_two() {
    let lines = format!("password = ab1({})\nDB_PASSWORD=hunter2%C3\nhunter2é", "é".repeat(300));
    assert!(!scrubbed(&format!("{INIT}\n{lines}\n"), &[]).contains("hunter2"));
}
