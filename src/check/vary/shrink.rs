//! Cuts a failing variant down to the fewest variations and lines that fail in the same way.
//!
//! Lines are taken from the recording, and the picks are then applied again. So what is left is still legal, still
//! holds the variation, and can be tried without it to see that the variation is the cause.

use super::generator::{Base, Generator, Pick};
use super::line::Line;
use super::variant::Variant;
use super::{Pace, Symptom, Target};
use crate::check::reducer::Reducer;

pub struct Shrinker<'a> {
    pub generator: &'a Generator,
    pub base: &'a Base,
    pub target: &'a mut dyn Target,
    pub symptom: &'a Symptom,
    /// How often the client may still be run.
    pub runs: usize,
}

impl Shrinker<'_> {
    fn fails(&mut self, variant: &Variant) -> Result<bool, String> {
        self.runs = self.runs.saturating_sub(1);
        let checked = self.target.check(&variant.capture(), Pace::Hurried)?;
        Ok(Symptom::all(&checked).contains(self.symptom))
    }

    fn legal(&self, session: &Variant, picks: &[Pick]) -> Option<Variant> {
        self.generator.apply(session, picks).filter(|variant| self.base.allows(variant))
    }

    /// No pick is left if the recording itself fails.
    pub fn fewest_picks(&mut self, picks: Vec<Pick>) -> Result<Vec<Pick>, String> {
        if self.fails(&self.base.session)? {
            return Ok(Vec::new());
        }
        let oracle = |picks: &[Pick]| {
            let variant = (self.runs > 0 && !picks.is_empty()).then(|| self.legal(&self.base.session, picks));
            variant.flatten().map_or(Ok(false), |variant| self.fails(&variant))
        };
        let mut reducer = Reducer { parts: picks, oracle };
        reducer.drop_groups(|pick| *pick)?;
        Ok(reducer.parts)
    }

    pub fn fewest_lines(&mut self, picks: &[Pick]) -> Result<Option<Variant>, String> {
        let (generator, session) = (self.generator, &self.base.session);
        // The header stays, since rules are lenient without one.
        let header = usize::from(session.first().is_some_and(|line| line.is("start")));
        let only = |kept: &[usize]| session.only(|at| at < header || kept.binary_search(&at).is_ok());
        let oracle = |kept: &[usize]| -> Result<bool, String> {
            let shorter = (self.runs >= 2).then(|| only(kept)).filter(|shorter| self.base.allows(shorter));
            let Some(shorter) = shorter else { return Ok(false) };
            let variant = self.legal(&shorter, picks).filter(|variant| self.target.can_play(session, variant));
            Ok(variant.map_or(Ok(false), |variant| self.fails(&variant))? && !self.fails(&shorter)?)
        };
        let parts = (header..session.len()).filter(|at| session[*at].remark().is_none()).collect();
        let mut reducer = Reducer { parts, oracle };
        let last_of = |kinds: [&str; 2]| {
            let starts: Vec<_> = (0..session.len()).filter(|at| kinds.iter().any(|it| session[*at].is(it))).collect();
            move |at: &usize| starts.partition_point(|start| start <= at)
        };
        reducer.drop_groups(last_of(["client/user", "start"]))?;
        for is in [Line::is_streaming, |line: &Line| line.kind().contains("control_"), Line::is_from_subagent] {
            reducer.attempt_without(|at| is(&session[*at]))?;
        }
        reducer.drop_groups(|at| session[*at].kind())?;
        reducer.drop_groups(last_of(["stream_event/message_start", "result"]))?;
        reducer.drop_groups(|at| *at)?;
        reducer.drop_all_that_can_go(|at| *at)?;
        Ok(generator.apply(&only(&reducer.parts), picks))
    }
}
