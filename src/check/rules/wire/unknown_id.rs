use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::rules::prelude::*;
use crate::protocol::{Str, TaskNews};

#[derive(Default)]
pub struct UnknownId {
    /// Ids that name no call yet. A request can come before the line of its call, so they are held to the end.
    unmatched: FxHashMap<String, (&'static str, Place, u64)>,
    /// The calls that tasks began under, which for a subagent's own subagent may be all that is seen of them.
    task_calls: FxHashSet<String>,
    tasks: FxHashSet<String>,
    has_command: bool,
}

impl Rule for UnknownId {
    const ABOUT: About = About {
        name: "unknown-id",
        level: Warning,
        judges: &[],
        broken_when: "A subagent's `parent_tool_use_id`, or the `tool_use_id` of a permission or a task, names no \
            call, a cancel names no request, or the end of a task names none that began.",
        but_not: "In a resumed session, or a file that doesn't show how the CLI was started. Subagents that a slash \
            command starts.",
        why: "A client has nowhere to put the line, and drops it or leaves something open.",
        fix: "Show such a line on its own, and close what is still open when the turn ends.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::Stream(_) => {}
            _ if !ledger.is_whole() || ledger.header.resumes() => {}
            Body::User(user) if side == Side::Client => self.has_command |= user.command().is_some(),
            _ if side == Side::Client => {}
            Body::Assistant(_) | Body::User(_) if !self.has_command && !ledger.header.reads_plain_prompt() => {
                self.expect_call("a subagent's line", message.parent.as_ref(), entry, ledger, tally);
            }
            Body::Request(request) if request.asks_permission() && request.fields.get("agent_id").is_none() => {
                // A question about the sandbox's network has an id that is no call's.
                let call = request.fields.string_at("tool_use_id").filter(|id| id.starts_with("toolu_"));
                self.expect_call("a permission request", call.as_ref(), entry, ledger, tally);
            }
            Body::Cancel(id) => {
                let is_known = ledger.has_cli_asked(id) || ledger.withdrawn.is_some() || ledger.stray_answer_at > 0;
                if !tally.passes(is_known || ledger.is_damaged(side, 0)) {
                    tally
                        .report(side, Place::new(entry, id.span), "a cancel names no request")
                        .label("no request has this id");
                }
            }
            Body::System(system) => {
                if let System::TaskStarted { call: Some(call) } = system {
                    let is_main_threads = message.get("spawn_depth").is_some_and(|depth| depth.json == "1");
                    if is_main_threads && !self.has_command && !ledger.header.reads_plain_prompt() {
                        self.expect_call("a task", Some(call), entry, ledger, tally);
                    } else {
                        self.task_calls.insert(call.to_string());
                    }
                }
                self.follow_tasks(message, entry, ledger, tally);
            }
            _ => {}
        }
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        // A result with no call is `tool-orphan`'s to report.
        self.unmatched
            .retain(|id, _| !ledger.has_called(id) && !ledger.has_result(id) && !self.task_calls.contains(id));
        let mut unmatched: Vec<_> = self.unmatched.drain().map(|(_, found)| found).collect();
        unmatched.sort_by_key(|(.., since)| *since);
        for (what, place, _) in unmatched.into_iter().filter(|_| !ledger.is_damaged(Side::Cli, 0)) {
            tally.report(Blame::Cli, place, format!("{what} names no call")).label("no call has this id");
        }
    }
}

impl UnknownId {
    fn expect_call(&mut self, what: &'static str, id: Option<&Str>, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if let Some(id) = id.filter(|id| !tally.passes(ledger.has_called(id))) {
            self.unmatched.entry(id.to_string()).or_insert_with(|| (what, Place::new(entry, id.span), ledger.now));
        }
    }

    fn follow_tasks(&mut self, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match message.task_news() {
            Some(TaskNews::Runs { id, .. } | TaskNews::Waits(id)) => drop(self.tasks.insert(id.to_string())),
            Some(TaskNews::Listed(tasks)) => self.tasks.extend(tasks.iter().map(|(id, _)| id.to_string())),
            Some(TaskNews::Ended(id)) => {
                let is_new = self.tasks.insert(id.to_string());
                if !tally.passes(!is_new || ledger.is_damaged(Side::Cli, 0)) {
                    tally
                        .report(Blame::Cli, Place::new(entry, id.span), "a task ends that never began")
                        .label("no task has this id");
                }
            }
            None => {}
        }
    }
}
