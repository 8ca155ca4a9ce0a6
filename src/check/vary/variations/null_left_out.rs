use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "null-left-out",
    stage: Stage::Optional,
    summary: "A field that is null is left out",
    source: "`JSON.stringify` drops what is undefined, and the CLI passes on a gateway's message as it came",
    cases,
};

const FIELDS: [(&str, &str); 7] = [
    ("assistant", "parent_tool_use_id message.stop_reason message.stop_sequence message.context_management"),
    ("user", "parent_tool_use_id"),
    ("stream_event/", "parent_tool_use_id"),
    ("stream_event/message_delta", "event.delta.stop_sequence"),
    ("result", "stop_reason"),
    ("system/status", "status"),
    ("system/api_retry", "error_status"),
];

fn cases() -> Vec<Case> {
    let case = |kind: &'static str, field: &str| {
        let (pointer, name) = (format!("/{}", field.replace('.', "/")), kind.trim_end_matches('/'));
        Case::new(format!("`{name}` leaves out its null `{field}`"), move |session, at| {
            session.change_all(at, |line| {
                require(line.kind().starts_with(kind) && line.pointer(&pointer)?.is_null())?;
                Some(line.with(|line| _ = remove(line, &pointer)))
            })
        })
    };
    FIELDS.iter().flat_map(|(kind, fields)| fields.split(' ').map(|field| case(kind, field))).collect()
}
