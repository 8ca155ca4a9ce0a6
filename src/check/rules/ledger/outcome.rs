//! How the last turn ended, as far as the wire tells.

use super::process::Turn;
use crate::check::view::TurnOutcome::{self, Error as Failed, Interrupted, Success};
use crate::protocol::{Body, Message, System};

#[derive(Default)]
pub struct Outcomes {
    /// What a client may show for the last `result`, the usual one first.
    pub allowed: &'static [TurnOutcome],
    /// A compaction of this turn failed, which the CLI still calls a success.
    has_failed_compaction: bool,
}

impl Outcomes {
    /// Takes a line of the CLI's, and the turn that it ended.
    #[inline]
    pub fn observe(&mut self, message: &Message, ended: Option<&Turn>) {
        match &message.body {
            Body::System(System::Status(None)) => {
                self.has_failed_compaction |= message.string("compact_result").as_deref() == Some("failed");
            }
            Body::Result(result) => {
                let was_stopped = ended.is_some_and(|turn| turn.is_interrupted);
                let is_doubtful = std::mem::take(&mut self.has_failed_compaction)
                    || message.get("local_command").is_some()
                    || matches!(message.string("stop_reason").as_deref(), Some("refusal" | "max_tokens"));
                self.allowed = match (result.was_aborted(), was_stopped, result.failed()) {
                    (true, true, _) => &[Interrupted],
                    (true, false, _) | (false, true, true) => &[Interrupted, Failed],
                    (false, false, true) => &[Failed],
                    (false, true, false) => &[Success, Interrupted, Failed],
                    _ if !result.is_clean() => &[Success, Interrupted, Failed],
                    _ if is_doubtful => &[Success, Failed],
                    _ => &[Success],
                };
            }
            _ => {}
        }
    }
}
