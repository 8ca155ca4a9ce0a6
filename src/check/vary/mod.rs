//! Tries a client on generated variants of its sessions: legal, and unlike the ones recorded.

mod generator;
mod line;
mod queue;
mod shrink;
#[cfg(test)]
mod tests;
mod under_way;
mod variant;
mod variations;

use std::io::Write;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::capture::Capture;
use crate::check::config::{Config, Expected};
use crate::check::replay::{Checked, ClientError, Failure, FailureKind, Outcome, Replay, ReplayError, Subject};
use crate::check::rules::{Blame, Finding};
use crate::scrub::Scrubber;
use crate::system::platform::files;
use crate::text;
use generator::{Base, Generator, Pick};
use queue::Queue;
use shrink::Shrinker;
pub use variant::{VARIED_BYTES, Variant};
pub use variations::CATALOGUE;

/// Where failures are saved, from the current folder.
pub const FOLDER: &str = "conform-failures";

/// How often the client is run to shrink one failure.
const SHRINKING_RUNS: usize = 600;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Patient,
    /// A failure is being shrunk, so a client that is far slower than before may be taken to hang.
    Hurried,
}

/// The client under test. It is started again after a crash.
pub trait Target {
    /// A crash or a hang is among the `failures`. An error is conform's own trouble, and ends the run.
    fn check(&mut self, session: &Capture, pace: Pace) -> Result<Checked, String>;

    /// Checks each of the sessions patiently, perhaps all at the same time. There are at most `at_once` of them.
    fn check_all(&mut self, sessions: &[Capture]) -> Result<Vec<Checked>, String> {
        sessions.iter().map(|session| self.check(session, Pace::Patient)).collect()
    }

    /// How many sessions are worth checking together. A run's result is the same with any number.
    fn at_once(&self) -> usize {
        1
    }

    /// What tries the client on a saved failure.
    fn command(&self, saved: &Path) -> String;

    /// Whether the client sends its own lines and reads the CLI's stdout itself.
    fn is_live(&self) -> bool {
        false
    }

    /// Whether the client can be taken through this shortened form of the recording.
    fn can_play(&self, _recording: &Variant, _shortened: &Variant) -> bool {
        true
    }

    /// A lower limit on all the runs that shrink one failure, for a client that is slow to run.
    fn shrinking_runs(&self) -> Option<usize> {
        None
    }
}

/// Replays a session through a client. If the client can't be asked, that is the one failure.
pub fn replayed(config: &Config, session: &Capture, client: &mut dyn Subject) -> Result<Checked, String> {
    match Replay::new(config).check_for_sharing(session, Some(client)) {
        Err(ReplayError::Client(ClientError(message))) => {
            let mut checked = Replay::new(config).check_wire(session, |_| {}).map_err(|error| error.to_string())?;
            checked.failures.push(Failure { kind: FailureKind::Client, message });
            Ok(checked)
        }
        checked => checked.map_err(|error| error.to_string()),
    }
}

/// What a run with `--vary` tried.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Tried {
    /// How many variants.
    pub variants: usize,
    pub seed: u64,
    /// The variations that no variant had.
    pub unused: Vec<&'static str>,
    /// The captures that were varied only in part, or not at all: long ones, and on-disk histories.
    pub partly_varied: Vec<String>,
}

/// Why a capture that `--vary` saved fails.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Cause {
    /// The capture that it is a variant of.
    pub of: String,
    /// The names of its variations.
    pub variations: Vec<&'static str>,
    /// What they did, in words that follow "fails when".
    pub when: String,
    /// What else made the client fail in the same way.
    pub also_when: Vec<String>,
    /// The command that reproduces it.
    pub command: String,
}

/// What tells one failure from another.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Symptom {
    Failure(FailureKind),
    Finding(&'static str, String),
}

impl Symptom {
    fn of(finding: &Finding) -> Self {
        Symptom::Finding(finding.rule, finding.message.clone())
    }

