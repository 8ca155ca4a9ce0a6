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

#[test]
#[ignore = "installs the real CLI with npm"]
fn lines_that_are_typed_ahead_are_typed_once() {
    let app = format!("python3 '{}'", repo("tests/apps/lines.py").display());
    passes(&test(tempdir().unwrap().path(), &["queued-messages", "--terminal", &app]), 1);
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn an_app_goes_on_after_a_fault_or_tells_why_not() {
    let try_out = |quirks: &str, scenarios: &[&str]| {
        let app = ["--timeout", "3", "--terminal", &terminal_app(quirks)];
        test(tempdir().unwrap().path(), &[scenarios, &app].concat())
    };
    passes(&try_out("", &["cli-dies-at-prompt", "answer-only-in-result"]), 2);
    passes(&try_out("quits", &["cli-dies-in-turn"]), 1);
    let expected = [
        "answer-only-in-result: an answer that came only in the `result` is not shown",
        "cli-dies-at-prompt: the next prompt reached no CLI, and the person was not told",
    ];
    assert_eq!(
        faults(&try_out("hides-crashes,ignores-results", &["answer-only-in-result", "cli-dies-at-prompt"])),
        expected
    );
    let silent = faults(&try_out("quits,hides-crashes", &["cli-dies-in-turn"]));
    assert!(silent[0].starts_with("cli-dies-in-turn: the client ended with"), "{silent:?}");
}

/// Whole runs, browsers and published apps, for `.ci/full`. `tests/apps/published` lists the real bugs of those.
mod slow {
    use std::path::PathBuf;
    use std::process::Command;
    use std::sync::OnceLock;

    use tempfile::tempdir_in;

    use super::*;
    use crate::subjects::{copy_of, succeed, with_npm_packages};

    /// Has the published apps, Playwright, and the example drivers with the helpers that they import.
    fn installed() -> &'static Path {
        static FOLDER: OnceLock<PathBuf> = OnceLock::new();
        FOLDER.get_or_init(|| {
            let folder = with_npm_packages("tests/apps/published", "apps");
            copy_of("examples/apps", "apps");
            copy_of("packaging/npm", "apps/node_modules/claude-conform");
            copy_of("packaging/python/claude_conform", "apps/claude_conform");
            succeed(Command::new("python3").args(["-m", "venv", "venv"]).current_dir(&folder));
            let install = ["install", "-qr", "requirements.txt"];
            succeed(Command::new(folder.join("venv/bin/pip")).args(install).current_dir(&folder));
            folder
        })
    }

    /// The variable that tells a driver its browser.
    fn chromium() -> String {
        let name = std::env::var("CHROMIUM").unwrap_or("chromium".into());
        format!("CHROMIUM='{}'", which::which(name).expect("these need Chromium").display())
    }

    /// A project with the app's settings, in which `CHROMIUM` stands for that variable.
    fn published(name: &str) -> TempDir {
        let project = tempdir_in(installed()).unwrap();
        let settings = fs::read_to_string(installed().join(format!("{name}.toml"))).unwrap();
        fs::write(project.path().join("conform.toml"), settings.replace("CHROMIUM", &chromium())).unwrap();
        project
    }

    /// A listed bug that is not found is a fault too.
    fn unlisted_faults(name: &str, scenarios: &str, at_least: usize) -> Vec<String> {
        let args = Vec::from_iter(["--vary", "0", "--jobs", "2"].into_iter().chain(scenarios.split_whitespace()));
        let report = test(published(name).path(), &args);
        assert!(report["captures"].as_array().unwrap().len() >= at_least, "{report:#}");
        faults(&report)
    }

    #[test]
    #[ignore = "installs the real CLI with npm"]
    fn a_sound_terminal_app_passes_at_least_35_scenarios_and_their_variants() {
        let report = test(tempdir().unwrap().path(), &["--terminal", &terminal_app("")]);
        passes(&report, 35);
    }

    #[test]
    #[ignore = "installs Playwright, and the real CLI with npm"]
    fn the_example_drivers_play_a_page() {
        for driver in ["node ../page.mjs", "../venv/bin/python ../page.py"] {
            let try_out = |quirks: &str, scenarios: &[&str]| {
                let app = repo("tests/apps/web.py");
                let command = format!("QUIRKS={quirks} {} {driver} python3 '{}'", chromium(), app.display());
                test(tempdir_in(installed()).unwrap().path(), &[scenarios, &["--driver", &command]].concat())
            };
            passes(&try_out("", &["permission-deny", "interrupt-streaming", "queued-messages", "cli-dies-in-turn"]), 4);
            let kept = "stream-cut: text of an abandoned attempt is still shown";
            assert_eq!(faults(&try_out("keeps-drafts", &["stream-cut"])), [kept]);
        }
    }

    #[test]
    #[ignore = "installs published apps, and the real CLI with npm"]
    fn claudechic_has_only_the_listed_bugs() {
        let mut faults = unlisted_faults("claudechic", "", 35);
        // On a slow machine it stops following a long answer, and hangs while it draws each line of stderr.
        faults.retain(|fault| !fault.starts_with("answer-long:") && !fault.starts_with("cli-floods-stderr:"));
        // The key that allows an edit once allows every command from then on.
        let for_good =
            "permission-each-time: the client allowed a call of Bash by itself, though it says that it asks the person";
        assert_eq!(faults, [for_good]);
    }

    #[test]
    #[ignore = "installs published apps, and the real CLI with npm"]
    fn claudechic_swallows_the_first_escape() {
        let project = published("claudechic");
        let settings = project.path().join("conform.toml");
        fs::write(&settings, fs::read_to_string(&settings).unwrap().replace("Escape Escape", "Escape")).unwrap();
        let faults = faults(&test(project.path(), &["interrupt-streaming"]));
        assert!(faults[0].contains("did not interrupt or end the CLI"), "{faults:?}");
    }

    /// Its page is slow to load, so it plays one scenario of each sort.
    #[test]
    #[ignore = "installs published apps, and the real CLI with npm"]
    fn claude_web_ui_has_only_the_listed_bugs() {
        let scenarios = "answer-* api-error cli-dies-in-turn interrupt-streaming max-turns stream-* subagent-background \
            subagent-between-prompts thinking-summarized tools-parallel";
        assert_eq!(unlisted_faults("claude-web-ui", scenarios, 13), [""; 0]);
        // It takes the prompt from its input box, and then its server refuses it.
        let faults = unlisted_faults("claude-web-ui", "queued-messages", 1);
        assert!(faults[0].contains("did not send a prompt that was typed during a turn"), "{faults:?}");
    }

    #[test]
    #[ignore = "installs published apps, and the real CLI with npm"]
    fn claude_max_api_proxy_has_only_the_listed_bugs() {
        let mut faults = unlisted_faults("claude-max-api-proxy", "", 35);
        // It ends its CLI at the first `result`, sometimes before there is a report on the task to lose.
        faults.retain(|fault| !(fault.contains("reports a background task") && fault.contains("no longer occurs")));
        assert_eq!(faults, [""; 0]);
    }
}
