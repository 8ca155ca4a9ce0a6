//! What must hold for any bytes. Property tests and the fuzz targets call these, and each panics on a fault.
//!
//! conform reads JSON with scanners of its own, for speed and for the places of values. Each is held to serde_json.

use std::ops::ControlFlow;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::capture::{Capture, raw};
use crate::check::config::Config;
use crate::check::replay::Replay;
use crate::check::transcript;
use crate::protocol::{Parser, SyntaxError, without_lone_surrogates};
use crate::report;
use crate::scrub::escapes::{Cursor, unescaped};
use crate::scrub::strings::{self, Role};

/// serde_json has limits that JSON has not, and conform's are others.
fn is_past_limits(error: &serde_json::Error) -> bool {
    ["number out of range", "recursion limit"].iter().any(|limit| error.to_string().contains(limit))
}

/// The parser takes what serde_json takes, reads the same values, and knows where each stands.
pub fn parser(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let theirs = serde_json::from_str::<Value>(text);
    if theirs.as_ref().is_err_and(is_past_limits) {
        return;
    }
    let (mut walked, mut skipped) = (Parser::at(text, 0), Parser::at(text, 0));
    let ours = value(&mut walked, text).and_then(|value| walked.finish().map(|()| value));
    assert_eq!(ours.ok().as_ref(), theirs.as_ref().ok(), "{text}");
    assert_eq!(skipped.skip().and_then(|()| skipped.finish()).is_ok(), theirs.is_ok(), "{text}");
}

fn value(json: &mut Parser, text: &str) -> Result<Value, SyntaxError> {
    let (mut fields, mut items) = (serde_json::Map::new(), Vec::new());
    let (value, raw) = json.spanned(|json| {
        Ok(match json.peek()? {
            b'{' => {
                let mut key_start = json.position() + 1;
                json.object(|json, key| {
                    // The parser gives a key with an escape as empty, so it is read from the text.
                    let spelt = text[key_start..json.position() - 1].trim_start().trim_start_matches(',');
                    let decoded: String = serde_json::from_str(spelt).unwrap();
                    assert_eq!(key, if spelt.contains('\\') { "" } else { &decoded });
                    fields.insert(decoded, value(json, text)?);
                    key_start = json.position();
                    Ok(())
                })?;
                fields.into()
            }
            b'[' => json.array(|json| value(json, text).map(|item| items.push(item))).map(|_| items)?.into(),
            b'"' => json.string()?.as_deref().into(),
            _ => {
                let (count, raw) = json.spanned(Parser::count)?;
                let value: Value = serde_json::from_str(raw.json).unwrap_or_default();
                assert!(value.as_u64().is_none_or(|number| count == Some(number)), "{}", raw.json);
                value
            }
        })
    })?;
    assert_eq!(&text[raw.span.range()], raw.json);
    Ok(value)
}

/// An array of objects is cut where serde_json cuts it, and any frame stands where it says.
pub fn frames(bytes: &[u8]) {
    let (mut ours, mut in_values) = (Vec::new(), false);
    let read = raw::each(bytes, |frame| {
        let (before, rest) = bytes.split_at(frame.offset as usize);
        assert!(rest.starts_with(frame.bytes));
        assert_eq!(frame.line as usize, 1 + memchr::memchr_iter(b'\n', before).count());
        ours.push(frame.bytes.to_vec());
        in_values = frame.is_value;
        ControlFlow::Continue(())
    });
    read.unwrap();
    if let Ok(theirs) = serde_json::from_slice::<Vec<&RawValue>>(bytes)
        && theirs.iter().all(|item| item.get().starts_with('{'))
        // Only the start of a file is looked at to tell an array from lines.
        && (in_values || bytes.iter().take(200).any(|byte| *byte == b'{'))
    {
        assert_eq!(ours, theirs.iter().map(|item| item.get().as_bytes()).collect::<Vec<_>>());
    }
}

/// Scrub finds every string that serde_json does, in order, since one that it missed would leak.
pub fn leaves(bytes: &[u8]) {
    let (leaves, unsound) = strings::leaves(bytes, false);
    assert!(leaves.iter().all(|leaf| bytes.get(leaf.range.clone()).is_some()));
    if serde_json::from_slice::<Value>(bytes).is_ok() {
        let ours = leaves.iter().filter(|leaf| leaf.role == Role::String).map(|leaf| &bytes[leaf.range.clone()]);
        let mut theirs = Vec::new();
        strings_in(serde_json::from_slice(bytes).unwrap(), &mut theirs);
        assert_eq!((ours.collect::<Vec<_>>(), unsound), (theirs, None));
    }
}

/// As they are spelt, and also under a key that is repeated.
fn strings_in<'a>(json: &'a RawValue, found: &mut Vec<&'a [u8]>) {
    struct Members;
    impl<'a> serde::de::Visitor<'a> for Members {
        type Value = Vec<&'a RawValue>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: serde::de::MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry::<String, _>().transpose()).map(|entry| Ok(entry?.1)).collect()
        }
    }
    let inner = match json.get().as_bytes() {
        [b'"', text @ .., b'"'] => return found.push(text),
        [b'[', ..] => serde_json::from_str(json.get()),
        [b'{', ..] => serde::Deserializer::deserialize_map(json, Members),
        _ => return,
    };
    inner.unwrap().into_iter().for_each(|json| strings_in(json, found));
}

/// Scrub reads a string as serde_json does, and finds each character again in the bytes that spelt it.
pub fn unescaper(bytes: &[u8]) {
    let (ours, has_stray) = unescaped(bytes);
    assert_eq!(Cursor::new(bytes).range(0..ours.len()), 0..bytes.len());
    let Ok(text) = str::from_utf8(bytes) else { return };
    match serde_json::from_str::<String>(&format!("\"{}\"", without_lone_surrogates(text))) {
        Ok(theirs) => {
            assert_eq!((&*ours, has_stray), (theirs.as_bytes(), false), "{text}");
            let mut cursor = Cursor::new(bytes);
            for (at, c) in theirs.char_indices() {
                assert_eq!(unescaped(&bytes[cursor.range(at..at + c.len_utf8())]).0, c.to_string().as_bytes());
            }
        }
        Err(_) => assert!(has_stray || text.contains(|c| c < ' ' || c == '"'), "{text}"),
    }
}

/// Any file is replayed and shown, or refused by both, and every finding has its line.
pub fn reader(bytes: &[u8]) {
    let capture = Capture::in_memory("a", bytes);
    let outcome = Replay::new(&Config::default()).run(std::slice::from_ref(&capture), None);
    let lines = 1..=bytes.split(|byte| *byte == b'\n').count() as u64;
    assert!(outcome.captures.iter().flat_map(|it| &it.findings).all(|it| lines.contains(&it.place.line)));
    report::terminal::render(&outcome);
    let shown = transcript::write_text::<Box<dyn std::error::Error>>(&capture, Default::default(), &mut Vec::new());
    assert_eq!(shown.is_ok(), outcome.troubles.is_empty());
}
