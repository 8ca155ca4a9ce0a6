use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct TextAltered;

impl Rule for TextAltered {
    const ABOUT: About = About {
        name: "text-altered",
        level: Error,
        judges: &[Shows::Prompts, Shows::Text, Shows::Thinking],
        broken_when: "A prompt, text or thinking is shown with something added or changed, or the texts of two \
            messages are joined with nothing between them.",
        but_not: "White space around a text, and CRLF for LF. A short label or bullet before it, unless that names \
            another speaker. A cursor after text that streams. A remark in brackets after text that was cut off, or beside a prompt that has attachments.",
        why: "The user reads something that was never said.",
        fix: "Give the text as it was sent, before Markdown is rendered. Put white space between the texts of two \
            messages, and words of your own in a `note`.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        for mismatch in moment.check(tally, |expected| expected.class.is_prose()) {
            match mismatch.kind {
                MismatchKind::Altered(_) => moment.report(tally, mismatch, "text is not shown as it was sent"),
                MismatchKind::AddedBefore(_) | MismatchKind::AddedAfter(_) => {
                    moment.report(tally, mismatch, "text is shown with something added")
                }
                _ => {}
            }
        }
        for [first, second] in moment.alignment.found.array_windows() {
            let is_glued = (first.at, first.range.end) == (second.at, second.range.start);
            let messages = [first, second].map(|it| it.expected.message);
            if is_glued
                && messages[0] != messages[1]
                && !messages.contains(&0)
                && first.expected.class.is_shown_by(moment.profile)
            {
                let text = &first.block.text;
                let seam = &text[text.floor_char_boundary(first.range.end.saturating_sub(20))..];
                let both = ["white space before this text".into(), quoted(seam)];
                moment.report_at(
                    tally,
                    &second.expected.place,
                    "the texts of two messages are glued together",
                    both,
                    true,
                );
            }
        }
    }
}
