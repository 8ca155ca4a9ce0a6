use crate::check::rules::prelude::*;
use crate::protocol::{PromptUuid, kinds};
use crate::text;

#[derive(Default)]
pub struct LineIgnored;

impl Rule for LineIgnored {
    const ABOUT: About = About {
        name: "line-ignored",
        level: Error,
        judges: &[],
        broken_when: "The client sends a line of a type that the CLI does not know, or a prompt under the uuid of \
            another.",
        but_not: "The same prompt, sent again under its own uuid. Types that `known` in `conform.toml` lists.",
        why: "The CLI skips the line in silence, so whatever waits for its effect waits for ever.",
        fix: "Send a prompt as `user`, with a new uuid or none, and anything else as a `control_request` or a \
            `control_response`.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let Some(kind) = message.kind.as_ref().filter(|_| side == Side::Client) else { return };
        if !tally.passes(ledger.cli_reads(kind)) {
            let meant = text::closest(kind, kinds::CLIENT_TYPES).map(|meant| format!("did you mean `{meant}`?"));
            tally
                .report(
                    side,
                    Place::new(entry, kind.span),
                    format!("the CLI reads no line of the type {}", quoted(kind)),
                )
                .label(meant.unwrap_or_else(|| "it skips this line".into()));
        } else if let Some(uuid) = message.uuid.as_ref().filter(|_| ledger.prompt_uuid == Some(PromptUuid::Reused)) {
            tally
                .report(side, Place::new(entry, uuid.span), "a prompt has the uuid of an earlier one")
                .label("the CLI takes it for a repeat, and skips it");
        }
    }
}
