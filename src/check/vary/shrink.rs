//! Cuts a failing variant down to the fewest variations and lines that fail in the same way.
//!
//! Lines are taken from the recording, and the steps are then applied again. So what is left is still legal, still
//! holds the variation, and can be tried without it to see that the variation is the cause.

use std::collections::BTreeSet;

use super::generator::{Base, Generator, Pick};
use super::line::Line;
use super::variant::Variant;
use super::{Pace, Symptom, Target};

/// How often the client is run to shrink one failure's lines.
const RUNS: usize = 300;

/// Up to this many lines, every stretch and every pair is tried, as a request and its answer must be.
const EXHAUSTIVE_UP_TO: usize = 40;

pub struct Shrinker<'a> {
    pub generator: &'a Generator,
    pub base: &'a Base,
    pub target: &'a mut dyn Target,
    pub symptom: &'a Symptom,
}

impl Shrinker<'_> {
    fn fails(&mut self, variant: &Variant) -> Result<bool, String> {
        let checked = self.target.check(&variant.capture(), Pace::Hurried)?;
        Ok(Symptom::all(&checked).contains(self.symptom))
    }

    fn legal(&self, session: &Variant, steps: &[Pick]) -> Option<Variant> {
        self.generator.apply(session, steps).filter(|variant| self.base.allows(variant))
    }

    /// No step is left if the recording itself fails.
    pub fn fewest_steps(&mut self, mut steps: Vec<Pick>) -> Result<Vec<Pick>, String> {
        let mut size = usize::MAX;
        while size > 1 && !steps.is_empty() {
            size = size.min(steps.len()).div_ceil(2);
            for chunk in steps.clone().rchunks(size) {
                let fewer: Vec<_> = steps.iter().copied().filter(|step| !chunk.contains(step)).collect();
                if let Some(variant) = self.legal(&self.base.session, &fewer)
                    && self.fails(&variant)?
                {
                    steps = fewer;
                }
            }
        }
        Ok(steps)
    }

    pub fn fewest_lines(&mut self, steps: &[Pick]) -> Result<Option<Variant>, String> {
        let (mut session, mut runs) = (self.base.session.clone(), self.target.shrinking_runs().unwrap_or(RUNS));
        let mut length = usize::MAX;
        while session.len() < length {
            length = session.len();
            for groups in [turns, kinds, halves, stretches, pairs] {
                for group in groups(&session) {
                    // The header stays, since rules are lenient without one.
                    let shorter =
                        session.only(|at| (at == 0 && session[at].is("start")) || !group.contains(&session[at].origin));
                    if runs == 0 || shorter.len() == session.len() || !self.base.allows(&shorter) {
                        continue;
                    }
                    let is_playable = |variant: &Variant| self.target.can_play(&self.base.session, variant);
                    let Some(variant) = self.legal(&shorter, steps).filter(is_playable) else { continue };
                    runs -= 1;
                    if self.fails(&variant)? && !self.fails(&shorter)? {
                        session = shorter;
                    }
                }
            }
        }
        Ok(self.generator.apply(&session, steps))
    }
}

/// The origins of lines that may go together.
type Group = BTreeSet<Option<usize>>;

fn group<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Group {
    lines.into_iter().map(|line| line.origin).collect()
}

/// Half of the parts at a time, then a quarter, down to single ones. The end goes first, since nothing depends on it.
fn by_halves(parts: &[&[Line]], smallest: usize) -> Vec<Group> {
    let sizes = std::iter::successors(Some(parts.len()), |size| (*size > smallest).then(|| size.div_ceil(2)));
    let chunks = sizes.skip(1).flat_map(|size| parts.rchunks(size));
    chunks.map(|chunk| group(chunk.iter().copied().flatten())).collect()
}

fn turns(session: &Variant) -> Vec<Group> {
    by_halves(&Vec::from_iter(session.chunk_by(|_, next| !next.is("client/user") && !next.is("start"))), 1)
}

fn kinds(session: &Variant) -> Vec<Group> {
    let of = |is: &dyn Fn(&Line) -> bool| group(session.iter().filter(|line| is(line)));
    let names: BTreeSet<_> = session.iter().map(Line::kind).collect();
    let families = [
        of(&|line| line.is_streamed() || line.is("system/thinking_tokens")),
        of(&|line| line.kind().contains("control_")),
        of(&|line| line.is_from_subagent()),
    ];
    families.into_iter().chain(names.into_iter().map(|name| of(&|line| line.kind() == name))).collect()
}

fn halves(session: &Variant) -> Vec<Group> {
    let messages = session.chunk_by(|_, next| !next.is("stream_event/message_start") && !next.is("result"));
    let mut groups = by_halves(&Vec::from_iter(messages), 1);
    groups.extend(by_halves(&Vec::from_iter(session.chunks(1)), session.len().div_ceil(256)));
    groups
}

fn stretches(session: &Variant) -> Vec<Group> {
    let sizes = (1..session.len()).rev().filter(|_| session.len() <= EXHAUSTIVE_UP_TO);
    sizes.flat_map(|size| session.windows(size)).map(group).collect()
}

fn pairs(session: &Variant) -> Vec<Group> {
    let lines = session.iter().enumerate().filter(|_| session.len() <= EXHAUSTIVE_UP_TO);
    lines.flat_map(|(at, a)| session[..at].iter().map(move |b| group([a, b]))).collect()
}
