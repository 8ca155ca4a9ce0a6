//! `conform replay`: paths, snapshots, reports and settings.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::edit::{ASSISTANT, Edit, RESULT, findings_of, folder_with, said};
use crate::support::{Ran, conform, repo, run};

fn with_kinds(kinds: impl IntoIterator<Item = impl Into<String>>) -> Edit {
    kinds
        .into_iter()
        .fold(Edit::of("text"), |edit, kind| edit.insert_before(RESULT, said("cli", json!({ "type": kind.into() }))))
}

#[test]
fn the_shipped_captures_are_sound_and_exercise_every_rule() {
    let args = ["replay", "captures/*.jsonl", "--strict", "--require-snapshots", "--coverage", "--format", "json"];
    let report = run(&repo(""), args).exits(0).json();
    assert_eq!(report["captures"].as_array().unwrap().len(), fs::read_dir(repo("captures/snapshots")).unwrap().count());
    assert_eq!(report["not_exercised"], json!([]));
    let unseen = report["unseen_kinds"].as_array().unwrap();
    assert!(unseen.contains(&json!("system/session_writes_lost")) && !unseen.contains(&json!("delta/thinking_delta")));
}

#[test]
fn coverage_names_what_was_never_exercised() {
    let stdout = Edit::of("text").run(&["replay", "--coverage"]).says("compacting-cleared").stdout;
    assert!(
        stdout.contains("block/thinking") && !stdout.contains("delta-mismatch") && !stdout.contains("system/init,")
    );
}

#[test]
fn paths_are_files_folders_and_globs() {
    let text = Edit::of("text").text();
    let folder = folder_with(
        &["x/b.jsonl", "x/y/a.ndjson", "x/[1].log", "x/.hidden/c.jsonl"].map(|name| (name, text.as_bytes())),
    );
    let found = |path| {
        let report = run(folder.path(), ["replay", "--format", "json", path]).exits(0).json();
        let paths = report["captures"].as_array().unwrap().iter();
        paths.map(|capture| capture["path"].as_str().unwrap().replace('\\', "/")).collect::<Vec<_>>()
    };
    assert_eq!(found("x"), ["x/b.jsonl", "x/y/a.ndjson"]);
    assert_eq!(found("x/*.jsonl"), ["x/b.jsonl"]);
    assert_eq!(found("**/*.ndjson"), ["x/y/a.ndjson"]);
    assert_eq!(found("x/[1].log"), ["x/[1].log"]);
    fs::create_dir(folder.path().join("empty")).unwrap();
    for path in ["x/*.txt", "nowhere.jsonl", "empty"] {
        run(folder.path(), ["replay", "x", path]).exits(2).says(path);
    }
}

#[test]
fn a_snapshot_that_cargo_insta_would_delete_still_matches_and_an_update_mends_it() {
    let folder = Edit::of("text").saved();
    let (dir, snapshot) = (folder.path(), folder.path().join("snapshots/a.snap"));
    run(dir, ["replay", ".", "--update"]).exits(0);
    let written = fs::read_to_string(&snapshot).unwrap();
    // That is how cargo-insta knows its own.
    assert!(!written.starts_with("---\nsource:"));
    let body = written.split_once("\n---\n").unwrap().1;
    let older = format!("---\nsource: \"a.jsonl\"\nexpression: transcript\n---\n{body}");
    fs::write(&snapshot, &older).unwrap();
    run(dir, ["replay", "."]).exits(0).says("1 snapshot matched");
    assert_eq!(fs::read_to_string(&snapshot).unwrap(), older);
    run(dir, ["replay", ".", "--update"]).exits(0).says("1 snapshot written");
    assert_eq!(fs::read_to_string(&snapshot).unwrap(), written);
}

