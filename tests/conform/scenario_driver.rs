//! `conform record SCENARIO`, against stand-ins for the CLI.

use std::fs;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::fake_process::Process;
use crate::fake_programs::Third;
use crate::fakes::Bench;
use crate::support::Ran;

const RECORD: &str = "record mine.yaml --cli fake-cli --out out";
const ONE_TURN: &str = "steps:\n  - prompt: Hi.\n  - wait: result\n";

fn bench(cli: impl Fn(&mut Process) + Send + Sync + 'static, yaml: &str) -> Bench {
    let bench = Bench::new();
    bench.fake_cli(cli).write("mine.yaml", &format!("description: Mine.\n{yaml}"));
    bench
}

fn record(bench: &Bench) -> Ran {
    bench.conform(RECORD).output().unwrap().into()
}

fn sent(records: &[Value]) -> Vec<&Value> {
    records.iter().filter(|it| it["from"] == "client").filter_map(|it| it.get("msg")).collect()
}

#[test]
fn the_cli_sees_a_temporary_project_and_nothing_of_the_user() {
    let (saw, seen) = mpsc::channel();
    let cli = move |cli: &mut Process| {
        let file = fs::read_to_string(cli.start.cwd.join("a/b.txt")).unwrap();
        saw.send((cli.start.env.clone(), cli.start.cwd.clone(), file)).unwrap();
        cli.answer_each_line()
    };
    let yaml =
        "env: {EXTRA: 'yes', ANTHROPIC_API_KEY: other}\nfiles: {a/b.txt: laid}\nargs: [--permission-mode=plan]\n";
    let bench = bench(cli, &format!("{yaml}{ONE_TURN}"));
    Ran::from(bench.conform(RECORD).env("SECRET", "mine").output().unwrap()).exits(0).says("out/mine.jsonl");

    let (env, cwd, file) = seen.try_recv().unwrap();
    assert_eq!([&env["EXTRA"], &env["ANTHROPIC_API_KEY"], &file], ["yes", "conform-dummy-key", "laid"]);
    assert!(env["ANTHROPIC_BASE_URL"].starts_with("http://127.0.0.1:") && env["HOME"].ends_with("home"), "{env:?}");
    assert!(!env.contains_key("SECRET"));
    assert!(cwd.ancestors().nth(2).unwrap().ends_with("tmp"), "{cwd:?}");
    assert_eq!(bench.list("tmp"), [""; 0]);

    let records = bench.records("out/mine.jsonl");
    let argv = "claude -p --input-format stream-json --output-format stream-json --verbose \
                --permission-prompt-tool stdio --include-partial-messages --permission-mode=plan";
    let argv: Vec<_> = argv.split(' ').collect();
    let files = json!({"a/b.txt": "laid"});
    assert_eq!(
        records[0],
        json!({"conform": 1, "argv": argv, "cli_version": "2.1.300", "scenario": "mine", "files": files, "api_version": 2})
    );
    assert_eq!(sent(&records)[1]["message"]["content"], json!([{"type": "text", "text": "Hi."}]));
    assert_eq!((&records[5]["eof"], &records[6]["exit"]), (&json!(true), &json!(0)));
}

