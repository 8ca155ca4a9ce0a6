//! Any project's log. A message is an outermost object of the protocol's, wherever it stands: after a logger's
//! prefix, under any keys, in a list or in a string. All else is skipped.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::{ControlFlow, Range};

use rustc_hash::FxHashSet;

use super::decode::{Visit, decode};
use super::entry::{Content, Entry, Flaw, FlawKind, Form, Record};
use super::frames::Frame;
use super::senders::Senders;
use super::{indented, line};
use crate::protocol::{Body, Message, Parser, Raw, fingerprint, kinds, without_lone_surrogates};

/// How many objects, lists and strings may stand around a message. Each costs one more reading of it.
const DEEPEST: usize = 16;

/// How many different paths to a message are remembered.
const MOST_PATHS: usize = 64;

/// What stands around a value.
#[derive(Clone, Copy, Default)]
struct Wrapping {
    depth: usize,
    /// A hash of the keys that lead to it, or 0 for none.
    path: u64,
    /// A hash of the keys and words around it, some of which may name a direction.
    label: u64,
    time: Option<u64>,
    keeps_copies: bool,
}

impl Wrapping {
    fn beside(self, word: &str) -> Self {
        let is_label = word.len() <= 24 && !word.contains(|c: char| c.is_ascii_digit() || c == '{');
        Self { label: if is_label { self.label.rotate_left(1) ^ fingerprint(word) } else { self.label }, ..self }
    }

