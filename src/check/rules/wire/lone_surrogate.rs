use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct LoneSurrogate;

impl Rule for LoneSurrogate {
    const ABOUT: About = About {
        name: "lone-surrogate",
        level: Warning,
        judges: &[],
        broken_when: "A string holds half of a UTF-16 surrogate pair.",
        but_not: "",
        why: "Strict JSON parsers refuse the whole line.",
        fix: "Turn each lone half into U+FFFD before parsing, and never cut a string inside a pair.",
    };

    const READS_EACH_DELTA: bool = true;

    #[inline]
    fn message(&mut self, side: Side, _: &Message, entry: &Entry, _: &Ledger, tally: &mut Tally) {
        tally.checks += 1;
        if let Some(span) = entry.lone_surrogate {
            tally
                .report(side, Place::new(entry, span), "a string holds half of a surrogate pair")
                .label("this half is alone");
        }
    }
}
