//! `conform shim`, and the executable that it writes.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::value::RawValue;
use tempfile::{TempDir, tempdir};

use crate::support::{Ran, repo, run};
use crate::wire::Wire;

const STREAMING: [&str; 4] = ["--input-format", "stream-json", "--output-format", "stream-json"];

/// Writes a shim from one folder, to be started from another.
pub fn shim(dir: &Path, args: &[&str]) -> PathBuf {
    let ran = run(dir, ["shim", "it's a bin"].iter().chain(args)).exits(0);
    ran.stdout.trim_end().into()
}

fn playing(name: &str, options: &[&str]) -> (TempDir, PathBuf) {
    let dir = tempdir().unwrap();
    fs::copy(repo(&format!("captures/{name}.jsonl")), dir.path().join("a capture.jsonl")).unwrap();
    let shim = shim(dir.path(), &[&["--play", "a capture.jsonl"], options].concat());
    (dir, shim)
}

fn start(shim: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Wire {
    Wire::start(Command::new(shim).args(args))
}

#[derive(serde::Deserialize)]
struct Record {
    argv: Option<Vec<String>>,
    from: Option<String>,
    msg: Option<Box<RawValue>>,
    text: Option<String>,
    exit: Option<i32>,
}

/// One process of a capture, as it crossed the wire.
#[derive(Default)]
struct Recorded {
    argv: Vec<String>,
    stdin: String,
    stdout: String,
    stderr: String,
    status: Option<i32>,
}

fn recorded(path: &Path) -> Vec<Recorded> {
    let mut processes = Vec::new();
    for line in fs::read_to_string(path).unwrap().lines() {
        let record: Record = serde_json::from_str(line).unwrap();
        processes.extend(record.argv.map(|argv| Recorded { argv, ..Recorded::default() }));
        let process = processes.last_mut().unwrap();
        process.status = record.exit;
        let stream = match record.from.as_deref() {
            Some("client") => &mut process.stdin,
            Some("cli") => &mut process.stdout,
            _ => &mut process.stderr,
        };
        stream.extend(record.msg.map(|msg| msg.to_string()).or(record.text).map(|line| line + "\n"));
    }
    processes
}

fn first_process(name: &str) -> Recorded {
    recorded(&repo(&format!("captures/{name}.jsonl"))).remove(0)
}

/// Plays a copy of every capture, as `copy` makes it, to the client that was recorded.
pub fn assert_every_copy_plays(copy: impl Fn(&Path, &Path)) {
    let dir = tempdir().unwrap();
    let link = dir.path().join("current.jsonl");
    fs::copy(repo("captures/text.jsonl"), &link).unwrap();
    let shim = shim(dir.path(), &["--play", "current.jsonl"]);
    let paths = fs::read_dir(repo("captures")).unwrap().map(|entry| entry.unwrap().path());
    let captures: Vec<_> = paths.filter(|path| path.extension() == Some("jsonl".as_ref())).collect();
    assert!(captures.len() >= 12);
    for capture in captures {
        copy(&capture, &link);
        fs::write(shim.with_extension("played"), "").unwrap();
        for (client, process) in recorded(&capture).into_iter().zip(recorded(&link)) {
            let ran = Ran::from(start(&shim, &client.argv[1..]).finish(&client.stdin));
            let status = process.status.or(cfg!(windows).then_some(1));
            assert_eq!((ran.stderr, ran.status), (process.stderr, status), "{}", capture.display());
            assert!(ran.stdout == process.stdout, "{}", capture.display());
        }
    }
}

#[test]
fn every_capture_plays_byte_for_byte_against_its_own_client() {
    assert_every_copy_plays(|capture, copy| _ = fs::copy(capture, copy).unwrap());
}

#[test]
fn it_gives_the_recorded_version() {
    let (_dir, shim) = playing("text", &[]);
    for flag in ["--version", "-v"] {
        assert_eq!(Ran::from(start(&shim, [flag]).wait()).exits(0).stdout, "2.1.358 (Claude Code)\n");
    }
}

#[test]
fn a_departure_and_a_silence_have_their_own_status() {
    let (_dir, shim) = playing("permission-allow", &[]);
    let denying = first_process("permission-allow").stdin.replace("\"allow\"", "\"deny\"");
    let ran = Ran::from(start(&shim, STREAMING).finish(denying)).exits(3);
    ran.says("differs in `response.response.behavior`").says("a capture.jsonl:").says("can_use_tool");

    Ran::from(start(&shim, ["--resume", "x"]).wait()).exits(3).says("does not resume");
    let (_dir, shim) = playing("text", &["--timeout", "0.1"]);
    Ran::from(start(&shim, STREAMING).wait()).exits(3).says("waited 0.1 s for a prompt");
}

#[test]
fn a_client_that_does_not_read_cannot_hang_it() {
    let (_dir, shim) = playing("text", &["--timeout", "0.5", "--fault", "huge=1"]);
    let mut wire = start(&shim, STREAMING);
    wire.send(first_process("text").stdin);
    wire.child.wait().unwrap();
    Ran::from(wire.wait()).exits(3).says("for the client to read");
}

#[test]
fn split_lines_are_the_same_bytes() {
    let (_dir, shim) = playing("text", &["--fault", "split", "--seed", "5", "--pace"]);
    let text = first_process("text");
    assert_eq!(Ran::from(start(&shim, STREAMING).finish(text.stdin)).exits(0).stdout, text.stdout);
}

#[test]
fn plain_stdout_plays_in_print_mode_with_stdin_left_open() {
    let dir = tempdir().unwrap();
    let stdout = first_process("thinking-summarized").stdout;
    let turn: String = stdout.split_inclusive('\n').filter(|line| !line.contains("control_response")).collect();
    fs::write(dir.path().join("plain.jsonl"), &turn).unwrap();
    let shim = shim(dir.path(), &["--play", "plain.jsonl"]);
    assert_eq!(Ran::from(start(&shim, ["-p", "-v"]).wait()).exits(0).stdout, turn);
}

#[test]
fn mistakes_are_reported_when_the_shim_is_written() {
    let (dir, _) = playing("text", &[]);
    let attempt = |args: &[&str]| run(dir.path(), ["shim", "bin"].iter().chain(args)).exits(2);
    attempt(&["--play", "missing.jsonl"]).says("no such file");
    attempt(&["--play", "-"]).says("save it to a file");
    attempt(&["--play", "a capture.jsonl", "--fault", "die@1"]).says("the nearest is 3");
    attempt(&["--play", "a capture.jsonl", "--timeout", "0"]).says("above 0");
    attempt(&["--record", "out"]).says("--cli");
    assert!(!dir.path().join("bin").exists());
}

#[test]
fn it_tells_which_line_the_seed_chose() {
    let dir = tempdir().unwrap();
    let turn = "{\"type\":\"keep_alive\"}\n".repeat(30) + "{\"type\":\"result\"}\n";
    fs::write(dir.path().join("a.jsonl"), turn).unwrap();
    let ran = run(dir.path(), "shim bin --play a.jsonl --fault die --fault split --seed 7".split(' ')).exits(0);
    let line = ran.stderr.strip_prefix("conform: seed 7 puts `die` at a.jsonl:").unwrap().trim_end();
    let played = Ran::from(start(ran.stdout.trim_end().as_ref(), ["-p", "Hi."]).wait());
    assert_eq!(played.stdout.lines().count() + 1, line.parse::<usize>().unwrap());
}

#[test]
fn it_replaces_a_shim_and_nothing_else() {
    let (dir, path) = playing("text", &[]);
    fs::remove_file(path.with_extension("conform")).unwrap();
    Ran::from(start(&path, ["-v"]).wait()).exits(2).says("run `conform shim` again");
    assert_eq!(shim(dir.path(), &["--play", "a capture.jsonl"]), path);

    fs::remove_file(&path).unwrap();
    fs::write(&path, "the real one").unwrap();
    run(dir.path(), ["shim", "it's a bin", "--play", "a capture.jsonl"]).exits(2).says("is not a shim");
    assert_eq!(fs::read_to_string(path).unwrap(), "the real one");
}

/// Another shim is the CLI.
#[test]
fn parallel_starts_get_a_capture_each_which_plays_in_turn() {
    let (_cli_dir, cli) = playing("text", &[]);
    let (dir, text) = (tempdir().unwrap(), first_process("text"));
    let recorder = shim(dir.path(), &["--record", "out", "--cli", cli.to_str().unwrap()]);
    Ran::from(start(&recorder, ["--version"]).wait()).exits(0).says("2.1.358");
    for wire in [(); 8].map(|()| start(&recorder, STREAMING)) {
        assert_eq!(Ran::from(wire.finish(&text.stdin)).exits(0).stdout, text.stdout);
    }
    let captures: Vec<_> = fs::read_dir(dir.path().join("out")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(captures.len(), 8);
    assert!(captures.iter().all(|capture| recorded(capture)[0].stdout == text.stdout));

    let itself = ["shim", "it's a bin", "--record", "out", "--cli", recorder.to_str().unwrap()];
    run(dir.path(), itself).exits(2).says("give --cli the real CLI");
    let player = shim(dir.path(), &["--play", "out"]);
    assert_eq!(Ran::from(start(&player, STREAMING).finish(&text.stdin)).exits(0).stdout, text.stdout);
}

#[test]
#[cfg(unix)]
fn a_recorded_signal_is_caught_and_any_other_ends_it() {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::Signal;

    let dir = tempdir().unwrap();
    let script = "trap 'echo bye; exit 9' INT; echo ready; while :; do sleep 0.01; done";
    let signalled = |mut wire: Wire, signal| {
        assert_eq!(wire.line(), "ready\n");
        wire.signal(signal);
        wire.wait()
    };
    let mut proxy = crate::support::conform(dir.path(), ["record", "-o", "out.jsonl", "--", "sh", "-c", script]);
    signalled(Wire::start(&mut proxy), Signal::INT);
    let link = dir.path().join("by another name");
    std::os::unix::fs::symlink(shim(dir.path(), &["--play", "out.jsonl"]), &link).unwrap();
    Ran::from(signalled(start(&link, STREAMING), Signal::INT)).exits(9).says("bye");
    assert_eq!(signalled(start(&link, STREAMING), Signal::TERM).status.signal(), Some(15));
}

#[test]
fn verify_tells_of_a_departure_and_of_what_was_left_unplayed() {
    let whole = first_process("queued-messages").stdin;
    let verified = |stdin: Option<&str>| {
        let (dir, shim) = playing("queued-messages", &["--timeout", "1"]);
        stdin.inspect(|stdin| _ = start(&shim, STREAMING).finish(stdin));
        run(dir.path(), ["shim", "it's a bin", "--verify"])
    };
    verified(Some(&whole)).exits(0).says("the client played the whole capture");
    verified(None).exits(1).says("never started the stand-in");
    let first_prompt: String = whole.split_inclusive('\n').take(2).collect();
    verified(Some(&first_prompt)).exits(1).says("a prompt");
    verified(Some(&whole.replace("Add tar.", "Add oil."))).exits(1).says("differs in");
    run(tempdir().unwrap().path(), ["shim", "bin", "--verify"]).exits(2).says("holds no shim that plays");
}

#[test]
fn verify_refuses_an_answer_that_the_rules_call_an_error() {
    for (name, rule, right, wrong) in [
        ("permission-allow", "permission-shape", r#""updatedInput":{"#, r#""updatedInput":null,"x":{"#),
        ("ask-user-question", "answer-ignored", r#""updatedInput":{"#, r#""x":{"#),
    ] {
        let whole = first_process(name).stdin;
        let verified = |stdin: &str| {
            let (dir, shim) = playing(name, &[]);
            start(&shim, STREAMING).finish(stdin);
            run(dir.path(), ["shim", "it's a bin", "--verify"])
        };
        verified(&whole).exits(0);
        verified(&whole.replace(right, wrong)).exits(1).says(rule).says("a capture.jsonl:");
    }
}

#[test]
fn a_lenient_shim_takes_other_prompts_and_answers_other_requests() {
    let request = r#"{"type":"control_request","request_id":"mine","request":{"subtype":"set_model","model":"x"}}"#;
    let stdin = format!("{request}\n{}", first_process("text").stdin.replace("Greet me.", "Hello?"));
    let (_dir, shim) = playing("text", &[]);
    Ran::from(start(&shim, STREAMING).finish(&stdin)).exits(3);
    let (dir, shim) = playing("text", &["--lenient"]);
    Ran::from(start(&shim, STREAMING).finish(&stdin)).exits(0).says(r#""request_id":"mine""#).says("Good morning");
    run(dir.path(), ["shim", "it's a bin", "--verify"]).exits(0);
}

#[test]
#[cfg(unix)]
fn it_records_agent_files_and_model_variables_and_no_subcommand() {
    let dir = tempdir().unwrap();
    let script = "#!/bin/sh\n[ \"$1\" = --version ] && echo 2.1.358 || echo \"ran $1\"";
    fs::write(dir.path().join("draft"), script).unwrap();
    assert!(Command::new("install").args(["draft", "cli"]).current_dir(&dir).status().unwrap().success());
    fs::create_dir_all(dir.path().join(".claude/agents")).unwrap();
    fs::write(dir.path().join(".claude/agents/general-purpose.md"), "---\nmodel: haiku\n---\n").unwrap();
    let recorder = shim(dir.path(), &["--record", "out", "--cli", "./cli"]);
    let started = |args: &[&str]| {
        let variables = [("CLAUDE_CODE_SUBAGENT_MODEL", "opus"), ("ANTHROPIC_API_KEY", "the user's")];
        Ran::from(Command::new(&recorder).args(args).envs(variables).current_dir(&dir).output().unwrap()).exits(0)
    };
    started(&["auth", "status", "--json"]).says("ran auth");
    assert_eq!(fs::read_dir(dir.path().join("out")).unwrap().count(), 0);
    started(&["-p", "auth"]).says("ran -p");
    let capture = fs::read_to_string(fs::read_dir(dir.path().join("out")).unwrap().next().unwrap().unwrap().path());
    let header: serde_json::Value = serde_json::from_str(capture.unwrap().lines().next().unwrap()).unwrap();
    assert_eq!(header["files"], serde_json::json!({".claude/agents/general-purpose.md": "---\nmodel: haiku\n---\n"}));
    assert_eq!(header["env"]["CLAUDE_CODE_SUBAGENT_MODEL"], "opus");
    assert!(!header.to_string().contains("the user's"));
}
