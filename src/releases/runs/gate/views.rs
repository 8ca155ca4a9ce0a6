//! Compares what a live client shows with what it showed in the baseline.

use super::{GateRun, Recorded};
use crate::releases::concern::Rows;
use crate::releases::drift::{Change, Drift, Verb};
use crate::releases::gate::faults_in;
use crate::scenario::Scenario;
use crate::scrub::Scrubber;

impl GateRun<'_> {
    /// Gives the scenarios whose baseline does not tell. Where the client has a fault, the findings say enough.
    pub(super) fn compare_views(&self, drift: &mut Drift, played: &[(&Scenario, Recorded)]) -> Vec<String> {
        let (mut changes, mut unviewed, profile) = (Vec::new(), Vec::new(), &self.recorder.runner.features.profile);
        for (Scenario { name, .. }, Recorded { capture, checked, .. }) in played {
            let is_sound = checked.as_ref().is_some_and(|checked| faults_in(checked).next().is_none());
            let Some(old) = drift.sides[0].get(name).filter(|_| is_sound) else { continue };
            let after = Rows::of_recording(capture, profile).unwrap_or_default();
            let by_looks = Rows::of_recording(old, profile).map(|before| before.changes(&after, name));
            if by_looks.as_ref().is_none_or(|changes| !changes.is_empty()) {
                drift.differing.insert(name.clone());
            }
            // A baseline with no looks has only its snapshot, which may hold secrets.
            let snapshot = self.baseline.view(name).map(|text| Scrubber::new(&self.config.scrub_options()).text(&text));
            match (snapshot.map(|text| Rows::changes_from_text(&text, capture, profile)), by_looks) {
                // `conform test --update` may have accepted it since.
                (Some(by_text), _) if by_text.is_empty() => {}
                (_, Some(found)) if !found.is_empty() => changes.extend(found),
                (None, None) => unviewed.push(name.clone()),
                (by_text, _) => changes.extend(by_text.into_iter().flatten()),
            }
        }
        if !unviewed.is_empty() {
            let message = "the baseline does not hold what the client showed".into();
            changes.push(Change { captures: unviewed.clone(), ..Change::new(Verb::Unpaired.of("view"), message) });
        }
        drift.add(changes, self.config);
        unviewed
    }
}
