//! `conform record`: captures from scenarios, or through the proxy.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{bail, ensure};

use super::{flags, scenarios};
use crate::check::config::Config;
use crate::check::replay::FailureKind;
use crate::releases::installer::{self, Cli};
use crate::report::terminal::{GREEN, RED, note};
use crate::run::workspace::capture_in;
use crate::run::{Backend, Recording, Runner};
use crate::scenario::{BUILT_IN, Scenario};
use crate::system::process;
use crate::text;

/// Record sessions with the real CLI, from scenarios or as a stand-in
///
/// A scenario is played against a scripted API on loopback, so it needs no key and no network. It runs real tools:
/// treat it as code. With -o, conform instead stands between its own stdin and stdout and COMMAND.
#[derive(clap::Args)]
#[command(
    override_usage = "conform record <SCENARIO>... --cli <CLI> --out <DIR> [--live]
       conform record -o <FILE> -- <COMMAND>...
       conform record --list [NAME]",
    after_help = "Examples:
  conform record compact-manual --cli npm:2.1.358 --out captures
  conform record -o session.jsonl -- claude -p hello --output-format stream-json --verbose"
)]
pub struct Args {
    /// Scenario files or folders, names of your own or of built-in scenarios, or globs of either; '*' is all
    #[arg(value_name = "SCENARIO", required_unless_present_any = ["list", "output", "command"])]
    scenarios: Vec<PathBuf>,
    /// The CLI: a path, npm:VERSION or npm:latest
    #[arg(long, help_heading = "From scenarios")]
    cli: Option<OsString>,
    /// The folder that gets NAME.jsonl for each scenario
    #[arg(long, value_name = "DIR", help_heading = "From scenarios")]
    out: Option<PathBuf>,
    /// Use your own environment and account in place of the scripted API. This can cost money
    #[arg(long, help_heading = "From scenarios")]
    live: bool,
    /// List the built-in scenarios and your own, or print the YAML of a built-in one
    #[arg(long, exclusive = true, value_name = "NAME", help_heading = "From scenarios")]
    list: Option<Option<String>>,
    /// The capture to write
    #[arg(short, long, value_name = "FILE", help_heading = "As a stand-in")]
    output: Option<PathBuf>,
    /// The CLI and its arguments
    #[arg(last = true, requires = "output", conflicts_with_all = ["scenarios", "cli", "out", "live"], help_heading = "As a stand-in")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let Some(output) = &args.output {
        ensure!(
            args.scenarios.is_empty() && args.cli.is_none() && args.out.is_none() && !args.live,
            "-o records a command, as in `-o FILE -- COMMAND`; to record scenarios, use --out DIR"
        );
        ensure!(!args.command.is_empty(), "-o needs the CLI's command after `--`");
        flags::refuse_quoted(&args.command)?;
        return super::proxy::run(output, &args.command);
    }
    if let Some(name) = &args.list {
        return name.as_deref().map_or_else(list, print_built_in);
    }
    let (Some(cli), Some(out)) = (&args.cli, &args.out) else {
        bail!("to record scenarios, give both --cli CLI and --out DIR")
    };
    // A mistake in the settings does not stop a recording.
    let config = Config::find(None, &std::env::current_dir()?).unwrap_or_else(|error| {
        let _ = write!(anstream::stderr(), "{}", note(&format!("recording without [cli], because of {error}")));
        Config::default()
    });
    let scenarios =
        with_project_flags(scenarios::load(&args.scenarios, &flags::nearest_project()?, &config)?, &config)?;
    let cli = resolve(cli)?;
    let backend = if args.live { Backend::Live } else { Backend::Scripted };
    let runner = Runner::own(&cli, &config, backend)?;
    let failures = process::side_by_side(&scenarios, |scenario| {
        let (recording, path) = runner.record(scenario, &capture_in(out, &scenario.name))?;
        super::print(&report(scenario, &recording, &path))?;
        anyhow::Ok(recording.failures.first().map(|failure| failure.kind))
    })?;
    let failed = failures.iter().flatten().count();
    let recorded = text::counted(failures.len() - failed, "scenario");
    let more = if failed > 0 { format!("; {failed} failed") } else { String::new() };
    super::print(&format!("Recorded {recorded} with CLI {}{more}.\n", cli.version))?;
    if args.live {
        super::print(
            "Expectations were not checked. A live capture can name your account: scrub it before sharing.\n",
        )?;
    }
    Ok(if failures.contains(&Some(FailureKind::Unreached)) { super::TROUBLE } else { u8::from(failed > 0) }.into())
}

/// Leaves out the scenarios that `[cli]` contradicts.
fn with_project_flags(scenarios: Vec<Scenario>, config: &Config) -> anyhow::Result<Vec<Scenario>> {
    let mut fitting = Vec::new();
    for scenario in scenarios {
        match scenario.with_flags(&config.cli) {
            Ok(scenario) => fitting.push(scenario),
            Err(reason) => {
                super::print(&format!(" skipped {}\n", text::one_line(&format!("{}, since {reason}", scenario.name))))?
            }
        }
    }
    ensure!(!fitting.is_empty(), "every scenario was skipped");
    Ok(fitting)
}

fn list() -> anyhow::Result<ExitCode> {
    let suite = scenarios::suite(&flags::nearest_project()?, &Config::default())?;
    let width = suite.iter().map(|it| it.name.len()).max().unwrap_or_default();
    for Scenario { name, spec, .. } in suite {
        super::print(&format!("{:width$}  {}\n", text::one_line(&name), text::one_line(spec.description.trim_end())))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print_built_in(name: &str) -> anyhow::Result<ExitCode> {
    let Some((_, yaml)) = BUILT_IN.iter().find(|(it, _)| *it == name) else {
        let closest = text::closest(name, BUILT_IN.iter().map(|(name, _)| *name));
        let advice = closest.map_or("--list alone names them".into(), |name| format!("did you mean `{name}`?"));
        bail!("there is no built-in scenario `{}`; {advice}", text::one_line(name))
    };
    super::print(yaml)?;
    Ok(ExitCode::SUCCESS)
}

/// Resolves `--cli`, and says on stderr when that takes an install.
pub(super) fn resolve(cli: &OsStr) -> anyhow::Result<Cli> {
    let announce = |version: &_| drop(writeln!(anstream::stderr(), "Installing CLI {version} with npm…"));
    Ok(installer::resolve(cli, announce)?)
}

fn report(scenario: &Scenario, recording: &Recording, path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = text::one_line(&path);
    if recording.failures.is_empty() {
        return format!("{GREEN}recorded{GREEN:#} {path} ({:.1} s)\n", recording.took.as_secs_f32());
    }
    let failures = recording.failures.iter().map(|failure| format!("  {}\n", scenario.describe(failure)));
    format!(
        "{RED}  failed{RED:#} {}\n{}  What was recorded is in {path}\n",
        text::one_line(&scenario.name),
        text::printable(&failures.collect::<String>()),
    )
}