#[test]
fn a_resume_names_the_session_and_lists_all_files_so_far() {
    let resume = "  - resume: {args: [--second], files: {b: '2'}}\n  - prompt: Again.\n  - wait: result\n  - kill\n";
    let bench = bench(Process::answer_each_line, &format!("args: [--first]\nfiles: {{a: '1'}}\n{ONE_TURN}{resume}"));
    record(&bench).exits(0);
    let records = bench.records("out/mine.jsonl");
    let second = records.iter().rfind(|record| record["conform"] == 1).unwrap();
    assert!(second["argv"].to_string().ends_with(r#""default","--second","--resume","s1"]"#), "{second}");
    assert_eq!(second["files"], json!({"a": "1", "b": "2"}));
    let ending = records[records.len() - 2..].iter().map(|it| json!([it["from"], it["signal"]]));
    assert_eq!(ending.collect::<Value>(), json!([["client", "SIGKILL"], ["cli", "SIGKILL"]]));
}

#[test]
fn answers_go_to_the_right_request_and_are_completed_from_it() {
    let cli = |cli: &mut Process| {
        let ask = |id, request| json!({"type": "control_request", "request_id": id, "request": request});
        cli.say(ask("gone", json!({"subtype": "can_use_tool"})))
            .say(json!({"type": "control_cancel_request", "request_id": "gone"}))
            .say(ask("mcp", json!({"subtype": "mcp_message", "message": {"id": 7}})))
            .say(ask("old", json!({"subtype": "can_use_tool", "input": {"a": 1}})))
            .say(ask("new", json!({"subtype": "can_use_tool", "input": {"a": 1, "b": 2}})))
            .read_to_end()
    };
    let yaml = "answers: [{to: control_request/mcp_message, with: {mcp_response: {}}}]
steps:
  - wait: {request_id: new}
  - answer: {behavior: allow, updatedInput: {b: 3}}
  - answer: {behavior: deny}";
    let bench = bench(cli, yaml);
    record(&bench).exits(0);
    let records = bench.records("out/mine.jsonl");
    let answers =
        sent(&records).into_iter().skip(1).map(|it| json!([it["response"]["request_id"], it["response"]["response"]]));
    let expected = json!([
        ["mcp", {"mcp_response": {"id": 7}}],
        ["new", {"behavior": "allow", "updatedInput": {"a": 1, "b": 3}}],
        ["old", {"behavior": "deny"}],
    ]);
    assert_eq!(answers.collect::<Value>(), expected);
}

#[test]
fn waits_pass_over_odd_lines_and_never_look_back() {
    let cli = |cli: &mut Process| {
        cli.write(b"words\n\xff\n", 1).say(r#"{"type":"b","text":"\ud83d"}"#).say(r#"{"type":"a"}"#);
    };
    record(&bench(cli, "steps: [wait_all: [a, {text: \"\\ufffd\"}]]")).exits(0);
    record(&bench(cli, "steps: [wait: a, wait: b]"))
        .exits(1)
        .says("waited for `b`, but the CLI ended with exit status 0");
}

#[test]
fn each_kind_of_expectation_can_fail() {
    let subagent = r#"{"type":"assistant","parent_tool_use_id":"t","message":{"model":"claude-sonnet"}}"#;
    let cli = move |cli: &mut Process| cli.complain("careful", 1).say(subagent).answer_each_line();
    let cases = [
        (
            "line: result",
            "line: {is_error: true}",
            r#"expected a line `{"is_error":true}`, but there was none; the nearest is `result/success` with `{"is_error":false}`"#,
        ),
        ("line: result", "line: user", "expected a line `user`, but there was none"),
        ("{line: result, count: 1}", "{line: result, count: 0}", "expected a line `result` 0 times, but saw it 1 time"),
        (
            "in_order: [assistant, result]",
            "in_order: [result, assistant]",
            "expected a line `assistant` after `result`",
        ),
        ("stderr: care*", "stderr: care", "expected `care` on stderr"),
        ("{api: {reply: 1}, count: 0}", "api: {reply: 1}", "expected an API request"),
        (
            "subagent_models: [sonnet]",
            "subagent_models: [haiku]",
            "expected subagents on [haiku], but saw [claude-sonnet]",
        ),
        ("exit: 0", "exit: 3", "expected exit status 3, but the CLI ended with exit status 0"),
        ("{exit: 3, since: 2.1.301}", "{exit: 3, since: 2.1.300}", "expected exit status 3"),
        ("{exit: 3, until: 2.1.300}", "{exit: 3, until: 2.1.1000}", "expected exit status 3"),
    ];
    for (met, unmet, message) in cases {
        let ran = record(&bench(cli, &format!("{ONE_TURN}expect:\n  - {met}\n  - {unmet}\n"))).exits(1);
        assert!(!ran.says(&format!("mine.yaml:7: {message}")).stdout.contains("mine.yaml:6"), "{met}");
    }
}

#[test]
fn an_expected_finding_must_occur() {
    let expecting = |rule| format!("{ONE_TURN}expect:\n  - {{finding: {rule}, reason: On purpose.}}");
    let garbling = |cli: &mut Process| cli.say("{\"type").answer_each_line();
    record(&bench(garbling, &expecting("invalid-line"))).exits(0);
    record(&bench(garbling, &expecting("invalid-lien"))).exits(1).says("mine.yaml:6").says("invalid-line");
    record(&bench(Process::answer_each_line, &expecting("invalid-line")))
        .exits(1)
        .says("expected the finding `invalid-line`");
}

#[test]
fn a_refusal_to_start_fails_with_its_reason_unless_it_is_expected() {
    let refuse = |yaml: &str| record(bench(|_| {}, yaml).silent_cli(|cli| cli.complain("bad flag", 1).exit(1)));
    refuse(ONE_TURN).exits(1).says("`initialize`, but the CLI ended with exit status 1").says("bad flag");
    refuse(&format!("{ONE_TURN}expect: [exit: 1]")).exits(0);
}

#[test]
fn a_time_out_says_what_it_waited_for_and_costs_no_capture() {
    let bench = bench(|_| {}, &format!("timeout: 8\n{ONE_TURN}"));
    bench.fake_cli(bench.hang_with_children());
    fs::create_dir(bench.path("out")).unwrap();
    bench.write("out/mine.jsonl", "earlier");
    record(&bench).exits(1).says("mine.yaml:5: waited 8 s for `result`").says("out/mine.jsonl.failed");
    bench.assert_nothing_is_left();
    assert_eq!(bench.read("out/mine.jsonl"), "earlier");
    assert_eq!(bench.records("out/mine.jsonl.failed").last().unwrap()["signal"], "SIGKILL");

    record(bench.fake_cli(Process::answer_each_line)).exits(0);
    assert_eq!(bench.list("out"), ["mine.jsonl"]);
}

#[test]
fn a_cli_that_floods_or_ignores_its_stdin_runs_into_the_time_out() {
    let flood = |cli: &mut Process| _ = cli.write("{}\n", u64::MAX);
    record(&bench(flood, &format!("timeout: 4\n{ONE_TURN}"))).exits(1).says("waited 4 s for `result`");
    let large = format!("timeout: 4\nsteps: [prompt: {}]", "x".repeat(1 << 20));
    record(&bench(|cli| cli.hang(), &large)).exits(1).says("waited 4 s for the CLI to exit");
}

#[test]
fn children_that_outlive_the_cli_are_ended() {
    let bench = bench(|_| {}, ONE_TURN);
    let programs = bench.programs.clone();
    bench.fake_cli(move |cli| {
        programs.start_children(cli, Third::WithNoEnvironment);
        cli.answer_each_line()
    });
    record(&bench).exits(0);
    bench.assert_nothing_is_left();
}

#[test]
#[cfg(unix)]
fn ctrl_c_and_sigterm_leave_nothing_behind() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let bench = bench(|_| {}, ONE_TURN);
        let child = bench.fake_cli(bench.hang_with_children()).conform(RECORD).spawn().unwrap();
        assert_eq!(bench.signal(child, signal), Some(status));
        bench.assert_nothing_is_left();
        assert!(!bench.path("out").exists());
    }
}

#[test]
fn live_keeps_the_environment_and_writes_a_private_capture() {
    let holds = "replies: [content: [hold: here]]\nsteps: [wait_held: here, release: here]\nexpect: [line: nothing]";
    let (saw, seen) = mpsc::channel();
    let bench = bench(move |cli| saw.send(cli.start.env.clone()).map(|()| cli.read_to_end()).unwrap(), holds);
    let output = bench.conform(RECORD).arg("--live").env("MINE", "kept").output().unwrap();
    Ran::from(output).exits(0).says("Expectations were not checked");
    let env = seen.try_recv().unwrap();
    assert!(env["MINE"] == "kept" && !env.keys().any(|name| name.contains("ANTHROPIC")), "{env:?}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&bench.path("out/mine.jsonl").metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn trouble_is_status_2() {
    let bench = bench(Process::answer_each_line, ONE_TURN);
    record(bench.write("out", "a file")).exits(2).says("can't write out/mine.jsonl");
    record(bench.fake("fake-cli", |cli| cli.say("hello").exit(0))).exits(2).says("`--version` printed `hello`");
    record(bench.fake("fake-cli", |cli| cli.complain("broken", 1).exit(9))).exits(2).says("exit status 9\n  broken");
}
