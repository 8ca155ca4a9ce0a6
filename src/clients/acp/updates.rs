//! What an agent sends unasked: its updates, and its own requests.

use agent_client_protocol_schema::v1::{
    CreateElicitationRequest, ElicitationMode, Error, RequestPermissionRequest, SessionUpdate,
};
use serde_json::{Value, json};

use super::dialog::{self, Choices, Dialog};
use super::message::{failure, quoted, success, text_of};
use super::requests::Request;
use super::wire::Overheard;
use super::{Acp, Lull};
use crate::check::rules::BreachKind;
use crate::clients::Effects;

impl Acp {
    pub(super) fn on_message(&mut self, method: &str, line: &Value, effects: &mut Effects) {
        let params = &line["params"];
        // An editor can do nothing with a message for a session that it does not have.
        let is_own = match (params["sessionId"].as_str(), method) {
            _ if method.starts_with('_') => true,
            (Some(session), _) => self.is_own_session(session),
            (None, "session/update") => {
                self.faults.add(BreachKind::Schema, "`session/update`: missing field `sessionId`");
                false
            }
            (None, _) => true,
        };
        match (method, line.get("id")) {
            (_, id) if !is_own => effects.lines.extend(id.map(|id| failure(id, Error::resource_not_found(None)))),
            ("session/update", id) => {
                id.iter().for_each(|_| {
                    self.faults.add(BreachKind::Schema, "`session/update` is a notification, and has an `id`")
                });
                self.on_update(&params["update"]);
            }
            ("$/cancel_request", None) => {
                let cancelled = self.dialogs.extract_if(.., |dialog| dialog.request == params["requestId"]);
                effects.lines.extend(cancelled.map(|dialog| dialog.answer(None)));
            }
            ("session/request_permission", Some(id)) => match self.faults.read(&quoted(method), params) {
                Some(request) => self.on_permission(id, request),
                None => effects.lines.push(failure(id, Error::invalid_params())),
            },
            ("elicitation/create", Some(id)) => effects.lines.extend(self.on_form(id, params)),
            ("session/request_permission", None) => {
                self.faults.add(BreachKind::Schema, "a permission request has no `id`")
            }
            (_, Some(_)) => self.desk.serve(method, line, &self.later.0, &mut self.faults),
            (_, None) => {}
        }
    }

    pub(super) fn is_own_session(&mut self, named: &str) -> bool {
        match &self.session {
            Some(own) if own != named => {
                self.faults.add(BreachKind::OtherSession, format!("it is {}, and not {}", quoted(named), quoted(own)));
                return false;
            }
            Some(_) => {}
            None => self.early_sessions.push(named.into()),
        }
        true
    }

    fn on_update(&mut self, json: &Value) {
        let name = json["sessionUpdate"].as_str().unwrap_or_default();
        let what = if name.is_empty() { "an update".into() } else { quoted(name) };
        let Some(update) = (!name.starts_with('_')).then(|| self.faults.read(&what, json)).flatten() else { return };
        match update {
            SessionUpdate::AvailableCommandsUpdate(update) => {
                self.commands = Some(update.available_commands.into_iter().map(|command| command.name).collect());
            }
            SessionUpdate::CurrentModeUpdate(it) => {
                self.settings.take_mode(it.current_mode_id.to_string(), &mut self.faults)
            }
            SessionUpdate::ConfigOptionUpdate(it) => self.settings.take_options(it.config_options, &mut self.faults),
            SessionUpdate::UsageUpdate(usage) => {
                usage.cost.iter().filter(|cost| cost.currency == "USD").for_each(|cost| self.cost_usd = cost.amount);
                let size = Some(usage.size).filter(|_| self.settings.has_chosen_model);
                self.turns().for_each(|turn| turn.sizes.extend(size));
                self.usage = Some(usage);
            }
            SessionUpdate::SubagentUpdate(_)
            | SessionUpdate::SessionMessage(_)
            | SessionUpdate::SessionMessageChunk(_) => {
                self.faults.add(BreachKind::Unoffered, format!("{what} needs `subagents`"));
            }
            update => self.on_content(update, &what, &json["_meta"]["claudeCode"]),
        }
    }

