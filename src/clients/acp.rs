//! The exchange with an agent of the Agent Client Protocol, version 1. conform is the editor, and builds the view
//! from the agent's session updates.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::acp_wire::Overheard;
use super::{Action, Effects, Exchange, Features};
use crate::check::exchange::Ability;
use crate::check::rules::{Profile, Shows};
use crate::check::view::{Block, BlockKind, State, View};

/// ACP has no update for thinking that has no text, so an agent can't be blamed for showing none.
const UNCHECKED_RULES: &[&str] = &["empty-thinking-indicator", "redacted-thinking-noted"];

/// What agents call the mode in which they ask before they act.
const ASKING_MODES: [&str; 3] = ["default", "ask", "manual"];

const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Default)]
pub struct Acp {
    /// The scenario's permission mode, which a person would choose in the editor.
    mode: Option<String>,
    session: Value,
    cwd: Value,
    /// The method of each request that the agent has not answered, by id.
    requests: BTreeMap<u64, &'static str>,
    requests_sent: u64,
    /// The agent's permission requests that have no answer yet.
    permissions: Vec<Value>,
    /// A view is given only once the session is ready for a prompt.
    is_view_wanted: bool,
    has_failed: bool,
    blocks: Vec<Block>,
    wire: Overheard,
    /// The person has pressed Stop in this turn.
    is_cancelled: bool,
    /// The slash commands that the agent offers, once it has said.
    commands: Option<Vec<String>>,
    /// The index of the last block of each message of this turn, by `messageId`.
    message_ends: BTreeMap<Option<String>, usize>,
}

impl Acp {
    pub fn new(mode: Option<&str>) -> Self {
        Self { mode: mode.map(str::to_owned), ..Self::default() }
    }

    fn request(&mut self, method: &'static str, params: Value, effects: &mut Effects) {
        self.requests_sent += 1;
        self.requests.insert(self.requests_sent, method);
        effects.lines.push(json!({"jsonrpc": "2.0", "id": self.requests_sent, "method": method, "params": params}));
    }

    fn on_response(&mut self, line: &Value, effects: &mut Effects) -> Result<(), String> {
        let method = line["id"].as_u64().and_then(|id| self.requests.remove(&id)).ok_or("it answers no request")?;
        let (result, error) = (&line["result"], line.get("error").filter(|error| !error.is_null()));
        match (method, error) {
            ("session/prompt", _) => {
                self.has_failed = error.is_some();
                self.message_ends.clear();
                let note = |error: &Value| Block::new(BlockKind::Note, error["message"].as_str().unwrap_or_default());
                self.blocks.extend(error.map(note));
            }
            (_, Some(_)) => return Err(format!("`{method}` failed")),
            ("initialize", _) => effects.features = Some(features(result)?),
            ("session/close", _) => {
                let params = json!({"sessionId": self.session, "cwd": self.cwd, "mcpServers": []});
                self.request("session/resume", params, effects);
            }
            ("session/new" | "session/resume", _) => {
                if method == "session/new" {
                    self.session = result["sessionId"].as_str().ok_or("it has no `sessionId`")?.into();
                }
                self.choose_mode(result, effects);
            }
            _ => {}
        }
        Ok(())
    }

    /// An agent may start in a mode that never asks. It offers its modes as `modes`, or as a setting.
    fn choose_mode(&mut self, session: &Value, effects: &mut Effects) {
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let wanted = |offered: &Value, key: &str| {
            let mut names = self.mode.as_deref().into_iter().chain(ASKING_MODES);
            names.find(|name| items(offered).iter().any(|mode| mode[key] == *name)).map(str::to_owned)
        };
        let modes = &session["modes"];
        let setting = items(&session["configOptions"]).into_iter().find(|option| option["category"] == "mode");
        if let Some(mode) = wanted(&modes["availableModes"], "id") {
            if modes["currentModeId"] != mode {
                self.request("session/set_mode", json!({"sessionId": self.session, "modeId": mode}), effects);
            }
        } else if let Some(setting) = setting
            && let Some(mode) = wanted(&setting["options"], "value").filter(|mode| setting["currentValue"] != *mode)
        {
            let params = json!({"sessionId": self.session, "configId": setting["id"], "value": mode});
            self.request("session/set_config_option", params, effects);
        }
    }

