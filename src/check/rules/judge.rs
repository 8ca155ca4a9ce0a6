//! Runs every rule over one capture.
//!
//! For each entry, the caller asks `is_silent_before`, gives the entry to the client and to `observe`, and
//! hands the client's view to `inspect` whenever that says so. A live client's looks go to `look`.

use super::reading::{Reading, Watch};
use super::{Breach, CATALOGUE, Finding, Profile, Rules, Tally};
use crate::capture::{Entry, Form, Record, Remark};
use crate::check::look::Look;
use crate::check::view::{Occurrence, View};

pub struct Judge {
    rules: Rules,
    reading: Reading,
    view_checks: u64,
}

pub struct Tallies {
    /// In the catalogue's order.
    pub tallies: Vec<Tally>,
    /// How many of the checks were of the client's view.
    pub view_checks: u64,
}

impl Tallies {
    /// Adds what the rules about the client made of a probe. `note` tells a reader what the probe changed.
    pub fn add_probe(&mut self, probe: Tallies, note: &str) {
        self.view_checks += probe.view_checks;
        for ((tally, more), about) in self.tallies.iter_mut().zip(probe.tallies).zip(CATALOGUE) {
            if about.is_about_client() {
                tally.checks += more.checks;
                // A client that already breaks the rule here gains nothing from hearing it again.
                if tally.findings.is_empty() {
                    tally.findings = more.findings;
                    tally.findings.iter_mut().for_each(|finding| finding.message.push_str(note));
                }
            }
        }
    }
}

impl Judge {
    /// `known` names the kinds that the user has added to the catalogue.
    pub fn new(profile: Profile, watch: Watch, known: &[String]) -> Self {
        Self { rules: Rules::new(), reading: Reading::new(profile, watch, known), view_checks: 0 }
    }

    /// The rules that the client's view has broken so far.
    pub fn broken_view_rules(&mut self) -> Vec<&'static str> {
        let broken = self.rules.tallies().filter(|tally| tally.findings.iter().any(Finding::is_about_view));
        broken.map(|tally| tally.rule).collect()
    }

    /// Whether a long silence came before this entry.
    #[inline]
    pub fn is_silent_before(&mut self, entry: &Entry) -> bool {
        self.reading.is_silent_before(entry)
    }

    /// Tells whether the client's view is wanted now.
    #[inline]
    pub fn observe(&mut self, entry: &Entry) -> bool {
        if let Record::Start(_) = entry.record {
            self.end_process();
        }
        let ledger = &mut self.reading.ledger;
        ledger.observe(entry);
        if entry.form != Form::SessionFile && !ledger.is_resent {
            self.rules.entry(entry, ledger);
        }
        self.reading.follow(entry)
    }

    pub fn remark(&mut self, remark: Remark, entry: &Entry) {
        self.rules.remark(&remark, entry, &self.reading.ledger);
        match remark {
            Remark::Breach(json) => {
                if let Ok(breach) = serde_json::from_value::<Breach>(json)
                    && let Some(tally) = self.rules.tallies().find(|tally| tally.rule == breach.kind.rule())
                {
                    breach.report(entry, tally);
                }
            }
            _ => self.reading.remark(remark, entry),
        }
    }

    /// Something has happened to the client. Its view is wanted next.
    pub fn undergo(&mut self, occurrence: Occurrence) {
        self.reading.undergo(occurrence);
    }

    /// The CLI's next line is held back. The client's view is wanted next.
    pub fn pause(&mut self) {
        self.reading.pause();
    }

    /// Judges the view, and tells whether the client should now forget its blocks.
    pub fn inspect(&mut self, view: &View) -> bool {
        let (checks, seen) = self.reading.with_view(view, |moment| self.rules.view(moment));
        self.view_checks += checks;
        self.reading.settle(seen)
    }

    /// Judges all that a live client shows against all that has been observed.
    pub fn look(&mut self, look: &Look) {
        let (checks, seen) = self.reading.with_look(look, |moment| self.rules.view(moment));
        self.view_checks += checks;
        self.reading.settle(seen);
    }

    /// The findings that `look` would add.
    pub fn trial(&self, look: &Look) -> Vec<Finding> {
        self.reading.with_look(look, |moment| self.rules.trial(moment)).0
    }

    /// The client has forgotten its blocks.
    pub fn forget(&mut self) {
        self.reading.forget();
    }

    /// Drops what has been found and counted so far.
    pub fn clear_tallies(&mut self) {
        self.rules.tallies().for_each(|tally| *tally = tally.emptied());
        self.view_checks = 0;
    }

    /// The file stops. Tells whether the view is wanted once more.
    pub fn stop(&mut self) -> bool {
        self.reading.stop()
    }

    fn end_process(&mut self) {
        if self.reading.ledger.form != Form::SessionFile {
            self.rules.end(&self.reading.ledger);
        }
    }

    pub fn finish(mut self) -> Tallies {
        self.end_process();
        Tallies { tallies: self.rules.tallies().map(|tally| tally.clone()).collect(), view_checks: self.view_checks }
    }
}
