//! A child process that is written to and read from a line at a time.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::Family;
use crate::capture::{Exit, Side};
use crate::system::platform::signals;

pub enum Output {
    /// With its newline, if it had one. The side of stdout is `Cli`.
    Line(Side, Vec<u8>),
    /// Comes after the last line.
    Exit(Exit),
}

pub struct Piped {
    family: Family,
    /// A task does the writing, so that a child that doesn't read can't block a step.
    stdin: Option<mpsc::UnboundedSender<Vec<u8>>>,
    lines: mpsc::Receiver<Output>,
    /// With the time until which its pipes are still read.
    exit: Option<(Exit, Instant)>,
    was_killed: bool,
    /// Whether what the process started may go on after its exit, until this is dropped.
    pub spares_children: bool,
}

impl Piped {
    /// A line longer than `piece_bytes` comes in pieces.
    pub fn start(command: &mut Command, piece_bytes: usize) -> io::Result<Self> {
        let mut family = Family::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let child = &mut family.child;
        let (Some(mut pipe), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (stdin, mut queued) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(line) = queued.recv().await
                && pipe.write_all(&line).await.is_ok()
            {}
        });
        let (sender, lines) = mpsc::channel(256);
        tokio::spawn(read_lines(stdout, Side::Cli, piece_bytes, sender.clone()));
        tokio::spawn(read_lines(stderr, Side::Stderr, piece_bytes, sender));
        Ok(Self { family, stdin: Some(stdin), lines, exit: None, was_killed: false, spares_children: false })
    }

    pub fn send(&self, line: Vec<u8>) {
        if let Some(stdin) = &self.stdin {
            // If the child is gone, the next wait says so.
            let _ = stdin.send(line);
        }
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// Nothing once it has been waited for.
    pub fn id(&self) -> Option<u32> {
        self.family.child.id()
    }

    pub fn signal(&mut self, name: &str) {
        match self.id() {
            Some(id) if name != "SIGKILL" => signals::send(id, name),
            _ => self.kill(),
        }
    }

    pub fn kill(&mut self) {
        self.was_killed |= matches!(self.family.child.try_wait(), Ok(None));
        self.family.kill();
    }

    /// Loses nothing if it is cancelled.
    pub async fn next(&mut self) -> io::Result<Output> {
        loop {
            if let Some((exit, end)) = &self.exit {
                // A process that escaped the family could keep the pipes open for ever.
                let line = tokio::time::timeout_at(*end, self.lines.recv()).await;
                return Ok(line.ok().flatten().unwrap_or_else(|| Output::Exit(exit.clone())));
            }
            tokio::select! {
                Some(line) = self.lines.recv() => return Ok(line),
                status = self.family.child.wait() => {
                    // On Windows a killed process has a status, and its capture would differ from one made on Unix.
                    let exit = if self.was_killed { Exit::Signal("SIGKILL".into()) } else { signals::exit_of(status?) };
                    self.exit = Some((exit, Instant::now() + Duration::from_secs(5)));
                    if !self.spares_children {
                        self.family.kill();
                    }
                }
            }
        }
    }
}

async fn read_lines(pipe: impl AsyncRead + Unpin, side: Side, piece_bytes: usize, lines: mpsc::Sender<Output>) {
    let mut pipe = BufReader::new(pipe);
    loop {
        let mut line = Vec::new();
        let read = (&mut pipe).take(piece_bytes as u64).read_until(b'\n', &mut line).await;
        if line.is_empty() || lines.send(Output::Line(side, line)).await.is_err() || read.is_err() {
            return;
        }
    }
}
