//! Turns a reply into the Messages API's server-sent events.

use serde_json::{Value, json};

use super::request::Request;
use super::usage::Usage;
use crate::scenario::{ApiError, Json, Part, Reply};

const WORDS_PER_DELTA: usize = 4;
/// Splits text that has few spaces or none, such as Japanese or a tool's input.
const MOST_BYTES_PER_DELTA: usize = 48;
const TOKENS_PER_THINKING_DELTA: u64 = 50;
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
    pub fn new(reply: &Reply, request: &Request, serial: &str) -> Self {
        let usage = Usage::of(reply);
        let mut message = json!({
            "id": format!("msg_{serial:0>24}"), "type": "message", "role": "assistant", "model": request.model,
            "content": [], "stop_reason": null, "stop_sequence": null, "usage": usage.at_start,
            "stop_details": null,
        });
        let ending =
            json!({"stop_reason": stop_reason(reply), "stop_sequence": null, "stop_details": reply.stop_details});
        let mut stream = Stream::default();
        stream.send(json!({"type": "message_start", "message": message}));
        for part in reply.parts() {
            match part {
                Part::Text(text) => stream.text(text, pieces(text)),
                Part::LongText(long) => stream.text(&long.copies().collect::<String>(), long.copies()),
                Part::Thinking(text) => stream.thinking(text, request.wants_thinking_text()),
                Part::RedactedThinking => stream.block(json!({"type": "redacted_thinking", "data": OPAQUE})),
                Part::Tool(call) => {
                    let id = format!("toolu_{serial:0>20}{:04}", stream.blocks.len());
                    stream.block(json!({"type": "tool_use", "id": id, "name": call.name, "input": call.input}));
                }
                Part::Block(block) => stream.block(json!(block)),
                Part::Citation(citation) => stream.cite(citation),
                Part::Hold(name) => stream.actions.push(Action::Hold(name.clone())),
                Part::Cut => stream.actions.push(Action::Cut),
                Part::Event(event) => stream.raw_event(&event.kind, &event.json),
                Part::Error(failure) => {
                    stream.send(error(failure));
                    return Self { actions: stream.actions, whole: Err(failure.clone()) };
                }
            }
        }
        stream.close();
        stream.send(json!({"type": "message_delta", "delta": ending, "usage": usage.at_end}));
        stream.send(json!({"type": "message_stop"}));
        message["content"] = stream.blocks.into();
        message["usage"] = usage.whole.into();
        for (key, value) in ending.as_object().into_iter().flatten() {
            message[key] = value.clone();
        }
        Self { actions: stream.actions, whole: Ok(message) }
    }
}

fn stop_reason(reply: &Reply) -> &str {
    let calls_a_tool = reply.parts().iter().any(|part| matches!(part, Part::Tool(_)));
    reply.stop_reason.as_deref().unwrap_or(if calls_a_tool { "tool_use" } else { "end_turn" })
}

pub fn error(error: &ApiError) -> Value {
    let kind = match error.status() {
        402 => "billing_error",
        504 => "timeout_error",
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
    /// The index of the last of them, while it is open.
    open: Option<u64>,
    next_index: u64,
}

impl Stream {
    fn text(&mut self, text: &str, pieces: impl IntoIterator<Item = impl AsRef<str>>) {
        self.open(json!({"type": "text", "text": ""}), json!({"type": "text", "text": text}));
        for piece in pieces {
            self.delta(json!({"type": "text_delta", "text": piece.as_ref()}));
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

    /// A block that has no text. A call's input comes as deltas, and anything else whole.
    fn block(&mut self, block: Value) {
        let mut start = block.clone();
        let input = start.get_mut("input").map(|input| std::mem::replace(input, json!({})).to_string());
        self.open(start, block);
        for piece in pieces(&input.unwrap_or_default()) {
            self.delta(json!({"type": "input_json_delta", "partial_json": piece}));
        }
        self.close();
    }

    fn cite(&mut self, citation: &Json) {
        self.delta(json!({"type": "citations_delta", "citation": citation}));
        if let Some(Value::Object(block)) = self.blocks.last_mut()
            && let Value::Array(citations) = block.entry("citations").or_insert(json!([]))
        {
            citations.push(json!(citation));
        }
    }

    /// Later blocks are numbered after one that the event starts.
    fn raw_event(&mut self, kind: &str, json: &str) {
        #[derive(serde::Deserialize)]
        struct Start {
            index: u32,
        }
        if kind == "content_block_start"
            && let Ok(Start { index }) = serde_json::from_str(json)
        {
            self.next_index = self.next_index.max(u64::from(index) + 1);
        }
        self.send_raw(kind, json);
    }

    fn open(&mut self, start: Value, whole: Value) {
        self.close();
        self.open = Some(self.next_index);
        self.next_index += 1;
        self.blocks.push(whole);
        self.send(json!({"type": "content_block_start", "index": self.open, "content_block": start}));
    }

    fn delta(&mut self, delta: Value) {
        self.send(json!({"type": "content_block_delta", "index": self.open, "delta": delta}));
    }

    fn close(&mut self) {
        let Some(index) = self.open else { return };
        if self.blocks.last().is_some_and(|block| block["type"] == "thinking") {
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
    let mut pieces = Vec::new();
    let (mut piece, mut words) = (String::new(), 0);
    for character in text.chars() {
        if words == WORDS_PER_DELTA || piece.len() + character.len_utf8() > MOST_BYTES_PER_DELTA {
            pieces.push(std::mem::take(&mut piece));
            words = 0;
        }
        piece.push(character);
        words += usize::from(character == ' ');
    }
    pieces.extend((!piece.is_empty()).then_some(piece));
    pieces
}
