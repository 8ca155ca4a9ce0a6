//! Control traffic: permission prompts, models and modes.

use rustc_hash::FxHashMap;

use super::Session;
use super::detail::{Note, Permission};
use crate::protocol::{Raw, Request, Response};

#[derive(Default)]
pub struct Controls {
    pub models: Vec<String>,
    /// The client's requests that show once they succeed, by request id.
    changes: FxHashMap<String, (Note, String)>,
    /// The call that each waiting permission request is about, by request id.
    asked: FxHashMap<String, OpenPermission>,
    /// The same, the other way round.
    request_for_call: FxHashMap<String, String>,
}

struct OpenPermission {
    call: String,
    by_subagent: bool,
}

impl Controls {
    pub fn sent(&mut self, request: &Request) {
        let (note, key) = match &*request.subtype {
            "set_model" => (Note::ModelChanged, "model"),
            "set_permission_mode" => (Note::ModeChanged, "mode"),
            _ => return,
        };
        let value = request.fields.string_at(key).map_or("default".into(), |value| value.to_string());
        self.changes.insert(request.id.to_string(), (note, value));
    }

    pub fn awaits(&self, call: &str) -> bool {
        self.request_for_call.contains_key(call)
    }
}

impl Session {
    pub(super) fn permission_asked(&mut self, request: &Request) {
        let call = request.fields.string_at("tool_use_id").unwrap_or_default().to_string();
        self.edit_call(&call, |call, here| {
            (call.permission, call.permission_at) = (Some(Permission::Asked), Some(here))
        });
        self.controls.request_for_call.insert(call.clone(), request.id.to_string());
        let by_subagent = request.fields.string_at("agent_id").is_some();
        if self.controls.asked.insert(request.id.to_string(), OpenPermission { call, by_subagent }).is_none() {
            self.store.view.permissions.push(request.id.to_string());
        }
    }

    pub(super) fn permission_answered(&mut self, response: &Response) {
        if self.controls.asked.contains_key(&*response.id) {
            let behavior = response.payload.and_then(|payload| payload.string_at("behavior"));
            let allowed = behavior.as_deref() == Some("allow");
            self.close_permission(&response.id, if allowed { Permission::Allowed } else { Permission::Denied });
        }
    }

    /// A capture of stdout alone has no answers, but the call's result shows that one was given.
    pub(super) fn permission_overtaken(&mut self, call: &str) {
        if let Some(id) = self.controls.request_for_call.get(call).cloned() {
            self.close_permission(&id, Permission::Asked);
        }
    }

    pub(super) fn close_permission(&mut self, id: &str, outcome: Permission) {
        let Some(asked) = self.controls.asked.remove(id) else { return };
        self.controls.request_for_call.remove(&asked.call);
        let waiting = &mut self.store.view.permissions;
        if let Some(at) = waiting.iter().position(|waiting| waiting == id) {
            waiting.remove(at);
        }
        self.edit_call(&asked.call, |call, here| (call.permission, call.permission_at) = (Some(outcome), Some(here)));
    }

    /// A subagent that outlives the turn still needs its answer.
    pub(super) fn drop_permissions(&mut self, spare_subagents: bool) {
        let spare_subagents = spare_subagents && !self.subagents.is_empty();
        for id in std::mem::take(&mut self.store.view.permissions) {
            if spare_subagents && self.controls.asked.get(&id).is_some_and(|asked| asked.by_subagent) {
                self.store.view.permissions.push(id);
            } else {
                self.close_permission(&id, Permission::Asked);
            }
        }
    }

    pub(super) fn cli_answered(&mut self, response: &Response) {
        self.permission_answered(response);
        match self.controls.changes.remove(&*response.id) {
            _ if !response.succeeded => self.note(Note::Error, response.error.as_deref().unwrap_or("")),
            Some((Note::ModelChanged, model)) => self.change_model(&model),
            Some((note, mode)) => {
                self.note(note, &mode);
                self.store.view.permission_mode = Some(mode);
            }
            None => {
                if let Some(models) = response.payload.and_then(|payload| payload.get("models")) {
                    let value = |model: Raw| model.string_at("value").map(|value| value.to_string());
                    self.controls.models = models.items().into_iter().filter_map(value).collect();
                }
            }
        }
    }
}
