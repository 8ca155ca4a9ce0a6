//! The process that holds a terminal, and types into it as a person would: once the app is ready, and with an eye on
//! what it makes of the keys.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};

use super::app::App;
use super::emulator::Emulator;
use super::{News, Order, Setup};

const TICK: Duration = Duration::from_millis(15);
/// How long the screen's words must stay the same: between two keys, at the start, and before something is given up.
const BETWEEN_KEYS: Duration = Duration::from_millis(150);
const AT_START: Duration = Duration::from_millis(500);
const IN_VAIN: Duration = Duration::from_millis(1500);
/// An app that never rests is looked at after this long, in the middle of a frame or not.
const LONGEST_FRAME: Duration = Duration::from_millis(250);
/// The time in which an app works counts for this much less, since a busy machine can keep it waiting.
const WORK_DISCOUNT: u32 = 30;
const RETRIES: u8 = 3;

pub enum Happening {
    Order(Order),
    Output(Vec<u8>),
    Exit(u32),
    Closed,
}

/// Ends the process with this status.
struct End(u8);

struct Keyboard {
    setup: Setup,
    app: App,
    emulator: Emulator,
    happenings: Receiver<Happening>,
    orders: VecDeque<Order>,
    /// The screen as it was last read, and whether output has come since.
    visible: String,
    is_stale: bool,
    /// For how long the screen's words have stayed the same, and for how long the app has been watched.
    still: Duration,
    watched: Duration,
    /// Whether the app shows what is typed. Its first prompt tells.
    echoes: Option<bool>,
    /// Prompts that the app did not take during a turn, each with how often the screen held it before.
    refused: Vec<(String, usize)>,
}

pub fn main() -> anyhow::Result<ExitCode> {
    let mut orders = io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
    let setup = match orders.next() {
        Some(Order::Start(setup)) => setup,
        Some(_) => bail!("this is how `conform test --terminal` starts an app; use that"),
        None => return Ok(ExitCode::SUCCESS),
    };
    drop(orders);
    let (sender, happenings) = mpsc::sync_channel(64);
    let app = App::start(&setup.command, sender.clone()).context("can't start the app in a terminal")?;
    thread::spawn(move || {
        let orders = io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
        orders.map(Happening::Order).chain([Happening::Closed]).try_for_each(|it| sender.send(it))
    });
    let (orders, visible, still, watched, refused) = Default::default();
    let (emulator, is_stale, echoes) = (Emulator::new(), false, None);
    let Err(End(status)) =
        Keyboard { setup, app, emulator, happenings, orders, visible, is_stale, still, watched, echoes, refused }
            .serve();
    Ok(status.into())
}

/// Without what moves while nothing happens: spinners, clocks and the cursor.
fn words(text: &str) -> String {
    text.chars().filter(|c| c.is_alphabetic()).collect()
}

/// How often the text holds the end of a prompt. An input box may have no room for its start.
fn copies(prompt: &str, text: &str) -> usize {
    let [prompt, text] = [prompt, text].map(|it| it.replace(|c: char| !c.is_alphanumeric(), ""));
    let end = &prompt[prompt.floor_char_boundary(prompt.len().saturating_sub(16))..];
    if end.is_empty() { 0 } else { text.matches(end).count() }
}

impl Keyboard {
    fn serve(&mut self) -> Result<std::convert::Infallible, End> {
        self.await_start()?;
        loop {
            match self.orders.pop_front() {
                Some(Order::Type { text, is_in_turn: true }) => self.type_in_turn(text)?,
                Some(Order::Type { text, .. }) => self.type_prompt(&text)?,
                Some(Order::Press(keys)) => self.press(&keys)?,
                Some(Order::Look) => self.look()?,
                Some(Order::TurnEnded) => self.type_refused()?,
                Some(Order::Start(_) | Order::Arrived) => {}
                // With nothing to do it sleeps, so that conform's clock runs.
                None => drop(self.listen(if self.is_stale { TICK } else { Duration::from_secs(3600) }, false)?),
            }
        }
    }

    fn await_start(&mut self) -> Result<(), End> {
        self.wait(|it| match &it.setup.ready {
            Some(ready) => ready.matches(&it.visible),
            None if it.visible.trim().is_empty() => it.still >= IN_VAIN,
            None => it.still >= AT_START || it.watched >= 10 * AT_START,
        })
    }

    /// A first prompt can come too early, as during a splash screen, and Enter can go to a list of completions.
    fn type_prompt(&mut self, text: &str) -> Result<(), End> {
        let is_first = self.echoes.is_none();
        self.settle()?;
        self.write(text)?;
        self.send()?;
        let has_moved_on = |it: &Self| it.orders.iter().any(|order| !matches!(order, Order::Look));
        for _ in 0..RETRIES {
            let before = words(&self.visible);
            let is_unsent = |it: &Self| copies(text, &it.emulator.input_row()) > 0;
            let is_lost = |it: &Self| is_first && copies(text, &it.visible) == 0 && words(&it.visible) != before;
            self.still = Duration::ZERO;
            while !has_moved_on(self) && (self.still < IN_VAIN || !(is_unsent(self) || is_lost(self))) {
                if self.orders.pop_front().is_some() { self.look() } else { self.listen(TICK, true).map(drop) }?;
            }
            if has_moved_on(self) {
                break;
            } else if !is_unsent(self) {
                self.write(text)?;
            }
            self.send()?;
        }
        Ok(())
    }

