//! Changes to kinds and fields. Each pair of captures gives differences, and all the captures together tell which of
//! those are changes.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, Example};
use super::name::Verb;
use super::pair::REQUEST;
use super::site::{MarkedLine, Site};
use super::tree::{Node, Tree};
use super::values;
use crate::capture::Position;
use crate::protocol::fields::{Holds, Meaning};
use crate::protocol::path::{FieldPath, Segment};
use crate::protocol::shape::Types;

/// A quick step can take 0 ms by chance, so a time must have been above 0 this often before a 0 means anything.
const ENOUGH_TIMES: u64 = 5;

/// One way in which the two captures of a pair differ in one place.
#[derive(Debug)]
pub struct Difference {
    path: FieldPath,
    sort: Sort,
    example: Option<Example>,
    site: Site,
    is_like_for_like: bool,
}

#[derive(Debug)]
enum Sort {
    /// The old types and the new. They are empty on the side that lacks the place.
    Types(Types, Types),
    /// Some of the new objects lack the field. With `true`, there are as many objects as before.
    Missing(bool),
    Empty,
    Words(values::Shift),
}

impl Difference {
    pub fn is_of_types(&self) -> bool {
        matches!(self.sort, Sort::Types(..))
    }
}

/// How far two sides can be held against each other.
#[derive(Clone, Copy)]
pub struct Likeness {
    /// Whether the old side, and the new, went on for as long as the other.
    pub are_whole: [bool; 2],
    /// They have the same lines in the same order, so those should have the same fields.
    pub is_like_for_like: bool,
}

pub fn differences(old: &Tree, new: &Tree, likeness: Likeness) -> Vec<Difference> {
    let are_whole = [likeness.are_whole[0] && !old.is_full(), likeness.are_whole[1] && !new.is_full()];
    let mut walk = PairWalk { likeness: Likeness { are_whole, ..likeness }, found: Vec::new() };
    for kind in old.kinds.keys().chain(new.kinds.keys()).collect::<BTreeSet<_>>() {
        let path = FieldPath::of_kind(kind);
        let has_side =
            |tree: &Tree| tree.kinds.keys().any(|it| FieldPath::of_kind(it).is_from_client() == path.is_from_client());
        let is_due = |tree: &Tree| has_side(tree) && !tree.cut_off.contains(kind);
        walk.visit(&path, [old, new].map(|tree| tree.kinds.get(kind)), is_due(old) && is_due(new), false);
    }
    walk.found
}

struct PairWalk {
    likeness: Likeness,
    found: Vec<Difference>,
}

impl PairWalk {
    fn add(&mut self, path: &FieldPath, sort: Sort, example: Option<Example>) -> &mut Difference {
        let line = example.as_ref().and_then(|example| MarkedLine::of_field(example.position(), path, None));
        let site = match sort {
            Sort::Types(_, new) if new.is_empty() => Site::in_old(line),
            Sort::Missing(_) => Site::in_old(line),
            _ => Site::in_new(line),
        };
        let is_like_for_like = self.likeness.is_like_for_like;
        self.found.push_mut(Difference { path: path.clone(), sort, example, site, is_like_for_like })
    }

    /// Whether each side got far enough to show the place. One that was cut short did, inside a line that it has, if
    /// it has every step of the other.
    fn had_chance(&self, path: &FieldPath) -> [bool; 2] {
        self.likeness
            .are_whole
            .map(|is_whole| is_whole || (self.likeness.is_like_for_like && !path.segments.is_empty()))
    }

    /// `is_due` says that both sides had occasion to show the place, so it means something if only one does.
    fn visit(&mut self, path: &FieldPath, nodes: [Option<&Node>; 2], is_due: bool, in_catalogue: bool) {
        let [old, new] = nodes.map(|node| node.map_or(Types::default(), |node| node.types));
        let example = match nodes {
            [Some(before), Some(after)] => {
                self.contents(path, [before, after], in_catalogue);
                self.children(path, [before, after], in_catalogue || before.holds == Holds::Catalogue);
                (old != new).then(|| after.example(new.without(old)).or_else(|| after.example(new)))
            }
            [Some(before), None] if is_due && self.had_chance(path)[1] => Some(before.example(old)),
            [None, Some(after)] if is_due && self.had_chance(path)[0] => Some(after.example(new)),
            _ => None,
        };
        example.into_iter().for_each(|example| _ = self.add(path, Sort::Types(old, new), example));
    }

