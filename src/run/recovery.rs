//! What the person may expect of the user's client once the CLI has misbehaved: to go on, or to be told why not.

use std::time::Duration;

use serde_json::Value;

use super::cli_end::CliEnd;
use super::faults::Setback;
use super::patience::Wish;
use super::person::Person;
use super::stage::{Halt, Stage};
use crate::capture::{Lapse, Remark};
use crate::check::config::ClientKind;
use crate::check::exchange::Ability;
use crate::check::rules::{Shows, has_answer, trouble};
use crate::check::view::{BlockKind, State, TurnOutcome, View};
use crate::clients::Action;
use crate::clients::program::Program;

/// How long after Stop a client may wait for a CLI that says nothing. Published ones take up to 30 s.
const STOP_GRACE: Duration = Duration::from_secs(35);
/// How long a client that has told the person is given to go on all the same.
const SECOND_THOUGHTS: Duration = Duration::from_secs(1);
/// How long a client that has nothing left to end may take to exit, and a CLI that nothing is left to end.
const BRIEF_WAIT: Duration = Duration::from_secs(2);
const LOOK_INTERVAL: Duration = Duration::from_millis(50);

/// All that a view says beside the conversation.
fn remarks_in(view: &View) -> impl Iterator<Item = &str> {
    let notes = view.blocks.iter().filter(|block| block.kind == BlockKind::Note).map(|block| &*block.text);
    notes.chain(view.error.as_deref()).filter(|words| !words.trim().is_empty())
}

/// What the view tells the person of a failure, that it did not `before`. It may say no more than that there was one.
fn news(before: &View, view: &View) -> Option<String> {
    let has_failed = |view: &View| view.state == State::Errored || view.outcome == Some(TurnOutcome::Error);
    let is_news = |words: &&str| remarks_in(before).all(|old| old != *words) && !trouble::tells_of_success(words);
    let mut words = Vec::from_iter(remarks_in(view).filter(is_news));
    if let Some(screen) = &view.screen {
        words.extend(trouble::setbacks(before.screen.as_deref().unwrap_or_default(), screen));
    }
    (!words.is_empty() || (has_failed(view) && !has_failed(before))).then(|| words.join("\n"))
}

fn is_busy(view: &View) -> bool {
    matches!(view.state, State::Streaming | State::ToolRunning | State::WaitingPermission)
}

/// Whether the words give the CLI's reason, by its start, or say as much.
fn gives_reason(words: &str, reason: &str) -> bool {
    let (words, start) = (words.to_lowercase(), Vec::from_iter(reason.split_whitespace().take(3)).join(" "));
    words.contains(&start.to_lowercase()) || ["not found", "not exist", "no longer"].iter().any(|it| words.contains(it))
}

impl Stage<'_> {
    fn note_lapse(&mut self, index: usize, lapse: Lapse) {
        self.traffic.processes[index].remark(&Remark::Lapse(lapse));
    }

    /// The view, which is not judged. No look may begin meanwhile, since it would take the answer.
    async fn glance(&mut self) -> Result<View, Halt> {
        let was_looking = std::mem::replace(&mut self.looks.is_looking, true);
        let view = self.view(false).await;
        self.looks.is_looking = was_looking;
        Ok(view?.unwrap_or_default())
    }

    /// Asks for the view until `found` gives something, or the wire has been still for the limit.
    async fn watch<T>(
        &mut self,
        limit: Duration,
        mut found: impl FnMut(&Self, &View) -> Option<T>,
    ) -> Result<Option<T>, Halt> {
        let (began, mut interval) = (self.clock.now, LOOK_INTERVAL);
        loop {
            let view = self.glance().await?;
            match found(self, &view) {
                None if !self.is_overdue(began, limit) => self.pause(interval).await?,
                value => return Ok(value),
            }
            interval = (interval * 2).min(8 * LOOK_INTERVAL);
        }
    }

    /// The client has been told to close, or has ended by itself. Waits for it to end its CLIs, and notes any that it
    /// leaves running.
    pub async fn await_end(&mut self) -> Result<(), Halt> {
        // A CLI can't end while its reply is held.
        for hold in self.held.clone() {
            self.api.iter().for_each(|api| api.allow_spare_replies());
            self.release(&hold);
        }
        let wish = Wish { name: "end the CLI", limit: self.timeout(), is_start: false };
        // An editor would end an agent that does not exit, and with it the stdin of its CLI.
        let is_judged = |stage: &Self, index: usize| {
            let process = &stage.traffic.processes[index];
            let has_closed = stage.has_exited() || stage.runner.client.is_some_and(|it| it.kind == ClientKind::Driver);
            let is_running = stage.links[index].cli.is_some() && process.command.is_session();
            is_running && (has_closed || process.is_closing()) && stage.runner.can_close()
        };
        let limit = |stage: &Self| {
            let limits = (0..stage.links.len()).filter(|index| is_judged(stage, *index)).map(|index| {
                match (&stage.links[index].cli, stage.traffic.processes[index].is_closing()) {
                    (Some(CliEnd::Lingering { .. }), _) if stage.has_exited() => BRIEF_WAIT,
                    (_, true) => wish.limit,
                    (_, false) => stage.runner.patience.limit(wish),
                }
            });
            limits.max().unwrap_or(BRIEF_WAIT)
        };
        let is_over = |stage: &mut Self| stage.has_exited() && stage.links.iter().all(|link| link.cli.is_none());
        self.until(limit, |stage| is_over(stage).then_some(())).await?;
        for index in 0..self.links.len() {
            if is_judged(self, index) && self.played.is_none() {
                if !self.traffic.processes[index].is_closing() {
                    self.runner.patience.learn(wish, None);
                }
                self.note_lapse(index, Lapse::LeftRunning);
            }
        }
        Ok(())
    }
}

