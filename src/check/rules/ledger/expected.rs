//! One thing that the wire sent, and what a view may make of it.

use std::ops::RangeInclusive;

use crate::check::rules::{Place, Profile, Shows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Prompt,
    Text,
    Thinking,
    EmptyThinking,
    Redacted,
    Tool,
    /// A `user` line that the CLI wrote for the model, such as a skill's text.
    CliWords,
}

impl Class {
    pub fn is_prose(self) -> bool {
        matches!(self, Class::Prompt | Class::Text | Class::Thinking)
    }

    pub fn is_thinking(self) -> bool {
        matches!(self, Class::Thinking | Class::EmptyThinking | Class::Redacted)
    }

    /// Whether the client says that it shows such blocks.
    pub fn is_shown_by(self, profile: &Profile) -> bool {
        match self {
            Class::Prompt => profile.shows(Shows::Prompts),
            Class::Text => profile.shows(Shows::Text),
            Class::Thinking | Class::EmptyThinking | Class::Redacted => profile.shows(Shows::Thinking),
            Class::Tool => profile.shows(Shows::Tools),
            Class::CliWords => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Must,
    /// It was streamed and never finalized, so only a client that shows streaming has it.
    IfStreaming,
    /// It still streams, so any start of it will do.
    Open,
    May,
    /// It belongs to an attempt that was abandoned, or is nobody's words.
    MustNot,
}

#[derive(Debug)]
pub struct ExpectedBlock {
    pub class: Class,
    pub need: Need,
    pub parent: Option<String>,
    /// The text, or a tool call's id.
    pub text: String,
    pub tokens: u64,
    pub images: u64,
    pub call: Option<Box<ExpectedCall>>,
    pub place: Place,
    /// The entries, as the ledger counts them, among which it may stand. The second number is its place in a line.
    pub when: RangeInclusive<(u64, usize)>,
    /// The same for all blocks of one message.
    pub message: u64,
    /// The CLI wrote it, or the person did in a dialog, so a client may as well show it as a note, or among words of its own.
    pub is_synthetic: bool,
    /// It was cut off, or has attachments, and a client may say so in brackets.
    pub allows_remark: bool,
    /// Clients may differ on what they make of it.
    pub is_vague: bool,
    /// It has not been compared as it now stands.
    pub is_new: bool,
}

#[derive(Debug)]
pub struct ExpectedCall {
    pub name: String,
    pub is_server_side: bool,
    /// As JSON, if details are judged.
    pub input: Option<String>,
    pub result: Option<ExpectedResult>,
}

#[derive(Debug)]
pub struct ExpectedResult {
    pub place: Place,
    pub failed: bool,
    /// If details are judged, and it is text alone.
    pub text: Option<String>,
}

impl ExpectedBlock {
    /// One that may stand anywhere.
    pub fn new(class: Class, need: Need, text: &str, place: Place) -> Self {
        let text = text.trim();
        Self {
            class: if class == Class::Thinking && text.is_empty() { Class::EmptyThinking } else { class },
            need,
            parent: None,
            text: text.into(),
            tokens: 0,
            images: 0,
            call: None,
            place,
            when: (0, 0)..=(u64::MAX, 0),
            message: 0,
            is_synthetic: false,
            allows_remark: false,
            is_vague: false,
            is_new: true,
        }
    }

    /// A view need not have it, and may have it anywhere.
    pub fn loosen(&mut self) {
        self.need = if self.need == Need::MustNot && self.class == Class::CliWords { Need::MustNot } else { Need::May };
        self.when = (0, 0)..=(u64::MAX, 0);
    }

    pub fn result(&self) -> Option<&ExpectedResult> {
        self.call.as_ref()?.result.as_ref()
    }

    /// Whether a client with this profile owes it, once it has caught up.
    pub fn is_owed_by(&self, profile: &Profile) -> bool {
        let is_needed = self.need == Need::Must || (self.need == Need::IfStreaming && profile.shows(Shows::Streaming));
        is_needed && self.class.is_shown_by(profile) && (self.parent.is_none() || profile.shows(Shows::Subagents))
    }
}
