//! Whom a change concerns: `--sources`, and a client that is run on both sides.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::drift::{INIT, TASK_ENDED, TASK_STARTED, moved, without};
use crate::edit::{ASSISTANT, Edit, RESULT, folder_with};
use crate::support::{Ran, repo, run};

const SOURCE: &str = r#"// Reads num_turns too, one day.
switch (message.Type) {
    case "assistant": Show(message.Usage); break;
    case "result": total = message.TotalCostUsd; reason = message.stopReason; break;
}
if (subtype == "task_notification" && status == "completed") Finish(toolUseId);
"#;

fn project(old: &Edit, new: &Edit) -> TempDir {
    let (old, new) = (old.text(), new.text());
    folder_with(&[("old.jsonl", old.as_bytes()), ("new.jsonl", new.as_bytes()), ("src/Client.cs", SOURCE.as_bytes())])
}

fn drift(project: &TempDir, flags: &[&str]) -> Ran {
    run(project.path(), ["drift", "old.jsonl", "new.jsonl"].iter().chain(flags))
}

/// Each change's name and verdict, and the line that names it.
fn verdicts(edit: impl FnOnce(Edit) -> Edit) -> Vec<String> {
    let project = project(&Edit::of("subagent"), &edit(Edit::of("subagent")));
    let report = drift(&project, &["--sources", "src/**/*.cs", "--format", "json"]).json();
    let told = |it: &Value| format!("{} {} {}", it["name"], it["verdict"], it["named_at"][0]["line"]).replace('"', "");
    report["changes"].as_array().unwrap().iter().map(told).collect()
}

#[test]
fn what_the_source_names_breaks_and_the_rest_does_not() {
    assert_eq!(verdicts(|it| without(it, RESULT, "total_cost_usd")), ["vanished:result.total_cost_usd breaks 4"]);
    assert_eq!(verdicts(|it| it.set(RESULT, "/total_cost_usd", "1")), ["retyped:result.total_cost_usd breaks 4"]);
    assert_eq!(verdicts(|it| it.set(RESULT, "/total_cost_usd", 0)), ["emptied:result.total_cost_usd breaks 4"]);
    assert_eq!(
        verdicts(|it| it.set(TASK_ENDED, "/status", "done")),
        ["value:system/task_notification.status breaks 6"]
    );
    assert_eq!(verdicts(|it| it.set(RESULT, "/stop_reason", "done")), ["value:result.stop_reason review 4"]);
    // Only a comment names this.
    assert_eq!(verdicts(|it| without(it, RESULT, "num_turns")), ["vanished:result.num_turns other null"]);
}

#[test]
fn a_key_that_the_source_reads_from_other_kinds_is_not_named() {
    let link = |line| verdicts(|it| it.set(line, "/tool_use_id", "toolu_other"));
    assert!(link(TASK_ENDED).contains(&"link:system/task_notification.tool_use_id breaks 6".into()));
    assert_eq!(link("task_progress"), ["link:system/task_progress.tool_use_id other null"]);
    assert_eq!(
        verdicts(|it| without(it, "task_progress", "usage")),
        ["vanished:system/task_progress.usage other null"]
    );
}

#[test]
fn without_a_client_to_run_a_named_kind_that_moves_breaks() {
    let found = verdicts(|it| moved(it, TASK_ENDED, TASK_STARTED));
    assert!(found.iter().any(|it| it.starts_with("order:") && it.ends_with("breaks 6")), "{found:?}");
    assert!(verdicts(|it| moved(it, "message_stop", "message_delta"))[0].ends_with("other null"));
}

#[test]
fn every_format_begins_with_the_answer() {
    let new = without(Edit::of("text"), RESULT, "total_cost_usd").set(RESULT, "/stop_reason", "done");
    let project = project(&Edit::of("text"), &new.set(RESULT, "/a", 1).set(RESULT, "/b", 1));
    let answer = "2.1.358 breaks your client in 1 way; 1 to review; 2 don";
    for (format, lines) in [("text", 1), ("markdown", 1), ("github", 1), ("json", 2), ("junit", 2)] {
        let report = drift(&project, &["--sources", "src", "--format", format]).exits(1).says("Client.cs");
        assert!(report.stdout.lines().take(lines).any(|line| line.contains(answer)), "{}", report.stdout);
    }
    drift(&project, &["--sources", "src", "--format", "html"]).says(&format!("\"summary\">{answer}"));
    assert!(!drift(&project, &["--sources", "src"]).says("named at src/Client.cs:4").stdout.contains("added:result.a"));
    drift(&project, &["--sources", "src", "--full"]).says("other[added:result.a]");
}

#[test]
fn strict_fails_what_is_to_review_and_nothing_else() {
    let strict = |new| drift(&project(&Edit::of("text"), &new), &["--sources", "src", "--strict"]);
    strict(Edit::of("text").set(RESULT, "/stop_reason", "done"))
        .exits(1)
        .says("does not break your client; 1 to review");
    strict(without(Edit::of("text"), RESULT, "num_turns").set(RESULT, "/a", 1)).exits(0);
}

