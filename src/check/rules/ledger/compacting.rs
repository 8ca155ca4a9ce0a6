//! What the compacting flag should be.

use crate::capture::{Entry, Form, Record, Side};
use crate::check::rules::{Lacks, Place, Profile};
use crate::protocol::{Body, System};

pub struct CompactingFlag {
    /// `None` while a client may do either.
    pub expected: Option<bool>,
    /// What turned it on, until the client is seen to have turned it off.
    pub cause: Option<Place>,
    /// This line is the null status that tells a change of permission mode.
    pub is_mode_change: bool,
}

impl Default for CompactingFlag {
    fn default() -> Self {
        Self { expected: Some(false), cause: None, is_mode_change: false }
    }
}

impl CompactingFlag {
    pub fn turn_off(&mut self) {
        self.expected = Some(false);
    }

    pub fn allow_either(&mut self) {
        self.expected = self.expected.filter(|is_on| !is_on);
    }

    pub fn seen(&mut self, is_on: bool) {
        if !is_on && self.expected == Some(false) {
            self.cause = None;
        }
    }

    #[inline]
    pub fn observe(&mut self, entry: &Entry, profile: &Profile, is_turn_running: bool) {
        self.is_mode_change =
            entry.message().is_some_and(|(_, message)| matches!(message.body, Body::System(System::ModeChanged)));
        match (&entry.record, entry.message().map(|(side, message)| (side, &message.body))) {
            _ if entry.form == Form::SessionFile => self.expected = None,
            (Record::Start(_) | Record::Exit(_), _) => self.turn_off(),
            // The signal may be a shutdown, or only an interrupt.
            (Record::Signal(_), _) => self.allow_either(),
            (_, Some((Side::Client, Body::User(user)))) if self.expected != Some(true) => {
                let is_command = |text: &str| text.split_whitespace().next() == Some("/compact");
                if let Some(text) = user.texts().find(|text| is_command(text)) {
                    let is_plain = user.parts.len() == 1 && text.starts_with('/') && user.command().is_some();
                    // During a turn the command only waits.
                    self.expected =
                        (is_plain && !is_turn_running && !profile.lacks(Lacks::EarlyCompacting)).then_some(true);
                    self.cause = Some(Place::new(entry, text.span));
                }
            }
            (_, Some((Side::Cli, body))) => match body {
                Body::System(System::Status(Some(status))) if &**status == "compacting" => {
                    (self.expected, self.cause) = (Some(true), Some(Place::new(entry, status.span)));
                }
                Body::System(System::Status(None) | System::CompactBoundary) | Body::Result(_) | Body::Reset => {
                    self.turn_off();
                }
                _ => {}
            },
            _ => {}
        }
    }
}
