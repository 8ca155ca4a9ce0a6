use rustc_hash::FxHashMap;

use crate::capture::Exit;
use crate::check::rules::prelude::*;
use crate::protocol::{TaskNews, ToolUse, fingerprint, release};

/// How many tasks that have ended are remembered, at the least.
const RECENT_TASKS: usize = 1024;

/// Tasks and calls are known by the fingerprints of their ids.
#[derive(Default)]
pub struct TaskOrder {
    tasks: FxHashMap<u64, Task>,
    task_of_call: FxHashMap<u64, u64>,
    /// How many tasks were left when old ones were last forgotten.
    kept: usize,
    /// The tasks in the last list of background tasks.
    listed: Vec<u64>,
    /// When something last happened that may wake a subagent with no new `task_started`.
    woken_at: u64,
    is_session_ended: bool,
}

struct Task {
    line: Place,
    since: u64,
    run: Option<u64>,
    state: State,
}

enum State {
    Running {
        /// `None` until something tells.
        is_background: Option<bool>,
        kind: Kind,
        /// When its end fell due, and why.
        due: Option<(u64, &'static str)>,
    },
    /// A `task_updated` has ended it, and a notification may follow.
    Ending,
    Ended {
        has_completed: bool,
    },
    /// It has been reported, or is housekeeping.
    Unwatched,
}

/// The CLI ends a shell and waits for a subagent before it exits.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Shell,
    Subagent,
    Other,
}

impl Rule for TaskOrder {
    const ABOUT: About = About {
        name: "task-order",
        level: Error,
        judges: &[],
        broken_when: "A task starts twice, goes on or ends again after its end, or never ends: though its call has \
            returned, it has left the list of background tasks, or the CLI has exited in good order.",
        but_not: "A subagent that is resumed. A task that `task_updated` ends with no notification. Ambient tasks. A \
            background task that still runs where the file stops or the CLI is killed. It is a warning \
            unless the outcome of a task in the background is lost, in a file that shows how the CLI was started.",
        why: "A client shows the task as running for ever, or waits for it before it ends the turn.",
        fix: "End a foreground task with its call's result, and every task with the process. Don't let a late line \
            bring a task back.",
    };

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::Stream(_) => {}
            Body::Request(request) if side == Side::Client => {
                self.is_session_ended |= &*request.subtype == "end_session"
            }
            _ if side == Side::Client || ledger.same_uuid.is_some() => {}
            Body::System(System::TaskStarted { call }) => self.start(call.as_deref(), message, entry, ledger, tally),
            // A task is listed before it starts.
            Body::System(System::Other | System::TaskEnded { .. }) => self.news(message, entry, ledger, tally),
            _ if self.tasks.is_empty() => {}
            Body::Assistant(_) | Body::User(_) => self.work(message, entry, ledger, tally),
            _ => {}
        }
    }

    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {
        let has_exited = matches!(ledger.exit, Some((Exit::Code(0), _))) && !ledger.signalled && ledger.turn.is_none();
        let ends_all = has_exited
            && ledger.eof.is_some()
            && !self.is_session_ended
            && ledger.is_before(release::ENDS_TASKS_AT_EXIT) == Some(false);
        let mut tasks: Vec<_> = self.tasks.values().filter(|task| !ledger.is_damaged(Side::Cli, task.since)).collect();
        tasks.sort_by_key(|task| task.since);
        for task in tasks {
            let State::Running { is_background, kind, due } = task.state else { continue };
            let (why, is_lost) = match due {
                Some((at, why)) if has_exited || ledger.result_at > at => (why, is_background == Some(true)),
                _ if ends_all && kind != Kind::Other => ("the CLI exited in good order", kind == Kind::Subagent),
                _ => continue,
            };
            let (severity, (end, how)) = (if is_lost && ledger.is_whole() { Error } else { Warning }, ledger.ending());
            tally
                .report_as(severity, Blame::Cli, task.line.clone(), format!("a task never ended, though {why}"))
                .label("it starts here")
                .related(end, how);
        }
    }
}

fn hash_of(message: &Message, key: &str) -> Option<u64> {
    message.string(key).map(|id| fingerprint(&id))
}

impl TaskOrder {
    fn start(&mut self, call: Option<&str>, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let Some(TaskNews::Runs { id, is_ambient }) = message.task_news() else { return };
        let (id, run) = (fingerprint(&id), hash_of(message, "run_id"));
        let is_same_call = call.is_none_or(|call| self.task_of_call.insert(fingerprint(call), id) == Some(id));
        let state = State::Running {
            is_background: message.get("is_backgrounded").and_then(|flag| flag.json.parse().ok()),
            kind: match message.string("task_type").as_deref() {
                Some("local_bash") => Kind::Shell,
                Some("local_agent") => Kind::Subagent,
                _ => Kind::Other,
            },
            due: None,
        };
        let state = if is_ambient { State::Unwatched } else { state };
        tally.checks += 1;
        match self.tasks.get_mut(&id) {
            Some(task)
                if task.run == run
                    && is_same_call
                    && (run.is_some() || matches!(task.state, State::Running { .. })) =>
            {
                task.report("a task starts twice", entry, ledger, tally);
            }
            _ => drop(self.tasks.insert(id, Task { line: Place::of(entry), since: ledger.now, run, state })),
        }
        if self.task_of_call.len().max(self.tasks.len()) > 2 * self.kept.max(RECENT_TASKS) {
            self.forget_old();
        }
    }

