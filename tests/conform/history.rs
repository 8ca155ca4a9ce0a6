//! `conform history`, from the built-in file and from one that it records of stand-in releases.

use serde_json::{Value, json};

use crate::edit::folder_with;
use crate::support::{Ran, run};

fn history(args: &str) -> Ran {
    let source = b"switch (line.Type) {\n  case \"result\": Show(line.ResultIndex, line.TotalCostUsd);\n}";
    run(folder_with(&[("Client.cs", source)]).path(), ["history"].into_iter().chain(args.split_whitespace()))
}

fn entries(name: &str) -> Vec<Value> {
    history(&format!("{name} --format json")).exits(0).json()["entries"].as_array().unwrap().clone()
}

fn names(name: &str) -> Vec<String> {
    entries(name).iter().map(|entry| entry["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_field_has_its_types_values_and_releases() {
    let [cost] = &entries("result.total_cost_usd")[..] else { panic!() };
    assert_eq!((&cost["types"], &cost["optional"]), (&json!(["number"]), &json!(false)));
    assert_eq!((&cost["declared"]["since"], &cost["declared"]["since_earliest"]), (&json!("2.1.6"), &Value::Null));
    assert!(crate::support::repo(&format!("scenarios/{}.yaml", cost["scenario"].as_str().unwrap())).exists());
    let status = &entries("system/task_notification.status")[0];
    assert_eq!(status["values"], json!(["completed", "failed", "stopped"]));
    // No scenario provokes this.
    assert_eq!(entries("system/mirror_error")[0]["observed"], Value::Null);
}

#[test]
fn a_name_can_be_a_glob_a_bare_key_or_a_value_and_a_miss_gets_advice() {
    assert_eq!(names("result.*cost_usd"), ["result.total_cost_usd"]);
    assert!(names("totalCostUsd").contains(&"result.total_cost_usd".into()));
    assert_eq!(names("result.modelUsage.*.costUSD"), ["result.modelUsage.*.costUSD"]);
    assert_eq!(names("assistant.message.content[text].te*"), ["assistant.message.content[text].text"]);
    assert_eq!(names("task_started")[0], "system/task_started");
    assert!(names("task_started").contains(&"system/task_started.task_id".into()));
    assert!(names("error_max_turns").contains(&"result.subtype".into()));
    history("result.total_cost_uds").exits(2).says("did you mean `result.total_cost_usd`?");
    history("nothing*[").exits(2).says("has no kind, field or value");
}

#[test]
fn a_release_that_the_history_lacks_names_the_command_that_adds_it() {
    history("--from 2.1.218 --to 2.9.0")
        .exits(2)
        .says("2.9.0 is newer than the history")
        .says("conform history --update");
    history("--from 2.1.358 --to 2.1.218").exits(2).says("swap them");
    run(folder_with(&[]).path(), ["schema", "messages", "--release", "2.9.0"])
        .exits(2)
        .says("conform history --update");
}

#[test]
fn a_release_that_no_update_would_add_gets_its_neighbours_instead() {
    for (release, answer) in [
        ("2.1.13", "2.1.13 was never published; its neighbours are 2.1.12 and 2.1.14"),
        ("2.0.1", "the history has the published releases 2.1.0 to"),
        ("newest", "`newest` is unknown"),
    ] {
        assert!(!history(&format!("--from {release}")).exits(2).says(answer).stderr.contains("--update"));
    }
}

#[test]
fn a_range_has_shapes_and_behaviour_and_sources_narrow_it() {
    let all = history("--from 2.1.218 --to 2.1.358").exits(0).says("added:result.result_index").says("  refused:");
    let own = history("--from 2.1.218 --to 2.1.358 --sources Client.cs").exits(0).says("named at Client.cs:2");
    assert!(own.stdout.lines().count() * 4 < all.stdout.lines().count());
    let report = history("--sources Client.cs --format json").json();
    assert_eq!(report["needs"][0]["name"], "result.result_index");
    assert_eq!(report["oldest_release"], report["needs"][0]["since"]);
    history("result_index --from 2.1.218 --format markdown")
        .exits(0)
        .says("| `result.result_index` | number, optional |");
}

#[test]
fn a_names_changes_take_in_its_fields_and_an_empty_range_has_none() {
    history("result.usage --from 2.1.6").exits(0).says("usage.speed");
    history("--from 2.1.10 --to 2.1.10").exits(0).says("0 changes");
}

#[test]
fn a_finding_says_since_when_the_kind_that_it_is_about_exists() {
    let since = entries("system/thinking_tokens")[0]["declared"]["since"].as_str().unwrap().to_owned();
    let bench = crate::fakes::Bench::new();
    bench.write("a.jsonl", &crate::desk::capture("thinking-summarized")).fake("blind", |adapter| {
        adapter.read_json();
        adapter.say(json!({"version": 1, "shows": ["thinking"]}));
        while let Some(event) = adapter.read_json() {
            if event["type"] == "view" {
                adapter.say(json!({"id": event["id"], "view": {"blocks": []}}));
            }
        }
    });
    let report = Ran::from(bench.conform("replay a.jsonl --client blind").output().unwrap()).exits(1);
    report.says("error[thinking-preserved]").says(&format!("`system/thinking_tokens` exists since {since}"));
}

fn with_file(file: &str, args: &str) -> Ran {
    run(folder_with(&[("protocol-history.tsv", file.as_bytes())]).path(), args.split(' '))
}

/// The built-in file, and the same as it was stored before it had an end mark.
fn files() -> [String; 2] {
    let file = std::fs::read_to_string(crate::support::repo("protocol-history.tsv")).unwrap();
    let unmarked = file.split_inclusive('\n').filter(|line| !line.contains("# end")).collect();
    [file, unmarked]
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for file in files() {
        with_file(&file, "history result.result_index").exits(0).says("declared  since 2.1.268");
        let lines: Vec<_> = file.split_inclusive('\n').collect();
        let at_lines =
            [1, 20, 400, lines.len() / 2, lines.len() * 3 / 4, lines.len() - 1].map(|at| lines[..at].concat());
        for cut in at_lines.iter().map(String::as_str).chain([&file[..30], &file[..file.len() - 4]]) {
            with_file(cut, "history result.result_index").exits(2).says("protocol-history.tsv is cut short");
        }
    }
}

#[test]
fn an_older_file_takes_no_answer_away_and_each_format_names_it() {
    let [file, _] = files();
    let is_newer = |line: &str| line.starts_with("release\t2.1.3") || line.contains("result_index");
    let older: String = file.split_inclusive('\n').filter(|line| !is_newer(line)).collect();
    for question in ["", " --from 2.1.218"] {
        let mut answer = with_file(&older, &format!("history --format json{question}")).exits(0).json();
        assert_eq!(answer["file"].take(), "protocol-history.tsv");
        assert!(answer == history(&format!("--format json{question}")).json(), "{question}");
    }
    for args in ["history result", "history result --format markdown", "history --format html", "schema messages"] {
        with_file(&older, args).exits(0).says("read from protocol-history.tsv");
    }
}

#[test]
fn a_newer_file_adds_its_releases() {
    let [file, _] = files();
    let newer = file.replace("# end\n", "release\t2.9.0\t-\t0.9.0\ndeclared\tresult.x\t2.9.0..\tnumber\n# end\n");
    with_file(&newer, "history result.x").exits(0).says("declared  since 2.9.0");
}

#[cfg(unix)]
mod recording {
    use super::*;
    use crate::fakes::Bench;
    use crate::releases::{SCENARIO, conform, project, publish, publish_sdks};

    /// `result.x` comes in 2.1.5 and is declared from 2.1.7, the exit status changes in 2.1.9, and 2.1.11 is broken.
    fn releases() -> Bench {
        let bench = project();
        publish(&bench, r#"[ $n -ge 5 ] && more=',"x":1'; [ $n -ge 9 ] && status=4"#, "11");
        publish_sdks(&bench, &[(6, "{ type: 'result' }"), (7, "{ type: 'result'; x?: number }"), (8, "{")]);
        bench.write("scenarios/two.yaml", &format!("{SCENARIO}expect: [line: {{x: 1}}]"));
        bench
    }

    fn field(bench: &Bench) -> Value {
        conform(bench, "history result.x --format json").exits(0).json()["entries"][0].clone()
    }

    #[test]
    fn a_gap_is_a_range_until_its_releases_are_recorded() {
        let bench = releases();
        conform(&bench, "history --update --to 2.1.1").exits(0).says("2.1.1: observed, and can't play 1 scenario");
        let added = conform(&bench, "history --update --from 2.1.10").exits(0);
        added.says("2.1.11: not observed").says("of 12 published releases, 3 are observed and 0 declared");
        conform(&bench, "history result.x").says("since one of 2.1.2 to 2.1.10");
        assert_eq!(field(&bench)["observed"]["since_earliest"], "2.1.2");
        conform(&bench, "history --from 2.1.3 --to 2.1.4").says("In one of 2.1.2 to 2.1.10\n  exit:0-to-4");

        conform(&bench, "history --update").exits(0).says("2.1.8: not declared").says("11 are observed and 2 declared");
        let field = field(&bench);
        let releases = |source: &str| (field[source]["since_earliest"].clone(), field[source]["since"].clone());
        assert_eq!(releases("observed"), (json!("2.1.5"), json!("2.1.5")));
        assert_eq!(releases("declared"), (json!("2.1.7"), json!("2.1.7")));
        let changes = conform(&bench, "history --from 2.1.1 --to 2.1.12").says("2.1.5\n  added:result.x");
        changes.says("2.1.9\n  exit:0-to-4");
        assert_eq!((bench.list("cache/cli").len(), bench.list(".conform/history").len()), (0, 0));
    }

    #[test]
    fn a_range_names_the_release_on_which_a_scenario_begins_to_fail() {
        let bench = releases();
        publish(&bench, r#"[ $n = 3 ] || [ $n = 4 ] || more=',"x":1'"#, "11");
        conform(&bench, "history --update --to 2.1.5").exits(0);
        let range = conform(&bench, "history --from 2.1.1 --to 2.1.5").exits(0);
        let notes: Vec<_> = range.stdout.lines().filter(|line| line.contains("could not play two")).collect();
        assert_eq!(notes, ["note: 2.1.3 could not play two, which 2.1.2 could"]);
    }

    #[test]
    fn a_release_that_starts_but_ends_no_turn_is_not_observed_until_it_does() {
        let bench = releases();
        publish(&bench, "[ $n = 4 ] && { read -r prompt; exit 0; }", "");
        let update = "history --update --from 2.1.2 --to 2.1.4";
        conform(&bench, update).exits(0).says("2.1.4: not observed").says("2 are observed");
        publish(&bench, "", "");
        conform(&bench, update).exits(0).says("2.1.4: observed").says("3 are observed");
    }

    #[test]
    fn an_update_adds_only_what_is_new_and_reuses_its_recordings() {
        let bench = releases();
        conform(&bench, "history --update --keep --from 2.1.6 --to 2.1.7").exits(0);
        let first = bench.read("protocol-history.tsv");
        for file in [&*first, ""] {
            bench.write("calls", "").write("protocol-history.tsv", file);
            conform(&bench, "history --update --keep --from 2.1.6 --to 2.1.7").exits(0);
            assert_eq!(
                (bench.read("calls"), bench.read("protocol-history.tsv")),
                ("view\nview\n".into(), first.clone())
            );
        }
    }

    #[test]
    fn a_file_as_windows_saves_it_is_read_and_a_damaged_one_is_named() {
        let bench = releases();
        conform(&bench, "history --update --from 2.1.7 --to 2.1.7").exits(0);
        let (before, text) = (field(&bench), bench.read("protocol-history.tsv"));
        assert_eq!(
            field(bench.write("protocol-history.tsv", &format!("\u{feff}{}", text.replace('\n', "\r\n")))),
            before
        );
        bench.write("protocol-history.tsv", &format!("<<<<<<< ours\n{text}"));
        conform(&bench, "history --update").exits(2).says("protocol-history.tsv:1: this is no line of a history");
    }
}
