//! `conform test` with small shell clients. A playing shim takes the place of the real CLI.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{Ran, conform, install_playing_cli, repo, run};

const ASK: &str =
    r#"claude -p "$CONFORM_PROMPT" --output-format stream-json --verbose --include-partial-messages </dev/null"#;
const ANSWER: &str = r#"sed -n 's/.*"result":"\([^"]*\)".*/\1/p'"#;
/// The same for any answer, which may have quotes and backslashes.
const PARSED_ANSWER: &str =
    r#"python3 -c 'import json, sys; [print(json.loads(it).get("result", "")) for it in sys.stdin]'"#;

/// A driver that starts a CLI for each prompt, and shows its answer. `$1` is run at each prompt instead, if it is given.
const DRIVER: &str = r#"
while read -r line; do case $line in
  *'"hello"'*) echo '{"version":1,"shows":["text"]}' ;;
  *'"prompt"'*) if [ -n "$1" ]; then eval "$1"; else
      CONFORM_PROMPT=$(echo "$line" | sed 's/.*"text":"\(.*\)".*/\1/'); text=$(ASK | ANSWER); fi ;;
  *'"view"'*) id=${line##*:}; block='{"kind":"text","text":"'$text'"}'
      echo '{"id":'${id%\}}',"view":{"blocks":['"$block${TWICE:+,$block}"']}}' ;;
esac; done
"#;

struct Project(TempDir);

impl Project {
    /// Its CLI plays this capture to any prompt.
    fn new(capture: &str) -> Self {
        let dir = tempdir().unwrap();
        install_playing_cli(&dir.path().join("fake"), &repo(&format!("captures/{capture}.jsonl")));
        fs::write(dir.path().join("driver.sh"), DRIVER.replace("ASK", ASK).replace("ANSWER", ANSWER)).unwrap();
        Self(dir)
    }

