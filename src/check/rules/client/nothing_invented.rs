use rustc_hash::FxHashSet;

use crate::capture::Form;
use crate::check::rules::prelude::*;
use crate::check::view::BlockKind;

#[derive(Clone, Default)]
pub struct NothingInvented {
    /// Ids of calls that some line has named, though no `assistant` line has made them.
    named: FxHashSet<String>,
    /// The blocks of the last view that were reported, which later views may repeat.
    reported: Vec<String>,
}

impl Rule for NothingInvented {
    const ABOUT: About = About {
        name: "nothing-invented",
        level: Error,
        judges: &[Shows::Text, Shows::Thinking, Shows::Tools],
        broken_when: "The view has a tool call that was never made, has one call twice, or has text or thinking that \
            no line held.",
        but_not: "Notes and prompts.",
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
        let Moment { profile, ledger, .. } = moment;
        let judges_calls = profile.shows(Shows::Tools);
        let Some(surplus) = moment.surplus.filter(|_| ledger.form != Form::SessionFile) else { return };
        tally.checks += moment.newly_expected.len() as u64;
        let before = std::mem::take(&mut self.reported);
        for Surplus { block, is_repeat } in surplus {
            let (message, shown) = match block.kind {
                BlockKind::Tool if !judges_calls => continue,
                BlockKind::Tool if *is_repeat => ("a tool call is shown twice", &block.id),
                BlockKind::Tool if ledger.has_called(&block.id) || self.named.contains(&block.id) => continue,
                BlockKind::Tool => ("the view has a tool call that was never made", &block.id),
                BlockKind::Text if profile.shows(Shows::Text) => ("the view has text that no line held", &block.text),
                BlockKind::Thinking if profile.shows(Shows::Thinking) => {
                    ("the view has thinking that no line held", &block.text)
                }
                _ => continue,
            };
            if !before.contains(shown) {
                let label = format!("after {}, the view has {}", moment.after, quoted(shown));
                tally.report(Blame::Client, moment.place.clone(), message).label(label).lasting();
            }
            self.reported.push(shown.clone());
        }
    }
}
