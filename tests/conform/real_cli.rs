//! Scenarios against the real CLI, which these tests have conform install.

use std::fs;

use crate::support::{PINNED_CLI, Ran, conform, repo, run};

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_new_recording_renders_as_the_committed_one() {
    let dir = tempfile::tempdir().unwrap();
    run(dir.path(), ["record", "compact-manual", "--cli", PINNED_CLI, "--out", "out"]).exits(0);
    run(dir.path(), ["replay", "--strict", "out"]).exits(0);
    let shown = |folder| run(folder, ["show", "compact-manual.jsonl"]).exits(0).says("Accra.").stdout;
    let (new, committed) = (dir.path().join("out"), repo("captures"));
    assert_eq!(shown(&new), shown(&committed));
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_request_with_no_reply_left_fails_the_scenario() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("mine.yaml"), "description: Mine.\nsteps: [prompt: Hi., wait: result]").unwrap();
    let ran = run(dir.path(), ["record", "mine.yaml", "--cli", PINNED_CLI, "--out", "out"]);
    ran.exits(1).says("no reply was left for API request 1");
}

#[test]
#[cfg(unix)]
#[ignore = "installs the real CLI with npm"]
fn live_talks_to_the_api_that_the_environment_names() {
    let dir = tempfile::tempdir().unwrap();
    let cache = format!("CONFORM_CACHE={}/cache", env!("CARGO_TARGET_TMPDIR"));
    let record = ["record", "text", "--cli", PINNED_CLI, "--out", "out"];
    // npm can't reach its registry from inside `conform api`, so the release is installed first.
    let (name, folder) = cache.split_once('=').unwrap();
    Ran::from(conform(dir.path(), record).env(name, folder).output().unwrap()).exits(0);

    fs::write(dir.path().join("second.yaml"), "description: Mine.\nreplies: [content: [text: Elsewhere.]]").unwrap();
    let inside = ["api", "second.yaml", "--", "env", &cache, env!("CARGO_BIN_EXE_conform")];
    run(dir.path(), inside.into_iter().chain(record).chain(["--live"])).exits(0);
    let capture = fs::read_to_string(dir.path().join("out/text.jsonl")).unwrap();
    assert!(capture.contains(r#""result":"Elsewhere.""#) && !capture.contains(r#""from":"api""#), "{capture}");
}

#[test]
#[cfg(unix)]
#[ignore = "installs the real CLI with npm"]
fn a_tool_that_is_still_running_dies_with_the_cli() {
    let bench = crate::fakes::Bench::new();
    let pids = bench.path("pids");
    let yaml = format!(
        "description: Mine.
answers: [{{to: control_request/can_use_tool, with: {{behavior: allow}}}}]
replies: [content: [tool: {{name: Bash, input: {{command: 'echo $$ > {0}.new; mv {0}.new {0}; tail -f /dev/null'}}}}]]
steps: [prompt: Hi., wait: result]",
        pids.display()
    );
    bench.write("mine.yaml", &yaml);
    let mut command = conform(&bench.path(""), ["record", "mine.yaml", "--cli", PINNED_CLI, "--out", "out"]);
    Ran::from(conform(&bench.path(""), ["record", "text", "--cli", PINNED_CLI, "--out", "out"]).output().unwrap())
        .exits(0);
    let child = command.env("TMPDIR", bench.path("tmp")).spawn().unwrap();
    crate::support::eventually("the tool to start", || pids.exists());
    assert_eq!(crate::fakes::end_by("INT", child), Some(130));
    crate::support::eventually("the tool to end", || {
        let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", bench.read("pids").trim()]).output();
        matches!(state.unwrap().stdout.trim_ascii().first(), None | Some(b'Z'))
    });
    assert_eq!(bench.list("tmp"), [""; 0]);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "installs the real CLI with npm"]
    fn the_suite_passes_on_the_oldest_release() {
        let count = fs::read_dir(repo("scenarios")).unwrap().count();
        let dir = tempfile::tempdir().unwrap();
        let output =
            conform(dir.path(), ["record", "--cli", "npm:2.1.218", "--out", "out"]).arg(repo("scenarios")).output();
        Ran::from(output.unwrap()).exits(0).says(&format!("Recorded {count} scenarios with CLI 2.1.218."));
    }

    #[test]
    #[ignore = "installs the real CLI with npm, and records every scenario twice with each of five releases"]
    fn two_recordings_of_one_release_never_differ() {
        for cli in ["npm:2.1.218", "npm:2.1.260", "npm:2.1.290", "npm:2.1.330", PINNED_CLI] {
            let dir = tempfile::tempdir().unwrap();
            run(dir.path(), ["gate", "--cli", cli, "--update"]).exits(0);
            run(dir.path(), ["gate", "--cli", cli, "--strict"]).exits(0).says("no drift");
        }
    }
}
