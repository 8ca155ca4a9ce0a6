//! What conform asks of an agent, and what it makes of the answers.

use std::time::Duration;

use agent_client_protocol_schema::v1::{
    AuthMethod, CloseSessionResponse, Error, ErrorCode, InitializeResponse, LoadSessionResponse, NewSessionResponse,
    PromptResponse, ResumeSessionResponse, SetSessionConfigOptionResponse, SetSessionModeResponse, StopReason,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::message::quoted;
use super::settings::Change;
use super::transcript::Transcript;
use super::turn::{self, Turn};
use super::{Acp, Lull, replay};
use crate::check::exchange::{Ability, OptionName};
use crate::check::rules::{BreachKind, Profile, Shows};
use crate::check::view::TurnOutcome;
use crate::clients::{Effects, Features};

/// ACP has no update for thinking that has no text, and an agent need not tell of a compaction.
const UNCHECKED_RULES: &[&str] = &["empty-thinking-indicator", "redacted-thinking-noted", "compacting-shown"];
const OPTIONAL_PARTS: &[Shows] = &[
    Shows::Outcome,
    Shows::Compacting,
    Shows::Cost,
    Shows::ToolDetails,
    Shows::Error,
    Shows::Context,
    Shows::Mode,
    Shows::Model,
    Shows::Images,
];

/// The CLI writes its history a little late, so a replay that lacks something is asked for again after these.
static LOAD_DELAYS: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(1500)];

pub enum Request {
    Initialize,
    New,
    /// With what is asked once the session is closed.
    Close(Box<Request>),
    Resume,
    /// At the end of a scenario, with the number of earlier tries. Otherwise it is to go on with the session.
    Load(Option<usize>),
    Change(Change),
    Prompt(Turn),
}

impl Request {
    fn method(&self) -> &'static str {
        match self {
            Self::Initialize => "initialize",
            Self::New => "session/new",
            Self::Close(_) => "session/close",
            Self::Resume => "session/resume",
            Self::Load(_) => "session/load",
            Self::Change(Change::Mode(_)) => "session/set_mode",
            Self::Change(Change::Setting(..)) => "session/set_config_option",
            Self::Prompt(_) => "session/prompt",
        }
    }
}

impl Acp {
    /// The line that asks it. What the request says of the session is added to `params`.
    pub(super) fn request(&mut self, request: Request, mut params: Value) -> Value {
        if !matches!(request, Request::Initialize | Request::New) {
            params["sessionId"] = json!(self.session);
        }
        if matches!(request, Request::New | Request::Resume | Request::Load(_)) {
            (params["cwd"], params["mcpServers"]) = (self.desk.project.to_string_lossy().into(), json!([]));
            if let Some(text) = &self.options.system_prompt {
                params["systemPrompt"] = json!({"mode": "append", "content": [{"type": "text", "text": text}]});
            }
            self.replay = Transcript::default();
        }
        self.requests_sent += 1;
        let line = json!({"jsonrpc": "2.0", "id": self.requests_sent, "method": request.method(), "params": params});
        self.requests.insert(self.requests_sent, request);
        line
    }

    /// conform can't sign in or open a browser. And child sessions need not name the calls that started them, so they
    /// could not be held against the wire.
    pub(super) fn initialize(&mut self) -> Value {
        let capabilities = json!({
            "fs": {"readTextFile": true, "writeTextFile": true},
            "terminal": true,
            "elicitation": {"form": {}},
            "plan": {},
            "session": {"compaction": {}, "notices": {}, "configOptions": {"boolean": {}}},
        });
        let info = json!({"name": "conform", "version": env!("CARGO_PKG_VERSION")});
        self.request(
            Request::Initialize,
            json!({"protocolVersion": 1, "clientCapabilities": capabilities, "clientInfo": info}),
        )
    }

    pub(super) fn change(&mut self, change: Change) -> Value {
        let params = match &change {
            Change::Mode(mode) => json!({"modeId": mode}),
            Change::Setting(id, value) => json!({"configId": id, "value": value}),
        };
        self.request(Request::Change(change), params)
    }

    /// `session/load` is tried at the end of each scenario, so this prefers the other.
    pub(super) fn way_to_resume(&self) -> Request {
        if self.capabilities.session_capabilities.resume.is_some() { Request::Resume } else { Request::Load(None) }
    }

