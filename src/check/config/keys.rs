//! The `[client.keys]` table: what a person presses in a terminal app, and how its screen tells its state.

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text;

/// As an xterm sends them.
const NAMED: [(&str, &str); 19] = [
    ("enter", "\r"),
    ("return", "\r"),
    ("escape", "\x1b"),
    ("esc", "\x1b"),
    ("tab", "\t"),
    ("space", " "),
    ("backspace", "\x7f"),
    ("up", "\x1b[A"),
    ("down", "\x1b[B"),
    ("right", "\x1b[C"),
    ("left", "\x1b[D"),
    ("home", "\x1b[H"),
    ("end", "\x1b[F"),
    ("delete", "\x1b[3~"),
    ("shift+tab", "\x1b[Z"),
    ("f1", "\x1bOP"),
    ("f2", "\x1bOQ"),
    ("f3", "\x1bOR"),
    ("f4", "\x1bOS"),
];

/// The keys and patterns of a `terminal` client.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KeysTable {
    /// Sends the prompt that has been typed. The default is "Enter".
    pub send: Option<Keys>,
    /// Stops a turn.
    pub stop: Option<Keys>,
    /// Allows a tool call.
    pub allow: Option<Keys>,
    /// Denies a tool call.
    pub deny: Option<Keys>,
    /// A regular expression that the screen matches whenever the app waits for a prompt.
    pub ready: Option<Pattern>,
    /// A regular expression that the screen matches during a turn, and only then.
    pub busy: Option<Pattern>,
}

impl KeysTable {
    pub(super) fn mistake(&self) -> Option<String> {
        let (given, missing) = if self.allow.is_some() { ("allow", "deny") } else { ("deny", "allow") };
        (self.allow.is_some() != self.deny.is_some())
            .then(|| format!("[client.keys] has `{given}` and no `{missing}`; give both"))
    }
}

/// Keys such as "Enter", "Escape", "Down" or "Ctrl+C", and text to type, with spaces between them or as a list.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "give keys as a string, such as \"Down Enter\", or as a list of strings")]
enum Written {
    Words(String),
    List(Vec<String>),
}

/// What the terminal sends for each key.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
pub struct Keys(pub Vec<String>);

impl TryFrom<Written> for Keys {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let mut words = match written {
            Written::Words(words) if words == " " => vec![words],
            Written::Words(words) => words.split(' ').map(str::to_owned).collect(),
            Written::List(words) => words,
        };
        words.retain(|word| !word.is_empty());
        if words.is_empty() {
            return Err("there is no key here; give one, such as \"Escape\" or \"y\"".into());
        }
        words.iter().map(|word| sent_for(word)).collect::<Result<_, _>>().map(Self)
    }
}

fn sent_for(word: &str) -> Result<String, String> {
    let name = word.to_ascii_lowercase().replace('-', "+");
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|it| name.strip_prefix(it)).filter(|it| !it.is_empty());
    if let Some((_, sent)) = NAMED.iter().find(|(known, _)| *known == name) {
        Ok((*sent).into())
    } else if let Some(key) = after(&["ctrl+", "control+", "c+", "^"]) {
        match key.as_bytes() {
            [letter @ (b'a'..=b'z' | b'['..=b'_')] => Ok(char::from(letter & 0x1f).into()),
            _ => Err(format!("a terminal has no key `{}`; Ctrl goes with one letter", text::one_line(word))),
        }
    } else if let Some(key) = after(&["alt+", "meta+"]) {
        // From the word as it was written, since the key may be `-` itself.
        Ok(format!("\x1b{}", sent_for(&word[word.len() - key.len()..].to_ascii_lowercase())?))
    } else if after(&["shift+", "cmd+"]).is_some() {
        Err(format!("a terminal has no key `{}`; give the characters that yours sends for it", text::one_line(word)))
    } else {
        Ok(word.into())
    }
}

/// A regular expression, in which `^` and `$` match at each row.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Pattern(Regex);

impl Pattern {
    pub fn matches(&self, screen: &str) -> bool {
        self.0.is_match(screen)
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        match RegexBuilder::new(&source).multi_line(true).build() {
            Ok(_) if source.is_empty() => Err("an empty pattern matches every screen; give words of the app's".into()),
            Ok(regex) => Ok(Self(regex)),
            Err(error) => {
                let why = super::mistakes::in_regex(&error);
                Err(format!("this is no regular expression: {why}; put \\ before a character that is meant as it is"))
            }
        }
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stop(value: &str) -> Result<Vec<String>, String> {
        let table = toml::from_str::<KeysTable>(&format!("stop = {value}"));
        table.map(|table| table.stop.unwrap().0).map_err(|error| error.message().into())
    }

    #[test]
    fn keys_are_named_or_typed() {
        for (value, sent) in [
            ("'Escape esc'", &["\x1b", "\x1b"][..]),
            ("'Ctrl+C ctrl-c C-c ^C'", &["\x03"; 4]),
            ("'Y Enter'", &["Y", "\r"]),
            (r#""y\r""#, &["y\r"]),
            ("'Alt+- Alt-B'", &["\x1b-", "\x1bb"]),
            ("['not now', 'Alt+Enter', 'Shift-Tab']", &["not now", "\x1b\r", "\x1b[Z"]),
        ] {
            assert_eq!(stop(value).unwrap(), sent, "{value}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (value, words) in [("''", "no key here"), ("'Ctrl+Enter'", "one letter"), ("3", "as a string")] {
            assert!(stop(value).unwrap_err().contains(words), "{value}");
        }
        assert!(Pattern::try_from("(y/n".to_owned()).unwrap_err().contains("unclosed group"));
        assert!(toml::from_str::<KeysTable>("allow = 'y'").unwrap().mistake().unwrap().contains("no `deny`"));
    }
}
