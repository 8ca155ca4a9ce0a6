use rustc_hash::FxHashSet;

use crate::check::rules::prelude::*;
use crate::protocol::{fingerprint, release};

#[derive(Default)]
pub struct HollowSuccess {
    open_calls: FxHashSet<String>,
    has_hook: bool,
    has_reply: bool,
    /// The main thread's last word is the model's text, which the result should repeat.
    has_answer: bool,
    /// The turn's last `assistant` line reports an error of the API's.
    has_failed: bool,
    /// The CLI said why the model had no part in the turn, such as a hook that blocked the prompt.
    has_notice: bool,
    /// The process has had a prompt that needs no reply: a slash command, or one that starts no turn.
    has_other_prompts: bool,
    /// The process has had a task, behind which a result may be held back.
    has_tasks: bool,
    /// The marks of the model's last few texts in this process, the latest first.
    texts: [u64; 4],
}

/// Tells one text from another by its length and its end, however long it is.
fn mark(text: &str) -> u64 {
    let text = text.trim();
    fingerprint(&text[text.floor_char_boundary(text.len().saturating_sub(32))..]) ^ text.len() as u64
}

impl Rule for HollowSuccess {
    const ABOUT: About = About {
        name: "hollow-success",
        level: Error,
        judges: &[],
        broken_when: "A `result` says that the turn completed, but the model still wanted to use a tool, said nothing \
            at all, or last met an API error, or the result lacks the answer that came before it, holds an earlier one, \
            or lacks the structured output that was asked for.",
        but_not: "A turn that a hook or the structured output ended. Local commands. It is a warning where only the \
            result's text or the structured output is amiss, or the model said nothing.",
        why: "A client that trusts `success` reports unfinished work as done.",
        fix: "Look at the result's `stop_reason` and `structured_output` too, and ask again if they fall short. \
            Keep the text of the last `assistant` line.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::Stream(_) => {}
            Body::User(user) if side == Side::Client => {
                self.has_other_prompts |= !user.queries || user.texts().any(|text| text.trim_start().starts_with('/'));
            }
            _ if side != Side::Cli || message.parent.is_some() => {}
            Body::System(System::TaskStarted { .. }) => self.has_tasks = true,
            Body::System(System::Hook) => self.has_hook = true,
            Body::System(System::Other) => self.has_notice |= message.get("content").is_some(),
            Body::Request(request) => self.has_hook |= &*request.subtype == "hook_callback",
            Body::Assistant(_) | Body::User(_) => self.follow(message, ledger),
            Body::System(System::Init) => self.has_answer = false,
            Body::Result(result) => {
                let turn = std::mem::take(self);
                (self.has_other_prompts, self.has_tasks, self.texts) =
                    (turn.has_other_prompts, turn.has_tasks, turn.texts);
                let is_sound = |turn: &Turn| !turn.is_interrupted && !ledger.is_damaged(side, turn.since);
                if !result.is_clean() || !ledger.ended.as_ref().is_some_and(is_sound) || ledger.is_lone_result() {
                    return;
                }
                tally.checks += 1;
                if let Some((key, fault)) = turn.fault(message, result.terminal_reason.is_some(), ledger) {
                    let span = message.get(key).map_or(message.span(), |value| value.span);
                    // The model may end a turn so, and the `result` shows that it did.
                    let severity = if matches!(key, "subtype" | "result") { Warning } else { Error };
                    tally
                        .report_as(
                            severity,
                            side,
                            Place::new(entry, span),
                            format!("the turn ended in success, {fault}"),
                        )
                        .label("its result");
                }
            }
            _ => {}
        }
    }
}

impl HollowSuccess {
    fn follow(&mut self, message: &Message, ledger: &Ledger) {
        let is_models = matches!(&message.body, Body::Assistant(line) if !line.is_synthetic());
        self.has_answer = is_models
            && message.parts().iter().fold(self.has_answer, |has_answer, part| match part {
                Part::Text(text) => !text.trim_start().is_empty(),
                Part::Thinking(_) => has_answer && ledger.is_before(release::JOINS_RESULT_TEXT) == Some(false),
                _ => false,
            });
        if let Body::Assistant(_) = message.body {
            self.has_reply = true;
            self.has_failed = message.string("error").is_some_and(|error| &*error != "max_output_tokens");
        }
        for part in message.parts() {
            match part {
                Part::Text(text) if is_models => {
                    self.texts.rotate_right(1);
                    self.texts[0] = mark(text);
                }
                Part::ToolUse(call) => drop(self.open_calls.insert(call.id.to_string())),
                Part::ToolResult(result) => drop(self.open_calls.remove(&*result.id)),
                _ => {}
            }
        }
    }

    /// The result's field that shows the fault, and the fault.
    fn fault(&self, result: &Message, has_reason: bool, ledger: &Ledger) -> Option<(&'static str, &'static str)> {
        let has = |key| result.get(key).is_some_and(|value| !matches!(value.json, "null" | "\"\""));
        let stop_reason = result.string("stop_reason");
        // Older releases give no `terminal_reason`, which is what tells that a hook ended the turn.
        let may_be_stopped = (self.has_hook && !has_reason) || has("deferred_tool_use");
        let text = result.string("result").unwrap_or_default();
        let is_text_due = self.has_answer
            && !self.has_failed
            && !ledger.setup.wants_structured_output
            && !has("structured_output")
            && stop_reason.as_deref() != Some("tool_use");
        let is_stale = |mark| {
            mark != self.texts[0] && self.texts.contains(&mark) && !self.has_tasks && !ledger.setup.replaces_text
        };
        if is_text_due && text.trim().is_empty() {
            Some(("result", "but its `result` lacks the answer that came before it"))
        } else if is_text_due && is_stale(mark(&text)) {
            Some(("result", "but its `result` holds an earlier text, and not the answer"))
        } else if has("structured_output") || may_be_stopped {
            None
        } else if self.has_failed {
            Some(("is_error", "though its last message is an API error"))
        } else if stop_reason.as_deref() == Some("tool_use") {
            // A call with no result is `tool-unanswered`'s to report.
            self.open_calls.is_empty().then_some(("stop_reason", "though the model was still using tools"))
        } else if ledger.setup.wants_structured_output && stop_reason.is_some() && !result.answers_no_prompt() {
            Some(("subtype", "with none of the `structured_output` that was asked for"))
        } else {
            let is_explained = self.has_other_prompts || self.has_notice || self.has_hook || ledger.header.resumes();
            // A null `stop_reason` says that the API was never asked. Older releases lack the field.
            let was_swallowed = ledger.client_spoke && result.get("stop_reason").is_some() && !is_explained;
            let was_asked = stop_reason.is_some() || was_swallowed;
            let is_silent = ledger.is_whole() && was_asked && !self.has_reply && !has("result");
            (is_silent && !result.answers_no_prompt()).then_some(("result", "though the model said nothing"))
        }
    }
}
