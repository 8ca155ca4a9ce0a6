//! `conform init`, `gate` and `bisect`, against stand-ins for the CLI and npm, and against the real ones.

use std::fs;

use crate::edit::{Edit, folder_with};
use crate::support::{PINNED_CLI, repo, run};

#[test]
fn init_overwrites_nothing_and_the_built_in_captures_need_no_settings() {
    let dir = folder_with(&[(".github/workflows/conform.yml", b"mine")]);
    run(dir.path(), ["init"]).exits(0).says("wrote conform.toml").says("kept .github").says("conform gate");
    assert_eq!(fs::read(dir.path().join(".github/workflows/conform.yml")).unwrap(), b"mine");
    assert!(!run(dir.path(), ["init"]).exits(0).stdout.contains("wrote"));
    fs::create_dir(dir.path().join("captures")).unwrap();
    for path in fs::read_dir(repo("captures")).unwrap().map(|entry| entry.unwrap().path()).filter(|it| it.is_file()) {
        fs::copy(&path, dir.path().join("captures").join(path.file_name().unwrap())).unwrap();
    }
    run(dir.path(), ["replay", "captures", "--strict"]).exits(0);

    // An older release starts with broken agents, so its capture has no finding.
    let older = Edit::of("text").replace_all("2.1.358", "2.1.218").text();
    fs::write(dir.path().join("captures/agents-flag-broken-json.jsonl"), older).unwrap();
    run(dir.path(), ["replay", "captures", "--strict"]).exits(0);
}

#[test]
fn a_baseline_is_never_advised_from_a_moving_release() {
    let dir = folder_with(&[]);
    for args in ["init", "--help", "init --help", "gate --help"] {
        run(dir.path(), args.split(' ')).exits(0).says(&format!("--cli {PINNED_CLI} --update"));
    }
}

