use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct DuplicateUuid;

impl Rule for DuplicateUuid {
    const ABOUT: About = About {
        name: "duplicate-uuid",
        level: Warning,
        judges: &[],
        broken_when: "Two of the CLI's messages share a uuid.",
        but_not: "Stream events, replayed lines, and lines that the CLI sends again after compaction.",
        why: "A client that keys its transcript by uuid drops one of them.",
        fix: "Don't rely on uuids alone to tell messages apart.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        // A tool's line that came twice is one fault, and `tool-id-reused` has it.
        let is_exempt = matches!(message.body, Body::Stream(_)) || side != Side::Cli || !ledger.reused_ids.is_empty();
        let Some(uuid) = message.uuid.as_ref().filter(|uuid| !is_exempt && !uuid.is_empty()) else { return };
        tally.checks += 1;
        if let Some(first) = ledger.same_uuid {
            tally
                .report(side, Place::new(entry, uuid.span), "two messages share a uuid")
                .label("used again here")
                .related(&Place::bare(entry.file, first), "first used here");
        }
    }
}
