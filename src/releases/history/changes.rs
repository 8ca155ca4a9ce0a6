//! What changed in each release, in drift's terms.

use std::collections::BTreeMap;

use semver::Version;

use crate::check::config::Config;
use crate::protocol::history::{Detail, Edge, Fact, History, Record, Source};
use crate::protocol::path::{FieldPath, Segment};
use crate::protocol::shape::{Shape, Types};
use crate::releases::concern::{self, Usage};
use crate::releases::drift::{self, Change, Drift, Name, Topic, Verb};

/// The changes of one release, or of some release in a gap that was not recorded.
pub struct ReleaseChanges<'a> {
    pub edge: Edge<'a>,
    pub changes: Vec<Change>,
}

/// The changes that can have come after `from` and no later than `to`, oldest first.
pub fn between<'a>(
    history: &'a History,
    from: &Version,
    to: &Version,
    usage: Option<&Usage>,
) -> Vec<ReleaseChanges<'a>> {
    let is_wanted =
        |edge: Edge| from < to && edge.release > from && edge.earliest.is_some_and(|earliest| earliest <= to);
    let behaviour = history.behaviour.iter().filter_map(|it| {
        let change = Change::new(Name::parse(&it.name)?, it.message.clone());
        let kinds = it.places.iter().filter(|_| change.path.is_some()).map(|place| place.kind.clone()).collect();
        let change = Change { captures: vec![it.scenario.clone()], places: it.places.clone(), kinds, ..change };
        Some((history.edge(Some(&it.before), &it.release), change))
    });
    let shapes = Source::BOTH.into_iter().flat_map(|source| of_shapes(history, source, &is_wanted));
    let mut by_edge = BTreeMap::<Edge, Vec<Change>>::new();
    for (edge, change) in shapes.chain(behaviour.filter(|(edge, _)| is_wanted(*edge))) {
        by_edge.entry(edge).or_default().push(change);
    }
    let merged = |(edge, mut changes): (Edge<'a>, Vec<Change>)| {
        let observed: Vec<_> = changes.iter().filter(|it| !it.is_declared).map(|it| it.name.clone()).collect();
        changes.retain(|change| !change.is_declared || !observed.contains(&change.name));
        let mut drift = Drift { changes: drift::across_kinds(changes), ..Drift::default() };
        drift.changes.iter_mut().filter(|_| usage.is_some()).for_each(|it| concern::judge_one(it, usage, false));
        drift.sort();
        ReleaseChanges { edge, changes: drift.changes }
    };
    by_edge.into_iter().map(merged).collect()
}

/// Adds the differences between the types of two SDKs, where the captures don't already tell what the CLI does.
pub fn add_declared(drift: &mut Drift, shapes: [&Shape; 2], config: &Config) {
    let mut history = History::default();
    for (release, shape) in [Version::new(0, 0, 1), Version::new(0, 0, 2)].iter().zip(shapes) {
        history.declare(release, release, shape);
    }
    let is_news = |change: &Change| {
        let Topic::Place(path, value) = &change.name.topic else { return true };
        let is_seen =
            |shape: &Shape| shape.get(path).is_some_and(|it| value.iter().all(|word| it.values.contains(word)));
        match change.name.verb {
            Verb::Added | Verb::Vanished if !change.is_partial => !drift.shapes.iter().any(is_seen),
            _ => !drift.changes.iter().any(|told| told.answers_to(&change.name.to_string())),
        }
    };
    let changes = of_shapes(&history, Source::Declared, &|_| true).into_iter().map(|(_, change)| change);
    drift.add(changes.filter(is_news).collect(), config);
}

/// A point at which a fact began or ceased to hold, with the last release before it that was measured.
struct Switch<'a> {
    edge: Edge<'a>,
    before: &'a Version,
    holds: bool,
}

fn switches<'a>(history: &'a History, source: Source, fact: &'a Fact) -> impl Iterator<Item = Switch<'a>> {
    history.periods(source, fact).into_iter().flat_map(|period| {
        let start = period.before.map(|before| Switch { edge: period.since, before, holds: true });
        start.into_iter().chain(period.until.map(|edge| Switch { edge, before: period.last, holds: false }))
    })
}

fn of_shapes<'a>(history: &'a History, source: Source, is_wanted: &dyn Fn(Edge) -> bool) -> Vec<(Edge<'a>, Change)> {
    let (records, is_declared) = (history.records(source), source == Source::Declared);
    let mut changes = Vec::new();
    // The observed lines of the client are conform's own.
    for (path, record) in records.iter().filter(|(path, _)| is_declared || !path.is_from_client()) {
        let details = record.details.iter().map(|(detail, fact)| (Some(detail), fact));
        let own = details.filter(|(_, fact)| **fact != record.presence);
        for (detail, fact) in [(None, &record.presence)].into_iter().chain(own) {
            for switch in switches(history, source, fact).filter(|switch| is_wanted(switch.edge)) {
                // What comes or goes with the thing that holds it is no news.
                let holder =
                    if detail.is_some() { Some(record) } else { path.parent().and_then(|it| records.get(&it)) };
                let stays = |holder: &Record| {
                    [switch.before, switch.edge.release]
                        .iter()
                        .all(|it| history.holds(source, &holder.presence, it) == Some(true))
                };
                if let Some(change) = change(path, record, detail, &switch, source).filter(|_| holder.is_none_or(stays))
                {
                    let captures = (!is_declared).then(|| fact.scenario.clone()).into_iter().collect();
                    let breaking = change.breaking && !is_declared;
                    changes.push((switch.edge, Change { is_declared, breaking, captures, ..change }));
                }
            }
        }
    }
    changes
}

fn change(
    path: &FieldPath,
    record: &Record,
    detail: Option<&Detail>,
    switch: &Switch,
    source: Source,
) -> Option<Change> {
    let is_declared = source == Source::Declared;
    let gone = if is_declared { "is no longer declared" } else { "is no longer sent" };
    Some(match (detail, switch.holds) {
        // A list that was empty in a capture has lost or gained no field.
        (None, _) if matches!(path.segments.last(), Some(Segment::Items | Segment::Values)) => return None,
        (None, true) => Change::at(Verb::Added, path, "is new"),
        (None, false) => Change::at(Verb::Vanished, path, gone),
        (Some(Detail::Value(word)), true) => Change::of_one_value(Verb::Added, path, word),
        (Some(Detail::Value(word)), false) => Change::of_one_value(Verb::Vanished, path, word),
        (Some(Detail::Type(_)), _) => {
            let [old, new] = [switch.before, switch.edge.release].map(|release| record.field(release).types);
            let verb = if old == Types::NULL { Verb::Added } else { Verb::Retyped };
            Change::at(verb, path, &format!("was {old}, and is now {new}"))
        }
        (Some(Detail::Optional), true) if is_declared && !path.is_from_client() => {
            Change { is_partial: true, ..Change::at(Verb::Vanished, path, "is now optional") }
        }
        (Some(Detail::Optional), _) => return None,
    })
}
