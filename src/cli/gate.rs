//! `conform gate`

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use globset::Glob;

use super::flags::{ClientFlags, ConfigFlag, project_folder};
use super::{progress, record};
use crate::live::gate::{self, Plan, Workspace};
use crate::replay::Subject;
use crate::report::gate::{Format, render};
use crate::scenario::{BUILT_IN, Scenario};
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
    /// Only the scenarios whose name holds this text, or matches this glob
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The CLI: a path, npm:VERSION or npm:latest
    #[arg(long)]
    cli: OsString,
    /// Make the recordings that changed the new baseline, and write snapshots. One that failed is left out
    #[arg(long)]
    update: bool,
    /// Fail on warnings and additions too
    #[arg(long)]
    strict: bool,
    /// Show every change with its example or diff, however many there are
    #[arg(long)]
    full: bool,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    client: ClientFlags,
    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.config.load()?;
    let project = project_folder(&config)?;
    let scenarios = chosen(suite(&project)?, &args.filters)?;
    let baseline = project.join("captures");
    ensure!(
        args.update || !gate::baseline_of(&scenarios, &baseline).is_empty(),
        "{} holds no baseline for these scenarios; record one with --update, on a release that your client works with",
        baseline.display()
    );
    let mut adapter = args.client.start()?;
    let cli = record::resolve(&args.cli)?;
    let workspace = Workspace::new(&project, &cli.version.to_string())?;
    let (updates, is_strict) = (args.update, args.strict);
    let plan = Plan {
        scenarios: &scenarios,
        cli: &cli,
        config: &config,
        baseline: &baseline,
        workspace: &workspace,
        updates,
        is_strict,
    };

    let bar = progress::counting(scenarios.len(), format!("Recording with CLI {}", cli.version));
    let recorded = plan.record(|| bar.inc(1));
    bar.finish_and_clear();
    let mut gate = plan.judge(&recorded?, adapter.as_mut().map(|adapter| adapter as &mut dyn Subject))?;
    drop(adapter);
    if !args.filters.is_empty() {
        // They may be for the other scenarios.
        gate.drift.unused_acceptances.clear();
    }
    super::print(&render(&gate, args.format, args.full))?;
    gate.troubles().iter().for_each(|trouble| super::complain(trouble));
    workspace.finish(&gate.kept)?;
    Ok(gate.exit_status().into())
}

fn suite(project: &Path) -> anyhow::Result<Vec<Scenario>> {
    let folder = project.join("scenarios");
    if folder.is_dir() {
        return record::load(&[folder]);
    }
    Ok(BUILT_IN.iter().map(|(name, yaml)| Scenario::built_in(name, yaml)).collect::<Result<_, _>>()?)
}

fn chosen(mut scenarios: Vec<Scenario>, filters: &[String]) -> anyhow::Result<Vec<Scenario>> {
    let mut wanted = Vec::new();
    for filter in filters {
        let (glob, names) = (Glob::new(filter)?.compile_matcher(), scenarios.iter().map(|it| it.name.as_str()));
        let before = wanted.len();
        wanted.extend(names.clone().filter(|name| name.contains(filter) || glob.is_match(name)).map(str::to_owned));
        if wanted.len() == before {
            let advice = text::closest(filter, names)
                .map_or("give a part of a name, or a glob".into(), |name| format!("did you mean `{name}`?"));
            bail!("no scenario matches `{}`; {advice}", text::one_line(filter));
        }
    }
    scenarios.retain(|scenario| filters.is_empty() || wanted.contains(&scenario.name));
    Ok(scenarios)
}
