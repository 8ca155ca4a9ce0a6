//! Puts a capture, a client, the rules and a snapshot together, giving one outcome that every report reads.

mod crashes;
mod outcome;
mod probes;
mod recording;
mod sharing;
mod subject;
mod views;

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::capture::{Capture, Entry, Form, ReadError, Record, Side};
use crate::check::config::{ClientKind, Config, Expected};
use crate::check::rules::{self, Profile, Tallies, Watch};
use crate::check::session::{Depth, Session};
use crate::check::snapshot::{self, Snapshot};
use crate::check::transcript::{self, Text};
use crate::protocol::{Body, System};
use crate::{scrub, text};
pub use crashes::{Crashes, never_run};
pub use outcome::{Checked, Failure, FailureKind, Outcome};
use probes::Probes;
pub use recording::LiveJudge;
pub use sharing::Scrubbing;
use subject::Pass;
pub use subject::{ClientError, ReplayError, Subject};
use views::ViewLog;
pub use views::Views;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Snapshots {
    #[default]
    Ignore,
    Compare,
    /// Compare, and fail where there is none.
    Require,
    Update,
}

#[derive(Clone, Copy, Debug)]
pub struct Replay<'a> {
    pub config: &'a Config,
    pub snapshots: Snapshots,
    pub is_strict: bool,
    pub has_coverage: bool,
    /// Lines of the captures will be quoted even where no rule is broken, as in a page or a variant.
    pub quotes_captures: bool,
}

impl<'a> Replay<'a> {
    /// The rules alone.
    pub fn new(config: &'a Config) -> Self {
        Self { config, snapshots: Snapshots::Ignore, is_strict: false, has_coverage: false, quotes_captures: false }
    }

    pub fn empty_outcome(&self, client: Option<Profile>) -> Outcome {
        Outcome {
            client,
            is_strict: self.is_strict,
            requires_snapshots: self.snapshots == Snapshots::Require,
            has_coverage: self.has_coverage,
            rules_off: self.config.rules_off(),
            ..Outcome::default()
        }
    }

    /// Checks the captures, in parallel unless they take turns on a client. Neither a bad file nor a client's failure
    /// ends the run.
    pub fn run(&self, captures: &[Capture], client: Option<&mut dyn Subject>) -> Outcome {
        let mut outcome = self.empty_outcome(client.as_ref().map(|client| client.profile()));
        let mut results = Vec::new();
        match (client, captures) {
            (Some(client), _) => results = self.take_turns(captures, client, &mut outcome.troubles),
            (None, [capture]) => results.push(self.check_for_sharing(capture, None)),
            (None, _) => {
                results =
                    captures.par_iter().with_max_len(1).map(|capture| self.check_for_sharing(capture, None)).collect()
            }
        }
        for result in results {
            match result {
                // What it did not get to can't be missed.
                Ok(checked) if !checked.failures.is_empty() => outcome.add(checked),
                Ok(mut checked) => {
                    checked.expect_as_in(self.config, outcome.client.is_some());
                    outcome.add(checked);
                }
                Err(error) => outcome.troubles.push(error.to_string()),
            }
        }
        let judged_nothing = outcome.captures.iter().all(|checked| checked.view_checks == 0);
        if outcome.client.is_some() && outcome.troubles.is_empty() && judged_nothing {
            let advice = "list more under `shows` in its greeting, or replay captures that hold what it shows";
            outcome.troubles.push(format!("no rule could be checked against the client; {advice}"));
        }
        if self.snapshots != Snapshots::Ignore {
            outcome.stray_snapshots = snapshot::strays(captures);
        }
        outcome
    }

