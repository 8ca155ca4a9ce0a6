use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct ThinkingPreserved;

impl Rule for ThinkingPreserved {
    const ABOUT: About = About {
        name: "thinking-preserved",
        level: Error,
        judges: &[Shows::Thinking],
        broken_when: "After a block's `assistant` line, the end of its turn or a reload, the view lacks thinking text \
            or a token count that it was sent.",
        but_not: "Thinking of an attempt that was retried.",
        why: "The final block's text can be empty, and it never holds the count, so replacing the streamed block with \
            it loses both.",
        fix: "At finalize, take the final text only if there is any, and keep the count. The count is the latest \
            `system/thinking_tokens`, not their sum.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        for mismatch in moment.check(tally, |expected| expected.class == Class::Thinking || expected.tokens > 0) {
            match (&mismatch.kind, mismatch.expected.class) {
                (MismatchKind::Missing | MismatchKind::Cut(_), Class::Thinking) => {
                    moment.report(tally, mismatch, "thinking text is missing from the view")
                }
                (MismatchKind::WrongCount(_), _) => {
                    moment.report(tally, mismatch, "the view lacks the token count of thinking")
                }
                _ => {}
            }
        }
    }
}
