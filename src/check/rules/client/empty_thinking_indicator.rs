use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct EmptyThinkingIndicator;

impl Rule for EmptyThinkingIndicator {
    const ABOUT: About = About {
        name: "empty-thinking-indicator",
        level: Error,
        judges: &[Shows::Thinking],
        broken_when: "Thinking with no text is shown as a foldout, or is not shown.",
        but_not: "In an on-disk history, whose empty thinking has no count either.",
        why: "By default the CLI sends thinking with no text, so the user opens an empty foldout or sees a long \
            pause.",
        fix: "Show one line, such as \"Thought (200 tokens)\", and make it a foldout only when there is text.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        for mismatch in moment.check(tally, |expected| expected.class == Class::EmptyThinking) {
            match mismatch.kind {
                MismatchKind::EmptyFoldout => moment.report(tally, mismatch, "empty thinking is shown as a foldout"),
                MismatchKind::Missing => moment.report(tally, mismatch, "empty thinking is not shown"),
                _ => {}
            }
        }
    }
}
