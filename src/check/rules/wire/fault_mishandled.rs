use crate::capture::{Lapse, Remark};
use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct FaultMishandled;

impl Rule for FaultMishandled {
    const ABOUT: About = About {
        name: "fault-mishandled",
        level: Error,
        judges: &[],
        broken_when: "Under `conform test`, after a scenario's fault, the client neither goes on nor tells the person \
            why not.",
        but_not: "A client that starts the CLI again, or shows a new `note`, an `error` or the state `errored`. After \
            Stop it has 35 seconds to give up a turn.",
        why: "The person waits for an answer that will never come, or talks to a model that has forgotten it all.",
        fix: "When the CLI ends, say so with its reason, and resume the session for the next prompt. When Stop has no \
            effect, end the turn yourself. Show a `result`'s text if the turn had no other.",
    };

    fn remark(&mut self, remark: &Remark, entry: &Entry, _: &Ledger, tally: &mut Tally) {
        tally.checks += u64::from(matches!(remark, Remark::Fault(_)));
        let Remark::Lapse(lapse) = remark else { return };
        let message = match lapse {
            Lapse::LeftRunning => return,
            Lapse::BusyAfterStop => "the CLI sent no `result`, and the view stayed busy even after Stop",
            Lapse::BusyWhenIdle => {
                "the CLI said that it is idle, as the client had asked it to, and the view stayed busy"
            }
            Lapse::PromptDropped => "the next prompt reached no CLI, and the person was not told",
            Lapse::ReasonHidden => "the CLI refused to resume, and the person was not told its reason",
            Lapse::SessionDropped => "the conversation went on in a new session, and the person was not told",
            Lapse::AnswerHidden => "an answer that came only in the `result` is not shown",
        };
        tally.report(Blame::Client, Place::of(entry), message).label("conform gave up waiting here");
    }
}
