//! The main program of a shim: what conform does when it is started as `claude`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, ExitCode};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use anyhow::Context;

use super::platform::signals;
use super::play::{self, Stop};
use super::proxy::{self, Destination};
use super::shim::{Settings, Shim};
use crate::capture::{Capture, Header};
use crate::script::player::{self, Options, Player, Process};
use crate::text;

/// The status of a shim whose client left the recording. Neither the CLI nor conform has another use for it.
const DEPARTED: u8 = 3;

/// Does the CLI's job, if this process is a shim.
pub fn main() -> Option<anyhow::Result<ExitCode>> {
    Shim::running().map(|shim| act(&shim, &env::args_os().skip(1).collect::<Vec<_>>()))
}

fn act(shim: &Shim, args: &[OsString]) -> anyhow::Result<ExitCode> {
    let command = proxy::header_of("claude".as_ref(), Command::new("claude").args(args));
    // In a session's command line, such a word is some flag's value or the prompt.
    let asks = |flags| command.has_any(flags) && !command.has_any(&["--output-format", "--print", "-p"]);
    let (asks_version, asks_help) = (asks(&["--version", "-v"]), asks(&["--help", "-h"]));
    match shim.settings()? {
        Settings::Record { folder, cli } => {
            let mut cli = Command::new(cli);
            cli.args(args);
            signals::end_as(&match asks_version || asks_help {
                true => proxy::pass_through(cli)?,
                false => proxy::record(cli, command, Destination::in_folder(&folder)?)?,
            })
        }
        Settings::Play { .. } if asks_help => {
            say("This is conform, playing a capture in place of the CLI. See `conform shim --help`.")
        }
        Settings::Play { captures, options } => {
            let processes = player::load(&captures.iter().map(|path| Capture::at(path)).collect::<Vec<_>>())?;
            if !asks_version {
                return play(shim, processes, command, options);
            }
            let version = processes.into_iter().find_map(|process| process.version);
            let version =
                version.context("the capture does not name the CLI's release; play one that has an `init` line")?;
            say(&format!("{} (Claude Code)", text::one_line(&version)))
        }
    }
}

fn say(line: &str) -> anyhow::Result<ExitCode> {
    // A client that does not read the answer has no use for an error either.
    let _ = writeln!(io::stdout(), "{line}");
    Ok(ExitCode::SUCCESS)
}

fn play(shim: &Shim, mut processes: Vec<Process>, command: Header, options: Options) -> anyhow::Result<ExitCode> {
    let choice = match player::choose(&processes, &command, &shim.choices()) {
        Ok(choice) => choice,
        Err(departure) => return Ok(stop(&Stop::Departed(departure))),
    };
    if choice.matters_later(&processes) {
        shim.note(&choice)?;
    }
    let timeout = options.timeout;
    let player = Player::new(processes.swap_remove(choice.process), command, choice.session_id.as_deref(), options);
    match play::play(player, timeout) {
        Ok(exit) => signals::end_as(&exit),
        Err(error @ Stop::Connect(_)) => Err(error.into()),
        Err(departure) => Ok(stop(&departure)),
    }
}

/// The client may not be reading stderr either, and that must not keep the shim alive.
fn stop(reason: &Stop) -> ExitCode {
    let (report, (told, telling)) = (format!("conform: error: {reason}\n"), mpsc::channel());
    thread::spawn(move || told.send(io::stderr().write_all(report.as_bytes())));
    let _ = telling.recv_timeout(Duration::from_secs(2));
    ExitCode::from(DEPARTED)
}
