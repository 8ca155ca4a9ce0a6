use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct SessionIdKept {
    /// The id on the turn's `init`.
    announced: Option<(String, Place)>,
    /// The same, once the turn's `result` has confirmed it.
    expected: Option<(String, Place)>,
}

impl Rule for SessionIdKept {
    const ABOUT: About = About {
        name: "session-id-kept",
        level: Error,
        judges: &[Shows::Session],
        broken_when: "After a turn, the view's `session_id` is not the one on its `system/init` and its `result`.",
        but_not: "No id at all, once the process has ended.",
        why: "Hook lines can carry another id, and `/clear` starts a new one. With the wrong id, `--resume` fails or \
            opens the wrong conversation.",
        fix: "Take the id from each `system/init`, and from no hook line.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, _: &Ledger, _: &mut Tally) {
        let id = message.session_id.as_ref();
        match &message.body {
            _ if side != Side::Cli => {}
            Body::System(System::Init) => {
                self.announced = id.filter(|id| !id.is_empty()).map(|id| (id.to_string(), Place::new(entry, id.span)));
            }
            Body::Result(_) => {
                self.expected = self.announced.take().filter(|(announced, _)| id.is_some_and(|id| **id == **announced));
            }
            Body::Reset => *self = Self::default(),
            _ => {}
        }
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Moment { ledger, view, .. } = moment;
        let shown = view.session_id.as_deref().filter(|id| !id.is_empty());
        let is_kept_after_exit =
            ledger.exit.is_some() && ledger.result_at > 0 && ledger.turn.is_none() && shown.is_some();
        let is_due = moment.is_after_result || is_kept_after_exit;
        let Some((id, place)) = self.expected.as_ref().filter(|_| is_due) else { return };
        if !tally.passes(shown == Some(id)) {
            let message =
                if shown.is_some() { "the view has the wrong session id" } else { "the view has no session id" };
            let finding = tally.report(Blame::Client, place.clone(), message);
            finding.label("the session's id").related(moment.place, key_label("session_id", id, &shown));
            self.expected = None;
        }
    }
}
