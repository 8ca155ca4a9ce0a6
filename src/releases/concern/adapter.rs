//! Replays the old captures and the new through a client's adapter.

use super::origins::Origins;
use super::rows::{Rows, failure};
use crate::capture::{Capture, Entry};
use crate::check::config::Config;
use crate::check::exchange::Event;
use crate::check::replay::{ClientError, Crashes, Replay, ReplayError, Scrubbing, Subject, never_run};
use crate::check::rules::Profile;
use crate::check::view::{Occurrence, View};
use crate::releases::drift::Drift;
use crate::scrub::{self, Scrubbed};

/// Replays both sides of each pair through the client, and adds the changes. Gives whether it never failed.
pub fn replay_both(drift: &mut Drift, config: &Config, client: &mut dyn Subject) -> bool {
    let (mut changes, mut crashes, mut has_failed, mut is_down) = (Vec::new(), Crashes::default(), false, false);
    let [old, new] = &mut drift.sides;
    let names: Vec<_> = drift.old_faults.keys().cloned().collect();
    // What could not be compared has been told of.
    for (at, (name, faults)) in drift.old_faults.iter_mut().enumerate() {
        let Some((before, after)) = old.get_mut(name).zip(new.get_mut(name)) else { continue };
        if std::mem::take(&mut is_down) && !client.recover() {
            drift.notes.push(never_run(&names[at..]));
            break;
        }
        match replay(before, config, client).map(|shown| (shown, replay(after, config, client))) {
            Ok((before, Ok(after))) => {
                faults.extend(before.broken_rules());
                changes.extend(before.changes(&after, name));
            }
            Ok((_, Err(ReplayError::Client(ClientError(why))))) => {
                changes.push(failure(name, &why));
                is_down = true;
            }
            Err(ReplayError::Client(ClientError(why))) => {
                crashes.add(before, why);
                is_down = true;
            }
            Err(error) | Ok((_, Err(error))) => drift.troubles.push(error.to_string()),
        }
        has_failed |= is_down;
    }
    drift.troubles.extend(crashes.troubles());
    drift.add(changes, config);
    !has_failed
}

/// The client is given a scrubbed copy, which takes the capture's place, and its own words are scrubbed too.
fn replay(capture: &mut Capture, config: &Config, client: &mut dyn Subject) -> Result<Rows, ReplayError> {
    let Scrubbed { capture: copy, mut scrubber, .. } = scrub::copy(capture, &config.scrub_options())?;
    *capture = copy;
    let mut client = Scrubbing::new(client, &mut scrubber);
    let mut keeper = RowKeeper { client: &mut client, origins: Origins::default(), shown: Rows::default(), resets: 0 };
    let rows = Replay::new(config).check(capture, Some(&mut keeper)).and_then(|checked| {
        keeper.keep_view()?;
        keeper.shown.add_findings(&checked);
        Ok(keeper.shown)
    });
    rows.map_err(|error| match error {
        ReplayError::Client(ClientError(why)) => ClientError(scrubber.text(&why)).into(),
        error => error,
    })
}

/// Keeps a client's blocks before it is told to forget them.
struct RowKeeper<'a> {
    client: &'a mut dyn Subject,
    origins: Origins,
    shown: Rows,
    /// The capture comes after the first reset, and a probe after each of the others.
    resets: usize,
}

impl RowKeeper<'_> {
    fn keep_view(&mut self) -> Result<(), ClientError> {
        if self.resets == 1 {
            let profile = self.client.profile();
            self.origins.turn_over();
            self.shown.add(self.client.view()?, &profile, &mut self.origins);
        }
        Ok(())
    }
}

impl Subject for RowKeeper<'_> {
    fn profile(&self) -> Profile {
        self.client.profile()
    }

    fn reset(&mut self) -> Result<(), ClientError> {
        self.keep_view()?;
        self.resets += 1;
        self.client.reset()
    }

    fn send(&mut self, event: Event) -> Result<(), ClientError> {
        if event == Event::Forget {
            self.keep_view()?;
        }
        self.client.send(event)
    }

    fn apply(&mut self, entry: &Entry) -> Result<(), ClientError> {
        if self.resets == 1 {
            self.origins.observe(entry);
        }
        self.client.apply(entry)
    }

    fn undergo(&mut self, occurrence: Occurrence) -> Result<(), ClientError> {
        self.client.undergo(occurrence)
    }

    fn view(&mut self) -> Result<&View, ClientError> {
        self.client.view()
    }
}