    /// The gravest first.
    fn all(checked: &Checked) -> Vec<Self> {
        let mut findings: Vec<_> = checked.findings.iter().filter(|finding| finding.blame == Blame::Client).collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        checked.failures.iter().map(|it| Symptom::Failure(it.kind)).chain(findings.into_iter().map(Self::of)).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Vary {
    /// How many variants of each capture. With none, there are as many in all as it takes to try each variation once.
    pub count: Option<usize>,
    /// The name of the one variation to try.
    pub only: Option<String>,
    pub seed: u64,
    pub folder: PathBuf,
}

/// How a run is going.
pub enum News<'a> {
    /// So many variants are done, or so many variations if each is tried once.
    Done(usize),
    /// A variant of this capture has failed, and is being shrunk.
    Shrinking(&'a str),
}

struct Campaign<'a> {
    vary: &'a Vary,
    config: &'a Config,
    queue: Queue<'a>,
    target: &'a mut dyn Target,
    tell: &'a dyn Fn(News),
    /// What the client does on the recordings themselves, which has been reported or is expected.
    known: Vec<Symptom>,
    found: Vec<(Symptom, Checked)>,
    /// How many variants the client was taken through, and how many it could not be.
    played: usize,
    unplayed: usize,
}

impl Vary {
    fn path_for(&self, variation: &str, hash: &str) -> PathBuf {
        self.folder.join(format!("{variation}-{hash}.jsonl"))
    }

    /// Varies the outcome's captures, and adds a saved capture to it for each failure.
    pub fn run(&self, config: &Config, outcome: &mut Outcome, target: &mut dyn Target, tell: &dyn Fn(News)) {
        let findings = outcome.captures.iter().flat_map(|checked| {
            checked.findings.iter().chain(checked.expected.iter().map(|(finding, _)| finding)).map(Symptom::of)
        });
        // A client that crashes on a recording would crash on its variants too.
        let is_sound = |checked: &&Checked| checked.failures.iter().all(|it| it.kind != FailureKind::Client);
        let mut sound: Vec<_> = outcome.captures.iter().filter(is_sound).collect();
        if self.count.is_none() {
            // A short session plays quickly, and a fault that it has already could hide a variation's.
            sound.sort_by_key(|it| (it.failures.len() + it.findings.len() + it.expected.len() > 0, it.lines));
        }
        let sound: Vec<_> = sound.into_iter().map(|checked| &checked.capture).collect();
        let mut run = Campaign {
            vary: self,
            config,
            queue: Queue::new(
                Generator::new(self.seed, target.is_live()).with_only(self.only.as_deref()),
                &sound,
                self.count,
            ),
            target,
            tell,
            known: findings.collect(),
            found: Vec::new(),
            played: 0,
            unplayed: 0,
        };
        outcome.troubles.extend(run.try_all().err().or_else(|| match (run.played, run.unplayed) {
            _ if self.count.is_none() && self.only.is_none() => None,
            (0, 0) => Some("no variation fits these captures; give some that hold a turn".into()),
            (0, _) => Some("no variant could be played: each needs something that the client can't do".into()),
            _ => None,
        }));
        let (unused, partly_varied) = (run.queue.generator.unused(), run.queue.partly_varied);
        outcome.tried = Some(Tried { variants: run.played, seed: self.seed, unused, partly_varied });
        for (_, mut checked) in run.found {
            checked.expect_as_in(config, true);
            checked.failures.retain(|failure| failure.kind != FailureKind::UnmetExpectation);
            outcome.captures.push(checked);
        }
    }
}

impl Campaign<'_> {
    fn try_all(&mut self) -> Result<(), String> {
        loop {
            let mut batch = Vec::new();
            while batch.len() < self.target.at_once().max(1)
                && let Some((picks, variant)) = self.queue.take()?
            {
                batch.push((picks, variant, self.queue.clone()));
            }
            if batch.is_empty() {
                return Ok(());
            }
            let sessions: Vec<_> = batch.iter().map(|(_, variant, _)| variant.capture()).collect();
            for ((picks, variant, queue), checked) in batch.into_iter().zip(self.target.check_all(&sessions)?) {
                // A live client may lack an action that the variant needs.
                let was_played = checked.lines > 0 || !checked.failures.is_empty();
                *if was_played { &mut self.played } else { &mut self.unplayed } += 1;
                // A failure changes which variants come next, so those that were taken ahead are taken back.
                if self.new_symptom(&checked).is_some() {
                    self.queue = queue;
                    self.follow_up(picks, variant, checked)?;
                    break;
                }
            }
            let used = CATALOGUE.len() - self.queue.generator.unused().len();
            (self.tell)(News::Done(if self.vary.count.is_some() { self.queue.taken } else { used }));
        }
    }

    fn new_symptom(&self, checked: &Checked) -> Option<Symptom> {
        Symptom::all(checked).into_iter().find(|it| !self.known.contains(it))
    }

