//! Tries a client on generated variants of its sessions: legal, and unlike the ones recorded.

mod generator;
mod line;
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
use crate::check::config::Config;
use crate::check::replay::{Checked, ClientError, Failure, FailureKind, Outcome, Replay, ReplayError, Subject};
use crate::check::rules::{Blame, Finding};
use crate::scrub::{self, Scrubber};
use crate::system::platform::files;
use crate::text;
use generator::{Base, Generator, Pick};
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
    /// How many variants of each capture.
    pub count: usize,
    pub seed: u64,
    pub folder: PathBuf,
}

struct Campaign<'a> {
    vary: &'a Vary,
    scrubbing: scrub::Options,
    generator: Generator,
    target: &'a mut dyn Target,
    /// What the client does on the recordings themselves, which has been reported or is expected.
    known: Vec<Symptom>,
    found: Vec<(Symptom, Checked)>,
    tried: Tried,
}

impl Vary {
    /// Varies the outcome's captures, and adds a saved capture to it for each failure. `tick` is told of each variant.
    pub fn run(&self, config: &Config, outcome: &mut Outcome, target: &mut dyn Target, tick: &dyn Fn()) {
        let findings = outcome.captures.iter().flat_map(|checked| {
            checked.findings.iter().chain(checked.expected.iter().map(|(finding, _)| finding)).map(Symptom::of)
        });
        let mut run = Campaign {
            vary: self,
            scrubbing: config.scrub_options(),
            generator: Generator::new(self.seed, target.is_live()),
            target,
            known: findings.collect(),
            found: Vec::new(),
            tried: Tried { seed: self.seed, ..Tried::default() },
        };
        // A client that crashes on a recording would crash on its variants too.
        let mut sound =
            outcome.captures.iter().filter(|checked| checked.failures.iter().all(|it| it.kind != FailureKind::Client));
        let trouble = sound.try_for_each(|checked| run.capture(&checked.capture, tick)).err();
        let is_empty = trouble.is_none() && run.tried.variants == 0;
        outcome.troubles.extend(trouble);
        outcome
            .troubles
            .extend(is_empty.then(|| "no variation fits these captures; give some that hold a turn".into()));
        outcome.tried = Some(Tried { unused: run.generator.unused(), ..run.tried });
        for (_, mut checked) in run.found {
            checked.expect(&config.expected_for(checked.capture.path(), checked.release.as_ref()), true);
            checked.failures.retain(|failure| failure.kind != FailureKind::UnmetExpectation);
            outcome.captures.push(checked);
        }
    }
}

impl Campaign<'_> {
    fn capture(&mut self, capture: &Capture, tick: &dyn Fn()) -> Result<(), String> {
        let (session, is_whole) = Variant::read(capture).map_err(|error| error.to_string())?;
        let name = capture.path().display().to_string();
        self.tried.partly_varied.extend((!is_whole).then(|| name.clone()));
        let mut base = self.generator.base(session);
        for _ in 0..self.vary.count {
            let mut next = self.generator.next(&mut base);
            let mut was_played = false;
            // A failure can hide another, so what is left of the variant is tried too.
            while let Some((mut picks, variant)) = next.take() {
                let checked = self.target.check(&variant.capture(), Pace::Patient)?;
                // A live client may lack an action that the variant needs.
                was_played |= checked.lines > 0 || !checked.failures.is_empty();
                let Some(symptom) = Symptom::all(&checked).into_iter().find(|it| !self.known.contains(it)) else {
                    break;
                };
                if !self.failed(&base, &name, &picks, symptom, (variant, checked))? {
                    break;
                }
                picks.retain(|pick| !self.generator.is_spared(*pick));
                let rest =
                    self.generator.apply(&base.session, &picks).filter(|it| !picks.is_empty() && base.allows(it));
                next = rest.map(|rest| (picks, rest));
            }
            self.tried.variants += usize::from(was_played);
            tick();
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
        let mut shrinker = Shrinker { generator: &self.generator, base, target: self.target, symptom: &symptom, runs };
        let mut picks = shrinker.fewest_picks(all_picks.to_vec())?;
        let Some(&last) = picks.last() else { return Ok(false) };
        let cause = |picks: &[Pick]| {
            let when: Vec<_> = picks.iter().map(|pick| &*self.generator.case(*pick).when).collect();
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
        self.generator.spare(last);
        Ok(true)
    }

    /// The name holds a hash of the content, so that no other failure is overwritten.
    fn saved(&self, variant: &Variant, mut checked: Checked, cause: Cause) -> Result<Checked, String> {
        let bytes = variant.bytes();
        let hash: String = Sha256::digest(&bytes).iter().take(3).map(|byte| format!("{byte:02x}")).collect();
        let path = self.vary.folder.join(format!("{}-{hash}.jsonl", cause.variations.last().unwrap_or(&"")));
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
        let command = Scrubber::new(&self.scrubbing).text(&self.target.command(&path));
        let cause = Some(Box::new(Cause { command, ..cause }));
        Ok(Checked { capture: Capture::at(&path), cause, ..checked })
    }
}
