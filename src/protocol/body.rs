//! What a message means, by its `type`.

use super::content::{Part, is_image};
use super::json::{Raw, Str};
use super::kinds;
use super::message::{Inner, Message, Oddity};
use super::stream::StreamEvent;

// Every rule asks for the variant, and a tag of its own is quicker to read than one packed into a field.
#[derive(Clone, Debug, Default)]
#[repr(u8)]
pub enum Body<'a> {
    Stream(StreamEvent<'a>),
    Assistant(Box<Assistant<'a>>),
    User(User<'a>),
    System(System<'a>),
    Result(Box<TurnResult<'a>>),
    Request(Box<Request<'a>>),
    Response(Box<Response<'a>>),
    /// Withdraws the request with this id.
    Cancel(Str<'a>),
    /// The conversation was cleared, and a new session begins.
    Reset,
    /// A kind that changes no state, or a message that its `oddities` explain.
    #[default]
    Other,
}

#[derive(Clone, Debug)]
pub struct Assistant<'a> {
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    usage: Option<Raw<'a>>,
    pub parts: Vec<Part<'a>>,
    /// Cut off by an interrupt or a broken stream.
    pub aborted: bool,
}

impl Assistant<'_> {
    /// The CLI wrote it, and not a model.
    pub fn is_synthetic(&self) -> bool {
        self.model.as_deref() == Some(super::SYNTHETIC_MODEL)
    }

    /// How many tokens the model read for it, cached ones included.
    pub fn context_tokens(&self) -> u64 {
        let mut sum = 0u64;
        let _ = self.usage.map(|usage| {
            usage.parser().object(|json, key| match key {
                "input_tokens" | "cache_creation_input_tokens" | "cache_read_input_tokens" => {
                    json.count().map(|count| sum = sum.saturating_add(count.unwrap_or(0)))
                }
                _ => json.skip(),
            })
        });
        sum
    }

    pub fn has_thinking(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Thinking(_)))
    }
}

#[derive(Clone, Debug)]
pub struct User<'a> {
    pub parts: Vec<Part<'a>>,
    /// The CLI's echo of a prompt, or a local command's output.
    pub is_replay: bool,
    /// Written by the CLI for the model.
    pub is_synthetic: bool,
    /// False for a line that only adds to the conversation and starts no turn.
    pub queries: bool,
    /// The client made up the text, so the CLI looks for no slash command in it.
    pub is_composed: bool,
}

impl<'a> User<'a> {
    pub fn texts(&self) -> impl Iterator<Item = &Str<'a>> {
        self.parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None })
    }

    /// How many images and documents it holds, outside tools' results.
    pub fn images(&self) -> u64 {
        self.parts.iter().filter(|part| is_image(part.kind())).count() as u64
    }

    /// Whether it holds what a local command printed.
    pub fn is_command_output(&self) -> bool {
        self.texts().any(|text| text.starts_with("<local-command-"))
    }

    /// The slash command that the prompt starts with, such as `/compact`.
    pub fn command(&self) -> Option<&str> {
        let text = self.texts().last().filter(|_| self.queries && !self.is_composed)?;
        text.split_whitespace().next().filter(|word| word.starts_with('/'))
    }
}

/// What stands between `<tag>` and `</tag>`.
pub fn in_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0)
}

/// A local command's output, without its tags.
pub fn unwrapped(text: &str) -> &str {
    let output = || in_tag(text, "local-command-stdout").or_else(|| in_tag(text, "local-command-stderr"));
    text.starts_with("<local-command-").then(output).flatten().unwrap_or(text)
}

/// A slash command as it was typed, from the tags in which the CLI echoes it.
pub fn typed_command(text: &str) -> Option<String> {
    let name = text.starts_with("<command-").then(|| in_tag(text, "command-name"))??;
    Some(format!("{name} {}", in_tag(text, "command-args").unwrap_or("")).trim_end().into())
}

#[derive(Clone, Debug)]
pub enum System<'a> {
    Init,
    /// `None` when the status is null or missing.
    Status(Option<Str<'a>>),
    /// A null status that only tells the new `permissionMode`. It says nothing about compaction.
    ModeChanged,
    /// The session's state changed to `running`.
    Running,
    CompactBoundary,
    /// The running total for the current thinking block.
    ThinkingTokens(u64),
    ApiRetry,
    /// The CLI says that it switched to another model.
    Fallback,
    TaskStarted {
        call: Option<Str<'a>>,
    },
    TaskEnded {
        call: Option<Str<'a>>,
    },
    Hook,
    Other,
}

#[derive(Clone, Debug)]
pub struct TurnResult<'a> {
    pub subtype: Option<Str<'a>>,
    pub is_error: Option<bool>,
    pub terminal_reason: Option<Str<'a>>,
}

