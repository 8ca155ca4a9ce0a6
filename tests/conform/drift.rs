//! `conform drift`, on changes seeded into real captures.

use std::fs;

use serde_json::{Value, json};

use crate::edit::{ASSISTANT, EOF, Edit, RESULT, folder_with, said};
use crate::support::{Ran, repo, run};

pub const INIT: &str = r#""subtype":"init""#;
pub const TOOL_RESULT: &str = r#""type":"tool_result""#;
const GREETING: &str = r#""commands":"#;
pub const TASK_STARTED: &str = r#""subtype":"task_started""#;
pub const TASK_ENDED: &str = r#""subtype":"task_notification""#;

pub fn drift(old: &Edit, new: &Edit, config: &str, flags: &[&str]) -> Ran {
    let (old, new) = (old.text(), new.text());
    let files = [("old.jsonl", old.as_bytes()), ("new.jsonl", new.as_bytes()), ("conform.toml", config.as_bytes())];
    run(folder_with(&files).path(), ["drift", "old.jsonl", "new.jsonl"].iter().chain(flags))
}

pub fn names_in(report: &Value) -> Vec<String> {
    report["changes"].as_array().unwrap().iter().map(|change| change["name"].as_str().unwrap().into()).collect()
}

pub fn names(old: &Edit, new: &Edit) -> Vec<String> {
    names_in(&drift(old, new, "", &["--format", "json"]).json())
}

pub fn changes(capture: &str, edit: impl FnOnce(Edit) -> Edit) -> Vec<String> {
    names(&Edit::of(capture), &edit(Edit::of(capture)))
}

/// Compares the whole suite with a copy in which each capture is edited, or left out.
pub fn suite(edit: impl Fn(&str, String) -> Option<String>) -> Value {
    let folder = folder_with(&[]);
    for path in fs::read_dir(repo("captures")).unwrap().map(|entry| entry.unwrap().path()).filter(|it| it.is_file()) {
        if let Some(text) = edit(path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap()) {
            fs::write(folder.path().join(path.file_name().unwrap()), text).unwrap();
        }
    }
    run(folder.path(), ["drift", repo("captures").to_str().unwrap(), ".", "--format", "json"]).json()
}

pub fn moved(edit: Edit, line: &str, before: &str) -> Edit {
    let text = edit.0[edit.find(line)].clone();
    edit.remove(line).insert_before(before, text)
}

pub fn without(edit: Edit, line: &str, key: &str) -> Edit {
    edit.change(line, |record| drop(record["msg"].as_object_mut().unwrap().remove(key).unwrap()))
}

#[test]
fn a_field_that_vanishes_breaks_and_one_that_appears_passes() {
    let (old, new) = (Edit::of("text"), without(Edit::of("text"), RESULT, "usage"));
    assert_eq!(names(&old, &new), ["vanished:result.usage"]);
    drift(&old, &new, "", &[]).exits(1).says(&format!("old.jsonl:{}: {{\"input_tokens\"", old.line(RESULT)));
    drift(&new, &old, "", &[]).exits(0).says("added[added:result.usage]");
    drift(&new, &old, "", &["--strict"]).exits(1);
}

