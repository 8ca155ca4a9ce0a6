//! `--all-text`: replaces whole texts, but for the parts that a rule or the player goes by.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::escapes::Edit;
use super::placeholders::{self, Kind, Placeholders};
use super::vocabulary::{self, MODEL, pattern};
use crate::capture::FlawKind;
use crate::protocol::{NESTING_LIMIT, SESSION_COMMANDS, wording};

/// Whether nothing is left of the text but placeholders, white space and lone surrogates.
fn is_spent(text: &[u8]) -> bool {
    let is_blank = |gap: &[u8]| {
        str::from_utf8(gap).is_ok_and(|gap| gap.chars().all(|c| c.is_whitespace() || c == char::REPLACEMENT_CHARACTER))
    };
    let mut from = 0;
    placeholders::within(text).all(|range| is_blank(&text[std::mem::replace(&mut from, range.end)..range.start]))
        && is_blank(&text[from..])
}

/// Replaces the range, but for the CLI's own phrases that the rules read.
pub fn part(text: &[u8], range: Range<usize>, placeholders: &mut Placeholders) -> Vec<Edit> {
    static PHRASE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&wording::phrases().map(regex::escape).collect::<Vec<_>>().join("|")));
    let (offset, text, mut from) = (range.start, &text[range], 0);
    let kept = PHRASE.find_iter(text).map(|phrase| phrase.range()).chain(std::iter::once(text.len()..text.len()));
    let pieces = kept.map(|phrase| std::mem::replace(&mut from, phrase.end)..phrase.start);
    let edit =
        |piece: Range<usize>| Edit::new(piece.clone(), placeholders.of(Kind::Text, &text[piece])).shifted(offset);
    pieces.filter(|piece| !is_spent(&text[piece.clone()])).map(edit).collect()
}

/// Keeps the command or the marker that tells a client what sort of text it is.
pub fn text(text: &[u8], placeholders: &mut Placeholders) -> Vec<Edit> {
    static MARKS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let command = format!(r"\s*(?:/compact|{})(?:\s|$)", SESSION_COMMANDS.join("|"));
        let tag = "(?:local-command-(?:stdout|stderr|caveat)|command-(?:name|message|args))>";
        let interrupted = r"\[Request interrupted(?: by user(?: for tool use)?\])?";
        [format!("^(?:{command}|<{tag}|{interrupted})"), format!("</{tag}$")].map(|source| pattern(&source))
    });
    let Some(start) = MARKS[0].find(text).map(|mark| mark.end()) else {
        return part(text, 0..text.len(), placeholders);
    };
    let end = MARKS[1].find_at(text, start).map_or(text.len(), |mark| mark.start());
    part(text, start..end, placeholders)
}

/// The name of a field, an agent or a tool stays if it is built in.
pub fn name(name: &[u8], placeholders: &mut Placeholders) -> Vec<Edit> {
    let is_built_in = vocabulary::is_known(name) || vocabulary::is_model(name);
    if is_built_in { Vec::new() } else { part(name, 0..name.len(), placeholders) }
}

/// A provider's name for a model may start with the customer's own ids.
pub fn model(name: &[u8], placeholders: &mut Placeholders) -> Vec<Edit> {
    part(name, 0..MODEL.find(name).map_or(name.len(), |model| model.start()), placeholders)
}

/// A key of the header's `files`.
pub fn file_name(path: &[u8], placeholders: &mut Placeholders) -> Vec<Edit> {
    static AGENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.*?)\.claude[/\\]agents[/\\](?:(.*)[/\\])?(.*)\.md$"));
    let Some(groups) = AGENT.captures(path) else { return part(path, 0..path.len(), placeholders) };
    let edits = |piece: regex::bytes::Match| {
        let start = piece.start();
        name(piece.as_bytes(), placeholders).into_iter().map(move |edit| edit.shifted(start))
    };
    groups.iter().skip(1).flatten().flat_map(edits).collect()
}

/// A value of the header's `files`. An agent's file keeps the model that it asks for.
pub fn file(text: &[u8], placeholders: &mut Placeholders) -> Vec<Edit> {
    #[derive(serde::Deserialize)]
    struct FrontMatter {
        name: Option<String>,
        description: Option<String>,
        model: String,
    }
    let whole = String::from_utf8_lossy(text);
    let halves = crate::text::front_matter(&whole);
    let parsed = halves.and_then(|(front, body)| Some((serde_saphyr::from_str::<FrontMatter>(front).ok()?, body)));
    let Some((front, body)) = parsed else { return part(text, 0..text.len(), placeholders) };
    let mut scrubbed = |text: &str| {
        let edits = name(text.as_bytes(), placeholders);
        String::from_utf8_lossy(&super::escapes::applied(text.as_bytes(), &edits)).into_owned()
    };
    let fields = [("name", front.name), ("description", front.description), ("model", Some(front.model))];
    let lines = fields.into_iter().filter_map(|(key, value)| Some(format!("{key}: \"{}\"\n", scrubbed(value?.trim()))));
    let front: String = lines.collect();
    let file = format!("---\n{front}---\n{}", scrubbed(body.trim()));
    Vec::from_iter((file.as_bytes() != text).then(|| Edit::new(0..text.len(), file)))
}

/// A line with no text of its own, and with the same flaw. It keeps only what any line with that flaw has, so that
/// the player still takes the original for it.
pub fn broken_line(line: &[u8], flaw: FlawKind, placeholders: &mut Placeholders) -> Vec<Edit> {
    let too_deep = [b"\":".as_slice(), &[b'['; 2 * NESTING_LIMIT]].concat();
    let around_placeholders: &[&[u8]] = match flaw {
        FlawKind::CutShort => &[b"{\"", b""],
        FlawKind::Spliced => &[b"{\"", b"{\"", b""],
        FlawKind::BadSyntax => &[b"{\"", b"\"", b""],
        FlawKind::NotUtf8 => &[b"{\"", b"\xff", b""],
        FlawKind::NotAnObject => &[b"\"", b"\""],
        FlawKind::TooDeep => &[b"{\"", &too_deep],
        _ => &[b"", b""],
    };
    let is_done = |first: Range<usize>| around_placeholders.join(&line[first]) == line.trim_ascii_end();
    if placeholders::within(line).next().is_some_and(is_done) {
        return Vec::new();
    }
    let mut short = around_placeholders.join(placeholders.of(Kind::Text, line).as_bytes());
    // An element of an indented array keeps its height, so that later lines keep their numbers.
    short.extend(line.iter().filter(|byte| **byte == b'\n'));
    vec![Edit::new(0..line.len(), short)]
}
