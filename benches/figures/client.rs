//! Judging a client: how `replay --client` grows with a turn, and how long and how steady `conform test` is.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{CONFORM, command, measure, median};

const RUNS: usize = 10;

/// The time includes the example adapter's own.
pub fn adapter(folder: &Path) -> Result<()> {
    let client = format!("python3 -B \"{}/examples/python/adapter.py\"", env!("CARGO_MANIFEST_DIR"));
    let said = |kind, id: &str, part| json!({"type": kind, "message": {"id": id, "content": [part]}});
    for calls in [100, 1000] {
        let round = |id: String| {
            let call = said("assistant", &id, json!({"type": "tool_use", "id": id, "name": "Read", "input": {}}));
            [call, said("user", &id, json!({"type": "tool_result", "tool_use_id": id, "content": "Read."}))]
        };
        let result = json!({"type": "result", "subtype": "success", "is_error": false, "total_cost_usd": 0});
        let lines = (0..calls).flat_map(|at| round(format!("call{at}"))).chain([result]);
        let file = folder.join("calls.jsonl");
        fs::write(&file, lines.map(|line| format!("{line}\n")).collect::<String>())?;
        let cost = measure(5, &mut command(CONFORM, &["replay", "--strict", "--client", &client], &file))?;
        println!("  {calls} calls in one turn: {:.0} ms CPU", cost.cpu_ms);
    }
    Ok(())
}

/// With the TypeScript SDK's driver.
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
