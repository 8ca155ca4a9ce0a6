//! What a recording says of how the CLI was started.

use std::ffi::OsStr;
use std::process::Command;

use crate::capture::Header;

/// `name` stands for the program.
pub fn header_of(name: &OsStr, cli: &Command) -> Header {
    let argv = [name].into_iter().chain(cli.get_args());
    Header { argv: argv.map(|arg| arg.to_string_lossy().into_owned()).collect(), ..Header::default() }
}
