//! Each command's whole output, once. Commands that need a CLI get a shim that plays a capture.

use std::fs;
use std::path::Path;

use regex::Regex;
use tempfile::{TempDir, tempdir};

use crate::edit::Edit;
use crate::support::{install_playing_cli, repo, run};

fn project() -> TempDir {
    let dir = tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(dir.path().join(name), text).unwrap();
    fs::create_dir(dir.path().join("scenarios")).unwrap();
    write("scenarios/text.yaml", &fs::read_to_string(repo("scenarios/text.yaml")).unwrap());
    write("conform.toml", "built_in_scenarios = false");
    write("text.jsonl", &Edit::of("text").text());
    write("lost.jsonl", &Edit::of("permission-allow").remove(r#""type":"tool_result""#).text());
    write("renamed.jsonl", &Edit::of("text").text().replace("total_cost_usd", "cost"));
    write("mail.jsonl", &Edit::of("text").text().replace("Greet me.", "Greet ann@example.com."));
    write("client.py", "cost = line['total_cost_usd']\n");
    install_playing_cli(&dir.path().join("bin"), &dir.path().join("text.jsonl"));
    dir
}

/// The commands with their statuses and both their streams. Times, and what differs between machines, are masked.
fn transcript(dir: &Path, commands: &[&str]) -> String {
    let mut text = String::new();
    for command in commands {
        let ran = run(dir, shlex::split(command).unwrap());
        text += &format!("$ conform {command}\n{}{}[exit {}]\n\n", ran.stderr, ran.stdout, ran.status.unwrap());
    }
    let text = text.replace(dir.canonicalize().unwrap().to_str().unwrap(), "[DIR]");
    // The built-in history grows with each release.
    let text = Regex::new(r"(note: \w+ in )\d+ of .*(\n {6}.*)*").unwrap().replace_all(&text, "$1[RELEASES]");
    Regex::new(r"\d+(\.\d+)? m?s\b|\d+ files").unwrap().replace_all(&text, "[N]").into()
}

macro_rules! outputs {
    ($($name:ident: $($command:expr),+;)+) => {$(
        #[test]
        fn $name() {
            insta::assert_snapshot!(transcript(project().path(), &[$($command),+]));
        }
    )+};
}

outputs! {
    help: "--help";
    replay: "replay text.jsonl lost.jsonl";
    show: "show lost.jsonl";
    record: "record text --cli bin/claude --out out";
    shim: "shim other --play text.jsonl", "shim other --verify";
    api: "api text -- sh -c 'echo $ANTHROPIC_API_KEY'";
    init: "init new";
    test: r#"test --vary 0 --cli bin/claude --run 'claude -p "$CONFORM_PROMPT" --output-format stream-json >/dev/null'"#;
    gate: "gate --cli bin/claude --update", "gate --cli bin/claude";
    drift: "drift text.jsonl renamed.jsonl", "drift text.jsonl renamed.jsonl --sources client.py";
    bisect: "bisect text --good 2.1.358 --bad 2.1.358";
    shrink: "shrink lost.jsonl --rule tool-unanswered -o small.jsonl";
    scrub: "scrub --check mail.jsonl", "scrub mail.jsonl -o clean.jsonl";
    history: "history result.total_cost_usd", "history total_cost";
    rules: "rules tool-unanswered";
    schema: "schema driver";
    completions: "completions elvish --help";
}
