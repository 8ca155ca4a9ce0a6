//! Measures conform beside its peers, in one run, and prints the figures of `docs/performance.md`.
//!
//! `cargo bench` needs jq, node, npm and python3. `cargo bench -- WORD` runs the parts whose names hold the word.

mod adapter;
mod fixed;
mod live;
mod suite;
mod vary;
mod workload;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;
use workload::Shape;

const CONFORM: &str = env!("CARGO_BIN_EXE_conform");

const NODE: &str =
    "const lines = require('readline').createInterface({ input: require('fs').createReadStream(process.argv[1]) });
    lines.on('line', (line) => JSON.parse(line));";
const PYTHON: &str = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)";

fn main() -> Result<()> {
    let filter = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    type Part = fn(&Path) -> Result<()>;
    let parts: &[(&str, Part)] = &[
        ("peers", peers),
        ("drift", drift),
        ("growth", growth),
        ("memory", memory),
        ("huge-line", huge_line),
        ("cores", cores),
        ("start-up", start_up),
        ("history", history),
        ("proxy", live::proxy),
        ("shim", live::shim),
        ("vary", vary::cost),
        ("bugs", vary::bugs),
        ("adapter", adapter::growth),
        ("suite", suite::whole),
        ("live-variants", suite::variants),
        ("deltas", suite::deltas),
        ("busy", suite::busy),
        ("fixed", fixed::bugs),
    ];
    for (name, part) in parts.iter().filter(|(name, _)| name.contains(&filter)) {
        println!("\n{name}");
        part(folder.path())?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Cost {
    wall_ms: f64,
    cpu_ms: f64,
    peak_mib: f64,
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median of each cost.
fn measure(runs: usize, command: &mut Command) -> Result<Cost> {
    // On Linux a child's peak memory starts at its parent's, which writing a workload has raised. This resets it.
    if cfg!(target_os = "linux") {
        fs::write("/proc/self/clear_refs", "5")?;
    }
    let mut costs = Vec::new();
    for _ in 0..runs {
        let started = Instant::now();
        let used = command.stdout(Stdio::null()).spawn().with_context(|| format!("{command:?}"))?.wait4()?;
        ensure!(used.status.success(), "{command:?} failed");
        let cpu_ms = (used.rusage.utime + used.rusage.stime).as_secs_f64() * 1e3;
        let peak_mib = used.rusage.maxrss as f64 / f64::from(1 << 20);
        costs.push(Cost { wall_ms: started.elapsed().as_secs_f64() * 1e3, cpu_ms, peak_mib });
    }
    let of = |part: fn(&Cost) -> f64| median(costs.iter().map(part).collect());
    Ok(Cost { wall_ms: of(|cost| cost.wall_ms), cpu_ms: of(|cost| cost.cpu_ms), peak_mib: of(|cost| cost.peak_mib) })
}

fn command(program: &str, args: &[&str], file: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(args).arg(file);
    command
}

/// `--strict` makes sure that the workload is sound.
fn replay(path: &Path) -> Command {
    command(CONFORM, &["replay", "--strict"], path)
}

fn capture(folder: &Path, shape: Shape, megabytes: usize) -> Result<PathBuf> {
    let path = folder.join("workload.jsonl");
    workload::write(&path, shape, megabytes)?;
    Ok(path)
}

fn peers(folder: &Path) -> Result<()> {
    for (name, shape) in [("small deltas", Shape::Deltas), ("large lines", Shape::LargeLines)] {
        let file = capture(folder, shape, 50)?;
        let jq = measure(5, &mut command("jq", &["-c", ".msg.type"], &file))?;
        for (tool, cost) in [
            ("conform replay", measure(11, &mut replay(&file))?),
            ("jq -c .msg.type", jq),
            ("node, JSON.parse", measure(5, &mut command("node", &["-e", NODE], &file))?),
            ("python, json.loads", measure(5, &mut command("python3", &["-c", PYTHON], &file))?),
        ] {
            let (speed, against_jq) = (file.metadata()?.len() as f64 / 1e3 / cost.cpu_ms, jq.cpu_ms / cost.cpu_ms);
            println!("  {name}: {tool:20} {:5.0} ms CPU  {speed:4.0} MB/s  {against_jq:4.1}× jq", cost.cpu_ms);
        }
    }
    Ok(())
}

fn drift(folder: &Path) -> Result<()> {
    let file = capture(folder, Shape::SmallTurns, 29)?;
    let jq = measure(5, command("jq", &["-c", ".msg.type"], &file).arg(&file))?.cpu_ms;
    let drift = measure(5, command(CONFORM, &["drift"], &file).arg(&file))?.cpu_ms;
    println!("  29 MB of small turns, twice: {drift:.0} ms CPU, and jq {jq:.0} ms: {:.2}× jq", jq / drift);
    Ok(())
}

fn growth(folder: &Path) -> Result<()> {
    for (name, shape) in [
        ("many turns", Shape::Deltas),
        ("one turn", Shape::OneTurn),
        ("open calls", Shape::OpenCalls),
        ("open blocks", Shape::OpenBlocks),
    ] {
        let small = measure(5, &mut replay(&capture(folder, shape, 50)?))?.cpu_ms;
        let large = measure(3, &mut replay(&capture(folder, shape, 500)?))?.cpu_ms;
        println!("  {name}: {small:.0} ms CPU at 50 MB, {large:.0} ms at 500 MB: {:.1}×", large / small);
    }
    Ok(())
}

fn memory(folder: &Path) -> Result<()> {
    let (file, scrubbed) = (capture(folder, Shape::Deltas, 500)?, folder.join("scrubbed.jsonl"));
    let (itself, output) = (file.to_string_lossy(), scrubbed.to_string_lossy());
    for args in [&["replay"][..], &["show"], &["drift", &itself], &["scrub", "-o", &output]] {
        let cost = measure(1, &mut command(CONFORM, args, &file))?;
        println!("  {:6} at 500 MB: {:4.1} MiB, {:.1} s", args[0], cost.peak_mib, cost.wall_ms / 1e3);
    }
    Ok(fs::remove_file(&scrubbed)?)
}

fn huge_line(folder: &Path) -> Result<()> {
    let file = capture(folder, Shape::HugeLine, 210)?;
    for args in [&["replay"][..], &["show"], &["drift", &file.to_string_lossy()]] {
        let (cost, mebibytes) = (measure(1, &mut command(CONFORM, args, &file))?, file.metadata()?.len() >> 20);
        println!("  {:6} of one line of {mebibytes} MiB: {:.0} MiB", args[0], cost.peak_mib);
    }
    Ok(())
}

fn cores(folder: &Path) -> Result<()> {
    let (file, archive) = (capture(folder, Shape::Deltas, 5)?, folder.join("archive"));
    fs::create_dir(&archive)?;
    for number in 0..60 {
        fs::copy(&file, archive.join(format!("{number}.jsonl")))?;
    }
    let on = |threads: &str| {
        let mut replay = command(CONFORM, &["replay", "--format", "json"], &archive);
        let output = replay.env("RAYON_NUM_THREADS", threads).output()?.stdout;
        anyhow::Ok((measure(7, &mut replay)?.wall_ms, output))
    };
    let (one, two) = (on("1")?, on("2")?);
    ensure!(one.1 == two.1, "the reports differ");
    println!("  60 files of 5 MB: {:.0} ms on one core, {:.0} ms on two: {:.2}×", one.0, two.0, one.0 / two.0);
    Ok(())
}

fn start_up(_: &Path) -> Result<()> {
    let cost = measure(51, replay(Path::new("captures")).current_dir(env!("CARGO_MANIFEST_DIR")))?;
    println!("  all of captures/, with snapshots: {:.1} ms", cost.wall_ms);
    Ok(())
}

/// A question to the history is to take under 100 ms, and 100,000 lines of a client's source under a second.
fn history(folder: &Path) -> Result<()> {
    let line = |at| format!("    if (message.Kind{at} == \"result\") total{} += message.TotalCostUsd;\n", at % 97);
    fs::write(folder.join("Client.cs"), (0..100_000).map(line).collect::<String>())?;
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/captures/text.jsonl"), folder.join("text.jsonl"))?;
    for args in [
        "history result.result_index",
        "history *cost*",
        "history --from 2.1.0",
        "history --format html",
        "schema messages",
        "drift text.jsonl text.jsonl --sources Client.cs",
    ] {
        let cost = measure(11, Command::new(CONFORM).args(args.split(' ')).current_dir(folder))?;
        println!("  conform {args}: {:.0} ms", cost.wall_ms);
    }
    Ok(())
}
