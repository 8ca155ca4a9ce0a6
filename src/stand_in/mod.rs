//! The stand-in: what conform does when it is started as `claude`.

pub mod link;
mod play;
pub mod player;
pub mod proxy;
pub mod shim;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, ExitCode};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, bail};

use self::play::PlayError;
use self::player::{DEPARTED, Options, Player, Process, Standing};
use self::proxy::Destination;
use self::shim::{Settings, Shim};
use crate::capture::{Capture, Header};
use crate::system::platform::signals;
use crate::text;

/// Does the CLI's job, if this process is a shim.
pub fn main() -> Option<anyhow::Result<ExitCode>> {
    Shim::running().map(|shim| act(&shim, &env::args_os().skip(1).collect::<Vec<_>>()))
}

fn act(shim: &Shim, args: &[OsString]) -> anyhow::Result<ExitCode> {
    let command = proxy::header_of("claude".as_ref(), Command::new("claude").args(args));
    let asks_version = !command.is_session() && command.has_any(&["--version", "-v"]);
    match shim.settings()? {
        Settings::Record { folder, cli } => {
            let mut cli = Command::new(cli);
            cli.args(args);
            signals::end_as(&match command.is_session() {
                true => proxy::record(cli, command, Destination::in_folder(&folder)?)?,
                false => proxy::pass_through(cli)?,
            })
        }
        Settings::Test { address } => {
            let is_session = command.is_session();
            let exit = link::relay(address, command.argv, is_session);
            signals::end_as(&exit.context("the `conform test` that made this stand-in has ended")?)
        }
        Settings::Play { .. } if !command.is_session() && command.has_any(&["--help", "-h"]) => {
            say("This is conform, playing a capture in place of the CLI. See `conform shim --help`.")
        }
        Settings::Play { .. } if !command.is_session() && !asks_version => {
            let typed = text::clipped(&command.argv.join(" "), 100);
            bail!("this shim plays a session, and a capture does not say what `{typed}` prints")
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
    // Starts are told apart by their time, so that `--verify` lists them in order.
    let start = jiff::Timestamp::now().as_nanosecond() as u64;
    let departed = |reason: PlayError| {
        let _ = shim.note(&Standing { start, process: None, fault: Some(reason.to_string()) });
        Ok(stop(&reason))
    };
    let choice = match player::choose(&processes, &command, &shim.notes()) {
        Ok(choice) => choice,
        Err(departure) => return departed(PlayError::Departed(departure)),
    };
    if choice.matters_later(&processes) {
        shim.note(&choice)?;
    }
    let (timeout, notebook, index, mut noted) = (options.timeout, shim.clone(), choice.process, None);
    let watch = move |player: &Player| {
        let process = player.has_begun().then_some(index);
        let fault = process.and_then(|_| player.wrong_answer().or_else(|| player.unplayed()));
        let standing = Some(Standing { start, process, fault });
        if standing != noted {
            // A shim in a folder that can't be written still plays.
            let _ = notebook.note(&standing);
            noted = standing;
        }
    };
    let player = Player::new(processes.swap_remove(index), command, choice.session_id.as_deref(), options);
    match play::play(player, timeout, watch) {
        Ok(exit) => signals::end_as(&exit),
        Err(error @ PlayError::Connect(_)) => Err(error.into()),
        Err(departure) => departed(departure),
    }
}

/// The client may not be reading stderr either, and that must not keep the stand-in alive.
fn stop(reason: &PlayError) -> ExitCode {
    let (report, (told, telling)) = (format!("conform: error: {reason}\n"), mpsc::channel());
    thread::spawn(move || told.send(io::stderr().write_all(report.as_bytes())));
    let _ = telling.recv_timeout(Duration::from_secs(2));
    ExitCode::from(DEPARTED)
}
