//! Makes a plan's moves, with conform's own client or with the user's.

use std::time::Duration;

use serde_json::Value;

use super::RunError;
use super::choices::Choices;
use super::plan::{Deed, Move, Plan};
use super::stage::{Halt, Stage};
use super::traffic::Process;
use crate::check::config::ClientKind;
use crate::check::skip::Skip;
use crate::check::view::View;
use crate::clients::Action;
use crate::scenario::Fault;

/// How long after the end the view is looked at once more, for what goes wrong late.
const FINAL_LOOK_DELAY: Duration = Duration::from_millis(500);
/// How long to wait for something that need not come.
const BRIEF_WAIT: Duration = Duration::from_secs(2);

pub struct Person<'a, 'r> {
    pub stage: &'r mut Stage<'a>,
    pub plan: &'r Plan,
    /// The index of the next move.
    pub next: usize,
    /// The process that holds the conversation, and how many of its CLI's messages a wait has passed.
    pub cursor: (usize, usize),
    /// The `request_id` of each request that the person has dealt with.
    pub answered: Vec<Value>,
    /// The same of those that waited when the person pressed Stop.
    pub stopped: Vec<Value>,
    /// The person has stopped the turn, or the CLI was killed, so the process may end.
    pub has_stopped: bool,
    pub is_resuming: bool,
    pub choices: Choices,
    pub view_before_fault: View,
}

impl<'a, 'r> Person<'a, 'r> {
    pub fn new(stage: &'r mut Stage<'a>, plan: &'r Plan) -> Self {
        let (next, cursor, answered, stopped, has_stopped, is_resuming, choices, view_before_fault) =
            Default::default();
        Self { stage, plan, next, cursor, answered, stopped, has_stopped, is_resuming, choices, view_before_fault }
    }

    /// Plays to the end, and leaves no process running.
    pub async fn play(mut self) -> Result<(), Halt> {
        let mut outcome = match self.make_moves().await {
            Err(Halt::Trouble(RunError::Root)) if self.choices.has_bypassed => {
                Err(Halt::Skipped(Skip::NoPersonCan("the CLI refuses to bypass permissions for root".into())))
            }
            Err(Halt::Failed(_)) if self.excuses_exit() => Ok(()),
            outcome => outcome,
        };
        if let Err(Halt::Failed(_)) = outcome {
            // The view may tell what went wrong. If the client can't give one, that is no news.
            self.stage.looks.is_hurried = true;
            self.stage.looks.is_holding = false;
            let _ = tokio::time::timeout(BRIEF_WAIT, self.stage.look()).await;
        }
        if outcome.is_ok() {
            outcome = self.close().await;
        }
        (0..self.stage.links.len()).for_each(|index| self.stage.kill(index));
        self.stage.program.iter_mut().for_each(|program| program.kill());
        let is_over = |stage: &mut Stage| stage.links.iter().all(|link| link.cli.is_none()).then_some(());
        outcome.and(self.stage.until(Stage::step_limit, is_over).await.map(drop))
    }

    async fn make_moves(&mut self) -> Result<(), Halt> {
        while let Some((next, line)) = self.plan.moves.get(self.next) {
            self.next += 1;
            let mut outcome = self.make(next).await;
            if let Err(Halt::Failed(failure)) = &mut outcome {
                failure.line = *line;
            }
            outcome?;
        }
        match self.kind() {
            None => Ok(()),
            Some(ClientKind::Run) => self.await_output().await,
            Some(_) => {
                self.get_over_turn().await?;
                self.await_kept_prompts().await?;
                self.check_stopped()?;
                self.check_choices()?;
                self.stage.look().await?;
                match self.stage.played {
                    Some(_) => self.stage.let_client_settle().await?,
                    None => self.stage.pause(FINAL_LOOK_DELAY).await?,
                }
                self.stage.look().await?;
                self.stage.review().await
            }
        }
    }

