use crate::check::rules::prelude::*;
use crate::protocol::Oddity;

#[derive(Default)]
pub struct MalformedMessage;

impl Rule for MalformedMessage {
    const ABOUT: About = About {
        name: "malformed-message",
        level: Error,
        judges: &[],
        broken_when: "A needed field is missing or of the wrong type: `type` on any message, event, delta or block; \
            `subtype` on `system`; `message.content` on `assistant` and `user`; `event`, and `index` in a \
            block event; `id` and `name` on `tool_use`; `tool_use_id` on `tool_result`; `request_id` and \
            `request.subtype` on a request; `response.request_id` and `response.subtype` on a response; \
            `message.role` on a prompt, if the CLI exits for want of it.",
        but_not: "A header line above the first message. Any other field, even one that the SDK's types call \
            required.",
        why: "The other side can't tell what the message is for, and drops it or fails.",
        fix: "Add the field. A control request needs its envelope: \
            `{\"type\":\"control_request\",\"request_id\":…,\"request\":{\"subtype\":…}}`.",
    };

    const READS_EACH_DELTA: bool = true;

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        tally.checks += 1;
        // The CLI answers a request that has no id with a response that has none, and echoes a bad answer.
        if side == Side::Cli
            && message.kind.as_deref() == Some("control_response")
            && ledger.is_damaged(Side::Client, 0)
        {
            return;
        }
        for oddity in &message.oddities {
            if let Oddity::Lacks { what, field, span } = oddity {
                tally
                    .report(side, Place::new(entry, *span), format!("{what} lacks `{field}`"))
                    .label(format!("`{field}` is missing here, or of the wrong type"));
            }
        }
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        if let Some(prompt) = ledger.rejected_prompt() {
            let (end, how) = ledger.ending();
            tally
                .report(Blame::Client, prompt.clone(), "a prompt lacks `message.role`")
                .label("this needs `\"role\":\"user\"`")
                .related(end, how);
        }
    }
}
