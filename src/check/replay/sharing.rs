//! Keeps secrets out of all that is written about a capture.
//!
//! The capture is judged as it is. Only if there is something to write is it scrubbed and judged again, and the words
//! of that second pass take the place of the first's.

use super::{Checked, ClientError, Replay, ReplayError, Snapshots, Subject};
use crate::capture::{Capture, Entry};
use crate::check::exchange::Event;
use crate::check::rules::{Finding, Place, Profile};
use crate::check::snapshot::Status;
use crate::check::view::{Occurrence, View};
use crate::scrub::{self, Scrubbed, Scrubber};

impl Replay<'_> {
    /// Like `check`, with nothing private in the result or in a snapshot.
    pub fn check_for_sharing(
        &self,
        capture: &Capture,
        mut client: Option<&mut (dyn Subject + '_)>,
    ) -> Result<Checked, ReplayError> {
        self.shared(capture, client.is_some(), |replay, capture, scrubber| match (client.as_deref_mut(), scrubber) {
            (Some(client), Some(scrubber)) => replay.check(capture, Some(&mut Scrubbing::new(client, scrubber))),
            (client, _) => replay.check(capture, client),
        })
    }

    /// `pass` judges a capture. With `has_views`, it also sees what the capture does not hold, and must scrub that.
    pub fn shared(
        &self,
        capture: &Capture,
        has_views: bool,
        mut pass: impl FnMut(&Replay, &Capture, Option<&mut Scrubber>) -> Result<Checked, ReplayError>,
    ) -> Result<Checked, ReplayError> {
        let (capture, updates) = (capture.rereadable()?, self.snapshots == Snapshots::Update);
        let reading = Replay { snapshots: if updates { Snapshots::Ignore } else { self.snapshots }, ..*self };
        let copy = || scrub::copy(&capture, &self.config.scrub_options());
        let private = |error, scrubber: &mut Scrubber| match error {
            ReplayError::Client(ClientError(why)) => ClientError(scrubber.text(&why)).into(),
            error => error,
        };
        let mut exact = match pass(&reading, &capture, None) {
            Err(error @ ReplayError::Client(_)) => return Err(private(error, &mut copy()?.scrubber)),
            checked => checked?,
        };
        let differs = exact.snapshots().any(|(_, status)| matches!(status, Status::Differs(_)));
        if !(updates || differs || self.quotes_captures) && exact.findings.is_empty() && exact.failures.is_empty() {
            return Ok(exact);
        }
        let Scrubbed { capture, is_changed, mut scrubber } = copy()?;
        if is_changed || updates || has_views {
            let words = pass(self, &capture, Some(&mut scrubber)).map_err(|error| private(error, &mut scrubber))?;
            exact.take_words_of(words, &mut scrubber);
        }
        exact.failures.iter_mut().for_each(|failure| failure.message = scrubber.text(&failure.message));
        // A snapshot that an earlier release stored may hold secrets itself.
        for (_, status) in exact.snapshot.iter_mut().chain(&mut exact.client_snapshot) {
            if let Status::Differs(diff) = status {
                *diff = scrubber.text(diff);
            }
        }
        Ok(Checked { capture, ..exact })
    }
}

impl Checked {
    fn take_words_of(&mut self, mut scrubbed: Checked, scrubber: &mut Scrubber) {
        let identity = |it: &Finding| (it.rule, it.severity, it.place.file, it.place.line);
        for finding in &mut self.findings {
            match scrubbed.findings.iter().position(|twin| identity(twin) == identity(finding)) {
                Some(at) => *finding = scrubbed.findings.remove(at),
                None => {
                    finding.message = scrubber.text(&finding.message);
                    (finding.place, finding.related) = (Place::bare(finding.place.file, finding.place.line), None);
                    finding.screen = None;
                    finding.label("this concerns private text, which `conform show` prints");
                }
            }
        }
        let snapshots =
            [(&mut self.snapshot, scrubbed.snapshot), (&mut self.client_snapshot, scrubbed.client_snapshot)];
        for (own, other) in snapshots.into_iter().filter(|(own, _)| !matches!(own, Some((_, Status::Matches)))) {
            *own = other;
        }
        self.views = scrubbed.views;
    }
}

/// A client whose views hold nothing private.
pub struct Scrubbing<'a> {
    client: &'a mut dyn Subject,
    scrubber: &'a mut Scrubber,
    view: View,
}

impl<'a> Scrubbing<'a> {
    pub fn new(client: &'a mut dyn Subject, scrubber: &'a mut Scrubber) -> Self {
        Self { client, scrubber, view: View::default() }
    }
}

impl Subject for Scrubbing<'_> {
    fn profile(&self) -> Profile {
        self.client.profile()
    }

    fn reset(&mut self) -> Result<(), ClientError> {
        self.client.reset()
    }

    fn send(&mut self, event: Event) -> Result<(), ClientError> {
        self.client.send(event)
    }

    fn apply(&mut self, entry: &Entry) -> Result<(), ClientError> {
        self.client.apply(entry)
    }

    fn undergo(&mut self, occurrence: Occurrence) -> Result<(), ClientError> {
        self.client.undergo(occurrence)
    }

    fn view(&mut self) -> Result<&View, ClientError> {
        self.view = self.scrubber.value(self.client.view()?).unwrap_or_default();
        Ok(&self.view)
    }
}
