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

/// The command under `[client]`, as `KEY: COMMAND`.
#[cfg(unix)]
fn way_in(dir: &Path) -> String {
    let settings: toml::Table = read(dir, "conform.toml").parse().unwrap();
    let commands = settings["client"].as_table().unwrap().iter();
    commands.filter_map(|(key, command)| Some(format!("{key}: {}", command.as_str()?))).collect()
}

#[cfg(unix)]
const CSHARP_APP: &str = r#"<Project Sdk="Microsoft.NET.Sdk"><OutputType>Exe</OutputType>"#;

#[test]
#[cfg(unix)]
fn the_way_in_fits_the_project() {
    let go_main = "package main\nfunc main() {}";
    let cases: &[(&[_], _)] = &[
        (&[], ""),
        (&[("package.json", "{"), ("src/a.ts", ""), ("node_modules/c/c.py", "")], "driver: node conform/driver.mjs"),
        (
            &[(
                "package.json",
                "\u{feff}{\"bin\":{\"a\":\"./dist/my agent.js\"},\"dependencies\":{\"@agentclientprotocol/sdk\":\"1\"}}",
            )],
            "acp: node 'dist/my agent.js'",
        ),
        (
            &[("package.json", "{}"), ("cli/package.json", r#"{"bin":"ui.tsx","dependencies":{"ink":"6","tsx":"4"}}"#)],
            "terminal: node --import tsx cli/ui.tsx",
        ),
        (
            &[
                ("package.json", r#"{"scripts":{"start":"x"},"dependencies":{"express":"5"}}"#),
                ("public/a.html", "<textarea>"),
            ],
            "driver: node conform/driver.mjs npm start --silent",
        ),
        (&[("package.json", r#"{"devDependencies":{"electron":"40"}}"#)], "driver: node conform/driver.mjs"),
        (
            &[("server.mjs", "createServer(); '/v1/chat/completions'")],
            "driver: PORT=$CONFORM_PORT node conform/driver.mjs node server.mjs",
        ),
        (
            &[("ask.mjs", "import './chat.mjs'; process.argv[2]"), ("chat.mjs", "")],
            "run: node ask.mjs \"$CONFORM_PROMPT\"",
        ),
        (&[("bot.js", "require('discord.js'); process.argv")], "driver: node conform/driver.mjs"),
        (&[("chat/a.py", ""), ("package.json", "{}"), (".venv/b.js", "")], "driver: python3 -m conform.driver"),
        (
            &[("app/__main__.py", "from textual.app import App"), (".venv/pyvenv.cfg", "")],
            "terminal: .venv/bin/python -m app",
        ),
        (
            &[(
                "pyproject.toml",
                "[project]\ndependencies = ['x', \"agent-client-protocol>=1\"]\nscripts.a = 'a.b:main'",
            )],
            "acp: python3 -c \"import sys; from a.b import main; sys.exit(main())\"",
        ),
        (
            &[
                ("api/main.py", "from fastapi import FastAPI\nimport claude_agent_sdk\napp = FastAPI()"),
                ("ui/a.tsx", "<input />"),
                ("ui/b.tsx", ""),
            ],
            "driver: python3 -m conform.driver python3 -m uvicorn api.main:app --port \"$CONFORM_PORT\"",
        ),
        (&[("Cargo.toml", "[dependencies]\nratatui = \"1\""), ("src/main.rs", "")], "terminal: cargo run --quiet"),
        (
            &[("Cargo.toml", "[workspace]"), ("core/Cargo.toml", ""), ("core/src/lib.rs", "")],
            "driver: cargo run --quiet --manifest-path core/Cargo.toml --example conform_driver",
        ),
        (
            &[("go.mod", "require (\n\tgithub.com/charmbracelet/bubbletea v1.0.0\n)"), ("cmd/chat/main.go", go_main)],
            "terminal: go run ./cmd/chat",
        ),
        (
            &[("go.mod", "require (\n\tgithub.com/gdamore/tcell v1.0.0 // indirect\n)"), ("main.go", go_main)],
            "driver: go run ./conform",
        ),
        (&[("Ask.csproj", CSHARP_APP), ("Ask.cs", "args[0]")], "run: dotnet bin/conform/Ask.dll \"$CONFORM_PROMPT\""),
        (&[("Chat.csproj", CSHARP_APP), ("Chat.cs", "")], "driver: dotnet .conform-driver/bin/ConformDriver.dll"),
        (&[("Assets/Editor/Panel.cs", ""), ("Library/a.js", "")], "driver: dotnet conform/bin/ConformDriver.dll"),
    ];
    for (files, expected) in cases {
        let dir = project(files);
        let ran = run(dir.path(), ["init"]).exits(0).says("conform test --cli npm:").says(expected);
        assert_eq!(way_in(dir.path()), *expected);
        assert_eq!(ran.stdout.matches("wrote").count() > 2, expected.starts_with("driver"), "{}", ran.stdout);
        assert_eq!(read(dir.path(), WORKFLOW).contains("conform test --cli"), !expected.is_empty());
        assert!(!dir.path().join("scenarios").exists() && !read(dir.path(), "conform.toml").contains("\n[[expected"));
    }
}

#[test]
fn sources_are_named_only_if_the_gate_can_use_them() {
    for (code, sources) in [("line.total_cost_usd", Some(vec!["*.js", "src/**/*.ts"])), ("hello", None)] {
        let dir = project(&[("src/a/b.ts", code), ("main.js", ""), ("test/d.ts", ""), ("node_modules/c/c.js", "")]);
        run(dir.path(), ["init"]).exits(0);
        let settings: toml::Table = read(dir.path(), "conform.toml").parse().unwrap();
        assert_eq!(settings["client"].get("sources"), sources.map(toml::Value::from).as_ref());
    }
}

#[test]
#[cfg(unix)]
fn a_projects_text_stays_text() {
    for script in ["a'; touch x; '.js", "$(touch x) `touch x`.js", "a\"\\'''.js", "--eval=x", "é #.js"] {
        let package = serde_json::json!({"bin": script, "dependencies": {"ink": "6"}}).to_string();
        let dir = project(&[("package.json", &package)]);
        run(dir.path(), ["init"]).exits(0);
        let command = way_in(dir.path()).replacen("terminal: node", "printf %s", 1);
        let printed = crate::docs::shell(dir.path(), &command).stdout;
        assert_eq!(printed.trim_start_matches("./"), script);
        assert!(!printed.starts_with('-') && !dir.path().join("x").exists());
    }
    for name in ["a\n[rules]\u{1b}[2J", "${{ secrets.KEY }}"] {
        let dir = project(&[(&format!("{name}.csproj"), CSHARP_APP), ("A.cs", "args[0]")]);
        assert!(!run(dir.path(), ["init"]).exits(0).stdout.contains('\u{1b}'));
        assert!(way_in(dir.path()).starts_with("driver: dotnet .conform-driver/"));
        assert!(![WORKFLOW, ".conform-driver/Driver.csproj"].iter().any(|file| read(dir.path(), file).contains(name)));
    }
}

#[test]
#[cfg(unix)]
fn the_gates_step_logs_its_report_keeps_its_status_and_fits_a_summary() {
    let dir = project(&[("a.py", "")]);
    run(dir.path(), ["init"]).exits(0);
    let workflow: serde_json::Value = serde_saphyr::from_str(&read(dir.path(), WORKFLOW)).unwrap();
    let steps = workflow["jobs"]["conform"]["steps"].as_array().unwrap();
    let gate = steps.iter().find(|step| step["name"] == "Gate the newest release").unwrap();
    assert!(gate["if"].as_str().unwrap().contains("!cancelled()"));
    for (bytes, status) in [(10, 0), (2 << 20, 1)] {
        let script =
            format!("conform() {{ yes | head -c {bytes}; return {status}; }}\n{}", gate["run"].as_str().unwrap());
        let mut step = Command::new("bash");
        step.args(["-ec", &script])
            .env("RUNNER_TEMP", dir.path())
            .env("GITHUB_STEP_SUMMARY", dir.path().join("summary"));
        assert!(Ran::from(step.output().unwrap()).exits(status).stdout.len() > bytes);
        let summary = read(dir.path(), "summary");
        assert!((10..1 << 20).contains(&summary.len()) && summary.contains("cut short") == (bytes > 1 << 20));
    }
}

#[test]
fn a_projects_scenarios_add_to_the_built_in_ones() {
    let mine = "description: Mine.";
    let dir = project(&[("scenarios/mine.yaml", mine), ("scenarios/text.yml", mine), ("conform.toml", "")]);
    let listed = run(dir.path(), ["record", "--list"]).exits(0).stdout;
    assert_eq!(listed.lines().count(), fs::read_dir(repo("scenarios")).unwrap().count() + 1);
    assert_eq!(listed.matches("  Mine.\n").count(), 2);
    assert_eq!(run(dir.path(), ["record", "--list", "text"]).exits(0).stdout, read(&repo(""), "scenarios/text.yaml"));

    // The names are looked up before the CLI is.
    let finds = |glob: &str, says: &str| {
        for command in ["test --run x", "gate --update", "record --out out"] {
            run(dir.path(), command.split(' ').chain([glob, "--cli", "./none"])).exits(2).says(says);
        }
    };
    finds("stream-*", "can't be installed or started");
    fs::write(dir.path().join("conform.toml"), "built_in_scenarios = false").unwrap();
    finds("mi*", "can't be installed or started");
    finds("stream-*", "no scenario");
}

#[test]
fn a_finding_is_shown_on_purpose_only_in_its_scenarios_baseline() {
    let capture = read(&repo(""), "captures/unknown-flag.jsonl");
    let names = ["captures/unknown-flag.jsonl", "captures/text.jsonl", "other/unknown-flag.jsonl"];
    let dir = project(&[&names.map(|name| (name, &*capture))[..], &[("conform.toml", "")]].concat());
    assert_eq!(names.map(|name| run(dir.path(), ["replay", name, "--strict"]).status), [0, 1, 1].map(Some));
    run(&dir.path().join("other"), ["replay", "../captures/unknown-flag.jsonl"]).exits(0).says("1 expected finding");
}

/// Runs `init`, and then each command that it gives for a first verdict. Gives what the last one did.
#[cfg(unix)]
fn first_verdict(dir: &Path) -> Ran {
    let steps = run(dir, ["init"]).exits(0).stdout;
    let commands = steps.split_once("first verdict:\n").unwrap().1.lines().take_while(|line| line.starts_with(' '));
    crate::docs::shell(dir, &commands.collect::<Vec<_>>().join(" &&"))
}

#[cfg(unix)]
fn project_of(files: &[&str]) -> TempDir {
    let dir = project(&[]);
    for file in files.iter().map(|file| repo(file)) {
        fs::copy(&file, dir.path().join(file.file_name().unwrap())).unwrap();
    }
    dir
}

#[test]
#[cfg(unix)]
#[ignore = "installs the real CLI with npm, and needs Python"]
fn two_commands_lead_to_a_verdict() {
    first_verdict(project_of(&["examples/ask.py"]).path()).exits(1).says("error[text-duplicated]");
    let app = project_of(&["tests/apps/terminal.py", "tests/apps/chat.py", "examples/python/client.py"]);
    first_verdict(app.path()).exits(0).says("ok: 2 captures");
    // This one gets no deltas, so the only look during its turn comes when the text is final already.
    let plain = "import json, subprocess
while True:
    command = ['claude', '-p', input('> '), '--output-format', 'stream-json', '--verbose']
    print(json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL).splitlines()[-1])['result'])";
    let app = project(&[("chat.py", plain)]);
    run(app.path(), ["init"]).exits(0);
    run(app.path(), ["test", "tex[t]", "--cli", crate::support::PINNED_CLI]).exits(0);
}

#[cfg(unix)]
mod slow {
    use super::*;

    #[test]
    #[ignore = "installs the real CLI with npm and Playwright with pip, and needs Chromium"]
    fn a_page_needs_no_edit() {
        let app = project_of(&["tests/apps/web.py", "tests/apps/chat.py", "examples/python/client.py"]);
        crate::docs::shell(app.path(), "python3 -m venv .venv").exits(0);
        first_verdict(app.path()).exits(0).says("ok: 3 captures");
    }

    #[test]
    #[ignore = "installs the real CLI with npm, and needs Go and .NET"]
    fn the_drivers_of_compiled_languages_build_and_ask_to_be_filled_in() {
        let library = r#"<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>"#;
        for files in [
            [("Cargo.toml", "[package]\nname = 'chat'\nedition = '2021'\n[workspace]"), ("src/lib.rs", "")],
            [("go.mod", "module chat\ngo 1.21"), ("chat.go", "package chat")],
            [("Chat.csproj", library), ("Chat.cs", "")],
        ] {
            first_verdict(project(&files).path()).exits(2).says("so that it opens a session");
        }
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
            "- run: npm ci\n\n      - name: Test the client\n        id: check\n        run: npx conform test".into(),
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