    fn after(self, prefix: &str) -> Self {
        let words = || prefix.split(|c: char| c.is_whitespace() || "[]\"=".contains(c));
        let time = words().find_map(line::milliseconds).or(line::timestamp(prefix.as_bytes()).1);
        Self { time: time.or(self.time), ..words().fold(self, Self::beside) }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Certainty {
    /// It has a `type` or begins like JSON, so it counts only where the log keeps its messages.
    Possible,
    /// It is of a known type, or has the CLI's ids.
    Likely,
    /// No other program would have written it.
    Certain,
}

/// A message, or what is left of one.
struct Found {
    /// Where it stands in the frame, or where the string does that holds it.
    range: Range<usize>,
    /// Its text, if a string holds it.
    unquoted: Option<String>,
    wrapping: Wrapping,
    certainty: Certainty,
    /// Hashes of its type and its uuid, by which a second copy is known.
    identity: (u64, Option<u64>),
}

impl Found {
    fn size(&self) -> usize {
        self.unquoted.as_ref().map_or(self.range.len(), String::len)
    }
}

fn certainty_of(message: &Message) -> Option<Certainty> {
    let is_sound = kinds::is_message_type(message.kind.as_deref()?) && !message.is_malformed();
    let has_id = message.uuid.is_some() || message.session_id.is_some();
    Some(match message.body {
        _ if message.uuid.is_some() && message.get("parentUuid").is_some() => Certainty::Certain,
        _ if !is_sound && message.uuid.is_some() && message.session_id.is_some() => Certainty::Likely,
        _ if !is_sound => Certainty::Possible,
        Body::Other | Body::Result(_) if !has_id && message.get("subtype").is_none() => Certainty::Likely,
        _ => Certainty::Certain,
    })
}

fn in_value(value: Raw, wrapping: Wrapping) -> Vec<Found> {
    let inner = Wrapping { depth: wrapping.depth + 1, ..wrapping };
    match value.json.as_bytes() {
        _ if wrapping.depth > DEEPEST => Vec::new(),
        [b'{', ..] => in_object(value, inner),
        [b'[', ..] => value.items().into_iter().flat_map(|item| in_value(item, inner)).collect(),
        [b'"', ..] if value.json.contains('{') => {
            let text = value.string().unwrap_or_default();
            let mut all = in_text(&text, inner);
            for found in &mut all {
                found.unquoted.get_or_insert_with(|| text[found.range.clone()].into());
                found.range = value.span.range();
            }
            all
        }
        _ => Vec::new(),
    }
}

fn in_object(object: Raw, wrapping: Wrapping) -> Vec<Found> {
    let mut message = Message::default();
    let certainty = message.read(&mut object.parser()).ok().and_then(|_| certainty_of(&message));
    // The CLI's echo of a prompt has the prompt's uuid, and is no copy of it.
    let uuid = message.uuid.as_deref().map(|uuid| fingerprint(uuid) ^ u64::from(message.is_true("isReplay")));
    let identity = (fingerprint(message.kind.as_deref().unwrap_or("")), uuid);
    let itself =
        certainty.map(|certainty| Found { range: object.span.range(), unquoted: None, wrapping, certainty, identity });
    let (is_message, is_certain) = (certainty >= Some(Certainty::Likely), certainty == Some(Certainty::Certain));
    if is_certain && (message.uuid.is_some() || !message.parts().is_empty()) {
        return Vec::from_iter(itself);
    }
    let entries = object.entries();
    let time = |key| line::milliseconds(&Raw::among(&entries, key)?.string()?);
    let wrapping = Wrapping {
        time: ["timestamp", "time", "ts"].into_iter().find_map(time).or(wrapping.time),
        ..entries.iter().fold(wrapping, |wrapping, (key, value)| wrapping.beside(key).beside(value.json))
    };
    let under = |key| Wrapping { path: wrapping.path.rotate_left(1) ^ fingerprint(key), ..wrapping.beside(key) };
    let groups = entries.iter().map(|(key, value)| in_value(*value, under(key)));
    let mut inside = if wrapping.keeps_copies { groups.flatten().collect() } else { without_copies(groups.collect()) };
    // A wrapper may borrow a `type` of the protocol's. Any other message inside a message is only quoted.
    let is_control = matches!(message.body, Body::Request(_) | Body::Response(_));
    let is_wrapped = |found: &Found| {
        let is_fuller = found.identity.1.is_some() && found.unquoted.is_none() && !is_control;
        found.certainty == Certainty::Certain && (!is_certain || is_fuller || found.identity.0 == identity.0)
    };
    if !is_message || !inside.iter().any(is_wrapped) {
        inside.retain(|_| !is_message);
        let has_message = inside.iter().any(|found| found.certainty > Certainty::Possible);
        inside.splice(0..0, itself.filter(|_| !has_message));
    }
    inside
}

/// Takes what each key of an object holds. Of two keys that hold the same message, the fuller one counts.
fn without_copies(mut groups: Vec<Vec<Found>>) -> Vec<Found> {
    groups.retain(|group| !group.is_empty());
    if groups.iter().flatten().any(|found| found.certainty > Certainty::Possible) {
        groups.retain(|group| group.iter().any(|found| found.certainty > Certainty::Possible));
        groups.sort_by_cached_key(|group| Reverse((group.len(), group[0].identity.1.is_some(), group[0].size())));
        let mut seen = FxHashSet::default();
        groups.retain(|group| {
            let is_new = !seen.contains(&group[0].identity);
            seen.extend(group.iter().filter(|_| is_new).flat_map(|it| [it.identity, (it.identity.0, None)]));
            is_new
        });
        groups.sort_by_key(|group| group[0].range.start);
    }
    groups.into_iter().flatten().collect()
}

/// Where each piece of JSON stands in any number of lines, and its value if it is whole. One may run over several.
fn pieces_of(text: &str) -> Vec<(Range<usize>, Option<Raw<'_>>)> {
    let (mut all, mut from, mut line_end) = (Vec::new(), 0, 0);
    while from < text.len() {
        if from >= line_end {
            line_end = text[from..].find('\n').map_or(text.len(), |at| from + at + 1);
        }
        let Some(start) = indented::opening(&text.as_bytes()[from..line_end]).map(|at| from + at) else {
            from = line_end;
            continue;
        };
        // Anything but a separator straight after it is the remains of another line.
        let is_whole =
            |value: &Raw| !text[value.span.range().end..].starts_with(|c: char| c == '{' || c.is_alphanumeric());
        let value = Parser::at(&text[start..], start).raw().ok().filter(is_whole);
        // A prefix may quote some other object in short, as in `ctx={"a":1,...}`.
        let next = || Some(start + 1 + indented::opening(&text.as_bytes()[start + 1..line_end])?);
        let is_closed = |piece: &str| piece.contains('}') && !piece.contains("\"type\"");
        if let Some(next) = value.is_none().then(next).flatten().filter(|next| is_closed(&text[start..*next])) {
            from = next;
            continue;
        }
        from = match value {
            Some(value) => value.span.range().end,
            None if text[start + 1..line_end].trim().is_empty() => text.len(),
            None => line_end,
        };
        all.push((start..start + text[start..from].trim_end().len(), value));
    }
    all
}

fn in_text(text: &str, wrapping: Wrapping) -> Vec<Found> {
    let (mut all, mut from, mut around) = (Vec::new(), 0, wrapping);
    for (range, value) in pieces_of(text) {
        let gap = &text[std::mem::replace(&mut from, range.end)..range.start];
        around = match gap.rsplit_once('\n') {
            Some((_, prefix)) => wrapping.after(prefix),
            None if around.label == wrapping.label => around.after(gap),
            None => around,
        };
        match value {
            Some(value) => all.extend(in_value(value, around)),
            None => {
                let wrapping = Wrapping { depth: around.depth + 1, ..around };
                all.push(Found {
                    range,
                    unquoted: None,
                    wrapping,
                    certainty: Certainty::Possible,
                    identity: (0, None),
                });
            }
        }
    }
    all
}

/// The frame with spaces in place of the text inside its indented object.
fn cleared(mut bytes: Cow<'_, [u8]>, is_value: bool) -> Cow<'_, [u8]> {
    if is_value && line::flaw(&bytes).is_some() {
        indented::blank_text(bytes.to_mut());
    }
    bytes
}

/// Each stand-in is as long as what it replaces, so that the message's own bytes can be judged.
fn parsable(bytes: &[u8]) -> String {
    let pieces = bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), &"???"[..chunk.invalid().len()]]);
    without_lone_surrogates(&pieces.collect::<String>()).into()
}

