//! Puts the live client's ids in place of the recorded client's.

use std::collections::HashMap;

use serde_json::Value;

use super::json::replace;
use super::processes::Role;
use super::sent::{Kind, Sent};
use crate::protocol::{in_json, is_uuid};

/// Each table leads from a recorded id to a live one.
#[derive(Default)]
pub struct Ids {
    requests: HashMap<Value, Value>,
    callbacks: HashMap<Value, Value>,
    /// By the name of the server, which numbers its own messages.
    mcp: HashMap<(Value, Value), Value>,
    /// The id of the MCP message in each request.
    mcp_by_request: HashMap<Value, Value>,
    /// As they stand between quotes.
    uuids: HashMap<Vec<u8>, Vec<u8>>,
    session: Option<(String, String)>,
}

impl Ids {
    pub fn with_session(recorded: Option<&str>, live: Option<&str>) -> Self {
        let session = recorded.zip(live).filter(|(recorded, live)| recorded != live && !recorded.is_empty());
        Self { session: session.map(|(recorded, live)| (in_json(recorded), in_json(live))), ..Self::default() }
    }

    pub fn learn(&mut self, recorded: &Sent, live: &Sent) {
        match (recorded.kind, &recorded.id, &live.id) {
            (Kind::Prompt, Value::String(old), Value::String(new)) if old != new && !old.is_empty() => {
                self.uuids.insert(in_json(old).into(), in_json(new).into());
            }
            (Kind::Initialize | Kind::Request, old, new) => {
                self.requests.insert(old.clone(), new.clone());
                let callbacks = recorded.paired_hooks(live).into_iter();
                self.callbacks.extend(callbacks.map(|(old, new)| (old.callback_id.clone(), new.callback_id.clone())));
                if !live.mcp_id.is_null() {
                    let server = recorded.meaning["request"]["server_name"].clone();
                    self.mcp.insert((server, recorded.mcp_id.clone()), live.mcp_id.clone());
                    self.mcp_by_request.insert(old.clone(), live.mcp_id.clone());
                }
            }
            _ => {}
        }
    }

    /// Spells a request as the recorded client would have, where it names one of the live client's prompts.
    pub fn as_recorded(&self, request: &mut Value) {
        let fields = request.as_object_mut().into_iter().flat_map(|fields| fields.values_mut());
        for field in fields {
            let is_live = |(_, live): &(_, &Vec<u8>)| field.as_str().is_some_and(|text| text.as_bytes() == *live);
            if let Some((recorded, _)) = self.uuids.iter().find(is_live) {
                *field = String::from_utf8_lossy(recorded).into();
            }
        }
    }

    /// A line that holds none of the ids comes back byte for byte.
    pub fn rewrite(&self, mut line: Vec<u8>, role: &Role) -> Vec<u8> {
        match role {
            Role::Response(id) | Role::Greeting(id) => {
                replace(&mut line, &["response", "request_id"], |old| self.requests.get(old));
                if let Some(mcp_id) = self.mcp_by_request.get(id) {
                    replace(&mut line, &["response", "response", "mcp_response", "id"], |_| Some(mcp_id));
                }
            }
            Role::Request { mcp_reply_to: Some(server), .. } => {
                replace(&mut line, &["request", "message", "id"], |old| self.mcp.get(&(server.clone(), old.clone())));
            }
            Role::Request { .. } => replace(&mut line, &["request", "callback_id"], |old| self.callbacks.get(old)),
            Role::Progress => replace(&mut line, &["request_id"], |old| self.requests.get(old)),
            _ => {}
        }
        if !self.uuids.is_empty() {
            let pieces =
                line.split(|byte| *byte == b'"').map(|piece| self.uuids.get(piece).map_or(piece, Vec::as_slice));
            line = pieces.collect::<Vec<_>>().join(&b'"');
        }
        // A session's id also stands inside paths.
        match (&self.session, str::from_utf8(&line)) {
            (Some((recorded, live)), Ok(text)) if is_uuid(recorded) => text.replace(recorded, live).into(),
            (Some((recorded, live)), Ok(text)) => {
                text.replace(&format!("\"{recorded}\""), &format!("\"{live}\"")).into()
            }
            _ => line,
        }
    }
}
