//! What conform's own session knows of a block beyond what any client shows.

use serde::Serialize;

use crate::capture::Position;
use crate::check::view::BlockKind;

#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub lines: Lines,
    /// More of it may come.
    pub streaming: bool,
    pub call: Option<Box<Call>>,
    pub note: Option<Note>,
}

impl Detail {
    /// The line that has the block's own words: the one that sent a prompt or a call, and else the final one.
    pub fn origin(&self, kind: BlockKind) -> Position {
        let Lines { file, first, last } = self.lines;
        Position { file, line: if matches!(kind, BlockKind::Prompt | BlockKind::Tool) { first } else { last } }
    }
}

/// The first and last line of the capture that made a block.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Lines {
    #[serde(skip)]
    pub file: usize,
    pub first: u64,
    pub last: u64,
}

impl Lines {
    pub fn end(self) -> Position {
        Position { file: self.file, line: self.last }
    }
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
    /// The lines that gave its permission, its model and its result.
    pub permission_at: Option<Position>,
    pub model_at: Option<Position>,
    pub result_at: Option<Position>,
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
