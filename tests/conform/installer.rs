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
        if npm.has_arg("--package-lock-only") {
            npm.exit(1);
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
    assert_eq!(Vec::from_iter(calls.try_iter()), ["install", "view", "install"]);
}

#[test]
fn only_an_exact_release_or_a_tag_reaches_npm() {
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

/// A registry on loopback, whose releases of the CLI say their version and do no more.
#[cfg(unix)]
const REGISTRY: &str = r#"
const { execSync } = require("node:child_process"), fs = require("node:fs");
const name = "@anthropic-ai/claude-code", bin = { claude: "cli" }, days = { "9.0.1": 30, "9.0.2": 20, "9.0.3": 1 };
const server = require("node:http").createServer((request, response) => {
  if (request.headers.authorization !== "Bearer secret") return response.writeHead(401).end("{}");
  const version = request.url.slice(1, -4);
  if (version in days) {
    fs.mkdirSync("package", { recursive: true });
    fs.writeFileSync("package/package.json", JSON.stringify({ name, version, bin }));
    fs.writeFileSync("package/cli", `#!/bin/sh\necho ${version}`, { mode: 0o755 });
    return response.end(execSync("tar -czf - package"));
  }
  const each = (value) => Object.fromEntries(Object.keys(days).map((version) => [version, value(version)]));
  const versions = each((version) => ({ name, version, bin, dist: { tarball: `http://${host()}/${version}.tgz` } }));
  const time = each((version) => new Date(Date.now() - days[version] * 864e5));
  response.end(JSON.stringify({ name, versions, time, "dist-tags": { latest: "9.0.3", stable: "9.0.1" } }));
});
const host = () => `127.0.0.1:${server.address().port}`;
server.listen(0, "127.0.0.1", () => console.log(host()));
process.stdin.on("end", () => process.exit()).resume();
"#;

#[test]
#[cfg(unix)]
#[ignore = "needs Node.js 22, and installs npm 12"]
fn tags_and_installs_follow_the_projects_npmrc() {
    use std::io::{BufRead, BufReader};

    let bench = Bench::new();
    let mut install = Command::new("npm");
    install.args(["install", "--ignore-scripts", "npm@12.2.3", "--prefix"]).arg(bench.path("tools"));
    Ran::from(install.output().unwrap()).exits(0);
    let mut node = Command::new("node");
    node.args(["-e", REGISTRY]).current_dir(bench.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut registry = node.spawn().unwrap();
    let host = BufReader::new(registry.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let path = format!("{}:{}", bench.path("tools/node_modules/.bin").display(), std::env::var("PATH").unwrap());
    let shim = |cli: &str, setting: &str| {
        let npmrc = format!("@anthropic-ai:registry=http://{host}\n//{host}/:_authToken=secret\n{setting}");
        let mut command = bench.write(".npmrc", &npmrc).conform("shim bin --record out --cli");
        command.arg(cli).env("PATH", &path).env("npm_config_cache", bench.path("npm"));
        Ran::from(command.env("npm_config_update_notifier", "false").output().unwrap())
    };
    for (cli, setting, release) in [
        ("npm:stable", "bin-links=false", "9.0.1"),
        ("npm:latest", "min-release-age = 7", "9.0.2"),
        ("npm:latest", "", "9.0.3"),
    ] {
        shim(cli, setting).exits(0);
        assert!(bench.read("bin/claude.conform").contains(release), "{cli} with `{setting}`");
        assert!(!bench.path(&format!("cache/cli/{release}/.npmrc")).exists());
    }
    shim("npm:nightly", "").exits(2).says("`npm:nightly` names no release");
    registry.wait().unwrap();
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
            bench.write("conform.toml", "built_in_scenarios = false");
            let path = format!("{}:{}", bench.path("node_modules/.bin").display(), std::env::var("PATH").unwrap());
            let mut update = conform(&bench.path(""), ["history", "--update", "--from", "latest"]);
            let updated = update.env("PATH", path).env("CONFORM_CACHE", bench.path("cache")).output();
            Ran::from(updated.unwrap()).exits(0).says("1 are observed and 1 declared");
        }
    }
}
