//! What a person saw of a history's line, where the file holds it in a form of its own.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::json;

use crate::protocol::{Body, Message, Raw, in_tag, wording};

/// The line that the wire has for the same thing.
pub fn on_the_wire(message: &Message) -> Option<String> {
    let user = |content: &str| format!(r#"{{"type":"user","message":{{"role":"user","content":{content}}}}}"#);
    let note =
        |text: String| json!({ "type": "user", "isSynthetic": true, "message": { "content": text } }).to_string();
    if let Body::User(line) = &message.body {
        let text = line.texts().last().filter(|_| line.parts.len() == line.texts().count())?;
        if is_task_note(message) {
            return Some(note(line.texts().map(|text| task_summaries(text)).collect::<Vec<_>>().join("\n")));
        }
        if text.starts_with("<bash-input>") {
            return Some(user(&json!(format!("! {}", in_tag(text, "bash-input")?.trim())).to_string()));
        }
        let output = ["bash-stdout", "bash-stderr"].map(|tag| in_tag(text, tag).unwrap_or(""));
        return is_shell_output(text).then(|| note(output.join("\n")));
    }
    if let Some(queued) =
        message.get("attachment").filter(|it| it.string_at("type").as_deref() == Some("queued_command"))
    {
        let prompt = queued.get("prompt")?;
        return match queued.string_at("commandMode").as_deref() {
            Some("task-notification") => {
                let blocks = prompt.items().into_iter().filter_map(|block| block.string_at("text"));
                Some(note(blocks.chain(prompt.string()).map(|text| task_summaries(&text)).collect()))
            }
            Some("prompt") | None if queued.get("isMeta").is_none_or(|it| it.json != "true") => Some(user(prompt.json)),
            _ => None,
        };
    }
    // Older releases give their notes no subtype.
    let Some(subtype) = message.string("subtype") else {
        let content = message.string("content").filter(|_| message.kind.as_deref() == Some("system"))?;
        return Some(json!({ "type": "system", "subtype": "informational", "content": &*content }).to_string());
    };
    match &*subtype {
        "local_command" => Some(user(message.get("content")?.json)),
        "api_error" => {
            let reason = message.get("error").and_then(reason_in).unwrap_or_default();
            Some(json!({ "type": "system", "subtype": "api_retry", "error": reason }).to_string())
        }
        _ => None,
    }
}

/// Whether the line tells the model of a background task.
pub fn is_task_note(message: &Message) -> bool {
    let origin = message.get("origin").and_then(|origin| origin.string_at("kind"));
    let Body::User(user) = &message.body else { return false };
    origin.as_deref() == Some("task-notification") || user.texts().any(|text| wording::is_task_note(text.trim_start()))
}

/// Whether the text is what a command printed that was typed after `!`.
pub fn is_shell_output(text: &str) -> bool {
    text.starts_with("<bash-stdout>") || text.starts_with("<bash-stderr>")
}

/// A person sees one sentence of each notification. The rest is for the model.
fn task_summaries(text: &str) -> String {
    let first =
        |note: &str, tag| Some(note.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.to_owned());
    let summary = |note| ["summary", "event", "status"].into_iter().find_map(|tag| first(note, tag));
    let summaries: Vec<_> = text.split("-notification>").skip(1).step_by(2).filter_map(summary).collect();
    let words = if summaries.is_empty() { text.trim().into() } else { summaries.join("\n") };
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")];
    entities.into_iter().fold(words, |text, (entity, sign)| text.replace(entity, sign))
}

/// The API's words are in the innermost `error`. A failure of the connection has only a `cause`.
fn reason_in(error: Raw) -> Option<String> {
    let inner = |error: &Raw<'_>| ["error", "cause"].iter().position(|key| error.get(key).is_some());
    let mut layers = vec![error];
    while let Some(at) = layers.last().and_then(inner).filter(|_| layers.len() < 4) {
        layers.push(layers.last()?.get(["error", "cause"][at])?);
    }
    let words = |key| layers.iter().rev().find_map(|layer| layer.string_at(key).or(layer.string()));
    let status = || error.get("status").map(|status| status.json.to_owned());
    ["formatted", "message", "code", "type"].into_iter().find_map(words).map(|words| words.to_string()).or_else(status)
}

/// The line without the codes that coloured its text on a terminal, or made links of it.
pub fn without_escaped_colours(json: &str) -> Cow<'_, str> {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        let code = r#"\[[0-9;:?]*[A-Za-z]|\(B|\][^\\"]*(?:\\u0007|\\u001[bB]\\\\)"#;
        Regex::new(&format!(r"(\\\\)|\\u001[bB](?:{code})")).expect("the pattern is valid")
    });
    if !json.contains("\\u001") {
        return json.into();
    }
    CODE.replace_all(json, |found: &Captures| if found.get(1).is_some() { r"\\" } else { "" })
}
