//! What is said when a client fails on some captures of a run.

use crate::capture::Capture;
use crate::text;

/// Each way in which the client failed, with the captures on which it did.
#[derive(Default)]
pub struct Crashes(Vec<(String, Vec<String>)>);

impl Crashes {
    /// Gives the first capture on which it failed in the same way, if this is not the first.
    pub fn add(&mut self, capture: &Capture, why: String) -> Option<&str> {
        let at = self.0.iter().position(|(known, _)| *known == why).unwrap_or_else(|| {
            self.0.push((why, Vec::new()));
            self.0.len() - 1
        });
        let captures = &mut self.0[at].1;
        captures.push(text::path(capture.path()));
        (captures.len() > 1).then_some(&captures[0])
    }

    pub fn troubles(self) -> impl Iterator<Item = String> {
        self.0.into_iter().map(|(why, captures)| format!("{}: {why}", text::some_of(&captures, 3)))
    }
}

/// For the captures that were left when the client could not go on.
pub fn never_run(names: &[String]) -> String {
    let (count, names) = (text::counted(names.len(), "capture"), text::some_of(names, 3));
    format!("the client keeps hanging or can't start again, so it was not run on {count}: {names}")
}
