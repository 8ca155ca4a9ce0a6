//! What conform's own session knows of a block beyond what any client shows.

use serde::Serialize;

#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub lines: Lines,
    /// More of it may come.
    pub streaming: bool,
    pub call: Option<Box<Call>>,
    pub note: Option<Note>,
}

/// The first and last line of the capture that made a block.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Lines {
    #[serde(skip)]
    pub file: usize,
    pub first: u64,
    pub last: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub name: String,
    /// As JSON.
    pub input: String,
    pub failed: bool,
    pub permission: Option<Permission>,
    /// The model that its subagent really ran on.
    pub model: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Permission {
    Asked,
    Allowed,
    Denied,
    Cancelled,
}

/// What a note is about. The block's text gives the particulars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Note {
    CompactingStarted,
    CompactingFinished,
    CompactingFailed,
    CompactingStopped,
    Compacted,
    ModelChanged,
    ModeChanged,
    Retry,
    /// Text from the CLI itself.
    Info,
    Error,
    Unknown,
    Unreadable,
    Silence,
    Signal,
    Exit,
    Restarted,
    Cleared,
    /// Heads a subagent's blocks whose call is no longer at hand.
    Subagent,
}

impl Note {
    /// Whether it tells of something that went wrong.
    pub fn is_bad(self) -> bool {
        matches!(self, Note::Error | Note::CompactingFailed | Note::Unknown | Note::Unreadable)
    }
}
