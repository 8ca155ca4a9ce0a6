use rustc_hash::FxHashSet;

use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ToolIdReused {
    reported: FxHashSet<String>,
}

impl Rule for ToolIdReused {
    const ABOUT: About = About {
        name: "tool-id-reused",
        level: Error,
        judges: &[],
        broken_when: "Two tool calls, or two tool results, of one session share an id.",
        but_not: "The copy of a call in the stream events. Replayed lines, and lines that supersede others.",
        why: "A client puts a result under the wrong call, and the API refuses the conversation.",
        fix: "Keep the first and show the second apart. A new session is the only way on.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let parts = if side == Side::Cli { message.parts() } else { &[] };
        tally.checks +=
            parts.iter().filter(|part| matches!(part, Part::ToolUse(_) | Part::ToolResult(_))).count() as u64;
        for (at, first) in &ledger.reused_ids {
            let (what, id) = match &parts[*at] {
                Part::ToolUse(call) => ("calls", &call.id),
                Part::ToolResult(result) => ("results", &result.id),
                _ => continue,
            };
            if self.reported.insert(id.to_string()) {
                tally
                    .report(side, Place::new(entry, id.span), format!("two tool {what} share an id"))
                    .label("used again here")
                    .related(&Place::bare(entry.file, *first), "first used here");
            }
        }
    }
}
