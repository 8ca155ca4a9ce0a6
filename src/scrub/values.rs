//! Where a value starts and ends. A password may hold any punctuation, so a doubtful end goes to the later place.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::Hint;
use super::plausible::{self, Syntax};
use super::vocabulary::{is_among, pattern};

/// The end of the line that `at` is in. A line break that is still escaped counts too.
pub fn line_end(text: &[u8], at: usize) -> usize {
    let is_break = |at: &usize| matches!(text[*at..], [b'\n' | b'\r', ..] | [b'\\', b'n' | b'r', ..]);
    (at..text.len()).find(is_break).unwrap_or(text.len())
}

/// Whether a quote with this after it ends a string, rather than standing in a password.
fn ends_string(after: &[u8]) -> bool {
    after.first().is_none_or(|byte| *byte <= b' ' || !byte.is_ascii() || b",;:.)]}>/\\|\"'`*<&+".contains(byte))
}

/// The inside of the string literal at `at`, which may be wrapped, as in `Some("…")` or `b'…'`.
pub fn quoted(text: &[u8], at: usize) -> Option<Range<usize>> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let wrapper = r"(?:new )?[A-Za-z_.:\[\]]*(?:Some|from|Str|[sS]tring|byte|Secret|new|of|Password)\(|\[|\(";
        pattern(&format!(r#"^(?:{wrapper}){{0,2}}(?:[bfruLN@$]|r#)?("""|'''|["'`“‘]|\*\*)"#))
    });
    let opening = OPENING.captures(&text[at..])?.get(1)?;
    let quote = match opening.as_bytes() {
        quote if quote == "“".as_bytes() => "”".as_bytes(),
        quote if quote == "‘".as_bytes() => "’".as_bytes(),
        quote => quote,
    };
    let (start, mut first) = (at + opening.end(), None);
    let mut end = start;
    while end < text.len() && text[end] != b'\n' {
        match text[end..].strip_prefix(quote) {
            Some(after) if end > start && after.starts_with(quote) && !ends_string(&after[quote.len()..]) => {
                end += 2 * quote.len();
            }
            Some(after) if ends_string(after) => return Some(start..end),
            Some(_) => (first, end) = (first.or(Some(end)), end + 1),
            None => end += if text[end..].starts_with(b"\\") && text[end + 1..].starts_with(quote) { 2 } else { 1 },
        }
    }
    Some(start..first.unwrap_or_else(|| bare(text, start, |_| false).end))
}

/// The value with no quotes at `at`. `is_next_name` tells whether a name after `&`, `;` or `,` starts another setting.
pub fn bare(text: &[u8], at: usize, is_next_name: impl Fn(&[u8]) -> bool) -> Range<usize> {
    static NEXT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?-u)^(?:&amp;|[&;,])(?:([A-Za-z_][\w. \[\]-]{0,40})=|["']\w{1,40}["']:)"#));
    let is_end = |end: &usize| match text[*end..] {
        [..=b' ', ..] | [b'\\', b'n' | b'r' | b't' | b'"', ..] | [b'<', b'/', ..] | [b'<', b'b', b'r', ..] => true,
        [b'"' | b'\'' | b'`', ref after @ ..] => ends_string(after),
        [b'&' | b';' | b',', ..] => NEXT
            .captures(&text[*end..])
            .is_some_and(|next| next.get(1).is_none_or(|name| is_next_name(name.as_bytes()))),
        _ => false,
    };
    let mut value = &text[at..(at..text.len()).find(is_end).unwrap_or(text.len())];
    let opened = [b'(', b'[', b'{', b'<'].map(|bracket| value.contains(&bracket));
    while let [rest @ .., last] = value
        && (b",;.\\".contains(last) || b")]}>".iter().zip(opened).any(|(closer, is_open)| closer == last && !is_open))
        && !value.ends_with(b"...")
    {
        value = rest;
    }
    at..at + value.len()
}

/// The lines of a YAML block scalar, whose `|` or `>` stands at `at`.
pub fn block(text: &[u8], at: usize) -> Option<Range<usize>> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let (margin, word) = (r"\r?\n(?: *[0-9]+[→\t])? +", r"[!-~]*[!-9;-~]");
        pattern(&format!(r"^[|>][+-]?{margin}({word}(?:{margin}{word})*)(?:\r?\n|$)"))
    });
    let lines = BLOCK.captures(&text[at..])?.get(1)?;
    Some(at + lines.start()..at + lines.end())
}

/// The secrets in a value: all of it, or what follows a scheme, or the value of each cookie.
pub fn secrets_in(text: &[u8], value: Range<usize>, hint: Hint, syntax: Syntax) -> Vec<Range<usize>> {
    let whole = &text[value.clone()];
    if hint == Hint::Cookie && whole.trim_ascii_end().split(|byte| *byte == b'=').nth(1).is_some_and(|v| !v.is_empty())
    {
        return cookies(text, value);
    }
    let scheme = whole.iter().position(|byte| *byte == b' ').filter(|end| match hint {
        Hint::Authorization => whole[..*end].iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'-'),
        _ => is_among(&whole[..*end], "bearer basic token"),
    });
    let start = value.start + scheme.map_or(0, |end| end + 1);
    Vec::from_iter(plausible::is_secret(hint, syntax, &text[start..value.end]).then_some(start..value.end))
}

fn cookies(text: &[u8], list: Range<usize>) -> Vec<Range<usize>> {
    static COOKIE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)(?:^|; *)([\w.%-]+)="?([^\s;"'\\]+)"#));
    let secret = |cookie: regex::bytes::Captures| {
        let (name, value) = (cookie.get(1)?.as_bytes(), cookie.get(2)?);
        let is_attribute = is_among(name, "path domain expires max-age samesite priority");
        let is_secret = plausible::is_secret(Hint::Secret, Syntax::Line, value.as_bytes());
        (is_secret && !is_attribute).then(|| list.start + value.start()..list.start + value.end())
    };
    COOKIE.captures_iter(&text[list.clone()]).filter_map(secret).collect()
}
