//! `conform init` in each kind of project, and as each package manager installs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::{TempDir, tempdir};

use crate::support::{Ran, repo, run};

const WORKFLOW: &str = ".github/workflows/conform.yml";
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn project(files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for (name, text) in files {
        fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        fs::write(dir.path().join(name), text).unwrap();
    }
    dir
}

fn read(dir: &Path, name: &str) -> String {
    fs::read_to_string(dir.join(name)).unwrap()
}

#[test]
fn the_client_and_its_sources_fit_the_project() {
    let agent =
        "\u{feff}{\"bin\":{\"agent\":\"dist/my agent.js\"},\"dependencies\":{\"@agentclientprotocol/sdk\":\"1\"}}";
    let python = if cfg!(windows) { "python" } else { "python3" };
    let cases: [(&[_], _); 5] = [
        (
            &[
                ("package.json", "{}"),
                ("src/a/b.ts", ""),
                ("main.js", ""),
                ("node_modules/c/c.py", ""),
                ("test/d.ts", ""),
            ],
            "driver = 'node conform/driver.mjs'\nsources = ['*.js', 'src/**/*.ts']".to_owned(),
        ),
        (&[("package.json", agent)], "acp = \"node 'dist/my agent.js'\"".into()),
        (
            &[("package.json", "{}"), ("chat/a.py", ""), (".venv/b.js", "")],
            format!("driver = '{python} -m conform.driver'\nsources = ['chat/**/*.py']"),
        ),
        (&[("Assets/Editor/Panel.cs", ""), ("Library/a.js", "")], "sources = ['Assets/**/*.cs']".into()),
        (&[], String::new()),
    ];
    for (files, table) in cases {
        let dir = project(files);
        run(dir.path(), ["init"]).exits(0).says("conform test --cli npm:");
        let settings: toml::Table = read(dir.path(), "conform.toml").parse().unwrap();
        assert_eq!(settings["client"].as_table(), Some(&table.parse().unwrap()));
        assert_eq!(dir.path().join("conform").exists(), table.contains("driver"));
        assert_eq!(
            read(dir.path(), WORKFLOW).contains("conform test --cli"),
            table.contains("acp") || table.contains("driver")
        );
    }
}

#[test]
fn a_project_with_settings_gets_no_driver() {
    let dir = project(&[("a.py", ""), ("conform.toml", "")]);
    run(dir.path(), ["init"]).exits(0);
    assert!(!dir.path().join("conform").exists());
}

#[test]
#[ignore = "needs Node.js and Python"]
fn a_driver_that_is_not_filled_in_says_so() {
    let (cli, capture) = (tempdir().unwrap(), repo("captures/text.jsonl"));
    let cli = crate::shim::shim(cli.path(), &["--play", capture.to_str().unwrap()]);
    for file in ["a.js", "a.py"] {
        let dir = project(&[(file, "")]);
        run(dir.path(), ["init"]).exits(0);
        run(dir.path(), ["test", "tex[t]", "--cli", cli.to_str().unwrap()]).exits(2).says("fill in conform/driver.");
    }
}

#[test]
fn the_workflow_installs_conform_as_it_was_installed_here() {
    let pip = format!("lib/python3.12/site-packages/claude_conform-{VERSION}.dist-info");
    let (metadata, origin) = (format!("{pip}/METADATA"), format!("{pip}/direct_url.json"));
    let from_git = r#"{"url":"https://example.com/c.git","vcs_info":{"vcs":"git","commit_id":"1f2e"}}"#;
    let cargo = |source| format!(r#"{{"installs":{{"claude-conform {VERSION} ({source})":{{}}}}}}"#);
    let (cargo_git, cargo_path) = (cargo("git+https://me:secret@example.com/c?branch=b#1f2e"), cargo("path+file:///c"));
    let npm = "node_modules/claude-conform-linux-x64";
    let cases: [(_, &[(&str, &str)], _); 7] = [
        ("bin", &[(&metadata, "")], format!("pip install claude-conform=={VERSION}")),
        ("bin", &[(&origin, from_git)], "pip install git+https://example.com/c.git@1f2e".into()),
        ("bin", &[(&origin, r#"{"url":"file:///c.whl"}"#)], format!("--find-links vendor claude-conform=={VERSION}")),
        ("bin", &[(".crates2.json", &cargo_git)], "--git https://example.com/c --rev 1f2e claude-conform".into()),
        ("bin", &[(".crates2.json", &cargo_path)], "cargo install --locked --path vendor/conform".into()),
        (npm, &[], format!("npm install --global claude-conform@{VERSION}")),
        (
            npm,
            &[("package.json", r#"{"devDependencies":{"claude-conform":"1"}}"#), ("package-lock.json", "{}")],
            "- run: npm ci\n\n      - name: Test the client\n        run: npx conform test".into(),
        ),
    ];
    for (folder, files, expected) in cases {
        let (dir, built) = (project(files), Path::new(env!("CARGO_BIN_EXE_conform")));
        let executable = dir.path().join(folder).join(built.file_name().unwrap());
        fs::create_dir_all(executable.parent().unwrap()).unwrap();
        fs::hard_link(built, &executable).unwrap();
        let ran = Ran::from(Command::new(executable).arg("init").current_dir(&dir).output().unwrap()).exits(0);
        let workflow = read(dir.path(), WORKFLOW);
        assert!(workflow.replace('\'', "").contains(&expected) && !workflow.contains("secret"), "{workflow}");
        assert_eq!(ran.stdout.contains("vendor/"), expected.contains("vendor"), "{}", ran.stdout);
        serde_saphyr::from_str::<serde_json::Value>(&workflow).unwrap();
    }
}
