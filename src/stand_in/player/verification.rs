//! What each start of a playing shim did, and whether that adds up to the whole capture.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Process;
use super::processes::Action;
use super::sent::Kind;

/// How one start stands. It is noted at each change, since a client may kill the stand-in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// Tells this start from others.
    pub start: u64,
    /// The index of the capture's process that it plays, once the client has begun to play it.
    pub process: Option<usize>,
    /// How the client departed, or else what it has not played yet.
    pub fault: Option<String>,
}

/// Says how the client departed from the capture, or what it left unplayed. `notes` are oldest first.
pub fn verify(processes: &[Process], notes: &[Standing]) -> Vec<String> {
    let last: BTreeMap<_, _> = notes.iter().map(|note| (note.start, note)).collect();
    let mut faults: Vec<String> = last.values().filter_map(|note| note.fault.clone()).collect();
    let is_played = |index: usize| last.values().any(|note| note.process == Some(index));
    // A process that was started only to answer `initialize` is the client's own affair.
    let holds_a_turn = |process: &Process| {
        let is_prompt = |action: &Action| matches!(action, Action::Expect(sent) if sent.kind == Kind::Prompt);
        processes.len() == 1 || process.steps.iter().any(|step| is_prompt(&step.action) || step.is_result())
    };
    if faults.is_empty() {
        let unplayed =
            processes.iter().enumerate().filter(|(index, process)| holds_a_turn(process) && !is_played(*index));
        let what =
            if notes.is_empty() { "never started the stand-in" } else { "never played the process that begins here" };
        faults.extend(unplayed.filter_map(|(_, it)| Some(format!("{}: the client {what}", it.steps.first()?.place))));
    }
    faults
}
