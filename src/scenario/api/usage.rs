//! The token counts of a message, in the places where the Messages API reports them.

use serde_json::{Value, json};

use crate::scenario::{Json, Reply};

const OUTPUT_TOKENS: u64 = 20;
const ONLY_AT_START: [&str; 3] = ["cache_creation", "service_tier", "inference_geo"];
const ONLY_AT_END: [&str; 3] = ["output_tokens_details", "server_tool_use", "iterations"];
const IN_AN_ITERATION: [&str; 5] =
    ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "cache_creation"];

pub struct Usage {
    /// In `message_start`.
    pub at_start: Json,
    /// In `message_delta`.
    pub at_end: Json,
    /// In a message that is not streamed.
    pub whole: Json,
}

impl Usage {
    pub fn of(reply: &Reply) -> Self {
        let mut whole = Json::new();
        whole.insert("input_tokens".into(), reply.input_tokens.into());
        whole.insert("output_tokens".into(), OUTPUT_TOKENS.into());
        whole.extend(reply.usage.clone());
        complete(&mut whole);
        let mut at_start = keys_of(&whole, |key| !ONLY_AT_END.contains(&key));
        at_start.insert("output_tokens".into(), 1.into());
        let at_end = keys_of(&whole, |key| !ONLY_AT_START.contains(&key));
        Self { at_start, at_end, whole }
    }
}

/// Adds what the reply doesn't set, in agreement with what it does.
fn complete(usage: &mut Json) {
    let written = usage.entry("cache_creation_input_tokens").or_insert(0.into()).clone();
    usage.entry("cache_read_input_tokens").or_insert(0.into());
    usage
        .entry("cache_creation")
        .or_insert(json!({"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0}));
    usage.entry("service_tier").or_insert("standard".into());
    usage.entry("inference_geo").or_insert("not_available".into());
    usage.entry("output_tokens_details").or_insert(json!({"thinking_tokens": 0}));
    let mut iteration = keys_of(usage, |key| IN_AN_ITERATION.contains(&key));
    iteration.insert("type".into(), "message".into());
    usage.entry("iterations").or_insert(Value::Array(vec![iteration.into()]));
}

fn keys_of(usage: &Json, is_kept: impl Fn(&str) -> bool) -> Json {
    usage.clone().into_iter().filter(|(key, _)| is_kept(key)).collect()
}
