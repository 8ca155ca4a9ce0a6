//! Works out the edits of one line, by where each of its strings stands.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::deltas::{Field, Step, pieces_in_order, shift_pieces};
use super::escapes::{Cursor, Edit, applied, carried_back, shifted, unescaped};
use super::placeholders::Kind;
use super::secrets::Secrets;
use super::strings::{Leaf, Location, Role, leaves};
use super::{keyed, prose, vocabulary};
use crate::capture::raw;

pub struct Editor {
    pub secrets: Secrets,
    pub all_text: bool,
}

/// Where a line stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Nesting {
    /// In the file, where it may be a record that holds a line of the wire as a string.
    File,
    String,
    /// In base64, which can only be edited as a whole, and so not together with other lines.
    Base64,
}

impl Editor {
    /// The edits, in order. Deltas are left to `steps`, since they can only be judged joined.
    pub fn line(&mut self, line: &[u8], nesting: Nesting, steps: &mut Vec<Step>) -> Vec<Edit> {
        let start = if nesting == Nesting::File { after_timestamp(line) } else { 0 };
        let json = &line[start..];
        if self.all_text
            && !json.trim_ascii().is_empty()
            && let Some(flaw) = raw::flaw(json)
        {
            return prose::broken_line(json, flaw, &mut self.secrets.placeholders)
                .into_iter()
                .map(|edit| edit.shifted(start))
                .collect();
        }
        let (mut leaves, unsound) =
            if json.trim_ascii_start().starts_with(b"{") { leaves(json, false) } else { (Vec::new(), Some(0)) };
        leaves.iter_mut().for_each(|leaf| leaf.range = shifted(leaf.range.clone(), start));
        let top = |key| leaves.iter().find(|leaf| leaf.location.is_top(key)).map(|leaf| &line[leaf.range.clone()]);
        let side = ["from", "dir", "direction"].into_iter().find_map(top);
        let (is_stderr, is_wrapper) = (side == Some(b"stderr"), side.is_some() && top("type").is_none());
        let step = (nesting != Nesting::Base64).then(|| Step::of(line, &leaves)).flatten();
        let mut edits = Vec::new();
        for leaf in leaves.iter().filter(|leaf| !step.as_ref().is_some_and(|step| step.holds(leaf))) {
            let raw = &line[leaf.range.clone()];
            let is_record_field = nesting == Nesting::File && leaf.role == Role::String && leaf.location.depth == 1;
            let found = match leaf.location.key {
                b"base64" if is_record_field => self.base64(raw, is_stderr),
                b"text" if is_record_field && is_stderr => self.escaped(raw, Self::stderr),
                b"text" | b"data" | b"frame" | b"message" if is_record_field && is_wrapper => {
                    self.quoted_lines(raw, leaf.range.start, steps)
                }
                _ => self.leaf(raw, leaf),
            };
            edits.extend(found.into_iter().map(|edit| edit.shifted(leaf.range.start)));
        }
        if let Some(from) = unsound.map(|from| from + start) {
            edits.extend(self.stderr(&line[from..]).into_iter().map(|edit| edit.shifted(from)));
        }
        steps.extend(step);
        edits
    }

    /// The joined deltas of one block.
    pub fn joined(&mut self, field: Field, text: &[u8]) -> Vec<Edit> {
        if field == Field::Input { self.json(text) } else { self.prose(text) }
    }

    fn prose(&mut self, text: &[u8]) -> Vec<Edit> {
        if self.all_text { prose::text(text, &mut self.secrets.placeholders) } else { self.secrets.in_text(text) }
    }

    pub(super) fn stderr(&mut self, line: &[u8]) -> Vec<Edit> {
        if self.all_text { self.prose(line) } else { self.secrets.in_line(line) }
    }

    /// A tool's input or a flag's value, which must come out as it does where it stands as an object.
    pub fn json(&mut self, json: &[u8]) -> Vec<Edit> {
        let (leaves, unsound) = leaves(json, true);
        if unsound.is_some() {
            return self.prose(json);
        }
        let edits = |leaf: Leaf| {
            let edits = self.leaf(&json[leaf.range.clone()], &leaf);
            edits.into_iter().map(move |edit| edit.shifted(leaf.range.start))
        };
        leaves.into_iter().flat_map(edits).collect()
    }

    fn escaped(&mut self, raw: &[u8], edit: impl FnOnce(&mut Self, &[u8]) -> Vec<Edit>) -> Vec<Edit> {
        let edits = edit(self, &unescaped(raw).0);
        if edits.is_empty() { edits } else { carried_back(raw, edits).collect() }
    }

    fn leaf(&mut self, raw: &[u8], leaf: &Leaf) -> Vec<Edit> {
        match leaf.role {
            Role::Number if keyed::is_password(&leaf.location, raw) => {
                let edits = self.secrets.parts_of(raw, vec![(Kind::Secret, 0..raw.len())]);
                edits.into_iter().map(|edit| Edit::new(edit.range, [b"\"", &edit.with[..], b"\""].concat())).collect()
            }
            Role::Number => Vec::new(),
            Role::String if raw.is_empty() || vocabulary::is_structure(&leaf.location, raw) => Vec::new(),
            Role::String => self.escaped(raw, |editor, text| editor.value(&leaf.location, text)),
            Role::Key => self.escaped(raw, |editor, key| match leaf.location.parent {
                _ if vocabulary::is_model(key) => Vec::new(),
                _ if !editor.all_text => editor.secrets.in_text(key),
                b"files" if leaf.location.depth == 2 => prose::file_name(key, &mut editor.secrets.placeholders),
                _ => prose::name(key, &mut editor.secrets.placeholders),
            }),
        }
    }

