//! The user's client as a process: what it is told, what it answers, and how it went wrong.

use std::io;

use serde_json::Value;
use tokio::process::Command;

use crate::capture::{Exit, Side};
use crate::check::exchange;
use crate::check::view::View;
use crate::clients::{Action, Effects, Exchange, Features};
use crate::system::process::StderrTail;
use crate::system::process::piped::{Output, Piped};
use crate::text;

/// How much a program that takes one prompt may print.
const STDOUT_BYTES: usize = 64 << 20;

pub struct Program {
    child: Piped,
    /// A program that takes one prompt has none.
    exchange: Option<Box<dyn Exchange>>,
    /// Its latest answers, until they are taken.
    pub features: Option<Features>,
    pub view: Option<View>,
    /// What it printed, if it has no exchange.
    pub stdout: Vec<u8>,
    stderr: StderrTail,
    pub exit: Option<Exit>,
    /// It has been told to end, so nothing that it does now is a fault.
    is_closed: bool,
}

impl Program {
    pub fn start(command: &mut Command, exchange: Option<Box<dyn Exchange>>) -> io::Result<Self> {
        let mut child = Piped::start(command)?;
        // The CLI may outlive the client, and how it ends then belongs in the capture.
        child.spares_children = true;
        if exchange.is_none() {
            child.close_stdin();
        }
        let (stdout, stderr) = Default::default();
        Ok(Self { child, exchange, features: None, view: None, stdout, stderr, exit: None, is_closed: false })
    }

    pub fn tell(&mut self, action: &Action) {
        let mut effects = Effects::default();
        self.exchange.iter_mut().for_each(|exchange| exchange.tell(action, &mut effects));
        self.apply(effects);
        if *action == Action::Close {
            self.is_closed = true;
            self.child.close_stdin();
        }
    }

    fn apply(&mut self, Effects { lines, features, view }: Effects) {
        // Some line readers also split at U+0085 and U+2028.
        lines.iter().for_each(|line| self.child.send(format!("{}\n", text::printable(&line.to_string()))));
        (self.features, self.view) = (features.or(self.features.take()), view.or(self.view.take()));
    }

    /// Takes its next line or its exit, and loses nothing if it is cancelled. The error says what it did wrong.
    pub async fn listen(&mut self) -> Result<(), String> {
        if self.exit.is_some() {
            return std::future::pending().await;
        }
        match self.child.next().await.map_err(|error| format!("can't be read: {error}"))? {
            Output::Line(Side::Stderr, line) => self.stderr.push(&line),
            Output::Line(_, line) if self.exchange.is_none() => {
                self.stdout.extend(line);
                if self.stdout.len() > STDOUT_BYTES {
                    return Err(format!("printed more than {} MiB", STDOUT_BYTES >> 20));
                }
            }
            Output::Line(_, line) if self.is_closed || line.trim_ascii().is_empty() => {}
            Output::Line(_, line) => exchange::parsed(&line).and_then(|json| self.hear(json)).map_err(|why| {
                let line = crate::scrub::quoted(String::from_utf8_lossy(&line).trim_end(), 200);
                format!("wrote a line that conform can't use: {why}\nIt wrote: {line}")
            })?,
            Output::Exit(exit) => {
                let exit = self.exit.insert(exit);
                if self.exchange.is_some() && !self.is_closed {
                    return Err(format!("ended with {exit}"));
                }
            }
        }
        Ok(())
    }

    fn hear(&mut self, line: Value) -> Result<(), String> {
        let mut effects = Effects::default();
        self.exchange.as_mut().map_or(Ok(()), |exchange| exchange.hear(line, &mut effects))?;
        self.apply(effects);
        Ok(())
    }

    /// The fault as a sentence about the client, with the end of its stderr.
    pub fn blamed_for(&self, fault: &str) -> String {
        format!("the client {fault}\n{}", self.stderr)
    }

    pub fn kill(&mut self) {
        self.is_closed = true;
        self.child.kill();
    }
}
