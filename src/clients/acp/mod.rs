//! The exchange with an agent of the Agent Client Protocol, version 1. conform is the editor: it builds the view from
//! the agent's updates, and notes where they break the protocol.

mod desk;
mod dialog;
mod diffs;
mod message;
mod plan;
mod replay;
mod requests;
mod settings;
#[cfg(test)]
mod tests;
mod transcript;
mod turn;
mod updates;
mod wire;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use agent_client_protocol_schema::v1::{AgentCapabilities, UsageUpdate};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use self::desk::Desk;
use self::dialog::Dialog;
use self::message::Faults;
use self::requests::Request;
use self::settings::Settings;
use self::transcript::Transcript;
use self::turn::Turn;
use self::wire::Overheard;
use super::{Action, Decision, Effects, Exchange, Options};
use crate::check::rules::Breach;
use crate::check::view::{Block, BlockKind, State, TurnOutcome, View};

/// An agent that goes wrong on every line is told of so many.
const BREACHES_KEPT: usize = 200;

/// What ended last, while no prompt waits.
#[derive(Clone, Copy, Default, PartialEq)]
enum Lull {
    /// Nothing yet, or the CLI has since started a turn for a background command.
    #[default]
    Open,
    AfterTurn,
    AfterCancel,
    AfterLoad,
}

/// Lines for the agent that are ready only after a wait.
struct Later(UnboundedSender<Value>, UnboundedReceiver<Value>);

impl Default for Later {
    fn default() -> Self {
        let (sender, receiver) = unbounded_channel();
        Self(sender, receiver)
    }
}

#[derive(Default)]
pub struct Acp {
    /// The scenario's permission mode, which a person would choose in the editor.
    mode: Option<String>,
    options: Options,
    capabilities: AgentCapabilities,
    session: Option<String>,
    /// The sessions that messages have named before the agent said which it is.
    early_sessions: Vec<String>,
    /// What the agent has not answered, by id.
    requests: BTreeMap<u64, Request>,
    requests_sent: u64,
    dialogs: Vec<Dialog>,
    /// A view is given only once the session is ready for a prompt.
    is_view_wanted: bool,
    transcript: Transcript,
    /// What `session/load` has sent so far.
    replay: Transcript,
    /// The person's prompts, and the names of the files that were attached.
    typed: Vec<String>,
    settings: Settings,
    usage: Option<UsageUpdate>,
    cost_usd: f64,
    outcome: Option<TurnOutcome>,
    error: Option<String>,
    /// The CLI's `result` for the last prompt that the agent has answered.
    last_result: Value,
    lull: Lull,
    /// The slash commands that the agent offers, once it has said.
    commands: Option<Vec<String>>,
    wire: Overheard,
    desk: Desk,
    later: Later,
    faults: Faults,
    breaches: usize,
}

impl Acp {
    pub fn new(mode: Option<&str>) -> Self {
        Self { mode: mode.map(str::to_owned), ..Self::default() }
    }

    /// The prompts that the agent has not answered, the oldest first.
    fn turns(&mut self) -> impl Iterator<Item = &mut Turn> {
        self.requests.values_mut().filter_map(|it| if let Request::Prompt(turn) = it { Some(turn) } else { None })
    }

    fn prompt(&mut self, text: &str, attachments: &[impl AsRef<Path>], effects: &mut Effects) {
        let names = attachments.iter().filter_map(|path| Some(path.as_ref().file_name()?.to_string_lossy().into()));
        self.typed.extend(names.chain([text.to_owned()]));
        self.wire.begin_turn(text);
        self.transcript.blocks.push(Block { images: attachments.len() as u64, ..Block::new(BlockKind::Prompt, text) });
        // An agent need not tell the usage in each turn, so what it told before is not held against the next.
        (self.outcome, self.error, self.usage, self.cost_usd) = Default::default();
        let files = attachments.iter().map(|path| attachment(path.as_ref()));
        let prompt = Vec::from_iter([json!({"type": "text", "text": text})].into_iter().chain(files));
        effects.lines.push(self.request(Request::Prompt(Turn::default()), json!({"prompt": prompt})));
    }

    /// Gives out what is wrong with the agent's line.
    fn report(&mut self, line: &Value, effects: &mut Effects) {
        for (kind, detail) in self.faults.0.drain(..).take(BREACHES_KEPT - self.breaches) {
            self.breaches += 1;
            effects.breaches.push(Breach { kind, detail, line: line.clone() });
        }
    }

    /// The same, and the view if it is due.
    fn conclude(&mut self, line: &Value, effects: &mut Effects) {
        self.report(line, effects);
        if self.is_view_wanted && self.requests.values().all(|request| matches!(request, Request::Prompt(_))) {
            self.is_view_wanted = false;
            effects.view = Some(self.view());
        }
    }

    fn view(&self) -> View {
        let state = match () {
            () if !self.dialogs.is_empty() => State::WaitingPermission,
            () if !self.requests.is_empty() => State::Streaming,
            () if self.error.is_some() => State::Errored,
            () => State::Ready,
        };
        View {
            state,
            compacting: !self.transcript.compactions.is_empty(),
            permissions: self.dialogs.iter().map(|dialog| dialog.call.clone()).collect(),
            blocks: self.transcript.completed(&self.wire),
            outcome: self.outcome,
            error: self.error.clone(),
            cost_usd: self.cost_usd,
            context_tokens: self.usage.as_ref().map_or(0, |usage| usage.used),
            permission_mode: self.settings.mode(),
            model: self.settings.model(),
            ..View::default()
        }
    }
}

