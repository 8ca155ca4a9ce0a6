use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct CompactingUnclosed {
    open: Option<(Place, u64)>,
}

impl Rule for CompactingUnclosed {
    const ABOUT: About = About {
        name: "compacting-unclosed",
        level: Warning,
        judges: &[],
        broken_when: "The CLI said that it was compacting, and reached `result` with no null status or \
            `compact_boundary`. A null status that only carries `permissionMode` does not count.",
        but_not: "",
        why: "A client that waits for one of those shows compacting for ever.",
        fix: "Clear the flag at `result` too.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::System(System::Status(Some(status))) if &**status == "compacting" => {
                self.open.get_or_insert_with(|| (Place::new(entry, status.span), ledger.now));
            }
            Body::System(System::Status(None) | System::CompactBoundary) => {
                tally.checks += u64::from(self.open.take().is_some())
            }
            Body::Result(_) => {
                if let Some((place, since)) = self.open.take()
                    && !tally.passes(ledger.is_damaged(side, since))
                {
                    tally
                        .report(side, place, "compacting was never said to be over")
                        .label("it starts here")
                        .related(&Place::of(entry), "the turn ended here");
                }
            }
            _ => {}
        }
    }
}
