//! `conform record -o FILE -- COMMAND…`

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Context;

use crate::stand_in::proxy::{self, Destination};
use crate::system::platform::{children, signals};

/// Returns only if the command could not be started. Otherwise this process ends as the command did.
pub fn run(output: &Path, command: &[OsString]) -> anyhow::Result<ExitCode> {
    let (program, args) = command.split_first().context("name the CLI after `--`")?;
    let mut cli = Command::new(children::executable(program.into()));
    let header = proxy::header_of(program, cli.args(args));
    signals::end_as(&proxy::record(cli, header, Destination::file(output)?)?)
}
