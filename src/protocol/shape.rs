//! The kinds, fields and types of the protocol, as some captures show them or an SDK declares them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::path::FieldPath;

pub type Shape = BTreeMap<FieldPath, Field>;

/// What one place holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub types: Types,
    /// The words that it takes, if they come from a closed set.
    pub values: BTreeSet<String>,
    /// Some objects in its place lack it.
    pub is_optional: bool,
}

impl Field {
    /// Takes in what another source or release says of the same place.
    pub fn widen(&mut self, other: &Field) {
        (self.types, self.is_optional) = (self.types.with(other.types), self.is_optional || other.is_optional);
        self.values.extend(other.values.iter().cloned());
    }
}

/// A set of JSON types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Types(u8);

impl Types {
    /// Each type's name in a sentence.
    const NAMES: [&str; 7] = ["a string", "a number", "a boolean", "a list", "an object", "null", "data"];
    /// Each type's name in JSON Schema, but for the last.
    const WORDS: [&str; 7] = ["string", "number", "boolean", "array", "object", "null", "any"];
    pub const STRING: Self = Self(1);
    pub const NUMBER: Self = Self(1 << 1);
    pub const BOOLEAN: Self = Self(1 << 2);
    pub const LIST: Self = Self(1 << 3);
    pub const OBJECT: Self = Self(1 << 4);
    pub const NULL: Self = Self(1 << 5);
    /// Whatever a tool, a model or a user chose.
    pub const ANY: Self = Self(1 << 6);

    /// The type of the JSON value that starts with this byte.
    pub fn starting_with(byte: u8) -> Self {
        match byte {
            b'"' => Self::STRING,
            b't' | b'f' => Self::BOOLEAN,
            b'[' => Self::LIST,
            b'{' => Self::OBJECT,
            b'n' => Self::NULL,
            _ => Self::NUMBER,
        }
    }

    /// Reads one of `words`.
    pub fn named(word: &str) -> Option<Self> {
        Self::WORDS.iter().position(|it| *it == word).map(|bit| Self(1 << bit))
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> {
        self.each().map(|one| Self::WORDS[one.0.ilog2() as usize])
    }

    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..Self::WORDS.len()).map(|bit| Self(1 << bit)).filter(move |one| self.has(*one))
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn has(self, other: Self) -> bool {
        other.without(self).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Self::NAMES.iter().enumerate().filter(|(bit, _)| self.0 >> bit & 1 == 1);
        f.write_str(&names.map(|(_, name)| *name).collect::<Vec<_>>().join(" or "))
    }
}
