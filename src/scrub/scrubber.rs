//! Scrubs what is no part of a capture: a client's stderr, its view, or the command that starts it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Options;
use super::escapes::{Edit, applied};
use super::lines::Editor;
use super::secrets::Secrets;
use crate::text;

pub struct Scrubber(pub(super) Editor);

impl Scrubber {
    pub fn new(options: &Options) -> Self {
        Self(Editor { secrets: Secrets::new(options.patterns.clone()), all_text: false })
    }

    pub fn text(&mut self, text: &str) -> String {
        edited(text, &self.0.secrets.in_text(text.as_bytes()))
    }

    /// Each string of the value, by the keys around it too.
    pub fn value<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Option<T> {
        let json = serde_json::to_string(value).ok()?;
        serde_json::from_str(&edited(&json, &self.0.json(json.as_bytes()))).ok()
    }
}

fn edited(text: &str, edits: &[Edit]) -> String {
    String::from_utf8_lossy(&applied(text.as_bytes(), edits)).into_owned()
}

/// The start of a text from outside, as one line. It ends between words, so that a scrubber which knows more of the
/// session's secrets can still find each of them whole.
pub fn quoted(text: &str, limit: usize) -> String {
    /// A longer word is cut, so that something of it shows.
    const WORD_BYTES: usize = 100;
    let text = Scrubber::new(&Options::default()).text(text);
    let Some((end, _)) = text.char_indices().nth(limit) else { return text::one_line(&text).into_owned() };
    let start = text[..end].trim_end_matches(|c: char| c.is_ascii_graphic() && c != '"');
    format!("{}…", text::one_line(if end - start.len() > WORD_BYTES { &text[..end] } else { start }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_secret_is_left_where_a_text_is_cut() {
        let line = format!("using ghp_{} and hunter22x", "a1B2c3".repeat(6));
        assert_eq!(quoted(&line, 100), "using [scrubbed-token-1] and hunter22x");
        assert_eq!(quoted(&line, 33), "using [scrubbed-token-1] and …");
        assert_eq!(quoted(&line, 20), "using …");
    }
}
