//! Tells the protocol's own words from what people, models and tools wrote.

use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::strings::Location;
use crate::protocol::fields::{self, Holds};

/// The keys of the protocol and of the files that hold it, and the names of what is built into the CLI.
static WORDS: LazyLock<FxHashSet<&[u8]>> =
    LazyLock::new(|| include_str!("words.txt").split_whitespace().map(str::as_bytes).collect());

/// For a pattern of this module's own, which any test would show to be wrong.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a built-in pattern is valid")
}

/// A model's id or alias, with what a cloud provider puts around it.
pub static MODEL: LazyLock<Regex> = LazyLock::new(|| {
    let family = "(?:haiku|sonnet|opus|fable)";
    let id = format!(r"(?:[a-z]+\.)?(?:anthropic\.)?claude-(?:[0-9]|{family}|[a-z]+-[0-9])[a-z0-9.:@-]{{0,40}}");
    pattern(&format!(r"(?i-u)(?:{id}|{family}(?:plan|-latest)?)(?:\[[0-9]+[km]\])?$"))
});

pub fn is_known(word: &[u8]) -> bool {
    WORDS.contains(word)
}

/// `words` has spaces between them. Case is ignored.
pub fn is_among(word: &[u8], words: &str) -> bool {
    words.split(' ').any(|other| other.as_bytes().eq_ignore_ascii_case(word))
}

pub fn is_model(text: &[u8]) -> bool {
    MODEL.find(text).is_some_and(|found| found.start() == 0)
}

/// In a tool's data, an unknown key is replaced, and its value goes with it.
pub fn names_model(Location { key, is_data, .. }: &Location) -> bool {
    (key.ends_with(b"model") || key.ends_with(b"Model")) && (!is_data || is_known(key))
}

pub fn is_flag(text: &[u8]) -> bool {
    match text {
        [b'-', b'-', name @ ..] => {
            name.len() < 48 && name.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'-')
        }
        [b'-', letter] => letter.is_ascii_alphabetic(),
        _ => false,
    }
}

/// Whether what lies under this key is a tool's or the user's to shape.
pub fn holds_data(key: &[u8]) -> bool {
    fields::by_key(key) == Holds::Data
}

fn is_made_of(text: &[u8], is_letter: fn(&u8) -> bool, others: &[u8]) -> bool {
    text.len() <= 80 && text.iter().all(|byte| is_letter(byte) || others.contains(byte))
}

/// Whether the value says what a message is or does. Such a value is never replaced.
pub fn is_structure(location: &Location, text: &[u8]) -> bool {
    // A path, plain or dash-joined, starts with no letter.
    let is_word = |others: &[u8]| {
        text.first().is_some_and(u8::is_ascii_lowercase) && is_made_of(text, u8::is_ascii_lowercase, others)
    };
    match location.key {
        _ if names_model(location) => is_known(text) || is_model(text),
        _ if location.is_data => false,
        b"from" | b"dir" | b"direction" | b"role" => is_known(text),
        b"fault" | b"lapse" => location.depth == 1 && is_word(b"-"),
        b"kind" => location.parent == b"breach" && is_word(b"-"),
        b"argv" => is_known(text) || is_flag(text) || is_model(text),
        b"type"
        | b"subtype"
        | b"status"
        | b"state"
        | b"session_state"
        | b"stop_reason"
        | b"terminal_reason"
        | b"behavior"
        | b"decision"
        | b"permissionDecision"
        | b"mode"
        | b"trigger"
        | b"compact_result"
        | b"thinking_display"
        | b"task_type"
        | b"outcome" => is_known(text) || is_word(b"_-"),
        b"method" | b"media_type" => is_word(b"_-/"),
        b"signal" => text.starts_with(b"SIG") && is_made_of(text, u8::is_ascii_uppercase, b"12"),
        b"claude_code_version"
        | b"cli_version"
        | b"version"
        | b"protocolVersion"
        | b"jsonrpc"
        | b"timestamp"
        | b"written_at" => is_made_of(text, u8::is_ascii_digit, b".-:+TZ"),
        _ => false,
    }
}

/// Whether the value ties lines together, or is what a client goes by to answer. Only a secret in it is replaced.
pub fn is_handle(location: &Location, text: &[u8]) -> bool {
    let is_handle = match location.key {
        b"agentId" => true,
        _ if location.is_data => false,
        b"id" | b"uuid" | b"supersedes" | b"hookCallbackIds" | b"toolUseID" => true,
        b"tool_name" | b"server_name" | b"type" | b"subtype" => true,
        b"name" => matches!(location.parent, b"content" | b"content_block" | b"params"),
        key => is_known(key) && [&b"_id"[..], b"Id", b"_uuid", b"Uuid", b"_uuids"].iter().any(|end| key.ends_with(end)),
    };
    is_handle && is_made_of(text, u8::is_ascii_alphanumeric, b"_-.:")
}
