//! The proxy's delay, and the shim against the real CLI.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{CONFORM, command, measure, median};

fn start(command: &mut Command) -> Result<(Child, ChildStdin, BufReader<ChildStdout>)> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
    Ok((child, stdin, BufReader::new(stdout)))
}

/// The 99th percentile of a line's round trip through an echo, in milliseconds.
fn round_trip(echo: &mut Command) -> Result<f64> {
    let (mut child, mut stdin, mut stdout) = start(echo)?;
    let line = format!("{{\"type\":\"stream_event\",\"text\":\"{}\"}}\n", "x".repeat(300));
    let mut times = Vec::new();
    for _ in 0..20_000 {
        let started = Instant::now();
        stdin.write_all(line.as_bytes())?;
        ensure!(stdout.skip_until(b'\n')? == line.len(), "the line did not come back");
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    drop(stdin);
    child.wait()?;
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() * 99 / 100])
}

pub fn proxy(folder: &Path) -> Result<()> {
    let direct = round_trip(&mut Command::new("cat"))?;
    let proxied = round_trip(command(CONFORM, &["record", "-o"], &folder.join("proxy.jsonl")).args(["--", "cat"]))?;
    println!("  added to a round trip of two lines, 99th percentile: {:.3} ms", proxied - direct);
    Ok(())
}

pub fn shim(folder: &Path) -> Result<()> {
    let capture = folder.join("permission-allow.jsonl");
    let (mut records, mut real) = (Vec::<Value>::new(), Vec::new());
    for _ in 0..5 {
        measure(1, &mut command(CONFORM, &["record", "permission-allow", "--cli", "npm:2.1.358", "--out"], folder))?;
        records = fs::read_to_string(&capture)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        real.extend(records.last().and_then(|exit| exit["t"].as_f64()));
    }
    let shim = command(CONFORM, &["shim", "--play"], &capture).arg(folder.join("bin")).output()?.stdout;
    let args = records[0]["argv"].as_array().context("no argv")?[1..].iter().filter_map(Value::as_str);
    let mut claude = Command::new(str::from_utf8(&shim)?.trim_end());
    claude.args(args);
    let mut play = || {
        let started = Instant::now();
        let (mut child, mut stdin, mut stdout) = start(&mut claude)?;
        for record in records.iter().filter(|record| record["msg"].is_object()) {
            if record["from"] == "client" {
                stdin.write_all(format!("{}\n", record["msg"]).as_bytes())?;
            } else {
                ensure!(stdout.skip_until(b'\n')? > 0, "the shim stopped early");
            }
        }
        drop(stdin);
        ensure!(child.wait()?.success(), "the shim failed");
        Ok(started.elapsed().as_secs_f64() * 1e3)
    };
    let (real, played) = (median(real), median((0..21).map(|_| play()).collect::<Result<_>>()?));
    println!("  permission-allow: {real:.0} ms on the real CLI, {played:.1} ms played: {:.0}×", real / played);
    Ok(())
}
