//! Reads an agent's messages into ACP's published types, and notes what does not fit them.

use std::path::Path;

use agent_client_protocol_schema::v1::{
    AgentCapabilities, AuthMethod, AvailableCommand, ContentBlock, Cost, PlanEntry, SessionConfigOption, SessionMode,
    SessionModeState, ToolCallContent, ToolCallLocation, ToolCallStatus,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::check::rules::BreachKind;
use crate::scrub;

/// What is wrong with the line that is being read.
#[derive(Default)]
pub struct Faults(pub Vec<(BreachKind, String)>);

type Fits = fn(&Value) -> Result<(), serde_json::Error>;

/// The types read a wrong value of these keys as none, as an editor does, so each is also read on its own.
const LENIENT_KEYS: [(&str, Fits); 17] = [
    ("/agentCapabilities", fits::<AgentCapabilities>),
    ("/agentCapabilities/loadSession", fits::<bool>),
    ("/authMethods", fits::<Vec<AuthMethod>>),
    ("/modes", fits::<SessionModeState>),
    ("/modes/availableModes", fits::<Vec<SessionMode>>),
    ("/configOptions", fits::<Vec<SessionConfigOption>>),
    ("/availableCommands", fits::<Vec<AvailableCommand>>),
    ("/entries", fits::<Vec<PlanEntry>>),
    ("/plan/entries", fits::<Vec<PlanEntry>>),
    ("/cost", fits::<Cost>),
    ("/messageId", fits::<String>),
    ("/title", fits::<String>),
    ("/name", fits::<String>),
    ("/kind", fits::<String>),
    ("/locations", fits::<Vec<ToolCallLocation>>),
    // The last two have these types only in a call.
    ("/status", fits::<ToolCallStatus>),
    ("/content", fits::<Vec<ToolCallContent>>),
];

fn fits<T: DeserializeOwned>(json: &Value) -> Result<(), serde_json::Error> {
    T::deserialize(json).map(drop)
}

impl Faults {
    pub fn add(&mut self, kind: BreachKind, detail: impl Into<String>) {
        self.0.push((kind, detail.into()));
    }

    /// `what` names the parameters, the result or the update that `json` is.
    pub fn read<T: DeserializeOwned>(&mut self, what: &str, json: &Value) -> Option<T> {
        let read = T::deserialize(json).map_err(|error| self.misfit(what, &error)).ok()?;
        for part in [json, &json["toolCall"]] {
            let keys = &LENIENT_KEYS[..LENIENT_KEYS.len() - if part["toolCallId"].is_string() { 0 } else { 2 }];
            for (key, fits) in keys {
                if let Some(Err(error)) = part.pointer(key).filter(|value| !value.is_null()).map(fits) {
                    self.misfit(&format!("`{}` in {what}", key[1..].replace('/', ".")), &error);
                }
            }
        }
        Some(read)
    }

    fn misfit(&mut self, what: &str, error: &serde_json::Error) {
        self.add(BreachKind::Schema, format!("{what}: {}", scrub::quoted(&error.to_string(), 120)));
    }

    /// A recording may be played on another system than the one that made it, so either system's form will do.
    pub fn check_path(&mut self, path: &Path) {
        let text = path.to_string_lossy();
        if !text.starts_with(['/', '\\'])
            && !text.get(1..).is_some_and(|it| it.starts_with(":\\") || it.starts_with(":/"))
        {
            self.add(BreachKind::RelativePath, format!("it is {}", quoted(&text)));
        }
    }
}

/// The agent's words, fit for a message.
pub fn quoted(text: &str) -> String {
    format!("`{}`", scrub::quoted(text.trim(), 80))
}

pub fn text_of(content: &ContentBlock) -> Option<&str> {
    if let ContentBlock::Text(content) = content { Some(&content.text) } else { None }
}

pub fn success(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

pub fn failure(id: &Value, error: agent_client_protocol_schema::v1::Error) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}
