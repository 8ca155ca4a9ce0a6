//! `--cli npm:VERSION`, against a stand-in for npm.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crate::fake_process::Process;
use crate::fakes::Bench;
use crate::support::Ran;

/// npm puts the fake CLI where the real one goes, and then does `ending`. This gives the commands that npm gets.
fn with_npm(bench: &Bench, ending: impl Fn(&mut Process) + Send + Sync + 'static) -> Receiver<String> {
    let (programs, (called, calls)) = (bench.programs.clone(), mpsc::channel());
    bench.fake_cli(Process::read_to_end).write("mine.yaml", "description: Mine.").fake("npm", move |npm| {
        let _ = called.send(npm.start.args[1].clone());
        if npm.has_arg("view") {
            npm.say(r#""2.1.300""#).exit(0);
        }
        programs.install("fake-cli", npm.start.args.last().unwrap().as_ref());
        ending(npm)
    });
    calls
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
    let calls = with_npm(&bench, |_| thread::sleep(Duration::from_secs(1)));
    for child in [(); 4].map(|()| command(&bench, "npm:2.1.300").spawn().unwrap()) {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
    record(&bench, "npm:latest").exits(0).says("with CLI 2.1.300");
    assert_eq!(Vec::from_iter(calls.try_iter()), ["install", "view"]);
}

#[test]
fn only_an_exact_release_reaches_npm() {
    let bench = Bench::new();
    let calls = with_npm(&bench, |_| {});
    for version in ["", "2.1", "^2.1.300", "../x", "--global", "2.1.300 x", "file:x"] {
        record(&bench, &format!("npm:{version}")).exits(2).says("names no release");
    }
    assert!(calls.try_recv().is_err());
}

#[test]
fn a_release_that_fails_to_install_or_start_is_not_kept() {
    let bench = Bench::new();
    for (status, reason) in [(1, "no such version"), (0, "`ignore-scripts`")] {
        with_npm(&bench, move |npm| npm.complain("no such version", 1).exit(status));
        bench.fake("fake-cli", |cli| cli.complain("no binary", 1).exit(1));
        record(&bench, "npm:2.1.300").exits(2).says("can't be installed or started").says(reason);
        assert_eq!(bench.list("cache/cli"), ["2.1.300.lock"]);
    }
}

#[test]
#[cfg(unix)]
fn an_interrupted_install_leaves_nothing_behind() {
    let bench = Bench::new();
    with_npm(&bench, bench.hang_with_children());
    assert_eq!(bench.signal(command(&bench, "npm:2.1.300").spawn().unwrap(), "INT"), Some(130));
    bench.assert_nothing_is_left();
    assert_eq!(bench.list("cache/cli"), ["2.1.300.lock"]);
}

#[test]
fn what_a_power_cut_or_a_damaged_copy_left_is_replaced() {
    let bench = Bench::new();
    for folder in ["2.1.300/node_modules", "2.1.300.partial-a1B2c3"] {
        fs::create_dir_all(bench.path("cache/cli").join(folder)).unwrap();
    }
    with_npm(&bench, |_| {});
    record(&bench, "npm:2.1.300").exits(0);
    assert_eq!(bench.list("cache/cli"), ["2.1.300", "2.1.300.lock"]);
}

#[test]
fn without_npm_the_error_says_what_to_do() {
    let bench = Bench::new();
    let output = command(bench.write("mine.yaml", "description: Mine."), "npm:2.1.300").env("PATH", "").output();
    Ran::from(output.unwrap()).exits(2).says("install Node.js");
}

#[test]
fn a_single_value_may_come_in_a_list_as_from_npm_12() {
    let bench = Bench::new();
    bench.write("mine.yaml", "description: Mine.").fake("npm", |npm| match npm.has_arg("view") {
        true => npm.say(r#"["2.1.301"]"#).exit(0),
        false => npm.exit(1),
    });
    record(&bench, "npm:latest").exits(2).says("npm:2.1.301 can't be installed");
}

#[cfg(unix)]
mod slow {
    use super::*;
    use crate::support::conform;

    #[test]
    #[ignore = "needs Node.js 22, and installs three releases of npm and with each the real CLI and SDK"]
    fn npm_10_11_and_12_all_list_install_and_pack() {
        for npm in ["10.9.4", "11.19.1", "12.2.3"] {
            let bench = Bench::new();
            let mut install = Command::new("npm");
            install.args(["install", "--ignore-scripts", &format!("npm@{npm}"), "--prefix"]).arg(bench.path(""));
            Ran::from(install.output().unwrap()).exits(0);
            fs::create_dir(bench.path("scenarios")).unwrap();
            bench.write("scenarios/mine.yaml", "description: Mine.").write("protocol-history.tsv", "");
            let path = format!("{}:{}", bench.path("node_modules/.bin").display(), std::env::var("PATH").unwrap());
            let mut update = conform(&bench.path(""), ["history", "--update", "--from", "latest"]);
            let updated = update.env("PATH", path).env("CONFORM_CACHE", bench.path("cache")).output();
            Ran::from(updated.unwrap()).exits(0).says("1 are observed and 1 declared");
        }
    }
}
