use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct SubagentNested;

impl Rule for SubagentNested {
    const ABOUT: About = About {
        name: "subagent-nested",
        level: Error,
        judges: &[Shows::Subagents],
        broken_when: "A subagent's output shows as the main agent's, or under another call.",
        but_not: "",
        why: "The user takes a subagent's words for the answer.",
        fix: "Put whatever has a `parent_tool_use_id` under the tool call with that id.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        tally.checks +=
            moment.alignment.newly_expected.iter().filter(|expected| expected.parent.is_some()).count() as u64;
        for mismatch in &moment.alignment.mismatches {
            match mismatch.kind {
                MismatchKind::Misplaced(None) => {
                    moment.report(tally, mismatch, "a subagent's output is shown as the main agent's")
                }
                MismatchKind::Misplaced(Some(_)) => {
                    moment.report(tally, mismatch, "output is shown under a call that it does not belong to")
                }
                _ => {}
            }
        }
    }
}
