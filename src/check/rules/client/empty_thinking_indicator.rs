use crate::check::rules::prelude::*;

#[derive(Default)]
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
        for gap in moment.check(tally, |owed| owed.class == Class::EmptyThinking) {
            match gap.shortfall {
                Shortfall::EmptyFoldout => moment.report(tally, gap, "empty thinking is shown as a foldout"),
                Shortfall::Missing(_) => moment.report(tally, gap, "empty thinking is not shown"),
                _ => {}
            }
        }
    }
}
