//! What takes care on Windows: npm's scripts, paths in a baseline, a missing shell, and a driver behind cmd.exe.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::fake_process::Process;
use crate::fakes::Bench;
use crate::support::Ran;

fn run(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

fn project(steps: &str) -> Bench {
    let bench = Bench::new();
    fs::create_dir(bench.path("scenarios")).unwrap();
    bench.write("conform.toml", "").write("scenarios/mine.yaml", &format!("description: Mine.\n{steps}"));
    bench
}

/// A CLI that names a file of its project in each answer.
fn name_a_file(cli: &mut Process) {
    while cli.read().is_some() {
        let (cwd, file) = (cli.start.cwd.clone(), cli.start.cwd.join("notes").join("a.txt"));
        cli.say(json!({"type": "system", "subtype": "init", "cwd": cwd, "session_id": "s1"}))
            .say(json!({"type": "assistant", "message": {"content": [{"type": "text", "text": file}]}}))
            .say(json!({"type": "result", "subtype": "success", "is_error": false, "session_id": "s1"}));
    }
}

#[test]
fn any_argument_reaches_the_cli_that_npm_installed() {
    let (bench, text) = (Bench::new(), "two\nlines & \"%PATH%\" ^ é");
    bench.silent_cli(|cli| cli.say(cli.start.args[1].clone()).exit(0)).programs.install("fake-cli", &bench.path(""));
    let conform = |args| {
        let mut command = bench.conform(args);
        command.env("PATH", bench.path("node_modules").join(".bin"));
        command
    };
    assert_eq!(run(conform("record -o out.jsonl -- claude -p").arg(text)).exits(0).stdout, format!("{text}\n"));
    let shim = run(&mut conform("shim shim --record sessions --cli claude")).exits(0).stdout;
    assert_eq!(run(Command::new(shim.trim_end()).args(["-p", text])).exits(0).stdout, format!("{text}\n"));
    assert_eq!(bench.list("sessions").len(), 1);
}

#[test]
fn a_baseline_is_the_same_from_any_system() {
    let bench = project("steps: [prompt: Hi., wait: result, kill]");
    run(&mut bench.fake_cli(name_a_file).conform("gate --cli fake-cli --update")).exits(0);
    let records = bench.records("captures/mine.jsonl");
    let cwd = records.iter().find_map(|record| record["msg"]["cwd"].as_str()).unwrap();
    assert!(cwd.starts_with("/tmp/conform-") && cwd.ends_with("/project"), "{cwd}");
    assert_eq!(records.last().unwrap()["signal"], "SIGKILL");
    assert!(bench.read("captures/snapshots/mine.snap").contains("● <cwd>/notes/a.txt\n"));
}

#[test]
#[cfg(windows)]
fn a_scenario_that_needs_a_posix_shell_says_so() {
    let bench = project("replies: [content: [tool: {name: Bash}]]");
    let mut record = bench.fake_cli(Process::read_to_end).conform("record mine --cli fake-cli --out out");
    run(&mut record).exits(2).says("needs a POSIX shell; install Git for Windows");
    run(record.env("CLAUDE_CODE_GIT_BASH_PATH", "bash.exe")).exits(0);
}

/// A driver whose client runs in the test.
fn drive(driver: &mut Process, shows_answers: bool) {
    let (mut session, mut blocks) = (None, Vec::new());
    while let Some(action) = driver.read_json() {
        let text = |key: &str| action[key].as_str().unwrap();
        let mut ask = |session: &mut Option<std::process::Child>, message: Value, answer: &str| {
            let cli = session.as_mut().unwrap();
            writeln!(cli.stdin.as_mut().unwrap(), "{message}").unwrap();
            let lines = BufReader::new(cli.stdout.as_mut().unwrap()).lines();
            let messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
            for message in messages.take_while(|message| message["type"] != answer) {
                let text = message["message"]["content"][0]["text"].as_str().filter(|_| shows_answers);
                blocks.extend(text.map(|text| json!({"kind": "text", "text": text})));
            }
        };
        match text("type") {
            "hello" => _ = driver.say(json!({"version": 1, "shows": ["text"]})),
            "open" => {
                let mut cli = Command::new(text("cli"));
                cli.args(["-p", "--input-format", "stream-json", "--output-format", "stream-json"]);
                session = Some(
                    cli.env_clear()
                        .envs(&driver.start.env)
                        .stdin(Stdio::piped())
                        .stdout(Stdio::piped())
                        .spawn()
                        .unwrap(),
                );
                let initialize =
                    json!({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}});
                ask(&mut session, initialize, "control_response");
            }
            "prompt" => ask(&mut session, json!({"type": "user", "message": {"content": text("text")}}), "result"),
            "view" => _ = driver.say(json!({"id": action["id"], "view": {"blocks": blocks}})),
            _ => {}
        }
    }
    session.iter_mut().for_each(|cli| _ = cli.wait());
}

#[test]
fn a_driver_is_judged() {
    let bench = project("steps: [prompt: Hi., wait: result]");
    let mut test = bench.fake_cli(name_a_file).conform("test mine --cli fake-cli --driver driver");
    // As on macOS, the sandbox's path then differs from the one that the capture keeps.
    fs::create_dir(bench.path("T")).unwrap();
    test.env("TMPDIR", bench.path("T"));
    bench.fake("driver", |driver| drive(driver, true));
    run(&mut test).exits(0);
    bench.fake("driver", |driver| drive(driver, false));
    run(&mut test).exits(1).says("nothing-dropped");
}
