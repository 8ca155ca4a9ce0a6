//! `conform shrink`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use indicatif::HumanCount;

use super::flags::{ClientFlags, ConfigFlag};
use super::output::{self, Output};
use super::progress;
use crate::capture::Capture;
use crate::check::replay::{Replay, Subject};
use crate::check::rules;
use crate::clients::adapter::Adapter;
use crate::shrink::{self, ShrinkError};
use crate::{scrub, text};

/// Cut a capture down to the few records that still give a finding
///
/// The result has the same finding and no new one. It is scrubbed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform shrink session.jsonl --rule tool-unanswered -o small.jsonl
  conform shrink session.jsonl --rule thinking-preserved --adapter 'python3 adapter.py' -o small.jsonl")]
pub struct Args {
    /// The capture, or - for standard input
    #[arg(value_name = "CAPTURE")]
    path: PathBuf,
    /// The rule whose finding is to stay
    #[arg(long)]
    rule: String,
    /// The file to write, or - for standard output. For a pair, NAME.jsonl gives NAME_inbound.jsonl and
    /// NAME_outbound.jsonl
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    client: ClientFlags,
    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (rule, config, capture) = (rules::named(&args.rule)?, args.config.load()?, Capture::at(&args.path));
    ensure!(
        !config.rules_off().contains(&rule.name),
        "conform.toml turns `{}` off; turn it on to keep its finding",
        rule.name
    );
    let paths = output::paths(&args.output, capture.files().len())?;
    // An output that can't be written is refused before the work.
    paths.iter().try_for_each(|path| Output::create(path, capture.files()).map(drop))?;

    let scrubbed = scrub::copy(&capture, &config.scrub_options())?.capture;
    let (replay, mut adapter) = (Replay::new(&config), args.client.start(&config)?);
    let (has_client, meter) = (adapter.is_some(), [Capture::in_memory("", [])]);
    let mut check = |attempt: &Capture| {
        adapter.as_mut().map_or(Ok(()), Adapter::revive)?;
        let checked = replay.check(attempt, adapter.as_mut().map(|adapter| adapter as &mut dyn Subject));
        meter[0].advance(attempt.bytes_read());
        Ok(checked)
    };
    let shrunk =
        progress::reading(&meter, || shrink::shrink(&scrubbed, rule, &mut check)).map_err(|error| match error {
            ShrinkError::NotBroken { .. } if rule.is_about_client() && !has_client => {
                anyhow!("{error}. If your client breaks `{}`, pass its adapter with --adapter", rule.name)
            }
            error => error.into(),
        })?;
    drop(adapter);

    let mut outputs = Vec::new();
    for (path, bytes) in paths.iter().zip(&shrunk.files) {
        let output = outputs.push_mut(Output::create(path, capture.files())?);
        output.write_all(bytes).with_context(|| format!("{}: can't write it", text::path(path)))?;
    }
    outputs.into_iter().try_for_each(Output::commit)?;
    let [before, after] = [shrunk.records_before, shrunk.records].map(|count| HumanCount(count as u64));
    let noun = if shrunk.records_before == 1 { "record" } else { "records" };
    output::announce(&paths, &format!("{before} {noun} → {after}, scrubbed. Read it before you share it."));
    Ok(ExitCode::SUCCESS)
}
