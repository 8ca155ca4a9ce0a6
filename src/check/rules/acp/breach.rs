//! The ways in which an ACP agent can fail its editor, each with what ACP asks in its place.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::check::rules::prelude::*;
use crate::protocol::Span;
use crate::text;

const SPECIFICATION: &str = "https://agentclientprotocol.com/protocol/v1";

/// One fault of an ACP agent's. A recording holds it as a remark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breach {
    pub kind: BreachKind,
    /// What was wrong in this case.
    pub detail: String,
    /// The agent's line.
    pub line: Value,
}

/// Each has its rule, its words, and the page of the specification. Where the protocol's test kit lists a MUST, the
/// kit's id for it follows.
macro_rules! kinds {
    ($($kind:ident: $rule:literal, $fault:literal, $page:literal, $requirement:literal $(, $id:literal)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum BreachKind { $($kind),* }

        impl BreachKind {
            pub fn rule(self) -> &'static str {
                match self { $(Self::$kind => $rule),* }
            }

            fn message(self) -> &'static str {
                match self { $(Self::$kind => concat!($fault $(, " (", $id, ")")?)),* }
            }

            fn requirement(self) -> String {
                let (words, page) = match self { $(Self::$kind => ($requirement, $page)),* };
                format!("{words}: {SPECIFICATION}/{page}")
            }
        }
    };
}

kinds! {
    Schema: "acp-message", "a message does not fit ACP's schema", "schema",
        "Each message MUST fit its type", "ACP-SCHEMA-001";
    Response: "acp-message", "a response is not JSON-RPC's", "overview",
        "A response MUST have either a `result`, or an `error` with a code and a message", "ACP-JSONRPC-002";
    Unoffered: "acp-message", "the agent uses a capability that the editor did not offer", "initialization",
        "An agent MUST take a capability that is left out for one that is not supported";
    EmptyChunk: "acp-message", "a chunk has no text", "prompt-turn", "A chunk reports the model's output";
    RelativePath: "acp-path", "a path is not absolute", "overview", "Each path MUST be absolute", "ACP-PROMPT-004";
    OtherSession: "acp-session", "a message names another session", "session-setup",
        "It MUST have the id that `session/new` gave", "ACP-PROMPT-002";
    UnknownMode: "acp-session", "the current mode is not offered", "session-modes",
        "It is one of `availableModes`", "ACP-MODES-001";
    UnknownValue: "acp-session", "a setting's value is not offered", "session-config-options",
        "It is one of the setting's `options`", "ACP-CONFIG-001";
    SettingsLeftOut: "acp-session", "the answer to a change does not have the setting as it now is",
        "session-config-options", "It MUST list all settings with their values", "ACP-CONFIG-002";
    ContextSize: "acp-session", "the context's size is not the model's", "prompt-turn",
        "`size` is the size of the session's context window";
    ContextEmpty: "acp-session", "the context is said to be empty, and is not", "prompt-turn",
        "`used` is the number of tokens that are in the context now";
    NotCancelled: "acp-turn", "a cancelled turn does not end as `cancelled`", "prompt-turn#cancellation",
        "After `session/cancel` the answer MUST be that stop reason, and no error", "ACP-CANCEL-001";
    AfterCancel: "acp-turn", "output comes after a cancelled turn has ended", "prompt-turn#cancellation",
        "An agent MUST send it before it answers the prompt", "ACP-CANCEL-002";
    StopReason: "acp-turn", "the stop reason is not how the turn ended", "prompt-turn#stop-reasons",
        "An agent must give the reason that corresponds, and `end_turn` says that the model finished";
    OutsideTurn: "acp-turn", "output comes outside any turn", "prompt-turn",
        "An agent answers a prompt once no call is pending and the output is reported";
    UnknownCall: "acp-call", "an update names a call that was not announced", "tool-calls#updating",
        "A call is created with `tool_call`, and only then updated";
    UnannouncedCall: "acp-call", "a permission request names a call that was not announced",
        "tool-calls#requesting-permission", "Its `toolCall` updates a call that `tool_call` has created";
    RepeatedCall: "acp-call", "a call is announced twice", "tool-calls#creating",
        "A `toolCallId` is unique in its session";
    NoChoice: "acp-call", "a permission request leaves the user no choice", "tool-calls#permission-options",
        "Its options have unique ids, and let the user allow or reject";
    HiddenCommand: "acp-call", "a permission request shows the model's words in place of the command",
        "tool-calls#requesting-permission", "The user decides by the call's `title` and `content`";
    Diff: "acp-call", "a diff is not the change that was made", "tool-calls#diffs",
        "`oldText` is the text before, or null for a new file, and `newText` the text after";
    RepeatedPlan: "acp-plan", "a plan is shown twice, as a plan and as a call", "agent-plan",
        "An editor shows both";
    StalePlan: "acp-plan", "the plan is not the CLI's list of things to do", "agent-plan#updating-plans",
        "Each update MUST list all entries with their current status";
    LoadFailed: "acp-replay", "a session can't be loaded", "session-setup#loading-sessions",
        "With `loadSession`, `session/load` MUST restore it", "ACP-LOAD-001";
    ReplayLacks: "acp-replay", "`session/load` leaves out a part of the conversation, or moves it",
        "session-setup#loading-sessions", "An agent MUST replay the entire conversation";
    ReplayAdds: "acp-replay", "`session/load` shows what was no part of the conversation",
        "session-setup#loading-sessions", "An agent MUST replay the conversation, as `session/prompt` showed it";
    AfterLoad: "acp-replay", "history comes after the answer to `session/load`", "session-setup#loading-sessions",
        "An agent MUST answer once all of it is sent", "ACP-LOAD-002";
    ReplayOnResume: "acp-replay", "`session/resume` replays the history", "session-setup#resuming-sessions",
        "An agent MUST NOT send it there", "ACP-RESUME-002";
}

impl Breach {
    /// `entry` is the remark that holds it.
    pub fn report(&self, entry: &Entry, tally: &mut Tally) {
        let key = br#""line":"#;
        let start = memchr::memmem::find(entry.source, key).map_or(0, |at| at + key.len());
        let place = Place::new(entry, Span::new(start, entry.source.len()));
        let label = format!("{}. {}", text::clipped(&self.detail, 300), self.kind.requirement());
        tally.checks += 1;
        tally.report(Blame::Client, place, self.kind.message()).label(label);
    }
}
