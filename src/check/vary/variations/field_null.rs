use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "field-null",
    layer: Layer::Optional,
    summary: "Each field that may be null is null",
    source: "The SDK's types allow null there, and the real CLI passes on the API's",
    cases,
};

const NULLABLE: [(&str, &str); 6] = [
    ("result", "stop_reason"),
    ("system/init", "effort"),
    ("system/api_retry", "error_status"),
    (
        "assistant",
        "message.usage.cache_creation_input_tokens message.usage.cache_read_input_tokens message.usage.cache_creation \
        message.usage.server_tool_use message.usage.service_tier",
    ),
    (
        "stream_event/message_start",
        "event.message.usage.cache_creation_input_tokens event.message.usage.cache_read_input_tokens",
    ),
    ("stream_event/message_delta", "event.usage.input_tokens event.usage.cache_read_input_tokens"),
];

fn cases() -> Vec<Case> {
    let case = |kind: &'static str, field: &str| {
        let pointer = format!("/{}", field.replace('.', "/"));
        Case::new(format!("`{kind}` has a null `{field}`"), move |session, at| {
            session.change_all(at, |line| {
                require(line.kind() == kind && line.pointer(&pointer) != Some(&Value::Null))?;
                line.pointer(pointer.rsplit_once('/')?.0)?.as_object()?;
                Some(line.with(|line| _ = set(line, &pointer, Value::Null)))
            })
        })
    };
    let citations = Case::new("a text block has null `citations`", |session, at| {
        session.change_all(at, |line| {
            require(line.kind() == "assistant" && line.only_block("text")?.get("citations").is_none())?;
            Some(line.with(|line| _ = set(line, "/message/content/0/citations", Value::Null)))
        })
    });
    let cases = NULLABLE.iter().flat_map(|(kind, fields)| fields.split(' ').map(|field| case(kind, field)));
    cases.chain([citations]).collect()
}