    fn on_content(&mut self, update: SessionUpdate, what: &str, meta: &Value) {
        let is_asked = |is: fn(&Request) -> bool| self.requests.values().any(is);
        if is_asked(|request| matches!(request, Request::Load(_))) {
            return self.replay.take(update, meta, &Overheard::default(), &mut self.faults);
        }
        let (is_resuming, is_in_turn) =
            (is_asked(|it| matches!(it, Request::Resume)), is_asked(|it| matches!(it, Request::Prompt(_))));
        let is_subagents = |id: &str| self.wire.call(id).is_some_and(|call| call.is_subagents);
        // Whether it is the conversation's, and whether it is new output. A call may end after its turn.
        let (is_content, is_output) = match &update {
            SessionUpdate::AgentMessageChunk(chunk) | SessionUpdate::AgentThoughtChunk(chunk) => {
                (true, !is_in_turn && text_of(&chunk.content).is_some_and(|text| self.wire.has_said(text)))
            }
            SessionUpdate::UserMessageChunk(chunk) => {
                // An editor shows the person's prompt by itself, and not again when the agent echoes it.
                let is_echo =
                    text_of(&chunk.content).is_some_and(|text| self.typed.iter().any(|it| it.trim() == text.trim()));
                if is_echo && is_in_turn {
                    return;
                }
                (true, false)
            }
            SessionUpdate::ToolCall(call) => (true, self.wire.call(&call.tool_call_id.0).is_some()),
            SessionUpdate::ToolCallUpdate(update) => (true, is_subagents(&update.tool_call_id.0)),
            _ => (false, false),
        };
        match self.lull {
            _ if is_resuming && is_content => {
                return self.faults.add(BreachKind::ReplayOnResume, format!("it sends {what}"));
            }
            _ if is_in_turn => {}
            Lull::AfterLoad if is_content => return self.faults.add(BreachKind::AfterLoad, format!("it is {what}")),
            Lull::AfterCancel if is_content => self.faults.add(BreachKind::AfterCancel, format!("it is {what}")),
            Lull::AfterTurn if is_output => self.faults.add(BreachKind::OutsideTurn, format!("it is {what}")),
            _ => {}
        }
        self.transcript.take(update, meta, &self.wire, &mut self.faults);
    }

    fn on_permission(&mut self, id: &Value, request: RequestPermissionRequest) {
        if self.lull != Lull::Open && self.turns().next().is_none() {
            self.faults.add(BreachKind::OutsideTurn, "it is a permission request");
        }
        dialog::check_options(&request.options, &mut self.faults);
        let call = request.tool_call.tool_call_id.to_string();
        self.transcript.on_asked(request.tool_call, &self.wire, &mut self.faults);
        self.dialogs.push(Dialog { request: id.clone(), call, choices: Choices::Options(request.options) });
    }

    /// Gives the answer, unless the form waits for the person. A scenario's person answers only the model's questions.
    fn on_form(&mut self, id: &Value, params: &Value) -> Option<Value> {
        let request = self.faults.read::<CreateElicitationRequest>("`elicitation/create`", params);
        if request.as_ref().is_some_and(|request| !matches!(request.mode, ElicitationMode::Form(_))) {
            self.faults.add(BreachKind::Unoffered, "`elicitation` has only the mode `form`");
        }
        if !request.is_some_and(|request| matches!(request.mode, ElicitationMode::Form(_))) {
            return Some(failure(id, Error::invalid_params()));
        }
        let open = self.wire.calls.iter().rfind(|call| call.name == "AskUserQuestion" && call.failed.is_none());
        let Some(call) = params["toolCallId"].as_str().or(open.map(|call| &*call.id)) else {
            return Some(success(id, json!({"action": "decline"})));
        };
        let choices = Choices::Form(params["requestedSchema"]["properties"].clone());
        self.dialogs.push(Dialog { request: id.clone(), call: call.into(), choices });
        None
    }
}
