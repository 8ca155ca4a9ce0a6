//! The edits of a log's line: each message as if it stood alone, then the JSON and the text around it.

use super::deltas::Step;
use super::escapes::{Edit, shifted};
use super::lines::{Editor, Nesting, after_timestamp};
use crate::capture::raw::{self, Frame};

impl Editor {
    pub fn log_line(&mut self, frame: Frame, steps: &mut Vec<Step>) -> Vec<Edit> {
        let Some(mut json) = raw::json_alone(frame.bytes) else { return self.line(frame.bytes, Nesting::File, steps) };
        let mut edits = self.text_around(frame.bytes, &json);
        for (range, copy) in raw::messages_in(&json) {
            let (first, message) = (steps.len(), &mut json[range.clone()]);
            let is_quoted = message.starts_with(b"\"");
            let (own, at) = if is_quoted {
                (self.quoted_lines(&message[1..message.len() - 1], range.start + 1, steps), range.start + 1)
            } else {
                let own = self.line(message, Nesting::File, steps);
                let pieces = steps[first..].iter_mut().flat_map(|step| &mut step.pieces);
                pieces.for_each(|piece| piece.range = shifted(piece.range.clone(), range.start));
                (own, range.start)
            };
            edits.extend(own.into_iter().map(|edit| edit.shifted(at)));
            steps[first..].iter_mut().for_each(|step| step.set_copy(copy));
            message.fill(b' ');
            message[..2].copy_from_slice(b"{}");
        }
        edits.extend(self.line(&json, Nesting::File, steps));
        edits.sort_by_key(|edit| edit.range.start);
        edits
    }

    /// `json` is the frame with spaces in place of that text.
    fn text_around(&mut self, frame: &[u8], json: &[u8]) -> Vec<Edit> {
        let (mut edits, mut from) = (Vec::new(), 0);
        for (line, json) in frame.split(|byte| *byte == b'\n').zip(json.split(|byte| *byte == b'\n')) {
            let start = json.len() - json.trim_ascii_start().len();
            for around in [after_timestamp(line).min(start)..start, start + json.trim_ascii().len()..line.len()] {
                let text = line[around.clone()].trim_ascii_start();
                let at = from + around.end - text.len();
                edits.extend(self.stderr(text.trim_ascii_end()).into_iter().map(|edit| edit.shifted(at)));
            }
            from += line.len() + 1;
        }
        edits
    }
}
