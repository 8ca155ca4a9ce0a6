//! Help, `rules`, completions and schemas.

use std::fs;

use serde_json::{Value, json};

use crate::edit::{Edit, RESULT};
use crate::support::{repo, run};

#[test]
fn every_command_has_an_example_and_completes() {
    let help = run(&repo(""), ["--help"]).exits(0).says("Example").stdout;
    let listed = help.split_once("Commands:\n").unwrap().1.split_once("\n\n").unwrap().0;
    let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.len() >= 14, "{commands:?}");
    let completions = run(&repo(""), ["completions", "bash"]).exits(0).stdout;
    for command in commands {
        let help = run(&repo(""), [command, "--help"]).exits(0).stdout;
        assert!(help.split_once("\nExample").unwrap().1.contains(&format!("conform {command}")), "{command}");
        assert!(completions.contains(command));
    }
}

#[test]
fn rules_are_listed_explained_and_suggested() {
    run(&repo(""), ["rules"]).exits(0).says("thinking-preserved").says("lone-surrogate");
    run(&repo(""), ["rules", "stall"]).exits(0).says("stall (warning)").says("What to do");
    run(&repo(""), ["rules", "thinking-perserved"]).exits(2).says("did you mean `thinking-preserved`?");
}

/// Asserts that the schema takes each good value, and refuses the bad one.
fn describes(name: &str, good: impl IntoIterator<Item = Value>, bad: Value) {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:schema", run(&repo(""), ["schema", name]).exits(0).json()).unwrap();
    let schema = compiler.compile("urn:schema", &mut schemas).unwrap();
    let checked =
        good.into_iter().map(|value| schemas.validate(&value, schema).map_err(|error| format!("{name}: {error:#}")));
    assert!(checked.map(Result::unwrap).count() > 0);
    assert!(schemas.validate(&bad, schema).is_err(), "{name} takes {bad}");
}

fn files_in(folder: &str) -> impl Iterator<Item = String> {
    fs::read_dir(repo(folder)).unwrap().filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok())
}

#[test]
fn the_schemas_describe_the_real_files() {
    let scenarios = files_in("scenarios").map(|text| serde_saphyr::from_str(&text).unwrap());
    describes("scenario", scenarios, json!({ "description": "", "steps": [{ "wiat": "result" }] }));
    let config = toml::from_str(&fs::read_to_string(repo("conform.toml")).unwrap()).unwrap();
    describes("config", [config], json!({ "rules": { "stal": "off" } }));
    let captures: String = files_in("captures").collect();
    let records = captures.lines().map(|line| serde_json::from_str(&conform::without_lone_surrogates(line)).unwrap());
    describes("capture", records, json!({ "t": 1, "from": "cli" }));
    let report = Edit::of("text").remove(RESULT).run(&["replay", "--coverage", "--format", "json"]).json();
    describes("report", [report], json!({ "captures": [] }));
    let drift = run(&repo(""), ["drift", "captures/text.jsonl", "captures/subagent.jsonl", "--format", "json"]).json();
    describes("drift", [drift], json!({}));
    let history = run(&repo(""), ["history", "result", "--from", "2.1.218", "--format", "json"]).json();
    describes("history", [history], json!({}));
    let docs = fs::read_to_string(repo("docs/clients.md")).unwrap();
    let (of_adapter, of_driver) = docs.split_once("### Writing a driver").unwrap();
    for (name, part) in [("adapter", of_adapter), ("driver", of_driver)] {
        let lines = part.lines().filter_map(|line| line.strip_prefix(['→', '←']));
        let exchange = lines.map(|line| serde_json::from_str(line).unwrap());
        describes(name, exchange, json!({ "id": 1, "view": { "state": "busy" } }));
    }
}

#[test]
fn a_file_that_is_not_utf_8_gets_its_line_and_a_remedy() {
    let desk = crate::desk::Desk::with(crate::desk::capture("text"));
    desk.put("mine.yaml", b"steps: []\ndescription: caf\xe9\n");
    desk.run("record mine.yaml --cli x --out x").exits(2).says("mine.yaml:2: this line is not UTF-8; save the file as");
    desk.put("conform.toml", b"\n\n# caf\xe9\n");
    desk.run("replay in.jsonl").exits(2).says("conform.toml:3: this line is not UTF-8; save the file as UTF-8");
}

#[test]
#[cfg(unix)]
fn a_newline_in_a_name_or_a_reason_starts_no_line() {
    let (desk, name) = (crate::desk::Desk::with(crate::desk::capture("text")), "a\n::error::b");
    std::fs::create_dir(desk.at(name)).unwrap();
    for (ending, content) in
        [(".jsonl", crate::desk::capture("text") + "broken\n"), (".txt", "text".into()), (".yaml", "x".into())]
    {
        desk.put(&format!("{name}{ending}"), content);
    }
    desk.put(&format!("{name}.toml"), "x");
    desk.put("conform.toml", "[[expected]]\ncapture = 'in.jsonl'\nrule = 'stall'\nreason = \"a\\n::error::b\"");
    std::fs::copy(crate::support::repo("captures/thinking-summarized.jsonl"), desk.at("other.jsonl")).unwrap();
    let commands = "replay in.jsonl, replay @, replay @.no, replay @.txt, replay @.jsonl --require-snapshots, show @.txt, \
        replay in.jsonl --config @.toml, drift @.jsonl other.jsonl --full, drift @.txt @.no, scrub --check @.txt @.no, \
        scrub @.jsonl -o @.jsonl, scrub in.jsonl -o @.no/x, shrink @.txt --rule stall -o x, record -o @.no/x -- true, \
        record -o x -- ./@.no, record @.yaml --cli x --out x, record @ --cli x --out x, shim @.txt/x --play in.jsonl, init @.txt";
    for command in commands.split(", ") {
        let ran = desk.run(&command.replace('@', &format!("'{name}'"))).says("::error::b");
        let mut lines = ran.stdout.lines().chain(ran.stderr.lines());
        assert!(!lines.any(|line| line.trim_start().starts_with("::error")), "{command}: {ran:#?}");
    }
}
