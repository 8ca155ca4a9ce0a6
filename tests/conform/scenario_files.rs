//! Reading scenario files, and what a mistake in one is met with.

use std::fs;

use crate::support::{Ran, repo, run};

/// The scenario is read before the CLI is looked for, so none is needed.
fn load(yaml: impl AsRef<[u8]>) -> Ran {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("mine.yaml"), yaml).unwrap();
    run(dir.path(), ["record", "mine.yaml", "--cli", "./absent", "--out", "out"]).exits(2)
}

#[test]
fn a_mistake_is_reported_with_its_line_and_what_to_do() {
    let mistakes = [
        ("stepz: []", 2, "did you mean `steps`?"),
        ("steps:\n  - prompt: Hi.\n  - wiat: result", 4, "did you mean `wait`?"),
        ("steps:\n  - wait: reslut", 3, "did you mean `result`?"),
        ("steps:\n  - wait: RESULT", 3, "did you mean `result`?"),
        ("steps:\n  - wait: ｒｅｓｕｌｔ", 3, "only ASCII letters"),
        ("expect:\n  - {line: system/api_retyr, count: 0}", 3, "did you mean `system/api_retry`?"),
        ("expect:\n  - {line: {messsage.model: x}, count: 0}", 3, "did you mean `message`?"),
        ("steps:\n  - wait: {message: {stop_reasn: x}}", 3, "did you mean `stop_reason`?"),
        ("steps:\n  - wait: can_use_tool", 3, "did you mean `control_request/can_use_tool`?"),
        ("steps:\n  - answer: {behaviour: allow}", 3, "did you mean `behavior`?"),
        ("answers:\n  - {to: hook_callback, with: {}}", 3, "did you mean `control_request/hook_callback`?"),
        ("answers:\n  - {to: control_request, with: {updated_input: {}}}", 3, "did you mean `updatedInput`?"),
        ("steps:\n  - zzz", 3, "use one of `prompt`, `wait`"),
        ("steps:\n  - prompt: Note: this", 3, "put quotes around"),
        ("steps:\n  - prompt: 42", 3, "put quotes around"),
        ("steps:\n  - wait: [result]", 3, "a pattern is a kind"),
        ("steps:\n  - kill\n  - prompt: Hi.", 4, "`- resume: {}`"),
        ("steps:\n  - fault: wegde", 3, "did you mean `wedge`?"),
        ("steps:\n  - fault: {lose: reslut}", 3, "did you mean `result`?"),
        ("steps:\n  - fault: {late: interupt}", 3, "did you mean `interrupt`?"),
        ("options: {modle: haiku}", 2, "did you mean `model`?"),
        ("args: [--verbose]\noptional_flags: [--verbos]", 3, "did you mean `--verbose`?"),
        ("steps:\n  - release: story", 3, "add `- hold: story`"),
        ("replies:\n  - content: [hold: story]\nsteps:\n  - release: stroy", 5, "did you mean `story`?"),
        ("replies:\n  - content:\n      - txet: Hi.", 4, "did you mean `text`?"),
        ("replies:\n  - content: [text: Hello, world]", 3, "put quotes around text with a comma"),
        ("replies:\n  - {when: Hello, world}", 3, "put quotes around text with a comma"),
        ("replies:\n  - content: [text: Hello, cutt]", 3, "did you mean `cut`?"),
        ("replies:\n  - when: Count", 3, "either `content` or `error`"),
        ("replies:\n  - error: {status: 200, message: Fine.}", 3, "from 400 to 599"),
        ("replies:\n  - content:\n      - event: '{\"index\": 0}'", 4, "JSON with a `type`"),
        ("expect:\n  - exit: 0\n  - {exit: 0, line: result}", 4, "exactly one of"),
        ("expect:\n  - {exit: 0, count: 1}", 3, "`count` goes only with"),
        ("expect:\n  - finding: stall", 3, "with `reason`"),
        ("expect:\n  - api: {modle: haiku}", 3, "did you mean `model`?"),
        ("expect:\n  - {exit: 0, since: 2.1.300, until: 2.1.300}", 3, "holds for no release"),
        ("expect:\n  - exit: 0\n    since: yesterday", 4, "a release such as 2.1.358"),
        ("partial_messages: no", 2, "true"),
        ("args: --verbose", 2, "expected a list"),
        ("steps: [answer: allow]", 2, "expected keys and values"),
        ("steps:\n  - prompt: Hi.\n    wait: result", 4, "its own `- `"),
        ("steps:\n  - kill: true", 3, "takes no value"),
        ("steps:\n  - resume", 3, "needs a value"),
        ("expect:\n  - {line: result, count: many}", 3, "a whole number"),
        ("timeout: 0", 2, "nonzero"),
    ];
    for (yaml, line, advice) in mistakes {
        load(format!("description: Mine.\n{yaml}\n")).says(&format!("mine.yaml:{line}:")).says(advice);
    }
}

#[test]
fn a_file_cannot_be_laid_down_outside_the_project() {
    for path in ["../x", "a/../../x", "/etc/x", "C:/x", "a\\..\\..\\x", "", "a//b", ".. /x"] {
        load(format!("description: Mine.\nfiles:\n  '{path}': text\n")).says("mine.yaml:3:").says("not a file inside");
        load(format!("description: Mine.\nsteps:\n  - resume: {{files: {{'{path}': text}}}}\n"))
            .says("not a file inside");
    }
}

