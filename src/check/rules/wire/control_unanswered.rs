use crate::capture::{Exit, Form};
use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ControlUnanswered {
    /// When the last turn that was interrupted began and ended.
    interrupted: std::ops::Range<u64>,
}

impl Rule for ControlUnanswered {
    const ABOUT: About = About {
        name: "control-unanswered",
        level: Error,
        judges: &[],
        broken_when: "A control request never gets its response. The CLI is at fault for one of its own that an \
            interrupt ended with no cancel.",
        but_not: "Cancelled requests, and dialogs of a kind that the client did not declare. Files with one \
            direction only. After the client sent a signal, or if the CLI refused to start. It is a warning where the \
            file just stops, with no exit.",
        why: "The side that asked waits for ever.",
        fix: "Answer every request with its `request_id`, if only with the subtype `error`.",
    };

    #[inline]
    fn entry(&mut self, _: &Entry, ledger: &Ledger, tally: &mut Tally) {
        tally.checks += u64::from(ledger.answered.is_some());
        if let Some(turn) = ledger.ended.as_ref().filter(|turn| turn.is_interrupted && ledger.awaits_client()) {
            self.interrupted = turn.since..ledger.now;
        }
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
            let asker = if answerer == Side::Client { Side::Cli } else { Side::Client };
            let is_unknown = ledger.is_damaged(answerer, request.since) || ledger.may_be_cancelled(request, asker);
            if !tally.passes(has_died || is_unknown) {
                let (end, how) = ledger.ending();
                let severity = if ledger.exit.is_some() { Error } else { Warning };
                let (blame, lapse) = match asker {
                    Side::Cli if self.interrupted.contains(&request.since) => (asker, "cancelled"),
                    _ => (answerer, "answered"),
                };
                let message = format!("{} never {lapse} the request {}", Blame::from(blame), quoted(&request.subtype));
                let is_misaddressed = answerer == Side::Client && ledger.stray_answer_at > request.since;
                let label = if is_misaddressed { "asked here; a later answer has another id" } else { "asked here" };
                tally.report_as(severity, blame, request.place.clone(), message).label(label).related(end, how);
            }
        }
    }
}
