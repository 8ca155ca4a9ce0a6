//! `conform test` with the TypeScript SDK's driver: how long it takes, and whether its verdicts stay the same.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{CONFORM, median};

const RUNS: usize = 10;

pub fn test(folder: &Path) -> Result<()> {
    for file in ["package.json", "driver.mjs"] {
        fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/drivers").join(file), folder.join(file))?;
    }
    let install = ["install", "--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund", "--silent"];
    ensure!(Command::new("npm").args(install).current_dir(folder).status()?.success(), "npm failed");
    // Without settings of its own, it would take the repository's.
    fs::write(folder.join("conform.toml"), "[client]\ndriver = 'node driver.mjs'")?;
    let run = |filter: &[&str]| {
        let mut command = Command::new(CONFORM);
        command.args(["test", "--cli", "npm:2.1.358", "--format", "json"]).args(filter).current_dir(folder);
        anyhow::Ok(serde_json::from_slice::<Value>(&command.output()?.stdout)?)
    };
    // This installs the CLI.
    run(&["tex[t]"])?;
    let (mut times, mut verdicts, mut counts) = (Vec::new(), BTreeSet::new(), (0, 0));
    for _ in 0..RUNS {
        let started = Instant::now();
        let report = run(&[])?;
        times.push(started.elapsed().as_secs_f64());
        let captures = report["captures"].as_array().context("the report has no captures")?;
        let verdict = |it: &Value| json!([it["path"], it["passed"], it["findings"].as_array().map(Vec::len)]);
        verdicts.insert(json!([captures.iter().map(verdict).collect::<Vec<_>>(), report["skipped"]]).to_string());
        counts = (captures.iter().filter(|it| it["passed"] == true).count(), captures.len());
    }
    let slowest = times.iter().copied().fold(0.0, f64::max);
    println!("  {} of {} scenarios pass: {:.0} s, at most {slowest:.0} s", counts.0, counts.1, median(times));
    println!("  different sets of verdicts in {RUNS} runs: {}", verdicts.len());
    Ok(())
}
