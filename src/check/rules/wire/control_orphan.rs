use rustc_hash::FxHashSet;

use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ControlOrphan {
    /// The answers of the client's that the CLI may yet echo.
    echoes: FxHashSet<Box<str>>,
}

impl Rule for ControlOrphan {
    const ABOUT: About = About {
        name: "control-orphan",
        level: Warning,
        judges: &[],
        broken_when: "A control response matches no request that waits for one.",
        but_not: "A late answer after a cancel. The CLI's echo of the client's response. Files with one direction \
            only.",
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
            || ledger.cancelled.contains_key(&*response.id)
            || ledger.is_damaged(asker, ledger.result_at);
        if !is_exempt && !tally.passes(ledger.answered.is_some()) {
            tally
                .report(side, Place::new(entry, response.id.span), "a control response matches no request")
                .label("nothing waits for this id");
        }
    }
}
