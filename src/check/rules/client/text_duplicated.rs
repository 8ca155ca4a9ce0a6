use rustc_hash::FxHashSet;

use crate::check::rules::align::Mismatch;
use crate::check::rules::ledger::{ExpectedBlock, Need};
use crate::check::rules::prelude::*;
use crate::check::view::BlockKind;

#[derive(Clone, Default)]
pub struct TextDuplicated;

impl Rule for TextDuplicated {
    const ABOUT: About = About {
        name: "text-duplicated",
        level: Error,
        judges: &[Shows::Prompts, Shows::Text, Shows::Thinking],
        broken_when: "Text shows twice: as deltas and as the final block, as a prompt and as its echo, or from an \
            attempt that was abandoned.",
        but_not: "Partial text after an interrupt, which stays. A note that says that its text was abandoned.",
        why: "Each block is sent as deltas and again whole, and a broken stream is sent again from its start.",
        fix: "Let the `assistant` line replace the streamed block. Drop what was never finalized when another message \
            id follows in the same turn. Skip the echo of a prompt, which is marked `isReplay`.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        // conform's own session notes a `result` that belongs to no turn, which has a finding of its own.
        if !moment.ledger.is_brief {
            judge_notes(moment, tally);
        }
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

/// A note is the client's own words, but one that is only a text of the model's reads as that text.
fn judge_notes(moment: &Moment, tally: &mut Tally) {
    let notes = moment.view.blocks.iter().filter(|block| block.kind == BlockKind::Note);
    let notes: FxHashSet<_> = notes.map(|note| note.text.trim()).filter(|text| !text.is_empty()).collect();
    let is_noted = |it: &&ExpectedBlock| {
        it.class == Class::Text && !it.is_synthetic && it.parent.is_none() && notes.contains(&*it.text)
    };
    for expected in moment.alignment.found.iter().map(|found| found.expected).filter(is_noted) {
        moment.report(tally, &Mismatch { expected, kind: MismatchKind::Duplicated }, "text is shown again as a note");
    }
    for expected in moment.alignment.expected.iter().copied().filter(is_noted).filter(|it| it.need == Need::MustNot) {
        let message = "text of an abandoned attempt is shown as a note that does not say so";
        moment.report(tally, &Mismatch { expected, kind: MismatchKind::Kept }, message);
    }
}
