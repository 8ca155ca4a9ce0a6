//! A terminal app. A second conform process holds its terminal, and is to the runner what a driver is.

mod app;
mod emulator;
mod keyboard;

use std::process::ExitCode;
use std::{env, io};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Action, Effects, Exchange, Features};
use crate::check::config::ClientTable;
use crate::check::config::keys::{Keys, KeysTable, Pattern};
use crate::check::exchange::{self, Ability};
use crate::check::rules::{Lacks, Profile, Shows};
use crate::check::view::{State, View};

const ARGUMENT: &str = "--conform-terminal";

const UNREADY: &str = "Its screen never matched `ready` under [client.keys], so nothing was typed.";
const UNTAKEN: &str = "conform typed the prompt and pressed Enter. If the app first wants a login, a choice or a \
    setting, settle that in its command: it starts with an empty home folder. If it was not ready yet, or sends with \
    another key, give `ready` or `send` under [client.keys].";

/// Starts the process that holds the terminal.
pub fn command() -> io::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(ARGUMENT);
    Ok(command)
}

/// Holds a terminal, if this process was started for that.
pub fn main() -> Option<anyhow::Result<ExitCode>> {
    env::args_os().nth(1).is_some_and(|first| first == ARGUMENT).then(keyboard::main)
}

#[derive(Serialize, Deserialize)]
struct Setup {
    command: String,
    ready: Option<Pattern>,
    send: Vec<String>,
}

#[derive(Serialize, Deserialize)]
enum Order {
    Start(Setup),
    Type {
        text: String,
        is_in_turn: bool,
    },
    /// The prompt has reached the CLI.
    Arrived,
    TurnEnded,
    Press(Vec<String>),
    Look,
}

#[derive(Default, Serialize, Deserialize)]
struct News {
    visible: String,
    /// With the scrollback, as the answer to `Look`.
    whole: Option<String>,
    takes_pastes: bool,
}

pub struct Terminal {
    command: String,
    keys: KeysTable,
    shows: Vec<Shows>,
    last: News,
    /// The app has been looked at, which it is only once it is ready.
    is_ready: bool,
    has_taken_prompt: bool,
    is_in_turn: bool,
}

impl Terminal {
    pub fn new(command: &str, client: &ClientTable) -> Self {
        let (keys, shows) = (client.keys.clone(), client.shows.clone());
        let (last, is_ready, has_taken_prompt, is_in_turn) = Default::default();
        Self { command: command.into(), keys, shows, last, is_ready, has_taken_prompt, is_in_turn }
    }

    fn features(&self) -> Features {
        let KeysTable { stop, allow, ready, busy, .. } = &self.keys;
        let state = (ready.is_some() || busy.is_some()).then_some(Shows::State);
        let shows = [Shows::Screen].into_iter().chain(self.shows.iter().copied()).chain(state);
        let mut profile = Profile::new(shows.collect(), vec![Lacks::Choices]);
        // An input box may stay while a turn runs.
        profile.unchecked_rules = if busy.is_some() { &[] } else { &["state-shown"] };
        let keyed = [stop.as_ref().map(|_| Ability::Interrupt), allow.as_ref().map(|_| Ability::Answer)];
        let abilities = keyed.into_iter().flatten().chain([Ability::Converse, Ability::Queue]).collect();
        Features { profile, abilities, ..Features::default() }
    }

    fn state(&self) -> State {
        let matches = |pattern: &Option<Pattern>| pattern.as_ref().map(|it| it.matches(&self.last.visible));
        let is_busy = matches(&self.keys.busy).or(matches(&self.keys.ready).map(|is_ready| !is_ready));
        if is_busy == Some(true) { State::Streaming } else { State::Ready }
    }
}

impl Exchange for Terminal {
    fn tell(&mut self, action: &Action, effects: &mut Effects) {
        let sent = |keys: &Option<Keys>| keys.clone().map(|keys| keys.0);
        let order = match action {
            Action::Hello { .. } => {
                effects.features = Some(self.features());
                None
            }
            Action::Open { .. } => Some(Order::Start(Setup {
                command: self.command.clone(),
                ready: self.keys.ready.clone(),
                send: sent(&self.keys.send).unwrap_or_else(|| vec!["\r".into()]),
            })),
            Action::Prompt { text, .. } => Some(Order::Type { text: text.clone(), is_in_turn: self.is_in_turn }),
            Action::Answer { decision, .. } if decision.allow => sent(&self.keys.allow).map(Order::Press),
            Action::Answer { .. } => sent(&self.keys.deny).map(Order::Press),
            Action::Interrupt => {
                self.is_in_turn = false;
                sent(&self.keys.stop).map(Order::Press)
            }
            Action::View { .. } => Some(Order::Look),
            _ => None,
        };
        effects.lines.extend(order.map(|order| json!(order)));
    }

    fn hear(&mut self, line: Value, effects: &mut Effects) -> Result<(), String> {
        self.last = exchange::typed(&line)?;
        if let Some(screen) = self.last.whole.take() {
            self.is_ready = true;
            effects.view = Some(View { screen: Some(screen), state: self.state(), ..View::default() });
        }
        Ok(())
    }

    fn follow_turn(&mut self, has_begun: bool, effects: &mut Effects) {
        (self.is_in_turn, self.has_taken_prompt) = (has_begun, self.has_taken_prompt || has_begun);
        effects.lines.push(json!(if has_begun { Order::Arrived } else { Order::TurnEnded }));
    }

    /// Outside a paste these would be keys.
    fn can_type(&self, prompt: &str) -> bool {
        self.last.takes_pastes || !prompt.contains(['\n', '\t'])
    }

    fn screen(&self) -> Option<(&str, &'static str)> {
        let hint = match self.is_ready {
            false if self.keys.ready.is_some() => UNREADY,
            true if !self.has_taken_prompt => UNTAKEN,
            _ => "",
        };
        Some((&self.last.visible, hint))
    }
}
