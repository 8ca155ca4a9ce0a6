use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::rules::prelude::*;
use crate::protocol::TaskNews;

/// The CLI tells of tasks in two ways, and a client may follow either: a line for each start and end, or the whole
/// list of background tasks. So a task must show only while both ways hold it, and may show while either does.
#[derive(Clone, Default)]
pub struct TasksShown {
    /// The tasks that have started and not ended.
    started: FxHashMap<String, Task>,
    listed: FxHashSet<String>,
    /// The task that ended last, to point at.
    ended: Option<(String, Place)>,
    reported: FxHashSet<String>,
}

#[derive(Clone)]
struct Task {
    place: Place,
    /// It is paused, or is housekeeping that hosts should hide.
    may_be_hidden: bool,
}

impl Rule for TasksShown {
    const ABOUT: About = About {
        name: "tasks-shown",
        level: Error,
        judges: &[Shows::Tasks],
        broken_when: "When a turn or the process ends, the view's `tasks` holds one that is not running, or lacks a \
            background task that is.",
        but_not: "Tasks that are paused, `ambient` or in the foreground may be left out.",
        why: "A task can end with only a `task_updated`, only a `task_notification`, or with its process. A client \
            that waits for one of those shows it as running for ever.",
        fix: "Add a task at `task_started`. Remove it at `task_notification`, at a `task_updated` whose status is \
            `completed`, `failed` or `killed`, and when the process ends.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, _: &mut Tally) {
        if matches!(entry.record, Record::Start(_) | Record::Exit(_)) {
            (self.started, self.listed, self.ended) = Default::default();
        }
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, _: &Ledger, _: &mut Tally) {
        match message.task_news().filter(|_| side == Side::Cli) {
            Some(TaskNews::Runs { id, is_ambient }) => {
                let may_be_hidden = is_ambient || self.started.get(&*id).is_some_and(|task| task.may_be_hidden);
                self.started.insert(id.to_string(), Task { place: Place::new(entry, id.span), may_be_hidden });
            }
            Some(TaskNews::Waits(id)) => {
                self.started.insert(id.to_string(), Task { place: Place::new(entry, id.span), may_be_hidden: true });
            }
            Some(TaskNews::Ended(id)) => {
                self.started.remove(&*id);
                self.ended = Some((id.to_string(), Place::new(entry, id.span)));
            }
            Some(TaskNews::Listed(tasks)) => {
                for (id, is_ambient) in &tasks {
                    self.started.get_mut(&**id).into_iter().for_each(|task| task.may_be_hidden |= is_ambient);
                }
                self.listed = tasks.iter().map(|(id, _)| id.to_string()).collect();
            }
            None => {}
        }
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Moment { ledger, view, .. } = moment;
        if !moment.is_after_result && ledger.exit.is_none() {
            return;
        }
        tally.checks += u64::from(self.ended.is_some());
        for id in &view.tasks {
            if !tally.passes(self.started.contains_key(id) || self.listed.contains(id))
                && self.reported.insert(id.clone())
            {
                let finding = tally.report(Blame::Client, moment.place.clone(), "a task is shown that is not running");
                finding.label(format!("after {}, the view has {} in `tasks`", moment.cause(), quoted(id)));
                if let Some((_, place)) = self.ended.as_ref().filter(|(ended, _)| ended == id) {
                    finding.related(place, "it ended here");
                }
            }
        }
        let shown: FxHashSet<&String> = view.tasks.iter().collect();
        let mut running: Vec<_> = self.listed.iter().filter_map(|id| self.started.get_key_value(id)).collect();
        running.sort_by_key(|(_, task)| task.place.line);
        for (id, task) in running.into_iter().filter(|(_, task)| !task.may_be_hidden) {
            if !tally.passes(shown.contains(id)) && self.reported.insert(id.clone()) {
                tally
                    .report(Blame::Client, task.place.clone(), "a background task is missing from the view")
                    .label("the view should have this in `tasks`")
                    .related(moment.place, "it still runs here");
            }
        }
    }
}
