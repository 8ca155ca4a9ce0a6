use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ToolOrphan {
    has_reply: bool,
}

impl Rule for ToolOrphan {
    const ABOUT: About = About {
        name: "tool-orphan",
        level: Warning,
        judges: &[],
        broken_when: "A tool result matches no call.",
        but_not: "In a resumed session, or before the first `assistant` line of a file that doesn't show how the CLI \
            was started.",
        why: "A client has no call to put it under, and drops it or fails.",
        fix: "Show such a result on its own.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        for part in message.parts().iter().filter(|_| side == Side::Cli && !message.is_true("isReplay")) {
            let Part::ToolResult(result) = part else { continue };
            let may_be_trimmed = !self.has_reply || matches!(message.body, Body::Assistant(_));
            let may_be_resumed = || ledger.header.resumes() || (!ledger.is_whole() && may_be_trimmed);
            let since = ledger.turn.as_ref().map_or(0, |turn| turn.since);
            if !tally.passes(ledger.has_called(&result.id)) && !may_be_resumed() && !ledger.is_damaged(side, since) {
                tally
                    .report(side, Place::new(entry, result.id.span), "a tool result matches no call")
                    .label("no call has this id");
            }
        }
        self.has_reply |= matches!(message.body, Body::Assistant(_));
    }
}
