//! The JSON Schema of a capture's lines.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::format::{ApiRequest, Header, VERSION};

/// The writer puts each line together by hand, to keep its bytes, so no type has this shape.
pub struct AnyLine;

impl JsonSchema for AnyLine {
    fn schema_name() -> Cow<'static, str> {
        "CaptureLine".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let header = generator.subschema_for::<Header>();
        let payloads = [
            "msg",
            "text",
            "base64",
            "eof",
            "signal",
            "exit",
            "request",
            "typed",
            "own_prompt",
            "chosen",
            "fault",
            "look",
            "lapse",
            "breach",
        ]
        .map(|key| json_schema!({ "required": [key] }));
        json_schema!({
            "description": "A line of a capture. Readers ignore the keys that they don't know.",
            "type": "object",
            "oneOf": [
                { "allOf": [header], "required": ["conform"], "properties": { "conform": { "const": VERSION } } },
                {
                    "required": ["t", "from"],
                    "oneOf": payloads,
                    "properties": {
                        "t": { "type": "integer", "minimum": 0, "description": "Milliseconds since the process started." },
                        "from": { "enum": ["client", "cli", "stderr", "api", "conform"] },
                        "msg": { "type": "object", "description": "A line that is exactly one JSON object, byte for byte." },
                        "text": { "type": "string", "description": "Any other line." },
                        "base64": { "type": "string", "description": "A line that is not UTF-8." },
                        "newline": { "const": false, "description": "The line had no newline." },
                        "eof": { "const": true, "description": "The client closed stdin." },
                        "signal": { "type": "string", "description": "The signal that the client sent, or that ended the CLI." },
                        "exit": { "type": "integer", "description": "The CLI's exit status." },
                        "request": generator.subschema_for::<ApiRequest>(),
                        "typed": { "type": "string", "description": "What the person typed for the next prompt." },
                        "chosen": { "type": "string", "description": "The mode or model that the person chose." },
                        "own_prompt": { "const": true, "description": "The next prompt is the client's own." },
                        "fault": { "type": "string", "description": "What conform did to the CLI." },
                        "look": { "type": "object", "description": "What a live client showed here." },
                        "lapse": { "type": "string", "description": "What a live client failed to do." },
                        "breach": { "type": "object", "description": "How an ACP agent broke its protocol here." },
                    },
                },
            ],
        })
    }
}
