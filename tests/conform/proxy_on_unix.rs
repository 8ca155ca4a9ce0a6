//! `conform record -o FILE -- COMMAND…`, with signals, links and limits. `sh` stands in for the CLI.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde_json::json;
use tempfile::tempdir;

use crate::proxy::{MESSAGE, partials, records};
use crate::support::{Ran, conform, eventually, run};
use crate::wire::Wire;

fn proxy(dir: &Path, script: &str) -> Wire {
    Wire::start(&mut conform(dir, ["record", "-o", "out.jsonl", "--", "sh", "-c", script]))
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