    /// A failure can hide another, so what is left of the variant is tried too.
    fn follow_up(&mut self, mut picks: Vec<Pick>, mut variant: Variant, mut checked: Checked) -> Result<(), String> {
        let Some((base, name)) = self.queue.base.clone() else { return Ok(()) };
        while let Some(symptom) = self.new_symptom(&checked) {
            (self.tell)(News::Shrinking(&name));
            if !self.failed(&base, &name, &picks, symptom, (variant, checked))? {
                break;
            }
            let generator = &self.queue.generator;
            picks.retain(|pick| !generator.is_spared(*pick));
            let rest = generator.apply(&base.session, &picks).filter(|it| !picks.is_empty() && base.allows(it));
            let Some(rest) = rest else { break };
            checked = self.target.check(&rest.capture(), Pace::Patient)?;
            variant = rest;
        }
        Ok(())
    }

    /// Tells whether a variation is the cause.
    fn failed(
        &mut self,
        base: &Base,
        name: &str,
        all_picks: &[Pick],
        symptom: Symptom,
        whole: (Variant, Checked),
    ) -> Result<bool, String> {
        let runs = self.target.shrinking_runs().unwrap_or(SHRINKING_RUNS);
        let mut shrinker =
            Shrinker { generator: &self.queue.generator, base, target: self.target, symptom: &symptom, runs };
        let mut picks = shrinker.fewest_picks(all_picks.to_vec())?;
        let Some(&last) = picks.last() else { return Ok(false) };
        let cause = |picks: &[Pick]| {
            let when: Vec<_> = picks.iter().map(|pick| &*self.queue.generator.case(*pick).when).collect();
            let mut variations: Vec<_> = picks.iter().map(|pick| CATALOGUE[pick.variation].name).collect();
            variations.dedup();
            Cause { of: name.into(), variations, when: when.join(", and "), also_when: vec![], command: String::new() }
        };
        // Any two crashes have one symptom, so they count as the same only with the same cause or message.
        let is_same = |(seen, checked): &&mut (Symptom, Checked)| {
            let message = |checked: &Checked| checked.failures.first().map(|failure| failure.message.clone());
            let is_alike = checked.cause.as_ref().is_some_and(|it| it.variations == cause(&picks).variations);
            *seen == symptom && (is_alike || message(checked) == message(&whole.1))
        };
        if let Some(same) = self.found.iter_mut().find(is_same).and_then(|(_, checked)| checked.cause.as_mut()) {
            same.also_when.push(cause(&picks).when);
        } else {
            // Nobody reads a failure that is expected, so only its cause is looked for.
            let name = self.vary.path_for(CATALOGUE[last.variation].name, "000000");
            let is_expected = |it: &Expected| matches!(symptom, Symptom::Finding(rule, _) if rule == it.rule);
            if self.config.expected_at(&[&name], None).iter().any(is_expected) {
                shrinker.runs = 0;
            }
            let shortest = shrinker.fewest_lines(&picks)?;
            let checked = shortest.as_ref().map(|it| self.target.check(&it.capture(), Pace::Patient)).transpose()?;
            // A client that does not always fail keeps the variant on which it did.
            let (variant, checked) =
                shortest.zip(checked).filter(|(_, it)| Symptom::all(it).contains(&symptom)).unwrap_or_else(|| {
                    picks = all_picks.to_vec();
                    whole
                });
            let checked = self.saved(&variant, checked, cause(&picks))?;
            self.found.push((symptom, checked));
        }
        self.queue.generator.spare(last);
        Ok(true)
    }

    /// The name holds a hash of the content, so that no other failure is overwritten.
    fn saved(&self, variant: &Variant, mut checked: Checked, cause: Cause) -> Result<Checked, String> {
        let bytes = variant.bytes();
        let hash: String = Sha256::digest(&bytes).iter().take(3).map(|byte| format!("{byte:02x}")).collect();
        let path = self.vary.path_for(cause.variations.last().unwrap_or(&""), &hash);
        // A live client's findings are at the lines of its new recording.
        let content = if checked.findings.is_empty() { Ok(bytes) } else { checked.capture.content() };
        let written = files::replacement(&path, cause.of.as_ref()).and_then(|mut file| {
            file.write_all(&content?)?;
            file.commit()
        });
        written.map_err(|error| {
            format!("the client fails when {}, but {} can't be written: {error}", cause.when, text::path(&path))
        })?;
        checked
            .findings
            .retain(|finding| finding.blame == Blame::Client && !self.known.contains(&Symptom::of(finding)));
        let command = Scrubber::new(&self.config.scrub_options()).text(&self.target.command(&path));
        let cause = Some(Box::new(Cause { command, ..cause }));
        Ok(Checked { capture: Capture::at(&path), cause, ..checked })
    }
}
