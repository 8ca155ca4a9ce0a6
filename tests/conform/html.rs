//! The HTML page: what it holds, and what it does in Chromium.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::bugs::{RECORDED, client_with, rows};
use crate::drift::{INIT, drift, without};
use crate::edit::{ASSISTANT, Edit, RESULT, said};
use crate::support::{PINNED_CLI, Ran, conform, repo, run};
use crate::wire::Wire;

const MARKUP: &str = "</script></template><!--<script>alert(1)</script><img src=x onerror=alert(2)>";

fn recorded(name: &str) -> String {
    fs::read_to_string(repo(&format!("captures/{name}.jsonl"))).unwrap()
}

fn show(name: &str, flags: &[&str]) -> Ran {
    run(&repo(""), [&["show", &format!("captures/{name}.jsonl"), "--format", "html"], flags].concat()).exits(0)
}

/// What the page holds of its first capture.
fn data(page: &Ran) -> Value {
    let (_, rest) = page.stdout.split_once(r#"<script id="data-1" type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn blocks_of(page: &Ran, kind: &str, field: &str) -> Vec<Value> {
    let data = data(page);
    let blocks = data["blocks"].as_array().unwrap().iter();
    blocks.filter(|block| block["kind"] == kind).map(|block| block[field].clone()).collect()
}

fn hostile_page() -> Ran {
    let dir = tempdir().unwrap();
    let name = if cfg!(windows) { "&amp;'\u{202e}.jsonl" } else { "\"><img src=x>\u{1b}\u{202e}.jsonl" };
    let said = format!("{MARKUP}\u{2028}\u{202e}\\u001b[31m\\u0000");
    let record = |message: Value| json!({"from": "cli", "msg": message}).to_string();
    let lines = [
        recorded("text").replace("Good morning", &said).trim_end().to_owned(),
        record(json!({"type": MARKUP})),
        record(json!({"type": "keep_alive", "padding": "é".repeat(100_000)})),
        r#"{"from":"cli","msg":{"type":"keep_alive","big":12345678901234567890,"big":1.0}}"#.into(),
        json!({"from": "stderr", "base64": "//48Yj4="}).to_string(),
    ];
    fs::write(dir.path().join(name), [lines.join("\n").as_bytes(), b"\n\xff\x9b\x07\n"].concat()).unwrap();
    let output = conform(dir.path(), ["replay", name, "--format", "html"]).output().unwrap();
    str::from_utf8(&output.stdout).unwrap();
    Ran::from(output).exits(1)
}

/// Captures that pass, warn and fail in several ways, named so that the sound one sorts first.
fn mixed_folder() -> TempDir {
    let dir = tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(dir.path().join(name), text).unwrap();
    let text = recorded("text");
    write("a-sound.jsonl", &text);
    write("changed.jsonl", &text.replace("Good morning", "Good evening"));
    run(dir.path(), ["replay", "changed.jsonl", "--update"]).exits(0);
    write("changed.jsonl", &text);
    write("delta.jsonl", &recorded("thinking-omitted").replace("signature_delta", "novel_delta"));
    write("junk.jsonl", "Dear diary\n");
    write("lone-surrogate.jsonl", &recorded("lone-surrogate"));
    let side = |from: &str| -> String {
        let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        records.filter(|it| it["from"] == from && it["msg"].is_object()).map(|it| format!("{}\n", it["msg"])).collect()
    };
    write("pair_inbound.jsonl", &side("cli"));
    write("pair_outbound.jsonl", &(side("client") + "{\"type\":\n"));
    dir
}

/// The page of a folder with awkward names, an expected finding, a changed snapshot, and findings that repeat.
fn team_page() -> Ran {
    let dir = tempdir().unwrap();
    let write = |name: &str, text: &str| {
        fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        fs::write(dir.path().join(name), text).unwrap();
    };
    let calls = recorded("permission-parallel");
    let is_answer = |line: &&str| line.contains(r#""from":"client""#) && line.contains("control_response");
    let unanswered: String = calls.split_inclusive('\n').filter(|line| !is_answer(line)).collect();
    write("50% #1 é.jsonl", &calls);
    write("a/s.jsonl", &recorded("thinking-summarized"));
    write("b/s.jsonl", &unanswered.replace("input_json_delta", "novel_delta"));
    write("changed.jsonl", &recorded("text").replace("Good morning", "Good evening"));
    run(dir.path(), ["replay", "changed.jsonl", "--update"]).exits(0);
    write("changed.jsonl", &recorded("text"));
    write("known.jsonl", &recorded("stdin-malformed"));
    write("conform.toml", "[[expected]]\ncapture = 'known.jsonl'\nrule = 'invalid-line'\nreason = 'On purpose.'\n");
    let files = ["50% #1 é.jsonl", "a/s.jsonl", "b/s.jsonl", "changed.jsonl", "known.jsonl"];
    run(dir.path(), [&["replay", "--format", "html"][..], &files].concat()).exits(1)
}

/// The capture `text` as an earlier release might have given it: in other words, and with a field of another type.
fn earlier_text() -> String {
    recorded("text").replace("Good morning", "<b>Good evening").replace(r#""num_turns":1"#, r#""num_turns":"1""#)
}

/// Two captures in which a field is retyped. The new `a` also has other words, one more line and one more field.
fn drift_page(flags: &[&str]) -> Ran {
    let dir = tempdir().unwrap();
    let write = |name: &str, text: &str| {
        fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        fs::write(dir.path().join(name), text).unwrap();
    };
    let newer = recorded("text").replacen('\n', "\n{\"from\":\"cli\",\"msg\":{\"type\":\"keep_alive\"}}\n", 1);
    write("old/a.jsonl", &earlier_text());
    write("new/a.jsonl", &newer.replace(r#""num_turns":"#, r#""novelty":1,"num_turns":"#));
    write("old/b.jsonl", &recorded("thinking-omitted").replace(r#""num_turns":1"#, r#""num_turns":"1""#));
    write("new/b.jsonl", &recorded("thinking-omitted"));
    write("client.ts", "\nif (message.type === 'result') show(`<b>${message.num_turns}`);\n");
    run(dir.path(), ["drift", "old", "new", "--format", "html"].iter().chain(flags)).exits(1)
}

#[test]
fn without_a_client_changes_are_grouped_by_the_clients_that_they_concern() {
    let page = drift_page(&[]).stdout;
    let headings: Vec<_> =
        page.split("<h3 data-anchor=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert_eq!(headings, ["fields", "transcript", "additions"]);
}

/// What the button of the change whose name starts so says, as in `old line 5, new line 6`.
fn lines_of(page: &Ran, name: &str) -> String {
    let mut articles = page.stdout.split(r#"<article class="finding change"#).skip(1);
    let article = articles.find(|it| it.split_once('>').unwrap().0.contains(&format!(r#"data-anchor="{name}"#)));
    let (before, _) = article.unwrap_or_else(|| panic!("no {name}")).split_once("</button>").unwrap();
    before.rsplit_once('>').unwrap().1.into()
}

#[test]
fn a_change_has_the_lines_at_which_it_was_found() {
    let check = |old: &Edit, new: &Edit, name: &str, in_old: Option<&str>, in_new: Option<&str>| {
        let lines = [
            in_old.map(|it| format!("old line {}", old.line(it))),
            in_new.map(|it| format!("new line {}", new.line(it))),
        ];
        let expected = Vec::from_iter(lines.into_iter().flatten()).join(", ");
        assert_eq!(lines_of(&drift(old, new, "", &["--format", "html"]), name), expected, "{name}");
    };
    let (old, tool_result) = (Edit::of("permission-allow"), r#""type":"tool_result""#);
    // The greeting lists this model on both sides.
    let new = old.clone().set(INIT, "/model", "claude-sonnet-5-6");
    check(&old, &new, "model:", Some(INIT), Some(INIT));
    // The words are also in the prompt.
    let prompt = old.record(r#""role":"user""#)["msg"]["message"]["content"][0]["text"].clone();
    let new = old.clone().set(tool_result, "/message/content/0/content", prompt);
    check(&old, &new, "wording:", Some(tool_result), Some(tool_result));
    // The new word has stood on an earlier line all along.
    let last_delta = r#""delta":{"stop_reason":"end_turn""#;
    let new = old.clone().change(last_delta, |record| {
        record["msg"]["event"]["delta"]["stop_reason"] = "tool_use".into();
        record["msg"]["uuid"] = "changed".into();
    });
    check(&old, &new, "value:", Some(last_delta), Some(r#""uuid":"changed""#));
    // An earlier line of the same kind still has the field.
    let answer = r#""content":[{"type":"text""#;
    let answer = old.0.iter().find(|it| it.contains(ASSISTANT) && it.contains(answer)).unwrap();
    let uuid = serde_json::from_str::<Value>(answer).unwrap()["msg"]["uuid"].to_string();
    check(&old, &without(old.clone(), &uuid, "timestamp"), "vanished:", Some(&uuid), Some(&uuid));

    let (old, status) =
        (Edit::of("text"), json!({"type": "system", "subtype": "status", "status": "requesting", "uuid": "late"}));
    let new = old.clone().insert_before(RESULT, said("cli", status));
    check(&old, &new, "order:", None, Some(r#""uuid":"late""#));
    check(&new, &old, "order:", Some(r#""uuid":"late""#), None);
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn a_lost_row_is_named_and_opened_and_not_the_rewording_beside_it() {
    let old = Edit::of("slash-commands");
    let texts: Vec<_> = old.0.iter().filter(|line| line.contains(ASSISTANT)).collect();
    let text =
        |at: usize| serde_json::from_str::<Value>(texts[at]).unwrap()["msg"]["message"]["content"][0]["text"].clone();
    let lost = text(1).as_str().unwrap().split_whitespace().next().unwrap().to_owned();
    let new = old.clone().remove(texts[1]).set(texts[0], "/message/content/0/text", "Reworded.");
    let new = new.replace_all(&format!(r#""result":{}"#, text(1)), r#""result":"""#);
    let page = drift(&old, &new, "", &["--format", "html", "--adapter", &client_with("TellsMore")]).exits(1);
    assert_eq!(lines_of(&page, "lost:"), format!("old line {}", old.line(texts[1])));
    page.says(&format!("what your client shows loses <code>text: {lost}"));
}

/// Three captures, on the first and last of which the client crashes.
fn crashing(format: &str) -> Ran {
    let dir = tempdir().unwrap();
    for (name, capture) in [("a", "rate-limit"), ("b", "text"), ("c", "rate-limit")] {
        fs::write(dir.path().join(format!("{name}.jsonl")), recorded(capture)).unwrap();
    }
    run(dir.path(), ["replay", ".", "--format", format, "--adapter", &client_with("DiesOnRateLimit")]).exits(2)
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn the_captures_after_a_crash_are_judged() {
    let report = crashing("json").json();
    let failures =
        Vec::from_iter(report["captures"].as_array().unwrap().iter().map(|it| &it["failures"][0]["message"]));
    assert!(failures[0].as_str().unwrap().contains("ValueError") && failures[1].is_null(), "{failures:?}");
    assert!(failures[2].as_str().unwrap().ends_with("a.jsonl"), "{failures:?}");
    crashing("text").says(&format!("3 captures, {} lines", recorded("text").lines().count()));
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn drift_goes_on_after_a_crash() {
    let (dir, limit) = (tempdir().unwrap(), said("cli", json!({"type": "rate_limit_event"})));
    for (side, a, b) in [
        ("old", Edit::of("text"), Edit::of("text").replace_all("Good morning", "Good evening")),
        ("new", Edit::of("text").insert_before(RESULT, limit), Edit::of("text")),
    ] {
        fs::create_dir(dir.path().join(side)).unwrap();
        fs::write(dir.path().join(side).join("a.jsonl"), a.text()).unwrap();
        fs::write(dir.path().join(side).join("b.jsonl"), b.text()).unwrap();
    }
    let ran = run(dir.path(), ["drift", "old", "new", "--adapter", &client_with("DiesOnRateLimit")]);
    ran.exits(1).says("breaks[client:failed]").says("review[shows:");
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn a_client_that_cannot_start_again_names_the_captures_that_never_ran() {
    let dir = tempdir().unwrap();
    for name in ["a", "b"] {
        fs::write(dir.path().join(format!("{name}.jsonl")), recorded("rate-limit")).unwrap();
    }
    let once = format!("mkdir started && {}", client_with("DiesOnRateLimit"));
    run(dir.path(), ["replay", "a.jsonl", "b.jsonl", "--adapter", &once])
        .exits(2)
        .says("not run on 1 capture: b.jsonl");
}

#[test]
fn what_conform_did_to_the_cli_is_told_in_words() {
    let data = data(&show("cli-dies-in-turn", &[]));
    let is_remark = |line: &&Value| data["kinds"][line[3].as_u64().unwrap() as usize]["name"] == "conform/fault";
    let gists = Vec::from_iter(data["lines"].as_array().unwrap().iter().filter(is_remark).map(|line| &line[5]));
    assert_eq!(gists, ["die: conform has the CLI die", "kill: conform kills the CLI"]);
}

#[test]
fn a_session_in_plain_text_has_its_prompt_and_its_answer() {
    let records = [
        json!({"conform": 1, "argv": ["claude", "-p", "Hi."]}),
        json!({"from": "conform", "typed": "Hi."}),
        json!({"from": "cli", "text": "Hello."}),
        json!({"from": "cli", "text": "Bye."}),
        json!({"from": "cli", "exit": 0}),
    ];
    let data = data(&Edit(records.map(|it| it.to_string()).into()).run(&["show", "--format", "html"]).exits(0));
    let bodies = Vec::from_iter(data["blocks"].as_array().unwrap().iter().map(|block| &block["body"]));
    assert_eq!((bodies, &data["status"]), (vec![&json!("Hi."), &json!("Hello.\nBye.")], &json!("")));
}

#[test]
fn a_piped_side_of_a_drift_is_on_its_page() {
    let (dir, new) = (tempdir().unwrap(), repo("captures/text.jsonl"));
    let wire = Wire::start(&mut conform(dir.path(), ["drift", "-", new.to_str().unwrap(), "--format", "html"]));
    let data = data(&Ran::from(wire.finish(earlier_text())).exits(1));
    let count = recorded("text").lines().count();
    assert_eq!((data["old"][0]["lines"].as_array().unwrap().len(), &data["old"][1]), (count, &json!([[0, 0, count]])));
}

#[test]
fn a_drift_has_its_diffs_and_examples() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("old.jsonl"), earlier_text()).unwrap();
    fs::write(dir.path().join("new.jsonl"), recorded("text")).unwrap();
    let drift = |old| run(dir.path(), ["drift", old, "new.jsonl", "--format", "html"]);
    drift("old.jsonl").exits(1).says("<del>-● &lt;b&gt;Good evening").says("<code>num_turns</code>").says("new.jsonl:");
    drift("new.jsonl").exits(0).says(r#"<span class="pill passed">"#).says("no drift");
}

#[test]
fn the_transcript_has_the_chosen_language_and_may_hide_thinking() {
    assert_eq!(blocks_of(&show("thinking-omitted", &[]), "thinking", "head"), ["Thought (150 tokens)"]);
    assert_eq!(blocks_of(&show("thinking-omitted", &["--lang", "ja"]), "thinking", "head"), ["思考済み (150トークン)"]);
    let hidden = show("subagent-text", &["--hide-thinking"]);
    assert_eq!(blocks_of(&hidden, "thinking", "head"), [""; 0]);
    assert_eq!(blocks_of(&hidden, "text", "depth"), [0, 1, 0]);
}

#[test]
fn every_line_of_every_capture_is_on_its_page_and_every_block_has_lines() {
    for entry in fs::read_dir(repo("captures")).unwrap().map(Result::unwrap).filter(|it| it.path().is_file()) {
        let name = entry.path().file_stem().unwrap().to_str().unwrap().to_owned();
        let (data, count) = (data(&show(&name, &[])), recorded(&name).lines().count() as u64);
        let numbers = data["lines"].as_array().unwrap().iter().map(|line| line[1].as_u64().unwrap());
        assert!(numbers.eq(1..=count), "{name}");
        for block in data["blocks"].as_array().unwrap() {
            let [first, last] = ["first", "last"].map(|key| block[key].as_u64().unwrap());
            assert!(1 <= first && first <= last && last <= count, "{name}: {block}");
        }
    }
}

#[test]
fn a_run_of_deltas_takes_in_the_token_counts_and_ends_with_its_block() {
    let data = data(&show("thinking-omitted", &[]));
    let runs: Vec<_> = data["lines"].as_array().unwrap().iter().map(|line| &line[4]).filter(|run| *run != 0).collect();
    assert_eq!(runs, [1, 1, 1, 1, 1, 1, 1, 2, 2]);
}

#[test]
fn a_piped_capture_has_its_findings_and_its_transcript() {
    let dir = tempdir().unwrap();
    let pipes: &[&str] = if cfg!(unix) { &["-", "/dev/stdin"] } else { &["-"] };
    for (command, status) in [("show", 0), ("replay", 1)] {
        for pipe in pipes {
            let wire = Wire::start(&mut conform(dir.path(), [command, pipe, "--format", "html"]));
            let page = Ran::from(wire.finish(recorded("stdin-malformed"))).exits(status);
            assert_eq!(blocks_of(&page, "text", "body"), ["Good morning."]);
            page.says(r#"data-level="error" data-rule="invalid-line""#);
        }
    }
}

#[test]
fn show_knows_the_findings_that_are_expected() {
    show("stdin-malformed", &[]).says(r#"data-level="expected""#).says("The client sends a line that is not JSON.");
}

#[test]
fn what_is_no_capture_gets_no_page_from_show_and_a_note_from_replay() {
    let dir = mixed_folder();
    let shown = run(dir.path(), ["show", "junk.jsonl", "--format", "html"]).exits(2).says("not a capture");
    assert_eq!(shown.stdout, "");
    let page = run(dir.path(), ["replay", ".", "--format", "html"]).exits(2).stdout;
    assert!(page.contains("junk.jsonl: not a capture") && page.contains("<ins>+● Good morning "));
}

#[test]
fn hostile_text_brings_no_markup_and_no_control_character() {
    let page = hostile_page().stdout;
    let is_control = |c: &char| (c.is_control() && *c != '\n') || ('\u{2028}'..='\u{202e}').contains(c);
    assert_eq!(page.chars().find(is_control), None);
    assert_eq!(["<img", "<!--", "</script", "</template"].map(|tag| page.matches(tag).count()), [0, 0, 2, 1]);
    assert!(page.contains("more bytes not on this page") && page.len() < 200_000);
}

/// The scripts of `tests/browser` beside their one dependency, in a folder that outlives the run.
static SCRIPTS: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser");
    fs::create_dir_all(&folder).unwrap();
    for file in fs::read_dir(repo("tests/browser")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    let mut npm = Command::new(which::which("npm").unwrap());
    npm.args(["install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]).current_dir(&folder);
    Ran::from(npm.output().unwrap()).exits(0);
    folder
});

fn in_chromium(script: &str, page: Ran) {
    all_in_chromium(script, [("page", page)]);
}

/// The script is given the first page, and finds the others beside it.
fn all_in_chromium<'a>(script: &str, pages: impl IntoIterator<Item = (&'a str, Ran)>) {
    // One browser at a time, since each takes a core.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let chromium = which::which(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    let chromium = chromium.expect("put chromium on PATH, or name it in CHROMIUM");
    let dir = tempdir().unwrap();
    let write = |(name, page): (&str, Ran)| {
        let file = dir.path().join(format!("{name}.html"));
        fs::write(&file, page.stdout).unwrap();
        file
    };
    let files: Vec<_> = pages.into_iter().map(write).collect();
    let output = Command::new("node").args([&SCRIPTS.join(script), &chromium, &files[0]]).output().unwrap();
    print!("{}", Ran::from(output).exits(0).stdout);
}

#[test]
#[ignore = "needs Chromium, and installs playwright-core with npm"]
fn in_chromium_a_session_can_be_read_by_mouse_or_keyboard() {
    in_chromium("session.mjs", show("subagent-text", &[]));
}

#[test]
#[ignore = "needs Chromium, and installs playwright-core with npm"]
fn in_chromium_a_run_lists_failures_first_and_findings_lead_to_lines() {
    in_chromium("run.mjs", run(mixed_folder().path(), ["replay", ".", "--format", "html"]).exits(2));
}

#[test]
#[ignore = "needs Chromium, and installs playwright-core with npm"]
fn in_chromium_every_place_has_a_link() {
    in_chromium("links.mjs", team_page());
}

#[test]
#[ignore = "needs Chromium, and installs playwright-core with npm"]
fn in_chromium_the_filter_finds_what_is_shown_and_keeps_the_place() {
    in_chromium("filter.mjs", team_page());
}

#[test]
#[ignore = "needs Chromium, and installs playwright-core with npm"]
fn in_chromium_findings_can_be_read_by_keyboard_and_in_small_windows() {
    in_chromium("findings.mjs", team_page());
}

#[test]
#[ignore = "needs Chromium, and installs playwright-core with npm"]
fn in_chromium_a_change_opens_both_recordings_at_its_lines() {
    in_chromium("drift.mjs", drift_page(&["--sources", "client.ts"]));
}

#[test]
#[ignore = "needs Chromium and Python, and installs playwright-core with npm"]
fn in_chromium_a_variants_failure_has_its_cause_and_the_clients_view() {
    let (dir, capture) = (tempdir().unwrap(), repo("captures/text.jsonl"));
    let flags = ["--client", &client_with("OnlyStreamedText"), "--vary", "50", "--format", "html"];
    in_chromium("views.mjs", run(dir.path(), ["replay", capture.to_str().unwrap()].iter().chain(&flags)).exits(1));
}

#[test]
#[ignore = "needs Chromium and Python, and installs playwright-core with npm"]
fn in_chromium_a_crash_stands_above_its_capture() {
    in_chromium("crash.mjs", crashing("html"));
}

#[test]
#[ignore = "needs Chromium, and installs playwright-core with npm"]
fn in_chromium_hostile_text_stays_text() {
    in_chromium("hostile.mjs", hostile_page());
}

#[test]
#[ignore = "needs Chromium, and installs playwright-core and the real CLI with npm"]
fn in_chromium_a_gate_leads_from_its_drift_to_its_recordings() {
    let dir = tempdir().unwrap();
    let write = |path: String, text: String| {
        fs::create_dir_all(dir.path().join(&path).parent().unwrap()).unwrap();
        fs::write(dir.path().join(path), text).unwrap();
    };
    for (name, baseline) in [("text", earlier_text()), ("api-error", recorded("api-error"))] {
        let scenario = format!("scenarios/{name}.yaml");
        write(scenario.clone(), fs::read_to_string(repo(&scenario)).unwrap());
        write(format!("captures/{name}.jsonl"), baseline);
    }
    write("conform.toml".into(), "built_in_scenarios = false".into());
    in_chromium("gate.mjs", run(dir.path(), ["gate", "--cli", PINNED_CLI, "--format", "html"]).exits(1));
}

#[test]
#[ignore = "needs Chromium, and installs playwright-core with npm"]
fn in_chromium_the_history_can_be_searched() {
    let page = |range: &[&str]| run(&repo("tests"), [&["history", "--format", "html"], range].concat()).exits(0);
    all_in_chromium("history.mjs", [("all", page(&[])), ("range", page(&["--from", "2.1.241", "--to", "2.1.250"]))]);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs Chromium, and installs playwright-core with npm"]
    fn in_chromium_50_megabytes_stay_usable() {
        // The handshake is left out, since its few long lines would make the work lighter.
        let session = recorded("thinking-interleaved");
        let session: String =
            session.split_inclusive('\n').filter(|line| !line.contains(r#""request_id":"req_1""#)).collect();
        let dir = tempdir().unwrap();
        let capture = session.repeat(50_000_000 / session.len() + 1) + &recorded("stdin-malformed");
        fs::write(dir.path().join("large.jsonl"), capture).unwrap();
        in_chromium("large.mjs", run(dir.path(), ["show", "large.jsonl", "--format", "html"]).exits(0));
    }

    #[test]
    #[ignore = "needs Chromium and Python, and installs playwright-core with npm"]
    fn in_chromium_every_rule_about_the_view_leaves_a_marked_difference_in_sight() {
        let bugs: BTreeMap<_, _> = rows(RECORDED).map(|row| (row[2], (row[0], row[1]))).collect();
        for file in fs::read_dir(repo("src/check/rules/client")).unwrap().map(|entry| entry.unwrap().path()) {
            let rule = file.file_stem().unwrap().to_str().unwrap().replace('_', "-");
            let is_rule = fs::read_to_string(&file).unwrap().contains("const ABOUT");
            assert!(!is_rule || bugs.contains_key(&*rule), "no bug in RECORDED breaks {rule}");
        }
        let page = |(rule, (bug, capture))| {
            let capture = format!("captures/{capture}.jsonl");
            (rule, run(&repo(""), ["replay", &capture, "--format", "html", "--adapter", &client_with(bug)]))
        };
        all_in_chromium("differences.mjs", Vec::from_iter(bugs.into_iter().map(page)));
    }

    #[test]
    #[ignore = "needs Chromium and Python, and installs playwright-core and two releases of the real CLI with npm"]
    fn in_chromium_every_link_of_a_gate_opens_a_line_that_shows_its_change() {
        let dir = tempdir().unwrap();
        let scenarios = ["agents-flag-broken-json", "agent-file-full", "compact-auto", "slash-commands", "stream-cut"];
        let gate = |flags: &[&str]| run(dir.path(), [&["gate"][..], &scenarios, flags].concat());
        gate(&["--cli", "npm:2.1.218", "--update"]).exits(0);
        let adapter = format!("python3 \"{}\"", repo("examples/python/adapter.py").display());
        in_chromium("changes.mjs", gate(&["--cli", PINNED_CLI, "--adapter", &adapter, "--format", "html"]).exits(1));
    }
}
