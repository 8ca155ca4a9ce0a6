//! A capture's text as the page holds it: bounded, and with nothing in it that a browser would act on.

use std::fmt::Write;

use crate::text;

/// How much of one line or block the page holds.
const TEXT_BYTES: usize = 64 << 10;

/// Control characters and bytes that are not UTF-8 are spelt out. A text that is clipped says so.
pub fn shown(bytes: impl AsRef<[u8]>) -> String {
    let bytes = bytes.as_ref();
    let starts_character = |at: &usize| bytes.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
    let end = (TEXT_BYTES - 3..=TEXT_BYTES).rev().find(starts_character).unwrap_or(TEXT_BYTES).min(bytes.len());
    let mut shown = String::with_capacity(end);
    for chunk in bytes[..end].utf8_chunks() {
        shown += &text::printable(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(shown, "\\x{byte:02x}"));
    }
    if end < bytes.len() {
        _ = write!(shown, "\n[clipped: {} not on this page]", text::counted(bytes.len() - end, "more byte"));
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_out_what_cannot_be_seen() {
        assert_eq!(shown(b"a\x1b\xff\xe2\x80\xae\n"), "a\\u001b\\xff\\u202e\n");
    }

    #[test]
    fn clips_between_characters_and_only_past_the_limit() {
        let full = "a".repeat(TEXT_BYTES);
        assert_eq!(shown(&full), full);
        let start = &full[1..];
        assert_eq!(shown(format!("{start}確")), format!("{start}\n[clipped: 3 more bytes not on this page]"));
    }
}