/// The frame as it is parsed, and what it holds.
fn search<'a>(frame: Frame<'a>) -> (Cow<'a, [u8]>, Vec<Found>) {
    let bytes = cleared(indented::without_colours(frame.bytes), frame.is_value);
    let found = in_text(&parsable(&bytes), Wrapping::default());
    (bytes, found)
}

/// What a frame shows of its file.
#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    /// A message stands in it, with nothing but text around it.
    Message,
    /// A message stands inside other JSON.
    Wrapper,
}

pub fn proof(frame: Frame) -> Option<Proof> {
    let found = search(frame).1.into_iter().find(|found| found.certainty == Certainty::Certain)?;
    Some(if found.wrapping.path == 0 { Proof::Message } else { Proof::Wrapper })
}

/// A copy of the frame with spaces in place of all but its whole JSON, and where each value stands.
pub fn json_alone(frame: &[u8], is_value: bool) -> (Vec<u8>, Vec<Range<usize>>) {
    let (bytes, mut json) = (cleared(frame.into(), is_value), vec![b' '; frame.len()]);
    let text = parsable(&bytes);
    let values: Vec<_> = pieces_of(&text).into_iter().filter_map(|(range, value)| value.map(|_| range)).collect();
    values.iter().for_each(|range| json[range.clone()].copy_from_slice(&bytes[range.clone()]));
    (json, values)
}

/// Where each message stands in the JSON, or the string that holds it, and a hash of its uuid.
pub fn messages_in(json: &[u8]) -> Vec<(Range<usize>, Option<u64>)> {
    let text = without_lone_surrogates(str::from_utf8(json).unwrap_or(""));
    let value = Parser::at(&text, 0).raw().ok();
    let mut all =
        value.map_or(Vec::new(), |value| in_value(value, Wrapping { keeps_copies: true, ..Wrapping::default() }));
    all.retain(|found| found.certainty > Certainty::Possible);
    all.dedup_by_key(|found| found.range.start);
    all.into_iter().map(|found| (found.range, found.identity.1)).collect()
}

#[derive(Default)]
pub struct Log {
    /// The paths under which the log has held messages.
    paths: FxHashSet<u64>,
    senders: Senders,
    /// The last message that had a uuid.
    last: Option<((u64, Option<u64>), Wrapping)>,
}

/// A message of a log, as a frame of its own.
pub struct Logged<'a> {
    pub frame: Frame<'a>,
    wrapping: Wrapping,
}

