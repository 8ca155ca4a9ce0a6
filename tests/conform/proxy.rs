//! `conform record -o FILE -- COMMAND…`, with `sh` standing in for the CLI.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{Ran, conform, eventually, run};
use crate::wire::Wire;

const MESSAGE: &str = "{\"type\":\"system\"}\n";

fn proxy(dir: &Path, script: &str) -> Wire {
    Wire::start(&mut conform(dir, ["record", "-o", "out.jsonl", "--", "sh", "-c", script]))
}

/// A capture's records, without their times.
fn records(path: &Path) -> Vec<Value> {
    let untimed = |line| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record.as_object_mut().unwrap().shift_remove("t");
        record
    };
    fs::read_to_string(path).unwrap().lines().map(untimed).collect()
}

fn partials(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "partial")).collect()
}

#[test]
fn every_byte_and_the_status_pass_and_are_recorded() {
    let dir = tempdir().unwrap();
    let input = b"{\"a\": 1}\n\xff\xfe\n{}\r\n\nno newline";
    let script = "cat >in; cat in; echo oops >&2; exit 7";
    let mut command = conform(dir.path(), ["record", "-o", "out.jsonl", "--", "sh", "-c", script]);
    let output = Wire::start(command.env("SECRET", "hunter2")).finish(input);
    assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(7), &input[..], &b"oops\n"[..]));

    let path = dir.path().join("out.jsonl");
    let side = |from: &str| records(&path).into_iter().filter(|record| record["from"] == from).collect::<Vec<_>>();
    for (from, last) in [("client", json!({"from": "client", "eof": true})), ("cli", json!({"from": "cli", "exit": 7}))]
    {
        let expected = [
            json!({"from": from, "msg": {"a": 1}}),
            json!({"from": from, "base64": BASE64_STANDARD.encode(b"\xff\xfe")}),
            json!({"from": from, "text": "{}\r"}),
            json!({"from": from, "text": ""}),
            json!({"from": from, "text": "no newline", "newline": false}),
            last,
        ];
        assert_eq!(side(from), expected);
    }
    assert_eq!(side("stderr"), [json!({"from": "stderr", "text": "oops"})]);
    assert_eq!(records(&path)[0], json!({"conform": 1, "argv": ["sh", "-c", script]}));
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_line_of_50_mb_passes_and_is_one_record() {
    let dir = tempdir().unwrap();
    let line = format!("{{\"a\":\"{}\"}}\n", "x".repeat(50_000_000));
    fs::write(dir.path().join("in"), &line).unwrap();
    let output = proxy(dir.path(), "cat in").wait();
    assert!(output.stdout == line.as_bytes() && output.stderr.is_empty());
    let capture = fs::read_to_string(dir.path().join("out.jsonl")).unwrap();
    assert!(capture.lines().nth(1).unwrap().ends_with(&format!("\"msg\":{}}}", line.trim_end())));
}

#[test]
fn part_of_a_line_passes_at_once() {
    let dir = tempdir().unwrap();
    let mut wire = proxy(dir.path(), "cat");
    wire.send("{");
    assert_eq!(wire.chunk(), b"{");
    assert_eq!(wire.finish("}\n").stdout, b"}\n");
}

#[test]
fn a_line_is_recorded_before_its_answer() {
    let dir = tempdir().unwrap();
    let mut wire = proxy(dir.path(), "cat");
    for turn in 0..500 {
        wire.send(format!("{turn}\n"));
        wire.line();
    }
    wire.finish("");
    let expected =
        (0..500).flat_map(|turn| ["client", "cli"].map(|from| json!({"from": from, "text": turn.to_string()})));
    assert_eq!(records(&dir.path().join("out.jsonl"))[1..1001], expected.collect::<Vec<_>>());
}

#[test]
fn a_signal_reaches_the_cli_which_decides_how_to_end() {
    let dir = tempdir().unwrap();
    let mut wire = proxy(dir.path(), "trap 'echo bye; exit 9' INT; echo ready; while :; do sleep 0.01; done");
    wire.line();
    wire.signal(Signal::INT);
    Ran::from(wire.wait()).exits(9).says("bye");

    let mut wire = proxy(dir.path(), "exec cat");
    wire.send(MESSAGE);
    wire.line();
    wire.signal(Signal::TERM);
    assert_eq!(wire.wait().status.signal(), Some(15));
    let ending = [json!({"from": "client", "signal": "SIGTERM"}), json!({"from": "cli", "signal": "SIGTERM"})];
    assert_eq!(records(&dir.path().join("out.jsonl"))[3..], ending);

    for number in [9, 11, 13] {
        assert_eq!(proxy(dir.path(), &format!("kill -{number} $$")).wait().status.signal(), Some(number));
    }
}

#[test]
fn sigkill_leaves_a_readable_capture() {
    let dir = tempdir().unwrap();
    let (mut wire, path) = (proxy(dir.path(), "echo ready; exec sleep 600"), dir.path().join("out.jsonl"));
    wire.line();
    eventually("the record", || fs::read_to_string(&path).unwrap().lines().count() == 2);
    wire.signal(Signal::KILL);
    wire.wait();
    assert_eq!(records(&path)[1], json!({"from": "cli", "text": "ready"}));
}

