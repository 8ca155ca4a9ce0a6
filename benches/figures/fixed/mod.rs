//! Real bugs: whether `conform test` tells the release that had one from the release that fixed it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::CONFORM;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bugs {
    /// Those that conform was built to find.
    known: Vec<Bug>,
    /// Those that were chosen afterwards, and run as conform then was.
    later: Vec<Bug>,
    /// More from the same changelogs, which showed where to widen the scenarios and rules.
    other: Vec<Bug>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bug {
    client: String,
    /// The release that had it, and the one that fixed it.
    releases: [String; 2],
    about: String,
    /// The words after `conform test`. With none, it is a whole run.
    #[serde(default)]
    args: Vec<String>,
    /// A pattern for the errors that this bug causes, as `scenario rule: message detail`.
    cause: String,
}

/// `cargo bench -- fixed PATTERN` tries only the bugs whose group, client or description matches.
pub fn bugs(_: &Path) -> Result<()> {
    let pattern = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).nth(1).unwrap_or_default();
    let pattern = Regex::new(&pattern)?;
    let bugs: Bugs = toml::from_str(&fs::read_to_string(Path::new(PROJECT).join("benches/figures/fixed/bugs.toml"))?)?;
    for (group, mut bugs) in [("known", bugs.known), ("later", bugs.later), ("other", bugs.other)] {
        bugs.retain(|bug| pattern.is_match(&format!("{group} {} {}", bug.client, bug.about)));
        let mut told_apart = 0;
        for bug in &bugs {
            let [buggy, fixed] = bug.releases.each_ref().map(|release| installed(&bug.client, release));
            let (buggy, fixed) = (buggy?, fixed?);
            let (buggy, fixed) = rayon::join(|| error_of(bug, &buggy), || error_of(bug, &fixed));
            let (verdict, error) = match (buggy?, fixed?) {
                (Some(error), None) => ("found", error),
                (_, Some(error)) => ("MISSED, since the fixed release has such an error", error),
                (None, None) => ("MISSED", "no error has this cause".into()),
            };
            told_apart += usize::from(verdict == "found");
            println!("  {} {} {}: {verdict}\n      {error:.150}", bug.client, bug.releases[0], bug.about);
        }
        if !bugs.is_empty() {
            println!("  {group} bugs told apart: {told_apart} of {}", bugs.len());
        }
    }
    Ok(())
}

/// A release of a client.
struct Installed {
    /// Its tests run here, and leave their recordings and reports for a reader.
    folder: PathBuf,
    /// What names it to `conform test`.
    flag: [String; 2],
}

/// The first error that has the bug's cause.
fn error_of(bug: &Bug, Installed { folder, flag }: &Installed) -> Result<Option<String>> {
    let mut test = Command::new(CONFORM);
    test.args(["test", "--cli", "npm:2.1.358", "--jobs", "2", "--format", "json"]).current_dir(folder);
    let ran = test.args(flag).args(&bug.args).output()?;
    let stderr = String::from_utf8_lossy(&ran.stderr);
    ensure!(matches!(ran.status.code(), Some(0 | 1)), "{} could not be judged:\n{stderr}", folder.display());
    let name: String = bug.about.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
    fs::write(folder.join(format!("report-{name}.json")), &ran.stdout)?;
    let (report, cause) = (serde_json::from_slice::<Value>(&ran.stdout)?, Regex::new(&bug.cause)?);
    let list = |json: &Value| json.as_array().cloned().unwrap_or_default();
    let mut errors = list(&report["captures"]).into_iter().flat_map(|capture| {
        let text = |json: &Value| json.as_str().unwrap_or_default().replace('\n', " ");
        let name = text(&capture["path"]).rsplit(['/', '\\']).next().unwrap_or_default().replace(".jsonl", "");
        let findings = list(&capture["findings"]).into_iter().filter(|finding| finding["severity"] == "error");
        findings.chain(list(&capture["failures"])).map(move |error| {
            let rule = error["rule"].as_str().unwrap_or("failure");
            format!("{name} {rule}: {} {}", text(&error["message"]), text(&error["detail"]))
        })
    });
    Ok(errors.find(|error| cause.is_match(error)))
}

/// Installs the release where later runs find it, without its own copy of the CLI.
fn installed(client: &str, release: &str) -> Result<Installed> {
    let package = client.split('-').next().unwrap_or_default();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fixed/{package}-{release}"));
    fs::create_dir_all(&folder)?;
    // Without settings of its own, it would take the repository's.
    fs::write(folder.join("conform.toml"), "")?;
    let driver = |source: &str, program: String| {
        let copy = folder.join(Path::new(source).file_name().context("a driver is a file")?);
        fs::copy(Path::new(PROJECT).join(source), &copy)?;
        anyhow::Ok(["--driver".into(), format!("{program} \"{}\" {client}", copy.display())])
    };
    let flag = match package {
        "acp" => {
            npm(&folder, &[&format!("@agentclientprotocol/claude-agent-acp@{release}")])?;
            let agent = folder.join("node_modules/@agentclientprotocol/claude-agent-acp/dist/index.js");
            Ok(["--acp".into(), format!("node \"{}\"", agent.display())])
        }
        "ts" => {
            npm(&folder, &[&format!("@anthropic-ai/claude-agent-sdk@{release}")])?;
            driver("examples/drivers/driver.mjs", "node".into())
        }
        "ai" => {
            let ai = if release.starts_with('3') { "ai@6.0.346" } else { "ai@7.1.5" };
            npm(&folder, &[&format!("ai-sdk-provider-claude-code@{release}"), ai])?;
            driver("tests/subjects/ai-sdk.mjs", "node".into())
        }
        "py" => driver("benches/figures/fixed/driver.py", format!("\"{}\"", pip(&folder, release)?.display())),
        _ => bail!("there is no client {client}"),
    }?;
    Ok(Installed { folder, flag })
}

fn succeed(command: &mut Command) -> Result<()> {
    let ran = command.output().with_context(|| format!("{command:?}"))?;
    ensure!(ran.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&ran.stderr));
    Ok(())
}

fn npm(folder: &Path, packages: &[&str]) -> Result<()> {
    if folder.join("node_modules/.package-lock.json").exists() {
        return Ok(());
    }
    fs::write(folder.join("package.json"), "{}")?;
    let install = ["install", "--omit=optional", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
    succeed(Command::new(which::which("npm")?).args(install).args(packages).current_dir(folder))
}

/// The SDK goes beside its driver. Gives a Python that has what the SDK's older releases need.
fn pip(folder: &Path, release: &str) -> Result<PathBuf> {
    let (shared, install) = (folder.with_file_name("venv"), ["-m", "pip", "install", "--quiet"]);
    let python = shared.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !shared.join("ready").exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&shared))?;
        succeed(Command::new(&python).args(install).args(["mcp<2", "sniffio"]))?;
        fs::write(shared.join("ready"), "")?;
    }
    if !folder.join("claude_agent_sdk").exists() {
        let sdk = format!("claude-agent-sdk=={release}");
        succeed(Command::new(&python).args(install).args(["--no-deps", &sdk, "--target"]).arg(folder))?;
        let _ = fs::remove_dir_all(folder.join("claude_agent_sdk/_bundled"));
    }
    Ok(python)
}