    fn children(&mut self, path: &FieldPath, parents: [&Node; 2], in_catalogue: bool) {
        for segment in parents.iter().flat_map(|node| node.segments()).collect::<BTreeSet<_>>() {
            let nodes = parents.map(|node| node.child(&segment));
            let lacking = |side: usize| parents[side].objects.saturating_sub(nodes[side].map_or(0, |it| it.count));
            let is_due = |side: usize| match segment {
                Segment::Variant(_) => !in_catalogue && parents[side].has_variants(),
                Segment::Field(_) => {
                    parents[side].objects > 0 && !(in_catalogue && nodes[side].is_some() && lacking(side) > 0)
                }
                // An empty list or map has lost no field.
                Segment::Items | Segment::Values => false,
            };
            let (is_due, is_field) = (is_due(0) && is_due(1), matches!(segment, Segment::Field(_)));
            let path = path.join(segment);
            if let [Some(before), Some(after)] = nodes
                && (is_field && !in_catalogue && lacking(1) > lacking(0))
            {
                let sort = Sort::Missing(parents[0].objects == parents[1].objects);
                let difference = self.add(&path, sort, before.example(before.types));
                if let Some([old, new]) = first_loss(parents, [before, after]) {
                    let line = |at| MarkedLine::of_field(at, &path, None);
                    difference.site = Site { old: line(old), new: line(new) };
                }
            }
            self.visit(&path, nodes, is_due, in_catalogue);
        }
    }

    fn contents(&mut self, path: &FieldPath, [before, after]: [&Node; 2], in_catalogue: bool) {
        if before.filled > 0 && after.filled == 0 && after.empty > 0 && self.had_chance(path)[1] {
            self.add(path, Sort::Empty, after.example(after.types));
        }
        // What an installation lists comes and goes, but a server's status is the protocol's.
        if (!in_catalogue || path.words().last() == Some("status"))
            && let Some((shift, example)) = values::Shift::between(before, after, path, self.had_chance(path))
        {
            self.add(path, Sort::Words(shift), example);
        }
    }
}

/// The first object that had the field and now lacks it: its old line and its new.
fn first_loss(objects: [&Node; 2], fields: [&Node; 2]) -> Option<[Position; 2]> {
    let count = |node: &Node, line: Position| node.trail.iter().filter(|(at, _)| *at == line).count();
    let lacking = |side: usize, line| count(objects[side], line).saturating_sub(count(fields[side], line));
    let mut pairs = objects[0].trail.iter().zip(&objects[1].trail).map(|((old, _), (new, _))| [*old, *new]);
    pairs.find(|[old, new]| count(fields[0], *old) > 0 && lacking(1, *new) > lacking(0, *old))
}

/// The trees of whole sets of captures.
#[derive(Default)]
pub struct Totals {
    pub old: Tree,
    pub new: Tree,
    /// Of the old captures that are not compared. What they hold counts on both sides.
    pub rest: Tree,
}

/// The differences of all pairs, each with the name of its pair.
#[derive(Default)]
pub struct Differences(BTreeMap<FieldPath, Vec<(String, Difference)>>);

impl Differences {
    pub fn add(&mut self, capture: &str, differences: Vec<Difference>) {
        for difference in differences {
            self.0.entry(difference.path.clone()).or_default().push((capture.into(), difference));
        }
    }

    /// The kinds of message, block and delta that one side never shows.
    pub fn one_sided_kinds(&self, Totals { old, new, rest }: &Totals) -> BTreeSet<&str> {
        let paths = self.0.keys().filter(|path| old.node(path).is_none() || new.node(path).is_none());
        paths.filter(|path| rest.node(path).is_none()).filter_map(FieldPath::last_kind).collect()
    }

