use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct MissingResult;

impl Rule for MissingResult {
    const ABOUT: About = About {
        name: "missing-result",
        level: Error,
        judges: &[],
        broken_when: "The process ends with a turn open.",
        but_not: "Prompts that were merged, withdrawn, or sent again under the same uuid. After the client sent a \
            signal, or if the CLI refused to start. It is a warning where the file just stops, with no exit.",
        why: "A client that waits for `result` waits for ever.",
        fix: "End the turn when the process ends too, and look at the CLI's stderr for the cause.",
    };

    #[inline]
    fn entry(&mut self, _: &Entry, ledger: &Ledger, tally: &mut Tally) {
        tally.checks += u64::from(ledger.ended.is_some());
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        let Some(turn) = ledger.turn.as_ref().filter(|_| ledger.startup.has_begun() && !ledger.signalled) else {
            return;
        };
        let is_unanswered = ledger.client_spoke
            && ledger.cli_requests.values().any(|request| request.needs_answer() && !ledger.was_cut_off(request));
        let is_explained =
            is_unanswered || ledger.is_damaged(Side::Cli, turn.since) || ledger.is_damaged(Side::Client, turn.since);
        if !tally.passes(is_explained) {
            let (end, how) = ledger.ending();
            let severity = if ledger.exit.is_some() { Error } else { Warning };
            tally
                .report_as(severity, Blame::Cli, turn.place.clone(), "a turn never got its `result`")
                .label("the turn opens here")
                .related(end, how);
        }
    }
}
