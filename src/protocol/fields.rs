//! The table of fields whose contents are not the protocol's: what a user, a model or a tool put there.
//!
//! Drift compares no such contents, and scrub trusts no key inside them.

/// What the value of a field is to the protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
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
        "content" if within.ends_with("_result") || kind.ends_with("/elicitation") => Holds::Data,
        _ => by_key(key.as_bytes()),
    }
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
