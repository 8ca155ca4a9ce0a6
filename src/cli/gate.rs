//! `conform gate`

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::ensure;

use super::flags::{ClientFlags, ConfigFlag, LiveClientFlags, project_folder};
use super::report_flags::{ChangeFlags, ReportFlags};
use super::{progress, record, scenarios};
use crate::check::replay::Subject;
use crate::releases::runs::gate::{Baseline, GateRun, ScenarioRecorder};
use crate::report::gate::render;
use crate::run::Workspace;
use crate::text;

/// Record the scenarios with a release of the CLI, check them, and report their drift from the baseline
///
/// It plays the built-in scenarios and those in `scenarios`, and keeps the baseline in `captures`. Both folders are
/// beside conform.toml, or else in this folder. It needs no key. With your client or its sources, only what
/// concerns that client is breaking. The exit status is 0 if all is well, 1 for a failed scenario, a broken rule or a
/// breaking change, and 2 if conform could not do the job.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform gate --cli npm:2.1.358 --update
  conform gate --cli npm:latest --format github
  conform gate --cli npm:latest --driver 'node test/driver.mjs' --sources src
  conform gate --cli npm:latest compact 'interrupt-*' --adapter 'python3 adapter.py'")]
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
    live_client: LiveClientFlags,
    #[command(flatten)]
    client: ClientFlags,
    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.config.load()?;
    let project = project_folder(&config)?;
    let (scenarios, unselected) = scenarios::select(&args.filters, &project, &config)?;
    let client =
        if args.client.is_given() { None } else { args.live_client.find(&config, args.client.timeout.timeout)? };
    let kind = client.as_ref().map(|client| client.kind);
    let baseline = Baseline::read(project.join("captures"), kind, scenarios.iter().chain(&unselected));
    let outdated = baseline.outdated(&scenarios);
    ensure!(
        args.update || outdated == 0,
        "{} holds {} recorded with another version of the scripted API; run the gate with --update, on a release that \
         your client works with",
        text::path(&baseline.folder),
        text::counted(outdated, "capture")
    );
    ensure!(
        args.update || !baseline.captures(&scenarios).is_empty(),
        "{} holds no baseline for these scenarios that {} played; record one with --update, on a release that your \
         client works with",
        text::path(&baseline.folder),
        if client.is_some() { "your client" } else { "conform's own client" }
    );
    let (sources, history) = (args.changes.sources(&config)?, super::history::load(&project)?);
    let mut adapter = if client.is_none() { args.client.start(&config)? } else { None };
    let cli = record::resolve(&args.cli)?;
    let is_left_out = |name: &str| !args.filters.is_empty() && scenarios.iter().all(|it| it.name != name);
    let workspace = Workspace::sparing(&project, &cli.version.to_string(), is_left_out)?;
    let run = GateRun {
        scenarios: &scenarios,
        unselected: &unselected,
        recorder: &ScenarioRecorder::new(&cli, &config, client.as_ref())?,
        config: &config,
        baseline: &baseline,
        workspace: &workspace,
        sources: sources.as_ref(),
        history: &history,
        is_strict: args.report.strict,
        is_published: args.cli.to_str().is_some_and(|cli| cli.starts_with("npm:")),
        updates: args.update,
    };

    let bar = progress::counting(scenarios.len(), format!("Recording with CLI {}", cli.version));
    let attempts = run.record(|| bar.inc(1));
    bar.finish_and_clear();
    let mut gate = run.judge(attempts?, adapter.as_mut().map(|adapter| adapter as &mut dyn Subject));
    drop(adapter);
    gate.outcome.is_full = args.changes.full;
    if args.update {
        gate.adopt(baseline.update(&gate, &config)?);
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
