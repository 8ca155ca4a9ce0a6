//! User names in the paths of home folders.

use std::ops::Range;

use regex::bytes::Captures;

use super::placeholders::Kind;
use super::shapes::{Shape, run_before};

pub fn shapes() -> [Shape; 2] {
    let letter = r"0-9A-Za-z_\x{c0}-\x{1fff}\x{3040}-\x{d7ff}";
    let word = format!(r"[{letter}](?:[{letter}.@-]*[{letter}]|'[A-Z][{letter}]+)?(?:~[0-9])?");
    let slash = r"(?:/|\\+|%2[Ff]|%5[Cc])";
    let path = format!(r"({slash}(?:home|Users)|:{slash}(?i-u:users)){slash}({word})((?:\.?\\? {word}){{1,3}})?");
    let joined = "(?:(?-u:\\b)([A-Za-z]-)|-mnt-[a-z]|-var)?-(?:home|Users)-([A-Za-z0-9]+)";
    [
        Shape { kind: Kind::User, source: path, secret: in_path },
        Shape { kind: Kind::User, source: joined.into(), secret: in_joined },
    ]
}

fn is_nobody(name: &[u8]) -> bool {
    matches!(name, b"Shared" | b"Public" | b"Default" | b"All" | b"linuxbrew" | b"USER" | b"USERNAME" | b"scrubbed")
}

fn in_path(text: &[u8], groups: &Captures) -> Option<Range<usize>> {
    let (homes, name) = (groups.get(1)?, groups.get(2)?);
    let is_slash = |at: usize| matches!(text.get(at), Some(b'/' | b'\\' | b'%'));
    let above = run_before(text, homes.start(), |byte| byte.is_ascii_alphanumeric() || b"_-./~".contains(&byte));
    let before = &text[..homes.start() - above.len()];
    // `src/home/page.tsx` and a web site's `/home/news` are nobody's home.
    let is_home = match above {
        _ if homes.as_bytes().starts_with(b":") => true,
        [] | [b'-', _] => true,
        _ if homes.as_bytes().starts_with(b"\\") => {
            run_before(text, homes.start(), |byte| byte > b' ').starts_with(br"\\")
        }
        [b'/', ..] if before.ends_with(b"http:") || before.ends_with(b"https:") => false,
        [b'/', b'/', ..] => true,
        [b'/', ..] => !above.starts_with(b"/tmp/") && (is_slash(name.end()) || !name.as_bytes().contains(&b'.')),
        _ => false,
    };
    // A space may as well end the path, so more words count only where something shows that they belong.
    let more = groups.get(3).filter(|more| {
        let mut words = text[name.start()..more.end()].split(|byte| *byte == b' ');
        let is_proper = words.all(|word| !word.first().is_some_and(u8::is_ascii_lowercase));
        let stands_alone = matches!(before.last(), None | Some(b'"' | b'\''));
        match text.get(more.end()) {
            None | Some(b'"' | b'\'') => stands_alone && is_proper,
            Some(b'\\') if text[name.start() - 1] == b'\\' => true,
            _ => is_slash(more.end()) && (stands_alone || is_proper || more.as_bytes().starts_with(b"\\")),
        }
    });
    (is_home && !is_nobody(name.as_bytes())).then(|| name.start()..more.unwrap_or(name).end())
}

fn in_joined(text: &[u8], groups: &Captures) -> Option<Range<usize>> {
    let is_inside_word =
        text[..groups.get(0)?.start()].last().is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
    let name = groups.get(2).filter(|name| !is_nobody(name.as_bytes()))?;
    (groups.get(1).is_some() || !is_inside_word).then(|| name.range())
}
