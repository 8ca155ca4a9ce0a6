use rustc_hash::FxHashSet;

use crate::check::rules::ledger::ExpectedCall;
use crate::check::rules::prelude::*;
use crate::protocol::{Raw, Span, ToolUse};

/// A shorter result, such as `Done`, may be the client's own word.
const TELLING: usize = 5;

#[derive(Clone, Default)]
pub struct CallShown {
    /// The JSON list of the session's tools.
    tools: String,
    /// When something last happened for which a client may close the calls that were open.
    running_since: u64,
}

impl Rule for CallShown {
    const ABOUT: About = About {
        name: "call-shown",
        level: Error,
        judges: &[Shows::Tools],
        broken_when: "A tool block has a `result` before the tool has run, has the result of another call, or is \
            shown under another tool's name, or with the file or the command of the call beside it.",
        but_not: "A result of your own for a call that was denied, cancelled or cut off.",
        why: "The user believes that something was done which was not.",
        fix: "Leave `result` out until the `tool_result` with the call's id comes, and take the name from the call \
            itself.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, _: &Entry, ledger: &Ledger, _: &mut Tally) {
        let may_end_calls = match &message.body {
            Body::Stream(_) | Body::Assistant(_) | Body::User(_) | Body::Request(_) => return,
            Body::System(System::Init) => {
                self.tools = message.get("tools").filter(|_| !ledger.is_brief).map_or("", |tools| tools.json).into();
                true
            }
            Body::Response(response) if side == Side::Client => {
                response.payload.and_then(|it| it.string_at("behavior")).as_deref() != Some("allow")
            }
            Body::System(System::Other) => message.string("subtype").as_deref() == Some("permission_denied"),
            body => matches!(
                body,
                Body::Cancel(_) | Body::Result(_) | Body::System(System::ApiRetry | System::TaskEnded { .. })
            ),
        };
        if may_end_calls {
            self.running_since = ledger.now;
        }
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let is_running = !moment.ledger.is_stopping() && moment.ledger.exit.is_none() && !moment.may_have_given_up;
        let calls = || {
            moment
                .alignment
                .found
                .iter()
                .filter(|it| !it.expected.is_vague)
                .filter_map(|it| Some((it, it.expected.call.as_ref()?)))
        };
        let names: FxHashSet<&str> = calls().map(|(_, call)| &*call.name).collect();
        let results: FxHashSet<&str> = calls().filter_map(|(_, call)| text_of(call)).collect();
        for ((first, a), (second, b)) in calls().zip(calls().skip(1)) {
            for (Found { expected, block, .. }, own, other) in [(first, a, b), (second, b, a)] {
                let is_named = |subject: &String| block.text.contains(subject);
                if block.text != own.name
                    && let Some(other) = subject_of(other).filter(is_named)
                    && own.input.as_ref().is_some_and(|input| !input.contains(&other))
                    && let Some(own) = subject_of(own).filter(|own| !is_named(own) && !own.contains(&other))
                {
                    let both = [format!("a title about {}", quoted(&own)), quoted(&block.text)];
                    moment.report_at(tally, &expected.place, "a call is shown with another call's title", both, true);
                }
            }
        }
        for (Found { expected, block, .. }, call) in calls() {
            tally.checks += u64::from(expected.is_new);
            let is_open = call.result.is_none() && is_running && expected.when.start().0 > self.running_since;
            if let Some(result) = block.result.as_ref().filter(|_| is_open) {
                let both = ["no `result` on this call yet".into(), quoted(result)];
                moment.report_at(
                    tally,
                    &expected.place,
                    "a tool's result is shown before the tool has run",
                    both,
                    true,
                );
            }
            let is_other_tool = |title: &&str| {
                // A client may shorten a name, as `NotebookEdit` to `Edit`.
                let is_own = call.name.contains(*title)
                    || call.is_server_side
                    || [*title, &*call.name].into_iter().all(ToolUse::is_subagent);
                !is_own
                    && (names.contains(*title) || self.tools.split('"').skip(1).step_by(2).any(|tool| tool == *title))
            };
            // In `Read(list.txt)` or `Read: list.txt`, the name is what comes first.
            let title = block.text.split(['(', ':']).next().unwrap_or_default();
            let title = title.trim_matches(|c: char| !c.is_alphanumeric());
            if let Some(title) = [title, &*block.name].into_iter().find(is_other_tool) {
                let both = [quoted(&call.name), quoted(title)];
                moment.report_at(tally, &expected.place, "a tool call is shown under another tool's name", both, true);
            }
            let Some(shown) = block.result.as_deref().map(str::trim).filter(|it| it.len() >= TELLING) else { continue };
            if let Some(own) = text_of(call).filter(|own| !own.contains(shown) && !shown.contains(own))
                && results.contains(shown)
            {
                let both = from_difference([own, shown]);
                moment.report_at(tally, &expected.place, "a call is shown with another call's result", both, true);
            }
        }
    }
}

/// The name of the file that a call is about, or its command.
fn subject_of(call: &ExpectedCall) -> Option<String> {
    let input = Raw { json: call.input.as_deref()?, span: Span::default() };
    let file = input.string_at("file_path").and_then(|path| Some(path.rsplit(['/', '\\']).next()?.to_owned()));
    file.or_else(|| Some(input.string_at("command")?.to_string())).filter(|subject| subject.len() >= TELLING)
}

fn text_of(call: &ExpectedCall) -> Option<&str> {
    Some(call.result.as_ref()?.text.as_ref()?.trim())
}
