//! The edits of a log's line: each message as if it stood alone, then the JSON and the text around it.

use rustc_hash::FxHashMap;

use super::deltas::{Step, pieces_in_order, shift_pieces};
use super::encodings::LOGGED_COLOURS;
use super::escapes::{Edit, shifted};
use super::lines::{Editor, Nesting, after_timestamp};
use crate::capture::raw;

/// How many of the latest messages are known again when a copy of one comes.
const RECENT_MESSAGES: usize = 1024;

/// How often each uuid has come: lately, and before that.
#[derive(Default)]
pub struct Copies([FxHashMap<u64, u8>; 2]);

impl Copies {
    /// How many copies of the message came before this one.
    fn before(&mut self, uuid: u64) -> u8 {
        let [recent, older] = &mut self.0;
        let count = recent.get(&uuid).or(older.get(&uuid)).copied().unwrap_or(0);
        recent.insert(uuid, count.saturating_add(1));
        count
    }

    /// Called between a log's lines, since one line may hold a whole session twice.
    pub fn forget_old(&mut self) {
        if self.0[0].len() > RECENT_MESSAGES {
            self.0[1] = std::mem::take(&mut self.0[0]);
        }
    }
}

impl Editor {
    /// `is_value` says that the text is an indented object, which may have a logger's text inside it.
    pub fn log_line(
        &mut self,
        text: &[u8],
        is_value: bool,
        nesting: Nesting,
        copies: &mut Copies,
        steps: &mut Vec<Step>,
    ) -> Vec<Edit> {
        let Some(plain) = LOGGED_COLOURS.decoded(text) else {
            return self.plain_log_line(text, is_value, nesting, copies, steps);
        };
        let first = steps.len();
        let mut edits = self.plain_log_line(&plain, is_value, nesting, copies, steps);
        LOGGED_COLOURS.carry_back(text, pieces_in_order(&mut steps[first..]).map(|piece| &mut piece.range));
        LOGGED_COLOURS.carry_back(text, edits.iter_mut().map(|edit| &mut edit.range));
        edits
    }

    fn plain_log_line(
        &mut self,
        text: &[u8],
        is_value: bool,
        nesting: Nesting,
        copies: &mut Copies,
        steps: &mut Vec<Step>,
    ) -> Vec<Edit> {
        let (mut json, values) = raw::json_alone(text, is_value);
        if values.is_empty() {
            return self.line(text, nesting, steps);
        }
        let mut edits = self.text_around(text, &json);
        for value in values {
            // The protocol's keys, such as `id` and `status`, mean other things in a logger's own record.
            let inside = &json[value.start + 1..value.end];
            if self.all_text && !inside.contains(&b'{') && memchr::memmem::find(inside, b"\"type\"").is_none() {
                edits.extend(self.json(&json[value.clone()]).into_iter().map(|edit| edit.shifted(value.start)));
                continue;
            }
            for (range, uuid) in raw::messages_in(&json[value.clone()]) {
                let range = shifted(range, value.start);
                let (first, message) = (steps.len(), &mut json[range.clone()]);
                let (own, at, copy) = if let [b'"', inner @ .., b'"'] = &*message {
                    let edit = |editor: &mut Self, text: &[u8], steps: &mut Vec<Step>| {
                        editor.log_line(text, false, Nesting::String, copies, steps)
                    };
                    (self.in_string(inner, steps, edit), range.start + 1, u8::MAX)
                } else {
                    (self.line(message, nesting, steps), range.start, uuid.map_or(0, |uuid| copies.before(uuid)))
                };
                edits.extend(own.into_iter().map(|edit| edit.shifted(at)));
                shift_pieces(&mut steps[first..], at);
                steps[first..].iter_mut().for_each(|step| step.set_copy(copy));
                message.fill(b' ');
                message[..2].copy_from_slice(b"{}");
            }
            let (first, own) = (steps.len(), self.line(&json[value.clone()], nesting, steps));
            edits.extend(own.into_iter().map(|edit| edit.shifted(value.start)));
            shift_pieces(&mut steps[first..], value.start);
        }
        edits.sort_by_key(|edit| edit.range.start);
        edits
    }

    /// `json` is the text with spaces in place of all that is no JSON.
    fn text_around(&mut self, text: &[u8], json: &[u8]) -> Vec<Edit> {
        let (mut edits, mut start) = (Vec::new(), 0);
        for line in text.split(|byte| *byte == b'\n') {
            let mut from = start + after_timestamp(line);
            for run in json[from..start + line.len()].chunk_by(|a, b| (*a == b' ') == (*b == b' ')) {
                let words = text[from..from + run.len()].trim_ascii_start();
                from += run.len();
                if run[0] == b' ' && !words.is_empty() {
                    let own = self.stderr(words.trim_ascii_end());
                    edits.extend(own.into_iter().map(|edit| edit.shifted(from - words.len())));
                }
            }
            start += line.len() + 1;
        }
        edits
    }
}
