//! `--cli npm:VERSION`, against a stand-in for npm.
#![cfg(unix)]

use std::fs;
use std::process::{Command, Stdio};

use crate::fakes::{Bench, START_CHILDREN, signal_after};
use crate::support::Ran;

/// npm notes its command, puts the fake CLI where the real one goes, and then runs `ending`.
fn with_npm<'a>(bench: &'a Bench, ending: &str) -> &'a Bench {
    let npm = r#"echo "$2" >> "$BENCH/calls"
        [ "$2" = view ] && { echo '"2.1.300"'; exit; }
        for prefix; do :; done
        mkdir -p "$prefix/node_modules/.bin"; claude="$prefix/node_modules/.bin/claude"; cp "$BENCH/bin/fake-cli" "$claude""#;
    bench.cli("cat > /dev/null").write("mine.yaml", "description: Mine.").program("npm", &format!("{npm}\n{ending}"))
}

fn command(bench: &Bench, cli: &str) -> Command {
    let mut command = bench.conform("record mine.yaml --out out --cli");
    command.arg(cli).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn record(bench: &Bench, cli: &str) -> Ran {
    command(bench, cli).output().unwrap().into()
}

#[test]
fn processes_that_want_one_release_at_once_install_it_once() {
    let bench = Bench::new();
    with_npm(&bench, "sleep 1");
    for child in [(); 4].map(|()| command(&bench, "npm:2.1.300").spawn().unwrap()) {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
    record(&bench, "npm:latest").exits(0).says("with CLI 2.1.300");
    assert_eq!(bench.read("calls"), "install\nview\n");
}

#[test]
fn only_an_exact_release_reaches_npm() {
    let bench = Bench::new();
    with_npm(&bench, "");
    for version in ["", "2.1", "^2.1.300", "../x", "--global", "2.1.300 x", "file:x"] {
        record(&bench, &format!("npm:{version}")).exits(2).says("names no release");
    }
    assert!(!bench.path("calls").exists());
}

#[test]
fn a_release_that_fails_to_install_or_start_is_not_kept() {
    let bench = Bench::new();
    let broken = r#"printf '#!/bin/sh\necho no binary >&2; exit 1' > "$claude""#;
    for (ending, reason) in [("echo no such version >&2; exit 1", "no such version"), (broken, "`ignore-scripts`")] {
        record(with_npm(&bench, ending), "npm:2.1.300").exits(2).says("can't be installed or started").says(reason);
        assert_eq!(bench.list("cache/cli"), ["2.1.300.lock"]);
    }
}

#[test]
fn an_interrupted_install_leaves_nothing_behind() {
    let bench = Bench::new();
    let child = command(with_npm(&bench, &format!("{START_CHILDREN}; sleep 600")), "npm:2.1.300").spawn().unwrap();
    assert_eq!(signal_after(&bench.path("pids"), "INT", child), Some(130));
    bench.assert_nothing_is_left();
    assert_eq!(bench.list("cache/cli"), ["2.1.300.lock"]);
}

#[test]
fn what_a_killed_install_or_a_damaged_copy_left_is_replaced() {
    let bench = Bench::new();
    assert_eq!(record(with_npm(&bench, "kill -s KILL $PPID"), "npm:2.1.300").status, None);
    fs::create_dir_all(bench.path("cache/cli/2.1.300/node_modules")).unwrap();
    assert_eq!(bench.list("cache/cli").len(), 3);
    record(with_npm(&bench, ""), "npm:2.1.300").exits(0);
    assert_eq!(bench.list("cache/cli"), ["2.1.300", "2.1.300.lock"]);
}

#[test]
fn without_npm_the_error_says_what_to_do() {
    let bench = Bench::new();
    let output = command(bench.write("mine.yaml", "description: Mine."), "npm:2.1.300").env("PATH", "").output();
    Ran::from(output.unwrap()).exits(2).says("install Node.js");
}