impl Person<'_, '_> {
    fn has_view(&self) -> bool {
        self.kind().is_some_and(|kind| kind != ClientKind::Run) && self.process().is_some()
    }

    /// A fault is about to begin, so whatever the view says after this is news.
    pub async fn remember_view(&mut self) -> Result<(), Halt> {
        if self.has_view() && self.stage.client_listens() {
            self.stage.look().await?;
            self.view_before_fault = self.stage.glance().await?;
        }
        Ok(())
    }

    /// The scenario can't go on, and what it expects of later turns can't hold.
    fn give_up(&mut self, lapse: Option<Lapse>) {
        lapse.into_iter().for_each(|lapse| self.stage.note_lapse(self.cursor.0, lapse));
        (self.next, self.has_stopped, self.stage.is_cut_short) = (self.plan.moves.len(), true, true);
    }

    /// Sees to a turn that has ended in a way that a fault has changed. Tells whether the person can go on.
    pub async fn get_over_turn(&mut self) -> Result<bool, Halt> {
        let Setback { is_gone, is_unfinished, answer } = std::mem::take(&mut self.stage.faults.setback);
        self.stage.faults.setback.is_gone = is_gone || is_unfinished;
        let (limit, profile) = (self.stage.timeout(), &self.stage.runner.features.profile);
        if let Some(answer) = answer.filter(|_| self.has_view() && profile.shows(Shows::Text)) {
            let is_shown = |view: &View| match &view.screen {
                Some(screen) => has_answer(screen, &answer),
                None => view.blocks.iter().any(|block| block.text.contains(answer.trim())),
            };
            if self.stage.watch(limit, |_, view| is_shown(view).then_some(())).await?.is_none() {
                self.stage.note_lapse(self.cursor.0, Lapse::AnswerHidden);
            }
        }
        if !is_unfinished || !self.has_view() {
            return Ok(true);
        }
        // With no state in its view, nothing tells that a client hangs.
        let (before, has_state) = (self.view_before_fault.clone(), profile.shows(Shows::State));
        let is_free =
            |_: &Stage, view: &View| (!has_state || !is_busy(view) || news(&before, view).is_some()).then_some(());
        let is_idle = |line: &Value| line["subtype"] == "session_state_changed" && line["state"] == "idle";
        // A client that has asked to be told when the CLI is idle needs no Stop.
        let is_told = self.stage.links[self.cursor.0].wants_state
            && self.process().is_some_and(|process| process.received.last().is_some_and(is_idle));
        let is_stopped = std::mem::take(&mut self.has_stopped);
        self.stage.let_client_settle().await?;
        if !is_stopped && !is_told && (!has_state || self.stage.watch(Duration::ZERO, is_free).await?.is_none()) {
            self.stage.tell(&Action::Interrupt);
            self.stage.let_client_settle().await?;
        }
        let needs_stop = is_stopped || !is_told;
        let is_over =
            self.stage.watch(if needs_stop { limit.max(STOP_GRACE) } else { limit }, is_free).await?.is_some();
        if !is_over {
            self.give_up(Some(if needs_stop { Lapse::BusyAfterStop } else { Lapse::BusyWhenIdle }));
        }
        Ok(is_over)
    }