#[test]
fn shape_is_seen_at_any_depth_and_in_both_directions() {
    let retyped = changes("text", |it| it.set(RESULT, "/modelUsage/claude-opus-5-6/costUSD", "0.1"));
    assert_eq!(retyped, ["retyped:result.modelUsage.*.costUSD"]);
    assert_eq!(
        changes("text", |it| it.set(ASSISTANT, "/message/content/0/x", 1)),
        ["added:assistant.message.content[text].x"]
    );
    assert_eq!(changes("text", |it| it.set("Greet me.", "/x", 1)), ["added:client/user.x"]);
    let nested = |leaf: &str| {
        let deep = format!(r#""x":{}{leaf}{},{RESULT}"#, r#"{"a":"#.repeat(190), "}".repeat(190));
        Edit::of("text").replace_all(RESULT, &deep)
    };
    assert_eq!(names(&nested("1"), &nested(r#""\ud83d""#))[0], format!("retyped:result.x{}", ".a".repeat(190)));
}

#[test]
fn null_breaks_only_where_it_was_never_seen() {
    let (old, new) = (Edit::of("text"), Edit::of("text").set(RESULT, "/num_turns", Value::Null));
    drift(&old, &new, "", &[]).exits(1).says("was a number, and is now null");
    drift(&new, &old, "", &[]).exits(0).says("was always null, and can now be a number");
}

#[test]
fn data_is_not_shape() {
    let fewer_commands = |record: &mut Value| {
        let commands = record["msg"]["response"]["response"]["commands"].as_array_mut().unwrap();
        commands.retain(|command| command["aliases"].is_null());
    };
    let edited = changes("permission-allow", |it| {
        it.change(GREETING, fewer_commands).set(INIT, "/tools", json!(["Other"])).set(
            "can_use_tool",
            "/request/input",
            json!({"other": 1}),
        )
    });
    assert_eq!(edited, [""; 0]);
    assert_eq!(changes("mcp-in-process", |it| it.replace_all("protocolVersion", "other")), [""; 0]);
    let renamed = changes("text", |it| it.replace_all("displayName", "title"));
    let models = "control_response/initialize.response.response.models[]";
    assert_eq!(renamed, [format!("vanished:{models}.displayName"), format!("added:{models}.title")]);
}

#[test]
fn an_unknown_kind_is_an_addition_and_no_more() {
    let line = said("cli", json!({"type": "system", "subtype": "novel", "a": {"b": 1}}));
    assert_eq!(changes("text", |it| it.insert_before(RESULT, line)), ["added:system/novel"]);
    assert_eq!(changes("text", |it| it.remove("message_delta")), ["vanished:stream_event/message_delta"]);
}

#[test]
fn legal_interleavings_and_delta_boundaries_are_no_drift() {
    let early = changes("permission-allow", |it| {
        let lines = ["can_use_tool", r#""behavior":"allow","updatedInput""#, TOOL_RESULT];
        lines.iter().fold(it, |it, line| moved(it, line, "content_block_stop"))
    });
    assert_eq!(early, [""; 0]);
    assert_eq!(changes("subagent", |it| moved(it, "message_stop", TASK_ENDED)), [""; 0]);
    let joined = |it: Edit| {
        let whole = it.record(ASSISTANT)["msg"]["message"]["content"][0]["text"].clone();
        it.remove("text_delta").set("text_delta", "/event/delta/text", whole)
    };
    assert_eq!(changes("text", joined), [""; 0]);
}

#[test]
fn a_real_reordering_is_caught() {
    for (capture, line, before) in [
        ("text", "content_block_stop", ASSISTANT),
        ("text", r#""status":"requesting""#, INIT),
        ("compact-manual", "compact_boundary", "compact_result"),
        ("permission-allow", TOOL_RESULT, "can_use_tool"),
        ("permission-allow", TOOL_RESULT, RESULT),
        ("subagent", TASK_ENDED, TASK_STARTED),
    ] {
        let found = changes(capture, |it| moved(it, line, before));
        assert!(found.iter().any(|name| name.starts_with("order:")), "{line} before {before}: {found:?}");
    }
}

#[test]
fn exit_status_and_findings_are_behaviour() {
    assert!(changes("text", |it| it.replace_all(r#""exit":0"#, r#""exit":3"#)).contains(&"exit:0-to-3".into()));
    assert_eq!(changes("text", |it| it.set("text_delta", "/event/delta/text", "Other")), ["finding:delta-mismatch"]);
}

#[test]
fn what_had_no_chance_to_show_has_not_vanished() {
    let refused = drift(&Edit::of("subagent"), &Edit::of("unknown-flag"), "", &[]).exits(1);
    refused.says("the CLI now refuses to start").says(": 1 breaking change\n");
    let refused = drift(&Edit::of("text"), &Edit::of("resume-missing"), "", &[]).exits(1);
    refused.says("refused:").says(": 1 breaking change\n");
    let cut = changes("subagent", |it| it.stop_before(TASK_STARTED));
    assert!(!cut.is_empty() && cut.iter().all(|name| !name.starts_with("vanished")), "{cut:?}");
    drift(&Edit::of("subagent"), &Edit::of("subagent").side("cli"), "", &["--strict"]).exits(0).says("left out");
    let report = suite(|name, text| (name == "text").then_some(text));
    assert_eq!((names_in(&report), &report["passed"]), (vec!["unpaired:old".into()], &json!(true)));
}

#[test]
fn what_changes_everywhere_is_told_once() {
    let report = suite(|_, text| {
        let text = text.replace("claude-haiku-5-5", "claude-haiku-10").replace("claude-opus-5-6", "claude-opus-7");
        Some(text.replace(r#""uuid":"#, r#""seq":1,"uuid":"#).replace("Subagent hand-back", "Report"))
    });
    let names = names_in(&report);
    assert!(names[0].starts_with("wording:") && report["changes"][0]["captures"].as_array().unwrap().len() > 5);
    assert_eq!(names[1..], ["model:default", "model:haiku", "model:opus", "added:*.seq"]);
}

#[test]
fn the_table_in_the_report_accepts_the_changes_once_it_has_reasons() {
    let (old, new) = (Edit::of("text"), without(Edit::of("text"), RESULT, "usage").replace_all("Greet me.", "Wave."));
    let report = drift(&old, &new, "", &[]).exits(1).stdout;
    let lines = report.split_once("with a reason:\n").unwrap().1.split("\n\n").next().unwrap();
    let project = folder_with(&[]);
    run(project.path(), ["init"]).exits(0);
    let table = &(fs::read_to_string(project.path().join("conform.toml")).unwrap() + lines);
    drift(&old, &new, table, &[]).exits(2).says("the reason is empty");
    let table = table.replace(r#"= """#, r#"= "Not read.""#);
    drift(&old, &new, &table, &[]).exits(0).says("2 accepted changes");
    drift(&old, &new.clone().replace_all("Wave.", "Bow."), &table, &[]).exits(1).says("accepts what did not change");
    drift(&old, &new, "[accepted]\n'vanished:*.usage' = 'a'\n'wording:*' = 'b'", &[]).exits(0);
}

#[test]
fn the_changes_that_one_entry_accepts_share_a_line() {
    let (old, new) = (without(without(Edit::of("text"), RESULT, "usage"), RESULT, "num_turns"), Edit::of("text"));
    let report = |flags| drift(&old, &new, "[accepted]\n'added:*' = 'Harmless.'", flags).exits(0);
    assert_eq!(report(&[]).says("added:* (2 changes): Harmless.").stdout.matches("Harmless.").count(), 1);
    report(&["--format", "markdown"]).says("added:* (2 changes)");
    report(&["--full"]).says("added:result.usage: Harmless.");
}

#[test]
fn a_difference_far_into_a_long_capture_is_shown() {
    let long = |last: &str| {
        let prompt = |text: String| said("client", json!({"type": "user", "message": {"content": text}}));
        let prompts = (0..600).map(|at| format!("{at} {}", "word ".repeat(200))).chain([last.to_owned()]);
        let lines: Vec<_> = prompts.map(|text| prompt(text).to_string()).collect();
        Edit::of("text").insert_before(EOF, lines.join("\n"))
    };
    drift(&long("Ebb."), &long("Flow."), "", &[]).exits(1).says("-> Ebb.").says("+> Flow.");
}

#[test]
fn a_captures_text_stays_text() {
    let (old, new) = (Edit::of("text"), Edit::of("text").replace_all("Greet me.", r"\u001b[2J\n```\n<img src=x>"));
    assert!(!drift(&old, &new, "", &[]).exits(1).says(r"\u001b[2J").stdout.contains('\x1b'));
    drift(&old, &new, "", &["--format", "markdown"]).exits(1).says("````diff\n").says("```` the transcript has");
}

#[test]
fn a_side_that_is_no_capture_is_trouble() {
    drift(&Edit::of("text"), &Edit(vec!["Hello.".into()]), "", &[]).exits(2).says("not a capture");
    run(&repo(""), ["drift", "captures", "nowhere"]).exits(2).says("no such file");
}

#[test]
fn no_report_holds_a_secret_and_a_scrubbed_copy_is_no_change() {
    let saying = |text: &str| Edit::of("text").replace_all("Greet me.", text);
    let (old, new) = (saying("Greet ann@harbour.io."), saying("Wave to ann@harbour.io."));
    for format in ["text", "json", "junit", "github", "markdown", "html"] {
        let report = drift(&old, &new, "", &["--format", format]).exits(1).says("scrubbed-");
        assert!(!report.stdout.contains("harbour.io"), "{format}");
    }
    drift(&old, &saying("Greet [scrubbed-email-4]."), "", &["--strict"]).exits(0);
}

#[test]
fn comparing_nothing_is_trouble() {
    let text = Edit::of("text").text();
    let folder = folder_with(&[("old/a.jsonl", text.as_bytes()), ("new/b.jsonl", text.as_bytes())]);
    let report = run(folder.path(), ["drift", "old", "new"]).exits(2).says("nothing was compared");
    assert!(!report.stdout.contains("no drift"));
}

#[test]
fn replay_and_drift_take_every_format() {
    let (old, new) = (Edit::of("text"), without(Edit::of("text"), RESULT, "usage"));
    let report = |format| drift(&old, &new, "", &["--format", format]).exits(1);
    report("junit").says(r#"<testcase name="vanished:result.usage""#).says(r#"failures="1""#);
    report("github").says("::error file=old.jsonl,title=drift::vanished:result.usage");
    let replayed = old.remove(RESULT).run(&["replay", "--format", "markdown"]).exits(1);
    replayed.says("## conform replay: failed").says("**error** `missing-result` in `a.jsonl:");
}
