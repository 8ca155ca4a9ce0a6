//! `--vary`: what it costs, and how many bugs it exposes.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::workload::Shape;
use crate::{CONFORM, capture, measure};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// It runs in `folder`, where the failures are saved.
fn replay(folder: &Path, captures: &Path, client: &str, count: Option<&str>) -> Command {
    let mut command = Command::new(CONFORM);
    command
        .current_dir(folder)
        .arg("replay")
        .arg(captures)
        .arg("--config")
        .arg(Path::new(PROJECT).join("conform.toml"));
    command.args(["--strict", "--adapter", client]).args(count.into_iter().flat_map(|count| ["--vary", count]));
    command
}

pub fn cost(folder: &Path) -> Result<()> {
    let client = format!("python3 -B \"{PROJECT}/examples/python/adapter.py\"");
    let (captures, large) = (Path::new(PROJECT).join("captures"), capture(folder, Shape::Deltas, 5)?);
    for (name, path, count, runs) in
        [("captures/", &captures, "10", 3), ("captures/", &captures, "50", 1), ("5 MB", &large, "10", 1)]
    {
        let cost = measure(runs, &mut replay(folder, path, &client, Some(count)))?;
        let (wall, cpu) = (cost.wall_ms / 1e3, cost.cpu_ms / 1e3);
        println!("  --vary {count} on {name}: {wall:.1} s, {cpu:.1} s CPU, {:.0} MiB", cost.peak_mib);
    }
    Ok(())
}

pub fn bugs(folder: &Path) -> Result<()> {
    let (adapter, captures) = (format!("{PROJECT}/tests/bugs/adapter.py"), Path::new(PROJECT).join("captures"));
    let list = String::from_utf8(Command::new("python3").arg(&adapter).output()?.stdout)?;
    let bugs: Vec<_> = list.lines().filter_map(|line| line.split_once(' ')).collect();
    ensure!(!bugs.is_empty(), "{adapter} lists no bugs");
    for group in bugs.chunk_by(|a, b| a.0 == b.0) {
        let (mut recorded, mut missed) = (0, Vec::new());
        for (_, bug) in group {
            let fails = |count| {
                let mut command = replay(folder, &captures, &format!("python3 \"{adapter}\" {bug}"), count);
                let ran = command.stdout(Stdio::null()).output()?;
                let has_crashed = String::from_utf8_lossy(&ran.stderr).contains("before it answered `view`");
                ensure!(has_crashed || matches!(ran.status.code(), Some(0 | 1)), "{bug} could not be judged");
                Ok(!ran.status.success())
            };
            if fails(None)? {
                recorded += 1;
            } else if !fails(Some("10"))? {
                missed.push(bug);
            }
        }
        let (name, all) = (group[0].0, group.len());
        println!(
            "  {name}: of {all}, {recorded} by the captures, {} with --vary 10; missed: {missed:?}",
            all - missed.len()
        );
    }
    Ok(())
}
