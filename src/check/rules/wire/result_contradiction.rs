use crate::check::rules::prelude::*;

#[derive(Default)]
pub struct ResultContradiction;

impl Rule for ResultContradiction {
    const ABOUT: About = About {
        name: "result-contradiction",
        level: Warning,
        judges: &[],
        broken_when: "A `result` has an error subtype and `is_error: false`.",
        but_not: "`success` with `is_error: true`, which is how an API failure is reported.",
        why: "A client that reads only one of the two takes a failure for a success.",
        fix: "Take the turn for failed if either field says so.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, _: &Ledger, tally: &mut Tally) {
        if let Body::Result(result) = &message.body
            && result.has_error_subtype()
            && let Some(subtype) = &result.subtype
            && !tally.passes(result.is_error != Some(false))
        {
            let span = message.get("is_error").map_or(subtype.span, |value| value.span);
            tally
                .report(
                    side,
                    Place::new(entry, span),
                    format!("a result of subtype {} says that it is no error", quoted(subtype)),
                )
                .label("this should be `true`");
        }
    }
}
