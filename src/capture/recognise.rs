//! Tells a file's form from its content.

use super::decode::{is_header, unwrapped};
use super::entry::{FlawKind, Form};
use super::format::VERSION;
use super::frames::Frame;
use super::reader::Problem;
use super::{line, wrapper};
use crate::protocol::{Message, kinds};
use crate::text;

/// The form that the frame proves the file to have, if it proves one.
pub fn form(frame: Frame) -> Result<Option<Form>, Problem> {
    let mut spare = String::new();
    let mut message = Message::default();
    if line::parse(frame.bytes, line::timestamp(frame.bytes).0, &mut message, &mut spare).is_err() {
        return Ok(None);
    }
    let has = |key| message.get(key).is_some();
    let is_wrapped = || line::object(frame.bytes).and_then(|object| wrapper::payload(object, true)).is_some();
    let Some(kind) = &message.kind else {
        if let Some(version) = message.get("conform").and_then(|version| version.json.parse::<u64>().ok()) {
            return if version > VERSION { Err(Problem::Newer(version)) } else { Ok(Some(Form::Conform)) };
        }
        let is_record = has("t") && matches!(message.string("from").as_deref(), Some("cli" | "client" | "stderr"));
        let wrapper = unwrapped(&message).map(|_| if has("dir") { Form::Cassette } else { Form::Direction });
        return Ok(if is_record {
            Some(Form::Conform)
        } else {
            wrapper.or_else(|| is_wrapped().then_some(Form::Wrapped))
        });
    };
    // Other programs log a `type` of `user` or `system` too, but without the protocol's fields.
    Ok(if has("parentUuid") {
        Some(Form::SessionFile)
    } else if kinds::is_message_type(kind) && !message.is_malformed() {
        Some(Form::Plain)
    } else if is_wrapped() {
        Some(Form::Wrapped)
    } else if message.session_id.is_some() && !is_header(&message) {
        Some(Form::Plain)
    } else {
        None
    })
}

/// A few plain words tell what the file is, and can be no key, address or path.
fn first_words(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    let is_plain = |word: &&str| word.len() < 20 && !word.contains(['@', '/', '\\', '=', '_']);
    let words: Vec<_> = line.split(' ').take(6).take_while(is_plain).collect();
    text::one_line(&(words.join(" ") + if words.len() < line.split(' ').count() { "…" } else { "" })).into_owned()
}

/// What a file in no known form looks like, going by its first frame that is not blank.
pub fn looks_like(frame: Frame) -> String {
    let start = frame.bytes.trim_ascii_start();
    let signatures: [(&[u8], &str); 9] = [
        (b"\x1f\x8b", "a gzip file (unpack it first)"),
        (b"PK\x03\x04", "a zip file (unpack it first)"),
        (b"{\0", "UTF-16 with no byte order mark (save it as UTF-8)"),
        (b"\0{", "UTF-16 with no byte order mark (save it as UTF-8)"),
        (b"version https://git-lfs", "a Git LFS pointer (run `git lfs pull`)"),
        (b"event:", "the API's server-sent events"),
        (b"data:", "the API's server-sent events"),
        (b"description:", "a scenario (record it with `conform record`)"),
        (b"<", "HTML or XML"),
    ];
    if frame.too_long {
        return format!("a line that {}", FlawKind::TooLong);
    }
    if let Some((_, name)) = signatures.iter().find(|(signature, _)| start.starts_with(signature)) {
        return (*name).to_owned();
    }
    let mut spare = String::new();
    let mut message = Message::default();
    match line::parse(start, 0, &mut message, &mut spare).map_err(|flaw| flaw.kind) {
        Ok(_) => match &message.kind {
            Some(kind) => format!("other JSON, with the type `{}`", text::clipped(kind, 40)),
            None => {
                let keys: Vec<&str> = message.other_keys().take(5).collect();
                format!("other JSON, with the keys `{}`", text::clipped(&keys.join(", "), 80))
            }
        },
        Err(FlawKind::PlainText) if start.contains(&0) || str::from_utf8(start).is_err() => "binary data".to_owned(),
        Err(FlawKind::PlainText) => {
            format!("plain text, starting `{}`", first_words(start))
        }
        Err(FlawKind::Spliced) if start.contains(&b'\r') => {
            "lines that end in CR alone (save it with LF or CRLF)".to_owned()
        }
        Err(flaw) => format!("a line that {flaw}"),
    }
}
