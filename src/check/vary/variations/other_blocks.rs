use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "other-blocks",
    layer: Layer::Traffic,
    summary: "A message or a tool's result holds each known kind of block and delta",
    source: "The real CLI, given such a reply; `BetaToolResultBlockParam`",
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
        let error = json!({"type": format!("{kind}_error"), "error_code": "unavailable"});
        let content = if name == "web_search" { json!([]) } else { error };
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
            prepended(session, at, std::slice::from_ref(&block))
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
        require(session[at].is("stream_event/message_start"))?;
        let (mut call, mut result, id) = (call.clone(), result.clone(), session.id("srvtoolu"));
        set(&mut call, "/id", &*id);
        set(&mut call, "/input", json!({}));
        set(&mut result, "/tool_use_id", id);
        let input = json!({"type": "input_json_delta", "partial_json": "{}"});
        // The CLI takes a delta of any other call for a broken stream.
        let deltas = Vec::from_iter((call["type"] == "server_tool_use").then_some(input));
        prepended(session, at, &[(call, deltas), (result, vec![])])
    })
}

/// Puts blocks, each with its deltas, first in the message that starts at `at`. The CLI fails a turn that ends in one.
fn prepended(session: &Variant, at: usize, blocks: &[(Value, Vec<Value>)]) -> Option<Edit> {
    let own = session.whole_message(at)?;
    let message = &session[own.clone()].iter().find(|line| line.is("assistant"))?["message"];
    require(session[own.end - 1].get("abandoned_blocks").is_none())?;
    let lines = blocks.iter().zip(0..).flat_map(|((block, deltas), index)| block_lines(message, index, block, deltas));
    let renumbered = own.filter(|at| session[*at].is_streamed()).filter_map(|at| {
        let index = session[at]["event"]["index"].as_u64()?.checked_add(blocks.len() as u64)?;
        Some((at, session[at].with(|line| _ = set(line, "/event/index", index))))
    });
    Some(renumbered.fold(Edit::default().insert(at + 1, lines), |edit, (at, line)| edit.replace(at, line)))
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
