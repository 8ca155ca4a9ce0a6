//! `conform gate`

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::ensure;

use super::flags::{ClientFlags, ConfigFlag, project_folder};
use super::report_flags::{ChangeFlags, ReportFlags};
use super::{progress, record, scenarios};
use crate::check::replay::Subject;
use crate::live::gate::{self, Plan, Workspace};
use crate::report::gate::render;
use crate::text;

/// Record the scenarios with a release of the CLI, check them, and report their drift from the baseline
///
/// It works on the folders `scenarios` and `captures` beside conform.toml, or else in this folder, and takes the
/// built-in scenarios if there is no folder of them. It needs no key. The exit status is 0 if all is well, 1 for a
/// failed scenario, a broken rule or a breaking change, and 2 if conform could not do the job.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform gate --cli npm:2.1.358 --update
  conform gate --cli npm:latest --format github
  conform gate --cli npm:latest compact 'interrupt-*' --client 'python3 adapter.py'")]
pub struct Args {
    /// Only the scenarios whose name holds this text, or matches this glob; or a scenario's file
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The CLI: a path, npm:VERSION or npm:latest
    #[arg(long)]
    cli: OsString,
    /// Make the recordings that changed the new baseline, and write snapshots. One that failed is left out
    #[arg(long)]
    update: bool,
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
    let config = args.config.load()?;
    let project = project_folder(&config)?;
    let (mut scenarios, unselected) = scenarios::select(&args.filters, &project)?;
    let baseline = project.join("captures");
    ensure!(
        args.update || !gate::baseline_of(&scenarios, &baseline).is_empty(),
        "{} holds no baseline for these scenarios; record one with --update, on a release that your client works with",
        text::path(&baseline)
    );
    if !args.update {
        gate::match_api_versions(&mut scenarios, &baseline);
    }
    let sources = args.changes.sources(&config)?;
    let mut adapter = args.client.start(&config)?;
    let cli = record::resolve(&args.cli)?;
    let is_left_out = |name: &str| !args.filters.is_empty() && scenarios.iter().all(|it| it.name != name);
    let workspace = Workspace::sparing(&project, &cli.version.to_string(), is_left_out)?;
    let plan = Plan {
        scenarios: &scenarios,
        unselected: &unselected,
        cli: &cli,
        config: &config,
        baseline: &baseline,
        workspace: &workspace,
        sources: sources.as_ref(),
        is_strict: args.report.strict,
    };

    let bar = progress::counting(scenarios.len(), format!("Recording with CLI {}", cli.version));
    let recorded = plan.record(|| bar.inc(1));
    bar.finish_and_clear();
    let mut gate = plan.judge(&recorded?, adapter.as_mut().map(|adapter| adapter as &mut dyn Subject));
    drop(adapter);
    if args.update {
        gate.adopt(gate::update_baseline(&gate, &config)?);
    }
    if !args.filters.is_empty() {
        // They may be for the other scenarios.
        gate.drift.unused_acceptances.clear();
    }
    super::print(&render(&gate, args.report.format, args.changes.full))?;
    gate.troubles().iter().for_each(|trouble| super::complain(trouble));
    workspace.finish(&gate.kept())?;
    Ok(gate.exit_status().into())
}
