//! Tells a message's data from its shape.

/// What the value of a field is to the protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Holds {
    #[default]
    Shape,
    /// Whatever a tool, a model or a user chose, of any type.
    Data,
    /// If it is an object, its keys are names of things.
    Map,
    /// The things that this installation has. Only the fields that all of them share are shape.
    Catalogue,
}

/// `within` is the key or the kind of block that holds the field.
pub fn holds(kind: &str, within: &str, key: &str) -> Holds {
    match key {
        "input" if within == "request" && kind.ends_with("/hook_callback") => Holds::Shape,
        "message" if within == "request" => Holds::Data,
        "content" if within.ends_with("_result") || kind.ends_with("/elicitation") => Holds::Data,
        "input" | "tool_input" | "updatedInput" | "tool_response" | "tool_use_result" | "toolUseResult"
        | "structured_output" | "mcp_response" | "_meta" | "settings" | "env" | "headers" | "schema"
        | "inputSchema" | "input_schema" | "jsonSchema" | "requested_schema" => Holds::Data,
        "modelUsage" | "hooks" | "servers" => Holds::Map,
        "commands" | "slash_commands" | "tools" | "agents" | "models" | "skills" | "plugins" | "mcp_servers"
        | "mcpServers" => Holds::Catalogue,
        _ if key.starts_with("by_") || key.starts_with("model_usage") => Holds::Map,
        _ => Holds::Shape,
    }
}

/// Whether a key is a model, an id, a path or prose, in a map that `holds` does not know.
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
