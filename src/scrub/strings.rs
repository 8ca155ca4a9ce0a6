//! Finds the strings of a JSON text and where each stands. Unlike a parser, it gets as far as the text is sound.

use std::ops::Range;

use super::vocabulary;

/// A string or a number. Keys are as the file spells them.
#[derive(Clone, Debug)]
pub struct Leaf<'a> {
    /// Without the quotes.
    pub range: Range<usize>,
    pub role: Role,
    pub location: Location<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A key that the protocol does not have. Those that it has are left out.
    Key,
    String,
    Number,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Location<'a> {
    /// The key of the value, or of the array that holds it.
    pub key: &'a [u8],
    /// The key of the object that has `key`.
    pub parent: &'a [u8],
    pub depth: usize,
    pub in_array: bool,
    /// The string before it in its array.
    pub previous: &'a [u8],
    /// The `name` or `key` of its object, if this is that object's `value`.
    pub label: &'a [u8],
    /// It lies in a tool's data or an unknown field, where a key means whatever its author liked.
    pub is_data: bool,
    is_key_known: bool,
}

impl Location<'_> {
    /// Whether it is this field of the record itself.
    pub fn is_top(&self, key: &str) -> bool {
        self.depth == 1 && self.key == key.as_bytes()
    }
}

/// Gives each `value` the `name` or `key` that stands just before or after it.
fn label_values<'a>(json: &'a [u8], leaves: &mut [Leaf<'a>]) {
    let is_among = |leaf: &Leaf, keys| leaf.role == Role::String && vocabulary::is_among(leaf.location.key, keys);
    for at in 0..leaves.len() {
        if !matches!(leaves[at].location.key, b"value" | b"Value" | b"ParameterValue") {
            continue;
        }
        let value = &leaves[at];
        let is_label = |leaf: &&Leaf| {
            let between = leaf.range.end.min(value.range.end)..leaf.range.start.max(value.range.start);
            is_among(leaf, "name key ParameterKey") && memchr::memchr2(b'{', b'}', &json[between]).is_none()
        };
        let label = leaves[at.saturating_sub(6)..leaves.len().min(at + 7)].iter().find(is_label);
        leaves[at].location.label = label.map_or(b"", |label| &json[label.range.clone()]);
    }
}

/// The leaves in order, and where the text stops being JSON, if it does. A text that is cut short does not.
pub fn leaves(json: &[u8], is_data: bool) -> (Vec<Leaf<'_>>, Option<usize>) {
    let (mut leaves, mut outer) = (Vec::with_capacity(16), Vec::with_capacity(8));
    let mut location = Location { is_data, is_key_known: true, ..Location::default() };
    let (mut at, mut wants_key, mut wants_value, mut field_start) = (0, false, true, 0);
    while let Some(&byte) = json.get(at) {
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => {}
            b'{' | b'[' if wants_value && outer.len() < DEPTH_LIMIT => {
                outer.push(location);
                let is_data = location.is_data || !location.is_key_known || vocabulary::holds_data(location.key);
                location =
                    Location { depth: location.depth + 1, in_array: byte == b'[', previous: b"", is_data, ..location };
                if byte == b'{' {
                    (location.parent, wants_key, wants_value) = (location.key, true, false);
                }
            }
            b'}' | b']' if location.depth > 0 => {
                (location, wants_key, wants_value) = (outer.pop().unwrap_or_default(), false, false);
            }
            b',' if location.depth > 0 => (wants_key, wants_value) = (!location.in_array, location.in_array),
            b':' if location.depth > 0 => wants_value = true,
            b'"' if wants_key || wants_value => {
                let range = at + 1..string_end(json, at + 1);
                let text = &json[range.clone()];
                if wants_key || location.in_array {
                    field_start = at;
                }
                at = range.end;
                if wants_key {
                    (location.key, location.is_key_known) = (text, vocabulary::is_known(text));
                    leaves.extend((!location.is_key_known).then_some(Leaf { range, role: Role::Key, location }));
                } else {
                    leaves.push(Leaf { range, role: Role::String, location });
                    location.previous = if location.in_array { text } else { b"" };
                }
                (wants_key, wants_value) = (false, false);
            }
            _ => {
                let length = json[at..].iter().take_while(|byte| !b",]} \t\r\n".contains(byte)).count();
                let word = &json[at..at + length];
                let is_number = word.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'));
                let is_literal = || [&b"true"[..], b"false", b"null"].iter().any(|literal| literal.starts_with(word));
                if !wants_value || length == 0 || !(is_number || is_literal()) {
                    // A stray quote may have ended the last string early, so its whole field counts as unsound.
                    leaves.retain(|leaf| leaf.range.start < field_start);
                    return (leaves, Some(field_start));
                }
                if is_number && (location.key == b"index" || !location.is_key_known) {
                    leaves.push(Leaf { range: at..at + length, role: Role::Number, location });
                }
                (at, wants_value) = (at + length - 1, false);
            }
        }
        at += 1;
    }
    label_values(json, &mut leaves);
    (leaves, None)
}

/// Well above what a reader takes, so that only a broken line reaches it.
const DEPTH_LIMIT: usize = 2 * crate::protocol::NESTING_LIMIT;

fn string_end(json: &[u8], mut at: usize) -> usize {
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if json[at + found] == b'"' {
            return at + found;
        }
        at += found + 2;
    }
    json.len()
}
