use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct InterruptIgnored {
    has_begun: bool,
    /// When the turn that the last interrupt was sent into had opened.
    target: Option<u64>,
    message: String,
    acknowledged: Option<Place>,
    went_on: Option<Place>,
}

impl Rule for InterruptIgnored {
    const ABOUT: About = About {
        name: "interrupt-ignored",
        level: Warning,
        judges: &[],
        broken_when: "An interrupt was acknowledged, yet the turn began another model message and ended cleanly.",
        but_not: "Turns that were queued behind the interrupted one, and prompts that the response lists as \
            `still_queued`.",
        why: "The user pressed stop, and the work went on.",
        fix: "Keep showing the turn as running until its `result`, and offer to end the process.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let id = match &message.body {
            Body::Request(request) if side == Side::Client && &*request.subtype == "interrupt" => {
                return self.target = ledger.turn.as_ref().map(|turn| turn.since);
            }
            _ if side != Side::Cli || message.parent.is_some() => None,
            Body::Stream(event) => {
                if let EventBody::MessageStart { id } = &event.body {
                    id.as_ref()
                } else {
                    None
                }
            }
            Body::Assistant(assistant) if !assistant.is_synthetic() => assistant.id.as_ref(),
            Body::System(System::Init) if !self.has_begun => return self.has_begun = true,
            Body::System(System::Init) => return *self = Self { has_begun: true, ..Self::default() },
            Body::Response(response) if response.succeeded => {
                let survivors = response.payload.and_then(|payload| payload.get("still_queued"));
                let is_for_this_turn =
                    self.target.is_some() && self.target == ledger.turn.as_ref().map(|turn| turn.since);
                let should_stop =
                    self.has_begun || (is_for_this_turn && survivors.is_none_or(|it| it.items().is_empty()));
                if should_stop && ledger.answered.as_ref().is_some_and(|request| request.subtype == "interrupt") {
                    self.acknowledged.get_or_insert_with(|| Place::of(entry));
                }
                None
            }
            Body::Result(result) => {
                let Self { acknowledged: Some(acknowledged), went_on, .. } = std::mem::take(self) else { return };
                tally.checks += 1;
                if let Some(place) = went_on.filter(|_| result.is_clean()) {
                    tally
                        .report(side, place, "the turn went on after an interrupt")
                        .label("a new message")
                        .related(&acknowledged, "the interrupt was acknowledged here");
                }
                None
            }
            _ => None,
        };
        if let Some(id) = id.filter(|id| ***id != self.message) {
            self.message = id.to_string();
            if self.acknowledged.is_some() {
                self.went_on.get_or_insert_with(|| Place::of(entry));
            }
        }
    }
}