#[test]
fn only_update_writes_a_snapshot_and_insta_reads_it() {
    let folder = Edit::of("text").saved();
    let (dir, snapshot) = (folder.path(), folder.path().join("snapshots/a.snap"));
    run(dir, ["replay", "."]).exits(0).says("no snapshot for 1 capture");
    run(dir, ["replay", ".", "--require-snapshots"]).exits(1);
    assert!(!dir.join("snapshots").exists());
    run(dir, ["replay", ".", "--update"]).exits(0).says("1 snapshot written");
    let stored = insta::Snapshot::from_file(&snapshot).unwrap();
    assert_eq!(stored.as_text().unwrap().to_string().trim_end(), run(dir, ["show", "a.jsonl"]).stdout.trim_end());

    let text = fs::read_to_string(&snapshot).unwrap();
    let edited = format!("\u{feff}{}\r\n", text.replace('\n', " \r\n"));
    fs::write(&snapshot, &edited).unwrap();
    run(dir, ["replay", ".", "--update"]).exits(0).says("1 snapshot matched");
    assert_eq!(fs::read_to_string(&snapshot).unwrap(), edited);

    for (changed, diff) in [
        (text.replace("> ", "> Do "), "\n-> Do "),
        (text.clone() + "● More\n", "\n-● More"),
        (text[..text.find('●').unwrap()].into(), "\n+●"),
    ] {
        fs::write(&snapshot, &changed).unwrap();
        run(dir, ["replay", "."]).exits(1).says(diff);
        assert_eq!(fs::read_to_string(&snapshot).unwrap(), changed);
    }
    let coloured = conform(dir, ["replay", "."]).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output();
    Ran::from(coloured.unwrap()).says("\x1b[32m+●");
    fs::write(&snapshot, "junk").unwrap();
    run(dir, ["replay", "."]).exits(2).says("no header");
}

#[test]
fn update_clears_no_finding() {
    with_kinds(["new"]).run(&["replay", "--update"]).exits(1).says("1 error, 1 snapshot written");
}

#[test]
fn a_snapshot_with_no_capture_is_reported() {
    let folder = folder_with(&[("a.jsonl", Edit::of("text").text().as_bytes()), ("snapshots/gone.snap", b"")]);
    run(folder.path(), ["replay", "a.jsonl"]).exits(0).says("gone.snap");
    run(folder.path(), ["replay", "a.jsonl", "--strict"]).exits(1);
}

#[test]
fn a_huge_diff_is_cut_short() {
    let prose = |word: &str| (0..200_000).map(|number| format!("{word} {number}\n")).collect::<String>();
    let capture = Edit::of("text-no-partials").set(
        r#""content":[{"type":"thinking""#,
        "/message/content/0/thinking",
        prose("new"),
    );
    let snapshot = format!("---\n---\n{}", prose("old"));
    let folder = folder_with(&[("a.jsonl", capture.text().as_bytes()), ("snapshots/a.snap", snapshot.as_bytes())]);
    assert!(
        run(folder.path(), ["replay", "."]).exits(1).says("\n-old 0\n").says("\n+  new 0\n").stdout.lines().count()
            < 250
    );
}

#[test]
fn repeats_are_folded_and_findings_have_a_limit() {
    let report = with_kinds(["new"; 500]).report();
    assert_eq!((findings_of(&report).len(), &report["findings"][0]["count"]), (1, &json!(500)));
    let report = with_kinds((0..25).map(|number| format!("new{number}"))).report();
    assert_eq!((findings_of(&report).len(), &report["omitted"]), (20, &json!(5)));
}