    /// A capture on which the client fails is not judged, and has the reason as its failure.
    fn take_turns(
        &self,
        captures: &[Capture],
        client: &mut dyn Subject,
        troubles: &mut Vec<String>,
    ) -> Vec<Result<Checked, ReplayError>> {
        let (mut results, mut crashes, mut is_down, mut left) = (Vec::new(), Crashes::default(), false, Vec::new());
        for (at, capture) in captures.iter().enumerate() {
            if std::mem::take(&mut is_down) && !client.recover() {
                left.extend(captures[at..].iter().map(|capture| text::path(capture.path())));
                break;
            }
            results.push(capture.rereadable().map_err(ReplayError::from).and_then(|capture| {
                let why = match self.check_for_sharing(&capture, Some(client)) {
                    Err(ReplayError::Client(ClientError(why))) => why,
                    result => return result,
                };
                is_down = true;
                let same = crashes.add(&capture, why.clone()).map(|first| format!("the client failed as on {first}"));
                let failures = vec![Failure { kind: FailureKind::Client, message: same.unwrap_or(why) }];
                Ok(Checked { failures, ..self.unjudged(&scrub::copy(&capture, &self.config.scrub_options())?.capture) })
            }));
        }
        // The rest of each reason is with its capture.
        troubles.extend(crashes.troubles().filter_map(|trouble| trouble.lines().next().map(str::to_owned)));
        troubles.extend((!left.is_empty()).then(|| never_run(&left)));
        results
    }

