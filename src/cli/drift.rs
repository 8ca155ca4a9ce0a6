//! `conform drift`

use std::path::PathBuf;
use std::process::ExitCode;

use super::flags::{ClientFlags, ConfigFlag};
use super::progress;
use super::report_flags::{ChangeFlags, ReportFlags};
use crate::releases::{concern, drift};
use crate::report::drift::render;

/// Compare two captures, or two folders of them
///
/// It compares the kinds, fields and types of all messages and, for captures of the same name, the values, ids,
/// transcript, findings, causal order and exit status. With a client or its sources, only what concerns that client
/// is breaking. The exit status is 0 if nothing breaks, 1 for a breaking change, and 2 if conform could not do the job.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform drift captures new-captures
  conform drift captures new-captures --sources 'src/**/*.ts'
  conform drift before.jsonl after.jsonl --format markdown")]
pub struct Args {
    /// The capture or folder to compare with
    old: PathBuf,
    /// The capture or folder that may have changed
    new: PathBuf,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    changes: ChangeFlags,
    #[command(flatten)]
    client: ClientFlags,
    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(
        args.old != *"-" || args.new != *"-",
        "only one side can be standard input; give the other as a file"
    );
    let config = args.config.load()?;
    let [old, new] = drift::find(&args.old, &args.new)?;
    let captures: Vec<_> = old.values().chain(new.values()).cloned().collect();
    let sources = args.changes.sources(&config)?;
    let mut adapter = args.client.start(&config)?;
    let mut drift = progress::reading(&captures, || drift::compare(&old, &new, &config, args.report.strict));
    if drift.compared == 0 && drift.troubles.is_empty() {
        let [old, new] = [&args.old, &args.new].map(crate::text::path);
        drift.troubles.push(format!(
            "nothing was compared, since no capture in {old} has a namesake in {new}; rename them, or give two files"
        ));
    }
    if let Some(adapter) = &mut adapter {
        concern::replay_both(&mut drift, &config, adapter);
    }
    // The client is run only on captures that are on both sides.
    let has_run = adapter.take().is_some() && drift.compared > 0;
    concern::judge(&mut drift, sources.as_ref(), has_run);
    super::print(&render(&drift, args.report.format, args.changes.full))?;
    drift.troubles.iter().for_each(|trouble| super::complain(trouble));
    Ok(drift.exit_status().into())
}
