use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct CompactingCleared {
    is_stuck: bool,
}

impl Rule for CompactingCleared {
    const ABOUT: About = About {
        name: "compacting-cleared",
        level: Error,
        judges: &[Shows::Compacting],
        broken_when: "The compacting flag is still on after a `compact_boundary`, a status that is null or missing, \
            any way in which a turn ends, a new or switched session, or a reload.",
        but_not: "After a null status that only carries `permissionMode`. After ten minutes of silence, in a \
            client that lacks `silence-timeout`.",
        why: "Nothing else will turn it off, so the user sees \"Compacting context…\" for ever.",
        fix: "Clear the flag in the one place where turns end, also when the process dies, and never save it.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let was_stuck = std::mem::take(&mut self.is_stuck);
        let Some(cause) = moment.flag.cause.as_ref().filter(|_| moment.flag.expected == Some(false)) else { return };
        self.is_stuck = !tally.passes(!moment.view.compacting);
        if self.is_stuck && !was_stuck {
            tally
                .report(Blame::Client, moment.place.clone(), format!("compacting is still on after {}", moment.cause()))
                .label(format!("after {}, the view has `compacting: true`, and should have `false`", moment.after))
                .related(cause, "turned on here");
        }
    }
}