    /// The person has typed a prompt for a session that a fault has broken. `told` is the view's news before that.
    pub async fn go_on(&mut self, mut told: Option<String>) -> Result<(), Halt> {
        let (broken, before, limit) = (self.cursor.0, self.view_before_fault.clone(), self.stage.timeout());
        if self.stage.faults.has_done(broken, "deaf") {
            // A terminal answers once the prompt has been typed.
            if self.kind() == Some(ClientKind::Terminal) {
                self.stage.glance().await?;
            }
            self.stage.let_client_settle().await?;
            self.stage.kill(broken);
        }
        self.stage.depart();
        self.is_resuming = false;
        let began = self.stage.clock.now;
        let refusal = |stage: &Stage| {
            let mut forgotten = (0..stage.links.len()).filter(|index| stage.faults.has_done(*index, "forget"));
            let refused = forgotten.find(|index| !stage.traffic.processes[*index].startup.has_begun());
            stage.traffic.processes[refused?].stderr.last().cloned()
        };
        let is_explained = |stage: &Stage, told: &Option<String>| {
            told.as_ref().is_some_and(|words| refusal(stage).is_none_or(|reason| gives_reason(words, &reason)))
        };
        let outcome = |stage: &Stage, view: &View| {
            if !is_explained(stage, &told) {
                told = news(&before, view).or(told.take());
            }
            let takes_turn = |index: &usize| {
                let process = &stage.traffic.processes[*index];
                process.startup.has_begun() && (*index != broken || process.exit.is_none() && !process.was_killed)
            };
            let is_still = stage.clock.now > began.max(stage.moved_at) + SECOND_THOUGHTS;
            match stage.traffic.conversation.last().is_some_and(takes_turn) && stage.prompts.waiting.is_empty() {
                true => Some(true),
                false => (is_still && is_explained(stage, &told) && stage.links.iter().all(|it| it.cli.is_none()))
                    .then_some(false),
            }
        };
        if self.stage.watch(limit, outcome).await? != Some(true) {
            let lapse = if told.is_some() { Lapse::ReasonHidden } else { Lapse::PromptDropped };
            self.give_up(Some(lapse).filter(|_| !is_explained(self.stage, &told)));
            return Ok(());
        }
        self.has_stopped = false;
        self.check_session()?;
        let was_stored = self.stage.traffic.processes[broken].last_result().is_some();
        let is_afresh = self.cursor.0 != broken && self.process().is_some_and(|process| !process.command.resumes());
        if is_afresh && was_stored && told.is_none() && self.stage.runner.can(Ability::Resume) {
            self.stage.note_lapse(self.cursor.0, Lapse::SessionDropped);
        }
        Ok(())
    }

    /// A terminal app may end with its CLI, if it says why and does not crash. Then the scenario is over.
    pub fn excuses_exit(&mut self) -> bool {
        let (stage, before) = (&*self.stage, self.view_before_fault.screen.as_deref().unwrap_or_default());
        let has_lost_cli =
            stage.traffic.processes.iter().any(|it| it.was_killed) || stage.faults.has_done(self.cursor.0, "deaf");
        let screen = stage.program.as_ref().and_then(Program::last_words).filter(|_| has_lost_cli);
        let has_told =
            screen.is_some_and(|it| !trouble::setbacks(before, it).is_empty() && !trouble::has_stack_trace(it));
        if has_told {
            self.give_up(None);
        }
        has_told
    }

    /// What the view has told the person since the fault.
    pub async fn news(&mut self) -> Result<Option<String>, Halt> {
        // A client may take a moment to see that its CLI has gone, and a prompt in that moment would be a race.
        let before = &self.view_before_fault;
        self.stage.watch(SECOND_THOUGHTS, |_, view| news(before, view)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::view::Block;

    #[test]
    fn only_what_the_view_did_not_say_before_is_news() {
        let with_notes = |notes: &[&str]| View {
            blocks: notes.iter().map(|note| Block::new(BlockKind::Note, *note)).collect(),
            ..View::default()
        };
        let before = with_notes(&["Turn done"]);
        assert_eq!(news(&before, &with_notes(&["Turn done", "Turn done", " "])), None);
        assert_eq!(news(&before, &with_notes(&["Turn done", "✓ Finished in 3 s"])), None);
        assert!(news(&before, &with_notes(&["Done: the CLI exited"])).is_some());
        assert_eq!(news(&before, &with_notes(&["Turn done", "It died"])).as_deref(), Some("It died"));
        assert_eq!(news(&before, &View { state: State::Errored, ..before.clone() }).as_deref(), Some(""));
    }

    #[test]
    fn an_exit_status_is_no_reason() {
        let reason = "No conversation found with session ID: 1";
        assert!(gives_reason("Error: no conversation found.", reason) && gives_reason("Resource not found", reason));
        assert!(!gives_reason("Could not resume: the command failed with exit code 1", reason));
    }
}
