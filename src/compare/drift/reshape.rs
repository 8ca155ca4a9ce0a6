//! Changes of shape. A pair of captures raises suspicions, and all the captures together confirm them.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Aspect, Change, Example};
use super::shape::{ITEMS, Node, Shape, Types, VALUES};
use crate::protocol::fields::Holds;
use crate::text;

/// One step down from a side of the wire. The first is a message's kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Kind(String),
    Field(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    side: usize,
    steps: Vec<Step>,
}

impl Place {
    fn node<'a>(&self, shape: &'a Shape) -> Option<&'a Node> {
        self.steps.iter().try_fold(&shape.sides[self.side], |node, step| match step {
            Step::Kind(kind) => node.kinds.get(kind),
            Step::Field(key) => node.fields.get(key),
        })
    }

    fn types(&self, shape: &Shape) -> Types {
        self.node(shape).map_or(Types::default(), |node| node.types)
    }

    /// Whether it is a field that every object in its place has.
    fn is_constant(&self, shape: &Shape) -> bool {
        let Some((Step::Field(key), above)) = self.steps.split_last() else { return false };
        let parent = Self { side: self.side, steps: above.to_vec() }.node(shape);
        parent.is_some_and(|parent| parent.fields.get(key).is_some_and(|field| field.values >= parent.objects))
    }

    /// `assistant` and `message.content[thinking].signature`
    fn kind_and_path(&self) -> (String, Option<String>) {
        let [Step::Kind(kind), steps @ ..] = &self.steps[..] else { return Default::default() };
        let mut path = String::new();
        for step in steps {
            match step {
                Step::Field(key) if key == ITEMS || path.is_empty() => path += key,
                Step::Field(key) => path.extend([".", key]),
                Step::Kind(kind) => path = format!("{}[{kind}]", path.strip_suffix(ITEMS).unwrap_or(&path)),
            }
        }
        (kind.clone(), Some(path).filter(|path| !path.is_empty()))
    }
}

/// A place where the two captures of a pair differ.
#[derive(Debug)]
pub struct Suspicion {
    place: Place,
    /// Empty on the side that lacks the place.
    old: Types,
    new: Types,
    example: Option<Example>,
    /// The captures went the same way, so the same lines should have had the same fields.
    is_like_for_like: bool,
}

/// Which differences of a pair can mean anything.
#[derive(Clone, Copy)]
pub struct Chances {
    /// Whether the old side, and the new, went on for as long as the other.
    pub are_whole: [bool; 2],
    pub is_like_for_like: bool,
}

pub fn suspicions(old: &Shape, new: &Shape, chances: Chances) -> Vec<Suspicion> {
    let are_whole = [chances.are_whole[0] && !old.is_full(), chances.are_whole[1] && !new.is_full()];
    let mut search = Search { chances: Chances { are_whole, ..chances }, place: Place::default(), found: Vec::new() };
    for side in 0..2 {
        search.place.side = side;
        search.below([&old.sides[side], &new.sides[side]], false);
    }
    search.found
}

struct Search {
    chances: Chances,
    place: Place,
    found: Vec<Suspicion>,
}

impl Search {
    fn below(&mut self, nodes: [&Node; 2], in_catalogue: bool) {
        let in_catalogue = in_catalogue || nodes[0].holds == Holds::Catalogue;
        let kinds: BTreeSet<_> = nodes.iter().flat_map(|node| node.kinds.keys()).collect();
        for kind in kinds {
            let is_telling = !in_catalogue && nodes.iter().all(|node| !node.kinds.is_empty());
            self.visit(Step::Kind(kind.clone()), nodes.map(|node| node.kinds.get(kind)), is_telling, in_catalogue);
        }
        let keys: BTreeSet<_> = nodes.iter().flat_map(|node| node.fields.keys()).collect();
        for key in keys {
            let has_chance = |node: &&Node| {
                let is_optional = node.fields.get(key).is_some_and(|field| field.values < node.objects);
                node.objects > 0 && !(in_catalogue && is_optional)
            };
            // An empty list or map has lost nothing.
            let is_telling = key != ITEMS && key != VALUES && nodes.iter().all(has_chance);
            self.visit(Step::Field(key.clone()), nodes.map(|node| node.fields.get(key)), is_telling, in_catalogue);
        }
    }

