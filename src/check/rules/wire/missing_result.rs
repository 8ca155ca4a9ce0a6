use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct MissingResult;

impl Rule for MissingResult {
    const ABOUT: About = About {
        name: "missing-result",
        level: Error,
        judges: &[],
        broken_when: "The process ends with a turn open.",
        but_not: "Merged prompts. After the client sent a signal, or if the CLI refused to start. It is a warning \
            where the file just stops, with no exit.",
        why: "A client that waits for `result` waits for ever.",
        fix: "End the turn when the process ends too, and look at the CLI's stderr for the cause.",
    };

    #[inline]
    fn entry(&mut self, _: &Entry, wire: &Wire, tally: &mut Tally) {
        tally.checks += u64::from(wire.ended.is_some());
    }

    fn end(&mut self, wire: &Wire, tally: &mut Tally) {
        let Some(turn) = wire.turn.as_ref().filter(|_| wire.cli_started && !wire.signalled) else { return };
        let is_unanswered = wire.client_spoke && wire.cli_requests.values().any(|request| !wire.was_cut_off(request));
        let is_explained =
            is_unanswered || wire.is_damaged(Side::Cli, turn.since) || wire.is_damaged(Side::Client, turn.since);
        if tally.fails(is_explained) {
            let (end, how) = wire.ending();
            let severity = if wire.exit.is_some() { Error } else { Warning };
            tally
                .report_as(severity, Blame::Cli, turn.place.clone(), "a turn never got its `result`")
                .label("the turn opens here")
                .related(end, how);
        }
    }
}
