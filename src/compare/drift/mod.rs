//! What changed between two sets of captures: their shape, and the behaviour of those with the same name.

mod change;
mod models;
mod names;
mod order;
mod pair;
mod reshape;
mod shape;
mod survey;
mod track;

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::capture::ReadError;
use crate::check::config::Config;
use crate::text;
pub use change::{Aspect, Change, Drift};
pub use names::{Named, find};
use pair::Compared;
use reshape::{Chances, Suspicions};
use shape::{NODE_LIMIT, Shape};
use survey::{Scope, Survey};

/// How many captures are surveyed at a time, so that memory does not grow with a folder.
const BATCH: usize = 16;

pub fn compare(old: &Named, new: &Named, config: &Config, is_strict: bool) -> Drift {
    compare_part(old, new, &Named::new(), config, is_strict)
}

/// Compares a part of a suite. The `rest` of its old captures show what is not new, and what comes and goes.
pub fn compare_part(old: &Named, new: &Named, rest: &Named, config: &Config, is_strict: bool) -> Drift {
    let mut tally = Tally { drift: Drift { is_strict, ..Drift::default() }, ..Tally::default() };
    let pairs: Vec<_> = old.iter().filter_map(|(name, before)| Some((name, [before, new.get(name)?]))).collect();
    for batch in pairs.chunks(BATCH) {
        let results: Vec<_> = batch.par_iter().map(|(_, captures)| pair::compare(*captures, config)).collect();
        for ((name, _), result) in batch.iter().zip(results) {
            match result {
                Ok(compared) => tally.add_pair(name, compared),
                Err(error) => {
                    tally.drift.differing.insert((*name).clone());
                    tally.drift.troubles.push(error.to_string());
                }
            }
        }
    }
    if pairs.is_empty() && !old.is_empty() && !new.is_empty() {
        tally.add_strangers([old, new], config);
    } else {
        tally.add_unpaired(old, new, "unpaired:old", "only the old side has");
        tally.add_unpaired(new, old, "unpaired:new", "only the new side has");
    }
    for survey in surveys(rest, config) {
        match survey {
            Ok(survey) => tally.rest.merge(survey.shape),
            Err(error) => tally.drift.notes.push(format!("the shape of another capture was left out: {error}")),
        }
    }
    tally.finish(config)
}

fn surveys(named: &Named, config: &Config) -> impl Iterator<Item = Result<Survey, ReadError>> {
    let mut captures = named.values();
    let batches = std::iter::from_fn(move || {
        let batch: Vec<_> = captures.by_ref().take(BATCH).collect();
        let surveys: Vec<_> = batch.par_iter().map(|it| Survey::of(it, config, Scope::default())).collect();
        (!surveys.is_empty()).then_some(surveys)
    });
    batches.flatten()
}

#[derive(Default)]
struct Tally {
    drift: Drift,
    /// Of all the old captures, and all the new.
    shapes: [Shape; 2],
    /// Of the old captures that are not compared.
    rest: Shape,
    suspicions: Suspicions,
    /// Each change of behaviour by its name, with the steps that it consists of.
    behaviour: BTreeMap<String, (Change, Vec<String>)>,
}

impl Tally {
    fn add_pair(&mut self, name: &str, compared: Compared) {
        self.drift.compared += 1;
        if !compared.changes.is_empty() || !compared.suspicions.is_empty() {
            self.drift.differing.insert(name.into());
        }
        self.drift.notes.extend(compared.note.map(|note| format!("{name}: {note}")));
        self.suspicions.add(name, compared.suspicions);
        for (change, steps) in compared.changes {
            let (first, _) = self.behaviour.entry(change.name.clone()).or_insert((change, steps));
            extend_once(&mut first.captures, [name.to_owned()]);
        }
        self.add_survey(0, compared.old);
        self.add_survey(1, compared.new);
    }

    fn add_survey(&mut self, side: usize, survey: Survey) {
        [&mut self.drift.old_releases, &mut self.drift.new_releases][side].extend(survey.releases);
        self.shapes[side].merge(survey.shape);
    }

