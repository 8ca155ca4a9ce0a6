//! `conform test`

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Context;

use super::flags::{ConfigFlag, LiveClientFlags, SnapshotFlags, TimeoutFlag, project_folder};
use super::report_flags::ReportFlags;
use super::vary::{self, VaryFlags};
use super::{record, scenarios};
use crate::capture::Capture;
use crate::check::replay::{Checked, Replay};
use crate::report::terminal::{GREEN, RED};
use crate::run::Workspace;
use crate::run::{Playback, Runner, Suite};
use crate::scenario::Scenario;
use crate::{report, text};

/// Run your own client against the real CLI, and judge the wire and what it shows
///
/// Your client starts the path in CONFORM_CLI, which is also first on PATH as `claude`, with its own flags. conform
/// plays the API and the person, so it needs no key. A scenario that can't happen with your client is skipped. The
/// exit status is 0 if all is well, 1 for a broken rule or a failed scenario, and 2 if nothing could be judged.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform test --cli npm:2.1.358 --run 'python3 ask.py \"$CONFORM_PROMPT\"'
  conform test --cli npm:2.1.358 --acp 'node dist/agent.js'
  conform test --cli npm:latest --driver 'node test/driver.mjs' permission 'interrupt-*'")]
pub struct Args {
    /// Only the scenarios whose name holds this text, or matches this glob; or a scenario's file; or a capture that
    /// --vary saved, to play it again
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The CLI: a path, npm:VERSION or npm:latest
    #[arg(long)]
    cli: OsString,
    #[command(flatten)]
    client: LiveClientFlags,
    #[command(flatten)]
    timeout: TimeoutFlag,
    /// Play only the Kth of N equal shares of the scenarios, for a matrix in CI
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,

    /// List each scenario that was skipped and each rule that was not checked, with the reason
    #[arg(long)]
    full: bool,

    #[command(flatten)]
    snapshots: SnapshotFlags,
    #[command(flatten)]
    vary: VaryFlags,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    config: ConfigFlag,
}

fn shard(typed: &str) -> Result<(usize, usize), &'static str> {
    let numbers = typed.split_once('/').and_then(|(share, shares)| share.parse().ok().zip(shares.parse().ok()));
    numbers.filter(|(share, shares)| (1..=*shares).contains(share)).ok_or("give K/N with K from 1 to N, such as 2/4")
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.config.load()?;
    let client = args.client.find(&config, args.timeout.timeout)?.context(
        "name your client with --run, --acp or --driver, a terminal app with --terminal, or either with that key \
         under [client] in conform.toml. An adapter is for `conform replay`",
    )?;
    let project = project_folder(&config)?;
    let is_whole = args.filters.is_empty();
    let (saved, filters): (Vec<_>, Vec<_>) = args.filters.into_iter().partition(|it| it.ends_with(".jsonl"));
    let saved: Vec<_> = saved.iter().map(|path| Capture::at(path.as_ref())).collect();
    let has_scenarios = saved.is_empty() || !filters.is_empty();
    let mut scenarios = if has_scenarios { scenarios::select(&filters, &project, &config)?.0 } else { Vec::new() };
    if let Some((share, shares)) = args.shard {
        scenarios = scenarios.into_iter().skip(share - 1).step_by(shares).collect();
    }
    let cli = record::resolve(&args.cli)?;
    let runner = Runner::new(&client, &cli, &config)?;
    let is_left_out = |name: &str| scenarios.iter().all(|it| it.name != name);
    let workspace = Workspace::sparing(&project, "test", is_left_out)?;
    let replay = Replay { snapshots: args.snapshots.mode(), is_strict: args.report.strict, ..Replay::new(&config) };

    let (verdicts, count) = (replay.empty_outcome(None), AtomicUsize::new(0));
    let progress = |scenario: &Scenario, checked: Option<&Checked>| {
        let verdict = match checked.map(|checked| verdicts.fails(checked)) {
            Some(true) => format!("{RED}failed{RED:#} "),
            Some(false) => format!("{GREEN}ok{GREEN:#}     "),
            None => "skipped".into(),
        };
        let (count, total) = (count.fetch_add(1, Ordering::Relaxed) + 1, scenarios.len().to_string());
        let line = format!("[{count:0$}/{total}] {verdict} {1}\n", total.len(), text::one_line(&scenario.name));
        let _ = anstream::stderr().write_all(line.as_bytes());
    };
    let mut outcome = runner.test(
        &Suite {
            scenarios: &scenarios,
            captures: &saved,
            replay,
            workspace: &workspace,
            baseline: &project.join("captures"),
        },
        progress,
    )?;
    outcome.is_full = args.full;
    if let Some(vary) = args.vary.settings(is_whole).filter(|_| outcome.troubles.is_empty()) {
        vary::run(&vary, &config, &mut outcome, &mut Playback { runner: &runner, rerun: vary::rerun("test") });
    }
    super::print(&report::render(&outcome, args.report.format))?;
    outcome.troubles.iter().for_each(|trouble| super::complain(trouble));
    Ok(outcome.exit_status().into())
}
