//! What conform does besides as an ACP agent's editor.

use super::stage::{Halt, Stage};
use crate::capture::Remark;
use crate::check::config::ClientKind;

impl Stage<'_> {
    /// Adds the agent's breaches to the recording, once there is one.
    pub fn keep_breaches(&mut self) {
        if let Some((program, index)) = self.program.as_mut().zip(self.traffic.conversation.last()) {
            let process = &mut self.traffic.processes[*index];
            program.breaches.drain(..).for_each(|breach| process.remark(&Remark::Breach(serde_json::json!(breach))));
        }
    }

    /// Has all that can be judged only at the end judged, such as the replay of `session/load`.
    pub async fn review(&mut self) -> Result<(), Halt> {
        if self.runner.client.is_none_or(|client| client.kind != ClientKind::Acp) || self.has_exited() {
            return Ok(());
        }
        // A capture that is played back writes no history, a CLI that is cut off may lose some, and a fault may take it.
        let is_whole = self.played.is_none() && self.traffic.processes.iter().all(|it| !it.was_killed);
        let is_whole = is_whole && !self.faults.is_armed("forget");
        let has_history = is_whole && self.setting.sandbox.config().join("projects").exists();
        self.program.iter_mut().for_each(|program| program.review(has_history));
        let reviewed = self.view(false).await.map(drop);
        self.keep_breaches();
        reviewed
    }
}
