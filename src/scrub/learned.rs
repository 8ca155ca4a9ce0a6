//! Values that one place gave away, to be found wherever else they stand.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError};

use super::placeholders::{Kind, dash_joined};
use super::{names, vocabulary};

/// Names that say nothing of a person, and mean something else in most places.
const EVERYDAY: &str = "root admin administrator runner ubuntu debian node app dev developer test tester guest home \
    users work worker build agent docker vscode git www me you username someone example demo personal general local";

#[derive(Default)]
pub struct Lessons(BTreeMap<Vec<u8>, Kind>);

impl Lessons {
    pub fn note(&mut self, kind: Kind, value: &[u8]) {
        let is_telling = match kind {
            Kind::User | Kind::Account => value.len() >= 3,
            Kind::Secret => value.len() >= 12 || (value.len() >= 6 && !value.iter().all(u8::is_ascii_alphabetic)),
            _ => false,
        };
        if !is_telling || self.0.contains_key(value) {
            return;
        }
        let lower = value.to_ascii_lowercase();
        let is_everyday = EVERYDAY.split_whitespace().any(|word| word.as_bytes() == lower);
        let is_number = value.len() < 8 && value.iter().all(u8::is_ascii_digit);
        // After `SECRET_KEY = "secret_access_key"`, a variable of that name is still code.
        let is_name = !value.iter().any(u8::is_ascii_digit) && value.contains(&b'_') && names::hint(value).is_some();
        if !(is_everyday || is_number || is_name || vocabulary::is_known(value) || vocabulary::is_known(&lower)) {
            self.0.insert(value.to_vec(), kind);
        }
    }

    pub fn finish(mut self) -> Result<Option<Learned>, BuildError> {
        let users = self.0.iter().filter(|(_, kind)| **kind == Kind::User);
        let joined: Vec<_> = users.map(|(name, _)| dash_joined(name)).collect();
        let is_telling = |name: &Vec<u8>| name.iter().filter(|byte| **byte != b'-').count() >= 3;
        self.0.extend(joined.into_iter().filter(is_telling).map(|name| (name, Kind::User)));
        if self.0.is_empty() {
            return Ok(None);
        }
        Ok(Some(Learned { values: AhoCorasick::new(self.0.keys())?, kinds: self.0.into_values().collect() }))
    }
}

pub struct Learned {
    values: AhoCorasick,
    kinds: Vec<Kind>,
}

impl Learned {
    /// A name counts as a whole word only. A long secret counts anywhere.
    pub fn find(&self, text: &[u8], mut found: impl FnMut(Kind, Range<usize>)) {
        for value in self.values.find_overlapping_iter(text) {
            let kind = self.kinds[value.pattern().as_usize()];
            let neighbours = [text[..value.start()].last(), text.get(value.end())];
            let is_in_word = neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric);
            if !is_in_word || (kind == Kind::Secret && value.len() >= 12) {
                found(kind, value.range());
            }
        }
    }
}