#[test]
fn every_format_tells_the_same_finding() {
    let edit = with_kinds(["a<b&\"%,\n"]);
    let line = edit.line("a<b");
    edit.run(&["replay"]).exits(1).says(&format!("--> a.jsonl:{line}\n")).says("^^^").says("= help:");
    let github = edit.run(&["replay", "--format", "github"]).exits(1);
    github.says(&format!("::error file=a.jsonl,line={line},title=nothing-dropped::the CLI sent `a<b&\"%25,\\n`"));
    let junit = edit.run(&["replay", "--format", "junit"]).exits(1);
    junit.says("failures=\"1\"").says("type=\"nothing-dropped\"").says("a&lt;b&amp;");
    Edit::of("text").run(&["replay", "--format", "junit"]).exits(0).says("failures=\"0\"");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let hostile = "\x1b]0;x\x07\u{9b}\x7f\u{202e}\r";
    let edit = with_kinds([hostile]).set(ASSISTANT, "/message/content/0/text", format!("{hostile}."));
    let edit = edit.insert_before(RESULT, format!("{hostile}."));
    let folder = folder_with(&[
        ("a.jsonl", edit.text().as_bytes()),
        ("snapshots/a.snap", format!("---\n---\n{hostile}.").as_bytes()),
    ]);
    for args in ["show text", "show json", "replay text", "replay json", "replay junit", "replay github"] {
        let (command, format) = args.split_once(' ').unwrap();
        let ran = run(folder.path(), [command, "a.jsonl", "--format", format]).says("u001b");
        assert!(!ran.stdout.contains(|c| "\x1b\x07\u{9b}\x7f\u{202e}\r".contains(c)), "{args}");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    for args in [
        &["show", "captures/text.jsonl"][..],
        &["replay", "captures"],
        &["rules"],
        &["completions", "bash"],
        &["schema", "config"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = conform(&repo(""), args).stdout(writer).stderr(Stdio::piped()).output();
        assert_eq!(Ran::from(output.unwrap()).exits(0).stderr, "");
    }
}

fn with_config(edit: &Edit, config: &str, args: &[&str]) -> Ran {
    let folder = folder_with(&[("deep/a.jsonl", edit.text().as_bytes()), ("conform.toml", config.as_bytes())]);
    run(&folder.path().join("deep"), ["replay", "a.jsonl"].iter().chain(args))
}

#[test]
fn the_config_sets_levels_and_known_kinds() {
    let edit = with_kinds(["new"]);
    with_config(&edit, "", &[]).exits(1);
    with_config(&edit, "\u{feff}known = ['new']\r\n", &["--strict"]).exits(0);
    with_config(&edit, "rules.nothing-dropped = 'off'", &["--strict"]).exits(0);
    with_config(&edit, "rules.nothing-dropped = 'warning'", &[]).exits(0).says("warning[nothing-dropped]");
    with_config(&edit, "rules.nothing-dropped = 'warning'", &["--strict"]).exits(1);
    with_config(&Edit::of("lone-surrogate"), "rules.lone-surrogate = 'error'", &[]).exits(1);
    with_config(&edit, "known = ['new']", &["--config", repo("conform.toml").to_str().unwrap()]).exits(1);
    with_config(&edit, "", &["--config", "nowhere.toml"]).exits(2).says("nowhere.toml");
}

#[test]
fn an_expected_finding_passes_until_it_is_gone() {
    let expecting =
        |capture: &str| format!("[[expected]]\ncapture = '{capture}'\nrule = 'nothing-dropped'\nreason = 'A preview.'");
    for capture in ["deep/a.jsonl", r".\deep\a.jsonl", "**/*.jsonl"] {
        with_config(&with_kinds(["new"]), &expecting(capture), &["--strict"]).exits(0).says("1 expected finding");
    }
    with_config(&with_kinds(["new"]), &expecting("a.jsonl"), &[]).exits(1);
    with_config(&Edit::of("text"), &expecting("deep/a.jsonl"), &[]).exits(1).says("(A preview.) and no longer occurs");
}

#[test]
fn an_expected_finding_holds_for_the_releases_that_it_names() {
    let expecting = |range| format!("[[expected]]\ncapture = '**'\nrule = 'stall'\nreason = 'Slow.'\n{range}");
    let header_alone = Edit::of("text").replace_all("claude_code_version", "x");
    for capture in [header_alone, Edit::of("text").side("cli")] {
        with_config(&capture, &expecting("until = '2.1.358'"), &[]).exits(0);
        with_config(&capture, &expecting("since = '2.1.359'"), &[]).exits(0);
        with_config(&capture, &expecting("since = '2.1.358'"), &[]).exits(1).says("no longer occurs");
    }
    let unknown = Edit::of("text").replace_all("2.1.358", "");
    with_config(&unknown, &expecting("until = '2.1.358'"), &[]).exits(1).says("no longer occurs");
}

#[test]
fn a_mistake_in_the_config_names_its_line_and_suggests() {
    for (config, message) in [
        ("\nknwon = []", "conform.toml:2: unknown key `knwon`; did you mean `known`?"),
        ("[rules]\nstal = 'off'", "conform.toml:2: there is no rule `stal`; did you mean `stall`?"),
        ("[rules]\nstall = 'warn'", "did you mean `warning`?"),
        ("known = ['sytem/new']", "did you mean `system/`?"),
        ("[[expected]]\ncapture = 'a'\nrule = 'stall'", "missing field `reason`"),
        ("[accepted]\n[accepted]", "conform.toml:2: [accepted] is there twice"),
        ("[rules]\nstall = 'off'\nstall = 'off'", "the key `stall` is there twice"),
        ("[rules]\nknown = []", "`known` is a top-level key, and here it falls under `rules`"),
        ("[accepted]\nscrub = [\n'a']", "move it above the first table"),
        ("[[expected]]\nscrub = ['a']", "move it above the first table"),
        ("[rules]\n'model:*' = 'Any.'", "move it under the heading [accepted]"),
        ("[[expected]]\nsince = 'May'", "conform.toml:2: `May` is not a release"),
        ("[[expected]]\ncapture='a'\nrule='stall'\nreason='So.'\nsince='2.1.2'\nuntil='2.1.2'", "for no release"),
        ("known = [", "conform.toml:1:"),
    ] {
        with_config(&Edit::of("text"), config, &[]).exits(2).says(message);
    }
}
