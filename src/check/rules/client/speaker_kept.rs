use crate::check::rules::prelude::*;
use crate::check::view::BlockKind;

#[derive(Clone, Default)]
pub struct SpeakerKept;

impl Rule for SpeakerKept {
    const ABOUT: About = About {
        name: "speaker-kept",
        level: Error,
        judges: &[Shows::Prompts, Shows::Text, Shows::Thinking],
        broken_when: "Words are shown as someone else's: thinking or a prompt as the model's text, or a `user` \
            line that the CLI wrote as a prompt or as text. Such lines hold a skill's instructions, the note after an \
            interrupt, a summary, or a subagent's task.",
        but_not: "The same words in a `note`. An error or a local command's output, shown as text.",
        why: "The user finds words in the conversation that neither side said.",
        fix: "Make a prompt only of what the user sent, and text only of an `assistant` line's `text` blocks. \
            Leave the CLI's own `user` lines out, or show them as notes.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        for mismatch in moment.check(tally, |expected| expected.class != Class::Tool) {
            let MismatchKind::Misattributed(kind) = mismatch.kind else { continue };
            let words = match mismatch.expected.class {
                Class::Prompt if mismatch.expected.parent.is_none() => "a prompt",
                Class::Text => "the model's text",
                Class::Thinking => "thinking",
                _ => "a line that the CLI wrote",
            };
            let shown_as = match kind {
                BlockKind::Prompt => "the user's prompt",
                BlockKind::Thinking => "thinking",
                _ => "the model's text",
            };
            moment.report(tally, mismatch, &format!("{words} is shown as {shown_as}"));
        }
    }
}
