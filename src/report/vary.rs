//! What every format says of a run with `--vary`.

use crate::check::replay::Outcome;
use crate::check::vary::{CATALOGUE, Cause, VARIED_BYTES};

/// How many further causes of one failure are named.
const ALSO_NAMED: usize = 5;

pub fn explained(cause: &Cause) -> Vec<String> {
    let mut lines = vec![format!("the client fails when {}", cause.when)];
    lines.extend(cause.also_when.iter().take(ALSO_NAMED).map(|when| format!("also when {when}")));
    let more = cause.also_when.len().saturating_sub(ALSO_NAMED);
    lines.extend((more > 0).then(|| format!("and in {more} more, which --format json lists")));
    lines.push(format!("made from: {}", cause.of));
    let variations = CATALOGUE.iter().filter(|variation| cause.variations.contains(&variation.name));
    lines.extend(variations.map(|it| format!("variation {}: {}. Source: {}", it.name, it.summary, it.source)));
    lines.push(format!("to reproduce: {}", cause.command));
    lines
}

pub fn notes(outcome: &Outcome) -> Vec<String> {
    let Some(tried) = &outcome.tried else { return Vec::new() };
    let limit = format!("only turns in a capture's first {} MiB are varied, and no history", VARIED_BYTES >> 20);
    [
        ("variations not tried, for want of a capture that they fit or of a higher --vary", tried.unused.join(", ")),
        (&limit, tried.partly_varied.join(", ")),
    ]
    .into_iter()
    .filter(|(_, names)| !names.is_empty())
    .map(|(why, names)| format!("{why}: {names}"))
    .collect()
}