    /// An app may take no keys during a turn, or no Enter. The person then waits for the turn's end.
    fn type_in_turn(&mut self, text: String) -> Result<(), End> {
        // A spinner may wipe the echo, and the line still waits.
        if self.refused.is_empty() && self.app.keeps_lines() {
            return self.write(&text).and_then(|_| self.send());
        }
        let before = copies(&text, &self.visible);
        let is_refused = !self.refused.is_empty() || (!self.write(&text)? && self.echoes == Some(true)) || {
            self.send()?;
            self.settle()?;
            copies(&text, &self.emulator.input_row()) > 0
        };
        self.refused.extend(is_refused.then_some((text, before)));
        Ok(())
    }

    fn type_refused(&mut self) -> Result<(), End> {
        if !self.refused.is_empty() {
            let (text, before) = self.refused.remove(0);
            self.settle()?;
            if copies(&text, &self.visible) <= before {
                self.write(&text)?;
            }
            self.send()?;
        }
        Ok(())
    }

    /// Tells whether the app shows it.
    fn write(&mut self, text: &str) -> Result<bool, End> {
        let (before, is_paste) = (copies(text, &self.visible), text.contains(['\n', '\t']));
        self.app.send(if is_paste { format!("\x1b[200~{text}\x1b[201~") } else { text.into() });
        let is_shown = |it: &Self| copies(text, &it.visible) > before;
        let limit = if is_paste || self.echoes == Some(false) { BETWEEN_KEYS } else { IN_VAIN };
        self.wait(|it| is_shown(it) || it.watched >= limit)?;
        self.echoes = Some(self.echoes == Some(true) || is_shown(self));
        // A paste may be shown as a note of the app's.
        Ok(is_paste || is_shown(self))
    }

    fn send(&mut self) -> Result<(), End> {
        self.press(&self.setup.send.clone())
    }

    /// Keys that come at once are taken for a paste, or for one key's escape sequence.
    fn press(&mut self, keys: &[String]) -> Result<(), End> {
        keys.iter().try_for_each(|key| self.settle().map(|()| self.app.send(self.emulator.key(key))))
    }

    fn settle(&mut self) -> Result<(), End> {
        self.wait(|it| it.still >= BETWEEN_KEYS || it.watched >= 4 * BETWEEN_KEYS)
    }

    fn look(&mut self) -> Result<(), End> {
        let began = Instant::now();
        while self.listen(TICK, false)? && began.elapsed() < LONGEST_FRAME {}
        self.read_screen()?;
        let whole = self.emulator.whole();
        self.say(Some(whole))
    }

    /// `still` and `watched` count from now.
    fn wait(&mut self, is_over: impl Fn(&Self) -> bool) -> Result<(), End> {
        (self.still, self.watched) = Default::default();
        while !is_over(self) {
            self.listen(TICK, true)?;
        }
        Ok(())
    }

    /// Takes in what happens in this time, and tells whether the app wrote anything. A wait that is not `timed` ends
    /// with the first thing that happens.
    fn listen(&mut self, time: Duration, is_timed: bool) -> Result<bool, End> {
        let (end, mut has_written) = (Instant::now() + time, false);
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            match self.happenings.recv_timeout(left) {
                Ok(Happening::Order(order)) => self.orders.push_back(order),
                Ok(Happening::Output(bytes)) => {
                    let reply = self.emulator.take_in(&bytes);
                    (self.is_stale, has_written) = (true, true);
                    self.app.send(reply);
                }
                Ok(Happening::Exit(status)) => return Err(self.end(status)),
                Ok(Happening::Closed) | Err(RecvTimeoutError::Disconnected) => return Err(End(0)),
                Err(RecvTimeoutError::Timeout) => break,
            }
            if !is_timed {
                return Ok(has_written);
            }
        }
        if is_timed {
            let counted = if self.app.is_awake() { time / WORK_DISCOUNT } else { time };
            (self.still, self.watched) = (self.still + counted, self.watched + counted);
        }
        self.read_screen().map(|()| has_written)
    }

    /// conform is told of each change, so that it can show the screen when something fails.
    fn read_screen(&mut self) -> Result<(), End> {
        if !std::mem::take(&mut self.is_stale) {
            return Ok(());
        }
        let before = std::mem::replace(&mut self.visible, self.emulator.visible());
        if words(&before) == words(&self.visible) && before.is_empty() == self.visible.is_empty() {
            return Ok(());
        }
        self.still = Duration::ZERO;
        self.say(None)
    }

    /// The app's last words may still be on their way.
    fn end(&mut self, status: u32) -> End {
        let began = Instant::now();
        while let Ok(happening) = self.happenings.recv_timeout(BETWEEN_KEYS)
            && began.elapsed() < IN_VAIN
        {
            if let Happening::Output(bytes) = happening {
                self.emulator.take_in(&bytes);
            }
        }
        self.visible = self.emulator.visible();
        self.say(None).err().unwrap_or(End(u8::try_from(status).unwrap_or(u8::MAX)))
    }

    fn say(&self, whole: Option<String>) -> Result<(), End> {
        let news = News { visible: self.visible.clone(), whole, takes_pastes: self.emulator.takes_pastes() };
        writeln!(io::stdout(), "{}", serde_json::json!(news)).map_err(|_| End(0))
    }
}
