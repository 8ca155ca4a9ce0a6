//! `conform test` on published clients, against the real CLI. `tests/subjects` lists their real bugs and skips.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir, tempdir_in};

use crate::support::{PINNED_CLI, Ran, repo, run};

const ASK: &str = r#"claude -p "$CONFORM_PROMPT""#;

/// A folder that outlives the run, so that the next install is quick, with copies of the files of `from` in it.
pub fn copy_of(from: &str, name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    for path in fs::read_dir(repo(from)).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        fs::copy(&path, folder.join(path.file_name().unwrap())).unwrap();
    }
    folder
}

#[track_caller]
pub fn succeed(command: &mut Command) -> Ran {
    Ran::from(command.output().unwrap()).exits(0)
}

pub fn with_npm_packages(from: &str, name: &str) -> PathBuf {
    let folder = copy_of(from, name);
    // The optional packages are the SDK's own copies of the CLI.
    let install = ["install", "--omit=optional", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"];
    succeed(Command::new(which::which("npm").unwrap()).args(install).current_dir(&folder));
    folder
}

/// A folder with the TypeScript SDK and its driver.
pub fn typescript_sdk() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| with_npm_packages("examples/drivers", "typescript-sdk"))
}

/// A Python that has the Python SDK.
pub fn python_sdk() -> &'static Path {
    static PYTHON: OnceLock<PathBuf> = OnceLock::new();
    PYTHON.get_or_init(|| {
        let folder = copy_of("examples/drivers", "python-sdk");
        let python = folder.join(if cfg!(windows) { "venv/Scripts/python.exe" } else { "venv/bin/python" });
        succeed(Command::new("python3").args(["-m", "venv", "venv"]).current_dir(&folder));
        succeed(Command::new(&python).args(["-m", "pip", "install", "-qr", "requirements.txt"]).current_dir(&folder));
        python
    })
}

/// A project that has one of `tests/subjects/*.toml` as its settings.
fn published(name: &str) -> TempDir {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| {
        let has_22 = "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)";
        assert!(Command::new("node").args(["-e", has_22]).status().unwrap().success(), "these need Node.js 22");
        with_npm_packages("tests/subjects", "subjects")
    });
    let project = tempdir_in(folder).unwrap();
    fs::copy(folder.join(format!("{name}.toml")), project.path().join("conform.toml")).unwrap();
    project
}

fn typescript_driver() -> String {
    format!("node \"{}\"", typescript_sdk().join("driver.mjs").display())
}

fn python_driver() -> String {
    format!("\"{}\" \"{}\"", python_sdk().display(), repo("examples/drivers/driver.py").display())
}

fn test(folder: &Path, args: &[&str]) -> Ran {
    // Tests run side by side, so a client may be slow to start.
    let timeout = if args.contains(&"--timeout") { &[][..] } else { &["--timeout", "20"] };
    run(folder, ["test", "--cli", PINNED_CLI, "--format", "json"].iter().chain(timeout).chain(args))
}

/// Gives the report's `captures`. No scenario is skipped.
#[track_caller]
fn passes(folder: &Path, args: &[&str]) -> Vec<Value> {
    let report = test(folder, &[args, &["--strict"]].concat()).exits(0).json();
    assert_eq!(report["skipped"], json!([]));
    report["captures"].as_array().unwrap().clone()
}

/// A whole run skips exactly what these files in `tests/subjects/skips` list. Gives the number of scenarios played.
#[track_caller]
fn passes_whole(folder: &Path, args: &[&str], lists: &[&str]) -> usize {
    let report = test(folder, &[args, &["--strict"]].concat()).exits(0).json();
    let skipped = report["skipped"].as_array().unwrap().iter().map(|it| it["scenario"].as_str().unwrap());
    let read = |list: &&str| fs::read_to_string(repo(&format!("tests/subjects/skips/{list}.txt"))).unwrap();
    let lists: String = ["all"].iter().chain(lists).map(read).collect();
    let listed = BTreeSet::from_iter(lists.lines().filter(|line| !line.starts_with('#')));
    // A client may offer root no way to bypass permissions, so this depends on who runs the test.
    let skipped = BTreeSet::from_iter(skipped.filter(|name| *name != "mode-refused" || listed.contains(name)));
    let differing = Vec::from_iter(skipped.symmetric_difference(&listed));
    assert!(differing.is_empty(), "skipped or listed, and not both: {differing:?}\n{:#}", report["skipped"]);
    report["captures"].as_array().unwrap().len()
}

#[test]
#[ignore = "installs the TypeScript SDK and the real CLI with npm"]
fn the_typescript_sdk_passes_at_least_90_scenarios() {
    assert!(passes_whole(tempdir().unwrap().path(), &["--driver", &typescript_driver()], &["sdk"]) >= 90);
}

#[test]
#[ignore = "installs the Python SDK with pip, and the real CLI with npm"]
fn the_python_sdk_answers_and_interrupts() {
    passes(tempdir().unwrap().path(), &["--driver", &python_driver(), "permission-deny", "interrupt-streaming"]);
}

#[test]
#[ignore = "installs published clients and the real CLI with npm"]
fn published_clients_keep_abandoned_text() {
    for name in ["acp", "ai-sdk"] {
        // The view stays wrong, so all of this time is waited out.
        let captures = passes(published(name).path(), &["--timeout", "6", "permission-allow", "stream-cut"]);
        let cut = captures.iter().find(|it| it["path"] == ".conform/test/stream-cut.jsonl").unwrap();
        assert!(cut.to_string().contains("text of an abandoned attempt is still shown"), "{name}: {cut:#}");
    }
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn the_cli_itself_passes_in_each_of_its_formats() {
    for format in ["", " --output-format json"] {
        let client = format!("claude auth status --json >&2; {ASK}{format}");
        passes(tempdir().unwrap().path(), &["--run", &client, "api-error", "max-turns", "stream-cut"]);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "installs the real CLI with npm"]
fn a_cli_that_the_client_brings_along_is_refused() {
    let dir = tempdir().unwrap();
    run(dir.path(), ["shim", "own", "--record", "sessions", "--cli", PINNED_CLI]).exits(0);
    test(dir.path(), &["tex[t]", "--run", &format!("own/{ASK}")]).exits(2).says("the client started a CLI of its own");
}

/// Whole runs, for `.ci/full`.
mod slow {
    use super::*;

    #[test]
    #[ignore = "installs the Python SDK with pip, and the real CLI with npm"]
    fn the_python_sdk_plays_what_the_typescript_sdk_does() {
        passes_whole(tempdir().unwrap().path(), &["--driver", &python_driver()], &["sdk"]);
    }

    #[test]
    #[ignore = "installs published clients and the real CLI with npm"]
    fn published_clients_have_only_the_listed_bugs() {
        for name in ["acp", "ai-sdk"] {
            passes_whole(published(name).path(), &[], &[name]);
        }
    }

    #[test]
    #[ignore = "installs the real CLI with npm"]
    fn the_cli_itself_passes() {
        passes_whole(tempdir().unwrap().path(), &["--run", ASK], &["cli"]);
    }
}
