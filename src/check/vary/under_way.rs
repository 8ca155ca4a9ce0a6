//! What is under way at each point of a session.

use serde_json::Value;

use super::line::Line;
use crate::protocol::wire::Wire;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Idle,
    Requesting,
    Text,
    Thinking,
    ToolInput,
    ToolRunning,
    Permission,
    Compacting,
}

impl Phase {
    pub const ALL: [Phase; 9] = {
        use Phase::*;
        [Starting, Idle, Requesting, Text, Thinking, ToolInput, ToolRunning, Permission, Compacting]
    };

    /// Those in which the model or its tools are at work.
    pub const WORKING: [Phase; 6] = {
        use Phase::*;
        [Requesting, Text, Thinking, ToolInput, ToolRunning, Permission]
    };

    pub fn words(self) -> &'static str {
        match self {
            Phase::Starting => "before a turn's `init`",
            Phase::Idle => "between turns",
            Phase::Requesting => "while the model is awaited",
            Phase::Text => "while text streams",
            Phase::Thinking => "while thinking streams",
            Phase::ToolInput => "while a tool's input streams",
            Phase::ToolRunning => "while a tool runs",
            Phase::Permission => "while a permission waits",
            Phase::Compacting => "during compaction",
        }
    }
}

/// A block of the main thread that has started and not stopped.
pub struct OpenBlock {
    pub index: Value,
    pub kind: String,
    pub text: String,
    has_delta: bool,
    pub is_finalized: bool,
}

#[derive(Default)]
pub struct UnderWay {
    pub wire: Wire,
    has_ended: bool,
    /// A CLI that refuses to start writes a `result` too, and then nothing more.
    has_had_turn: bool,
    is_compacting: bool,
    /// The model has been asked, and nothing of its reply has come.
    is_requesting: bool,
    /// The `message_start` of the message that is streaming.
    pub message: Option<Line>,
    pub block: Option<OpenBlock>,
    /// The main thread's calls that have no result.
    pub calls: Vec<Value>,
}

impl UnderWay {
    /// None where the CLI writes nothing more, and between the steps of one thing.
    pub fn phase(&self) -> Option<Phase> {
        let block = self.block.as_ref().filter(|block| block.has_delta && !block.is_finalized);
        Some(match block.map(|block| &*block.kind) {
            _ if self.has_ended => return None,
            _ if self.is_compacting => Phase::Compacting,
            _ if self.wire.cli_requests.iter().any(|request| request.asks_permission()) => Phase::Permission,
            Some("text") => Phase::Text,
            Some("thinking") => Phase::Thinking,
            Some("tool_use") => Phase::ToolInput,
            _ if !self.calls.is_empty() => Phase::ToolRunning,
            _ if self.wire.is_in_turn => return self.is_requesting.then_some(Phase::Requesting),
            _ if self.wire.is_prompted => Phase::Starting,
            _ => return self.has_had_turn.then_some(Phase::Idle),
        })
    }

    pub fn observe(&mut self, line: &Line) {
        let event = &line["event"];
        self.is_requesting &= !line.is_streamed() && !line.is("assistant");
        _ = if line.is_from_client() { self.wire.client_sent(line) } else { self.wire.cli_sent(line) };
        match line.kind() {
            _ if line.is_from_subagent() => {}
            "start" => *self = Self::default(),
            "exit" | "client/signal" => self.has_ended = true,
            "client/eof" => self.has_ended |= !self.wire.is_in_turn && !self.wire.is_prompted,
            "system/init" => (self.has_had_turn, self.is_requesting) = (true, true),
            "system/status" if line["status"] == "compacting" => self.is_compacting = true,
            "system/status" if line["status"] == "requesting" => self.is_requesting = true,
            "system/status" if line["permissionMode"].is_string() => {}
            "system/status" | "system/compact_boundary" => (self.is_compacting, self.is_requesting) = (false, false),
            "stream_event/message_start" => (self.message, self.block) = (Some(line.clone()), None),
            "stream_event/message_stop" => (self.message, self.block) = (None, None),
            "stream_event/content_block_start" => {
                let (index, kind) = (event["index"].clone(), event["content_block"]["type"].as_str().unwrap_or(""));
                let text = String::new();
                self.block = Some(OpenBlock { index, kind: kind.into(), text, has_delta: false, is_finalized: false });
            }
            "stream_event/content_block_delta" => {
                if let Some(block) = &mut self.block {
                    block.text += event["delta"][&block.kind].as_str().unwrap_or("");
                    block.has_delta = true;
                }
            }
            "stream_event/content_block_stop" => self.block = None,
            "assistant" => {
                self.block.iter_mut().for_each(|block| block.is_finalized = true);
                self.calls.extend(line.blocks().iter().filter(|block| block["type"] == "tool_use").cloned());
            }
            "user" => self.calls.retain(|call| line.blocks().iter().all(|block| block["tool_use_id"] != call["id"])),
            "result" => (self.message, self.block, self.calls, self.is_compacting) = (None, None, Vec::new(), false),
            _ => {}
        }
    }
}
