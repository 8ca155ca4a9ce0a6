//! `conform record -o FILE -- COMMAND…`

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::iter;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;

use crate::capture::Header;
use crate::live::platform::signals;
use crate::live::proxy::{self, Destination};
use crate::text;

/// Returns only if the command could not be started. Otherwise this process ends as the command did.
pub fn run(output: &Path, command: &[OsString]) -> anyhow::Result<ExitCode> {
    let (program, args) = command.split_first().context("name the CLI after `--`")?;
    signals::end_as(&proxy::record(program, args, header(program, args), Destination::file(output)?, warn)?)
}

pub fn header(program: &OsStr, args: &[OsString]) -> Header {
    let argv = iter::once(program).chain(args.iter().map(OsString::as_os_str));
    Header { argv: argv.map(|arg| arg.to_string_lossy().into_owned()).collect(), ..Header::default() }
}

/// Names conform, since the line lands among the CLI's own, and is one write, so that it stays whole there.
pub fn warn(message: &str) {
    let _ = std::io::stderr().write_all(format!("conform: warning: {}\n", text::one_line(message)).as_bytes());
}
