//! Replaces the secrets in one text. The same text always comes out the same, so deltas still add up to their block.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::encodings::{CHARACTERS, COLOURS, Encoding};
use super::escapes::{Cursor, Edit, unescaped};
use super::learned::{Learned, Lessons};
use super::placeholders::{self, Kind, MASK, Placeholders};
use super::shapes::{self, KEY_BEGINS, KEY_ENDS};
use super::vocabulary::pattern;

/// Each level of JSON inside a string doubles the backslashes, so no real text has more.
const ESCAPE_LEVELS: usize = 24;

/// A replacement can put a word boundary where a pattern wants one, so the search is repeated, but not for ever.
const ROUNDS: usize = 16;

/// The largest keys in use have half as many lines.
const KEY_LINES: usize = 200;

type Hit = (Kind, Range<usize>);

#[derive(Default)]
pub struct Secrets {
    pub patterns: Vec<Regex>,
    pub placeholders: Placeholders,
    /// Filled during the first reading, and turned into `learned` for the second.
    pub lessons: Option<Lessons>,
    pub learned: Option<Learned>,
    /// How many more lines may belong to a private key that an earlier line began.
    key_lines_left: usize,
}

impl Secrets {
    pub fn new(patterns: Vec<Regex>) -> Self {
        Self { patterns, lessons: Some(Lessons::default()), ..Self::default() }
    }

    pub fn start_file(&mut self) {
        self.key_lines_left = 0;
    }

    pub fn in_text(&mut self, text: &[u8]) -> Vec<Edit> {
        self.besides(text, Vec::new())
    }

    /// For a text of which some parts are known to be private.
    pub fn parts_of(&mut self, text: &[u8], mut parts: Vec<Hit>) -> Vec<Edit> {
        parts.retain(|(_, range)| placeholders::within(&text[range.clone()]).next().is_none());
        self.besides(text, parts)
    }

