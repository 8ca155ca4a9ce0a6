use crate::check::rules::prelude::*;
use crate::protocol::{Raw, release};

#[derive(Default)]
pub struct PermissionShape;

impl Rule for PermissionShape {
    const ABOUT: About = About {
        name: "permission-shape",
        level: Error,
        judges: &[],
        broken_when: "The answer to `can_use_tool` has a `behavior` that is neither `allow` nor `deny`, denies with \
            no `message`, has an `updatedInput` or `interrupt` of the wrong type, null too, or, before 2.1.207, \
            allows with no `updatedInput`.",
        but_not: "An answer with the subtype `error`.",
        why: "The CLI refuses the answer, and the tool call fails whatever the user chose.",
        fix: "Answer `{\"behavior\":\"allow\",\"updatedInput\":INPUT}` or \
            `{\"behavior\":\"deny\",\"message\":REASON}`.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let (Body::Response(response), Some(request)) = (&message.body, &ledger.answered) else { return };
        if side != Side::Client || request.subtype != "can_use_tool" || !response.succeeded {
            return;
        }
        tally.checks += 1;
        let field = |key| response.payload.and_then(|payload| payload.get(key));
        let needs_input = ledger.is_before(release::ALLOWS_WITHOUT_INPUT) == Some(true);
        let fault = match field("behavior").and_then(Raw::string).as_deref() {
            Some("allow") if needs_input && !field("updatedInput").is_some_and(Raw::is_object) => {
                "allows with no `updatedInput`, which this release needs"
            }
            Some("allow") if field("updatedInput").is_some_and(|input| !input.is_object()) => {
                "has an `updatedInput` that is not an object"
            }
            Some("deny") if field("interrupt").is_some_and(|flag| !matches!(flag.json, "true" | "false")) => {
                "has an `interrupt` that is not true or false"
            }
            Some("deny") if field("message").and_then(Raw::string).is_none() => "denies with no `message`",
            Some("allow" | "deny") => return,
            _ => "has a `behavior` that is neither `allow` nor `deny`",
        };
        let span = field("behavior").or(response.payload).map_or(response.id.span, |value| value.span);
        tally
            .report(side, Place::new(entry, span), format!("the permission answer {fault}"))
            .label("the answer")
            .related(&request.place, "asked here");
    }
}