impl Log {
    /// `first` is the frame that showed the file to be a log.
    pub fn new(first: Frame) -> Self {
        let mut log = Self::default();
        let _ = log.messages(first, &mut |_| ControlFlow::Continue(()));
        log
    }

    pub fn messages(&mut self, frame: Frame, visit: &mut dyn FnMut(Logged) -> ControlFlow<()>) -> ControlFlow<()> {
        let (bytes, mut all) = search(frame);
        let paths = all.iter().filter(|found| found.certainty == Certainty::Certain).map(|found| found.wrapping.path);
        self.paths.extend(paths.take(MOST_PATHS.saturating_sub(self.paths.len())));
        all.retain(|found| found.certainty > Certainty::Possible || self.is_in_place(found, &bytes));
        all.retain(|found| !self.is_copy(found));
        let (mut line, mut counted) = (frame.line, 0);
        for found in &all {
            let start = found.range.start.max(counted);
            line += memchr::memchr_iter(b'\n', &bytes[std::mem::replace(&mut counted, start)..start]).count() as u64;
            let own = found.unquoted.as_ref().map_or(&bytes[found.range.clone()], |text| text.as_bytes());
            let is_value = own.contains(&b'\n');
            let newline = frame.newline || found.unquoted.is_some();
            visit(Logged { frame: Frame { line, bytes: own, is_value, newline, ..frame }, wrapping: found.wrapping })?;
        }
        ControlFlow::Continue(())
    }

    /// A program may log a message as it came, and again as it handles it. One that the CLI sent twice stands twice
    /// among the same words.
    fn is_copy(&mut self, found: &Found) -> bool {
        let Wrapping { label, path, .. } = found.wrapping;
        let is_copy = self
            .last
            .is_some_and(|(identity, last)| identity == found.identity && (last.label, last.path) != (label, path));
        if !is_copy && found.identity.1.is_some() {
            self.last = Some((found.identity, found.wrapping));
        }
        is_copy
    }

    /// Under the keys that have held messages, anything is meant for one. After a mere prefix a log has other JSON
    /// too, so there it takes a known `type`.
    fn is_in_place(&self, found: &Found, frame: &[u8]) -> bool {
        if found.wrapping.path != 0 {
            return self.paths.contains(&found.wrapping.path);
        }
        let text = found.unquoted.as_ref().map_or(&frame[found.range.clone()], |text| text.as_bytes());
        let words = text.split(|byte| matches!(byte, b'"' | b'\\')).filter(|word| !word.is_empty());
        let kind = words.skip_while(|word| *word != b"type").nth(2);
        let is_known = kind.and_then(|kind| str::from_utf8(kind).ok()).is_some_and(kinds::is_message_type);
        let is_torn = found.identity.0 == 0;
        if self.paths.contains(&0) { is_known } else { is_torn && found.range.start == line::timestamp(frame).0 }
    }

    pub fn decode(&mut self, frame: Frame, visit: Visit) -> ControlFlow<()> {
        if frame.too_long {
            return decode(Form::Wrapped, 0, frame, false, visit);
        }
        let (mut senders, mut is_empty) = (std::mem::take(&mut self.senders), true);
        let has_wrappers_only = !self.paths.contains(&0);
        let flow = self.messages(frame, &mut |Logged { frame, wrapping }| {
            is_empty = false;
            decode(Form::Wrapped, 0, frame, false, &mut |entry| {
                let entry = Entry { time: wrapping.time, ..entry.sent_by(senders.of(entry, wrapping.label)) };
                let record = match &entry.record {
                    Record::Line(line) => match line.content {
                        Content::Invalid(flaw) if flaw.kind == FlawKind::CutShort && !frame.newline => {
                            Record::Broken(Flaw { kind: FlawKind::Unfinished, ..flaw })
                        }
                        Content::Invalid(flaw) if wrapping.path == 0 && has_wrappers_only => Record::Broken(flaw),
                        _ => entry.record.clone(),
                    },
                    other => other.clone(),
                };
                visit(&Entry { record, ..entry })
            })
        });
        self.senders = senders;
        if is_empty { visit(&Entry::aside(Form::Wrapped, 0, frame)) } else { flow }
    }
}
