//! The name of a change, such as `vanished:result.usage`. Users keep names in conform.toml, so they must not change.

use std::fmt;

use serde::{Serialize, Serializer};

use super::change::Aspect;
use crate::protocol::path::FieldPath;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub verb: Verb,
    pub topic: Topic,
}

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Refused,
    Started,
    Exit,
    Client,
    Lost,
    Vanished,
    Retyped,
    Emptied,
    Value,
    Link,
    Finding,
    Fixed,
    Order,
    Transcript,
    Wording,
    Shows,
    Model,
    Added,
    Unpaired,
}

const VERBS: [(Verb, &str, Aspect); 19] = [
    (Verb::Refused, "refused", Aspect::Start),
    (Verb::Started, "started", Aspect::Start),
    (Verb::Exit, "exit", Aspect::Exit),
    (Verb::Client, "client", Aspect::Client),
    (Verb::Lost, "lost", Aspect::Client),
    (Verb::Vanished, "vanished", Aspect::Vanished),
    (Verb::Retyped, "retyped", Aspect::Retyped),
    (Verb::Emptied, "emptied", Aspect::Emptied),
    (Verb::Value, "value", Aspect::Value),
    (Verb::Link, "link", Aspect::Link),
    (Verb::Finding, "finding", Aspect::Finding),
    (Verb::Fixed, "fixed", Aspect::Finding),
    (Verb::Order, "order", Aspect::Order),
    (Verb::Transcript, "transcript", Aspect::Transcript),
    (Verb::Wording, "wording", Aspect::Wording),
    (Verb::Shows, "shows", Aspect::Client),
    (Verb::Model, "model", Aspect::Model),
    (Verb::Added, "added", Aspect::Added),
    (Verb::Unpaired, "unpaired", Aspect::Unpaired),
];

/// What it happened to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// A kind or field, or one of its values.
    Place(FieldPath, Option<String>),
    /// A rule, a model, two exit statuses or the hash of a difference.
    Word(String),
}

/// Joins the hash of a change of order to those of the changes that it causes in the transcript.
const AND: char = '+';

impl Verb {
    pub fn aspect(self) -> Aspect {
        VERBS[self as usize].2
    }

    pub fn of(self, word: impl Into<String>) -> Name {
        Name { verb: self, topic: Topic::Word(word.into()) }
    }

    pub fn at(self, path: &FieldPath, value: Option<&str>) -> Name {
        Name { verb: self, topic: Topic::Place(path.clone(), value.map(str::to_owned)) }
    }
}

impl Name {
    /// Reads what `Display` writes.
    pub fn parse(name: &str) -> Option<Self> {
        let (verb, topic) = name.split_once(':')?;
        let (verb, _, aspect) = VERBS.iter().find(|(_, word, _)| *word == verb)?;
        if !matches!(
            aspect,
            Aspect::Vanished | Aspect::Retyped | Aspect::Emptied | Aspect::Value | Aspect::Link | Aspect::Added
        ) {
            return Some(verb.of(topic));
        }
        let (path, value) = topic.split_once('=').map_or((topic, None), |(path, value)| (path, Some(value)));
        Some(verb.at(&FieldPath::parse(path), value))
    }

    pub fn path(&self) -> Option<&FieldPath> {
        if let Topic::Place(path, _) = &self.topic { Some(path) } else { None }
    }

    pub fn value(&self) -> Option<&str> {
        if let Topic::Place(_, value) = &self.topic { value.as_deref() } else { None }
    }

    /// The same change to a field in another kind, or with `*` in any.
    pub fn in_kind(&self, kind: &str) -> Option<Self> {
        let Topic::Place(path, value) = &self.topic else { return None };
        let moved = FieldPath { kind: kind.into(), segments: path.segments.clone() };
        (!path.segments.is_empty()).then(|| self.verb.at(&moved, value.as_deref()))
    }

    /// `order:A+B`, for `order:A` and `transcript:B`.
    pub fn and(&self, effect: &Name) -> Self {
        self.verb.of(format!("{}{AND}{}", self.topic, effect.topic))
    }

    /// Whether a key of `[accepted]` covers it. A key is a name, or the start of one and then `*`.
    pub fn matches(&self, key: &str) -> bool {
        let name = self.to_string();
        let is_part = key.strip_prefix("order:").is_some_and(|hashes| {
            let verb = |at| if at == 0 { Verb::Order } else { Verb::Transcript };
            hashes.split(AND).enumerate().any(|(at, hash)| *self == verb(at).of(hash))
        });
        is_part || name == key || key.strip_suffix('*').is_some_and(|start| name.starts_with(start))
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Topic::Place(path, None) => write!(f, "{path}"),
            Topic::Place(path, Some(value)) => write!(f, "{path}={value}"),
            Topic::Word(word) => f.write_str(word),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}:{}", VERBS[self.verb as usize].1, self.topic))
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        json.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_verb_has_its_own_row() {
        assert!(super::VERBS.iter().enumerate().all(|(at, (verb, ..))| *verb as usize == at));
    }
}
