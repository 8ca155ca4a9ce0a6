//! A client that starts the CLI itself: a driver, an ACP agent, or a program that takes one prompt.

use std::collections::VecDeque;
use std::io;

use serde_json::Value;
use tokio::process::Command;

use super::child::Child;
use super::{Action, Effects, Exchange, Features};
use crate::check::exchange;
use crate::check::look::Look;
use crate::check::rules::{Breach, excerpt};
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
    is_in_turn: bool,
    /// The screen of its latest view.
    screen: Option<String>,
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
        Ok(Self {
            child,
            exchange,
            features: None,
            view: None,
            breaches,
            stdout,
            told,
            is_closed: false,
            is_in_turn: false,
            screen: None,
        })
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
        self.screen = view.as_ref().map_or(self.screen.take(), |view| view.screen.clone());
        (self.features, self.view) = (features.or(self.features.take()), view.or(self.view.take()));
    }

    /// Whether the line is one that was meant for the program itself.
    pub fn was_told(&self, line: &Value) -> bool {
        self.told.contains(line)
    }

    pub fn overhear(&mut self, message: &Value) {
        self.exchange.iter_mut().for_each(|exchange| exchange.overhear(message));
    }

    pub fn follow_turn(&mut self, is_in_turn: bool) {
        if std::mem::replace(&mut self.is_in_turn, is_in_turn) != is_in_turn && !self.is_closed {
            let mut effects = Effects::default();
            self.exchange.iter_mut().for_each(|exchange| exchange.follow_turn(is_in_turn, &mut effects));
            self.apply(effects);
        }
    }

    pub fn can_type(&self, prompt: &str) -> bool {
        self.exchange.as_ref().is_none_or(|exchange| exchange.can_type(prompt))
    }

    /// The sentence about its fault, with whatever may show the cause.
    pub fn explained(&self, sentence: &str) -> String {
        let shown = |screen: &str| excerpt(&self.child.scrubbed(screen), &[]);
        match (self.exchange.as_ref().and_then(|exchange| exchange.screen()), &self.screen) {
            // A terminal app's stderr is on its screen.
            (Some((screen, advice)), _) if self.child.stderr.text().is_empty() => {
                format!("{}\nIts screen:\n{}\n{advice}", self.child.scrubbed(sentence), shown(screen)).trim_end().into()
            }
            (_, Some(screen)) => {
                format!("{}\nIts screen, at the last look:\n{}", self.child.with_stderr(sentence), shown(screen))
            }
            _ => self.child.with_stderr(sentence),
        }
    }

    /// The screen that a terminal app has left behind.
    pub fn last_words(&self) -> Option<&str> {
        self.child.exit.as_ref().and(self.exchange.as_ref()?.screen()).map(|(screen, _)| screen)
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

    pub fn printed(&self) -> Look {
        let view = View { screen: Some(text::uncoloured(&self.stdout)), ..View::default() };
        Look { view, stderr: Some(self.child.stderr.text()), is_midway: false }
    }

    pub fn kill(&mut self) {
        self.is_closed = true;
        self.child.kill();
    }
}