    pub(super) fn on_response(&mut self, line: &Value, effects: &mut Effects) -> Result<(), String> {
        let request = line["id"].as_u64().and_then(|id| self.requests.remove(&id));
        let request = request.ok_or("a response MUST have the id of an open request (ACP-JSONRPC-001)")?;
        let (method, result) = (request.method(), &line["result"]);
        let (what, error) = (format!("the answer to `{method}`"), line.get("error").filter(|error| !error.is_null()));
        let is_sound = match error {
            Some(error) => line.get("result").is_none() && Error::deserialize(error).is_ok(),
            None => line.get("result").is_some(),
        };
        if !is_sound {
            self.faults.add(BreachKind::Response, format!("it is {what}"));
        }
        // ACP has a code for this failure, on which an editor asks the person to sign in. That says all that the CLI did.
        let asks_sign_in = error.is_some_and(|error| error["code"] == json!(ErrorCode::AuthRequired));
        let reason = self.wire.sign_in_failure.clone().filter(|_| asks_sign_in);
        match (request, reason.or(error.map(words_of))) {
            (Request::Prompt(turn), error) => {
                let answer = error.is_none().then(|| self.faults.read::<PromptResponse>(&what, result)).flatten();
                self.end_turn(&turn, answer.map(|answer| answer.stop_reason), error);
            }
            // The CLI may refuse these, and the person is then told.
            (Request::Change(_) | Request::Resume | Request::Load(None), Some(error)) => self.transcript.note(error),
            (Request::Load(Some(tries)), error) => {
                let _: Option<LoadSessionResponse> = error.is_none().then(|| self.faults.read(&what, result)).flatten();
                self.on_replayed(tries, error);
            }
            (_, Some(_)) => return Err(format!("`{method}` failed")),
            (Request::Initialize, _) => {
                let greeting = self.faults.read(&what, result).filter(|_| result["protocolVersion"] == 1);
                effects.features = Some(self.features(greeting.ok_or("conform speaks only version 1 of ACP")?));
            }
            (Request::New, _) => {
                let answer =
                    self.faults.read::<NewSessionResponse>(&what, result).filter(|it| !it.session_id.0.is_empty());
                let answer = answer.ok_or("it MUST have a `sessionId` (ACP-SESSION-001)")?;
                self.session = Some(answer.session_id.to_string());
                std::mem::take(&mut self.early_sessions).iter().for_each(|id| _ = self.is_own_session(id));
                self.settings.take(answer.modes, answer.config_options, &mut self.faults);
                self.set_up(effects);
            }
            (Request::Close(next), _) => {
                self.faults.read::<CloseSessionResponse>(&what, result);
                effects.lines.push(self.request(*next, json!({})));
            }
            (Request::Resume, _) => {
                let answer = self.faults.read::<ResumeSessionResponse>(&what, result).unwrap_or_default();
                self.settings.take(answer.modes, answer.config_options, &mut self.faults);
                self.set_up(effects);
            }
            (Request::Load(None), _) => {
                let answer = self.faults.read::<LoadSessionResponse>(&what, result).unwrap_or_default();
                self.settings.take(answer.modes, answer.config_options, &mut self.faults);
                self.lull = Lull::AfterLoad;
                self.set_up(effects);
            }
            (Request::Change(Change::Mode(mode)), _) => {
                self.faults.read::<SetSessionModeResponse>(&what, result);
                self.settings.take_mode(mode, &mut self.faults);
            }
            (Request::Change(Change::Setting(id, _)), _) => {
                if let Some(answer) = self.faults.read::<SetSessionConfigOptionResponse>(&what, result) {
                    self.settings.take_answer(&id, answer.config_options, &mut self.faults);
                }
            }
        }
        Ok(())
    }

