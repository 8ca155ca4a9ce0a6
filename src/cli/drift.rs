//! `conform drift`

use std::path::PathBuf;
use std::process::ExitCode;

use super::flags::ConfigFlag;
use super::progress;
use super::report_flags::{ChangeFlags, ReportFlags};
use crate::compare::drift;
use crate::report::drift::render;

/// Compare two captures, or two folders of them
///
/// It compares the kinds, fields and types of all messages and, for captures of the same name, the transcript,
/// findings, causal order and exit status. The exit status is 0 if nothing changed or things were only added, 1 for
/// a breaking change, and 2 if conform could not do the job.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform drift captures new-captures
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
    let drift = progress::reading(&captures, || drift::compare(&old, &new, &config, args.report.strict));
    super::print(&render(&drift, args.report.format, args.changes.full))?;
    drift.troubles.iter().for_each(|trouble| super::complain(trouble));
    Ok(drift.exit_status().into())
}
