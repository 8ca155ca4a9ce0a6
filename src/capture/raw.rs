//! A file's lines as they stand, for whatever edits a capture instead of reading it.

use super::entry::FlawKind;
pub use super::frames::{Frame, each};
use super::{line, recognise};
use crate::protocol::Message;

/// Where a line's text starts, after a log's timestamp.
pub fn text_start(line: &[u8]) -> usize {
    line::timestamp(line).0
}

/// Why the text is not one JSON object, if it is not.
pub fn flaw(text: &[u8]) -> Option<FlawKind> {
    line::parse(text, 0, &mut Message::default(), &mut String::new()).err().map(|flaw| flaw.kind)
}

/// Whether the frame proves its file to be a capture that this release reads.
pub fn shows_form(frame: Frame) -> bool {
    matches!(recognise::form(frame), Ok(Some(_)))
}
