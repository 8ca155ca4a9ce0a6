//! Finds the release at which a scenario changed, given a way to try releases.

use std::collections::BTreeSet;

use crate::capture::Capture;
use crate::check::config::Config;
use crate::releases::concern::Rows;
use crate::releases::drift::{self, Aspect, Change, Drift, Named, Verb};

/// What a release did with the scenario.
#[derive(Clone)]
pub struct Trial {
    pub capture: Capture,
    /// The lines of the scenario that failed.
    pub failed_lines: BTreeSet<Option<u64>>,
    /// What the user's client made of it, if that played the scenario.
    pub rows: Option<Rows>,
}

/// The gravest way in which two releases behave differently. Shape and models are not behaviour here: any two
/// releases differ in those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symptom {
    Start,
    /// The user's client fails, breaks a rule or loses rows.
    Client,
    Expectations,
    Exit,
    Findings,
    View,
    Order,
    Transcript,
    /// A kind of line came into the sequence, or left it.
    Steps,
    Wording,
}

impl Symptom {
    pub fn description(self) -> &'static str {
        match self {
            Symptom::Start => "whether the CLI starts",
            Symptom::Expectations => "which of the scenario's steps and expectations fail",
            Symptom::Client => "whether your client works",
            Symptom::View => "what your client shows",
            Symptom::Exit => "the exit status",
            Symptom::Findings => "which rules are broken",
            Symptom::Order | Symptom::Steps => "the sequence of lines",
            Symptom::Transcript => "the rows of the transcript",
            Symptom::Wording => "the words of the transcript",
        }
    }

    pub fn of(change: &Change) -> Option<Self> {
        Some(match change.aspect {
            Aspect::Start => Symptom::Start,
            Aspect::Exit => Symptom::Exit,
            Aspect::Finding => Symptom::Findings,
            Aspect::Order => Symptom::Order,
            Aspect::Transcript => Symptom::Transcript,
            Aspect::Wording => Symptom::Wording,
            Aspect::Vanished | Aspect::Retyped | Aspect::Emptied | Aspect::Value | Aspect::Link => return None,
            Aspect::Client if change.breaking && change.name.verb != Verb::Shows => Symptom::Client,
            Aspect::Client => Symptom::View,
            Aspect::Model | Aspect::Added | Aspect::Unpaired => return None,
        })
    }
}

/// What tells a bad release from a good one.
pub enum Test<'a> {
    Symptom(Symptom),
    /// The name of a change from the good release.
    Change(&'a str),
}

/// The two ends of a search, by which the releases between them are judged.
pub struct Ends<'a> {
    pub scenario: &'a str,
    pub config: &'a Config,
    pub good: &'a Trial,
    pub bad: &'a Trial,
}

impl Ends<'_> {
    pub fn drift(&self, old: &Trial, new: &Trial) -> Drift {
        let named = |trial: &Trial| Named::from([(self.scenario.to_owned(), trial.capture.clone())]);
        let mut drift = drift::compare(&named(old), &named(new), self.config, false);
        if let Some((old, new)) = old.rows.as_ref().zip(new.rows.as_ref()) {
            drift.add(old.changes(new, self.scenario), self.config);
        }
        drift
    }

    pub fn symptom(&self, old: &Trial, new: &Trial) -> Option<Symptom> {
        let drift = self.drift(old, new);
        let others = [
            (old.failed_lines != new.failed_lines, Symptom::Expectations),
            (!drift.implied.is_empty(), Symptom::Steps),
        ];
        let others = others.into_iter().filter_map(|(is_there, symptom)| is_there.then_some(symptom));
        drift.changes.iter().filter_map(Symptom::of).chain(others).min()
    }

    /// Lesser differences than the symptom don't count.
    pub fn are_alike(&self, test: &Test, a: &Trial, b: &Trial) -> bool {
        match test {
            Test::Symptom(sought) => self.symptom(a, b).is_none_or(|symptom| symptom > *sought),
            Test::Change(name) => {
                let shows = |trial| {
                    let Drift { changes, implied, .. } = self.drift(self.good, trial);
                    changes.iter().any(|change| change.answers_to(name)) || implied.iter().any(|it| it.matches(name))
                };
                shows(a) == shows(b)
            }
        }
    }
}

/// Of `count` releases, the first is unchanged and the last is changed. Gives the last that is known to be unchanged
/// and the first that is known to be changed. Between them are only releases for which `is_changed` had no answer.
pub fn search<E>(
    count: usize,
    mut is_changed: impl FnMut(usize) -> Result<Option<bool>, E>,
) -> Result<(usize, usize), E> {
    let (mut before, mut after, mut skipped) = (0, count.saturating_sub(1), BTreeSet::new());
    loop {
        let untried = (before + 1..after).filter(|at| !skipped.contains(at));
        let Some(at) = untried.min_by_key(|at| at.abs_diff(before.midpoint(after))) else { return Ok((before, after)) };
        match is_changed(at)? {
            Some(true) => after = at,
            Some(false) => before = at,
            None => _ = skipped.insert(at),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_boundary_in_few_trials() {
        for count in 2..70_usize {
            for first in 1..count {
                let mut trials = 0;
                let found = search(count, |at| {
                    trials += 1;
                    Ok::<_, ()>(Some(at >= first))
                });
                assert_eq!(found, Ok((first - 1, first)));
                assert!(trials <= count.ilog2() + 1, "{trials} trials for {count} releases");
            }
        }
    }

    #[test]
    fn skipped_releases_widen_the_answer_only_where_they_touch_it() {
        for broken in 0..1_u32 << 8 {
            let works = |at: usize| (broken << 1) >> at & 1 == 0;
            for first in 1..10 {
                let found = search(10, |at| Ok::<_, ()>(works(at).then_some(at >= first)));
                let expected = (0..first).rfind(|at| works(*at)).zip((first..10).find(|at| works(*at)));
                assert_eq!(found.ok(), expected);
            }
        }
    }
}
