//! `conform drift`, where one difference could hide another.

use serde_json::json;

use crate::drift::{INIT, drift, moved, names, without};
use crate::edit::{EOF, Edit, RESULT, folder_with, said};
use crate::support::run;

const STATUS: &str = r#""subtype":"status""#;

fn saying(words: &str) -> Edit {
    Edit::of("text").replace_all("Good morning", words)
}

#[test]
fn a_new_kind_hides_no_move() {
    let old = Edit::of("text").remove(STATUS);
    let swapped = moved(old.clone(), "message_stop", r#""type":"message_delta""#);
    drift(&old, &swapped, "", &[]).exits(1).says("moves `message_");
    let between = |edit: Edit| edit.insert_before(r#""type":"message_delta""#, Edit::of("text").record(STATUS));
    drift(&old, &between(old.clone()), "", &[]).exits(0);
    drift(&old, &between(swapped), "", &[]).exits(1).says("order:");
}

#[test]
fn a_field_vanishes_though_the_capture_has_no_end() {
    let new = without(Edit::of("text"), RESULT, "num_turns").stop_before(EOF);
    assert_eq!(names(&Edit::of("text"), &new), ["vanished:result.num_turns"]);
}

#[test]
fn an_accepted_value_or_status_explains_no_other_words() {
    let flipped = saying("It is false").set(INIT, "/analytics_disabled", false);
    drift(&saying("It is true"), &flipped, "[accepted]\n\"value:*\" = \"Known.\"", &[]).exits(1).says("wording:");
    let failed = saying("I deleted 1").replace_all(r#""exit":0"#, r#""exit":1"#);
    drift(&saying("I deleted 0"), &failed, "[accepted]\n\"exit:0-to-1\" = \"Known.\"", &[]).says("+● I deleted 1");
}

#[test]
fn a_rule_that_plain_stdout_breaks_is_news_beside_a_whole_capture() {
    let stdout = Edit::of("text").repeat(INIT).side("cli");
    assert!(names(&Edit::of("text"), &stdout).contains(&"finding:duplicate-uuid".into()));
}

#[test]
fn code_after_a_comment_counts_and_is_scrubbed_by_the_projects_patterns() {
    let (old, new) = (Edit::of("text").text(), without(Edit::of("text"), RESULT, "num_turns").text());
    let source = b"if (m.type == 'result') {\n/** @type {number} */ const n = show(m.num_turns, 'ACME-123456');\n";
    let config = b"scrub = ['ACME-[0-9]+']";
    let files = [("a.jsonl", old.as_bytes()), ("b.jsonl", new.as_bytes()), ("c.js", source), ("conform.toml", config)];
    let args = ["drift", "a.jsonl", "b.jsonl", "--sources", "c.js", "--format", "html"];
    let page = run(folder_with(&files).path(), args).exits(1).stdout;
    assert!(page.contains("m.num_turns") && !page.contains("ACME-123456"));
}

#[test]
fn a_change_is_quoted_from_the_pair_that_shows_it() {
    let key = format!("sk-ant-api03-{}AA", "Ab3dE9fGh1".repeat(9));
    let with = |edit: Edit, status: &str| {
        edit.insert_before(EOF, said("cli", json!({"type": "rate_limit_event", "rate_limit_info": {"status": status}})))
    };
    let (secret, other) = (saying(&key), with(Edit::of("text"), "allowed"));
    let texts = [secret.clone().stop_before(EOF), with(secret, "rejected"), other.clone(), with(other, "rejected")]
        .map(|edit| edit.text());
    let names = ["old/a.jsonl", "new/a.jsonl", "old/b.jsonl", "new/b.jsonl"];
    let folder = folder_with(&Vec::from_iter(names.into_iter().zip(texts.iter().map(String::as_bytes))));
    let page = run(folder.path(), ["drift", "old", "new", "--format", "html"]).exits(0).stdout;
    assert!(page.contains("rejected") && !page.contains(&key));
}

#[test]
fn a_namesake_with_another_ending_takes_no_files_partner() {
    let (same, other) = (Edit::of("text").text(), saying("Hello").text());
    let files = [("old/a.json", other.as_bytes()), ("old/a.jsonl", same.as_bytes()), ("new/a.jsonl", same.as_bytes())];
    run(folder_with(&files).path(), ["drift", "old", "new"]).exits(0).says("unpaired:old");
}
