use rustc_hash::FxHashMap;

use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct StreamOrder {
    main: OpenMessage,
    subagents: FxHashMap<String, OpenMessage>,
}

impl Rule for StreamOrder {
    const ABOUT: About = About {
        name: "stream-order",
        level: Error,
        judges: &[],
        broken_when: "A block event is outside a message, or its index is not open or is opened twice.",
        but_not: "A message that is never stopped, since a new `message_start` begins afresh. A first index other \
            than 0. Each subagent has its own stream.",
        why: "A client that keeps blocks by index loses the text, or fails.",
        fix: "Start a block when its first delta comes, and take the `assistant` line as the truth.",
    };

    const READS_EACH_DELTA: bool = true;

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let (Side::Cli, Body::Stream(event)) = (side, &message.body) else { return };
        let stream = match message.parent() {
            Some(parent) => self.subagents.entry(parent.into()).or_default(),
            None => &mut self.main,
        };
        let (index, starts, stays_open) = match event.body {
            EventBody::BlockStart { index, .. } => (index, true, true),
            EventBody::BlockDelta { index, .. } => (index, false, true),
            EventBody::BlockStop { index } => (index, false, false),
            EventBody::MessageStart { .. } | EventBody::MessageStop => {
                let start = matches!(event.body, EventBody::MessageStart { .. }).then(|| Place::of(entry));
                let is_reported = stream.is_reported && start.is_some();
                return *stream = OpenMessage { start, since: ledger.now, blocks: FxHashMap::default(), is_reported };
            }
            EventBody::Other => return,
        };
        tally.checks += 1;
        // Taking the block for open from here on keeps one lost line from giving a finding for each delta.
        let fault = match (stream.blocks.insert(index, stays_open), &stream.start) {
            (_, None) => "is outside a message",
            (Some(_), _) if starts => "opens an index for the second time",
            (None | Some(false), _) if !starts => "is for an index that is not open",
            _ => return,
        };
        if !std::mem::replace(&mut stream.is_reported, true) && !ledger.is_damaged(side, stream.since) {
            let finding = tally.report(side, Place::of(entry), format!("a block event {fault}"));
            finding.label(format!("index {index}"));
            if let Some(start) = &stream.start {
                finding.related(start, "the message starts here");
            }
        }
        stream.start.get_or_insert_with(|| Place::of(entry));
    }
}

#[derive(Default)]
struct OpenMessage {
    start: Option<Place>,
    since: u64,
    /// Whether each index of the message is still open.
    blocks: FxHashMap<u64, bool>,
    /// What follows a fault, up to the message's stop, is most likely its effect.
    is_reported: bool,
}
