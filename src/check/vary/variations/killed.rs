use super::prelude::*;
use crate::capture::Exit;
use crate::check::vary::line::OwnedRecord;

pub const VARIATION: Variation = Variation {
    name: "killed",
    layer: Layer::Ending,
    summary: "The client kills the CLI at each point of a turn",
    source: "The scenarios `killed-streaming` and `killed-compacting`",
    cases,
};

fn cases() -> Vec<Case> {
    let case = |phase: Phase| {
        Case::new(format!("the CLI is killed {}", phase.words()), move |session, at| {
            require(session.is_in(phase, at))?;
            // Clients may differ on an attempt that was given up, until the next one begins.
            let turn = session.last_before(at, |line| line.is("system/init")).unwrap_or(0);
            require(session[turn..at].iter().all(|it| !it.is("system/api_retry") && it["abandoned_blocks"].is_null()))?;
            let ending = [OwnedRecord::Signal("SIGKILL".into()), OwnedRecord::Exit(Exit::Signal("SIGKILL".into()))];
            Some(Edit::default().insert(at, ending.map(Line::record)).remove(at..session.len()))
        })
    };
    Phase::WORKING.into_iter().chain([Phase::Compacting]).map(case).collect()
}
