use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct RequestIdReused;

impl Rule for RequestIdReused {
    const ABOUT: About = About {
        name: "request-id-reused",
        level: Error,
        judges: &[],
        broken_when: "Two control requests of one side share an id.",
        but_not: "An id that the client uses again after its answer, or to replace an `mcp_call`. A waiting \
            request that the response to `initialize` lists, which the CLI may send again.",
        why: "Nobody can tell which of the two an answer is for.",
        fix: "Give each request a new id, and show a request that comes twice only once.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let Body::Request(request) = &message.body else { return };
        tally.checks += 1;
        if let Some(first) = &ledger.same_request_id {
            tally
                .report(side, Place::new(entry, request.id.span), "two control requests share an id")
                .label("used again here")
                .related(first, "first used here");
        }
    }
}