    async fn make(&mut self, next: &Move) -> Result<(), Halt> {
        let deed = self.kind().map(|_| self.plan.deed(self.next - 1)).transpose().map_err(Halt::Skipped)?;
        if deed.is_some()
            && (matches!(next, Move::Kill | Move::Fault(Fault::Die | Fault::Wedge)) || matches!(deed, Some(Deed::Stop)))
        {
            // A client may drop what it has not got to when the turn is cut off, so it is left to catch up.
            let is_answered =
                |stage: &mut Stage| stage.traffic.current()?.wire.client_requests.is_empty().then_some(());
            self.stage.until(|_| BRIEF_WAIT, is_answered).await?;
            self.stage.let_client_settle().await?;
        }
        if matches!(deed, Some(Deed::Type(..))) && !self.get_over_turn().await? {
            return Ok(());
        }
        if matches!(next, Move::Open { .. } | Move::Kill | Move::Release(_) | Move::Write(_))
            || matches!(deed, Some(Deed::Type(..) | Deed::Stop | Deed::SetMode(_) | Deed::SetModel(_)))
        {
            self.stage.look().await?;
        }
        match (next, deed) {
            (Move::Open { args, env, files, resume }, deed) => {
                if deed.is_none() && *resume {
                    self.close_own().await?;
                }
                let setting = &mut self.stage.setting;
                setting.sandbox.lay_down(files)?;
                setting.files.extend(files.iter().map(|(name, text)| (name.as_str().into(), text.clone())));
                (setting.args, setting.env, self.is_resuming) = (args.clone(), env.clone(), *resume);
                if deed.is_none() { self.open_own().await } else { self.open().await }
            }
            (Move::Kill, _) => {
                self.has_stopped = true;
                self.stage.let_cli_store().await?;
                self.stage.kill(self.cursor.0);
                self.stage.api.iter().filter(|_| self.kind().is_some()).for_each(|api| api.allow_spare_replies());
                self.wait("the CLI to die", |process| process.exit.as_ref().map(drop)).await.map(drop)
            }
            (Move::Fault(fault), _) => {
                self.remember_view().await?;
                if matches!(fault, Fault::Die | Fault::Deaf) {
                    self.stage.let_cli_store().await?;
                }
                self.stage.arm(fault)?;
                self.await_death().await
            }
            (Move::Wait(patterns), _) => {
                self.wait_for_lines(patterns).await?;
                self.await_death().await
            }
            (Move::WaitCount { count, .. }, _) => self.wait_for_count(*count).await,
            (Move::WaitHeld(name), _) => self.wait_for_hold(Some(name)).await,
            (Move::Write(files), _) => Ok(self.stage.setting.sandbox.lay_down(files)?),
            (Move::Release(name), _) => {
                self.stage.release(name);
                Ok(())
            }
            (next, Some(deed)) => self.act(next, deed).await,
            (next, None) => self.act_as_own(next).await,
        }
    }

    /// Waits for the end of a CLI that a fault has killed.
    async fn await_death(&mut self) -> Result<(), Halt> {
        let index = self.cursor.0;
        if self.stage.traffic.processes.get(index).is_some_and(|it| it.was_killed && it.exit.is_none()) {
            self.has_stopped = true;
            self.stage.api.iter().filter(|_| self.kind().is_some()).for_each(|api| api.allow_spare_replies());
            self.stage.until(Stage::step_limit, |stage| stage.links[index].cli.is_none().then_some(())).await?;
        }
        Ok(())
    }

    /// Nothing for conform's own client.
    pub fn kind(&self) -> Option<ClientKind> {
        self.stage.runner.client.map(|client| client.kind)
    }

    pub fn process(&self) -> Option<&Process> {
        self.stage.traffic.current()
    }

    /// Lets the client end the session in its own way.
    async fn close(&mut self) -> Result<(), Halt> {
        if self.kind().is_none() {
            return self.close_own().await;
        }
        self.stage.looks.closed_process = self.stage.traffic.conversation.last().copied();
        self.stage.tell(&Action::Close);
        self.stage.await_end().await
    }
}
