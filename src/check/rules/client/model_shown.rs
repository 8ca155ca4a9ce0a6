use super::choice::Choice;
use crate::capture::Remark;
use crate::check::rules::align::letters::Letters;
use crate::check::rules::prelude::*;
use crate::protocol::models;

#[derive(Clone, Default)]
pub struct ModelShown {
    choice: Choice,
    /// The model on the last line of a subagent's.
    subagents: Option<(String, Place)>,
}

impl Rule for ModelShown {
    const ABOUT: About = About {
        name: "model-shown",
        level: Error,
        judges: &[Shows::Model],
        broken_when: "After a `result`, the view's `model` is not the one that the CLI last confirmed. Or it is \
            one that the CLI has just refused, or a subagent's.",
        but_not: "An alias or a short name of the same model. The model that answered, after a fallback. After a \
            local command, which may have changed it.",
        why: "The user pays for, or trusts, another model than the one on the screen.",
        fix: "Take `model` from each `system/init`, and never from a subagent's line or a `<synthetic>` one.",
    };

    const IS_PER_PROCESS: bool = true;

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, _: &mut Tally) {
        match &message.body {
            Body::System(System::Init) if side == Side::Cli => self.choice.confirm(message, "model", entry),
            Body::System(System::Fallback) => self.choice.allow(&message.string("fallback_model").unwrap_or_default()),
            Body::Assistant(assistant) if message.parent.is_none() && !assistant.is_synthetic() => {
                assistant.model.iter().for_each(|model| self.choice.allow(model));
            }
            Body::Assistant(assistant) if message.parent.is_some() && !ledger.is_brief => {
                self.subagents =
                    assistant.model.as_ref().map(|model| (model.to_string(), Place::new(entry, model.span)));
            }
            Body::Result(_) if message.get("local_command").is_some() => *self = Self::default(),
            _ => self.choice.follow(["set_model", "model"], side, message, entry),
        }
    }

    fn remark(&mut self, remark: &Remark, _: &Entry, _: &Ledger, _: &mut Tally) {
        self.choice.remark(remark);
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let names = |shown: &str, model: &str| {
            shown == model
                || shown == "default"
                || (shown.len() > 3 && !shown.eq_ignore_ascii_case("claude") && Letters::new(model).holds(shown))
                || models::fits(shown, model)
        };
        self.choice.judge("model", moment.view.model.as_deref(), names, moment, tally);
        if let Some(((model, place), shown)) = self.subagents.as_ref().zip(moment.view.model.as_deref())
            && !moment.is_after_result
            && !tally.passes(shown != model || self.choice.may_be(shown, names))
        {
            let both = ["the main agent's `model`".into(), quoted(shown)];
            moment.report_at(tally, place, "a subagent's model is shown as the session's", both, false);
        }
    }
}
