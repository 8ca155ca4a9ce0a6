//! Finds the ids that no longer name what they named. Ids differ from run to run, so each is compared by what it
//! leads to inside its own capture.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rustc_hash::FxHashMap;

use super::change::{Change, Example};
use super::name::Verb;
use super::site::{Found, MarkedLine, Site};
use super::tree::{KEPT, Tree};
use crate::protocol::path::FieldPath;

/// The places that give a thing its id, what the thing is, and whether such things come in a fixed order.
const ORIGINS: [(&str, &str, bool); 10] = [
    ("system/init.session_id", "session", true),
    ("assistant.message.content[tool_use].id", "tool call", true),
    ("assistant.message.id", "message", true),
    ("system/task_started.task_id", "task", false),
    ("system/task_started.run_id", "task's run", false),
    ("system/hook_started.hook_id", "hook", false),
    ("client/user.uuid", "prompt", false),
    ("assistant.uuid", "line of the model's", false),
    ("user.uuid", "user line", false),
    ("system/compact_boundary.uuid", "compaction", false),
];

/// What an id names: a row of `ORIGINS`, and which of the main thread's things of that sort it is, from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Referent {
    origin: usize,
    number: Option<usize>,
}

impl fmt::Display for Referent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let thing = ORIGINS[self.origin].1;
        self.number.map_or_else(|| format!("a {thing}"), |number| format!("{thing} {number}")).fmt(f)
    }
}

/// What the ids in one place name, each with an example. `None` is for those that name nothing.
type Referents<'a> = BTreeMap<Option<Referent>, &'a Example>;

fn links(tree: &Tree) -> BTreeMap<FieldPath, Referents<'_>> {
    let mut named = FxHashMap::default();
    for (origin, (path, _, is_ordered)) in ORIGINS.iter().enumerate() {
        let mut count = 0;
        for id in tree.node(&FieldPath::parse(path)).iter().flat_map(|node| &node.ids) {
            count += usize::from(!id.is_in_subagent);
            let number = (*is_ordered && !id.is_in_subagent).then_some(count);
            named.entry(&id.text).or_insert(Referent { origin, number });
        }
    }
    let places = tree.places().into_iter().filter(|(_, node)| !node.ids.is_empty());
    places
        .map(|(path, node)| (path, node.ids.iter().map(|id| (named.get(&id.text).copied(), &id.example)).collect()))
        .collect()
}

pub fn changes(old: &Tree, new: &Tree, is_like_for_like: bool) -> Vec<Found> {
    let (old_links, new_links) = (links(old), links(new));
    let (mut broken, mut intact) = (BTreeMap::<usize, Vec<Change>>::new(), BTreeSet::new());
    for (path, (before, after)) in old_links.iter().filter_map(|(path, it)| Some((path, (it, new_links.get(path)?)))) {
        let Some(first) = before.keys().flatten().next() else { continue };
        let origin = FieldPath::parse(ORIGINS[first.origin].0);
        let is_as_many = old.node(path).map(|node| node.count) == new.node(path).map(|node| node.count);
        // Parallel calls end in any order, so which ids come before the limit differs from run to run.
        let is_whole = new.node(path).is_some_and(|node| node.ids.len() < KEPT);
        let is_broken = match is_like_for_like && is_as_many && is_whole {
            true => !before.keys().eq(after.keys()),
            // In another course of events, ids may name other things. It is telling only if none names anything.
            false => !before.contains_key(&None) && after.keys().eq([&None]),
        };
        // If the origin has no ids left, that is told as a change to its field.
        if is_broken && new_links.contains_key(&origin) {
            let what = format!("named {}, and now names {}", listed(before), listed(after));
            let odd = after.iter().find(|(target, _)| !before.contains_key(target)).or(after.first_key_value());
            let example = odd.map(|(_, example)| (*example).clone());
            broken.entry(first.origin).or_default().push(Change { example, ..Change::at(Verb::Link, path, &what) });
        } else if *path != origin {
            intact.insert(first.origin);
        }
    }
    let told_once = |(origin, changes): (usize, Vec<Change>)| {
        if changes.len() == 1 || intact.contains(&origin) {
            return changes;
        }
        // When every link to a place breaks, it is that place which changed.
        let path = FieldPath::parse(ORIGINS[origin].0);
        let example = new.node(&path).and_then(|node| node.ids.last()).map(|id| id.example.clone());
        let what = format!("no longer agrees with the other lines that name the {}", ORIGINS[origin].1);
        let places = changes.into_iter().flat_map(|change| change.places).chain([path.clone()]).collect();
        vec![Change { example, places, ..Change::at(Verb::Link, &path, &what) }]
    };
    let found = |change: Change| {
        let line =
            change.example.as_ref().and_then(|it| MarkedLine::of_field(it.position(), change.name.path()?, None));
        (change, Site::in_new(line))
    };
    broken.into_iter().flat_map(told_once).map(found).collect()
}

fn listed(targets: &Referents) -> String {
    let names = targets.keys().map(|target| target.map_or("nothing in the capture".into(), |it| it.to_string()));
    names.take(4).collect::<Vec<_>>().join(" or ")
}
