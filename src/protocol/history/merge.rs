//! Joins a project's history to the built-in one, so that neither hides what the other knows.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::spans::Spans;
use super::{Behaviour, Fact, History, Record, Runs, Source};

impl History {
    /// Something holds in a release if either history recorded that release and says so.
    pub fn with(mut self, other: Self) -> Self {
        // Between releases that both have, this one knows the changes at least as closely.
        let is_known = |it: &Behaviour| {
            self.scenarios.contains_key(&it.scenario)
                && [&it.before, &it.release].iter().all(|release| self.has(Source::Observed, release))
        };
        let news: Vec<_> = other.behaviour.iter().filter(|it| !is_known(it)).cloned().collect();
        self.behaviour.extend(news);
        self.behaviour.sort();

        let unions = Source::BOTH.map(|source| Union::of([&self, &other], source));
        let observed = &unions[Source::Observed as usize];
        self.scenarios = joined(&self.scenarios, &other.scenarios, |ours, theirs| Runs {
            all: observed.spans(&ours.all, &theirs.all),
            failed: observed.spans(&ours.failed, &theirs.failed),
        });
        for ((ours, theirs), union) in self.places.iter_mut().zip(&other.places).zip(&unions) {
            *ours = joined(ours, theirs, |ours, theirs| Record {
                presence: union.fact(&ours.presence, &theirs.presence),
                details: joined(&ours.details, &theirs.details, |ours, theirs| union.fact(ours, theirs)),
            });
        }
        for (version, theirs) in other.releases {
            let ours = self.releases.entry(version).or_default();
            (ours.is_observed, ours.sdk) = (ours.is_observed || theirs.is_observed, ours.sdk.take().or(theirs.sdk));
        }
        self
    }
}

/// The releases that one source has in either history, and which of the two has each.
struct Union {
    releases: Vec<(Version, [bool; 2])>,
    are_same: bool,
}

impl Union {
    fn of(histories: [&History; 2], source: Source) -> Self {
        let all: BTreeSet<_> = histories.iter().flat_map(|it| it.recorded(source)).collect();
        let releases: Vec<_> =
            all.into_iter().map(|it| (it.clone(), histories.map(|side| side.has(source, it)))).collect();
        Self { are_same: releases.iter().all(|(_, sides)| *sides == [true; 2]), releases }
    }

    fn spans(&self, ours: &Spans, theirs: &Spans) -> Spans {
        if self.are_same && ours == theirs {
            return ours.clone();
        }
        Spans::of(self.releases.iter().map(|(release, [we_have, they_have])| {
            (release, (*we_have && ours.contains(release)) || (*they_have && theirs.contains(release)))
        }))
    }

    fn fact(&self, ours: &Fact, theirs: &Fact) -> Fact {
        let scenario = if ours.scenario.is_empty() { &theirs.scenario } else { &ours.scenario };
        Fact { spans: self.spans(&ours.spans, &theirs.spans), scenario: scenario.clone() }
    }
}

fn joined<K: Ord + Clone, V: Default>(
    ours: &BTreeMap<K, V>,
    theirs: &BTreeMap<K, V>,
    join: impl Fn(&V, &V) -> V,
) -> BTreeMap<K, V> {
    let (keys, none): (BTreeSet<_>, _) = (ours.keys().chain(theirs.keys()).collect(), V::default());
    let entry = |key: &K| (key.clone(), join(ours.get(key).unwrap_or(&none), theirs.get(key).unwrap_or(&none)));
    keys.into_iter().map(entry).collect()
}