    #[cold]
    fn forget_old(&mut self) {
        let is_running = |task: &Task| matches!(task.state, State::Running { .. });
        let mut ends: Vec<_> = self.tasks.values().filter(|task| !is_running(task)).map(|task| task.since).collect();
        ends.sort_unstable();
        let oldest = ends.iter().nth_back(RECENT_TASKS - 1).copied().unwrap_or(0);
        self.tasks.retain(|_, task| is_running(task) || task.since >= oldest);
        self.task_of_call.retain(|_, id| self.tasks.contains_key(id));
        self.kept = self.task_of_call.len().max(self.tasks.len());
    }

    fn news(&mut self, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let news = message.task_news();
        if let Some(TaskNews::Listed(tasks)) = &news {
            return self.list(tasks.iter().map(|(id, _)| fingerprint(id)).collect(), ledger);
        }
        let task = hash_of(message, "task_id").and_then(|id| self.tasks.get_mut(&id));
        let Some(task) = task else { return };
        let run = hash_of(message, "run_id");
        // A line of another run may come late.
        if run.is_some() && run != task.run {
            return;
        }
        let is_notification = matches!(message.body, Body::System(System::TaskEnded { .. }));
        let is_progress = message.string("subtype").as_deref() == Some("task_progress");
        let may_be_woken = task.run.is_none() && self.woken_at > task.since;
        tally.checks += 1;
        match (&mut task.state, news) {
            (State::Unwatched, _) => {}
            (State::Running { .. } | State::Ending, Some(TaskNews::Ended(_))) => {
                let has_completed = message.string("status").as_deref() == Some("completed");
                task.state = if is_notification { State::Ended { has_completed } } else { State::Ending };
                (task.line, task.since) = (Place::bare(entry.file, entry.line), ledger.now);
                // The end of its own task wakes a subagent.
                self.woken_at = if run.is_none() { ledger.now } else { self.woken_at };
            }
            (State::Running { is_background, due, .. }, _) => {
                let moved = message.get("patch").and_then(|patch| patch.get("is_backgrounded"));
                if moved.is_some_and(|it| it.json == "true") {
                    (*is_background, *due) = (Some(true), None);
                }
            }
            _ if may_be_woken => {}
            (State::Ended { .. }, _) if is_notification => task.report("a task ends twice", entry, ledger, tally),
            (_, Some(TaskNews::Runs { .. } | TaskNews::Waits(_))) => task.report(GOES_ON, entry, ledger, tally),
            (State::Ended { .. }, _) if is_progress => task.report(GOES_ON, entry, ledger, tally),
            _ => {}
        }
    }

    fn list(&mut self, listed: Vec<u64>, ledger: &Ledger) {
        let left = self.listed.iter().map(|id| (id, Some((ledger.now, "it left the list of background tasks"))));
        for (id, new_due) in left.chain(listed.iter().map(|id| (id, None))) {
            if let Some(Task { state: State::Running { is_background, due, .. }, .. }) = self.tasks.get_mut(id) {
                (*is_background, *due) = (Some(true), new_due);
            }
        }
        self.listed = listed;
    }

    fn work(&mut self, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        for part in message.parts() {
            match part {
                Part::ToolUse(call) if may_wake(call) => self.woken_at = ledger.now,
                Part::ToolResult(result) => self.returned(&result.id, message, ledger),
                _ => {}
            }
        }
        let id = message.parent().and_then(|call| self.task_of_call.get(&fingerprint(call)));
        let Some(task) = id.and_then(|id| self.tasks.get_mut(id)).filter(|task| self.woken_at <= task.since) else {
            return;
        };
        // A subagent that was stopped still closes what it had begun.
        let is_new_work = matches!(&message.body, Body::Assistant(line) if !line.aborted && !line.is_synthetic());
        if matches!(task.state, State::Ended { has_completed } if has_completed || is_new_work) {
            task.report(GOES_ON, entry, ledger, tally);
        }
    }

    fn returned(&mut self, call: &str, message: &Message, ledger: &Ledger) {
        let task = self.task_of_call.get(&fingerprint(call)).and_then(|id| self.tasks.get_mut(id));
        let Some(Task { state: State::Running { is_background, due, .. }, .. }) = task else { return };
        // Older releases tell only here whether the call waited for its task.
        let outcome = message.get("tool_use_result").map(|outcome| outcome.entries()).unwrap_or_default();
        let field = |key| crate::protocol::Raw::among(&outcome, key);
        let has_waited = match field("status").and_then(|status| status.string()) {
            Some(status) => Some(&*status == "completed"),
            None => field("stdout").map(|_| field("backgroundTaskId").is_none()),
        };
        if *is_background != Some(true) && has_waited.unwrap_or(is_background.is_some()) {
            *due = Some((ledger.now, "its call returned"));
        }
    }
}

const GOES_ON: &str = "a task goes on after its end";

fn may_wake(call: &ToolUse) -> bool {
    &*call.name == "SendMessage"
        || (ToolUse::is_subagent(&call.name) && call.input.is_some_and(|input| input.get("resume").is_some()))
}

impl Task {
    fn report(&mut self, message: &str, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let earlier = if let State::Running { .. } = self.state { "it started here" } else { "it ended here" };
        if !ledger.is_damaged(Side::Cli, self.since) {
            tally
                .report_as(Warning, Blame::Cli, Place::of(entry), message)
                .label("this is out of place")
                .related(&self.line, earlier);
        }
        self.state = State::Unwatched;
    }
}
