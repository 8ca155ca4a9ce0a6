//! Holds the diffs that an agent shows against the changes that the CLI made.

use rustc_hash::FxHashSet;

use super::message::{Faults, quoted};
use super::transcript::{ShownCall, Transcript};
use super::wire::{Call, Overheard};
use crate::check::rules::BreachKind;

/// An agent may first show a guess, and mend it when the call has run. So only the last word counts.
pub fn check(transcript: &Transcript, wire: &Overheard, faults: &mut Faults) {
    for call in wire.calls.iter().filter(|call| call.failed == Some(false)) {
        if let Some(detail) = transcript.calls.get(&call.id).and_then(|shown| fault(shown, call)) {
            faults.add(BreachKind::Diff, format!("the diff of the call {} {detail}", quoted(&call.id)));
        }
    }
}

fn fault(shown: &ShownCall, call: &Call) -> Option<String> {
    shown.diffs().next()?;
    let original = call.outcome["originalFile"].as_str();
    let (before, after) = match &*call.name {
        "Write" => (original.unwrap_or_default(), call.input["content"].as_str()?),
        "Edit" => (call.input["old_string"].as_str()?, call.input["new_string"].as_str()?),
        _ => return None,
    };
    let file = call.input["file_path"].as_str()?.rsplit(['/', '\\']).next()?;
    if let Some(other) = shown.diffs().find(|diff| !diff.path.to_string_lossy().ends_with(file)) {
        return Some(format!("is of {}, and not of {}", quoted(&other.path.to_string_lossy()), quoted(file)));
    }
    let old = Vec::from_iter(shown.diffs().filter_map(|diff| diff.old_text.as_deref())).join("\n");
    let new = Vec::from_iter(shown.diffs().map(|diff| &*diff.new_text)).join("\n");
    let lacks = |key: &str, side: &str, text: &str, other: &str| {
        let line = only_in(text, other).find(|line| !side.contains(line))?;
        Some(format!("lacks {} in `{key}`", quoted(line)))
    };
    // A diff may hold the lines around a change, but none that the file never had.
    let edited = original.map(|it| it.replace(before, after)).filter(|_| call.name == "Edit");
    let written = if call.name == "Write" { Some(after) } else { edited.as_deref() };
    let adds = |key: &str, side: &str, file: Option<&str>| {
        let line = only_in(side, file?).find(|line| file.is_some_and(|file| !file.contains(line)))?;
        Some(format!("has {} in `{key}`, which is not in the file", quoted(line)))
    };
    lacks("newText", &new, after, before)
        .or_else(|| lacks("oldText", &old, before, after))
        .or_else(|| adds("newText", &new, written))
        .or_else(|| adds("oldText", &old, original))
}

/// The lines of a text that the other does not have.
fn only_in<'a>(text: &'a str, other: &'a str) -> impl Iterator<Item = &'a str> {
    let others: FxHashSet<_> = other.lines().map(str::trim).chain([""]).collect();
    text.lines().map(str::trim).filter(move |line| !others.contains(line))
}
