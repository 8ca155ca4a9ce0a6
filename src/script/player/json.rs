//! Reads a line as a value, and changes one value in it while every other byte stays.

use std::borrow::Cow;

use serde_json::Value;

use crate::protocol::{Parser, without_lone_surrogates};

/// The line with each lone surrogate turned into U+FFFD, which keeps its length.
fn mended(line: &[u8]) -> Option<Cow<'_, str>> {
    simdutf8::basic::from_utf8(line).ok().map(without_lone_surrogates)
}

pub fn value(line: &[u8]) -> Option<Value> {
    serde_json::from_str(&mended(line)?).ok()
}

/// Puts what `new` makes of the value at `path` in its place.
pub fn replace<'a>(line: &mut Vec<u8>, path: &[&str], new: impl FnOnce(&Value) -> Option<&'a Value>) {
    let edit = mended(line).and_then(|text| {
        let raw = path.iter().try_fold(Parser::at(&text, 0).raw().ok()?, |raw, key| raw.get(key))?;
        let old = serde_json::from_str(raw.json).ok()?;
        new(&old).filter(|new| **new != old).map(|new| (raw.span.range(), new.to_string()))
    });
    if let Some((range, new)) = edit {
        line.splice(range, new.into_bytes());
    }
}
