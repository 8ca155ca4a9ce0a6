//! Gives each value its placeholder, and knows one when it sees it.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::vocabulary::pattern;

/// Hides what is replaced already. It is no part of UTF-8, so a pattern neither matches it nor reaches across it.
pub const MASK: u8 = 0xff;

/// What was replaced. A value that is of several kinds counts as the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    PrivateKey,
    Token,
    Email,
    Account,
    Secret,
    User,
    Custom,
    Text,
}

impl Kind {
    fn word(self) -> &'static str {
        match self {
            Kind::PrivateKey => "private-key",
            Kind::Token => "token",
            Kind::Email => "email",
            Kind::Account => "account",
            Kind::Secret => "secret",
            Kind::User => "user",
            Kind::Custom => "custom",
            Kind::Text => "text",
        }
    }
}

/// How many different values of each kind were replaced.
#[derive(Debug, Default)]
pub struct Counts(BTreeMap<Kind, usize>);

impl Counts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counts: Vec<_> = self.0.iter().map(|(kind, count)| format!("{count} {}", kind.word())).collect();
        f.write_str(&counts.join(", "))
    }
}

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\[scrubbed-(?:[a-z]+-)+[0-9]+\]|scrubbed-user-[0-9]+"));

/// Where the text holds placeholders.
pub fn within(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let may_hold_one = text.len() >= "scrubbed-user-1".len();
    may_hold_one.then(|| PLACEHOLDER.find_iter(text)).into_iter().flatten().map(|found| found.range())
}

/// Values are remembered by their hashes, so that memory does not grow with their size.
#[derive(Default)]
pub struct Placeholders {
    hasher: RandomState,
    given: FxHashMap<u64, (Kind, u64)>,
    last: FxHashMap<Kind, u64>,
    taken: FxHashSet<u64>,
    pub counts: Counts,
}

impl Placeholders {
    /// Keeps a placeholder of the input's from being given to another value.
    pub fn reserve(&mut self, placeholder: &[u8]) {
        self.taken.insert(self.hasher.hash_one(placeholder));
    }

    /// Forgets all but what is reserved.
    pub fn restart(&mut self) {
        (self.given, self.last, self.counts) = Default::default();
    }

    pub fn of(&mut self, kind: Kind, value: &[u8]) -> String {
        let hash = match kind {
            Kind::User if value.iter().any(u8::is_ascii_alphanumeric) => {
                self.hasher.hash_one((kind, dash_joined(value).to_ascii_lowercase()))
            }
            _ => self.hasher.hash_one(value),
        };
        let (kind, number) = *self.given.entry(hash).or_insert_with(|| {
            *self.counts.0.entry(kind).or_default() += 1;
            let number = self.last.entry(kind).or_default();
            *number += 1;
            while self.taken.contains(&self.hasher.hash_one(spelt(kind, *number).as_bytes())) {
                *number += 1;
            }
            (kind, *number)
        });
        spelt(kind, number)
    }
}

/// A user's name has no brackets, so that a path stays a plain path.
fn spelt(kind: Kind, number: u64) -> String {
    let name = format!("scrubbed-{}-{number}", kind.word());
    if kind == Kind::User { name } else { format!("[{name}]") }
}

/// A name as the CLI spells it in the name of a project's folder.
pub fn dash_joined(name: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(name).chars().map(|c| if c.is_ascii_alphanumeric() { c as u8 } else { b'-' }).collect()
}
