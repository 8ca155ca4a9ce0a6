//! The CLI's end of one process's wire: the real one, or the player of a capture.

use std::io;
use std::time::Instant;

use crate::capture::{Exit, Side};
use crate::stand_in::player::{self, DEPARTED, Input, Player};
use crate::system::process::piped::{Output, Piped};

pub enum CliEnd {
    Real(Box<Piped>),
    Played {
        player: Box<Player>,
        started: Instant,
        ending: Option<Exit>,
    },
    /// The real one has ended so, and seems to the client to run on.
    Lingering {
        exit: Exit,
        is_over: bool,
    },
}

impl CliEnd {
    pub fn process_id(&self) -> Option<u32> {
        if let Self::Real(cli) = self { cli.id() } else { None }
    }

    pub fn take(&mut self, input: Input) {
        match (self, input) {
            (Self::Real(cli), Input::Line(line)) => cli.send(line),
            (Self::Real(cli), Input::Eof) => cli.close_stdin(),
            (Self::Real(cli), Input::Signal(name)) => cli.signal(&name),
            (Self::Played { player, ending, .. }, Input::Signal(name))
                if name == "SIGKILL" || player.signals().all(|awaited| awaited != name) =>
            {
                *ending = Some(Exit::Signal(name));
            }
            (Self::Played { player, .. }, input) => player.receive(input),
            (Self::Lingering { exit, is_over }, Input::Signal(name)) if name == "SIGKILL" => {
                (*exit, *is_over) = (Exit::Signal(name), true);
            }
            (Self::Lingering { .. }, _) => {}
        }
    }

    /// Loses nothing if it is cancelled.
    pub async fn next(&mut self) -> io::Result<Output> {
        let (player, started, ending) = match self {
            Self::Real(cli) => return cli.next().await,
            Self::Lingering { exit, is_over: true } => return Ok(Output::Exit(exit.clone())),
            Self::Lingering { .. } => return std::future::pending().await,
            Self::Played { player, started, ending } => (player, *started, ending),
        };
        loop {
            if let Some(exit) = ending {
                return Ok(Output::Exit(exit.clone()));
            }
            match player.poll(started.elapsed()) {
                Ok(player::Output::Write(side, bytes)) => return Ok(Output::Line(side, bytes)),
                Ok(player::Output::Exit(exit)) => *ending = Some(exit),
                Ok(player::Output::WaitUntil(time)) => tokio::time::sleep(time.saturating_sub(started.elapsed())).await,
                Err(departure) => {
                    *ending = Some(Exit::Code(DEPARTED.into()));
                    return Ok(Output::Line(Side::Stderr, format!("conform: error: {departure}\n").into()));
                }
            }
        }
    }
}
