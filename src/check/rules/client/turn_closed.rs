use crate::check::rules::prelude::*;
use crate::check::view::State;
use crate::protocol::TaskNews;

#[derive(Clone, Default)]
pub struct TurnClosed {
    is_open: bool,
    has_background_task: bool,
}

impl Rule for TurnClosed {
    const ABOUT: About = About {
        name: "turn-closed",
        level: Error,
        judges: &[Shows::State, Shows::Permissions, Shows::Screen],
        broken_when: "The view is still busy when the CLI is idle or gone, or still asks a permission that was \
            answered or cancelled.",
        but_not: "After a `result` with prompts queued. While a background subagent waits for a permission. An \
            ACP agent may keep its turn open while a background task runs.",
        why: "The user waits for a turn that is over, or answers a dialog that does nothing.",
        fix: "End the turn at `result`, and when the process ends. Close a dialog at its `control_cancel_request`. \
            Let no replayed or subagent's line open a turn.",
    };

    #[inline]
    fn message(&mut self, _: Side, message: &Message, _: &Entry, _: &Ledger, _: &mut Tally) {
        if let Some(TaskNews::Listed(tasks)) = message.task_news() {
            self.has_background_task = !tasks.is_empty();
        }
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Moment { view, ledger, profile, .. } = moment;
        if let Some(screen) = moment.screen.filter(|screen| screen.has_asked)
            && !tally.passes(screen.stale_question.is_none())
            && tally.is_news("question")
        {
            let message = "the screen still asks for a permission that is settled";
            let finding = tally.report(Blame::Client, moment.place.clone(), message);
            finding.label("after this line no request waits");
            moment.mark(finding, screen.stale_question.clone().unwrap_or_default(), "still asked");
        }
        let asking = if profile.shows(Shows::Permissions) { &view.permissions[..] } else { &[] };
        if !profile.shows(Shows::Permissions) && !profile.shows(Shows::State) {
            return;
        }
        let is_due = self.is_open || moment.is_idle || moment.is_live || ledger.withdrawn.is_some();
        let cancel = is_due.then(|| asking.iter().find_map(|id| ledger.cancelled.get(id))).flatten();
        // A live client may name a request by its call, so it is the number that tells.
        let has_too_many = ledger.client_spoke && asking.len() > ledger.cli_requests.len();
        if !moment.is_idle && cancel.is_none() && !has_too_many {
            self.is_open = false;
            return;
        }
        let may_ask = ledger.awaits_client() && ledger.exit.is_none() && ledger.turn.is_none();
        let may_wait = profile.waits_for_tasks && self.has_background_task && ledger.exit.is_none();
        let is_busy = moment.is_idle
            && profile.shows(Shows::State)
            && match view.state {
                State::Streaming | State::ToolRunning => !may_wait,
                State::WaitingPermission => !may_ask,
                _ => false,
            };
        let still_asks = cancel.is_some() || has_too_many || (!asking.is_empty() && !may_ask);
        let was_open = std::mem::replace(&mut self.is_open, !tally.passes(!is_busy && !still_asks));
        if !self.is_open || was_open {
            return;
        }
        let (fault, shown) = if has_too_many && cancel.is_none() && !ledger.cli_requests.is_empty() {
            let waiting = crate::text::counted(ledger.cli_requests.len(), "request");
            (
                "asks more permissions than wait",
                format!("has {} in `permissions`, for {waiting}", quoted(&asking.join(", "))),
            )
        } else if still_asks {
            ("still asks a permission", format!("has {} in `permissions`, and should not", quoted(&asking.join(", "))))
        } else {
            (
                "is still busy",
                format!("has the state {}, and should be `ready` or `errored`", serde_json::json!(view.state)),
            )
        };
        let finding =
            tally.report(Blame::Client, moment.place.clone(), format!("the view {fault} after {}", moment.cause()));
        finding.label(format!("after {}, the view {shown}", moment.after));
        if let Some(cancel) = cancel.filter(|cancel| cancel.line != moment.place.line) {
            finding.related(cancel, "cancelled here");
        }
    }
}