    /// For a line of stderr or of a list, where a private key comes a line at a time.
    pub fn in_line(&mut self, line: &[u8]) -> Vec<Edit> {
        static PARTS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            // A logger may put the line in quotes, and more fields after it.
            let end = r#"(?:\\n)?(?:["'](?:\s|$)|\s*$)"#;
            let short = format!(r#"([A-Za-z0-9+/]+=+){end}|(?:^[+ ]?|=")([A-Za-z0-9+/]+){end}"#);
            let body = format!(r"({KEY_ENDS}|[A-Za-z0-9+/]{{16,}}=*)|{short}");
            [&format!(r#"({KEY_BEGINS})\s*$|[a-z]="[^"]*({KEY_BEGINS}){end}"#), &body, KEY_ENDS].map(pattern)
        });
        if self.key_lines_left == 0 && memchr::memmem::find(line, b"-----").is_none() {
            return self.in_text(line);
        }
        let (plain, [begin, body, end]) = (COLOURS.decoded(line), &*PARTS);
        let (plain, is_open) = (plain.as_deref().unwrap_or(line), self.key_lines_left > 0);
        let found = if is_open { body } else { begin }.captures_iter(plain);
        let mut ranges =
            Vec::from_iter(found.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.range())));
        self.key_lines_left = match is_open {
            _ if end.is_match(plain) => 0,
            true => self.key_lines_left - 1,
            false if ranges.is_empty() => 0,
            false => KEY_LINES,
        };
        COLOURS.carry_back(line, ranges.iter_mut());
        self.besides(line, ranges.into_iter().map(|range| (Kind::PrivateKey, range)).collect())
    }

    fn besides(&mut self, text: &[u8], mut hits: Vec<Hit>) -> Vec<Edit> {
        hits.extend(self.hits(text, ESCAPE_LEVELS, false));
        // Half a character would leave text that is no UTF-8.
        let goes_on = |byte: &&u8| (0x80..0xc0).contains(*byte);
        for (_, range) in
            hits.iter_mut().filter(|(_, range)| text[range.clone()].last().is_some_and(|it| !it.is_ascii()))
        {
            range.end += text[range.end..].iter().take(3).take_while(goes_on).count();
        }
        let edit = |(kind, range): Hit| {
            let value = self.value(kind, &text[range.clone()]);
            Edit::new(range, self.placeholders.of(kind, &value))
        };
        merged(hits).into_iter().map(edit).collect()
    }

    /// What the bytes spell, however deep they were escaped.
    fn value(&mut self, kind: Kind, bytes: &[u8]) -> Vec<u8> {
        let mut value = bytes.to_vec();
        for _ in 0..ESCAPE_LEVELS {
            match unescaped(&value) {
                (Cow::Owned(plain), false) => value = plain,
                _ => break,
            }
        }
        let value = COLOURS.decoded(&value).unwrap_or(value);
        let decoded = CHARACTERS.decoded(&value);
        if let Some(lessons) = &mut self.lessons {
            [&value].into_iter().chain(&decoded).for_each(|value| lessons.note(kind, value));
        }
        decoded.unwrap_or(value)
    }

    fn hits_without(&mut self, encoding: &Encoding, text: &[u8], levels: usize, is_guess: bool) -> Option<Vec<Hit>> {
        let mut hits = self.hits(&encoding.decoded(text)?, levels - 1, is_guess);
        encoding.carry_back(text, hits.iter_mut().map(|(_, range)| range));
        Some(hits)
    }

    /// Takes off one layer and searches what is under it: colour codes, else escapes, else percent-encoding. Then
    /// it searches the text as it stands. `is_guess` tells that the escapes may have been none, like the `\n` of
    /// `C:\Users\Ann Lee\notes`.
    fn hits(&mut self, text: &[u8], levels: usize, is_guess: bool) -> Vec<Hit> {
        let (mut hits, mut encoded, mut masked) = (Vec::new(), Vec::new(), Cow::Borrowed(text));
        if levels == 0 {
            return hits;
        }
        if let Some(uncoloured) = self.hits_without(&COLOURS, text, levels, is_guess) {
            hits = uncoloured;
            COLOURS.sequences(text).for_each(|range| masked.to_mut()[range].fill(MASK));
        } else if let (plain, has_stray) = unescaped(text)
            && plain.len() < text.len()
        {
            let mut cursor = Cursor::new(text);
            let inner = self.hits(&plain, levels - 1, is_guess || has_stray);
            hits.extend(inner.into_iter().map(|(kind, range)| (kind, cursor.range(range))));
        } else {
            // These are added last. Decoded, the password `one%20two` seems to end after `one`.
            encoded = self.hits_without(&CHARACTERS, text, levels, is_guess).unwrap_or_default();
        }
        for range in placeholders::within(text) {
            self.placeholders.reserve(&text[range.clone()]);
            masked.to_mut()[range].fill(MASK);
        }
        let mut fresh = 0;
        for _ in 0..ROUNDS {
            hits[fresh..].iter().for_each(|(_, range)| masked.to_mut()[range.clone()].fill(MASK));
            fresh = hits.len();
            let mut found = |kind, range: Range<usize>| {
                let is_windows_name = kind == Kind::User && text[..range.start].ends_with(b"\\");
                if !(range.is_empty() || masked[range.clone()].contains(&MASK) || (is_guess && is_windows_name)) {
                    hits.push((kind, range));
                }
            };
            shapes::find(&masked, &mut found);
            self.learned.iter().for_each(|learned| learned.find(&masked, &mut found));
            let custom = self.patterns.iter().flat_map(|pattern| pattern.find_iter(&masked));
            custom.for_each(|custom| found(Kind::Custom, custom.range()));
            if hits.len() == fresh {
                break;
            }
        }
        hits.extend(encoded);
        merged(hits)
    }
}

/// Hits that overlap become one, of the kind of the one that starts first and reaches furthest.
fn merged(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by_key(|(kind, range)| (range.start, std::cmp::Reverse(range.end), *kind));
    hits.dedup_by(|(_, next), (_, first)| {
        let overlaps = next.start < first.end;
        if overlaps {
            first.end = first.end.max(next.end);
        }
        overlaps
    });
    hits
}
