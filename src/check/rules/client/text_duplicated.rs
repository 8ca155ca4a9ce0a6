use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct TextDuplicated;

impl Rule for TextDuplicated {
    const ABOUT: About = About {
        name: "text-duplicated",
        level: Error,
        judges: &[Shows::Prompts, Shows::Text, Shows::Thinking],
        broken_when: "Text shows twice: as deltas and as the final block, as a prompt and as its echo, or from an \
            attempt that was abandoned.",
        but_not: "Partial text after an interrupt, which stays.",
        why: "Each block is sent as deltas and again whole, and a broken stream is sent again from its start.",
        fix: "Let the `assistant` line replace the streamed block. Drop what was never finalized when another message \
            id follows in the same turn. Skip the echo of a prompt, which is marked `isReplay`.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        for mismatch in
            moment.check(tally, |expected| matches!(expected.class, Class::Prompt | Class::Text | Class::Thinking))
        {
            match mismatch.kind {
                MismatchKind::Duplicated if moment.is_printed() => {
                    moment.report(tally, mismatch, "the final answer is printed twice")
                }
                MismatchKind::Kept if moment.is_printed() => {
                    moment.report(tally, mismatch, "text of an abandoned attempt is printed")
                }
                MismatchKind::Duplicated if mismatch.expected.class == Class::Prompt => {
                    moment.report(tally, mismatch, "a prompt is shown twice")
                }
                MismatchKind::Duplicated => moment.report(tally, mismatch, "text is shown twice"),
                MismatchKind::Kept => moment.report(tally, mismatch, "text of an abandoned attempt is still shown"),
                _ => {}
            }
        }
    }
}
