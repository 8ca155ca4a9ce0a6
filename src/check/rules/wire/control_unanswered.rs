use crate::capture::{Exit, Form};
use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ControlUnanswered;

impl Rule for ControlUnanswered {
    const ABOUT: About = About {
        name: "control-unanswered",
        level: Error,
        judges: &[],
        broken_when: "A control request never gets its response.",
        but_not: "Cancelled requests, and dialogs of a kind that the client did not declare. Files with one \
            direction only. After the client sent a signal, or if the CLI refused to start. It is a warning where the \
            file just stops, with no exit.",
        why: "The side that asked waits for ever.",
        fix: "Answer every request with its `request_id`, if only with the subtype `error`.",
    };

    #[inline]
    fn entry(&mut self, _: &Entry, ledger: &Ledger, tally: &mut Tally) {
        tally.checks += u64::from(ledger.answered.is_some());
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        let hung_at_start = ledger.form == Form::Conform && ledger.exit.is_none() && !ledger.cli_spoke;
        if ledger.signalled || !ledger.client_spoke || !(ledger.startup.has_begun() || hung_at_start) {
            return;
        }
        let mut open: Vec<_> = ledger.cli_requests.values().map(|request| (request, Side::Client)).collect();
        // `stdin-closed-early` has these.
        open.retain(|(request, _)| request.needs_answer() && !ledger.was_cut_off(request));
        open.extend(ledger.client_requests.values().map(|request| (request, Side::Cli)));
        open.sort_by_key(|(request, _)| request.since);
        for (request, answerer) in open {
            // The CLI answers nothing more once it has met a line that it rejects.
            let has_died =
                ledger.is_damaged(Side::Client, request.since) && matches!(ledger.exit, Some((Exit::Code(1), _)));
            if !tally.passes(has_died || ledger.is_damaged(answerer, request.since)) {
                let (end, how) = ledger.ending();
                let severity = if ledger.exit.is_some() { Error } else { Warning };
                let message =
                    format!("{} never answered the request {}", Blame::from(answerer), quoted(&request.subtype));
                let is_misaddressed = answerer == Side::Client && ledger.stray_answer_at > request.since;
                let label = if is_misaddressed { "asked here; a later answer has another id" } else { "asked here" };
                tally.report_as(severity, answerer, request.place.clone(), message).label(label).related(end, how);
            }
        }
    }
}