    fn test(&self, args: &[&str]) -> Ran {
        run(self.0.path(), ["test", "--cli", "fake/claude"].iter().chain(args))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

fn asking(then: &str) -> String {
    format!("{ASK} | {then}")
}

fn messages(report: &Value, key: &str) -> Vec<String> {
    let all = report["captures"].as_array().unwrap().iter().flat_map(|capture| capture[key].as_array().unwrap());
    all.map(|finding| finding["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_program_must_print_the_final_answer_once() {
    let project = Project::new("text");
    for (then, expected) in [
        (ANSWER.to_owned(), &[][..]),
        (format!("{ANSWER} | tr ' ' '\\n'"), &[]),
        ("cat >/dev/null".into(), &["the final answer is missing from stdout"]),
        (format!("{ANSWER} | sed p"), &["the final answer is printed twice"]),
    ] {
        let ran = project.test(&["tex[t]", "--run", &asking(&then), "--format", "json"]);
        assert_eq!(messages(&ran.exits(i32::from(!expected.is_empty())).json(), "findings"), expected, "{then}");
    }
}

#[test]
fn the_view_is_shown_beside_the_right_one() {
    let project = Project::new("text");
    project.test(&["tex[t]", "--driver", "sh driver.sh"]).exits(0).says("[1/1] ok      text");
    let ran = project.test(&["tex[t]", "--driver", "TWICE=1 sh driver.sh", "--timeout", "1"]).exits(1);
    ran.says("error[text-duplicated]").says("a sound client shows").says("yours shows");
}

#[test]
fn a_snapshot_holds_what_the_client_showed() {
    let project = Project::new("text");
    let test = |then: &str, flags: &[&str]| project.test(&[&["tex[t]", "--run", &asking(then)], flags].concat());
    test(ANSWER, &["--require-snapshots"]).exits(1);
    test(ANSWER, &["--update"]).exits(0);
    assert!(project.read("captures/snapshots/run/text.snap").contains("Good morning"));
    test(ANSWER, &["--require-snapshots"]).exits(0);
    test(&format!("{ANSWER} | sed 's/^/Answer: /'"), &[]).exits(1).says("+Answer: Good morning");
}

#[test]
fn what_a_client_lacks_is_skipped_with_the_reason() {
    let names = ["tex[t]", "permission-allow", "interrupt-streaming", "replay-user-messages", "hook-callback"];
    let project = Project::new("text");
    let ran = project.test(&[&names[..], &["--driver", "sh driver.sh", "--format", "json"]].concat()).exits(0);
    let skipped = ran.json()["skipped"].as_array().unwrap().clone();
    for (scenario, reason) in [
        ("permission-allow", "the client can't answer a permission request"),
        ("interrupt-streaming", "the client can't interrupt"),
        ("replay-user-messages", "the client does not pass the scenario's --replay-user-messages"),
        ("hook-callback", "the client has no PreToolUse hook"),
    ] {
        assert!(
            skipped.iter().any(|it| it["scenario"] == scenario && it["reason"] == reason),
            "{scenario}: {skipped:?}"
        );
    }
    assert_eq!(ran.json()["captures"].as_array().unwrap().len(), 1);
    project.test(&["permission-allow", "--driver", "sh driver.sh"]).exits(2).says("every scenario was skipped");
}

#[test]
fn a_client_that_crashes_hangs_or_writes_nonsense_fails_only_that_scenario() {
    let project = Project::new("text");
    for (fault, words) in [
        ("exit 7", "the client ended with exit status 7"),
        ("echo Ready.", "the client wrote a line that conform can't use"),
        ("sleep 600 & echo $! > pid; wait", "the client did not send the prompt"),
    ] {
        let sound = format!("CONFORM_PROMPT='Greet me.'; text=$({})", asking(ANSWER));
        let script = format!("case $line in *Greet*) {sound} ;; *) echo Oh dear. >&2; sleep 0.2; {fault} ;; esac");
        fs::write(project.0.path().join("prompt.sh"), script).unwrap();
        let args = [
            "tex[t]",
            "stream-cut",
            "--driver",
            "sh driver.sh '. ./prompt.sh'",
            "--start-timeout=3",
            "--timeout=3",
            "--format=json",
        ];
        let report = project.test(&args).exits(1).says("ok      text").json();
        let failures = messages(&report, "failures");
        assert!(matches!(&failures[..], [it] if it.starts_with(words) && it.ends_with("Oh dear.")), "{failures:?}");
    }
    let state = Command::new("ps").args(["-o", "stat=", "-p", project.read("pid").trim()]).output().unwrap().stdout;
    assert!(matches!(state.trim_ascii().first(), None | Some(b'Z')));
}

#[test]
fn a_client_that_never_starts_the_stand_in_is_trouble() {
    let project = Project::new("text");
    project.test(&["tex[t]", "--run", "echo Hello."]).exits(2).says("nothing was judged");
    project.test(&["tex[t]", "--driver", "no-such-driver"]).exits(2).says("no-such-driver");
    project.test(&["tex[t]"]).exits(2).says("name your client with --run, --acp or --driver");
}

#[test]
fn the_client_sees_no_key_and_no_home_and_keeps_its_toolchain() {
    let project = Project::new("text");
    let client = format!("env > seen; cargo --version >> seen; {}", asking(ANSWER));
    let mut command = conform(project.0.path(), ["test", "tex[t]", "--cli", "fake/claude", "--run", &client]);
    command
        .envs(["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_SECRET_ACCESS_KEY"].map(|it| (it, "the user's")));
    Ran::from(command.output().unwrap()).exits(0);
    let seen = project.read("seen");
    assert!(!seen.contains("the user's") && seen.contains("\ncargo 1."), "{seen}");
    assert!(seen.contains("ANTHROPIC_BASE_URL=http://127.0.0.1:"), "{seen}");
    assert!(seen.lines().any(|line| line.starts_with("HOME=") && line.contains("/conform-")), "{seen}");
    run(project.0.path(), ["api", "text", "--", "cargo", "--version"]).exits(0).says("cargo 1.");
}

#[test]
fn the_client_can_be_named_in_the_settings() {
    let project = Project::new("text");
    let below = project.0.path().join("below");
    fs::create_dir(&below).unwrap();
    fs::write(project.0.path().join("conform.toml"), "[client]\ndriver = 'sh driver.sh'").unwrap();
    run(&below, ["test", "tex[t]", "--cli", "../fake/claude"]).exits(0).says("ok: 1 capture");
    assert!(project.read(".conform/test/text.jsonl").contains("Good morning"));
}

#[test]
fn a_variant_that_breaks_the_client_is_saved_and_can_be_played_again() {
    let project = Project::new("text");
    // It gives up at a line of 64 KiB, as some line readers do.
    let client = asking(&format!("awk 'length > 65536 {{ exit }} 1' | {PARSED_ANSWER}"));
    let ran = project.test(&["tex[t]", "--run", &client, "--vary", "8", "--format", "json"]).exits(1).json();
    let is_long = |it: &&Value| it["variant"]["variations"] == json!(["long-line"]);
    let failure = ran["captures"].as_array().unwrap().iter().find(is_long).unwrap_or_else(|| panic!("{ran:#}"));
    let saved = failure["path"].as_str().unwrap();
    assert!(failure["variant"]["command"].as_str().unwrap().starts_with(&format!("conform test {saved} --cli ")));
    project.test(&[saved, "--run", &client]).exits(1).says("the final answer is missing from stdout");
    project.test(&[saved, "--run", &asking(PARSED_ANSWER)]).exits(0);
}
