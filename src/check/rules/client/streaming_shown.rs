use crate::check::rules::ledger::Need;
use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct StreamingShown;

impl Rule for StreamingShown {
    const ABOUT: About = About {
        name: "streaming-shown",
        level: Error,
        judges: &[Shows::Streaming],
        broken_when: "A block's text has streamed, and the view has none of it before the block's `assistant` \
            line.",
        but_not: "Only a start of the text. Subagents' text. Once the user has pressed Stop.",
        why: "The user looks at nothing until a long answer is whole.",
        fix: "Add each `text_delta` to the view as it comes, or leave `streaming` out of `shows`.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Moment { ledger, alignment, .. } = moment;
        let is_excused =
            ledger.is_stopping() || ledger.is_own() || ledger.setup.replaces_text || moment.may_have_given_up;
        if !moment.is_midway || is_excused || !moment.profile.shows(Shows::Text) {
            return;
        }
        let mut drafts = alignment.expected.iter().filter(|it| it.need == Need::Open && it.class == Class::Text);
        let Some(&draft) = drafts.find(|it| it.parent.is_none() && !it.text.is_empty() && !it.is_vague) else { return };
        // Text that is there but wrong has a finding of its own.
        let is_shown =
            alignment.found.iter().any(|found| std::ptr::eq(found.expected, draft)) || !alignment.surplus.is_empty();
        if !tally.passes(is_shown) {
            let both = [format!("a start of {}", quoted(&draft.text)), "none of it".into()];
            moment.report_at(tally, &draft.place, "text is not shown while it streams", both, false);
        }
    }
}