    /// `is_telling` says that it means something if only one side has the place.
    fn visit(&mut self, step: Step, nodes: [Option<&Node>; 2], is_telling: bool, in_catalogue: bool) {
        self.place.steps.push(step);
        let [old, new] = nodes.map(|node| node.map_or(Types::default(), |node| node.types));
        let example = match nodes {
            [Some(before), Some(after)] => {
                self.below([before, after], in_catalogue);
                (old != new).then(|| after.example(new.without(old)).or_else(|| after.example(new)))
            }
            [Some(before), None] if is_telling && self.chances.are_whole[1] => Some(before.example(old)),
            [None, Some(after)] if is_telling && self.chances.are_whole[0] => Some(after.example(new)),
            _ => None,
        };
        let is_like_for_like = self.chances.is_like_for_like;
        let place = &self.place;
        self.found.extend(example.map(|example| Suspicion {
            place: place.clone(),
            old,
            new,
            example,
            is_like_for_like,
        }));
        self.place.steps.pop();
    }
}

/// The suspicions of all pairs, by place.
#[derive(Default)]
pub struct Suspicions(BTreeMap<Place, Vec<(String, Suspicion)>>);

impl Suspicions {
    pub fn add(&mut self, capture: &str, suspicions: Vec<Suspicion>) {
        for mut suspicion in suspicions {
            self.0.entry(std::mem::take(&mut suspicion.place)).or_default().push((capture.into(), suspicion));
        }
    }

    /// The kinds of message, block and delta that one side never shows.
    pub fn one_sided_kinds(&self, old: &Shape, new: &Shape, rest: &Shape) -> BTreeSet<&str> {
        let places = self.0.keys().filter(|place| place.node(old).is_none() || place.node(new).is_none());
        let places = places.filter(|place| place.node(rest).is_none());
        places
            .filter_map(|place| if let Step::Kind(kind) = place.steps.last()? { Some(&**kind) } else { None })
            .collect()
    }

    /// A change for each kind and place, given the shapes of all the old captures and all the new. The `rest`
    /// were not compared, and count on both sides.
    pub fn confirmed(&self, old: &Shape, new: &Shape, rest: &Shape) -> Vec<Change> {
        let mut changes = Vec::new();
        for (place, suspicions) in &self.0 {
            let mut everywhere = [old, new].map(|shape| place.types(shape).with(place.types(rest)));
            // What comes and goes may just have had no occasion here. That does not excuse a field that never did.
            if place.node(new).is_none() && place.is_constant(rest) {
                everywhere[1] = Types::default();
            }
            for (capture, suspicion) in suspicions {
                if let Some((aspect, what)) = verdict(suspicion, everywhere, place.types(new)) {
                    let (captures, example) = (vec![capture.clone()], suspicion.example.clone());
                    let is_partial = aspect == Aspect::Vanished && !everywhere[1].is_empty();
                    changes.push(Change { captures, example, is_partial, ..change_at(place, aspect, &what) });
                }
            }
        }
        changes
    }
}

/// Only `seen_new` is told as what a field is now, since `all_new` can hold types that are just assumed to remain.
fn verdict(suspicion: &Suspicion, [all_old, all_new]: [Types; 2], seen_new: Types) -> Option<(Aspect, String)> {
    let Suspicion { old, new, is_like_for_like, .. } = *suspicion;
    let values = |types: Types| types.without(Types::NULL);
    let retyped = |old: Types, new: Types| Some((Aspect::Retyped, format!("was {old}, and is now {new}")));
    match (old.is_empty(), new.is_empty()) {
        (_, true) if all_new.is_empty() => Some((Aspect::Vanished, "is no longer sent".into())),
        (_, true) => is_like_for_like.then(|| (Aspect::Vanished, "is no longer sent in some captures".into())),
        (true, _) => all_old.is_empty().then(|| (Aspect::Added, "is new".into())),
        // Null says nothing of a type, so what takes its place contradicts nothing.
        _ if all_old == Types::NULL => {
            Some((Aspect::Added, format!("was always null, and can now be {}", values(all_new))))
        }
        _ if !new.without(all_old).is_empty() || all_new == Types::NULL => retyped(all_old, seen_new),
        _ if is_like_for_like
            && !values(new).is_empty()
            && !values(old).is_empty()
            && values(old).without(new) == values(old) =>
        {
            retyped(old, new)
        }
        _ => None,
    }
}

fn change_at(place: &Place, aspect: Aspect, what: &str) -> Change {
    let verb = match aspect {
        Aspect::Vanished => "vanished",
        Aspect::Retyped => "retyped",
        _ => "added",
    };
    let (kind, path) = place.kind_and_path();
    let (name, message) = match &path {
        Some(path) => (format!("{verb}:{kind}.{path}"), format!("`{}` {what}", text::one_line(path))),
        None => (format!("{verb}:{kind}"), format!("the kind `{}` {what}", text::one_line(&kind))),
    };
    Change { kinds: vec![kind], path, ..Change::new(aspect, name, message) }
}

/// The name of a change to a field in whichever kind: `added:*.uuid`.
pub fn name_in_any_kind(change: &Change) -> Option<String> {
    Some(format!("{}:*.{}", change.name.split_once(':')?.0, change.path.as_ref()?))
}