    /// Checks one capture, with the rules' levels applied and nothing expected yet. conform's own session is probed
    /// only for coverage.
    pub fn check(&self, capture: &Capture, client: Option<&mut (dyn Subject + '_)>) -> Result<Checked, ReplayError> {
        self.check_visited(capture, client, |_| {})
    }

    fn check_visited(
        &self,
        capture: &Capture,
        client: Option<&mut (dyn Subject + '_)>,
        mut visit: impl FnMut(&Entry),
    ) -> Result<Checked, ReplayError> {
        let depth = if self.has_coverage { Depth::Details } else { Depth::Brief };
        let (mut session, is_users) = (Session::new(depth), client.is_some());
        let mut probes = (is_users || self.has_coverage).then(Probes::default);
        let subject: &mut dyn Subject = match client {
            Some(client) => client,
            None => &mut session,
        };
        let mut snapshot = self.snapshot_of(capture);
        let mut transcript = snapshot
            .as_ref()
            .filter(|snapshot| snapshot.needs_text())
            .map(|_| Text::new(transcript::Options::default()));
        let (mut form, mut lines, mut kinds, mut text) = (Form::default(), 0, BTreeSet::new(), String::new());
        let mut release = None;
        let log = is_users.then(|| {
            let (folder, updates) = (capture.path().with_file_name(""), self.snapshots == Snapshots::Update);
            let own = snapshot.is_some().then(|| Snapshot::of_client(capture, &folder, ClientKind::Adapter, updates));
            ViewLog::new(subject.profile(), own)
        });
        let watch = if probes.is_some() { Watch::Closely } else { Watch::Briefly };
        let mut pass = Pass::start(subject, watch, &self.config.known)?;
        pass.log = log;
        capture.read(|entry: &Entry| {
            (form, lines) = (entry.form, lines + u64::from(!matches!(entry.record, Record::Aside)));
            pass.entry(entry)?;
            visit(entry);
            if release.is_none() {
                release = release_in(entry);
            }
            if let Some(probes) = &mut probes {
                probes.observe(entry);
            }
            if let (Some(transcript), Some(snapshot)) = (&mut transcript, &mut snapshot) {
                transcript.push(entry, &mut |piece, _| text.push_str(piece));
                snapshot.feed(&text);
                text.clear();
            }
            if let Some((Side::Cli, message)) = entry.message().filter(|_| self.has_coverage) {
                kinds.extend(message.names());
            }
            Ok::<_, ReplayError>(())
        })?;
        pass.catch_up()?;
        let (mut views, client_snapshot) = pass.log.take().map(ViewLog::finish).unwrap_or_default();
        let client_snapshot = client_snapshot
            .filter(|(_, status)| *status != snapshot::Status::Missing || self.snapshots == Snapshots::Require);
        let mut verdict = pass.finish()?;
        if let Some(probes) = probes {
            probes.run(subject, &self.config.known, &mut verdict, &mut views)?;
        }
        if let (Some(transcript), Some(snapshot)) = (transcript, &mut snapshot) {
            transcript.finish(&mut |piece, _| text.push_str(piece));
            snapshot.feed(&text);
        }
        let snapshot = snapshot.map(Snapshot::finish);
        Ok(Checked { form, release, lines, kinds, snapshot, client_snapshot, views, ..self.levelled(capture, verdict) })
    }

    /// `check` with conform's own session, which can't fail. `visit` sees each entry too.
    pub fn check_wire(&self, capture: &Capture, visit: impl FnMut(&Entry)) -> Result<Checked, ReadError> {
        self.check_visited(capture, None, visit).map_err(|error| match error {
            ReplayError::Read(error) => error,
            error => ReadError { path: capture.path().into(), problem: std::io::Error::other(error).into() },
        })
    }

    fn snapshot_of(&self, capture: &Capture) -> Option<Snapshot> {
        let is_wanted = self.snapshots != Snapshots::Ignore && capture.is_file();
        is_wanted.then(|| Snapshot::open(capture, self.snapshots == Snapshots::Update))
    }

    fn levelled(&self, capture: &Capture, verdict: Tallies) -> Checked {
        let checks = verdict.tallies.iter().map(|tally| tally.checks).collect();
        let (mut findings, mut omitted) = (Vec::new(), 0);
        for tally in verdict.tallies {
            let before = findings.len();
            findings.extend(tally.findings.into_iter().filter_map(|finding| self.config.levelled(finding)));
            omitted += if findings.len() > before { tally.omitted } else { 0 };
        }
        findings.sort_by_key(|finding| (finding.place.file, finding.place.line));
        Checked {
            capture: capture.clone(),
            cause: None,
            form: Form::default(),
            release: None,
            lines: 0,
            findings,
            omitted,
            expected: Vec::new(),
            failures: Vec::new(),
            checks,
            view_checks: verdict.view_checks,
            kinds: BTreeSet::new(),
            snapshot: None,
            client_snapshot: None,
            views: Vec::new(),
            unchecked: Vec::new(),
        }
    }
}

pub fn release_in(entry: &Entry) -> Option<semver::Version> {
    match (&entry.record, entry.message()) {
        (Record::Start(header), _) => header.cli_version.as_deref()?.parse().ok(),
        (_, Some((Side::Cli, message))) if matches!(message.body, Body::System(System::Init)) => {
            message.string("claude_code_version")?.parse().ok()
        }
        _ => None,
    }
}

impl Checked {
    /// `expect`, with what the project expects of a stored capture.
    pub fn expect_as_in(&mut self, config: &Config, has_client: bool) {
        let (path, release) = (self.capture.path(), self.release.as_ref());
        let mut expected = config.expected_for(path, release);
        if !self.findings.is_empty() {
            // These need not occur, since a user's client may have played the scenario with other flags.
            let occurs = |it: &Expected| self.findings.iter().any(|finding| finding.rule == it.rule);
            expected.extend(config.expected_by_scenario(path, release).into_iter().filter(occurs));
        }
        self.expect(&expected, has_client);
    }

    /// Sets the expected findings aside. One that does not occur is a failure, so that the list can't rot.
    pub fn expect(&mut self, expectations: &[Expected], has_client: bool) {
        for Expected { rule, reason, origin } in expectations {
            let found = self.findings.extract_if(.., |finding| finding.rule == rule);
            self.expected.extend(found.map(|finding| (finding, reason.clone())));
            let needs_client =
                rules::named(rule).is_ok_and(|about| about.is_about_client() && rule != "nothing-dropped");
            if (has_client || !needs_client) && !self.expected.iter().any(|(finding, _)| finding.rule == rule) {
                let reason = text::one_line(reason);
                let message = format!("`{rule}` was expected ({reason}) and no longer occurs; remove it from {origin}");
                self.failures.push(Failure { kind: FailureKind::UnmetExpectation, message });
            }
        }
    }
}
