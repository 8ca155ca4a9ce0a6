//! The ways in which one record can be made shorter.

use std::ops::Range;

use crate::capture::raw;
use crate::protocol::{NESTING_LIMIT, Parser, Raw, without_lone_surrogates};

/// A value of more bytes is worth losing. Ids, times and short sentences stay, since they make a line look real.
const BULKY: usize = 64;

/// How many characters of a long text stay, if it is needed and its end is not.
const SHORT: usize = 24;

pub struct Cut {
    /// The bytes that go.
    pub range: Range<usize>,
    /// The bulky value that it is about.
    pub value: Range<usize>,
}

/// The cuts, from the line's end to its start, and those of a value before those of its parts. So each still fits
/// the line after earlier ones are made, unless it lies in a value that was cut.
pub fn cuts(line: &[u8]) -> Vec<Cut> {
    let ((json, values), mut cuts) = (raw::json_alone(line, false), Vec::new());
    for value in values.into_iter().rev() {
        let Ok(json) = str::from_utf8(&json[value.clone()]).map(without_lone_surrogates) else { continue };
        Parser::at(&json, value.start).raw().into_iter().for_each(|record| inside(record, 0, &mut cuts));
    }
    cuts
}

fn inside(outer: Raw, depth: usize, cuts: &mut Vec<Cut>) {
    let whole = outer.span.range();
    if outer.json.starts_with('"') {
        let is_outside_escape = |(at, _): &(usize, char)| !outer.json.as_bytes()[at - 6..*at].contains(&b'\\');
        let end = outer.json.char_indices().skip(SHORT).take(SHORT).find(is_outside_escape);
        let range = end.map(|(at, _)| whole.start + at..whole.end - 1).filter(|range| !range.is_empty());
        return cuts.extend(range.map(|range| Cut { range, value: whole }));
    }
    let parts =
        if outer.is_object() { outer.entries().into_iter().map(|(_, value)| value).collect() } else { outer.items() };
    for (at, part) in parts.iter().enumerate().rev().filter(|(_, part)| part.json.len() > BULKY) {
        let value = part.span.range();
        let start = at.checked_sub(1).map_or(whole.start + 1, |before| parts[before].span.range().end);
        cuts.push(Cut { range: start..value.end, value });
        if depth < NESTING_LIMIT {
            inside(*part, depth + 1, cuts);
        }
    }
}

/// A field takes the comma before it along. The first has none, and takes the one after it, if that is still there.
pub fn without(line: &[u8], cut: &Cut) -> Vec<u8> {
    let (before, after) = (&line[..cut.range.start], &line[cut.range.end..]);
    let is_first = cut.range.start <= cut.value.start && matches!(before.last(), Some(b'{' | b'['));
    [before, after.trim_ascii_start().strip_prefix(b",").filter(|_| is_first).unwrap_or(after)].concat()
}
