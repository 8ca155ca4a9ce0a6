//! What each kind of line from the CLI says about turns. No arm here is a catch-all, so a new kind must be given
//! its role.

use super::body::{Body, System};
use super::message::Message;
use super::stream::EventBody;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnRole {
    /// A turn is running, and a `result` will end it. The line opens a turn if none is open.
    Opens,
    /// The CLI has taken a prompt, but the line alone promises no `result`. Only a reader that must guess when
    /// the prompt was sent has a use for this.
    FollowsPrompt,
    Ends,
    /// It may come in a turn or between turns.
    Unrelated,
}

impl Message<'_> {
    #[inline(always)]
    pub fn turn_role(&self) -> TurnRole {
        let role = match &self.body {
            Body::Result(_) => return TurnRole::Ends,
            Body::Stream(event) if matches!(event.body, EventBody::MessageStop) => TurnRole::Unrelated,
            Body::Stream(_) => TurnRole::Opens,
            Body::Assistant(_) if self.is_true("isReplay") => TurnRole::FollowsPrompt,
            Body::Assistant(_) => TurnRole::Opens,
            // A control request such as `set_model` prints this too.
            Body::User(user) if user.is_command_output() => TurnRole::Unrelated,
            Body::User(_) | Body::Reset => TurnRole::FollowsPrompt,
            Body::System(system) => system.turn_role(),
            Body::Request(_) | Body::Response(_) | Body::Cancel(_) | Body::Other => TurnRole::Unrelated,
        };
        // A subagent may outlive the turn that started it.
        if self.parent.is_some() { TurnRole::Unrelated } else { role }
    }
}

impl System<'_> {
    fn turn_role(&self) -> TurnRole {
        match self {
            System::Init => TurnRole::Opens,
            System::Status(Some(status)) if &**status == "compacting" => TurnRole::Opens,
            System::Status(Some(_)) | System::Running => TurnRole::FollowsPrompt,
            System::Status(None)
            | System::ModeChanged
            | System::CompactBoundary
            | System::ThinkingTokens(_)
            | System::ApiRetry
            | System::Fallback
            | System::TaskStarted { .. }
            | System::TaskEnded { .. }
            | System::Hook
            | System::Other => TurnRole::Unrelated,
        }
    }
}