#[test]
fn a_scenario_is_read_as_windows_editors_save_it() {
    let yaml = "\u{feff}description: Café.\r\nsteps:\r\n  - wiat: result\r\n";
    load(yaml).says("mine.yaml:3:5");
    load(yaml.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).says("mine.yaml:3:5");
}

#[test]
fn what_is_no_scenario_is_refused_without_a_panic() {
    for text in ["", "\n", "- a", "just words", "description: [", "\0\u{1b}[2J", "description: a\rsteps: é\r"] {
        assert!(!load(text).says("mine.yaml:").stderr.contains('\u{1b}'));
    }
    load("# Nothing yet.\n").says("the file is empty");
    load([0xc3, 0x28]).says("can't read the scenario mine.yaml");
}

#[test]
fn an_unknown_name_gets_a_suggestion() {
    run(&repo(""), ["api", "compact-manul", "--", "true"]).exits(2).says("did you mean `compact-manual`?");
}

#[test]
fn a_name_means_the_same_file_to_every_command() {
    let dir = tempfile::tempdir().unwrap();
    let below = dir.path().join("scenarios");
    fs::create_dir(&below).unwrap();
    fs::write(below.join("text.yaml"), "mine: 1").unwrap();
    let all_read_it = |folder, name| {
        for command in ["record @ --cli x --out o", "api @ -- x", "gate @ --cli x", "bisect @ --good 1 --bad 2"] {
            run(folder, command.replace('@', name).split(' ')).exits(2).says("text.yaml:1:").says("key `mine`");
        }
    };
    all_read_it(dir.path(), "text");
    run(dir.path(), ["record", "scenarios/t*.yaml", "--cli", "x", "--out", "o"]).exits(2).says("key `mine`");
    run(dir.path(), ["record", "subagent", "--cli", "./x", "--out", "o"]).exits(2).says("can't be installed");
    fs::write(dir.path().join("conform.toml"), "").unwrap();
    all_read_it(&below, "text");
}

#[test]
fn a_slip_on_the_command_line_is_named() {
    let attempt = |args: &[&str]| run(&repo(""), args).exits(2);
    attempt(&["record", "text", "--cli", "x", "-o", "out"]).says("use --out DIR");
    attempt(&["record", "text", "--cli", "x"]).says("--out DIR");
    attempt(&["record", "-o", "out"]).says("after `--`");
    attempt(&["api", "text", "--", "python3 chat.py"]).says("drop the quotes");
    attempt(&["record", "-o", "out", "--", "my-cli -p"]).says("drop the quotes");
}

#[test]
fn two_scenarios_cannot_share_a_capture() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("text.yaml"), "description: Mine.").unwrap();
    run(dir.path(), ["record", "text", "text.yaml", "--cli", "x", "--out", "out"]).exits(2).says("rename one");
}

fn names_in(folder: &str, extension: &str) -> Vec<String> {
    let files = fs::read_dir(repo(folder)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = files.filter_map(|name| Some(name.strip_suffix(extension)?.to_owned())).collect();
    names.sort();
    names
}

#[test]
fn every_scenario_is_built_in_and_has_a_capture_and_a_place_in_the_field_guide() {
    let names = names_in("scenarios", ".yaml");
    let listed = run(&repo("src"), ["record", "--list"]).exits(0).stdout;
    assert_eq!(listed.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(), names);
    let mut recorded = [names.clone(), names_in("examples", ".yaml")].concat();
    recorded.sort();
    assert_eq!(names_in("captures", ".jsonl"), recorded);

    let guide = ["docs/protocol.md", "docs/faults.md"].map(|page| fs::read_to_string(repo(page)).unwrap()).concat();
    let link = regex::Regex::new(r"\.\./scenarios/([\w-]+)\.yaml").unwrap();
    let linked: std::collections::BTreeSet<_> = link.captures_iter(&guide).map(|found| found[1].to_owned()).collect();
    assert_eq!(Vec::from_iter(linked), names);
}

#[test]
fn the_examples_in_the_manual_are_scenarios() {
    let manual = fs::read_to_string(repo("docs/scenarios.md")).unwrap();
    let examples: Vec<_> = manual.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        load(example).says("./absent can't be installed or started");
    }
}

#[test]
fn the_field_guide_gives_the_lines_that_a_client_really_sent() {
    let read = |path: &str| fs::read_to_string(repo(path)).unwrap();
    let sent = ["permission-allow", "permission-deny", "interrupt-streaming"].map(crate::desk::capture).concat();
    let sent = regex::Regex::new(r"/tmp/conform-\w+").unwrap().replace_all(&sent, "");
    let sent = regex::Regex::new(r"[0-9a-f-]{36}").unwrap().replace_all(&sent, "ID");
    let guide = read("docs/protocol.md");
    let lines: Vec<_> = guide.lines().filter(|line| line.starts_with(r#"{"type""#)).collect();
    assert!(lines.len() >= 5);
    for line in lines {
        assert!(sent.contains(&format!(r#""from":"client","msg":{line}}}"#)), "{line}");
    }
}