    fn on_update(&mut self, update: &Value) {
        let parent = update.pointer("/_meta/claudeCode/parentToolUseId").and_then(Value::as_str).map(str::to_owned);
        let kind = match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" => BlockKind::Text,
            "agent_thought_chunk" => BlockKind::Thinking,
            "tool_call" | "tool_call_update" => return self.on_call(update, parent),
            "plan" => return self.wire.on_plan(update),
            "available_commands_update" => {
                let commands = update["availableCommands"].as_array().into_iter().flatten();
                return self.commands = Some(commands.filter_map(|it| Some(it["name"].as_str()?.into())).collect());
            }
            _ => return,
        };
        let Some(text) = update["content"]["text"].as_str().filter(|text| !text.is_empty()) else { return };
        if kind == BlockKind::Text && self.wire.is_notice(text) {
            return self.blocks.push(Block::new(BlockKind::Note, text));
        }
        // A call that needs a permission can overtake text, so a message that has an id goes on past other blocks.
        let message = update["messageId"].as_str().map(str::to_owned);
        let end = self.message_ends.get(&message).filter(|end| message.is_some() || **end + 1 == self.blocks.len());
        match end.and_then(|end| self.blocks.get_mut(*end)).filter(|last| (last.kind, &last.parent) == (kind, &parent))
        {
            Some(last) => last.text.push_str(text),
            None => {
                self.message_ends.insert(message, self.blocks.len());
                self.blocks.push(Block { parent, foldout: kind == BlockKind::Thinking, ..Block::new(kind, text) });
            }
        }
    }

    fn on_call(&mut self, update: &Value, parent: Option<String>) {
        let id = update["toolCallId"].as_str().unwrap_or_default();
        let is_call = |block: &Block| !id.is_empty() && block.id == id;
        // An editor ignores an update of a call that it has not been told of.
        if update["sessionUpdate"] == "tool_call" && !self.blocks.iter().any(is_call) {
            let kind = if self.wire.is_own_call(id) { BlockKind::Note } else { BlockKind::Tool };
            self.blocks.push(Block { id: id.into(), parent, ..Block::new(kind, "") });
        }
        let Some(call) = self.blocks.iter_mut().rfind(|block| is_call(block)) else { return };
        if let Some(title) = update["title"].as_str() {
            call.text = title.into();
        }
        if let Some(status @ ("completed" | "failed")) = update["status"].as_str() {
            call.result = Some(status.into());
        }
        // An agent may show a failed compaction as a call, with the CLI's words as its content.
        let content = update["content"].as_array().filter(|_| update["status"] == "failed").into_iter().flatten();
        let texts = content.filter_map(|item| item["content"]["text"].as_str());
        self.blocks.extend(texts.map(|text| Block::new(BlockKind::Note, text)));
    }

    fn give_view(&mut self, effects: &mut Effects) {
        if !self.is_view_wanted || self.requests.values().any(|method| *method != "session/prompt") {
            return;
        }
        self.is_view_wanted = false;
        let state = match (self.requests.is_empty(), self.has_failed) {
            _ if !self.permissions.is_empty() => State::WaitingPermission,
            (false, _) => State::Streaming,
            // An agent may end a cancelled turn for its editor, and see to the rest by itself.
            _ if self.is_cancelled && self.wire.is_in_turn => State::Streaming,
            (true, true) => State::Errored,
            (true, false) => State::Ready,
        };
        let permissions = self.permissions.iter().map(|request| call_of(request).to_owned()).collect();
        let mut blocks = self.blocks.clone();
        self.wire.complete(&mut blocks);
        effects.view = Some(View { state, permissions, blocks, ..View::default() });
    }
}

