//! `conform shrink`

use serde_json::Value;

use crate::desk::{Desk, capture, joined, other_forms, parsed};

/// The capture without the first record that `goes`.
fn losing(name: &str, goes: impl Fn(&Value) -> bool) -> String {
    let mut records = parsed(&capture(name));
    records.remove(records.iter().position(goes).unwrap());
    joined(records)
}

fn lost_tool_result() -> String {
    losing("tools-parallel", |record| record["msg"]["message"]["content"][0]["type"] == "tool_result")
}

fn rules(desk: &Desk, args: &str) -> Vec<String> {
    desk.findings(args).into_iter().map(|(rule, level, _)| format!("{rule} {level}")).collect()
}

/// Shrinks `in.jsonl`, and checks that the result has that one finding, and that no line of it can go.
#[track_caller]
fn shrunk(desk: &Desk, rule: &str, flags: &str) -> String {
    desk.run(&format!("shrink in.jsonl --rule {rule} -o out.jsonl {flags}")).exits(0).says("scrubbed");
    let wanted =
        vec![rules(desk, &format!("in.jsonl {flags}")).into_iter().find(|found| found.starts_with(rule)).unwrap()];
    let output = desk.text("out.jsonl");
    assert_eq!(rules(desk, &format!("out.jsonl {flags}")), wanted, "{output}");
    let messages = |name| {
        let report = desk.run(&format!("replay --format json {name} {flags}")).json();
        let findings = report["captures"][0]["findings"].as_array().into_iter().flatten();
        findings.map(|finding| format!("{} {}", finding["severity"], finding["message"])).collect::<Vec<_>>()
    };
    let kept = messages("out.jsonl");
    for gone in 0..output.lines().count() {
        let rest = output.split_inclusive('\n').enumerate().filter(|(at, _)| *at != gone);
        desk.put("less.jsonl", rest.map(|(_, line)| line).collect::<String>());
        assert_ne!(messages("less.jsonl"), kept, "line {gone} can go from {output}");
    }
    output
}

#[test]
fn the_faults_that_the_captures_show_come_down_to_a_few_short_lines() {
    for (name, rule, lines) in [
        ("agent-file-minimal", "model-override-ignored", 4),
        ("lone-surrogate", "lone-surrogate", 1),
        ("stdin-closed-early", "stdin-closed-early", 4),
        ("stdin-malformed", "invalid-line", 1),
        ("unknown-flag", "start-failed", 2),
    ] {
        let output = shrunk(&Desk::with(capture(name)), rule, "");
        assert!(output.lines().count() <= lines && output.len() < 3000, "{output}");
    }
}

#[test]
fn the_call_that_lost_its_result_is_the_one_that_stays_among_many_sessions() {
    let (faulty, sound) = (lost_tool_result(), capture("tools-parallel").repeat(20));
    let desk = Desk::with(&faulty);
    let call = &parsed(&faulty)[desk.findings("in.jsonl")[0].2 as usize - 1]["msg"]["message"]["content"][0];
    desk.put("in.jsonl", [&*sound, &faulty, &sound].concat());
    let records = parsed(&shrunk(&desk, "tool-unanswered", ""));
    assert_eq!((records.len(), &records[0]["msg"]["message"]["content"][0]["id"]), (2, &call["id"]));
    desk.run("shrink in.jsonl --rule tool-unanswered -o out.jsonl").says(" records → 2,");
}

#[test]
fn a_mismatch_keeps_its_own_cause_and_its_deltas_become_one() {
    let mut records = parsed(&capture("text"));
    let is_delta = |record: &Value| record["msg"]["event"]["delta"]["type"] == "text_delta";
    let last = records.iter().rposition(is_delta).unwrap();
    records.splice(last..last, vec![records[last].clone(); 2]);
    let streamed = |records: &[Value]| -> Vec<String> {
        let deltas = records.iter().filter(|record| is_delta(record));
        deltas.map(|record| record["msg"]["event"]["delta"]["text"].as_str().unwrap().into()).collect()
    };
    let whole = streamed(&records).concat();
    assert_eq!(streamed(&parsed(&shrunk(&Desk::with(joined(records)), "delta-mismatch", ""))), [whole]);
}

