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

/// A set of JSON types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Types(u8);

impl Types {
    /// Each type's name in a sentence.
    const NAMES: [&str; 7] = ["a string", "a number", "a boolean", "a list", "an object", "null", "data"];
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
