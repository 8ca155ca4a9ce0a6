//! What changed between two sets of captures: their shape, and the behaviour of those with the same name.

mod change;
mod chunked_text;
mod fields;
mod hunk;
mod links;
mod merge;
mod models;
mod name;
mod order;
mod pair;
mod sides;
mod site;
mod survey;
mod tree;
mod values;
mod volatile;

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::capture::ReadError;
use crate::check::config::Config;
use crate::protocol::shape::Shape;
use crate::text;
pub use change::{Aspect, Change, Drift, Example, Mention, Verdict};
pub use chunked_text::{ChunkedText, Digest, shortened};
use fields::{Differences, Totals};
pub use hunk::Hunk;
pub use merge::across_kinds;
pub use name::{Name, Topic, Verb};
use pair::Compared;
pub use sides::{Named, find};
pub use site::{MarkedLine, Site};
use survey::{Scope, Survey};
use tree::{NODE_LIMIT, Tree};
pub use volatile::steady_without_models;

/// How many captures are surveyed at a time, so that memory does not grow with a folder.
const BATCH: usize = 16;

pub fn compare(old: &Named, new: &Named, config: &Config, is_strict: bool) -> Drift {
    compare_part(old, new, &Named::new(), config, is_strict)
}

/// Compares a part of a suite. The `rest` of its old captures show what is not new, and what comes and goes.
pub fn compare_part(old: &Named, new: &Named, rest: &Named, config: &Config, is_strict: bool) -> Drift {
    let drift =
        Drift { is_strict, sides: [old.clone(), new.clone()], scrubbing: config.scrub_options(), ..Drift::default() };
    let mut comparison = Comparison { drift, ..Comparison::default() };
    let pairs: Vec<_> = old.iter().filter_map(|(name, before)| Some((name, [before, new.get(name)?]))).collect();
    for batch in pairs.chunks(BATCH) {
        let results: Vec<_> = batch.par_iter().map(|(_, captures)| pair::compare(*captures, config)).collect();
        for ((name, _), result) in batch.iter().zip(results) {
            match result {
                Ok((captures, compared)) => {
                    for (side, capture) in comparison.drift.sides.iter_mut().zip(captures) {
                        side.insert((*name).clone(), capture);
                    }
                    comparison.add_pair(name, compared);
                }
                Err(error) => {
                    comparison.drift.differing.insert((*name).clone());
                    comparison.drift.troubles.push(error.to_string());
                }
            }
        }
    }
    comparison.add_unpaired(old, new, "old");
    comparison.add_unpaired(new, old, "new");
    for survey in surveys(rest, config) {
        match survey {
            Ok(survey) => comparison.totals.rest.merge(survey.tree),
            Err(error) => comparison.drift.notes.push(format!("the shape of another capture was left out: {error}")),
        }
    }
    comparison.finish(config)
}

/// The shape of all the captures together, and of each.
pub fn shapes(named: &Named) -> Result<(Shape, Vec<Shape>), ReadError> {
    let (mut all, mut each) = (Tree::default(), Vec::new());
    for survey in surveys(named, &Config::default()) {
        let tree = survey?.tree;
        each.push(tree.shape());
        all.merge(tree);
    }
    Ok((all.shape(), each))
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
struct Comparison {
    drift: Drift,
    totals: Totals,
    differences: Differences,
    /// The changes that single pairs showed.
    changes: BTreeMap<Name, Change>,
}

impl Comparison {
    fn add_pair(&mut self, name: &str, compared: Compared) {
        self.drift.compared += 1;
        if !compared.changes.is_empty() || compared.differences.iter().any(|it| it.is_of_types()) {
            self.drift.differing.insert(name.into());
        }
        self.drift.notes.extend(compared.note.map(|note| format!("{name}: {note}")));
        self.differences.add(name, compared.differences);
        for (change, site) in compared.changes {
            let drops_request = change.drops_request;
            let first = self.changes.entry(change.name.clone()).or_insert(change);
            first.drops_request |= drops_request;
            first.captures.push(name.into());
            first.captures.dedup();
            first.add_sites([(name.into(), site)]);
        }
        self.drift.old_faults.insert(name.into(), compared.old.findings.keys().copied().collect());
        self.add_survey(0, compared.old);
        self.add_survey(1, compared.new);
    }

    fn add_survey(&mut self, side: usize, survey: Survey) {
        [&mut self.drift.old_releases, &mut self.drift.new_releases][side].extend(survey.releases);
        [&mut self.totals.old, &mut self.totals.new][side].merge(survey.tree);
    }

    fn add_unpaired(&mut self, side: &Named, other: &Named, which: &str) {
        let captures: Vec<_> = side.keys().filter(|name| !other.contains_key(*name)).cloned().collect();
        if !captures.is_empty() {
            self.drift.differing.extend(captures.iter().cloned());
            let message = format!("only the {which} side has {}", text::counted(captures.len(), "capture"));
            let change = Change { captures, ..Change::new(Verb::Unpaired.of(which), message) };
            self.changes.insert(change.name.clone(), change);
        }
    }

    fn finish(self, config: &Config) -> Drift {
        let Self { mut drift, totals, differences, changes } = self;
        if totals.old.is_full() || totals.new.is_full() {
            drift.notes.push(format!("a capture has over {NODE_LIMIT} kinds and fields, and the rest were left out"));
        }
        // A kind that came or went is told as that, and not again wherever it stood.
        let kinds = differences.one_sided_kinds(&totals);
        let (implied, mut changes): (Vec<_>, Vec<_>) = changes.into_values().partition(|it| {
            it.name.verb == Verb::Order && order::are_all_about(&it.words, |kind| kinds.contains(kind))
        });
        drift.implied.extend(implied.into_iter().map(|change| change.name));
        let mut shapes = differences.changes(&totals);
        // A kind that other captures still have is told where it stood.
        shapes.retain(|it| !(it.is_partial && changes.iter().any(|order| order::tells_loss(order, it))));
        changes.extend(shapes);
        drift.differing.extend(changes.iter().flat_map(|it| &it.captures).cloned());

        drift.shapes = [totals.old.shape(), totals.new.shape()];
        drift.unused_acceptances = config.accepted.keys().cloned().collect();
        drift.add(changes, config);
        drift
    }
}