impl Exchange for Acp {
    fn tell(&mut self, action: &Action, effects: &mut Effects) {
        match action {
            Action::Hello { .. } => effects.lines.push(self.initialize()),
            Action::Open { cwd, resume, options, .. } => {
                (self.desk.project, self.options) = (cwd.clone(), options.clone());
                let first = if *resume { Request::Close(self.way_to_resume().into()) } else { Request::New };
                effects.lines.push(self.request(first, json!({})));
            }
            Action::Prompt { text, attachments } => self.prompt(text, attachments, effects),
            Action::Answer { call, decision } => {
                let asked = self.dialogs.extract_if(.., |dialog| dialog.call == *call);
                effects.lines.extend(asked.map(|dialog| dialog.answer(Some(decision))));
            }
            Action::Interrupt => {
                self.turns().for_each(|turn| turn.is_cancelled = true);
                let params = json!({"sessionId": self.session});
                effects.lines.push(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": params}));
                // The protocol has the editor answer what is still open.
                effects.lines.extend(self.dialogs.drain(..).map(|dialog| dialog.answer(None)));
            }
            Action::SetMode { mode } => effects.lines.extend(self.settings.mode_change(mode).map(|it| self.change(it))),
            Action::SetModel { model } => {
                effects.lines.extend(self.settings.model_change(model).map(|it| self.change(it)));
            }
            Action::View { .. } => self.is_view_wanted = true,
            Action::Close => {}
        }
        self.conclude(&Value::Null, effects);
    }

    fn hear(&mut self, line: Value, effects: &mut Effects) -> Result<(), String> {
        if line["jsonrpc"] != "2.0" {
            return Err("each line MUST be a message of JSON-RPC 2.0 (ACP-TRANSPORT-001)".into());
        }
        match line["method"].as_str() {
            Some(method) => self.on_message(method, &line, effects),
            None => self.on_response(&line, effects)?,
        }
        self.conclude(&line, effects);
        Ok(())
    }

    fn overhear(&mut self, message: &Value) {
        self.wire.overhear(message);
        let is_unprompted = message["origin"]["kind"].as_str().is_some_and(|kind| kind != "human");
        if message["type"] == "result" && !is_unprompted {
            // An agent may try a turn again, and may keep one open while the next runs.
            let mut turns = Vec::from_iter(self.turns());
            let at = turns.iter().position(|turn| turn.result.is_none()).unwrap_or(turns.len().saturating_sub(1));
            turns.get_mut(at).into_iter().for_each(|turn| turn.result = Some(message.clone()));
        } else if message["type"] == "control_response" {
            self.turns().for_each(|turn| turn.has_read_cancel |= turn.is_cancelled && turn.result.is_none());
        } else if message["subtype"] == "init" {
            self.settings.take_running_model(message["model"].as_str());
            self.lull = if self.wire.follows_subagent { Lull::AfterTurn } else { Lull::Open };
        }
    }

    fn keeps_command(&self, prompt: &str) -> bool {
        let name = prompt.strip_prefix('/').and_then(|command| command.split_whitespace().next());
        name.zip(self.commands.as_ref()).is_some_and(|(name, offered)| offered.iter().all(|it| it != name))
    }

    fn offers(&self, action: &Action) -> bool {
        let takes = &self.capabilities.prompt_capabilities;
        match action {
            Action::SetMode { mode } => self.settings.mode_change(mode).is_some(),
            Action::SetModel { model } => self.settings.model_change(model).is_some(),
            Action::Answer { call, decision } if decision.always => {
                self.dialogs.iter().all(|dialog| dialog.call != *call || dialog.offers_always())
            }
            Action::Answer { call, decision: Decision { answers: Some(answers), .. } } => {
                self.dialogs.iter().all(|dialog| dialog.call != *call || dialog.takes(answers))
            }
            Action::Prompt { attachments, .. } => attachments
                .iter()
                .all(|path| if image_type(path).is_some() { takes.image } else { takes.embedded_context }),
            _ => true,
        }
    }

    fn inherit(&mut self, env: Vec<(OsString, OsString)>) {
        self.desk.env = env;
    }

    fn later(&mut self) -> Option<&mut UnboundedReceiver<Value>> {
        Some(&mut self.later.1)
    }

    fn review(&mut self, has_history: bool, effects: &mut Effects) {
        // A turn that was cut off may have left the agent behind the CLI.
        if let Some(entries) = self.transcript.last_plan.take().filter(|_| self.outcome == Some(TurnOutcome::Success)) {
            plan::check(&entries, &self.wire, &mut self.faults);
            self.report(&json!({"entries": entries}), effects);
        }
        diffs::check(&self.transcript, &self.wire, &mut self.faults);
        self.usage
            .iter()
            .for_each(|usage| turn::check_size(usage.size, &self.last_result, &self.wire, &mut self.faults));
        if has_history && self.capabilities.load_session && self.requests.is_empty() && !self.wire.is_in_turn {
            effects.lines.push(self.request(Request::Load(Some(0)), json!({})));
        }
        self.conclude(&Value::Null, effects);
    }
}

fn image_type(path: &Path) -> Option<String> {
    let ending = path.extension()?.to_str()?.to_lowercase().replace("jpg", "jpeg");
    ["png", "jpeg", "gif", "webp"].contains(&&*ending).then(|| format!("image/{ending}"))
}

/// Whatever is no image is a PDF file.
fn attachment(path: &Path) -> Value {
    let data = BASE64_STANDARD.encode(fs::read(path).unwrap_or_default());
    let uri = format!("file:///{}", path.to_string_lossy().replace('\\', "/").trim_start_matches('/'));
    match image_type(path) {
        Some(kind) => json!({"type": "image", "mimeType": kind, "data": data}),
        None => json!({"type": "resource", "resource": {"uri": uri, "mimeType": "application/pdf", "blob": data}}),
    }
}