#[test]
fn a_gate_that_cannot_work_says_what_to_do() {
    let dir = folder_with(&[]);
    run(dir.path(), ["gate", "--cli", "none"]).exits(2).says("record one with --update");
    run(dir.path(), ["gate", "--cli", "none", "text", "subagnet"]).exits(2).says("did you mean `subagent`?");
    run(dir.path(), ["gate", "--cli", "./none", "--update"]).exits(2).says("can't be installed or started");
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn the_pinned_release_shows_no_drift_from_the_captures() {
    run(&repo(""), ["gate", "--cli", PINNED_CLI, "--strict"]).exits(0).says("no drift");
}

#[cfg(unix)]
mod stand_ins {
    use super::*;
    use crate::releases::{SCENARIO, cli, conform, project, publish};
    use crate::support::Ran;

    #[test]
    fn an_update_writes_only_what_changed_and_passed() {
        let bench = project();
        let before = bench.read("captures/one.jsonl");
        assert!(bench.read("captures/snapshots/one.snap").contains("Hello."));
        conform(&bench, "gate --cli fake-cli --strict").exits(0).says("no drift");
        conform(&bench, "gate --cli fake-cli --update").exits(0).says("wrote 0 captures");
        assert_eq!(bench.list(".conform"), [".gitignore", ".locks"]);

        cli(bench.write("scenarios/one.yaml", &format!("{SCENARIO}expect: [exit: 7]")), "words=Bye.");
        conform(&bench, "gate --cli fake-cli --update").exits(1).says("one.yaml:4: expected exit status 7");
        assert_eq!(
            (bench.read("captures/one.jsonl"), bench.list(".conform/2.1.300")),
            (before, vec!["one.jsonl".into()])
        );
        assert!(bench.read("captures/snapshots/two.snap").contains("Bye."));
    }

    #[test]
    fn an_update_replaces_a_baseline_that_holds_a_secret() {
        let bench = project();
        bench.write("captures/one.jsonl", &bench.read("captures/one.jsonl").replace("/opt/claude", "ann@harbour.io"));
        conform(&bench, "gate --cli fake-cli --update").exits(0).says("wrote 1 capture");
        assert!(!bench.read("captures/one.jsonl").contains("harbour"));
    }

    #[test]
    fn an_update_counts_the_snapshots_that_it_writes() {
        let bench = project();
        fs::remove_file(bench.path("captures/snapshots/one.snap")).unwrap();
        conform(&bench, "gate --cli fake-cli --update").exits(0).says("wrote 0 captures and 1 snapshot to");
    }

    #[test]
    fn an_update_leaves_a_file_that_the_gate_could_not_make_again() {
        let text = Edit::of("text").text();
        let mine = text.replace(r#""scenario":"text""#, r#""scenario":"one""#);
        let live = mine.replace(r#","api_version":2"#, "");
        let live: String = live.split_inclusive('\n').filter(|line| !line.contains(r#""from":"api""#)).collect();
        for (file, why) in [
            (&text.replace(r#","scenario":"text""#, ""), "was not recorded from a scenario"),
            (&text, "is a recording of another scenario"),
            (&live, "was recorded with --live"),
            (&"Notes.".into(), "can't be read"),
            (&mine[..mine.len() / 2].into(), "can't be read"),
            (&mine.replace(r#""api_version""#, r#""client":"acp","api_version""#), "is the baseline of a --acp client"),
        ] {
            let bench = project();
            let snapshot = bench.write("captures/one.jsonl", file).read("captures/snapshots/one.snap");
            cli(&bench, "words=Bye.");
            let update = conform(&bench, "gate --cli fake-cli --update").exits(2);
            update.says(&format!("captures/one.jsonl, since it {why}")).says("wrote 1 capture and 1 snapshot");
            assert_eq!(
                (&bench.read("captures/one.jsonl"), bench.read("captures/snapshots/one.snap")),
                (file, snapshot)
            );
            assert!(bench.read("captures/two.jsonl").contains("Bye."));
        }
        let bench = project();
        bench.write("captures/one.jsonl", &mine.replace(r#","api_version":2"#, ""));
        conform(&bench, "gate --cli fake-cli").exits(2).says("1 capture recorded with another version");
        conform(&bench, "gate --cli fake-cli --update").exits(0).says("wrote 1 capture");
    }

    #[test]
    fn drift_fails_the_gate_in_every_format() {
        let bench = project();
        cli(&bench, "words=Bye.");
        let gate = |flags| conform(&bench, &format!("gate --cli fake-cli {flags}")).exits(1);
        gate("on").says("1 scenario passed").says("1 recording kept in .conform/2.1.300");
        gate("--format junit").says(r#"failures="1""#).says("wording:");
        gate("--format github").says("::error file=captures/one.jsonl,title=drift::wording:");
        gate("--format markdown").says("## conform gate: failed").says("+● Bye.");
        assert_eq!(gate("--format json").json()["drift"]["changes"][0]["captures"], serde_json::json!(["one", "two"]));
        conform(&bench, "replay .").exits(0).says("2 captures");
        conform(bench.write("conform.toml", "[accepted]\n'wording:*' = 'Prose.'"), "gate --cli fake-cli").exits(0);
    }

    #[test]
    fn a_filter_does_not_make_news_of_what_the_other_baselines_hold() {
        let bench = project();
        let (plain, chatty) = ("", r#"echo '{"type":"system","subtype":"status"}'"#);
        let names = |filter| {
            let report = conform(&bench, &format!("gate --cli fake-cli --format json {filter}")).json();
            let changes = report["drift"]["changes"].as_array().unwrap().iter();
            changes.map(|it| it["name"].as_str().unwrap().split(':').next().unwrap().to_owned()).collect::<Vec<_>>()
        };
        cli(&bench, chatty);
        assert_eq!(names("one"), ["added"]);
        conform(&bench, "gate --cli fake-cli --update two").exits(0);
        assert_eq!([names("one"), names("*")], [["order"]; 2]);
        cli(&bench, plain);
        assert_eq!(names("two"), ["vanished"]);
        cli(&bench, chatty);
        conform(&bench, "gate --cli fake-cli --update").exits(0);
        cli(&bench, plain);
        assert_eq!(names("two"), ["order"]);
    }

    #[test]
    fn a_filter_does_not_hide_the_loss_of_a_field_that_was_always_sent() {
        let bench = project();
        cli(&bench, r#"more=',"x":1'; echo '{"type":"system","subtype":"status"}'"#);
        conform(&bench, "gate --cli fake-cli --update").exits(0);
        cli(&bench, "");
        let report = conform(&bench, "gate --cli fake-cli one").exits(1);
        report.says("[vanished:result.x]: in result, `x` is no longer sent\n").says("[order:");
    }

    #[test]
    fn a_filter_does_not_hide_the_loss_of_an_optional_field_where_the_order_changed_too() {
        let bench = project();
        let note = |more| format!(r#"echo '{{"type":"system","subtype":"informational"{more}}}'"#);
        cli(&bench, &format!("{}; {}", note(r#","x":1"#), note("")));
        conform(&bench, "gate --cli fake-cli --update").exits(0);
        cli(&bench, &format!(r#"{0}; {0}; echo '{{"type":"system","subtype":"status"}}'"#, note("")));
        conform(&bench, "gate --cli fake-cli one").exits(1).says("[vanished:system/informational.x]");
    }

    #[test]
    fn a_scenario_with_no_baseline_has_not_passed() {
        let bench = project();
        fs::remove_file(bench.path("captures/two.jsonl")).unwrap();
        let gate = |flags| conform(&bench, &format!("gate --cli fake-cli{flags}"));
        gate("").exits(0).says("1 scenario passed, 1 not compared").says("with --update");
        gate(" --format junit").says(r#"<skipped message="it has no baseline"#);
        assert_eq!(gate(" --format json").json()["replay"]["captures"].as_array().unwrap().len(), 1);
        gate(" --strict").exits(1);
        gate(" two").exits(2);
    }

    #[test]
    fn a_filtered_gate_replaces_only_its_own_recordings() {
        let bench = project();
        cli(&bench, "words=Bye.");
        conform(&bench, "gate --cli fake-cli").exits(1);
        cli(&bench, "");
        conform(&bench, "gate --cli fake-cli scenarios/one.yaml").exits(0).says("1 scenario passed");
        assert_eq!(bench.list(".conform/2.1.300"), ["two.jsonl"]);
        conform(&bench, "gate --cli fake-cli").exits(0);
        assert_eq!(bench.list(".conform"), [".gitignore", ".locks"]);
    }

    #[test]
    fn findings_are_expected_by_the_scenario_and_not_by_the_settings() {
        let bench = project();
        cli(&bench, r#"more=',"x":"\\ud83d"'"#);
        bench.write("conform.toml", "[[expected]]\ncapture = '**'\nrule = 'lone-surrogate'\nreason = 'Here.'");
        let expecting = |rule| format!("{SCENARIO}expect: [{{finding: {rule}, reason: On purpose.}}]");
        let update = "gate --cli fake-cli --update --strict one";
        conform(&bench, update).exits(1).says("lone-surrogate");
        conform(bench.write("scenarios/one.yaml", &expecting("lone-surrogate")), update).exits(0);
        let misspelt = conform(bench.write("scenarios/one.yaml", &expecting("lone-surogate")), update);
        misspelt.exits(2).says("one.yaml:4").says("`lone-surrogate`");
    }

    #[test]
    fn a_cli_that_holds_no_session_is_trouble_and_not_drift() {
        let bench = project();
        bench.cli("refuse; echo No. >&2; exit 1");
        conform(&bench, "gate --cli fake-cli").exits(2).says("can't be installed or started");
    }

    #[test]
    fn a_baseline_does_not_name_the_user() {
        let (bench, home) = (project(), "home/ada.quill");
        publish(&bench, "words=Bye.", "");
        fs::create_dir_all(bench.path(home).join("tmp")).unwrap();
        let mut gate = bench.conform("gate --cli npm:2.1.1 --update");
        gate.env("TMPDIR", bench.path(home).join("tmp")).env("CONFORM_CACHE", bench.path(home).join("cache"));
        Ran::from(gate.output().unwrap()).exits(0).says("wrote 2 captures");
        let capture = bench.read("captures/one.jsonl");
        assert!(capture.contains(r#""memory":"-tmp-conform-"#) && !capture.contains("quill"), "{capture}");
    }

    #[test]
    fn bisect_follows_the_gravest_change_from_either_end() {
        let bench = project();
        let changes =
            r#"[ $n -ge 3 ] && words=Bye.; [ $n -ge 5 ] && status=4; [ $n -ge 10 ] && more=',"x":1' words=Oh."#;
        publish(&bench, changes, "6");
        for (flags, first) in [
            ("--good 2.1.1 --bad 2.1.12", 5),
            ("--good 2.1.12 --bad 2.1.1", 5),
            ("--good 2.1.1 --bad 2.1.4", 3),
            ("--good 2.1.1 --bad 2.1.12 --change added:result.x", 10),
        ] {
            let found = conform(&bench, &format!("bisect one {flags}")).exits(0).stdout;
            assert!(found.ends_with(&format!("\nFirst changed in 2.1.{first}\n")), "{flags}: {found}");
        }
        assert_eq!(bench.list("cache/cli"), [""; 0]);
    }

    #[test]
    fn bisect_says_when_it_has_no_single_answer() {
        let bench = project();
        publish(&bench, r#"[ $n -ge 3 ] && more=',"x":1'; [ $n -ge 7 ] && status=4"#, "6");
        let range = conform(&bench, "bisect one --good 2.1.1 --bad 2.1.12").exits(2);
        range.says("2.1.6 is skipped").says("First changed in one of 2.1.6, 2.1.7\n");
        let alike = conform(&bench, "bisect one --good 2.1.1 --bad 2.1.5").exits(2);
        assert_eq!(alike.says("behave alike").says("added:result.x").stdout, "");
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "installs the real CLI with npm"]
    fn bisect_finds_where_broken_agents_began_to_be_refused() {
        let args = ["bisect", "agents-flag-broken-json", "--good", "2.1.218", "--bad", "2.1.358"];
        assert!(run(folder_with(&[]).path(), args).exits(0).stdout.ends_with("\nFirst changed in 2.1.242\n"));
    }
}
