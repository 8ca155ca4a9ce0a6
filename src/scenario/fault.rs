//! The ways in which a scenario can have the CLI misbehave.

use schemars::JsonSchema;
use serde::Deserialize;

use super::pattern::Pattern;

/// Something that conform does between the real CLI and the client, from this step on.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Fault {
    /// The CLI dies now. Unlike after `kill`, the person may go on.
    Die,
    /// The CLI dies halfway through writing the next such line.
    Tear(Pattern),
    /// The CLI stops reading, and dies once the client has written the next prompt.
    Deaf,
    /// Nothing more that this process writes reaches the client.
    Wedge,
    /// The next such line never reaches the client. A `wait` still finds it.
    Lose(Pattern),
    /// The `assistant` lines and stream events of the next turn never reach the client.
    Mute,
    /// The response to the next request of this subtype comes after the turn's `result`, or after a second of silence.
    Late(String),
    /// The response to the next request of this subtype never comes.
    Unanswered(String),
    /// The CLI outlives its stdin and every signal but SIGKILL.
    Linger,
    /// The stored sessions are deleted, so that the CLI refuses the next `resume`.
    Forget,
    /// A megabyte comes on stderr before the next line.
    Flood,
    /// A line that is not JSON comes before the next such line.
    Stray(Pattern),
    /// Each line that has a character of several bytes or a run of spaces comes in several writes, cut inside them.
    Split,
    /// The lines of the next reply, up to the CLI's next request or `result`, come in one write.
    Burst,
}

impl Fault {
    /// What marks it in a capture.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Die => "die",
            Self::Tear(_) => "tear",
            Self::Deaf => "deaf",
            Self::Wedge => "wedge",
            Self::Lose(_) => "lose",
            Self::Mute => "mute",
            Self::Late(_) => "late",
            Self::Unanswered(_) => "unanswered",
            Self::Linger => "linger",
            Self::Forget => "forget",
            Self::Flood => "flood",
            Self::Stray(_) => "stray",
            Self::Split => "split",
            Self::Burst => "burst",
        }
    }

    /// What the CLI did, for a message.
    pub fn story(&self) -> &'static str {
        match self {
            Self::Die => "die",
            Self::Tear(_) => "die in the middle of a line",
            Self::Deaf => "close its stdin and die",
            Self::Wedge => "stop writing",
            Self::Lose(_) => "leave out a line",
            Self::Mute => "give its answer only in the `result`",
            Self::Late(_) => "answer a request late",
            Self::Unanswered(_) => "leave a request unanswered",
            Self::Linger => "outlive its stdin and SIGTERM",
            Self::Forget => "refuse to resume",
            Self::Flood => "write a megabyte to stderr, which the client must read or discard",
            Self::Stray(_) => "print a line that is not JSON",
            Self::Split => "split its writes inside characters and runs of spaces",
            Self::Burst => "send many lines in one write",
        }
    }

    pub(super) fn mistake(&self) -> Option<String> {
        match self {
            Self::Tear(pattern) | Self::Lose(pattern) | Self::Stray(pattern) => pattern.mistake(),
            Self::Late(subtype) | Self::Unanswered(subtype) => super::spelling::in_request(subtype),
            _ => None,
        }
    }
}
