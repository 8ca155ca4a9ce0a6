use rustc_hash::FxHashSet;

use crate::check::rules::prelude::*;
use crate::check::view::{Block, BlockKind, TurnOutcome};

#[derive(Clone, Default)]
pub struct NothingInvented {
    /// Ids of calls that some line has named, though no `assistant` line has made them.
    named: FxHashSet<String>,
}

impl Rule for NothingInvented {
    const ABOUT: About = About {
        name: "nothing-invented",
        level: Error,
        judges: &[Shows::Prompts, Shows::Text, Shows::Thinking, Shows::Tools],
        broken_when: "The view has a tool call that was never made, has one call twice, or has a prompt, text or \
            thinking that nobody sent in this session.",
        but_not: "Notes. An error or a local command's output, shown as text. A prompt that a live client keeps to \
            itself. The person's answer to a question, as a prompt. A `system` line such as `memory_recall`, shown as a \
            call whose id is the line's `uuid`.",
        why: "The user sees work that never happened. A `tool_progress` heartbeat, for one, has a `tool_use_id` of its \
            own.",
        fix: "Make a tool block only for a `tool_use`, and let other lines update it. Show your own words as a `note`.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, _: &Entry, ledger: &Ledger, _: &mut Tally) {
        let mut name = |id: &str| {
            if !ledger.has_called(id) {
                self.named.insert(id.into());
            }
        };
        match &message.body {
            _ if side != Side::Cli => {}
            Body::Stream(event) => match &event.body {
                EventBody::BlockStart { part: Some(Part::ToolUse(call)), .. } => name(&call.id),
                EventBody::BlockStart { part: Some(Part::ToolResult(result)), .. } => name(&result.id),
                _ => {}
            },
            Body::Request(request) => request.fields.string_at("tool_use_id").iter().for_each(|id| name(id)),
            Body::System(System::Other) if !ledger.is_brief => message.uuid.iter().for_each(|uuid| name(uuid)),
            Body::Other => {}
            _ => {
                message.parent().into_iter().for_each(&mut name);
                for part in message.parts() {
                    if let Part::ToolUse(call) = part {
                        self.named.remove(&*call.id);
                    }
                }
            }
        }
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        tally.checks += moment.alignment.newly_expected.len() as u64;
        let is_said =
            |block: &&Block| matches!(block.kind, BlockKind::Prompt | BlockKind::Text) && !block.text.is_empty();
        if let Some(block) = moment.view.blocks.iter().filter(|_| moment.has_switched).find(is_said) {
            let finding = tally.report(Blame::Client, moment.place.clone(), "a new session shows the last one's text");
            finding.label(format!("after {}, the view has {}", moment.after, quoted(&block.text)));
            return;
        }
        let has_failed = moment.ledger.outcomes.allowed.contains(&TurnOutcome::Error);
        for &Surplus { block, text, is_repeat } in &moment.alignment.surplus {
            let message = match block.kind {
                BlockKind::Tool if is_repeat => "a tool call is shown twice",
                BlockKind::Tool if moment.ledger.has_called(text) || self.named.contains(text) => continue,
                BlockKind::Tool => "the view has a tool call that was never made",
                BlockKind::Prompt => "the view has a prompt that was never sent",
                // With no stream events, only a count tells of thinking that a failure then cut off.
                BlockKind::Thinking if block.text.is_empty() && block.tokens > 0 && has_failed => continue,
                BlockKind::Thinking => "the view has thinking that the model never sent",
                _ => "the view has text that the model never sent",
            };
            if tally.is_news((message, text)) {
                let shown = if text.is_empty() { "one with no text".into() } else { quoted(text) };
                let label = format!("after {}, the view has {shown}", moment.after);
                tally.report(Blame::Client, moment.place.clone(), message).label(label).lasting();
            }
        }
    }
}