    fn value(&mut self, location: &Location, text: &[u8]) -> Vec<Edit> {
        let is_kept = || {
            let is_flag_value = location.key == b"argv" && location.depth == 2 && crate::protocol::is_uuid(text);
            vocabulary::is_handle(location, text) || is_flag_value
        };
        let is_logged_line = location.depth == 1 && matches!(location.key, b"log" | b"message" | b"msg" | b"line");
        let placeholders = &mut self.secrets.placeholders;
        let private = keyed::find(location, text);
        match (private.is_empty(), self.all_text) {
            (false, false) => self.secrets.parts_of(text, private),
            (false, true) => prose::part(text, 0..text.len(), placeholders),
            (true, false) if location.in_array || is_logged_line => self.secrets.in_line(text),
            (true, false) => self.secrets.in_text(text),
            (true, true) if is_kept() => self.secrets.in_text(text),
            (true, true) => match location.key {
                b"argv" if location.depth == 2 => self.argument(location, text),
                _ if location.parent == b"files" && location.depth == 2 => prose::file(text, placeholders),
                b"text" | b"thinking" | b"content" | b"result" | b"prompt" | b"typed" => {
                    prose::text(text, placeholders)
                }
                _ if vocabulary::names_model(location) => prose::model(text, placeholders),
                b"subagent_type" | b"tool_name" | b"hook_event_name" => prose::name(text, placeholders),
                _ if location.is_data => prose::part(text, 0..text.len(), placeholders),
                _ => prose::name(text, placeholders),
            },
        }
    }

    /// An argument that is neither a flag's name nor one of the CLI's own words.
    fn argument(&mut self, location: &Location, text: &[u8]) -> Vec<Edit> {
        let equals = memchr::memchr(b'=', text).filter(|at| vocabulary::is_flag(&text[..*at]));
        let (flag, start) = equals.map_or((location.previous, 0), |at| (&text[..at], at + 1));
        let value = &text[start..];
        let edits = match flag {
            b"--agents" if value.trim_ascii_start().starts_with(b"{") => self.json(value),
            b"--resume" | b"--session-id" if crate::protocol::is_uuid(value) => self.secrets.in_text(value),
            _ => prose::name(value, &mut self.secrets.placeholders),
        };
        edits.into_iter().map(|edit| edit.shifted(start)).collect()
    }

    /// Lines of the wire that a record holds as a string, which starts at `at` in the record.
    fn quoted_lines(&mut self, raw: &[u8], at: usize, steps: &mut Vec<Step>) -> Vec<Edit> {
        let first = steps.len();
        let edits = self.in_string(raw, steps, |editor, text, steps| {
            let (mut edits, mut from) = (Vec::new(), 0);
            for line in text.split(|byte| *byte == b'\n') {
                let first = steps.len();
                edits.extend(editor.line(line, Nesting::String, steps).into_iter().map(|edit| edit.shifted(from)));
                shift_pieces(&mut steps[first..], from);
                from += line.len() + 1;
            }
            edits
        });
        shift_pieces(&mut steps[first..], at);
        edits
    }

    /// Has `edit` work on the text that a string spells, and carries its edits and its deltas back to the string.
    pub(super) fn in_string(
        &mut self,
        raw: &[u8],
        steps: &mut Vec<Step>,
        edit: impl FnOnce(&mut Self, &[u8], &mut Vec<Step>) -> Vec<Edit>,
    ) -> Vec<Edit> {
        let first = steps.len();
        let edits = edit(self, &unescaped(raw).0, steps);
        let mut cursor = Cursor::new(raw);
        for piece in pieces_in_order(&mut steps[first..]) {
            (piece.range, piece.strings) = (cursor.range(piece.range.clone()), piece.strings + 1);
        }
        carried_back(raw, edits).collect()
    }

    fn base64(&mut self, raw: &[u8], is_stderr: bool) -> Vec<Edit> {
        let Ok(bytes) = BASE64_STANDARD.decode(unescaped(raw).0) else { return self.escaped(raw, Self::prose) };
        let edits = if is_stderr { self.stderr(&bytes) } else { self.line(&bytes, Nesting::Base64, &mut Vec::new()) };
        let encoded = || Edit::new(0..raw.len(), BASE64_STANDARD.encode(applied(&bytes, &edits)));
        Vec::from_iter((!edits.is_empty()).then(encoded))
    }
}

/// A reader takes any long number before plain text for a time, but one with no clock in it may be a secret.
pub(super) fn after_timestamp(line: &[u8]) -> usize {
    let start = raw::text_start(line);
    if memchr::memchr_iter(b':', &line[..start]).count() > 1 || line[start..].starts_with(b"{") { start } else { 0 }
}