impl TurnResult<'_> {
    pub fn has_error_subtype(&self) -> bool {
        self.subtype.as_ref().is_some_and(|subtype| subtype.starts_with("error"))
    }

    pub fn failed(&self) -> bool {
        self.is_error == Some(true) || self.has_error_subtype()
    }

    /// The turn ran to its natural end.
    pub fn is_clean(&self) -> bool {
        !self.failed() && self.terminal_reason.as_deref().is_none_or(|reason| reason == "completed")
    }
}

#[derive(Clone, Debug)]
pub struct Request<'a> {
    pub id: Str<'a>,
    pub subtype: Str<'a>,
    /// The whole `request` object.
    pub fields: Raw<'a>,
}

impl Request<'_> {
    pub fn asks_permission(&self) -> bool {
        &*self.subtype == "can_use_tool"
    }
}

#[derive(Clone, Debug)]
pub struct Response<'a> {
    pub id: Str<'a>,
    pub succeeded: bool,
    /// The inner `response` object.
    pub payload: Option<Raw<'a>>,
    pub error: Option<Str<'a>>,
}

/// What is at fault, and the needed field that it lacks.
type Lack = (&'static str, &'static str);

pub(super) fn classify<'a>(
    message: &Message<'a>,
    inner: Inner<'a>,
    oddities: &mut Vec<Oddity>,
) -> Result<Body<'a>, Lack> {
    let kind = message.kind.as_ref().ok_or(("a message", "type"))?;
    Ok(match &**kind {
        "assistant" => {
            let parts = inner.parts.ok_or(("an `assistant` line", "message.content"))?;
            *oddities = inner.oddities;
            let aborted = message.is_true("aborted");
            Body::Assistant(Box::new(Assistant {
                id: inner.id,
                model: inner.model,
                usage: inner.usage,
                parts,
                aborted,
            }))
        }
        "user" => {
            let parts = inner.parts.ok_or(("a `user` line", "message.content"))?;
            *oddities = inner.oddities;
            Body::User(User {
                parts,
                is_replay: message.is_true("isReplay"),
                is_synthetic: ["isSynthetic", "isMeta", "isCompactSummary"].iter().any(|key| message.is_true(key)),
                queries: message.get("shouldQuery").is_none_or(|value| value.json != "false"),
                is_composed: message.is_true("client_composed"),
            })
        }
        "system" => {
            let subtype = message.string("subtype").ok_or(("a `system` line", "subtype"))?;
            oddities.extend(kinds::SYSTEM.check(&subtype));
            Body::System(system(message, &subtype))
        }
        "result" => Body::Result(Box::new(TurnResult {
            subtype: message.string("subtype"),
            is_error: message.get("is_error").and_then(|value| value.json.parse().ok()),
            terminal_reason: message.string("terminal_reason"),
        })),
        "control_request" => {
            let lack = |field| ("a control request", field);
            let id = message.string("request_id").ok_or(lack("request_id"))?;
            let fields = message.get("request").ok_or(lack("request.subtype"))?;
            let subtype = fields.string_at("subtype").ok_or(lack("request.subtype"))?;
            oddities.extend(kinds::REQUESTS.check(&subtype));
            Body::Request(Box::new(Request { id, subtype, fields }))
        }
        "control_response" => {
            let fields = message.get("response").map(Raw::entries).unwrap_or_default();
            let get = |key| Raw::among(&fields, key);
            let string = |key| get(key).and_then(Raw::string);
            let lack = |field| ("a control response", field);
            Body::Response(Box::new(Response {
                id: string("request_id").ok_or(lack("response.request_id"))?,
                succeeded: &*string("subtype").ok_or(lack("response.subtype"))? == "success",
                payload: get("response"),
                error: string("error"),
            }))
        }
        "control_cancel_request" => message.string("request_id").map_or(Body::Other, Body::Cancel),
        "conversation_reset" => Body::Reset,
        _ => {
            oddities.extend(kinds::MESSAGES.check(kind));
            Body::Other
        }
    })
}

fn system<'a>(message: &Message<'a>, subtype: &str) -> System<'a> {
    match subtype {
        "init" => System::Init,
        "status" => match message.string("status") {
            None if message.string("permissionMode").is_some() && message.get("compact_result").is_none() => {
                System::ModeChanged
            }
            status => System::Status(status),
        },
        "session_state_changed" if message.string("state").as_deref() == Some("running") => System::Running,
        "compact_boundary" => System::CompactBoundary,
        "thinking_tokens" => {
            let total = message.get("estimated_tokens").and_then(|value| value.parser().count().ok()?);
            total.map_or(System::Other, System::ThinkingTokens)
        }
        "api_retry" => System::ApiRetry,
        "model_fallback" | "model_refusal_fallback" | "model_consent_fallback" => System::Fallback,
        "task_started" => System::TaskStarted { call: message.string("tool_use_id") },
        "task_notification" => System::TaskEnded { call: message.string("tool_use_id") },
        "hook_started" | "hook_progress" | "hook_response" => System::Hook,
        _ => System::Other,
    }
}
