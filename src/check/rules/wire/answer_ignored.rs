use crate::check::rules::prelude::*;
use crate::protocol::answers::Asked;
use crate::protocol::wording;

#[derive(Default)]
pub struct AnswerIgnored {
    /// The latest answer to a hook and to a permission. Each is held until the CLI has had time to reject it.
    hook: Option<HeldAnswer>,
    permission: Option<HeldAnswer>,
}

struct HeldAnswer {
    place: Place,
    request: Place,
    fault: Option<String>,
}

impl Rule for AnswerIgnored {
    const ABOUT: About = About {
        name: "answer-ignored",
        level: Error,
        judges: &[],
        broken_when: "The client's answer to a question, a hook, an MCP message or an elicitation has a shape that \
            the CLI can't use, or it answers a dialog of a kind that it did not declare.",
        but_not: "An answer with the subtype `error`. Questions that are skipped with an empty `answers`.",
        why: "The CLI goes on as if nothing had been said: the model hears that the user did not answer, a tool \
            runs that a hook meant to stop, or an MCP server never connects.",
        fix: "Key `answers` by each question's text. Leave a hook's unused fields out, and do not send them as null. \
            Put a whole JSON-RPC response, with the request's `id`, under `mcp_response`.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, tally: &mut Tally) {
        if let Some(answer) = &self.hook
            && let Record::Line(line) = &entry.record
            && line.side == Side::Stderr
            && wording::tells_of_failed_hook(line.bytes)
            && (answer.fault.is_some() || wording::rejects_hook_answer(line.bytes))
        {
            reject(self.hook.take(), "the CLI rejected the hook's answer", entry, tally);
        }
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match (&message.body, &ledger.answered) {
            (Body::Response(response), Some(request)) if side == Side::Client && response.succeeded => {
                let is_known = request.asked != Asked::ForeignDialog || ledger.setup.is_initialized;
                let fault = ledger.unusable_answer.as_ref().filter(|_| is_known);
                let place = Place::new(entry, fault.and_then(|fault| fault.span).unwrap_or(response.id.span));
                let answer =
                    HeldAnswer { place, request: request.place.clone(), fault: fault.map(|it| it.why.clone()) };
                tally.checks += 1;
                let settled = match &*request.subtype {
                    "hook_callback" => self.hook.replace(answer),
                    "can_use_tool" => self.permission.replace(answer),
                    _ => Some(answer),
                };
                settle(settled, tally);
            }
            (Body::User(user), _) if self.permission.is_some() && side == Side::Cli => {
                let is_rejection = |part: &Part| matches!(part, Part::ToolResult(it) if it.is_error && wording::rejects_updated_input(&it.text()));
                if user.parts.iter().any(is_rejection) {
                    reject(self.permission.take(), "the tool rejected the answer's `updatedInput`", entry, tally);
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, _: &Ledger, tally: &mut Tally) {
        settle(self.hook.take(), tally);
        settle(self.permission.take(), tally);
    }
}

fn settle(answer: Option<HeldAnswer>, tally: &mut Tally) {
    if let Some(HeldAnswer { place, request, fault: Some(fault) }) = answer {
        tally.report(Blame::Client, place, fault).label("the CLI can't use this").related(&request, "asked here");
    }
}

fn reject(answer: Option<HeldAnswer>, otherwise: &str, entry: &Entry, tally: &mut Tally) {
    let Some(HeldAnswer { place, fault, .. }) = answer else { return };
    tally
        .report(Blame::Client, place, fault.unwrap_or_else(|| otherwise.into()))
        .label("the answer")
        .related(&Place::of(entry), "the CLI rejects it here");
}
