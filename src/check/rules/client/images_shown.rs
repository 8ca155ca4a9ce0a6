use crate::check::rules::prelude::*;
use crate::check::view::BlockKind;

const ENDINGS: [&str; 6] = [".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"];

#[derive(Clone, Default)]
pub struct ImagesShown;

impl Rule for ImagesShown {
    const ABOUT: About = About {
        name: "images-shown",
        level: Error,
        judges: &[Shows::Images],
        broken_when: "The `images` of the view's prompts, or of a tool block, is not the number of images and \
            documents that they hold.",
        but_not: "A file that a prompt only names, for the CLI to read.",
        why: "The user can't see what the model saw.",
        fix: "Count the `image` and `document` blocks in a prompt's `content`, and in a tool result's.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Moment { alignment, profile, .. } = moment;
        let both = |counts: [u64; 2]| counts.map(|count| format!("`images: {count}`"));
        for Found { expected, block, may_lag, .. } in alignment.found.iter().filter(|it| !it.expected.is_vague) {
            let Some(result) = expected.result().filter(|_| block.result.is_some() && !may_lag) else { continue };
            if expected.images + block.images.min(1) > 0 && !tally.passes(block.images == expected.images) {
                moment.report_at(
                    tally,
                    &result.place,
                    "a tool's images are not shown as they were sent",
                    both([expected.images, block.images]),
                    false,
                );
            }
        }
        // A client may give each part of a prompt a block of its own, so only the sum tells.
        let prompts = || alignment.expected.iter().filter(|it| it.class == Class::Prompt);
        let Some(last) = prompts().max_by_key(|it| it.images > 0).filter(|_| !moment.is_partial && !moment.is_midway)
        else {
            return;
        };
        let owed: u64 = prompts().filter(|it| it.is_owed_by(profile)).map(|it| it.images).sum();
        let blocks =
            moment.view.blocks.iter().filter(|block| block.kind == BlockKind::Prompt && block.thread().is_none());
        let shown = blocks.map(|block| block.images).fold(0, u64::saturating_add);
        let named = |text: &str| ENDINGS.iter().map(|ending| text.matches(ending).count() as u64).sum::<u64>();
        let most = || prompts().map(|it| it.images + named(&it.text.to_lowercase())).sum();
        if owed.max(shown) > 0 && !tally.passes((owed..=most()).contains(&shown)) {
            moment.report_at(
                tally,
                &last.place,
                "a prompt's images are not shown as they were sent",
                both([owed, shown]),
                false,
            );
        }
    }
}
