//! Turns a reply into the Messages API's server-sent events.

use serde_json::{Value, json};

use super::request::Request;
use crate::script::scenario::{ApiError, Part, Reply};

const WORDS_PER_DELTA: usize = 4;
const TOKENS_PER_THINKING_DELTA: u64 = 50;
const OUTPUT_TOKENS: u64 = 20;
/// Base64, as real signatures and redacted data are.
const OPAQUE: &str = "c2NyaXB0ZWQ=";

pub enum Action {
    Send(String),
    Hold(String),
    Cut,
}

/// A reply in both of the forms that a request can ask for.
pub struct Message {
    pub actions: Vec<Action>,
    pub whole: Result<Value, ApiError>,
}

impl Message {
    /// The message's ids are made from `serial`, so that they are the same in every recording.
    pub fn new(reply: &Reply, request: &Request, serial: String) -> Self {
        let mut message = json!({
            "id": format!("msg_{serial:0>24}"), "type": "message", "role": "assistant", "model": request.model,
            "content": [], "stop_reason": null, "stop_sequence": null,
            "usage": {"input_tokens": reply.input_tokens, "output_tokens": 1},
        });
        let mut stream = Stream::default();
        stream.send(json!({"type": "message_start", "message": message}));
        for part in &reply.content {
            match part {
                Part::Text(text) => stream.text(text),
                Part::Thinking(text) => stream.thinking(text, request.wants_thinking_text()),
                Part::RedactedThinking => {
                    let block = json!({"type": "redacted_thinking", "data": OPAQUE});
                    stream.open(block.clone(), block);
                    stream.close();
                }
                Part::Tool(call) => {
                    let id = format!("toolu_{serial:0>20}{:04}", stream.blocks.len());
                    stream.tool(&id, &call.name, json!(call.input));
                }
                Part::Hold(name) => stream.actions.push(Action::Hold(name.clone())),
                Part::Cut => stream.actions.push(Action::Cut),
                Part::Event(event) => stream.send_raw(&event.kind, &event.json),
                Part::Error(failure) => {
                    stream.send(error(failure));
                    return Self { actions: stream.actions, whole: Err(failure.clone()) };
                }
            }
        }
        stream.close();
        let calls_a_tool = reply.content.iter().any(|part| matches!(part, Part::Tool(_)));
        let stop_reason = reply.stop_reason.as_deref().unwrap_or(if calls_a_tool { "tool_use" } else { "end_turn" });
        stream.send(json!({
            "type": "message_delta", "delta": {"stop_reason": stop_reason, "stop_sequence": null},
            "usage": {"output_tokens": OUTPUT_TOKENS},
        }));
        stream.send(json!({"type": "message_stop"}));
        message["content"] = stream.blocks.into();
        message["stop_reason"] = stop_reason.into();
        message["usage"]["output_tokens"] = OUTPUT_TOKENS.into();
        Self { actions: stream.actions, whole: Ok(message) }
    }
}

pub fn error(error: &ApiError) -> Value {
    let kind = match error.status() {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    json!({"type": "error", "error": {"type": kind, "message": error.message}})
}

#[derive(Default)]
struct Stream {
    actions: Vec<Action>,
    /// The blocks so far, in their final form.
    blocks: Vec<Value>,
    open: Option<usize>,
}

impl Stream {
    fn text(&mut self, text: &str) {
        self.open(json!({"type": "text", "text": ""}), json!({"type": "text", "text": text}));
        for piece in pieces(text) {
            self.delta(json!({"type": "text_delta", "text": piece}));
        }
    }

    fn thinking(&mut self, text: &str, shown: bool) {
        self.open(
            json!({"type": "thinking", "thinking": "", "signature": ""}),
            json!({"type": "thinking", "thinking": if shown { text } else { "" }, "signature": OPAQUE}),
        );
        for piece in pieces(text) {
            self.delta(match shown {
                true => json!({"type": "thinking_delta", "thinking": piece}),
                false => {
                    json!({"type": "thinking_delta", "thinking": "", "estimated_tokens": TOKENS_PER_THINKING_DELTA})
                }
            });
        }
    }

    fn tool(&mut self, id: &str, name: &str, input: Value) {
        let block = |input| json!({"type": "tool_use", "id": id, "name": name, "input": input});
        self.open(block(&json!({})), block(&input));
        for piece in pieces(&input.to_string()) {
            self.delta(json!({"type": "input_json_delta", "partial_json": piece}));
        }
        self.close();
    }

    fn open(&mut self, start: Value, whole: Value) {
        self.close();
        self.open = Some(self.blocks.len());
        self.blocks.push(whole);
        self.send(json!({"type": "content_block_start", "index": self.open, "content_block": start}));
    }

    fn delta(&mut self, delta: Value) {
        self.send(json!({"type": "content_block_delta", "index": self.open, "delta": delta}));
    }

    fn close(&mut self) {
        let Some(index) = self.open else { return };
        if self.blocks[index]["type"] == "thinking" {
            self.delta(json!({"type": "signature_delta", "signature": OPAQUE}));
        }
        self.send(json!({"type": "content_block_stop", "index": index}));
        self.open = None;
    }

    fn send(&mut self, event: Value) {
        self.send_raw(event["type"].as_str().unwrap_or_default(), &event.to_string());
    }

    fn send_raw(&mut self, kind: &str, json: &str) {
        self.actions.push(Action::Send(format!("event: {kind}\ndata: {json}\n\n")));
    }
}

fn pieces(text: &str) -> Vec<String> {
    text.split_inclusive(' ').collect::<Vec<_>>().chunks(WORDS_PER_DELTA).map(<[&str]>::concat).collect()
}
