//! Apps on an official SDK that never set the CLI's path, and that read their own history.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::{TempDir, tempdir, tempdir_in};

use crate::subjects::{python_sdk, typescript_sdk};
use crate::support::{PINNED_CLI, Ran, install_playing_cli, repo, run};

/// Both print the answer as their history has it, so they pass only if they find it there.
const NODE_APP: &str = r#"
import { getSessionMessages, listSessions, query } from "@anthropic-ai/claude-agent-sdk";
for await (const _ of query({ prompt: process.env.CONFORM_PROMPT }));
const [all, here] = [await listSessions(), await listSessions({ dir: process.cwd() })];
if (all.length !== 1 || here.length !== 1) throw new Error(JSON.stringify({ all, here }));
console.log((await getSessionMessages(here[0].sessionId, { dir: process.cwd() })).at(-1).message.content[0].text);
"#;
const PYTHON_APP: &str = r#"
import asyncio, os
from claude_agent_sdk import get_session_messages, list_sessions, query

async def main():
    async for _ in query(prompt=os.environ["CONFORM_PROMPT"]):
        pass

asyncio.run(main())
[_], [here] = list_sessions(), list_sessions(directory=os.getcwd())
print(get_session_messages(here.session_id, directory=os.getcwd())[-1].message["content"][0]["text"])
"#;

fn with_file(folder: TempDir, name: &str, text: &str) -> TempDir {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

fn test(folder: &Path, client: &str) -> Ran {
    run(folder, ["test", "tex[t]", "--cli", PINNED_CLI, "--timeout", "30", "--run", client])
}

#[test]
#[ignore = "installs the TypeScript SDK and the real CLI with npm"]
fn an_app_on_the_typescript_sdk_runs_unchanged_and_finds_its_session() {
    let app = with_file(tempdir_in(typescript_sdk()).unwrap(), "app.mjs", NODE_APP);
    test(app.path(), "node app.mjs").exits(0);
    test(app.path(), r#"CLAUDE_CONFIG_DIR="$HOME/.app/claude" node app.mjs"#).exits(0);
}

#[test]
#[ignore = "installs the Python SDK with pip, and the real CLI with npm"]
fn an_app_on_the_python_sdk_runs_unchanged_and_finds_its_session() {
    let app = with_file(tempdir().unwrap(), "app.py", PYTHON_APP);
    test(app.path(), &format!("'{}' app.py", python_sdk().display())).exits(0);
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn each_way_to_start_a_packaged_cli_leads_to_the_stand_in() {
    let (native, script) = (
        "node_modules/@anthropic-ai/claude-agent-sdk-linux-x64/claude",
        "node_modules/@anthropic-ai/claude-agent-sdk/cli.js",
    );
    let node = format!(
        r#"import {{ execFile, execFileSync, spawn, spawnSync }} from "node:child_process";
        import {{ promisify }} from "node:util";
        const versions = [
          execFileSync("{native}", ["--version"]), spawnSync("node", ["{script}", "-v"], {{}}).stdout,
          (await promisify(execFile)("{native}", ["-v"])).stdout,
        ];
        if (!versions.every((it) => it.includes("Claude Code"))) throw new Error(versions.join());
        if (execFileSync("echo", ["{native}"], {{ encoding: "utf8" }}) !== "{native}\n") throw new Error("echo");
        spawn(process.execPath, ["--no-warnings", "{script}", "-p", process.env.CONFORM_PROMPT], {{ stdio: "inherit" }});"#
    );
    let python = "import builtins, os, pathlib, subprocess\nassert builtins.was_customized\n\
        subprocess.run([pathlib.Path('sdk/_bundled/claude'), '-p', os.environ['CONFORM_PROMPT']], check=True)";
    let files = [
        (native, "#!/bin/sh\nexit 9"),
        (script, "process.exit(9)"),
        ("sdk/_bundled/claude", "#!/bin/sh\nexit 9"),
        ("site/sitecustomize.py", "import builtins\nbuiltins.was_customized = True"),
        ("app.mjs", &node),
        ("app.py", python),
    ];
    let app = files.iter().fold(tempdir().unwrap(), |app, (name, text)| with_file(app, name, text));
    test(app.path(), "node app.mjs").exits(0);
    test(app.path(), r#"PYTHONPATH="$PYTHONPATH:site" python3 app.py"#).exits(0);
}

#[test]
fn a_launcher_of_the_real_cli_is_not_led_back_to_the_stand_in() {
    let app = tempdir().unwrap();
    install_playing_cli(&app.path().join("_bundled"), &repo("captures/text.jsonl"));
    let real = app.path().join("_bundled/claude");
    let launcher =
        format!("#!/usr/bin/env python3\nimport subprocess, sys\nsys.exit(subprocess.call([{real:?}, *sys.argv[1:]]))");
    let app = with_file(app, "launcher", &launcher);
    let client = r#"claude -p "$CONFORM_PROMPT" --output-format stream-json --verbose"#;
    run(app.path(), ["test", "tex[t]", "--cli", "./launcher", "--run", client]).exits(0);
}