    /// Captures of different sessions can only be compared as two wholes.
    fn add_strangers(&mut self, sides: [&Named; 2], config: &Config) {
        for (side, named) in sides.into_iter().enumerate() {
            for survey in surveys(named, config) {
                match survey {
                    Ok(survey) => self.add_survey(side, survey),
                    Err(error) => self.drift.troubles.push(error.to_string()),
                }
            }
        }
        let chances = Chances { are_whole: [true; 2], is_like_for_like: false };
        self.suspicions.add("", reshape::suspicions(&self.shapes[0], &self.shapes[1], chances));
        let note = "no name is on both sides, so only shapes were compared; what seems to vanish may just not occur";
        self.drift.notes.push(note.into());
    }

    fn add_unpaired(&mut self, side: &Named, other: &Named, name: &str, message: &str) {
        let captures: Vec<_> = side.keys().filter(|name| !other.contains_key(*name)).cloned().collect();
        if !captures.is_empty() {
            self.drift.differing.extend(captures.iter().cloned());
            let message = format!("{message} {}", text::counted(captures.len(), "capture"));
            let change = Change { captures, ..Change::new(Aspect::Unpaired, name.into(), message) };
            self.behaviour.insert(name.into(), (change, Vec::new()));
        }
    }

    fn finish(self, config: &Config) -> Drift {
        let (mut drift, [old, new]) = (self.drift, &self.shapes);
        if old.is_full() || new.is_full() {
            drift.notes.push(format!("a capture has over {NODE_LIMIT} kinds and fields, and the rest were left out"));
        }
        // A kind that came or went is told as that, and not again wherever it stood.
        let kinds = self.suspicions.one_sided_kinds(old, new, &self.rest);
        let mut changes = Vec::new();
        for (name, (change, steps)) in self.behaviour {
            if order::are_all_about(&steps, |kind| kinds.contains(kind)) {
                drift.implied.push(name)
            } else {
                changes.push(change)
            }
        }
        changes.extend(self.suspicions.confirmed(old, new, &self.rest));

        drift.unused_acceptances = config.accepted.keys().cloned().collect();
        for change in &mut changes {
            for (pattern, reason) in &config.accepted {
                if change.answers_to(pattern) {
                    drift.unused_acceptances.retain(|unused| unused != pattern);
                    (change.accepted, change.accepted_by) = (Some(reason.0.clone()), pattern.clone());
                }
            }
        }
        drift.changes = across_kinds(changes);
        drift.changes.sort_by_key(|change| (change.accepted.is_some(), change.aspect, change.name.clone()));
        drift
    }
}

/// A pattern is a name, or the start of one and then `*`.
fn is_named_by(name: &str, pattern: &str) -> bool {
    name == pattern || pattern.strip_suffix('*').is_some_and(|start| name.starts_with(start))
}

/// Makes one change of the same thing in several captures and kinds.
fn across_kinds(changes: Vec<Change>) -> Vec<Change> {
    let mut merged = BTreeMap::<_, Change>::new();
    for change in changes {
        let name = reshape::name_in_any_kind(&change).unwrap_or_else(|| change.name.clone());
        let key = (name.clone(), change.message.clone(), change.accepted.clone());
        let (kinds, captures) = (change.kinds.clone(), change.captures.clone());
        let first = merged.entry(key).or_insert(change);
        extend_once(&mut first.kinds, kinds);
        extend_once(&mut first.captures, captures);
        first.captures.retain(|capture| !capture.is_empty());
        if first.kinds.len() > 1 {
            first.name = name;
        }
    }
    merged.into_values().collect()
}

fn extend_once(sorted: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for item in more {
        if let Err(at) = sorted.binary_search(&item) {
            sorted.insert(at, item);
        }
    }
}

impl Change {
    /// Whether an entry of `[accepted]` with this key would cover it.
    pub fn answers_to(&self, pattern: &str) -> bool {
        let verb = self.name.split(':').next().unwrap_or("");
        let in_each_kind = self.kinds.iter().filter_map(|kind| Some(format!("{verb}:{kind}.{}", self.path.as_ref()?)));
        let mut names = in_each_kind.chain([self.name.clone()]).chain(reshape::name_in_any_kind(self));
        names.any(|name| is_named_by(&name, pattern))
    }
}
