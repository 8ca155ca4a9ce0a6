//! The table of fields: which hold what a user, a model or a tool put there, and which hold ids, times or a word from
//! a closed set.
//!
//! Drift does not compare what is not the protocol's, and scrub trusts no key inside it.

/// What the value of a field is to the protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Holds {
    /// The protocol's own keys and values.
    #[default]
    Protocol,
    /// Whatever a tool, a model or a user chose, of any type.
    Data,
    /// A document in another format, such as settings or an MCP message. Its keys mean what that format says.
    Document,
    /// If it is an object, its keys are names of things.
    Map,
    /// The things that this installation has. Only the fields that all of them share are the protocol's.
    Catalogue,
}

impl Holds {
    /// Whether the protocol says nothing about what is inside.
    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Data | Self::Document)
    }
}

/// The key of a tool's result in the form that is meant for clients.
pub const TOOL_USE_RESULT: &str = "tool_use_result";

/// What a key holds wherever it stands.
pub fn by_key(key: &[u8]) -> Holds {
    match key {
        b"input" | b"tool_input" | b"updatedInput" | b"arguments" | b"inputSchema" => Holds::Data,
        b"tool_response" | b"tool_use_result" | b"toolUseResult" => Holds::Data,
        b"structured_output" | b"structuredContent" | b"_meta" | b"attachment" | b"snapshot" => Holds::Data,
        b"mcp_response" | b"settings" | b"env" | b"headers" => Holds::Document,
        b"schema" | b"input_schema" | b"jsonSchema" | b"requested_schema" => Holds::Document,
        b"modelUsage" | b"hooks" | b"servers" => Holds::Map,
        b"commands" | b"slash_commands" | b"tools" | b"agents" | b"models" | b"skills" | b"plugins" => Holds::Catalogue,
        b"mcp_servers" | b"mcpServers" => Holds::Catalogue,
        _ if key.starts_with(b"by_") || key.starts_with(b"model_usage") => Holds::Map,
        _ => Holds::Protocol,
    }
}

/// What a key holds in a message of this kind. `within` is the key, or the kind of block, that has the field.
pub fn holds(kind: &str, within: &str, key: &str) -> Holds {
    match key {
        "input" if within == "request" && kind.ends_with("/hook_callback") => Holds::Protocol,
        "message" if within == "request" => Holds::Document,
        "content" if kind.ends_with("/elicitation") => Holds::Data,
        // The CLI decides the type of these, and a tool or a model what is inside.
        "content" if within.ends_with("_result") && within != TOOL_USE_RESULT => Holds::Document,
        "input" | "tool_input" | "updatedInput" => Holds::Document,
        // The CLI's own tools fill this with their own fields. The caller must leave out what other tools put there.
        TOOL_USE_RESULT => Holds::Protocol,
        "answers" | "annotations" if within == TOOL_USE_RESULT => Holds::Map,
        _ => by_key(key.as_bytes()),
    }
}

/// What a field's string or number stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Meaning {
    /// A word from a closed set, such as a status.
    Choice,
    /// The name of a tool or an agent. A session's are fixed, but users can add their own.
    Name,
    Id,
    /// A moment or a duration, which differs from run to run.
    Time,
    #[default]
    Other,
}

/// Goes by the last word of the key, so that it also fits fields which are yet to come.
pub fn meaning(within: &str, key: &str) -> Meaning {
    match key {
        "name" if within.ends_with("tool_use") => return Meaning::Name,
        "tool_name" | "toolName" | "last_tool_name" | "toolsUsed" | "display_name" => return Meaning::Name,
        "subagent_type" | "agent_type" | "agentType" | "hook_name" => return Meaning::Name,
        "compact_result" | "hook_event_name" | "hookEventName" | "local_command" => return Meaning::Choice,
        "call_ended" | "refused_by" | "capabilities" => return Meaning::Choice,
        "command" if within == "local_command_run" => return Meaning::Choice,
        _ if key.to_ascii_lowercase().contains("duration") => return Meaning::Time,
        _ => {}
    }
    let is_start = |pair: &[u8]| pair[0] == b'_' || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let start = key.as_bytes().windows(2).rposition(is_start).map_or(0, |at| at + 1);
    match key[start..].to_ascii_lowercase().as_str() {
        "id" | "ids" | "uuid" | "uuids" => Meaning::Id,
        "ms" | "seconds" | "time" | "at" => Meaning::Time,
        "type" | "subtype" | "kind" | "category" | "status" | "state" | "phase" | "outcome" | "reason" | "error"
        | "code" | "mode" | "role" | "source" | "origin" | "producer" | "provider" | "trigger" | "event" | "action"
        | "behavior" | "decision" | "destination" | "scope" | "level" | "priority" | "effort" | "tier" | "speed"
        | "basis" | "style" | "display" => Meaning::Choice,
        _ => Meaning::Other,
    }
}

/// Whether a string could be one of a closed set. Some keys, such as `error`, also hold prose, paths or ids.
pub fn is_word(text: &str) -> bool {
    text.len() <= 60
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-/:".contains(&byte))
        && text.bytes().filter(u8::is_ascii_digit).count() <= 3
}

/// Whether one release sends this word in some runs and not in others. The CLI lists this capability for as long as
/// its plugins are still loading.
pub fn depends_on_timing(word: &str) -> bool {
    word == "prompts_screened_v1"
}

/// Whether a key is a model, an id, a path or prose, in a map that the table does not know.
pub fn is_data_key(key: &str) -> bool {
    let (mut has_dash, mut has_digit) = (false, false);
    for byte in key.bytes() {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {}
            b'0'..=b'9' => has_digit = true,
            b'-' => has_dash = true,
            _ => return true,
        }
    }
    let is_id = has_digit && (has_dash || key.starts_with("toolu_") || key.starts_with("msg_"));
    is_id || key.is_empty() || key.len() > 80 || key.starts_with("mcp__") || key.as_bytes()[0].is_ascii_digit()
}
