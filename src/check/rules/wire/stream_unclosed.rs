use crate::check::rules::prelude::*;
use crate::protocol::{OPEN_BLOCKS, release};

#[derive(Default)]
pub struct StreamUnclosed {
    open: Option<(Place, u64)>,
    /// The first message of the turn that another followed with no stop between.
    overtaken: Option<(Place, u64)>,
    /// The index and start of the blocks that have had no stop, in this message and in finished ones.
    blocks: Vec<(u64, Place)>,
    unstopped: Option<Place>,
    is_finished: bool,
}

impl Rule for StreamUnclosed {
    const ABOUT: About = About {
        name: "stream-unclosed",
        level: Warning,
        judges: &[],
        broken_when: "A message of the main thread has no `message_stop` by `result`, or a block of a finished one has \
            no `content_block_stop`.",
        but_not: "A missing `message_stop` before 2.1.290, or when the release is not known.",
        why: "A client that waits for `message_stop` keeps streaming for ever.",
        fix: "Close every open block at `result`.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if let (Body::Stream(event), None, true) = (&message.body, &message.parent, ledger.is_whole()) {
            self.follow_blocks(&event.kind, &event.body, entry);
        }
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
            Body::Result(result) => {
                self.end_message();
                let is_sound = |turn: &Turn| result.is_clean() && !ledger.is_damaged(side, turn.since);
                if let Some(place) = self.unstopped.take().filter(|_| ledger.ended.as_ref().is_some_and(is_sound)) {
                    tally
                        .report(side, place, "a block never got its `content_block_stop`")
                        .label("it starts here")
                        .related(&Place::of(entry), "the turn ended here");
                }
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

impl StreamUnclosed {
    #[inline]
    fn follow_blocks(&mut self, kind: &str, event: &EventBody, entry: &Entry) {
        match event {
            // One that starts after its message has finished is `stream-order`'s to report.
            EventBody::BlockStart { index, .. } if !self.is_finished && self.blocks.len() < OPEN_BLOCKS => {
                self.blocks.push((*index, Place::of(entry)));
            }
            // A stop under the wrong index is `stream-order`'s to report.
            EventBody::BlockStop { index } if self.blocks.iter().all(|(open, _)| open != index) => self.blocks.clear(),
            EventBody::BlockStop { index } => self.blocks.retain(|(open, _)| open != index),
            EventBody::MessageStart { .. } => self.end_message(),
            EventBody::Other => self.is_finished |= kind == "message_delta",
            _ => {}
        }
    }

    fn end_message(&mut self) {
        let first = self.blocks.drain(..).next().filter(|_| self.is_finished);
        self.unstopped = self.unstopped.take().or(first.map(|(_, place)| place));
        self.is_finished = false;
    }
}