    fn features(&mut self, greeting: InitializeResponse) -> Features {
        if greeting.auth_methods.iter().any(|method| matches!(method, AuthMethod::Terminal(_))) {
            self.faults.add(BreachKind::Unoffered, "signing in at a terminal needs `auth.terminal`");
        }
        self.capabilities = greeting.agent_capabilities;
        let (session, prompts) = (&self.capabilities.session_capabilities, &self.capabilities.prompt_capabilities);
        let can_resume = session.close.is_some() && (session.resume.is_some() || self.capabilities.load_session);
        // Which modes, models and options there are is known only in a session.
        let mut abilities = vec![
            Ability::Answer,
            Ability::Interrupt,
            Ability::Converse,
            Ability::SetMode,
            Ability::SetModel,
            Ability::AlwaysAllow,
        ];
        abilities.extend(can_resume.then_some(Ability::Resume));
        abilities.extend((prompts.image || prompts.embedded_context).then_some(Ability::Attach));
        // An agent may keep a text until it is whole, since ACP has no way to take one back.
        let parts = [Shows::Text, Shows::Thinking, Shows::Tools, Shows::State, Shows::Permissions];
        let profile = Profile {
            unchecked_rules: UNCHECKED_RULES,
            optional_parts: OPTIONAL_PARTS,
            // Editors take updates only during a turn, so an agent has reason to keep one open for a background task.
            waits_for_tasks: true,
            ..Profile::new([&parts, OPTIONAL_PARTS].concat(), Vec::new())
        };
        let options = Vec::from_iter(session.system_prompt.as_ref().map(|_| OptionName::SystemPrompt));
        Features { profile, abilities, options }
    }

    /// Makes the person's choices in a session that has just opened.
    fn set_up(&mut self, effects: &mut Effects) {
        effects.lines.extend(self.settings.first_change(self.mode.as_deref()).map(|change| self.change(change)));
    }

    /// With neither a reason nor an error, the answer made no sense.
    fn end_turn(&mut self, turn: &Turn, reason: Option<StopReason>, error: Option<String>) {
        if reason.is_some() || error.is_some() {
            turn.check_end(reason, &mut self.faults);
        }
        self.outcome = Some(match reason {
            Some(StopReason::EndTurn) => TurnOutcome::Success,
            Some(StopReason::Cancelled) => TurnOutcome::Interrupted,
            None if error.is_none() => TurnOutcome::Success,
            _ => TurnOutcome::Error,
        });
        error.iter().for_each(|words| self.transcript.note(words));
        self.transcript.end_turn(turn.is_cancelled);
        self.error = error;
        self.lull = if turn.is_cancelled { Lull::AfterCancel } else { Lull::AfterTurn };
        self.last_result = turn.result.clone().unwrap_or_default();
        // To the rules about the view, 0 is a count that was not told.
        if self.wire.context_tokens > 0 && self.usage.as_ref().is_some_and(|usage| usage.used == 0) {
            let detail = format!("`used` is 0, and the context holds at least {}", self.wire.context_tokens);
            self.faults.add(BreachKind::ContextEmpty, detail);
        }
        turn.sizes.iter().for_each(|size| turn::check_size(*size, &self.last_result, &self.wire, &mut self.faults));
    }

    /// An agent need not load a session that is open, so the next try closes it first, if it can.
    fn on_replayed(&mut self, tries: usize, error: Option<String>) {
        let (lack, can_close) = (
            replay::lack(&self.replay, &self.transcript, &self.wire),
            self.capabilities.session_capabilities.close.is_some(),
        );
        self.lull = Lull::AfterLoad;
        match (error, lack, LOAD_DELAYS.get(tries)) {
            (Some(_), ..) if !can_close => {}
            (Some(_), _, Some(delay)) | (_, Some(_), Some(delay)) => {
                let load = Request::Load(Some(tries + 1));
                let next = if can_close && tries == 0 { Request::Close(load.into()) } else { load };
                let (line, later) = (self.request(next, json!({})), self.later.0.clone());
                tokio::spawn(async move {
                    tokio::time::sleep(*delay).await;
                    later.send(line)
                });
            }
            (Some(error), ..) => self.faults.add(BreachKind::LoadFailed, format!("the answer is {}", quoted(&error))),
            (None, lack, _) => {
                lack.into_iter().for_each(|detail| self.faults.add(BreachKind::ReplayLacks, detail));
                replay::check_additions(&self.replay, &self.transcript, &self.typed, &self.wire, &mut self.faults);
            }
        }
    }
}

/// An editor shows an error's message, and the texts in its data.
fn words_of(error: &Value) -> String {
    let details = error["data"].as_object().into_iter().flat_map(|data| data.values());
    Vec::from_iter([&error["message"], &error["data"]].into_iter().chain(details).filter_map(Value::as_str)).join("\n")
}
