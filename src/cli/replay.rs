//! `conform replay`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;

use super::flags::{ClientFlags, ConfigFlag, SnapshotFlags};
use super::progress;
use super::report_flags::ReportFlags;
use super::vary::VaryFlags;
use crate::capture;
use crate::check::replay::{Replay, Subject};
use crate::clients::varied_adapter::VariedAdapter;
use crate::report::{self, Format};

/// Check captures against the rules and their snapshots
///
/// The exit status is 0 if all is well or there are only warnings, 1 for errors or snapshot differences, and 2 if
/// conform could not do the job.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform replay captures
  conform replay 'logs/**/*.jsonl' --format junit > report.xml
  conform replay captures --adapter 'python3 adapter.py'
  conform replay captures --adapter 'python3 adapter.py' --vary 10")]
pub struct Args {
    /// Files, folders, globs, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    snapshots: SnapshotFlags,
    /// Show the rules and the known kinds that the captures never exercised
    #[arg(long)]
    coverage: bool,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    client: ClientFlags,
    #[command(flatten)]
    vary: VaryFlags,
    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.config.load()?;
    let (captures, not_found) = capture::find(&args.paths);
    let vary = args.vary.settings(false);
    let quotes_captures = args.report.format == Format::Html || vary.is_some();
    let snapshots = args.snapshots.mode();
    let replay = Replay {
        config: &config,
        snapshots,
        is_strict: args.report.strict,
        has_coverage: args.coverage,
        quotes_captures,
    };
    let adapter = if captures.is_empty() { None } else { args.client.start(&config)? };
    let run = |client: Option<&mut dyn Subject>| progress::reading(&captures, || replay.run(&captures, client));
    let mut outcome = match (adapter, vary) {
        (Some(mut adapter), Some(vary)) => {
            let mut outcome = run(Some(&mut adapter));
            if outcome.captures.iter().any(|checked| checked.view_checks > 0) {
                let mut target = VariedAdapter::new(adapter, &config, super::vary::rerun("replay"));
                super::vary::run(&vary, &config, &mut outcome, &mut target);
            }
            outcome
        }
        (None, Some(_)) if !captures.is_empty() => {
            bail!("--vary tries your own client; name its adapter with --adapter")
        }
        (Some(mut adapter), _) => run(Some(&mut adapter)),
        (None, _) => run(None),
    };
    outcome.troubles.splice(..0, not_found.iter().map(ToString::to_string));
    super::print(&report::render(&outcome, args.report.format))?;
    outcome.troubles.iter().for_each(|trouble| super::complain(trouble));
    Ok(outcome.exit_status().into())
}
