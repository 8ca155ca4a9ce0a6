//! `conform test` on clients that mishandle a CLI that misbehaves, or a choice of the person's.
//!
//! Most are the example driver for the TypeScript SDK with one thing changed. It passes as it is, in `subjects`.

use std::fs;

use tempfile::{tempdir, tempdir_in};

use crate::subjects::typescript_sdk;
use crate::support::{PINNED_CLI, Ran, repo, run};

fn test(client: [&str; 2], scenario: &str) -> Ran {
    run(tempdir().unwrap().path(), ["test", scenario, "--cli", PINNED_CLI, "--timeout", "5"].iter().chain(&client))
}

/// Each edit is a piece of the driver, and what takes its place.
#[track_caller]
fn test_changed(scenario: &str, edits: &[(&str, &str)]) -> Ran {
    let mut source = fs::read_to_string(repo("examples/drivers/driver.mjs")).unwrap();
    for (old, new) in edits {
        assert!(source.contains(old), "the driver has no `{old}`");
        source = source.replace(old, new);
    }
    let folder = tempdir_in(typescript_sdk()).unwrap();
    let path = folder.path().join("driver.mjs");
    fs::write(&path, source).unwrap();
    test(["--driver", &format!("node \"{}\"", path.display())], scenario)
}

const NO_RESTART: (&str, &str) = ("if (!session) start();", "if (!session) return;");
const NO_ERROR: (&str, &str) = (r#"endTurn("errored", String(error))"#, r#"endTurn("ready", null)"#);

#[test]
fn a_recorded_fault_is_held_against_neither_side() {
    let names = ["cli-wedged", "cli-loses-result", "cli-never-answers", "cli-refuses-resume", "cli-dies-in-line"];
    for name in names {
        let (folder, capture) =
            (tempdir().unwrap(), fs::read_to_string(repo(&format!("captures/{name}.jsonl"))).unwrap());
        let unmarked = capture.split_inclusive('\n').filter(|line| !line.contains(r#""from":"conform""#));
        fs::write(folder.path().join("marked.jsonl"), &capture).unwrap();
        fs::write(folder.path().join("unmarked.jsonl"), unmarked.collect::<String>()).unwrap();
        run(folder.path(), ["replay", "marked.jsonl", "--strict"]).exits(0);
        run(folder.path(), ["replay", "unmarked.jsonl", "--strict"]).exits(1);
    }
}

#[test]
#[ignore = "installs the TypeScript SDK and the real CLI with npm"]
fn after_the_cli_dies_a_client_must_go_on_or_say_why_not() {
    let scenario = "cli-dies-between-turns";
    test_changed(scenario, &[NO_RESTART]).exits(0);
    test_changed(scenario, &[NO_ERROR]).exits(0);
    test_changed(scenario, &[NO_RESTART, NO_ERROR]).exits(1).says("the next prompt reached no CLI");
    test_changed(scenario, &[NO_ERROR, ("resume: sessionId || undefined", "")]).exits(1).says("in a new session");
}

#[test]
#[ignore = "installs the TypeScript SDK and the real CLI with npm"]
fn a_choice_that_has_no_effect_is_the_clients_fault() {
    for (scenario, edit, fault) in [
        ("options", ("includePartialMessages: true, model,", "includePartialMessages: true,"), "`sonnet` as the model"),
        ("options", ("thinking: thinking &&", "settings: thinking &&"), "was given `summarized` thinking"),
        ("options", ("append: system_prompt", "suffix: system_prompt"), "was given the system prompt"),
        ("options", ("{ ...agent, model }", "agent"), "the model of the subagent `Explore`"),
        ("model-chosen", ("session?.setModel(action.model)", "undefined"), "`haiku` as the model"),
        (
            "permission-modes",
            ("session?.setPermissionMode(action.mode)", "undefined"),
            "the next turn in `acceptEdits`",
        ),
        ("image-prompt", ("...attachments.map(attachment), ", ""), "did not send the attachment"),
        ("permission-always", ("always ? suggestions : undefined", "undefined"), "asked about a call of Bash again"),
        ("permission-allow", ("always ? suggestions : undefined", "suggestions"), "allowed only once"),
    ] {
        test_changed(scenario, &[edit]).exits(1).says(fault);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "installs the real CLI with npm"]
fn a_program_must_read_its_pipes_with_care() {
    let program = |stderr: &str, stdout: &str| {
        let flags = "'--output-format', 'stream-json', '--verbose'";
        format!(
            r#"python3 -c "
import json, os, subprocess as s
cli = s.Popen(['claude', '-p', os.environ['CONFORM_PROMPT'], {flags}], stdin=s.DEVNULL, stdout=s.PIPE, stderr={stderr})
chunks = iter(lambda: cli.stdout.read1(), b'')
for line in {stdout}: print(json.loads(line).get('result', ''))""#
        )
    };
    let (whole, alone) = ("b''.join(chunks).decode()", "''.join(it.decode(errors='replace') for it in chunks)");
    let messages = |text: &str| format!("[it for it in {text}.splitlines() if it.startswith('{{')]");
    for (scenario, wrong, fault) in [
        ("cli-floods-stderr", program("s.PIPE", &messages(whole)), "a megabyte to stderr"),
        ("cli-splits-text", program("s.DEVNULL", &messages(alone)), "missing from stdout"),
        ("cli-prints-text", program("s.DEVNULL", &format!("{whole}.splitlines()")), "a line that is not JSON"),
    ] {
        test(["--run", &program("s.DEVNULL", &messages(whole))], scenario).exits(0);
        test(["--run", &wrong], scenario).exits(1).says(fault);
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "installs the TypeScript SDK and the real CLI with npm"]
    fn a_client_may_not_hang_crash_or_keep_quiet() {
        let own_spawn = [
            ("import { extname }", "import { spawn } from 'node:child_process';\nimport { extname }"),
            ("prompts.write(", "raw.stdin.write('\\n'); prompts.write("),
            ("let stopTimer;", "let stopTimer, raw;"),
            (
                "canUseTool, include",
                "spawnClaudeCodeProcess: (it) => (raw = spawn(it.command, it.args, it)), canUseTool, include",
            ),
            ("reading = read(session);", "reading = read(session); raw.stdin.removeAllListeners('error');"),
        ];
        let asks_for_state = (
            "cwd, canUseTool,",
            "cwd, canUseTool, env: { ...process.env, CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1' },",
        );
        for (scenario, edits, fault) in [
            ("cli-wedged", &[("STOP_MS = 10_000", "STOP_MS = 600_000")][..], "stayed busy even after Stop"),
            ("cli-loses-result", &[asks_for_state, (r#"=== "idle""#, "=== null")], "said that it is idle"),
            ("cli-lingers", &[("session?.close(), EXIT_MS", "process.exit(), EXIT_MS")], "left the CLI running"),
            (
                "cli-refuses-resume",
                &[("String(error)", "'Exit status 1.'"), ("? reason : null", "? '?' : null")],
                "not told its reason",
            ),
            ("answer-only-in-result", &[("!hasText && reason", "false")], "came only in the `result`"),
            ("cli-dies-at-prompt", &own_spawn, "EPIPE"),
        ] {
            if cfg!(unix) || scenario != "cli-dies-at-prompt" {
                test_changed(scenario, edits).exits(1).says(fault);
            }
        }
    }
}
