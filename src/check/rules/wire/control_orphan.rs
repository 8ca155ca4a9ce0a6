use rustc_hash::FxHashSet;

use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ControlOrphan {
    /// The answers of the client's that the CLI may yet echo.
    echoes: FxHashSet<Box<str>>,
    /// The first answer that came while a request was waiting, and so may have been meant for it.
    misaddressed: Option<(Side, Place)>,
}

impl Rule for ControlOrphan {
    const ABOUT: About = About {
        name: "control-orphan",
        level: Error,
        judges: &[],
        broken_when: "A control response matches no request that waits for one.",
        but_not: "A late answer after a cancel. The CLI's echo of the client's response. Files with one direction \
            only. It is a warning for a response of the CLI's.",
        why: "The answer is ignored, and whatever it was meant for still waits.",
        fix: "Copy the `request_id` from the request, and answer once.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let Body::Response(response) = &message.body else { return };
        let (asker, has_asker) =
            if side == Side::Client { (Side::Cli, ledger.cli_spoke) } else { (Side::Client, ledger.client_spoke) };
        let is_echo = side == Side::Cli && self.echoes.remove(&*response.id);
        if side == Side::Client {
            self.echoes.insert((*response.id).into());
        }
        let is_exempt = !has_asker
            || is_echo
            || ledger.allows_late_answer(&response.id)
            || ledger.is_damaged(asker, ledger.result_at);
        if is_exempt || tally.passes(ledger.answered.is_some()) {
            return;
        }
        let place = Place::new(entry, response.id.span);
        if self.misaddressed.is_none() && is_waiting(asker, ledger) {
            self.misaddressed = Some((side, place));
        } else {
            report(side, place, tally);
        }
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        let Some((side, place)) = self.misaddressed.take() else { return };
        // If the request still waits, `control-unanswered` reports the fault.
        if ledger.signalled || !is_waiting(if side == Side::Client { Side::Cli } else { Side::Client }, ledger) {
            report(side, place, tally);
        }
    }
}

fn is_waiting(asker: Side, ledger: &Ledger) -> bool {
    let requests = if asker == Side::Client { &ledger.client_requests } else { &ledger.cli_requests };
    requests.values().any(|request| request.needs_answer())
}

fn report(side: Side, place: Place, tally: &mut Tally) {
    let severity = if side == Side::Client { Error } else { Warning };
    tally.report_as(severity, side, place, "a control response matches no request").label("nothing waits for this id");
}
