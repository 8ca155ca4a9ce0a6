use super::choice::Choice;
use crate::capture::Remark;
use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct ModeShown(Choice);

impl Rule for ModeShown {
    const ABOUT: About = About {
        name: "mode-shown",
        level: Error,
        judges: &[Shows::Mode],
        broken_when: "After a `result`, the view's `permission_mode` is not the one that the CLI last confirmed. \
            Or it is one that the CLI has just refused.",
        but_not: "While a `set_permission_mode` waits for its answer. The person's choice, in a client that keeps it \
            for its next prompt or process.",
        why: "The user believes that tools will ask first when they won't, or the other way round.",
        fix: "Take `permissionMode` from each `system/init`, and from each status that has it. Show a mode that \
            you asked for only once the CLI has agreed.",
    };

    const IS_PER_PROCESS: bool = true;

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, _: &Ledger, _: &mut Tally) {
        match &message.body {
            Body::System(System::Init | System::ModeChanged) if side == Side::Cli => {
                self.0.confirm(message, "permissionMode", entry)
            }
            Body::System(System::Status(_)) => {
                message.string("permissionMode").iter().for_each(|mode| self.0.allow(mode))
            }
            _ => self.0.follow(["set_permission_mode", "mode"], side, message, entry),
        }
    }

    fn remark(&mut self, remark: &Remark, _: &Entry, _: &Ledger, _: &mut Tally) {
        self.0.remark(remark);
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        self.0.judge("permission_mode", moment.view.permission_mode.as_deref(), str::eq, moment, tally);
    }
}
