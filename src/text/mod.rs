//! Users' text on its way in from a file and out to a terminal or a report.

pub mod columns;
pub mod diff;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Reads UTF-8 or, after its byte order mark, UTF-16. Bytes that are not UTF-8 pass unchanged.
pub fn decoded<R: Read>(bytes: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Reads a whole file that a person wrote.
pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    decoded(File::open(path)?).read_to_end(&mut bytes)?;
    String::from_utf8(bytes).map_err(|error| {
        let line = 1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
        io::Error::new(io::ErrorKind::InvalidData, NotUtf8 { line })
    })
}

#[derive(Debug, thiserror::Error)]
#[error("this line is not UTF-8; save the file as UTF-8")]
struct NotUtf8 {
    line: usize,
}

/// `FILE` or `FILE:LINE`, for an error of `read`.
pub fn place_of(error: &io::Error, file: &str) -> String {
    match error.get_ref().and_then(|error| error.downcast_ref()) {
        Some(NotUtf8 { line }) => format!("{file}:{line}"),
        None => file.into(),
    }
}

/// The front matter of a Markdown file, and what follows it.
pub fn front_matter(file: &str) -> Option<(&str, &str)> {
    file.trim_start_matches('\u{feff}').strip_prefix("---")?.split_once("\n---")
}

/// Whether a terminal would act on the character instead of showing it.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn escaped(text: &str, escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&escape) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if !escape(c) => shown.push(c),
            '\n' | '\r' | '\t' => shown.extend(c.escape_default()),
            _ => shown.push_str(&format!("\\u{:04x}", u32::from(c))),
        }
    }
    shown.into()
}

/// What a program wrote to a terminal, without its colour codes.
pub fn uncoloured(bytes: &[u8]) -> String {
    anstream::adapter::strip_str(&String::from_utf8_lossy(bytes)).to_string()
}

/// The text as one line, with every control character spelt out.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escaped(text, is_control)
}

/// A path for a message. A file's name may hold a newline, and a CI runner obeys a line that starts with `::`.
pub fn path(path: impl AsRef<Path>) -> String {
    one_line(&path.as_ref().to_string_lossy()).into_owned()
}

/// `a, b, c and 7 more`
pub fn some_of(names: &[impl std::borrow::Borrow<str>], room: usize) -> String {
    match names.split_at_checked(room).filter(|(_, rest)| !rest.is_empty()) {
        Some((first, rest)) => format!("{} and {} more", first.join(", "), rest.len()),
        None => names.join(", "),
    }
}

/// The text with its newlines and tabs, and every other control character spelt out.
/// Serialized JSON stays valid and keeps its meaning.
pub fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, |c| is_control(c) && c != '\n' && c != '\t')
}

/// At most `limit` characters of the text, as one line.
pub fn clipped(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", one_line(&text[..end])),
        None => one_line(text).into_owned(),
    }
}

/// The word as this system's shell needs it, in a command that a person will copy.
pub fn shell_word(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if cfg!(windows) && quoted != word => format!("\"{}\"", word.replace('"', "\\\"")),
        quoted => quoted.unwrap_or_default().into_owned(),
    }
}

/// `1 capture`, `2 captures`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name that a misspelt one was most likely meant to be.
pub fn closest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(typed, name), name));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Says that a key or word is none of the known ones, and which was likely meant.
pub fn unknown(what: &str, typed: &str, known: &[&str]) -> String {
    match closest(typed, known.iter().copied()) {
        Some(meant) => format!("unknown {what} `{typed}`; did you mean `{meant}`?"),
        None => format!("unknown {what} `{typed}`; use one of `{}`", known.join("`, `")),
    }
}
