use crate::check::rules::prelude::*;
use crate::check::view::{State, TurnOutcome};

#[derive(Clone, Default)]
pub struct StateShown {
    /// When the running turn opened, and its `init`.
    init: Option<(u64, Place)>,
    is_prompted: bool,
    /// Something has failed since then, which a client may show at once.
    has_error: bool,
}

impl Rule for StateShown {
    const ABOUT: About = About {
        name: "state-shown",
        level: Error,
        judges: &[Shows::State],
        broken_when: "The view's `state` is not a busy one between a turn's `system/init` and its `result`, is \
            `waiting-permission` with no request waiting, is `errored` after a success, or is still `starting` after a \
            turn.",
        but_not: "`streaming` for all three busy states. Once the client has closed stdin or sent a signal, or \
            after ten minutes of silence. An ACP agent need not look busy in a turn that no prompt started, or after Stop.",
        why: "The user takes half an answer for the whole, or has no Stop button while tools still run.",
        fix: "Be busy from each prompt or `system/init` until the `result`. The answer to an interrupt does not \
            end the turn, and a background task starts one with no prompt.",
    };

    const IS_PER_PROCESS: bool = true;

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        match &message.body {
            _ if side != Side::Cli => {}
            Body::System(System::Init) => {
                self.init = ledger.turn.as_ref().map(|turn| (turn.since, Place::of(entry)));
                self.is_prompted = ledger.turn.as_ref().is_some_and(|turn| turn.since < ledger.now);
                self.has_error = false;
            }
            Body::Assistant(_) => self.has_error |= message.get("error").is_some(),
            Body::Response(response) => self.has_error |= !response.succeeded,
            Body::Result(_) => (self.init, self.has_error) = (None, self.has_error || message.answers_no_prompt()),
            _ => {}
        }
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Moment { ledger, view, .. } = moment;
        let is_ending = ledger.eof.is_some() || ledger.signalled || ledger.exit.is_some() || moment.may_have_given_up;
        let is_excused = is_ending
            || ledger.is_own()
            || (moment.profile.waits_for_tasks && (!self.is_prompted || ledger.is_stopping()));
        let is_running = |(since, _): &&(u64, Place)| ledger.turn.as_ref().is_some_and(|turn| turn.since == *since);
        let init = self.init.as_ref().filter(is_running).filter(|_| !is_excused).map(|(_, place)| place);
        let has_succeeded =
            moment.is_after_result && moment.is_idle && ledger.outcomes.allowed == [TurnOutcome::Success];
        tally.checks += u64::from(init.is_some() || moment.is_after_result);
        let (message, wanted) = match view.state {
            State::Errored if self.has_error => return,
            // A question may take the place of the spinner.
            State::Ready if moment.screen.is_some() && ledger.awaits_client() => return,
            State::Starting | State::Ready | State::Errored if init.is_some() => {
                ("the view is not busy during a turn", "a busy state")
            }
            // A request that is still listed is `turn-closed`'s to report.
            State::WaitingPermission if moment.profile.shows(Shows::Permissions) && !view.permissions.is_empty() => {
                return;
            }
            State::WaitingPermission if init.is_some() && !ledger.awaits_client() => {
                ("the view waits for a permission, though none is asked", "another busy state")
            }
            State::Errored if has_succeeded => {
                ("the view is `errored` after a turn that succeeded", "the state `ready`")
            }
            State::Starting if moment.is_after_result => {
                ("the view is still `starting` after a turn", "the state `ready` or `errored`")
            }
            _ => return,
        };
        let both = [wanted.into(), format!("the state {}", serde_json::json!(view.state))];
        moment.report_at(tally, init.unwrap_or(moment.place), message, both, false);
    }
}
