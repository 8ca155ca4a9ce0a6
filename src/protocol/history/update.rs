//! Adds a release to the history, at any place in it.

use std::collections::BTreeSet;

use semver::Version;

use super::{Detail, Fact, History, Source};
use crate::protocol::path::FieldPath;
use crate::protocol::shape::{Field, Shape};

/// What one scenario showed of a release.
pub struct ScenarioRun {
    pub scenario: String,
    pub has_passed: bool,
    /// It passed, or at least came to the end of a turn. One that did not says nothing of what a release lacks.
    pub has_run: bool,
    pub shape: Shape,
}

impl History {
    pub fn declare(&mut self, release: &Version, sdk: &Version, shape: &Shape) {
        self.releases.entry(release.clone()).or_default().sdk = Some(sdk.clone());
        self.add(Source::Declared, release, shape, &[]);
    }

    /// `shape` is that of all the scenarios together.
    pub fn observe(&mut self, release: &Version, shape: &Shape, mut observations: Vec<ScenarioRun>) {
        self.releases.entry(release.clone()).or_default().is_observed = true;
        let recorded: Vec<_> = self.recorded(Source::Observed).cloned().collect();
        observations.iter().for_each(|it| _ = self.scenarios.entry(it.scenario.clone()).or_default());
        for (name, runs) in &mut self.scenarios {
            let run = observations.iter().find(|it| it.scenario == *name);
            runs.all.set(release, run.is_some_and(|it| it.has_run), &recorded);
            runs.failed.set(release, run.is_some_and(|it| !it.has_passed), &recorded);
        }
        // The simplest scenario is the best example, and it has the shortest name: `text`, and not `text-no-partials`.
        observations.sort_by_key(|it| (!it.has_passed, !it.has_run, it.scenario.len()));
        self.add(Source::Observed, release, shape, &observations);
    }

    fn add(&mut self, source: Source, release: &Version, shape: &Shape, observations: &[ScenarioRun]) {
        let recorded: Vec<_> = self.recorded(source).cloned().collect();
        let is_newest = recorded.last() == Some(release);
        let set = |fact: &mut Fact, path: &FieldPath, has: &dyn Fn(&Field) -> bool| {
            let holds = shape.get(path).is_some_and(has);
            fact.spans.set(release, holds, &recorded);
            let shows = |it: &&ScenarioRun| it.shape.get(path).is_some_and(has);
            // An example must have been run on as many releases as can be, and still show the fact on the newest.
            let example = observations.iter().find(|it| it.has_run && it.scenario == fact.scenario);
            if holds && example.is_none_or(|example| is_newest && !shows(&example)) {
                fact.scenario = observations.iter().find(shows).map(|it| it.scenario.clone()).unwrap_or_default();
            }
        };
        let records = &mut self.places[source as usize];
        for (path, field) in shape {
            let record = records.entry(path.clone()).or_default();
            details(field).into_iter().for_each(|detail| _ = record.details.entry(detail).or_default());
        }
        for (path, record) in records {
            set(&mut record.presence, path, &|_| true);
            for (detail, fact) in &mut record.details {
                set(fact, path, &|field| match detail {
                    Detail::Type(one) => field.types.has(*one),
                    Detail::Optional => field.is_optional,
                    Detail::Value(value) => field.values.contains(value),
                });
            }
        }
    }
}

fn details(field: &Field) -> BTreeSet<Detail> {
    let values = field.values.iter().cloned().map(Detail::Value);
    field.types.each().map(Detail::Type).chain(field.is_optional.then_some(Detail::Optional)).chain(values).collect()
}