impl Exchange for Acp {
    fn tell(&mut self, action: &Action, effects: &mut Effects) {
        let session = json!({"sessionId": self.session});
        match action {
            Action::Hello { .. } => {
                let info = json!({"name": "conform", "version": env!("CARGO_PKG_VERSION")});
                let params = json!({"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": info});
                self.request("initialize", params, effects);
            }
            Action::Open { resume: true, .. } => self.request("session/close", session, effects),
            Action::Open { cwd, .. } => {
                self.cwd = cwd.to_string_lossy().into();
                self.request("session/new", json!({"cwd": self.cwd, "mcpServers": []}), effects);
            }
            Action::Prompt { text, .. } => {
                self.is_cancelled = false;
                self.wire.begin_turn();
                self.blocks.push(Block::new(BlockKind::Prompt, text));
                let params = json!({"sessionId": self.session, "prompt": [{"type": "text", "text": text}]});
                self.request("session/prompt", params, effects);
            }
            Action::Answer { call, decision } => {
                let asked = self.permissions.extract_if(.., |request| call_of(request) == call);
                effects.lines.extend(asked.map(|request| answer(&request, option(&request, decision.allow))));
            }
            Action::Interrupt => {
                self.is_cancelled = true;
                effects.lines.push(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": session}));
                // The protocol has the editor answer what is still open.
                effects.lines.extend(self.permissions.drain(..).map(|request| answer(&request, None)));
            }
            Action::View { .. } => self.is_view_wanted = true,
            Action::SetModel { .. } | Action::SetMode { .. } | Action::Close => {}
        }
        self.give_view(effects);
    }

    fn hear(&mut self, line: Value, effects: &mut Effects) -> Result<(), String> {
        if line["jsonrpc"] != "2.0" {
            return Err("it is not JSON-RPC 2.0".into());
        }
        match (line["method"].as_str(), line.get("id")) {
            (None, _) => self.on_response(&line, effects)?,
            (Some("session/update"), None) => self.on_update(&line["params"]["update"]),
            (Some("$/cancel_request"), None) => {
                let cancelled = self.permissions.extract_if(.., |request| request["id"] == line["params"]["requestId"]);
                effects.lines.extend(cancelled.map(|request| answer(&request, None)));
            }
            (Some(_), None) => {}
            (Some("session/request_permission"), Some(_)) => self.permissions.push(line),
            (Some(method), Some(id)) => {
                let error = json!({"code": METHOD_NOT_FOUND, "message": format!("conform does not offer {method}")});
                effects.lines.push(json!({"jsonrpc": "2.0", "id": id, "error": error}));
            }
        }
        self.give_view(effects);
        Ok(())
    }

    fn overhear(&mut self, message: &Value) {
        self.wire.overhear(message);
    }

    fn keeps_command(&self, prompt: &str) -> bool {
        let name = prompt.strip_prefix('/').and_then(|command| command.split_whitespace().next());
        name.zip(self.commands.as_ref()).is_some_and(|(name, offered)| offered.iter().all(|it| it != name))
    }
}

fn features(greeting: &Value) -> Result<Features, String> {
    if greeting["protocolVersion"] != 1 {
        return Err("conform speaks only version 1 of ACP".into());
    }
    let shows = vec![Shows::Text, Shows::Streaming, Shows::Thinking, Shows::Tools, Shows::State, Shows::Permissions];
    let offers = |method: &str| greeting["agentCapabilities"]["sessionCapabilities"][method].is_object();
    let mut abilities = vec![Ability::Answer, Ability::Interrupt, Ability::Converse];
    abilities.extend((offers("close") && offers("resume")).then_some(Ability::Resume));
    // Editors take updates only during a turn, so an agent has reason to keep one open for a background task.
    let profile = Profile { shows, lacks: Vec::new(), unchecked_rules: UNCHECKED_RULES, waits_for_tasks: true };
    Ok(Features { profile, abilities, options: Vec::new() })
}

fn call_of(request: &Value) -> &str {
    request["params"]["toolCall"]["toolCallId"].as_str().unwrap_or_default()
}

/// The id of the option that allows or denies this one call, or else every such call.
fn option(request: &Value, allow: bool) -> Option<&Value> {
    let kinds = if allow { ["allow_once", "allow_always"] } else { ["reject_once", "reject_always"] };
    let options = request["params"]["options"].as_array()?;
    kinds.iter().find_map(|kind| options.iter().find(|option| option["kind"] == *kind)?.get("optionId"))
}

fn answer(request: &Value, option: Option<&Value>) -> Value {
    let outcome = option.map_or(json!({"outcome": "cancelled"}), |id| json!({"outcome": "selected", "optionId": id}));
    json!({"jsonrpc": "2.0", "id": request["id"], "result": {"outcome": outcome}})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunk(message: Option<&str>, text: &str) -> Value {
        json!({"sessionUpdate": "agent_message_chunk", "messageId": message, "content": {"type": "text", "text": text}})
    }

    fn call() -> Value {
        json!({"sessionUpdate": "tool_call", "toolCallId": "t", "title": "call"})
    }

    fn shown(updates: &[Value]) -> Vec<String> {
        let mut acp = Acp::default();
        updates.iter().for_each(|update| acp.on_update(update));
        acp.blocks.into_iter().map(|block| block.text).collect()
    }

    #[test]
    fn a_message_stays_whole_when_a_call_or_another_message_comes_between_its_chunks() {
        let (first, last) = (chunk(Some("a"), "one "), chunk(Some("a"), "two"));
        assert_eq!(shown(&[first.clone(), call(), last.clone()]), ["one two", "call"]);
        assert_eq!(shown(&[first, chunk(Some("b"), "other"), last]), ["one two", "other"]);
    }

    #[test]
    fn a_message_with_no_id_ends_at_the_next_block() {
        let updates = [chunk(None, "one "), chunk(None, "two"), call(), chunk(None, "three")];
        assert_eq!(shown(&updates), ["one two", "call", "three"]);
    }
}
