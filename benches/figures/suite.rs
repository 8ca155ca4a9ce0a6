//! How long and how steady `conform test` is. Each figure is printed with its target.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{CONFORM, measure, median};

const SOUND: &str = "node driver.mjs";

/// A project with the files of this folder of the repository, and the packages that it lists.
fn project(parent: &Path, from: &str) -> Result<PathBuf> {
    let folder = parent.join(from.replace('/', "-"));
    if fs::create_dir(&folder).is_ok() {
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(from))?.flatten() {
            if file.path().is_file() {
                fs::copy(file.path(), folder.join(file.file_name()))?;
            }
        }
        let install = ["install", "--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund", "--silent"];
        ensure!(Command::new("npm").args(install).current_dir(&folder).status()?.success(), "npm failed");
        // Without settings of its own, it would take the repository's.
        fs::write(folder.join("conform.toml"), "")?;
        // This installs the CLI.
        test(&folder, &["--run", "claude -p \"$CONFORM_PROMPT\"", "tex[t]"]).output()?;
    }
    Ok(folder)
}

fn test(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(CONFORM);
    command.args(["test", "--cli", "npm:2.1.358", "--format", "json"]).args(args).current_dir(folder);
    command
}

struct Run {
    seconds: f64,
    report: Value,
}

impl Run {
    fn of(folder: &Path, args: &[&str]) -> Result<Self> {
        let started = Instant::now();
        let output = test(folder, args).output()?;
        let report = serde_json::from_slice(&output.stdout).with_context(|| format!("{args:?}: {output:?}"))?;
        Ok(Self { seconds: started.elapsed().as_secs_f64(), report })
    }

    fn captures(&self) -> impl Iterator<Item = &Value> {
        self.report["captures"].as_array().into_iter().flatten()
    }

    fn failed(&self) -> usize {
        self.captures().filter(|it| it["passed"] != true).count()
    }

    fn verdicts(&self) -> String {
        let rules = |it: &Value| {
            BTreeSet::from_iter(it["findings"].as_array().into_iter().flatten().map(|it| it["rule"].to_string()))
        };
        let verdicts = Vec::from_iter(self.captures().map(|it| json!([it["path"], it["passed"], rules(it)])));
        json!([verdicts, self.report["skipped"]]).to_string()
    }
}

/// The TypeScript SDK's driver, with each text of its view replaced by this JavaScript of `text`.
fn faulty(folder: &Path, expression: &str) -> Result<&'static str> {
    let patch = format!(
        "const log = console.log;
        const change = (_, it) => it?.kind === 'text' ? {{ ...it, text: ((text) => {expression})(it.text) }} : it;
        console.log = (line) => log(JSON.stringify(JSON.parse(line, change)));"
    );
    fs::write(folder.join("fault.cjs"), patch)?;
    Ok("node --require ./fault.cjs driver.mjs")
}

pub fn whole(parent: &Path) -> Result<()> {
    let folder = project(parent, "examples/drivers")?;
    let sound = Run::of(&folder, &["--driver", SOUND])?;
    ensure!(sound.failed() == 0, "the sound client failed: {}", sound.verdicts());
    let (count, variants) = (sound.captures().count(), &sound.report["vary"]["variants"]);
    println!("  {count} scenarios and {variants} variants: {:.0} s (target: 75 s)", sound.seconds);
    let twice = Run::of(&folder, &["--driver", faulty(&folder, "text + text")?])?;
    ensure!(twice.failed() > count / 2, "the wrong client passed");
    println!("  with all text shown twice: {:.0} s (target: {:.0} s)", twice.seconds, sound.seconds + 15.0);
    Ok(())
}