#[test]
fn a_second_recording_to_the_same_file_is_refused() {
    let dir = tempdir().unwrap();
    // The file is new in the first round, and is replaced in the second.
    for round in ["1", "2"] {
        let mut first = proxy(dir.path(), "cat");
        first.send(MESSAGE);
        first.line();
        Ran::from(proxy(dir.path(), "touch ran").wait()).exits(2).says("another conform is recording to out.jsonl");
        Ran::from(first.finish(format!("{round}\n"))).exits(0);
        assert!(records(&dir.path().join("out.jsonl")).contains(&json!({"from": "cli", "text": round})));
    }
    assert!(!dir.path().join("ran").exists() && partials(dir.path()).is_empty());
}

#[test]
fn each_side_sees_the_other_close_a_stream() {
    let dir = tempdir().unwrap();
    let mut command = conform(dir.path(), ["record", "-o", "yes.jsonl", "--", "yes"]);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().signal(), Some(13));

    let mut wire = proxy(dir.path(), "exec sleep 60 <&- >&-");
    assert_eq!(wire.line(), "");
    eventually("a broken pipe", || wire.child.stdin.as_mut().unwrap().write_all(b"\n").is_err());
    wire.signal(Signal::TERM);
    assert_eq!(wire.wait().status.signal(), Some(15));
}

#[test]
fn a_grandchild_keeps_its_pipe_and_does_not_hold_up_the_exit() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("hold"), "").unwrap();
    let mut wire = proxy(dir.path(), "(while [ -e hold ]; do sleep 0.01; done; echo late) & echo early; exit 4");
    eventually("the exit", || wire.child.try_wait().unwrap().is_some());
    fs::remove_file(dir.path().join("hold")).unwrap();
    assert_eq!(Ran::from(wire.wait()).exits(4).stdout, "early\nlate\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported_once_and_the_session_goes_on() {
    let dir = tempdir().unwrap();
    let output =
        Wire::start(&mut conform(dir.path(), ["record", "-o", "/dev/full", "--", "cat"])).finish(MESSAGE.repeat(3));
    let ran = Ran::from(output).exits(0).says("stopped recording to /dev/full: No space left");
    assert_eq!((ran.stdout, ran.stderr.lines().count()), (MESSAGE.repeat(3), 1));
}

#[test]
fn a_disk_that_takes_nothing_does_not_stall_the_session() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("out.jsonl");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let wire = proxy(dir.path(), "cat");
    let _never_read = fs::File::open(path).unwrap();
    let input = MESSAGE.repeat(50_000);
    assert!(Ran::from(wire.finish(&input)).exits(0).says("the disk does not answer").stdout == input);
}

#[test]
fn a_failed_recording_leaves_the_earlier_capture() {
    let dir = tempdir().unwrap();
    let (dir, path) = (dir.path(), dir.path().join("out.jsonl"));
    run(dir, ["record", "-o", "out.jsonl", "--", "./missing"]).exits(2).says("cannot start ./missing");
    assert!(!path.exists());

    fs::write(&path, "earlier").unwrap();
    run(dir, ["record", "-o", "out.jsonl", "--", "./missing"]).exits(2);
    assert_eq!(partials(dir).len(), 0);
    for refusal in ["echo unknown option >&2; exit 1", r#"echo '{"type":"result","is_error":true}'; exit 1"#] {
        Ran::from(proxy(dir, refusal).wait()).exits(1).says("out.jsonl is unchanged");
    }
    let mut killed = proxy(dir, "cat");
    killed.send(MESSAGE);
    killed.line();
    killed.signal(Signal::KILL);
    killed.wait();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -f 1; exec "$0" record -o out.jsonl -- cat"#, env!("CARGO_BIN_EXE_conform")]);
    Ran::from(Wire::start(limited.current_dir(dir)).finish(MESSAGE.repeat(99))).exits(0).says("stopped recording");
    assert_eq!((&*fs::read_to_string(&path).unwrap(), partials(dir).len()), ("earlier", 4));
}

#[test]
fn a_session_replaces_the_earlier_capture_behind_its_link_whatever_its_status() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("real.jsonl"), "earlier").unwrap();
    symlink("real.jsonl", dir.path().join("out.jsonl")).unwrap();
    assert_eq!(Ran::from(proxy(dir.path(), "cat; exit 1").finish(MESSAGE)).exits(1).stderr, "");
    assert_eq!(records(&dir.path().join("real.jsonl")).last().unwrap()["exit"], 1);
    assert_eq!(partials(dir.path()).len(), 0);
}

#[test]
fn an_output_that_cannot_be_created_stops_the_cli_from_starting() {
    let dir = tempdir().unwrap();
    run(dir.path(), ["record", "-o", "no/out.jsonl", "--", "touch", "ran"]).exits(2).says("no/out.jsonl");
    assert!(!dir.path().join("ran").exists());
}
