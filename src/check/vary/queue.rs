//! The variants of a run, in their order.

use super::generator::{Base, Generator, Pick};
use super::variant::Variant;
use crate::capture::Capture;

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
    captures: &'a [&'a Capture],
    per_capture: usize,
}

impl<'a> Queue<'a> {
    pub fn new(generator: Generator, captures: &'a [&'a Capture], per_capture: usize) -> Self {
        Self { generator, base: None, partly_varied: Vec::new(), taken: 0, captures, per_capture }
    }

    pub fn take(&mut self) -> Result<Option<(Vec<Pick>, Variant)>, String> {
        while let Some(capture) = self.taken.checked_div(self.per_capture).and_then(|at| self.captures.get(at)) {
            if self.taken.is_multiple_of(self.per_capture) {
                let (session, is_whole) = Variant::read(capture).map_err(|error| error.to_string())?;
                let name = capture.path().display().to_string();
                self.partly_varied.extend((!is_whole).then(|| name.clone()));
                self.base = Some((self.generator.base(session), name));
            }
            self.taken += 1;
            if let Some(next) = self.base.as_mut().and_then(|(base, _)| self.generator.next(base)) {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }
}
