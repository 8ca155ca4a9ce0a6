//! `conform api`: a scenario's replies for the user's own client.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use super::{flags, scenarios};
use crate::run::serve::serve;
use crate::system::platform::signals;
use crate::text;

/// Run your own client against a scenario's scripted API, with no key and no network
///
/// COMMAND starts in this folder with a cleared environment: PATH, what toolchains need, a temporary home, the scenario's `env`, a dummy
/// key and the scripted API's address. The scenario's steps, files and expectations play no part. The exit status is
/// COMMAND's.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform api text -- python3 my_client.py
  conform api my-replies.yaml -- env DEBUG=1 npm test")]
pub struct Args {
    /// A scenario's file, or the name of one of yours or of a built-in one
    scenario: PathBuf,
    /// The program to run, and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let scenario = scenarios::find(&args.scenario, &flags::nearest_project()?)?;
    flags::refuse_quoted(&args.command)?;
    let (program, rest) = args.command.split_first().context("name a command after `--`")?;
    let name = text::one_line(&program.to_string_lossy()).into_owned();
    let path = which::which(program).ok().with_context(|| format!("there is no program `{name}`; check its path"))?;
    let mut command = tokio::process::Command::new(path);
    command.args(rest);
    let served = serve(&scenario.spec, command).with_context(|| format!("can't run `{name}`"))?;
    if let Some(shortage) = served.shortage {
        let _ = writeln!(anstream::stderr(), "conform: {}: {shortage}", scenario.origin);
    }
    signals::end_as(&signals::exit_of(served.status))
}
