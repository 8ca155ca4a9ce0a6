//! `conform record SCENARIO`, against stand-ins for the CLI.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::fakes::{Bench, START_CHILDREN, signal_after};
use crate::support::Ran;

const RECORD: &str = "record mine.yaml --cli fake-cli --out out";
const ONE_TURN: &str = "steps:\n  - prompt: Hi.\n  - wait: result\n";
const ANSWER_EACH_LINE: &str = "while read -r line; do result; done";

fn bench(cli: &str, yaml: &str) -> Bench {
    let bench = Bench::new();
    bench.cli(cli).write("mine.yaml", &format!("description: Mine.\n{yaml}"));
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
    let cli = format!(r#"env > "$BENCH/env"; pwd > "$BENCH/pwd"; cat a/b.txt > "$BENCH/file"; {ANSWER_EACH_LINE}"#);
    let yaml =
        "env: {EXTRA: 'yes', ANTHROPIC_API_KEY: other}\nfiles: {a/b.txt: laid}\nargs: [--permission-mode=plan]\n";
    let bench = bench(&cli, &format!("{yaml}{ONE_TURN}"));
    Ran::from(bench.conform(RECORD).env("SECRET", "mine").output().unwrap()).exits(0).says("out/mine.jsonl");

    let env = bench.read("env");
    for set in ["EXTRA=yes", "ANTHROPIC_API_KEY=conform-dummy-key", "ANTHROPIC_BASE_URL=http://127.0.0.1:", "/home\n"] {
        assert!(env.contains(set), "{set} in {env}");
    }
    assert!(!env.contains("SECRET"));
    assert!(bench.read("pwd").contains("/tmp/conform-"));
    assert_eq!(bench.read("file"), "laid");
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
    let bench = bench(ANSWER_EACH_LINE, &format!("args: [--first]\nfiles: {{a: '1'}}\n{ONE_TURN}{resume}"));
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
    let cli = r#"ask() { echo '{"type":"control_request","request_id":"'$1'","request":'$2'}'; }
        ask gone '{"subtype":"can_use_tool"}'; echo '{"type":"control_cancel_request","request_id":"gone"}'
        ask mcp '{"subtype":"mcp_message","message":{"id":7}}'
        ask old '{"subtype":"can_use_tool","input":{"a":1}}'; ask new '{"subtype":"can_use_tool","input":{"a":1,"b":2}}'
        cat > /dev/null"#;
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
    let cli = r#"printf 'words\n\377\n{"type":"b","text":"\\ud83d"}\n{"type":"a"}\n'"#;
    record(&bench(cli, "steps: [wait_all: [a, {text: \"\\ufffd\"}]]")).exits(0);
    record(&bench(cli, "steps: [wait: a, wait: b]"))
        .exits(1)
        .says("waited for `b`, but the CLI ended with exit status 0");
}

#[test]
fn each_kind_of_expectation_can_fail() {
    let subagent = r#"{"type":"assistant","parent_tool_use_id":"t","message":{"model":"claude-sonnet"}}"#;
    let cli = format!("echo careful >&2; echo '{subagent}'; {ANSWER_EACH_LINE}");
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
        let ran = record(&bench(&cli, &format!("{ONE_TURN}expect:\n  - {met}\n  - {unmet}\n"))).exits(1);
        assert!(!ran.says(&format!("mine.yaml:7: {message}")).stdout.contains("mine.yaml:6"), "{met}");
    }
}

#[test]
fn an_expected_finding_must_occur() {
    let expecting = |rule| format!("{ONE_TURN}expect:\n  - {{finding: {rule}, reason: On purpose.}}");
    let garbling = format!("echo '{{\"type'; {ANSWER_EACH_LINE}");
    record(&bench(&garbling, &expecting("invalid-line"))).exits(0);
    record(&bench(&garbling, &expecting("invalid-lien"))).exits(1).says("mine.yaml:6").says("invalid-line");
    record(&bench(ANSWER_EACH_LINE, &expecting("invalid-line"))).exits(1).says("expected the finding `invalid-line`");
}

#[test]
fn a_refusal_to_start_fails_with_its_reason_unless_it_is_expected() {
    let cli = "refuse; echo 'bad flag' >&2; exit 1";
    record(&bench(cli, ONE_TURN)).exits(1).says("`initialize`, but the CLI ended with exit status 1").says("bad flag");
    record(&bench(cli, &format!("{ONE_TURN}expect: [exit: 1]"))).exits(0);
}

#[test]
fn a_time_out_says_what_it_waited_for_and_costs_no_capture() {
    let bench = bench(&format!("{START_CHILDREN}; sleep 600"), &format!("timeout: 2\n{ONE_TURN}"));
    fs::create_dir(bench.path("out")).unwrap();
    bench.write("out/mine.jsonl", "earlier");
    record(&bench).exits(1).says("mine.yaml:5: waited 2 s for `result`").says("out/mine.jsonl.failed");
    bench.assert_nothing_is_left();
    assert_eq!(bench.read("out/mine.jsonl"), "earlier");
    assert_eq!(bench.records("out/mine.jsonl.failed").last().unwrap()["signal"], "SIGKILL");

    record(bench.cli(ANSWER_EACH_LINE)).exits(0);
    assert_eq!(bench.list("out"), ["mine.jsonl"]);
}

#[test]
fn a_cli_that_floods_or_ignores_its_stdin_runs_into_the_time_out() {
    record(&bench("yes '{}'", &format!("timeout: 2\n{ONE_TURN}"))).exits(1).says("waited 2 s for `result`");
    let large = format!("timeout: 2\nsteps: [prompt: {}]", "x".repeat(1 << 20));
    record(&bench("sleep 600", &large)).exits(1).says("waited 2 s for the CLI to exit");
}

#[test]
fn children_that_outlive_the_cli_are_ended() {
    let with_no_environment = r#"env -i sleep 600 & echo $! >> "$BENCH/pids""#;
    let bench = bench(&format!("{START_CHILDREN}; {with_no_environment}; {ANSWER_EACH_LINE}"), ONE_TURN);
    record(&bench).exits(0);
    bench.assert_nothing_is_left();
}

#[test]
fn ctrl_c_and_sigterm_leave_nothing_behind() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let bench = bench(&format!("{START_CHILDREN}; sleep 600"), ONE_TURN);
        let child = bench.conform(RECORD).spawn().unwrap();
        assert_eq!(signal_after(&bench.path("pids"), signal, child), Some(status));
        bench.assert_nothing_is_left();
        assert_eq!(bench.list("out"), [""; 0]);
    }
}

#[test]
fn live_keeps_the_environment_and_writes_a_private_capture() {
    let holds = "replies: [content: [hold: here]]\nsteps: [wait_held: here, release: here]\nexpect: [line: nothing]";
    let bench = bench(r#"env > "$BENCH/env"; cat > /dev/null"#, holds);
    let output = bench.conform(RECORD).arg("--live").env("MINE", "kept").output().unwrap();
    Ran::from(output).exits(0).says("Expectations were not checked");
    let env = bench.read("env");
    assert!(env.contains("MINE=kept") && !env.contains("ANTHROPIC"), "{env}");
    assert_eq!(fs::metadata(bench.path("out/mine.jsonl")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn trouble_is_status_2() {
    let bench = bench(ANSWER_EACH_LINE, ONE_TURN);
    record(bench.write("out", "a file")).exits(2).says("can't write the capture out/mine.jsonl");
    record(bench.program("fake-cli", "echo hello")).exits(2).says("`--version` printed `hello`");
    record(bench.program("fake-cli", "echo broken >&2; exit 9")).exits(2).says("exit status 9\n  broken");
}