#[test]
fn sources_come_from_the_settings_in_any_encoding_and_must_match() {
    let project = project(&Edit::of("text"), &without(Edit::of("text"), RESULT, "total_cost_usd"));
    let utf16: Vec<_> =
        format!("\u{feff}{}", SOURCE.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(project.path().join("src/Client.cs"), utf16).unwrap();
    fs::write(project.path().join("conform.toml"), "[client]\nsources = ['src\\*.cs']").unwrap();
    run(&project.path().join("src"), ["drift", "../old.jsonl", "../new.jsonl"]).exits(1).says("at ../src/Client.cs:4");
    drift(&project, &["--sources", "src", "--sources", "src/*.ts"]).exits(2).says("no source file matches `src/*.ts`");
    // The captures in a folder name everything, and are not source.
    fs::write(project.path().join("src/Client.cs"), "class Client {}").unwrap();
    drift(&project, &["--sources", "."]).exits(2).says("name no kind or field of the protocol");
}

#[test]
fn a_request_that_is_no_longer_made_breaks_any_client() {
    let unasked = |it: Edit| it.remove(r#""subtype":"can_use_tool""#).remove(r#""behavior":"allow","updatedInput""#);
    let (asked, unasked) = (Edit::of("permission-allow"), unasked(Edit::of("permission-allow")));
    let alone = drift(&project(&asked, &unasked), &["--sources", "src"]).exits(1);
    alone.says("breaks[vanished:control_request/can_use_tool]");

    // Another session still asks.
    let (asked, unasked) = (asked.text(), unasked.text());
    let files = [("old/a.jsonl", &*asked), ("old/b.jsonl", &asked), ("new/a.jsonl", &asked), ("new/b.jsonl", &unasked)];
    let project = folder_with(&files.map(|(name, text)| (name, text.as_bytes())));
    fs::write(project.path().join("Client.cs"), SOURCE).unwrap();
    let report = run(project.path(), ["drift", "old", "new", "--sources", "Client.cs"]).exits(1);
    report.says("breaks your client in 1 way").says("the CLI leaves out a request `can_use_tool`");
}

#[test]
fn what_an_sdk_needs_breaks_the_app_that_imports_it() {
    let judged = |source, edit: fn(Edit) -> Edit| {
        let project = project(&Edit::of("permission-allow"), &edit(Edit::of("permission-allow")));
        fs::write(project.path().join("app.py"), "from claude_agent_sdk import query").unwrap();
        fs::write(project.path().join("app.ts"), "import { query } from '@anthropic-ai/claude-agent-sdk';").unwrap();
        drift(&project, &["--sources", source])
    };
    let renamed = |it: Edit| it.replace_all("num_turns", "turns");
    judged("app.py", renamed).exits(1).says("no longer sent, and the Python SDK needs it").says("named at app.py:1");
    judged("app.ts", renamed).exits(0);
    judged("app.py", |it| without(it, "message_stop", "uuid")).exits(1).says("SDK needs it");
    judged("app.py", |it| it.set(RESULT, "/num_turns", "2")).exits(0);
    judged("app.py", |it| without(it, RESULT, "usage")).exits(0);
    judged("app.ts", |it| it.replace_all(r#""tool_name""#, r#""tool""#)).exits(1).says("the TypeScript SDK needs it");
}

#[test]
#[ignore = "installs the Python SDK with pip"]
fn the_python_sdk_needs_the_listed_fields_and_no_others() {
    let mut python = std::process::Command::new(crate::subjects::python_sdk());
    python.args(["tests/sdk/needs.py", "src/releases/concern/sdk/parsed.txt", "captures"].map(repo));
    let report = crate::subjects::succeed(&mut python).json();
    assert_eq!((&report["unlisted"], &report["needless"]), (&json!([]), &json!([])));
    assert!(report["confirmed"].as_u64().unwrap() > 40, "{report}");
}

#[test]
fn annotations_have_the_gravest_first_and_paths_from_the_repositorys_root() {
    let new = without(Edit::of("text"), RESULT, "total_cost_usd").set(RESULT, "/stop_reason", "done");
    let project = project(&Edit::of("text"), &new.replace_all(r#""exit":0"#, r#""exit":3"#));
    fs::create_dir(project.path().join(".git")).unwrap();
    let args = ["drift", "../old.jsonl", "../new.jsonl", "--sources", "*.cs", "--format", "github"];
    let report = run(&project.path().join("src"), args).exits(1).stdout;
    let starts: Vec<_> = report.lines().filter_map(|line| Some(line.split_once(",title=drift::")?.0)).collect();
    assert_eq!(
        starts,
        [
            "::error file=new.jsonl",
            "::error file=src/Client.cs,line=4",
            "::error file=new.jsonl",
            "::warning file=src/Client.cs,line=4"
        ]
    );
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn a_client_is_run_on_both_sides() {
    let adapter = format!("python3 \"{}\"", repo("examples/python/adapter.py").display());
    let with_client = |edit: fn(Edit) -> Edit| {
        drift(&project(&Edit::of("text-no-partials"), &edit(Edit::of("text-no-partials"))), &["--client", &adapter])
    };
    with_client(|it| without(it, RESULT, "usage")).exits(0).says("does not break your client; 1 doesn't concern it");
    with_client(|it| {
        it.set(ASSISTANT, "/message/content", json!([{"type": "text", "text": "Other."}]))
            .set(RESULT, "/result", "Other.")
    })
    .says("what your client shows");
    with_client(|it| it.remove(r#""type":"text","text":"Three"#)).exits(1).says("breaks[lost:");
    with_client(|it| without(it, INIT, "session_id")).exits(1).says("breaks[client:failed]").says("KeyError");
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn a_refusal_to_start_is_told_once_and_not_again_as_lost_rows() {
    let adapter = format!("python3 \"{}\"", repo("examples/python/adapter.py").display());
    let project = project(&Edit::of("text"), &Edit::of("resume-missing"));
    drift(&project, &[]).exits(1).says("[refused:").says(": 1 breaking change\n");
    drift(&project, &["--client", &adapter]).exits(1).says("breaks your client in 1 way\n");
}

#[test]
fn the_name_of_a_kind_is_not_taken_for_a_key_in_another_spelling() {
    let found = verdicts(|it| it.set(TASK_STARTED, "/taskNotification", 1));
    assert_eq!(found, ["added:system/task_started.taskNotification other null"]);
}
