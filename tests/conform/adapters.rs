//! `--client`: the example clients, the bugs that real clients have shipped, and adapters that misbehave.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::edit::folder_with;
use crate::support::{Ran, repo, run};

fn replay(folder: &Path, client: &str, more: &[&str]) -> Ran {
    replay_some("captures", folder, client, more)
}

fn replay_some(captures: &str, folder: &Path, client: &str, more: &[&str]) -> Ran {
    let (captures, config) = (repo(captures), repo("conform.toml"));
    let args = ["replay", captures.to_str().unwrap(), "--config", config.to_str().unwrap(), "--client", client];
    run(folder, args.iter().chain(more))
}

fn example(path: &str) -> String {
    fs::read_to_string(repo("examples").join(path)).unwrap()
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn the_python_client_passes() {
    let report = replay(&repo("examples/python"), "python3 -B adapter.py", &["--format", "json"]).exits(0).json();
    assert_eq!((&report["not_checked"], &report["not_exercised"]), (&serde_json::json!([]), &serde_json::json!([])));
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn counted_thinking_may_stay_when_its_turn_fails() {
    let client = format!("python3 -B \"{}\"", repo("examples/python/adapter.py").display());
    let flags = ["--variation", "failed-turn", "--vary", "20"];
    replay_some("captures/text-no-partials.jsonl", folder_with(&[]).path(), &client, &flags).exits(0);
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn requiring_snapshots_takes_in_the_clients() {
    let folder = folder_with(&[("text.jsonl", crate::desk::capture("text").as_bytes())]);
    let client = format!("python3 -B \"{}\"", repo("examples/python/adapter.py").display());
    let replay = |flags: &[&str]| run(folder.path(), ["replay", "text.jsonl"].iter().chain(flags));
    replay(&["--update"]).exits(0);
    replay(&["--client", &client]).exits(0);
    replay(&["--client", &client, "--require-snapshots"]).exits(1).says("there is no");
    replay(&["--client", &client, "--update"]).exits(0);
    replay(&["--client", &client, "--require-snapshots"]).exits(0);
}

#[test]
#[ignore = "installs TypeScript with npm"]
fn the_typescript_client_passes() {
    let files = ["adapter.ts", "client.ts", "package.json", "tsconfig.json"]
        .map(|name| (name, example(&format!("typescript/{name}"))));
    let folder = folder_with(&files.each_ref().map(|(name, text)| (*name, text.as_bytes())));
    for args in [&["install", "--no-audit"][..], &["exec", "tsc"]] {
        let npm = Command::new(which::which("npm").unwrap()).args(args).current_dir(&folder).output();
        Ran::from(npm.unwrap()).exits(0);
    }
    replay(folder.path(), "node dist/adapter.js", &["--strict"]).exits(0);
    replay_some("captures/permission-*.jsonl", folder.path(), "node dist/adapter.js", &["--vary", "2", "--strict"])
        .exits(0);
}

/// The captures that expose those bugs.
const TELLING: &str = "captures/{compact,interrupt,killed,slash,stream,subagent-text,thinking}*.jsonl";

/// Each is the rule that must catch it, and the changes to the Python client that plant it.
const BUGS: &[(&str, &[(&str, &str)])] = &[
    // Streamed thinking is thrown away at finalize.
    ("thinking-preserved", &[("draft.text = text or draft.text", "draft.text = text")]),
    // A reload loses the count.
    ("thinking-preserved", &[("Block(**fields)", "Block(**fields | {'tokens': 0})")]),
    // Empty thinking is a foldout.
    ("empty-thinking-indicator", &[(" and bool(self.text.strip())", "")]),
    // `system/status` is ignored.
    (
        "compacting-shown",
        &[(
            r#"self.compacting = message.get("status") == "compacting""#,
            "self.compacting &= message.get('status') is not None",
        )],
    ),
    // "requesting" clears compacting.
    ("compacting-shown", &[(r#" if message.get("status") in ("compacting", None)"#, "")]),
    // Compacting is left on after the process died.
    (
        "compacting-cleared",
        &[(
            "ended(self) -> None:\n        self.end_turn()",
            "ended(self) -> None:\n        on = self.compacting\n        self.end_turn()\n        self.compacting = on",
        )],
    ),
    // Compacting is left on after ten minutes of silence.
    ("compacting-cleared", &[("            self.busy = self.compacting = False", "            self.busy = False")]),
    // `/compactor` is taken for `/compact`.
    ("compacting-shown", &[(r#"text.split()[:1] == ["/compact"]"#, "text.startswith('/compact')")]),
    // Streamed thinking is merged into a redacted block.
    (
        "redacted-thinking-noted",
        &[(
            "self.drafts.append(self.add(Block(event[",
            "self.drafts.append(self.blocks[-1] if self.blocks[-1].redacted and event['content_block']['type'] == 'thinking' else self.add(Block(event[",
        )],
    ),
    // Text is shown as deltas and again whole.
    (
        "text-duplicated",
        &[(
            "self.drafts.remove(draft)",
            "self.drafts.remove(draft)\n            if kind == 'text': self.add(Block(kind, text))",
        )],
    ),
    // An abandoned attempt stays.
    ("text-duplicated", &[(" if block not in self.drafts]", "]")]),
    // A subagent's text is shown as the parent's.
    ("subagent-nested", &[("self.add(Block(kind, text, parent))", "self.add(Block(kind, text))")]),
    // A permission dialog is left up after its cancel.
    ("turn-closed", &[(r#"self.permissions.pop(message["request_id"], None)"#, "pass")]),
];

#[test]
#[ignore = "needs Python 3.10 or later"]
fn a_crash_after_the_last_result_is_blamed_on_its_own_capture() {
    let late = r#"{"from":"cli","msg":{"type":"rate_limit_event","rate_limit_info":{"status":"allowed"}}}"#;
    let sound = std::fs::read_to_string(repo("captures/text.jsonl")).unwrap();
    let crashing = sound.replace(sound.lines().find(|line| line.contains(r#""eof""#)).unwrap(), late);
    let folder = folder_with(&[("a.jsonl", crashing.as_bytes()), ("b.jsonl", sound.as_bytes())]);
    let client = crate::bugs::client_with("DiesOnRateLimit");
    let ran = run(folder.path(), ["replay", "a.jsonl", "b.jsonl", "--adapter", &client]).exits(2);
    assert!(!ran.says("a.jsonl: the adapter").stderr.contains("b.jsonl"));
}

mod fake_adapters {
    use serde_json::{Value, json};

    use super::*;
    use crate::fake_process::Process;
    use crate::fakes::Bench;

    type OnView = fn(&mut Process, &Value);

    const IDLE: OnView = |adapter, id| _ = adapter.say(json!({"id": id, "view": {"state": "ready", "blocks": null}}));

    fn replay_text(client: &str, seconds: u32, adapter: impl Fn(&mut Process) + Send + Sync + 'static) -> Ran {
        let bench = Bench::new();
        bench.write("text.jsonl", &crate::desk::capture("text")).fake("adapter", adapter);
        let _limit = crate::support::Limit::minutes(10);
        bench.conform(&format!("replay text.jsonl --timeout {seconds} --client {client}")).output().unwrap().into()
    }

    /// With an adapter that shows these parts.
    fn replay_showing(shows: &'static [&str], seconds: u32, on_view: OnView) -> Ran {
        replay_text("adapter", seconds, move |adapter| {
            adapter.complain("y", 1).say(json!({"version": 1, "shows": shows}));
            while let Some(event) = adapter.read_json() {
                if event["type"] == "view" {
                    on_view(adapter, &event["id"]);
                }
            }
        })
    }

    #[test]
    fn rules_about_what_is_left_out_are_not_checked() {
        let ran = replay_showing(&["state"], 300, IDLE).exits(1).says("the view is not busy during a turn");
        ran.says("not checked, since the client does not show what they judge: nothing-dropped");
        replay_showing(&[], 300, IDLE).exits(2).says("no rule could be checked");
        replay_showing(&["thinking"], 300, IDLE).exits(2).says("no rule could be checked");
    }

    #[test]
    fn a_failure_shows_the_line_and_both_views() {
        let ran = replay_showing(&["prompts"], 300, IDLE).exits(1).says("text.jsonl:4");
        ran.says("the view should have `").says("and has no such block").says("at fault: the client");
    }

    #[test]
    fn an_adapter_that_misbehaves_gets_a_message_with_its_stderr() {
        let cases: [(OnView, _); 6] = [
            (|it, _| it.exit(3), "status 3 before it answered `view`"),
            (|it, _| _ = it.write("y\n", u64::MAX), "it is not JSON"),
            (|it, _| _ = it.write([0; 1 << 16], u64::MAX), "MiB with no newline"),
            (|it, _| _ = it.say(r#"{"id":1,"view":{"stat":"ready"}}"#), "unknown field `stat`"),
            (|it, _| _ = it.say(r#"{"id":1,"view":{}}"#), "its view has none"),
            (|it, id| (0..2).for_each(|_| IDLE(it, id)), "answer only `view`, once each"),
        ];
        for (on_view, message) in cases {
            replay_showing(&["state"], 300, on_view).exits(2).says(message).says("\n  y");
        }
        // On a busy machine, `hello` may be the first question that is not answered in time.
        let stalls: [OnView; 2] = [|it, _| it.hang(), |it, _| _ = it.complain("y", u64::MAX)];
        for on_view in stalls {
            replay_showing(&["state"], 2, on_view).exits(2).says("did not answer").says("within 2 s");
        }
        replay_text("no-such-adapter", 300, |_| {}).exits(2).says("before it answered `hello`");
        let newer = |adapter: &mut Process| adapter.say(r#"{"version":2,"shows":[]}"#).read_to_end();
        replay_text("adapter", 300, newer).exits(2).says("speaks version 2");
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs Python 3.10 or later"]
    fn the_python_client_passes_its_variants() {
        let client = format!("python3 -B \"{}\"", repo("examples/python/adapter.py").display());
        replay(folder_with(&[]).path(), &client, &["--vary", "3", "--strict"]).exits(0);
    }

    #[test]
    #[ignore = "needs Python 3.10 or later"]
    fn each_shipped_bug_is_caught_by_its_own_rule() {
        for (rule, changes) in BUGS {
            let client = changes.iter().fold(example("python/client.py"), |source, (from, to)| {
                assert_eq!(source.matches(from).count(), 1, "{from}");
                source.replace(from, to)
            });
            let folder = folder_with(&[
                ("client.py", client.as_bytes()),
                ("adapter.py", example("python/adapter.py").as_bytes()),
            ]);
            let report = replay_some(TELLING, folder.path(), "python3 adapter.py", &["--strict", "--format", "json"])
                .exits(1)
                .json();
            let findings =
                report["captures"].as_array().unwrap().iter().flat_map(|it| it["findings"].as_array().unwrap());
            let rules: BTreeSet<_> = findings.map(|finding| finding["rule"].as_str().unwrap()).collect();
            assert_eq!(rules, [*rule].into(), "{changes:?}");
        }
    }
}
