//! An entry that outlives its reading.

use std::ops::ControlFlow;

use super::decode::decode;
use super::entry::{Entry, Form};
use super::format::Side;
use super::frames::{Frame, HeldFrame};

pub struct KeptEntry {
    form: Form,
    file: usize,
    frame: HeldFrame,
    /// Who sent a log's message and when, which only what stands around it tells.
    setting: Option<(Side, Option<u64>)>,
}

impl KeptEntry {
    pub fn new(entry: &Entry) -> Self {
        Self::with(entry, entry.form, entry.raw)
    }

    /// A line of the CLI's that takes the entry's place in the file.
    pub fn in_place_of(entry: &Entry, line: &[u8]) -> Self {
        Self::with(entry, Form::Plain, line)
    }

    fn with(entry: &Entry, form: Form, bytes: &[u8]) -> Self {
        let frame =
            Frame { line: entry.line, offset: 0, bytes, newline: true, too_long: false, is_value: entry.is_value };
        let setting = entry.message().map(|(side, _)| (side, entry.time)).filter(|_| form == Form::Wrapped);
        Self { form, file: entry.file, frame: frame.into(), setting }
    }

    pub fn read<E>(&self, mut visit: impl FnMut(&Entry) -> Result<(), E>) -> Result<(), E> {
        let mut outcome = Ok(());
        let _ = decode(self.form, self.file, self.frame.frame(), false, &mut |entry| {
            outcome = match self.setting {
                Some((side, time)) => visit(&Entry { time, ..entry.sent_by(side) }),
                None => visit(entry),
            };
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        outcome
    }
}
