//! Changes one value in a line, while every other byte stays.

use serde_json::Value;

use crate::protocol::{Parser, without_lone_surrogates};

/// Puts what `new` makes of the value at `path` in its place.
pub fn replace<'a>(line: &mut Vec<u8>, path: &[&str], new: impl FnOnce(&Value) -> Option<&'a Value>) {
    // Mending keeps the length, so spans hold.
    let edit = str::from_utf8(line).ok().map(without_lone_surrogates).and_then(|text| {
        let raw = path.iter().try_fold(Parser::at(&text, 0).raw().ok()?, |raw, key| raw.get(key))?;
        let old = serde_json::from_str(raw.json).ok()?;
        new(&old).filter(|new| **new != old).map(|new| (raw.span.range(), new.to_string()))
    });
    if let Some((range, new)) = edit {
        line.splice(range, new.into_bytes());
    }
}
