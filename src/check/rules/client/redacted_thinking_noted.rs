use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct RedactedThinkingNoted;

impl Rule for RedactedThinkingNoted {
    const ABOUT: About = About {
        name: "redacted-thinking-noted",
        level: Error,
        judges: &[Shows::Thinking],
        broken_when: "A `redacted_thinking` block has no note in the view, or other thinking has been merged into its \
            note.",
        but_not: "",
        why: "The user can't tell that thinking was withheld, or loses thinking that was not.",
        fix: "Give each redacted block a note of its own, inside subagents too, and never add streamed thinking to \
            it.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        tally.checks +=
            moment.alignment.newly_expected.iter().filter(|expected| expected.class == Class::Redacted).count() as u64;
        for mismatch in &moment.alignment.mismatches {
            match (&mismatch.kind, mismatch.expected.class) {
                (MismatchKind::Missing, Class::Redacted) => {
                    moment.report(tally, mismatch, "redacted thinking has no note")
                }
                (MismatchKind::InRedacted, _) => {
                    moment.report(tally, mismatch, "a redacted block swallowed other thinking")
                }
                _ => {}
            }
        }
    }
}
