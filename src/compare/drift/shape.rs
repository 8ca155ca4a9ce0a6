//! The kinds, fields and types that captures hold, as a tree that grows with their variety and not their size.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use super::change::Example;
use crate::capture::{Entry, Side};
use crate::protocol::fields::{self, Holds};
use crate::protocol::{Body, EventBody, Message, Parser, SyntaxError, without_lone_surrogates};
use crate::text;

/// How many kinds and fields one capture may have. The CLI has about a thousand.
pub const NODE_LIMIT: usize = 8000;

/// The keys under which a list's items and a map's values are gathered.
pub const ITEMS: &str = "[]";
pub const VALUES: &str = "*";

const EXAMPLE_CHARACTERS: usize = 90;

/// A set of JSON types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    const NAMES: [&str; 7] = ["a string", "a number", "a boolean", "a list", "an object", "null", "data"];
    pub const NULL: Self = Self(1 << 5);
    const DATA: Self = Self(1 << 6);

    fn starting_with(byte: u8) -> Self {
        Self(1 << [&b"\""[..], b"", b"tf", b"[", b"{", b"n"].iter().position(|it| it.contains(&byte)).unwrap_or(1))
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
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

/// All the values that were seen in one place.
#[derive(Debug, Default)]
pub struct Node {
    pub types: Types,
    pub holds: Holds,
    pub values: u64,
    /// How many of the values were objects whose keys are in `fields`.
    pub objects: u64,
    pub fields: BTreeMap<String, Node>,
    /// The values that say what kind they are: messages, blocks and deltas.
    pub kinds: BTreeMap<String, Node>,
    /// The first value of each type.
    examples: Vec<(Types, Example)>,
}

impl Node {
    /// A value of one of the types, and not null if it can be helped.
    pub fn example(&self, types: Types) -> Option<Example> {
        let fitting = self.examples.iter().filter(|(its, _)| its.without(types).is_empty());
        fitting.min_by_key(|(its, _)| *its == Types::NULL).map(|(_, example)| example.clone())
    }

    pub fn merge(&mut self, other: Node) {
        self.examples.extend(other.examples.into_iter().filter(|(its, _)| !its.without(self.types).is_empty()));
        (self.types.0, self.holds) = (self.types.0 | other.types.0, other.holds);
        (self.values, self.objects) = (self.values + other.values, self.objects + other.objects);
        for (ours, theirs) in [(&mut self.fields, other.fields), (&mut self.kinds, other.kinds)] {
            theirs.into_iter().for_each(|(key, node)| ours.entry(key).or_default().merge(node));
        }
    }
}

#[derive(Debug, Default)]
pub struct Shape {
    /// The CLI's messages, and the client's.
    pub sides: [Node; 2],
    nodes: usize,
}

impl Shape {
    pub fn is_full(&self) -> bool {
        self.nodes >= NODE_LIMIT
    }

    pub fn merge(&mut self, other: Shape) {
        self.nodes = self.nodes.max(other.nodes);
        self.sides.iter_mut().zip(other.sides).for_each(|(ours, theirs)| ours.merge(theirs));
    }

    pub fn observe(&mut self, file: &Path, entry: &Entry, side: Side, kind: &str, message: &Message) {
        let Some(Ok(json)) = entry.source.get(message.whole.range()).map(simdutf8::basic::from_utf8) else { return };
        let json = if entry.lone_surrogate.is_some() { without_lone_surrogates(json) } else { json.into() };
        let streamed = match &message.body {
            Body::Stream(event) => match &event.body {
                EventBody::BlockStart { part: Some(part), .. } => Some(("content_block", part.kind())),
                EventBody::BlockDelta { kind, .. } => Some(("delta", &**kind)),
                _ => None,
            },
            _ => None,
        };
        let mut walk = Walk { file, line: entry.line, kind, streamed, nodes: &mut self.nodes };
        let root = &mut self.sides[usize::from(side == Side::Client)];
        // The reader has parsed this text already, so it holds no error.
        let _ = walk.child(&mut root.kinds, kind, Holds::Protocol, &mut Parser::at(&json, 0));
    }
}

struct Walk<'a> {
    file: &'a Path,
    line: u64,
    kind: &'a str,
    /// The key of a stream event's block or delta, and its kind.
    streamed: Option<(&'a str, &'a str)>,
    nodes: &'a mut usize,
}

type Walked = Result<(), SyntaxError>;

impl Walk<'_> {
    fn child(&mut self, children: &mut BTreeMap<String, Node>, key: &str, holds: Holds, json: &mut Parser) -> Walked {
        match children.get_mut(key) {
            Some(node) => self.value(node, key, json),
            None if *self.nodes >= NODE_LIMIT => json.skip(),
            None => {
                *self.nodes += 1;
                self.value(children.entry(key.into()).or_insert(Node { holds, ..Node::default() }), key, json)
            }
        }
    }

    fn value(&mut self, node: &mut Node, key: &str, json: &mut Parser) -> Walked {
        let first = json.peek()?;
        let types = if node.holds.is_opaque() { Types::DATA } else { Types::starting_with(first) };
        let ((), raw) = json.spanned(|json| match first {
            _ if node.holds.is_opaque() => json.skip(),
            b'[' => json.array(|json| self.child(&mut node.fields, ITEMS, Holds::Protocol, json)).map(drop),
            b'{' => self.object(node, key, json),
            _ => json.skip(),
        })?;
        node.values += 1;
        if !types.without(node.types).is_empty() {
            node.types.0 |= types.0;
            let (file, text) = (self.file.display().to_string(), text::clipped(raw.json, EXAMPLE_CHARACTERS));
            node.examples.push((types, Example { file, line: self.line, text }));
        }
        Ok(())
    }

    fn object(&mut self, node: &mut Node, key: &str, json: &mut Parser) -> Walked {
        if let Some((_, kind)) = self.streamed.take_if(|(streamed, _)| *streamed == key) {
            return self.child(&mut node.kinds, kind, Holds::Protocol, json);
        }
        if key != ITEMS {
            return self.fields(node, key, json);
        }
        let item = json.raw()?;
        match item.string_at("type").filter(|kind| !fields::is_data_key(kind)) {
            Some(kind) => self.child(&mut node.kinds, &kind, Holds::Protocol, &mut item.parser()),
            None => self.fields(node, key, &mut item.parser()),
        }
    }

    fn fields(&mut self, node: &mut Node, within: &str, json: &mut Parser) -> Walked {
        node.objects += 1;
        let read = json.object(|json, key| match node.fields.get_mut(key) {
            Some(known) if key != ITEMS => self.value(known, key, json),
            _ if node.holds != Holds::Protocol || fields::is_data_key(key) => {
                self.child(&mut node.fields, VALUES, Holds::Protocol, json)
            }
            _ => self.child(&mut node.fields, key, fields::holds(self.kind, within, key), json),
        });
        read.map(drop)
    }
}
