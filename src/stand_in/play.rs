//! Runs a player on this process's standard streams and the real clock.

use std::io::{self, BufRead, BufReader, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::capture::{Exit, Side};
use crate::stand_in::player::{Departure, Input, Output, Player};
use crate::system::platform::pipes::Standard;
use crate::system::platform::signals;

/// Less than a pipe holds, so that a client that reads slowly is seen to be reading.
const PIECE: usize = 32 << 10;

#[derive(Debug, thiserror::Error)]
pub enum PlayError {
    #[error("{0}")]
    Departed(Departure),
    #[error("waited {0} s for the client to read the CLI's output; `conform shim --timeout` sets how long")]
    Unread(f64),
    #[error("cannot connect to the client: {0}")]
    Connect(#[from] io::Error),
}

/// When the write that is under way began.
type Writing = Arc<Mutex<Option<Instant>>>;

/// Plays to the end. The caller must then end the process, since threads may still be blocked on its streams.
/// `watch` sees the player before each thing that it does.
pub fn play(player: Player, timeout: Duration, watch: impl FnMut(&Player) + Send + 'static) -> Result<Exit, PlayError> {
    let (writing, (ended, ending)) = (Writing::default(), mpsc::channel());
    let watched = writing.clone();
    // A write to a full pipe cannot be given a time limit, so this thread keeps it.
    thread::spawn(move || ended.send(converse(player, &writing, watch)));
    loop {
        let blocked = watched.lock().ok().and_then(|since| *since).map_or(Duration::ZERO, |since| since.elapsed());
        if blocked >= timeout {
            return Err(PlayError::Unread(timeout.as_secs_f64()));
        }
        match ending.recv_timeout(timeout - blocked) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("the player stopped").into()),
        }
    }
}

fn converse(mut player: Player, writing: &Writing, mut watch: impl FnMut(&Player)) -> Result<Exit, PlayError> {
    let started = Instant::now();
    let (inputs, inbox) = mpsc::channel();
    let signalled = inputs.clone();
    let awaited: Vec<_> = player.signals().filter(|name| signals::CATCHABLE.contains(name)).collect();
    signals::catch(&awaited, move |signal| drop(signalled.send(Input::Signal(signal.name.into()))))?;
    // `inputs` stays open here, so that waiting still takes its time after stdin has closed.
    read_lines(Standard::open(Side::Client)?, inputs.clone());
    let (mut stdout, mut stderr) = (Standard::open(Side::Cli)?, Standard::open(Side::Stderr)?);
    let mark = |since| writing.lock().map(|mut writing| *writing = since).is_ok();
    loop {
        let output = player.poll(started.elapsed()).map_err(PlayError::Departed)?;
        watch(&player);
        match output {
            Output::Exit(exit) => return Ok(exit),
            Output::Write(side, bytes) => {
                let stream = if side == Side::Stderr { &mut stderr } else { &mut stdout };
                // A client may close its end once it has seen enough.
                let _ = bytes.chunks(PIECE).try_for_each(|piece| {
                    mark(Some(Instant::now()));
                    stream.write_all(piece)
                });
                mark(None);
            }
            Output::WaitUntil(time) => {
                let first = inbox.recv_timeout(time.saturating_sub(started.elapsed()));
                first.into_iter().chain(inbox.try_iter()).for_each(|input| player.receive(input));
            }
        }
    }
}

fn read_lines(stdin: Standard, inputs: Sender<Input>) {
    thread::spawn(move || {
        let mut lines = BufReader::new(stdin).split(b'\n').map_while(Result::ok);
        lines.try_for_each(|line| inputs.send(Input::Line(line))).and_then(|()| inputs.send(Input::Eof))
    });
}
