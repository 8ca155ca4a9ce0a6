//! `conform test` on apps with a screen: those of `tests/apps`, and published ones.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::support::{PINNED_CLI, Ran, install_playing_cli, repo, run};

const KEYS: &str = "shows = ['prompts', 'streaming', 'thinking', 'tools', 'error']
[client.keys]\nstop = 'Escape'\nallow = 'y'\ndeny = 'n'\nready = '^>'\nbusy = 'working'";

fn terminal_app(quirks: &str) -> String {
    format!("QUIRKS={quirks} python3 '{}'", repo("tests/apps/terminal.py").display())
}

fn project(settings: &str) -> TempDir {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("conform.toml"), format!("[client]\n{settings}")).unwrap();
    dir
}

/// With a shim that plays the capture in place of the real CLI.
fn play(dir: &Path, capture: &str, command: &str, args: &[&str]) -> Ran {
    if !dir.join("fake").exists() {
        install_playing_cli(&dir.join("fake"), &repo(&format!("captures/{capture}.jsonl")));
    }
    run(dir, ["test", "tex[t]", "--cli", "fake/claude", "--terminal", command].iter().chain(args))
}

fn test(dir: &Path, args: &[&str]) -> Value {
    run(dir, ["test", "--cli", PINNED_CLI, "--format", "json"].iter().chain(args)).json()
}

/// `SCENARIO: MESSAGE` for each finding and failure, with only the first line of a message.
fn faults(report: &Value) -> Vec<String> {
    let mut all = Vec::new();
    for capture in report["captures"].as_array().unwrap() {
        let name = Path::new(capture["path"].as_str().unwrap()).file_stem().unwrap().display();
        let own = ["findings", "failures"].into_iter().flat_map(|key| capture[key].as_array().unwrap());
        all.extend(own.map(|it| format!("{name}: {}", it["message"].as_str().unwrap().lines().next().unwrap())));
    }
    all
}

#[track_caller]
fn passes(report: &Value, at_least: usize) {
    assert_eq!(faults(report), [""; 0], "{report:#}");
    assert!(report["captures"].as_array().unwrap().len() >= at_least, "{:#}", report["skipped"]);
}

#[test]
fn a_terminal_app_needs_no_settings_and_its_snapshot_is_steady() {
    let dir = tempdir().unwrap();
    let ran = play(dir.path(), "text", &terminal_app(""), &["--update"]).exits(0);
    ran.says("visible text can't judge these rules: empty-thinking-indicator").says("thinking, tools");
    let snapshot = fs::read_to_string(dir.path().join("captures/snapshots/terminal/text.snap")).unwrap();
    assert!(snapshot.contains("# claude Good morning from the\n") && snapshot.contains("idle #\n"), "{snapshot}");
    play(dir.path(), "text", &terminal_app("splash"), &[]).exits(0).says("1 snapshot matched");
}

#[test]
fn a_finding_shows_the_screen_with_the_place_marked() {
    let ran = play(tempdir().unwrap().path(), "text", &terminal_app("doubles"), &["--timeout", "2"]).exits(1);
    ran.says("text is shown twice").says("│ Good morning from the\n").says("^^^^^^^^^^^^^^^^^^^^^ and again");
}

#[test]
fn an_app_that_takes_no_prompt_fails_with_its_screen() {
    let soon = ["--start-timeout", "3", "--timeout", "3"];
    let ran = play(tempdir().unwrap().path(), "text", &terminal_app("login"), &soon).exits(2);
    ran.says("│ Please log in. Your token: Greet me.").says("If the app first wants a login");
    let ran = play(project("[client.keys]\nready = 'never'").path(), "text", "echo Wait; cat", &soon).exits(2);
    ran.says("│ Wait").says("never matched `ready`");
    play(tempdir().unwrap().path(), "text", "echo No config; exit 7", &[]).exits(2).says("│ No config").says("7");
}

#[test]
fn mistakes_in_the_settings_are_named() {
    for (settings, words) in [
        ("[client.keys]\nstopp = 'q'", "did you mean `stop`"),
        ("[client.keys]\nbusy = '('", "no regular expression"),
        ("[client.keys]\ndeny = 'n'", "no `allow`"),
        ("shows = ['cost']", "can't have \"cost\""),
    ] {
        run(project(settings).path(), ["test", "--cli", "claude", "--terminal", "true"]).exits(2).says(words);
    }
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn keys_open_up_stop_and_permissions() {
    let scenarios = ["permission-deny", "interrupt-permission", "interrupt-streaming", "queued-messages"];
    passes(&test(project(KEYS).path(), &[&scenarios[..], &["--terminal", &terminal_app("")]].concat()), 4);
    let report = test(
        project(KEYS).path(),
        &["permission-allow", "--timeout", "3", "--terminal", &terminal_app("keeps-asking")],
    );
    assert_eq!(faults(&report), ["permission-allow: the screen still asks for a permission that is settled"]);
}
