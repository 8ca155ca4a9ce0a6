//! `conform drift` on values, ids and what races, seeded into real captures.

use serde_json::json;

use crate::drift::{INIT, TASK_ENDED, TASK_STARTED, TOOL_RESULT, changes, drift, names, names_in, suite, without};
use crate::edit::{ASSISTANT, Edit, RESULT, folder_with};
use crate::support::run;

const NONE: [&str; 0] = [];

#[test]
fn a_value_from_a_closed_set_is_compared_and_prose_is_not() {
    let (old, new) = (Edit::of("subagent"), Edit::of("subagent").set(TASK_ENDED, "/status", "succeeded"));
    let report = drift(&old, &new, "", &[]).exits(1).says("[value:system/task_notification.status]");
    report.says("`status` was `completed`, and is now `succeeded`").says(": 1 breaking change\n");
    assert_eq!(changes("text", |it| it.set(INIT, "/apiKeySource", "a key")), ["value:system/init.apiKeySource"]);
    assert_eq!(changes("subagent", |it| it.set(TASK_STARTED, "/is_backgrounded", true)).len(), 1);
    assert_eq!(changes("subagent", |it| it.set(TASK_STARTED, "/prompt", "Count")), NONE);
    let everywhere = changes("text", |it| it.replace_all(r#""role":"assistant""#, r#""role":"model""#));
    assert_eq!(everywhere, ["value:assistant.message.role", "value:stream_event/message_start.event.message.role"]);
}

#[test]
fn a_capability_that_is_listed_only_while_plugins_load_is_no_change() {
    let listing = |name: &str| {
        changes("plugin-install", |it| it.replace_all(r#""capabilities":["#, &format!(r#""capabilities":["{name}","#)))
    };
    assert_eq!(listing("prompts_screened_v1"), NONE);
    assert_eq!(listing("prompts_sorted_v1").len(), 2);
}

#[test]
fn the_words_that_a_list_gains_are_one_change_and_each_can_still_be_accepted() {
    let (old, list) = (Edit::of("text"), r#""capabilities":["#);
    let mut new = old.clone();
    new.0[old.find(INIT)] = old.0[old.find(INIT)].replace(list, &format!(r#"{list}"a_v1","b_v1","c_v1","#));
    let name = "added:system/init.capabilities[]";
    assert_eq!(names(&old, &new), [format!("{name}=*")]);
    drift(&new, &old, "", &[]).exits(0).says("`capabilities[]` loses 3 values: `a_v1`, `b_v1`, `c_v1`");
    let accepting = |value| drift(&old, &new, &format!("[accepted]\n'{name}={value}' = 'Fine.'"), &["--strict"]);
    accepting("*").exits(0);
    accepting("b_v1").exits(1).says("gains 2 values: `a_v1`, `c_v1`");
}

#[test]
fn a_value_that_another_line_still_has_is_seen_to_change() {
    let swapped = changes("permission-allow", |it| it.set("message_delta", "/event/delta/stop_reason", "end_turn"));
    assert_eq!(swapped, ["value:stream_event/message_delta.event.delta.stop_reason"]);
}

#[test]
fn a_field_that_is_now_sometimes_missing_or_always_empty_breaks() {
    let (old, new) = (Edit::of("subagent"), without(Edit::of("subagent"), ASSISTANT, "timestamp"));
    drift(&old, &new, "", &[]).exits(1).says("`timestamp` was always sent, and is now sometimes missing");
    drift(&new, &old, "", &["--strict"]).exits(0);
    for (line, field, empty, name) in [
        (RESULT, "/total_cost_usd", json!(0), "emptied:result.total_cost_usd"),
        (RESULT, "/modelUsage", json!({}), "emptied:result.modelUsage"),
        (INIT, "/tools", json!([]), "emptied:system/init.tools"),
    ] {
        assert_eq!(changes("text", |it| it.set(line, field, empty)), [name]);
    }
    assert_eq!(
        changes("text", |it| it.set(RESULT, "/result", "")),
        ["emptied:result.result", "finding:hollow-success"]
    );
}

#[test]
fn one_time_of_0_is_chance_and_many_are_not() {
    assert_eq!(changes("text", |it| it.set(RESULT, "/duration_ms", 0)), NONE);
    let report = suite(|_, text| Some(text.replace(r#""duration_ms":"#, r#""duration_ms":0,"was":"#)));
    assert!(names_in(&report).contains(&"emptied:*.duration_ms".into()));
}

#[test]
fn an_id_that_no_longer_names_what_it_named_breaks() {
    for (line, field, id, name) in [
        (TASK_STARTED, "/tool_use_id", "toolu_other", "link:system/task_started.tool_use_id"),
        (TASK_ENDED, "/tool_use_id", "toolu_000000000000000200000000", "link:system/task_notification.tool_use_id"),
        ("task_progress", "/task_id", "other", "link:system/task_progress.task_id"),
        (RESULT, "/session_id", "other", "link:result.session_id"),
        (INIT, "/session_id", "other", "link:system/init.session_id"),
        (
            "content_block_start",
            "/event/content_block/id",
            "toolu_other",
            "link:stream_event/content_block_start.event.content_block[tool_use].id",
        ),
    ] {
        let mut found = changes("subagent", |it| it.set(line, field, id));
        found.retain(|name| name.starts_with("link:"));
        assert_eq!(found, [name]);
    }
    assert_eq!(changes("subagent", |it| it.replace_all("toolu_0000", "toolu_9999")), NONE);
}

#[test]
fn the_clis_own_tool_results_are_compared_and_an_mcp_servers_are_not() {
    let renamed = changes("subagent", |it| it.replace_all(r#"],"resolvedModel""#, r#"],"ranOn""#));
    assert_eq!(renamed, ["vanished:user.tool_use_result.resolvedModel", "added:user.tool_use_result.ranOn"]);
    assert_eq!(changes("mcp-in-process", |it| it.set(TOOL_RESULT, "/tool_use_result", json!({"a": 1}))), NONE);
    let quoted = changes("permission-allow", |it| it.set("can_use_tool", "/request/input", "{}"));
    assert!(quoted.contains(&"retyped:control_request/can_use_tool.request.input".into()), "{quoted:?}");
}

#[test]
fn a_port_and_what_follows_a_signal_to_end_are_no_drift() {
    let on_port = |port| Edit::of("text").replace_all("Greet me.", &format!("See http://127.0.0.1:{port}/v1."));
    assert_eq!(names(&on_port(40001), &on_port(5002)), NONE);

    let stopped =
        |edit: Edit| edit.insert_before("message_stop", json!({"t": 9, "from": "client", "signal": "SIGTERM"}));
    let early =
        stopped(Edit::of("text")).remove("message_stop").remove(RESULT).replace_all(r#""exit":0"#, r#""exit":143"#);
    assert_eq!(names(&stopped(Edit::of("text")), &early), NONE);
    assert_eq!(names(&early, &stopped(Edit::of("text"))), NONE);
    assert_eq!(names(&early, &early.clone().set(INIT, "/permissionMode", "plan")).len(), 1);

    let stop = json!({"t": 9, "from": "client", "signal": "SIGTERM"});
    let answered = Edit::of("interrupt-streaming").insert_before(r#""aborted":true"#, stop);
    assert_eq!(names(&answered, &answered.clone().remove("still_queued")), NONE);
}

#[test]
fn an_exchange_that_comes_more_often_is_named() {
    let old = Edit::of("hook-callback");
    let (at, id) = (old.find(r#""subtype":"hook_callback""#), r#""request_id":""#);
    let mut new = old.clone();
    new.0.splice(at..at, old.0[at..at + 2].iter().map(|line| line.replace(id, &format!("{id}0"))));
    drift(&old, &new, "", &[]).says("the sequence has `control_request/hook_callback` 2 times, and had it 1 time");
}

#[test]
fn one_cause_is_told_once_and_the_names_of_its_parts_still_accept_it() {
    let old = Edit::of("api-retry");
    let new =
        old.clone().insert_before("api_retry", old.0[old.find("api_retry")].replace(r#""uuid":""#, r#""uuid":"0"#));
    let accepts = |keys: &[&str]| keys.iter().map(|key| format!("'{key}' = 'Fine.'\n")).collect::<String>();
    let [name] = &names(&old, &new)[..] else { panic!("{:?}", names(&old, &new)) };
    let (order, transcript) = name.split_once('+').unwrap();
    let run = |keys: &[&str]| drift(&old, &new, &format!("[accepted]\n{}", accepts(keys)), &[]);
    run(&[]).exits(1).says("the sequence gains `system/api_retry`, and the transcript gains");
    run(&[name]).exits(0);
    assert!(!run(&[order, &format!("transcript:{transcript}")]).exits(0).stdout.contains("did not change"));
    run(&[order]).exits(1).says(&format!("[transcript:{transcript}]"));
}

#[test]
fn a_renamed_value_is_not_told_again_as_order() {
    let (old, new) = (Edit::of("text"), Edit::of("text").replace_all(r#""requesting""#, r#""asking""#));
    assert_eq!(names(&old, &new), ["value:system/status.status"]);
    drift(&old, &new, "[accepted]\n'order:*' = 'From before values were compared.'", &[]).exits(0);
}

#[test]
fn two_folders_of_shim_recordings_are_paired_in_order() {
    let (text, tools) = (Edit::of("text").text(), Edit::of("subagent").text());
    let changed = without(Edit::of("subagent"), RESULT, "usage").text();
    let folder = folder_with(&[
        ("old/20260101T100000.000Z-ffffffff.jsonl", text.as_bytes()),
        ("old/20260101T100001.000Z-00000000.jsonl", tools.as_bytes()),
        ("new/20260202T100000.000Z-0000abcd.jsonl", text.as_bytes()),
        ("new/20260202T100000.500Z-ffff0000.jsonl", changed.as_bytes()),
    ]);
    let report = run(folder.path(), ["drift", "old", "new"]).exits(1);
    report.says("in recording 2\n").says("2 captures compared").says(": 1 breaking change\n");
}

#[test]
fn what_differs_by_nature_is_no_change() {
    let saying = |text: &str| Edit::of("text").replace_all("Good morning", text);
    let old = saying("127.0.0.1:40001 -tmp-conform-a1B2c3-project took 17ms [scrubbed-token-1]");
    let new = saying("127.0.0.1:51234 -tmp-conform-zzY9xx-project took 1.2s [scrubbed-token-2]");
    drift(&old, &new, "", &["--strict"]).exits(0);
}

#[test]
fn what_conform_noted_in_a_recording_is_no_change() {
    let look = json!({"t": 9, "from": "conform", "look": {"view": {"blocks": []}}});
    let noted = Edit::of("text").insert_before(RESULT, look);
    assert_eq!([names(&Edit::of("text"), &noted), names(&noted, &Edit::of("text"))], [NONE; 2]);
}
