use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct DeltaMismatch;

impl Rule for DeltaMismatch {
    const ABOUT: About = About {
        name: "delta-mismatch",
        level: Error,
        judges: &[],
        broken_when: "The joined text or thinking deltas of a block differ from its final text.",
        but_not: "Final thinking that is empty, blocks with no deltas, attempts that were aborted or retried, tool \
            inputs, and text that a `MessageDisplay` hook may have replaced.",
        why: "What the user watched being written is not what was said, so a delta was lost or changed.",
        fix: "Let the `assistant` line replace the streamed text.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let Body::Assistant(assistant) = &message.body else { return };
        for (part, draft) in assistant.parts.iter().zip(&ledger.streams.finalized) {
            let (Part::Text(text) | Part::Thinking(text), Some(draft)) = (part, draft) else { continue };
            let is_exempt = assistant.aborted
                || draft.text.is_empty()
                || draft.is_inexact
                || (ledger.setup.replaces_text && !draft.is_thinking)
                || (draft.is_thinking && text.is_empty());
            if is_exempt || ledger.is_damaged(side, draft.since) || tally.passes(draft.text == **text) {
                continue;
            }
            let same: usize =
                text.chars().zip(draft.text.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
            let from = |text: &str| if text.len() == same { "nothing".into() } else { quoted(&text[same..]) };
            tally
                .report(
                    side,
                    Place::new(entry, text.span),
                    format!("the {} deltas differ from the final block", part.kind()),
                )
                .label(format!(
                    "after {same} equal bytes, this has {} and the deltas have {}",
                    from(text),
                    from(&draft.text)
                ))
                .related(&draft.place, "the block starts here");
        }
    }
}
