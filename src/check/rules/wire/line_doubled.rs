use crate::check::rules::prelude::*;
use crate::protocol::fingerprint;

#[derive(Default)]
pub struct LineDoubled {
    /// The last line of the main thread and of any subagent that belongs to a turn, with its number.
    main: Option<(Identity, u64)>,
    subagent: Option<(Identity, u64)>,
    /// How many streamed blocks of the main thread's message still wait for their `assistant` lines.
    streamed: usize,
    /// The id of the last message that streamed.
    streamed_id: Option<u64>,
}

/// What a line and its double have in common, though their uuids may differ.
#[derive(Clone, Copy, PartialEq)]
enum Identity {
    Init(u64),
    /// A message's id and its blocks.
    Blocks(u64, u64),
    MessageStop,
    /// Its `result_index`, or else its text and its cost.
    Result(u64),
}

impl Rule for LineDoubled {
    const ABOUT: About = About {
        name: "line-doubled",
        level: Warning,
        judges: &[],
        broken_when: "A `system/init`, an `assistant` line, a `message_stop` or a `result` comes twice in a row.",
        but_not: "Lines that share a uuid, which `duplicate-uuid` reports. Equal blocks of a message that was not \
            streamed. Files that don't show how the CLI was started.",
        why: "A client shows the text twice, or takes the second result for the end of the next turn.",
        fix: "Skip a line that only repeats the one before it. If something stands between the CLI and the client, \
            look there for the cause.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if !ledger.is_whole() {
            return;
        }
        let last = if message.parent.is_some() { &mut self.subagent } else { &mut self.main };
        if side == Side::Cli && message.parent.is_none() {
            match &message.body {
                Body::Stream(event) if let EventBody::MessageStart { id, .. } = &event.body => {
                    (self.streamed, self.streamed_id) = (0, id.as_deref().map(fingerprint));
                }
                Body::Stream(event) if matches!(event.body, EventBody::BlockStart { .. }) => self.streamed += 1,
                // Two streamed blocks may hold the same text, and their lines may come late.
                Body::Assistant(assistant) if self.streamed > 0 => {
                    self.streamed = self.streamed.saturating_sub(assistant.parts.len());
                    *last = None;
                }
                _ => {}
            }
        }
        let identity = match &message.body {
            // A prompt explains another `init`, but not another `result` or `assistant` line.
            Body::User(_) if side == Side::Client => {
                return *last = last.filter(|(it, _)| !matches!(it, Identity::Init(_)));
            }
            _ if side == Side::Client => return,
            Body::Stream(_) if message.parent.is_some() => return *last = None,
            Body::Stream(event) => match event.body {
                EventBody::MessageStop => Identity::MessageStop,
                EventBody::MessageStart { .. } | EventBody::BlockStart { .. } => return *last = None,
                _ => return,
            },
            Body::System(System::Init) => Identity::Init(fingerprint(message.session_id.as_deref().unwrap_or(""))),
            Body::Assistant(assistant) if !message.is_true("isReplay") => {
                let (Some(id), [part @ (Part::Text(words) | Part::Thinking(words))]) =
                    (&assistant.id, &assistant.parts[..])
                else {
                    return *last = None;
                };
                // A message may hold the same block twice, and only its stream events tell that it does not.
                if self.streamed_id != Some(fingerprint(id)) {
                    return *last = None;
                }
                Identity::Blocks(fingerprint(id), fingerprint(words) ^ fingerprint(part.kind()))
            }
            Body::Result(_) => Identity::Result(message.result_identity()),
            Body::User(_) | Body::System(System::Status(_) | System::CompactBoundary) => return *last = None,
            _ => return,
        };
        let previous = last.replace((identity, entry.line)).filter(|(previous, _)| *previous == identity);
        tally.checks += 1;
        if let Some((_, line)) = previous.filter(|_| ledger.same_uuid.is_none() && !ledger.is_damaged(side, 0)) {
            tally
                .report(side, Place::of(entry), format!("{} comes twice", quoted(&message.name())))
                .label("again here")
                .related(&Place::bare(entry.file, line), "first here");
        }
    }
}
