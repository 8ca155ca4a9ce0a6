use rustc_hash::FxHashMap;

use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct BlocksOrdered;

impl Rule for BlocksOrdered {
    const ABOUT: About = About {
        name: "blocks-ordered",
        level: Error,
        judges: &[Shows::Prompts, Shows::Text, Shows::Thinking, Shows::Tools],
        broken_when: "Prompts and texts of one thread are not in the order in which they were sent. The same goes \
            for thinking among itself, and for the calls of different messages. Or thinking or a call stands between two prompts that both \
            came before it.",
        but_not: "Calls or thinking that are listed apart from the text. A prompt that was sent during a turn may \
            stand anywhere among that turn's blocks.",
        why: "The user reads an answer before its question.",
        fix: "Add each block at the end, and let later lines change it where it stands.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        if moment.ledger.streams.was_crowded {
            return;
        }
        // For each list that has an order: the block so far that was sent last.
        let (mut latest, mut prompt) = (FxHashMap::<_, &Found>::default(), None::<&Found>);
        // Of the thinking and the calls below that prompt, the one that was sent last.
        let mut work = None::<&Found>;
        for found in moment.alignment.found.iter().filter(|it| it.expected.class.is_shown_by(moment.profile)) {
            let Found { expected, .. } = found;
            let is_call = expected.class == Class::Tool;
            let list = (&expected.parent, is_call, expected.class.is_thinking());
            let above = latest.entry(list).or_insert(found);
            let is_late = expected.when.end() < above.expected.when.start();
            let mut misplaced = (is_late && !(is_call && expected.message == above.expected.message)).then_some(*above);
            if expected.when.start() > above.expected.when.start() {
                *above = found;
            }
            if expected.class == Class::Prompt && expected.is_owed_by(moment.profile) {
                misplaced = misplaced.or(prompt.replace(found).filter(|it| it.expected.message > expected.message));
                misplaced = misplaced.or(work.take().filter(|it| expected.when.end() < it.expected.when.start()));
            } else if prompt.is_some() && expected.parent.is_none() && (is_call || expected.class.is_thinking()) {
                work = work.into_iter().chain([found]).max_by_key(|it| it.expected.when.start());
            }
            tally.checks += u64::from(expected.is_new);
            let Some(above) = misplaced else { continue };
            let words = |it: &Found| {
                if it.expected.text.is_empty() { "other thinking".into() } else { quoted(&it.expected.text) }
            };
            let both = [format!("{} before {}", words(found), words(above)), "it after".into()];
            // Equal blocks can't be told apart, so one that is yet to come may look misplaced.
            let is_unique =
                |of: &Found| moment.alignment.expected.iter().filter(|it| it.text == of.expected.text).count() == 1;
            let is_lasting = !expected.text.is_empty() && is_unique(found) && is_unique(above);
            return moment.report_at(tally, &expected.place, "blocks are shown out of order", both, is_lasting);
        }
    }
}
