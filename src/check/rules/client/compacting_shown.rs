use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct CompactingShown {
    is_wrong: bool,
}

impl Rule for CompactingShown {
    const ABOUT: About = About {
        name: "compacting-shown",
        level: Error,
        judges: &[Shows::Compacting],
        broken_when: "The compacting flag is off after the status `compacting` or the command `/compact`, or on when \
            nothing turned it on.",
        but_not: "Between `/compact` and the CLI's status, in a client that lacks `early-compacting`, or if the command \
            was typed during a turn.",
        why: "Compacting can take minutes, and a client that doesn't say so looks hung.",
        fix: "Turn it on for the status `compacting` and for the whole word `/compact` at the start of a prompt. \
            Other statuses, such as `requesting`, change nothing, and nor does a null one that only carries \
            `permissionMode`. If you mean to wait for the status, list `early-compacting` under `lacks`.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let was_wrong = std::mem::take(&mut self.is_wrong);
        let (is_on, cause) = (moment.view.compacting, &moment.flag.cause);
        match moment.flag.expected {
            Some(true) => self.is_wrong = !tally.passes(is_on),
            Some(false) if cause.is_none() => self.is_wrong = is_on,
            _ => {}
        }
        if self.is_wrong && !was_wrong {
            let message = match (is_on, moment.flag.is_mode_change) {
                (true, _) => "compacting is on, though nothing turned it on",
                (false, true) => "a change of permission mode turned compacting off",
                (false, false) => "compacting is not shown",
            };
            let finding = tally.report(Blame::Client, moment.place.clone(), message);
            finding.label(format!(
                "after {}, the view has `compacting: {is_on}`, and should have `{}`",
                moment.after, !is_on
            ));
            if let Some(cause) = cause.as_ref().filter(|cause| cause.line != moment.place.line) {
                finding.related(cause, "turned on here");
            }
        }
    }
}
