//! Counts what captures hold in each place, in a tree that grows with their variety and not their size.

mod walk;

pub use walk::KEPT;

use std::collections::{BTreeMap, BTreeSet};

use super::change::Example;
use crate::capture::Position;
use crate::protocol::fields::{Holds, Meaning};
use crate::protocol::path::{FieldPath, Segment};
use crate::protocol::shape::{Field, Shape, Types};
pub use walk::Seen;

/// How many kinds and fields one capture may have. The CLI has about a thousand.
pub const NODE_LIMIT: usize = 8000;

/// The keys under which a list's items and a map's values are gathered.
const ITEMS: &str = "[]";
const VALUES: &str = "*";

/// Stands among a place's words for every string that is not a word.
pub const NO_WORD: &str = "…";

/// All the values that were seen in one place.
#[derive(Debug, Default)]
pub struct Node {
    pub types: Types,
    pub holds: Holds,
    pub meaning: Meaning,
    pub count: u64,
    /// How many of the values were objects whose keys are in `fields`.
    pub objects: u64,
    /// How many held something, and how many were `""`, `[]`, `{}` or 0.
    pub filled: u64,
    pub empty: u64,
    /// How often each word and boolean came, and where first.
    pub words: BTreeMap<String, (u64, Example)>,
    /// In the order in which they first came. They mean nothing outside their capture, so a merge drops them.
    pub ids: Vec<Id>,
    /// Where the first values stood, each with its word if it is one. A merge drops these too.
    pub trail: Vec<(Position, Option<String>)>,
    fields: BTreeMap<String, Node>,
    /// The values that say what they are: messages, blocks and deltas.
    variants: BTreeMap<String, Node>,
    /// The first value of each type.
    examples: Vec<(Types, Example)>,
}

#[derive(Debug)]
pub struct Id {
    pub text: String,
    pub is_in_subagent: bool,
    pub example: Example,
}

impl Node {
    /// A value of one of the types, and not null if it can be helped.
    pub fn example(&self, types: Types) -> Option<Example> {
        let fitting = self.examples.iter().filter(|(its, _)| types.has(*its));
        fitting.min_by_key(|(its, _)| *its == Types::NULL).map(|(_, example)| example.clone())
    }

    pub fn has_variants(&self) -> bool {
        !self.variants.is_empty()
    }

    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        let field = |key: &String| match key.as_str() {
            ITEMS => Segment::Items,
            VALUES => Segment::Values,
            _ => Segment::Field(key.clone()),
        };
        self.fields.keys().map(field).chain(self.variants.keys().cloned().map(Segment::Variant))
    }

    pub fn child(&self, segment: &Segment) -> Option<&Node> {
        match segment {
            Segment::Field(key) => self.fields.get(key),
            Segment::Items => self.fields.get(ITEMS),
            Segment::Values => self.fields.get(VALUES),
            Segment::Variant(variant) => self.variants.get(variant),
        }
    }

    fn merge(&mut self, other: Node) {
        self.examples.extend(other.examples.into_iter().filter(|(its, _)| !self.types.has(*its)));
        (self.types, self.holds, self.meaning) = (self.types.with(other.types), other.holds, other.meaning);
        (self.count, self.objects) = (self.count + other.count, self.objects + other.objects);
        (self.filled, self.empty) = (self.filled + other.filled, self.empty + other.empty);
        for (word, (count, example)) in other.words {
            self.words.entry(word).or_insert((0, example)).0 += count;
        }
        for (ours, theirs) in [(&mut self.fields, other.fields), (&mut self.variants, other.variants)] {
            theirs.into_iter().for_each(|(key, node)| ours.entry(key).or_default().merge(node));
        }
    }

    fn list<'a>(&'a self, path: FieldPath, places: &mut Vec<(FieldPath, &'a Node)>) {
        for segment in self.segments() {
            self.child(&segment).into_iter().for_each(|child| child.list(path.join(segment.clone()), places));
        }
        places.push((path, self));
    }
}

#[derive(Debug, Default)]
pub struct Tree {
    pub kinds: BTreeMap<String, Node>,
    /// The kinds of response that were still due when the client stopped the CLI. Their absence tells nothing.
    pub cut_off: BTreeSet<String>,
    nodes: usize,
}

impl Tree {
    pub fn is_full(&self) -> bool {
        self.nodes >= NODE_LIMIT
    }

    pub fn node(&self, path: &FieldPath) -> Option<&Node> {
        path.segments.iter().try_fold(self.kinds.get(&path.kind)?, |node, segment| match segment {
            Segment::Variant(_) => node.child(segment).or_else(|| node.child(&Segment::Items)?.child(segment)),
            _ => node.child(segment),
        })
    }

    pub fn types(&self, path: &FieldPath) -> Types {
        self.node(path).map_or(Types::default(), |node| node.types)
    }

    /// Whether it is a field that some objects in its place lack.
    pub fn is_sometimes_missing(&self, path: &FieldPath) -> bool {
        let objects = path.parent().and_then(|parent| self.node(&parent)).map_or(0, |parent| parent.objects);
        matches!(path.segments.last(), Some(Segment::Field(_))) && self.node(path).map_or(0, |it| it.count) < objects
    }

    pub fn places(&self) -> Vec<(FieldPath, &Node)> {
        let mut places = Vec::new();
        self.kinds.iter().for_each(|(kind, node)| node.list(FieldPath::of_kind(kind), &mut places));
        places
    }

    pub fn shape(&self) -> Shape {
        let field = |(path, node): (FieldPath, &Node)| {
            let is_value =
                |word: &&String| node.meaning == Meaning::Choice && ![NO_WORD, "true", "false"].contains(&&***word);
            let values = node.words.keys().filter(is_value).cloned().collect();
            let field = Field { types: node.types, values, is_optional: self.is_sometimes_missing(&path) };
            (path, field)
        };
        self.places().into_iter().map(field).collect()
    }

    pub fn merge(&mut self, other: Tree) {
        self.nodes = self.nodes.max(other.nodes);
        other.kinds.into_iter().for_each(|(kind, node)| self.kinds.entry(kind).or_default().merge(node));
    }
}
