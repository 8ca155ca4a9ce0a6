//! A file's lines as they stand, for whatever edits a capture instead of reading it.

pub use super::frames::{Frame, each};
pub use super::indented::{COLOUR_CODE, without_colours};
pub use super::line::flaw;
pub use super::log::{json_alone, messages_in};
use super::{Form, line, recognise};

/// Where a line's text starts, after a log's timestamp.
pub fn text_start(line: &[u8]) -> usize {
    line::timestamp(line).0
}

/// The form that the frame proves its file to have, if this release reads it.
pub fn form(frame: Frame) -> Option<Form> {
    recognise::form(frame).ok()?
}

/// Whether the frame may have text or other JSON around a message. `form` is what the file's first message showed.
pub fn may_be_logged(frame: Frame, form: Option<Form>) -> bool {
    let has_stamp = || frame.bytes[..text_start(frame.bytes)].contains(&b':');
    form == Some(Form::Wrapped) || (form == Some(Form::Plain) && has_stamp() && flaw(frame.bytes).is_some())
}
