use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "other-blocks",
    stage: Stage::Traffic,
    summary: "A message or a tool's result holds each known kind of block and delta",
    source: "`BetaContentBlock`, `BetaRawContentBlockDelta` and `BetaToolResultBlockParam`",
    cases,
};

/// Each tool that the API runs itself, and what the type of its result starts with.
const SERVER_TOOLS: [(&str, &str); 7] = [
    ("web_search", "web_search"),
    ("web_fetch", "web_fetch"),
    ("advisor", "advisor"),
    ("code_execution", "code_execution"),
    ("bash_code_execution", "bash_code_execution"),
    ("text_editor_code_execution", "text_editor_code_execution"),
    ("tool_search_tool_regex", "tool_search"),
];

fn cases() -> Vec<Case> {
    let mut cases = Vec::from(SERVER_TOOLS.map(|(name, prefix)| {
        let kind = format!("{prefix}_tool_result");
        let content = json!({"type": format!("{kind}_error"), "error_code": "unavailable"});
        call(json!({"type": "server_tool_use", "name": name}), json!({"type": kind, "content": content}))
    }));
    cases.push(call(
        json!({"type": "mcp_tool_use", "name": "find", "server_name": "tickets"}),
        json!({"type": "mcp_tool_result", "content": "None found.", "is_error": false}),
    ));
    let summary = |kind| json!({"type": kind, "content": "A summary.", "encrypted_content": null});
    let blocks = [
        (json!({"type": "container_upload", "file_id": "file_1"}), vec![]),
        (json!({"type": "mcp_tool_listing", "mcp_server_name": "tickets", "tools": []}), vec![]),
        (json!({"type": "fallback", "from": {"model": "claude-opus-5-6"}, "to": {"model": "claude-opus-5-5"}}), vec![]),
        (summary("compaction"), vec![summary("compaction_delta")]),
    ];
    cases.extend(blocks.map(|block| {
        Case::new(format!("a message has a `{}` block", name(&block.0)), move |session, at| {
            require(session[at].is("stream_event/message_delta"))?;
            append_blocks(session, at, vec![block.clone()])
        })
    }));
    cases.push(Case::new("text has a `citations_delta`", cited));
    let text = json!([{"type": "text", "text": "Tide tables."}]);
    let results = [
        json!({"type": "image", "source": {"type": "url", "url": "https://example.com/chart.png"}}),
        json!({"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Tide tables."}}),
        json!({"type": "search_result", "source": "https://example.com", "title": "Tides", "content": text}),
        json!({"type": "tool_reference", "tool_name": "Read"}),
    ];
    cases.extend(results.map(|block| {
        Case::new(format!("a tool's result is one `{}` block", name(&block)), move |session, at| {
            require(session[at].is("user") && session[at].only_block("tool_result")?["content"].is_string())?;
            let line = session[at].with(|line| _ = set(line, "/message/content/0/content", json!([block])));
            Some(Edit::default().replace(at, line))
        })
    }));
    cases
}

fn name(block: &Value) -> &str {
    block["type"].as_str().unwrap_or_default()
}

fn call(call: Value, result: Value) -> Case {
    Case::new(format!("the API runs a tool itself, and sends a `{}`", name(&result)), move |session, at| {
        require(session[at].is("stream_event/message_delta"))?;
        let (mut call, mut result, id) = (call.clone(), result.clone(), session.id("srvtoolu"));
        set(&mut call, "/id", &*id);
        set(&mut call, "/input", json!({}));
        set(&mut result, "/tool_use_id", id);
        let input = json!({"type": "input_json_delta", "partial_json": "{}"});
        append_blocks(session, at, vec![(call, vec![input]), (result, vec![])])
    })
}

fn cited(session: &Variant, at: usize) -> Option<Edit> {
    require(session.is_in(Phase::Text, at) && session[at].is("assistant"))?;
    session[at].only_block("text")?;
    let citation = json!({
        "type": "char_location", "cited_text": "Tide tables.", "document_index": 0, "document_title": null,
        "start_char_index": 0, "end_char_index": 12, "file_id": null,
    });
    let index = session.under_way_at(at).block?.index;
    let delta = block_delta(&index, json!({"type": "citations_delta", "citation": citation}));
    let line = session[at].with(|line| _ = set(line, "/message/content/0/citations", json!([citation])));
    Some(Edit::default().insert(at, [delta]).replace(at, line))
}
