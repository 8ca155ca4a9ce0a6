//! Runs every rule over one capture.
//!
//! For each entry, the caller asks `is_silent_before`, gives the entry to the client and to `observe`, and
//! hands the client's view to `inspect` whenever that says so.

use super::ledger::{CompactingFlag, ExpectedBlocks, Ledger};
use super::{CATALOGUE, Lacks, Moment, Place, Profile, Rules, Shows, Tally};
use crate::capture::{Entry, Form, Record, Side, Silences};
use crate::check::view::{Occurrence, View};
use crate::protocol::{Body, System};

pub struct Judge {
    rules: Rules,
    ledger: Ledger,
    silences: Silences,
    profile: Profile,
    blocks: ExpectedBlocks,
    flag: CompactingFlag,
    place: Place,
    line_kind: &'static str,
    occurrence: Option<Occurrence>,
    /// The turn or the process has just ended, so the whole view is judged and then let go.
    is_closing: bool,
    is_after_result: bool,
    /// A prompt was sent, and no `result` has answered it, though one may have ended a turn that no prompt started.
    is_prompt_waiting: bool,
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
    pub fn new(profile: Profile, known: &[String]) -> Self {
        Self {
            rules: Rules::new(),
            ledger: Ledger::new(known.to_vec()),
            silences: Silences::default(),
            profile,
            blocks: ExpectedBlocks::default(),
            flag: CompactingFlag::default(),
            place: Place::default(),
            line_kind: "",
            occurrence: None,
            is_closing: false,
            is_after_result: false,
            is_prompt_waiting: false,
            view_checks: 0,
        }
    }

    /// For a client that is looked at only now and then, and is never told to forget its blocks.
    pub fn of_live_client(profile: Profile, known: &[String]) -> Self {
        Self { blocks: ExpectedBlocks::never_forgotten(), ..Self::new(profile, known) }
    }

    /// Judges a live client's whole view against all that has been observed.
    pub fn look(&mut self, view: &View) {
        let requests = self.ledger.cli_requests.values();
        let is_asking = self.ledger.exit.is_none() && requests.into_iter().any(|it| it.subtype == "can_use_tool");
        (self.ledger.is_asking, self.is_closing) = (is_asking, true);
        self.inspect(view);
    }

    /// How many findings about the client's view there are so far.
    pub fn client_faults(&mut self) -> usize {
        self.rules.tallies().flat_map(|tally| &tally.findings).filter(|finding| finding.is_about_view()).count()
    }

    /// Whether a long silence came before this entry.
    #[inline]
    pub fn is_silent_before(&mut self, entry: &Entry) -> bool {
        let silence = self.silences.before(entry);
        self.ledger.silence = silence.filter(|_| self.ledger.turn.is_some() && !self.ledger.awaits_client());
        silence.is_some()
    }

    /// Tells whether the client's view is wanted now.
    pub fn observe(&mut self, entry: &Entry) -> bool {
        if let Record::Start(_) = entry.record {
            self.end_process();
        }
        self.ledger.observe(entry);
        if entry.form != Form::SessionFile && !self.ledger.is_resent {
            self.rules.entry(entry, &self.ledger);
        }
        self.blocks.observe(entry, self.ledger.is_resent, &mut self.ledger.streams);
        self.flag.observe(entry, &self.profile);
        if self.ledger.is_withdrawal {
            self.flag.allow_either();
        }
        self.occurrence = None;
        self.follow_results(entry);
        let (kind, closes) = match (&entry.record, entry.message()) {
            (Record::Start(_), _) => ("a new process started", true),
            (Record::Exit(_), _) => ("the process ended", true),
            (_, Some((Side::Client, message))) if matches!(message.body, Body::User(_)) => ("a prompt", false),
            (_, Some((Side::Cli, message))) => match &message.body {
                Body::Result(_) => ("a `result`", true),
                Body::Reset => ("the conversation was cleared", true),
                Body::Assistant(_) => ("an `assistant` line", false),
                Body::User(_) => ("a `user` line", false),
                Body::Request(request) if request.asks_permission() => ("a permission request", false),
                Body::Cancel(_) => ("its cancel", false),
                Body::System(System::Init) => ("an `init`", false),
                Body::System(System::Status(_) | System::ModeChanged) => ("a status", false),
                Body::System(System::CompactBoundary) => ("a `compact_boundary`", false),
                Body::System(System::Hook) if self.is_after_result && self.profile.shows(Shows::Session) => {
                    ("a hook's line", false)
                }
                _ => return false,
            },
            _ => return false,
        };
        (self.place, self.line_kind, self.is_closing) = (Place::of(entry), kind, closes);
        true
    }

