use serde_json::Value;

use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct StructuredOutputShown {
    /// The last `result` and its value, which is null if it has none.
    expected: Option<(Place, Value)>,
}

impl Rule for StructuredOutputShown {
    const ABOUT: About = About {
        name: "structured-output-shown",
        level: Error,
        judges: &[Shows::StructuredOutput],
        broken_when: "After a `result`, the view's `structured_output` is not that result's.",
        but_not: "An earlier value that stays after a slash command, or after a turn that no prompt started.",
        why: "With `--json-schema`, this value is the answer, and the turn may have no text at all.",
        fix: "At each `result`, take its `structured_output`, or null if it has none.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, _: &Ledger, _: &mut Tally) {
        let (Side::Cli, Body::Result(_)) = (side, &message.body) else { return };
        self.expected = match message.get("structured_output") {
            Some(value) => serde_json::from_str(value.json).ok().map(|json| (Place::new(entry, value.span), json)),
            None if message.answers_no_prompt() || message.get("local_command").is_some() => None,
            None => Some((Place::of(entry), Value::Null)),
        };
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Some((place, value)) = self.expected.as_ref().filter(|_| moment.is_after_result) else { return };
        let shown = &moment.view.structured_output;
        // With prompts queued, the client may have gone on to the next turn.
        if (shown.is_null() && (value.is_null() || !moment.is_idle)) || tally.passes(is_same(value, shown)) {
            return;
        }
        let message = match (value, shown) {
            (_, Value::Null) => "structured output is missing from the view",
            (Value::Null, _) => "the view has structured output, though the last `result` has none",
            _ => "the view's structured output is not the one that was sent",
        };
        tally.report(Blame::Client, place.clone(), message).label(key_label("structured_output", value, shown));
        self.expected = None;
    }
}

/// Many languages read every number as a float, and so write `1.0` back as `1`.
pub(super) fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => a == b,
    }
}