#[test]
fn an_error_does_not_turn_into_the_same_rules_warning() {
    let output = shrunk(&Desk::with(losing("text", |record| record["msg"]["type"] == "result")), "missing-result", "");
    assert!(output.ends_with("\"exit\":0}\n"), "{output}");
}

#[test]
fn the_result_has_the_inputs_form() {
    let pair = ("pair", Desk::with_pair(&lost_tool_result()), "_inbound");
    let forms = other_forms(&lost_tool_result()).into_iter().map(|(name, input)| (name, Desk::with(input), ""));
    for (name, desk, half) in forms.chain([pair]) {
        desk.run(&format!("shrink in{half}.jsonl --rule tool-unanswered -o out.jsonl")).exits(0).says("→ 2,");
        assert_eq!(rules(&desk, &format!("out{half}.jsonl")), ["tool-unanswered error"], "{name}");
        let [input, output] = ["in", "out"].map(|stem| desk.text(&format!("{stem}{half}.jsonl")));
        assert_eq!(input[..2], output[..2], "{name}");
        let form =
            |stem| desk.run(&format!("replay --format json {stem}{half}.jsonl")).json()["captures"][0]["form"].take();
        assert_eq!(form("in").as_str().unwrap(), form("out"));
    }
}

#[test]
fn colour_codes_do_not_keep_a_logs_fields_from_being_cut() {
    let log = |colour: &str| {
        let messages = parsed(&lost_tool_result()).into_iter().filter(|record| record["msg"].is_object());
        let line =
            |record: Value| format!("debug: {}\n", record["msg"]).replace("\"type\"", &format!("{colour}\"type\""));
        let desk = Desk::with(String::from_iter(messages.map(line)));
        desk.run("shrink in.jsonl --rule tool-unanswered -o out.jsonl").exits(0);
        desk.text("out.jsonl")
    };
    assert_eq!(log("\x1b[34;1m"), log(""));
}

#[test]
fn levels_apply_and_expected_findings_do_not() {
    let desk = Desk::with(lost_tool_result());
    desk.put("conform.toml", "[[expected]]\ncapture = '*.jsonl'\nrule = 'tool-unanswered'\nreason = 'Known.'");
    desk.run("shrink in.jsonl --rule tool-unanswered -o out.jsonl").exits(0).says("→ 2,");
    desk.put("conform.toml", "rules.tool-unanswered = 'off'");
    desk.run("shrink in.jsonl --rule tool-unanswered -o out.jsonl").exits(2).says("turns `tool-unanswered` off");
}

#[test]
fn a_rule_that_is_not_broken_or_not_known_is_explained() {
    let desk = Desk::with(lost_tool_result());
    let shrink = |rule| desk.run(&format!("shrink in.jsonl --rule {rule} -o out.jsonl")).exits(2);
    shrink("stall").says("no `stall` finding").says("one that it breaks: `tool-unanswered`");
    shrink("turn-closed").says("--adapter");
    shrink("tool-unanswerd").says("did you mean `tool-unanswered`?");
    assert!(!desk.at("out.jsonl").exists());
}

#[test]
#[cfg(unix)]
fn a_try_that_crashes_the_adapter_is_only_a_failed_try() {
    // It shows no text, and dies on a reply that no `init` came before.
    let adapter = r#"
        while read -r line; do case $line in
            '{"type":"hello"'*) echo '{"version":1,"shows":["text"]}';;
            '{"type":"view"'*) id=${line##*:}; echo '{"id":'"${id%?}"',"view":{"blocks":[]}}';;
            '{"type":"reset"'*) began=;;
            *'subtype\":\"init\"'*) began=yes;;
            *'type\":\"assistant'*) [ "$began" ] || exit 3;;
        esac; done"#;
    let desk = Desk::with(capture("text"));
    desk.put("adapter", adapter);
    let output = shrunk(&desk, "nothing-dropped", "--client 'sh adapter'");
    let types: Vec<_> = parsed(&output).iter().map(|record| record["msg"]["type"].to_string()).collect();
    assert_eq!(types, [r#""system""#, r#""assistant""#, r#""result""#]);
}