    #[inline]
    fn follow_results(&mut self, entry: &Entry) {
        match (&entry.record, entry.message()) {
            (Record::Start(_) | Record::Exit(_) | Record::Signal(_), _) => {
                (self.is_after_result, self.is_prompt_waiting) = (false, false);
            }
            (_, Some((side, message))) => match &message.body {
                Body::User(user) if side == Side::Client => self.is_prompt_waiting |= user.queries,
                Body::Result(_) if side == Side::Cli => {
                    self.is_after_result = entry.form != Form::SessionFile && !self.ledger.signalled;
                    self.is_prompt_waiting &= message.answers_no_prompt();
                }
                Body::Reset => self.is_after_result = false,
                _ => {}
            },
            _ => {}
        }
        self.is_after_result &= self.ledger.turn.is_none();
    }

    /// Something has happened to the client. Its view is wanted next.
    pub fn undergo(&mut self, occurrence: Occurrence) {
        if self.place.line != self.ledger.last.line {
            self.place = self.ledger.last.clone();
        }
        (self.occurrence, self.is_after_result) = (Some(occurrence), false);
        self.is_closing = occurrence != Occurrence::Silence;
        match occurrence {
            Occurrence::Silence if !self.ends_turn(occurrence) => self.flag.allow_either(),
            Occurrence::Switch => {
                self.flag.turn_off();
                self.blocks.release(&mut self.ledger.streams);
            }
            Occurrence::Shutdown => {
                self.flag.turn_off();
                self.ledger.streams.end_all();
                self.blocks.collect_drafts(&mut self.ledger.streams);
            }
            Occurrence::Reload => {
                self.flag.turn_off();
                self.blocks.renew();
            }
            Occurrence::Silence => self.flag.turn_off(),
        }
    }

    fn ends_turn(&self, occurrence: Occurrence) -> bool {
        match occurrence {
            Occurrence::Silence => {
                self.ledger.turn.is_some() && !self.ledger.awaits_client() && !self.profile.lacks(Lacks::SilenceTimeout)
            }
            Occurrence::Shutdown | Occurrence::Switch => true,
            Occurrence::Reload => false,
        }
    }

    /// Judges the view, and tells whether the client should now forget its blocks.
    pub fn inspect(&mut self, view: &View) -> bool {
        let is_drafting = self.ledger.streams.is_drafting();
        let is_due = self.is_closing || self.blocks.is_worth_comparing(is_drafting);
        let mut comparison =
            if is_due { self.blocks.compare(view, &self.profile, is_drafting) } else { Default::default() };
        if self.occurrence == Some(Occurrence::Reload) {
            comparison.keep_thinking();
        }
        let moment = Moment {
            view,
            profile: &self.profile,
            ledger: &self.ledger,
            place: &self.place,
            after: match self.occurrence {
                None => "this line",
                Some(Occurrence::Silence) => "ten minutes of silence here",
                Some(Occurrence::Shutdown) => "a shutdown here",
                Some(Occurrence::Switch) => "a switch to another session here",
                Some(Occurrence::Reload) => "a save and reload here",
            },
            line_kind: Some(self.line_kind).filter(|_| self.occurrence.is_none()),
            flag: &self.flag,
            is_idle: match self.occurrence {
                Some(occurrence) => self.ends_turn(occurrence),
                None => self.ledger.is_idle && !self.is_prompt_waiting,
            },
            is_after_result: self.is_after_result,
            newly_expected: &comparison.newly_expected,
            mismatches: &comparison.mismatches,
            surplus: comparison.surplus.as_deref(),
        };
        self.view_checks += self.rules.view(&moment);
        self.flag.seen(view.compacting);
        if is_due {
            let reported: Vec<usize> = comparison.mismatches.iter().map(|mismatch| mismatch.index).collect();
            self.blocks.compared(&reported);
        }
        self.is_closing || (is_due && !is_drafting && self.blocks.is_large_and_settled())
    }

    /// The client has forgotten its blocks.
    pub fn forget(&mut self) {
        self.blocks.forget(&mut self.ledger.streams);
    }

    /// Drops what has been found and counted so far.
    pub fn clear_tallies(&mut self) {
        self.rules.tallies().for_each(Tally::clear);
        self.view_checks = 0;
    }

    /// The file stops. Tells whether the view is wanted once more.
    pub fn stop(&mut self) -> bool {
        self.is_closing = true;
        self.blocks.has_uncompared()
    }

    fn end_process(&mut self) {
        if self.ledger.form != Form::SessionFile {
            self.rules.end(&self.ledger);
        }
    }

    pub fn finish(mut self) -> Tallies {
        self.end_process();
        Tallies { tallies: self.rules.tallies().map(|tally| tally.clone()).collect(), view_checks: self.view_checks }
    }
}
