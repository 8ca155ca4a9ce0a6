//! Opens and closes a live client.

use std::time::Duration;

use super::person::BRIEF_WAIT;
use super::session::{Run, Stop};
use crate::check::exchange;
use crate::clients::Action;
use crate::run::Process;

impl Run<'_> {
    /// Starts a client that has an exchange, and waits for what it says of itself.
    pub async fn greet(&mut self, patience: Duration) -> Result<(), Stop> {
        self.start(Some(self.runner.client.exchange(self.setting.flags.permission_mode())), None)?;
        self.tell(&Action::Hello { version: exchange::VERSION });
        let greeted = self.until(|_| patience, |run| run.program.as_ref()?.features.as_ref().map(drop)).await?;
        greeted.ok_or_else(|| self.blame_delay("answer the first line (end each answer with a newline, and flush)"))
    }

    /// Lets the client end the session in its own way, unless that takes long, and then ends whatever is left.
    pub async fn close(&mut self, is_gentle: bool) -> Result<(), Stop> {
        let is_over = |run: &Run| run.traffic.processes.iter().all(|process| process.exit.is_some());
        if is_gentle {
            self.tell(&Action::Close);
            let is_ending = |process: &Process| process.is_closing && process.exit.is_none();
            let patience =
                |run: &Run| if run.traffic.processes.iter().any(is_ending) { run.timeout() } else { BRIEF_WAIT / 2 };
            self.until(patience, |run| (run.has_exited() && is_over(run)).then_some(())).await?;
        }
        self.program.iter_mut().for_each(|program| program.kill());
        let ended = |run: &mut Run| {
            run.running.clear();
            is_over(run).then_some(())
        };
        self.until(|_| BRIEF_WAIT, ended).await.map(drop)
    }
}
