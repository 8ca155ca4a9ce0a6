//! A client that starts the CLI itself: a driver, an ACP agent, or a program that takes one prompt.

use std::collections::VecDeque;
use std::io;

use serde_json::Value;
use tokio::process::Command;

use super::child::Child;
use super::{Action, Effects, Exchange, Features};
use crate::check::exchange;
use crate::check::look::Observation;
use crate::check::rules::Breach;
use crate::check::view::View;
use crate::{scrub, text};

/// How much a program that takes one prompt may print, and how long another's line may be.
const STDOUT_BYTES: usize = 64 << 20;
/// How many of the lines that it was last told are kept.
const RECENT_LINES: usize = 8;

pub struct Program {
    pub child: Child,
    /// A program that takes one prompt has none.
    exchange: Option<Box<dyn Exchange>>,
    /// Its latest answers, until they are taken.
    pub features: Option<Features>,
    pub view: Option<View>,
    pub breaches: Vec<Breach>,
    /// What it printed, if it has no exchange.
    stdout: Vec<u8>,
    told: VecDeque<Value>,
    /// It has been told to end, so nothing that it does now is a fault.
    is_closed: bool,
}

impl Program {
    pub fn start(
        command: &mut Command,
        mut exchange: Option<Box<dyn Exchange>>,
        scrubbing: scrub::Options,
    ) -> io::Result<Self> {
        let mut child = Child::start(command, STDOUT_BYTES, scrubbing)?;
        let env = command.as_std().get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
        match &mut exchange {
            Some(exchange) => exchange.inherit(env.collect()),
            None => child.close_stdin(),
        }
        let (breaches, stdout, told) = Default::default();
        Ok(Self { child, exchange, features: None, view: None, breaches, stdout, told, is_closed: false })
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

    pub fn review(&mut self, has_history: bool) {
        let mut effects = Effects::default();
        self.exchange.iter_mut().for_each(|exchange| exchange.review(has_history, &mut effects));
        self.apply(effects);
    }

    fn apply(&mut self, Effects { lines, features, view, breaches }: Effects) {
        self.breaches.extend(breaches);
        for line in lines {
            self.child.queue(&line);
            self.child.flush();
            self.told.truncate(RECENT_LINES);
            self.told.push_front(line);
        }
        (self.features, self.view) = (features.or(self.features.take()), view.or(self.view.take()));
    }

    /// Whether the line is one that was meant for the program itself.
    pub fn was_told(&self, line: &Value) -> bool {
        self.told.contains(line)
    }

    pub fn overhear(&mut self, message: &Value) {
        self.exchange.iter_mut().for_each(|exchange| exchange.overhear(message));
    }

    /// Whether it says itself that it handles this slash command.
    pub fn keeps_command(&self, prompt: &str) -> bool {
        self.exchange.as_ref().is_some_and(|exchange| exchange.keeps_command(prompt))
    }

    pub fn offers(&self, action: &Action) -> bool {
        self.exchange.as_ref().is_some_and(|exchange| exchange.offers(action))
    }

    /// Takes its next line or its exit, and loses nothing if it is cancelled. The error says what it did wrong.
    pub async fn listen(&mut self) -> Result<(), String> {
        if self.child.exit.is_some() {
            return std::future::pending().await;
        }
        let mut effects = Effects::default();
        let line = tokio::select! {
            line = self.child.next_line() => line?,
            Some(line) = async { self.exchange.as_mut()?.later()?.recv().await } => {
                self.apply(Effects { lines: vec![line], ..effects });
                return Ok(());
            }
        };
        match (line, &mut self.exchange, &self.child.exit) {
            (Some(line), None, _) => self.stdout.extend(line),
            _ if self.is_closed => {}
            (Some(line), Some(exchange), _) if !line.trim_ascii().is_empty() => {
                let heard = exchange::parsed(&line).and_then(|json| exchange.hear(json, &mut effects));
                heard
                    .map_err(|why| self.child.quoted(&format!("wrote a line that conform can't use: {why}"), &line))?;
            }
            (None, Some(_), Some(exit)) => return Err(format!("ended with {exit}")),
            _ => {}
        }
        self.apply(effects);
        if self.stdout.len() > STDOUT_BYTES {
            Err(format!("printed more than {} MiB", STDOUT_BYTES >> 20))
        } else {
            Ok(())
        }
    }

    pub fn printed(&self) -> Observation {
        Observation::Printed { stdout: text::uncoloured(&self.stdout), stderr: self.child.stderr.text() }
    }

    pub fn kill(&mut self) {
        self.is_closed = true;
        self.child.kill();
    }
}
