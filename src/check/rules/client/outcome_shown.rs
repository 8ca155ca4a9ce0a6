use crate::capture::Remark;
use crate::check::rules::prelude::*;
use crate::check::view::TurnOutcome::{self, Error as Failed, Interrupted, Success};

#[derive(Clone, Default)]
pub struct OutcomeShown {
    /// The last `result`, and the outcomes that a client may show for it, the usual one first.
    expected: Option<(Place, &'static [TurnOutcome])>,
    /// A turn has ended, or may have, so its outcome may still be shown.
    has_had_result: bool,
}

impl Rule for OutcomeShown {
    const ABOUT: About = About {
        name: "outcome-shown",
        level: Error,
        judges: &[Shows::Outcome],
        broken_when: "After a `result`, the view's `outcome` is not how the turn ended. Or it is `success` \
            though the CLI died in its first turn.",
        but_not: "Where the wire leaves it open, as when an interrupt comes too late, a hook stops the turn, or a \
            slash command fails.",
        why: "An API failure has the subtype `success`, and a stop that the user asked for has `is_error: true`, so \
            either field alone misleads.",
        fix: "A `terminal_reason` that starts with `aborted` is an interrupt. Otherwise the turn failed if `is_error` \
            is true or the subtype starts with `error`.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        if let (Side::Cli, Body::Result(_)) = (side, &message.body) {
            self.has_had_result = true;
            self.expected = (!message.answers_no_prompt()).then(|| (Place::of(entry), ledger.outcomes.allowed));
        }
    }

    fn remark(&mut self, remark: &Remark, _: &Entry, _: &Ledger, _: &mut Tally) {
        self.has_had_result |= matches!(remark, Remark::Fault(name) if name == "lose");
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Moment { ledger, view, .. } = moment;
        let has_died = !self.has_had_result && ledger.exit.is_some() && ledger.turn.is_some() && !ledger.is_own();
        if has_died && !tally.passes(view.outcome != Some(Success)) {
            let both = ["the `outcome` `error`, or none".into(), "`success`".into()];
            moment.report_at(tally, moment.place, "a turn in which the CLI died is shown as a success", both, false);
        }
        let Some((place, outcomes)) = self.expected.as_ref().filter(|_| moment.is_after_result) else { return };
        let shown = moment.view.outcome;
        // With prompts queued, the client may have gone on to the next turn.
        if !tally.passes(shown.map_or(!moment.is_idle, |shown| outcomes.contains(&shown))) {
            let turn = match outcomes[0] {
                Success => "a turn that succeeded",
                Failed => "a turn that failed",
                Interrupted => "a turn that was interrupted",
            };
            let shown_as = match shown {
                Some(Success) => "is shown as a success",
                Some(Failed) => "is shown as an error",
                Some(Interrupted) => "is shown as interrupted",
                None => "has no outcome",
            };
            tally.report(Blame::Client, place.clone(), format!("{turn} {shown_as}")).label(key_label(
                "outcome",
                &outcomes[0],
                &shown,
            ));
            self.expected = None;
        }
    }
}
