use rustc_hash::FxHashMap;

use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ToolUnanswered {
    open: FxHashMap<String, OpenCall>,
    /// The message with the latest call has ended, so a retry is of a later one.
    is_message_whole: bool,
    /// The ids of the calls on each line that has any open.
    by_uuid: FxHashMap<String, Vec<String>>,
}

impl Rule for ToolUnanswered {
    const ABOUT: About = About {
        name: "tool-unanswered",
        level: Error,
        judges: &[],
        broken_when: "A tool call of the main thread has no result when its turn ends cleanly.",
        but_not: "Calls that were interrupted, deferred, retried or retracted, and calls that the API runs itself.",
        why: "A client shows the tool as running for ever.",
        fix: "Mark open calls as unfinished when the turn ends.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            _ if side != Side::Cli => {}
            Body::Assistant(_) | Body::User(_) | Body::System(System::Fallback) => {
                self.follow(message, entry, ledger, tally)
            }
            Body::System(System::ApiRetry) if !self.is_message_whole => *self = Self::default(),
            Body::Stream(_) if message.get("abandoned_blocks").is_some() && message.parent.is_none() => {
                *self = Self::default()
            }
            Body::Stream(event) if message.parent.is_none() => {
                self.is_message_whole |= matches!(event.body, EventBody::MessageStop)
            }
            Body::Result(result) => {
                let mut open = std::mem::take(self).open;
                message.get("deferred_tool_use").and_then(|call| open.remove(&*call.string_at("id")?));
                if !result.is_clean() || ledger.ended.as_ref().is_some_and(|turn| turn.is_interrupted) {
                    return;
                }
                let mut open: Vec<_> =
                    open.into_values().filter(|call| !ledger.is_damaged(Side::Cli, call.since)).collect();
                open.sort_by_key(|call| call.since);
                for call in open {
                    tally.checks += 1;
                    tally
                        .report(side, call.place, format!("a call of {} never got its result", quoted(&call.name)))
                        .label("called here")
                        .related(&Place::of(entry), "the turn ended here");
                }
            }
            _ => {}
        }
    }
}

struct OpenCall {
    name: String,
    place: Place,
    since: u64,
}

impl ToolUnanswered {
    fn follow(&mut self, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        for id in message.retracted().iter().filter_map(|uuid| self.by_uuid.remove(&**uuid)).flatten() {
            self.open.remove(&id);
        }
        let needs_result =
            message.parent.is_none() && matches!(&message.body, Body::Assistant(assistant) if !assistant.aborted);
        for part in message.parts() {
            match part {
                Part::ToolUse(call) if needs_result && !call.is_server_side() => {
                    let (name, place) = (call.name.to_string(), Place::new(entry, call.id.span));
                    self.is_message_whole = false;
                    self.open.insert(call.id.to_string(), OpenCall { name, place, since: ledger.now });
                    self.by_uuid
                        .entry(message.uuid.as_deref().unwrap_or("").into())
                        .or_default()
                        .push(call.id.to_string());
                }
                Part::ToolResult(result) => tally.checks += u64::from(self.open.remove(&*result.id).is_some()),
                _ => {}
            }
        }
        if self.open.is_empty() && !self.by_uuid.is_empty() {
            *self = Self::default();
        }
    }
}
