//! `--vary`: what a failure leaves behind, and what does not end a run.

use std::fs;
use std::path::Path;

use conform::{Client, Event, Lacks, Shows, Vary, View};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::bugs::client_with;
use crate::client_rules::chat::Chat;
use crate::desk::capture;
use crate::support::{Ran, repo, run};

fn folder_with(names: &[&str]) -> TempDir {
    let folder = tempdir().unwrap();
    names.iter().for_each(|name| fs::write(folder.path().join(format!("{name}.jsonl")), capture(name)).unwrap());
    folder
}

fn vary(folder: &Path, name: &str, bug: &str, flags: &[&str]) -> Ran {
    run(folder, ["replay", name, "--client", &client_with(bug), "--vary", "20"].iter().chain(flags))
}

fn failures(report: &Value) -> Vec<&Value> {
    report["captures"].as_array().unwrap().iter().filter(|it| it["variant"].is_object()).collect()
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn a_failure_is_shrunk_told_once_and_reproduced_by_its_command() {
    let (folder, bug) = (folder_with(&["permission-allow"]), "CardForEachHeartbeat");
    let report = vary(folder.path(), "permission-allow.jsonl", bug, &["--format", "json"]).exits(1).json();
    let [failure] = failures(&report)[..] else { panic!("{report:#}") };
    assert_eq!(failure["variant"]["variations"], json!(["heartbeat"]));
    let saved = failure["path"].as_str().unwrap();
    let lines = fs::read_to_string(folder.path().join(saved)).unwrap().lines().count();
    assert!(lines <= 8, "{lines} lines");
    run(folder.path(), ["replay", saved, "--strict"]).exits(0);

    let command = shlex::split(failure["variant"]["command"].as_str().unwrap()).unwrap();
    run(folder.path(), &command[1..]).exits(1).says("error[nothing-invented]");

    let again = vary(folder.path(), "permission-allow.jsonl", bug, &[]).exits(1).says(saved);
    assert_eq!(
        again.stdout.matches("the client fails when a running tool sends `tool_progress` heartbeats").count(),
        1
    );
    assert_eq!(fs::read_dir(folder.path().join("conform-failures")).unwrap().count(), 1, "the seed is the same");
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn one_variation_can_be_tried_alone() {
    let (folder, client) = (folder_with(&["permission-allow"]), client_with("CardForEachHeartbeat"));
    let only =
        |name| run(folder.path(), ["replay", "permission-allow.jsonl", "--adapter", &client, "--variation", name]);
    only("heartbeat").exits(1).says("heartbeats");
    only("no-deltas").exits(0).says("1 variant");
    only("written-plan").exits(2).says("no variation fits");
    only("heartbeats").exits(2).says("heartbeat");
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn a_crash_on_a_variant_or_on_a_recording_does_not_end_the_run() {
    let folder = folder_with(&["text"]);
    let crash = json!({"from": "cli", "msg": {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed"}}});
    fs::write(folder.path().join("limited.jsonl"), format!("{crash}\n{}", capture("text"))).unwrap();
    let ran =
        vary(folder.path(), ".", "DiesOnRateLimit", &["--format", "json"]).exits(2).says("limited.jsonl: the adapter");
    let report = ran.json();
    assert_eq!(report["vary"]["variants"], 20);
    let [failure] = failures(&report)[..] else { panic!("{report:#}") };
    assert!(failure["variant"]["when"].as_str().unwrap().starts_with("`rate_limit_event` comes"));
    assert!(failure["failures"][0]["message"].as_str().unwrap().contains("ValueError"));
}

#[test]
fn it_needs_a_client_and_a_count() {
    let folder = folder_with(&["text"]);
    run(folder.path(), ["replay", ".", "--vary", "1"]).exits(2).says("name its adapter with --adapter");
    run(folder.path(), ["replay", ".", "--vary", "many"]).exits(2).says("--vary");
    run(folder.path(), ["replay", ".", "--seed", "1"]).exits(2).says("--vary");
}

#[test]
fn a_rust_clients_panic_is_a_failure_that_is_saved() {
    #[derive(Default)]
    struct Strict(Chat);
    impl Client for Strict {
        const SHOWS: &[Shows] = Chat::SHOWS;
        const LACKS: &[Lacks] = Chat::LACKS;

        fn handle(&mut self, event: Event) {
            assert!(!matches!(&event, Event::Received { line, .. } if line.contains("hook_started")), "a hook");
            self.0.handle(event);
        }

        fn view(&self) -> View {
            self.0.view()
        }
    }
    let folder = tempdir().unwrap();
    let report =
        Vary::new(8).seed(3).save_in(folder.path()).check(repo("captures/text.jsonl"), Strict::default).unwrap();
    let text = report.to_string();
    assert!(!report.passed() && text.contains("the client panicked: a hook") && text.contains("hook-lines"), "{text}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert!(conform::check(folder.path(), Chat::default).unwrap().passed());
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "takes long"]
    fn a_sound_rust_client_passes_with_every_variation_tried() {
        let folder = tempdir().unwrap();
        let report = Vary::new(3).save_in(folder.path()).check(repo("captures"), Chat::default).unwrap();
        assert!(report.findings().is_empty() && report.passed(), "{report}");
        assert!(!report.to_string().contains("not tried"), "{report}");
    }
}
