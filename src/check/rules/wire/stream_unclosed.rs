use crate::check::rules::prelude::*;
use crate::protocol::release;

#[derive(Default)]
pub struct StreamUnclosed {
    open: Option<(Place, u64)>,
    /// The first message of the turn that another followed with no stop between.
    overtaken: Option<(Place, u64)>,
}

impl Rule for StreamUnclosed {
    const ABOUT: About = About {
        name: "stream-unclosed",
        level: Warning,
        judges: &[],
        broken_when: "A message of the main thread has no `message_stop` by `result`.",
        but_not: "Before 2.1.290, or when the release is not known.",
        why: "A client that waits for `message_stop` keeps streaming for ever.",
        fix: "Close every open block at `result`.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::Stream(event) if message.parent.is_none() => match event.body {
                EventBody::MessageStart { .. }
                    if ledger.is_before(release::STOPS_INTERRUPTED_STREAMS) == Some(false) =>
                {
                    let unstopped = self.open.replace((Place::of(entry), ledger.now));
                    self.overtaken = self.overtaken.take().or(unstopped);
                }
                EventBody::MessageStop => tally.checks += u64::from(self.open.take().is_some()),
                _ => {}
            },
            Body::Result(_) => {
                if let Some((place, since)) = self.overtaken.take().or(self.open.take())
                    && !tally.passes(ledger.is_damaged(side, since))
                {
                    tally
                        .report(side, place, "a message never got its `message_stop`")
                        .label("it starts here")
                        .related(&Place::of(entry), "the turn ended here");
                }
            }
            _ => {}
        }
    }
}
