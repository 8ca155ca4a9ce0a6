//! `conform record -o FILE -- COMMAND…`, on any system.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::fake_process::Process;
use crate::fakes::Bench;
use crate::support::{Ran, eventually};
use crate::wire::Wire;

pub const MESSAGE: &str = "{\"type\":\"system\"}\n";

fn proxy(bench: &Bench, cli: impl Fn(&mut Process) + Send + Sync + 'static) -> Wire {
    Wire::start(&mut bench.fake("cli", cli).conform("record -o out.jsonl -- cli -x"))
}

/// A capture's records, without their times.
pub fn records(path: &Path) -> Vec<Value> {
    let untimed = |line| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record.as_object_mut().unwrap().shift_remove("t");
        record
    };
    fs::read_to_string(path).unwrap().lines().map(untimed).collect()
}

pub fn partials(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "partial")).collect()
}

#[test]
fn every_byte_and_the_status_pass_and_are_recorded() {
    let (bench, input) = (Bench::new(), b"{\"a\": 1}\n\xff\xfe\n{}\r\n\nno newline");
    let cli = |cli: &mut Process| {
        cli.echo();
        cli.complain("oops", 1).exit(7)
    };
    let output = proxy(&bench, cli).finish(input);
    assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(7), &input[..], &b"oops\n"[..]));

    let path = bench.path("out.jsonl");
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
    assert_eq!(records(&path)[0], json!({"conform": 1, "argv": ["cli", "-x"]}));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn a_line_of_50_mb_passes_and_is_one_record() {
    let (bench, line) = (Bench::new(), format!("{{\"a\":\"{}\"}}\n", "x".repeat(50_000_000)));
    let output = proxy(&bench, |cli| cli.write("{\"a\":\"", 1).write([b'x'; 10_000], 5000).say("\"}").exit(0)).wait();
    assert!(output.stdout == line.as_bytes() && output.stderr.is_empty());
    assert!(bench.read("out.jsonl").lines().nth(1).unwrap().ends_with(&format!("\"msg\":{}}}", line.trim_end())));
}

#[test]
fn part_of_a_line_passes_at_once() {
    let bench = Bench::new();
    let mut wire = proxy(&bench, Process::echo);
    wire.send("{");
    assert_eq!(wire.chunk(), b"{");
    assert_eq!(wire.finish("}\n").stdout, b"}\n");
}

#[test]
fn a_line_is_recorded_before_its_answer() {
    let bench = Bench::new();
    let mut wire = proxy(&bench, Process::echo);
    for turn in 0..500 {
        wire.send(format!("{turn}\n"));
        wire.line();
    }
    wire.finish("");
    let expected =
        (0..500).flat_map(|turn| ["client", "cli"].map(|from| json!({"from": from, "text": turn.to_string()})));
    assert_eq!(records(&bench.path("out.jsonl"))[1..1001], expected.collect::<Vec<_>>());
}

#[test]
fn a_kill_leaves_a_readable_capture() {
    let bench = Bench::new();
    let mut wire = proxy(&bench, |cli| cli.say("ready").hang());
    wire.line();
    eventually("the record", || bench.read("out.jsonl").lines().count() == 2);
    wire.child.kill().unwrap();
    wire.wait();
    assert_eq!(records(&bench.path("out.jsonl"))[1], json!({"from": "cli", "text": "ready"}));
}

#[test]
fn the_cli_finds_that_the_client_has_closed_its_output() {
    let bench = Bench::new();
    let mut command = bench.fake("cli", |cli| cli.write("y\n", u64::MAX).exit(0)).conform("record -o out.jsonl -- cli");
    let mut child = command.stdin(std::process::Stdio::null()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    eventually("the exit", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_second_recording_to_the_same_file_is_refused() {
    let bench = Bench::new();
    // The file is new in the first round, and is replaced in the second.
    for round in ["1", "2"] {
        let mut first = proxy(&bench, Process::echo);
        first.send(MESSAGE);
        first.line();
        let second = Ran::from(proxy(&bench, |cli| cli.say("started").exit(0)).wait());
        assert_eq!(second.exits(2).says("another conform is recording to out.jsonl").stdout, "");
        Ran::from(first.finish(format!("{round}\n"))).exits(0);
        assert!(records(&bench.path("out.jsonl")).contains(&json!({"from": "cli", "text": round})));
    }
    assert!(partials(&bench.path("")).is_empty());
}

#[test]
fn an_output_that_cannot_be_created_stops_the_cli_from_starting() {
    let bench = Bench::new();
    let mut command = bench.fake("cli", |cli| cli.say("started").exit(0)).conform("record -o no/out.jsonl -- cli");
    assert_eq!(Ran::from(command.output().unwrap()).exits(2).says("no/out.jsonl").stdout, "");
}