    /// A change for each capture, kind and place.
    pub fn changes(&self, totals: &Totals) -> Vec<Change> {
        let mut all = Vec::new();
        for (capture, difference) in self.0.values().flatten() {
            let Difference { path, example, site, is_like_for_like, .. } = difference;
            let here = |change: Option<Change>| Vec::from_iter(change.map(|change| (change, site.clone())));
            let found = match &difference.sort {
                Sort::Types(old, new) => here(of_types(path, [*old, *new], *is_like_for_like, totals)),
                Sort::Missing(is_as_many) => here(missing(path, *is_like_for_like && *is_as_many, totals)),
                Sort::Empty => here(emptied(path, *is_like_for_like, totals)),
                Sort::Words(shift) => shift.changes(path, totals),
            };
            all.extend(found.into_iter().map(|(change, site)| {
                Change { example: change.example.or(example.clone()), ..change }.seen_in(capture, site)
            }));
        }
        all
    }
}

fn was_always_sent(path: &FieldPath, tree: &Tree) -> bool {
    matches!(path.segments.last(), Some(Segment::Field(_)))
        && tree.node(path).is_some()
        && !tree.is_sometimes_missing(path)
}

fn missing(path: &FieldPath, is_like_for_like: bool, totals: &Totals) -> Option<Change> {
    let what = match was_always_sent(path, &totals.old) && !totals.rest.is_sometimes_missing(path) {
        true => "was always sent, and is now sometimes missing",
        false if is_like_for_like => "is no longer sent in some captures",
        false => return None,
    };
    Some(Change { is_partial: true, ..Change::at(Verb::Vanished, path, what) })
}

fn emptied(path: &FieldPath, is_like_for_like: bool, totals: &Totals) -> Option<Change> {
    let (old, new) = (totals.old.node(path)?, totals.new.node(path)?);
    let is_chance = match old.meaning {
        Meaning::Time => old.filled < ENOUGH_TIMES * (old.empty + 1),
        _ => old.empty > 0 && !is_like_for_like,
    };
    let what = if new.types.has(Types::NUMBER) { "is now always 0" } else { "is now always empty" };
    (new.filled == 0 && !is_chance).then(|| Change::at(Verb::Emptied, path, what))
}

fn of_types(path: &FieldPath, [old, new]: [Types; 2], is_like_for_like: bool, totals: &Totals) -> Option<Change> {
    let [all_old, all_new] = [&totals.old, &totals.new].map(|tree| tree.types(path).with(totals.rest.types(path)));
    // An optional field may just have had no occasion here, if the captures that were left out have it.
    let is_gone = totals.new.node(path).is_none() && (all_new.is_empty() || was_always_sent(path, &totals.rest));
    let values = |types: Types| types.without(Types::NULL);
    let retyped = |old, new| Some(Change::at(Verb::Retyped, path, &format!("was {old}, and is now {new}")));
    match (old.is_empty(), new.is_empty()) {
        (_, true) if is_gone => {
            let drops_request = path.segments.is_empty() && path.kind.starts_with(REQUEST);
            Some(Change { drops_request, ..Change::at(Verb::Vanished, path, "is no longer sent") })
        }
        (_, true) => missing(path, is_like_for_like, totals).or_else(|| {
            let what = "is no longer sent in these scenarios; a gate with no filter tells whether it is in any";
            totals
                .new
                .node(path)
                .is_none()
                .then(|| Change { is_partial: true, ..Change::at(Verb::Vanished, path, what) })
        }),
        (true, _) => all_old.is_empty().then(|| Change::at(Verb::Added, path, "is new")),
        // Null says nothing of a type, so what takes its place contradicts nothing.
        _ if all_old == Types::NULL => {
            Some(Change::at(Verb::Added, path, &format!("was always null, and can now be {}", values(all_new))))
        }
        // The message names only the new types that were seen, and not those that are assumed to remain.
        _ if !all_old.has(new) || all_new == Types::NULL => retyped(all_old, totals.new.types(path)),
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
