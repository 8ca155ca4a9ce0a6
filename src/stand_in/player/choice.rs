//! Chooses which of a capture's processes a start of the stand-in plays.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::departure::Departure;
use super::processes::Process;
use crate::capture::Header;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    /// An index into the capture's processes.
    pub process: usize,
    /// The id that the live client knows the session by, if that is not the recorded one.
    pub session_id: Option<String>,
}

impl Choice {
    /// Whether a later start could not choose well without knowing of this one.
    pub fn matters_later(&self, processes: &[Process]) -> bool {
        let resumed = processes.iter().filter(|process| process.header.as_ref().is_some_and(Header::resumes)).count();
        resumed > 1 || processes.len() - resumed > 1 || (resumed > 0 && self.session_id.is_some())
    }
}

fn words(command: &Header) -> HashSet<&str> {
    command.argv.iter().skip(1).flat_map(|arg| arg.splitn(if arg.starts_with("--") { 2 } else { 1 }, '=')).collect()
}

/// `earlier` holds the choices that mattered, oldest first.
pub fn choose(processes: &[Process], live: &Header, earlier: &[Choice]) -> Result<Choice, Departure> {
    let wanted = live.resumed_id();
    let renamed = earlier.iter().rfind(|choice| wanted.is_none() || choice.session_id.as_deref() == wanted);
    let recorded_id = renamed.filter(|_| wanted.is_some()).and_then(|choice| processes.get(choice.process));
    let recorded_id = recorded_id.and_then(|process| process.session_id.as_deref()).or(wanted);
    let may_play = |process: &Process| match &process.header {
        Some(header) if live.resumes() => {
            header.resumes() && header.resumed_id().zip(recorded_id).is_none_or(|(recorded, live)| recorded == live)
        }
        _ => true,
    };
    let live_words = words(live);
    let distance = |process: &Process| {
        let header = process.header.as_ref()?;
        Some((header.resumes() != live.resumes(), words(header).symmetric_difference(&live_words).count()))
    };
    let last = earlier.last().map(|choice| choice.process);
    let candidates = processes.iter().enumerate().filter(|(_, process)| may_play(process));
    let Some((process, chosen)) = candidates.min_by_key(|(at, process)| (distance(process), Some(*at) <= last)) else {
        let recorded = processes.iter().filter_map(|process| process.header.as_ref()).next_back();
        return Err(Departure::of_arguments(recorded, live));
    };
    let inherited = wanted.or_else(|| renamed?.session_id.as_deref());
    let inherited = inherited.filter(|_| live.resumes() && !live.has_any(&["--fork-session"]));
    let session_id = live.flag("--session-id").or(inherited).filter(|id| chosen.session_id.as_deref() != Some(id));
    Ok(Choice { process, session_id: session_id.map(str::to_owned) })
}
