//! What a release's recordings add to the history.

use std::collections::BTreeSet;

use semver::Version;

use crate::capture::ReadError;
use crate::check::config::Config;
use crate::protocol::history::{Behaviour, History, ScenarioRun, Source};
use crate::protocol::path::{CLIENT, FieldPath};
use crate::protocol::shape::Field;
use crate::releases::drift::{self, Aspect, Named};

/// How many of the newest releases are recorded before the gaps between older ones are filled.
const RECENT: usize = 20;

#[derive(Default)]
pub struct ReleaseCaptures {
    pub passed: Named,
    pub failed: Named,
}

pub fn add_observed(history: &mut History, release: &Version, recordings: &ReleaseCaptures) -> Result<(), ReadError> {
    let all: Named = recordings.passed.clone().into_iter().chain(recordings.failed.clone()).collect();
    let (mut shape, each) = drift::shapes(&all)?;
    // A scenario can send a request that the release does not have.
    let is_refused = |(path, field): &(&FieldPath, &Field)| {
        path.inside().as_deref() == Some("response.subtype") && field.values.iter().eq(["error"])
    };
    let refused = shape.iter().filter(is_refused).filter_map(|(path, _)| path.kind.strip_prefix("control_response/"));
    let refused: Vec<_> =
        refused.flat_map(|it| [format!("control_response/{it}"), format!("{CLIENT}control_request/{it}")]).collect();
    shape.retain(|path, _| !refused.contains(&path.kind));
    let observations = all.into_keys().zip(each).map(|(scenario, shape)| ScenarioRun {
        has_passed: recordings.passed.contains_key(&scenario),
        has_run: recordings.passed.contains_key(&scenario) || shape.contains_key(&FieldPath::of_kind("result")),
        scenario,
        shape,
    });
    history.observe(release, &shape, observations.collect());
    Ok(())
}

/// Notes how two neighbours differ in the scenarios that both can play, in place of what was known across them.
pub fn add_behaviour(history: &mut History, [(before, old), (release, new)]: [(&Version, &ReleaseCaptures); 2]) {
    history.behaviour.retain(|known| known.release <= *before || known.before >= *release);
    let changes = drift::compare(&old.passed, &new.passed, &Config::default(), false).changes;
    // Kinds, fields and types have records of their own.
    let is_shape = |it| matches!(it, Aspect::Vanished | Aspect::Retyped | Aspect::Added | Aspect::Unpaired);
    history.behaviour.extend(changes.into_iter().filter(|change| !is_shape(change.aspect)).map(|change| Behaviour {
        before: before.clone(),
        release: release.clone(),
        name: change.name.to_string(),
        scenario: change.captures.first().cloned().unwrap_or_default(),
        message: change.message,
        places: change.places,
    }));
    history.behaviour.sort();
}

/// Coarse to fine, so that a run which is stopped early has the most to tell: the newest release, the oldest, the
/// recent ones, and then the middle of the widest gap.
pub fn next_to_observe<'a>(history: &'a History, pending: &BTreeSet<Version>) -> Option<&'a Version> {
    let releases: Vec<_> = history.releases.keys().collect();
    let places = |is: &dyn Fn(&Version) -> bool| (0..releases.len()).filter(|at| is(releases[*at])).collect::<Vec<_>>();
    let observed = places(&|release| history.has(Source::Observed, release));
    let urgency = |at: &usize| {
        let (age, gap) = (releases.len() - 1 - at, observed.iter().map(|other| other.abs_diff(*at)).min());
        (age == 0, *at == 0, (age <= RECENT).then_some(*at), gap)
    };
    places(&|release| pending.contains(release)).into_iter().max_by_key(urgency).map(|at| releases[at])
}
