//! The variants of a run, in their order.

use super::generator::{Base, Generator, Pick};
use super::variant::Variant;
use crate::capture::Capture;

/// A variation may fit a recording only alone, so one is left after so many tries.
const MOST_FOR_UNUSED: usize = 8;

/// A copy goes on from the same place, so variants can be taken ahead of their time and taken back.
#[derive(Clone)]
pub struct Queue<'a> {
    pub generator: Generator,
    /// The recording that the last variant was made from, and its name.
    pub base: Option<(Base, String)>,
    /// The captures that were varied only in part.
    pub partly_varied: Vec<String>,
    /// How many variants have been taken, or were due and could not be made.
    pub taken: usize,
    /// How many of those are of the last recording.
    of_base: usize,
    /// Those that no variant has been made from yet.
    captures: &'a [&'a Capture],
    /// With none, a capture is varied for as long as it fits a variation that is unused.
    per_capture: Option<usize>,
}

impl<'a> Queue<'a> {
    pub fn new(generator: Generator, captures: &'a [&'a Capture], per_capture: Option<usize>) -> Self {
        Self { generator, base: None, partly_varied: Vec::new(), taken: 0, captures, per_capture, of_base: 0 }
    }

    pub fn take(&mut self) -> Result<Option<(Vec<Pick>, Variant)>, String> {
        loop {
            let is_due = |base: &Base| match self.per_capture {
                Some(count) => self.of_base < count,
                None => self.of_base < MOST_FOR_UNUSED && self.generator.fits_unused(base),
            };
            if self.base.as_ref().is_some_and(|(base, _)| is_due(base)) {
                (self.taken, self.of_base) = (self.taken + 1, self.of_base + 1);
                let unused = self.generator.unused().len();
                let next = self.base.as_mut().and_then(|(base, _)| self.generator.next(base));
                if next.is_some() && (self.per_capture.is_some() || self.generator.unused().len() < unused) {
                    return Ok(next);
                }
            } else if let Some(capture) = self.captures.split_off_first()
                && (self.per_capture.is_some() || !self.generator.unused().is_empty())
            {
                let (session, is_whole) = Variant::read(capture).map_err(|error| error.to_string())?;
                let name = capture.path().display().to_string();
                self.partly_varied.extend((!is_whole && self.per_capture.is_some()).then(|| name.clone()));
                (self.base, self.of_base) = (Some((self.generator.base(session), name)), 0);
            } else {
                return Ok(None);
            }
        }
    }
}
