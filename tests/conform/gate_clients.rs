//! The gate and bisect with the project's flags, its own client, and the SDK's types.
#![cfg(unix)]

use serde_json::json;

use crate::fakes::Bench;
use crate::releases::{SCENARIO, cli, conform, project, publish, publish_sdks};

const FLAGS: &str =
    "[cli]\nargs = ['--model', 'haiku']\nenv = { MINE = 'yes' }\ninitialize = { promptSuggestions = true }";

/// Has the CLI say which of the project's flags reached it.
const ECHO: &str = r#"words="$MINE"; case $* in *haiku*) words="$words haiku";; esac
    case $line in *promptSuggestions*) words="$words suggestions";; esac"#;

#[test]
fn the_projects_flags_reach_every_scenario_that_does_not_opt_out() {
    let bench = project();
    cli(
        bench.write("conform.toml", FLAGS).write("scenarios/two.yaml", &format!("{SCENARIO}project_flags: false")),
        ECHO,
    );
    conform(&bench, "gate --cli fake-cli").exits(1).says("[cli] has changed since 1 capture of the baseline");
    conform(&bench, "gate --cli fake-cli --update").exits(0);
    conform(&bench, "gate --cli fake-cli --strict").exits(0);
    conform(&bench, "record one --cli fake-cli --out out").exits(0);
    assert!(
        ["captures", "out"].iter().all(|it| bench.read(&format!("{it}/one.jsonl")).contains("yes haiku suggestions"))
    );
    assert!(!bench.read("captures/two.jsonl").contains("haiku"));

    publish(&bench, r#"[ $n -ge 4 ] && [ -n "$MINE" ] && status=3"#, "");
    conform(&bench, "bisect one --good 2.1.1 --bad 2.1.12").exits(0).says("First changed in 2.1.4\n");
}

#[test]
fn a_scenario_that_the_flags_contradict_is_skipped_with_the_reason() {
    let bench = project();
    cli(bench.write("conform.toml", FLAGS), r#"[ -n "$MINE" ] && words=Bye."#);
    bench.write("scenarios/two.yaml", &format!("{SCENARIO}args: [--model=opus]"));
    for flags in ["", " --update", " two"] {
        let lost = conform(&bench, &format!("gate --cli fake-cli{flags}")).exits(1).says(", 1 failed");
        lost.says("has a baseline is now skipped, since").says("delete its baseline: captures/two.jsonl");
    }
    std::fs::remove_file(bench.path("captures/two.jsonl")).unwrap();
    for (own, reason) in [
        ("args: [--model=opus]", "gives `--model` another value"),
        ("env: {MINE: 'no'}", "gives `MINE` another value"),
        ("initialize: {promptSuggestions: false}", "gives `promptSuggestions` another value"),
        ("expect: [line: {result: Hello.}]", "it passes only without [cli]"),
    ] {
        bench.write("scenarios/two.yaml", &format!("{SCENARIO}{own}"));
        conform(&bench, "gate --cli fake-cli --update").exits(0).says(reason).says("1 scenario passed, 1 skipped");
        conform(&bench, "gate --cli fake-cli --strict").exits(0);
    }
    conform(&bench, "gate --cli fake-cli two --update").exits(2).says("every scenario was skipped");
    conform(bench.write("conform.toml", "cli.args = ['--model opus']"), "gate --cli fake-cli").exits(2).says("own: [");
}

#[test]
fn a_scenario_that_once_passed_with_the_flags_fails_and_is_not_skipped() {
    let bench = project();
    bench.write("conform.toml", FLAGS).write("scenarios/two.yaml", &format!("{SCENARIO}expect: [exit: 0]"));
    conform(&bench, "gate --cli fake-cli --update").exits(0);
    cli(&bench, r#"[ -n "$MINE" ] && status=3"#);
    conform(&bench, "gate --cli fake-cli two").exits(1).says("1 failed");
}

/// Its client prints the text, and then the result's `x`, without which it crashes.
fn project_with_client() -> Bench {
    let bench = project();
    let client = r#"lines=$(printf '%s\n' '{"type":"control_request","request_id":"r","request":{"subtype":"initialize"}}' \
            '{"type":"user","message":{"role":"user","content":"'"$CONFORM_PROMPT"'"}}' |
            claude -p --input-format stream-json --output-format stream-json --verbose --name mine)
        echo "$lines" | sed -n 's/.*"text":"\([^"]*\)".*/\1/p'
        echo "$lines" | grep -o '"x":[0-9]' || { echo No x. >&2; exit 1; }"#;
    bench.program("mine", client).write("conform.toml", "client.run = 'mine'");
    bench
}

#[test]
fn with_a_live_client_the_baseline_is_its_traffic_and_only_what_it_shows_counts() {
    let bench = project_with_client();
    let gate = |more: &str, flags: &str| {
        cli(&bench, &format!(r#"more='{more}'"#));
        conform(&bench, &format!("gate --cli fake-cli{flags}"))
    };
    gate(r#","x":1,"y":1"#, "").exits(2).says("no baseline for these scenarios that your client played");
    gate(r#","x":1,"y":1"#, " --update").exits(2).says("since each is the baseline of conform's own client");
    std::fs::remove_dir_all(bench.path("captures")).unwrap();
    gate(r#","x":1,"y":1"#, " --update").exits(0).says("wrote 2 captures and 4 snapshots");
    assert_eq!(bench.records("captures/one.jsonl")[0]["client"], "run");
    assert!(bench.read("captures/one.jsonl").contains(r#""--name","mine""#));
    conform(&bench, "test --cli fake-cli --require-snapshots --vary 0").exits(0);

    gate(r#","x":1"#, " --strict").exits(0).says("2.1.300 does not break your client; 1 doesn't concern it");
    gate(r#","x":2,"y":1"#, "").exits(0).says("1 to review").says("review[shows:").says(r#"+"x":2"#);
    gate(r#","x":2,"y":1"#, " --strict").exits(1);
    gate(r#","y":1"#, "").exits(1).says("2.1.300 breaks your client in 1 way").says("No x.");
}

#[test]
fn a_live_baseline_with_no_looks_is_compared_by_its_snapshot_until_an_update() {
    let bench = project_with_client();
    std::fs::remove_dir_all(bench.path("captures")).unwrap();
    let gate = |x: u8, flags: &str| {
        cli(&bench, &format!(r#"more=',"x":{x}'"#));
        conform(&bench, &format!("gate --cli fake-cli{flags}"))
    };
    gate(1, " --update").exits(0);
    // The looks are enough.
    std::fs::remove_file(bench.path("captures/snapshots/run/two.snap")).unwrap();
    gate(2, " two").exits(0).says("review[shows:");
    for path in ["captures/one.jsonl", "captures/two.jsonl"] {
        let capture = bench.read(path);
        bench.write(
            path,
            &String::from_iter(capture.split_inclusive('\n').filter(|it| !it.contains(r#""from":"conform""#))),
        );
    }
    gate(1, "").exits(0).says("1 scenario passed, 1 not compared");
    gate(1, " --strict").exits(1).says("[unpaired:view]");
    gate(1, " two").exits(2).says("nothing was compared");
    gate(2, " one").exits(0).says("review[shows:").says(r#"+"x":2"#);
    gate(1, " --update").exits(0).says("wrote 2 captures and 1 snapshot");
    gate(1, " --strict").exits(0).says("2 scenarios passed");
}

#[test]
fn a_fault_of_a_live_client_on_both_releases_is_not_blamed_on_the_new_one() {
    let bench = project_with_client();
    std::fs::remove_dir_all(bench.path("captures")).unwrap();
    publish(&bench, r#"[ $n -lt 8 ] && more=',"x":1'"#, "");
    publish_sdks(&bench, &[]);
    conform(&bench, "gate --cli npm:2.1.1 --update").exits(0);
    let broken = conform(&bench, "gate --cli npm:2.1.8").exits(1).says("2.1.8 breaks your client in 1 way");
    broken.says("conform bisect one --good 2.1.1 --bad 2.1.8");

    // The client gets a bug after its baseline was recorded, and one scenario has none.
    bench.program("mine", &bench.read("bin/mine").replace("sed -n", "sed -n d #"));
    std::fs::remove_file(bench.path("captures/two.jsonl")).unwrap();
    for release in ["2.1.1", "2.1.2"] {
        let report = conform(&bench, &format!("gate --cli npm:{release}")).exits(1).says("2 failed");
        let report = report.says(&format!("{release} does not break your client; 1 fault on both releases"));
        assert!(!report.stdout.contains("bisect"), "{}", report.stdout);
    }
}

#[test]
fn a_fault_of_an_adapter_on_both_releases_is_told_apart_and_can_be_expected() {
    let bench = project();
    bench.fake("blind", |adapter| {
        adapter.read_json();
        adapter.say(json!({"version": 1, "shows": ["text"]}));
        while let Some(event) = adapter.read_json() {
            if event["type"] == "view" {
                adapter.say(json!({"id": event["id"], "view": {"blocks": []}}));
            }
        }
    });
    let gate = "gate --cli fake-cli --client blind";
    conform(&bench, gate).exits(1).says("does not break your client; 1 fault on both releases");
    bench.write("conform.toml", "[[expected]]\ncapture = 'captures/*'\nrule = 'nothing-dropped'\nreason = 'Known.'");
    conform(&bench, gate).exits(0).says("2.1.300 does not break your client\n");
    std::fs::remove_file(bench.path("captures/two.jsonl")).unwrap();
    conform(bench.write("conform.toml", ""), gate).exits(1).says("1 fault where there is no baseline");
}

#[test]
fn bisect_finds_the_release_that_broke_a_live_client() {
    let bench = project_with_client();
    // The exit status changes first, which is no concern of this client.
    publish(&bench, r#"[ $n -ge 3 ] && status=4; [ $n -lt 8 ] && more=',"x":1'"#, "");
    let found = conform(&bench, "bisect --good 2.1.1 --bad 2.1.12").exits(0).says("whether your client works");
    found.says("client:failed").says("No x.").says("First changed in 2.1.8\n");
}

#[test]
fn the_gate_compares_the_types_of_the_two_sdks() {
    let bench = project();
    publish(&bench, "", "");
    let (old, new) =
        ("{ type: 'auth_status'; state: 'a' | 'b'; error: string }", "{ type: 'auth_status'; state: 'a' | 'c' }");
    publish_sdks(&bench, &[(1, old), (2, new)]);
    std::fs::remove_dir_all(bench.path("captures")).unwrap();
    conform(&bench, "gate --cli npm:2.1.1 --update").exits(0);
    let report = conform(&bench, "gate --cli npm:2.1.2 --strict").exits(0).says("3 changes in the SDK's types");
    report.says("vanished:auth_status.error").says("added:auth_status.state=c").says("vanished:auth_status.state=b");
    bench.write("client.ts", "if (line.type === 'auth_status')\n  show(line.error);");
    conform(&bench, "gate --cli npm:2.1.2 --sources client.ts").exits(0).says("1 to review").says("client.ts:2");
    conform(&bench, "gate --cli npm:2.1.3").exits(0).says("not compared: no release of the SDK matches 2.1.3");
}
