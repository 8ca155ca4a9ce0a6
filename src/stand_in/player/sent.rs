//! A line from a client, recorded or live, taken apart into its meaning and the ids that the client made up.

use serde_json::{Value, json};

use super::likeness::{difference, fits};
use crate::protocol::value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Prompt,
    Initialize,
    Request,
    /// A response to one of the CLI's requests.
    Answer,
    /// Any other JSON object with a `type`.
    Other,
    Text,
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub kind: Kind,
    /// The message without its made-up ids, and in one spelling where there are several.
    pub meaning: Value,
    /// A prompt's uuid, or the `request_id` of a request or an answer.
    pub id: Value,
    /// The id of the MCP message inside a request.
    pub mcp_id: Value,
    pub hooks: Vec<Hook>,
}

#[derive(Clone, Debug)]
pub struct Hook {
    event: String,
    matcher: String,
    pub callback_id: Value,
}

impl Sent {
    pub fn new(kind: Kind, meaning: Value, id: Value) -> Self {
        Self { kind, meaning, id, mcp_id: Value::Null, hooks: Vec::new() }
    }

    /// `None` for a message that says nothing.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let Some(mut message) = value(line.trim_ascii()).filter(|message| message["type"].is_string()) else {
            let text = String::from_utf8_lossy(line);
            return Some(Self::new(Kind::Text, text.trim_end_matches(['\r', '\n']).into(), Value::Null));
        };
        Some(match message["type"].as_str()? {
            "keep_alive" => return None,
            "user" => {
                let mut prompt = Self::prompt(take(&mut message, "/message/content"));
                if message["shouldQuery"] == false {
                    prompt.meaning["shouldQuery"] = false.into();
                }
                Self { id: take(&mut message, "/uuid"), ..prompt }
            }
            "control_request" if !message["request_id"].is_null() => Self::request(message),
            "control_response" => Self::answer(message),
            _ => {
                message.as_object_mut()?.retain(|key, _| !matches!(&**key, "request_id" | "uuid" | "session_id"));
                Self::new(Kind::Other, message, Value::Null)
            }
        })
    }

    pub fn prompt(content: Value) -> Self {
        let blocks = if content.is_string() { json!([{"type": "text", "text": content}]) } else { content };
        Self::new(Kind::Prompt, json!({"type": "user", "message": {"content": blocks}}), Value::Null)
    }

    /// The prompt that lines of text make, unless they are blank.
    pub fn joined<'a>(lines: impl Iterator<Item = &'a Self>) -> Option<Self> {
        let text = lines.filter_map(|line| line.meaning.as_str()).collect::<Vec<_>>().join("\n");
        Some(text.trim_end()).filter(|text| !text.is_empty()).map(|text| Self::prompt(text.into()))
    }

    pub fn is_blank(&self) -> bool {
        self.meaning.as_str().is_some_and(|text| text.trim().is_empty())
    }

    fn request(mut message: Value) -> Self {
        let (id, mcp_id) = (take(&mut message, "/request_id"), take(&mut message, "/request/message/id"));
        let mut request = take(&mut message, "/request");
        let (mut kind, hooks) = (Kind::Request, hooks(&request["hooks"]));
        if request["subtype"] == "initialize" {
            // Its other options, like the command line's, are the client's own business.
            (kind, request) = (Kind::Initialize, json!({"subtype": "initialize"}));
        }
        let meaning = json!({"type": "control_request", "request_id": "…", "request": request});
        Self { kind, meaning, id, mcp_id, hooks }
    }

    fn answer(mut message: Value) -> Self {
        // An MCP server's versions and descriptions change with its library. What a tool returns must not.
        if let Some(result) = message.pointer_mut("/response/response/mcp_response/result")
            && ["protocolVersion", "tools"].iter().any(|key| result.get(key).is_some())
        {
            *result = json!({});
        }
        let response = take(&mut message, "/response");
        let id = response["request_id"].clone();
        Self::new(Kind::Answer, json!({"type": "control_response", "response": response}), id)
    }

    /// Where a live line departs from this recorded one, if it does.
    pub fn difference(&self, live: &Self) -> Option<String> {
        difference(&self.meaning, &live.meaning)
            .or_else(|| (self.paired_hooks(live).len() < self.hooks.len()).then(|| ".request.hooks".to_owned()))
    }

    /// Each recorded hook that the live request has too, with its counterpart.
    pub fn paired_hooks<'a>(&'a self, live: &'a Self) -> Vec<(&'a Hook, &'a Hook)> {
        let mut free: Vec<_> = live.hooks.iter().collect();
        let pair = |hook: &'a Hook| {
            let at = free.iter().position(|other| hook.event == other.event && fits(&hook.matcher, &other.matcher))?;
            Some((hook, free.remove(at)))
        };
        self.hooks.iter().filter_map(pair).collect()
    }

    /// What a person should see of it.
    pub fn shown(&self) -> Value {
        let mut shown = self.meaning.clone();
        if self.kind == Kind::Initialize {
            let name = |hook: &Hook| format!("{} {}", hook.event, hook.matcher).trim_end().to_owned();
            shown["request"]["hooks"] = self.hooks.iter().map(name).collect();
        }
        shown.sort_all_objects();
        shown
    }
}

fn take(message: &mut Value, pointer: &str) -> Value {
    message.pointer_mut(pointer).map(Value::take).unwrap_or_default()
}

fn hooks(by_event: &Value) -> Vec<Hook> {
    let mut hooks = Vec::new();
    for (event, groups) in by_event.as_object().into_iter().flatten() {
        for group in groups.as_array().into_iter().flatten() {
            let matcher = group["matcher"].as_str().filter(|matcher| *matcher != "*").unwrap_or_default();
            let hook = |id: &Value| Hook { event: event.clone(), matcher: matcher.into(), callback_id: id.clone() };
            hooks.extend(group["hookCallbackIds"].as_array().into_iter().flatten().map(hook));
        }
    }
    hooks
}
