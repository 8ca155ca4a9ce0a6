use super::choice::Choice;
use crate::check::rules::align::letters::Letters;
use crate::check::rules::prelude::*;
use crate::protocol::models;

#[derive(Clone, Default)]
pub struct ModelShown(Choice);

impl Rule for ModelShown {
    const ABOUT: About = About {
        name: "model-shown",
        level: Error,
        judges: &[Shows::Model],
        broken_when: "After a `result`, the view's `model` is not the one that the CLI last confirmed. Or it is \
            one that the CLI has just refused.",
        but_not: "An alias or a short name of the same model. The model that answered, after a fallback. After a \
            local command, which may have changed it.",
        why: "The user pays for, or trusts, another model than the one on the screen.",
        fix: "Take `model` from each `system/init`, and never from a subagent's line or a `<synthetic>` one.",
    };

    const IS_PER_PROCESS: bool = true;

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, _: &Ledger, _: &mut Tally) {
        match &message.body {
            Body::System(System::Init) if side == Side::Cli => self.0.confirm(message, "model", entry),
            Body::System(System::Fallback) => self.0.allow(&message.string("fallback_model").unwrap_or_default()),
            Body::Assistant(assistant) if message.parent.is_none() && !assistant.is_synthetic() => {
                assistant.model.iter().for_each(|model| self.0.allow(model));
            }
            Body::Result(_) if message.get("local_command").is_some() => *self = Self::default(),
            _ => self.0.follow(["set_model", "model"], side, message, entry),
        }
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let names = |shown: &str, model: &str| {
            shown == model
                || shown == "default"
                || (shown.len() > 3 && !shown.eq_ignore_ascii_case("claude") && Letters::new(model).holds(shown))
                || models::fits(shown, model)
        };
        self.0.judge("model", moment.view.model.as_deref(), names, moment, tally);
    }
}
