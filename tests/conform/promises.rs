//! Programs written against version 1.0.0 keep working, and what it stored keeps opening. `tests/released` holds what
//! that version wrote: its captures, snapshots, scenarios and settings, its JSON reports, and the flags of its help.

use std::collections::BTreeSet;
use std::fs;

use conform::{Block, BlockKind, Client, Event, Finding, Lacks, Report, Severity, Shows, State, View};
use serde_json::Value;
use tempfile::{TempDir, tempdir};
use walkdir::WalkDir;

use crate::support::{PINNED_CLI, repo, run};

/// A copy, since commands write beside their input.
fn project() -> TempDir {
    let (from, to) = (repo("tests/released"), tempdir().unwrap());
    for entry in WalkDir::new(&from).min_depth(1).into_iter().map(Result::unwrap) {
        let path = to.path().join(entry.path().strip_prefix(&from).unwrap());
        if entry.file_type().is_dir() { fs::create_dir(path) } else { fs::copy(entry.path(), path).map(drop) }.unwrap();
    }
    to
}

/// Each key's path, with the type of its value.
fn keys(json: &Value, path: &str, found: &mut BTreeSet<String>) {
    match json {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| keys(value, &format!("{path}.{key}"), found)),
        Value::Array(items) => items.iter().for_each(|item| keys(item, &format!("{path}[]"), found)),
        Value::String(_) => _ = found.insert(format!("{path}: string")),
        Value::Number(_) => _ = found.insert(format!("{path}: number")),
        Value::Bool(_) => _ = found.insert(format!("{path}: boolean")),
        Value::Null => {}
    }
}

#[track_caller]
fn has_the_keys_of(project: &TempDir, stored: &str, command: &str, status: i32) {
    let stored = fs::read_to_string(repo("tests/released/reports").join(stored)).unwrap();
    let (mut then, mut now) = Default::default();
    keys(&serde_json::from_str(&stored).unwrap(), "", &mut then);
    keys(&run(project.path(), command.split(' ')).exits(status).json(), "", &mut now);
    assert!(then.len() > 3 && then.is_subset(&now), "`{command}` lost {:?}", then.difference(&now));
}

#[test]
fn stored_captures_snapshots_and_settings_pass() {
    let ran = run(project().path(), ["replay", "captures", "--strict", "--require-snapshots"]);
    ran.exits(0).says("3 captures").says("1 expected finding");
}

#[test]
fn accepted_drift_still_passes() {
    let project = project();
    run(project.path(), ["drift", "older", "captures", "--strict"]).exits(0);
    fs::write(project.path().join("conform.toml"), "").unwrap();
    run(project.path(), ["drift", "older", "captures", "--strict"]).exits(1);
}

#[test]
fn reports_keep_their_keys() {
    has_the_keys_of(&project(), "replay.json", "replay captures older --config empty.toml --coverage --format json", 0);
    has_the_keys_of(&project(), "show.json", "show captures/permission-allow.jsonl --format json", 0);
    has_the_keys_of(&project(), "drift.json", "drift older captures --config empty.toml --strict --format json", 1);
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_stored_baseline_needs_an_update_and_then_passes_the_gate() {
    let project = project();
    // This is the step for a project that is to play no scenarios but its own.
    let settings = project.path().join("conform.toml");
    fs::write(&settings, format!("built_in_scenarios = false\n{}", fs::read_to_string(&settings).unwrap())).unwrap();
    let refused = run(project.path(), ["gate", "--cli", PINNED_CLI]).exits(2).says("3 captures").says("--update");
    assert_eq!((refused.stdout.as_str(), refused.stderr.lines().count()), ("", 1));
    run(project.path(), ["gate", "--cli", PINNED_CLI, "--update"]).exits(0).says("wrote 3 captures");
    has_the_keys_of(&project, "gate.json", &format!("gate --cli {PINNED_CLI} --strict --format json"), 0);
}

#[test]
fn commands_keep_their_flags() {
    let stored = fs::read_to_string(repo("tests/released/flags.txt")).unwrap();
    assert!(stored.lines().count() > 10);
    for (command, flags) in stored.lines().map(|line| line.split_once(':').unwrap()) {
        let help = run(&repo(""), [command, "--help"]).exits(0).stdout;
        let words: BTreeSet<_> = help.split([' ', ',', '\n', ':', ']']).collect();
        assert_eq!(flags.split_whitespace().find(|flag| !words.contains(flag)), None, "conform {command}");
    }
}

/// It names each part of the library that version 1.0.0 had.
#[test]
fn a_rust_client_compiles_and_passes() {
    #[derive(Default)]
    struct Transcript(View);

    impl Client for Transcript {
        const SHOWS: &[Shows] = &[Shows::Text];
        const LACKS: &[Lacks] = &[Lacks::SilenceTimeout, Lacks::EarlyCompacting, Lacks::Reload, Lacks::Switch];

        fn handle(&mut self, event: Event<'_>) {
            match event {
                Event::Received { line, .. } => {
                    let line: Value = serde_json::from_str(&conform::without_lone_surrogates(line)).unwrap();
                    let parts = line["message"]["content"].as_array().filter(|_| line["type"] == "assistant");
                    let texts = parts.into_iter().flatten().filter_map(|part| part["text"].as_str());
                    self.0.blocks.extend(texts.map(|text| Block::new(BlockKind::Text, text)));
                }
                Event::Start { argv, .. } => assert!(!argv.is_empty()),
                Event::Sent { line, .. } => assert!(!line.is_empty()),
                Event::Forget => self.0.blocks.clear(),
                Event::Exit | Event::Silence | Event::Shutdown | Event::Switch | Event::Reload => {
                    self.0.compacting = false;
                }
                _ => {}
            }
        }

        fn view(&self) -> View {
            self.0.clone()
        }
    }

    fn is_data<T: Clone + Eq + std::fmt::Debug + serde::Serialize + serde::de::DeserializeOwned>(_: &T) {}
    let View { state, compacting, permissions, blocks, .. } = View::default();
    let Block { kind, text, parent, tokens, redacted, foldout, id, result, .. } = Block::new(BlockKind::Note, "");
    is_data::<(State, bool, Vec<String>, Vec<Block>, View)>(&(state, compacting, permissions, blocks, View::default()));
    is_data::<(BlockKind, [String; 2], [Option<String>; 2])>(&(kind, [text, id], [parent, result]));
    is_data::<(u64, [bool; 2], [Severity; 2])>(&(tokens, [redacted, foldout], [Severity::Warning, Severity::Error]));
    is_data(&[Shows::Prompts, Shows::Text, Shows::Streaming, Shows::Thinking, Shows::ThinkingTokens, Shows::Tools]);
    is_data(&[Shows::Subagents, Shows::Compacting, Shows::State, Shows::Permissions]);
    is_data(&[State::Starting, State::Ready, State::Streaming, State::ToolRunning, State::WaitingPermission]);
    is_data(&(State::Errored, [BlockKind::Prompt, BlockKind::Text, BlockKind::Thinking, BlockKind::Tool]));

    let checked: Result<Report, conform::Error> = conform::check(repo("tests/released/older"), Transcript::default);
    let report = checked.unwrap();
    assert!(report.passed() && report.not_checked().contains(&"thinking-preserved"), "{report}");
    let fields = |Finding { rule, severity, file, line, message, .. }| (rule, severity, file, line, message);
    let findings: Vec<(&str, Severity, std::path::PathBuf, u64, String)> =
        report.findings().into_iter().map(fields).collect();
    assert!(matches!(&findings[..], [("lone-surrogate", Severity::Warning, ..)]), "{findings:?}");
}