pub fn variants(parent: &Path) -> Result<()> {
    let folder = project(parent, "examples/drivers")?;
    let timed = |driver, count| Run::of(&folder, &["--driver", driver, "thinking-*", "permission-*", "--vary", count]);
    let (plain, varied) = (timed(SOUND, "0")?, timed(SOUND, "3")?);
    ensure!(varied.failed() == 0, "the sound client failed: {}", varied.verdicts());
    let count = varied.report["vary"]["variants"].as_f64().context("the report counts no variants")?;
    let (scenario, variant) =
        (plain.seconds / plain.captures().count() as f64, (varied.seconds - plain.seconds) / count);
    println!("  a scenario: {scenario:.2} s; a variant that passes: {variant:.2} s (target: half)");

    // The scenario's own text is ASCII, so only a variant shows this fault.
    let wrong = faulty(&folder, r"text.replace(/[^\0-\x7f]/g, '?')")?;
    let timed = |driver| Run::of(&folder, &["--driver", driver, "text-no-partials", "--vary", "12"]);
    let (sound, wrong) = (timed(SOUND)?, timed(wrong)?);
    // A failure is saved once, and each further cause of it has been shrunk too.
    let causes =
        wrong.captures().filter_map(|it| Some(1 + it["variant"]["also_when"].as_array()?.len())).sum::<usize>();
    ensure!(causes > 0, "no variant showed the fault");
    println!(
        "  finding and shrinking each of {causes} failures: {:.0} s (target: 30 s)",
        (wrong.seconds - sound.seconds) / causes as f64
    );
    Ok(())
}

/// The time includes the CLI's and the client's, so it grows by less than ten times unless some part is not linear.
pub fn deltas(parent: &Path) -> Result<()> {
    let folder = project(parent, "examples/drivers")?;
    for times in [1000, 10_000] {
        let reply = json!({"content": [{"long_text": {"text": "Wave {n} rolls in. ", "times": times}}]});
        let steps = json!([{"prompt": "Count the waves."}, {"wait": "result"}]);
        let scenario = json!({"description": "Many deltas.", "replies": [reply], "steps": steps});
        fs::write(folder.join("waves.yaml"), scenario.to_string())?;
        let cost = measure(3, &mut test(&folder, &["--driver", SOUND, "waves.yaml"]))?;
        println!("  a reply of {times} deltas: {:.0} ms CPU, {:.0} ms", cost.cpu_ms, cost.wall_ms);
    }
    Ok(())
}

/// Processes that only use the processor, for as long as this lives.
struct Load(Vec<Child>);

impl Load {
    fn of(count: usize) -> Result<Self> {
        let mut load = Self(Vec::new());
        for _ in 0..count {
            load.0.push(Command::new("sh").args(["-c", "while :; do :; done"]).spawn()?);
        }
        Ok(load)
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|child| drop(child.kill().and_then(|()| child.wait())));
    }
}

/// Each of the five busy runs plays another fifth of the scenarios, since a whole one takes many minutes.
pub fn busy(parent: &Path) -> Result<()> {
    let (drivers, subjects) = (project(parent, "examples/drivers")?, project(parent, "tests/subjects")?);
    let agent = "node node_modules/@agentclientprotocol/claude-agent-acp/dist/index.js";
    for (name, folder, client) in [
        ("the TypeScript SDK", &drivers, ["--driver", SOUND]),
        ("the ACP agent", &subjects, ["--acp", agent]),
        ("the AI SDK's provider", &subjects, ["--driver", "node ai-sdk.mjs"]),
    ] {
        let (mut differing, mut slowdowns) = (0, Vec::new());
        for share in 1..=5 {
            let run = || Run::of(folder, &[client[0], client[1], "--vary", "0", "--shard", &format!("{share}/5")]);
            let (idle, busy) = (run()?, Load::of(16).and_then(|_load| run())?);
            if idle.verdicts() != busy.verdicts() {
                println!("  idle: {}\n  busy: {}", idle.verdicts(), busy.verdicts());
                differing += 1;
            }
            slowdowns.push(busy.seconds / idle.seconds);
        }
        let slowdown = median(slowdowns);
        println!("  {name}: {differing} of 5 busy runs differ from an idle one (target: 0), and take {slowdown:.1}×");
    }
    Ok(())
}
